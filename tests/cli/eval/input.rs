//! Files as people save them, and files that are wrong.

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
