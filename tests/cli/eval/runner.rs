use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;

use super::corpora::{one_case, owasp, region, write_case};
use super::owasp::perfect;
use super::{assert_has, counts, sarif};
use crate::support::{JAVA, PYTHON, Project};

pub const SCRIPTED: &str = "run --tool t --command 'sh scanner.sh {source} {output}'";

/// One task for each name, whose tree holds the script that the scanner follows there.
pub fn scripted(tasks: &[(&str, &str)]) -> Project {
    let project = Project::new()
        .with("scanner.sh", "echo run >>calls; . \"$1/do.sh\"")
        .with("clean.sarif", sarif(&[]));
    let task = |(name, script): &(&str, &str)| {
        project.write(format!("trees/{name}/do.sh"), script);
        let truth = json!({ "cwe": "CWE-78", "vulnerable_files": ["do.sh"] });
        let task = json!({ "task_id": format!("own/{name}"), "benchmark": "own", "language": "shell", "source_root": format!("trees/{name}"), "ground_truth": truth });
        format!("{task}\n")
    };
    project.write("tasks/own.jsonl", tasks.iter().map(task).collect::<String>());
    project
}

pub const CLEAN: &str = "cp clean.sarif \"$2\"";

pub fn calls(project: &Project) -> usize {
    project.read("calls").lines().count()
}

#[test]
fn not_run_failed_and_found_nothing_stay_apart() {
    let tasks = [
        ("clean", CLEAN),
        ("crash", "echo out of cheese >&2; exit 3"),
        ("hang", "sleep 60"),
        ("junk", "echo '{' >\"$2\""),
        ("mute", ""),
        ("unfetched", CLEAN),
    ];
    let project = scripted(&tasks);
    fs::remove_dir_all(project.path("trees/unfetched")).unwrap();
    project.try_eval(&format!("{SCRIPTED} --timeout 2")).assert_status(1);
    let card = project.score();
    assert_eq!((counts(&card), &card["scans"]), ([0, 0, 1], &json!(5)));
    assert!(
        card["cost"]["wall_seconds"].as_f64() > Some(2.0)
            && card["cost"]["peak_memory_bytes"].as_u64() > Some(0)
    );
    let statuses = tasks.map(|(name, _)| project.matched(&format!("own__{name}"))["status"].take());
    assert_eq!(statuses, ["scored", "failed", "failed", "failed", "failed", "not_run"]);
    assert_has(
        &project.scorecard(),
        &["3: out of cheese", "timed out", "not valid JSON", "no SARIF was written"],
    );
}

#[test]
fn only_failed_and_changed_trees_are_scanned_again() {
    let project = scripted(&[("a", CLEAN), ("b", CLEAN), ("c", "exit 9")]);
    project.try_eval(SCRIPTED).assert_status(1);
    project.write("trees/c/do.sh", CLEAN);
    project.write("trees/b/new.txt", "");
    assert_has(&project.eval(SCRIPTED).stderr, &["2 done, 1 already there"]);
    assert_eq!(calls(&project), 5);

    project.write("scanner.sh", "exit 9");
    project.try_eval(SCRIPTED).assert_status(1);
    assert_eq!(project.score()["scored"], 0, "an old result must not pass for a failed scan");
    assert!(project.path("results/raw/t/own__a.sarif.previous").exists());
}

#[test]
fn an_interrupted_run_ends_its_scanner_and_keeps_what_was_finished() {
    let waits =
        "[ -e started ] || { echo $$ >pid; mv pid started; exec sleep 60; }; cp clean.sarif \"$2\"";
    let project = scripted(&[("a", CLEAN), ("b", waits)]);
    let mut command = project.eval_command(&format!("{SCRIPTED} --jobs 1"));
    let mut child = command.stderr(std::process::Stdio::null()).spawn().unwrap();
    let wait_until = |is_true: &dyn Fn() -> bool| {
        let deadline = Instant::now() + Duration::from_secs(30);
        while !is_true() {
            assert!(Instant::now() < deadline);
            thread::sleep(Duration::from_millis(20));
        }
    };
    wait_until(&|| project.path("started").exists());
    project.outside(&format!("sh -c 'kill -TERM {}'", child.id()));
    assert!(!child.wait().unwrap().success());
    let command_line = format!("/proc/{}/cmdline", project.read("started").trim());
    wait_until(&|| fs::read(&command_line).unwrap_or_default().is_empty());
    assert_has(&project.eval(SCRIPTED).stderr, &["1 done, 1 already there"]);
}

#[test]
fn scans_run_in_parallel() {
    let meet =
        |own, other| format!("touch {own}; until [ -e {other} ]; do sleep 0.05; done; {CLEAN}");
    let project = scripted(&[("a", &meet("a", "b")), ("b", &meet("b", "a"))]);
    assert_has(&project.eval(&format!("{SCRIPTED} --jobs 2 --timeout 20")).stderr, &["2 done"]);
}

