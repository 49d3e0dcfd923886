//! `sluice controls`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::{Context, anyhow};
use clap::ValueEnum;
use jiff::Timestamp;
use sluice::controls::{
    self, Assessment, Catalog, Format, Repository, Scope, Standard, Table, known_rules, refer,
};
use sluice::finding::ScanResult;
use sluice::scan::{Config, Survey, Target};

use super::{Status, outside, shared, triage};
use crate::output;
use crate::progress::ProgressLine;

#[derive(clap::Args)]
#[command(mut_arg("triage", |it| it.help(
    "Ask the model that SLUICE_LLM_URL and SLUICE_LLM_MODEL name, with secrets masked, whether each \
     finding breaks each of its controls, and set aside those that it refutes by quoting real code"
)))]
#[command(mut_arg("hunt", |it| it.help(
    "Have that model read functions, with secrets masked, against each control that no rule checks"
)))]
#[command(mut_arg("hunt_limit", |it| {
    it.help("How many functions it reads for each control").default_value("5")
}))]
#[command(mut_arg("hunt_steps", |it| it.hide(true)))]
pub struct Arguments {
    /// Files and directories to scan [default: the working directory]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The report's format [default: by the name of the --output file, or else text]
    #[arg(long, short, value_enum)]
    format: Option<FormatName>,
    #[command(flatten)]
    destination: shared::Destination,
    #[command(flatten)]
    exit: shared::Exit,
    #[command(flatten)]
    settings: shared::Settings,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    outside: outside::Arguments,
    #[command(flatten)]
    triage: triage::Options,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Controls")]
struct Choice {
    /// A built-in table of controls [default: cra, or the one that fits --catalog]
    #[arg(long, value_name = "NAME", value_parser = ["cra", "nist-800-53"])]
    framework: Option<String>,
    /// Take the controls and their text from this OSCAL catalog, in JSON
    #[arg(long, value_name = "FILE|URL")]
    catalog: Option<PathBuf>,
    /// Tie findings to controls by this table of your own
    #[arg(long, value_name = "FILE", conflicts_with = "framework")]
    table: Option<PathBuf>,
    /// Report only on these controls; may be repeated
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    control: Vec<String>,
    /// Do not look for an SBOM, a disclosure policy or security tests in CI
    #[arg(long)]
    no_repository_checks: bool,
    /// Scan nothing, and write the table's controls as an OSCAL catalog
    #[arg(long, conflicts_with_all = ["catalog", "paths", "format"])]
    export_catalog: bool,
    /// Scan nothing, and write a built-in table, from which to start your own
    #[arg(long, conflicts_with_all = ["catalog", "table", "control", "export_catalog", "paths", "format"])]
    export_table: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    Text,
    Markdown,
    /// One page, fit to print
    Html,
    /// OSCAL assessment results, in JSON
    Oscal,
    /// A scan's report, with the assessment
    Json,
    /// Only the findings, each with its controls
    Sarif,
}

/// The first that fits decides.
const ENDINGS: [(&str, FormatName); 7] = [
    (".oscal.json", FormatName::Oscal),
    (".sarif", FormatName::Sarif),
    (".sarif.json", FormatName::Sarif),
    (".json", FormatName::Json),
    (".md", FormatName::Markdown),
    (".html", FormatName::Html),
    (".htm", FormatName::Html),
];

pub fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let (time, destination) = (now()?, &arguments.destination);
    if arguments.choice.export_table {
        let text = Table::built_in_text(arguments.choice.framework_index());
        return destination.emit(|out| out.write_all(text.as_bytes())).map(|_| Status::Clean);
    }
    let target = Target::locate(&arguments.paths)?;
    let config = ManuallyDrop::new(arguments.settings.config(&target)?);
    let standard = arguments.choice.standard(&config)?;
    if arguments.choice.export_catalog {
        destination.emit(|out| controls::write_catalog(&standard, time, out))?;
        return Ok(Status::Clean);
    }
    let (result, scope) = arguments.gather(&standard, &target, &config, time)?;
    let assessment = Assessment::new(&standard, &scope, &result);
    let omissions = destination.emit(|out| assessment.write(arguments.format(), out))?;
    arguments.exit.conclude(&result, omissions.unwrap_or_default(), config.settings.fail_on)
}

