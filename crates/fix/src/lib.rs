//! Patches for findings, the gates that verify them, and their delivery.
//!
//! [`exact`] fixers and a [`Model`] write patches, as edits of the text that a scan read. [`fix`]
//! puts them through the gates in memory and in a scratch copy. Only [`apply`] writes to the
//! project, and only [`draft`] talks to git and to a forge.

mod apply;
mod diff;
pub mod draft;
mod edit;
pub mod exact;
mod gates;
mod imports;
mod mechanical;
mod model;
mod outcome;
mod patch;
mod quality;
pub mod report;
mod rounds;
mod secrecy;
mod source;
mod suggest;
mod tree;

use sluice_scan::{Config, ScanError, Scanner, Target};

pub use apply::{ApplyError, apply};
pub use edit::Edit;
pub use gates::{COVERAGE_VARIABLE, Commands};
pub use model::Model;
pub use outcome::{Check, Effort, Evidence, Fix, Gate, Outcome, Quality, Status, Verdict};
pub use patch::{Author, Change};
pub use rounds::fix;
pub use source::Source;
pub use suggest::suggest;

/// What is to be fixed, and on which terms.
pub struct Project<'a> {
    pub scanner: &'a Scanner,
    pub target: &'a Target,
    pub config: &'a Config,
    pub commands: Commands,
    pub model: Option<Model>,
    /// A patch with a lower score is held back.
    pub min_quality: u32,
    /// Told what is being done.
    pub progress: &'a (dyn Fn(String) + Sync),
}

#[derive(Debug, thiserror::Error)]
pub enum FixError {
    #[error(transparent)]
    Scan(#[from] ScanError),
    #[error("cannot make a scratch copy of the project: {0}")]
    Copy(std::io::Error),
    #[error(transparent)]
    Command(#[from] sluice_process::ProcessError),
}

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is well formed")
}

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..Config::default() }
}
