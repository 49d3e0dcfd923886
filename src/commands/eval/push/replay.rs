//! `sluice eval push replay` and `merge`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::ValueEnum;
use sluice::eval::Scanner;
use sluice::eval::push::{Arm, Bench, Filter, ReplayOptions, Selection, Verdict};

use super::arms::{LEAST_TIME, Preset};
use crate::commands::Status;
use crate::commands::eval::run::{ShardOption, tell_merged};
use crate::commands::eval::tell;
use crate::commands::review::duration;

const HOOK_DEADLINE: Duration = Duration::from_secs(30);
const LONG_DEADLINE: Duration = Duration::from_secs(300);
/// A model's answers vary, even at temperature 0.
const RUNS_OF_A_MODEL: NonZeroUsize = NonZeroUsize::new(5).unwrap();

#[derive(clap::Args)]
pub struct Replay {
    /// The name for the records. hook, scan, hunter, hunter-filtered and semgrep need no command
    #[arg(long, value_name = "NAME", default_value = "hook")]
    arm: String,
    /// Run one of those five under another name
    #[arg(long, value_name = "NAME", conflicts_with = "command")]
    preset: Option<Preset>,
    /// Any scanner that writes SARIF: {source} is the head, {base} the base, {range} both as commits
    #[arg(long, value_name = "COMMAND", requires = "arm")]
    command: Option<String>,
    /// The scanner's executable [default: the one on the path; for sluice, this one]
    #[arg(long, value_name = "FILE")]
    program: Option<PathBuf>,
    /// The languages that the scanner reads; other changes are unanalysable
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    languages: Option<Vec<String>>,
    /// For each change [default: 30; with a model, 300]
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    deadline: Option<Duration>,
    /// A scan of changed code that ends sooner is a failure [default: 0.002; for a command, 0]
    #[arg(long, value_name = "SECONDS", value_parser = duration)]
    least_time: Option<Duration>,
    /// Only N of the ordinary pushes, drawn at random
    #[arg(long, value_name = "N")]
    ordinary: Option<usize>,
    /// Do not also play each fix forwards
    #[arg(long)]
    no_forward: bool,
    /// Runs of the whole arm, with separate caches [default: 1; with a model, 5]
    #[arg(long, value_name = "N")]
    repeats: Option<NonZeroUsize>,
    /// Record that this pool's labels have influenced the scanner. It cannot be taken back
    #[arg(long)]
    tuned: bool,
    /// Share no files and no cache between changes
    #[arg(long)]
    isolate: bool,
    /// How many scans to run at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Scan again what is already done
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    shard: ShardOption,
    /// Further arguments for the scanner
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
}

#[derive(clap::Args)]
pub struct Merge {
    /// The name that the shards' records were given
    #[arg(long, value_name = "NAME", default_value = "hook")]
    arm: String,
    /// The shards' directories [default: they shared the one that --dir names]
    #[arg(value_name = "DIR")]
    shards: Vec<PathBuf>,
}

impl Replay {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        let preset = self.preset.or_else(|| Preset::from_str(&self.arm, false).ok());
        let preset = preset.filter(|_| self.command.is_none());
        let arm = self.arm(preset)?;
        let asks_a_model = preset.is_some_and(Preset::asks_a_model);
        let (deadline, repeats) = if asks_a_model {
            (LONG_DEADLINE, RUNS_OF_A_MODEL)
        } else {
            (HOOK_DEADLINE, NonZeroUsize::MIN)
        };
        let options = ReplayOptions {
            deadline: self.deadline.unwrap_or(deadline),
            least_time: self.least_time.or(preset.map(|_| LEAST_TIME)).unwrap_or_default(),
            selection: Selection { ordinary: self.ordinary, skips_forward: self.no_forward },
            repeats: self.repeats.unwrap_or(repeats),
            jobs: self.jobs,
            isolate: self.isolate,
            tuned: self.tuned,
            force: self.force,
            shard: self.shard.resolve()?,
        };
        anyhow::ensure!(!options.deadline.is_zero(), "the deadline must be more than 0");
        if preset != Some(Preset::HunterFiltered) {
            return Ok(tell("replay", &bench.replay(&self.arm, &arm, &options)?));
        }
        // It is the hunter's run with fewer findings, so the model is not asked twice.
        let whole =
            self.arm.strip_suffix("-filtered").map_or(format!("{}-raw", self.arm), str::to_owned);
        anyhow::ensure!(
            options.shard.is_none(),
            "replay and merge the shards of `{whole}`, then replay `{}` without shards",
            self.arm
        );
        let status = tell("replay", &bench.replay(&whole, &arm, &options)?);
        bench.filter(
            &self.arm,
            &whole,
            &Filter { verdicts: vec![Verdict::Vulnerable], ..Filter::default() },
        )?;
        Ok(status)
    }

    fn arm(&self, preset: Option<Preset>) -> anyhow::Result<Arm> {
        let unknown = "give --command, or a preset: hook, scan, hunter, hunter-filtered or semgrep";
        let mut arm = match &self.command {
            Some(line) => Arm::new(Scanner::command(line)?),
            None => preset.context(unknown)?.arm()?,
        };
        if let Some(program) = &self.program {
            arm.scanner = arm.scanner.with_program(program);
        }
        arm.scanner.languages = self.languages.clone().unwrap_or(arm.scanner.languages);
        arm.scanner = arm.scanner.with_arguments(&self.arguments);
        Ok(arm)
    }
}

impl Merge {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        Ok(tell_merged(&bench.merge(&self.arm, &self.shards)?))
    }
}
