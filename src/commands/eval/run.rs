//! `sluice eval run` and `sluice eval merge`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use sluice::eval::shard::{Merged, Shard};
use sluice::eval::{RunOptions, Scanner, StepReport};
use sluice::report::counted;

use super::{Status, Workspace, tell};
use crate::output;

#[derive(clap::Args)]
pub struct Run {
    /// The name for the results. sluice, semgrep, bandit and codeql need no command
    #[arg(long, value_name = "NAME")]
    tool: String,
    #[command(flatten)]
    scanner: ScannerOptions,
    /// The time limit of each scan
    #[arg(long, value_name = "SECONDS", default_value = "3600")]
    timeout: NonZeroU64,
    /// How many scans to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Only the first N tasks of each benchmark
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Scan again what is already done
    #[arg(long)]
    force: bool,
    /// Also scan the base and head of SASTbench's pull requests
    #[arg(long)]
    pr: bool,
    #[command(flatten)]
    shard: ShardOption,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
pub(super) struct ScannerOptions {
    /// Run sluice, semgrep, bandit or codeql under another name
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    preset: Option<String>,
    /// Any scanner: {source} is the tree, and {output} the SARIF file unless it prints SARIF
    #[arg(long, value_name = "COMMAND")]
    command: Option<String>,
    /// The scanner's executable [default: the one on the path; for sluice, this one]
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// The languages that the scanner reads; nothing else is given to it
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    languages: Option<Vec<String>>,
    /// Exit codes of a finished scan [default: 0 for a preset, 0,1 for a command]
    #[arg(long, value_name = "CODE,...", value_delimiter = ',')]
    ok_status: Option<Vec<i32>>,
    /// Further arguments for the scanner
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
}

#[derive(clap::Args)]
pub struct Merge {
    /// The name that the shards' results were given
    #[arg(long, value_name = "NAME")]
    tool: String,
    /// The shards' results directories [default: they shared the one that --results names]
    #[arg(value_name = "DIR")]
    shards: Vec<PathBuf>,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
pub(super) struct ShardOption {
    /// Only the I-th of N parts, from 1/N to N/N [default: this task of a Slurm array or of a
    /// Kubernetes Indexed Job]
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
}

impl ShardOption {
    pub(super) fn resolve(&self) -> anyhow::Result<Option<Shard>> {
        if self.shard.is_some() {
            return Ok(self.shard);
        }
        let tell = |shard: &Shard| output::tell("shard", &format!("{shard}, from the scheduler"));
        Ok(Shard::from_scheduler()?.inspect(tell))
    }
}

impl Merge {
    pub fn run(self) -> anyhow::Result<Status> {
        Ok(tell_merged(&self.workspace.harness().merge(&self.tool, &self.shards)?))
    }
}

/// What failed in any shard gives exit status 1, as it does in a run that is not split.
pub(super) fn tell_merged(merged: &Merged) -> Status {
    let notes = vec![format!(
        "{} of one campaign, with {} between them",
        counted(merged.records.len(), "shard"),
        counted(merged.keys(), "item")
    )];
    let (done, failures) = (merged.records.len(), merged.failures());
    tell("merge", &StepReport { done, failures, notes, ..StepReport::default() })
}

impl Run {
    pub fn run(self) -> anyhow::Result<Status> {
        let scanner = self.scanner.resolve(&self.tool)?;
        let options = RunOptions {
            limit: self.limit,
            jobs: self.jobs,
            timeout: Duration::from_secs(self.timeout.get()),
            force: self.force,
            pull_requests: self.pr,
            shard: self.shard.resolve()?,
        };
        Ok(tell("run", &self.workspace.harness().run(&self.tool, &scanner, &options)?))
    }
}

impl ScannerOptions {
    pub(super) fn is_given(&self) -> bool {
        let Self { preset, command, program, arguments, .. } = self;
        preset.is_some() || command.is_some() || program.is_some() || !arguments.is_empty()
    }

    pub(super) fn resolve(&self, tool: &str) -> anyhow::Result<Scanner> {
        let preset = self.preset.as_deref().unwrap_or(tool);
        let mut scanner = match &self.command {
            Some(line) => Scanner::command(line)?,
            None if preset == "sluice" => {
                Scanner::preset(preset)?.with_program(&std::env::current_exe()?)
            }
            None => Scanner::preset(preset).context("give --command, or the name of a preset")?,
        };
        if let Some(program) = &self.program {
            scanner = scanner.with_program(program);
        }
        scanner.languages = self.languages.clone().unwrap_or(scanner.languages);
        scanner.ok_statuses = self.ok_status.clone().unwrap_or(scanner.ok_statuses);
        Ok(scanner.with_arguments(&self.arguments))
    }
}
