//! The steps that turn a tool's results into reports.

use std::path::PathBuf;

use sluice::eval::render::Report;
use sluice::eval::score::Date;
use sluice::eval::validate::Proofs;
use sluice::eval::{Harness, ImportLabels, ScoreOptions};
use sluice::report::counted;

use super::prepare::Prepare;
use super::{Status, Workspace, print, tell};
use crate::output;

#[derive(clap::Args)]
pub struct Match {
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
pub struct Exploit {
    /// The tools to judge [default: every matched tool]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    tool: Vec<String>,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
pub struct Score {
    /// The tools to score, each in a section of its own [default: every matched tool]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    tool: Vec<String>,
    /// The reports' file name, without an extension
    #[arg(long, default_value = "scorecard")]
    name: String,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
pub struct All {
    #[command(flatten)]
    results: Results,
    #[command(flatten)]
    consent: Consent,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    prepare: Prepare,
}

#[derive(clap::Args)]
pub struct Compare {
    /// Matched tools or saved scorecards (JSON), the baseline first
    #[arg(required = true, value_name = "RUN")]
    runs: Vec<String>,
    /// Exit with status 1 if a case that the baseline had right is wrong or unscored
    #[arg(long)]
    fail_on_regression: bool,
    /// How many lost cases are not yet a regression
    #[arg(long, value_name = "N", default_value_t = 0, requires = "fail_on_regression")]
    tolerance: usize,
    /// The reports' file name, without an extension
    #[arg(long, default_value = "comparison")]
    name: String,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
pub struct Import {
    /// JSON objects, a CWE-Bench-Java TOOL_result.csv, or a directory of those
    path: PathBuf,
    /// Who measured them, unless the records say
    #[arg(long, value_name = "NAME", default_value_t = ImportLabels::default().source)]
    source: String,
    /// The runner's version, unless the records say
    #[arg(long, value_name = "VERSION", default_value_t = ImportLabels::default().runner_version)]
    runner_version: String,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
struct Results {
    /// The tool whose SARIF is in results/raw/NAME
    #[arg(long, value_name = "NAME")]
    tool: String,
    /// Read this scan of a whole corpus instead; may be repeated
    #[arg(long, value_name = "FILE")]
    sarif: Vec<PathBuf>,
    /// CWEs for rules that name none [default: tools/NAME/rules.json]
    #[arg(long, value_name = "FILE")]
    rules: Option<PathBuf>,
}

#[derive(clap::Args)]
struct Consent {
    /// Execute the tool's proofs of concept, inside bubblewrap and without a network
    #[arg(long)]
    run_pocs: bool,
}

#[derive(clap::Args)]
struct Scope {
    /// A signed-off equivalence report [default: reports/equivalence.json, if it is there]
    #[arg(long, value_name = "FILE")]
    equivalence: Option<PathBuf>,
    /// SASTbench's track; full includes core
    #[arg(long, value_parser = ["core", "full"], default_value = "full")]
    track: String,
    /// Exclude SASTbench cases that were public on or before this day
    #[arg(long, value_name = "YYYY-MM-DD")]
    since: Option<Date>,
    /// The same, with this model's knowledge cutoff from SASTbench's register
    #[arg(long, value_name = "NAME", conflicts_with = "since")]
    model: Option<String>,
}

impl Match {
    pub fn run(self) -> anyhow::Result<Status> {
        self.results.match_in(&self.workspace.harness())?;
        Ok(Status::Clean)
    }
}

impl Exploit {
    pub fn run(self) -> anyhow::Result<Status> {
        let harness = self.workspace.harness();
        for tool in harness.matched_tools(&self.tool)? {
            tell("exploit", &harness.exploit(&tool, self.consent.proofs())?);
        }
        Ok(Status::Clean)
    }
}

impl Score {
    pub fn run(self) -> anyhow::Result<Status> {
        let harness = self.workspace.harness();
        publish(&harness, &self.name, &harness.score(&self.tool, &self.scope.options())?)?;
        Ok(Status::Clean)
    }
}

impl All {
    pub fn run(self) -> anyhow::Result<Status> {
        let (harness, status) = self.prepare.run_for_scoring()?;
        self.results.match_in(&harness)?;
        tell("exploit", &harness.exploit(&self.results.tool, self.consent.proofs())?);
        publish(
            &harness,
            "scorecard",
            &harness.score(&[self.results.tool], &self.scope.options())?,
        )?;
        Ok(status)
    }
}

impl Compare {
    pub fn run(self) -> anyhow::Result<Status> {
        let harness = self.workspace.harness();
        let comparison = harness.compare(&self.runs, &self.scope.options())?;
        publish(&harness, &self.name, &comparison)?;
        if self.fail_on_regression
            && comparison.changes.iter().any(|one| one.common + one.lost.len() == 0)
        {
            anyhow::bail!("the baseline scored no task, so nothing can be checked against it");
        }
        let fails = self.fail_on_regression && comparison.regresses(self.tolerance);
        Ok(if fails { Status::Findings } else { Status::Clean })
    }
}

impl Import {
    pub fn run(self) -> anyhow::Result<Status> {
        let [benchmark] = &self.workspace.benchmark.clone()[..] else {
            anyhow::bail!("name the one benchmark that these results are for, with --benchmark");
        };
        let labels = ImportLabels { source: self.source, runner_version: self.runner_version };
        let count = self.workspace.harness().import(benchmark, &self.path, &labels)?;
        output::tell("import", &counted(count, "record"));
        Ok(Status::Clean)
    }
}

impl Results {
    /// A failed task is a result to be scored, and no failure of this step.
    fn match_in(&self, harness: &Harness) -> anyhow::Result<()> {
        tell("match", &harness.match_results(&self.tool, &self.sarif, self.rules.as_deref())?);
        Ok(())
    }
}

impl Consent {
    fn proofs(&self) -> Proofs {
        if self.run_pocs { Proofs::Run } else { Proofs::Ignore }
    }
}

impl Scope {
    fn options(self) -> ScoreOptions {
        let Self { equivalence, track, since, model } = self;
        ScoreOptions { equivalence, core_track_only: track == "core", since, model }
    }
}

pub(super) fn publish(harness: &Harness, name: &str, report: &impl Report) -> anyhow::Result<()> {
    let paths = harness.write_report(name, report)?.map(|path| path.display().to_string());
    print(&report.summary().to_markdown())?;
    output::tell("wrote", &paths.join(", "));
    Ok(())
}
