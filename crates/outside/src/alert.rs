//! What an outside scanner said, in one form for every format, before the tree is looked at.

use std::path::PathBuf;

use sluice_finding::{ColumnUnit, Confidence, NoteKind, RuleInfo, ScannerRun, Severity};
use sluice_report::sarif_reader::{Place, normalise_path};

/// The outcome of one run of a scanner, or the content of one imported file.
#[derive(Default)]
pub struct Report {
    pub(crate) runs: Vec<ScannerRun>,
    pub(crate) alerts: Vec<Alert>,
    pub(crate) remarks: Vec<Remark>,
    pub(crate) paths: Paths,
}

/// How a report's paths lead to the scanned files.
#[derive(Default)]
pub(crate) enum Paths {
    #[default]
    FromRoot,
    /// Whatever they say, this SBOM is meant.
    Sbom(PathBuf),
    /// It was written elsewhere. All that is known is the directory in which it lies.
    Unknown(PathBuf),
}

impl Report {
    pub(crate) fn of(scanner: &str, version: Option<&str>) -> Self {
        let (name, version) = (scanner.to_owned(), version.map(str::to_owned));
        let run = ScannerRun { name, version, database_date: None, failure: None };
        Self { runs: vec![run], ..Self::default() }
    }

    pub(crate) fn failed(scanner: &str, cause: String) -> Self {
        let mut report = Self::of(scanner, None);
        report.fail(cause);
        report
    }

    /// The first cause stands. Whatever was found is still reported.
    pub(crate) fn fail(&mut self, cause: impl Into<String>) {
        if let Some(run) = self.runs.first_mut() {
            run.failure.get_or_insert_with(|| cause.into());
        }
    }

    pub(crate) fn remark(&mut self, path: &str, kind: NoteKind, reason: String) {
        self.remarks.push(Remark { place: file(path), kind, reason });
    }

    pub(crate) fn places(&mut self) -> impl Iterator<Item = &mut Place> {
        let alerts = self.alerts.iter_mut().flat_map(|Alert { place, flows, .. }| {
            std::iter::once(place).chain(flows.iter_mut().flatten())
        });
        alerts.chain(self.remarks.iter_mut().map(|remark| &mut remark.place))
    }
}

/// Something that a scanner could not do. With no path, it is about the whole project.
pub(crate) struct Remark {
    pub place: Place,
    pub kind: NoteKind,
    pub reason: String,
}

pub(crate) struct Alert {
    /// With the severity and the confidence of this one alert.
    pub rule: RuleInfo,
    pub message: String,
    pub place: Place,
    pub columns: ColumnUnit,
    pub flows: Vec<Vec<Place>>,
    pub subject: Subject,
    /// By the scanner's own means, such as a `nosemgrep` comment.
    pub is_suppressed: bool,
}

impl Alert {
    /// With all that a format may leave out at its default.
    pub fn new(scanner: &str, rule: &str, place: Place) -> Self {
        let rule = RuleInfo {
            id: format!("{scanner}/{}", if rule.is_empty() { "unnamed" } else { rule }),
            title: String::new(),
            cwes: Vec::new(),
            severity: Severity::Medium,
            precision: Confidence::Medium,
            description: String::new(),
            remedy: String::new(),
            url: None,
        };
        Self {
            rule,
            message: String::new(),
            place,
            columns: ColumnUnit::Bytes,
            flows: Vec::new(),
            subject: Subject::Code,
            is_suppressed: false,
        }
    }
}

pub(crate) enum Subject {
    Code,
    Secret(Leak),
    Package(Package),
}

#[derive(Default)]
pub(crate) struct Leak {
    /// None if the report withholds it, or shows only the code around it.
    pub value: Option<String>,
    /// How many bytes of the place come before and after the value.
    pub margins: (usize, usize),
    /// The place is one in this commit, which the tree need not resemble.
    pub commit: Option<String>,
    /// It is recognised by a provider's format, so that it is as real in a test as anywhere.
    pub has_known_format: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Package {
    /// Empty if it is not known.
    pub ecosystem: String,
    pub name: String,
    pub version: String,
    pub advisories: Vec<String>,
    /// For each advisory that has any, the versions that fix it on one branch or another.
    pub fixes: Vec<Vec<String>>,
}

/// A whole file.
pub(crate) fn file(path: &str) -> Place {
    Place { path: normalise_path(path), ..Place::default() }
}
