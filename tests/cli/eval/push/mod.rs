//! `sluice eval push`, on a small shop with one fix among ordinary commits.

mod catalog;
mod freeze;
mod models;
mod replay;
mod results;

use std::fmt::Write as _;
use std::fs::{self, File};
use std::process::Command;

use serde_json::{Value, json};

use super::{assert_has, sarif};
use crate::support::{Project, Run};

const FLAWED: &str = "\
import os
import shlex
from flask import request

def ping():
    host = request.args['host']
    os.system('ping ' + host)
";
const FIXED: &str = "\
import os
import shlex
from flask import request

def ping():
    host = request.args['host']
    host = shlex.quote(host)
    os.system('ping ' + host)
";
/// It answers for the side that has the flaw with `flawed.sarif`, and for any other with `sound.sarif`.
const SCANNER: &str = "\
echo run >>calls
if grep -q quote \"$1/app.py\"; then cat sound.sarif; else cat flawed.sarif; fi
";
const SCRIPTED: &str = "--command 'sh scanner.sh {source}'";

/// Commits a day apart, as `git fast-import` reads them. They are numbered from 1.
#[derive(Default)]
struct History {
    stream: String,
    count: usize,
}

impl History {
    /// The flaw, its fix as commit 2, and so many ordinary commits.
    fn of_shop(ordinary: usize) -> Self {
        let mut history = Self::default();
        history.commit("Start", &[("app.py", FLAWED), ("README", "A shop")]);
        history.commit("Quote the host", &[("app.py", FIXED)]);
        for number in 0..ordinary {
            history.commit("Count", &[("count.py", &format!("count = {number}\n"))]);
        }
        history
    }

    fn commit(&mut self, message: &str, files: &[(&str, &str)]) {
        self.commit_as("T", message, "", files);
    }

    /// `parents` are lines such as `merge :1`. A file with no text is deleted.
    fn commit_as(&mut self, author: &str, message: &str, parents: &str, files: &[(&str, &str)]) {
        self.count += 1;
        let (mark, time, length) = (self.count, 86_400 * self.count, message.len());
        let by = format!("committer {author} <t@example.org> {time} +0000");
        write!(
            self.stream,
            "commit refs/heads/main\nmark :{mark}\n{by}\ndata {length}\n{message}\n{parents}"
        )
        .unwrap();
        for (path, text) in files {
            match text.len() {
                0 => writeln!(self.stream, "D {path}"),
                length => writeln!(self.stream, "M 100644 inline {path}\ndata {length}\n{text}"),
            }
            .unwrap();
        }
    }
}

impl Project {
    /// Puts a repository at `https://github.com/<name>`, and gives its commits' ids by their numbers.
    fn hosting(&self, name: &str, history: &History) -> Vec<String> {
        self.write("stream", &history.stream);
        self.outside(&format!("git init -q --bare -b main mirror/{name}"));
        let mut import = Command::new("git");
        import
            .arg("--git-dir")
            .arg(self.path(format!("mirror/{name}")))
            .args(["fast-import", "--quiet"]);
        import.arg(format!("--export-marks={}", self.path("marks").display()));
        Run::of(import.stdin(File::open(self.path("stream")).unwrap())).assert_status(0);
        let mut ids = vec![String::new(); history.count + 1];
        for (mark, id) in self.read("marks").lines().filter_map(|line| line[1..].split_once(' ')) {
            id.clone_into(&mut ids[mark.parse::<usize>().unwrap()]);
        }
        ids
    }

    #[track_caller]
    fn push(&self, line: &str) -> Run {
        self.eval(&format!("push {line}"))
    }

    fn try_push(&self, line: &str) -> Run {
        self.try_eval(&format!("push {line}"))
    }

    /// The catalog and the negatives.
    fn listing(self, labels: &[Value]) -> Self {
        self.write(
            "labels.jsonl",
            labels.iter().map(|label| format!("{label}\n")).collect::<String>(),
        );
        self.push("catalog labels.jsonl");
        self.push("negatives");
        self
    }

