//! The files of a project at one moment: on the disk, in a git tree, or in git's index.
//!
//! Every kind is addressed by the absolute paths that its files have, or would have, in the
//! checkout, and can be read from many threads.

mod difference;
mod disk;
mod listing;
mod patched;
mod repository;
mod working_tree;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) use difference::is_too_long;
pub(crate) use disk::Disk;
pub(crate) use listing::{Directory, Entry, Kind, Listing};
pub(crate) use patched::Patched;
pub(crate) use repository::Repository;

/// Names a file's exact bytes: it is the id that they have as a git blob.
pub type ContentId = gix::ObjectId;

#[derive(Clone)]
pub(crate) enum Snapshot {
    Disk(Arc<Disk>),
    Listed(Arc<Listing>),
    Patched(Arc<Patched>),
}

/// A regular file, of which nothing has been read yet.
pub(crate) struct Opened<'a> {
    pub size: u64,
    content: Content<'a>,
}

enum Content<'a> {
    File(File),
    Blob(&'a Repository, ContentId),
    Inflated(Cursor<Vec<u8>>),
}

impl Snapshot {
    /// Known without reading the file, or not at all.
    pub fn content_id(&self, path: &Path) -> Option<ContentId> {
        match self {
            Self::Disk(disk) => disk.content_id(path),
            Self::Listed(listing) => listing.find(path).filter(|it| it.kind == Kind::File)?.id,
            Self::Patched(patched) => patched.content_id(path),
        }
    }

    /// Opens nothing but a regular file.
    pub fn open(&self, path: &Path) -> io::Result<Opened<'_>> {
        let listing = match self {
            Self::Disk(_) => return Opened::on_disk(path),
            Self::Patched(patched) => return patched.open(path),
            Self::Listed(listing) => listing,
        };
        match listing.find(path).ok_or(io::ErrorKind::NotFound)? {
            Entry { kind: Kind::File, id: Some(id), .. } => {
                let size = listing.repository.size(*id)?;
                Ok(Opened { size, content: Content::Blob(&listing.repository, *id) })
            }
            Entry { kind: Kind::File, id: None, .. } => Opened::on_disk(path),
            _ => Err(not_regular()),
        }
    }

    /// What is at a path; a symbolic link is not followed.
    pub fn kind(&self, path: &Path) -> Option<Kind> {
        match self {
            Self::Disk(_) => Some(path.symlink_metadata().ok()?.file_type().into()),
            Self::Listed(listing) => Some(listing.find(path)?.kind),
            Self::Patched(patched) => patched.below.kind(path),
        }
    }

    /// The same path, free of symbolic links.
    pub fn resolve(&self, path: &Path) -> io::Result<PathBuf> {
        match self {
            Self::Disk(_) => path.canonicalize(),
            Self::Listed(listing) => listing.resolve(path),
            Self::Patched(patched) => patched.below.resolve(path),
        }
    }

    /// The same, for a path that must not lead out of a directory.
    pub fn resolve_within(&self, path: &Path, directory: &Path) -> io::Result<PathBuf> {
        let resolved = self.resolve(path)?;
        if !resolved.starts_with(directory) {
            return Err(io::Error::other("it leads outside the project"));
        }
        Ok(resolved)
    }

    /// Whether the repository lacks a file's blob, as a partial clone may. To open such a file
    /// makes a review fail, so whoever can do without it asks first.
    pub fn lacks(&self, path: &Path) -> bool {
        let Self::Listed(listing) = self.unpatched() else { return false };
        self.content_id(path).is_some_and(|id| !listing.repository.with(|git| git.has_object(id)))
    }

    /// Whether git can only hand over this file whole, so that a look at its start is not cheap.
    pub fn is_packed(&self, path: &Path) -> bool {
        matches!(self.unpatched(), Self::Listed(_)) && self.content_id(path).is_some()
    }

    /// It has the same files, by name.
    pub fn unpatched(&self) -> &Self {
        if let Self::Patched(patched) = self { patched.below.unpatched() } else { self }
    }
}

impl Opened<'_> {
    pub fn on_disk(path: &Path) -> io::Result<Self> {
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(not_regular());
        }
        Ok(Self { size: metadata.len(), content: Content::File(File::open(path)?) })
    }

    /// All of a file that is within the limit.
    pub fn bytes(self, max_megabytes: u64) -> io::Result<Vec<u8>> {
        let limit = max_megabytes << 20;
        if self.size > limit {
            return Err(io::Error::other(format!("larger than {max_megabytes} MB")));
        }
        if let Content::Blob(repository, id) = self.content {
            return repository.object(id);
        }
        let mut bytes = Vec::with_capacity(self.size as usize + 1);
        self.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }
}

impl Read for Opened<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.content {
            Content::File(file) => file.read(buffer),
            Content::Inflated(bytes) => bytes.read(buffer),
            Content::Blob(repository, id) => {
                self.content = Content::Inflated(Cursor::new(repository.object(*id)?));
                self.read(buffer)
            }
        }
    }
}

fn not_regular() -> io::Error {
    io::Error::other("not a regular file")
}
