//! Many entries in one file: their bytes, then an index, then the index's length.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed};

use super::folder::Folder;
use super::{Key, encode};

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Slot {
    pub key: [u8; 32],
    offset: usize,
    length: usize,
    /// Of the key and the bytes, so that it fails for a damaged index too.
    checksum: u64,
}

pub(crate) struct Pack {
    path: PathBuf,
    bytes: Mmap,
    pub(super) slots: Vec<Slot>,
}

impl Pack {
    /// A damaged one is deleted.
    pub(super) fn open(path: &Path) -> Option<Self> {
        let open = || {
            // SAFETY: the file is its owner's alone, and sluice only ever replaces or deletes it.
            let bytes = unsafe { Mmap::map(&Folder::open(path).ok()?) }.ok()?;
            let (rest, &length) = bytes.split_last_chunk()?;
            let start = rest.len().checked_sub(u64::from_le_bytes(length).try_into().ok()?)?;
            let slots = postcard::from_bytes(&rest[start..]).ok()?;
            Some(Self { path: path.into(), bytes, slots })
        };
        open().or_else(|| {
            _ = fs::remove_file(path);
            None
        })
    }

    pub(super) fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn first(&self) -> Option<&[u8]> {
        self.read(self.slots.first()?)
    }

    pub(super) fn read(&self, slot: &Slot) -> Option<&[u8]> {
        let bytes = self.bytes.get(slot.offset..).and_then(|rest| rest.get(..slot.length));
        let is_intact =
            |bytes: &&[u8]| xxh3_64_with_seed(bytes, xxh3_64(&slot.key)) == slot.checksum;
        bytes.filter(is_intact).or_else(|| {
            self.delete();
            None
        })
    }

    /// It stays readable for those who have it open.
    pub(super) fn delete(&self) {
        _ = fs::remove_file(&self.path);
    }
}

pub struct Writer {
    file: BufWriter<NamedTempFile>,
    pub size: usize,
    slots: Vec<Slot>,
}

impl Writer {
    pub fn new(folder: &Folder) -> io::Result<Self> {
        let file = BufWriter::with_capacity(BUFFER_BYTES, folder.start()?);
        Ok(Self { file, size: 0, slots: Vec::new() })
    }

    /// The entry is its parts, joined.
    pub fn add(&mut self, Key(key): Key, parts: &[impl AsRef<[u8]>]) -> io::Result<()> {
        let (offset, mut hasher) = (self.size, Xxh3::with_seed(xxh3_64(&key)));
        for part in parts.iter().map(AsRef::as_ref) {
            self.file.write_all(part)?;
            self.size += part.len();
            hasher.update(part);
        }
        let (length, checksum) = (self.size - offset, hasher.digest());
        self.slots.push(Slot { key, offset, length, checksum });
        Ok(())
    }

    /// Nothing is flushed to the disk: after a power cut, the checksums tell what was lost.
    pub fn finish(mut self, path: &Path) -> io::Result<()> {
        let index = encode(&self.slots);
        self.file.write_all(&index)?;
        self.file.write_all(&(index.len() as u64).to_le_bytes())?;
        self.file.into_inner()?.persist(path)?;
        Ok(())
    }
}
