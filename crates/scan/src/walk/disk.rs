//! Walks the disk, where git's ignore files apply and a path may be anything.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ignore::{DirEntry, WalkBuilder, WalkState};
use rustc_hash::FxHashSet;

use super::{
    Found, SourcePath, Walker, is_excluded, is_settings, language_of_name, language_of_shebang,
};
use crate::limits::PARSED_MEGABYTES;
use crate::lock::lock;
use crate::skip;
use crate::snapshot::{Disk, Kind};

impl Walker<'_> {
    pub(super) fn walk_disk(&self, disk: &Disk) {
        let mut directories = Vec::new();
        for argument in &self.target.arguments {
            if argument.is_dir() {
                directories.push(argument);
            } else {
                self.add(argument, self.named_file(argument));
            }
        }
        self.add_enclosing_manifests();
        self.walk(&directories, None);
        if let Some(missed) = self.missed_tracked_paths(&directories, disk) {
            self.walk(&directories, Some(missed));
        }
    }

    fn named_file(&self, path: &Path) -> Found {
        if !path.is_file() {
            return Found::Skipped("not a regular file".into());
        }
        match language_of_name(path).or_else(|| language_of_shebang(path, &self.target.snapshot)) {
            Some(language) => Found::Source(SourcePath {
                path: path.into(),
                language,
                named: true,
                in_tests: false,
            }),
            None => self.classify(path, Path::new("")),
        }
    }

    /// Manifests above an argument still decide what its imports mean.
    fn add_enclosing_manifests(&self) {
        let above = self.target.arguments.iter().flat_map(|argument| argument.ancestors().skip(1));
        let directories: FxHashSet<&Path> =
            above.filter(|directory| directory.starts_with(&self.target.root)).collect();
        for entry in directories.into_iter().flat_map(Path::read_dir).flatten().flatten() {
            if sluice_lower::language_of_manifest(&entry.file_name().to_string_lossy()).is_some()
                && entry.file_type().is_ok_and(|kind| kind.is_file())
            {
                self.add(&entry.path(), Found::Manifest { is_scanned: false });
            }
        }
    }

    /// Git's ignore files do not apply to a file that it tracks, and must not hide it from a scan.
    /// Gives such files, which the walk has not met, and the directories above them.
    fn missed_tracked_paths(
        &self,
        directories: &[&PathBuf],
        disk: &Disk,
    ) -> Option<FxHashSet<PathBuf>> {
        if !self.target.in_repository || directories.is_empty() {
            return None;
        }
        let tracked = disk
            .tracked_files()
            .map_err(|cause| {
                let reason = format!("git's list of tracked files is unreadable: {cause}");
                self.add(&self.target.root.join(".git"), Found::Skipped(reason));
            })
            .ok()?;
        let found = self.found();
        let met: FxHashSet<&Path> = found
            .iter()
            .filter(|(_, found)| !found.is_ignored())
            .map(|(path, _)| &**path)
            .collect();
        let missed: FxHashSet<&Path> = tracked
            .iter()
            .filter(|file| !file.ancestors().any(|above| met.contains(above)))
            .filter(|file| self.target.covers(file))
            .flat_map(|file| file.ancestors())
            .collect();
        (!missed.is_empty()).then(|| missed.into_iter().map(PathBuf::from).collect())
    }

    /// With `only`, visits just those paths, whatever git's ignore files say of them.
    fn walk(&self, directories: &[&PathBuf], only: Option<FxHashSet<PathBuf>>) {
        let refused = Arc::new(Mutex::new(Vec::new()));
        let enterable = |directory: &&&PathBuf| {
            let reason = hazard(directory);
            reason.inspect(|&reason| self.add(directory, Found::Skipped(reason.into()))).is_none()
        };
        let mut directories = directories.iter().filter(enterable);
        let Some(first) = directories.next() else { return };
        let mut builder = WalkBuilder::new(first);
        for directory in directories {
            builder.add(directory);
        }
        let (exclusions, refusals) = (self.exclusions.clone(), refused.clone());
        let snapshot = self.target.snapshot.clone();
        builder
            .hidden(false)
            .ignore(false)
            .git_ignore(only.is_none())
            .git_exclude(only.is_none())
            // One person's global ignore file must not change what a project's scan finds.
            .git_global(false)
            // Requiring git is also what stops `.gitignore` files above a repository from applying.
            .require_git(self.target.in_repository)
            .threads(rayon::current_num_threads())
            .filter_entry(move |entry| {
                let (path, is_directory) =
                    (entry.path(), entry.file_type().is_some_and(|kind| kind.is_dir()));
                if is_excluded(path, is_directory, &exclusions)
                    || only.as_ref().is_some_and(|paths| !paths.contains(path))
                {
                    return false;
                }
                let reason = is_directory
                    .then(|| skip::directory_reason(path, &snapshot).or_else(|| hazard(path)));
                let Some(reason) = reason.flatten() else { return true };
                let mut refusals = lock(&refusals);
                refusals.push((path.to_owned(), Found::Skipped(reason.into())));
                false
            });
        builder.build_parallel().run(|| {
            Box::new(|entry| {
                match entry {
                    Ok(entry) => self.visit(&entry),
                    Err(error) => self.add_error(&error, &self.target.root),
                }
                WalkState::Continue
            })
        });
        let mut refused = lock(&refused);
        // A vendored directory that is an argument too has been walked after all.
        let is_argument = |path: &PathBuf| self.target.arguments.contains(path);
        self.found().extend(refused.drain(..).filter(|(path, _)| !is_argument(path)));
    }

    fn add_error(&self, error: &ignore::Error, path: &Path) {
        match error {
            ignore::Error::WithPath { path, err } => self.add_error(err, path),
            ignore::Error::WithDepth { err, .. } => self.add_error(err, path),
            ignore::Error::Io(cause) => self.add(path, Found::Skipped(cause.to_string())),
            // A bad line in an ignore file hides nothing, and git passes over it too.
            _ => {}
        }
    }

    fn visit(&self, entry: &DirEntry) {
        match entry.file_type().map_or(Kind::Special, Kind::from) {
            Kind::Directory => self.add_ignored_settings(entry),
            kind => self.add_leaf(entry.path(), kind, below_argument(entry)),
        }
    }

    /// Projects often keep their settings out of git, yet the program runs with them.
    fn add_ignored_settings(&self, directory: &DirEntry) {
        if directory.file_name() != "resources" {
            return;
        }
        for entry in directory.path().read_dir().into_iter().flatten().flatten() {
            let below = below_argument(directory).join(entry.file_name());
            if is_settings(&below) && entry.file_type().is_ok_and(|kind| kind.is_file()) {
                self.add(&entry.path(), Found::Properties { is_scanned: false });
            }
        }
    }
}

/// The walker reads all of a `.gitignore`, and a pipe or a device has no end.
pub(crate) fn hazard(directory: &Path) -> Option<&'static str> {
    let file = directory.join(".gitignore").metadata().ok().filter(|it| !it.is_dir())?;
    if file.is_file() {
        (file.len() > PARSED_MEGABYTES << 20).then_some("its ignore file is too large")
    } else {
        Some("its ignore file is not a regular file")
    }
}

/// The part of an entry's path under the argument that led to it.
fn below_argument(entry: &DirEntry) -> &Path {
    let path = entry.path();
    path.ancestors()
        .nth(entry.depth())
        .and_then(|argument| path.strip_prefix(argument).ok())
        .unwrap_or(path)
}
