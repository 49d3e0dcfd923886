//! Text that is split into parts, which remember it.

use rustc_hash::FxHashMap;
use sluice_ir::InstructionId;
use smallvec::SmallVec;

use super::Run;
use super::guards::Query;
use super::replacements::Replacing;
use crate::domain::marks::{self, Marks};
use crate::domain::state::Proofs;
use crate::domain::value::{Atom, Value};

/// Splitting one text in the same way again and again says nothing new.
const MAX_SPLITS: usize = 8;

/// Where the parts that have each identity were split off, in order.
pub type Splits = FxHashMap<u32, SmallVec<[InstructionId; 1]>>;

impl Run<'_> {
    pub fn split(&mut self, text: Value, separator: Value) -> Value {
        let parts = self.derive(&[text]);
        let is_path = self.likely_text(separator) == Some("/");
        let start = if is_path { marks::NO_LEADING_SLASH } else { 0 };
        let parts = self.memory.mark(parts, Marks::of(marks::STRING | marks::CUT | start));
        self.queries.insert(self.at, Query::Parts { text, separator, parts });
        for part in self.memory.get(parts).iter().filter(|atom| atom.is_taint()) {
            let known = self.splits.entry(part.identity).or_default();
            if let Err(index @ ..MAX_SPLITS) = known.binary_search(&self.at) {
                known.insert(index, self.at);
            }
        }
        let list = self.new_object();
        self.memory.join(parts, list)
    }

    /// Whether the two have the same taint, and some.
    pub fn is_same_text(&self, one: Value, other: Value) -> bool {
        let taint = |value| {
            let atoms = self.memory.get(value).iter().filter(|atom| atom.is_taint());
            atoms.map(|atom| (atom.kind, atom.identity))
        };
        self.any(one, Atom::is_taint) && taint(one).eq(taint(other))
    }

    /// The text and separator that the list was made from, if nothing was added to it.
    fn origin_of(&self, list: Value) -> Option<(Value, Value)> {
        let mut objects = self.memory.get(list).iter().filter_map(Atom::reference);
        let has_more = |object| {
            self.written_fields(object)
                .iter()
                .any(|&(_, item)| self.any(item, Atom::may_hold_taint))
        };
        if !self.any(list, |atom| atom.marks.has(marks::CUT)) || objects.any(has_more) {
            return None;
        }
        let part = self.memory.get(list).iter().find(|atom| atom.is_taint())?;
        self.splits_of(part).find_map(|(_, query)| match query {
            Query::Parts { text, separator, parts } if self.is_same_text(parts, list) => {
                Some((text, separator))
            }
            _ => None,
        })
    }

    fn splits_of(&self, part: &Atom) -> impl Iterator<Item = (InstructionId, Query)> {
        let places = self.splits.get(&part.identity).into_iter().flatten();
        places.filter_map(|at| Some((*at, *self.queries.get(at)?)))
    }

    /// The first part is how the text begins, and the last has no separator left. Others are mostly
    /// put together again, so nothing is said of them.
    pub fn part_of_split(&mut self, part: Value, list: Value, index: Value) -> Value {
        let Some(index @ (0 | -1)) = self.integer(index) else { return part };
        let Some((text, separator)) = self.origin_of(list) else { return part };
        if index == 0 {
            self.note_start(text, part);
            // What the program put before the text is still there, and so is its host.
            let kept = self.memory.get(text).iter().filter(|atom| atom.is_taint());
            let kept = kept.fold(marks::FIXED_HOST, |all, atom| all & atom.marks.flags);
            let is_past_host = matches!(self.likely_text(separator), Some("?" | "#"));
            return self.memory.mark(part, Marks::of(if is_past_host { kept } else { 0 }));
        }
        self.memory
            .mark(part, Marks::of(self.likely_text(separator).map_or(0, marks::lacking_text)))
    }

    /// Splitting a text and joining the parts with something else replaces the separator.
    pub fn rejoined(&mut self, list: Value, replacement: Value) -> Option<Value> {
        let (_, separator) = self.origin_of(list)?;
        if self.likely_text(separator)? == self.likely_text(replacement)? {
            return None;
        }
        Some(self.replace(list, separator, replacement, Replacing::All))
    }

    /// A path none of whose components is `..` does not climb.
    pub fn proofs_about_whole(&self, part: &Atom) -> Proofs {
        let is_part = |atom: &Atom| atom.identity == part.identity;
        let texts = self.splits_of(part).filter_map(|(at, query)| match query {
            Query::Parts { text, parts, .. } if at < self.at => {
                (self.any(parts, is_part) && !self.any(text, is_part)).then_some(text)
            }
            _ => None,
        });
        let wholes = texts.flat_map(|text| self.memory.get(text));
        let mut proofs = Proofs::default();
        for whole in wholes.filter(|atom| atom.is_taint()) {
            self.prove(*whole, Marks::of(marks::NO_DOT_DOT), &mut proofs);
        }
        proofs
    }
}
