//! Walks what git lists. Git's ignore files do not apply to it.

use std::path::Path;

use rayon::prelude::*;

use super::{Found, Walker, is_excluded};
use crate::scope::Scope;
use crate::skip;
use crate::snapshot::{Entry, Kind, Listing, is_too_long};

impl Walker<'_> {
    pub(super) fn walk_listed(&self, listing: &Listing, directory: &Entry, path: &Path) {
        if is_too_long(path) {
            return self.add(path, Found::Skipped("nested too deeply".into()));
        }
        let entries = match listing.entries(directory) {
            Ok(entries) => &entries.0,
            Err(cause) => return self.add(path, Found::Skipped(cause.to_string())),
        };
        entries.par_iter().for_each(|entry| {
            let path = path.join(&entry.name);
            if matches!(&self.target.scope, Scope::SecretsIn(only) if !only.contains(&path)) {
                return;
            }
            let is_directory = matches!(entry.kind, Kind::Directory | Kind::Submodule);
            if is_excluded(&path, is_directory, self.exclusions) {
                return;
            }
            if entry.kind == Kind::Special {
                return self
                    .add(&path, Found::Skipped("not a regular file or readable directory".into()));
            }
            if entry.kind != Kind::Directory {
                let below = path.strip_prefix(&self.target.root).unwrap_or(&path);
                return self.add_leaf(&path, entry.kind, below);
            }
            match skip::directory_reason(&path, &self.target.snapshot) {
                Some(reason) => self.add(&path, Found::Skipped(reason.into())),
                None => self.walk_listed(listing, entry, &path),
            }
        });
    }
}
