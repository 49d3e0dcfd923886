//! The evidence for each control, before it is laid out in any format.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use sluice_finding::{ControlRef, Finding, Judgement, Outcome, ScanResult};
use sluice_report::wording::grounds;

use crate::checks::Checks;
use crate::{Coverage, Entry, Scope, Standard, listed};

pub struct Assessment<'a> {
    pub standard: &'a Standard,
    pub scope: &'a Scope,
    pub result: &'a ScanResult,
    /// One for each control of the table.
    pub controls: Vec<Appraisal<'a>>,
    /// The open findings that bear on none of them, the worst first.
    pub unmapped: Vec<&'a Finding>,
}

pub struct Appraisal<'a> {
    pub entry: &'a Entry,
    pub status: Status,
    /// The worst first.
    pub open: Vec<&'a Finding>,
    /// What was dismissed or suppressed, each with the grounds.
    pub set_aside: Vec<(&'a Finding, String)>,
    pub checked: Vec<Remark>,
    pub unchecked: Vec<Remark>,
}

/// None of these says that a control is satisfied: a quiet scan does not prove that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    OpenFindings,
    /// Its checks ran on everything in scope, and nothing is open.
    NoFindings,
    /// Nothing is open, but some of the scope was not checked.
    PartlyChecked,
    Unchecked,
    NotCodeCheckable,
}

/// Something that was checked and how, or that was not and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    /// A few words each, such as the names of languages.
    pub subjects: Vec<String>,
    pub detail: String,
}

impl<'a> Assessment<'a> {
    /// The result must have its references to the standard's table.
    pub fn new(standard: &'a Standard, scope: &'a Scope, result: &'a ScanResult) -> Self {
        let mut open = Vec::from_iter(&result.findings);
        open.sort_by_key(|it| Reverse((it.severity, it.confidence)));
        let suppressed = suppressed(result);
        let appraise = |entry| Appraisal::new(entry, &open, &suppressed, scope, result);
        let controls = standard.table.controls.iter().map(appraise).collect();
        open.retain(|finding| result.control_refs(finding).is_empty());
        Self { standard, scope, result, controls, unmapped: open }
    }

    /// A catalog's controls that the table lacks are unchecked too.
    pub fn count(&self, status: Status) -> usize {
        let unlisted = if status == Status::Unchecked { self.standard.unlisted.len() } else { 0 };
        unlisted + self.controls.iter().filter(|it| it.status == status).count()
    }
}

impl<'a> Appraisal<'a> {
    fn new(
        entry: &'a Entry,
        all: &[&'a Finding],
        suppressed: &[(&'a Finding, String)],
        scope: &Scope,
        result: &'a ScanResult,
    ) -> Self {
        let (mut open, mut set_aside) = (Vec::new(), Vec::new());
        for finding in all.iter().copied().chain(&result.triage.dismissed) {
            let Some(reference) = entry.reference(finding, result) else { continue };
            // While any control's answer is missing and none confirms it, it stays under them all.
            let is_settled = (result.judgement(finding))
                .is_some_and(|it| matches!(it.outcome(), Outcome::Confirmed | Outcome::Dismissed));
            let dismisses = |it: &&Judgement| is_settled && it.outcome() == Outcome::Dismissed;
            match result.judgement_under(finding, reference).filter(dismisses) {
                Some(it) => set_aside.push((finding, format!("dismissed {}", grounds(it)))),
                None => open.push(finding),
            }
        }
        set_aside.extend(suppressed.iter().filter(|(finding, _)| entry.takes(finding)).cloned());

        let Checks { done: checked, undone: unchecked, .. } = Checks::of(entry, scope, result);
        let status = match entry.coverage {
            _ if !open.is_empty() => Status::OpenFindings,
            Coverage::NotCodeCheckable => Status::NotCodeCheckable,
            _ if checked.is_empty() => Status::Unchecked,
            _ if unchecked.is_empty() => Status::NoFindings,
            _ => Status::PartlyChecked,
        };
        Self { entry, status, open, set_aside, checked, unchecked }
    }
}

/// Each with the words of the last comment that names its rule and is not past it.
fn suppressed(result: &ScanResult) -> Vec<(&Finding, String)> {
    let comments = result.suppressions.iter().map(|it| ((&it.path, it.line), &it.reason));
    let comments = BTreeMap::from_iter(comments);
    let why = |Finding { rule, location, .. }: &Finding| {
        let (path, line) = (&location.path, Some(location.end.line));
        let mut before = comments.range((path, None)..=(path, line)).rev().map(|(_, words)| words);
        let words = before.find(|words| words.contains(&rule.id));
        format!("suppressed by a comment{}", String::from_iter(words.map(|it| format!(": {it}"))))
    };
    result.suppressed.iter().map(|finding| (finding, why(finding))).collect()
}

impl Entry {
    pub(crate) fn reference<'a>(
        &self,
        of: &Finding,
        result: &'a ScanResult,
    ) -> Option<&'a ControlRef> {
        result.control_refs(of).iter().find(|it| it.control.id == self.id)
    }
}

impl Status {
    pub const ALL: [Self; 5] = [
        Self::OpenFindings,
        Self::NoFindings,
        Self::PartlyChecked,
        Self::Unchecked,
        Self::NotCodeCheckable,
    ];

    /// For other programs.
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenFindings => "open-findings",
            Self::NoFindings => "no-findings",
            Self::PartlyChecked => "partly-checked",
            Self::Unchecked => "unchecked",
            Self::NotCodeCheckable => "not-code-checkable",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::OpenFindings => "open findings",
            Self::NoFindings => "no open findings",
            Self::PartlyChecked => "partly checked",
            Self::Unchecked => "unchecked",
            Self::NotCodeCheckable => "needs other evidence",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::OpenFindings => "At least one finding is open.",
            Self::NoFindings => {
                "Its checks ran on all the code in scope, and nothing is open. That does not show that it is met."
            }
            Self::PartlyChecked => {
                "Nothing is open, but some of the code or of the requirement was not checked."
            }
            Self::Unchecked => "No check ran for it, so this report is no evidence either way.",
            Self::NotCodeCheckable => {
                "Code cannot show it. It takes records, or a test of the product."
            }
        }
    }
}

impl Remark {
    pub(crate) fn new<T: ToString>(
        subjects: impl IntoIterator<Item = T>,
        detail: impl ToString,
    ) -> Self {
        let subjects = subjects.into_iter().map(|it| it.to_string()).collect();
        Self { subjects, detail: detail.to_string() }
    }
}

impl std::fmt::Display for Remark {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}: {}", listed(&self.subjects), self.detail)
    }
}
