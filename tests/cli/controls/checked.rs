//! What a report may say was checked.

use serde_json::json;

use super::formats::PASSWORD;
use super::{items, package_report, references};
use crate::support::{PYTHON, Project, Run, assert_has};

const QUIET_C: &str = "int main(void) { return 0; }\n";

fn quiet() -> Project {
    Project::new().with("app.py", "x = 1\n")
}

#[test]
fn a_control_is_checked_only_in_languages_that_its_rules_have_models_for() {
    let python = quiet().assessed("");
    assert_eq!([python.status("cra-20"), python.status("cra-03")], ["no-findings", "unchecked"]);
    assert_has(
        &python.remarks("cra-03", "unchecked"),
        &["Python: none of this control's rules has models"],
    );
    assert!(!python.remarks("cra-23", "checked").contains("prototype-pollution"));

    let both = quiet().with("main.c", QUIET_C).assessed("");
    assert_eq!([both.status("cra-03"), both.status("cra-11")], ["partly-checked"; 2]);
    assert_has(&both.remarks("cra-03", "checked"), &["C/C++: ", "`unbounded-copy`"]);
    assert_has(&both.remarks("cra-11", "unchecked"), &["C/C++: none of"]);
}

#[test]
fn a_control_whose_checks_see_only_a_part_of_it_is_never_checked_in_full() {
    let assessed = quiet().assessed("");
    assert_eq!(assessed.status("cra-14"), "partly-checked");
    assert_has(&assessed.remarks("cra-14", "unchecked"), &["part of the requirement: traffic"]);
}

#[test]
fn a_projects_own_model_makes_its_language_checked() {
    let settings =
        "[[python.model]]\nnames = ['native.printf']\nsink = 'format-string'\nat = ['0']\n";
    let assessed = quiet().with("sluice.toml", settings).assessed("");
    assert_eq!(assessed.remarks("cra-03", "checked"), "Python: `format-string`\n");
}

#[test]
fn a_language_that_is_not_analysed_is_unchecked_except_for_secrets() {
    let others = |project: Project| {
        project
            .with("app.rb", "puts 1\n")
            .with("bin/start", "#!/usr/bin/env bash\n")
            .with("tests/a.kt", "")
    };
    let alone = others(Project::new()).assessed("");
    assert_eq!([alone.status("cra-20"), alone.status("cra-06")], ["unchecked", "no-findings"]);
    let mixed = others(quiet()).assessed("");
    assert_eq!(mixed.status("cra-20"), "partly-checked");
    assert_eq!(
        mixed.remarks("cra-20", "unchecked"),
        "Ruby, shell: not analysed by sluice (2 files)\n"
    );
}

#[test]
fn without_code_outside_tests_no_rule_has_checked_anything() {
    let empty = Project::new().assessed("--no-repository-checks");
    assert_eq!(empty.0["assessment"]["summary"]["unchecked"], 31);
    assert_eq!(
        Project::new().with_flaws(&["tests/test_a.py"]).assessed("").status("cra-21"),
        "unchecked"
    );
}

#[test]
fn what_settings_or_bad_files_keep_from_the_scan_is_named() {
    let flawed = || quiet().with_flaws(&["old/a.py"]);
    for (project, options, why) in [
        (flawed().with("sluice.toml", "exclude = ['old']"), "", "left out by `old`"),
        (flawed().with(".sluiceignore", "old\n"), "", "left out by `.sluiceignore`"),
        (flawed(), "--exclude old", "left out by `old`"),
        (
            flawed().with("sluice.toml", "disable = ['command-injection']"),
            "",
            "`command-injection`: turned off",
        ),
        (quiet().with_flaws(&["vendor/a.py"]), "", "1 skipped path: "),
        (quiet().with("b.py", "def (:\n"), "", "parts of 1 file: "),
    ] {
        let assessed = project.assessed(options);
        assert_eq!(assessed.status("cra-21"), "partly-checked", "{why}");
        assert_has(&assessed.remarks("cra-21", "unchecked"), &[why]);
    }
}

