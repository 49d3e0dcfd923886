//! A scanner as a replay sees it: a command, and a way to read what it reports.

use serde::Deserialize;
use serde_json::Value;
use sluice_report::sarif_reader::{self, Reported, SarifError};

use super::filter::family_named;
use super::{Alert, Verdict};
use crate::Scanner;
use crate::groups::sorted_set;

/// Reads a report. An error makes the change an instrument failure.
pub type Reader = fn(&[u8]) -> Result<Reading, String>;

#[derive(Clone, Debug)]
pub struct Arm {
    pub scanner: Scanner,
    pub read: Reader,
    /// A variable of the scanner's environment that is to name `{cache}`.
    pub cache_variable: Option<&'static str>,
    /// Whatever else decides its results, such as the name of a model.
    pub settings: Vec<String>,
}

impl Arm {
    /// Any scanner that writes SARIF.
    pub fn new(scanner: Scanner) -> Self {
        Self { scanner, read: read_sarif, cache_variable: None, settings: Vec::new() }
    }
}

#[derive(Debug, Default)]
pub struct Reading {
    /// Their paths may start anywhere.
    pub alerts: Vec<Alert>,
    pub scanner: String,
    /// Why the scanner did not finish. That is a failure, unless its deadline had come.
    pub unfinished: Option<String>,
    pub files_read: Option<u64>,
}

/// A result's properties may give its `family`, `verdict` and `confidence`, and a run's `filesRead`.
pub fn read_sarif(bytes: &[u8]) -> Result<Reading, String> {
    let document =
        sarif_reader::parse_json(bytes).map_err(|it| SarifError::from(it).to_string())?;
    let log = sarif_reader::read_document(&document).map_err(|error| error.to_string())?;
    let mut faults = log.issues.iter().filter(|issue| issue.is_failure);
    if let Some(fault) = faults.clone().find(|issue| issue.code != "execution-failed") {
        return Err(fault.message.clone());
    }
    let runs = sarif_reader::items(&document["runs"]).iter();
    let counts = runs.filter_map(|run| run["properties"]["filesRead"].as_u64());
    Ok(Reading {
        alerts: log.results.iter().map(alert).collect(),
        scanner: sorted_set(log.tools.iter().map(ToString::to_string)).join(", "),
        unfinished: faults.next().map(|issue| issue.message.clone()),
        files_read: counts.reduce(u64::saturating_add),
    })
}

fn alert(result: &Reported) -> Alert {
    let steps = result.flows.iter().flatten();
    let mut alert = Alert {
        rule: result.rule_id.clone(),
        path: result.place.path.clone(),
        line: result.place.start_line,
        message: result.message.clone(),
        trace: steps.filter_map(|step| Some((step.path.clone(), step.start_line?))).collect(),
        ..Alert::default().with_cwes(result.cwes.clone())
    };
    alert.judge(&result.properties);
    alert
}

impl Alert {
    /// Takes the `family`, `verdict` and `confidence` of an object, where it has them.
    pub fn judge(&mut self, judgement: &Value) {
        self.verdict = Verdict::deserialize(&judgement["verdict"]).ok();
        self.confidence = judgement["confidence"].as_f64().filter(|it| (0.0..=1.0).contains(it));
        if let Some(Ok(family)) = judgement["family"].as_str().map(family_named) {
            self.families = vec![family];
        }
    }
}
