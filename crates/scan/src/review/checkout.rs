//! From what a user types to the two sides of a change.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gix::ObjectId;
use sluice_finding::Comparison;

use super::error::{described, unless_lost};
use super::{Change, NOTHING, ReviewError};
use crate::snapshot::{Listing, Repository};
use crate::target::resolve;

const USUAL_DEFAULTS: [&str; 4] = ["main", "master", "trunk", "develop"];

/// A repository, which may be bare, seen from one of its directories.
pub struct Checkout {
    pub(super) repository: Repository,
    pub(super) git: gix::Repository,
    working_directory: PathBuf,
    has_files: bool,
}

impl Checkout {
    /// The one around a directory, or the one that `GIT_DIR` names.
    pub fn discover(directory: &Path) -> Result<Self, ReviewError> {
        let directory = resolve(directory)?;
        let variable = |name| Some(directory.join(env::var_os(name)?));
        let options = gix::open::Options::isolated();
        let opened = match variable("GIT_DIR") {
            Some(path) => gix::open_opts(path, options),
            None => gix::discover_opts(&directory, Default::default(), options),
        };
        let git = opened.map_err(|cause| {
            let is_there = variable("GIT_DIR").is_some()
                || directory.ancestors().any(|above| above.join(".git").exists());
            let cause = is_there.then(|| described(&cause));
            ReviewError::NoRepository { directory: directory.clone(), cause }
        })?;
        if git.config_snapshot().string("extensions.refStorage").is_some_and(|it| it == "reftable")
        {
            return Err(ReviewError::Reftable);
        }
        let top = variable("GIT_WORK_TREE").or_else(|| git.workdir().map(Into::into));
        let root = resolve(top.as_deref().unwrap_or(git.git_dir()))?;
        Ok(Self {
            repository: Repository::new(git.clone(), &root),
            git,
            working_directory: if directory.starts_with(&root) { directory } else { root },
            has_files: top.is_some(),
        })
    }

    /// `A..B`, `A...B`, `A^!`, or a single revision to compare the working tree with.
    pub fn revisions(&self, text: &str) -> Result<Change, ReviewError> {
        let named = |name| if str::is_empty(name) { "HEAD" } else { name };
        let change = if let Some((base, head)) = text.split_once("...") {
            self.since_parting(named(base), named(head))
        } else if let Some((base, head)) = text.split_once("..") {
            self.between(named(base), named(head))
        } else if let Some(commit) = text.strip_suffix("^!") {
            self.one_commit(commit)
        } else {
            return self.working_tree(Some(text));
        };
        unless_lost(&self.repository, change)
    }

    fn since_parting(&self, base: &str, head: &str) -> Result<Change, ReviewError> {
        let (other, tip) = (self.commit(base)?, self.commit(head)?);
        let bases = self.merge_bases((other, base), (tip, head))?;
        self.up_to(tip, &bases, self.commits_after(&[other], tip)?)
    }

    fn between(&self, base: &str, head: &str) -> Result<Change, ReviewError> {
        let (base, head) = (self.object(base)?, self.object(head)?);
        let commits = [base, head].map(|id| self.git.find_commit(id).ok().map(|it| it.id));
        let commits = match commits {
            [base, Some(head)] => self.commits_after(base.as_slice(), head)?,
            _ => Vec::new(),
        };
        self.up_to(head, &[base], commits)
    }

    fn one_commit(&self, name: &str) -> Result<Change, ReviewError> {
        let commit = self.git.find_commit(self.commit(name)?)?;
        let parents: Vec<ObjectId> = commit.parent_ids().map(Into::into).collect();
        if !parents.iter().all(|parent| self.git.has_object(parent)) && self.git.is_shallow()? {
            return Err(ReviewError::Shallow { base: format!("{name}^"), head: name.into() });
        }
        self.up_to(commit.id, &parents, Vec::new())
    }

