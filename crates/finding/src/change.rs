//! What a review has to say beyond its new findings.

use std::collections::BTreeMap;

use crate::{Finding, Fingerprint, Location, Note, ReportPath};

#[derive(Clone, Debug, Default)]
pub struct ChangeSummary {
    /// What was compared. A push has one for each ref.
    pub comparisons: Vec<Comparison>,
    pub changed_files: usize,
    /// For each finding, how the change brought it about.
    pub introductions: BTreeMap<Fingerprint, Introduction>,
    /// The base's findings that are gone, at their places in the base. No report quotes them.
    pub fixed: Vec<Finding>,
    /// Findings that only the head has, though nothing near their traces has changed.
    pub unrelated: Vec<Finding>,
    pub added_suppressions: Vec<Note>,
    /// Changed files of settings. The review went by the base's.
    pub changed_settings: Vec<ReportPath>,
    /// What there was no time for, each as a noun phrase.
    pub unfinished: Vec<String>,
}

/// Each side is a commit's id, or words such as `the index`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub base: String,
    pub head: String,
}

#[derive(Clone, Debug, Default)]
pub struct Introduction {
    /// The base has this finding too, from other sources than those reported.
    pub is_new_source: bool,
    /// The base has these flows too, but behind checks that these edits deleted.
    pub removed_checks: Vec<Edit>,
    /// The lines of its place and its traces that the change wrote.
    pub changed_lines: Vec<Edit>,
    /// If there are none: the nearest edits that it may be due to.
    pub nearby_edits: Vec<Edit>,
    /// Of a secret that the head no longer has: the commit that added it, which its place is in.
    pub commit: Option<String>,
}

impl Introduction {
    pub fn has_changed(&self, location: &Location) -> bool {
        let lines = location.start.line..=location.end.line;
        self.changed_lines.iter().any(|it| it.path == location.path && lines.contains(&it.line))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edit {
    pub path: ReportPath,
    /// In the head. For a removal, the line that now stands there.
    pub line: u32,
    pub is_removal: bool,
}