#[test]
fn a_shared_tree_is_scanned_once_without_its_answers() {
    let project = owasp().with("found.sarif", sarif(&perfect()));
    project
        .write("scanner.sh", "echo run >>calls; find \"$1\" -type f >seen; cp found.sarif \"$2\"");
    project.eval(&format!("{SCRIPTED} --limit 2"));
    assert_eq!(project.score()["scored"], 2);
    project.eval(SCRIPTED);
    assert_eq!((counts(&project.score()), calls(&project)), ([2, 0, 0], 2));
    assert!(
        project.read("seen").contains("BenchmarkTest00004")
            && !project.read("seen").contains("expected")
    );
}

#[test]
fn tasks_on_one_commit_share_a_scan_and_its_cost() {
    let project = one_case()
        .with("clean.sarif", sarif(&[]))
        .with("scanner.sh", format!("echo run >>calls; {CLEAN}"));
    write_case(
        &project,
        "W",
        "any",
        &[region("a", Some("ssrf"))],
        json!({ "files": { "root": "../V/project" } }),
    );
    let project = project.built();
    project.eval(SCRIPTED);
    let card = project.score();
    assert_eq!((&card["scored"], &card["scans"], calls(&project)), (&json!(2), &json!(1), 1));
}

#[test]
fn a_language_that_the_scanner_lacks_is_not_run() {
    let project = scripted(&[("a", CLEAN)]);
    project.eval("run --tool t --preset sluice");
    assert_eq!(project.score()["scored"], 0);
    assert_has(&project.scorecard(), &["not run (the scanner does not read shell)"]);
}

#[test]
fn the_sluice_preset_runs_this_program() {
    let project = Project::new().with(
        "corpus/BenchmarkJava/expectedresults-1.2.csv",
        super::corpora::owasp_labels(&[("cmdi", true, 78)]),
    );
    let project = project
        .with(format!("corpus/BenchmarkJava/{}", super::corpora::test_file(1)), JAVA.code)
        .built();
    project.eval("run --tool t --preset sluice");
    assert_eq!(counts(&project.score()), [1, 0, 0]);
    let uri = "/runs/0/results/0/locations/0/physicalLocation/artifactLocation/uri";
    assert_eq!(
        *project.json("results/raw/t/owasp.sarif").pointer(uri).unwrap(),
        super::corpora::test_file(1)
    );
    project.write("quiet.toml", "disable = ['command-injection']");
    project.eval("run --tool t --preset sluice -- --config=quiet.toml");
    assert_eq!(counts(&project.score()), [0, 0, 1]);
}

#[test]
fn the_codeql_preset_creates_a_database_and_then_analyses_it() {
    let project = owasp().with("found.sarif", sarif(&perfect()));
    project.write(
        "stand-in",
        "#!/bin/sh\necho \"$@\" >>calls; [ $2 = create ] || cp found.sarif \"${5#--output=}\"",
    );
    project.outside("chmod +x stand-in");
    project.eval("run --tool t --preset codeql --program ./stand-in");
    assert_has(
        &project.read("calls"),
        &["database create", "--language=java", "\ndatabase analyze"],
    );
    assert_eq!(counts(&project.score()), [2, 0, 0]);
}

#[test]
#[ignore = "needs Semgrep and Bandit"]
fn the_semgrep_and_bandit_presets_run_the_real_programs() {
    let project = Project::new().with(
        "corpus/BenchmarkPython/expectedresults-0.1.csv",
        super::corpora::owasp_labels(&[("cmdi", true, 78)]),
    );
    let project =
        project.with("corpus/BenchmarkPython/testcode/BenchmarkTest00001.py", PYTHON.code).built();
    let rule = json!({ "id": "shell", "pattern": "os.system(...)", "message": "m", "languages": ["python"], "severity": "ERROR", "metadata": { "cwe": ["CWE-78: Command"] } });
    project.write("rules.yaml", json!({ "rules": [rule] }).to_string());
    for preset in ["bandit", "semgrep -- --config rules.yaml"] {
        let mut command = project.eval_command(&format!("run --tool t --preset {preset}"));
        crate::support::Run::of(command.env("HOME", project.path(""))).assert_status(0);
        assert_eq!(counts(&project.score()), [1, 0, 0], "{preset}");
    }
}

#[test]
fn a_scanner_that_cannot_start_is_refused_before_anything_is_written() {
    let project = owasp();
    project.try_eval("run --tool typo").assert_refused(&["unknown tool `typo`", "--command"]);
    project
        .try_eval("run --tool t --command 'absent {source}'")
        .assert_refused(&["cannot find `absent`"]);
    project.try_eval("run --tool t --command true").assert_refused(&["{source}"]);
    project.try_eval("run --tool semgrep").assert_refused(&["--config"]);
    project.try_eval("run --tool ../t --preset sluice").assert_refused(&["cannot name a tool"]);
    assert!(!project.path("results").exists());
}
