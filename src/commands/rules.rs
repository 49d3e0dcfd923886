//! `sluice rules`, `sluice rules explain` and `sluice rules test`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Context;
use sluice::report::{counted, printable};
use sluice::rules::{Rule, reference};
use sluice::scan::cases::{self, CaseResult};
use sluice::scan::{Config, Scanner, Target};

use super::Status;
use crate::output;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the rules, as `sluice rules` alone does
    List,
    /// Show what a rule finds, why it matters and what to write instead
    Explain {
        /// A rule's id, as `sluice rules` lists it
        id: String,
    },
    /// Check that findings appear exactly where `expect: RULE` comments mark them
    Test {
        /// A case (one file, or one directory scanned as a project), or a directory of cases,
        /// which is one named cases or fixtures, or after a language
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
    },
}

pub fn run(arguments: Arguments) -> anyhow::Result<Status> {
    match arguments.action {
        None | Some(Action::List) => list(),
        Some(Action::Explain { id }) => explain(&id),
        Some(Action::Test { paths }) => test(&paths),
    }
}

/// That of the working directory's project, so that its own rules are known too.
fn local_config() -> anyhow::Result<Config> {
    Ok(Config::discover(&Target::locate(&[])?)?)
}

fn list() -> anyhow::Result<Status> {
    let config = local_config()?;
    let rules = config.rules.rules();
    let width = rules.iter().map(|rule| rule.id().len()).max().unwrap_or_default();
    output::emit(None, |out| {
        rules.iter().try_for_each(|rule| {
            let (info, title) = (&rule.info, printable(&rule.info.title));
            let state = if config.settings.is_enabled(rule) { "" } else { " (disabled)" };
            writeln!(
                out,
                "{:width$}  {:8}  {:8}  {title}{state}",
                info.id,
                rule.cwe(),
                info.severity
            )
        })
    })?;
    Ok(Status::Clean)
}

fn explain(id: &str) -> anyhow::Result<Status> {
    let config = local_config()?;
    let rule = config.rules.find(id).with_context(|| {
        let wanted = id.to_lowercase().replace([' ', '_'], "-");
        let is_near = |rule: &&Rule| {
            rule.cwe().to_string().eq_ignore_ascii_case(&wanted) || rule.id().contains(&wanted)
        };
        match &Vec::from_iter(config.rules.rules().into_iter().filter(is_near).map(Rule::id))[..] {
            [] => format!("there is no rule `{id}`; `sluice rules` lists them"),
            near => format!("there is no rule `{id}`; try {}", near.join(", ")),
        }
    })?;
    let section = reference::section(rule);
    output::emit(None, |out| {
        section.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))
    })?;
    Ok(Status::Clean)
}

fn test(paths: &[PathBuf]) -> anyhow::Result<Status> {
    let results = cases::run(&Scanner::new(None)?, paths)?;
    let expected: usize = results.iter().map(|case| case.expected).sum();
    let failed: Vec<&CaseResult> = results.iter().filter(|case| !case.passed()).collect();
    output::emit(None, |out| {
        failed.iter().try_for_each(|case| write_failure(case, out))?;
        let (cases, findings) = (counted(results.len(), "case"), counted(expected, "finding"));
        writeln!(out, "{cases} expecting {findings}: {} failed.", failed.len())
    })?;
    anyhow::ensure!(
        expected > 0 || !failed.is_empty(),
        "nothing was tested: end each line that should be reported with a comment `expect: RULE`"
    );
    Ok(if failed.is_empty() { Status::Clean } else { Status::Findings })
}

fn write_failure(case: &CaseResult, out: &mut dyn Write) -> io::Result<()> {
    let missing = case.missing.iter().map(|mark| (mark, "missing"));
    let unexpected = case.unexpected.iter().map(|mark| (mark, "unexpected"));
    let mut failures: Vec<_> = missing.chain(unexpected).collect();
    failures.sort();
    for (mark, failure) in failures {
        let path = mark.path.to_string();
        writeln!(out, "{}:{}: {failure} {}", printable(&path), mark.line, mark.rule)?;
    }
    case.notes.iter().try_for_each(|note| writeln!(out, "note: {}", printable(&note.to_string())))
}
