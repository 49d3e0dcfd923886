//! `sluice verdict`.

use std::mem::ManuallyDrop;
use std::path::PathBuf;

use anyhow::Context;
use clap::ValueEnum;
use sluice::finding::{Confidence, Finding, Location, ScanResult};
use sluice::scan::{Target, VERDICTS_FILE};
use sluice::triage::{Index, Truth, Verdict, Verdicts};

use super::place::Place;
use super::{Status, outside, shared};
use crate::output;
use crate::progress::ProgressLine;

/// Fewer digits could name another finding by a slip of the hand.
const LEAST_DIGITS: usize = 6;

#[derive(clap::Args)]
pub struct Arguments {
    /// The finding's place, as FILE:LINE or FILE:LINE:COLUMN, or its fingerprint or the first digits
    /// of that
    #[arg(value_name = "FINDING")]
    finding: String,
    /// Whether the finding is a real flaw
    #[arg(value_enum)]
    verdict: TruthName,
    /// Why, for reviewers and for later reports
    #[arg(long, value_name = "TEXT", value_parser = not_blank)]
    reason: String,
    /// What was scanned; may be repeated [default: the repository, or the working directory]
    #[arg(long, value_name = "PATH")]
    path: Vec<PathBuf>,
    #[command(flatten)]
    settings: shared::Settings,
    #[command(flatten)]
    outside: outside::Arguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum TruthName {
    TruePositive,
    FalsePositive,
}

pub fn run(arguments: Arguments) -> anyhow::Result<Status> {
    let Arguments { finding: name, verdict, reason, path, settings, outside } = arguments;
    let target =
        if path.is_empty() { Target::around(".".as_ref())? } else { Target::locate(&path)? };
    let mut verdicts = Verdicts::read(&target)?;
    let mut config = ManuallyDrop::new(settings.config(&target)?);
    let (scanner, line) = (settings.scanner()?, ProgressLine::start());
    let (finding, mask) = loop {
        let mut scan = scanner.scan(&target, &config, &|progress| line.update(progress))?;
        outside.add_to(&mut scan, &target, &config, &line)?;
        if let Some(failure) = scan.result.failures().next() {
            anyhow::bail!(failure);
        }
        match (named(&name, &scan.result, &target)?, config.settings.min_confidence) {
            (Some(finding), _) => break (finding.clone(), scan.mask),
            (None, Confidence::Low) => anyhow::bail!(
                "no finding is named `{name}`; `sluice scan --format json` gives fingerprints, and \
                 an outside scanner's finding needs the same --with or --import"
            ),
            // It may be from an audit.
            (None, _) => config.settings.min_confidence = Confidence::Low,
        }
    };
    let mut index = ManuallyDrop::new(Index::build(&scanner, &target, &config)?);
    index.also_mask(mask);
    let truth = match verdict {
        TruthName::TruePositive => Truth::TruePositive,
        TruthName::FalsePositive => Truth::FalsePositive,
    };
    let verdict = Verdict::new(&finding, truth, &reason, &index, &target);
    verdicts
        .insert(verdict.with_context(|| format!("cannot read the code of {}", finding.location))?);
    verdicts.write(&target)?;
    line.clear();
    let Finding { rule, location, .. } = finding;
    output::tell(
        "recorded",
        &format!("{} at {location} is a {}, in {VERDICTS_FILE}", rule.id, truth.name()),
    );
    Ok(Status::Clean)
}

fn named<'r>(
    name: &str,
    result: &'r ScanResult,
    target: &Target,
) -> anyhow::Result<Option<&'r Finding>> {
    let place = name.parse::<Place>().ok().and_then(|it| Some((it.file.canonicalize().ok()?, it)));
    let is_named = |finding: &&Finding| match &place {
        Some((file, Place { line, column, .. })) => {
            let Location { path, start, .. } = &finding.location;
            start.line == *line
                && column.is_none_or(|column| column == start.column)
                && target.file(path).canonicalize().is_ok_and(|own| own == *file)
        }
        None => {
            name.len() >= LEAST_DIGITS
                && finding.fingerprint.to_string().starts_with(&name.to_lowercase())
        }
    };
    let found: Vec<&Finding> = result.findings.iter().filter(is_named).collect();
    if found.len() > 1 {
        let describe =
            |it: &&Finding| format!("\n{} {} at {}", it.fingerprint, it.rule.id, it.location);
        anyhow::bail!(
            "`{name}` names several findings:{}",
            String::from_iter(found.iter().map(describe))
        );
    }
    Ok(found.first().copied())
}

fn not_blank(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("a verdict needs a reason") } else { Ok(text.to_owned()) }
}
