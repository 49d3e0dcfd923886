//! One project's part of the cache. A scan adds one pack of the files that it had to read, and
//! each program's record is a pack of its own, which the next one replaces.

use std::hash::{BuildHasher, RandomState};
use std::io;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::folder::Folder;
use super::pack::{Pack, Slot, Writer};
use super::{Key, encode};
use crate::lock::lock;

/// With more packs than this, all but the largest are merged.
const MAX_PACKS: usize = 16;

pub(crate) struct Shelf {
    folder: Folder,
    name: String,
    held: RwLock<Held>,
    /// After one write has failed, no more are tried.
    unsaved: Mutex<Option<io::Result<Writer>>>,
}

#[derive(Default)]
struct Held {
    packs: Vec<Arc<Pack>>,
    slots: FxHashMap<Key, (Arc<Pack>, Slot)>,
}

impl Held {
    fn add(&mut self, pack: Pack) {
        let pack = Arc::new(pack);
        self.slots.extend(pack.slots.iter().map(|&slot| (Key(slot.key), (pack.clone(), slot))));
        self.packs.push(pack);
    }
}

impl Shelf {
    pub(super) fn open(folder: Folder, name: Key) -> io::Result<Self> {
        folder.create()?;
        let (name, mut held) = (name.short(), Held::default());
        let paths = folder.list(&format!("{name}-files-"))?;
        paths.iter().filter_map(|path| Pack::open(path)).for_each(|pack| held.add(pack));
        Ok(Self { folder, name, held: held.into(), unsaved: Mutex::default() })
    }

    pub fn get<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        self.get_with(key, |bytes| postcard::from_bytes(bytes).ok())
    }

    pub fn get_with<T>(&self, key: Key, decode: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
        let held = self.held.read().unwrap_or_else(PoisonError::into_inner);
        let (pack, slot) = held.slots.get(&key)?;
        decode(pack.read(slot)?)
    }

    /// It can be had again after [`Self::save`].
    pub fn put(&self, key: Key, value: &impl Serialize) {
        self.put_bytes(key, &encode(value));
    }

    pub fn put_bytes(&self, key: Key, bytes: &[u8]) {
        let mut unsaved = lock(&self.unsaved);
        let outcome = unsaved.get_or_insert_with(|| Writer::new(&self.folder));
        if let Ok(writer) = outcome
            && self.folder.has_room_for(writer.size + bytes.len())
            && let Err(cause) = writer.add(key, &[bytes])
        {
            *outcome = Err(cause);
        }
    }

    pub fn save(&self) {
        let unsaved = lock(&self.unsaved).take();
        let Some(Ok(writer)) = unsaved else { return };
        let mut held = self.held.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(pack) = self.finish(writer) {
            held.add(pack);
        }
        if held.packs.len() > MAX_PACKS {
            self.merge(&mut held.packs);
        }
        _ = self.folder.trim();
    }

    fn finish(&self, writer: Writer) -> Option<Pack> {
        let unique = RandomState::new().hash_one(());
        let path = self.folder.path(&format!("{}-files-{unique:016x}", self.name));
        writer.finish(&path).ok()?;
        Pack::open(&path)
    }

    fn merge(&self, packs: &mut Vec<Arc<Pack>>) -> Option<()> {
        packs.sort_by_key(|pack| std::cmp::Reverse(pack.size()));
        let mut writer = Writer::new(&self.folder).ok()?;
        for pack in &packs[1..] {
            for slot in &pack.slots {
                writer.add(Key(slot.key), &[pack.read(slot)?]).ok()?;
            }
        }
        let merged = self.finish(writer)?;
        packs.drain(1..).for_each(|pack| pack.delete());
        packs.push(Arc::new(merged));
        Some(())
    }

    /// Its one entry is the record.
    pub fn record(&self, key: Key) -> Option<Pack> {
        Pack::open(&self.record_path(key))
            .filter(|pack| pack.slots.iter().all(|it| it.key == key.0))
    }

    /// Whether any program has been analysed here before.
    pub fn has_records(&self) -> bool {
        self.folder.list(&format!("{}-runs-", self.name)).is_ok_and(|paths| !paths.is_empty())
    }

    pub fn replace_record(&self, key: Key, parts: &[impl AsRef<[u8]>]) {
        let write = || {
            let mut writer = Writer::new(&self.folder)?;
            writer.add(key, parts)?;
            writer.finish(&self.record_path(key))?;
            self.folder.trim()
        };
        if self.folder.has_room_for(parts.iter().map(|part| part.as_ref().len()).sum()) {
            _ = write();
        }
    }

    fn record_path(&self, key: Key) -> std::path::PathBuf {
        self.folder.path(&format!("{}-runs-{}", self.name, key.short()))
    }
}
