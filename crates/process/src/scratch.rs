//! Temporary directories that only the user can read, and that an interrupt does not leave behind.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::TempDir;

static LIVE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removed when dropped.
pub struct Scratch(TempDir);

impl Scratch {
    /// Its path is free of links, so a child spells it as we do.
    pub fn new() -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let mut live = live();
        let directory =
            builder.prefix("sluice-").tempdir_in(std::env::temp_dir().canonicalize()?)?;
        live.push(directory.path().into());
        Ok(Self(directory))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        live().retain(|path| path != self.path());
    }
}

/// The process is about to end, so there is nobody to tell of a failure.
pub(crate) fn remove_all() {
    for path in live().iter() {
        let _ = std::fs::remove_dir_all(path);
    }
}

fn live() -> MutexGuard<'static, Vec<PathBuf>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}
