//! What a scanner is given of a change: two trees with no history, and nothing of the pool.
//!
//! One stage serves many changes of a repository, and writes only the files that differ.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use fs_err as fs;
use sluice_process::Scratch;
use walkdir::WalkDir;

use super::history::History;
use crate::download::git::{Entry, git, output};
use crate::runner::STAGED_TREE;
use crate::{Error, Result, Scanner, files};

/// A command with one of these starts in `{source}`, which is then a repository of two commits.
pub const OF_A_REPOSITORY: [&str; 3] = ["{range}", "{base_commit}", "{head_commit}"];
/// One of these, or of those above, gives a command the code.
pub const OF_FILES: [&str; 4] = ["{source}", "{base}", "{diff}", "{changed_tree}"];

pub struct Stage<'a> {
    history: &'a History,
    scanner: &'a Scanner,
    scratch: Scratch,
    /// Of each blob that was asked for; none if the repository lacks it.
    sizes: HashMap<String, Option<u64>>,
    /// The blobs that the stage's own repository has.
    imported: HashSet<String>,
    trees: [Tree; 3],
}

/// The files of a change's two sides.
pub struct Sides {
    base: Vec<Entry>,
    head: Vec<Entry>,
    pub changed_bytes: BTreeMap<String, u64>,
    pub absent: usize,
}

impl<'a> Stage<'a> {
    pub fn new(history: &'a History, scanner: &'a Scanner) -> Result<Self> {
        let scratch = Scratch::new()?;
        fs::create_dir(scratch.path().join("cache"))?;
        let trees = ["a", "b", "c"].map(|name| Tree {
            root: scratch.path().join(name).join(STAGED_TREE),
            written: HashMap::new(),
        });
        Ok(Self {
            history,
            scanner,
            scratch,
            sizes: HashMap::new(),
            imported: HashSet::new(),
            trees,
        })
    }

    pub fn source(&self) -> &Path {
        &self.trees[1].root
    }

    pub fn cache(&self) -> PathBuf {
        self.scratch.path().join("cache")
    }

    pub fn is_repository(&self) -> bool {
        OF_A_REPOSITORY.iter().any(|placeholder| self.scanner.uses(placeholder))
    }

    pub fn sides(&mut self, base: &str, head: &str) -> Result<Sides> {
        let repository = &self.history.repository;
        let (mut base, mut head) = (repository.entries(base)?, repository.entries(head)?);
        let ids = || base.iter().chain(&head).map(|entry| &entry.id);
        let unknown: HashSet<_> = ids().filter(|id| !self.sizes.contains_key(*id)).collect();
        let found = self.history.sizes(unknown.iter().copied())?;
        self.sizes.extend(unknown.into_iter().map(|id| (id.clone(), found.get(id).copied())));

        // On one side alone, a file would seem to be added or deleted.
        let lacking = base.iter().chain(&head).filter(|entry| self.sizes[&entry.id].is_none());
        let absent: HashSet<_> = lacking.map(|entry| entry.path.clone()).collect();
        base.retain(|entry| !absent.contains(&entry.path));
        head.retain(|entry| !absent.contains(&entry.path));

        let (old, new): (HashSet<_>, HashSet<_>) = (base.iter().collect(), head.iter().collect());
        let changed = old.difference(&new).chain(new.difference(&old));
        let size = |entry: &&Entry| (entry.path.clone(), self.sizes[&entry.id].unwrap_or_default());
        let mut changed_bytes = BTreeMap::new();
        changed_bytes.extend(changed.map(size));
        Ok(Sides { base, head, changed_bytes, absent: absent.len() })
    }

    /// Lays out what the command asks for, and returns the placeholders' values.
    pub fn set(&mut self, sides: &Sides) -> Result<Vec<(&'static str, OsString)>> {
        let (work, scanner) = (self.scratch.path().to_owned(), self.scanner);
        let is_changed = |entry: &&Entry| sides.changed_bytes.contains_key(&entry.path);
        let changed: Vec<_> = sides.head.iter().filter(is_changed).cloned().collect();
        let mut values = vec![("{cache}", self.cache().into())];
        let wanted =
            [("{base}", &sides.base), ("{source}", &sides.head), ("{changed_tree}", &changed)];
        for (tree, (name, entries)) in self.trees.iter_mut().zip(wanted) {
            if name == "{source}" || scanner.uses(name) {
                tree.update(entries, self.history)?;
            }
            values.push((name, tree.root.clone().into()));
        }
        for (name, file) in [("{output}", "output"), ("{scratch}", "scratch")] {
            files::remove(&work.join(file))?;
            values.push((name, work.join(file).into()));
        }
        fs::create_dir(work.join("scratch"))?;

        let list: String = sides.changed_bytes.keys().map(|path| format!("{path}\n")).collect();
        fs::write(work.join("changed-files.txt"), list)?;
        values.push(("{changed_files}", work.join("changed-files.txt").into()));
        if self.is_repository() || scanner.uses("{diff}") {
            let [base, head] = self.commit(sides)?;
            if scanner.uses("{diff}") {
                let to_file = format!("--output={}", work.join("change.diff").display());
                output(self.git().args(["diff-tree", "-r", "--patch", &to_file, &base, &head]))?;
                values.push(("{diff}", work.join("change.diff").into()));
            }
            let revisions = [format!("{base}..{head}"), base, head];
            values.extend(OF_A_REPOSITORY.into_iter().zip(revisions.map(OsString::from)));
        }
        Ok(values)
    }

