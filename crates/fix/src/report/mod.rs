//! An outcome, for people and for programs.

mod json;
mod text;

pub use json::write as write_json;
pub use text::write as write_text;

use crate::draft::Draft;

/// What was done with the patches that are ready.
pub enum Delivery {
    Printed,
    Applied,
    /// They could not be written or proposed.
    Failed,
    Draft(Draft),
}
