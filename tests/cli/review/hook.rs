//! The hook, under real pushes to a bare repository.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{Repo, secret};
use crate::support::{PYTHON, Project};

const FLAW: &str = PYTHON.code;
const HOOK: &str = ".git/hooks/pre-push";

/// A repository whose first commit has a flaw and is published, and its remote.
pub(super) fn published(options: &str) -> (Repo, Repo) {
    let (repo, remote) = (Repo::empty(options), Repo::empty(&format!("--bare {options}")));
    repo.git(&format!("remote add origin {}", remote.path().display()));
    repo.commit(&[("old.py", FLAW)]);
    repo.git("push --quiet --set-upstream origin main");
    (repo, remote)
}

fn hooked(options: &str) -> (Repo, Repo) {
    let (repo, remote) = published(options);
    repo.run("hook install --deadline 10m").assert_status(0);
    (repo, remote)
}

impl Repo {
    pub(super) fn script(&self, path: &str, body: &str) {
        self.0.write(path, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.0.path(path), PermissionsExt::from_mode(0o755)).unwrap();
    }

    /// The push is stopped for findings in just these files, or goes through if there are none.
    #[track_caller]
    fn assert_push(&self, arguments: &str, files: &[&str]) {
        let run = self.try_git(&format!("push {arguments}"));
        let places = run.stdout.lines().filter_map(|line| line.trim().strip_prefix("--> "));
        let paths: Vec<&str> = places.filter_map(|place| place.split(':').next()).collect();
        assert_eq!(paths, files, "{}{}", run.stdout, run.stderr);
        run.assert_status(i32::from(!files.is_empty()));
    }
}

#[test]
fn only_a_push_that_introduces_something_is_stopped() {
    for hash in ["sha1", "sha256"] {
        let (repo, remote) = hooked(&format!("--object-format={hash}"));
        repo.assert_push("", &[]);
        let sound = repo.commit(&[("a.py", "a = 1\n")]);
        repo.commit(&[("new.py", FLAW)]);
        repo.assert_push("", &["new.py"]);
        repo.assert_push("--dry-run origin HEAD:refs/heads/topic", &["new.py"]);
        // Neither the working tree nor the commit that is checked out is what is pushed.
        repo.assert_push("origin HEAD~:main", &[]);
        assert_eq!(remote.git("rev-parse main"), sound);
    }
}

#[test]
fn every_ref_of_a_push_is_reviewed_and_a_deletion_needs_none() {
    let (repo, _remote) = hooked("");
    repo.assert_push("origin main:refs/heads/spare", &[]);
    for name in ["a", "b"] {
        repo.git(&format!("switch --quiet --create {name} main"));
        repo.commit(&[(&format!("{name}.py"), FLAW)]);
    }
    repo.git("tag --annotate --message=a v1");
    repo.assert_push("origin :spare a b v1", &["a.py", "b.py"]);
    repo.assert_push("origin v1", &["b.py"]);
    repo.assert_push("origin :spare", &[]);
}

#[test]
fn a_tag_of_a_blob_or_a_tree_is_reviewed() {
    let (repo, _remote) = hooked("");
    repo.edit(&[("key", &secret(1))]);
    repo.git(&format!("tag key {}", repo.git("hash-object -w key")));
    repo.assert_push("origin key", &["refs/tags/key"]);
    repo.git("tag files HEAD^{tree}");
    repo.assert_push("origin files", &["old.py"]);
}

#[test]
fn a_first_push_is_new_as_a_whole_and_an_address_stands_for_its_remote() {
    let (repo, remote) = hooked("");
    let other = Repo::empty("--bare");
    repo.assert_push(&format!("{} main", other.path().display()), &["old.py"]);
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.assert_push(&format!("{} main:refs/heads/topic", remote.path().display()), &[]);
}

#[test]
fn a_force_push_is_reviewed_whether_or_not_the_remotes_commit_is_known() {
    let (repo, remote) = hooked("");
    repo.commit(&[("pushed.py", FLAW)]);
    repo.git("push --quiet --no-verify");
    repo.git("commit --quiet --amend --message=b");
    repo.assert_push("--force", &[]);

    let other = Repo::clone_of(&remote, "");
    other.commit(&[("theirs.py", "a = 1\n")]);
    other.git("push --quiet");
    repo.commit(&[("new.py", FLAW)]);
    repo.assert_push("--force", &["new.py"]);
}

