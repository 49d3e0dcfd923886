//! The steps that lead to a frozen pool.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Context;
use jiff::civil::Date;
use sluice::eval::push::{self, Bench, Departure, FreezeOptions, Pending};
use sluice::llm::{Client, Endpoint, Limits};
use sluice::report::{counted, printable};

use super::syntax::Parsers;
use crate::commands::Status;
use crate::commands::eval::{print, tell};
use crate::commands::shared::one_of;
use crate::output;

#[derive(clap::Args)]
pub struct Catalog {
    /// OSV advisories, labels as for `eval build --labels`, or directories of either
    #[arg(value_name = "PATH", required = true)]
    advisories: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("decision").requires("reviewer")))]
pub struct SpotCheck {
    /// Cases, advisories or repositories whose code you have read and found flawed
    #[arg(long, value_name = "NAME", num_args = 1.., group = "decision")]
    accept: Vec<String>,
    /// Those that you have found not to be
    #[arg(long, value_name = "NAME", num_args = 1.., group = "decision")]
    reject: Vec<String>,
    /// The person who read them
    #[arg(long, value_name = "NAME", requires = "decision")]
    reviewer: Option<String>,
    /// When they did [default: today, in UTC]
    #[arg(long, value_name = "YYYY-MM-DD", requires = "decision")]
    date: Option<Date>,
}

#[derive(clap::Args)]
pub struct Negatives {
    /// Of a longer history, look at so many commits, at even steps
    #[arg(long, value_name = "N", default_value = "5000")]
    most_commits: NonZeroUsize,
}

#[derive(clap::Args)]
pub struct Guard {
    /// The repositories that trained or tuned a scanner or supplied its rules, with their aliases
    #[arg(long, value_name = "FILE", required = true)]
    used: Vec<PathBuf>,
}

#[derive(clap::Args)]
pub struct Freeze {
    /// Keep out the repositories that this file names, as `guard` shows
    #[arg(long, value_name = "FILE")]
    used: Vec<PathBuf>,
    /// Take labels of a public data set with no spot-check; the manifest and reports say so
    #[arg(long)]
    imported: bool,
    /// Take cases that break these rules of the benchmark; the manifest and reports say so
    #[arg(long, value_name = "DEPARTURE,...", value_delimiter = ',')]
    #[arg(value_parser = one_of(&Departure::ALL, Departure::name))]
    allow: Vec<Departure>,
    /// Ordinary pushes for each positive
    #[arg(long, value_name = "N", default_value = "20")]
    ratio: NonZeroUsize,
    /// Of the draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// The pool's name in reports
    #[arg(long, value_name = "NAME", default_value_t = FreezeOptions::default().name)]
    name: String,
}

impl Catalog {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        let status = tell("catalog", &bench.catalog(&self.advisories, &Parsers)?);
        output::tell("catalog", &counted(bench.cases()?.len(), "candidate"));
        Ok(status)
    }
}

pub fn verify(bench: &Bench) -> anyhow::Result<Status> {
    let endpoint = Endpoint::from_env().context("there is no model to ask")?;
    Ok(tell("verify", &bench.verify(&Client::new(endpoint, Limits::from_env()?), &Parsers)?))
}

impl SpotCheck {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        if let Some(reviewer) = &self.reviewer {
            let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
            let date = self.date.unwrap_or(today);
            // A day ahead of UTC is today somewhere.
            anyhow::ensure!(date <= today.tomorrow()?, "{date} is in the future");
            let check = push::SpotCheck::new(!self.accept.is_empty(), reviewer, date)?;
            let count = bench.spot_check(&[self.accept, self.reject].concat(), &check)?;
            output::tell("spot-check", &format!("{} decided", counted(count, "case")));
        }
        let pending = bench.pending()?;
        if self.reviewer.is_none() {
            print(&pending.iter().map(evidence).collect::<String>())?;
        }
        output::tell("spot-check", &format!("{} waiting", counted(pending.len(), "case")));
        Ok(Status::Clean)
    }
}

fn evidence(Pending { case, entry_point, confidence }: &Pending) -> String {
    let (first, last) = case.function_lines;
    let facts = [
        case.id.clone(),
        format!("  {} in {}, {}, fixed by {}", case.advisory, case.repo, case.family, case.commit),
        format!("  {}:{first}-{last} {}", case.path, case.function),
        format!("  the model's entry point, at confidence {confidence}: {entry_point}"),
    ];
    let texts =
        [("advisory", &case.advisory_text), ("before", &case.pre_fix), ("after", &case.post_fix)];
    let quoted = texts.into_iter().flat_map(|(name, text)| {
        let lines = text.lines().map(|line| format!("    | {}", line.replace('\t', "    ")));
        [format!("  {name}:")].into_iter().chain(lines)
    });
    facts
        .into_iter()
        .chain(quoted)
        .map(|line| format!("{}\n", printable(&line)))
        .collect::<String>()
        + "\n"
}

impl Negatives {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        Ok(tell("negatives", &bench.negatives(self.most_commits, &Parsers)?))
    }
}

impl Guard {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        let guard = bench.guard(&self.used)?;
        for (fate, names) in [("held out", guard.kept), ("dropped", guard.dropped)] {
            print(
                &names
                    .iter()
                    .map(|name| format!("{fate}: {}\n", printable(name)))
                    .collect::<String>(),
            )?;
        }
        Ok(Status::Clean)
    }
}

impl Freeze {
    pub fn run(self, bench: &Bench) -> anyhow::Result<Status> {
        let Self { used, imported, allow, ratio, seed, name } = self;
        let allow = allow.into_iter().collect();
        let freeze = bench.freeze(&FreezeOptions {
            name,
            seed,
            ratio: ratio.get(),
            used,
            imported,
            allow,
        })?;
        print(
            &freeze
                .description()
                .iter()
                .map(|line| format!("{}\n", printable(line)))
                .collect::<String>(),
        )?;
        let notes =
            freeze.left_out.iter().map(|(advisory, why)| format!("{advisory} is left out: {why}"));
        let (done, skipped) = (freeze.positives, freeze.left_out.len());
        Ok(tell(
            "freeze",
            &sluice::eval::StepReport {
                done,
                skipped,
                notes: notes.collect(),
                ..Default::default()
            },
        ))
    }
}
