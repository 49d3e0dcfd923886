//! The steps that read the records of replays.

use anyhow::Context;
use sluice::eval::push::{Bench, Decision, Filter, Verdict, family_named};
use sluice::eval::statistics::required_n;

use crate::commands::Status;
use crate::commands::eval::score::publish;
use crate::commands::eval::{print, tell};
use crate::commands::shared::one_of;
use crate::commands::triage::share;

#[derive(clap::Args)]
pub struct Score {
    /// Only these [default: every arm]
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    arm: Vec<String>,
    /// Exit with status 1 unless each has 90% recall and under 10 false alarms per 100
    #[arg(long)]
    gate: bool,
    /// The reports' file name
    #[arg(long, value_name = "NAME", default_value = "push")]
    name: String,
}

#[derive(clap::Args)]
pub struct Combine {
    /// The arm whose findings are all kept
    first: String,
    /// The arm whose findings are added if they pass these options
    second: String,
    /// The new arm's name [default: FIRST+SECOND]
    #[arg(long, value_name = "NAME")]
    arm: Option<String>,
    /// A finding with no verdict counts as unsure [default: any]
    #[arg(long, value_name = "VERDICT,...", value_delimiter = ',')]
    #[arg(value_parser = one_of(&Verdict::ALL, Verdict::name))]
    keep_verdicts: Vec<Verdict>,
    /// From 0 to 1
    #[arg(long, value_name = "CONFIDENCE", value_parser = share)]
    min_confidence: Option<f64>,
    /// At most so many lines from a hunk of the change
    #[arg(long, value_name = "LINES")]
    distance: Option<u32>,
    /// Families to leave out
    #[arg(long, value_name = "FAMILY,...", value_delimiter = ',', value_parser = family_named)]
    exclude: Vec<String>,
}

#[derive(clap::Args)]
pub struct Compare {
    /// The arm to measure against
    baseline: String,
    /// The arm that must not be worse
    candidate: String,
    /// The reports' file name
    #[arg(long, value_name = "NAME", default_value = "regression")]
    name: String,
}

#[derive(clap::Args)]
pub struct Sweep {
    /// The arm whose findings are filtered
    #[arg(long, value_name = "NAME")]
    arm: String,
    /// Least confidences to try
    #[arg(long, value_name = "CONFIDENCE,...", value_delimiter = ',', value_parser = share)]
    #[arg(default_value = "0.8")]
    min_confidence: Vec<f64>,
    /// Distances from a hunk to try
    #[arg(long, value_name = "LINES,...", value_delimiter = ',', default_value = "10,0")]
    distance: Vec<u32>,
    /// Families to try leaving out, one at a time
    #[arg(long, value_name = "FAMILY,...", value_delimiter = ',', value_parser = family_named)]
    #[arg(default_value = "config_secrets")]
    exclude: Vec<String>,
    /// The reports' file name
    #[arg(long, value_name = "NAME", default_value = "sweep")]
    name: String,
}

#[derive(clap::Args)]
pub struct RequiredN {
    /// The rate that is expected, from 0 to 1
    #[arg(value_parser = share)]
    rate: f64,
    /// How far each end of its 95% Wilson interval may lie from it
    #[arg(value_parser = share)]
    within: f64,
}

impl Score {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        let scores = bench.score(&self.arm)?;
        publish(&bench.harness, &self.name, &scores)?;
        let fails = self.gate && scores.arms.iter().any(|arm| arm.gate.passes != Some(true));
        Ok(if fails { Status::Findings } else { Status::Clean })
    }
}

impl Combine {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        let Self { first, second, arm, keep_verdicts, min_confidence, distance, exclude } = self;
        let filter = Filter {
            verdicts: keep_verdicts,
            min_confidence,
            distance,
            excluded_families: exclude,
        };
        let name = arm.unwrap_or_else(|| format!("{first}+{second}"));
        Ok(tell("combine", &bench.combine(&name, [&first, &second], &filter)?))
    }
}

impl Compare {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        let regression = bench.compare(&self.baseline, &self.candidate)?;
        publish(&bench.harness, &self.name, &regression)?;
        match regression.decision {
            Decision::Pass => Ok(Status::Clean),
            Decision::Regression => Ok(Status::Findings),
            Decision::NotRun => {
                anyhow::bail!("the test was not run: {}", regression.reason.unwrap_or_default())
            }
        }
    }
}

impl Sweep {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        let sweep = bench.sweep(&self.arm, &self.min_confidence, &self.distance, &self.exclude)?;
        publish(&bench.harness, &self.name, &sweep).map(|()| Status::Clean)
    }
}

impl RequiredN {
    pub fn run(self) -> anyhow::Result<Status> {
        let size = required_n(self.rate, self.within).context("no number of changes is enough")?;
        print(&format!("{size}\n")).map(|()| Status::Clean)
    }
}
