//! Fixes that follow from the syntax alone.

use sluice_finding::Finding;
use sluice_ir::Language;

use crate::Edit;

pub struct Proposal {
    pub title: String,
    pub notes: Vec<String>,
    pub edits: Vec<Edit>,
}

#[derive(Debug, thiserror::Error)]
pub enum Declined {
    #[error("no exact fix exists for this rule")]
    NoFixer,
    #[error("{0}")]
    Because(&'static str),
}

pub fn propose(_: &Finding, _: Language, _: &str) -> Result<Proposal, Declined> {
    Err(Declined::NoFixer)
}
