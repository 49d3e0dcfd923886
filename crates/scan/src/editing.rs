//! What is needed to change a target's files in memory, and to scan it again.

use std::collections::BTreeMap;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use sluice_finding::ReportPath;

use crate::snapshot::{Patched, Snapshot};
use crate::limits::DATA_MEGABYTES;
use crate::{Scan, ScanError, Target};

/// A source file or template, as a scan read it.
pub struct Analysed<'a> {
    pub path: &'a ReportPath,
    pub text: &'a str,
    pub in_tests: bool,
}

impl Scan {
    /// A page may be listed several times.
    pub fn analysed(&self) -> impl Iterator<Item = Analysed<'_>> {
        let files = self.units.iter().flat_map(|unit| &unit.files);
        files.map(|it| Analysed { path: &it.report_path, text: &it.text, in_tests: it.in_tests })
    }
}

impl Target {
    /// The same with other bytes in some files. It shares the cache, so only what differs is
    /// analysed again.
    pub fn with_files(&self, files: BTreeMap<PathBuf, Vec<u8>>) -> Self {
        let patched = Patched { below: self.snapshot.clone(), files };
        Self { snapshot: Snapshot::Patched(Arc::new(patched)), ..self.clone() }
    }

    /// The whole of the repository that this is in, at a revision.
    pub fn at_revision(&self, revision: &str) -> Result<Self, ScanError> {
        let Self { snapshot, settings, arguments, .. } = Self::revision(&self.root, revision)?;
        let config_file = self.config_file.clone().filter(|it| settings.kind(it).is_some());
        Ok(Self { snapshot, settings, arguments, config_file, ..self.clone() })
    }

    /// The top of the project.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The paths that were asked for.
    pub fn arguments(&self) -> &[PathBuf] {
        &self.arguments
    }

    pub fn working_directory(&self) -> &Path {
        &self.working_directory
    }

    /// The absolute path of a file that a report names.
    pub fn file(&self, path: &ReportPath) -> PathBuf {
        let named = gix::path::from_byte_slice(path.as_bytes()).unwrap_or(Path::new(""));
        let mut file = self.base.clone();
        for part in named.components() {
            if part == Component::ParentDir { _ = file.pop() } else { file.push(part) }
        }
        file
    }

    /// Of a regular file, by its absolute path.
    pub fn bytes(&self, file: &Path) -> io::Result<Vec<u8>> {
        self.snapshot.open(file)?.bytes(DATA_MEGABYTES)
    }
}
