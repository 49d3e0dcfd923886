//! Makes patches of what the exact fixers propose.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use sluice_finding::Finding;

use crate::exact::{self, Declined, Proposal};
use crate::patch::{Author, Changes, Patch};
use crate::source::Source;

/// For each finding of one file, a patch or the reason for none. An attempt may read the whole
/// file, so they stop when they have read `megabytes`.
pub(crate) fn patches(
    findings: &[&Finding],
    source: &Arc<Source>,
    megabytes: usize,
) -> Vec<Result<Patch, String>> {
    let mut attempts = (megabytes << 20) / source.text.len().max(1);
    let file = source.language().map(|language| exact::File::new(language, &source.text));
    let patch = |finding: &&Finding| {
        let file = file.as_ref().ok_or_else(|| Declined::NoFixer.to_string())?;
        if attempts == 0 {
            return Err(
                "its file has too many findings for one run; --finding picks one".to_owned()
            );
        }
        let propose = AssertUnwindSafe(|| file.propose(finding));
        let proposed = panic::catch_unwind(propose)
            .unwrap_or(Err(Declined::Because("the fixer failed; please report it as a bug")));
        attempts -= usize::from(!matches!(proposed, Err(Declined::NoFixer)));
        let Proposal { title, notes, edits } = proposed.map_err(|it| it.to_string())?;
        let files = Changes::new(edits.into_iter().map(|edit| (source.clone(), edit)))?;
        Ok(Patch { author: Author::Exact, title, notes, files })
    };
    findings.iter().map(patch).collect()
}

pub(crate) fn in_same_file(left: &&Finding, right: &&Finding) -> bool {
    left.location.path == right.location.path
}
