//! An assessment in words. In all of them, a pair of backticks marks code.

use std::collections::BTreeSet;

use sluice_finding::{Finding, Judgement, Location, ScanResult, Severity, counted};
use sluice_report::wording::{self, sentence};

use super::facts::facts;
use crate::{Appraisal, Assessment, Coverage, Entry, Remark, Standard, Status, listed};

const DISCLAIMER: &str = "This report is evidence for an assessor, and not a statement of \
    conformity. Static analysis sees only the flaws and libraries that it has rules and models for, \
    so the absence of findings does not show that a control is met.";
pub(crate) const UNLISTED: &str =
    "The table ties no check to these controls of the catalog, so they are unchecked.";
pub(crate) const UNMAPPED: &str =
    "These findings are open, and bear on none of the controls above.";

pub(crate) struct Sheet<'a> {
    pub title: String,
    pub notice: String,
    /// What was asked for and not done.
    pub warnings: Vec<String>,
    pub scope: Vec<(&'static str, String)>,
    pub counts: Vec<(Status, usize)>,
    pub headline: String,
    pub sections: Vec<Section<'a>>,
    /// Each with its label and title.
    pub unlisted: Vec<(&'a str, &'a str)>,
    pub unmapped: Vec<Exhibit<'a>>,
    pub notes: Vec<String>,
}

pub(crate) struct Section<'a> {
    pub entry: &'a Entry,
    pub status: Status,
    /// The status, with the number of findings.
    pub state: String,
    /// Each is empty, or a few words.
    pub checked_in_short: String,
    pub unchecked_in_short: String,
    /// The clauses that the control stands for; may be empty.
    pub refs: String,
    /// Only those that have something to say.
    pub facts: Vec<(&'static str, Vec<String>)>,
    pub open: Vec<Exhibit<'a>>,
}

/// A finding.
pub(crate) struct Exhibit<'a> {
    pub severity: Severity,
    pub message: &'a str,
    /// The rule, weakness, confidence and fingerprint.
    pub grade: String,
    /// The finding's own place last.
    pub quotes: Vec<Quote<'a>>,
    pub remarks: Vec<String>,
    /// Missing where an earlier finding of the list has the same.
    pub remedy: Option<String>,
}

pub(crate) struct Quote<'a> {
    pub place: String,
    pub role: &'static str,
    /// Empty if there is none to quote.
    pub code: &'a str,
}

impl<'a> Sheet<'a> {
    pub fn new(assessment: &'a Assessment<'a>) -> Self {
        let Assessment { standard, scope, result, controls, unmapped } = assessment;
        Self {
            title: format!("{}: evidence for {}", scope.project, standard.title()),
            notice: notice(standard),
            warnings: result
                .failures()
                .chain(wording::warnings(result))
                .map(|it| sentence(&it))
                .collect(),
            scope: facts(assessment),
            counts: Vec::from(Status::ALL.map(|status| (status, assessment.count(status)))),
            headline: headline(assessment),
            sections: controls.iter().map(|it| Section::new(it, result)).collect(),
            unlisted: standard.unlisted.iter().map(|it| (&*it.label, &*it.title)).collect(),
            unmapped: exhibits(unmapped, None, result),
            notes: result.notes.iter().map(ToString::to_string).collect(),
        }
    }
}

pub(super) fn notice(standard: &Standard) -> String {
    format!("{DISCLAIMER} {}", standard.table.notice).trim_end().to_owned()
}

fn headline(assessment: &Assessment<'_>) -> String {
    let Assessment { standard, result, controls, unmapped, .. } = assessment;
    let part = |status| {
        let count = assessment.count(status);
        (count > 0).then(|| match status {
            Status::OpenFindings | Status::NoFindings => format!("{count} with {}", status.title()),
            Status::NotCodeCheckable => format!("{count} needing other evidence"),
            _ => format!("{count} {}", status.title()),
        })
    };
    let beside = match unmapped.len() {
        0 => String::new(),
        count => format!(", {count} of them under no control"),
    };
    format!(
        "{}: {}. {}{beside}.",
        counted(controls.len() + standard.unlisted.len(), "control"),
        listed(Status::ALL.into_iter().filter_map(part)),
        counted(result.findings.len(), "open finding"),
    )
}

