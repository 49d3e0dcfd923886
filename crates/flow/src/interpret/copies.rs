//! Copies of a text that are made to be checked: decoded, or with its separators made alike.

use sluice_ir::Constant;

use super::Run;
use crate::domain::marks::{self, Marks};
use crate::domain::state::{Proof, Proofs};
use crate::domain::value::{Atom, Value};

/// The most that one function remembers.
const MAX_COPIES: usize = 32;

/// Replacements that hide nothing dangerous from a check, each with what is put in its place.
const TIDYING: [(&str, &str); 4] = [("\\", "/"), ("_", ""), ("-", ""), ("\0", "")];

impl Run<'_> {
    pub fn is_tidying(&self, target: Value, replacement: Option<&str>) -> bool {
        let target = match self.likely_constant(target) {
            Some(Constant::Text(text)) => text.as_str(),
            Some(Constant::Pattern { source, .. }) if source == r"\\" => "\\",
            Some(Constant::Pattern { source, .. }) => source.as_str(),
            _ => return false,
        };
        replacement.is_some_and(|replacement| TIDYING.contains(&(target, replacement)))
    }

    /// Remembers that a check of `copy` covers `original`. The reverse does not hold.
    pub fn note_copy(&mut self, original: Value, copy: Value) {
        for index in original.range() {
            let original = self.memory[index];
            let is_from = |atom: &&Atom| {
                atom.kind == original.kind
                    || atom.input().is_some_and(|it| Some(it) == original.input())
            };
            if let Some(copy) = self.memory.get(copy).iter().find(is_from)
                && original.is_taint()
                && copy.identity != original.identity
                && self.copies.len() < MAX_COPIES
                && self.copies.iter().all(|known| known.0 != copy.identity)
            {
                self.copies.push((copy.identity, original));
            }
        }
    }

    /// The proof of `marks` about an atom, and about whatever it is a copy of.
    pub fn prove(&self, mut atom: Atom, marks: Marks, proofs: &mut Proofs) {
        // A copy was made after its original, so this ends.
        let mut earlier = &self.copies[..];
        loop {
            let is_whole = |&input: &_| self.memory.locations[input].identity == atom.identity;
            let identity = if marks.has(marks::OF_EACH) {
                self.identity_of_each(&atom)
            } else {
                atom.identity
            };
            proofs.add(Proof { identity, input: atom.input().filter(is_whole), marks });
            let Some(at) = earlier.iter().position(|copy| copy.0 == atom.identity) else { return };
            (atom, earlier) = (earlier[at].1, &earlier[..at]);
        }
    }
}
