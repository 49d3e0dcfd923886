//! Questions about a repository's commits, put to git's plumbing so that no setting bends an answer.

use std::collections::HashMap;
use std::ops::Range;
use std::process::Command;

use super::{Bench, Lines};
use crate::download::git::{self, Entry, Repository, lines_as_input, output};
use crate::{Error, Result};

/// More paths than this are not named on a command line.
const MOST_PATHS: usize = 200;

pub struct History {
    pub repository: Repository,
}

pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
    pub author: String,
    pub message: String,
}

/// A regular file that differs between two trees.
#[derive(Clone)]
pub struct Edit {
    pub path: String,
    /// Its blob before and after, where it exists.
    pub blobs: [Option<String>; 2],
}

/// The lines taken out and those put in. An empty range starts at the line after the gap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

impl Hunk {
    pub fn reversed(&self) -> Self {
        Self { old: self.new.clone(), new: self.old.clone() }
    }

    /// A pure deletion counts as the line above it.
    pub fn head_lines(&self) -> Lines {
        let last = (self.new.end - 1).max(1);
        (self.new.start.min(last), last)
    }

    fn parse(header: &str) -> Option<Self> {
        let (old, rest) = header.strip_prefix("@@ -")?.split_once(" +")?;
        let range = |text: &str| {
            let (start, count) = text.split_once(',').unwrap_or((text, "1"));
            let (start, count): (u32, u32) = (start.parse().ok()?, count.parse().ok()?);
            let start = start + u32::from(count == 0);
            Some(start..start + count)
        };
        Some(Self { old: range(old)?, new: range(rest.split(' ').next()?)? })
    }
}

impl Bench {
    pub(super) fn history(&self, url: &str) -> Result<History> {
        let corpus = &self.harness.layout.corpus;
        Ok(History { repository: Repository::open(url, corpus, git::History::AsAtHand)? })
    }
}

impl History {
    pub fn commit(&self, revision: &str) -> Result<Commit> {
        let id = self.repository.commit(revision)?;
        let found = self.log(&["--max-count=1", &id])?.pop();
        found.ok_or_else(|| Error::Outside(format!("git cannot read the commit {id}")))
    }

    /// Newest first. The arguments must be options of ours, or full ids.
    pub fn log(&self, arguments: &[&str]) -> Result<Vec<Commit>> {
        let mut command = self.git("rev-list");
        command.args(["--no-commit-header", "--format=%x00%H%n%P%n%ct%n%an <%ae>%n%B"]);
        let commit = |text: &str| {
            let mut fields = text.splitn(5, '\n').map(str::to_owned);
            Some(Commit {
                id: fields.next()?,
                parents: fields.next()?.split_whitespace().map(str::to_owned).collect(),
                time: fields.next()?.parse().unwrap_or_default(),
                author: fields.next()?,
                message: fields.next().unwrap_or_default(),
            })
        };
        Ok(output(command.args(arguments).arg("--"))?.split('\0').filter_map(commit).collect())
    }

    pub fn edits(&self, base: &str, head: &str) -> Result<Vec<Edit>> {
        Ok(self.edits_of([(base, head)])?.remove(head).unwrap_or_default())
    }

