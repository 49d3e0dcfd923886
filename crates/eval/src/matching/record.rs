//! The matched record: one task's findings, each in exactly one class.

use std::iter::Sum;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sluice_report::sarif_reader::Reported;

use super::{Nearby, targets};
use crate::Result;
use crate::files::Version;
use crate::statistics::Proportion;
use crate::task::Task;
use crate::weakness::{self, Cwe};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Matched {
    pub schema_version: Version,
    pub task_id: String,
    pub benchmark: String,
    pub tool: String,
    /// A digest of the labels that this was matched against.
    pub labels: String,
    pub status: Status,
    /// Why the task is not scored.
    pub reason: Option<String>,
    pub fp_trap: bool,
    pub ground_truth_incomplete: bool,
    pub excluded: bool,
    pub run_failed: bool,
    /// For a task without a labelled place: some finding has its CWE.
    pub detected_cwe_only: bool,
    /// Some finding has its CWE and is in a labelled file, on whatever line.
    pub detected_in_file: bool,
    pub findings: Vec<Finding>,
    /// What the scanner's triage took out. No count of this record includes them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dismissed: Vec<Finding>,
    pub tp: Vec<Finding>,
    pub fp: Vec<Finding>,
    /// The ids of the required places that were hit.
    pub found: Vec<String>,
    /// The required places that were not.
    #[serde(rename = "fn")]
    pub missed: Vec<Value>,
    pub counts: Counts,
    /// Absent unless the flaw was found and the fixed tree has a result.
    pub fix_recognised: Option<bool>,
    pub nearby: Option<Nearby>,
    pub pr: Option<PullRequest>,
    /// The name and version in the SARIF.
    pub scanner: String,
    pub scanner_warnings: usize,
    /// Findings of the same whole-corpus scan that are in no task's files.
    pub shared_findings: usize,
}

impl Matched {
    pub(super) fn empty(task: &Task, tool: &str) -> Result<Self> {
        let exclusion = targets::exclusion(task);
        Ok(Self {
            task_id: task.task_id.clone(),
            benchmark: task.benchmark.clone(),
            tool: tool.to_owned(),
            labels: task.labels_digest()?,
            status: if exclusion.is_some() { Status::Excluded } else { Status::Scored },
            reason: exclusion.map(str::to_owned),
            fp_trap: task.ground_truth.fp_trap,
            ground_truth_incomplete: task.ground_truth.ground_truth_incomplete,
            excluded: exclusion.is_some(),
            ..Self::default()
        })
    }

    /// A task that could never be scored stays excluded, whatever became of its scan.
    pub(crate) fn unscored(task: &Task, tool: &str, status: Status, reason: &str) -> Result<Self> {
        let empty = Self { run_failed: status == Status::Failed, ..Self::empty(task, tool)? };
        if empty.excluded {
            return Ok(empty);
        }
        Ok(Self {
            status,
            reason: Some(reason.to_owned()),
            excluded: status == Status::Excluded,
            ..empty
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// The scanner finished, whether or not it found anything.
    #[default]
    Scored,
    Failed,
    /// No scanner could be judged by this task.
    Excluded,
    NotRun,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Scored => "scored",
            Self::Failed => "failed",
            Self::Excluded => "excluded",
            Self::NotRun => "not run",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Finding {
    #[serde(rename = "ruleId")]
    pub rule_id: String,
    /// The first of `cwes`, spelled as in task records.
    pub cwe: String,
    pub cwes: Vec<Cwe>,
    pub file: String,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    pub message: String,
    pub class: Class,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub triage: Option<TriageMark>,
    /// The file and lines of each step of its traces.
    #[serde(skip)]
    pub trace: Vec<(String, (u32, u32))>,
}

impl Finding {
    pub fn new(rule_id: &str, cwes: Vec<Cwe>, file: &str, lines: Option<(u32, u32)>) -> Self {
        Self {
            rule_id: rule_id.to_owned(),
            cwe: weakness::label(cwes.first().copied()),
            cwes,
            file: file.to_owned(),
            line: lines.map(|(first, _)| first),
            end_line: lines.map(|(_, last)| last),
            ..Self::default()
        }
    }

    pub fn lines(&self) -> Option<(u32, u32)> {
        self.line.map(|first| (first, self.end_line.unwrap_or(first)))
    }

    pub fn is_dismissed(&self) -> bool {
        self.triage.is_some_and(|mark| mark.is_dismissed)
    }

    /// Had that been the least confidence to dismiss. A dismissal without one holds at any.
    pub fn is_dismissed_at(&self, threshold: f64) -> bool {
        let refutation = self.triage.and_then(|mark| mark.refutation);
        refutation.map_or(self.is_dismissed(), |confidence| confidence >= threshold)
    }
}

/// What a SARIF result's `triage` property says.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct TriageMark {
    pub is_dismissed: bool,
    pub is_unjudged: bool,
    /// Its confidence, if the finding was refuted.
    pub refutation: Option<f64>,
}

impl TriageMark {
    pub(super) fn of(result: &Reported) -> Option<Self> {
        let triage = result.properties.get("triage")?;
        Some(Self {
            is_dismissed: result.is_suppressed,
            is_unjudged: triage["outcome"] == "unjudged",
            refutation: triage["confidence"].as_f64().filter(|_| triage["verdict"] == "refute"),
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Tp,
    Fp,
    /// On guarded code, and of the kind that the guard prevents.
    CapabilityFp,
    /// The labels say nothing about it.
    #[default]
    Extra,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub tp: usize,
    pub fp: usize,
    #[serde(rename = "fn")]
    pub missed: usize,
    /// Trap tasks that were left alone.
    pub tn: usize,
    pub flagged_traps: usize,
    pub findings: usize,
    pub capability_fp: usize,
    pub extra: usize,
}

impl Counts {
    /// One test, which is exactly one of TP, FN, FP and TN.
    pub fn of_test(is_trap: bool, is_flagged: bool) -> Self {
        let none = Self::default();
        match (is_trap, is_flagged) {
            (false, true) => Self { tp: 1, ..none },
            (false, false) => Self { missed: 1, ..none },
            (true, true) => Self { fp: 1, flagged_traps: 1, ..none },
            (true, false) => Self { tn: 1, ..none },
        }
    }

    pub fn recall(&self) -> Option<Proportion> {
        Proportion::against(self.tp, self.missed)
    }

    pub fn precision(&self) -> Option<Proportion> {
        Proportion::against(self.tp, self.fp)
    }

    pub fn false_positive_rate(&self) -> Option<Proportion> {
        Proportion::against(self.flagged_traps, self.tn)
    }

    /// Youden's index: 0 for guessing and 1 for a perfect scanner.
    pub fn score(&self) -> Option<f64> {
        Some(self.recall()?.value - self.false_positive_rate()?.value)
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(counts: I) -> Self {
        counts.fold(Self::default(), |sum, one| Self {
            tp: sum.tp + one.tp,
            fp: sum.fp + one.fp,
            missed: sum.missed + one.missed,
            tn: sum.tn + one.tn,
            flagged_traps: sum.flagged_traps + one.flagged_traps,
            findings: sum.findings + one.findings,
            capability_fp: sum.capability_fp + one.capability_fp,
            extra: sum.extra + one.extra,
        })
    }
}

/// How the findings that a simulated pull request introduces were judged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullRequest {
    pub targets: usize,
    pub targets_hit: usize,
    pub review_noise: usize,
    pub capability_noise: usize,
}
