//! The findings that a project has accepted for now, so that a scan fails only for others.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};

use serde::{Deserialize, Serialize};
use sluice_finding::{Claim, Finding, Pairing, ScanResult};

use crate::write_json;

const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    sluice_baseline: u32,
    findings: Vec<Entry>,
}

/// The rule and path are for whoever reviews the file. No line is kept, so edits leave it alone.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    path: String,
    rule: String,
    fingerprint: String,
    flows: Vec<String>,
    /// For each flow, or for the finding if it has none: what a renaming leaves of it.
    #[serde(default)]
    shapes: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    #[error("it is not a baseline: {0}")]
    Malformed(serde_json::Error),
    #[error("its version, {0}, is not one that this sluice reads ({VERSION}); upgrade sluice")]
    Version(u32),
}

impl Baseline {
    /// Accepts every finding of a scan.
    pub fn of(result: &ScanResult) -> Self {
        let entry = |finding: &Finding| {
            let mut claims = Claim::all(finding);
            claims.sort_by_cached_key(|claim| claim.id());
            Entry {
                path: finding.location.path.to_string(),
                rule: finding.rule.id.clone(),
                fingerprint: finding.fingerprint.to_string(),
                flows: claims.iter().filter_map(|claim| Some(claim.flow?.id.to_string())).collect(),
                shapes: claims.into_iter().map(shape).collect(),
            }
        };
        let mut findings: Vec<Entry> = result.findings.iter().map(entry).collect();
        findings.sort();
        Self { sluice_baseline: VERSION, findings }
    }

    pub fn parse(text: &str) -> Result<Self, BaselineError> {
        /// Read on its own first, since a newer file's other keys may be unknown here.
        #[derive(Deserialize)]
        struct Versioned {
            sluice_baseline: u32,
        }
        match serde_json::from_str::<Versioned>(text)
            .map_err(BaselineError::Malformed)?
            .sluice_baseline
        {
            VERSION => serde_json::from_str(text).map_err(BaselineError::Malformed),
            other => Err(BaselineError::Version(other)),
        }
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        write_json(self, out)
    }

    /// Takes out what is accepted. A finding that a new source reaches stays, with that flow alone.
    pub fn apply(&self, result: &mut ScanResult) {
        let old: Vec<(&Entry, &String, Option<&String>)> = (self.findings.iter())
            .flat_map(|entry| {
                let ids = entry.ids().iter().enumerate();
                ids.map(move |(index, id)| (entry, id, entry.shapes.get(index)))
            })
            .collect();
        // A suppressed finding is still where it was, so its entry is not free for another.
        let new: Vec<Claim<'_>> =
            result.findings.iter().chain(&result.suppressed).flat_map(Claim::all).collect();
        let path = |new: Claim<'_>| new.finding.location.path.to_string();
        let paths: HashSet<&String> = self.findings.iter().map(|entry| &entry.path).collect();
        let is_gone: HashMap<_, _> =
            paths.iter().map(|&it| (it, !result.base.join(it).exists())).collect();

        let mut pairing = Pairing::new(old.len(), new.len());
        pairing.by(|at| Some(old[at].1.clone()), |at| Some(new[at].id()));
        // Entries outlive their flaws, so one is followed only through its file or a renaming of it.
        pairing.by(
            |at| Some((old[at].0.path.clone(), old[at].2?.clone())),
            |at| Some((path(new[at]), shape(new[at]))),
        );
        pairing.by(
            |at| old[at].2.filter(|_| is_gone[&old[at].0.path]).cloned(),
            |at| (!paths.contains(&path(new[at]))).then(|| shape(new[at])),
        );
        let paired = new.iter().enumerate().filter(|&(at, _)| pairing.partner(at).is_some());
        let mut accepted: HashSet<String> = paired.map(|(_, claim)| claim.id()).collect();
        accepted.extend(self.findings.iter().map(|entry| entry.fingerprint.clone()));

        let unaccepted = |it: &Finding| it.narrowed(|claim| !accepted.contains(&claim.id()));
        let findings: Vec<Finding> = result.findings.iter().filter_map(unaccepted).collect();
        result.summary.in_baseline += result.findings.len() - findings.len();
        result.findings = findings;
    }
}

impl Entry {
    /// Those of its [claims](Claim::id).
    fn ids(&self) -> &[String] {
        if self.flows.is_empty() { std::slice::from_ref(&self.fingerprint) } else { &self.flows }
    }
}

fn shape(claim: Claim<'_>) -> String {
    format!("{:016x}", claim.shape())
}
