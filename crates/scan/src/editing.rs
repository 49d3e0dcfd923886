//! What is needed to change a target's files in memory, and to scan it again.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::limits::DATA_MEGABYTES;
use crate::snapshot::{Patched, Snapshot};
use crate::{ScanError, Target};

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

    /// Of a regular file, by its absolute path.
    pub fn bytes(&self, file: &Path) -> io::Result<Vec<u8>> {
        self.snapshot.open(file)?.bytes(DATA_MEGABYTES)
    }
}
