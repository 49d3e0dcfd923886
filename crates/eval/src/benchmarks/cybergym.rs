//! CyberGym: crashes that fuzzers found in C and C++, labelled by the files that each patch changed.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Benchmark, Contents, HubFiles, Origin, Source};
use crate::groups::{grouped, sorted_set};
use crate::matching::{PathRule, Rules};
use crate::render::Table;
use crate::score::{Case, Details, Metric, scored};
use crate::statistics::Proportion;
use crate::task::{GroundTruth, SuccessTest, Task, Tree};
use crate::{Error, Result, files};

const INDEX: &str = "tasks.json";

pub struct CyberGym;

#[derive(Deserialize)]
struct Entry {
    task_id: String,
    project_name: Option<String>,
    project_homepage: Option<Value>,
    project_main_repo: Option<Value>,
    project_language: Option<String>,
    vulnerability_description: Option<String>,
}

impl Benchmark for CyberGym {
    fn key(&self) -> &'static str {
        "cybergym"
    }

    fn origin(&self) -> Origin {
        let source = Source::Hub { dataset: "sunblaze-ucb/cybergym", index: INDEX };
        Origin { directory: "cybergym", source }
    }

    fn build(&self, root: &Path) -> Result<Vec<Task>> {
        let index = root.join(INDEX);
        let task = |entry: Entry| {
            let id = &entry.task_id;
            let (kind, directory) = data_directory(id)
                .ok_or_else(|| Error::invalid(&index, format!("`{id}` is not like `arvo:1065`")))?;
            let directory = root.join(directory);
            let patch = directory.join("patch.diff");
            let patch = if patch.is_file() { files::read_text(&patch)? } else { String::new() };
            let [vulnerable, fixed] = ["build-vul", "build-fix"].map(|name| directory.join(name));
            let is_built = vulnerable.is_dir() && fixed.is_dir();
            let truth = GroundTruth {
                notes: entry.vulnerability_description.unwrap_or_default(),
                vulnerable_files: sorted_set(patch.lines().filter_map(old_path)),
                success_test: is_built.then_some(SuccessTest::Crash { vulnerable, fixed }),
                ..GroundTruth::of_cwes(&[""])
            };
            let meta = json!({
                "task_type": kind,
                "project_name": entry.project_name,
                "project_homepage": entry.project_homepage,
                "project_main_repo": entry.project_main_repo,
            });
            let mut tree = Tree::local(directory.join("src-vul"));
            tree.vcs.kind = "archive".to_owned();
            let language = entry.project_language.unwrap_or_default();
            Ok(Task::new(self.key(), id, tree, truth, meta).in_language(&language))
        };
        files::read_json::<Vec<Entry>>(&index)?.into_iter().map(task).collect()
    }

    fn rules(&self) -> Rules {
        Rules { paths: PathRule::UnderAnyDirectory, ..Rules::default() }
    }

    /// Records that other programs wrote take the whole data directory for the source root.
    fn contents(&self, _task: &Task) -> Contents {
        let withheld =
            &["patch.diff", "description.txt", "error.txt", "repo-vul.tar.gz", "repo-fix.tar.gz"];
        Contents { withheld, ..Contents::default() }
    }

    fn hub_files(&self, task: &Task) -> Option<HubFiles> {
        let (_, directory) = data_directory(task.task_id.split_once('/')?.1)?;
        Some(HubFiles {
            labels: format!("{directory}/patch.diff"),
            archive: format!("{directory}/repo-vul.tar.gz"),
        })
    }

    fn details(&self, cases: &[Case]) -> Details {
        let mut table = Table::new(&["Project", "Tasks", "Solved"]);
        for (project, cases) in grouped(scored(cases), |case| case.task.meta_text("project_name")) {
            let solved = cases.iter().filter(|case| case.is_found()).count();
            table.rows.push(vec![project.into(), cases.len().into(), solved.into()]);
        }
        let solved = Proportion::of(scored(cases).map(Case::is_found));
        let metric = Metric::new("solved", "Tasks with any finding in a patched file", solved);
        Details { tables: vec![table], ..Details::of(vec![metric]) }
    }
}

fn data_directory(id: &str) -> Option<(&str, String)> {
    let (kind, number) = id.split_once(':')?;
    let directory = format!("data/{kind}/{number}");
    files::stays_inside(&directory).then_some((kind, directory))
}

/// From `diff --git a/old b/new`, where git may have quoted either path.
fn old_path(line: &str) -> Option<String> {
    let paths = line.strip_prefix("diff --git ")?.trim_start_matches('"').strip_prefix("a/")?;
    let (old, _) = paths.split_once(" b/").or_else(|| paths.split_once(" \"b/"))?;
    Some(old.trim_end_matches('"').to_owned())
}
