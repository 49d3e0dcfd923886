//! Ranges, the index and the working tree, in every state that a repository may be in.

use std::fs;

use super::{GUARD, GUARDED_VIEW, Repo, SHELL, secret};
use crate::support::{PYTHON, Project, Report, Run, sluice};

const FLAW: &str = PYTHON.code;

/// `main` has gained `main.py` since `topic`, which is checked out, gained `topic.py`.
fn parted(options: &str) -> Repo {
    let repo = Repo::empty(options);
    repo.commit(&[("old.py", FLAW)]);
    repo.git("branch topic");
    repo.commit(&[("main.py", FLAW), ("old.py", "fixed = True\n")]);
    repo.git("switch --quiet topic");
    repo.commit(&[("topic.py", FLAW)]);
    repo
}

#[test]
fn each_kind_of_range_has_its_own_base() {
    for hash in ["sha1", "sha256"] {
        let repo = parted(&format!("--object-format={hash}"));
        repo.git("tag --annotate --message=a v1");
        for range in ["", "main", "main...topic", "main...", "main...v1", "HEAD^!"] {
            assert_eq!(repo.review(range).paths(), ["topic.py"], "{range}");
        }
        assert!(repo.review("main..topic").paths().contains(&"old.py"));
        assert_eq!(repo.review("HEAD~^!").paths(), ["old.py"]);
        for empty in ["HEAD", "HEAD..HEAD", "--staged"] {
            assert_eq!(repo.review(empty).0["change"]["changed_files"], 0, "{empty}");
        }
    }
}

#[test]
fn what_the_target_branch_brought_in_is_not_new() {
    let repo = parted("");
    repo.git("merge --quiet --no-commit main");
    assert!(repo.review("--staged").paths().is_empty());
    assert_eq!(repo.review("").paths(), ["topic.py"]);
    repo.commit(&[]);
    for range in ["", "main...HEAD"] {
        assert_eq!(repo.review(range).paths(), ["topic.py"], "{range}");
    }
    assert!(repo.review("HEAD^!").paths().is_empty());
}

#[test]
fn a_secret_that_a_conflict_was_resolved_with_is_found() {
    let repo = Repo::of(&[("a.yml", "a: 1\n")]);
    repo.git("branch topic");
    repo.commit(&[("a.yml", "a: 2\n"), ("theirs.yml", &secret(1))]);
    repo.commit(&[("theirs.yml", &secret(3))]);
    repo.git("switch --quiet topic");
    repo.commit(&[("a.yml", "a: 3\n")]);
    repo.try_git("merge main").assert_status(1);
    assert!(repo.review("").paths().is_empty());
    let merge = repo.commit(&[("a.yml", &secret(2))]);
    repo.commit(&[("a.yml", "a: 4\n")]);
    let report = repo.review("main...HEAD");
    assert_eq!((report.paths(), report.each("/change/commit")), (vec!["a.yml"], vec![&*merge]));
}

#[test]
fn the_index_and_the_working_tree_are_each_read_as_they_are_and_left_alone() {
    let repo = Repo::of(&[
        ("staged.py", "a = 1\n"),
        ("edited.py", "a = 1\n"),
        (".gitignore", "ignored.py\n"),
    ]);
    repo.edit(&[("staged.py", FLAW)]);
    repo.git("add staged.py");
    repo.edit(&[
        ("staged.py", "a = 2\n"),
        ("edited.py", FLAW),
        ("new/a.py", FLAW),
        ("ignored.py", FLAW),
        ("meant.py", FLAW),
    ]);
    repo.git("add --intent-to-add meant.py");
    let state = || (fs::read(repo.0.path(".git/index")).unwrap(), repo.git("count-objects"));
    let before = state();
    assert_eq!(repo.review("--staged").paths(), ["staged.py"]);
    assert_eq!(repo.review("").paths(), ["edited.py", "meant.py", "new/a.py"]);
    assert_eq!(state(), before);

    let from_below = Run::of(sluice(&repo.0.path("new")).args(["review", "--format=json"]));
    assert_eq!(Report(from_below.json()).paths(), ["edited.py", "meant.py", "new/a.py"]);
}

#[test]
fn a_commit_of_everything_is_reviewed_from_the_index_that_git_names() {
    let repo = Repo::of(&[("a.py", "a = 1\n")]);
    repo.script(
        ".git/hooks/pre-commit",
        &format!("exec {} review --staged", env!("CARGO_BIN_EXE_sluice")),
    );
    repo.edit(&[("a.py", FLAW)]);
    repo.try_git("commit --all --message=a").assert_status(1);
    repo.git("commit --allow-empty --message=a");
}

#[test]
fn before_the_first_commit_everything_is_new() {
    let repo = Repo::empty("");
    repo.edit(&[("a.py", FLAW), ("made/a.py", FLAW), ("sluice.toml", "exclude = ['made']\n")]);
    assert!(repo.review("--staged").paths().is_empty());
    assert_eq!(repo.review("").paths(), ["a.py"]);
    repo.git("add --all");
    assert_eq!(repo.review("--staged").paths(), ["a.py"]);
    repo.run("review HEAD~..HEAD").assert_refused(&["no commit yet"]);
}

#[test]
fn the_default_branch_is_the_remotes_or_a_usual_one_or_the_only_one() {
    let origin = Repo::of(&[]);
    origin.git("branch --move stable");
    origin.edit(&[("a.py", FLAW)]);
    assert_eq!(origin.review("").paths(), ["a.py"]);

    let repo = Repo::clone_of(&origin, "");
    repo.commit(&[("a.py", FLAW)]);
    repo.git("switch --quiet --detach");
    assert_eq!(repo.review("").paths(), ["a.py"]);
    repo.git("remote set-head origin --delete");
    repo.run("review").assert_refused(&["default", "git remote set-head"]);
    repo.git("branch master HEAD~");
    assert_eq!(repo.review("").paths(), ["a.py"]);
}

