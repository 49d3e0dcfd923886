//! The words and addresses that every format has, for reports that other crates lay out.

pub use crate::notices::warnings;
pub use crate::remarks::{all as remarks, grade, remedy, sentence};
pub use crate::sarif::uri_of;
pub use crate::text::{scanner_name, summary};
pub use crate::triage::{grounds, judged, usage};
