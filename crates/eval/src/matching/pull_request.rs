//! SASTbench's PR mode: only what a change introduces is judged.

use std::collections::HashSet;

use super::classify::first_hit;
use super::targets::{self, Role, overlap};
use super::{Finding, PullRequest, paths};
use crate::benchmarks::{self, sastbench};
use crate::groups::grouped;
use crate::task::Task;

/// How far a finding of the same rule may move and still be the old one.
const NEARBY_LINES: u32 = 10;

/// The head's findings that the base does not have.
pub fn introduced(base: &[Finding], mut head: Vec<Finding>) -> Vec<Finding> {
    let by_file = grouped(base, |old| old.file.trim_start_matches('/'));
    head.retain(|new| {
        !by_file
            .get(new.file.trim_start_matches('/'))
            .into_iter()
            .flatten()
            .any(|old| is_same(old, new))
    });
    head
}

pub fn score(task: &Task, findings: &[Finding]) -> PullRequest {
    let rules = benchmarks::rules(task);
    let mut targets = targets::of(task);
    targets.retain(|target| target.role != Role::Optional);
    let mut review = PullRequest::default();
    let mut hit = HashSet::new();
    for finding in paths::with_labelled(findings, &targets, rules.paths) {
        match first_hit(&targets, &finding, rules) {
            Some(target) if target.role == Role::Required => drop(hit.insert(&target.id)),
            Some(_) => review.capability_noise += 1,
            None => review.review_noise += 1,
        }
    }
    let required = targets.iter().filter(|target| target.role == Role::Required);
    let required: HashSet<_> = required.map(|target| &target.id).collect();
    PullRequest { targets: required.len(), targets_hit: hit.len(), ..review }
}

/// Of one file.
fn is_same(old: &Finding, new: &Finding) -> bool {
    if sastbench::kind_of(&old.cwes) != sastbench::kind_of(&new.cwes) {
        return false;
    }
    let is_other_rule =
        !old.rule_id.is_empty() && !new.rule_id.is_empty() && old.rule_id != new.rule_id;
    let reach = if is_other_rule { 0 } else { NEARBY_LINES };
    let (first, last) = old.lines().unwrap_or_default();
    overlap(
        (first.saturating_sub(reach), last.saturating_add(reach)),
        new.lines().unwrap_or_default(),
    )
}
