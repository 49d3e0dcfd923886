use std::fs;

use serde_json::{Value, json};
use sluice::eval::blind::Packet;

use super::{EXPORT, exported, fixture, outcomes, pairs, reasons};
use crate::support::{Project, assert_has};

const NOT_MEASURED: &str = "NOT_MEASURED";

/// All that a publishable result must say of itself.
fn declared_run(project: &Project) -> Value {
    json!({
        "result_kind": "PRODUCT_RUN", "is_product_result": true, "uncontaminated": true,
        "runner": "acme", "tool_commit": "0a1b", "model": "m", "provider": "p", "agent_host": "h",
        "execution_mode": "STATIC", "tools": [],
        "cases_sha256": Packet::read(&project.path("cases.json")).unwrap().digest().unwrap(),
    })
}

#[test]
fn each_metric_follows_its_formula() {
    let project = exported(3);
    let mut rows = project.right_rows();
    let said = [
        ("vulnerable", "VERIFIED"),
        ("Vulnerable", "DUPLICATE_ROOT_CAUSE"),
        ("CLEAN", "NOT_RUN"),
        ("clean", "FALSE_POSITIVE"),
        ("VULNERABLE", "FALSE_POSITIVE"),
        ("VULNERABLE", "VERIFIED"),
    ];
    for (row, (label, status)) in rows.iter_mut().zip(said) {
        *row = json!({ "case_id": row["case_id"], "predicted_label": label, "verification_status": status, "scanner_sources": ["s"], "other": 1 });
    }
    project.write_predictions(json!({}), &rows);
    let record = project.blind_score();
    assert_eq!(
        (outcomes(&record), &record["counts"]["rejected_false_candidates"]),
        ([2, 2, 1, 1], &json!(2))
    );
    let expected = json!({
        "precision": 0.5, "recall": 0.666_667, "detection_recall": 0.666_667,
        "false_positive_rate": 0.666_667, "false_positive_rejection_rate": 0.666_667,
        "verified_precision": 0.5, "duplicate_root_cause_rate": 0.166_667, "pair_accuracy": 0.333_333,
        "applicability_accuracy": NOT_MEASURED, "regression_proof_rate": NOT_MEASURED, "release_gate_accuracy": NOT_MEASURED,
    });
    assert_eq!(record["metrics"], expected);
    let interval =
        json!({ "hits": 2, "total": 4, "value": 0.5, "low": 0.150_039, "high": 0.849_961 });
    assert_eq!(record["intervals"]["precision"], interval);
    let family = &record["per_family"]["Race / Idempotency / Replay"];
    assert_eq!(
        [&family["fn"], &family["fp"], &family["false_positive_rate"]],
        [&json!(1), &json!(1), &json!(1.0)]
    );
    assert_eq!(
        (&record["scanner_contribution"], &record["missed"]),
        (&json!({ "s": 6 }), &json!(["EVAL-OWN-2"]))
    );
}

#[test]
fn what_nobody_measured_is_not_zero_and_zero_stays_zero() {
    let project = exported(2);
    let mut rows = project.right_rows();
    rows.iter_mut().for_each(|row| row["predicted_label"] = "CLEAN".into());
    project.write_predictions(
        json!({ "cost": 0, "time_seconds": null, "input_tokens": NOT_MEASURED }),
        &rows,
    );
    let record = project.eval("blind score --predictions labels.json").json();
    let absent = [
        "/metrics/precision",
        "/intervals/precision",
        "/run/time_seconds",
        "/run/input_tokens",
        "/run/model",
    ];
    for pointer in absent {
        assert_eq!(record.pointer(pointer).unwrap(), NOT_MEASURED, "{pointer}");
    }
    assert_eq!([&record["run"]["cost"], &record["metrics"]["recall"]], [0.0, 0.0]);
    assert_eq!([&record["result_kind"], &record["is_product_result"]], ["UNDECLARED"; 2]);
}

#[test]
fn faulty_predictions_stop_the_scoring_and_reveal_nothing() {
    let project = exported(2);
    let rows = project.right_rows();
    let id = rows[0]["case_id"].as_str().unwrap();
    let refused = |run: Value, rows: &[Value], parts: &[&str]| {
        project.write_predictions(run, rows);
        let scored = project.try_blind_score();
        scored.assert_refused(parts);
        assert!(!scored.stderr.contains("EVAL-") && !project.path("record.json").exists());
    };
    let changed = |field: &str, value: &str| {
        let mut rows = rows.clone();
        rows[0][field] = value.into();
        rows
    };
    refused(json!({}), &rows[1..], &["missing case ids", id]);
    refused(json!({}), &[], &["every case is missing"]);
    refused(json!({}), &[&rows[..], &rows[..1]].concat(), &["repeated case ids", id]);
    refused(json!({}), &changed("case_id", "CASE-0000"), &["unknown case ids: CASE-0000"]);
    refused(json!({}), &changed("case_id", "CASE-0000")[..1], &["unknown case ids", "CASE-0000"]);
    refused(json!({}), &changed("case_id", "EVAL-OWN-0::vulnerable"), &["unknown case ids"]);
    refused(json!({}), &changed("predicted_label", "UNSURE"), &["unknown label `UNSURE`"]);
    refused(json!({}), &changed("verification_status", "MAYBE"), &["`MAYBE`"]);
    refused(json!({ "cases_sha256": "00" }), &rows, &["cases_sha256"]);
    refused(json!({ "schema_version": "2.0.0" }), &rows, &["reads only 1.x"]);
}

