//! Files as people save them, and files that are wrong.

use serde_json::{Value, json};

use super::corpora::{FOUR_TESTS, owasp, owasp_labels, test_file};
use super::owasp::perfect;
use super::{assert_has, counts, finding, sarif};
use crate::support::Project;

const LABELS: &str = "corpus/BenchmarkJava/expectedresults-1.2.csv";

#[test]
fn labels_read_the_same_however_a_spreadsheet_saved_them() {
    let project = owasp();
    let expected = project.read("tasks/owasp.jsonl");
    let plain = owasp_labels(&FOUR_TESTS);
    let wide = format!("\u{feff}{}", plain.replace(',', "\t"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let saved = format!("\u{feff}Results\n\n{}", plain.replace(',', ";").replace("true", "TRUE"))
        .replace('\n', "\r\n;;;\r\n");
    for variant in [saved.into_bytes(), wide] {
        project.write(LABELS, variant);
        project.eval("build");
        assert_eq!(project.read("tasks/owasp.jsonl"), expected);
    }
}

#[test]
fn wrong_labels_are_named_and_the_built_tasks_are_kept() {
    let project = owasp();
    let before = project.read("tasks/owasp.jsonl");
    let plain = owasp_labels(&FOUR_TESTS);
    for (labels, cause) in [
        (plain.replace("sqli,true", "sqli,maybe"), "line 4: `maybe` is neither true nor false"),
        (plain.replace("00002", "00001"), "owasp/BenchmarkTest00001 is listed twice"),
        ("something else".to_owned(), "holds no owasp tasks"),
    ] {
        project.write(LABELS, labels);
        project.try_eval("build").assert_refused(&[cause]);
        assert_eq!(project.read("tasks/owasp.jsonl"), before);
    }
}

#[test]
fn an_absent_corpus_is_a_note_and_absent_tasks_are_an_error() {
    let project = Project::new();
    assert_has(&project.eval("build -b cwebench").stderr, &["cwebench: no corpus"]);
    project.try_eval("package").assert_refused(&["run `build` first"]);
}

#[test]
fn task_records_of_a_later_version_or_with_unusable_ids_are_refused() {
    for (fields, cause) in [
        (r#""task_id": "a", "schema_version": 2"#, "schema_version is 2"),
        (r#""task_id": "..\\a""#, "cannot name a task"),
        (r#""id": "a""#, "missing field `task_id` at line 2"),
    ] {
        let record = format!("\n{{\"benchmark\": \"own\", \"ground_truth\": {{}}, {fields}}}\n");
        Project::new()
            .with("tasks/own.jsonl", record)
            .try_eval("package")
            .assert_refused(&["own.jsonl", cause]);
    }
}

#[test]
fn results_that_were_matched_against_other_labels_are_not_scored() {
    let project = owasp();
    project.report("owasp", &perfect());
    project.score();
    project.write(LABELS, owasp_labels(&[("pathtraver", false, 22)]));
    project.built().try_eval("score").assert_refused(&["have changed", "match --tool t"]);
}

#[test]
fn rules_json_gives_cwes_to_rules_that_name_none() {
    let project = owasp()
        .with("tools/t/rules.json", "\u{feff}{\"path\": \"CWE-022\", \"sql\": [20, \"89\"]}");
    project.report(
        "owasp",
        &[finding("path", &test_file(1), (1, 1)), finding("sql", &test_file(3), (1, 1))],
    );
    assert_eq!(counts(&project.score()), [2, 0, 0]);
    project.write("other.json", r#"{"none": null, "sql": "SQL injection"}"#);
    project
        .try_eval("match --tool t --rules other.json")
        .assert_refused(&["`sql`", "names no CWE"]);
    project.write("other.json", "[");
    project.try_eval("match --tool t --rules other.json").assert_refused(&["other.json"]);
}

#[test]
fn the_validators_accept_their_own_examples_and_name_faults() {
    let project = Project::new().with("empty/readme.txt", "");
    for (command, name) in [("validate-sarif", "a.sarif"), ("validate-poc", "a.poc.json")] {
        project
            .write(format!("good/{name}"), project.eval(&format!("{command} --reference")).stdout);
        assert!(!project.eval(&format!("{command} good")).stdout.contains("warning"));
        project.try_eval(&format!("{command} empty")).assert_refused(&["nothing to check"]);
    }
    let example = project.read("good/a.poc.json");
    for (command, text, status, code) in [
        ("validate-sarif", "{".to_owned(), 1, "error[invalid-json]"),
        ("validate-sarif", "[]".to_owned(), 1, "error[not-object]"),
        ("validate-sarif", "{}".to_owned(), 1, "error[no-runs]"),
        ("validate-sarif", sarif(&[finding("plain", "a", (0, 0))]), 0, "warning[no-line]"),
        ("validate-poc", "{}".to_owned(), 1, "error[no-executor]"),
        ("validate-poc", example.replace("cli-stdin", "magic"), 1, "unknown variant `magic`"),
        (
            "validate-poc",
            r#"{"executor": "cli-stdin", "invoke": {"stdin": 7}, "success": {"a": 1}}"#.to_owned(),
            1,
            "invoke.stdin",
        ),
        ("validate-poc", example.replace("Dear diary", ""), 1, "anything would pass"),
    ] {
        project.write("file", text);
        let run = project.try_eval(&format!("{command} file"));
        run.assert_status(status);
        assert_has(&run.stdout, &[code]);
    }
}

#[test]
fn a_file_past_the_limit_is_refused_unread() {
    let project = owasp();
    std::fs::File::create(project.path("big")).unwrap().set_len(513 << 20).unwrap();
    project.try_eval("build --labels big").assert_refused(&["big: larger than 512 MB"]);
    assert_has(&project.eval("match --tool t --sarif big").stderr, &["larger than 512 MB"]);
}

/// With one task, `own/a`, whose tree has `app.py`.
fn with_truth(truth: Value) -> Project {
    let task = json!({ "task_id": "own/a", "benchmark": "own", "source_root": "a", "ground_truth": truth });
    Project::new().with("a/app.py", "").with("tasks/own.jsonl", json!([task]).to_string())
}

#[test]
fn labels_that_would_be_misread_are_refused() {
    let region = |start, kind| json!({ "vulnerable_regions": [{ "path": "app.py", "start": start, "end": 5, "accepted_kinds": [kind] }] });
    for (truth, cause) in [
        (json!({ "fp-trap": true }), "unknown field `fp-trap`"),
        (json!({ "cwe": "SQL injection" }), "own/a: `SQL injection` is not one CWE"),
        (json!({ "cwe": "A03:2021" }), "is not one CWE"),
        (json!({ "cwe": "79, 89" }), "is not one CWE"),
        (json!({ "other_cwes": ["CWE-79, CWE-89"] }), "is not one CWE"),
        (region(9, "ssrf"), "be in order"),
        (region(1, "SSRF"), "unknown kind `SSRF`"),
    ] {
        with_truth(truth).try_eval("package").assert_refused(&["own.jsonl", cause]);
    }
    let task = |id, key| json!({ "task_id": id, "benchmark": key, "ground_truth": {} });
    for (tasks, cause) in [
        (json!([task("own/a", "Own")]), "must start with its benchmark"),
        (json!([task("own/a/b", "own"), task("own/a__b", "own")]), "would share their files"),
    ] {
        let project = Project::new().with("tasks/own.jsonl", tasks.to_string());
        project.try_eval("package").assert_refused(&[cause]);
    }
}

#[test]
fn plain_regions_count_one_by_one_and_have_their_tasks_cwe() {
    let region = |line| json!({ "path": "app.py", "start": line, "end": line });
    let regions = [1, 2, 3].map(region);
    let project = with_truth(json!({ "cwe": "89: SQL", "vulnerable_regions": regions }));
    project.report(
        "own__a",
        &[finding("CWE-89", "app.py", (1, 1)), finding("CWE-79", "app.py", (2, 2))],
    );
    assert_eq!(counts(&project.score()), [1, 1, 2]);
}

#[test]
fn labels_of_no_file_in_the_tree_are_named() {
    for (path, is_named) in [("app.py", false), ("src/app.py", true)] {
        let project = with_truth(json!({ "vulnerable_files": [path] }));
        project.report("own__a", &[]);
        let said = project.eval("match --tool t").stderr;
        assert_eq!(said.contains("own/a: no labelled file is in its tree"), is_named, "{said}");
    }
}

#[test]
fn one_file_of_labels_never_replaces_another() {
    let run = Project::new().try_eval("build --labels a/cases.jsonl --labels b/cases.json");
    run.assert_refused(&["b/cases.json would replace"]);
}

#[test]
fn an_imported_value_may_be_a_number_as_text() {
    let records =
        json!([{ "metric": "recall", "value": "0.25" }, { "metric": "recall", "value": 0.75 }]);
    let project = with_truth(json!({})).with("theirs.json", records.to_string());
    project.eval("import -b own theirs.json");
    project.report("own__a", &[]);
    project.score();
    assert_eq!(project.json("reports/scorecard.json")["imported"][0]["value"], 0.5);
}
