//! The paths at which two listings differ. A tree that both have is not read.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use super::{Entry, Kind, Listing};

/// A few trees that name one another many times stand for more files than could ever be listed.
const MAX_VISITS: usize = 5_000_000;
/// Linux opens no longer path.
const MAX_PATH_BYTES: usize = 4096;

impl Listing {
    /// Absolute, sorted, and with no directories.
    pub fn difference(&self, other: &Self) -> io::Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        let mut pending =
            vec![(self.repository.root().into(), [Some(&self.top), Some(&other.top)])];
        for _ in 0..MAX_VISITS {
            let Some((path, pair)) = pending.pop() else {
                paths.sort();
                return Ok(paths);
            };
            let path: PathBuf = path;
            if is_too_long(&path) || pair.iter().flatten().any(|it| it.kind != Kind::Directory) {
                paths.push(path.clone());
            }
            let mut children = BTreeMap::<&OsStr, [Option<&Entry>; 2]>::new();
            for (side, entry) in pair.into_iter().enumerate() {
                let Some(entry) = entry.filter(|_| !is_too_long(&path)) else { continue };
                for child in &self.entries(entry)?.0 {
                    children.entry(&child.name).or_default()[side] = Some(child);
                }
            }
            let differing = children.into_iter().filter(|(_, pair)| !is_same(*pair));
            pending.extend(differing.map(|(name, pair)| (path.join(name), pair)));
        }
        Err(io::Error::other(format!("more than {MAX_VISITS} paths differ")))
    }
}

fn is_same(pair: [Option<&Entry>; 2]) -> bool {
    matches!(pair, [Some(old), Some(new)] if old.id.is_some() && (old.kind, old.id) == (new.kind, new.id))
}

pub(crate) fn is_too_long(path: &Path) -> bool {
    path.as_os_str().len() > MAX_PATH_BYTES
}