    /// Makes two commits that say nothing but their files. No commit of the real history is copied.
    fn commit(&mut self, sides: &Sides) -> Result<[String; 2]> {
        let entries = || sides.base.iter().chain(&sides.head);
        if !self.git_directory().exists() {
            let is_long = entries().any(|entry| entry.id.len() > 40);
            let format = if is_long { "--object-format=sha256" } else { "--object-format=sha1" };
            let mut command = self.git();
            output(command.args([
                "init",
                "--quiet",
                "--template=",
                "--initial-branch=main",
                format,
            ]))?;
        }
        let mut new: Vec<_> = entries().cloned().collect();
        new.retain(|entry| self.imported.insert(entry.id.clone()));

        let mut command = self.git();
        command.args(["-c", "pack.compression=0", "-c", "fastimport.unpackLimit=0"]);
        command.args(["fast-import", "--quiet", "--force", "--done", "--depth=0"]);
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let input = child.stdin.take().ok_or_else(|| io::Error::other("git takes no input"))?;
        let sent = self.send(&new, sides, BufWriter::with_capacity(1 << 16, input));
        let ended = child.wait_with_output()?;
        if !ended.status.success() {
            let said = String::from_utf8_lossy(&ended.stderr);
            return Err(Error::Outside(format!(
                "git: {}",
                said.lines().next().unwrap_or("failed")
            )));
        }
        sent?;
        if self.is_repository() {
            output(self.git().args(["read-tree", "HEAD"]))?;
        }
        let ids = output(self.git().args(["rev-parse", "HEAD^", "HEAD"]))?;
        let (base, head) = ids.split_once('\n').unwrap_or_default();
        Ok([base.to_owned(), head.to_owned()])
    }

    fn send(&self, blobs: &[Entry], sides: &Sides, mut input: impl Write) -> Result<()> {
        self.history.repository.read_files(blobs, |_, size, content| {
            writeln!(input, "blob\ndata {size}")?;
            io::copy(content, &mut input).map(drop)
        })?;
        writeln!(input, "reset refs/heads/main")?;
        for entries in [&sides.base, &sides.head] {
            let header = "committer push <push@example.org> 946684800 +0000\ndata 5\npush";
            writeln!(input, "commit refs/heads/main\n{header}\ndeleteall")?;
            for Entry { id, path, is_executable } in entries {
                let mode = if *is_executable { "100755" } else { "100644" };
                let path = path.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n");
                writeln!(input, "M {mode} {id} \"{path}\"")?;
            }
        }
        writeln!(input, "done")?;
        Ok(input.flush()?)
    }

    fn git_directory(&self) -> PathBuf {
        if self.is_repository() {
            self.source().join(".git")
        } else {
            self.scratch.path().join("git")
        }
    }

    fn git(&self) -> Command {
        let mut command = git();
        command.current_dir(self.source()).arg("--git-dir").arg(self.git_directory());
        command.args([
            "--work-tree=.",
            "-c",
            "core.logAllRefUpdates=false",
            "-c",
            "core.quotePath=false",
        ]);
        command.args(["-c", "core.fsync=none", "-c", "core.hooksPath=/dev/null"]);
        command
    }
}

/// A directory that holds one list of files after another.
struct Tree {
    root: PathBuf,
    written: HashMap<PathBuf, (Entry, Stamp)>,
}

type Stamp = (u64, Option<SystemTime>);

impl Tree {
    /// Whatever a scanner has added or edited since is undone too.
    fn update(&mut self, entries: &[Entry], history: &History) -> Result<()> {
        fs::create_dir_all(&self.root)?;
        let mut lacking: HashSet<&Entry> = entries.iter().collect();
        let stamp = |data: std::fs::Metadata| (data.len(), data.modified().ok());
        let all = WalkDir::new(&self.root).min_depth(1).into_iter();
        let mut directories = Vec::new();
        for found in all.filter_entry(|it| it.depth() > 1 || it.file_name() != ".git") {
            let found = found.map_err(io::Error::from)?;
            if found.file_type().is_dir() {
                directories.push(found.into_path());
                continue;
            }
            let known = self.written.get(found.path());
            let intact = known.filter(|it| found.metadata().is_ok_and(|data| stamp(data) == it.1));
            if !intact.is_some_and(|(entry, _)| lacking.remove(entry)) {
                self.written.remove(found.path());
                fs::remove_file(found.path())?;
            }
        }
        // Only an empty one can go.
        directories.iter().rev().for_each(|directory| drop(std::fs::remove_dir(directory)));

        let lacking: Vec<_> = entries.iter().filter(|it| lacking.contains(it)).cloned().collect();
        history.repository.write_files(&lacking, &self.root)?;
        for entry in lacking {
            let path = self.root.join(&entry.path);
            let stamp = stamp(fs::metadata(&path)?);
            self.written.insert(path, (entry, stamp));
        }
        Ok(())
    }
}
