//! What every format says beside its findings.

use sluice_finding::{Finding, ScanResult};

use crate::{change, hunt, triage};

pub(crate) struct Statement {
    pub kind: &'static str,
    pub text: String,
}

impl Statement {
    /// How one refers to a finding.
    pub fn name(Finding { rule, location, .. }: &Finding) -> String {
        format!("{} at {}:{}", rule.id, location.path, location.start.line)
    }

    pub fn line(&self) -> String {
        format!("{}: {}", self.kind, self.text)
    }
}

pub(crate) fn statements(result: &ScanResult) -> impl Iterator<Item = Statement> {
    triage::statements(result).chain(change::statements(result))
}

/// A sentence for each thing that was asked for and not done.
pub fn warnings(result: &ScanResult) -> impl Iterator<Item = String> {
    change::unfinished(result)
        .chain(triage::unjudged_warnings(result))
        .chain(hunt::hunt_warnings(result))
}
