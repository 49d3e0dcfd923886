//! Git's pre-push protocol: from the refs of a push to the changes that it publishes.

use gix::ObjectId;
use gix::objs::Kind as ObjectKind;
use rustc_hash::FxHashSet;

use super::error::unless_lost;
use super::{Change, Checkout, ReviewError};
use crate::snapshot::{Kind, Listing};

/// One ref that a push sets.
#[derive(Debug, PartialEq, Eq)]
pub struct Update {
    /// Any revision.
    pub local: String,
    pub remote_ref: String,
    /// What the ref is now, unless it is new. This repository need not have that object.
    pub remote: Option<String>,
}

impl Update {
    /// What git writes to the hook. A deletion publishes nothing, and is left out.
    pub fn parse_all(input: &str) -> Result<Vec<Self>, ReviewError> {
        let lines = input.lines().filter(|line| !line.trim().is_empty());
        let parse = |line| Self::parse(line).ok_or_else(|| ReviewError::Protocol(line.into()));
        lines.map(parse).filter_map(Result::transpose).collect()
    }

    /// The local ref is whatever was typed, spaces and all, so fields are counted from the right.
    fn parse(line: &str) -> Option<Option<Self>> {
        let [remote, remote_ref, local, _] = Vec::from_iter(line.rsplitn(4, ' '))[..] else {
            return None;
        };
        let id = |hex: &str| {
            let id = ObjectId::from_hex(hex.as_bytes()).ok()?;
            Some((!id.is_null()).then(|| hex.to_owned()))
        };
        let remote = id(remote)?;
        Some(id(local)?.map(|local| Self { local, remote_ref: remote_ref.into(), remote }))
    }
}

impl Checkout {
    /// `remote` is a remote's name or address. A ref that publishes nothing gives no change.
    pub fn pushed(&self, remote: &str, updates: &[Update]) -> Result<Vec<Change>, ReviewError> {
        let changes = || {
            let published = self.tracking_commits(remote)?;
            let mut changes = Vec::<Change>::new();
            for update in updates {
                let Some(change) = self.update(update, &published)? else { continue };
                if changes.iter().all(|other| other.comparison != change.comparison) {
                    changes.push(change);
                }
            }
            Ok(changes)
        };
        unless_lost(&self.repository, changes())
    }

    fn update(
        &self,
        update: &Update,
        published: &[ObjectId],
    ) -> Result<Option<Change>, ReviewError> {
        let tip = self.object(&update.local)?;
        match self.git.find_header(tip)?.kind() {
            ObjectKind::Commit => {}
            ObjectKind::Tree => return self.up_to(tip, &[], Vec::new()).map(Some),
            _ => {
                let file = (update.remote_ref.clone().into(), Kind::File, Some(tip));
                let files = Listing::of_paths(&self.repository, vec![file]);
                return self.change(&[], files, &tip.to_string(), Vec::new()).map(Some);
            }
        }
        let previous = update.remote.as_ref().and_then(|id| self.object(id).ok());
        let previous = previous.filter(|&id| self.git.find_commit(id).is_ok());
        let commits = self.commits_after(&[published, previous.as_slice()].concat(), tip)?;
        let mut bases = self.boundary(&commits)?;
        match previous {
            Some(previous) if self.is_ancestor(previous, tip) => {
                bases.retain(|&base| !self.is_ancestor(base, previous));
                bases.insert(0, previous);
            }
            _ if commits.is_empty() => return Ok(None),
            // What a force push carries over from the commits that it replaces is not new.
            _ => bases.extend(previous),
        }
        self.up_to(tip, &bases, commits).map(Some)
    }

    /// The published commits that `commits` build on, less those that another of them reaches.
    fn boundary(&self, commits: &[ObjectId]) -> Result<Vec<ObjectId>, ReviewError> {
        let mut seen: FxHashSet<ObjectId> = commits.iter().copied().collect();
        let mut boundary = Vec::<ObjectId>::new();
        for &commit in commits.iter().rev() {
            for parent in self.git.find_commit(commit)?.parent_ids().map(ObjectId::from) {
                // A shallow clone lacks the parents of its oldest commits.
                if seen.insert(parent)
                    && self.git.has_object(parent)
                    && !boundary.iter().any(|&other| self.is_ancestor(parent, other))
                {
                    boundary.retain(|&other| !self.is_ancestor(other, parent));
                    boundary.push(parent);
                }
            }
        }
        Ok(boundary)
    }

    fn is_ancestor(&self, older: ObjectId, newer: ObjectId) -> bool {
        self.git.merge_base(older, newer).is_ok_and(|base| base.is_some_and(|it| it == older))
    }

    /// What the remote had when it was last heard from.
    fn tracking_commits(&self, remote: &str) -> Result<Vec<ObjectId>, ReviewError> {
        let config = self.git.config_snapshot();
        let is_meant = |name: &String| {
            let address = |key| config.string(&*format!("remote.{name}.{key}"));
            name == remote
                || ["url", "pushurl"].map(address).iter().flatten().any(|it| it == remote)
        };
        let mut commits = Vec::new();
        for name in self.git.remote_names().iter().map(ToString::to_string).filter(is_meant) {
            let references = self.git.references()?;
            let tracking = references.prefixed(format!("refs/remotes/{name}/").as_str())?;
            // A broken ref vouches for nothing.
            commits
                .extend(tracking.flatten().filter_map(|mut it| Some(it.peel_to_commit().ok()?.id)));
        }
        Ok(commits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_split_from_the_right() {
        let (one, none) = ("1".repeat(64), "0".repeat(64));
        let input = format!(
            "HEAD@{{2 days ago}} {one} refs/heads/a {none}\n(delete) {none} refs/heads/b {one}\n"
        );
        let update = Update { local: one, remote_ref: "refs/heads/a".into(), remote: None };
        assert_eq!(Update::parse_all(&input).unwrap(), [update]);
        assert!(Update::parse_all("").unwrap().is_empty());
        assert!(Update::parse_all("a b c d").is_err());
    }
}
