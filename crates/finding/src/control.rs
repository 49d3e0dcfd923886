//! The compliance controls that findings bear on.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::{Finding, Fingerprint, Judgement, Outcome, ScanResult};

#[derive(Clone, Debug, Default)]
pub struct Controls {
    pub frameworks: Vec<Framework>,
    /// Of open and dismissed findings alike, in the order of the frameworks and their controls.
    pub refs: BTreeMap<Fingerprint, Vec<ControlRef>>,
    /// Whether a model was to judge the findings control by control.
    pub is_triaged: bool,
}

#[derive(Clone, Debug)]
pub struct Framework {
    pub name: String,
    pub title: String,
    pub edition: String,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ControlInfo {
    /// The framework's name.
    pub framework: String,
    pub id: String,
    pub title: String,
}

#[derive(Clone, Debug)]
pub struct ControlRef {
    pub control: Arc<ControlInfo>,
    /// Set if a model was asked whether the finding breaks this very control.
    pub judgement: Option<Judgement>,
}

/// What triage made of a finding as evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlOutcome {
    Unmapped,
    Confirmed,
    FalsePositive,
    Unjudged,
}

impl ControlOutcome {
    pub const ALL: [Self; 4] =
        [Self::Confirmed, Self::FalsePositive, Self::Unjudged, Self::Unmapped];

    pub fn name(self) -> &'static str {
        match self {
            Self::Unmapped => "unmapped",
            Self::Confirmed => "confirmed",
            Self::FalsePositive => "false-positive",
            Self::Unjudged => "unjudged",
        }
    }
}

impl ScanResult {
    pub fn control_refs(&self, finding: &Finding) -> &[ControlRef] {
        self.controls.refs.get(&finding.fingerprint).map_or(&[], Vec::as_slice)
    }

    /// The answer about that control if there is one, and otherwise that about the finding.
    pub fn judgement_under<'a>(
        &'a self,
        finding: &Finding,
        reference: &'a ControlRef,
    ) -> Option<&'a Judgement> {
        reference.judgement.as_ref().or(self.judgement(finding))
    }

    /// Missing unless a model was to judge it, or a person has. A model's own are not judged.
    pub fn control_outcome(&self, finding: &Finding) -> Option<ControlOutcome> {
        let outcome = self.judgement(finding).map(Judgement::outcome);
        let is_due = outcome.is_some() || (self.controls.is_triaged && !finding.rule.is_from_llm());
        (is_due && !self.controls.frameworks.is_empty()).then(|| match outcome {
            _ if self.control_refs(finding).is_empty() => ControlOutcome::Unmapped,
            Some(Outcome::Confirmed) => ControlOutcome::Confirmed,
            Some(Outcome::Dismissed) => ControlOutcome::FalsePositive,
            _ => ControlOutcome::Unjudged,
        })
    }
}