    /// The index against `HEAD`. `git commit --all` stages in a file that it names to its hooks.
    pub fn staged(&self) -> Result<Change, ReviewError> {
        let change = || {
            self.has_files.then_some(()).ok_or(ReviewError::Bare)?;
            let file = env::var_os("GIT_INDEX_FILE").map(PathBuf::from);
            let index = self.repository.index(file.as_deref())?;
            let bases: Vec<ObjectId> = self.head()?.into_iter().chain(self.merging()).collect();
            self.change(
                &bases,
                Listing::of_index(&self.repository, &index),
                "the index",
                Vec::new(),
            )
        };
        unless_lost(&self.repository, change())
    }

    /// The files against the commit where `HEAD` parted from a branch, or from the default one.
    pub fn working_tree(&self, branch: Option<&str>) -> Result<Change, ReviewError> {
        let change = || {
            self.has_files.then_some(()).ok_or(ReviewError::Bare)?;
            let (mut bases, mut commits) = (Vec::new(), Vec::new());
            let named = branch.map(|name| self.commit(name)).transpose()?;
            if let Some(head) = self.head()? {
                let name = branch.map_or_else(|| self.default_branch(), |it| Ok(it.into()))?;
                let other = named.map_or_else(|| self.commit(&name), Ok)?;
                bases = self.merge_bases((other, &name), (head, "HEAD"))?;
                if let Some(merging) = self.merging() {
                    bases.extend(self.git.merge_base(other, merging)?.map(ObjectId::from));
                }
                commits = self.commits_after(&[other], head)?;
            }
            let files = Listing::of_working_tree(&self.repository)?;
            self.change(&bases, files, "the working tree", commits)
        };
        unless_lost(&self.repository, change())
    }

    pub(super) fn up_to(
        &self,
        head: ObjectId,
        bases: &[ObjectId],
        mut commits: Vec<ObjectId>,
    ) -> Result<Change, ReviewError> {
        commits.retain(|&commit| commit != head);
        self.change(bases, files_of(&self.repository, head)?, &head.to_string(), commits)
    }

    /// The first of `bases` is the base, and with none the base is empty.
    pub(super) fn change(
        &self,
        bases: &[ObjectId],
        head: Listing,
        name: &str,
        commits: Vec<ObjectId>,
    ) -> Result<Change, ReviewError> {
        let files = |&id: &ObjectId| files_of(&self.repository, id).map(Arc::new);
        let base = bases.first().map_or_else(|| NOTHING.to_owned(), ToString::to_string);
        Ok(Change {
            comparison: Comparison { base, head: name.into() },
            base: files(bases.first().unwrap_or(&self.git.empty_tree().id))?,
            head: Arc::new(head),
            merged: bases.iter().skip(1).map(files).collect::<Result<_, _>>()?,
            commits,
            working_directory: self.working_directory.clone(),
        })
    }

    /// Those that `tip` reaches and none of `known` does, oldest first.
    pub(super) fn commits_after(
        &self,
        known: &[ObjectId],
        tip: ObjectId,
    ) -> Result<Vec<ObjectId>, ReviewError> {
        let walk = self.git.rev_walk([tip]).with_hidden(known.iter().copied()).all()?;
        let mut commits = walk.map(|commit| Ok(commit?.id)).collect::<gix::Result<Vec<_>>>()?;
        commits.reverse();
        Ok(commits)
    }

    fn merge_bases(
        &self,
        (base, base_name): (ObjectId, &str),
        (head, head_name): (ObjectId, &str),
    ) -> Result<Vec<ObjectId>, ReviewError> {
        let bases = self.git.merge_bases_many(head, &[base]);
        let (base, head) = (base_name.into(), head_name.into());
        match bases {
            Ok(bases) if !bases.is_empty() => Ok(bases.into_iter().map(Into::into).collect()),
            _ if self.git.is_shallow()? => Err(ReviewError::Shallow { base, head }),
            Ok(_) => Err(ReviewError::Unrelated { base, head }),
            Err(cause) => Err(cause.into()),
        }
    }