    fn cases(&self) -> Vec<Value> {
        self.read("push/catalog.jsonl")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    fn changes(&self) -> Vec<Value> {
        let pool = self.json("push/pool.json");
        let repositories = pool["repository"].as_array().unwrap();
        repositories.iter().flat_map(|it| it["changes"].as_array().unwrap().clone()).collect()
    }

    fn record_path(&self, arm: &str, kind: &str) -> String {
        let change = self.changes().into_iter().find(|change| change["kind"] == kind).unwrap();
        format!("push/arms/{arm}/records/{}.json", change["id"].as_str().unwrap())
    }

    /// What the scripted scanner reports for the flawed tree, and for the others.
    fn answering(&self, flawed: &[Value], sound: &[Value]) {
        self.write("flawed.sarif", sarif(flawed));
        self.write("sound.sarif", sarif(sound));
    }

    #[track_caller]
    fn replayed(&self, arm: &str, flawed: &[Value], sound: &[Value]) -> Value {
        self.answering(flawed, sound);
        self.push(&format!("replay --arm {arm} --force {SCRIPTED}"));
        self.figures(arm)
    }

    #[track_caller]
    fn figures(&self, arm: &str) -> Value {
        self.push(&format!("score --arm {arm}"));
        self.json("push/reports/push.json")["arms"][0].take()
    }

    fn scans(&self) -> usize {
        fs::read_to_string(self.path("calls")).unwrap_or_default().lines().count()
    }
}

fn project() -> Project {
    Project::new().with_mirror().with("scanner.sh", SCANNER)
}

fn label(repo: &str, ids: &[String]) -> Value {
    json!({
        "id": format!("FLAW-{}", repo.replace('/', "-")), "repo": repo, "language": "python", "cwes": ["CWE-78"],
        "vulnerable": ids[1], "fixed": ids[2], "label_source": "Shop labels",
        "sites": [{ "file": "app.py", "start_line": 7, "end_line": 7 }],
    })
}

fn shop() -> Project {
    let project = project();
    let ids = project.hosting("acme/shop", &History::of_shop(42));
    project.listing(&[label("acme/shop", &ids)])
}

/// One positive, its fix, and so many ordinary pushes.
pub(super) fn frozen(ordinary: usize) -> Project {
    let project = shop();
    project.push(&format!("freeze --imported --ratio {ordinary}"));
    project.answering(&[], &[]);
    project
}

/// A rate as `count/n`.
fn share(rate: &Value) -> String {
    format!("{}/{}", rate["count"], rate["n"])
}

/// Recall, false alarms and precision.
fn headline(figures: &Value) -> [String; 3] {
    ["recall", "false_alarms", "precision"].map(|key| share(&figures[key]))
}

#[test]
fn the_hook_catches_an_undone_fix_and_lets_ordinary_pushes_through() {
    let project = frozen(3);
    project.push("replay --tuned");
    let figures = project.figures("hook");
    assert_eq!(headline(&figures), ["1/1", "0/3", "1/1"]);
    assert_eq!(["pairs", "recall_of_deletions"].map(|key| share(&figures[key])), ["1/1", "1/1"]);
    assert_eq!(figures["states"], json!({ "engine_covered": 5 }));
    let said = [
        "reverse_fix",
        "imported (Shop labels), with no spot-check",
        "hook was developed on this pool",
        "NOT_MEASURED",
    ];
    for ending in ["md", "html"] {
        assert_has(&project.read(&format!("push/reports/push.{ending}")), &said);
    }
}

#[test]
fn each_step_names_the_one_that_must_come_first() {
    let project = project();
    for (line, first) in
        [("negatives", "catalog"), ("freeze", "catalog"), ("score", "freeze"), ("prove", "freeze")]
    {
        project.try_push(line).assert_refused(&[&format!("run `eval push {first}` first")]);
    }
    assert_eq!(project.push("required-n 0.9 0.1").stdout, "62\n");
    project.try_push("required-n 0.9 0").assert_refused(&["no number"]);
}
