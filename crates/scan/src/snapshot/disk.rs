//! What git's index says of the files on the disk.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gix::index::entry::{Flags, Mode, Stat, stat};
use gix::index::{Entry, File, fs};

use super::{ContentId, Repository};

/// Everything that the index records is compared, whatever the repository's settings relax.
const STRICTLY: stat::Options =
    stat::Options { trust_ctime: true, check_stat: true, use_nsec: true, use_stdev: false };

#[derive(Default)]
pub(crate) struct Disk {
    /// The root of the checkout, if this is one.
    checkout: Option<PathBuf>,
    tracked: OnceLock<Result<Option<(Repository, File)>, String>>,
}

impl Disk {
    pub fn new(checkout: Option<&Path>) -> Self {
        Self { checkout: checkout.map(Into::into), ..Self::default() }
    }

    pub fn tracked_files(&self) -> Result<Vec<PathBuf>, &str> {
        let Some((repository, index)) = self.tracked()? else { return Ok(Vec::new()) };
        let paths = index.entries().iter().map(|entry| gix::path::from_bstr(entry.path(index)));
        Ok(paths.flatten().map(|path| repository.root().join(path)).collect())
    }

    pub(super) fn content_id(&self, path: &Path) -> Option<ContentId> {
        let (repository, index) = self.tracked().ok()??;
        let below = gix::path::into_bstr(path.strip_prefix(repository.root()).ok()?).ok()?;
        let entry = index.entry_by_path(&gix::path::to_unix_separators_on_windows(below))?;
        let metadata = fs::Metadata::from_path_no_follow(path).ok()?;
        // Converted line endings or a filter make a clean file differ from its blob.
        let is_verbatim = || repository.size(entry.id).is_ok_and(|size| size == metadata.len());
        (is_unchanged(entry, &metadata, index) && is_verbatim()).then_some(entry.id)
    }

    fn tracked(&self) -> Result<Option<&(Repository, File)>, &str> {
        let read = || -> io::Result<_> {
            let Some(root) = &self.checkout else { return Ok(None) };
            if root.join(".git").is_dir() && !root.join(".git/index").exists() {
                return Ok(None);
            }
            let repository = Repository::open(root)?;
            let index = repository.index(None)?;
            Ok(Some((repository, index)))
        };
        let tracked = self.tracked.get_or_init(|| read().map_err(|cause| cause.to_string()));
        tracked.as_ref().map(Option::as_ref).map_err(String::as_str)
    }
}

/// Whether the index proves that a regular file is as it was when git last read it. One that was
/// written in the same instant as the index may have changed again unnoticed.
pub(super) fn is_unchanged(entry: &Entry, metadata: &fs::Metadata, index: &File) -> bool {
    matches!(entry.mode, Mode::FILE | Mode::FILE_EXECUTABLE)
        && entry.stage_raw() == 0
        && !entry.flags.contains(Flags::INTENT_TO_ADD)
        && metadata.is_file()
        && Stat::from_fs(metadata).is_ok_and(|now| entry.stat.matches(&now, STRICTLY))
        && !entry.stat.is_racy(index.timestamp(), stat::Options::default())
        // Git marks an entry that it found racy by recording no size.
        && (entry.stat.size != 0 || entry.id.is_empty_blob())
}
