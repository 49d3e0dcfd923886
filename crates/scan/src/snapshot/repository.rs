//! A repository's objects. Git itself is not run: a repository's settings can make it run programs.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use gix::ObjectId;
use rustc_hash::FxHashMap;

use super::Directory;
use crate::lock::lock;

/// Its clones share what has been read.
#[derive(Clone)]
pub(crate) struct Repository(Arc<Shared>);

struct Shared {
    root: PathBuf,
    git: gix::ThreadSafeRepository,
    /// Each keeps the delta bases that it has met, so they are used again.
    idle: Mutex<Vec<gix::Repository>>,
    trees: Mutex<FxHashMap<ObjectId, Arc<Directory>>>,
    /// The first object that was needed and could not be read, and why.
    lost: Mutex<Option<(ObjectId, String)>>,
}

impl Repository {
    /// `root` is the top of a checkout, and is free of symbolic links.
    pub fn open(root: &Path) -> io::Result<Self> {
        let git = gix::open_opts(root, gix::open::Options::isolated()).map_err(io::Error::other)?;
        Ok(Self::new(git, root))
    }

    pub fn new(git: gix::Repository, root: &Path) -> Self {
        Self(Arc::new(Shared {
            root: root.into(),
            git: git.into_sync(),
            idle: Mutex::default(),
            trees: Mutex::default(),
            lost: Mutex::default(),
        }))
    }

    pub fn root(&self) -> &Path {
        &self.0.root
    }

    pub fn with<T>(&self, work: impl FnOnce(&gix::Repository) -> T) -> T {
        let idle = lock(&self.0.idle).pop();
        let git = idle.unwrap_or_else(|| self.0.git.to_thread_local());
        let outcome = work(&git);
        lock(&self.0.idle).push(git);
        outcome
    }

    /// The usual index, or the one in `file`. A repository that has none yet gives an empty one.
    pub fn index(&self, file: Option<&Path>) -> io::Result<gix::index::File> {
        self.with(|git| {
            let path = file.map_or_else(|| git.index_path(), Into::into);
            gix::index::File::at_or_default(path, git.object_hash(), false, Default::default())
                .map_err(|cause| io::Error::other(cause.to_string()))
        })
    }

    pub fn size(&self, id: ObjectId) -> io::Result<u64> {
        let header = self.with(|git| git.try_find_header(id));
        Ok(self.found(id, header)?.size())
    }

    pub fn object(&self, id: ObjectId) -> io::Result<Vec<u8>> {
        let object = self.with(|git| Ok(git.try_find_object(id)?.map(|it| it.detach().data)));
        self.found(id, object)
    }

    /// Each tree is read once, however many commits share it.
    pub fn tree(&self, id: ObjectId) -> io::Result<Arc<Directory>> {
        if let Some(known) = lock(&self.0.trees).get(&id) {
            return Ok(known.clone());
        }
        let bytes = if id.is_empty_tree() { Vec::new() } else { self.object(id)? };
        let directory = Directory::parse(&bytes, id.kind())
            .map_err(|cause| self.lose(id, cause.to_string()))?;
        Ok(lock(&self.0.trees).entry(id).or_insert(Arc::new(directory)).clone())
    }

    /// An object that was needed and could not be read, and why.
    pub fn lost(&self) -> Option<(ObjectId, String)> {
        lock(&self.0.lost).clone()
    }

    pub fn forget_lost(&self) {
        *lock(&self.0.lost) = None;
    }

    fn found<T>(&self, id: ObjectId, outcome: gix::Result<Option<T>>) -> io::Result<T> {
        let found = outcome.map_err(|cause| self.lose(id, cause.to_string()))?;
        found.ok_or_else(|| self.lose(id, "it is missing".into()))
    }

    fn lose(&self, id: ObjectId, cause: String) -> io::Error {
        let error = io::Error::other(format!("cannot read git's object {id}: {cause}"));
        lock(&self.0.lost).get_or_insert((id, cause));
        error
    }
}
