//! sluice's own arms: their commands, and how their reports are read.

use std::time::Duration;

use anyhow::Context;
use serde_json::Value;
use sluice::eval::Scanner;
use sluice::eval::push::{Alert, Arm, Reader, Reading, read_sarif};
use sluice::llm::{Endpoint, Limits};

/// Less than it takes to start.
pub const LEAST_TIME: Duration = Duration::from_millis(2);

const REVIEW: &str =
    "sluice review {range} --deadline {deadline} --fail-on never --output {output}";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Preset {
    /// `sluice review`, as the pre-push hook runs it
    Hook,
    /// `sluice scan` of the head, with no regard to the diff
    Scan,
    /// Every suspicion of `sluice review --hunt`
    Hunter,
    /// The hunter's suspicions that its second call finds vulnerable
    HunterFiltered,
    /// Semgrep on the changed files; add `-- --config RULES`
    Semgrep,
}

impl Preset {
    pub fn asks_a_model(self) -> bool {
        matches!(self, Self::Hunter | Self::HunterFiltered)
    }

    pub fn arm(self) -> anyhow::Result<Arm> {
        let (line, read): (String, Reader) = match self {
            Self::Semgrep => {
                return Ok(Arm::new(Scanner::preset("semgrep")?.with_source("{changed_tree}")));
            }
            Self::Hook => (format!("{REVIEW} --format sarif"), read_review),
            Self::Scan => (
                "sluice scan --format sarif --fail-on never --output {output} {source}".to_owned(),
                read_sarif,
            ),
            Self::Hunter | Self::HunterFiltered => {
                (format!("{REVIEW} --format json --hunt"), read_hunt)
            }
        };
        let mut scanner = Scanner::command(&line)?.with_program(&std::env::current_exe()?);
        scanner.languages = Scanner::preset("sluice")?.languages;
        if self.asks_a_model() {
            Endpoint::from_env().and(Limits::from_env()).context("there is no model to measure")?;
        }
        // `-- --triage` makes any of them depend on the model.
        let model = Endpoint::from_env().ok().map(|endpoint| endpoint.model().to_owned());
        let settings = model.into_iter().collect();
        Ok(Arm { scanner, read, cache_variable: Some("SLUICE_CACHE_DIR"), settings })
    }
}

fn read_review(report: &[u8]) -> Result<Reading, String> {
    let document: Value = serde_json::from_slice(report).unwrap_or_default();
    let files_read = document["runs"][0]["properties"]["change"]["changed_files"].as_u64();
    Ok(Reading { files_read, ..read_sarif(report)? })
}

/// SARIF has only the suspicions that passed the hunter's own filters.
fn read_hunt(report: &[u8]) -> Result<Reading, String> {
    let document: Value = serde_json::from_slice(report).map_err(|error| error.to_string())?;
    let hunt = &document["hunt"];
    let list = |key: &str| sluice::report::sarif_reader::items(&hunt[key]).iter();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let alert = |suspicion: &Value| {
        let mut alert = Alert {
            rule: text(&suspicion["kind"]),
            path: text(&suspicion["path"]),
            line: suspicion["line"].as_u64().and_then(|line| line.try_into().ok()),
            message: text(&suspicion["title"]),
            ..Alert::default()
        };
        alert.judge(&suspicion["sorting"]);
        alert
    };
    let unexplored = list("explorations").map(|place| &place["failure"]);
    let unsorted =
        list("suspicions").filter(|it| it["dropped"] == "unsorted").map(|it| &it["detail"]);
    let failure = list("failures").chain(unexplored).chain(unsorted).find_map(Value::as_str);
    let failure = failure.or(hunt.is_null().then_some("it did not begin"));
    Ok(Reading {
        alerts: list("suspicions").map(alert).collect(),
        scanner: format!(
            "{} {}",
            text(&document["tool"]["name"]),
            text(&document["tool"]["version"])
        ),
        unfinished: failure.map(|why| format!("the hunt failed: {why}")),
        files_read: document["change"]["changed_files"].as_u64(),
    })
}
