//! `sluice eval triage`.

use std::num::{NonZeroU64, NonZeroUsize};
use std::time::Duration;

use anyhow::Context;
use sluice::eval::{PrepareOptions, RunOptions, Scanner, ScoreOptions};
use sluice::llm::{Endpoint, Limits};

use super::prepare::prepare;
use super::score::publish;
use super::{Status, Workspace, tell};

const USUAL_BENCHMARK: &str = "dvwa";

#[derive(clap::Args)]
pub struct Triage {
    /// The name for the results and the reports
    #[arg(long, value_name = "NAME", default_value = "triage")]
    tool: String,
    /// The time limit of each scan
    #[arg(long, value_name = "SECONDS", default_value = "14400")]
    timeout: NonZeroU64,
    /// Further arguments for `sluice scan`
    #[arg(last = true, value_name = "ARGUMENT")]
    arguments: Vec<String>,
    #[command(flatten)]
    workspace: Workspace,
}

impl Triage {
    pub fn run(mut self) -> anyhow::Result<Status> {
        // A scan would only warn, and the figures would then be those of no model at all.
        Endpoint::from_env().and(Limits::from_env()).context("there is no model to measure")?;
        if self.workspace.benchmark.is_empty() {
            self.workspace.benchmark.push(USUAL_BENCHMARK.to_owned());
        }
        let harness = self.workspace.harness();
        let status = prepare(&harness, &PrepareOptions::default())?;

        let scanner = Scanner::preset("sluice")?.with_program(&std::env::current_exe()?);
        let scanner =
            scanner.with_arguments(&["--triage".to_owned()]).with_arguments(&self.arguments);
        let options = RunOptions {
            // Each scan has as many requests under way as the endpoint is meant to get.
            jobs: Some(NonZeroUsize::MIN),
            timeout: Duration::from_secs(self.timeout.get()),
            // The harness cannot tell that the environment now names another model.
            force: true,
            ..RunOptions::default()
        };
        let status = status.max(tell("run", &harness.run(&self.tool, &scanner, &options)?));
        tell("match", &harness.match_results(&self.tool, &[], None)?);
        let scorecard =
            harness.score(std::slice::from_ref(&self.tool), &ScoreOptions::default())?;
        publish(&harness, &self.tool, &scorecard)?;
        let cards = scorecard.tools.iter().flat_map(|tool| &tool.benchmarks);
        anyhow::ensure!(
            cards.filter_map(|card| card.triage.as_ref()).any(|triage| triage.judged > 0),
            "the model judged no finding, so nothing is measured; the scans' logs in the results say why"
        );
        Ok(status)
    }
}
