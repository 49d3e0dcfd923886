//! Small values that cost more to get than an analysis does, such as a model's answers. They
//! belong to no project and to no build of sluice, so whoever keeps one puts a version in its key.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Cache, Key, Shelf};

/// A run that is interrupted loses fewer values than this.
const SAVED_TOGETHER: usize = 32;

/// The default keeps nothing. What is put can be had in a later run.
#[derive(Default)]
pub struct Store {
    shelf: Option<Shelf>,
    count: AtomicUsize,
}

impl Cache {
    pub fn store(&self, name: &str) -> Store {
        let open = |folder| Shelf::open(folder, Key::of(&("store", name))).ok();
        Store { shelf: self.folder.clone().and_then(open), count: AtomicUsize::new(0) }
    }
}

impl Store {
    pub fn get<T: DeserializeOwned>(&self, key: &impl Serialize) -> Option<T> {
        self.shelf.as_ref()?.get(Key::of(key))
    }

    pub fn put(&self, key: &impl Serialize, value: &impl Serialize) {
        let Some(shelf) = &self.shelf else { return };
        shelf.put(Key::of(key), value);
        if (self.count.fetch_add(1, Ordering::Relaxed) + 1).is_multiple_of(SAVED_TOGETHER) {
            shelf.save();
        }
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.shelf.iter().for_each(Shelf::save);
    }
}
