//! Work that is kept between runs, under digests of all that went into it.
//!
//! Nothing here can fail a scan: whatever is missing, damaged or cannot be written is worked out
//! again. Files appear whole and never change, so any number of runs may share the folder.

mod folder;
mod pack;
mod shelf;
mod store;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::{env, io};

use etcetera::BaseStrategy;
use serde::Serialize;
use sha2::{Digest, Sha256};

use folder::Folder;
pub(crate) use pack::Pack;
pub(crate) use shelf::Shelf;
pub use store::Store;

use crate::lock::lock;

const DIRECTORY_VARIABLE: &str = "SLUICE_CACHE_DIR";
const SIZE_VARIABLE: &str = "SLUICE_CACHE_MB";
const DEFAULT_MEGABYTES: u64 = 2048;

/// The default keeps nothing.
#[derive(Default)]
pub struct Cache {
    folder: Option<Folder>,
    /// The scans of one review share what they have opened.
    latest: Mutex<Option<(PathBuf, Arc<Shelf>)>>,
}

impl Cache {
    /// In a folder of its own below `directory`.
    pub fn new(directory: &Path, megabytes: u64) -> Self {
        let folder = Folder::new(directory, megabytes.saturating_mul(1 << 20));
        Self { folder: Some(folder).filter(|_| megabytes > 0), ..Self::default() }
    }

    /// Where and as large as the environment says.
    pub fn of_user() -> io::Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let megabytes = match variable(SIZE_VARIABLE) {
            None => DEFAULT_MEGABYTES,
            Some(value) => value.to_string_lossy().parse().map_err(|_| {
                io::Error::other(format!("{SIZE_VARIABLE} must be a whole number of megabytes"))
            })?,
        };
        let usual = || Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("sluice"));
        let directory = variable(DIRECTORY_VARIABLE).map(PathBuf::from).or_else(usual);
        Ok(directory.map(|directory| Self::new(&directory, megabytes)).unwrap_or_default())
    }

    pub(crate) fn is_warm(&self, root: &Path) -> bool {
        self.shelf(root).is_some_and(|shelf| shelf.has_records())
    }

    /// What is kept for the project at `root`.
    pub(crate) fn shelf(&self, root: &Path) -> Option<Arc<Shelf>> {
        let folder = self.folder.as_ref()?;
        let mut latest = lock(&self.latest);
        if latest.as_ref().is_none_or(|(known, _)| known != root) {
            let name = Key::of(&(engine().ok()?, root.as_os_str().as_encoded_bytes()));
            *latest = Some((root.into(), Arc::new(Shelf::open(folder.clone(), name).ok()?)));
        }
        latest.as_ref().map(|(_, shelf)| shelf.clone())
    }
}

/// Tells this build of sluice from any other, whose results may differ.
fn engine() -> io::Result<impl Serialize> {
    let program = env::current_exe()?.metadata()?;
    Ok((env!("CARGO_PKG_VERSION"), program.len(), program.modified()?))
}

/// A digest that the authors of the code under review cannot make collide.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Key(pub [u8; 32]);

impl Key {
    pub fn of(parts: &impl Serialize) -> Self {
        Self(Sha256::digest(encode(parts)).into())
    }

    /// For a file's name.
    fn short(self) -> String {
        self.0[..10].iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("every list knows its length")
}
