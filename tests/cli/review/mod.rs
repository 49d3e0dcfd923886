//! `sluice review` and the hook, in repositories that real git makes.

mod changes;
mod checks;
mod formats;
mod hook;
mod hunt;
mod pre_commit;
mod properties;
mod routes;
mod states;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Project, Report, Run, isolate, sluice};

/// Its sink, on line 3, is reached from nowhere.
const SHELL: &str = "import os\ndef run(name):\n    os.system('ls ' + name)\n";
/// Lets only known names through.
const GUARD: &str =
    "def check(name):\n    if name not in ('a', 'b'):\n        raise ValueError()\n";
const NO_GUARD: &str = "def check(name):\n    if name is None:\n        raise ValueError()\n";
/// Hands a checked name to [`SHELL`].
const GUARDED_VIEW: &str = "from flask import request\nimport guard, shell\ndef view():\n    \
    name = request.args['n']\n    guard.check(name)\n    shell.run(name)\n";

/// Hands a parameter of the request to [`SHELL`], on line 4.
fn view(parameter: &str) -> String {
    format!(
        "from flask import request\nimport shell\ndef view():\n    shell.run(request.args['{parameter}'])\n"
    )
}

fn secret(seed: u64) -> String {
    format!("deploy: {}\n", crate::secrets::token(seed))
}

pub struct Repo(pub Project);

impl Repo {
    /// On the branch `main`, with no commit.
    pub fn empty(options: &str) -> Self {
        let repo = Self(Project::new());
        repo.git(&format!("init --quiet --initial-branch=main {options}"));
        repo
    }

    /// With one commit.
    pub fn of(files: &[(&str, &str)]) -> Self {
        let repo = Self::empty("");
        repo.commit(files);
        repo
    }

    fn clone_of(origin: &Self, options: &str) -> Self {
        let repo = Self(Project::new());
        repo.git(&format!("clone --quiet {options} file://{} .", origin.path().display()));
        repo
    }

    fn path(&self) -> std::path::PathBuf {
        self.0.path("")
    }

    /// A program that runs with none of the developer's settings.
    fn command(directory: &Path, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(&words[0]);
        isolate(&mut command, directory).args(&words[1..]);
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("GIT_CONFIG_NOSYSTEM", "1");
        for role in ["AUTHOR", "COMMITTER"] {
            command
                .env(format!("GIT_{role}_NAME"), "a")
                .env(format!("GIT_{role}_EMAIL"), "a@example.org");
        }
        command
    }

    fn try_git(&self, line: &str) -> Run {
        Run::of(&mut Self::command(&self.path(), &format!("git {line}")))
    }

    #[track_caller]
    pub fn git(&self, line: &str) -> String {
        let run = self.try_git(line);
        run.assert_status(0);
        run.stdout.trim().to_owned()
    }

    /// A file with no text is deleted.
    fn edit(&self, files: &[(&str, &str)]) {
        for (path, text) in files {
            match *text {
                "" => std::fs::remove_file(self.0.path(path)).unwrap(),
                text => self.0.write(path, text),
            }
        }
    }

    pub fn commit(&self, files: &[(&str, &str)]) -> String {
        self.edit(files);
        self.git("add --all");
        self.git("commit --quiet --allow-empty --message=a");
        self.git("rev-parse HEAD")
    }

    fn run(&self, line: &str) -> Run {
        let mut command = sluice(&self.path());
        command.args(shlex::split(line).unwrap()).env("PATH", std::env::var_os("PATH").unwrap());
        Run::of(command.env("GIT_CONFIG_NOSYSTEM", "1"))
    }

    #[track_caller]
    fn review(&self, arguments: &str) -> Report {
        let run = self.run(&format!("review --format=json {arguments}"));
        assert!(run.status < 2, "{}", run.stderr);
        let report = Report(run.json());
        run.assert_status(i32::from(!report.findings().is_empty()));
        report
    }

    /// The review of one more commit.
    #[track_caller]
    fn after(&self, files: &[(&str, &str)]) -> Report {
        self.commit(files);
        self.review("HEAD~..HEAD")
    }
}

fn place(at: &Value) -> String {
    format!("{}:{}", at["path"].as_str().unwrap(), at["line"])
}

impl Report {
    /// Each finding's, as `path:line`.
    pub fn places(&self) -> Vec<String> {
        self.findings().iter().map(|found| place(&found["location"])).collect()
    }

    /// The same for a list at a JSON pointer.
    pub fn places_at(&self, pointer: &str) -> Vec<String> {
        self.0.pointer(pointer).unwrap().as_array().unwrap().iter().map(place).collect()
    }

    /// Nothing is new, and nothing is fixed.
    #[track_caller]
    pub fn assert_no_difference(&self) {
        for pointer in ["/findings", "/change/fixed", "/change/unrelated"] {
            assert_eq!(self.0.pointer(pointer).unwrap(), &Value::Array(vec![]), "{pointer}");
        }
    }
}
