//! The scratch directory, repositories and servers in which a page's commands run.

use std::process::Command;
use std::{env, fs};

use serde_json::json;
use sluice_stand_in::{Reply, Request, StandIn};

use super::checkout;
use super::page::{Page, Step};
use crate::fix::forge::{Forge, TOKEN};
use crate::support::{Project, Run, isolate};

/// The addresses that the manual gives as examples, whose places the stand-ins take.
const MODEL_URL: &str = "http://localhost:8080/v1";
const FORGE_URL: &str = "https://git.example.org";
/// A command with one of these asks a language model.
const ASKING: [&str; 3] = ["triage", "--hunt", "push verify"];

pub struct Scene {
    home: Project,
    model: StandIn,
    forge: Forge,
    script: String,
    steps: usize,
}

/// The script in `scenes/` that a page starts from.
pub fn name_for(page: &Page) -> &'static str {
    match page.path.trim_start_matches("docs/") {
        "README.md" | "install.md" | "quickstart.md" | "contributing.md" => "checkout",
        "accuracy.md" | "python.md" => "benchmarks",
        path if path.contains("eval") => "benchmarks",
        _ => "shop",
    }
}

pub fn asks_a_model(step: &Step) -> bool {
    ASKING.iter().any(|word| step.command.contains(word))
}

impl Scene {
    pub fn new(name: &str) -> Self {
        let home = Project::new();
        let forge = Forge::start("gitea", home.path("origin.git"));
        let mut scene =
            Self { home, model: StandIn::start(answer), forge, script: String::new(), steps: 0 };
        scene.prepare("git");
        scene.prepare(name);
        scene
    }

    /// Adds a script of `scenes/`, which ends the run if it fails.
    pub fn prepare(&mut self, name: &str) {
        self.script +=
            &format!("set -e; . \"$CHECKOUT/tests/cli/docs/scenes/{name}.sh\"; set +e\n");
    }

    pub fn save(&mut self, path: &str, text: &str) {
        let [path, text] = [path, text].map(|it| shlex::try_quote(it).unwrap());
        self.script += &format!("mkdir -p \"$(dirname {path})\" && printf %s {text} >{path}\n");
    }

    /// One shell runs all the steps, so `cd` and `export` last.
    pub fn add(&mut self, step: &Step) {
        let elsewhere = step.command.replace(MODEL_URL, "").replace(FORGE_URL, "");
        let is_local = !elsewhere.contains("://") || elsewhere.starts_with("git config");
        assert!(is_local, "no stand-in has the address in `{}`", step.command);
        let command = step
            .command
            .replace(MODEL_URL, &self.model.url())
            .replace(FORGE_URL, &self.forge.url());
        let number = self.steps;
        self.script +=
            &format!("{{ {command}\n}} >~/{number}.output 2>&1; echo $? >~/{number}.status\n");
        self.steps += 1;
    }

    /// The exit status and the output of each step.
    pub fn run(&self, with_model: bool) -> Vec<(i32, String)> {
        self.home.write("script.sh", &self.script);
        let mut shell = if self.script.contains("sbatch") {
            let mut wrapper = Command::new(checkout().join(".ci/with-slurm"));
            wrapper.args(["timeout", "600", "sh"]);
            wrapper
        } else {
            Command::new("sh")
        };
        let binaries = env!("CARGO_BIN_EXE_sluice").rsplit_once('/').unwrap().0;
        isolate(shell.arg("script.sh"), &self.home.path(""))
            .env("PATH", format!("{binaries}:{}", env::var("PATH").unwrap()))
            .env("HOME", self.home.path(""))
            .env("CHECKOUT", checkout())
            .env("SLUICE_FORGE_TOKEN", TOKEN)
            // A shared cache would answer for the model.
            .env_remove("SLUICE_CACHE_DIR");
        if with_model {
            shell.envs(self.model.environment());
        }
        Run::of(&mut shell).assert_status(0);
        let read = |name: String| fs::read_to_string(self.home.path(name)).unwrap();
        let outcome = |number| {
            let status = read(format!("{number}.status")).trim().parse().unwrap();
            (status, read(format!("{number}.output")))
        };
        (0..self.steps).map(outcome).collect()
    }

    pub fn model_was_asked(&self) -> bool {
        !self.model.requests().is_empty()
    }

    pub fn has_draft(&self) -> bool {
        !self.forge.state().pulls.is_empty()
    }
}

/// It accepts every label, suspects nothing and doubts every finding.
fn answer(request: &Request) -> Reply {
    let keys = &request.body["response_format"]["json_schema"]["schema"]["properties"];
    let is_asked = |key| keys.get(key).is_some();
    Reply::answer(if is_asked("entry_point") {
        json!({
            "entry_point": "GET /ping", "vulnerable_pre_fix": true, "fix_addresses_it": true,
            "reachable_in_repo": true, "advisory_cited": false, "confidence": 0.9,
        })
    } else if is_asked("tool") {
        json!({ "tool": "search", "path": "", "line": 1, "text": "request" })
    } else if is_asked("suspicions") {
        json!({ "suspicions": [] })
    } else {
        let prompt = request.prompt();
        let code = prompt.lines().filter_map(|line| line.split_once("| "));
        let numbered = code.filter(|(number, _)| number.trim().parse::<u32>().is_ok());
        let quote = numbered.map(|(_, code)| code.trim()).max_by_key(|code| code.len());
        json!({
            "reachable": true, "sanitized": true, "quote": quote, "reason": "It may be checked.",
            "verdict": "refute", "confidence": 0.5,
        })
    })
}