#[test]
fn a_linked_worktree_and_a_bare_repository_can_be_reviewed() {
    let (repo, linked) = (parted(""), Repo(Project::new()));
    repo.git(&format!("worktree add --quiet --detach {} topic", linked.path().display()));
    linked.edit(&[("linked.py", FLAW)]);
    linked.git("add --all");
    assert_eq!(linked.review("").paths(), ["linked.py", "topic.py"]);
    assert_eq!(linked.review("--staged").paths(), ["linked.py"]);

    let bare = Repo::clone_of(&repo, "--bare");
    assert_eq!(bare.review("main...topic").paths(), ["topic.py"]);
    bare.run("review").assert_refused(&["bare", "BASE...HEAD"]);
}

#[test]
fn a_changed_submodule_is_named_and_a_link_is_not_followed() {
    let (repo, other) = (Repo::of(&[]), Repo::of(&[("a.py", FLAW)]));
    repo.git(&format!(
        "-c protocol.file.allow=always submodule add --quiet {} part",
        other.path().display()
    ));
    std::os::unix::fs::symlink(other.0.path("a.py"), repo.0.path("link.py")).unwrap();
    let unstaged = repo.review("");
    for report in [unstaged, repo.after(&[])] {
        assert!(report.paths().is_empty());
        let notes = report.notes();
        assert!(
            notes[0].starts_with("link.py: skipped") && notes[1].contains("submodule"),
            "{notes:?}"
        );
    }
    assert!(repo.review("").notes().is_empty());
}

#[test]
fn a_sparse_checkout_deletes_no_guard_and_line_endings_change_nothing() {
    let view = GUARDED_VIEW.replace("import guard, shell", "import shell\nfrom lib import guard");
    let origin = Repo::of(&[("shell.py", SHELL), ("lib/guard.py", GUARD), ("view.py", &view)]);
    let repo = Repo::clone_of(&origin, "--config core.autocrlf=true");
    assert_eq!(repo.review("").0["change"]["changed_files"], 0);
    for option in ["--no-sparse-index", "--sparse-index"] {
        repo.git(&format!("sparse-checkout set {option} none"));
        assert!(!repo.0.path("lib").exists());
        repo.edit(&[("view.py", &format!("# {option}\r\n{}", view.replace('\n', "\r\n")))]);
        repo.review("").assert_no_difference();
        repo.git("add view.py");
        repo.review("--staged").assert_no_difference();
    }
}

#[test]
fn bad_input_is_answered_with_the_command_that_mends_it() {
    Project::new().run(&["review"]).assert_refused(&["no git repository", "sluice scan"]);
    let repo = parted("");
    repo.run("review mian...HEAD").assert_refused(&["`mian`", "git branch --all"]);
    repo.run("review HEAD~9..HEAD").assert_refused(&["`HEAD~9`", "HEAD^!"]);
    repo.run("review 0123456789abcdef..HEAD")
        .assert_refused(&["git fetch origin 0123456789abcdef"]);
    repo.run("review topic.py").assert_refused(&["sluice scan topic.py"]);
    repo.run("review --deadline=soon").assert_refused(&["seconds"]);
    Repo::clone_of(&repo, "").run("review main...HEAD").assert_refused(&["`origin/main`"]);

    repo.git("config extensions.refStorage reftable");
    repo.run("review").assert_refused(&["git refs migrate"]);
    repo.edit(&[(".git/config", "[core]\n")]);

    repo.git("switch --quiet --orphan other");
    repo.commit(&[]);
    repo.run("review main...other").assert_refused(&["no commit in common", "main..other"]);
}

#[test]
fn a_shallow_clone_is_mended_by_the_command_that_is_named() {
    let origin = parted("");
    let repo = Repo::clone_of(&origin, "--depth=1 --no-single-branch");
    for range in ["origin/main...HEAD", "origin/main", "HEAD~..HEAD", "HEAD^!"] {
        repo.run(&format!("review {range}")).assert_refused(&["shallow", "git fetch --unshallow"]);
    }
    repo.commit(&[("a.py", FLAW)]);
    assert_eq!(repo.review("origin/topic...HEAD").paths(), ["a.py"]);
    repo.git("fetch --quiet --unshallow");
    assert_eq!(repo.review("origin/main...HEAD").paths(), ["a.py", "topic.py"]);
}

#[test]
fn a_missing_object_is_never_taken_for_a_clean_change() {
    for object in ["HEAD:topic.py", "HEAD^{tree}"] {
        let repo = parted("");
        let id = repo.git(&format!("rev-parse {object}"));
        fs::remove_file(repo.0.path(format!(".git/objects/{}/{}", &id[..2], &id[2..]))).unwrap();
        repo.run("review --no-cache main...HEAD").assert_refused(&[&id, "git fsck"]);
    }

    let origin = Repo::of(&[("large", &"a\n".repeat(2000))]);
    origin.git("config uploadpack.allowFilter true");
    origin.git("switch --quiet --create topic");
    origin.commit(&[("a.py", FLAW)]);
    let without_large = Repo::clone_of(&origin, "--bare --filter=blob:limit=1k");
    assert_eq!(without_large.review("main...topic").paths(), ["a.py"]);

    let origin = parted("");
    origin.git("config uploadpack.allowFilter true");
    let partial = Repo::clone_of(&origin, "--filter=blob:none");
    partial
        .run("review HEAD..origin/main")
        .assert_refused(&["partial", "git fetch --refetch --no-filter"]);
    partial.git("fetch --quiet --refetch --no-filter");
    partial.review("HEAD..origin/main");
}
