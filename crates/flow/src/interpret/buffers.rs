//! Buffers: objects that calls fill with text, and that may be too small for it.
//!
//! A buffer of fixed size has a [`Node::BUFFER`] atom whose marks give that size, in the form in
//! which taint records its own greatest length. A number keeps the taint that it was made from,
//! but can then only overflow a buffer.

use std::sync::Arc;

use sluice_ir::{Argument, BinaryOp, Op, Operand};

use super::Run;
use super::collections::Items;
use super::sinks::Onward;
use crate::domain::location::Key;
use crate::domain::marks::{self, Doubt, Marks};
use crate::domain::state::{Proofs, Test};
use crate::domain::summary::{Arguments, Room, Sink};
use crate::domain::trace::Trace;
use crate::domain::value::{Atom, Kind, Value};
use crate::model::{Fill, Node, Reading, RuleId, Slot};
use crate::text::conversions::{self, Conversion, Part, Size};

/// As few bytes as this are read to be a number, not a string.
const LARGEST_NUMBER: i64 = 8;
/// A length is followed this many steps.
const MAX_STEPS: u32 = 7;

impl Run<'_> {
    pub fn new_buffer(&mut self, size: Value, text: Value) -> Value {
        let marks = self.integer(size).map_or(Marks::SOME_ROOM, Marks::at_most);
        let buffer = self.new_object();
        let text = self.memory.unsure(text.or(Value::OPAQUE));
        self.store(buffer, Key::Text, text);
        self.memory.with(buffer, Atom { marks, ..Atom::new(Kind::Library(Node::BUFFER)) })
    }

    /// Whether the buffer's size is only that of what some caller passes.
    fn is_borrowed(&self, buffer: Value) -> bool {
        self.parameters_in(buffer, false) != 0
    }

    fn room(&self, buffer: Value) -> Option<Marks> {
        let atom = self.memory.get(buffer).iter().find(|atom| atom.library() == Some(Node::BUFFER));
        atom.map(|atom| atom.marks.length())
    }

    /// Whether this function has written the text of a buffer that others share.
    pub fn has_refilled(&self, buffer: Value) -> bool {
        let written = |object| self.memory.written(object, Key::Text, &self.state);
        self.models.has_buffers
            && self.any(buffer, |atom| atom.reference().and_then(written).is_some())
    }

    /// Text that lies in a buffer is no longer than it.
    pub fn fitted(&mut self, text: Value, buffer: Value) -> Value {
        match self.room(buffer).filter(|_| !self.is_borrowed(buffer)) {
            Some(Marks::SOME_ROOM) => self.memory.mark(text, Marks::SHORT),
            Some(room) => self.memory.mark(text, room),
            None => text,
        }
    }

    /// Writes `text` where the model of a call says.
    pub fn fill(&mut self, fill: &Fill, text: Value, arguments: &Arguments) {
        let limit = self.select_joined(&fill.limit, arguments, Value::EMPTY);
        let targets = match fill.at {
            Slot::Position(index) => index..index + 1,
            Slot::From(start) => start..arguments.positional.len(),
            _ => return,
        };
        let format = self.select_joined(&fill.scans, arguments, Value::EMPTY);
        let mut conversions = (conversions::parse(self.likely_text(format).unwrap_or_default()))
            .into_iter()
            .filter_map(|part| if let Part::Conversion(each) = part { Some(each) } else { None })
            .filter(|conversion| conversion.width != Some(Size::Star));
        for index in targets {
            let Some(&target) = arguments.positional.get(index) else { return };
            let mut text = match conversions.next() {
                Some(conversion) => self.scanned(text, &conversion, index),
                None => text,
            };
            let length = self.integer(limit);
            if let Some(length) = length.filter(|&length| length > LARGEST_NUMBER) {
                text = self.memory.mark(text, Marks::at_most(length));
            }
            let room = self.room(target).filter(|_| limit.is_empty() || !self.is_borrowed(target));
            if let Some((rule, room)) = fill.overflows.zip(room) {
                match length {
                    Some(..=LARGEST_NUMBER) => {}
                    None if !limit.is_empty() => self.overflow(rule, limit, room, true),
                    _ => self.overflow(rule, text, room, false),
                }
            }
            let text = self.fitted(text, target);
            let target = self.argument_home(index, target, text);
            self.note_global_field(index, text);
            // A pointer that has moved may leave the start as it was.
            if fill.appends || self.any(target, |atom| atom.kind == Kind::Opaque) {
                self.append(target, &[text]);
            } else {
                self.overwrite(target, text);
            }
        }
    }

    /// An unknown function that is given text and a blank buffer most likely writes one to the other.
    pub fn fill_blank_buffers(&mut self, arguments: &Arguments) {
        for &buffer in &arguments.positional {
            if self.room(buffer).is_none() || !self.flatten(buffer).is_empty() {
                continue;
            }
            let held = self.dereference(buffer);
            if self.any(held, |atom| matches!(atom.kind, Kind::Text(_)))
                || self.likely_text(held).is_some_and(|text| !text.is_empty())
            {
                continue;
            }
            // Structures and handles only say where the text comes from.
            let is_text =
                |&value: &Value| !self.any(value, |atom| matches!(atom.kind, Kind::Instance(_)));
            let texts: Items = arguments.positional.iter().copied().filter(is_text).collect();
            let text = self.derive(&texts);
            let models = self.models;
            let text = self.memory.filter(text, |atom| !models.is_number(atom.marks));
            if self.any(text, Atom::is_taint) {
                let text = self.memory.mark(text, Doubt::Marked.into());
                let text = self.fitted(text, buffer);
                self.overwrite(buffer, text);
            }
        }
    }

    /// An array in a global structure has no object that others could read its text from.
    fn note_global_field(&mut self, index: usize, text: Value) {
        if let Some(&Op::Field { object, key }) =
            self.argument_operand(index).and_then(|it| self.defining_op(it))
        {
            let (object, key) = (self.operand(object), self.operand(key));
            let shared = self.memory.filter(object, |atom| matches!(atom.kind, Kind::Shared(_)));
            if self.any(object, |atom| self.is_global_input(atom)) {
                self.note_store(shared, self.key_of(key), text);
            }
        }
    }

    fn argument_operand(&self, index: usize) -> Option<Operand> {
        let Op::Call(_, given) = self.current_op()? else {
            return None;
        };
        match *given.get(index).filter(|_| self.call_depth <= 1)? {
            Argument::Positional(operand) => Some(operand),
            _ => None,
        }
    }

    /// A callee's write through a pointer: more text, or a structure, which keeps its fields apart.
    pub fn add_through(&mut self, pointer: Value, value: Value) {
        let value = self.dereference(value);
        if self
            .any(value, |atom| atom.reference().is_some() || matches!(atom.kind, Kind::Shared(_)))
        {
            self.store(pointer, Key::Text, value);
        } else {
            self.append(pointer, &[value]);
        }
    }

    fn overflow(&mut self, rule: RuleId, value: Value, room: Marks, is_count: bool) {
        let room = Some(Room { size: room.length_class(), is_count });
        let site = self.site();
        let sink =
            Sink { rule, reading: Reading::Deep, site, anchor: Some(site), room, search: None };
        self.sink(sink, value, Onward::default());
    }

    /// Whether text or a number cannot overflow the room.
    pub fn fits(&self, atom: &Atom, onward: Option<&Arc<Trace>>, room: Room) -> bool {
        let steps = atom.trace.length() + onward.map_or(0, |trace| trace.length);
        // Far from its source, a size has most likely been checked in a way that was not seen.
        let is_remote = room.is_count && (steps > MAX_STEPS || atom.marks.doubt() > 1);
        atom.marks.length_class() >= room.size
            || (!room.is_count && self.models.is_number(atom.marks))
            || (is_remote && !self.world.options.audit)
    }

    fn overwrite(&mut self, buffer: Value, text: Value) {
        let objects = self.memory.filter(buffer, |atom| atom.reference().is_some());
        if let [Atom { kind: Kind::Object(object), .. }] = *self.memory.get(objects) {
            self.forget_fields(object, |key| !matches!(key, Key::Name(_)));
        }
        // Calls that are not modelled may write to it too.
        let text = self.memory.unsure(text);
        self.store(buffer, Key::Text, text);
    }

    /// An argument of the current call, given an object to keep `stored` in if it has none.
    pub fn argument_home(&mut self, index: usize, value: Value, stored: Value) -> Value {
        match self.argument_operand(index) {
            Some(operand) if self.operand(operand).range() == value.range() => {
                self.writable(operand, stored)
            }
            _ => value,
        }
    }

    /// What one conversion of a `scanf` format takes from `text`.
    fn scanned(&mut self, text: Value, conversion: &Conversion<'_>, index: usize) -> Value {
        let lacking = marks::lacking_all(|character| !conversion.admits(character));
        let marks = Marks::of(marks::CUT | lacking).then(match conversion.width {
            _ if conversion.is_numeric() => Marks::of(marks::DECODED).then(self.models.number),
            Some(Size::Fixed(width)) => Marks::at_most(width),
            _ if conversion.letter == 'c' => Marks::SHORT,
            _ => Marks::NONE,
        });
        let text = self.memory.rewrite(text, |atom| atom.is_taint().then(|| atom.renamed(index)));
        self.memory.mark(text, marks)
    }

    /// The text that `printf` makes of a format and its arguments.
    pub fn print(&mut self, format: Value, arguments: &Arguments) -> Value {
        self.need_constant(format);
        let format = self.dereference(format);
        let Some(known) = self.likely_text(format) else {
            let parts: Items = std::iter::once(format).chain(arguments.values()).collect();
            return self.concat(&parts);
        };
        let (mut parts, mut next) = (Items::new(), 0);
        for part in conversions::parse(known) {
            let conversion = match part {
                Part::Conversion(conversion) => conversion,
                Part::Literal(text) => {
                    parts.push(self.text(text));
                    continue;
                }
            };
            let sizes = [conversion.width, conversion.precision];
            next += sizes.into_iter().filter(|&size| size == Some(Size::Star)).count();
            let value = self.positional(arguments, conversion.position.unwrap_or(next));
            next += usize::from(conversion.letter != 'm');
            let value = value.unwrap_or(Value::OPAQUE);
            parts.push(self.printed(value, &conversion));
        }
        self.concat(&parts)
    }

    fn printed(&mut self, value: Value, conversion: &Conversion<'_>) -> Value {
        if conversion.is_numeric() || conversion.letter == 'm' {
            return self.number(&[value]);
        }
        let marks = match (conversion.letter, conversion.precision) {
            // Extensions that double the quotes in an SQL literal or identifier.
            ('q' | 'Q' | 'w', _) => Marks::of(marks::lacking_text("'") | marks::IN_SINGLE_QUOTES),
            ('c', _) | (_, Some(Size::Star)) => Marks::SHORT,
            (_, Some(Size::Fixed(length))) => Marks::at_most(length),
            _ => return self.dereference(value),
        };
        self.with_marks(value, marks)
    }

    /// A number that `values` decide. Where no buffer can overflow, that is of no interest.
    pub fn quantity(&mut self, values: &[Value]) -> Value {
        if !self.models.has_buffers {
            return self.number(values);
        }
        let all = self.memory.join_all(values.iter().copied());
        let taint = self.flatten_value(all);
        // A descriptor is a number with a name.
        let names = self.memory.filter(all, |atom| {
            atom.library().is_some_and(|node| ![Node::UNKNOWN, Node::BUFFER].contains(&node))
        });
        let taint = self.memory.mark(taint, self.models.number);
        self.memory.join_all([taint, names, Value::OPAQUE])
    }

    /// The sum of two numbers, or a pointer that has moved.
    pub fn sum(&mut self, left: Value, right: Value) -> Value {
        let both = self.memory.join_all([left, right, Value::OPAQUE]);
        self.memory.filter(both, |atom| !matches!(atom.kind, Kind::Constant(_) | Kind::Test(_)))
    }

    /// `left < right` or `left <= right`, of sizes, characters or a status.
    pub fn compare_sizes(&mut self, operands: [Operand; 2], strict: bool) -> Value {
        let [left, right] = operands.map(|operand| self.operand(operand));
        // A check may give a negative status for failure, or a positive one for success.
        for (status, bound) in [(left, right), (right, left)] {
            if self.integer(bound) == Some(0) && self.any(status, Atom::is_test) {
                let test = self.two_valued(status);
                return self.test_value(if strict { test } else { test.negated() });
            }
        }
        let [if_true, if_false] =
            [(operands[0], right), (operands[1], left)].map(|(mut sum, limit)| {
                // Two lengths from one source are one atom in their sum, so each is bounded by itself.
                let mut proofs = Proofs::default();
                while let Some(&Op::Binary(BinaryOp::Sum, rest, last)) = self.defining_op(sum) {
                    let last = self.operand(last);
                    proofs.add_all(&self.ordered(last, limit));
                    sum = rest;
                }
                let first = self.operand(sum);
                proofs.add_all(&self.ordered(first, limit));
                proofs
            });
        self.test_value(Test::proving(if_true, if_false))
    }

    /// A test whose outcomes are told apart by a number, so that neither is ruled out.
    pub fn two_valued(&mut self, status: Value) -> Test {
        let Test { if_true, if_false } = self.test_of(status);
        Test::proving(if_true.unwrap_or_default(), if_false.unwrap_or_default())
    }

    /// What it proves that one value is at most the other.
    fn ordered(&mut self, lesser: Value, greater: Value) -> Proofs {
        let character = |value| self.likely_text(value)?.chars().next();
        let (value, marks) = match (character(lesser), character(greater)) {
            (Some(least), _) => (greater, Marks::of(marks::lacking_all(|each| each < least))),
            (_, Some(most)) => (lesser, Marks::of(marks::lacking_all(|each| each > most))),
            _ => (lesser, self.integer(greater).map_or(Marks::SHORT, Marks::at_most)),
        };
        self.proofs_about(value, marks)
    }

    /// A test of the characters in a text: that it has any of a set or, with `only`, no others.
    pub fn has_characters(&mut self, text: Value, set: Value, only: bool) -> Value {
        let lacking = (self.likely_text(set))
            .map_or(0, |set| marks::lacking_all(|character| set.contains(character) != only));
        let test = Test::proving(self.proofs_about(text, Marks::of(lacking)), Proofs::default());
        self.test_value(if only { test } else { test.negated() })
    }

    /// The text from where something was `found` in it, which is null if it was not.
    pub fn rest_from(&mut self, text: Value, found: Value) -> Value {
        let (test, rest) = (self.two_valued(found), self.derive(&[text]));
        let rest = self.memory.mark(rest, Marks::of(marks::CUT));
        self.test_with_value(test, rest)
    }
}