impl Arguments {
    fn gather(
        &self,
        standard: &Standard,
        target: &Target,
        config: &Config,
        time: Timestamp,
    ) -> anyhow::Result<(ScanResult, Scope)> {
        let verdicts = &self.triage.verdicts(target)?;
        let (line, scanner) = (ProgressLine::start(), self.settings.scanner()?);
        // The process ends after this command, so freeing the programs is wasted time.
        let mut scan = ManuallyDrop::new(scanner.scan(target, config, &|it| line.update(it))?);
        self.outside.add_to(&mut scan, target, config, &line)?;
        let survey = Survey::new(target, config)?;
        let repository = if self.choice.no_repository_checks {
            Repository::unchecked()
        } else {
            let today = time.strftime("%F").to_string();
            Repository::check(
                &standard.table,
                &survey,
                self.outside.sboms(),
                &today,
                &mut scan.result,
            )
        };
        let scope = Scope::new(&scan, &survey, config, repository, time)?;

        let (mut result, table) = (std::mem::take(&mut scan.result), &standard.table);
        result.suppressions.iter_mut().for_each(|comment| scan.mask.in_place(&mut comment.reason));
        if standard.is_selection {
            result.findings.retain(|finding| table.controls.iter().any(|it| it.takes(finding)));
        }
        let (masks, index) = (vec![&scan.mask], &*ManuallyDrop::new(triage::LazyIndex::new()));
        let subject = triage::Subject { target, config, verdicts, masks, change: None, index };
        let stages = self.triage.stages(None);
        stages.settle(&mut result, &subject);
        refer(&mut result, std::slice::from_ref(table));
        if self.triage.asks_for_triage() {
            controls::judge(&mut result, table, |cases| {
                stages.ask(cases, &subject, &scanner, &line)
            });
        }
        stages.inspect(&controls::requirements(table), &mut result, &subject, &scanner, &line);
        refer(&mut result, std::slice::from_ref(table));
        result.llm = stages.usage();
        Ok((result, scope))
    }

    fn format(&self) -> Format {
        match self.format.or(self.destination.format_among(&ENDINGS)).unwrap_or(FormatName::Text) {
            FormatName::Text => Format::Text { colour: self.destination.is_coloured() },
            FormatName::Markdown => Format::Markdown,
            FormatName::Html => Format::Html,
            FormatName::Oscal => Format::Oscal,
            FormatName::Json => Format::Json,
            FormatName::Sarif => Format::Sarif,
        }
    }
}

impl Choice {
    /// Called before the scan, so that a bad file costs no time.
    fn standard(&self, config: &Config) -> anyhow::Result<Standard> {
        let catalog = self.catalog.as_deref().map(Catalog::load).transpose();
        let catalog = catalog.context("cannot use the catalog")?;
        let mut standard = match (&self.table, catalog) {
            (Some(path), catalog) => {
                let name = path.display().to_string();
                let read = || {
                    let text = Survey::read(path).context(name.clone())?;
                    let table = Table::parse(&name, &text, &known_rules(config))?;
                    anyhow::Ok(Standard::custom(&name, table, catalog)?)
                };
                read().context("cannot use the table")?
            }
            (None, Some(catalog)) if self.framework.is_none() => Standard::of_catalog(catalog),
            (None, catalog) => {
                Standard::built_in(Table::built_in()[self.framework_index()].clone(), catalog)
            }
        };
        if standard.table.controls.is_empty() {
            output::tell(
                "warning",
                "no built-in table fits the catalog, so all its controls are unchecked; give your \
                 own with --table, which --export-table shows the form of",
            );
        }
        standard.select(&self.control).map_err(|cause| anyhow!(cause))?;
        Ok(standard)
    }

    fn framework_index(&self) -> usize {
        let is_named = |table: &Table| Some(&table.framework) == self.framework.as_ref();
        Table::built_in().iter().position(is_named).unwrap_or(0)
    }
}

/// To the second. The variable makes a report repeatable.
fn now() -> anyhow::Result<Timestamp> {
    let given = std::env::var("SOURCE_DATE_EPOCH").ok().filter(|it| !it.is_empty());
    let seconds = given
        .map_or(Some(Timestamp::now().as_second()), |it| it.parse::<u32>().ok().map(i64::from));
    let time = seconds.and_then(|seconds| Timestamp::from_second(seconds).ok());
    time.context("SOURCE_DATE_EPOCH is not a whole number of seconds since 1970")
}
