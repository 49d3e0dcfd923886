//! `--pr`, with a real bare repository as the remote.

use std::fs;
use std::process::Command;

use super::forge::{Forge, KINDS, Pull, TOKEN};
use super::{CHECKED, Fixes, UNCHECKED, command, read};
use crate::review::Repo;
use crate::secrets::token;
use crate::support::{Run, assert_has};

struct Setup {
    repo: Repo,
    bare: Repo,
    forge: Forge,
}

impl Setup {
    fn new(kind: &'static str) -> Self {
        let (repo, bare) = (Repo::of(&[("app.py", UNCHECKED)]), Repo::empty("--bare"));
        repo.git(&format!("remote add origin {}", bare.0.path("").display()));
        repo.git("push --quiet origin main");
        Self { forge: Forge::start(kind, bare.0.path("")), repo, bare }
    }

    fn command(&self, test: &str) -> Command {
        let mut command =
            command(&self.repo.0, &["--pr", "--lint=true", "--test", test, "--repo=team/shop"]);
        command.args(["--forge", self.forge.kind, "--forge-url", &self.forge.url()]);
        command.env("SLUICE_FORGE_TOKEN", TOKEN);
        command
    }

    fn run(&self) -> Run {
        Run::of(&mut self.command("true"))
    }

    /// What became of the draft.
    #[track_caller]
    fn state(&self) -> String {
        Fixes::of(&mut self.command("true")).0["draft"]["state"].as_str().unwrap().to_owned()
    }

    fn push(&self, files: &[(&str, &str)]) {
        self.repo.commit(files);
        self.repo.git("push --quiet origin main");
    }

    fn branches(&self) -> String {
        self.bare.git("for-each-ref")
    }

    fn branch(&self) -> String {
        self.forge.state().pulls.last().unwrap().head.clone()
    }
}

#[test]
fn a_draft_is_opened_once_and_kept_up_to_date() {
    for kind in KINDS {
        let setup = Setup::new(kind);
        let planned =
            Fixes::of(setup.command("true").arg("--dry-run")).0["draft"]["branch"].clone();
        let (head, base) = (planned.as_str().unwrap().to_owned(), "main".to_owned());
        setup.forge.state().pulls.push(Pull { head, base, is_from_fork: true, ..Pull::default() });

        let run = setup.run();
        run.assert_status(0);
        assert_has(&run.stdout, &["Opened a draft", "https://forge.example/team/shop/2"]);
        let pull = setup.forge.state().pulls[1].clone();
        assert!(pull.is_draft && pull.base == "main", "{pull:?}");
        assert_has(
            &pull.body,
            &["tls-check-disabled", "app.py:3", "| lint | passed", "| tests | passed", "a person"],
        );
        assert_eq!(setup.bare.git(&format!("show {}:app.py", pull.head)), CHECKED.trim());

        let branches = setup.branches();
        assert_eq!((setup.state(), setup.branches()), ("unchanged".into(), branches));
        setup.push(&[("more.py", UNCHECKED)]);
        assert_eq!(setup.state(), "updated");
        assert_eq!(
            setup.bare.git(&format!("diff --name-only main {}", pull.head)),
            "app.py\nmore.py"
        );
        let pulls = setup.forge.state().pulls.clone();
        assert!(pulls.len() == 2 && pulls[1].is_draft && pulls[1].body.contains("more.py:3"));
    }
}

#[test]
fn the_commit_is_verified_and_the_checkout_is_left_alone() {
    let setup = Setup::new("github");
    let Repo(project) = &setup.repo;
    project.write("gone.txt", "committed");
    setup.repo.git("add gone.txt");
    setup.repo.git("update-index --chmod=+x app.py");
    setup.repo.git("commit --quiet --message=a");
    setup.repo.git("push --quiet origin main");
    fs::remove_file(project.path("gone.txt")).unwrap();
    project.write("app.py", "staged = 1\n");
    setup.repo.git("add app.py");
    project.write("untracked.py", UNCHECKED);
    let local = || {
        (
            fs::read(project.path(".git/index")).unwrap(),
            setup.repo.git("branch --verbose"),
            read(project, "app.py"),
        )
    };
    let before = local();

    let test = "grep -q verify=True app.py && test -e gone.txt && test ! -e untracked.py";
    Run::of(&mut setup.command(test)).assert_status(0);
    assert!(local() == before);
    let changes = setup.bare.git(&format!("diff --raw main {}", setup.branch()));
    assert!(changes.starts_with(":100755 100755") && changes.lines().count() == 1, "{changes}");
}

