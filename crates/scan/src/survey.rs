//! The files that a scan looks at, for the layers outside the engine.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sluice_finding::ReportPath;

use crate::exclusions::{Exclusions, IGNORE_FILE};
use crate::limits::DATA_MEGABYTES;
use crate::snapshot::{Opened, Repository};
use crate::test_code::is_test_code;
use crate::{Config, ScanError, Target, other_languages, skip, source, walk};

/// The files that a scan of a target looks at. Every path is absolute.
pub struct Survey<'a> {
    target: &'a Target,
    exclusions: Arc<Exclusions>,
    files: Vec<PathBuf>,
    listed: FxHashSet<PathBuf>,
}

impl<'a> Survey<'a> {
    pub fn new(target: &'a Target, config: &Config) -> Result<Self, ScanError> {
        let exclusions = Exclusions::new(config, target)?;
        let found = walk::walk(target, &exclusions);
        let sources = found.sources.into_iter().map(|source| source.path);
        let mut files: Vec<PathBuf> = sources
            .chain(found.manifests)
            .chain(found.properties)
            .chain(found.others)
            .chain(target.arguments.iter().cloned())
            .filter(|path| target.covers(path))
            .filter(|path| path.symlink_metadata().is_ok_and(|file| file.is_file()))
            .collect();
        files.sort();
        files.dedup();
        Ok(Self { target, exclusions, listed: files.iter().cloned().collect(), files })
    }

    /// Sorted. All are regular files, in any language or none.
    pub fn files(&self) -> &[PathBuf] {
        &self.files
    }

    pub fn lists(&self, path: &Path) -> bool {
        self.listed.contains(path)
    }

    /// The project's root, which holds every file.
    pub fn root(&self) -> &Path {
        &self.target.root
    }

    pub fn is_in_repository(&self) -> bool {
        self.target.in_repository
    }

    /// The commit that is checked out, if there is one.
    pub fn commit(&self) -> Option<String> {
        let repository = Repository::open(self.root()).ok()?;
        repository.with(|git| Some(git.head_id().ok()?.to_string()))
    }

    /// The files of patterns that leave paths out, in and above the scanned paths.
    pub fn ignore_files(&self) -> Vec<PathBuf> {
        let directories = self.files.iter().chain(self.arguments()).flat_map(|it| it.ancestors());
        let directories: BTreeSet<_> =
            directories.filter(|it| it.starts_with(self.root())).collect();
        directories.iter().map(|it| it.join(IGNORE_FILE)).filter(|it| it.is_file()).collect()
    }

    /// The paths that were asked for.
    pub fn arguments(&self) -> &[PathBuf] {
        &self.target.arguments
    }

    pub fn working_directory(&self) -> &Path {
        &self.target.working_directory
    }

    /// Whether a path is an argument or lies below one.
    pub fn covers(&self, path: &Path) -> bool {
        self.target.covers(path)
    }

    /// Whether the authors of the code under review decide what is at this path.
    pub fn is_untrusted(&self, path: &Path) -> bool {
        let is_in_origin = self.target.origin.as_ref().is_some_and(|root| path.starts_with(root));
        self.covers(path)
            || is_in_origin
            || (self.target.in_repository && path.starts_with(self.root()))
    }

    pub fn report_path(&self, path: &Path) -> ReportPath {
        self.target.report_path(path)
    }

    pub fn project_path(&self, path: &Path) -> ReportPath {
        self.target.project_path(path)
    }

    /// Whether the user does not want to hear of a file, which need not exist: it is beside the
    /// scanned paths, excluded or vendored. That git ignores it is not enough.
    pub fn leaves_out(&self, path: &Path) -> bool {
        if self.lists(path) {
            return false;
        }
        let Some(argument) = self.argument_above(path) else { return true };
        path.ancestors().take_while(|part| *part != argument).any(|part| {
            let is_directory = part != path;
            self.exclusions.has(part, is_directory)
                || (is_directory && skip::directory_reason(part, &self.target.snapshot).is_some())
        })
    }

    pub fn is_test_code(&self, path: &Path) -> bool {
        let below = self.argument_above(path).and_then(|above| path.strip_prefix(above).ok());
        below.is_some_and(is_test_code)
    }

    /// The language of a file's code, if it is one that sluice does not analyse.
    pub fn other_language(&self, file: &Path) -> Option<&'static str> {
        if file.extension().is_some() {
            return other_languages::of_name(file);
        }
        other_languages::of_shebang(&walk::first_line(file, &self.target.snapshot)?)
    }

    /// The text of a file, decoded as source is.
    pub fn read(path: &Path) -> io::Result<String> {
        Ok(source::decode(&Opened::on_disk(path)?.bytes(DATA_MEGABYTES)?))
    }

    pub fn check_size(path: &Path) -> io::Result<()> {
        if path.metadata()?.len() > DATA_MEGABYTES << 20 {
            return Err(io::Error::other(format!("larger than {DATA_MEGABYTES} MB")));
        }
        Ok(())
    }

    /// The nearest one.
    fn argument_above<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        path.ancestors().find(|above| self.arguments().iter().any(|argument| argument == above))
    }
}
