//! `sluice rules` and its subcommands.

use crate::support::{PYTHON, Project};

fn marked(rules: &str) -> String {
    format!("{}  # expect: {rules}\n", PYTHON.code.trim_end())
}

#[test]
fn rules_are_listed_and_explained() {
    let project = Project::new();
    let list = project.run(&["rules"]).stdout;
    assert!(list.lines().any(|line| line.starts_with("sql-injection ") && line.contains("CWE-89")));
    let page = project.run(&["rules", "explain", "sql-injection"]).stdout;
    assert!(page.contains("bound parameters") && page.contains("db.execute("), "{page}");
    assert_eq!(project.run(&["rules", "list"]).stdout, list);
    for near in ["sql", "SQL_injection", "CWE-89"] {
        project.run(&["rules", "explain", near]).assert_refused(&["no rule", "sql-injection"]);
    }
}

#[test]
fn failures_are_named_missing_or_unexpected() {
    let run = Project::new().with("case.py", marked("xss")).run(&["rules", "test", "case.py"]);
    run.assert_status(1);
    assert_eq!(
        run.stdout,
        "case.py:4: unexpected command-injection\ncase.py:4: missing xss\n\
         1 case expecting 1 finding: 1 failed.\n"
    );
}

#[test]
fn each_entry_of_a_directory_of_cases_is_scanned_alone() {
    let view = "from flask import request\nimport shell\nshell.run(request.args['c'])\n";
    let shell = "import os\ndef run(name):\n    os.system('ls ' + name)";
    let project = Project::new()
        .with("tests/cases/view.py", view)
        .with("tests/cases/shell.py", shell)
        .with("tests/cases/joined/view.py", view)
        .with("tests/cases/joined/shell.py", format!("{shell}  # expect: command-injection"));
    let run = project.run(&["rules", "test", "tests/cases"]);
    assert_eq!(run.stdout, "3 cases expecting 1 finding: 0 failed.\n");
    project.run(&["rules", "test", "tests/cases/joined"]).assert_status(0);
}

#[test]
fn the_nearest_configuration_gives_models_but_excludes_no_case() {
    let config =
        "exclude = ['*.py']\n[[python.model]]\nnames = ['acme.des']\nflag = 'weak-cipher'\n";
    let project = Project::new()
        .with("sluice.toml", config)
        .with("cases/des/app.py", "import acme\nacme.des()  # expect: weak-cipher\n");
    project.run(&["rules", "test", "cases"]).assert_status(0);
}

#[test]
fn a_mark_in_a_skipped_file_is_missing() {
    let project = Project::new().with("case/vendor/app.py", marked("command-injection"));
    let run = project.run(&["rules", "test", "case"]);
    run.assert_status(1);
    assert!(run.stdout.contains("missing command-injection\nnote: case/vendor: skipped"));
}

#[test]
fn a_test_that_expects_nothing_or_an_unknown_rule_is_an_error() {
    let project = Project::new().with("quiet.py", "x = 1\n").with("typo.py", marked("xxs"));
    project.run(&["rules", "test", "quiet.py"]).assert_refused(&["nothing was tested"]);
    project.run(&["rules", "test", "typo.py"]).assert_refused(&["typo.py:4", "no rule `xxs`"]);
}
