//! Patches for findings, the gates that verify them, and their delivery.

mod edit;
pub mod exact;

pub use edit::Edit;
