//! Many entries in one file: their bytes, then an index, then the index's length.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::folder::Folder;
use super::{Key, encode};

const BUFFER_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Slot {
    pub key: [u8; 32],
    offset: u64,
    length: u64,
    /// Of the key and the bytes, so that it fails for a damaged index too.
    checksum: u64,
}

fn checksum(key: &[u8], bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, xxh3_64(key))
}

pub struct Pack {
    path: PathBuf,
    file: File,
    pub size: u64,
    pub slots: Vec<Slot>,
}

impl Pack {
    /// A damaged one is deleted.
    pub fn open(path: &Path) -> Option<Self> {
        let open = || {
            let file = Folder::open(path).ok()?;
            let size = file.metadata().ok()?.len();
            let pack = Self { path: path.into(), file, size, slots: Vec::new() };
            let end = size.checked_sub(8)?;
            let length = u64::from_le_bytes(pack.bytes(end, 8)?.try_into().ok()?);
            let index = pack.bytes(end.checked_sub(length)?, length)?;
            Some(Self { slots: postcard::from_bytes(&index).ok()?, ..pack })
        };
        open().or_else(|| {
            _ = fs::remove_file(path);
            None
        })
    }

    pub fn read(&self, slot: &Slot) -> Option<Vec<u8>> {
        let bytes = self.bytes(slot.offset, slot.length);
        bytes.filter(|bytes| checksum(&slot.key, bytes) == slot.checksum).or_else(|| {
            self.delete();
            None
        })
    }

    /// It stays readable for those who have it open.
    pub fn delete(&self) {
        _ = fs::remove_file(&self.path);
    }

    fn bytes(&self, offset: u64, length: u64) -> Option<Vec<u8>> {
        offset.checked_add(length).filter(|&end| end <= self.size)?;
        let mut bytes = vec![0; length as usize];
        #[cfg(unix)]
        std::os::unix::fs::FileExt::read_exact_at(&self.file, &mut bytes, offset).ok()?;
        #[cfg(windows)]
        std::os::windows::fs::FileExt::seek_read(&self.file, &mut bytes, offset).ok()?;
        Some(bytes)
    }
}

pub struct Writer {
    file: BufWriter<NamedTempFile>,
    pub size: u64,
    slots: Vec<Slot>,
}

impl Writer {
    pub fn new(folder: &Folder) -> io::Result<Self> {
        let file = BufWriter::with_capacity(BUFFER_BYTES, folder.start()?);
        Ok(Self { file, size: 0, slots: Vec::new() })
    }

    pub fn add(&mut self, Key(key): Key, bytes: &[u8]) -> io::Result<()> {
        let (offset, length) = (self.size, bytes.len() as u64);
        self.file.write_all(bytes)?;
        self.size += length;
        self.slots.push(Slot { key, offset, length, checksum: checksum(&key, bytes) });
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
