//! `review --with`, against stand-ins.

use std::time::{Duration, Instant};

use super::{Bench, assert_has, reporters};
use crate::review::Repo;
use crate::support::{JAVASCRIPT, PYTHON, Report, Run};

/// Lists the files that it is given, and reports each line that calls `frobnicate` or `system`.
const SEMGREP: &str = r#"
for root; do :; done; cd "$root"
find . -type f | sort | xargs echo files: >>"$BESIDE/log"; cat .semgrepignore >>"$BESIDE/log"
grep -rn 'frobnicate\|system' . | awk -F: '
  BEGIN { printf "{\"version\": \"1\", \"errors\": [], \"paths\": {\"scanned\": []}, \"results\": [" }
  { printf "%s{\"check_id\": \"call\", \"path\": \"%s\", \"start\": {\"line\": %d}, \"end\": {\"line\": %d}, \"extra\": {\"message\": \"Flawed\", \"severity\": \"ERROR\", \"metadata\": {\"cwe\": \"CWE-78\", \"confidence\": \"HIGH\"}}}", (NR > 1 ? "," : ""), $1, $2, $2 }
  END { print "]}" }'"#;

fn bench(base: &[(&str, &str)], head: &[(&str, &str)], script: &str) -> Bench {
    let repo = Repo::of(base);
    repo.commit(head);
    let bench = Bench::new(repo.0);
    bench.stand_in("semgrep", script);
    bench
}

fn review(bench: &Bench, options: &str) -> Run {
    Run::of(
        &mut bench.command(&format!("review HEAD^! --with=semgrep --semgrep-rules=r {options}")),
    )
}

#[test]
fn a_scanner_sees_the_changed_files_of_each_side_and_only_what_is_new_is_reported() {
    let base = [
        ("same.py", "frobnicate(0)\n"),
        ("a.py", "frobnicate(1)\nkeep()\nfrobnicate('old')\n"),
        (".semgrepignore", "of the base\n"),
    ];
    let head = [
        ("a.py", "frobnicate('new' + a)\ngo()\nfrobnicate(1)\nkeep()\n"),
        ("b.py", PYTHON.code),
        ("vendor/c.py", "frobnicate(3)\n"),
        (".semgrepignore", "of the head\n"),
    ];
    let bench = bench(&base, &head, SEMGREP);
    let report = Report(review(&bench, "--format=json").json());
    assert_eq!(report.places(), ["a.py:1", "b.py:4"], "{}", report.0);
    assert_eq!(reporters(&report), ["semgrep:call", "sluice:command-injection semgrep:call"]);
    assert_eq!(report.places_at("/change/fixed"), ["a.py:3"]);
    let log = bench.log();
    assert_has(
        &log,
        &["files: ./.semgrepignore ./a.py\n", "files: ./.semgrepignore ./a.py ./b.py\n"],
    );
    assert!(!log.contains("of the head"), "{log}");
}

#[test]
fn an_old_alert_is_not_new_because_sluices_own_finding_there_is_fixed() {
    let fixed = PYTHON.code.replace("def run():", "def run(request):");
    let bench = bench(&[("a.py", PYTHON.code)], &[("a.py", &fixed)], SEMGREP);
    review(&bench, "").assert_status(0);
}

#[test]
fn a_failed_scanner_fails_the_review_and_none_is_taken_from_the_checkout() {
    let bench = bench(&[], &[("a.py", PYTHON.code)], "exit 9");
    let run = review(&bench, "");
    run.assert_refused(&["semgrep failed"]);
    assert_has(&run.stdout, &["a.py:4"]);

    std::fs::rename(bench.beside.path("bin"), bench.project.path("bin")).unwrap();
    let mut command = bench.command("review HEAD^! --with=semgrep --semgrep-rules=r");
    Run::of(command.env("PATH", bench.project.path("bin"))).assert_refused(&["under review"]);
}

#[test]
fn the_deadline_keeps_what_was_found_and_leaves_nothing_behind() {
    let head = [("app.js", JAVASCRIPT.code)];
    let bench = bench(&[], &head, "pwd >\"$BESIDE/copy\"; exec sleep 300");
    let started = Instant::now();
    let run = review(&bench, "--deadline=12");
    assert!(started.elapsed() < Duration::from_secs(100));
    run.assert_status(1);
    assert_has(&run.stdout, &["child.exec(", "deadline: what semgrep would find", "Incomplete"]);
    let copy = std::fs::read_to_string(bench.beside.path("copy")).unwrap();
    assert!(!std::path::Path::new(copy.trim()).exists());
}
