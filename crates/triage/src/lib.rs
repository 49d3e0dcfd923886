//! What a language model is shown, and what is made of its answers.
//!
//! An [`Index`] knows a project's functions and who calls whom. From it comes the [`Context`] of a
//! finding: the code that is needed to judge it, within a budget of tokens. A [`Referee`] puts that
//! to a [`Judge`], and believes only what passes the gate, [`ground`]. [`Verdicts`] are people's.
//! A [`Hunter`] lets a model look for flaws of its own, and an [`Inspector`] for breaches of controls.

mod context;
mod ground;
mod hunt;
mod index;
mod judge;
mod similar;
mod verdicts;

pub use context::{Context, DEFAULT_BUDGET, Piece, PlaceError, Region, Role};
pub use ground::{Ungrounded, ground};
pub use hunt::{HuntOptions, Hunter, Inspector, Requirement};
pub use index::{FunctionInfo, Index};
pub use judge::{Answer, Case, Control, DEFAULT_THRESHOLD, Judge, Referee, exemption};
pub use similar::{Corpus, Embeddings, Match};
pub use sluice_llm::tokens;
pub use verdicts::{Examples, Truth, Verdict, Verdicts, VerdictsError};

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
