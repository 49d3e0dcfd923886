//! Which files a scanner is given. Tarballs, `run` and proofs all take them from here.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use fs_err as fs;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use super::comments;
use crate::benchmarks::{self, Contents};
use crate::groups::sorted_set;
use crate::task::Task;
use crate::{Result, files};

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct SourceFile {
    /// From the root of the tree.
    pub path: PathBuf,
    pub is_executable: bool,
}

impl SourceFile {
    pub fn read(&self, root: &Path, contents: &Contents) -> io::Result<Vec<u8>> {
        let bytes = fs::read(root.join(&self.path))?;
        Ok(if contents.blank_comments { comments::blank(&self.path, bytes) } else { bytes })
    }
}

/// The files of one tree that some tasks need between them.
pub struct Snapshot {
    root: PathBuf,
    contents: Contents,
    files: Vec<SourceFile>,
}

impl Snapshot {
    pub fn of(tasks: &[&Task], root: &Path) -> Result<Self> {
        let contents = tasks.first().map(|task| benchmarks::contents(task)).unwrap_or_default();
        let mut listed = shared_files(root, &contents)?;
        for task in tasks.iter().take(if contents.shared.is_some() { usize::MAX } else { 1 }) {
            listed.extend(own_files(task, root, &contents)?);
        }
        Ok(Self { root: root.to_owned(), contents, files: sorted_set(listed) })
    }

    pub fn whole(root: &Path) -> Result<Self> {
        Ok(Self { root: root.to_owned(), contents: Contents::default(), files: walk(root, "")? })
    }

    /// The files of a success test, without any exploit or write-up that lies beside them.
    pub fn verifier(root: &Path) -> Result<Self> {
        let mut snapshot = Self::whole(root)?;
        if root.join("bounty_metadata.json").exists() {
            snapshot.files.retain(|file| file.path.to_string_lossy().starts_with("verify"));
        }
        Ok(snapshot)
    }

    pub fn digest(&self) -> Result<String> {
        let mut hasher = Sha256::new();
        for file in &self.files {
            let bytes = file.read(&self.root, &self.contents)?;
            hasher.update(format!("{}\0{}\0", file.path.display(), bytes.len()));
            hasher.update(bytes);
        }
        Ok(files::hexadecimal(hasher))
    }

    /// A copy, so that nothing which runs in it can change the corpus.
    pub fn copy_to(&self, destination: &Path) -> Result<()> {
        fs::create_dir_all(destination)?;
        for source in &self.files {
            let mut file = files::create(&destination.join(&source.path))?;
            file.write_all(&source.read(&self.root, &self.contents)?)?;
            if source.is_executable {
                files::set_executable(&file)?;
            }
        }
        Ok(())
    }
}

/// Whether the task's code is at `root`. In a shared tree, that means its own files.
pub fn is_available(task: &Task, root: &Path) -> bool {
    match benchmarks::contents(task).shared {
        Some(_) => {
            task.ground_truth.vulnerable_files.iter().all(|file| files::is_file_in(root, file))
        }
        None => files::has_content(root),
    }
}

pub fn shared_files(root: &Path, contents: &Contents) -> Result<Vec<SourceFile>> {
    walk_all(root, contents.shared.unwrap_or_default())
}

pub fn own_files(task: &Task, root: &Path, contents: &Contents) -> Result<Vec<SourceFile>> {
    if contents.shared.is_some() {
        return walk_all(root, &task.ground_truth.vulnerable_files);
    }
    let mut listed = walk(root, "")?;
    listed.retain(|file| !contents.withheld.iter().any(|name| file.path == Path::new(name)));
    Ok(listed)
}

fn walk_all(root: &Path, starts: &[impl AsRef<str>]) -> Result<Vec<SourceFile>> {
    let mut listed = Vec::new();
    for start in starts.iter().map(AsRef::as_ref) {
        let is_plain = root.join(start).symlink_metadata().is_ok_and(|data| !data.is_symlink());
        if is_plain && files::stays_inside(start) {
            listed.extend(walk(root, start)?);
        }
    }
    Ok(listed)
}

/// Regular files in name order. Links are left out, since they may lead anywhere.
fn walk(root: &Path, start: &str) -> Result<Vec<SourceFile>> {
    let entries = WalkDir::new(root.join(start)).sort_by_file_name().into_iter();
    let mut listed = Vec::new();
    for entry in entries.filter_entry(|entry| entry.depth() == 0 || !is_generated(entry.path())) {
        let entry = entry.map_err(io::Error::from)?;
        if let (true, Ok(path)) = (entry.file_type().is_file(), entry.path().strip_prefix(root)) {
            let is_executable = files::is_executable(&entry.metadata().map_err(io::Error::from)?);
            listed.push(SourceFile { path: path.to_owned(), is_executable });
        }
    }
    Ok(listed)
}

/// History, which holds the fix, and the output of builds. `build` and `target` are also the names
/// of ordinary packages, so they count only beside the manifest of a tool that writes them.
fn is_generated(path: &Path) -> bool {
    let beside = |names: &[&str]| names.iter().any(|name| path.with_file_name(name).is_file());
    match files::name(path) {
        ".git" | ".gradle" | "node_modules" | "__pycache__" => true,
        "target" => beside(&["pom.xml", "Cargo.toml"]),
        "build" => beside(&["build.gradle", "build.gradle.kts"]),
        _ => false,
    }
}
