//! `sluice eval blind`.

mod model;

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::Subcommand;
use clap::builder::{PathBufValueParser, TypedValueParser};
use sluice::eval::blind::{
    ExportOptions, Keys, Keywords, LongerSibling, Measured, Packet, Reviewer, Run, Scanning, Suite,
    predict,
};
use sluice::eval::render::Report;
use sluice::llm::{Endpoint, Limits};
use sluice::report::counted;

use self::model::Model;
use super::run::ScannerOptions;
use super::{Status, print, tell};
use crate::output;

#[derive(clap::Args)]
pub struct Blind {
    #[command(subcommand)]
    step: Step,
}

#[derive(Subcommand)]
enum Step {
    /// Write the cases without their answers, and keep a key apart
    Export(Export),
    /// Have a scanner, a model or a baseline label the cases, one at a time
    Predict(Box<Predict>),
    /// Score complete predictions against the key
    Score(Score),
}

#[derive(clap::Args)]
struct Export {
    /// The file for the reviewer
    #[arg(long, short, value_name = "FILE", value_parser = replaceable())]
    output: PathBuf,
    /// Leave out each case's family and task
    #[arg(long)]
    no_hints: bool,
    /// Only the pairs in these languages
    #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
    languages: Vec<String>,
    #[command(flatten)]
    answers: Answers,
}

#[derive(clap::Args)]
struct Predict {
    /// An export
    #[arg(long, value_name = "FILE")]
    cases: PathBuf,
    /// The predictions. Unfinished ones of the same reviewer are continued
    #[arg(long, short, value_name = "FILE", value_parser = replaceable())]
    output: PathBuf,
    /// llm, keyword, longer-sibling, sluice, semgrep, bandit, codeql, or a name for your command
    #[arg(long, value_name = "NAME")]
    tool: String,
    /// The time limit of each scan
    #[arg(long, value_name = "SECONDS", default_value = "600")]
    timeout: NonZeroU64,
    /// How many cases at once [default: one for each core; for llm, SLUICE_LLM_JOBS]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    scanner: ScannerOptions,
    /// The commit that the reviewer was built from
    #[arg(long, value_name = "ID", help_heading = "For the record")]
    tool_commit: Option<String>,
    /// The model that a scanner asks, if it asks one
    #[arg(long, value_name = "NAME", help_heading = "For the record")]
    scanner_model: Option<String>,
    /// Who serves the model
    #[arg(long, value_name = "NAME", help_heading = "For the record")]
    provider: Option<String>,
    /// Declare that the reviewer neither wrote nor read the fixtures, and has only the export
    #[arg(long, help_heading = "For the record")]
    uncontaminated: bool,
}

#[derive(clap::Args)]
struct Score {
    /// A label for each case of one export
    #[arg(long, value_name = "FILE")]
    predictions: PathBuf,
    /// The record: JSON, unless it is named *.md or *.html. May be repeated [default: print JSON]
    #[arg(long, short, value_name = "FILE", value_parser = replaceable())]
    output: Vec<PathBuf>,
    #[command(flatten)]
    answers: Answers,
}

#[derive(clap::Args)]
struct Answers {
    /// Your own pairs, in place of the built-in ones
    #[arg(long, value_name = "DIR")]
    fixtures: Option<PathBuf>,
    /// Where each export's key is kept. No reviewer may see it
    #[arg(long, value_name = "DIR", default_value = "blind-keys")]
    keys: PathBuf,
}

impl Blind {
    pub fn run(self) -> anyhow::Result<Status> {
        match self.step {
            Step::Export(step) => step.run(),
            Step::Predict(step) => step.run(),
            Step::Score(step) => step.run(),
        }
    }
}

impl Export {
    fn run(self) -> anyhow::Result<Status> {
        let suite = self.answers.fixtures.as_deref().map_or_else(Suite::built_in, Suite::load)?;
        let options = ExportOptions { without_hints: self.no_hints, languages: self.languages };
        let (packet, key) = Keys::at(self.answers.keys).export(&suite, &options, &self.output)?;
        let (cases, digest) = (counted(packet.cases.len(), "case"), packet.digest()?);
        output::tell(
            "wrote",
            &format!("{cases} to {}; cases_sha256 is {digest}", self.output.display()),
        );
        output::tell("key", &format!("{}, which the reviewer must not see", key.display()));
        Ok(Status::Clean)
    }
}

impl Predict {
    fn run(mut self) -> anyhow::Result<Status> {
        let packet = Packet::read(&self.cases)?;
        let is_scanner = !["llm", "keyword", "longer-sibling"].contains(&self.tool.as_str());
        anyhow::ensure!(
            is_scanner || !(self.scanner.is_given() || self.scanner_model.is_some()),
            "`{}` is no scanner, and takes none of a scanner's options",
            self.tool
        );
        let scanner = is_scanner.then(|| self.scanner.resolve(&self.tool)).transpose()?;
        let timeout = Duration::from_secs(self.timeout.get());
        let reviewer: Box<dyn Reviewer> = match (&scanner, self.tool.as_str()) {
            (Some(scanner), name) => Box::new(Scanning { name, scanner, timeout }),
            (_, "keyword") => Box::new(Keywords),
            (_, "longer-sibling") => Box::new(LongerSibling::among(&packet)),
            _ => {
                let mut limits = Limits::from_env()?;
                limits.concurrency = self.jobs.map_or(limits.concurrency, NonZeroUsize::get);
                self.jobs = NonZeroUsize::new(limits.concurrency);
                Box::new(Model::new(Endpoint::from_env()?, limits, packet.has_hints()))
            }
        };
        let declared = Run {
            tool_commit: Measured(self.tool_commit),
            model: Measured(self.scanner_model),
            provider: Measured(self.provider),
            uncontaminated: self.uncontaminated.then_some(true),
            ..Run::default()
        };
        Ok(tell("predict", &predict(&packet, &*reviewer, &declared, self.jobs, &self.output)?))
    }
}

impl Score {
    fn run(self) -> anyhow::Result<Status> {
        let predictions = self.predictions.canonicalize().ok();
        let mut existing = self.output.iter().filter_map(|path| path.canonicalize().ok());
        anyhow::ensure!(
            !existing.any(|path| Some(path) == predictions),
            "the record must not replace the predictions"
        );
        let suite = self.answers.fixtures.as_deref().map(Suite::load).transpose()?;
        let record = Keys::at(self.answers.keys).score(&self.predictions, suite.as_ref())?;
        self.output.iter().try_for_each(|path| record.write(path))?;
        if self.output.is_empty() {
            print(&format!("{:#}\n", serde_json::to_value(&record)?))?;
        } else {
            print(&record.summary().to_markdown())?;
        }
        Ok(Status::Clean)
    }
}

/// An output is put in place by renaming, which must not befall a device such as `/dev/null`.
fn replaceable() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.symlink_metadata() {
        Ok(data) if !data.is_file() => Err("it exists, and is no ordinary file"),
        _ => Ok(path),
    })
}
