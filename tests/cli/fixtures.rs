//! What is found: the annotated fixtures, the example application and each rule's own examples.

use sluice::rules::{Extensions, RuleSet};

use crate::support::{Project, run_in_checkout};

#[test]
fn python() {
    run_in_checkout(&["rules", "test", "tests/fixtures/python"]).assert_status(0);
}

#[test]
fn javascript() {
    run_in_checkout(&["rules", "test", "tests/fixtures/javascript"]).assert_status(0);
}

#[test]
fn java() {
    run_in_checkout(&["rules", "test", "tests/fixtures/java"]).assert_status(0);
}

#[test]
fn the_example_application_gives_its_six_findings() {
    run_in_checkout(&["rules", "test", "examples/shop"]).assert_status(0);
    // As the README runs it, with the repository as the project's root.
    let run = run_in_checkout(&["scan", "examples/shop"]);
    assert!(run.stdout.contains("\n6 findings in 10 source files"), "{}", run.stdout);
}

#[test]
fn the_manual_shows_real_output() {
    let page = include_str!("../../docs/reports.md").replace("\r\n", "\n");
    let (sample, _) = page.split_once("```text\n").unwrap().1.split_once("```").unwrap();
    let report = run_in_checkout(&["scan", "examples/shop"]).stdout;
    assert!(report.contains(sample), "the manual's finding is not among these:\n{report}");
}

#[test]
fn each_rule_reports_its_bad_example_and_not_its_good_one() {
    let mut failures = Vec::new();
    for rule in RuleSet::new(Extensions::default()).unwrap().rules() {
        let example = rule.example.as_ref().unwrap();
        let extension = match example.language.name() {
            "python" => "py",
            "javascript" => "js",
            "rust" => "rs",
            other => other,
        };
        let project = Project::new();
        for (code, expected) in [(&example.bad, vec![rule.id()]), (&example.good, vec![])] {
            project.write(format!("example.{extension}"), crate::secrets::filled(code));
            let is_for_audits = rule.flag_confidence() == sluice::finding::Confidence::Low;
            let report = project.scan(if is_for_audits { &["--min-confidence=low"] } else { &[] });
            if report.each("/rule") != expected || !report.notes().is_empty() {
                failures.push(format!("{code}gave {:?}, not {expected:?}", report.each("/rule")));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}
