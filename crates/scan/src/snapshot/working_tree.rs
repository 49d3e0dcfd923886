//! The checkout as `git add --all` would stage it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use gix::index::entry::Flags;
use gix::index::{Entry, File, fs};
use ignore::{WalkBuilder, WalkState};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::disk::is_unchanged;
use super::listing::Listed;
use super::{Kind, Listing, Opened, Repository};
use crate::limits::PARSED_MEGABYTES;
use crate::walk::hazard;

impl Listing {
    /// A file that is as the index has it is read from its blob, so that no filter or conversion
    /// of line endings makes it differ from the same file in a commit.
    pub fn of_working_tree(repository: &Repository) -> io::Result<Self> {
        let (root, index) = (repository.root(), repository.index(None)?);
        let tracked = || index.entries().par_iter().filter_map(|it| tracked(it, &index, root));
        let (mut listed, seen): (Vec<Listed>, _) =
            rayon::join(|| tracked().collect(), || not_ignored(root));
        let known: FxHashSet<&Path> =
            listed.iter().flat_map(|(path, ..)| path.ancestors()).collect();
        let mut untracked = seen?;
        untracked.retain(|(path, ..)| !known.contains(&**path));
        listed.append(&mut untracked);
        Ok(Self::of_paths(repository, listed))
    }
}

/// `None` if it has been deleted.
fn tracked(entry: &Entry, index: &File, root: &Path) -> Option<Listed> {
    let below = gix::path::from_bstr(entry.path(index)).ok()?.into_owned();
    let (path, kind) = (root.join(&below), Kind::from(entry.mode));
    let is_as_staged = match fs::Metadata::from_path_no_follow(&path) {
        _ if matches!(kind, Kind::Submodule | Kind::Directory) => true,
        Ok(metadata) => is_unchanged(entry, &metadata, index),
        // A sparse checkout leaves files out without deleting them.
        Err(_) => entry.flags.contains(Flags::SKIP_WORKTREE),
    };
    if is_as_staged {
        return Some((below, kind, Some(entry.id)));
    }
    // One of the directories above it may have been replaced by a link.
    path.parent().filter(|above| above.canonicalize().is_ok_and(|real| real == **above))?;
    let now = match path.symlink_metadata() {
        Ok(metadata) => metadata.file_type().into(),
        Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => kind,
        Err(_) => return None,
    };
    let id = Some(entry.id).filter(|&id| now == kind && has_content(&path, kind, id));
    (now != Kind::Directory).then_some((below, now, id))
}

fn has_content(path: &Path, kind: Kind, id: gix::ObjectId) -> bool {
    let bytes = match kind {
        Kind::Link => path.read_link().map(|to| to.into_os_string().into_encoded_bytes()),
        _ => Opened::on_disk(path).and_then(|file| file.bytes(PARSED_MEGABYTES)),
    };
    let is_blob = |bytes: &[u8]| {
        gix::objs::compute_hash(id.kind(), gix::objs::Kind::Blob, bytes).is_ok_and(|it| it == id)
    };
    let with_line_feeds = |bytes: &[u8]| gix::bstr::ByteSlice::replace(bytes, "\r\n", "\n");
    bytes.is_ok_and(|bytes| is_blob(&bytes) || is_blob(&with_line_feeds(&bytes)))
}

fn not_ignored(root: &Path) -> io::Result<Vec<Listed>> {
    if let Some(reason) = hazard(root) {
        return Err(io::Error::other(reason));
    }
    let (sender, found) = mpsc::channel();
    let list = {
        let root = root.to_owned();
        move |path: &Path, kind| {
            let below = path.strip_prefix(&root).map(PathBuf::from);
            _ = below.map(|below| sender.send((below, kind, None)));
        }
    };
    let refuse = list.clone();
    let mut builder = WalkBuilder::new(root);
    builder.hidden(false).ignore(false).threads(rayon::current_num_threads());
    builder.filter_entry(move |entry| {
        let path = entry.path();
        let refusal = match entry.file_type() {
            _ if entry.file_name() == ".git" => return false,
            Some(kind) if !kind.is_dir() => None,
            _ if path.join(".git").exists() => Some(Kind::Submodule),
            _ => (hazard(path).is_some() || path.read_dir().is_err()).then_some(Kind::Special),
        };
        refusal.inspect(|&kind| refuse(path, kind)).is_none()
    });
    builder.build_parallel().run(|| {
        Box::new(|entry| {
            if let Ok(entry) = entry
                && let Some(kind) = entry.file_type().filter(|kind| !kind.is_dir())
            {
                list(entry.path(), kind.into());
            }
            WalkState::Continue
        })
    });
    Ok(found.try_iter().collect())
}
