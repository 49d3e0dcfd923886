//! Checks each case in `cases/*.diff`.
//!
//! A case starts with `=== FILE RULE`, and goes on as the whole file's diff. If the fixer is to
//! decline, the heading ends with `declines:` and the reason. `UPDATE_EXPECT=1` rewrites the cases.

use std::path::Path;

use similar::TextDiff;
use sluice_finding::Finding;

use crate::project::Project;

struct Case {
    name: String,
    rule: String,
    /// Each case has a directory to itself.
    path: String,
    before: String,
}

fn parse(text: &str) -> Vec<Case> {
    let case = |(index, section): (usize, &str)| {
        let mut lines = section.trim_end().lines();
        let mut heading = lines.next().unwrap().split(' ').map(str::to_owned);
        let (name, rule) = (heading.next().unwrap(), heading.next().unwrap());
        let old = lines.filter(|line| !line.starts_with('+'));
        let before = old.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect();
        Case { path: format!("n{index}/{name}"), name, rule, before }
    };
    format!("\n{text}").split("\n=== ").skip(1).enumerate().map(case).collect()
}

fn rules_in<'f>(findings: &'f [(String, Finding)], case: &Case) -> Vec<&'f str> {
    let own = findings.iter().filter(|(path, _)| *path == case.path);
    let mut rules: Vec<&str> = own.map(|(_, finding)| finding.rule.id.as_str()).collect();
    rules.sort_unstable();
    rules
}

fn is_within(rules: &[&str], others: &[&str]) -> bool {
    let count = |list: &[&str], rule: &str| list.iter().filter(|it| **it == rule).count();
    rules.iter().all(|rule| count(rules, rule) <= count(others, rule))
}

/// Fixes each case's first finding of its rule, checks the rescan, and gives the cases as written.
fn fix_all(cases: &[Case], ending: &str) -> String {
    let project = Project::new();
    cases.iter().for_each(|case| project.write(&case.path, &case.before.replace('\n', ending)));
    let findings = project.scan();
    let outcomes = cases.iter().map(|case| {
        let found =
            findings.iter().find(|(path, it)| *path == case.path && it.rule.id == case.rule);
        let (_, finding) = found.ok_or("NOT FOUND")?;
        project.fix(&case.path, finding).map_err(|reason| format!("declines: {reason}"))
    });
    let outcomes: Vec<Result<_, String>> = outcomes.collect();
    let rescanned = project.scan();
    let written = cases.iter().zip(outcomes).map(|(case, outcome)| {
        let mut expected = rules_in(&findings, case);
        if outcome.is_ok() {
            expected.remove(expected.iter().position(|rule| *rule == case.rule).unwrap());
        }
        let left = rules_in(&rescanned, case);
        let after = project.read(&case.path);
        assert!(!after.replace(ending, "").contains(['\r', '\n']), "{after:?}");
        let after = after.replace(ending, "\n");
        let diff = TextDiff::from_lines(&case.before, &after);
        let lines = diff.iter_all_changes().map(|change| match change.value() {
            "\n" => format!("{}\n", change.tag().to_string().trim()),
            line => format!("{}{line}", change.tag()),
        });
        let remark = outcome
            .err()
            .or((!is_within(&left, &expected)).then(|| format!("RESCAN FINDS {left:?}")));
        let heading = format!("=== {} {} {}", case.name, case.rule, remark.unwrap_or_default());
        format!("{}\n{}", heading.trim_end(), lines.collect::<String>())
    });
    written.collect::<Vec<_>>().join("\n")
}

fn check(name: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/exact/cases/{name}.diff"));
    let expected = fs_err::read_to_string(&path).unwrap();
    let cases = parse(&expected);
    for ending in ["\n", "\r\n"] {
        let actual = fix_all(&cases, ending);
        if std::env::var_os("UPDATE_EXPECT").is_some() {
            return fs_err::write(path, actual).unwrap();
        }
        let diff = TextDiff::from_lines(&expected, &actual).unified_diff().to_string();
        assert!(diff.is_empty(), "with the line ending {ending:?}:\n{diff}");
        assert!(!actual.contains("NOT FOUND") && !actual.contains("RESCAN FINDS"), "{actual}");
    }
}

#[test]
fn python() {
    check("python");
}

#[test]
fn javascript() {
    check("javascript");
}

#[test]
fn java() {
    check("java");
}

#[test]
fn go() {
    check("go");
}

#[test]
fn php() {
    check("php");
}
