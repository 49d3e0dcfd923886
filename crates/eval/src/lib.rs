//! Scores any scanner on public benchmarks, through its SARIF. Nothing here knows how one works.
//!
//! A [`Harness`] has one method for each step. Each reads what the steps before it left in the
//! [`Layout`]'s directories, so any of them can be repeated or replaced by another program.
//!
//! ```no_run
//! use sluice_eval::{Harness, Layout, PrepareOptions, RunOptions, Scanner, ScoreOptions};
//!
//! let harness = Harness::new(Layout::under(".")).select(["owasp"]);
//! harness.prepare(&PrepareOptions::default())?;
//! harness.run("sluice", &Scanner::preset("sluice")?, &RunOptions::default())?;
//! harness.match_results("sluice", &[], None)?;
//! let scorecard = harness.score(&["sluice".into()], &ScoreOptions::default())?;
//! println!("{:?}", scorecard.tools[0].benchmarks[0].score);
//! # Ok::<(), sluice_eval::Error>(())
//! ```

pub mod benchmarks;
pub mod blind;
pub mod compare;
mod download;
mod error;
mod files;
mod groups;
mod harness;
mod import;
mod layout;
pub mod matching;
mod package;
pub mod push;
pub mod render;
pub mod runner;
pub mod score;
pub mod shard;
pub mod statistics;
mod table;
pub mod task;
pub mod validate;
pub mod weakness;

pub use download::{DEFAULT_LIMIT, DownloadOptions};
pub use error::{Error, Result};
pub use harness::{Harness, PrepareOptions, StepReport};
pub use import::ImportLabels;
pub use layout::Layout;
pub use package::{Codebase, PackageStatus};
pub use runner::{RunOptions, Scanner};
pub use score::{ScoreOptions, Scorecard};

const HARNESS_VERSION: &str = env!("CARGO_PKG_VERSION");

fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is valid")
}