impl<'a> Section<'a> {
    pub fn new(appraisal: &'a Appraisal<'a>, result: &'a ScanResult) -> Self {
        let &Appraisal { entry, status, ref open, ref set_aside, ref checked, ref unchecked } =
            appraisal;
        let lines = |remarks: &[Remark]| remarks.iter().map(ToString::to_string).collect();
        let aside = |(Finding { rule, location, .. }, why): &(&Finding, String)| {
            format!("`{}` at `{}`, {why}", rule.id, place(location))
        };
        let is_of_process = entry.coverage == Coverage::NotCodeCheckable;
        let mut unchecked_lines: Vec<String> = lines(unchecked);
        unchecked_lines
            .extend(is_of_process.then(|| "the requirement: code cannot show it".to_owned()));
        let note = Vec::from_iter(Some(entry.note.clone()).filter(|it| !it.is_empty()));
        let facts = [
            ("Checked", lines(checked)),
            ("Not checked", unchecked_lines),
            (if is_of_process { "Evidence" } else { "Limits" }, note),
            ("Set aside", set_aside.iter().map(aside).collect()),
        ];
        let mut state = match status {
            Status::OpenFindings => counted(open.len(), "open finding"),
            _ => status.title().to_owned(),
        };
        if !set_aside.is_empty() {
            state += &format!(", {} set aside", set_aside.len());
        }
        Self {
            entry,
            status,
            state,
            checked_in_short: in_short(checked),
            unchecked_in_short: in_short(unchecked),
            refs: entry.refs.join("; "),
            facts: facts.into_iter().filter(|(_, lines)| !lines.is_empty()).collect(),
            open: exhibits(open, Some(entry), result),
        }
    }
}

fn in_short(remarks: &[Remark]) -> String {
    let mut seen = BTreeSet::new();
    let subjects = remarks.iter().flat_map(|it| &it.subjects).filter(|it| seen.insert(*it));
    Vec::from_iter(subjects.map(|it| &**it)).join(", ")
}

fn exhibits<'a>(
    findings: &[&'a Finding],
    under: Option<&Entry>,
    result: &ScanResult,
) -> Vec<Exhibit<'a>> {
    let mut remedies = BTreeSet::new();
    let exhibit =
        |finding: &&'a Finding| {
            let mut exhibit = Exhibit::new(finding, result);
            let own = under.and_then(|entry| entry.reference(finding, result)?.judgement.as_ref());
            let own = own.filter(|&it| Some(it) != result.judgement(finding));
            exhibit.remarks.extend(own.map(|it: &Judgement| {
                sentence(&format!("for this control, {}", wording::judged(it)))
            }));
            exhibit.remedy.take_if(|remedy| !remedies.insert(remedy.clone()));
            exhibit
        };
    findings.iter().map(exhibit).collect()
}

impl<'a> Exhibit<'a> {
    pub fn new(finding: &'a Finding, result: &ScanResult) -> Self {
        let Finding { rule, location, confidence, flows, .. } = finding;
        let quote =
            |at: &'a Location, role| Quote { place: place(at), role, code: at.excerpt.text.trim() };
        let source = flows.first().map(|flow| (flow.source(), flow.input.noun()));
        let source = source.filter(|(at, _)| place(at) != place(location));
        let mut quotes = Vec::from_iter(source.map(|(at, noun)| quote(at, noun)));
        // A finding about the repository as a whole has its directory for a place.
        let is_whole = location.excerpt.text.is_empty()
            && result.base.join(location.path.to_string()).is_dir();
        quotes.extend((!is_whole).then(|| quote(location, "")));
        let cwes: String = rule.cwes.iter().map(|cwe| format!(", {cwe}")).collect();
        let others =
            (flows.len() > 1).then(|| format!("{} reach it", counted(flows.len(), "source")));
        let fingerprint = finding.fingerprint.to_string();
        Self {
            severity: finding.severity,
            message: &finding.message,
            grade: format!(
                "`{}`{cwes}, {confidence} confidence, fingerprint `{fingerprint:.10}`",
                rule.id
            ),
            quotes,
            remarks: others
                .into_iter()
                .chain(wording::remarks(finding, result))
                .map(|it| sentence(&it))
                .collect(),
            remedy: wording::remedy(finding),
        }
    }
}

fn place(Location { path, start, .. }: &Location) -> String {
    format!("{path}:{}", start.line)
}
