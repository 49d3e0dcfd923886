//! The options that several commands have in common.

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::SystemTime;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ColorChoice, ValueEnum};
use sluice::finding::{Confidence, FailOn, ScanResult};
use sluice::report::{self, Format, wording};
use sluice::scan::{Cache, Config, Mask, Scanner, Target};

use super::Status;
use crate::output;

/// Those of `scan`, `review` and the hook.
#[derive(clap::Args)]
#[group(id = "shared")]
pub struct Options {
    /// The report's format [default: by the name of the --output file, or else text]
    #[arg(long, short, value_enum)]
    format: Option<FormatName>,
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

/// The first that fits decides.
const ENDINGS: [(&str, FormatName); 7] = [
    (".sarif", FormatName::Sarif),
    (".sarif.json", FormatName::Sarif),
    ("gl-sast-report.json", FormatName::Gitlab),
    (".json", FormatName::Json),
    (".md", FormatName::Markdown),
    (".html", FormatName::Html),
    (".htm", FormatName::Html),
];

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

    /// The first of the formats whose ending the file's name has.
    pub fn format_among<T: Copy>(&self, endings: &[(&str, T)]) -> Option<T> {
        let file = self.output.as_deref()?.to_string_lossy().to_lowercase();
        endings.iter().find(|(ending, _)| file.ends_with(ending)).map(|it| it.1)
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
        let undone =
            report::unjudged_warnings(result).into_iter().chain(report::hunt_warnings(result));
        omissions.into_iter().chain(undone).for_each(|warning| output::tell("warning", &warning));
        result.failures().for_each(|failure| output::tell("error", &failure));
        self.status(result, fail_on)
    }

    fn status(&self, result: &ScanResult, fail_on: FailOn) -> anyhow::Result<Status> {
        if result.failures().next().is_some() {
            return Ok(Status::Failure);
        }
        if self.strict && !result.is_complete() {
            anyhow::bail!("the scan is incomplete and --strict is set; the report's notes say why");
        }
        let fail_on = self.fail_on.unwrap_or(fail_on);
        let fails = result.findings.iter().any(|found| fail_on.includes(found.severity));
        Ok(if fails { Status::Findings } else { Status::Clean })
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
        if matches!(self.format_name(), FormatName::Sarif | FormatName::Html) {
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
        if let Some(file) = &self.destination.output {
            output::tell("wrote", &format!("{}: {}", file.display(), wording::summary(result)));
        } else if matches!(self.format_name(), FormatName::Text) && io::stdout().is_terminal() {
            // The report has just ended with the same warnings and errors.
            return self.exit.status(result, fail_on);
        }
        self.exit.conclude(result, omissions, fail_on)
    }

    fn format_name(&self) -> FormatName {
        self.format.or(self.destination.format_among(&ENDINGS)).unwrap_or(FormatName::Text)
    }

    fn format(&self, started: SystemTime) -> Format {
        match self.format_name() {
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

pub fn count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number, 1 or more")
}
