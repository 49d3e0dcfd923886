//! The paths that the user has left out: by the settings, the command line or `.sluiceignore`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::FxHashMap;
use sluice_finding::{Note, NoteKind};

use crate::lock::lock;
use crate::source::{NOT_TEXT, is_binary, read_text};
use crate::{Config, ScanError, Target};

pub(crate) const IGNORE_FILE: &str = ".sluiceignore";
/// In one file. Each takes kilobytes once it is compiled.
pub(crate) const MAX_PATTERNS: usize = 10_000;

/// The ignore files that apply in one directory, the nearest last.
type IgnoreFiles = Arc<[Arc<Gitignore>]>;

pub(crate) struct Exclusions {
    target: Target,
    patterns: Vec<Gitignore>,
    /// For each directory that has been asked about.
    ignore_files: Mutex<FxHashMap<PathBuf, IgnoreFiles>>,
    faults: Mutex<Vec<Note>>,
}

impl Exclusions {
    pub fn new(config: &Config, target: &Target) -> Result<Arc<Self>, ScanError> {
        let mut patterns = vec![config.excluded.clone()];
        for directory in [&target.working_directory, &target.root] {
            let mut builder = GitignoreBuilder::new(directory);
            for pattern in &config.settings.exclude {
                add_pattern(&mut builder, directory, pattern)?;
            }
            patterns.push(builder.build()?);
        }
        let (ignore_files, faults) = Default::default();
        Ok(Arc::new(Self { target: target.clone(), patterns, ignore_files, faults }))
    }

    /// Says nothing of the directories above the path.
    pub fn has(&self, path: &Path, is_directory: bool) -> bool {
        let is_ignored = |directory| {
            let files = self.ignore_files(directory);
            let mut verdicts = files.iter().rev().map(|file| file.matched(path, is_directory));
            verdicts.find(|it| !it.is_none()).is_some_and(|it| it.is_ignore())
        };
        self.patterns.iter().any(|set| set.matched(path, is_directory).is_ignore())
            || path.parent().is_some_and(is_ignored)
    }

    /// On the ignore files met so far that could not be used in full.
    pub fn faults(&self) -> Vec<Note> {
        lock(&self.faults).clone()
    }

    fn ignore_files(&self, directory: &Path) -> IgnoreFiles {
        let Target { root, in_repository, .. } = &self.target;
        let (mut files, mut unread) = (IgnoreFiles::default(), Vec::new());
        for above in directory.ancestors().take_while(|it| !in_repository || it.starts_with(root)) {
            if let Some(known) = lock(&self.ignore_files).get(above) {
                files = known.clone();
                break;
            }
            unread.push(above);
        }
        for above in unread.into_iter().rev() {
            if let Some(own) = self.ignore_file(above) {
                files = files.iter().cloned().chain([Arc::new(own)]).collect();
            }
            lock(&self.ignore_files).insert(above.into(), files.clone());
        }
        files
    }

    fn ignore_file(&self, directory: &Path) -> Option<Gitignore> {
        let file = directory.join(IGNORE_FILE);
        self.target.settings.kind(&file)?;
        let fault = |cause| lock(&self.faults).push(self.target.skipped(&file, cause));
        self.read(&file, directory).map_err(fault).ok()
    }

    fn read(&self, file: &Path, directory: &Path) -> io::Result<Gitignore> {
        let Target { root, settings, .. } = &self.target;
        let top = if directory.starts_with(root) { root } else { directory };
        let text = read_text(&settings.resolve_within(file, top)?, settings)?;
        if is_binary(&text) {
            return Err(io::Error::other(NOT_TEXT));
        }
        if text.lines().nth(MAX_PATTERNS).is_some() {
            return Err(io::Error::other(format!("longer than {MAX_PATTERNS} lines")));
        }
        let mut builder = GitignoreBuilder::new(directory);
        for (line, pattern) in (1..).zip(text.lines()) {
            if let Err(cause) = builder.add_line(None, pattern) {
                let (line, kind) = (Some(line), NoteKind::PartlyRead);
                lock(&self.faults).push(Note { line, kind, ..self.target.skipped(file, cause) });
            }
        }
        builder.build().map_err(io::Error::other)
    }
}

/// A shell completes `./build` or an absolute path, where these patterns say `/build`.
pub(crate) fn add_pattern(
    builder: &mut GitignoreBuilder,
    directory: &Path,
    pattern: &str,
) -> Result<(), ignore::Error> {
    let starts = [Some("."), directory.to_str()].into_iter().flatten();
    let mut below = starts.filter_map(|start| pattern.strip_prefix(start));
    builder.add_line(None, below.find(|it| it.starts_with('/')).unwrap_or(pattern)).map(drop)
}
