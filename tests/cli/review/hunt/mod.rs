//! `--hunt` against a stand-in for the model.

mod confinement;
mod failures;
mod filters;
mod places;

use std::process::Command;

use serde_json::{Value, json};
use sluice_stand_in::{Reply, Request, StandIn};

use super::Repo;
use crate::support::{Report, Run, sluice};
use crate::triage::reported;

const STORE: &str = "\
import db

def erase(number):
    db.notes.remove(number)

def archive(number):
    db.notes.freeze(number)
";
const CHECKED: &str = "\
import store

def delete(user, number):
    if not user.owns(number):
        raise PermissionError()
    store.erase(number)
";
const UNCHECKED: &str = "\
import store

def delete(user, number):
    store.erase(number)
";
/// On line 4 of [`UNCHECKED`].
const CALL: &str = "store.erase(number)";

/// Its last commit takes out a check that no rule knows.
fn weakened() -> Repo {
    let repo = Repo::of(&[("store.py", STORE), ("notes.py", CHECKED)]);
    repo.commit(&[("notes.py", UNCHECKED)]);
    repo
}

fn step(tool: &str, path: &str, text: &str) -> Reply {
    Reply::answer(json!({ "tool": tool, "path": path, "line": 1, "text": text }))
}

/// Each has a path and a quote, and the wrong line.
fn suspicions(all: &[(&str, &str)]) -> Reply {
    let one = |(path, quote): &(&str, &str)| json!({ "path": path, "line": 1, "quote": quote, "rationale": "Nobody checks.", "title": "No check", "kind": "idor" });
    Reply::answer(json!({ "suspicions": Value::from_iter(all.iter().map(one)) }))
}

fn sorting(verdict: &str, family: &str, confidence: f64, quote: &str) -> Reply {
    let reason = "Anyone can erase any note.";
    Reply::answer(
        json!({ "quote": quote, "reason": reason, "family": family, "verdict": verdict, "confidence": confidence }),
    )
}

/// What the stand-in answers to each kind of question.
#[derive(Clone)]
struct Script {
    /// In turn, and then it is done.
    steps: Vec<Reply>,
    suspicions: Reply,
    sorting: Reply,
}

impl Script {
    /// It reads the file, suspects that line, and is sure.
    fn finding(path: &str, quote: &str) -> Self {
        Self {
            steps: vec![step("read", path, "")],
            suspicions: suspicions(&[(path, quote)]),
            sorting: sorting("vulnerable", "access_control", 0.9, quote),
        }
    }

    fn start(self) -> StandIn {
        StandIn::start(move |request| self.reply(request))
    }

    /// Only the prompt tells the questions apart in both APIs.
    fn reply(&self, request: &Request) -> Reply {
        let prompt = request.prompt();
        if prompt.contains("# Suspicion\n") {
            return self.sorting.clone();
        }
        if prompt.contains("List the flaws") {
            return self.suspicions.clone();
        }
        let messages = request.body["messages"].as_array().unwrap();
        let taken = messages.iter().filter(|it| it["role"] == "assistant").count();
        self.steps.get(taken).cloned().unwrap_or_else(|| step("done", "", ""))
    }
}

impl Repo {
    /// With no cache, since answers are kept across projects.
    fn asking(&self, server: &StandIn, line: &str) -> Command {
        let mut command = sluice(&self.path());
        command.args(shlex::split(line).unwrap()).envs(server.environment());
        command.env("SLUICE_CACHE_MB", "0").env("SLUICE_LLM_ATTEMPTS", "1");
        command
    }

    #[track_caller]
    fn hunted(&self, server: &StandIn, options: &str) -> Report {
        reported(&mut self.asking(server, &format!("review HEAD~..HEAD --hunt {options}")))
    }
}

impl Report {
    /// For each suspicion, why it was dropped, or `reported`.
    fn fates(&self) -> Vec<&str> {
        let suspicions = self.0["hunt"]["suspicions"].as_array().unwrap().iter();
        suspicions.map(|it| it["dropped"].as_str().unwrap_or("reported")).collect()
    }

    fn suspicion(&self) -> &Value {
        &self.0["hunt"]["suspicions"][0]
    }
}

fn all_prompts(server: &StandIn) -> String {
    Vec::from_iter(server.requests().iter().map(Request::prompt)).join("\n")
}

