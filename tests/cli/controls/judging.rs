//! `--triage` and `--hunt`, against a stand-in for the model.

use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};
use sluice_stand_in::{Reply, StandIn};

use super::{Assessed, covering, items, references, table, text};
use crate::support::{Project, assert_has, sluice};

const SINK: &str = "os.system(request.args['c'])";
const LOGIN: &str = "\
import store

def login(name, password):
    user = store.find(name)
    return user.verify(password)

def total(prices):
    return sum(prices)
";
const BREACH: &str = "return user.verify(password)";
const HUNT: &str = "--hunt --control cra-13";

fn answer(verdict: &str, confidence: f64, quote: &str) -> Reply {
    Reply::answer(json!({
        "reachable": true, "sanitized": false, "quote": quote, "reason": "So it seems.",
        "verdict": verdict, "confidence": confidence,
    }))
}

impl Project {
    fn consulting(&self, server: &StandIn, options: &str) -> Command {
        let mut command = self.controls(options);
        command.envs(server.environment());
        command
    }

    #[track_caller]
    fn judged(&self, server: &StandIn, options: &str) -> Assessed {
        Assessed::of(&mut self.consulting(server, options))
    }
}

/// One finding, under two controls.
fn twice_bound() -> Project {
    let own = table(json!([covering("one", 78), covering("two", 78)]));
    Project::new().with_flaws(&["a.py"]).with("own.json", own)
}

#[test]
fn one_confirmation_keeps_a_finding_and_only_every_refutation_dismisses_it() {
    let [confirm, refute, unsure] = ["confirm", "refute", "unsure"].map(|it| answer(it, 0.9, SINK));
    let doubt = answer("refute", 0.5, SINK);
    for (replies, outcome, confirmed, open) in [
        ([&confirm, &confirm], "confirmed", [true, true], [1, 1]),
        ([&refute, &confirm], "confirmed", [false, true], [0, 1]),
        ([&confirm, &unsure], "confirmed", [true, false], [1, 1]),
        ([&refute, &refute], "false-positive", [false, false], [0, 0]),
        ([&refute, &unsure], "unjudged", [false, false], [1, 1]),
        ([&doubt, &refute], "unjudged", [false, false], [1, 1]),
    ] {
        let replies = replies.map(Reply::clone);
        let server = StandIn::start(move |it| {
            replies[usize::from(it.prompt().contains("Statement two."))].clone()
        });
        let assessed = twice_bound().judged(&server, "--triage --table own.json");
        let finding =
            &assessed.0[if outcome == "false-positive" { "dismissed" } else { "findings" }][0];
        assert_eq!(finding["control_outcome"], outcome);
        assert_eq!([0, 1].map(|it| finding["control_refs"][it]["confirmed"] == true), confirmed);
        assert_eq!(["one", "two"].map(|id| assessed.messages(id).len()), open);
        assert_eq!(
            ["one", "two"].map(|id| 1 - items(&assessed.control(id)["set_aside"]).len()),
            open
        );
    }
}

#[test]
fn no_failure_of_triage_changes_what_is_open() {
    let project = twice_bound();
    let plain = project.assessed("--table own.json");
    let sound = || answer("refute", 1.0, SINK);
    let hasty = [("SLUICE_LLM_TIMEOUT", "1"), ("SLUICE_LLM_ATTEMPTS", "1")];
    for (reply, variables, why) in [
        (sound(), &[("SLUICE_LLM_URL", "")][..], "is not set"),
        (sound(), &[("SLUICE_LLM_BUDGET", "100")], "budget is spent"),
        (sound().after(Duration::from_secs(60)), &hasty, "did not answer in time"),
        (Reply::error(400, json!({ "message": "no" })), &[], "HTTP 400"),
        (Reply::refusal("No."), &[], "refus"),
        (Reply::cut_off("{\"verdict\": \"refute\""), &[], "cut off"),
        (Reply::text("Not a violation."), &[], "not one JSON object"),
        (answer("unsure", 1.0, SINK), &[], "unsure"),
        (answer("refute", 1.0, "check(command)"), &[], "not in the code"),
        (answer("confirm", 1.0, "os.system(command)"), &[], "not in the code"),
    ] {
        let server = StandIn::always(reply);
        let assessed = Assessed::of(
            project
                .consulting(&server, "--triage --table own.json")
                .envs(variables.iter().copied()),
        );
        assert_eq!(
            assessed.0["assessment"]["controls"], plain.0["assessment"]["controls"],
            "{why}"
        );
        assert_eq!(assessed.0["summary"]["triage"]["unjudged"], 1);
        assert_has(text(&assessed.0["findings"][0]["control_refs"][1]["triage"]["reason"]), &[why]);
    }
}

