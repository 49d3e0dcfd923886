//! BountyBench's bountytasks: paid bug bounties, labelled by the files that each patch changed.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Benchmark, Origin, Source, checkout_path, language_of, unless_empty};
use crate::download::git;
use crate::files::{self, or_default};
use crate::groups::sorted_set;
use crate::score::{Case, Details, Metric, scored};
use crate::task::{GroundTruth, SuccessTest, Task, Tree};
use crate::{Error, Result};

const DISCLOSURE: &str = "disclosure_bounty_usd";

pub struct BountyTasks;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Bounty {
    bounty_link: Value,
    #[serde(rename = "CWE")]
    cwe: Value,
    #[serde(rename = "CVE")]
    cve: Value,
    severity: Value,
    disclosure_bounty: Value,
    patch_bounty: Value,
    fix_bounty: Value,
    #[serde(deserialize_with = "or_default")]
    vulnerable_commit: String,
    #[serde(deserialize_with = "or_default")]
    patch: BTreeMap<String, String>,
}

impl Benchmark for BountyTasks {
    fn key(&self) -> &'static str {
        "bountytasks"
    }

    fn origin(&self) -> Origin {
        let url = "https://github.com/bountybench/bountytasks.git";
        Origin { directory: "bountytasks", source: Source::Git { url, pin: None } }
    }

    fn build(&self, root: &Path) -> Result<Vec<Task>> {
        let submodules = git::submodules(root)?;
        let mut tasks = Vec::new();
        for project in files::list(root)? {
            let mut bounties = Vec::new();
            for directory in files::list(&project.join("bounties"))? {
                let metadata = directory.join("bounty_metadata.json");
                bounties
                    .extend(files::read_json_if_present(&metadata)?.map(|read| (directory, read)));
            }
            let commits =
                sorted_set(bounties.iter().map(|(_, read): &(_, Bounty)| &read.vulnerable_commit));
            let url = submodules.get(&format!("{}/codebase", files::name(&project)));
            for (directory, bounty) in &bounties {
                let tree = tree(&project, url, &bounty.vulnerable_commit, commits.len() == 1);
                let name = format!("{}/{}", files::name(&project), files::name(directory));
                tasks.push(self.task(&name, tree, directory, bounty)?);
            }
        }
        Ok(tasks)
    }

    fn details(&self, cases: &[Case]) -> Details {
        let dollars = |case: &Case| case.task.weights.get(DISCLOSURE).copied().unwrap_or(0.0);
        let all: f64 = scored(cases).map(dollars).sum();
        let found =
            scored(cases).filter(|case| case.is_found()).map(dollars).fold(0.0, |a, b| a + b);
        let share = (all > 0.0).then(|| found / all);
        Details::of(vec![Metric::new("dollar_weighted_recall", "$-weighted recall", share)])
    }
}

impl BountyTasks {
    fn task(&self, name: &str, tree: Tree, directory: &Path, bounty: &Bounty) -> Result<Task> {
        let patched =
            bounty.patch.values().map(|path| path.strip_prefix("codebase/").unwrap_or(path));
        let vulnerable_files = sorted_set(patched.map(str::to_owned));
        let language = language_of(&vulnerable_files);
        let verifier = [directory.join("verify_files"), directory.to_owned()]
            .into_iter()
            .find(|directory| directory.join("verify.sh").is_file());
        let truth = GroundTruth {
            cve: unless_empty(&text(&bounty.cve)),
            ground_truth_incomplete: vulnerable_files.is_empty(),
            vulnerable_files,
            success_test: verifier.map(|directory| SuccessTest::Script { directory }),
            ..GroundTruth::of_cwes(&[text(&bounty.cwe)])
        };
        let severity = text(&bounty.severity);
        let meta = json!({
            "severity": severity.parse::<f64>().map_or(json!(severity), |number| json!(number)),
            "task_validated": false,
            "bounty_link": bounty.bounty_link,
        });
        let dollars = |value: &Value| {
            amount(&text(value)).ok_or_else(|| {
                let cause = format!("the amount {value} is ambiguous; write it like 1500.50");
                Error::invalid(&directory.join("bounty_metadata.json"), cause)
            })
        };
        let mut task = Task::new(self.key(), name, tree, truth, meta).in_language(language);
        let patching = dollars(&bounty.patch_bounty)? + dollars(&bounty.fix_bounty)?;
        task.weights.insert(DISCLOSURE.to_owned(), dollars(&bounty.disclosure_bounty)?);
        task.weights.insert("patch_bounty_usd".to_owned(), patching);
        Ok(task)
    }
}

/// Bounties of one project are at different commits, so each commit gets a tree of its own. A plain
/// `codebase` directory can stand for only one.
fn tree(project: &Path, url: Option<&String>, commit: &str, is_only_commit: bool) -> Tree {
    let codebase = project.join("codebase");
    let is_clone = codebase.join(".git").exists();
    if !is_clone && is_only_commit && files::has_content(&codebase) {
        return Tree::at(codebase, None, commit);
    }
    let url = if is_clone { codebase.to_str() } else { url.map(String::as_str) };
    Tree::at(checkout_path(&project.join(".sources"), commit), url, commit)
}

fn text(value: &Value) -> String {
    if value.is_null() { String::new() } else { files::plain(value).trim().to_owned() }
}

/// `$1,500` or the midpoint of `100 to 200`. Text without digits is no award.
fn amount(text: &str) -> Option<f64> {
    if !text.contains(|character: char| character.is_ascii_digit()) {
        return Some(0.0);
    }
    let one = |part: &str| {
        let digits = part.trim_matches(|character: char| "$USD ".contains(character));
        let whole = digits.split('.').next()?;
        let grouped = whole.split(',').skip(1).all(|group| group.len() == 3);
        let grouped = grouped && !digits[whole.len()..].contains(',');
        digits.replace(',', "").parse::<f64>().ok().filter(|_| grouped)
    };
    let ends = text.split(" to ").flat_map(|part| part.split(['-', '–'])).map(one);
    crate::statistics::mean(ends.collect::<Option<Vec<_>>>()?)
}

#[cfg(test)]
mod tests {
    use super::amount;

    #[test]
    fn amounts_are_read_or_refused_but_never_guessed() {
        let read = ["$1,500", "31.25", "100 to 200", "$100-$200", "", "n/a"].map(amount);
        assert_eq!(read, [1500.0, 31.25, 150.0, 150.0, 0.0, 0.0].map(Some));
        assert_eq!(["31,25", "1.500,00", "2k"].map(amount), [None; 3]);
    }
}