    /// What each head changes of its base, by the head. No file is read.
    pub fn edits_of<'a>(
        &self,
        changes: impl IntoIterator<Item = (&'a str, &'a str)>,
    ) -> Result<HashMap<String, Vec<Edit>>> {
        let pairs = changes.into_iter().map(|(base, head)| format!("{head} {base}"));
        let mut command = self.git("diff-tree");
        command.args(["--stdin", "-r", "-z", "--raw", "--no-renames", "--no-abbrev"]);
        let listing = output(command.stdin(lines_as_input(pairs)?))?;
        let (mut all, mut head) = (HashMap::<String, Vec<Edit>>::new(), "");
        let mut fields = listing.split('\0');
        while let Some(field) = fields.next() {
            let Some(raw) = field.strip_prefix(':') else {
                head = field;
                continue;
            };
            let (raw, path) = (Vec::from_iter(raw.split(' ')), fields.next().unwrap_or_default());
            let blob = |side: usize| {
                let is_regular = raw.get(side)?.starts_with("100");
                Some((*raw.get(side + 2).filter(|_| is_regular)?).to_owned())
            };
            let edit = Edit { path: path.to_owned(), blobs: [blob(0), blob(1)] };
            if edit.blobs[0] != edit.blobs[1] {
                all.entry(head.to_owned()).or_default().push(edit);
            }
        }
        Ok(all)
    }

    /// The hunks of each edit, with no context. The repository must have all their blobs.
    pub fn hunks(&self, base: &str, head: &str, edits: &[Edit]) -> Result<Vec<Vec<Hunk>>> {
        let mut by_blobs = HashMap::<[Option<String>; 2], Vec<Hunk>>::new();
        for some in edits.chunks(MOST_PATHS) {
            let mut command = self.git("diff-tree");
            command.args(["-r", "-p", "-U0", "--no-renames", "--full-index", base, head, "--"]);
            let patch = output(command.args(some.iter().map(|edit| &edit.path)))?;
            // Paths are quoted in a patch, so a file is known by its blobs.
            for section in patch.split("\nindex ").skip(1) {
                let ids = section.split([' ', '\n']).next().and_then(|ids| ids.split_once(".."));
                let blob = |id: &str| id.contains(|digit| digit != '0').then(|| id.to_owned());
                let hunks = section.split('\n').filter_map(Hunk::parse).collect();
                by_blobs.extend(ids.map(|(old, new)| ([blob(old), blob(new)], hunks)));
            }
        }
        Ok(edits
            .iter()
            .map(|edit| by_blobs.get(&edit.blobs).cloned().unwrap_or_default())
            .collect())
    }

    /// The size of each blob that the repository has. A mirror may lack its largest.
    pub fn sizes<'a>(
        &self,
        blobs: impl IntoIterator<Item = &'a String>,
    ) -> Result<HashMap<String, u64>> {
        let mut command = self.git("cat-file");
        command.args(["--batch-check=%(objectname) %(objectsize)", "--buffer"]);
        let size = |line: &str| {
            let (id, size) = line.split_once(' ')?;
            Some((id.to_owned(), size.parse().ok()?))
        };
        Ok(output(command.stdin(lines_as_input(blobs)?))?.lines().filter_map(size).collect())
    }

    /// A change's files that the repository has both versions of, with their hunks.
    pub fn readable_hunks(&self, base: &str, head: &str) -> Result<Vec<(Edit, Vec<Hunk>)>> {
        let mut edits = self.edits(base, head)?;
        let sizes = self.sizes(edits.iter().flat_map(|edit| edit.blobs.iter().flatten()))?;
        edits.retain(|edit| edit.blobs.iter().flatten().all(|blob| sizes.contains_key(blob)));
        let hunks = self.hunks(base, head, &edits)?;
        Ok(edits.into_iter().zip(hunks).collect())
    }

    /// None if the commit has no such file.
    pub fn text(&self, commit: &str, path: &str) -> Result<Option<String>> {
        if path.contains(['\n', '\r']) {
            return Ok(None);
        }
        let entry =
            Entry { id: format!("{commit}:{path}"), path: path.to_owned(), is_executable: false };
        let mut bytes = Vec::new();
        let read = |_: &Entry, _, content: &mut dyn std::io::Read| {
            content.read_to_end(&mut bytes).map(drop)
        };
        let absent = self.repository.read_files(&[entry], read)?;
        Ok(absent.is_empty().then(|| encoding_rs::UTF_8.decode(&bytes).0.into_owned()))
    }

    fn git(&self, verb: &str) -> Command {
        let mut command = self.repository.git();
        // As bare, git takes paths from the root wherever we are, and reads no attributes from here.
        command.args(["--bare", "--literal-pathspecs", "--no-replace-objects", verb]);
        command.env_remove("GIT_DIFF_OPTS");
        command
    }
}

#[cfg(test)]
mod tests {
    use super::Hunk;

    #[test]
    fn a_deletion_counts_as_one_line_of_the_head() {
        let lines = |header| Hunk::parse(header).map(|hunk| hunk.head_lines());
        assert_eq!(lines("@@ -4,2 +3,0 @@ def f():"), Some((3, 3)));
        assert_eq!(lines("@@ -1,2 +0,0 @@"), Some((1, 1)));
        assert_eq!(lines("@@ -4 +5 @@"), Some((5, 5)));
        assert_eq!(lines("@@ -4,0 +5,3 @@ a +9,9 b"), Some((5, 7)));
        assert_eq!(lines("+@@ -4 +5 @@"), None);
    }
}
