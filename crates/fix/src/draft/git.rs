//! Makes and pushes a commit with git's plumbing, so that the working tree, the index and the
//! local branches stay as they are.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use sluice_process::{Limits, REPOSITORY_VARIABLES, Scratch};
use sluice_rules::secrets::Mask;

use super::{DraftError, error};
use crate::patch::Change;
use crate::secrecy;

const LIMITS: Limits = Limits { time: Duration::from_secs(300), output_bytes: 256 << 20 };
/// It holds the commit's tree, so a commit that someone has amended no longer fits it.
const TRAILER: &str = "Sluice-Tree";
/// For a machine on which git has been given no name.
const IDENTITY: [&str; 4] = ["-c", "user.name=sluice", "-c", "user.email=sluice@localhost"];

pub(super) struct Git {
    root: PathBuf,
    remote: String,
}

impl Git {
    pub fn open(root: &Path, remote: &str) -> Result<Self, DraftError> {
        if !root.join(".git").exists() {
            return Err(error("--pr needs a git repository"));
        }
        if remote.starts_with('-') {
            return Err(error("--remote must be the name of a remote"));
        }
        Ok(Self { root: root.into(), remote: remote.into() })
    }

    pub fn head(&self) -> Result<String, DraftError> {
        self.text(&["rev-parse", "--verify", "HEAD^{commit}"])
    }

    pub fn current_branch(&self) -> Option<String> {
        Some(self.text(&["symbolic-ref", "HEAD"]).ok()?.strip_prefix("refs/heads/")?.to_owned())
    }

    pub fn check_branch_name(&self, name: &str) -> Result<(), DraftError> {
        let checked = self.text(&["check-ref-format", &reference(name)]);
        checked.map(drop).map_err(|_| error(format!("`{name}` cannot be the name of a branch")))
    }

    /// As the user wrote it, before any rewriting.
    pub fn remote_url(&self) -> Result<String, DraftError> {
        let url = self.text(&["config", "--get", &format!("remote.{}.url", self.remote)]);
        url.map_err(|_| {
            error(format!("there is no remote `{}`; name one with --remote", self.remote))
        })
    }

    pub fn uncommitted(&self) -> Result<BTreeSet<PathBuf>, DraftError> {
        let options =
            ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules"];
        let entries = run(self.command().arg("status").args(options))?;
        let entries = String::from_utf8_lossy(&entries);
        Ok(entries.split('\0').filter_map(|entry| Some(self.root.join(entry.get(3..)?))).collect())
    }

    /// Pushing a commit publishes those before it, which must be the user's own decision.
    pub fn check_is_pushed(&self, head: &str, base: &str) -> Result<(), DraftError> {
        let remote = &self.remote;
        let tip = self.fetch(base)?.ok_or_else(|| {
            error(format!("{remote} has no branch {base}; push it, or name another with --base"))
        })?;
        self.text(&["merge-base", "--is-ancestor", head, &tip]).map(drop).map_err(|_| {
            error(format!("HEAD has commits that {remote}'s {base} lacks; push them first, or a draft would publish them"))
        })
    }

    /// The commit at a branch of the remote, which is then here too. No reference changes.
    pub fn fetch(&self, branch: &str) -> Result<Option<String>, DraftError> {
        let reference = reference(branch);
        let listed = self.text(&["ls-remote", &self.remote, &reference])?;
        let mut lines = listed.lines().filter_map(|line| line.split_once('\t'));
        let Some((tip, _)) = lines.find(|(_, name)| *name == reference) else { return Ok(None) };
        if self.text(&["cat-file", "-e", tip]).is_err() {
            let quietly = [
                "--no-tags",
                "--no-write-fetch-head",
                "--no-recurse-submodules",
                "--no-auto-gc",
                "--refmap=",
            ];
            run(self.command().arg("fetch").args(quietly).args([&self.remote, &reference]))?;
        }
        Ok(Some(tip.to_owned()))
    }

