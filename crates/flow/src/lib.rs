//! Whole-program taint analysis over the intermediate form.
//!
//! Each function is interpreted on symbolic inputs, which gives a summary that callers apply.
//! What a function cannot see for itself (the classes of its arguments, the contents of globals)
//! comes from a table of facts that other functions publish. Functions are redone until neither
//! changes. This crate knows no syntax and no library, and does no I/O.

mod access;
mod domain;
mod facts;
mod interface;
mod interpret;
mod link;
mod memo;
pub mod model;
mod outcome;
mod preludes;
mod schedule;
mod text;
mod written;

pub use access::RouteTable;
pub use memo::{Earlier, RecordParts};
pub use outcome::*;
pub use schedule::{analyse, analyse_again};
pub use text::command::Program as KnownProgram;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Also follow local input and guesses, and analyse test code, which is otherwise treated as a
    /// library that nothing is known of.
    pub audit: bool,
    /// Fill in [`Outcome::calls`]. It changes no run, so records serve with and without it.
    pub lists_calls: bool,
}

/// The stack that each thread of the caller's rayon pool needs.
pub const STACK_SIZE: usize = 64 << 20;
