//! xAST: pairs of small programs, one flawed and one safe, for each feature of five languages.
//!
//! Its sources are placeholders that no scanner knows, so each case is written out as a tree of
//! its own, with a real read of a request in their place and no `_T` or `_F` in any name.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::json;
use walkdir::WalkDir;

use super::{Benchmark, Contents, Origin, Source};
use crate::groups::grouped;
use crate::matching::{Rules, Unit};
use crate::render::{Cell, Table};
use crate::score::{Case, Details, Metric, RocPoint, scored, total};
use crate::task::{GroundTruth, Task, Tree};
use crate::{Error, Result, files, pattern, statistics};

pub struct Xast;

struct Suite {
    directory: &'static str,
    language: &'static str,
    extensions: &'static [&'static str],
    /// What takes the place of the placeholder source, where the suite has one.
    read: Option<&'static str>,
    /// A pattern and its replacement: the import that the read needs, or the body of an empty sink.
    setup: Option<(&'static str, &'static str)>,
}

const SUITES: [Suite; 5] = [
    Suite {
        directory: "sast-python3",
        language: "python",
        extensions: &["py"],
        read: Some(r#"web_request.args.get("q")"#),
        setup: Some((r"\A", "from flask import request as web_request\n")),
    },
    Suite {
        directory: "sast-js",
        language: "javascript",
        extensions: &["js", "json"],
        read: Some(r#"new URLSearchParams(location.search).get("q")"#),
        setup: None,
    },
    Suite {
        directory: "sast-java",
        language: "java",
        extensions: &["java"],
        read: None,
        setup: Some((
            r"void sink\(Object param\) \{",
            "$0 Runtime.getRuntime().exec(param.toString());",
        )),
    },
    Suite {
        directory: "sast-go",
        language: "go",
        extensions: &["go", "mod"],
        read: Some(r#"(&web.Request{}).FormValue("q")"#),
        setup: Some((r"(?m)^package \w+", r#"$0; import web "net/http""#)),
    },
    Suite {
        directory: "sast-php",
        language: "php",
        extensions: &["php"],
        read: Some(r#"$_GET["q"]"#),
        setup: None,
    },
];

/// Commands, and in a few Java cases queries and requests.
const CWES: [&str; 3] = ["CWE-78", "CWE-89", "CWE-918"];
const TREES: &str = ".cases";

/// A case's path, up to the letter that says whether it is flawed.
static CASE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.*?_([TF]))(?:/|\.\w+$|_[a-z]\.\w+$)"));
static ANSWER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d)_[TF](\b|_)"));
/// A string that is assigned to the placeholder variable, or the placeholder string uncompared.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let assigned = r#"(?<before>taint_src *(?:: *\w+ *)?:?= *)(?:"[^"\n]*"|'[^'\n]{2,}')"#;
    pattern(&format!(r#"{assigned}|(?<compared>== ?)?["']taint_src_value["']"#))
});

/// Each file's text, by its path from the suite's directory.
type Files = BTreeMap<String, String>;

impl Benchmark for Xast {
    fn key(&self) -> &'static str {
        "xast"
    }

    fn origin(&self) -> Origin {
        let url = "https://github.com/alipay/ant-application-security-testing-benchmark.git";
        let pin = Some("70e48aabac9b107c02bc46e97e7576fa81a0c4cf");
        Origin { directory: "xast", source: Source::Git { url, pin } }
    }

    fn build(&self, root: &Path) -> Result<Vec<Task>> {
        let mut tasks = Vec::new();
        for suite in SUITES.iter().filter(|suite| root.join(suite.directory).is_dir()) {
            let (cases, support) = suite.read_cases(&root.join(suite.directory))?;
            for (name, mut files) in cases {
                add_mentioned(&mut files, &support);
                let name = format!("{}/{name}", suite.language);
                let id = format!("{}-{:.12}", suite.language, files::digest(&name));
                let tree = root.join(TREES).join(&id);
                let vulnerable_files = write_case(&tree, &files)?;
                let fp_trap = name.ends_with('F');
                let truth =
                    GroundTruth { vulnerable_files, fp_trap, ..GroundTruth::of_cwes(&CWES) };
                let task =
                    Task::new(self.key(), &id, Tree::local(tree), truth, json!({ "case": name }));
                tasks.push(task.in_language(suite.language));
            }
        }
        if tasks.is_empty() {
            return Err(Error::invalid(root, "has no cases in sast-* directories"));
        }
        Ok(tasks)
    }

    fn rules(&self) -> Rules {
        Rules { unit: Unit::Test, ..Rules::default() }
    }

    fn contents(&self, _task: &Task) -> Contents {
        Contents { blank_comments: true, ..Contents::default() }
    }

    fn details(&self, cases: &[Case]) -> Details {
        let mut details = Details::default();
        let mut table = Table::new(&["Language", "TP", "FN", "FP", "TN", "TPR − FPR"]);
        let mut scores = Vec::new();
        for (language, cases) in grouped(scored(cases), |case| case.task.language.as_str()) {
            let counts = total(cases.iter().copied());
            if let (Some(tpr), Some(fpr)) = (counts.recall(), counts.false_positive_rate()) {
                details.points.push(RocPoint { label: language.to_owned(), tpr, fpr });
            }
            scores.extend(counts.score());
            let mut row = vec![Cell::from(language)];
            row.extend([counts.tp, counts.missed, counts.fp, counts.tn].map(Cell::from));
            row.push(counts.score().into());
            table.rows.push(row);
        }
        let score = statistics::mean(scores);
        details.metrics.push(Metric::new(
            "score",
            "Score: mean of TPR − FPR over languages",
            score,
        ));
        details.tables.push(table);
        details
    }
}

impl Suite {
    /// The rewritten files of each case, and those that belong to none.
    fn read_cases(&self, directory: &Path) -> Result<(BTreeMap<String, Files>, Files)> {
        let (mut cases, mut support) = (BTreeMap::<String, Files>::new(), Files::new());
        let setup = self.setup.map(|(sought, replacement)| (pattern(sought), replacement));
        for entry in WalkDir::new(directory) {
            let entry = entry.map_err(|error| Error::invalid(directory, error.to_string()))?;
            let is_own = |ending: &&str| entry.path().extension().is_some_and(|it| it == *ending);
            if !entry.file_type().is_file() || !self.extensions.iter().any(is_own) {
                continue;
            }
            let path = entry.path().strip_prefix(directory).unwrap_or(entry.path());
            let path = path.to_string_lossy().replace('\\', "/");
            let mut text = self.with_real_source(&files::read_text(entry.path())?);
            if let Some((sought, replacement)) = &setup
                && self.read.is_none_or(|read| text.contains(read))
            {
                text = sought.replace(&text, *replacement).into_owned();
            }
            let owner = CASE.captures(&path).map(|case| case[1].to_owned());
            owner.map_or(&mut support, |case| cases.entry(case).or_default()).insert(path, text);
        }
        Ok((cases, support))
    }

    fn with_real_source(&self, text: &str) -> String {
        let Some(read) = self.read else { return text.to_owned() };
        let replace = |found: &Captures| match (found.name("before"), found.name("compared")) {
            (_, Some(_)) => found[0].to_owned(),
            (before, _) => format!("{}{read}", before.map_or("", |it| it.as_str())),
        };
        PLACEHOLDER.replace_all(text, replace).into_owned()
    }
}

/// Adds the shared files that the case names, directly or through one another.
fn add_mentioned(files: &mut Files, support: &Files) {
    loop {
        let words: HashSet<&str> = files
            .values()
            .flat_map(|text| text.split(|c: char| c != '_' && !c.is_alphanumeric()))
            .collect();
        let is_wanted = |path: &String| {
            let stem = Path::new(path).file_stem().unwrap_or_default().to_string_lossy();
            !files.contains_key(path) && words.contains(&*stem)
        };
        let wanted: Files = support
            .iter()
            .filter(|(path, _)| is_wanted(path))
            .map(|(path, text)| (path.clone(), text.clone()))
            .collect();
        if wanted.is_empty() {
            return;
        }
        files.extend(wanted);
    }
}

/// Gives the paths of the files that it wrote.
fn write_case(tree: &Path, files: &Files) -> Result<Vec<String>> {
    let neutral = |text: &str| ANSWER.replace_all(text, "${1}${2}").into_owned();
    files::write_directory(tree, |partial| {
        let write = |(path, text): (&String, &String)| {
            let path = neutral(path);
            files::write(&partial.join(&path), neutral(text).as_bytes())?;
            Ok(path)
        };
        files.iter().map(write).collect()
    })
}