    pub fn commit(
        &self,
        parent: &str,
        changes: &[Change],
        message: &str,
    ) -> Result<String, DraftError> {
        let unwritable = |cause: io::Error| error(format!("cannot prepare the commit: {cause}"));
        let scratch = Scratch::new().map_err(unwritable)?;
        let (index, file) = (scratch.path().join("index"), scratch.path().join("file"));
        let indexed = || {
            let mut command = self.command();
            command.env("GIT_INDEX_FILE", &index).args(["-c", "core.splitIndex=false"]);
            command
        };
        run(indexed().args(["read-tree", parent]))?;
        for Change { after, .. } in changes {
            let path = after.file.strip_prefix(&self.root).unwrap_or(&after.file);
            std::fs::write(&file, &after.bytes).map_err(unwritable)?;
            let blob = text(self.command().args(["hash-object", "-w", "--no-filters"]).arg(&file))?;
            let entry = text(self.command().args(["ls-tree", parent, "--"]).arg(path))?;
            let mode = entry.split(' ').next().unwrap_or_default();
            run(indexed().args(["update-index", "--cacheinfo", mode, &blob]).arg(path))?;
        }
        let tree = text(indexed().arg("write-tree"))?;
        let is_named = self.text(&["var", "GIT_COMMITTER_IDENT"]).is_ok();
        let mut command = self.command();
        command.args(IDENTITY.iter().filter(|_| !is_named));
        let trailer = format!("{TRAILER}: {tree}");
        text(command.args(["commit-tree", &tree, "-p", parent, "-m", message, "-m", &trailer]))
    }

    /// Whether two commits have the same parents and the same files.
    pub fn is_same_change(&self, one: &str, other: &str) -> Result<bool, DraftError> {
        Ok(self.show(one, "%T %P")? == self.show(other, "%T %P")?)
    }

    /// Whether a commit is just as [`Self::commit`] made it.
    pub fn is_ours(&self, commit: &str) -> Result<bool, DraftError> {
        let trailer = format!("{TRAILER}: {}", self.show(commit, "%T")?);
        Ok(self.show(commit, "%B")?.lines().any(|line| line == trailer))
    }

    /// Only if the branch is still at `tip`. Hooks are not run, since they would judge, or even
    /// change, the working tree, which is not what is pushed.
    pub fn push(&self, commit: &str, branch: &str, tip: Option<&str>) -> Result<(), DraftError> {
        let reference = reference(branch);
        let lease = format!("--force-with-lease={reference}:{}", tip.unwrap_or_default());
        let alone =
            ["--no-verify", "--no-follow-tags", "--recurse-submodules=no", &lease, &self.remote];
        // sluice: ignore[option-injection] the commit is an id that git gave
        run(self.command().arg("push").args(alone).arg(format!("{commit}:{reference}"))).map(drop)
    }

    fn show(&self, commit: &str, format: &str) -> Result<String, DraftError> {
        self.text(&["rev-list", "-1", "--no-commit-header", &format!("--format={format}"), commit])
    }

    fn text(&self, arguments: &[&str]) -> Result<String, DraftError> {
        text(self.command().args(arguments))
    }

    /// It cannot prompt, since it is not in the terminal's foreground.
    fn command(&self) -> Command {
        let mut command = Command::new("git");
        command.current_dir(&self.root).args(["--no-optional-locks", "--literal-pathspecs"]);
        command.env("GIT_TERMINAL_PROMPT", "0");
        for name in REPOSITORY_VARIABLES {
            command.env_remove(name);
        }
        command
    }
}

fn reference(branch: &str) -> String {
    format!("refs/heads/{branch}")
}

fn text(command: &mut Command) -> Result<String, DraftError> {
    Ok(String::from_utf8_lossy(&run(command)?).trim().to_owned())
}

fn run(command: &mut Command) -> Result<Vec<u8>, DraftError> {
    let finished =
        sluice_process::run(command, LIMITS).map_err(|cause| error(cause.to_string()))?;
    if finished.code() == Some(0) {
        return Ok(finished.stdout);
    }
    // A remote's address may hold a password, and a server may echo a token.
    let mut mask = Mask::default();
    secrecy::mask_environment(&mut mask);
    let said = secrecy::masked_as("output.env", &String::from_utf8_lossy(&finished.stderr), &mask);
    let how = if finished.code().is_some() { "failed" } else { "did not finish" };
    Err(error(format!("git {how}: {:.1000}", said.trim())))
}
