//! A snapshot in which some files have other contents. None is added or removed.

use std::collections::BTreeMap;
use std::io::{self, Cursor};
use std::path::{Path, PathBuf};

use super::{Content, ContentId, Opened, Snapshot};

pub(crate) struct Patched {
    pub below: Snapshot,
    pub files: BTreeMap<PathBuf, Vec<u8>>,
}

impl Patched {
    pub(super) fn content_id(&self, path: &Path) -> Option<ContentId> {
        if self.files.contains_key(path) { None } else { self.below.content_id(path) }
    }

    pub(super) fn open(&self, path: &Path) -> io::Result<Opened<'_>> {
        let Some(bytes) = self.files.get(path) else { return self.below.open(path) };
        let content = Content::Inflated(Cursor::new(bytes.clone()));
        Ok(Opened { size: bytes.len() as u64, content })
    }
}