#[test]
fn a_dry_run_and_a_failed_gate_reach_nobody() {
    let setup = Setup::new("gitlab");
    let branches = setup.branches();
    let dry = Run::of(setup.command("true").arg("--dry-run").env_remove("SLUICE_FORGE_TOKEN"));
    assert_has(
        &dry.stdout,
        &["into main: Fix tls-check-disabled", "| rescan | passed", "Nothing was pushed"],
    );
    Run::of(&mut setup.command("grep -q False app.py")).assert_status(1);
    assert_eq!((setup.branches(), setup.forge.state().calls), (branches, 0));
}

#[test]
fn no_ready_request_is_left_where_drafts_are_refused() {
    for (kind, complaint) in KINDS.into_iter().zip(["No drafts", "closed again", "closed again"]) {
        let setup = Setup::new(kind);
        setup.forge.state().has_no_drafts = true;
        setup.run().assert_refused(&[complaint]);
        assert!(setup.forge.state().pulls.iter().all(|pull| pull.is_closed));
    }
}

#[test]
fn what_people_have_done_is_not_overwritten_or_published() {
    let setup = Setup::new("gitea");
    setup.run().assert_status(0);
    setup.repo.commit(&[("private.txt", "1")]);
    setup.run().assert_refused(&["push them first"]);
    setup.push(&[]);

    setup.forge.state().pulls[0].is_draft = false;
    setup.run().assert_refused(&["marked ready"]);
    setup.forge.state().pulls[0].is_draft = true;
    setup.repo.git(&format!("push --quiet --force origin main:{}", setup.branch()));
    let branches = setup.branches();
    setup.run().assert_refused(&["someone else's work"]);
    Run::of(setup.command("true").arg("--branch=main")).assert_refused(&["never pushed there"]);
    assert_eq!(setup.branches(), branches);
}

#[test]
fn a_token_is_not_shown_and_follows_no_redirect() {
    let setup = Setup::new("github");
    let wrong = Run::of(setup.command("true").env("SLUICE_FORGE_TOKEN", "another-t0ken"));
    wrong.assert_refused(&["HTTP 403", "Bearer ****"]);
    assert!(!(wrong.stdout + &wrong.stderr).contains("another-t0ken"));
    let mut foreign = setup.command("true");
    Run::of(foreign.env_remove("SLUICE_FORGE_TOKEN").env("GITLAB_TOKEN", TOKEN))
        .assert_refused(&["GITHUB_TOKEN"]);

    let elsewhere = Forge::start("github", setup.bare.0.path(""));
    setup.forge.state().moved_to = Some(elsewhere.url());
    setup.run().assert_refused(&["redirects"]);
    assert_eq!(elsewhere.state().calls, 0);
}

#[test]
fn source_text_stays_text_and_secrets_stay_masked() {
    let setup = Setup::new("gitlab");
    let code = UNCHECKED.replace("False)", "False)  # `` <img src=x> @team");
    setup.push(&[("a`\n/merge.py", &code), ("keys.py", &format!("API_TOKEN = '{}'\n", token(5)))]);
    setup.run().assert_status(0);
    let body = setup.forge.state().pulls[0].body.clone();
    assert_has(
        &body,
        &["``` return requests.get(url, verify=False)  # `` <img src=x> @team ```", "'****"],
    );
    assert!(!body.contains("\n/") && !body.contains(&token(5)[8..20]), "{body}");
}
