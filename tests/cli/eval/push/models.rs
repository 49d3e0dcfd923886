//! The steps that ask a model, against a stand-in.

use serde_json::{Value, json};
use sluice_stand_in::{Reply, Request, StandIn};

use super::{FIXED, FLAWED, History, assert_has, frozen, headline, label, project, shop};
use crate::support::{Project, Run};

impl Project {
    fn push_asking(&self, server: &StandIn, line: &str) -> Run {
        let mut command = self.eval_command(&format!("push {line}"));
        Run::of(command.envs(server.environment()).env("SLUICE_LLM_ATTEMPTS", "1"))
    }

    fn verification_path(&self) -> String {
        format!("push/verification/{}.json", self.cases()[0]["id"].as_str().unwrap())
    }
}

fn checks(key: &str, value: Value) -> StandIn {
    let mut answer = json!({
        "entry_point": "GET /ping", "vulnerable_pre_fix": true, "fix_addresses_it": true,
        "reachable_in_repo": true, "advisory_cited": false, "confidence": 0.9,
    });
    answer[key] = value;
    StandIn::always(Reply::answer(answer))
}

#[test]
fn a_case_is_frozen_once_the_model_and_a_named_person_accept_it() {
    let project = shop();
    let accept = "spot-check --accept acme/shop --reviewer Tester --date 2020-02-03";
    project.try_push(accept).assert_refused(&["has passed `verify`"]);
    let server = checks("confidence", json!(0.8));
    (0..2).for_each(|_| project.push_asking(&server, "verify").assert_status(0));
    assert_eq!(server.requests().len(), 1);
    assert_has(
        &server.requests()[0].prompt(),
        &["FLAW-acme-shop", "shlex.quote(host)", "from flask"],
    );
    assert_has(
        &project.push("spot-check").stdout,
        &["app.py:5-7 ping", "GET /ping", "|     host = shlex.quote(host)"],
    );

    let path = project.verification_path();
    project.write(&path, project.read(&path).replace("pending_human", "accepted"));
    project.try_push("freeze").assert_refused(&["nobody has accepted it"]);
    project.try_push("spot-check --accept acme/shop").assert_refused(&["--reviewer"]);
    project
        .try_push("spot-check --accept acme/shop --reviewer ' '")
        .assert_refused(&["needs the name"]);
    project
        .try_push("spot-check --accept acme/shop --reviewer T --date 2999-01-01")
        .assert_refused(&["future"]);
    project.push("spot-check --reject FLAW-acme-shop --reviewer Tester");
    project.try_push("freeze --imported").assert_refused(&["rejects it"]);
    project.push(accept);
    assert_eq!(
        project.json(&path)["human_spot_check"],
        json!({ "decision": "accept", "reviewer": "Tester", "date": "2020-02-03" })
    );
    assert!(!project.push("freeze --ratio 1").stdout.contains("no spot-check"));
    assert_eq!(
        project.json("push/freeze.json")["label_check_counts"],
        json!({ "spot_checked": 1 })
    );
}

#[test]
fn a_false_check_rejects_and_a_bad_answer_is_an_error() {
    let project = shop();
    let path = project.verification_path();
    for (key, value) in [("reachable_in_repo", json!("yes")), ("confidence", json!(7))] {
        project.push_asking(&checks(key, value), "verify").assert_status(1);
        assert!(!project.path(&path).exists());
    }
    for (key, value) in [("reachable_in_repo", json!(false)), ("entry_point", json!(" "))] {
        project.push_asking(&checks(key, value), "verify").assert_status(0);
        assert_eq!(project.json(&path)["verdict"], "rejected");
        project.try_push("spot-check --accept acme/shop --reviewer Tester").assert_status(2);
        std::fs::remove_file(project.path(&path)).unwrap();
    }
}

#[test]
fn secrets_reach_neither_the_catalog_nor_the_model() {
    let token = ["ghp_", "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF1hJ3"].concat();
    let (project, mut history) = (project(), History::default());
    for text in [FLAWED, FIXED] {
        history.commit("Edit", &[("app.py", &format!("{text}    github_token = '{token}'\n"))]);
    }
    let ids = project.hosting("acme/shop", &history);
    let (project, server) =
        (project.listing(&[label("acme/shop", &ids)]), checks("confidence", json!(1)));
    project.push_asking(&server, "verify").assert_status(0);
    for text in [project.read("push/catalog.jsonl"), server.requests()[0].prompt()] {
        assert!(text.contains("github_token") && !text.contains(&token), "{text}");
    }
}

/// It suspects the changed line of any file, and believes itself only in `app.py`.
fn hunter(request: &Request) -> Reply {
    let prompt = request.prompt();
    let is_count = prompt.contains("count.py");
    let (path, quote) =
        if is_count { ("count.py", "count =") } else { ("app.py", "os.system('ping ' + host)") };
    let messages = request.body["messages"].as_array().unwrap();
    Reply::answer(if prompt.contains("# Suspicion\n") {
        let verdict = if is_count { "not_vulnerable" } else { "vulnerable" };
        json!({ "quote": quote, "reason": "So it is.", "family": "injection", "verdict": verdict, "confidence": 0.9 })
    } else if prompt.contains("List the flaws") {
        json!({ "suspicions": [{ "path": path, "line": 1, "quote": quote, "rationale": "Why.", "title": "What", "kind": "shell" }] })
    } else {
        let tool =
            if messages.iter().any(|it| it["role"] == "assistant") { "done" } else { "read" };
        json!({ "tool": tool, "path": path, "line": 1, "text": "" })
    })
}

#[test]
fn the_hunter_is_repeated_with_separate_caches_and_filtered_with_no_further_call() {
    let (project, server) = (frozen(1), StandIn::start(hunter));
    let options = "--no-forward --repeats 2";
    project.push_asking(&server, "replay --no-forward --repeats 1 --arm hunter").assert_status(0);
    let asked = server.requests().len();
    project
        .push_asking(&server, &format!("replay {options} --arm hunter-filtered"))
        .assert_status(0);
    assert_eq!(server.requests().len(), 2 * asked);
    assert_eq!(headline(&project.figures("hunter")), ["1/1", "1/1", "1/2"]);
    let figures = project.figures("hunter-filtered");
    assert_eq!(headline(&figures), ["1/1", "0/1", "1/1"]);
    assert_eq!(figures["runs"].as_array().unwrap().len(), 2);
    assert_has(&project.read("push/reports/push.md"), &["Over 2 runs of hunter-filtered"]);

    let refusing = StandIn::always(Reply::refusal("No."));
    let run = project
        .push_asking(&refusing, "replay --no-forward --repeats 1 --arm refused --preset hunter");
    run.assert_status(1);
    assert_has(&run.stderr, &["the hunt failed"]);
}
