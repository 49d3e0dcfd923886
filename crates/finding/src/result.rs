//! Everything that one run has to say.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::{
    ChangeSummary, Controls, Finding, Fingerprint, Hunt, Introduction, LlmUsage, ReportPath,
    RuleInfo, Suggestion, Triage,
};

#[derive(Debug, Default)]
pub struct ScanResult {
    /// The absolute directory from which every path runs.
    pub base: PathBuf,
    /// The rules that were enabled, sorted by id.
    pub rules: Vec<Arc<RuleInfo>>,
    /// Sorted by path, position and rule.
    pub findings: Vec<Finding>,
    /// What inline suppressions hide. No report shows these: they are kept so that an outside
    /// scanner cannot bring them back.
    pub suppressed: Vec<Finding>,
    /// The well-formed inline suppressions, each with its wording.
    pub suppressions: Vec<Note>,
    /// Sorted by path and line.
    pub notes: Vec<Note>,
    /// The outside scanners that were run or imported, sorted.
    pub scanners: Vec<ScannerRun>,
    pub summary: Summary,
    /// How many of the other files hold code in each language that is not analysed.
    pub other_languages: BTreeMap<&'static str, usize>,
    /// Set by a review, whose findings are only the new ones.
    pub change: Option<ChangeSummary>,
    pub triage: Triage,
    /// Worked out only once the findings are final.
    pub controls: Controls,
    /// Exact fixes, which are worked out only for a format that shows them.
    pub suggestions: BTreeMap<Fingerprint, Suggestion>,
    /// Set if a model was to hunt.
    pub hunt: Option<Hunt>,
    /// Set if a model was to be asked.
    pub llm: Option<LlmUsage>,
}

impl ScanResult {
    /// Whether every file that was not excluded was read and analysed in full.
    pub fn is_complete(&self) -> bool {
        self.notes.iter().all(|note| note.kind == NoteKind::Suppression)
            && self.failures().next().is_none()
            && !self.is_unfinished()
    }

    /// Whether a review ran out of time.
    pub fn is_unfinished(&self) -> bool {
        self.change.as_ref().is_some_and(|change| !change.unfinished.is_empty())
    }

    /// How the reviewed change brought one of the findings about.
    pub fn introduction(&self, finding: &Finding) -> Option<&Introduction> {
        self.change.as_ref()?.introductions.get(&finding.fingerprint)
    }

    /// A sentence for each outside scanner that did not finish.
    pub fn failures(&self) -> impl Iterator<Item = String> {
        self.scanners.iter().filter_map(|ScannerRun { name, failure, .. }| {
            Some(format!("{name} failed: {}", failure.as_ref()?))
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ScannerRun {
    pub name: String,
    pub version: Option<String>,
    /// The day on which the oldest offline database that it read was saved.
    pub database_date: Option<String>,
    /// The cause, and what to do about it.
    pub failure: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Summary {
    /// Source files analysed, in whole or in part.
    pub files: usize,
    /// Files in no supported language. They are searched for secrets, unless they are binary.
    pub other_files: usize,
    pub binary_files: usize,
    /// Findings left out because of an inline suppression.
    pub suppressed: usize,
    /// Findings left out because a baseline accepts them.
    pub in_baseline: usize,
    /// Outside scanners' findings that are below the least confidence to report.
    pub outside_unsure: usize,
    /// Outside scanners' findings in files that are excluded or were not asked for.
    pub outside_excluded: usize,
}

/// Something about a file or directory that the reader of a report should know.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Note {
    pub path: ReportPath,
    pub line: Option<u32>,
    pub kind: NoteKind,
    pub reason: String,
}

impl fmt::Display for Note {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.path)?;
        if let Some(line) = self.line {
            write!(out, ":{line}")?;
        }
        write!(out, ": {}: {}", self.kind.name(), self.reason)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NoteKind {
    Skipped,
    /// Syntax errors kept some of the file out of the analysis.
    PartlyRead,
    /// A work limit ended the analysis of a function early.
    PartlyAnalysed,
    /// An inline suppression is malformed or unused.
    Suppression,
}

impl NoteKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::PartlyRead => "partly read",
            Self::PartlyAnalysed => "partly analysed",
            Self::Suppression => "suppression",
        }
    }
}