#[test]
fn a_rule_below_the_least_confidence_has_not_run() {
    let (usual, audit) = (quiet().assessed(""), quiet().assessed("--min-confidence low"));
    assert_eq!([usual.status("cra-32"), audit.status("cra-32")], ["unchecked", "partly-checked"]);
    assert_has(
        &usual.remarks("cra-32", "unchecked"),
        &["`log-injection`: reported only with `--min-confidence low`"],
    );
    assert_eq!(quiet().assessed("--min-confidence high").status("cra-04"), "unchecked");
}

#[test]
fn dependencies_are_checked_only_by_a_scanner_that_finished() {
    let project = (quiet().with("requirements.txt", "pages==1.0\n"))
        .with("flawed.json", package_report())
        .with("clean.json", r#"{"results": []}"#);
    assert_eq!(project.assessed("").status("cra-02"), "unchecked");
    assert_eq!(project.assessed("--import clean.json").status("cra-02"), "no-findings");
    let flawed = project.assessed("--import flawed.json");
    assert_eq!(
        [flawed.status("cra-02"), flawed.status("cra-22")],
        ["open-findings", "no-findings"]
    );

    let unsure = project.assessed("--import flawed.json --min-confidence high");
    assert_eq!(unsure.status("cra-02"), "partly-checked");
    assert_has(&unsure.remarks("cra-02", "unchecked"), &["1 outside finding: below"]);

    let failed =
        Run::of(project.controls("--with osv --format json").env("PATH", project.path("none")));
    failed.assert_status(2);
    let failed = super::Assessed(failed.json());
    assert_eq!(failed.status("cra-02"), "unchecked");
    assert_has(&failed.remarks("cra-02", "unchecked"), &["osv-scanner failed"]);
}

#[test]
fn a_suppressed_or_dismissed_finding_is_listed_under_its_control() {
    let suppressed =
        PYTHON.code.replace("'c'])", "'c'])  # sluice: ignore[command-injection] admins only");
    let project = Project::new().with_git().with("a.py", suppressed).with_flaws(&["b.py"]);
    project
        .run(&["verdict", "b.py:4", "false-positive", "--reason", "Not deployed"])
        .assert_status(0);
    let assessed = project.assessed("");
    let reasons =
        items(&assessed.control("cra-21")["set_aside"]).iter().map(|it| it["reason"].to_string());
    assert_has(
        &String::from_iter(reasons),
        &["by a person: Not deployed", "by a comment", "admins only"],
    );
    assert_eq!(assessed.status("cra-21"), "no-findings");
    assert_eq!(assessed.0["dismissed"][0]["control_outcome"], "false-positive");
}

#[test]
fn a_secret_in_a_suppressions_reason_is_masked() {
    let url = format!("URL = 'postgres://shop:{PASSWORD}@db.internal/shop'");
    let code =
        format!("{url}  # sluice: ignore[hardcoded-connection-string] {PASSWORD} is revoked\n");
    let report = Project::new().with("a.py", code).run_controls("").stdout;
    assert!(report.contains(" is revoked") && !report.contains(PASSWORD), "{report}");
}

#[test]
fn one_control_can_be_asked_for_and_alone_decides_the_exit_status() {
    let project = Project::new().with_flaws(&["a.py"]);
    assert_eq!(project.assessed("--control CRA-20").0["findings"], json!([]));
    let two = project.assessed("--control cra-20,cra-21");
    assert_eq!(items(&two.0["assessment"]["controls"]).len(), 2);
    assert_eq!(Vec::from_iter(items(&two.0["findings"]).iter().map(references)), [["cra:cra-21"]]);
    project
        .run_controls("--control cra-99")
        .assert_refused(&["there is no control `cra-99` in Cyber"]);
    project.run_controls("--fail-on never").assert_status(0);
    project.with("b.py", "def (:\n").run_controls("--strict").assert_refused(&["incomplete"]);
}
