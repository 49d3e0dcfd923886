//! Other scanners' findings, in the same report as sluice's own.
//!
//! `run` starts a program on a copy of the scanned files and `read` turns what it wrote into a
//! [`Report`]. [`combine`] finds each alert in the tree, and `merge` and `packages` make one
//! finding of each flaw. A report is as untrusted as the code: it only ever selects among the files
//! that the scan listed.

mod alert;
mod claim;
mod combine;
mod merge;
mod packages;
mod paths;
mod read;
mod run;
mod secret;
mod sheet;

pub use alert::Report;
pub use combine::combine;
pub use read::import;
pub use run::{Options, Runner, SETTINGS, SbomFormat, Tool};
