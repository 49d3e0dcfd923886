//! Puts the pre-push hook in place, beside any other, and takes it away again.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::Context;
use clap::Parser;

use super::PrePush;
use crate::output;

const SCRIPT: &str = include_str!("pre-push.sh");
/// By this a hook is known to be sluice's.
const MARK: &str = "# Written by `sluice hook install`.";

#[derive(clap::Args)]
pub struct Arguments {
    /// Options for each review, such as --deadline 60, --fail-on high, --triage or --hunt
    #[arg(value_name = "OPTION", allow_hyphen_values = true, trailing_var_arg = true)]
    options: Vec<String>,
}

pub fn install(Arguments { options }: &Arguments) -> anyhow::Result<()> {
    // A bad option would otherwise come to light only by stopping every push.
    let words = options.iter().map(String::as_str);
    let line = std::iter::once("sluice hook pre-push").chain(words).chain(["--", "remote", "url"]);
    PrePush::try_parse_from(line).unwrap_or_else(|error| error.exit());

    let program = env::current_exe()?;
    let program = program.to_str().context("the path of this program is not UTF-8")?;
    let options: String = options
        .iter()
        .map(|it| Ok(format!("{} ", shlex::try_quote(it)?)))
        .collect::<anyhow::Result<_>>()?;
    let script =
        SCRIPT.replace("@OPTIONS@", &options).replace("@PROGRAM@", &shlex::try_quote(program)?);

    let (hook, kept) = paths()?;
    let has_other = exists(&hook) && !is_own(&hook);
    anyhow::ensure!(
        !has_other || !exists(&kept),
        "another program has replaced sluice's hook, {}, and {} is still there\n\
         delete the one that you no longer want, and run this again",
        hook.display(),
        kept.display()
    );
    write(&hook, &script, has_other.then_some(&kept))
        .with_context(|| format!("cannot write {}", hook.display()))?;
    say(format!("Installed {}.", hook.display()))?;
    if exists(&kept) {
        say(format!("The hook that was there runs first, from {}.", kept.display()))?;
    }
    Ok(())
}

pub fn uninstall() -> anyhow::Result<()> {
    let (hook, kept) = paths()?;
    if !is_own(&hook) {
        return say(format!("There is no hook of sluice's at {}.", hook.display()));
    }
    let (outcome, done) = if exists(&kept) {
        (fs::rename(&kept, &hook), "Put the earlier hook back at")
    } else {
        (fs::remove_file(&hook), "Removed")
    };
    outcome.with_context(|| format!("cannot remove {}", hook.display()))?;
    say(format!("{done} {}.", hook.display()))
}

/// The hook, and where another is kept. Git is asked, since any of its settings may move them.
fn paths() -> anyhow::Result<(PathBuf, PathBuf)> {
    let asked = Command::new("git").args(["rev-parse", "--git-path", "hooks"]).output();
    let asked = asked.context("cannot run git; install it, or put it on the PATH")?;
    anyhow::ensure!(
        asked.status.success(),
        "git cannot say where its hooks are: {}\nrun this inside a repository",
        String::from_utf8_lossy(&asked.stderr).trim()
    );
    let directory = String::from_utf8(asked.stdout).context("the hooks' path is not UTF-8")?;
    let directory = Path::new(directory.trim_end_matches(['\r', '\n']));
    Ok((directory.join("pre-push"), directory.join("pre-push.before-sluice")))
}

/// Nothing is moved until the new script is whole.
fn write(hook: &Path, script: &str, keep_at: Option<&Path>) -> io::Result<()> {
    let directory = hook.parent().unwrap_or(hook);
    fs::create_dir_all(directory)?;
    let mut file = tempfile::NamedTempFile::new_in(directory)?;
    file.write_all(script.as_bytes())?;
    #[cfg(unix)]
    file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    keep_at.map_or(Ok(()), |kept| fs::rename(hook, kept))?;
    file.persist(hook)?;
    Ok(())
}

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

fn is_own(hook: &Path) -> bool {
    hook.is_file() && fs::read_to_string(hook).is_ok_and(|text| text.contains(MARK))
}

fn say(sentence: String) -> anyhow::Result<()> {
    output::emit(None, |out| writeln!(out, "{sentence}")).map(drop)
}
