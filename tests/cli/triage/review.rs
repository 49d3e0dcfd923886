//! Triage and verdicts in a review.

use std::fs::File;
use std::time::{Duration, Instant};

use sluice_stand_in::{Reply, StandIn};

use super::verdicts::FILE;
use super::{FILES, GUARD, RULES, SINK, answer, open_view, refutation, reported};
use crate::review::Repo;
use crate::secrets::token;
use crate::support::{PYTHON, Project, Report, assert_has};

#[track_caller]
fn last_commit(repo: &Repo) -> Report {
    reported(&mut repo.0.uncached("review HEAD~..HEAD"))
}

#[test]
fn only_new_findings_are_judged_and_by_the_reviewed_code() {
    let secret = token(5);
    let repo = Repo::of(&[("old.py", PYTHON.code)]);
    repo.commit(&FILES);
    repo.commit(&[("rules.py", &RULES.replace("Error()", &format!("Error('{secret}')")))]);
    repo.0.write("rules.py", "def check(name):\n    uncommitted(name)\n");
    let server = StandIn::always(refutation(GUARD));
    let report = reported(&mut repo.0.asking(&server, "review --triage HEAD~2..HEAD"));
    assert_eq!(
        (report.outcomes(), report.each("/rule")),
        (vec!["unjudged", "dismissed"], vec!["hardcoded-token"])
    );
    assert_eq!(report.0["llm"]["requests"], 1);
    let prompt = server.requests()[0].prompt();
    assert!(!prompt.contains("uncommitted") && !prompt.contains(&secret[4..]), "{prompt}");
}

#[test]
fn at_the_deadline_the_answers_at_hand_count_and_the_rest_stay_open() {
    let repo = Repo::of(&[("a", "a")]);
    repo.commit(&[&FILES[..], &[("slow.py", PYTHON.code)]].concat());
    let server = StandIn::start(|request| {
        let is_slow = request.prompt().contains("Place: slow.py");
        refutation(GUARD).after(Duration::from_secs(if is_slow { 600 } else { 0 }))
    });
    let start = Instant::now();
    let report = reported(&mut repo.0.asking(&server, "review --triage --deadline 12 HEAD~..HEAD"));
    assert!(start.elapsed() < Duration::from_secs(60));
    assert_eq!(report.outcomes(), ["unjudged", "dismissed"]);
    assert_eq!(report.each("/triage/reason"), ["the deadline passed"]);
    assert_eq!(report.0["summary"]["complete"], true);
}

#[test]
fn a_finding_that_two_pushed_refs_share_stays_open_unless_both_are_refuted() {
    let repo = Repo::of(&[("a", "a")]);
    let base = repo.git("rev-parse HEAD");
    let checked = repo.commit(&FILES);
    let unchecked = repo.commit(&[("rules.py", "def check(name):\n    pass\n")]);
    let refs = format!("a {checked} refs/heads/a {base}\nb {unchecked} refs/heads/b {base}\n");
    let input = Project::new().with("refs", refs);
    let server = StandIn::start(|request| match request.prompt().contains(GUARD) {
        true => refutation(GUARD),
        false => Reply::answer(answer("confirm", 0.9, SINK)),
    });
    let mut push = repo.0.asking(&server, "hook pre-push origin --deadline 10m --triage");
    let report = reported(push.stdin(File::open(input.path("refs")).unwrap()));
    assert_eq!((report.outcomes(), server.requests().len()), (vec!["confirmed"], 2));
}

#[test]
fn a_change_cannot_bring_its_own_verdict() {
    let repo = Repo::of(&[("a", "a")]);
    FILES.iter().for_each(|(path, text)| repo.0.write(path, text));
    repo.0.record("shell.py:4 false-positive");
    repo.git("add .sluice");
    repo.git("commit --quiet --message=verdict");
    repo.commit(&[]);
    assert_eq!(last_commit(&repo).outcomes(), ["dismissed"]);

    let together = reported(&mut repo.0.uncached("review HEAD~2..HEAD"));
    assert_eq!(together.outcomes(), ["open"]);
    assert_has(&together.0["change"].to_string(), &[FILE]);
}

#[test]
fn a_new_source_of_a_settled_finding_is_new() {
    let repo = Repo::of(&FILES);
    repo.0.record("shell.py:4 false-positive");
    repo.commit(&[]);
    repo.commit(&[("other.py", &open_view("o"))]);
    assert_eq!(last_commit(&repo).outcomes(), ["open"]);
}

#[test]
fn verdicts_from_two_branches_merge_without_a_conflict() {
    let repo = Repo::of(&[("a.py", PYTHON.code), ("b.py", PYTHON.code)]);
    for name in ["a", "b"] {
        repo.git(&format!("checkout --quiet -b {name} main"));
        repo.0.record(&format!("{name}.py:4 false-positive"));
        repo.commit(&[]);
    }
    repo.git("merge --quiet --no-edit a");
    assert_eq!(reported(&mut repo.0.uncached("scan")).outcomes(), ["dismissed"; 2]);
}
