//! Writes a scan's result for people and for other tools. Nothing here knows the analysis.

mod baseline;
mod change;
mod github;
mod gitlab;
pub mod html;
mod hunt;
mod json;
mod markdown;
pub mod markup;
mod notices;
mod printable;
mod remarks;
mod sarif;
mod text;
mod triage;
pub mod wording;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::time::SystemTime;

use sluice_finding::{Finding, ScanResult};

pub use baseline::{Baseline, BaselineError};
pub use hunt::hunt_warnings;
pub use printable::printable;
pub use sarif::read as sarif_reader;
pub use sluice_finding::counted;
pub use triage::unjudged_warnings;

const TOOL_NAME: &str = sluice_finding::OWN_SCANNER;
const TOOL_VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text { colour: bool },
    Sarif,
    Json,
    Markdown,
    Html,
    Github,
    Gitlab { started: SystemTime },
}

/// Returns a sentence for each thing that the format's limits left out. The report says so too.
pub fn write(result: &ScanResult, format: Format, out: &mut dyn Write) -> io::Result<Vec<String>> {
    match format {
        Format::Text { colour } => text::write(result, colour, out).map(|()| Vec::new()),
        Format::Json => json::write(result, out).map(|()| Vec::new()),
        Format::Sarif => sarif::write(result, out),
        Format::Markdown => markdown::write(result, out),
        Format::Html => html::write(result, out).map(|()| Vec::new()),
        Format::Github => github::write(result, out).map(|()| Vec::new()),
        Format::Gitlab { started } => gitlab::write(result, started, out).map(|()| Vec::new()),
    }
}

/// The findings' indices, for a format that may have to leave some out. Equals keep their order.
fn worst_first(findings: &[Finding]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..findings.len()).collect();
    order.sort_by_key(|&index| Reverse((findings[index].severity, findings[index].confidence)));
    order
}

/// Each item once, in order, with how often it occurs.
fn tally<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_default() += 1);
    counts.into_iter().collect()
}

/// Indented, and with a final line feed.
pub fn write_json(document: &impl serde::Serialize, out: &mut dyn Write) -> io::Result<()> {
    // The serialiser writes a few bytes at a time, which is slow through a trait object.
    let mut out = io::BufWriter::with_capacity(1 << 16, out);
    serde_json::to_writer_pretty(&mut out, document)?;
    writeln!(out)?;
    out.flush()
}
