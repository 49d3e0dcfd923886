//! `--triage` against a stand-in for the model, and `sluice verdict`.

mod controls;
mod failures;
mod formats;
mod judging;
mod llama;
mod prompts;
mod review;
mod verdicts;

use std::process::Command;

use serde_json::{Value, json};
use sluice_stand_in::{Reply, StandIn};

use crate::support::{Project, Report, Run, sluice};

/// Its check, which the engine cannot see through, is in [`RULES`].
const VIEW: &str = "\
from flask import request
import rules, shell

def view():
    name = request.args['n']
    rules.check(name)
    shell.listing(name)
";
const SHELL: &str = "\
import os

def listing(name):
    os.system('ls ' + name)
";
const RULES: &str = "\
import registry

def check(name):
    if not registry.knows(name):
        raise ValueError()

def unrelated():
    return 1
";
const FILES: [(&str, &str); 3] = [("view.py", VIEW), ("shell.py", SHELL), ("rules.py", RULES)];
/// On line 4 of [`SHELL`].
const SINK: &str = "os.system('ls ' + name)";
/// On line 4 of [`RULES`].
const GUARD: &str = "if not registry.knows(name):";

/// It has one finding.
fn guarded() -> Project {
    FILES.iter().fold(Project::new(), |project, (path, text)| project.with(path, text))
}

/// Another way to [`SINK`], with no check.
fn open_view(parameter: &str) -> String {
    format!(
        "from flask import request\nimport shell\ndef view():\n    shell.listing(request.args['{parameter}'])\n"
    )
}

fn answer(verdict: &str, confidence: f64, quote: &str) -> Value {
    json!({
        "reachable": true,
        "sanitized": verdict.eq_ignore_ascii_case("refute"),
        "verdict": verdict,
        "confidence": confidence,
        "quote": quote,
        "reason": "So it seems.",
    })
}

fn refutation(quote: &str) -> Reply {
    Reply::answer(answer("refute", 0.9, quote))
}

/// A report of one finding, from a scanner that gives no trace.
fn foreign_sarif(rule: &str, message: &str, path: &str, line: u32) -> String {
    let place = json!({ "artifactLocation": { "uri": path }, "region": { "startLine": line } });
    let result = json!({ "ruleId": rule, "message": { "text": message }, "locations": [{ "physicalLocation": place }] });
    json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": { "name": "probe" } }, "results": [result] }] }).to_string()
}

impl Project {
    /// With no cache, since answers are kept across projects.
    fn uncached(&self, line: &str) -> Command {
        let mut command = sluice(&self.path(""));
        command.args(shlex::split(line).unwrap()).env("SLUICE_CACHE_MB", "0");
        command
    }

    fn asking(&self, server: &StandIn, line: &str) -> Command {
        let mut command = self.uncached(line);
        command.envs(server.environment());
        command
    }

    #[track_caller]
    fn triaged(&self, server: &StandIn, options: &str) -> Report {
        reported(&mut self.asking(server, &format!("scan --triage {options}")))
    }
}

/// The JSON report of a command, whose exit status must follow from its open findings.
#[track_caller]
pub fn reported(command: &mut Command) -> Report {
    let run = Run::of(command.arg("--format=json"));
    assert!(run.status < 2, "{}", run.stderr);
    let report = Report(run.json());
    run.assert_status(i32::from(!report.findings().is_empty()));
    report
}

impl Report {
    /// Of the open findings, and then of the dismissed ones; `open` for one that nobody has judged.
    fn outcomes(&self) -> Vec<&str> {
        let dismissed = self.0["dismissed"].as_array().into_iter().flatten();
        let all = self.findings().iter().chain(dismissed);
        all.map(|it| it["triage"]["outcome"].as_str().unwrap_or("open")).collect()
    }
}
