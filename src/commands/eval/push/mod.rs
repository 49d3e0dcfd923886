//! `sluice eval push`.

mod arms;
mod pool;
mod replay;
mod results;
mod syntax;

use std::path::PathBuf;

use clap::Subcommand;
use sluice::eval::push::Bench;

use super::Status;
use crate::output;

#[derive(clap::Args)]
pub struct Push {
    #[command(subcommand)]
    step: Step,
    /// Where the catalog, the pool, the records and the reports are kept
    #[arg(long, value_name = "DIR", default_value = "push", global = true)]
    dir: PathBuf,
}

#[derive(Subcommand)]
enum Step {
    /// List the functions that advisories' fixes changed, or that labels name
    Catalog(pool::Catalog),
    /// Have the model that SLUICE_LLM_URL and SLUICE_LLM_MODEL name check each candidate
    Verify,
    /// Show the candidates that wait for a person, or record a person's decision
    SpotCheck(pool::SpotCheck),
    /// Find the commits that may stand for ordinary pushes
    Negatives(pool::Negatives),
    /// Show which repositories are held out from those that a scanner was developed on
    Guard(pool::Guard),
    /// Draw the ordinary pushes, and fix the pool with a digest
    Freeze(pool::Freeze),
    /// Run a scanner on each change of the pool
    Replay(Box<replay::Replay>),
    /// Check and gather the shards of a replay
    Merge(replay::Merge),
    /// Make an arm from the findings of two others
    Combine(results::Combine),
    /// Write recall, false alarms and precision, and apply the gate
    Score(results::Score),
    /// Test whether one arm is worse than another on the same changes
    Compare(results::Compare),
    /// Score an arm's stored findings again under many filters
    Sweep(results::Sweep),
    /// Run your proofs in DIR/proofs, in a sandbox, before and after each fix
    Prove,
    /// Say how many changes it takes to know a rate to within so much
    RequiredN(results::RequiredN),
}

impl Push {
    pub fn run(self) -> anyhow::Result<Status> {
        let bench = &Bench::new(self.dir).on_progress(|line| output::tell("push", line));
        match self.step {
            Step::Catalog(step) => step.run(bench),
            Step::Verify => pool::verify(bench),
            Step::SpotCheck(step) => step.run(bench),
            Step::Negatives(step) => step.run(bench),
            Step::Guard(step) => step.run(bench),
            Step::Freeze(step) => step.run(bench),
            Step::Replay(step) => step.run(bench),
            Step::Merge(step) => step.run(bench),
            Step::Combine(step) => step.run(bench),
            Step::Score(step) => step.run(bench),
            Step::Compare(step) => step.run(bench),
            Step::Sweep(step) => step.run(bench),
            Step::Prove => Ok(super::tell("prove", &bench.prove()?)),
            Step::RequiredN(step) => step.run(),
        }
    }
}
