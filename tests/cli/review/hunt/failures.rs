//! A hunt that fails says so, and leaves the rest of the review as it was.

use std::time::{Duration, Instant};

use serde_json::json;

use super::super::hook::published;
use super::*;
use crate::support::PYTHON;

/// Each with what the warning says of it.
fn failures() -> Vec<(Reply, &'static str)> {
    vec![
        (Reply::error(500, json!({ "message": "down" })), "HTTP 500"),
        (Reply::error(401, json!({})), "refused the key"),
        (Reply::refusal("No."), "refused to answer"),
        (Reply::cut_off("{\"to"), "cut off"),
        (Reply::text("Looks fine to me."), "malformed"),
        (
            Reply::answer(json!({ "tool": "shell", "path": "", "line": 0, "text": "ls" })),
            "malformed",
        ),
    ]
}

#[test]
fn a_failed_exploration_is_a_warning() {
    let (repo, sound) = (weakened(), Script::finding("notes.py", CALL));
    for (reply, said) in failures() {
        let at_first = Script { steps: vec![reply.clone()], ..sound.clone() };
        for script in [at_first, Script { suspicions: reply, ..sound.clone() }] {
            let run =
                Run::of(&mut repo.asking(&script.start(), "review HEAD~..HEAD --hunt -f json"));
            run.assert_status(0);
            assert!(
                run.stderr.contains("the hunt failed in 1 place") && run.stderr.contains(said),
                "{}",
                run.stderr
            );
            assert!(
                run.json()["hunt"]["explorations"][0]["failure"].as_str().unwrap().contains(said)
            );
        }
    }
}

#[test]
fn a_failed_second_call_reports_nothing() {
    let repo = weakened();
    for (sorting, said) in failures() {
        let report =
            repo.hunted(&Script { sorting, ..Script::finding("notes.py", CALL) }.start(), "");
        let (fate, why) = match said {
            "malformed" | "cut off" => ("unsure", &report.suspicion()["sorting"]["reason"]),
            _ => ("unsorted", &report.suspicion()["detail"]),
        };
        assert_eq!((report.fates(), report.findings().len()), (vec![fate], 0));
        assert!(why.as_str().unwrap().contains(said), "{why}");
    }
}

#[test]
fn a_model_must_use_a_tool_before_it_answers_and_has_only_so_many_steps() {
    let (repo, sound) = (weakened(), Script::finding("notes.py", CALL));
    let report = repo.hunted(&Script { steps: Vec::new(), ..sound.clone() }.start(), "");
    assert!(
        report.fates().is_empty() && report.0["hunt"]["explorations"][0]["failure"].is_string()
    );

    let endless = Script { steps: vec![step("search", "", "erase"); 50], ..sound.clone() }.start();
    let report = repo.hunted(&endless, "--hunt-steps 3");
    assert_eq!((report.fates(), endless.requests().len()), (vec!["reported"], 5));

    let stumbling =
        Script { steps: vec![step("read", "notes.py", ""), Reply::text("Hm.")], ..sound };
    assert_eq!(repo.hunted(&stumbling.start(), "").fates(), ["reported"]);
}

#[test]
fn the_rules_findings_stand_with_no_endpoint_or_no_tokens() {
    let (repo, server) = (weakened(), Script::finding("notes.py", CALL).start());
    repo.commit(&[("app.py", PYTHON.code)]);
    for (name, value, said) in [
        ("SLUICE_LLM_URL", "", "the hunt did not run: SLUICE_LLM_URL"),
        ("SLUICE_LLM_BUDGET", "10", "the token budget is spent"),
    ] {
        let run =
            Run::of(repo.asking(&server, "review HEAD~..HEAD --hunt -f json").env(name, value));
        run.assert_status(1);
        assert_eq!(Report(run.json()).each("/rule"), ["command-injection"]);
        assert!(run.stderr.contains(said), "{}", run.stderr);
    }
    assert!(server.requests().is_empty());
}

fn push(repo: &Repo, server: &StandIn) -> Run {
    let mut git = Repo::command(&repo.path(), "git push");
    Run::of(git.envs(server.environment()).env("SLUICE_CACHE_MB", "0"))
}

#[test]
fn the_hook_runs_both_stages() {
    let (repo, _remote) = published("");
    repo.run("hook install --triage --hunt --deadline 10m").assert_status(0);
    repo.commit(&[("notes.py", UNCHECKED), ("new.py", PYTHON.code)]);
    let script = Script::finding("notes.py", CALL);
    let server = StandIn::start(move |request| match request.schema_name() {
        "verdict" => Reply::answer(json!({
            "reachable": false, "sanitized": false, "quote": "def run():", "reason": "Unused.",
            "verdict": "refute", "confidence": 1,
        })),
        _ => script.reply(request),
    });
    let run = push(&repo, &server);
    run.assert_status(1);
    for part in ["dismissed: command-injection at new.py:4", "[llm/access_control]"] {
        assert!(run.stdout.contains(part), "{}", run.stdout);
    }
}

#[test]
fn a_model_that_is_too_slow_does_not_hold_up_a_push() {
    let (repo, _remote) = published("");
    repo.run("hook install --triage --hunt --deadline 5").assert_status(0);
    repo.commit(&[("notes.py", UNCHECKED)]);
    let server = StandIn::always(step("read", "notes.py", "").after(Duration::from_secs(100)));
    let started = Instant::now();
    let run = push(&repo, &server);
    run.assert_status(0);
    assert!(started.elapsed() < Duration::from_secs(20));
    assert!(
        run.stderr.contains("the deadline passed") || run.stderr.contains("ran out of time"),
        "{}",
        run.stderr
    );
}
