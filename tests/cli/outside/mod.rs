//! `--with`, `--import` and `sluice sbom`.

mod formats;
mod packages;
mod paths;
mod real;
mod review;
mod runners;
mod secrets;

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, Report, Run, assert_has, sluice};

/// sluice reports line 7, with a trace through line 6. It knows nothing against line 8.
const QUERY: &str = "import sqlite3, yaml\nfrom flask import request\n\ndef find():\n    \
    name = request.args['name']\n    é = '🙂'; query = 'SELECT ' + name\n    \
    sqlite3.connect('db').execute(query)\n    frobnicate(name)\n";

fn location(path: &str, line: u32) -> Value {
    json!({ "physicalLocation": { "artifactLocation": { "uri": path }, "region": { "startLine": line } } })
}

/// A SARIF result whose rule is named for its weakness.
fn result(cwe: u32, path: &str, line: u32) -> Value {
    json!({ "ruleId": format!("cwe-{cwe}"), "message": { "text": "Flawed." }, "locations": [location(path, line)] })
}

fn sarif(tool: &str, results: &[Value]) -> Value {
    json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": { "name": tool } }, "results": results }] })
}

/// The scanners and rules of each finding, as in `sluice:xss probe:cwe-79`.
fn reporters(report: &Report) -> Vec<String> {
    let name = |one: &Value| {
        format!("{}:{}", one["scanner"].as_str().unwrap(), one["rule"].as_str().unwrap())
    };
    let all =
        |found: &Value| Vec::from_iter(found["reported_by"].as_array().unwrap().iter().map(name));
    report.findings().iter().map(|found| all(found).join(" ")).collect()
}

/// A project, and beside it a directory for reports and programs.
struct Bench {
    project: Project,
    beside: Project,
}

impl Bench {
    fn new(project: Project) -> Self {
        Self { project, beside: Project::new() }
    }

    fn with_query() -> Self {
        Self::new(Project::new().with("app.py", QUERY))
    }

    fn file(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        self.beside.write(name, contents);
        self.beside.path(name).to_str().unwrap().to_owned()
    }

    fn imports(&self, reports: &[&Value]) -> Vec<String> {
        let import = |(index, report): (usize, &&Value)| {
            format!("--import={}", self.file(&format!("{index}.json"), report.to_string()))
        };
        reports.iter().enumerate().map(import).collect()
    }

    fn run(&self, reports: &[&Value], arguments: &str) -> Run {
        Run::of(self.command(&format!("scan {arguments}")).args(self.imports(reports)))
    }

    fn scan(&self, reports: &[&Value], arguments: &str) -> Report {
        let run = self.run(reports, &format!("--format=json {arguments}"));
        assert!(run.status < 2, "{}", run.stderr);
        Report(run.json())
    }

    /// Its PATH holds only the stand-ins, which cannot reach a real scanner by accident.
    fn command(&self, line: &str) -> Command {
        let mut command = sluice(&self.project.path(""));
        command.args(shlex::split(line).unwrap()).env("PATH", self.beside.path("bin"));
        command.env("BESIDE", self.beside.path(""));
        command
    }

    /// A shell script in place of a scanner. It adds its arguments to `$BESIDE/log`.
    fn stand_in(&self, name: &str, script: &str) {
        let text =
            format!("#!/bin/sh\nPATH=/usr/bin:/bin\necho \"$*\" >>\"$BESIDE/log\"\n{script}\n");
        let path = self.file(&format!("bin/{name}"), text);
        std::fs::set_permissions(path, PermissionsExt::from_mode(0o755)).unwrap();
    }

    fn log(&self) -> String {
        std::fs::read_to_string(self.beside.path("log")).unwrap_or_default()
    }
}
