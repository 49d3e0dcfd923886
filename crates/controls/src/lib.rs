//! Findings as evidence for compliance controls.
//!
//! Scanners detect, a [`Table`] ties their findings to controls, and a model may only confirm or
//! refute. A [`Standard`] is a table, with an OSCAL [`Catalog`]'s text if there is one. An
//! [`Assessment`] says of each of its controls what was found, what was checked and what was not,
//! and never that a control is satisfied.

mod assessment;
mod catalog;
mod checks;
mod input;
mod judging;
mod mapping;
mod oscal;
mod report;
mod repository;
mod scope;
mod standard;
mod table;

pub use assessment::{Appraisal, Assessment, Remark, Status};
pub use catalog::{Catalog, CatalogControl};
pub use checks::known_rules;
pub use input::InputError;
pub use judging::{judge, requirements};
pub use mapping::refer;
pub use oscal::write_catalog;
pub use report::Format;
pub use repository::Repository;
pub use scope::Scope;
pub use standard::Standard;
pub use table::{Binding, Coverage, Entry, Summary, Table, Tool};

const TOOL: &str = concat!("sluice ", env!("CARGO_PKG_VERSION"));

/// Such as "a, b and c".
fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    let items = Vec::from_iter(items);
    match Vec::from_iter(items.iter().map(T::as_ref)).split_last() {
        None => String::new(),
        Some((last, [])) => (*last).to_owned(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}

/// The same, with each as code.
fn quoted<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    listed(items.into_iter().map(|item| format!("`{item}`")))
}

/// Property tests try the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() }
}