#[test]
fn what_is_merged_in_from_the_remote_is_not_the_pushers() {
    let (repo, _remote) = hooked("");
    repo.git("switch --quiet --create topic");
    repo.commit(&[("a.py", "a = 1\n")]);
    repo.assert_push("origin topic", &[]);
    repo.git("switch --quiet main");
    repo.commit(&[("theirs.py", FLAW), ("theirs.yml", &secret(1))]);
    repo.git("push --quiet --no-verify");
    repo.git("switch --quiet topic");
    repo.git("merge --quiet --no-edit main");
    repo.commit(&[("new.py", FLAW)]);
    repo.assert_push("origin topic", &["new.py"]);
}

#[test]
fn a_secret_stops_the_push_although_a_later_commit_removes_it() {
    let (repo, _remote) = hooked("");
    repo.git("switch --quiet --create side");
    repo.commit(&[("a.yml", &secret(1))]);
    repo.commit(&[("a.yml", "")]);
    repo.git("switch --quiet main");
    repo.git("merge --quiet --no-ff --no-edit side");
    repo.assert_push("", &["a.yml"]);
    // Whoever finds it harmless says so in a later commit.
    repo.commit(&[("a.yml", &format!("# sluice: ignore[hardcoded-token] revoked\n{}", secret(1)))]);
    repo.assert_push("", &[]);
}

#[test]
fn an_earlier_hook_still_runs_under_its_name_and_comes_back() {
    let (repo, _remote) = published("");
    repo.script(HOOK, "{ basename \"$0\"; echo \"$1\"; cat; } >.git/seen; [ ! -e .git/refuse ]");
    let earlier = fs::read(repo.0.path(HOOK)).unwrap();
    (0..2).for_each(|_| repo.run("hook install").assert_status(0));

    let tip = repo.commit(&[("new.py", FLAW)]);
    repo.assert_push("", &["new.py"]);
    let seen = fs::read_to_string(repo.0.path(".git/seen")).unwrap();
    assert!(seen.starts_with(&format!("pre-push\norigin\nrefs/heads/main {tip} ")), "{seen}");
    repo.commit(&[("new.py", "")]);
    repo.edit(&[(".git/refuse", "a")]);
    repo.try_git("push").assert_status(1);

    (0..2).for_each(|_| repo.run("hook uninstall").assert_status(0));
    assert_eq!(fs::read(repo.0.path(HOOK)).unwrap(), earlier);
}

#[test]
fn no_hook_is_ever_overwritten() {
    let (repo, _remote) = published("");
    repo.script(HOOK, "first");
    repo.run("hook install").assert_status(0);
    repo.script(HOOK, "second");
    repo.run("hook install").assert_refused(&["pre-push.before-sluice"]);
    assert!(fs::read_to_string(repo.0.path(HOOK)).unwrap().contains("second"));
}

#[test]
fn the_hook_goes_where_git_looks_and_serves_linked_worktrees() {
    let (repo, _remote) = published("");
    let (hooks, linked) = (Project::new(), Repo(Project::new()));
    repo.git(&format!("config core.hooksPath '{}'", hooks.path("my hooks").display()));
    repo.git(&format!("worktree add --quiet -b topic {}", linked.path().display()));
    linked.run("hook install").assert_status(0);
    linked.commit(&[("new.py", FLAW)]);
    linked.assert_push("origin topic", &["new.py"]);
    repo.run("hook uninstall").assert_status(0);
    assert!(!hooks.path("my hooks/pre-push").exists());
}

#[test]
fn options_are_checked_when_they_are_installed() {
    Repo(Project::new()).run("hook install").assert_refused(&["inside a repository"]);
    let (repo, _remote) = published("");
    repo.run("hook install --fail-on sometimes").assert_refused(&["sometimes"]);
    assert!(!repo.0.path(HOOK).exists());

    repo.run("hook install --deadline 0").assert_status(0);
    repo.commit(&[("new.py", FLAW)]);
    let run = repo.try_git("push");
    run.assert_status(0);
    assert!(run.stdout.contains("Incomplete"), "{}", run.stdout);
}
