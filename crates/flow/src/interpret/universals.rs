//! Checks that are made of every element: in a loop that runs to its end, or by `all` and `any`.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sluice_ir::{Constant, InstructionId};

use super::Run;
use crate::domain::digest;
use crate::domain::location::Key;
use crate::domain::marks::{self, Marks};
use crate::domain::state::{Proof, Proofs, Test};
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};

/// How many constants of a list are read.
const MAX_CONSTANTS: u32 = 32;
/// An element is looked for among those of this many loops above.
const MAX_LOOPS: usize = 64;

#[derive(Default)]
pub struct Universals {
    /// What each element stands for, by the instruction that takes it.
    elements: BTreeMap<InstructionId, Element>,
    /// What held at the end of every pass of each loop so far.
    passes: FxHashMap<InstructionId, Proofs>,
    /// Tests for one of several constants: the identity that they are proved of, and the text tested.
    partial: FxHashMap<u32, (InstructionId, Value)>,
}

#[derive(Clone, Copy)]
struct Element {
    collection: Value,
    value: Value,
}

impl Run<'_> {
    /// An element of a collection, remembered so that checks on it can count for all.
    pub fn each_element(&mut self, collection: Value, value: Value) -> Value {
        // A value of its own, by which `contains` can tell where it came from.
        let value = self.memory.make(&self.memory.atoms(value.or(Value::OPAQUE)));
        self.universals.elements.insert(self.at, Element { collection, value });
        value
    }

    /// Nearest first.
    fn elements_above(&self) -> impl Iterator<Item = (InstructionId, Element)> {
        let above = self.universals.elements.range(..=self.at).rev().take(MAX_LOOPS);
        above.map(|(&at, &element)| (at, element))
    }

    /// `item in text`, where the item is one of several constants in turn.
    pub fn contains_each(&mut self, text: Value, item: Value) -> Option<Value> {
        if !self.any(text, Atom::is_taint)
            || self.any(item, |atom| atom.is_taint() && !self.is_global_input(atom))
        {
            return None;
        }
        let (at, element) = self.elements_above().find(|(_, element)| element.value == item)?;
        let collection = element.collection;
        let lacking = match self.likely_text(collection) {
            Some(characters) => marks::lacking_all(|character| characters.contains(character)),
            None => (0..MAX_CONSTANTS)
                .map_while(|index| {
                    let item = self.field(collection, Key::Index(index));
                    self.likely_constant(item)
                })
                .fold(0, |all, constant| {
                    all | if let Constant::Text(text) = constant {
                        marks::lacking_text(&text)
                    } else {
                        0
                    }
                }),
        };
        let identity = digest((self.salt, at));
        self.universals.partial.insert(identity, (at, text));
        let marks = Marks::of(lacking).then(self.unlisted_in(collection));
        let proof = Proof { identity, input: None, marks };
        Some(self.test_value(Test::proving(Proofs::default(), Proofs(vec![proof]))))
    }

    pub fn end_pass(&mut self, element: InstructionId) -> Value {
        let proofs = &self.state.proofs;
        self.universals
            .passes
            .entry(element)
            .and_modify(|earlier| *earlier = earlier.common(proofs))
            .or_insert_with(|| proofs.clone());
        Value::EMPTY
    }

    pub fn end_loop(&mut self, element: InstructionId) -> Value {
        self.finish_looped_edits(element);
        if let Some(of_each) = self.universals.passes.remove(&element) {
            let proofs = self.generalise(&of_each, Some(element));
            self.state.proofs.add_all(&proofs);
        }
        Value::EMPTY
    }

    /// Calls `function` on every element, which it may check by throwing.
    pub fn visit_each(
        &mut self,
        collection: Value,
        element: Value,
        function: Value,
        other: Value,
    ) -> Value {
        let arguments =
            Arguments::new(Value::EMPTY, &[self.each_element(collection, element), other]);
        self.perhaps(|this| {
            this.invoke(function, &arguments);
            this.end_pass(this.at)
        });
        self.end_loop(self.at);
        element
    }

    /// Whether all of some test results have the given truth.
    pub fn all_are(&mut self, results: Value, truth: bool) -> Value {
        let test = self.test_of(results);
        let Test { if_true, if_false } = if truth { test } else { test.negated() };
        // The other outcome says nothing of which element gave it, but holds of all else.
        let mut of_one = if_false.unwrap_or_default();
        of_one.0.retain(|proof| {
            let is_proved = |atom: &Atom| atom.is_taint() && atom.identity == proof.identity;
            !self.elements_above().any(|(_, element)| self.any(element.value, is_proved))
        });
        let test = Test::proving(self.generalise(&if_true.unwrap_or_default(), None), of_one);
        self.test_value(if truth { test } else { test.negated() })
    }

    /// What follows when `of_each` holds for every element of one loop, or of any.
    fn generalise(&self, of_each: &Proofs, only: Option<InstructionId>) -> Proofs {
        let mut proofs = Proofs::default();
        for proof in &of_each.0 {
            if let Some(&(_, text)) = self
                .universals
                .partial
                .get(&proof.identity)
                .filter(|&&(at, _)| only.is_none_or(|only| only == at))
            {
                proofs.add_all(&self.proofs_about(text, proof.marks));
            }
        }
        let elements: Vec<Element> = match only {
            Some(only) => Vec::from_iter(self.universals.elements.get(&only).copied()),
            None => self.elements_above().map(|(_, element)| element).collect(),
        };
        for Element { collection, value } in elements.into_iter().rev() {
            let taint = self.memory.get(value).iter().filter(|atom| atom.is_taint());
            let Some(marks) = taint
                .clone()
                .map(|atom| of_each.about(atom.identity).unwrap_or_default())
                .reduce(Marks::merge)
            else {
                continue;
            };
            if marks.is_checked() {
                // The items of a list in view are the very values that were checked.
                taint.for_each(|atom| {
                    proofs.add(Proof { identity: atom.identity, input: None, marks })
                });
                let is_string = self.models.has_buffers && self.is_text(collection);
                let of_each = Marks::of(if is_string { 0 } else { marks::OF_EACH });
                let marks = Marks { flags: marks.flags & !marks.length().flags, ..marks };
                proofs.add_all(&self.proofs_about(collection, marks.then(of_each)));
            }
        }
        proofs
    }

    /// The identity under which proofs about every element of this taint are kept. A string is
    /// its characters; a map is more than its keys.
    pub fn identity_of_each(&self, atom: &Atom) -> u32 {
        let altered = if self.module.semantics.static_types { 0 } else { marks::ALTERED };
        let is_string = atom.marks.has(marks::STRING | altered)
            && matches!(atom.kind, Kind::Source(_) | Kind::Derived(_));
        if is_string { atom.identity } else { digest((atom.identity, Key::Element)) }
    }
}
