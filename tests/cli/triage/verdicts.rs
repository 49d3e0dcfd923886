//! People's verdicts.

use std::fs;

use serde_json::Value;
use sluice_stand_in::StandIn;

use super::{GUARD, RULES, SHELL, VIEW, foreign_sarif, guarded, open_view, refutation, reported};
use crate::secrets::token;
use crate::support::{PYTHON, Project, Report, Run, SAMPLES, assert_has};

pub const FILE: &str = ".sluice/verdicts.jsonl";

impl Project {
    #[track_caller]
    pub(super) fn record(&self, arguments: &str) {
        let line = format!("verdict --reason 'Only known names.' {arguments}");
        Run::of(&mut self.uncached(&line)).assert_status(0);
    }

    #[track_caller]
    fn rescan(&self, options: &str) -> Report {
        reported(&mut self.uncached(&format!("scan {options}")))
    }

    fn verdicts(&self) -> String {
        fs::read_to_string(self.path(FILE)).unwrap()
    }
}

fn settled() -> Project {
    let project = guarded();
    project.record("shell.py:4 false-positive");
    project
}

#[test]
fn a_verdict_settles_its_finding_with_no_model() {
    let (project, server) = (guarded(), StandIn::always(refutation(GUARD)));
    let fingerprint = project.rescan("").each("/fingerprint")[0].to_owned();
    project.record(&format!("{fingerprint} false-positive"));
    let report = project.rescan("");
    assert_eq!(report.outcomes(), ["dismissed"]);
    let triage = &report.0["dismissed"][0]["triage"];
    assert_eq!([&triage["by"], &triage["reason"]], ["person", "Only known names."]);
    assert_eq!(project.rescan("--no-verdicts").outcomes(), ["open"]);
    assert!(project.rescan("--min-confidence low").findings().is_empty());

    project.record(&format!("{} true-positive", &fingerprint[..8]));
    assert_eq!(project.triaged(&server, "").outcomes(), ["confirmed"]);
    assert!(server.requests().is_empty());
    let line: Value = serde_json::from_str(&project.verdicts()).unwrap();
    assert!(line["version"] == 1 && line["verdict"] == "true-positive");
}

#[test]
fn it_survives_edits_to_other_code() {
    let project = settled();
    project.write(
        "shell.py",
        format!("import sys\n\ndef new():\n    pass\n\n{}", SHELL.replace('\n', "  # why\r\n")),
    );
    project.write("rules.py", RULES.replace("return 1", "return 2"));
    project.write("view.py", VIEW.replace("    rules", "\n    # why\n    rules"));
    assert_eq!(project.rescan("").outcomes(), ["dismissed"]);
}

#[test]
fn it_lapses_when_the_sink_the_trace_or_a_check_changes() {
    let project = settled();
    for (path, original, (old, new), changed) in [
        ("rules.py", RULES, ("raise ValueError()", "pass"), "check in rules.py"),
        ("view.py", VIEW, ("    rules.check(name)\n", ""), "view in view.py"),
        ("shell.py", SHELL, ("    os.", "    name += ' '\n    os."), "listing in shell.py"),
    ] {
        project.write(path, original.replace(old, new));
        assert_has(project.rescan("").each("/outdated_verdict")[0], &["lapsed", changed]);
        project.write(path, original);
    }
    assert_eq!(project.rescan("").outcomes(), ["dismissed"]);
    fs::remove_file(project.path("rules.py")).unwrap();
    assert_eq!(project.rescan("").outcomes(), ["open"]);
}

#[test]
fn it_lapses_when_a_constant_or_top_level_code_that_it_uses_changes() {
    let code = "import os, config\nfrom flask import request\nKNOWN = config.load('names')\nOTHER = 1\n\
        def run():\n    name = request.args['c']\n    if KNOWN.accepts(name):\n        os.system(name)\n";
    let page = "<?php\n$name = $_GET['c'];\nrequire_known($name);\nsystem($name);\n";
    let project = Project::new().with("app.py", code).with("page.php", page);
    project.record("app.py:8 false-positive");
    project.record("page.php:4 false-positive");
    project.write("app.py", code.replace("OTHER = 1", "OTHER = 2"));
    assert_eq!(project.rescan("").outcomes(), ["dismissed"; 2]);
    project.write("app.py", code.replace("'names'", "'anything'"));
    project.write("page.php", page.replace("require_known($name);", ""));
    assert_eq!(project.rescan("").outcomes(), ["open"; 2]);
}

#[test]
fn it_never_hides_a_new_source() {
    let report = settled().with("other.py", open_view("o")).rescan("");
    assert_eq!(report.outcomes(), ["open"]);
    assert_eq!(report.findings()[0]["flows"].as_array().unwrap().len(), 1);
    assert_eq!(report.each("/flows/0/steps/0/location/path"), ["other.py"]);
}

#[test]
fn a_place_may_be_pasted_from_a_report_made_below_the_top() {
    let code = PYTHON.code.replace("'c'])", "'c']); eval(request.args['d'])");
    let project = Project::new().with_git().with("a/two.py", code);
    for line in ["verdict a/two.py:4:5 false-positive --reason r", "context a/two.py:4:5"] {
        Run::of(project.uncached(line).current_dir(project.path("a"))).assert_status(0);
    }
    assert_eq!(project.rescan("").each("/rule"), ["code-injection"]);
}