    fn default_branch(&self) -> Result<String, ReviewError> {
        let mut remotes: Vec<String> =
            self.git.remote_names().iter().map(|it| it.to_string()).collect();
        remotes.sort_by_key(|name| name != "origin");
        let remote_names = || std::iter::once("HEAD").chain(USUAL_DEFAULTS);
        let tracking =
            remotes.iter().flat_map(|it| remote_names().map(move |b| format!("{it}/{b}")));
        let mut candidates = tracking.chain(USUAL_DEFAULTS.map(String::from));
        let is_only_branch = || {
            let count = || gix::Result::Ok(self.git.references()?.local_branches()?.count());
            remotes.is_empty() && count().is_ok_and(|count| count == 1)
        };
        (candidates.find(|name| self.git.rev_parse_single(name.as_str()).is_ok()))
            .or_else(|| Some(self.git.head_name().ok()??.to_string()).filter(|_| is_only_branch()))
            .ok_or(ReviewError::NoDefaultBranch)
    }

    /// `None` before the first commit.
    fn head(&self) -> Result<Option<ObjectId>, ReviewError> {
        Ok(self.git.head()?.id().map(Into::into))
    }

    /// The other side of a merge that is not yet committed.
    fn merging(&self) -> Option<ObjectId> {
        self.commit("MERGE_HEAD").ok()
    }

    fn commit(&self, name: &str) -> Result<ObjectId, ReviewError> {
        let id = self.object(name)?;
        self.git.find_commit(id).map(|_| id).map_err(|_| self.unknown(name))
    }

    /// A tag stands for what it names.
    pub(super) fn object(&self, name: &str) -> Result<ObjectId, ReviewError> {
        let object = || self.git.rev_parse_single(name)?.object()?.peel_tags_to_end();
        object().map(|object| object.id).map_err(|_| self.unknown(name))
    }

    fn unknown(&self, name: &str) -> ReviewError {
        let exists = |name: &str| self.git.rev_parse_single(name).is_ok();
        let start = name.split(['~', '^']).next().unwrap_or(name);
        let branch = start.strip_prefix("origin/").unwrap_or(start);
        let is_id = start.len() >= 7 && start.bytes().all(|byte| byte.is_ascii_hexdigit());
        let remedy = if start != name && exists(start) {
            if self.git.is_shallow().unwrap_or(false) {
                "this clone is shallow; run `git fetch --unshallow`".to_owned()
            } else {
                format!(
                    "history is not that long; `sluice review '{start}^!'` takes one commit, even the first"
                )
            }
        } else if exists(&format!("origin/{start}")) {
            format!("only the remote has such a branch; name it `origin/{name}`")
        } else if self.working_directory.join(name).exists() {
            format!("a review takes revisions; to check a path, run `sluice scan {name}`")
        } else if start == "HEAD" {
            "there is no commit yet; run `sluice review` with no range".to_owned()
        } else if is_id {
            format!("check the id, or run `git fetch origin {start}`")
        } else {
            format!(
                "check the name with `git branch --all`, or run \
                 `git fetch origin {branch}:refs/remotes/origin/{branch}` and name it `origin/{branch}`"
            )
        };
        ReviewError::UnknownRevision { name: name.into(), remedy }
    }
}

/// Of a commit or a tree.
pub(super) fn files_of(repository: &Repository, id: ObjectId) -> Result<Listing, ReviewError> {
    let tree = repository.with(|git| {
        let object = git.find_object(id)?;
        match object.kind {
            gix::objs::Kind::Tree => gix::Result::Ok(id),
            _ => Ok(object.peel_to_commit()?.tree_id()?.detach()),
        }
    });
    Ok(Listing::of_tree(repository, tree?))
}
