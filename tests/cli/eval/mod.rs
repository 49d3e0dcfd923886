//! `sluice eval`, on small corpora in the benchmarks' own formats. `W<n>` in a test's name is a
//! fault of `sast-eval` that docs/eval/from-sast-eval.md describes.

mod blind;
mod corpora;
mod cves;
mod downloads;
mod input;
mod owasp;
mod packages;
mod proofs;
mod push;
mod reports;
mod runner;
mod sastbench;
mod shards;
mod triage;
mod xast;

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, Run, assert_has, sluice};

/// The name that results are filed under.
const TOOL: &str = "t";

/// A SARIF result whose rule is named for its one tag.
fn finding(tag: &str, path: &str, (first, last): (u32, u32)) -> Value {
    let region = json!({ "startLine": first, "endLine": last });
    let location = json!({ "artifactLocation": { "uri": path }, "region": region });
    json!({ "ruleId": tag, "message": { "text": "m" }, "locations": [{ "physicalLocation": location }] })
}

fn sarif(results: &[Value]) -> String {
    let rule = |result: &Value| json!({ "id": result["ruleId"], "properties": { "tags": [result["ruleId"]] } });
    let driver = json!({ "name": "probe", "version": "7", "rules": Vec::from_iter(results.iter().map(rule)) });
    json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": driver }, "results": results }] })
        .to_string()
}

/// TP, FP and FN.
fn counts(card: &Value) -> [u64; 3] {
    ["tp", "fp", "fn"].map(|key| card["counts"][key].as_u64().unwrap())
}

/// A figure or proportion as scorecards print it.
fn figure(value: &Value) -> String {
    value
        .get("value")
        .unwrap_or(value)
        .as_f64()
        .map_or("n/a".to_owned(), |number| format!("{number:.4}"))
}

fn metric(card: &Value, id: &str) -> String {
    let metrics = card["metrics"].as_array().unwrap();
    figure(&metrics.iter().find(|metric| metric["id"] == id).unwrap()["value"])
}

impl Project {
    /// git may use local repositories only, so no test can reach a real host.
    fn eval_command(&self, line: &str) -> Command {
        let mut command = sluice(&self.path(""));
        command.arg("eval").args(shlex::split(line).unwrap());
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_ALLOW_PROTOCOL", "file");
        command.env("GIT_CONFIG_GLOBAL", self.path("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    fn try_eval(&self, line: &str) -> Run {
        Run::of(&mut self.eval_command(line))
    }

    #[track_caller]
    fn eval(&self, line: &str) -> Run {
        let run = self.try_eval(line);
        run.assert_status(0);
        run
    }

    #[track_caller]
    fn built(self) -> Self {
        self.eval("build");
        self
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    fn report(&self, name: &str, results: &[Value]) {
        self.write(format!("results/raw/{TOOL}/{name}.sarif"), sarif(results));
    }

    fn matched(&self, name: &str) -> Value {
        self.json(&format!("results/matched/{TOOL}/{name}.json"))
    }

    /// Matches and scores, and gives the first benchmark's card.
    #[track_caller]
    fn score(&self) -> Value {
        self.eval(&format!("match --tool {TOOL}"));
        self.rescore("")
    }

    #[track_caller]
    fn rescore(&self, options: &str) -> Value {
        self.eval(&format!("score --tool {TOOL} {options}"));
        self.json("reports/scorecard.json")["tools"][0]["benchmarks"][0].take()
    }

    fn scorecard(&self) -> String {
        self.read("reports/scorecard.md")
    }

    /// Runs a program that a test needs beside sluice, and gives its output.
    #[track_caller]
    fn outside(&self, line: &str) -> String {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(self.path("")).env_clear();
        let run = Run::of(command.env("PATH", std::env::var_os("PATH").unwrap()));
        run.assert_status(0);
        run.stdout.trim().to_owned()
    }

    /// Commits the files as they are in a directory, and gives the commit's id.
    fn commit(&self, directory: &str, files: &[(&str, &str)]) -> String {
        files.iter().for_each(|(path, text)| self.write(format!("{directory}/{path}"), text));
        let git = |line| {
            self.outside(&format!(
                "git -C {directory} -c user.name=T -c user.email=t@example.org {line}"
            ))
        };
        ["init -q -b main", "add -A", "commit -qm change", "rev-parse HEAD"].map(git)[3].clone()
    }

    /// Has git take `mirror/OWNER/NAME` for each GitHub repository.
    fn with_mirror(self) -> Self {
        let settings = format!(
            "[url \"file://{}/\"]\ninsteadOf = https://github.com/\n",
            self.path("mirror").display()
        );
        self.with("gitconfig", settings)
    }
}
