//! Conditions on stored findings, which can be tried with no scanner and no model.

use std::fmt;

use serde::Serialize;
use sluice_finding::Family;

use super::pool::Change;
use super::{Alert, Verdict};
use crate::{Error, Result};

/// A finding is kept if all that is set holds of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Filter {
    /// A finding with no verdict counts as unsure.
    pub verdicts: Vec<Verdict>,
    pub min_confidence: Option<f64>,
    /// Lines from a hunk of the change.
    pub distance: Option<u32>,
    pub excluded_families: Vec<String>,
}

impl Filter {
    pub(super) fn keeps(&self, alert: &Alert, change: &Change) -> bool {
        let is_excluded = |family: &String| self.excluded_families.contains(family);
        let is_of_excluded_family = match &alert.families[..] {
            [] => is_excluded(&Family::UNKNOWN.to_owned()),
            families => families.iter().all(is_excluded),
        };
        (self.verdicts.is_empty()
            || self.verdicts.contains(&alert.verdict.unwrap_or(Verdict::Unsure)))
            && self
                .min_confidence
                .is_none_or(|least| alert.confidence.is_some_and(|it| it >= least))
            && self.distance.is_none_or(|most| change.distance(alert).is_some_and(|it| it <= most))
            && !is_of_excluded_family
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdicts = Vec::from_iter(self.verdicts.iter().map(|it| it.name())).join(" or ");
        let parts = [
            Some(verdicts).filter(|text| !text.is_empty()),
            self.min_confidence.map(|least| format!("confidence from {least}")),
            self.distance.map(|most| match most {
                0 => "on a changed line".to_owned(),
                _ => format!("within {most} lines of a hunk"),
            }),
            (!self.excluded_families.is_empty())
                .then(|| format!("without {}", self.excluded_families.join(" and "))),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        out.write_str(&if parts.is_empty() { "none".to_owned() } else { parts.join(", ") })
    }
}

/// The family as it is spelled, if there is one of that name.
pub fn family_named(name: &str) -> Result<String> {
    let known = || Family::ALL.into_iter().map(Family::name).chain([Family::UNKNOWN]);
    let found = known().find(|known| known.eq_ignore_ascii_case(name.trim()));
    found.map(str::to_owned).ok_or_else(|| Error::unknown("family", name, known()))
}
