//! Secrets in the commits of a change. A later commit that removes one does not unpublish it.

use std::sync::Arc;

use gix::ObjectId;
use rustc_hash::FxHashSet;
use sluice_finding::{Finding, Note, NoteKind, ScanResult};

use super::checkout::files_of;
use super::diff::Diff;
use super::{Change, ReviewError, Side};
use crate::Config;

/// Says which secret a finding is of, wherever it stands.
pub(super) fn value(finding: &Finding) -> u64 {
    finding.location.likeness.text
}

/// The secrets that a commit has and none of its parents has, and notes on what was not searched.
/// So a merge answers for what its resolution of conflicts put in.
pub(super) fn added_by(
    commit: ObjectId,
    change: &Change,
    config: &Config,
) -> Result<(Vec<Finding>, Vec<Note>), ReviewError> {
    let repository = &change.head.repository;
    let parents = repository.with(|git| {
        let parents = git.find_commit(commit)?.parent_ids().map(ObjectId::from).collect::<Vec<_>>();
        // A shallow clone lacks the parents of its oldest commits.
        let parents = Vec::from_iter(parents.into_iter().filter(|&id| git.has_object(id)));
        gix::Result::Ok(if parents.is_empty() { vec![git.empty_tree().id] } else { parents })
    })?;
    let files = Arc::new(files_of(repository, commit)?);
    let diff = |parent| Diff::new(change, [&Arc::new(files_of(repository, parent)?), &files]);
    let mut diffs = parents.into_iter().map(diff).collect::<Result<Vec<_>, ReviewError>>()?;
    let search = |diff: &Diff, side| -> Result<ScanResult, ReviewError> {
        Ok(crate::scan(&diff.target(side, diff.scope()), config, &|_| {})?.result)
    };

    diffs.sort_by_key(|diff| diff.paths.len());
    let is_own = |path: &&_| diffs.iter().all(|diff| diff.paths.binary_search(path).is_ok());
    let own =
        Diff::at(change, [&files; 2], diffs[0].paths.iter().filter(is_own).cloned().collect());
    let ScanResult { mut findings, mut notes, .. } = search(&own, Side::Head)?;
    for diff in &diffs {
        if findings.is_empty() {
            break;
        }
        let before = search(diff, Side::Base)?;
        let known: FxHashSet<u64> =
            before.findings.iter().chain(&before.suppressed).map(value).collect();
        findings.retain(|finding| !known.contains(&value(finding)));
    }
    notes.retain(|note| note.kind != NoteKind::Suppression);
    Ok((findings, notes))
}
