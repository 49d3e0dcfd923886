//! Walks what git lists. Git's ignore files do not apply to it.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use super::{Found, IGNORE_FILE, Walker, is_excluded};
use crate::scope::Scope;
use crate::skip;
use crate::snapshot::{Entry, Kind, Listing, is_too_long};
use crate::source::read_text;

impl Walker<'_> {
    /// `ignore_files` are those of the directories above, the nearest last.
    pub(super) fn walk_listed(
        &self,
        listing: &Listing,
        directory: &Entry,
        path: &Path,
        ignore_files: &[&Gitignore],
    ) {
        if is_too_long(path) {
            return self.add(path, Found::Skipped("nested too deeply".into()));
        }
        let entries = match listing.entries(directory) {
            Ok(entries) => &entries.0,
            Err(cause) => return self.add(path, Found::Skipped(cause.to_string())),
        };
        let own = self.ignore_file(path);
        let ignore_files: Vec<&Gitignore> = ignore_files.iter().copied().chain(&own).collect();
        entries.par_iter().for_each(|entry| {
            let path = path.join(&entry.name);
            if matches!(&self.target.scope, Scope::SecretsIn(only) if !only.contains(&path)) {
                return;
            }
            let is_directory = matches!(entry.kind, Kind::Directory | Kind::Submodule);
            let mut verdicts = ignore_files.iter().rev().map(|it| it.matched(&path, is_directory));
            if is_excluded(&path, is_directory, self.exclusions)
                || verdicts.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
            {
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
                None => self.walk_listed(listing, entry, &path, &ignore_files),
            }
        });
    }

    fn ignore_file(&self, directory: &Path) -> Option<Gitignore> {
        let settings = &self.target.settings;
        let text =
            read_text(&settings.resolve_file(&directory.join(IGNORE_FILE))?, settings).ok()?;
        let mut builder = GitignoreBuilder::new(directory);
        // A bad line hides nothing, and git passes over it too.
        text.lines().for_each(|line| _ = builder.add_line(None, line));
        builder.build().ok()
    }
}
