//! Findings as evidence for compliance controls.
//!
//! Scanners detect, and a [`Table`] ties their findings to controls.

mod input;
mod mapping;
mod table;

pub use input::InputError;
pub use mapping::refer;
pub use table::{Binding, Coverage, Entry, Summary, Table, Tool};
