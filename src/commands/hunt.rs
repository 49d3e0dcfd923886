//! `--hunt`, in `scan`, `review` and the hook.

use std::num::NonZeroUsize;

use clap::builder::TypedValueParser;
use sluice::finding::ScanResult;
use sluice::triage::{HuntOptions, Hunter, Index};
use sluice_llm::Client;

use super::shared::count;
use super::triage::{Subject, share};
use crate::progress::ProgressLine;

#[derive(clap::Args)]
#[command(next_help_heading = "Hunt")]
#[group(id = "hunting")]
pub struct Options {
    /// Let the model that SLUICE_LLM_URL and SLUICE_LLM_MODEL name read the project, with secrets
    /// masked, in search of flaws that no rule finds
    #[arg(long)]
    pub hunt: bool,
    /// The least confidence, from 0 to 1, of a suspicion that is reported
    #[arg(long, value_name = "CONFIDENCE", value_parser = share, requires = "hunt")]
    #[arg(default_value_t = HuntOptions::default().threshold)]
    hunt_confidence: f64,
    /// How often the model may use a tool from each place
    #[arg(long, value_name = "N", requires = "hunt", value_parser = count.map(NonZeroUsize::get))]
    #[arg(default_value_t = HuntOptions::default().steps)]
    hunt_steps: usize,
    /// How many places the model may start from
    #[arg(long, value_name = "N", requires = "hunt", value_parser = count.map(NonZeroUsize::get))]
    #[arg(default_value_t = HuntOptions::default().limit)]
    hunt_limit: usize,
}

impl Options {
    /// `budget` is the tokens of code to start from.
    pub fn limits(&self, budget: usize) -> HuntOptions {
        let (steps, limit, threshold) = (self.hunt_steps, self.hunt_limit, self.hunt_confidence);
        HuntOptions { budget, steps, limit, threshold }
    }

    pub fn run(
        &self,
        result: &mut ScanResult,
        subject: &Subject<'_>,
        (client, index): (&Client, &Index),
        budget: usize,
        line: &ProgressLine,
    ) -> anyhow::Result<()> {
        let patches = subject.change.map(|change| change.patches()).transpose()?;
        let hunter = Hunter {
            client,
            index,
            config: subject.config,
            cache: subject.config.cache.store("hunts"),
            options: self.limits(budget),
        };
        hunter.hunt(patches.as_deref(), result, &|text| line.say(text));
        Ok(())
    }
}
