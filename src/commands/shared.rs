//! The options that several commands have in common.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::SystemTime;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ColorChoice, ValueEnum};
use sluice::finding::{Confidence, FailOn, ScanResult};
use sluice::report::{self, Format};
use sluice::scan::{Cache, Config, Mask, Scanner, Target};

use super::Status;
use crate::output;

/// Those of `scan`, `review` and the hook.
#[derive(clap::Args)]
#[group(id = "shared")]
pub struct Options {
    /// The report's format
    #[arg(long, short, value_enum, default_value_t = FormatName::Text)]
    format: FormatName,
    #[command(flatten)]
    destination: Destination,
    #[command(flatten)]
    exit: Exit,
    #[command(flatten)]
    pub settings: Settings,
}

/// Where a report goes.
#[derive(clap::Args)]
pub struct Destination {
    /// Write the report to this file instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// When to colour the text report
    #[arg(long, value_name = "WHEN", default_value_t = ColorChoice::Auto)]
    color: ColorChoice,
}

/// Those that decide the exit status.
#[derive(clap::Args)]
pub struct Exit {
    /// The least severity that gives exit status 1 [default: low]
    #[arg(long, value_name = "SEVERITY", value_parser = one_of(&FailOn::ALL, FailOn::name))]
    fail_on: Option<FailOn>,
    /// Exit with status 2 if anything was skipped, partly read or partly analysed
    #[arg(long)]
    strict: bool,
}

/// Those that decide what is found.
#[derive(clap::Args)]
pub struct Settings {
    /// The least confidence to report; low is for audits [default: medium]
    #[arg(long, value_name = "CONFIDENCE", value_parser = one_of(Confidence::ALL, Confidence::name))]
    min_confidence: Option<Confidence>,
    /// Leave out paths that match this .gitignore-style pattern; may be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Read settings from this file instead of the nearest sluice.toml
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// How many threads to use [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = count)]
    jobs: Option<NonZeroUsize>,
    /// Neither read nor write the cache
    #[arg(long)]
    no_cache: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Text,
    Sarif,
    Json,
    /// For a pull request's comment
    Markdown,
    /// One page for a browser, with filters
    Html,
    /// Annotations in GitHub Actions
    Github,
    /// GitLab's SAST report
    Gitlab,
}

/// For output that is no report of findings.
#[derive(Clone, Copy, ValueEnum)]
pub enum PlainFormat {
    Text,
    Json,
}

impl Destination {
    /// See [`output::emit`].
    pub fn emit<T>(
        &self,
        write: impl FnOnce(&mut dyn io::Write) -> io::Result<T>,
    ) -> anyhow::Result<Option<T>> {
        output::emit(self.output.as_deref(), write)
    }

    pub fn is_coloured(&self) -> bool {
        output::is_coloured(self.color, self.output.as_deref())
    }
}

impl Exit {
    /// Says what a report has left out and what was not done, and gives the exit status.
    /// `fail_on` is the project's setting.
    pub fn conclude(
        &self,
        result: &ScanResult,
        omissions: Vec<String>,
        fail_on: FailOn,
    ) -> anyhow::Result<Status> {
        conclude(result, omissions, self.fail_on.unwrap_or(fail_on), self.strict)
    }
}

impl Settings {
    pub fn scanner(&self) -> anyhow::Result<Scanner> {
        Ok(Scanner::new(self.jobs)?)
    }

    pub fn config(&self, target: &Target) -> anyhow::Result<Config> {
        let mut config = match &self.config {
            Some(path) => Config::read(path, target)?,
            None => Config::discover(target)?,
        };
        let settings = &mut config.settings;
        settings.min_confidence = self.min_confidence.unwrap_or(settings.min_confidence);
        settings.exclude.clone_from(&self.exclude);
        if !self.no_cache {
            config.cache = Cache::of_user()?;
        }
        Ok(config)
    }
}

impl Options {
    /// Adds exact fixes to a result, if the format shows them.
    pub fn suggest(
        &self,
        result: &mut ScanResult,
        target: &Target,
        masks: &[&Mask],
        scanner: &Scanner,
    ) {
        if matches!(self.format, FormatName::Sarif | FormatName::Html) {
            result.suggestions =
                scanner.run(|| sluice::fix::suggest(&result.findings, target, masks));
        }
    }

    /// Gives the exit status. `fail_on` is the project's setting, and `started` is when the command did.
    pub fn report(
        &self,
        result: &ScanResult,
        fail_on: FailOn,
        started: SystemTime,
    ) -> anyhow::Result<Status> {
        let write = |out: &mut dyn io::Write| report::write(result, self.format(started), out);
        let omissions = self.destination.emit(write)?.unwrap_or_default();
        self.exit.conclude(result, omissions, fail_on)
    }

    fn format(&self, started: SystemTime) -> Format {
        match self.format {
            FormatName::Text => Format::Text { colour: self.destination.is_coloured() },
            FormatName::Sarif => Format::Sarif,
            FormatName::Json => Format::Json,
            FormatName::Markdown => Format::Markdown,
            FormatName::Html => Format::Html,
            FormatName::Github => Format::Github,
            FormatName::Gitlab => Format::Gitlab { started },
        }
    }
}

/// One of some values, by name. The help and a shell's completion offer the names.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    let named =
        move |given: String| all.iter().copied().find(|&it| name(it) == given).ok_or("unknown");
    PossibleValuesParser::new(all.iter().map(|&it| name(it))).try_map(named)
}

/// Says what a report has left out and what was not done, and gives the exit status.
pub fn conclude(
    result: &ScanResult,
    omissions: Vec<String>,
    fail_on: FailOn,
    strict: bool,
) -> anyhow::Result<Status> {
    let undone = report::unjudged_warnings(result).into_iter().chain(report::hunt_warnings(result));
    for warning in omissions.into_iter().chain(undone) {
        output::tell("warning", &warning);
    }
    if result.failures().inspect(|failure| output::tell("error", failure)).count() > 0 {
        return Ok(Status::Failure);
    }
    if strict && !result.is_complete() {
        anyhow::bail!("the scan is incomplete and --strict is set; the report's notes say why");
    }
    let fails = result.findings.iter().any(|found| fail_on.includes(found.severity));
    Ok(if fails { Status::Findings } else { Status::Clean })
}

pub fn count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number, 1 or more")
}