#[test]
fn it_works_in_each_language_and_from_any_directory() {
    for sample in SAMPLES {
        let project = Project::new()
            .with_git()
            .with(format!("a/{}", sample.file), sample.code)
            .with("b/c", "");
        let line = format!("verdict ../a/{}:4 false-positive --reason r", sample.file);
        Run::of(project.uncached(&line).current_dir(project.path("b"))).assert_status(0);
        assert_eq!(project.scan_from("a", &[]).outcomes(), ["dismissed"]);
    }
}

#[test]
fn it_works_for_imported_findings_audit_findings_and_secrets() {
    let secret = token(3);
    let project = Project::new()
        .with("job.rb", "def run(name)\n  system(name)\nend\n")
        .with("tool.py", "import os, sys\nos.system(sys.argv[1])\n")
        .with("keys.txt", format!("deploy: {secret}\n"))
        .with("probe.sarif", foreign_sarif("cwe-78", "Flawed.", "job.rb", 2));
    project.record("job.rb:2 false-positive --import probe.sarif");
    project.record("tool.py:2 false-positive");
    project
        .run(&[
            "verdict",
            "keys.txt:1",
            "false-positive",
            "--reason",
            &format!("{secret} is revoked"),
        ])
        .assert_status(0);
    assert!(!project.verdicts().contains(&secret[4..]));
    let outcomes =
        || project.rescan("--import probe.sarif --min-confidence low").outcomes().join(" ");
    assert_eq!(outcomes(), "dismissed dismissed dismissed");
    project.write("keys.txt", format!("deploy: {}\n", token(4)));
    project.write("job.rb", "def run(name, more)\n  system(name)\nend\n");
    assert_eq!(outcomes(), "open open dismissed");
}

#[test]
fn of_two_merged_verdicts_the_one_that_keeps_the_finding_wins() {
    let project = settled();
    let dismissal = project.verdicts();
    let objection = dismissal.replace("false-positive", "true-positive");
    for text in [format!("{dismissal}{objection}"), format!("{objection}\r\n{dismissal}")] {
        project.write(FILE, text);
        assert_eq!(project.rescan("").outcomes(), ["confirmed"]);
    }
}

#[test]
fn a_similar_verdict_is_an_example_and_a_lapsed_one_on_the_same_finding_is_not() {
    let project =
        settled().with("app.py", PYTHON.code).with("rules.py", RULES.replace("raise", "return"));
    project.write("digest.py", "import hashlib\ndef digest(data):\n    return hashlib.md5(data)\n");
    let server = StandIn::always(refutation(GUARD));
    project.triaged(&server, "");
    let prompts = server.requests().into_iter().map(|request| request.prompt());
    let (with, without): (Vec<_>, Vec<_>) =
        prompts.partition(|it| it.contains("false-positive: Only known names."));
    assert_eq!((with.len(), without.len()), (1, 2));
    assert_has(&with[0], &["Place: app.py", "request.args -> shell.listing(name) -> "]);
}

#[test]
fn a_file_that_cannot_be_used_stops_the_run_and_is_left_alone() {
    let project = settled();
    let line = project.verdicts();
    for (text, why) in [
        (format!("{line}<<<<<<< HEAD\n"), "verdicts.jsonl:2: not a verdict"),
        (line.replace("\"reason\"", "\"why\""), "not a verdict: unknown field `why`"),
        (line.replace("\"version\":1", "\"version\":2,\"new\":0"), "upgrade sluice"),
    ] {
        project.write(FILE, &text);
        project.run(&["scan"]).assert_refused(&[why, "--no-verdicts"]);
        project
            .run(&["verdict", "shell.py:4", "true-positive", "--reason=r"])
            .assert_refused(&[why]);
        assert_eq!(project.verdicts(), text);
    }
}

#[test]
fn a_bad_request_records_nothing() {
    let project =
        guarded().with("two.py", PYTHON.code.replace("'c'])", "'c']); eval(request.args['d'])"));
    for (line, why) in [
        ("0123456789abcdef false-positive --reason r", "no finding is named"),
        ("'' false-positive --reason r", "no finding is named"),
        ("two.py:4 false-positive --reason r", "names several findings"),
        ("shell.py:4 false-positive --reason ' '", "needs a reason"),
        ("shell.py:4 false-positive", "--reason"),
    ] {
        Run::of(&mut project.uncached(&format!("verdict {line}"))).assert_refused(&[why]);
    }
    assert!(!project.path(".sluice").exists());
}

#[test]
fn a_link_leads_neither_reading_nor_writing_out_of_the_project() {
    let (project, elsewhere) = (guarded(), Project::new());
    std::os::unix::fs::symlink(elsewhere.path(""), project.path(".sluice")).unwrap();
    project
        .run(&["verdict", "shell.py:4", "false-positive", "--reason=r"])
        .assert_refused(&["symbolic link"]);
    assert_eq!(fs::read_dir(elsewhere.path("")).unwrap().count(), 0);
    elsewhere.write("verdicts.jsonl", settled().verdicts());
    project.run(&["scan"]).assert_refused(&["leads outside the project"]);
}
