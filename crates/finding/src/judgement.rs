//! What people and language models have made of findings.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::{Finding, Fingerprint, ReportPath, ScanResult};

/// Empty unless a model was asked for, or a person's verdict names a finding.
#[derive(Clone, Debug, Default)]
pub struct Triage {
    /// Of open and dismissed findings alike.
    pub judgements: BTreeMap<Fingerprint, Judgement>,
    /// They are no longer among the result's findings. In the same order as those.
    pub dismissed: Vec<Finding>,
    /// Why a person's verdict on a finding does not settle it.
    pub outdated: BTreeMap<Fingerprint, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Judgement {
    Person {
        is_real: bool,
        reason: String,
    },
    Model {
        outcome: Outcome,
        opinion: Opinion,
    },
    /// With the reason. The finding stands as it would without triage.
    Unjudged(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Confirmed,
    Dismissed,
    /// Refuted, with too little confidence to dismiss it.
    Doubted,
    Unjudged,
}

/// A model's answer whose quote was found in the code.
#[derive(Clone, Debug, PartialEq)]
pub struct Opinion {
    pub stance: Stance,
    /// From 0 to 1, as the model gave it.
    pub confidence: f64,
    pub is_reachable: bool,
    pub is_sanitized: bool,
    pub reason: String,
    pub evidence: Evidence,
    /// For the sources that had to be judged apart from these.
    pub more_evidence: Vec<Evidence>,
    pub is_cached: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stance {
    Confirm,
    Refute,
    Unsure,
}

/// Whole lines of code, masked, at the place where sluice found them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Evidence {
    pub path: ReportPath,
    pub line: u32,
    pub last_line: u32,
    pub quote: String,
}

/// What all stages together asked of a model.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LlmUsage {
    pub model: String,
    pub requests: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub time: Duration,
}

impl Judgement {
    pub fn outcome(&self) -> Outcome {
        match self {
            Self::Person { is_real: true, .. } => Outcome::Confirmed,
            Self::Person { is_real: false, .. } => Outcome::Dismissed,
            Self::Model { outcome, .. } => *outcome,
            Self::Unjudged(_) => Outcome::Unjudged,
        }
    }
}

impl Outcome {
    pub const ALL: [Self; 4] = [Self::Confirmed, Self::Dismissed, Self::Doubted, Self::Unjudged];

    pub fn name(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Dismissed => "dismissed",
            Self::Doubted => "doubted",
            Self::Unjudged => "unjudged",
        }
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}", self.path, self.line)
    }
}

impl Triage {
    pub fn count(&self, outcome: Outcome) -> usize {
        self.judgements.values().filter(|it| it.outcome() == outcome).count()
    }
}

impl ScanResult {
    pub fn judgement(&self, finding: &Finding) -> Option<&Judgement> {
        self.triage.judgements.get(&finding.fingerprint)
    }

    /// The open findings on which neither a person nor a model has spoken.
    pub fn awaiting_judgement(&self) -> impl Iterator<Item = &Finding> {
        let awaits =
            |it: &&Finding| matches!(self.judgement(it), None | Some(Judgement::Unjudged(_)));
        self.findings.iter().filter(awaits)
    }

    /// Says why those have not been judged.
    pub fn leave_unjudged(&mut self, why: &str) {
        let unjudged = |it: &Finding| (it.fingerprint, Judgement::Unjudged(why.to_owned()));
        self.record(self.awaiting_judgement().map(unjudged).collect());
    }

    /// Takes in judgements of open findings, and moves out those that they dismiss.
    pub fn record(&mut self, judgements: Vec<(Fingerprint, Judgement)>) {
        let triage = &mut self.triage;
        triage.judgements.extend(judgements);
        let outcome = |it: &Finding| triage.judgements.get(&it.fingerprint).map(Judgement::outcome);
        let dismissed = self.findings.extract_if(.., |it| outcome(it) == Some(Outcome::Dismissed));
        triage.dismissed.extend(dismissed);
        triage.dismissed.sort_by_cached_key(Finding::place_in_report);
    }
}
