use std::fs;

use serde_json::{Value, json};

use super::{SCRIPTED, assert_has, frozen, headline, share};
use crate::eval::finding;

fn at(cwe: &str, line: u32) -> Value {
    finding(cwe, "app.py", (line, line))
}

fn judged(mut result: Value, verdict: &str, confidence: f64) -> Value {
    result["properties"] = json!({ "verdict": verdict, "confidence": confidence });
    result
}

#[test]
fn a_catch_needs_the_family_and_the_place() {
    let project = frozen(2);
    assert_eq!(headline(&project.replayed("t", &[at("CWE-89", 17)], &[])), ["1/1", "0/2", "1/1"]);
    project.push("score --gate");
    let mut traced = finding("CWE-78", "README", (1, 1));
    traced["codeFlows"] =
        json!([{ "threadFlows": [{ "locations": [{ "location": at("", 6)["locations"][0] }] }] }]);
    let figures = project.replayed("t", &[at("CWE-78", 18), at("CWE-79", 7), traced], &[]);
    assert_eq!(headline(&figures), ["0/1", "0/2", "0/1"]);
    assert_eq!(share(&figures["recall_with_traces"]), "1/1");
    project.try_push("score --gate").assert_status(1);

    let figures = project.replayed("t", &[at("CWE-78", 7)], &[at("CWE-78", 8)]);
    assert_eq!(headline(&figures), ["1/1", "2/2", "1/3"]);
    assert_eq!(
        (share(&figures["pairs"]), &figures["gate"]["passes"]),
        ("0/1".to_owned(), &json!(false))
    );
    let nothing = json!({ "count": 0, "n": 0, "rate": null, "wilson95": null, "cluster95": null });
    assert_eq!(project.replayed("t", &[], &[])["precision"], nothing);
}

#[test]
fn a_few_failures_leave_the_denominators_and_count_as_misses_beside_them() {
    let project = frozen(18);
    project.replayed("t", &[at("CWE-78", 7)], &[]);
    fs::remove_file(project.path(project.record_path("t", "vulnerability"))).unwrap();
    let figures = project.figures("t");
    assert_eq!(
        ["recall", "recall_with_failures_as_misses"].map(|key| share(&figures[key])),
        ["0/0", "0/1"]
    );
    assert_eq!(figures["gate"]["passes"], Value::Null);
    project.try_push("score --gate").assert_status(1);
}

#[test]
fn a_regression_needs_a_significant_loss_on_the_same_changes() {
    let project = frozen(6);
    project.replayed("old", &[at("CWE-78", 7)], &[]);
    project.replayed("blind", &[], &[]);
    project.replayed("noisy", &[at("CWE-78", 7)], &[at("CWE-22", 1)]);
    assert_has(&project.push("compare old blind").stdout, &["Decision: pass"]);
    project.push("compare noisy old");
    project.try_push("compare old noisy").assert_status(1);
    let p = project.json("push/reports/regression.json")["false_alarms"]["p"].as_f64().unwrap();
    assert!((p - 2.0 / 64.0).abs() < 1e-9);

    for (options, cause) in
        [("--ordinary 2", "different changes"), ("--tuned", "tuned on"), ("", "tuned on")]
    {
        project.push(&format!("replay --arm noisy {options} {SCRIPTED}"));
        let run = project.try_push("compare old noisy");
        run.assert_status(2);
        assert_has(&run.stdout, &["not_run", cause]);
    }
}

#[test]
fn combining_adds_the_kept_findings_once_and_fails_where_either_arm_does() {
    let project = frozen(2);
    project.replayed("rules", &[at("CWE-79", 6)], &[]);
    let suspicions = [
        judged(at("CWE-79", 6), "vulnerable", 0.9),
        judged(at("CWE-78", 7), "vulnerable", 0.9),
        at("CWE-22", 7),
    ];
    project.replayed("model", &suspicions, &[judged(at("CWE-22", 1), "not_vulnerable", 0.9)]);
    project.push("combine rules model --keep-verdicts vulnerable");
    assert_eq!(headline(&project.figures("rules+model")), ["1/1", "0/2", "1/1"]);
    let record = project.json(&project.record_path("rules+model", "vulnerability"));
    assert_eq!(record["findings"].as_array().unwrap().len(), 2);
    assert_eq!(
        ["total", "kept"].map(|it| record["combination"][format!("second_findings_{it}")].clone()),
        [3, 2]
    );

    fs::remove_file(project.path(project.record_path("model", "ordinary"))).unwrap();
    project.try_push("combine rules model --arm both").assert_status(1);
    let record = project.json(&project.record_path("both", "ordinary"));
    assert_eq!(
        record["combination"]["arms"],
        json!({ "rules": "engine_covered", "model": "missing" })
    );
    assert_eq!(record["state"], "instrument_failure");
    project.try_push("combine rules model --arm rules").assert_refused(&["its own source"]);
}

#[test]
fn a_sweep_rescoring_calls_no_scanner_and_is_called_exploratory() {
    let project = frozen(2);
    project.replayed(
        "t",
        &[judged(at("CWE-78", 7), "vulnerable", 0.7)],
        &[judged(at("CWE-798", 1), "vulnerable", 0.9)],
    );
    let scans = project.scans();
    assert_has(&project.push("sweep --arm t").stdout, &["exploratory", "reverse_fix"]);
    let sweep = project.json("push/reports/sweep.json");
    let rows = sweep["rows"].as_array().unwrap();
    let only = |key: &str, value: Value| {
        let mut filter = rows[0]["filter"].clone();
        filter[key] = value;
        headline(rows.iter().find(|row| row["filter"] == filter).unwrap())[..2].join(" ")
    };
    assert_eq!(only("min_confidence", json!(0.8)), "0/1 2/2");
    assert_eq!(only("distance", json!(10)), "1/1 0/2");
    assert_eq!(only("distance", json!(0)), "0/1 0/2");
    assert_eq!(only("excluded_families", json!(["config_secrets"])), "1/1 0/2");
    assert_eq!((rows.len(), project.scans()), (24, scans));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_proof_must_fire_before_the_fix_and_never_after() {
    let project = frozen(1);
    project.replayed("t", &[at("CWE-78", 7)], &[]);
    project.try_push("prove").assert_refused(&["there is no proof"]);
    let prove = |script: &str| {
        let proof = json!({ "executor": "custom-script", "invoke": { "script": script }, "success": { "kind": "exit-code", "value": 0 } });
        project.write("push/proofs/FLAW-acme-shop.poc.json", proof.to_string());
        assert_eq!(project.figures("t")["recall_of_exploit_verified"], "NOT_MEASURED");
        let run = project.try_push("prove");
        project.push("score");
        (run, share(&project.json("push/reports/push.json")["exploit_verified"]))
    };
    let (run, verified) = prove("! grep -q quote app.py");
    run.assert_status(0);
    assert_eq!(verified, "1/1");
    let (run, verified) = prove("true");
    assert_has(&run.stderr, &["3 of 3 runs before the fix, and in 3 after"]);
    assert_eq!(verified, "0/1");
}
