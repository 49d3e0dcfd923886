//! The push benchmark: how many real flaws a scanner catches in a push, and how many ordinary
//! pushes it interrupts.
//!
//! A [`Bench`] has a method for each step, and each reads what the earlier ones left in its
//! directory: `catalog`, `verify`, `spot_check`, `negatives`, `freeze`, `replay`, `score`.

mod advisory;
mod arm;
mod catalog;
mod combine;
mod draw;
mod filter;
mod freeze;
mod guard;
mod history;
mod negatives;
mod outcome;
mod outline;
mod paths;
mod pool;
mod prove;
mod record;
mod regression;
mod replay;
mod report;
mod score;
mod stage;
mod sweep;
mod verify;

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;

pub use self::arm::{Arm, Reader, Reading, read_sarif};
pub use self::catalog::{Case, Departure};
pub use self::filter::{Filter, family_named};
pub use self::freeze::{Freeze, FreezeOptions};
pub use self::guard::Guard;
pub use self::outline::{Function, Outline, Syntax};
pub use self::record::{Alert, Selection, Verdict};
pub use self::regression::{Decision, Regression};
pub use self::replay::ReplayOptions;
pub use self::score::{ArmScore, Gate, Rate, Scores};
pub use self::sweep::Sweep;
pub use self::verify::{Pending, SpotCheck};
use crate::{Error, Harness, Layout, Result, files};

/// The first and last, counted from 1.
pub type Lines = (u32, u32);

pub struct Bench {
    /// It writes the reports, and keeps fetched repositories in its corpus.
    pub harness: Harness,
    directory: PathBuf,
}

impl Bench {
    pub fn new(directory: impl AsRef<Path>) -> Self {
        let directory = directory.as_ref().to_owned();
        Self { harness: Harness::new(Layout::under(&directory)), directory }
    }

    /// Receives a line whenever something slow starts.
    #[must_use]
    pub fn on_progress(self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { harness: self.harness.on_progress(listener), ..self }
    }

    /// A file that an earlier step must have written.
    fn left_by(&self, step: &str, name: &str) -> Result<PathBuf> {
        let path = self.directory.join(name);
        if !path.is_file() {
            let cause = format!("there is no {}; run `eval push {step}` first", path.display());
            return Err(Error::Usage(cause));
        }
        Ok(path)
    }

    fn read<T: DeserializeOwned>(&self, step: &str, name: &str) -> Result<T> {
        files::read_json(&self.left_by(step, name)?)
    }
}

/// As stored files spell a variant.
fn name_of(variant: impl serde::Serialize) -> String {
    serde_json::to_value(variant).as_ref().map(files::plain).unwrap_or_default()
}
