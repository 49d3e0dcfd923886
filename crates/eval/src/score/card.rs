//! The scorecard's numbers. These types are the JSON format.

use serde::{Deserialize, Serialize};

use super::{Equivalence, Imported, TriageCard};
use crate::files::Version;
use crate::matching::{Counts, Status};
use crate::render::{Cell, Table};
use crate::runner::Cost;
use crate::statistics::Proportion;
use crate::validate::Tally;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Scorecard {
    pub schema_version: Version,
    pub tools: Vec<ToolCard>,
    pub imported: Vec<Imported>,
    pub equivalence: Option<Equivalence>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolCard {
    pub tool: String,
    /// What is measured: always `system`, the whole tool as it was run.
    pub unit: String,
    /// Who measured it.
    pub source: String,
    pub harness_version: String,
    /// Names and versions, as the SARIF gives them.
    pub scanners: Vec<String>,
    pub benchmarks: Vec<BenchmarkCard>,
    /// Over the four CWEs that most benchmarks share; absent if fewer than two have them.
    pub combined: Option<Row>,
    pub cwes: Vec<Row>,
    pub cases: Vec<CaseOutcome>,
}

impl ToolCard {
    pub fn benchmark(&self, key: &str) -> Option<&BenchmarkCard> {
        self.benchmarks.iter().find(|card| card.key == key)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BenchmarkCard {
    pub key: String,
    pub listed: usize,
    #[serde(flatten)]
    pub figures: Figures,
    /// TPR − FPR, averaged as the benchmark prescribes; absent without both real tasks and traps.
    pub score: Option<f64>,
    pub metrics: Vec<Metric>,
    pub tables: Vec<Table>,
    pub points: Vec<RocPoint>,
    /// Findings of a whole-corpus scan that are in no task's files.
    pub shared_findings: usize,
    /// Scored tasks whose scan came with warnings, such as files left out.
    pub tasks_with_warnings: usize,
    /// Absent unless `run` made the scans.
    pub cost: Option<Cost>,
    pub scans: usize,
    /// Absent unless the findings went through triage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub triage: Option<TriageCard>,
    /// Absent unless `exploit` judged the present findings of every scored task.
    pub validation: Option<Tally>,
    /// Absent unless a proof ran.
    pub confirmed_precision: Option<Proportion>,
    pub provenance: Provenance,
}

impl BenchmarkCard {
    /// One of the benchmark's own metrics, if it was measured.
    pub fn metric(&self, id: &str) -> Option<f64> {
        self.metrics.iter().find(|metric| metric.id == id)?.value.number()
    }
}

/// Over scored tasks only.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Figures {
    pub scored: usize,
    pub counts: Counts,
    pub recall: Option<Proportion>,
    pub precision: Option<Proportion>,
    pub f1: Option<f64>,
    pub false_positive_rate: Option<Proportion>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub benchmarks: Vec<String>,
    /// It has one benchmark, or an equivalence report covers all that it has.
    pub comparable: bool,
    #[serde(flatten)]
    pub figures: Figures,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provenance {
    /// Absent for a corpus that `download` did not bring.
    pub corpus_revision: Option<String>,
    pub labels_sha256: String,
    /// Of the trees that `run` gave the scanner.
    pub source_sha256: Option<String>,
    pub commands: Vec<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CaseOutcome {
    pub task_id: String,
    pub benchmark: String,
    pub status: Status,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The units found: regions by their ids, or else the task itself as an empty id.
    pub found: Vec<String>,
    /// Code that is labelled safe was reported.
    pub false_alarm: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix_recognised: Option<bool>,
}

/// What a benchmark adds to the common figures.
#[derive(Clone, Debug, Default)]
pub struct Details {
    /// One with the id `score` takes the place of the pooled TPR − FPR.
    pub metrics: Vec<Metric>,
    pub tables: Vec<Table>,
    pub points: Vec<RocPoint>,
}

impl Details {
    pub fn of(metrics: Vec<Metric>) -> Self {
        Self { metrics, ..Self::default() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Metric {
    pub id: String,
    pub name: String,
    pub value: Cell,
}

impl Metric {
    pub fn new(id: &str, name: &str, value: impl Into<Cell>) -> Self {
        Self { id: id.to_owned(), name: name.to_owned(), value: value.into() }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RocPoint {
    pub label: String,
    pub tpr: Proportion,
    pub fpr: Proportion,
}
