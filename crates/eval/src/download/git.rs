//! Reads commits through the user's own git, so that its mirrors and credentials apply. Nothing is
//! checked out by git: no filter, hook or symbolic link of the fetched code takes effect.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use sluice_process::REPOSITORY_VARIABLES;

use crate::{Error, Result, benchmarks, files};

/// Where a name is looked for after a whole history is fetched, or in a user's clone.
const BRANCHES: &str = "refs/remotes/origin";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum History {
    OneCommit,
    Whole,
    /// The same, but a local repository is read in place, and one that has a commit is not fetched.
    AsAtHand,
}

pub struct Repository {
    directory: PathBuf,
    url: String,
    /// The directory is our cache of `url`, and not a local repository that is read in place.
    is_cache: bool,
    history: History,
    /// The user's git configuration rewrites the address.
    pub is_mirror: bool,
}

impl Repository {
    pub fn open(url: &str, corpus: &Path, history: History) -> Result<Self> {
        let rewritten = output(git().args(["ls-remote", "--get-url", "--", url]))?;
        let is_mirror = rewritten != url;
        let local = rewritten.strip_prefix("file://").unwrap_or(&rewritten);
        // Reading in place also serves partial mirrors, which git refuses to fetch from.
        let stem = local.strip_suffix(".git").unwrap_or(local);
        let candidates = [local, stem]
            .into_iter()
            .flat_map(|path| ["/.git", "", ".git"].map(|ending| format!("{path}{ending}")));
        let is_repository = |path: &PathBuf| path.is_file() || path.join("HEAD").is_file();
        let local = candidates.map(PathBuf::from).find(is_repository);
        let local = local.filter(|_| history != History::Whole);
        let is_cache = local.is_none();
        let directory =
            local.unwrap_or_else(|| corpus.join(".git-cache").join(benchmarks::slug(url)));
        if is_cache && !directory.exists() {
            files::write_directory(&directory, |partial| {
                output(git().args(["init", "--quiet", "--bare", "--"]).arg(partial))
            })?;
        }
        Ok(Self { directory, url: url.to_owned(), is_cache, history, is_mirror })
    }

    /// The full id of a commit, tag or branch, fetched if need be.
    pub fn commit(&self, revision: &str) -> Result<String> {
        let is_id = revision.len() >= 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
        let missing = || Error::Outside(format!("{} has no revision `{revision}`", self.url));
        if !self.is_cache {
            return self.find(revision).ok_or_else(missing);
        }
        if let Some(found) = self.find(revision).filter(|_| self.history == History::AsAtHand) {
            return Ok(found);
        }
        if self.history == History::OneCommit {
            // The reference is written last, so it shows that the commit's files have all arrived.
            let kept = format!("refs/kept/{}", benchmarks::slug(revision));
            let is_kept = is_id && self.find(&kept).is_some();
            if is_kept || self.fetch(&["--depth=1"], &[&format!("+{revision}:{kept}")]).is_ok() {
                return self.find(&kept).ok_or_else(missing);
            }
        }
        // Not every server hands out a single commit, and none takes a shortened id.
        let deepen: &[_] =
            if self.directory.join("shallow").exists() { &["--unshallow"] } else { &[] };
        let (heads, head) =
            (format!("+refs/heads/*:{BRANCHES}/*"), format!("+HEAD:{BRANCHES}/HEAD"));
        self.fetch(deepen, &[&heads, &head, "+refs/tags/*:refs/tags/*"])?;
        if is_id && self.history == History::AsAtHand && self.find(revision).is_none() {
            // A fix may be on no branch, as in a pull request that was squashed.
            let _ = self.fetch(&[], &[&format!("+{revision}:refs/kept/{revision}")]);
        }
        self.find(revision).ok_or_else(missing)
    }

    /// Writes a commit's regular files, and returns the paths of any that the repository lacks.
    pub fn write_tree(&self, commit: &str, destination: &Path) -> Result<Vec<String>> {
        self.write_files(&self.entries(commit)?, destination)
    }

    /// A commit's regular files.
    pub fn entries(&self, commit: &str) -> Result<Vec<Entry>> {
        let listing = output(self.git().args(["ls-tree", "-r", "-z", "--full-tree", commit]))?;
        Ok(listing.split('\0').filter_map(Entry::parse).collect())
    }

    /// Returns the paths of those that the repository lacks.
    pub fn write_files(&self, entries: &[Entry], root: &Path) -> Result<Vec<String>> {
        self.read_files(entries, |entry, _, content| {
            let mut file = files::create(&root.join(&entry.path))?;
            io::copy(content, &mut file)?;
            if entry.is_executable { files::set_executable(&file) } else { Ok(()) }
        })
    }

