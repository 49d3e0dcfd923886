//! What a change introduces.
//!
//! A [`Checkout`] names a [`Change`]. A [`Review`] scans both of its sides whole, one language at a
//! time. `compare` pairs their findings, with the help of `diff`, and `ties` finds the edits behind
//! those that are left over. `checks` finds the pairs that have lost a check.

mod causes;
mod checkout;
mod checks;
mod compare;
mod diff;
mod error;
mod export;
mod guards;
mod history;
mod lines;
mod patch;
mod plan;
mod push;
mod renames;
mod reviewed;
mod steps;
mod summary;
mod ties;

use std::path::PathBuf;
use std::sync::Arc;

pub use checkout::Checkout;
pub use error::ReviewError;
pub use export::Outside;
use gix::ObjectId;
pub use patch::{Patch, Replacement};
pub use push::Update;
pub use reviewed::Reviewed;
use sluice_finding::Comparison;
pub use steps::Review;

use crate::Target;
use crate::snapshot::Listing;

/// The name of the base before the first commit.
const NOTHING: &str = "nothing";

/// Two states of a repository.
#[derive(Clone)]
pub struct Change {
    pub comparison: Comparison,
    base: Arc<Listing>,
    head: Arc<Listing>,
    /// What was merged in on the way. A finding that any of these has is not new either.
    merged: Vec<Arc<Listing>>,
    /// The commits on the way, oldest first, without the head itself.
    commits: Vec<ObjectId>,
    working_directory: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Side {
    Base,
    Head,
}

impl Side {
    const BOTH: [Self; 2] = [Self::Base, Self::Head];
}

impl Change {
    /// The head on the base's terms, from which [`crate::Config::discover`] reads the settings.
    pub fn target(&self) -> Target {
        self.target_of(&self.head)
    }

    /// A project's first commit has no terms but its own.
    fn is_first(&self) -> bool {
        self.comparison.base == NOTHING
    }

    fn target_of(&self, files: &Arc<Listing>) -> Target {
        let settings = if self.is_first() { &self.head } else { &self.base };
        Target::listed(files, settings, &self.working_directory)
    }
}
