//! Writing the fields of objects and inputs.

use super::Run;
use super::fields::MAX_ITEMS;
use super::members::Purpose;
use crate::StepKind;
use crate::domain::location::{Key, Location};
use crate::domain::marks::{self, Doubt};
use crate::domain::state::Proof;
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};
use crate::link::Member;
use sluice_ir::{FunctionKind, Name, Op, Operand};

/// An object's further fields are not told apart.
const MAX_FIELDS: u32 = 512;

impl Run<'_> {
    /// The value of an operand that `stored` is about to be put in. If nothing is known of it, it
    /// gets an object, which is written back to the variable or field that it was read from.
    pub fn writable(&mut self, operand: Operand, stored: Value) -> Value {
        let value = self.operand(operand);
        let has_home = |atom: &Atom| {
            atom.reference().is_some()
                || atom.marks.has(marks::STATIC)
                || matches!(atom.kind, Kind::Shared(_) | Kind::Namespace(_) | Kind::Function(_))
        };
        let matters =
            self.any(stored, |atom| atom.is_taint() || matches!(atom.kind, Kind::Object(_)));
        let read =
            self.defining_op(operand).filter(|read| matches!(read, Op::Read(_) | Op::Field { .. }));
        let Some(read) = read.filter(|_| matters && !self.any(value, has_home)) else {
            return value;
        };
        let object = self.new_object();
        let value = self.memory.join(value, object);
        match *read {
            Op::Read(variable) => self.write(variable, value),
            Op::Field { object: parent, key } => {
                let (parent, key) = (self.writable(parent, stored), self.operand(key));
                self.put(parent, key, value);
            }
            _ => {}
        }
        value
    }

    /// `object[key] = value` as the source writes it, with setters and models.
    pub fn assign_field(&mut self, object: Value, key: Value, value: Value) -> Value {
        self.check_assignment(object, key, value);
        if let Key::Name(name) = self.key_of(key) {
            let member = if self.link.has_setter(name) {
                self.member(object, Key::Name(name), Purpose::Call)
            } else {
                Value::EMPTY
            };
            if let Some(setters) = self.accessors(member, FunctionKind::Setter) {
                return self.invoke(setters, &Arguments::new(object, &[value]));
            }
        }
        let value = self.stepped(value, StepKind::Stored);
        let value = self.fitted(value, object);
        self.put(object, key, value);
        Value::EMPTY
    }

    pub fn put(&mut self, object: Value, key: Value, value: Value) {
        let field = self.key_of(key);
        self.store(object, field, value);
        if field == Key::Any {
            self.add_to_items(object, value, |_| true);
            let keys = self.flatten_value(key);
            if !keys.is_empty() {
                self.store(object, Key::Keys, keys);
            }
        }
    }

    /// Input that is decoded into an object may replace the defaults that its fields were given.
    pub fn add_to_fields(&mut self, target: Value, taint: Value) {
        for object in self.memory.atoms(target).iter().filter_map(Atom::reference) {
            for (key, default) in self.written_fields(object) {
                if matches!(key, Key::Name(_)) && self.is_text(default) {
                    self.store_at(object, key, taint, false);
                }
            }
        }
    }

    pub fn store(&mut self, object: Value, key: Key, value: Value) {
        let references =
            self.memory.get(object).iter().filter(|atom| atom.reference().is_some()).count();
        for index in object.range() {
            let atom = self.memory[index];
            match atom.kind {
                Kind::Object(location) | Kind::Input(location) => {
                    self.store_at(location, key, value, references == 1)
                }
                Kind::Source(_) | Kind::Derived(_)
                    if matches!(key, Key::Name(_) | Key::Index(_))
                        && !(self.models.has_buffers && atom.marks.doubt() > 0) =>
                {
                    self.note_overwritten(atom, key, value)
                }
                _ => {}
            }
            if let Key::Name(name) = key {
                self.store_declared(atom, name, value);
            }
        }
        self.note_store(object, key, value);
    }

    pub fn store_at(&mut self, object: Location, key: Key, value: Value, is_only_target: bool) {
        let locations = &self.memory.locations;
        let path = locations[object];
        let full = match key {
            Key::Index(index) => index >= MAX_ITEMS,
            Key::Name(_) => {
                path.child_count >= MAX_FIELDS && locations.find_child(object, key).is_none()
            }
            _ => false,
        };
        // Functions that are merged away would silently leave a library's interface.
        self.cut_short |= full
            && matches!(key, Key::Name(_))
            && self.any(value, |atom| matches!(atom.kind, Kind::Function(_)));
        let stands_for_many = locations
            .ancestry(object)
            .any(|above| matches!(locations[above].parent, Some((_, Key::Any | Key::Element))));
        let replaces =
            is_only_target && !stands_for_many && !full && !matches!(key, Key::Any | Key::Keys);
        self.wrote_inputs |= path.is_input();
        // A computed key may name a field of a map. In an instance it seldom names one that the code spells out.
        if key == Key::Any
            && path.child_count < MAX_ITEMS
            && self.memory.written(object, Key::Keys, &self.state).is_some()
            && !path.is_input()
            && self.any(value, Atom::may_hold_taint)
        {
            let value = self.flatten_value(value);
            let value = self.memory.mark(value, Doubt::Marked.into());
            for (name, _) in self
                .written_fields(object)
                .into_iter()
                .filter(|(key, _)| matches!(key, Key::Name(_)))
            {
                self.store_at(object, name, value, false);
            }
        }
        let child = self.memory.locations.child(object, if full { Key::Any } else { key });
        let before = if replaces { Value::EMPTY } else { self.memory.load(child, &self.state) };
        let after = self.memory.join(before, value);
        self.state.slots.set(child, after);
        if path.is_input() && self.applying == 0 {
            self.own_writes.insert(child);
        }
    }

    /// A tainted value has no fields of its own, so overwriting one is recorded as a proof.
    fn note_overwritten(&mut self, atom: Atom, key: Key, value: Value) {
        let marks = self.content_marks(value);
        let identity = self.part(atom, key).identity;
        self.state.proofs.0.retain(|proof| proof.identity != identity);
        if marks.is_checked() {
            self.state.proofs.add(Proof { identity, input: None, marks });
        }
    }

    /// A static field or a module's variable is written where it is declared.
    fn store_declared(&mut self, owner: Atom, name: Name, value: Value) {
        let cell = match owner.kind {
            Kind::Namespace(namespace) => self.exported_cell(namespace, name),
            Kind::Function(class) => {
                self.link.members(class, name).iter().find_map(|member| match *member {
                    Member::Static(cell) => Some(cell),
                    Member::Method(_) => None,
                })
            }
            _ => None,
        };
        if let Some(cell) = cell {
            self.store_cell(cell, value);
        }
    }
}