    /// Gives `take` each file's size and content, which it must read to the end. Returns the paths
    /// of those that the repository lacks.
    pub fn read_files(
        &self,
        entries: &[Entry],
        take: impl FnMut(&Entry, u64, &mut dyn Read) -> io::Result<()>,
    ) -> Result<Vec<String>> {
        let wanted = lines_as_input(entries.iter().map(|entry| &entry.id))?;
        let mut command = self.git();
        command.args(["cat-file", "--batch", "--buffer"]).stdin(wanted).stdout(Stdio::piped());
        let mut child = command.stderr(Stdio::null()).spawn()?;
        let blobs = child.stdout.take().ok_or_else(|| io::Error::other("git has no output"))?;
        let absent = read_blobs(entries, BufReader::new(blobs), take);
        child.wait()?;
        absent
    }

    fn find(&self, revision: &str) -> Option<String> {
        [revision.to_owned(), format!("{BRANCHES}/{revision}")].iter().find_map(|name| {
            let arguments = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
            // sluice: ignore[option-injection] it follows --end-of-options
            output(self.git().args(arguments).arg(format!("{name}^{{commit}}"))).ok()
        })
    }

    fn fetch(&self, options: &[&str], references: &[&str]) -> Result<String> {
        let mut command = self.git();
        command.args(["fetch", "--quiet", "--no-tags"]).args(options);
        output(command.args(["--", &self.url]).args(references))
    }

    pub fn git(&self) -> Command {
        let mut command = git();
        // sluice: ignore[option-injection] it is the value of --git-dir
        command.arg("--git-dir").arg(&self.directory);
        command
    }
}

/// The address of each submodule, by its path.
pub fn submodules(root: &Path) -> Result<BTreeMap<String, String>> {
    let file = root.join(".gitmodules");
    if !file.is_file() {
        return Ok(BTreeMap::new());
    }
    let listing = output(git().args(["config", "--list", "-z", "--file"]).arg(file))?;
    let settings: BTreeMap<_, _> =
        listing.split('\0').filter_map(|one| one.split_once('\n')).collect();
    let submodule = |(key, path): (&&str, &&str)| {
        let url = settings.get(format!("{}.url", key.strip_suffix(".path")?).as_str())?;
        Some((path.to_string(), url.to_string()))
    };
    Ok(settings.iter().filter_map(submodule).collect())
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub id: String,
    pub path: String,
    pub is_executable: bool,
}

impl Entry {
    fn parse(line: &str) -> Option<Self> {
        let (fields, path) = line.split_once('\t')?;
        let (mode, id) = fields.split_once(" blob ")?;
        let is_safe = files::stays_inside(path)
            && !path.split(['/', '\\']).any(|segment| segment.eq_ignore_ascii_case(".git"));
        (mode.starts_with("100") && is_safe).then(|| Self {
            id: id.to_owned(),
            path: path.to_owned(),
            is_executable: mode == "100755",
        })
    }
}

/// A file, unlike a pipe, can be filled before its reader starts.
pub fn lines_as_input(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<std::fs::File> {
    let mut file = tempfile::tempfile()?;
    let text: String = lines.into_iter().map(|line| format!("{}\n", line.as_ref())).collect();
    file.write_all(text.as_bytes())?;
    file.rewind()?;
    Ok(file)
}

fn read_blobs(
    entries: &[Entry],
    mut blobs: impl BufRead,
    mut take: impl FnMut(&Entry, u64, &mut dyn Read) -> io::Result<()>,
) -> Result<Vec<String>> {
    let mut absent = Vec::new();
    for entry in entries {
        let cut_short = || Error::Outside(format!("git stopped while reading {}", entry.path));
        let mut header = String::new();
        blobs.read_line(&mut header)?;
        let last = header.split_whitespace().last().ok_or_else(cut_short)?;
        if last == "missing" {
            absent.push(entry.path.clone());
            continue;
        }
        let size = last.parse().map_err(|_| cut_short())?;
        let mut content = blobs.by_ref().take(size);
        take(entry, size, &mut content)?;
        if content.limit() > 0 {
            return Err(cut_short());
        }
        blobs.skip_until(b'\n')?;
    }
    Ok(absent)
}

/// git that never asks for a password, gives up on a stalled server, and ignores any repository
/// that a calling hook points to.
pub fn git() -> Command {
    let mut command = Command::new("git");
    for variable in REPOSITORY_VARIABLES.into_iter().chain(["GIT_OBJECT_DIRECTORY"]) {
        command.env_remove(variable);
    }
    command.env("GIT_TERMINAL_PROMPT", "0").env("GIT_NO_LAZY_FETCH", "1");
    command.args(["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=300"]);
    command
}

pub fn output(command: &mut Command) -> Result<String> {
    let output =
        command.output().map_err(|error| Error::Outside(format!("cannot run git: {error}")))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(Error::Outside(format!("git: {}", said.lines().next().unwrap_or("failed"))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim_end_matches('\n').to_owned())
}
