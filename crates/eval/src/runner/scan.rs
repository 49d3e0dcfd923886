//! One run of a scanner, on a private copy of a tree.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use fs_err as fs;
use serde::{Deserialize, Serialize};
use sluice_process::{Finished, Limits, Scratch};

use super::{RunOptions, STAGED_TREE, Scanner};
use crate::download::git::git;
use crate::matching::finished_log;
use crate::package::contents::Snapshot;
use crate::{Error, Result, files};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Cost {
    pub wall_seconds: f64,
    pub cpu_seconds: f64,
    /// Of the largest single process.
    pub peak_memory_bytes: u64,
}

impl Cost {
    #[must_use]
    pub fn plus(self, other: Self) -> Self {
        Self {
            wall_seconds: self.wall_seconds + other.wall_seconds,
            cpu_seconds: self.cpu_seconds + other.cpu_seconds,
            peak_memory_bytes: self.peak_memory_bytes.max(other.peak_memory_bytes),
        }
    }

    fn of(finished: &Finished) -> Self {
        Self {
            wall_seconds: finished.wall.as_secs_f64(),
            cpu_seconds: finished.cpu.as_secs_f64(),
            peak_memory_bytes: finished.peak_memory,
        }
    }
}

pub struct Scanned {
    /// The report of a finished scan, or why there is none.
    pub sarif: Result<Vec<u8>, String>,
    pub cost: Cost,
    pub stderr: Vec<u8>,
}

/// An error is the harness's own, and says nothing about the scanner.
pub fn scan(
    scanner: &Scanner,
    source: &Snapshot,
    base: Option<&Snapshot>,
    language: &str,
    options: &RunOptions,
) -> Result<Scanned> {
    // Outside the corpus, where neither an answer nor a task's telling name lies nearby.
    let temporary = Scratch::new()?;
    let work = temporary.path();
    let places = BTreeMap::from([
        ("{source}", work.join("b").join(STAGED_TREE)),
        ("{base}", work.join("a").join(STAGED_TREE)),
        ("{output}", work.join("output.sarif")),
        ("{scratch}", work.join("scratch")),
        ("{diff}", work.join("change.diff")),
        ("{changed_files}", work.join("changed-files.txt")),
    ]);
    fs::create_dir(&places["{scratch}"])?;
    source.copy_to(&places["{source}"])?;
    if let Some(base) = base {
        base.copy_to(&places["{base}"])?;
        let (diff, changed) = describe_change(work, &places["{base}"], &places["{source}"])?;
        fs::write(&places["{diff}"], diff)?;
        fs::write(&places["{changed_files}"], changed)?;
    }
    let mut values: Vec<_> = places.iter().map(|(name, path)| (*name, path.into())).collect();
    values.push(("{language}", language.into()));

    let Executed { report, ending, cost, stderr, .. } =
        execute(scanner, &values, options.timeout, &|_| {})?;
    let checked = |bytes: Vec<u8>| match finished_log(&bytes) {
        Ok(_) => Ok(bytes),
        Err(cause) => Err(format!("{cause}; {ending}")),
    };
    Ok(Scanned { sarif: report.and_then(checked), cost, stderr })
}

/// What became of a scanner's commands.
pub struct Executed {
    /// What it wrote, unread, or why there is nothing.
    pub report: Result<Vec<u8>, String>,
    /// How the last one ended, as a clause.
    pub ending: String,
    pub exit: Option<i32>,
    pub cost: Cost,
    pub stderr: Vec<u8>,
}

/// `values` fill the placeholders, and `prepare` sees each command before it starts.
pub fn execute(
    scanner: &Scanner,
    values: &[(&str, OsString)],
    timeout: Duration,
    prepare: &dyn Fn(&mut Command),
) -> Result<Executed> {
    let (report, ending, stderr) = (Ok(Vec::new()), String::new(), Vec::new());
    let mut done = Executed { report, ending, exit: None, cost: Cost::default(), stderr };
    let mut limits = Limits { time: timeout, output_bytes: files::MOST_BYTES };
    for mut command in scanner.commands(values) {
        prepare(&mut command);
        let finished = sluice_process::run(&mut command, limits)?;
        limits.time = limits.time.saturating_sub(finished.wall);
        done.cost = done.cost.plus(Cost::of(&finished));
        done.stderr.extend(&finished.stderr);
        done.ending = format!("the scanner {}", finished.describe());
        done.exit = finished.code();
        if !done.exit.is_some_and(|code| scanner.ok_statuses.contains(&code)) {
            return Ok(Executed { report: Err(done.ending.clone()), ..done });
        }
        done.report = Ok(finished.stdout);
    }
    if let Some((_, path)) =
        values.iter().find(|(name, _)| *name == "{output}" && scanner.uses(name))
    {
        done.report = files::read(Path::new(path)).map_err(|error| match error {
            Error::Invalid { cause, .. } => format!("its SARIF is {cause}"),
            _ => format!("no SARIF was written; {}", done.ending),
        });
    }
    Ok(done)
}

/// A unified diff and the changed paths, one to a line, both from the root of the tree.
fn describe_change(work: &Path, base: &Path, head: &Path) -> Result<(Vec<u8>, Vec<u8>)> {
    let run = |tree: &Path, arguments: &[&str]| {
        let mut command = git();
        command.args(["-c", "core.quotePath=false", "-c", "core.autocrlf=false", "--git-dir"]);
        let output = command
            .arg(work.join("history"))
            .arg("--work-tree=.")
            .current_dir(tree)
            .args(arguments)
            .output()?;
        if !output.status.success() {
            return Err(Error::Outside(format!(
                "git: {}",
                String::from_utf8_lossy(&output.stderr).trim()
            )));
        }
        Ok(output.stdout)
    };
    let store = |tree| {
        run(tree, &["add", "--all", "--force"])?;
        Ok::<_, Error>(String::from_utf8_lossy(&run(tree, &["write-tree"])?).trim().to_owned())
    };
    run(base, &["init", "--quiet"])?;
    let old = store(base)?;
    // The index would take a file of the same size and age for unchanged.
    run(head, &["read-tree", "--empty"])?;
    let new = store(head)?;
    let compare = |format| run(head, &["diff-tree", "-r", format, &old, &new]);
    Ok((compare("--patch")?, compare("--name-only")?))
}
