//! `sluice fix`: the gates, a stand-in model, and stand-in forges with a real repository.

mod applying;
mod drafts;
pub mod forge;
mod gates;
mod model;
mod sarif;

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::support::{Project, Run, sluice};

/// A program with one flaw that has an exact fix, and the same with that fix.
const UNCHECKED: &str =
    "import requests\ndef get(url):\n    return requests.get(url, verify=False)\n";
const CHECKED: &str = "import requests\ndef get(url):\n    return requests.get(url, verify=True)\n";

/// With the developer's `PATH`, which gate commands need, and no other setting.
fn command(project: &Project, arguments: &[&str]) -> Command {
    let mut command = sluice(&project.path(""));
    command.arg("fix").args(arguments).env("PATH", std::env::var_os("PATH").unwrap());
    command.env("GIT_CONFIG_NOSYSTEM", "1");
    command
}

#[track_caller]
fn fix(project: &Project, arguments: &[&str]) -> Fixes {
    Fixes::of(&mut command(project, arguments))
}

fn read(project: &Project, path: &str) -> String {
    fs::read_to_string(project.path(path)).unwrap()
}

/// The JSON form.
struct Fixes(Value);

impl Fixes {
    #[track_caller]
    fn of(command: &mut Command) -> Self {
        let run = Run::of(command.arg("--format=json"));
        assert!(run.status < 2, "{}", run.stderr);
        Self(run.json())
    }

    /// The text at a JSON pointer in each fix.
    #[track_caller]
    fn each(&self, pointer: &str) -> Vec<&str> {
        let fixes = self.0["fixes"].as_array().unwrap().iter();
        fixes.map(|fix| fix.pointer(pointer).unwrap().as_str().unwrap_or_default()).collect()
    }

    /// Of the only fix.
    #[track_caller]
    fn only(&self, pointer: &str) -> &str {
        let all = self.each(pointer);
        assert_eq!(all.len(), 1, "{:#}", self.0);
        all[0]
    }

    #[track_caller]
    fn gates(&self) -> [&str; 4] {
        ["parse", "lint", "rescan", "tests"].map(|gate| self.only(&format!("/gates/{gate}/result")))
    }
}
