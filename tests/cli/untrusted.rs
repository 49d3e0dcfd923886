//! The code under review is untrusted. These are the promises that span the commands.
//!
//! The others are tested beside their commands: settings, verdicts and suppressions in a review
//! (`review/changes.rs`, `triage/review.rs`), links (`paths.rs`), archives (`eval/downloads.rs`),
//! secrets in reports, prompts and drafts (`secrets.rs`, `triage/prompts.rs`, `fix/drafts.rs`), and
//! markup (`html.rs`, `forges.rs`).

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use sluice_stand_in::{Reply, StandIn};

use crate::review::Repo;
use crate::secrets::{FORMATS, token};
use crate::support::{PYTHON, Project, Run, sluice};

/// Those that only read. They expect `app.py`, staged and not committed.
const READERS: [&str; 6] = [
    "scan --min-confidence=low --format=html",
    "review --format=sarif",
    "review --staged",
    "context app.py:4 --similar=1",
    "controls",
    "rules",
];

fn staged(committed: &[(&str, &str)]) -> Repo {
    let repo = Repo::of(committed);
    repo.0.write("app.py", PYTHON.code);
    repo.git("add app.py");
    repo
}

fn command(repo: &Repo, line: &str) -> Command {
    let mut command = sluice(&repo.0.path(""));
    command.args(line.split(' ')).env("SLUICE_CACHE_MB", "0");
    command
}

#[track_caller]
fn succeed(command: &mut Command) -> String {
    let run = Run::of(command);
    assert!(run.status < 2, "{command:?}: {}", run.stderr);
    run.stdout + &run.stderr
}

#[test]
fn no_code_build_script_or_setting_of_git_is_run() {
    let traps = Project::new();
    let (trap, mark) = (traps.path("trap"), traps.path("ran"));
    traps.write("trap", format!("#!/bin/sh\necho \"$0\" >> '{}'\n", mark.display()));
    fs::set_permissions(&trap, fs::Permissions::from_mode(0o755)).unwrap();
    for program in "git sh python python3 node npm java mvn go php cargo rustc cc make".split(' ') {
        symlink(&trap, traps.path(program)).unwrap();
    }
    let trap = trap.to_str().unwrap();
    let repo = staged(&[
        ("setup.py", &format!("import os\nos.system('{trap}')\n")),
        ("package.json", &format!(r#"{{"scripts": {{"prepare": "{trap}"}}}}"#)),
        ("next.config.js", &format!("require('child_process').execSync('{trap}');\n")),
        ("Cargo.toml", "[package]\nname = \"a\"\n"),
        (
            "build.rs",
            &format!("fn main() {{ std::process::Command::new(\"{trap}\").status(); }}\n"),
        ),
        ("main.go", &format!("package main\n//go:generate {trap}\n")),
        (".gitattributes", "* filter=trap diff=trap\n"),
    ]);
    let settings = "core.fsmonitor core.pager core.sshCommand diff.external diff.trap.textconv \
        filter.trap.clean filter.trap.smudge filter.trap.process";
    settings.split(' ').for_each(|key| _ = repo.git(&format!("config {key} {trap}")));
    repo.0.write("setup.py", "# Changed, so that it has to be compared.\n");

    for line in READERS {
        succeed(command(&repo, line).env("PATH", traps.path("")));
        assert_eq!(fs::read_to_string(&mark).ok(), None, "{line}");
    }
    repo.git("ls-files");
    assert!(mark.exists(), "git itself would have run the trap");
}

#[test]
fn the_projects_settings_can_name_no_command_endpoint_or_key() {
    let keys = "with lint test import output fix.test fix.lint scanners.semgrep llm.key llm.url \
        forge.url cache-dir python.command";
    for key in keys.split(' ') {
        let project = Project::new().with("sluice.toml", format!("{key} = \"x\"\n"));
        project.run(&["scan"]).assert_refused(&["unknown field"]);
    }
}

#[test]
fn nothing_is_sent_unless_a_stage_is_asked_for() {
    let server = StandIn::always(Reply::text(""));
    let repo = staged(&[("README", "a\n")]);
    for line in READERS {
        succeed(command(&repo, line).envs(server.environment()));
        assert!(server.requests().is_empty(), "{line}");
    }
    let variables = server.environment().map(|(name, value)| format!("{name}={value}\n"));
    repo.0.write(".env", variables.concat());
    succeed(&mut command(&repo, "scan --triage"));
    assert!(server.requests().is_empty(), "the project's own .env named the endpoint");

    succeed(command(&repo, "scan --triage").envs(server.environment()));
    assert!(!server.requests().is_empty());
}

#[test]
fn no_name_or_line_acts_on_a_terminal() {
    const ACTIVE: &str = "\u{1b}]0;title\u{7}\u{9b}2J\u{202e}";
    let repo = staged(&[("README", "a\n")]);
    let code = PYTHON.code.replace("'])", &format!("'] + '{ACTIVE}')"));
    repo.0.write("app.py", &code);
    repo.0.write(format!("{ACTIVE}.py"), code + &format!("# sluice: ignore[{ACTIVE}] x\ndef (:\n"));
    repo.git("add --all");
    let formats = FORMATS.iter().filter(|it| !["json", "sarif", "gitlab"].contains(it));
    let scans = formats.map(|format| format!("scan --format={format}"));
    for line in scans.chain(READERS.map(String::from)).chain(["fix".into()]) {
        let printed = succeed(&mut command(&repo, &line.replace(" --format=sarif", "")));
        assert!(
            !printed.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']),
            "{line}: {printed:?}"
        );
    }
    repo.0.write("sluice.toml", "\"\\u001b[2J\" = 1\n");
    let refusal = Run::of(&mut command(&repo, "scan"));
    assert!(refusal.status == 2 && !refusal.stderr.contains('\u{1b}'), "{:?}", refusal.stderr);
}

#[test]
fn no_command_prints_a_secret_nor_does_an_error() {
    let secret = token(7);
    let repo = staged(&[("README", "a\n")]);
    repo.0.write("app.py", PYTHON.code.replace("'])", &format!("'] + '{secret}')")));
    repo.git("add app.py");
    for line in READERS.into_iter().chain(["fix"]) {
        let printed = succeed(&mut command(&repo, line));
        assert!(!printed.contains(&secret[8..]), "{line}: {printed}");
    }
    for settings in
        ["key = \"SECRET\"", "key = SECRET", "fail-on = \"SECRET\"", "exclude = \"SECRET\""]
    {
        repo.0.write("sluice.toml", settings.replace("SECRET", &secret));
        let refusal = Run::of(&mut command(&repo, "scan"));
        assert!(
            refusal.status == 2 && !refusal.stderr.contains(&secret[8..]),
            "{}",
            refusal.stderr
        );
    }
}
