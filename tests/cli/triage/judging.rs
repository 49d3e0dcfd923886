//! What a sound answer does.

use std::fs;

use serde_json::json;
use sluice_stand_in::{MODEL, Reply, StandIn};

use super::{
    GUARD, RULES, SHELL, SINK, answer, foreign_sarif, guarded, open_view, refutation, reported,
};
use crate::support::{Project, SAMPLES, assert_has};

#[test]
fn a_grounded_refutation_dismisses_and_is_still_listed() {
    for api in ["openai", "anthropic"] {
        let mut claimed = answer("REFUTE", 0.8, GUARD);
        claimed["line"] = 99.into();
        let (project, server) =
            (guarded(), StandIn::always(Reply::answer(claimed).having_read(700)));
        let report = reported(project.asking(&server, "scan --triage").env("SLUICE_LLM_API", api));
        assert_eq!(report.outcomes(), ["dismissed"]);
        assert_eq!(
            report.0["dismissed"][0]["triage"],
            json!({
                "outcome": "dismissed", "by": "llm", "verdict": "refute", "confidence": 0.8,
                "reachable": true, "sanitized": true, "reason": "So it seems.", "cached": false,
                "quote": GUARD, "path": "rules.py", "line": 4, "end_line": 4, "more_quotes": [],
            })
        );
        let usage = &report.0["llm"];
        assert_eq!(
            [&usage["model"], &usage["requests"], &usage["input_tokens"]],
            [&json!(MODEL), &json!(1), &json!(700)]
        );
        assert_eq!(report.0["summary"]["triage"]["dismissed"], 1);
    }
}

#[test]
fn nothing_is_sent_or_added_without_the_flag() {
    let (project, server) = (guarded(), StandIn::always(refutation(GUARD)));
    let report = reported(&mut project.asking(&server, "scan"));
    assert_eq!(report.outcomes(), ["open"]);
    assert!(server.requests().is_empty());
    assert!(
        ["/llm", "/dismissed", "/summary/triage"].iter().all(|it| report.0.pointer(it).is_none())
    );
}

#[test]
fn a_confirmation_in_each_language_leaves_the_finding_open() {
    for sample in SAMPLES {
        let project = Project::new().with(sample.file, sample.code.replace('\n', "\r\n"));
        let sink = sample.code.lines().nth(3).unwrap();
        let report =
            project.triaged(&StandIn::always(Reply::answer(answer("confirm", 0.6, sink))), "");
        assert_eq!(report.outcomes(), ["confirmed"]);
        assert_eq!(report.findings()[0]["triage"]["line"], 4);
    }
}

#[test]
fn a_hesitant_refutation_dismisses_only_if_the_user_lowers_the_bar() {
    let (project, server) =
        (guarded(), StandIn::always(Reply::answer(answer("refute", 0.79, GUARD))));
    assert_eq!(project.triaged(&server, "").outcomes(), ["doubted"]);
    assert_eq!(project.triaged(&server, "--dismiss-at 0.7").outcomes(), ["dismissed"]);
    project.run(&["scan", "--dismiss-at=80"]).assert_refused(&["from 0 to 1"]);
}

#[test]
fn every_source_must_be_refuted() {
    let project = guarded();
    for name in ["a", "b", "c", "d"] {
        project.write(format!("{name}.py"), open_view(name));
    }
    let confirmation = Reply::answer(answer("confirm", 0.9, SINK));
    let split = StandIn::in_turn(vec![refutation(SINK), confirmation]);
    let report = project.triaged(&split, "");
    assert_eq!(report.outcomes(), ["confirmed"]);
    assert_eq!(report.findings()[0]["flows"].as_array().unwrap().len(), 5);
    let prompts: String = split.requests().iter().map(|it| it.prompt()).collect();
    assert_eq!(prompts.matches("source: remote input").count(), 5);

    let agreed = StandIn::in_turn(vec![
        refutation(SINK),
        Reply::answer(answer("refute", 0.85, "def listing(name):")),
    ]);
    let triage = project.triaged(&agreed, "").0["dismissed"][0]["triage"].take();
    assert_eq!(
        [&triage["confidence"], &triage["more_quotes"][0]["quote"]],
        [&json!(0.85), &json!(SINK)]
    );
}

#[test]
fn an_imported_finding_is_judged_with_its_callers_and_checks() {
    let project = guarded().with("shell.py", SHELL.replace("os.system", "frobnicate"));
    project.write("probe.sarif", foreign_sarif("cwe-78", "Flawed.", "shell.py", 4));
    let server = StandIn::always(refutation(GUARD));
    assert_eq!(project.triaged(&server, "--import probe.sarif").outcomes(), ["dismissed"]);
    assert_has(
        &server.requests()[0].prompt(),
        &["probe/cwe-78", "frobnicate(", "request.args['n']", GUARD],
    );
}

#[test]
fn what_a_baseline_accepts_is_not_sent() {
    let (project, server) = (guarded(), StandIn::always(refutation(GUARD)));
    project.run(&["scan", "--write-baseline=accepted.json"]).assert_status(0);
    assert!(project.triaged(&server, "--baseline accepted.json").outcomes().is_empty());
    assert!(server.requests().is_empty());
}

#[test]
fn only_grounded_answers_are_cached_and_only_for_the_same_code_and_model() {
    let (project, cache) = (guarded(), tempfile::tempdir().unwrap());
    let server = StandIn::in_turn(vec![refutation("invented(name)"), refutation(GUARD)]);
    let run = |options: &str, model: &str| {
        let mut command = project.asking(&server, &format!("scan --triage {options}"));
        command.env_remove("SLUICE_CACHE_MB").env("SLUICE_CACHE_DIR", cache.path());
        let report = reported(command.env("SLUICE_LLM_MODEL", model));
        (report.0["dismissed"][0]["triage"]["line"].as_u64(), report.0["llm"]["requests"] == 1)
    };
    assert_eq!(run("", "one"), (None, true));
    assert_eq!(run("", "one"), (Some(4), true));
    assert_eq!(run("", "one"), (Some(4), false));
    project.write("rules.py", format!("\n\n{}", RULES.replace("):\n", "):  # why\n")));
    assert_eq!(run("", "one"), (Some(6), false));
    assert_eq!(run("--no-cache", "one"), (Some(6), true));
    assert_eq!(run("", "other"), (Some(6), true));
    project.write("rules.py", RULES.replace("raise ValueError()", "print(name)"));
    assert_eq!(run("", "one"), (Some(4), true));

    for file in fs::read_dir(cache.path().join("sluice-packs")).unwrap() {
        fs::write(file.unwrap().path(), "damaged").unwrap();
    }
    assert_eq!(run("", "one"), (Some(4), true));
}
