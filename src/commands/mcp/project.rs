//! The one directory that the tools may read, and runs of the commands in it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, ensure};
use sluice::finding::ReportPath;
use sluice::scan::Target;
use sluice_process::REPOSITORY_VARIABLES;
use tokio::sync::Semaphore;

use crate::commands::Status;

/// How many commands run at once. Each uses every core, and may need much memory.
const MAX_RUNNING: usize = 2;

pub struct Project {
    /// Absolute and free of links, as `base` is.
    directory: PathBuf,
    /// Where a report's paths start: the directory, or the top of the repository around it.
    base: PathBuf,
    program: PathBuf,
    /// For each command that analyses code.
    options: Vec<String>,
    turns: Semaphore,
}

/// What a command that could run has printed.
pub struct Printed {
    pub output: String,
    pub messages: String,
}

impl Project {
    /// Makes it the working directory.
    pub fn open(directory: &Path, options: Vec<String>) -> anyhow::Result<Self> {
        std::env::set_current_dir(directory)
            .with_context(|| format!("cannot serve {}", directory.display()))?;
        let target = Target::locate(&[])?;
        Ok(Self {
            directory: target.working_directory().into(),
            base: target.file(&"".into()),
            program: std::env::current_exe().context("cannot find sluice's own file")?,
            options,
            turns: Semaphore::new(MAX_RUNNING),
        })
    }

    /// Where a path leads. Every refusal reads the same, so that none tells what exists outside.
    pub fn admit(&self, path: &str) -> anyhow::Result<PathBuf> {
        let is_own = |path: &PathBuf| {
            let below = path.strip_prefix(&self.directory);
            below.is_ok_and(|it| !it.iter().any(|name| name.eq_ignore_ascii_case(".git")))
        };
        let starts = [&self.base, &self.directory].into_iter();
        starts.filter_map(|start| start.join(path).canonicalize().ok()).find(is_own).with_context(
            || {
                format!(
                    "`{path}` is not among the project's files, in {}",
                    self.directory.display()
                )
            },
        )
    }

    pub fn report_path(&self, path: &Path) -> ReportPath {
        ReportPath::relative(path, &self.base)
    }

    /// A review reads the whole repository, so the project has to be all of it.
    pub fn admit_review(&self, range: Option<&str>) -> anyhow::Result<()> {
        ensure!(
            self.base == self.directory,
            "the project is only a part of its repository, and a review reads all of it; use \
             `scan`, or start `sluice mcp` at the repository's top"
        );
        let is_path = |name: &str| name.starts_with(['/', '\\']) || name.contains(':');
        ensure!(
            !range.is_some_and(|range| range
                .split("..")
                .any(|it| is_path(it.trim_start_matches('.')))),
            "`range` takes branches, tags and commits, and no paths"
        );
        Ok(())
    }

    /// Runs a command that analyses code. No operand can pass for an option.
    pub async fn analyse(
        &self,
        command: &str,
        options: Vec<String>,
        operands: Vec<OsString>,
    ) -> anyhow::Result<Printed> {
        let words = [vec![command.to_owned()], options, self.options.clone()].concat();
        self.run(words, operands).await
    }

    /// The command ends if this future is dropped.
    pub async fn run(
        &self,
        words: Vec<String>,
        operands: Vec<OsString>,
    ) -> anyhow::Result<Printed> {
        let _turn = self.turns.acquire().await?;
        let mut command = tokio::process::Command::new(&self.program);
        command.args(words).arg("--").args(operands).stdin(Stdio::null()).kill_on_drop(true);
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        let ended = command.env("NO_COLOR", "1").output().await.context("cannot run sluice")?;
        let [output, messages] = [ended.stdout, ended.stderr].map(|bytes| {
            String::from_utf8(bytes)
                .unwrap_or_else(|it| String::from_utf8_lossy(it.as_bytes()).into())
        });
        let has_run =
            ended.status.code().is_some_and(|code| (0..=Status::Findings as i32).contains(&code));
        ensure!(
            has_run || messages.is_empty(),
            "{}",
            messages.trim_start_matches("error: ").trim_end()
        );
        ensure!(has_run, "sluice ended with {}", ended.status);
        Ok(Printed { output, messages })
    }
}