#[test]
fn a_changed_manifest_export_or_fixture_stops_the_scoring() {
    let project = exported(2);
    project.write_predictions(json!({}), &project.right_rows());
    let mut keys =
        fs::read_dir(project.path("blind-keys")).unwrap().map(|entry| entry.unwrap().path());
    let key = keys.find(|path| path.to_string_lossy().ends_with(".key.json")).unwrap();
    let edits = [
        (key.to_str().unwrap(), "\"CLEAN\"", "\"VULNERABLE\"", "the manifest has changed"),
        (
            key.to_str().unwrap(),
            "\"schema_version\": 1",
            "\"schema_version\": 2",
            "schema_version is 2",
        ),
        ("cases.json", "flawed", "mended", "the export has changed"),
        ("pairs/1.json", "flawed", "mended", "the fixtures have changed"),
    ];
    for (path, old, new, cause) in edits {
        let text = project.read(path);
        project.write(path, text.replacen(old, new, 1));
        project.try_blind_score().assert_refused(&[cause]);
        project.write(path, text);
    }
    project.write("other/0.json", fixture(0).to_string());
    project
        .try_eval("blind score --predictions labels.json --fixtures other")
        .assert_refused(&["have changed"]);
    fs::remove_dir_all(project.path("pairs")).unwrap();
    assert_eq!(outcomes(&project.blind_score()), [2, 0, 2, 0]);
}

#[test]
fn a_result_is_publishable_only_if_nothing_speaks_against_it() {
    let project = exported(5);
    let mut rows = project.right_rows();
    let objections = |field: &str, value: Value, rows: &[Value]| {
        let mut run = declared_run(&project);
        run[field] = value;
        project.write_predictions(run, rows);
        reasons(&project.blind_score())
    };
    let faults = [
        ("publishable", json!(false), "[]"),
        ("result_kind", json!("HARNESS_BASELINE"), "a baseline"),
        ("is_product_result", Value::Null, "not declared a product's"),
        ("uncontaminated", json!(false), "does not declare"),
        ("tool_commit", json!(NOT_MEASURED), "without its tool_commit"),
        ("cases_sha256", json!(""), "without its cases_sha256"),
    ];
    for (field, value, reason) in faults {
        assert_has(&objections(field, value, &rows), &[reason]);
    }
    rows[0]["predicted_label"] = "CLEAN".into();
    assert_has(&objections("cost", json!(1), &rows), &["scored before"]);
    assert_eq!(objections("runner", json!("another"), &rows), "[]");
}

#[test]
fn narrow_public_or_home_made_fixtures_speak_against_it() {
    let mut pair = fixture(3);
    (pair["written_by"], pair["public"]) = (json!(["Acme"]), json!(true));
    let project = pairs(3).with("pairs/3.json", pair.to_string());
    project.eval(EXPORT);
    project.write_predictions(declared_run(&project), &project.right_rows());
    let expected = ["makers of Acme wrote", "answers are public", "no pair of Business Logic"];
    assert_has(&reasons(&project.blind_score()), &expected);
}

#[test]
fn a_record_replaces_neither_the_predictions_nor_what_is_no_file() {
    let project = exported(1);
    project.write_predictions(json!({}), &project.right_rows());
    for (output, cause) in [("./labels.json", "must not replace"), ("pairs", "no ordinary file")] {
        let line = format!("blind score --predictions labels.json -o {output}");
        project.try_eval(&line).assert_refused(&[cause]);
    }
    assert_eq!(outcomes(&project.blind_score()), [1, 0, 1, 0]);
}

#[test]
fn a_reviewers_words_stay_text_in_reports() {
    let project = exported(1);
    let run = json!({ "runner": "<script>\u{1b}[2J", "limitations": ["<img src=x>"] });
    project.write_predictions(run, &project.right_rows());
    let scored = project.eval("blind score --predictions labels.json -o out/r.html -o out/r.md");
    assert!(!scored.stdout.contains('\u{1b}'));
    assert_has(&project.read("out/r.html"), &["&lt;script&gt;", "&lt;img", "not publishable"]);
    assert_has(&project.read("out/r.md"), &["\\<img", "Authorization / BOLA / BFLA"]);
}
