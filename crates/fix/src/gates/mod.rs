//! The gates. Each patch is first inspected alone, and those that remain are tried together.

mod compose;
mod conduct;
mod deletion;
mod lint;
pub(crate) mod parse;
mod rescan;
mod shell;
mod sift;
mod trial;
mod workspace;

use sluice_rules::secrets::Mask;

pub(crate) use compose::compatible;
pub(crate) use shell::Shell;
pub use shell::{COVERAGE_VARIABLE, Commands};
pub(crate) use trial::{Passed, Trials};

use crate::outcome::{Check, Evidence, Gate, Quality, Status};
use crate::patch::{Author, Edited, Patch};
use crate::tree::Tree;
use crate::{diff, quality};

/// A patch that has been inspected.
pub(crate) struct Candidate {
    /// Its index among the findings of the tree that the patch is for.
    pub finding: usize,
    pub patch: Patch,
    pub diff: String,
    /// It may go on to the other gates if this says that it is ready.
    pub evidence: Evidence,
    /// Of all but its coverage.
    quality: Quality,
}

impl Candidate {
    pub fn inspect(finding: usize, patch: Patch, tree: &Tree, mask: &Mask) -> Self {
        let (mut diff, mut quality) = (String::new(), Quality::default());
        let inspected = patch.files.made().map_err(unparsed).and_then(|files| {
            diff = files.iter().map(|it| diff::unified(it.before, &it.after, mask)).collect();
            quality = inspect(finding, patch.author, &files, tree)?;
            Ok(parsed())
        });
        Self { finding, diff, evidence: inspected.unwrap_or_else(|it| *it), quality, patch }
    }
}

fn inspect(
    finding: usize,
    author: Author,
    files: &[Edited<'_>],
    tree: &Tree,
) -> Result<Quality, Box<Evidence>> {
    let finding = &tree.findings()[finding];
    let rejected = |reason| Box::new(parsed().refused(Status::Rejected, reason));
    if files.iter().all(|file| file.before.bytes == file.after.bytes) {
        return Err(unparsed("it changes nothing".to_owned()));
    }
    let modules: Vec<_> =
        files.iter().map(parse::check).collect::<Result<_, _>>().map_err(unparsed)?;
    let mut measure = quality::Measure::default();
    for (file, new) in files.iter().zip(modules) {
        conduct::check(file, tree.is_test(&file.before.path)).map_err(rejected)?;
        // An exact fixer keeps the behaviour, and all that it edits is part of the repair.
        let old = (author == Author::Model).then(|| parse::module(file.before)).flatten();
        if let (Some(old), Some(new)) = (&old, &new) {
            deletion::check(finding, file, [old, new]).map_err(rejected)?;
        }
        measure.add(file, (author == Author::Model).then_some((finding, old.as_ref())));
    }
    Ok(measure.quality())
}

fn parsed() -> Evidence {
    Evidence::default().with(Gate::Parse, Check::passed("it applies, and adds no syntax error"))
}

fn unparsed(detail: String) -> Box<Evidence> {
    Box::new(Evidence::default().with(Gate::Parse, Check::failed(detail)))
}
