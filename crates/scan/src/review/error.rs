//! What stops a review. Each message gives the cause, and then the command that mends it.

use std::io;
use std::path::PathBuf;

use gix::ObjectId;

use crate::ScanError;
use crate::snapshot::Repository;

#[derive(Debug, thiserror::Error)]
pub enum ReviewError {
    #[error(
        "{} is in no git repository{}\n\
         run this inside one, or check the files as they are with `sluice scan`",
        directory.display(),
        cause.as_ref().map(|cause| format!(" that can be read: {cause}")).unwrap_or_default()
    )]
    NoRepository { directory: PathBuf, cause: Option<String> },
    #[error(
        "a bare repository has no working tree or index\nname a range: `sluice review BASE...HEAD`"
    )]
    Bare,
    #[error(
        "this repository keeps its references in a reftable, which sluice cannot read\n\
         convert it with `git refs migrate --ref-format=files`"
    )]
    Reftable,
    #[error("`{name}` is no commit of this repository\n{remedy}")]
    UnknownRevision { name: String, remedy: String },
    #[error(
        "cannot tell which branch is the default\n\
         name it, as in `sluice review origin/main`, or record it with \
         `git fetch origin && git remote set-head origin --auto`"
    )]
    NoDefaultBranch,
    #[error(
        "this clone is shallow, and lacks the commit where {base} and {head} part\n\
         run `git fetch --unshallow`; in CI, set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab)"
    )]
    Shallow { base: String, head: String },
    #[error(
        "{base} and {head} have no commit in common\n\
         compare them as they are with `sluice review {base}..{head}`"
    )]
    Unrelated { base: String, head: String },
    #[error("cannot read git's object {id}: {cause}\n{remedy}")]
    LostObject { id: ObjectId, cause: String, remedy: &'static str },
    #[error(
        "cannot read the repository: {0}\n`git status` and `git fsck` say what is wrong with it"
    )]
    Git(String),
    #[error("cannot copy the changed files for outside scanners: {0}")]
    Export(io::Error),
    #[error(transparent)]
    Outside(Box<dyn std::error::Error + Send + Sync>),
    #[error("`{0}` is not a line that git gives to a pre-push hook")]
    Protocol(String),
    #[error(transparent)]
    Scan(#[from] ScanError),
}

impl From<gix::Error> for ReviewError {
    fn from(error: gix::Error) -> Self {
        Self::Git(described(&error))
    }
}

impl From<io::Error> for ReviewError {
    fn from(error: io::Error) -> Self {
        Self::Git(error.to_string())
    }
}

/// The error and its causes, on one line.
pub(super) fn described(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let mut causes = Vec::from_iter(causes.map(ToString::to_string));
    causes.dedup();
    causes.join(": ")
}

/// A lost object would make a file look deleted, so it outweighs any other outcome.
pub(super) fn unless_lost<T>(
    repository: &Repository,
    outcome: Result<T, ReviewError>,
) -> Result<T, ReviewError> {
    let Some((id, cause)) = repository.lost() else { return outcome };
    let is_partial = repository.with(|git| {
        let is_promisor = |name| git.config_snapshot().boolean(&*format!("remote.{name}.promisor"));
        git.remote_names().into_iter().any(|name| is_promisor(name) == Some(true))
    });
    let remedy = if is_partial {
        "this is a partial clone; fetch what it left out with `git fetch --refetch --no-filter`"
    } else {
        "`git fsck` lists the damage, and `git fetch --refetch` restores what a remote still has"
    };
    Err(ReviewError::LostObject { id, cause, remedy })
}