#[test]
fn a_removed_check_is_reported_as_the_models_in_either_api() {
    let repo = weakened();
    for api in ["openai", "anthropic"] {
        let server = Script::finding("notes.py", CALL).start();
        let mut command = repo.asking(&server, "review HEAD~..HEAD --hunt");
        let report = reported(command.env("SLUICE_LLM_API", api));
        assert_eq!(
            (report.places(), report.each("/rule")),
            (vec!["notes.py:4".into()], vec!["llm/access_control"])
        );
        let suspicion = report.suspicion();
        assert_eq!(suspicion["fingerprint"], report.findings()[0]["fingerprint"]);
        assert_eq!(
            [&suspicion["symbol"], &suspicion["kind"], &suspicion["tie"]["kind"]],
            ["delete", "idor", "near"]
        );
        assert_eq!(report.0["hunt"]["explorations"][0]["steps"], json!(["read notes.py:1"]));
        assert_eq!(report.0["llm"]["requests"], 4);

        let opening = server.requests()[0].prompt();
        for part in [
            "-|     if not user.owns(number):",
            "4|     store.erase(number)",
            "db.notes.remove(number)",
        ] {
            assert!(opening.contains(part), "no `{part}` in {opening}");
        }
    }
}

#[test]
fn every_format_says_that_a_model_found_it() {
    let (repo, server) = (weakened(), Script::finding("notes.py", CALL).start());
    for format in ["text", "sarif", "markdown", "html", "github", "gitlab"] {
        let run =
            Run::of(&mut repo.asking(&server, &format!("review HEAD~..HEAD --hunt -f {format}")));
        run.assert_status(1);
        assert!(run.stdout.contains("uspected by the LLM"), "{format}: {}", run.stdout);
    }
}

#[test]
fn tools_search_and_find_references_and_their_code_can_be_quoted() {
    let repo = Repo::of(&[
        ("store.py", STORE),
        ("notes.py", CHECKED),
        ("jobs.py", "import store\n\ndef tidy():\n    store.archive(7)\n"),
    ]);
    repo.commit(&[("notes.py", UNCHECKED)]);
    let steps = vec![
        step("search", "", "freeze"),
        step("references", "", "store.archive()"),
        step("search", "", "absent"),
    ];
    let server = Script { steps, ..Script::finding("jobs.py", "store.archive(7)") }.start();
    let report = repo.hunted(&server, "");
    let answers = server.requests()[3].body["messages"].clone();
    let answer = |turn: usize| answers[2 * turn + 1]["content"].as_str().unwrap().to_owned();
    assert_eq!(answer(1), "## store.py\n7|     db.notes.freeze(number)\n");
    assert_eq!(
        answer(2),
        "Defined here:\n## store.py\n6| def archive(number):\nUsed here:\n## jobs.py\n4|     store.archive(7)\n"
    );
    assert_eq!(answer(3), "No code holds that text.\n");
    assert_eq!(
        (report.fates(), &report.suspicion()["evidence"]["line"]),
        (vec!["untied"], &json!(4))
    );
}

#[test]
fn a_second_hunt_of_the_same_code_asks_nothing() {
    let (repo, server) = (weakened(), Script::finding("notes.py", CALL).start());
    let cache = tempfile::tempdir().unwrap();
    for _ in 0..2 {
        let mut command = repo.asking(&server, "review HEAD~..HEAD --hunt");
        command.env_remove("SLUICE_CACHE_MB").env("SLUICE_CACHE_DIR", cache.path());
        assert_eq!(
            (reported(&mut command).fates(), server.requests().len()),
            (vec!["reported"], 4)
        );
    }
}

#[test]
fn nothing_is_asked_without_the_flag() {
    let (repo, server) = (weakened(), Script::finding("notes.py", CALL).start());
    let report = reported(&mut repo.asking(&server, "review HEAD~..HEAD"));
    assert!(report.0.get("hunt").is_none() && server.requests().is_empty());
    Run::of(&mut repo.asking(&server, "review --hunt-steps 2")).assert_refused(&["--hunt"]);
    Run::of(&mut repo.asking(&server, "review --hunt --hunt-steps 0"))
        .assert_refused(&["1 or more"]);
}
