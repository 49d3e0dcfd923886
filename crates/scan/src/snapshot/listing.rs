//! Files as git lists them. A tree is read only when something below it is asked for.

use std::ffi::{OsStr, OsString};
use std::fs::FileType;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use gix::ObjectId;
use gix::index::entry::{Flags, Mode};
use gix::objs::tree::EntryKind;

use super::Repository;

/// As many links as Linux follows in one path.
const MAX_LINKS: usize = 40;
/// No file system holds a deeper tree, and the walks over one are recursive.
const MAX_DEPTH: usize = 2048;

pub(crate) struct Listing {
    pub repository: Repository,
    pub top: Entry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    Directory,
    Link,
    Submodule,
    /// A pipe, a socket or a device.
    Special,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub name: OsString,
    pub kind: Kind,
    /// Missing for a file that must be read from the disk, and a directory that is no git tree.
    pub id: Option<ObjectId>,
    below: OnceLock<Arc<Directory>>,
}

/// Sorted by name.
#[derive(Default)]
pub(crate) struct Directory(pub Vec<Entry>);

/// A path from the top of the checkout, and what is there.
pub(crate) type Listed = (PathBuf, Kind, Option<ObjectId>);

impl Listing {
    pub fn of_tree(repository: &Repository, tree: ObjectId) -> Self {
        let top = Entry::new("".as_ref(), Kind::Directory, Some(tree));
        Self { repository: repository.clone(), top }
    }

    /// What a commit would hold now. Of a file in conflict, that is our side.
    pub fn of_index(repository: &Repository, index: &gix::index::File) -> Self {
        let staged = index.entries().iter().filter(|entry| {
            matches!(entry.stage_raw(), 0 | 2) && !entry.flags.contains(Flags::INTENT_TO_ADD)
        });
        let listed = staged.filter_map(|entry| {
            let path = gix::path::from_bstr(entry.path(index)).ok()?;
            Some((path.into_owned(), entry.mode.into(), Some(entry.id)))
        });
        Self::of_paths(repository, listed.collect())
    }

    pub fn of_paths(repository: &Repository, listed: Vec<Listed>) -> Self {
        let mut parts: Vec<Parts<'_>> = (listed.iter())
            .filter(|(path, ..)| path.components().all(|it| matches!(it, Component::Normal(_))))
            .map(|(path, kind, id)| (path.iter().collect::<Vec<_>>(), *kind, *id))
            .filter(|(names, ..)| (1..MAX_DEPTH).contains(&names.len()))
            .collect();
        parts.sort_by(|left, right| left.0.cmp(&right.0));
        Self { repository: repository.clone(), top: Entry::holding("".as_ref(), &parts, 0) }
    }

    pub fn find(&self, path: &Path) -> Option<&Entry> {
        let mut names = path.strip_prefix(self.repository.root()).ok()?.iter();
        names.try_fold(&self.top, |entry, name| self.entries(entry).ok()?.get(name))
    }

    /// Nothing, unless the entry is a directory.
    pub fn entries<'a>(&self, entry: &'a Entry) -> io::Result<&'a Directory> {
        static EMPTY: Directory = Directory(Vec::new());
        match (entry.below.get(), entry.id) {
            (Some(known), _) => Ok(known),
            (None, Some(tree)) if entry.kind == Kind::Directory => {
                let directory = self.repository.tree(tree)?;
                Ok(entry.below.get_or_init(|| directory))
            }
            _ => Ok(&EMPTY),
        }
    }

    /// A path that leaves the checkout is given back as it is from there on.
    pub(super) fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        let (mut resolved, mut rest, mut links) = (PathBuf::new(), path.to_owned(), 0);
        loop {
            let mut components = rest.components();
            let Some(next) = components.next() else { return Ok(resolved) };
            let mut after = components.as_path().to_owned();
            match next {
                Component::CurDir => {}
                Component::ParentDir => _ = resolved.pop(),
                next => resolved.push(next),
            }
            if resolved.starts_with(self.repository.root()) {
                let entry = self.find(&resolved).ok_or(io::ErrorKind::NotFound)?;
                if entry.kind == Kind::Link {
                    links += 1;
                    if links > MAX_LINKS {
                        return Err(io::Error::other("too many levels of symbolic links"));
                    }
                    after = self.destination(entry, &resolved)?.join(after);
                    resolved.pop();
                }
            }
            rest = after;
        }
    }

    fn destination(&self, link: &Entry, path: &Path) -> io::Result<PathBuf> {
        let Some(id) = link.id else { return path.read_link() };
        gix::path::from_bstring(self.repository.object(id)?).map_err(io::Error::other)
    }
}

type Parts<'a> = (Vec<&'a OsStr>, Kind, Option<ObjectId>);

impl Entry {
    fn new(name: &OsStr, kind: Kind, id: Option<ObjectId>) -> Self {
        Self { name: name.into(), kind, id, below: OnceLock::new() }
    }

    /// The directory of sorted paths that share their first `depth` names.
    fn holding(name: &OsStr, paths: &[Parts<'_>], depth: usize) -> Self {
        let entry = |group: &[Parts<'_>]| match &group[0] {
            (names, kind, id) if names.len() == depth + 1 => Self::new(names[depth], *kind, *id),
            (names, ..) => Self::holding(names[depth], group, depth + 1),
        };
        let groups = paths.chunk_by(|left, right| left.0[depth] == right.0[depth]);
        let below = Arc::new(Directory(groups.map(entry).collect())).into();
        Self { below, ..Self::new(name, Kind::Directory, None) }
    }
}

impl Directory {
    pub(super) fn parse(tree: &[u8], hash: gix::hash::Kind) -> io::Result<Self> {
        let mut entries = Vec::new();
        for entry in gix::objs::TreeRefIter::from_bytes(tree, hash) {
            let entry = entry.map_err(|_| io::Error::other("it is not a valid tree"))?;
            let path = gix::path::from_byte_slice(entry.filename).map_err(io::Error::other)?;
            // Joined to a directory, any other name would lead somewhere else.
            let name = path.file_name().filter(|name| *name == path.as_os_str());
            let name = name.ok_or_else(|| io::Error::other("it holds a path as a file's name"))?;
            let kind = match entry.mode.kind() {
                EntryKind::Tree => Kind::Directory,
                EntryKind::Blob | EntryKind::BlobExecutable => Kind::File,
                EntryKind::Link => Kind::Link,
                EntryKind::Commit => Kind::Submodule,
            };
            entries.push(Entry::new(name, kind, Some(entry.oid.into())));
        }
        entries.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(Self(entries))
    }

    pub fn get(&self, name: &OsStr) -> Option<&Entry> {
        self.0.binary_search_by(|entry| (*entry.name).cmp(name)).ok().map(|index| &self.0[index])
    }
}

impl From<FileType> for Kind {
    fn from(kind: FileType) -> Self {
        match kind {
            _ if kind.is_file() => Self::File,
            _ if kind.is_dir() => Self::Directory,
            _ if kind.is_symlink() => Self::Link,
            _ => Self::Special,
        }
    }
}

impl From<Mode> for Kind {
    fn from(mode: Mode) -> Self {
        match mode {
            Mode::DIR => Self::Directory,
            Mode::SYMLINK => Self::Link,
            Mode::COMMIT => Self::Submodule,
            _ => Self::File,
        }
    }
}
