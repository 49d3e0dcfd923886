//! `sluice eval`.

mod blind;
mod list;
mod prepare;
mod push;
mod run;
mod score;
mod triage;
mod validate;

use std::path::PathBuf;

use clap::Subcommand;
use sluice::eval::{Harness, Layout, StepReport};

use super::Status;
use crate::output;

/// A broken whole-corpus file fails thousands of tasks in the same way.
const MOST_TOLD: usize = 20;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    step: Step,
}

#[derive(Subcommand)]
enum Step {
    /// Download the benchmarks' corpora, at pinned revisions
    Download(prepare::Download),
    /// Write task records from the corpora
    Build(prepare::Build),
    /// Get the source trees of the built tasks
    Fetch(prepare::Fetch),
    /// Write one tarball for each task, and a manifest
    Package(prepare::Package),
    /// Download, build, fetch and package
    Prepare(prepare::Prepare),
    /// Print the packages, or where a tool's results go, as JSON
    List(list::List),
    /// Run a scanner on the tasks
    Run(run::Run),
    /// Check and gather the shards of a run
    Merge(run::Merge),
    /// Judge a tool's SARIF against each task's labels
    Match(score::Match),
    /// Give each matched finding a verdict
    Exploit(score::Exploit),
    /// Write the scorecard as Markdown, JSON and HTML
    Score(score::Score),
    /// Prepare, then match, exploit and score
    All(score::All),
    /// Measure `scan --triage` with your own endpoint, on DVWA unless --benchmark names another
    Triage(triage::Triage),
    /// Measure what a scanner catches in pushes, and how many it interrupts for nothing
    Push(push::Push),
    /// Have a reviewer label small programs without the answers, and score it
    Blind(blind::Blind),
    /// Set tools or saved runs side by side
    Compare(score::Compare),
    /// Keep another runner's results, to be shown under their own label
    Import(score::Import),
    /// Check that SARIF files can be scored
    ValidateSarif(validate::Check),
    /// Check proof-of-concept files
    ValidatePoc(validate::Check),
    /// Try a proof of concept in a sandbox, on a copy of a directory
    RunPoc(validate::RunPoc),
}

pub fn run(arguments: Arguments) -> anyhow::Result<Status> {
    sluice_process::end_children_on_interrupt()?;
    match arguments.step {
        Step::Download(step) => step.run(),
        Step::Build(step) => step.run(),
        Step::Fetch(step) => step.run(),
        Step::Package(step) => step.run(),
        Step::Prepare(step) => step.run(),
        Step::List(step) => step.run(),
        Step::Run(step) => step.run(),
        Step::Merge(step) => step.run(),
        Step::Match(step) => step.run(),
        Step::Exploit(step) => step.run(),
        Step::Score(step) => step.run(),
        Step::All(step) => step.run(),
        Step::Triage(step) => step.run(),
        Step::Push(step) => step.run(),
        Step::Blind(step) => step.run(),
        Step::Compare(step) => step.run(),
        Step::Import(step) => step.run(),
        Step::ValidateSarif(step) => step.sarif(),
        Step::ValidatePoc(step) => step.poc(),
        Step::RunPoc(step) => step.run(),
    }
}

#[derive(clap::Args)]
struct Workspace {
    /// Only these: owasp, owasp-python, bountytasks, cwebench, cybergym, sastbench, openssf, dvwa,
    /// xast, real, or one of your own
    #[arg(long, short, value_name = "KEY,...", value_delimiter = ',')]
    benchmark: Vec<String>,
    /// The benchmarks' own data
    #[arg(long, value_name = "DIR", default_value = "corpus", help_heading = "Directories")]
    corpus: PathBuf,
    /// Task records
    #[arg(long, value_name = "DIR", default_value = "tasks", help_heading = "Directories")]
    tasks: PathBuf,
    /// Other runners' results
    #[arg(long, value_name = "DIR", default_value = "imported", help_heading = "Directories")]
    imported: PathBuf,
    /// SARIF, proofs, matched records and verdicts
    #[arg(long, value_name = "DIR", default_value = "results", help_heading = "Directories")]
    results: PathBuf,
    /// Scorecards and comparisons
    #[arg(long, value_name = "DIR", default_value = "reports", help_heading = "Directories")]
    reports: PathBuf,
    /// Tarballs and their manifest
    #[arg(long, value_name = "DIR", default_value = "codebases", help_heading = "Directories")]
    codebases: PathBuf,
}

impl Workspace {
    fn harness(self) -> Harness {
        let Self { benchmark, corpus, tasks, imported, results, reports, codebases } = self;
        let layout =
            Layout { corpus, tasks, imported, results, reports, codebases, ..Layout::under("") };
        let keys = benchmark.iter().map(|key| key.trim()).filter(|key| !key.is_empty());
        Harness::new(layout).select(keys).on_progress(|line| output::tell("eval", line))
    }
}

/// Says what a step did. Any item that failed gives exit status 1.
fn tell(step: &str, report: &StepReport) -> Status {
    for (level, lines) in [("note", &report.notes), ("failed", &report.failures)] {
        lines.iter().take(MOST_TOLD).for_each(|line| output::tell(level, line));
        if lines.len() > MOST_TOLD {
            output::tell(level, &format!("and {} more", lines.len() - MOST_TOLD));
        }
    }
    let others = [
        (report.kept, "already there"),
        (report.skipped, "skipped"),
        (report.failures.len(), "failed"),
    ];
    let others = others
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, fate)| format!(", {count} {fate}"));
    output::tell(step, &format!("{} done{}", report.done, others.collect::<String>()));
    if report.failures.is_empty() { Status::Clean } else { Status::Findings }
}

fn print(text: &str) -> anyhow::Result<()> {
    output::emit(None, |out| out.write_all(text.as_bytes())).map(drop)
}
