//! Tests of how a text begins, however they are spelled.

use sluice_ir::{Constant, InstructionId, Op, Operand};

use super::Run;
use super::guards::Query;
use crate::domain::marks::{self, Marks};
use crate::domain::state::Test;
use crate::domain::value::{Atom, Value};
use crate::text::beginning;
use crate::text::shape::Shape;

/// How far before a comparison the character that it tests is looked for.
const CHARACTER_DISTANCE: usize = 4;
/// The same for a longer beginning, which is mostly compared with something computed.
const START_DISTANCE: usize = 16;

impl Run<'_> {
    /// The prefix may be a list of which any will do.
    pub fn starts_with(&mut self, text: Value, prefix: Value) -> Value {
        if let Some((whole, start)) = self.constant_texts(text, prefix) {
            return self.folded(Constant::Boolean(whole.starts_with(start)), &[text, prefix]);
        }
        if !self.any(text, Atom::is_taint) || self.has_source(prefix) {
            return Value::OPAQUE;
        }
        self.note_check(text, self.site());
        let options = self.known_items(prefix).unwrap_or_else(|| [prefix].into_iter().collect());
        let outcomes = options.iter().map(|&option| self.outcomes_of_start(text, option));
        let (if_true, if_false) =
            outcomes.reduce(|all, one| (all.0 & one.0, all.1 | one.1)).unwrap_or_default();
        self.check(text, Marks::of(if_true), Marks::of(if_false).then(self.lacking_start(prefix)))
    }

    pub fn is_blank(&self, value: Value) -> bool {
        self.likely_text(value) == Some("")
            || matches!(self.constant(value), Some((Constant::Null, _)))
    }

    /// What a test for an empty host vouches for. Parsers find no host in `///a.com` or `/\a.com`,
    /// and browsers do, so the test counts only in a function that also looks for such a start.
    pub fn unless_bare_host(&mut self, value: Value) -> Value {
        let is_host = |atom: &Atom| atom.marks.has(marks::HOST);
        if !self.any(value, is_host) {
            return value;
        }
        let tests_start = *self.surveys.tests_start.get_or_init(|| {
            let mut tests_start = false;
            for instruction in &self.function.instructions {
                instruction.op.each_operand(|operand| {
                    tests_start |= matches!(operand, Operand::Constant(Constant::Text(text))
                    if text.starts_with("//") || text.ends_with('\\'));
                });
            }
            tests_start
        });
        self.memory.filter(value, |atom| tests_start || !is_host(atom))
    }

    /// The marks of the text if it starts with one prefix, and if it does not.
    fn outcomes_of_start(&self, text: Value, prefix: Value) -> (u64, u64) {
        let shape = self.shape_after(Shape::default(), prefix);
        match self.likely_text(prefix) {
            Some(start @ ("/" | "//" | "/\\" | "-")) => {
                (beginning::starting_with(start), beginning::not_starting_with(start))
            }
            start if start.map_or(shape.starts_with_dot, |start| start.starts_with("..")) => {
                (0, self.unclimbing(text))
            }
            start => (
                marks::PREFIX_TESTED
                    | marks::PREFIXED
                    | start.map_or(marks::NO_LEADING_DASH, beginning::starting_with)
                    | if shape.has_fixed_host() { marks::FIXED_HOST } else { 0 },
                start.map_or(0, beginning::not_starting_with),
            ),
        }
    }

    /// The marks of a path that does not start with `..`. A normalised path climbs in no other way,
    /// but unless it was made relative to its base, it may still be absolute.
    pub fn unclimbing(&self, path: Value) -> u64 {
        let is_any_path = self.all(path, |atom| {
            !atom.is_taint() || atom.marks.has(marks::NORMALISED) && !atom.marks.has(marks::CUT)
        });
        if is_any_path { marks::NO_DOT_DOT } else { marks::PREFIX_TESTED }
    }

    /// Remembers that `start` is the beginning of `text`.
    pub fn note_start(&mut self, text: Value, start: Value) {
        if self.any(text, Atom::is_taint) {
            self.queries.insert(self.at, Query::Start { text, start });
        }
    }

    /// `text[:n] == prefix` and its like.
    pub fn equals_start(&mut self, value: Value, prefix: Value) -> Test {
        let mut earlier = (0..self.at.index()).rev().take(START_DISTANCE);
        let whole = earlier.find_map(|at| match self.queries.get(&InstructionId::new(at))? {
            &Query::Start { text, start } if self.is_same_text(start, value) => Some(text),
            _ => None,
        });
        let Some(whole) = whole else { return Test::unknown() };
        let test = self.starts_with(whole, prefix);
        let test = self.test_of(test);
        Test::proving(test.if_true.unwrap_or_default(), test.if_false.unwrap_or_default())
    }

    /// `text[0] == '-'` and its like.
    pub fn equals_character(&mut self, character: Value, other: Value) -> Option<Value> {
        let expected = self.likely_text(other).filter(|text| matches!(*text, "/" | "\\" | "-"))?;
        let mut earlier = (0..self.at.index()).rev().take(CHARACTER_DISTANCE);
        let at = earlier.find(|&at| self.registers[at] == character && !character.is_empty())?;
        let (text, index) =
            match (&self.function.instructions[at].op, self.queries.get(&InstructionId::new(at))) {
                (&Op::Field { object, key: Operand::Constant(Constant::Integer(index)) }, _) => {
                    (self.operand(object), index)
                }
                (_, Some(&Query::Character { text, index })) => (text, index),
                _ => return None,
            };
        let (if_true, if_false) = match index {
            _ if self.is_collection(text) => return None,
            0 => (beginning::starting_with(expected), beginning::not_starting_with(expected)),
            1 => (0, beginning::not_starting_with(&format!("/{expected}"))),
            _ => return None,
        };
        let text = if self.models.has_buffers { self.dereference(text) } else { text };
        Some(self.check(text, Marks::of(if_true), Marks::of(if_false)))
    }
}
