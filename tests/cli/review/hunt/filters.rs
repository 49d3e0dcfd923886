//! Which suspicions become findings.

use serde_json::json;

use super::*;
use crate::support::PYTHON;

#[test]
fn only_a_confident_verdict_with_a_family_is_reported() {
    let repo = weakened();
    for (verdict, family, confidence, options, fate) in [
        ("vulnerable", "access_control", 0.8, "", "reported"),
        ("vulnerable", "access_control", 0.79, "", "low-confidence"),
        ("vulnerable", "access_control", 0.6, "--hunt-confidence 0.5", "reported"),
        ("vulnerable", "access_control", 1.0, "--min-confidence high", "low-confidence"),
        ("vulnerable", "access_control", 90.0, "", "unsure"),
        ("vulnerable", "unknown", 1.0, "", "no-family"),
        ("vulnerable", "race", 1.0, "", "unsure"),
        ("not_vulnerable", "access_control", 1.0, "", "not-vulnerable"),
        ("unsure", "access_control", 1.0, "", "unsure"),
    ] {
        let sorting = sorting(verdict, family, confidence, CALL);
        let report =
            repo.hunted(&Script { sorting, ..Script::finding("notes.py", CALL) }.start(), options);
        assert_eq!(report.fates(), [fate], "{verdict} {family} {confidence}");
        assert_eq!(report.findings().len(), usize::from(fate == "reported"));
    }
}

#[test]
fn a_quote_must_be_code_that_the_head_has_and_the_model_saw() {
    let repo = weakened();
    for quote in
        ["", "store.erase(id)", "if not user.owns(number):", "db.notes.freeze(number)", "erase"]
    {
        let suspicions = suspicions(&[("notes.py", quote)]);
        let report =
            repo.hunted(&Script { suspicions, ..Script::finding("notes.py", CALL) }.start(), "");
        assert_eq!((report.fates(), report.findings().len()), (vec!["ungrounded"], 0), "{quote}");
        // Other filters can still be tried on it.
        assert!(report.suspicion()["sorting"]["verdict"].is_string());
    }
}

#[test]
fn a_second_call_that_quotes_no_code_is_repeated_once_and_then_unsure() {
    let sorting = sorting("vulnerable", "access_control", 1.0, "invented(code)");
    let server = Script { sorting, ..Script::finding("notes.py", CALL) }.start();
    assert_eq!(weakened().hunted(&server, "").fates(), ["unsure"]);
    assert_eq!(server.requests().iter().filter(|it| it.schema_name() == "sorting").count(), 2);
}

#[test]
fn a_tie_is_nearness_the_same_function_or_a_short_path_of_calls() {
    let filler = "    pass\n".repeat(12);
    let edited = |first: &str| {
        format!(
            "import chain\ndef edited(a):\n    {first}\n{filler}    chain.one(a)\n{filler}def apart(a):\n    chain.one(a + 1)\n"
        )
    };
    let chain = "def one(a):\n    two(a)\ndef two(a):\n    three(a)\ndef three(a):\n    four(a)\ndef four(a):\n    act(a)\n";
    let top = "import app\ndef view(a):\n    app.edited(a)\n";
    let repo = Repo::of(&[("app.py", &edited("log(a)")), ("chain.py", chain), ("top.py", top)]);
    repo.commit(&[("app.py", &edited("note(a)"))]);
    for (path, quote, tie, functions) in [
        ("app.py", "note(a)", json!("near"), json!(null)),
        ("app.py", "chain.one(a)", json!("same-function"), json!(null)),
        ("top.py", "app.edited(a)", json!("call-path"), json!(["edited", "view"])),
        ("chain.py", "def three(a):", json!("call-path"), json!(["edited", "one", "two", "three"])),
        ("chain.py", "act(a)", json!(null), json!(null)),
        ("app.py", "chain.one(a + 1)", json!(null), json!(null)),
    ] {
        let report = repo.hunted(&Script::finding(path, quote).start(), "");
        let found = &report.suspicion()["tie"];
        assert_eq!((&found["kind"], &found["functions"]), (&tie, &functions), "{quote}");
        assert_eq!(report.fates(), [if tie.is_null() { "untied" } else { "reported" }]);
    }
}

#[test]
fn what_a_rule_reports_or_reported_is_not_reported_again() {
    let sink = "os.system(request.args['c'])";
    let script = Script {
        sorting: sorting("vulnerable", "injection", 1.0, sink),
        ..Script::finding("app.py", sink)
    };
    let (repo, server) = (Repo::of(&[("a.py", "a = 1\n")]), script.start());
    repo.commit(&[("app.py", PYTHON.code)]);
    let report = repo.hunted(&server, "");
    assert_eq!((report.fates(), report.each("/rule")), (vec!["known"], vec!["command-injection"]));
    repo.commit(&[("app.py", &format!("{}    log(1)\n", PYTHON.code))]);
    let report = repo.hunted(&server, "");
    assert_eq!((report.fates(), report.findings().len()), (vec!["known"], 0));
}

#[test]
fn a_suspicion_is_reported_once_and_can_be_suppressed() {
    let repo = weakened();
    let server = Script {
        suspicions: suspicions(&[("notes.py", CALL); 9]),
        ..Script::finding("notes.py", CALL)
    }
    .start();
    assert_eq!(
        repo.hunted(&server, "").fates(),
        ["reported", "repeated", "repeated", "repeated", "repeated"]
    );
    let excused = UNCHECKED
        .replace(CALL, &format!("{CALL}  # sluice: ignore[llm/access_control] notes are shared"));
    repo.commit(&[("notes.py", &excused)]);
    assert_eq!(repo.hunted(&server, "").fates(), ["suppressed"; 5]);
}
