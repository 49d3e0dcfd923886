//! The user's commands.

use super::{CHECKED, Fixes, UNCHECKED, command, fix, read};
use crate::support::{Project, assert_has};

fn project() -> Project {
    Project::new().with("app.py", UNCHECKED)
}

fn many(count: usize) -> Project {
    (0..count).fold(Project::new(), |project, it| project.with(format!("m{it:03}.py"), UNCHECKED))
}

#[test]
fn a_gate_without_a_command_is_not_run() {
    assert_eq!(fix(&project(), &[]).gates(), ["passed", "not-run", "passed", "not-run"]);
    let fixes = fix(&project(), &["--lint=true", "--test=grep -q verify=True app.py"]);
    assert_eq!(fixes.gates(), ["passed"; 4]);
}

#[test]
fn commands_run_in_a_fresh_copy_that_has_ignored_files() {
    let project = project().with(".gitignore", "deps\n").with("deps/needed", "1");
    let spoil = "test -e deps/needed && test ! -e left && rm -r deps app.py && touch left";
    assert_eq!(fix(&project, &["--lint", spoil, "--test", spoil]).gates(), ["passed"; 4]);
    assert_eq!(read(&project, "app.py"), UNCHECKED);
    assert!(project.path("deps/needed").exists() && !project.path("left").exists());
}

#[test]
fn a_link_into_the_project_leads_to_the_patched_file() {
    let project = project();
    let file = project.path("app.py").canonicalize().unwrap();
    std::os::unix::fs::symlink(file, project.path("link")).unwrap();
    assert_eq!(fix(&project, &["--test=grep -q verify=True link"]).only("/status"), "ready");
}

#[test]
fn only_new_reports_fail_the_linter() {
    let lint = |line: &str| fix(&project(), &["--lint", line, "--test=true"]);
    assert_eq!(lint("echo app.py:$$: old; false").gates(), ["passed"; 4]);
    for new in [
        "grep -Hn True app.py; true",
        "echo app.py:1: old; grep -Hn True app.py; false",
        "! grep -q True app.py",
    ] {
        assert_eq!(lint(new).gates(), ["passed", "failed", "passed", "not-run"], "{new}");
    }
    for broken in ["no-such-linter app.py", "echo bad settings; false"] {
        assert_has(lint(broken).only("/reason"), &["fails without the patch too"]);
    }
}

#[test]
fn a_command_has_a_time_limit() {
    let fixes = fix(&project(), &["--gate-timeout=1", "--test=grep -q False app.py || sleep 100"]);
    assert_has(fixes.only("/gates/tests/detail"), &["timed out"]);
}

#[test]
fn commands_do_not_inherit_keys() {
    let test = "test \"$KEPT\" = yes && ! env | grep -q k3y-of-";
    let project = project();
    let mut command = command(&project, &["--test", test]);
    command.env("KEPT", "yes").env("COPY", "Bearer k3y-of-GITHUB_TOKEN");
    for name in
        ["SLUICE_LLM_KEY", "SLUICE_FORGE_TOKEN", "GITHUB_TOKEN", "GITLAB_TOKEN", "GITEA_TOKEN"]
    {
        command.env(name, format!("k3y-of-{name}"));
    }
    assert_eq!(Fixes::of(&mut command).only("/status"), "ready");
}

#[test]
fn hundreds_of_patches_take_few_runs() {
    let project = many(200);
    let all = fix(&project, &["--test=true"]).0;
    assert_eq!([&all["summary"]["ready"], &all["summary"]["commands"]], [200, 1]);

    let fixes = fix(&project, &["--apply", "--test=grep -q False m123.py"]).0;
    assert_eq!(fixes["summary"]["ready"], 199);
    assert!(fixes["summary"]["commands"].as_u64().unwrap() <= 18, "{}", fixes["summary"]);
    assert_eq!([read(&project, "m122.py"), read(&project, "m123.py")], [CHECKED, UNCHECKED]);
}

#[test]
fn what_is_applied_together_is_verified_together() {
    let project = many(2);
    let fixes = fix(&project, &["--apply", "--test=grep -q False m000.py m001.py"]);
    assert_eq!(fixes.each("/status"), ["ready", "failed"]);
    assert_eq!([read(&project, "m000.py"), read(&project, "m001.py")], [CHECKED, UNCHECKED]);
}

#[test]
fn tests_that_fail_anyway_are_not_searched() {
    let fixes = fix(&many(8), &["--test=false"]);
    assert_eq!(fixes.each("/status"), ["failed"; 8]);
    assert_eq!(fixes.0["summary"]["commands"], 2);
}

#[test]
fn a_patch_that_no_test_runs_is_held_back() {
    let project = many(2);
    let report = "printf 'SF:m000.py\\nDA:3,1\\nSF:m001.py\\nDA:3,0\\n' > $SLUICE_COVERAGE_FILE";
    let fixes = fix(&project, &["--apply", "--coverage", report]);
    assert_eq!(fixes.each("/status"), ["ready", "held-back"]);
    assert_eq!(read(&project, "m001.py"), UNCHECKED);
    assert_eq!(fix(&project, &["--coverage", report, "--min-quality=50"]).only("/status"), "ready");
}

#[test]
fn an_added_import_does_not_count_as_coverage() {
    let code = "import os\nfrom flask import request\ndef run():\n    os.system('ls /srv/' + request.args['d'])\n";
    let report =
        "printf 'SF:app.py\\nDA:1,1\\nDA:2,1\\nDA:3,1\\nDA:4,0\\n' > $SLUICE_COVERAGE_FILE";
    let fixes = fix(&Project::new().with("app.py", code), &["--coverage", report]);
    assert_eq!(fixes.only("/quality/deductions/0/reason"), "the tests run 0 of its 1 line");
}

#[test]
fn settings_and_tests_are_not_edited() {
    for (path, reason) in [("setup.py", "settings"), ("tests/test_a.py", "test code")] {
        let fixes =
            fix(&Project::new().with(path, UNCHECKED), &["--apply", "--min-confidence=low"]);
        assert_eq!(fixes.only("/status"), "rejected");
        assert_has(fixes.only("/reason"), &[reason]);
    }
}
