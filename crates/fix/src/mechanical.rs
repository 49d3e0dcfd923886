//! Makes patches of what the exact fixers propose.

use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;

use sluice_finding::Finding;

use crate::exact::{self, Declined, Proposal};
use crate::patch::{Author, Changes, Patch};
use crate::source::Source;

/// `source` is the finding's file. An error is the reason that there is no patch.
pub(crate) fn patch(finding: &Finding, source: &Arc<Source>) -> Result<Patch, String> {
    let language = source.language().ok_or_else(|| Declined::NoFixer.to_string())?;
    let propose = AssertUnwindSafe(|| exact::propose(finding, language, &source.text));
    let Proposal { title, notes, edits } = panic::catch_unwind(propose)
        .map_err(|_| "the fixer failed; please report it as a bug")?
        .map_err(|declined| declined.to_string())?;
    let files = Changes::new(edits.into_iter().map(|edit| (source.clone(), edit)))?;
    Ok(Patch { author: Author::Exact, title, notes, files })
}
