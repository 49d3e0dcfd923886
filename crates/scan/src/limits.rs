//! The sizes past which a file is not read.

/// Source, manifests, settings and ignore files. A tree takes many times the room of its text.
pub(crate) const PARSED_MEGABYTES: u64 = 4;
/// Lockfiles, baselines, verdicts, and files that are copied for other programs.
pub(crate) const DATA_MEGABYTES: u64 = 64;
/// Text that is only searched for secrets.
pub(crate) const SEARCHED_MEGABYTES: u64 = 100;
