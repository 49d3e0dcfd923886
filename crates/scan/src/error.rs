//! What stops a scan. Trouble with a single file does not: it becomes a note.

use std::io;
use std::path::{Path, PathBuf};

use sluice_rules::DefinitionError;

#[derive(Debug, thiserror::Error)]
pub enum ScanError {
    #[error("cannot read {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Definition(#[from] DefinitionError),
    #[error("bad exclude pattern")]
    Exclusion(#[from] ignore::Error),
    #[error("cannot start threads")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

impl ScanError {
    pub(crate) fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Unreadable { path: path.into(), cause }
    }
}
