//! People's verdicts. Each settles the sources that its finding had, for as long as the code that
//! it rests on stays as it was.

mod basis;
mod examples;
mod file;

use std::collections::BTreeMap;
use std::io;

use serde::{Deserialize, Serialize};
use sluice_finding::{Claim, Finding, Judgement, ScanResult, counted};
use sluice_scan::Target;

pub use examples::Examples;
pub use file::VerdictsError;

use crate::Index;
use basis::{Files, Part};

/// One line of the file. It has no line number, so edits leave it alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Verdict {
    version: u32,
    pub fingerprint: String,
    pub verdict: Truth,
    pub rule: String,
    pub path: String,
    pub reason: String,
    /// The masked expressions of the surest trace, for readers and for finding similar cases.
    pub code: Vec<String>,
    /// The ids of the flows that it covers; the fingerprint, if the finding has none.
    flows: Vec<String>,
    rests_on: Vec<Part>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Truth {
    TruePositive,
    FalsePositive,
}

#[derive(Debug, Default)]
pub struct Verdicts {
    /// A merge can leave several for one fingerprint.
    by_fingerprint: BTreeMap<String, Vec<Verdict>>,
}

impl Truth {
    pub fn name(self) -> &'static str {
        match self {
            Self::TruePositive => "true-positive",
            Self::FalsePositive => "false-positive",
        }
    }
}

impl Verdict {
    /// `index` is of `target`, in which the finding is.
    pub fn new(
        finding: &Finding,
        verdict: Truth,
        reason: &str,
        index: &Index,
        target: &Target,
    ) -> io::Result<Self> {
        let mut flows: Vec<String> = Claim::all(finding).into_iter().map(Claim::id).collect();
        flows.sort();
        Ok(Self {
            version: file::VERSION,
            fingerprint: finding.fingerprint.to_string(),
            verdict,
            rule: finding.rule.id.clone(),
            path: finding.location.path.to_string(),
            reason: index.masked(reason.trim()),
            code: examples::code_of(finding),
            flows,
            rests_on: basis::of(finding, index, target)?,
        })
    }

    fn covers(&self, claim: Claim<'_>) -> bool {
        self.flows.contains(&claim.id())
    }
}

impl Verdicts {
    pub fn iter(&self) -> impl Iterator<Item = &Verdict> {
        self.by_fingerprint.values().flatten()
    }

    /// In place of any earlier one on the same finding.
    pub fn insert(&mut self, verdict: Verdict) {
        self.by_fingerprint.insert(verdict.fingerprint.clone(), vec![verdict]);
    }

    /// Settles the findings of `target`. One that a new source reaches stays open, with that
    /// source alone. `mask` hides secrets in a reason, which anyone may have edited.
    pub fn apply(&self, result: &mut ScanResult, target: &Target, mask: impl Fn(&mut String)) {
        let (mut files, mut judgements) = (Files::new(target), Vec::new());
        for finding in &mut result.findings {
            let fingerprint = finding.fingerprint;
            let Some(own) = self.by_fingerprint.get(&fingerprint.to_string()) else { continue };
            match settle(finding, own, &mut files) {
                Ok(verdict) => {
                    let mut reason = verdict.reason.clone();
                    mask(&mut reason);
                    let is_real = verdict.verdict == Truth::TruePositive;
                    judgements.push((fingerprint, Judgement::Person { is_real, reason }));
                }
                Err(why) => _ = result.triage.outdated.insert(fingerprint, why),
            }
        }
        result.record(judgements);
    }
}

/// The verdict that decides, or why none does. Where people disagree, the finding is real.
fn settle<'v>(
    finding: &mut Finding,
    verdicts: &'v [Verdict],
    files: &mut Files<'_>,
) -> Result<&'v Verdict, String> {
    let mut lapse = None;
    let mut holds = |verdict: &&Verdict| match files.first_changed(&verdict.rests_on) {
        Some(part) => {
            lapse = Some(format!("a person's verdict on it has lapsed, since {part} has changed"));
            false
        }
        None => true,
    };
    let standing: Vec<&Verdict> = verdicts.iter().filter(&mut holds).collect();
    let claims = Claim::all(finding);
    let relevant =
        || standing.iter().copied().filter(|it| claims.iter().any(|&claim| it.covers(claim)));
    if let Some(real) = relevant().find(|it| it.verdict == Truth::TruePositive) {
        return Ok(real);
    }
    let Some(first) = relevant().next() else {
        return Err(lapse.unwrap_or("a person's verdict on it is about other sources".to_owned()));
    };
    let Some(rest) = finding.narrowed(|claim| !standing.iter().any(|it| it.covers(claim))) else {
        return Ok(first);
    };
    let settled = counted(claims.len() - rest.flows.len(), "other source");
    *finding = rest;
    Err(format!("a person has dismissed {settled} of it"))
}
