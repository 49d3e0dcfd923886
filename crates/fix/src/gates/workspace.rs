//! A scratch copy of the project, in which the user's commands run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{FileType, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use fs_err as fs;
use sluice_process::Scratch;
use sluice_scan::Target;
use walkdir::{DirEntry, WalkDir};

const MAX_FILES: usize = 1_000_000;
const MAX_GIGABYTES: u64 = 8;

pub(super) struct Workspace {
    scratch: Scratch,
    original: PathBuf,
    /// The top of the copy.
    pub root: PathBuf,
    /// What is to be copied, from the top, with how each copy was left.
    entries: BTreeMap<PathBuf, Option<Stamp>>,
    /// The target's bytes of the files for which the disk has others, or none.
    committed: Vec<(PathBuf, Vec<u8>)>,
}

/// Changes whenever a file is written.
#[derive(PartialEq)]
struct Stamp(FileType, Option<(u64, Option<SystemTime>, (i64, i64))>);

impl Workspace {
    /// At the paths in `uncommitted`, the disk differs from the target, and the target counts.
    pub fn new(target: &Target, uncommitted: &BTreeSet<PathBuf>) -> io::Result<Self> {
        let (scratch, original) = (Scratch::new()?, target.root().to_owned());
        let committed =
            uncommitted.iter().filter_map(|it| Some((it.clone(), target.bytes(it).ok()?)));
        let is_wanted = |entry: &DirEntry| {
            let path = entry.path();
            path != scratch.path() && !uncommitted.contains(path) && !is_dispensable(entry)
        };
        let (mut entries, mut bytes) = (BTreeMap::new(), 0);
        // What cannot be read here could not be read by the commands either.
        for entry in
            WalkDir::new(&original).min_depth(1).into_iter().filter_entry(is_wanted).flatten()
        {
            bytes += entry.metadata().map_or(0, |it| it.len());
            entries.insert(below(&original, entry.path()).to_owned(), None);
            if entries.len() > MAX_FILES || bytes > MAX_GIGABYTES << 30 {
                return Err(io::Error::other(format!(
                    "{} holds over {MAX_FILES} files or {MAX_GIGABYTES} GB",
                    original.display()
                )));
            }
        }
        // Some tools take the project's name from its directory.
        let root = scratch.path().join("copy").join(original.file_name().unwrap_or_default());
        fs::create_dir_all(&root)?;
        Ok(Self { scratch, original, root, entries, committed: committed.collect() })
    }

    /// The counterpart of a path of the project.
    pub fn inside(&self, path: &Path) -> PathBuf {
        self.root.join(below(&self.original, path))
    }

    /// A directory beside the copy, emptied.
    pub fn outbox(&self) -> io::Result<PathBuf> {
        let directory = self.scratch.path().join("out");
        remove(&directory)?;
        fs::create_dir(&directory).map(|()| directory)
    }

    /// The project's files that hold variables, which git usually ignores and so no scan has seen.
    pub fn variable_files(&self) -> impl Iterator<Item = PathBuf> {
        let is_named = |name: &str| name.starts_with(".env") || name.ends_with(".env");
        let named = self
            .entries
            .keys()
            .filter(move |it| it.file_name().and_then(|it| it.to_str()).is_some_and(is_named));
        named.map(|it| self.original.join(it))
    }

    /// Undoes all that earlier commands did, so that none affects the next, and writes these files.
    pub fn prepare<'a>(
        &mut self,
        files: impl Iterator<Item = (&'a Path, &'a [u8])>,
    ) -> io::Result<()> {
        let intact = self.remove_altered()?;
        let missing: Vec<_> =
            self.entries.keys().filter(|it| !intact.contains(*it)).cloned().collect();
        for path in missing {
            let stamp = match self.copy(&path) {
                Ok(()) => Some(Stamp::of(&fs::symlink_metadata(self.root.join(&path))?)),
                Err(cause)
                    if matches!(
                        cause.kind(),
                        io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied
                    ) =>
                {
                    None
                }
                Err(cause) => return Err(cause),
            };
            self.entries.insert(path, stamp);
        }
        self.committed.iter().try_for_each(|(file, bytes)| self.write(file, bytes))?;
        { files }.try_for_each(|(file, bytes)| self.write(file, bytes))
    }

    /// Gives the paths that are left.
    fn remove_altered(&self) -> io::Result<BTreeSet<PathBuf>> {
        let mut intact = BTreeSet::new();
        let mut walk = WalkDir::new(&self.root).min_depth(1).into_iter();
        while let Some(entry) = walk.next().transpose()? {
            let (path, metadata) = (below(&self.root, entry.path()), entry.metadata()?);
            if self.entries.get(path) == Some(&Some(Stamp::of(&metadata))) {
                intact.insert(path.to_owned());
                continue;
            }
            if metadata.is_dir() {
                walk.skip_current_dir();
            }
            remove(entry.path())?;
        }
        Ok(intact)
    }

    fn copy(&self, path: &Path) -> io::Result<()> {
        let (from, to) = (self.original.join(path), self.root.join(path));
        let metadata = fs::symlink_metadata(&from)?;
        if metadata.is_dir() {
            return fs::create_dir(to);
        }
        #[cfg(unix)]
        if metadata.is_symlink() {
            // A link to the project's own files must not lead to the unpatched ones.
            let link = fs::read_link(from)?;
            let link = if link.starts_with(&self.original) { self.inside(&link) } else { link };
            return fs::os::unix::fs::symlink(link, to);
        }
        fs::copy(from, &to)?;
        // Build tools go by the time. If it cannot be kept, they only do more work.
        _ = std::fs::File::open(to).and_then(|copy| copy.set_modified(metadata.modified()?));
        Ok(())
    }

    fn write(&self, file: &Path, bytes: &[u8]) -> io::Result<()> {
        let copy = self.inside(file);
        remove(&copy)?;
        fs::create_dir_all(copy.parent().unwrap_or(&self.root))?;
        fs::write(&copy, bytes)?;
        match file.symlink_metadata() {
            Ok(original) if original.is_file() => fs::set_permissions(copy, original.permissions()),
            _ => Ok(()),
        }
    }
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let changed = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let changed = (0, 0);
        let content = (metadata.len(), metadata.modified().ok(), changed);
        Self(metadata.file_type(), (!metadata.is_dir()).then_some(content))
    }
}

/// Git's own files, caches, and what is neither file, link nor directory.
fn is_dispensable(entry: &DirEntry) -> bool {
    let (kind, holds) = (entry.file_type(), |name| entry.path().join(name).exists());
    let is_cache =
        || entry.file_name() == "__pycache__" || (holds("CACHEDIR.TAG") && !holds("pyvenv.cfg"));
    entry.file_name() == ".git"
        || if kind.is_dir() { is_cache() } else { !kind.is_file() && !kind.is_symlink() }
}

/// Empty for a path that is not below.
fn below<'a>(top: &Path, path: &'a Path) -> &'a Path {
    path.strip_prefix(top).unwrap_or(Path::new(""))
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
