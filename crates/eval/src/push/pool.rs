//! The frozen changes, and the rule by which a finding catches one.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use sluice_finding::Family;

use super::{Alert, Departure, Lines};
use crate::files::Version;
use crate::matching::{overlap, widened};
use crate::weakness::{self, Cwe};

/// A positive is a fix that is undone, and not the commit that brought the flaw in.
pub const CONSTRUCTION: &str = "reverse_fix";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Pool {
    pub schema_version: Version,
    pub status: String,
    pub pool: String,
    pub construction: String,
    pub families_version: u32,
    pub seed: u64,
    #[serde(rename = "repository")]
    pub repositories: Vec<Repository>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Repository {
    pub id: String,
    pub repository: String,
    pub url: String,
    /// The language of its first positive.
    pub slice: String,
    /// Oldest first, so that each differs little from the one before.
    pub changes: Vec<Change>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A fix played backwards.
    Vulnerability,
    /// The same fix played forwards.
    Fix,
    Ordinary,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub id: String,
    pub kind: Kind,
    pub base: String,
    pub head: String,
    /// The real hunks, of positives too.
    pub files: Vec<ChangedFile>,
    /// It puts no line into the product's source.
    pub deletion_only: bool,
    /// Of a fix, in either direction.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<Label>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ChangedFile {
    pub path: String,
    pub head_lines: Vec<Lines>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Label {
    pub advisories: Vec<String>,
    pub case_ids: Vec<String>,
    pub family: String,
    pub language: String,
    pub label_check: LabelCheck,
    pub departures: BTreeSet<Departure>,
    /// The id of the same fix in the other direction.
    pub twin: String,
    /// In the head.
    pub targets: Vec<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LabelCheck {
    /// A model checked it, and a named person accepted it.
    SpotChecked,
    /// It comes from a public data set, and nobody checked it here.
    ImportedWithoutSpotCheck,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub path: String,
    pub function: String,
    pub function_lines: Lines,
    pub namesakes: Vec<Lines>,
    pub family: String,
    pub cwe: Vec<Cwe>,
}

impl Pool {
    pub fn changes(&self) -> impl Iterator<Item = (&Repository, &Change)> {
        self.repositories.iter().flat_map(|it| it.changes.iter().map(move |change| (it, change)))
    }
}

impl Change {
    pub fn is_caught_by(&self, alert: &Alert) -> bool {
        alert.line.is_some_and(|line| self.has_target(alert, &alert.path, line))
    }

    /// Looser: the sink may lie outside every function that the fix touched.
    pub fn step_on_target<'a>(&self, alert: &'a Alert) -> Option<&'a (String, u32)> {
        alert.trace.iter().find(|(path, line)| self.has_target(alert, path, *line))
    }

    /// Lines to the nearest hunk; none in a file that it leaves alone.
    pub fn distance(&self, alert: &Alert) -> Option<u32> {
        let line = alert.line?;
        let hunks = &self.files.iter().find(|file| file.path == alert.path)?.head_lines;
        let apart =
            |&(first, last): &Lines| first.saturating_sub(line).max(line.saturating_sub(last));
        hunks.iter().map(apart).min()
    }

    /// As people would look it up.
    pub fn title(&self, repository: &Repository) -> String {
        let name = &repository.repository;
        match (&self.label, self.kind) {
            (Some(label), Kind::Fix) => format!("{name} {}, forwards", label.advisories.join(" ")),
            (Some(label), _) => format!("{name} {}", label.advisories.join(" ")),
            (None, _) => format!("{name} {:.12}", self.head),
        }
    }

    fn has_target(&self, alert: &Alert, path: &str, line: u32) -> bool {
        let mut targets = self.label.iter().flat_map(|label| &label.targets);
        targets.any(|target| target.path == path && target.fits(alert) && target.is_near(line))
    }
}

impl Target {
    fn fits(&self, alert: &Alert) -> bool {
        if self.family == Family::UNKNOWN {
            return !self.cwe.is_empty() && weakness::accepts(&self.cwe, &alert.cwes);
        }
        alert.families.contains(&self.family)
    }

    fn is_near(&self, line: u32) -> bool {
        let goes_by_name = self.family != Family::ConfigSecrets.name();
        let namesakes = self.namesakes.iter().copied().filter(|_| goes_by_name);
        let mut places = namesakes.chain([widened(self.function_lines)]);
        places.any(|lines| overlap(lines, (line, line)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(family: &str, cwe: u32) -> Target {
        Target {
            path: "a.py".to_owned(),
            function: "f".to_owned(),
            function_lines: (20, 30),
            namesakes: vec![(90, 95)],
            family: family.to_owned(),
            cwe: vec![Cwe(cwe)],
        }
    }

    #[test]
    fn a_target_reaches_ten_lines_and_its_namesakes() {
        let near = |family| [9, 10, 40, 41, 89, 90].map(|line| target(family, 0).is_near(line));
        assert_eq!(near("path"), [false, true, true, false, false, true]);
        assert_eq!(near("config_secrets"), [false, true, true, false, false, false]);
    }

    #[test]
    fn families_are_compared_and_cwes_only_where_there_is_none() {
        let alert = |cwe| Alert::default().with_cwes(vec![Cwe(cwe)]);
        assert!(target("injection", 78).fits(&alert(89)));
        assert!(!target("access_control", 184).fits(&alert(184)));
        assert!(target("unknown", 400).fits(&alert(1333)));
        assert!(!target("unknown", 400).fits(&alert(295)));
    }
}