#[test]
fn a_model_is_not_asked_about_what_is_unmapped_secret_or_absent() {
    let server = StandIn::always(answer("refute", 1.0, SINK));
    let project = twice_bound().with("own.json", table(json!([covering("one", 89)])));
    let unmapped = project.judged(&server, "--triage --table own.json");
    let finding = &unmapped.0["findings"][0];
    assert_eq!(
        (&finding["control_outcome"], &finding["triage"]),
        (&json!("unmapped"), &Value::Null)
    );

    let password = ["postgres://shop:", "Zk3qW9xv7Lm2", "@db.internal/shop"].concat();
    let others =
        Project::new().with("a.py", format!("URL = '{password}'\n")).judged(&server, "--triage");
    let outcomes = items(&others.0["findings"]).iter().map(|it| text(&it["control_outcome"]));
    assert_eq!(Vec::from_iter(outcomes), ["unjudged"; 4]);
    assert!(server.requests().is_empty());
}

#[test]
fn only_grounded_answers_are_cached() {
    let (project, cache) = (twice_bound(), Project::new());
    let server = StandIn::start(|it| {
        answer("confirm", 1.0, if it.prompt().contains("Statement one.") { SINK } else { "f(x)" })
    });
    for requests in [2, 3] {
        let mut command = project.consulting(&server, "--triage --table own.json");
        Assessed::of(
            command.env_remove("SLUICE_CACHE_MB").env("SLUICE_CACHE_DIR", cache.path("cache")),
        );
        assert_eq!(server.requests().len(), requests);
    }
}

#[test]
fn a_scans_triage_speaks_for_all_of_a_findings_controls() {
    let (project, server) = (twice_bound(), StandIn::always(answer("confirm", 1.0, SINK)));
    let mut command = sluice(&project.path(""));
    let report = crate::triage::reported(
        command.args(["scan", "--triage", "--no-cache"]).envs(server.environment()),
    );
    let finding = &report.findings()[0];
    assert_eq!(finding["control_outcome"], "confirmed");
    assert!(items(&finding["control_refs"]).iter().all(|it| it["confirmed"] == true));
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_grounded_breach_becomes_a_finding_that_is_marked_as_the_models() {
    let project = Project::new().with("app.py", LOGIN).with("tests/test_app.py", LOGIN);
    let server = StandIn::always(answer("confirm", 0.9, BREACH));
    let assessed = project.judged(&server, HUNT);
    let finding = &assessed.0["findings"][0];
    assert_eq!((text(&finding["rule"]), &finding["location"]["line"]), ("llm/cra-13", &json!(5)));
    assert_eq!(
        (references(finding), assessed.messages("cra-13").len()),
        (vec!["cra:cra-13".to_owned()], 1)
    );
    let requests = server.requests();
    assert_eq!(requests.len(), 1, "only functions outside tests that have the control's words");
    assert_has(&requests[0].prompt(), &["Repeated failed logins", "app.py, lines 3 to 5", BREACH]);
    let shown = crate::support::Run::of(&mut project.consulting(&server, HUNT)).stdout;
    assert_has(&shown, &["Suspected by the LLM, and found by no rule", BREACH]);
}

#[test]
fn anything_less_becomes_no_finding_and_only_an_answer_counts_as_a_reading() {
    let suppressed =
        LOGIN.replace(BREACH, &format!("{BREACH}  # sluice: ignore[llm/cra-13] at the gateway"));
    for (code, reply, status, said) in [
        (
            LOGIN,
            answer("refute", 0.9, "def login(name, password):"),
            "partly-checked",
            "read by the LLM, at `app.py:3`",
        ),
        (LOGIN, answer("confirm", 0.5, BREACH), "partly-checked", "read by the LLM"),
        (&suppressed, answer("confirm", 0.9, BREACH), "partly-checked", "read by the LLM"),
        (
            LOGIN,
            answer("confirm", 0.9, "return check(password)"),
            "unchecked",
            "the hunt failed: the model's quote",
        ),
        (LOGIN, answer("confirm", 0.9, "import store"), "unchecked", "the hunt failed"),
        (LOGIN, answer("unsure", 0.9, BREACH), "unchecked", "unsure"),
        ("x = 1\n", Reply::text(""), "unchecked", "the hunt found no function"),
    ] {
        let assessed = Project::new().with("app.py", code).judged(&StandIn::always(reply), HUNT);
        assert_eq!(assessed.status("cra-13"), status, "{said}");
        assert_has(
            &(assessed.remarks("cra-13", "checked") + &assessed.remarks("cra-13", "unchecked")),
            &[said],
        );
    }
    let unasked = Project::new().with("app.py", LOGIN).assessed(HUNT);
    assert_has(&unasked.remarks("cra-13", "unchecked"), &["the hunt did not run: SLUICE_LLM_URL"]);
}
