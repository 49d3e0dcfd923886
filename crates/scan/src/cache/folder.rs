//! The cache's files: who may read them, and which go when there are too many.

use std::fs::{self, DirBuilder, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tempfile::NamedTempFile;

/// The user may name a directory that holds other things.
const NAME: &str = "sluice-packs";
const ENDING: &str = ".pack";
const UNFINISHED: &str = "unfinished-";
/// Each file counts as at least this share of the bound, so that listing them all stays quick.
const MAX_FILES: u64 = 500;
/// An unfinished file that has not been written for this long is from a run that was killed.
const ABANDONED: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub struct Folder {
    path: PathBuf,
    max_bytes: u64,
}

impl Folder {
    pub fn new(directory: &Path, max_bytes: u64) -> Self {
        Self { path: directory.join(NAME), max_bytes }
    }

    /// Fails if anyone else could have put a file there, as a checkout can.
    pub fn create(&self) -> io::Result<()> {
        let mut builder = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&self.path)?;
        let own = self.path.symlink_metadata()?;
        (own.is_dir() && is_private(&own)).then_some(()).ok_or(io::ErrorKind::Other.into())
    }

    pub fn path(&self, stem: &str) -> PathBuf {
        self.path.join(format!("{stem}{ENDING}"))
    }

    /// The files whose names start so.
    pub fn list(&self, prefix: &str) -> io::Result<Vec<PathBuf>> {
        let is_wanted = |name: &str| name.starts_with(prefix) && name.ends_with(ENDING);
        let entries = self.path.read_dir()?.flatten();
        let own = entries.filter(|entry| entry.file_name().to_str().is_some_and(is_wanted));
        Ok(own.map(|entry| entry.path()).collect())
    }

    /// Opens a file, and marks it as lately used.
    pub fn open(path: &Path) -> io::Result<File> {
        let metadata = path.symlink_metadata()?;
        if !(metadata.is_file() && is_private(&metadata)) {
            return Err(io::ErrorKind::InvalidData.into());
        }
        let file = File::open(path)?;
        _ = file.set_modified(SystemTime::now());
        Ok(file)
    }

    /// Only its owner can read it, and no run looks at it until it is given a name.
    pub fn start(&self) -> io::Result<NamedTempFile> {
        tempfile::Builder::new().prefix(UNFINISHED).suffix(ENDING).tempfile_in(&self.path)
    }

    /// One file may take half of the bound, so that a project's files and its record both stay.
    pub fn has_room_for(&self, bytes: usize) -> bool {
        bytes as u64 <= self.max_bytes / 2
    }

    /// Deletes the files that were used longest ago, until the rest are within the bound.
    pub fn trim(&self) -> io::Result<()> {
        let describe = |path: PathBuf| {
            let metadata = path.symlink_metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        };
        let mut files: Vec<_> = self.list("")?.into_iter().filter_map(describe).collect();
        files.sort_by(|left, right| right.cmp(left));
        let mut room = self.max_bytes;
        for (used, size, path) in files {
            let is_finished =
                !path.file_name().unwrap_or_default().to_string_lossy().starts_with(UNFINISHED);
            let left = room.checked_sub(size.max(self.max_bytes / MAX_FILES));
            match left {
                _ if !is_finished && used.elapsed().unwrap_or_default() < ABANDONED => {}
                Some(left) if is_finished => room = left,
                _ => _ = fs::remove_file(path),
            }
        }
        Ok(())
    }
}

#[cfg(unix)]
fn is_private(metadata: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o077 == 0
}

#[cfg(not(unix))]
fn is_private(_: &Metadata) -> bool {
    true
}
