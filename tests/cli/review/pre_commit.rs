//! The manifest, under the real pre-commit framework.

use std::path::Path;

use super::hook::published;
use super::{Repo, secret};
use crate::support::{PYTHON, Project, Run};

#[test]
#[ignore = "needs pre-commit"]
fn the_framework_stops_a_commit_and_a_push() {
    let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join(".pre-commit-hooks.yaml");
    let source =
        Repo::of(&[(".pre-commit-hooks.yaml", &std::fs::read_to_string(manifest).unwrap())]);
    let settings = format!(
        "repos:\n- repo: {}\n  rev: '{}'\n  hooks: [{{id: sluice-system}}, {{id: sluice-push-system}}]\n",
        source.path().display(),
        source.git("rev-parse HEAD")
    );
    let ((repo, _remote), home) = (published(""), Project::new());
    let programs = Path::new(env!("CARGO_BIN_EXE_sluice")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let run = |line: &str| {
        Run::of(Repo::command(&repo.path(), line).env("PATH", &path).env("HOME", home.path("")))
    };
    let assert_stopped = |line: &str, place: &str| {
        let run = run(line);
        run.assert_status(1);
        assert!((run.stdout.clone() + &run.stderr).contains(place), "{}{}", run.stdout, run.stderr);
    };
    repo.commit(&[(".pre-commit-config.yaml", &settings)]);
    run("pre-commit install --hook-type=pre-commit --hook-type=pre-push").assert_status(0);
    run("git push").assert_status(0);

    repo.edit(&[("new.py", PYTHON.code), ("a.yml", &secret(1))]);
    repo.git("add --all");
    assert_stopped("git commit --message=a", "new.py:4");
    run("git commit --no-verify --message=a").assert_status(0);
    repo.git("rm --quiet new.py a.yml");
    run("git commit --message=a").assert_status(0);
    assert_stopped("git push", "a.yml:1");

    let empty = Repo::empty("--bare");
    repo.git(&format!("remote add empty {}", empty.path().display()));
    assert_stopped("git push empty main", "old.py:4");

    // Installed the other way round, sluice's own hook keeps the framework's.
    repo.run("hook install --fail-on never").assert_status(0);
    assert_stopped("git push", "sluice (push)");
}
