//! `--baseline` and `--write-baseline`.

use std::fs;

use crate::support::{PYTHON, Project};

const USE: [&str; 2] = ["--baseline", "accepted.json"];

fn accepted(project: Project) -> Project {
    project.run(&["scan", "--write-baseline", "accepted.json"]).assert_status(0);
    project
}

#[test]
fn accepted_findings_stay_quiet_when_their_lines_move() {
    let project = accepted(Project::new().with_flaws(&["app.py"]));
    project.write("app.py", format!("# moved\n\n{}", PYTHON.code));
    let run = project.run(&["scan", USE[0], USE[1]]);
    run.assert_status(0);
    assert!(
        run.stdout.starts_with("No findings in 1 source file; 1 in the baseline"),
        "{}",
        run.stdout
    );
    project.run(&["scan"]).assert_status(1);
}

#[test]
fn an_accepted_finding_is_followed_through_renamings_but_stands_for_no_other() {
    let project = accepted(Project::new().with_flaws(&["app.py"]));
    let renamed = PYTHON.code.replace("run", "start").replace("import os", "import os as o");
    project.write("app.py", renamed.replace("os.system", "o.system"));
    assert!(project.scan(&USE).paths().is_empty());

    fs::rename(project.path("app.py"), project.path("web.py")).unwrap();
    assert!(project.scan(&USE).paths().is_empty());
    let project = project.with("app.py", "fixed = True\n");
    assert_eq!(project.scan(&USE).paths(), ["web.py"]);
}

#[test]
fn a_copy_of_an_accepted_finding_is_new() {
    let project = accepted(Project::new().with_flaws(&["app.py"]));
    project.write("app.py", format!("{}    os.system(request.args['c'])\n", PYTHON.code));
    assert_eq!(project.scan(&USE).lines(), [5]);
}

#[test]
fn an_accepted_finding_hides_no_new_source() {
    let view = |source| format!("from flask import request\nimport shell\nshell.run({source})\n");
    let shell = "import os\ndef run(name):\n    os.system('ls ' + name)\n";
    let project = Project::new().with("shell.py", shell).with("old.py", view("request.args['a']"));
    let project = accepted(project).with("new.py", view("request.form['b']"));
    let report = project.scan(&USE);
    assert_eq!(report.each("/flows/0/steps/0/location/path"), ["new.py"]);
    assert_eq!(report.findings()[0]["flows"].as_array().unwrap().len(), 1);
}

#[test]
fn a_changed_secret_is_new_and_the_file_holds_neither() {
    let setting = |password| format!("db: postgres://app:{password}@db.internal/app\n");
    let [old, new] = ["q7Lm2xVb9R", "tK4wZp3Hn8c"];
    let project = accepted(Project::new().with("app.yml", setting(old)));
    assert!(!fs::read_to_string(project.path("accepted.json")).unwrap().contains(old));
    assert!(project.scan(&USE).each("/rule").is_empty());
    project.write("app.yml", setting(new));
    assert_eq!(project.scan(&USE).each("/rule"), ["hardcoded-connection-string"]);
}

#[test]
fn a_baseline_may_be_saved_as_windows_does() {
    let project = accepted(Project::new().with_flaws(&["app.py"]));
    let text = format!("\u{feff}{}", fs::read_to_string(project.path("accepted.json")).unwrap());
    let text = text.replace('\n', "\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        project.write("accepted.json", bytes);
        project.run(&["scan", USE[0], USE[1]]).assert_status(0);
    }
}

#[test]
fn a_file_that_is_no_baseline_is_neither_used_nor_replaced() {
    let project = Project::new().with_flaws(&["app.py"]);
    project.run(&["scan", USE[0], USE[1]]).assert_refused(&["accepted.json"]);
    for (text, cause) in [
        ("{\"findings\": []}", "not a baseline"),
        ("<<<<<<< ours", "not a baseline"),
        ("{\"sluice_baseline\": 2, \"other\": 1}", "upgrade sluice"),
    ] {
        project.write("accepted.json", text);
        for option in ["--baseline", "--write-baseline"] {
            project.run(&["scan", option, "accepted.json"]).assert_refused(&[cause]);
        }
        assert_eq!(fs::read_to_string(project.path("accepted.json")).unwrap(), text);
    }
}

#[test]
fn an_empty_file_is_written_to_but_not_used() {
    let project = Project::new().with_flaws(&["app.py"]).with("accepted.json", "");
    let refusal = project.run(&["scan", USE[0], USE[1]]).stderr;
    assert_eq!(refusal.matches("EOF").count(), 1, "{refusal}");
    assert!(accepted(project).scan(&USE).findings().is_empty());
}

#[test]
fn a_failed_scanner_leaves_the_baseline_alone() {
    let project = Project::new().with_flaws(&["app.py"]);
    let run =
        project.run(&["scan", "--import", "absent.sarif", "--write-baseline", "accepted.json"]);
    run.assert_status(2);
    assert!(!project.path("accepted.json").exists());
}
