//! The options that bring in other scanners.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use clap::ValueEnum;
use sluice::outside::{self, Options, Runner, Tool};
use sluice::scan::{Config, Scan, Survey, Target};

use crate::progress::ProgressLine;

const DEFAULT_SECONDS: u64 = 1800;

#[derive(clap::Args)]
#[command(next_help_heading = "Outside scanners")]
#[group(id = "outside")]
pub struct Arguments {
    #[command(flatten)]
    scanners: Scanners,
    /// Merge a report: any SARIF, or the JSON of Semgrep, gitleaks or osv-scanner; may be repeated
    #[arg(long, value_name = "FILE")]
    import: Vec<PathBuf>,
    /// Have osv-scanner check this CycloneDX or SPDX file; may be repeated
    #[arg(long, value_name = "FILE")]
    sbom: Vec<PathBuf>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Outside scanners")]
pub struct Scanners {
    /// Run these scanners too, and merge their findings
    #[arg(long, value_enum, value_name = "SCANNER", value_delimiter = ',')]
    with: Vec<ToolName>,
    /// Semgrep's rules: a file, a directory or a registry pack; may be repeated [env: SEMGREP_RULES]
    #[arg(long, value_name = "RULES")]
    semgrep_rules: Vec<String>,
    /// CodeQL's queries, with {language} filled in; may be repeated [env: SLUICE_CODEQL_QUERIES]
    #[arg(long, value_name = "QUERIES")]
    codeql_queries: Vec<String>,
    /// The directory of osv-scanner's offline databases [env: OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY]
    #[arg(long, value_name = "DIRECTORY")]
    osv_database: Option<PathBuf>,
    /// Let osv-scanner send package names and versions to osv.dev, and use no offline database
    #[arg(long, conflicts_with = "osv_database")]
    osv_online: bool,
    #[command(flatten)]
    time_limit: TimeLimit,
}

#[derive(clap::Args)]
pub struct TimeLimit {
    /// How long each outside program may take [env: SLUICE_SCANNER_TIMEOUT] [default: 1800]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..))]
    scanner_timeout: Option<u64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum ToolName {
    Semgrep,
    Codeql,
    Gitleaks,
    #[value(alias = "osv-scanner")]
    Osv,
}

impl Arguments {
    pub fn is_empty(&self) -> bool {
        self.scanners.is_empty() && self.import.is_empty() && self.sbom.is_empty()
    }

    pub fn sboms(&self) -> &[PathBuf] {
        &self.sbom
    }

    pub fn add_to(
        &self,
        scan: &mut Scan,
        target: &Target,
        config: &Config,
        line: &ProgressLine,
    ) -> anyhow::Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        self.scanners.add_to(scan, target, config, line, &self.import, &self.sbom)
    }
}

impl Scanners {
    pub fn is_empty(&self) -> bool {
        self.with.is_empty()
    }

    pub fn names(&self) -> String {
        Vec::from_iter(self.tools().into_iter().map(Tool::name)).join(", ")
    }

    /// A scanner's failure is no error here: it is recorded in the scan's result.
    pub fn add_to(
        &self,
        scan: &mut Scan,
        target: &Target,
        config: &Config,
        line: &ProgressLine,
        imports: &[PathBuf],
        sboms: &[PathBuf],
    ) -> anyhow::Result<()> {
        let (survey, options) = (Survey::new(target, config)?, self.options()?);
        let runner = Runner::new(&survey, &options);
        sluice_process::end_children_on_interrupt()?;
        let mut reports: Vec<_> = imports.iter().map(|file| outside::import(file)).collect();
        for tool in self.tools() {
            line.say(format!("Running {}", tool.name()));
            reports.push(runner.run(tool));
        }
        reports.extend(sboms.iter().map(|file| runner.check_sbom(file)));
        outside::combine(scan, &survey, config, reports);
        Ok(())
    }

    fn tools(&self) -> std::collections::BTreeSet<Tool> {
        let tool = |name: &ToolName| match name {
            ToolName::Semgrep => Tool::Semgrep,
            ToolName::Codeql => Tool::CodeQl,
            ToolName::Gitleaks => Tool::Gitleaks,
            ToolName::Osv => Tool::Osv,
        };
        self.with.iter().map(tool).collect()
    }

    fn options(&self) -> anyhow::Result<Options> {
        let or_words_of = |given: &[String], name| match given {
            [] => variable(name).unwrap_or_default().split_whitespace().map(Into::into).collect(),
            given => given.to_vec(),
        };
        let database = || variable("OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY").map(PathBuf::from);
        Ok(Options {
            time_limit: self.time_limit.duration()?,
            semgrep_rules: or_words_of(&self.semgrep_rules, "SEMGREP_RULES"),
            codeql_queries: or_words_of(&self.codeql_queries, "SLUICE_CODEQL_QUERIES"),
            osv_database: self.osv_database.clone().or_else(database),
            osv_online: self.osv_online,
        })
    }
}

impl TimeLimit {
    pub fn duration(&self) -> anyhow::Result<Duration> {
        let seconds = match (self.scanner_timeout, variable("SLUICE_SCANNER_TIMEOUT")) {
            (Some(seconds), _) => seconds,
            (None, Some(text)) => text
                .parse()
                .map(NonZeroU64::get)
                .context("SLUICE_SCANNER_TIMEOUT is not a whole number of seconds, 1 or more")?,
            (None, None) => DEFAULT_SECONDS,
        };
        Ok(Duration::from_secs(seconds))
    }
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
