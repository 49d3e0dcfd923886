//! Delivers verified patches as a draft pull request. Nothing here merges one or marks it ready.

mod address;
mod description;
mod forge;
mod git;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

pub use address::ForgeKind;

use crate::outcome::{Outcome, Verdict};
use address::Address;
use forge::Forge;
use git::Git;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct DraftError(String);

/// What the user has said. The rest is taken from the repository.
#[derive(Clone, Debug, Default)]
pub struct Wishes {
    pub remote: String,
    pub base: Option<String>,
    pub branch: Option<String>,
    pub forge: Option<ForgeKind>,
    pub forge_url: Option<String>,
    /// As `owner/name`.
    pub repository: Option<String>,
    /// What the run is limited to. Runs with other limits have other branches.
    pub selection: Vec<String>,
    pub is_dry_run: bool,
}

/// Where a draft will go. It is made before any patch, so that a mistake costs no time.
pub struct Plan {
    git: Git,
    /// The commit that the patches are for.
    pub head: String,
    base: String,
    branch: String,
    /// Missing in a dry run.
    forge: Option<Forge>,
}

#[derive(Serialize)]
pub struct Draft {
    pub state: State,
    pub url: Option<String>,
    pub branch: String,
    pub base: String,
    pub title: String,
    pub description: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    Planned,
    Opened,
    Updated,
    Unchanged,
}

impl Plan {
    pub fn new(root: &Path, wishes: &Wishes) -> Result<Self, DraftError> {
        let git = Git::open(root, &wishes.remote)?;
        let head = git.head()?;
        let base = wishes.base.clone().or_else(|| git.current_branch());
        let base = base.ok_or_else(|| {
            error("no branch is checked out; name the draft's target with --base")
        })?;
        let branch = wishes.branch.clone().unwrap_or_else(|| branch_name(&base, &wishes.selection));
        [&base, &branch].into_iter().try_for_each(|name| git.check_branch_name(name))?;
        if branch == base {
            return Err(error("--branch names the draft's target; patches are never pushed there"));
        }
        let mut forge = None;
        if !wishes.is_dry_run {
            forge = Some(Forge::new(Address::resolve(wishes, &git.remote_url()?)?)?);
            git.check_is_pushed(&head, &base)?;
        }
        Ok(Self { git, head, base, branch, forge })
    }

    /// The absolute paths at which the working tree differs from the commit.
    pub fn uncommitted(&self) -> Result<BTreeSet<PathBuf>, DraftError> {
        self.git.uncommitted()
    }

    /// Of an outcome with a patch that is ready.
    pub fn deliver(&self, outcome: &Outcome) -> Result<Draft, DraftError> {
        let mut checks = outcome.ready().flat_map(|fix| fix.evidence.gates());
        if let Some((gate, _)) = checks.find(|(_, check)| check.result != Verdict::Passed) {
            return Err(error(format!(
                "a draft needs all four gates, and {} was not run",
                gate.name()
            )));
        }
        let mut draft = Draft {
            state: State::Planned,
            url: None,
            branch: self.branch.clone(),
            base: self.base.clone(),
            title: description::title(outcome),
            description: description::body(outcome),
        };
        let Some(forge) = &self.forge else { return Ok(draft) };

        let open = forge.find(&self.branch, &self.base)?;
        let commit =
            self.git.commit(&self.head, &outcome.changes, &description::message(outcome))?;
        let tip = self.git.fetch(&self.branch)?;
        let is_current =
            tip.as_ref().map(|tip| self.git.is_same_change(tip, &commit)).transpose()?;
        if is_current != Some(true) {
            if let Some(request) = open.as_ref().filter(|request| !request.is_draft) {
                let url = &request.url;
                return Err(error(format!(
                    "{url} has been marked ready, so it is left alone; name another --branch"
                )));
            }
            if let Some(tip) = &tip
                && !self.git.is_ours(tip)?
            {
                let branch = &self.branch;
                return Err(error(format!(
                    "{branch} holds someone else's work, so it is left alone; name another --branch"
                )));
            }
            self.git.push(&commit, &self.branch, tip.as_deref())?;
        }
        let (state, request) = match open {
            None => (State::Opened, forge.open(&draft)?),
            Some(request) if is_current == Some(true) => (State::Unchanged, request),
            Some(request) => (State::Updated, forge.update(&request, &draft).map(|()| request)?),
        };
        (draft.state, draft.url) = (state, Some(request.url));
        Ok(draft)
    }
}

fn branch_name(base: &str, selection: &[String]) -> String {
    let selection = BTreeSet::from_iter(selection.iter().map(String::as_str));
    let digest = xxhash_rust::xxh3::xxh3_64(Vec::from_iter(selection).join("\0").as_bytes());
    let digest = xxhash_rust::xxh3::xxh3_64_with_seed(base.as_bytes(), digest);
    format!("sluice/fix-{:08x}", digest as u32)
}

fn error(message: impl Into<String>) -> DraftError {
    DraftError(message.into())
}
