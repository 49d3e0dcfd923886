//! A looser hit, for labels that mark where a fix went, which is often not where the harm is done.

use serde::{Deserialize, Serialize};

use super::{Finding, after_fix, classify};
use crate::Result;
use crate::task::Task;
use crate::weakness::Cwe;

const LINES: u32 = 10;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Nearby {
    /// A finding of the labelled family, or a step of its trace, is near a site.
    pub is_caught: bool,
    /// Absent unless the flaw was caught and the fixed tree has a result.
    pub is_cleared: Option<bool>,
}

pub fn judge(task: &Task, findings: &[Finding], fixed: Option<&[Finding]>) -> Result<Nearby> {
    let before = classify(task, "", &spread(task, findings))?;
    let is_caught = !before.tp.is_empty();
    let cleared = |after| after_fix::is_recognised(task, &before, &spread(task, after));
    Ok(Nearby { is_caught, is_cleared: fixed.filter(|_| is_caught).and_then(cleared) })
}

/// The lines that are near these.
pub fn widened((first, last): (u32, u32)) -> (u32, u32) {
    (first.saturating_sub(LINES), last.saturating_add(LINES))
}

/// Findings that hit a label exactly where these are near one.
fn spread(task: &Task, findings: &[Finding]) -> Vec<Finding> {
    let labelled = task.ground_truth.cwes();
    let spread = findings.iter().flat_map(|found| {
        let is_akin = |label: &Cwe| {
            label.family().is_some() && found.cwes.iter().any(|it| it.family() == label.family())
        };
        let akin = labelled.iter().copied().filter(is_akin);
        let cwes: Vec<Cwe> = found.cwes.iter().copied().chain(akin).collect();
        let own = found.lines().map(|lines| (found.file.clone(), lines));
        own.into_iter().chain(found.trace.iter().cloned()).map(move |(file, lines)| {
            Finding::new(&found.rule_id, cwes.clone(), &file, Some(widened(lines)))
        })
    });
    spread.collect()
}
