//! Reading the fields of objects and inputs.

use std::sync::LazyLock;

use regex::Regex;
use sluice_ir::{Constant, FunctionKind};
use smallvec::SmallVec;

use super::Run;
use super::members::Purpose;
use crate::domain::digest;
use crate::domain::location::{Key, Location, Root};
use crate::domain::marks::{self, Doubt, Marks};
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Atoms, Kind, Value};
use crate::model::{Node, SourceKind};

/// How many fields deep an input is followed; below that it is one whole.
const MAX_PATH: u32 = 4;
const MAX_RECEIVER_PATH: u32 = 2;
/// A list's further items are not told apart.
pub const MAX_ITEMS: u32 = 48;

/// Whether a stored field's name says that the program made its value: a key, a count, a time, a
/// flag, a state or an error.
fn names_own_value(column: Key) -> bool {
    static NAMES: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x-u) (?i: (\b|_) (id|[gu]uid|count|total|price|cost|date|time|timestamp|at|port|size
            |length|status|percent|index|enabled|position|rank|amount|quantity|width|height|year|errors?) $
            | (view|hit|item|row)s?count $ | (create|update|start|end)d?(time|date) $ | \b (id|nb|num|is|has) _ )
            | [a-z] (Id|ID|UUID|Count|At|Date|Time|Port|Size|Length|Status|Index|Enabled|Position) $";
        Regex::new(pattern).expect("a valid pattern")
    });
    matches!(column, Key::Name(name) if NAMES.is_match(&name))
}

impl Run<'_> {
    pub fn new_object(&mut self) -> Value {
        let location = self.new_location();
        self.value_of(Kind::Object(location))
    }

    /// A loop makes its object anew at the same location on every pass.
    pub fn new_location(&mut self) -> Location {
        let key = self.next_key();
        let location = self.memory.locations.root(Root::Fresh(key));
        self.forget_fields(location, |_| true);
        location
    }

    pub fn forget_fields(&mut self, object: Location, forget: impl Fn(Key) -> bool) {
        for (_, child) in self.memory.locations.children(object).filter(|&(key, _)| forget(key)) {
            self.state.slots.set(child, Value::UNSET);
        }
    }

    /// The fields that this path has written, oldest first.
    pub fn written_fields(&self, object: Location) -> SmallVec<[(Key, Value); 8]> {
        if self.memory.locations[object].child_count == 0 {
            return SmallVec::new();
        }
        let fields = self
            .memory
            .locations
            .children(object)
            .map(|(key, child)| (key, self.state.slots.get(child)));
        let mut fields: SmallVec<[_; 8]> =
            fields.filter(|&(_, value)| value != Value::UNSET).collect();
        fields.reverse();
        fields
    }

    pub fn key_of(&self, key: Value) -> Key {
        match self.constant(key) {
            Some((Constant::Text(name), _)) => Key::Name(name),
            Some((Constant::Integer(index), _)) => {
                u32::try_from(index).map_or(Key::Any, Key::Index)
            }
            _ => Key::Any,
        }
    }

    /// `object[key]`, where the key may be a position in a string or count from the end.
    pub fn subscript(&mut self, object: Value, key: Value) -> Value {
        self.need_constant(key);
        if let Some(character) = self.constant_character(object, key) {
            return character;
        }
        match self.integer(key).filter(|&index| index < 0).zip(self.known_length(object)) {
            Some((index, length)) => self.field(
                object,
                u32::try_from(i64::from(length) + index).map_or(Key::Any, Key::Index),
            ),
            None => {
                let entry = self.field(object, self.key_of(key));
                let entry = self.picked(entry, object, key);
                let entry = self.part_of_split(entry, object, key);
                self.table_entry(object, key, entry)
            }
        }
    }

    /// A character that a predictable number picks from an alphabet is as predictable.
    pub fn picked(&mut self, character: Value, alphabet: Value, position: Value) -> Value {
        if !self.any(position, |atom| atom.is_source(SourceKind::Predictable))
            || !self.is_text(alphabet)
        {
            return character;
        }
        let number = self.number(&[position]);
        self.memory.join(character, number)
    }

    pub fn field(&mut self, object: Value, key: Key) -> Value {
        let (stored, settled) = self.stored_field(object, key);
        let has_members = |atom: &Atom| {
            matches!(
                atom.kind,
                Kind::Instance(_)
                    | Kind::Function(_)
                    | Kind::Shared(_)
                    | Kind::Namespace(_)
                    | Kind::Library(_)
            )
        };
        let is_declared = self.any(object, |atom| {
            matches!(atom.kind, Kind::Instance(_) | Kind::Function(_) | Kind::Namespace(_))
        });
        if let Some(attribute) =
            (!settled && !is_declared).then(|| self.common_attribute(object, key)).flatten()
        {
            return attribute;
        }
        if settled || !self.any(object, has_members) {
            let is_typed = is_declared
                && self.module.semantics.static_types
                && self.any(stored, Atom::is_taint);
            let declaration =
                if is_typed { self.member(object, key, Purpose::Read) } else { stored };
            let class = self.memory.filter(declaration, |atom| {
                is_typed
                    && matches!(atom.kind, Kind::Instance(_))
                    && atom.marks.has(marks::DECLARED)
            });
            let has_class = self.any(stored, |atom| matches!(atom.kind, Kind::Instance(_)));
            let stored = if has_class { stored } else { self.memory.join(stored, class) };
            let declaration = self.memory.join(declaration, stored);
            return self.as_declared(stored, declaration);
        }
        let mut member = self.member(object, key, Purpose::Read);
        if self.any(object, |atom| matches!(atom.kind, Kind::Object(_)))
            && !self.any(object, |atom| matches!(atom.kind, Kind::Input(_) | Kind::Shared(_)))
        {
            // This object is in view, so what was stored in others of its class does not matter.
            member = self.memory.filter(member, |atom| {
                !atom.is_taint() || !atom.marks.has(marks::HINT | marks::UNSURE)
            });
        }
        if let Some(value) = self.call_getters(object, member) {
            return value;
        }
        if member.is_empty() {
            if let Some(attribute) =
                is_declared.then(|| self.common_attribute(object, key)).flatten()
            {
                return attribute;
            }
            let library = self
                .memory
                .get(object)
                .iter()
                .find(|atom| atom.library().is_some())
                .map(|atom| atom.marks.flags & marks::STATIC);
            let unknown =
                library.map_or(Value::EMPTY, |flags| self.library_value(Node::UNKNOWN, flags));
            return self.memory.join(stored, unknown);
        }
        let stored = self.as_declared(stored, member);
        let member = self.read_attribute(member, object);
        let stored = self.attribute_taint(member, stored);
        self.memory.join(stored, member)
    }

    /// A field of an input holds no text if its class or schema declares it to be a number or the like.
    fn as_declared(&mut self, field: Value, declaration: Value) -> Value {
        let is_declaration = |atom: &Atom| atom.marks.has(marks::DECLARED);
        let may_be = self.any(field, Atom::is_taint) && self.any(declaration, is_declaration);
        let is_harmless = may_be
            && self
                .memory
                .atoms(declaration)
                .iter()
                .any(|atom| is_declaration(atom) && self.is_harmless_class(atom));
        if is_harmless { self.memory.mark(field, self.models.harmless) } else { field }
    }

    /// What the object itself holds under `key`, and whether that is all there is to know.
    fn stored_field(&mut self, object: Value, key: Key) -> (Value, bool) {
        let (mut found, mut settled) =
            (Value::EMPTY, self.any(object, |atom| atom.reference().is_some()));
        for index in object.range() {
            let atom = self.memory[index];
            let value = match atom.kind {
                Kind::Object(location) => self.object_field(location, key, &mut settled),
                Kind::Input(location) => self.input_field(atom, location, key, &mut settled),
                // The keys of a string, or of the list that it was split into, are numbers.
                Kind::Derived(_) | Kind::Source(_)
                    if key == Key::Keys && atom.marks.has(marks::STRING | marks::CUT) =>
                {
                    continue;
                }
                Kind::Derived(_) | Kind::Source(_) if self.follows(&atom) => {
                    let part = self.part(atom, key);
                    let is_own = atom.is_source(SourceKind::Stored) && names_own_value(key);
                    self.memory.one(if is_own { part.doubted(Doubt::Marked) } else { part })
                }
                _ => continue,
            };
            found = self.memory.join(found, value);
        }
        (self.memory.unsure(found), settled)
    }

    fn object_field(&mut self, object: Location, key: Key, settled: &mut bool) -> Value {
        let is_map = self.memory.written(object, Key::Keys, &self.state).is_some();
        match key {
            Key::Element if is_map && self.module.semantics.iterates_keys => {
                self.object_keys(object)
            }
            Key::Keys => self.object_keys(object),
            Key::Any | Key::Element => {
                let entries = self.written_entries(object, key);
                *settled &= !entries.is_empty();
                let whole = self.value_of(Kind::Object(object));
                if self.is_record(whole) {
                    self.memory.mark(entries, Doubt::Slight.into())
                } else {
                    entries
                }
            }
            _ => {
                let own =
                    self.memory.written(object, key, &self.state).filter(|value| !value.is_empty());
                *settled &= own.is_some();
                own.unwrap_or_else(|| {
                    let unplaced =
                        self.memory.written(object, Key::Any, &self.state).unwrap_or_default();
                    let in_buffer = self.part_of_buffer(object, key);
                    let unplaced = self.memory.join(unplaced, in_buffer);
                    if matches!(key, Key::Name(_)) {
                        self.memory.mark(unplaced, Doubt::Slight.into())
                    } else {
                        unplaced
                    }
                })
            }
        }
    }

    /// A character or field of the input that was read into an object.
    fn part_of_buffer(&mut self, object: Location, key: Key) -> Value {
        let text =
            self.models.has_buffers.then(|| self.memory.written(object, Key::Text, &self.state));
        let Some(text) = text.flatten() else { return Value::EMPTY };
        let pointees = self.dereference(text);
        let text = self.memory.join(text, pointees);
        let text = self.memory.refine(text, &self.state.proofs);
        text.range().fold(Value::OPAQUE, |parts, index| {
            let atom = self.memory[index];
            let part = match (atom.kind, key) {
                // What was stored through a pointer to a structure is a structure.
                (Kind::Input(input), Key::Name(_)) => {
                    self.input_field(atom, input, key, &mut false)
                }
                (Kind::Object(held), Key::Name(_)) => {
                    self.memory.written(held, key, &self.state).unwrap_or_default()
                }
                _ if atom.is_taint() => self.memory.one(self.part(atom, key)),
                _ => self.memory.one(atom),
            };
            let part = self
                .memory
                .filter(part, |atom| !matches!(atom.kind, Kind::Constant(_) | Kind::Text(_)));
            self.memory.join(parts, part)
        })
    }

    fn written_entries(&mut self, object: Location, key: Key) -> Value {
        let in_buffer = self.part_of_buffer(object, key);
        let mut entries = self.memory.atoms(in_buffer);
        for (_, value) in self
            .written_fields(object)
            .into_iter()
            .filter(|(key, _)| key.is_entry() || (*key == Key::Text && in_buffer.is_empty()))
        {
            entries.add_all(self.memory.get(value));
            if entries.len() > MAX_ITEMS as usize {
                let widened = self.memory.make(&entries);
                entries = self.memory.atoms(widened);
            }
        }
        self.memory.make(&entries)
    }

    fn object_keys(&mut self, object: Location) -> Value {
        let mut keys = Atoms::default();
        for (key, value) in self.written_fields(object) {
            match key {
                Key::Name(name) => keys.add(Atom::new(Kind::Constant(Constant::Text(name)))),
                Key::Keys => keys.add_all(self.memory.get(value)),
                _ => keys.add(Atom::OPAQUE),
            };
        }
        self.memory.make(&keys)
    }

    fn input_field(&mut self, atom: Atom, input: Location, key: Key, settled: &mut bool) -> Value {
        let locations = &self.memory.locations;
        // A path that repeats a name is walking a recursive structure.
        let repeats = matches!(key, Key::Name(_))
            && locations
                .ancestry(input)
                .any(|above| locations[above].parent.is_some_and(|(_, used)| used == key));
        let is_state = locations[input].root == Root::Receiver;
        if locations[input].depth >= if is_state { MAX_RECEIVER_PATH } else { MAX_PATH } || repeats
        {
            *settled = false;
            if self.is_global_input(&atom) {
                return Value::OPAQUE;
            }
            let doubt = if is_state { Doubt::Marked } else { Doubt::Slight };
            let part = self.part(Atom { kind: Kind::Derived(input), ..atom.doubted(doubt) }, key);
            return self.memory.one(part);
        }
        let child = self.memory.locations.child(input, key);
        let mut value = self.memory.load(child, &self.state);
        if self.wrote_inputs && matches!(key, Key::Any | Key::Element) {
            let written = self.written_entries(input, key);
            value = self.memory.join(value, written);
        }
        *settled &= !self.any(value, |atom| atom.kind == Kind::Input(child));
        let part = self.part(atom, key);
        let marks = Marks { flags: part.marks.flags & !marks::ALTERED, ..part.marks };
        let inherits = |own: &Atom| {
            own.kind == Kind::Input(child)
                && (own.identity, own.marks, own.trace) != (part.identity, marks, part.trace)
        };
        self.memory.rewrite(value, |own| {
            inherits(own).then(|| Atom { kind: own.kind, marks: marks.then(own.marks), ..part })
        })
    }

    /// One field of a tainted value.
    pub fn part(&self, mut atom: Atom, key: Key) -> Atom {
        let is_item = key == Key::Any && !self.module.semantics.iterates_keys;
        if (is_item || matches!(key, Key::Element | Key::Index(_)))
            && let Some(marks) = self.state.proofs.about(self.identity_of_each(&atom))
        {
            atom.marks = atom.marks.then(marks.checks());
        }
        // Where structures are blurred into text, most of what lies in them is no input.
        if self.models.has_buffers && matches!(key, Key::Name(_)) && atom.input().is_none() {
            atom.marks = atom.marks.then(Marks::of(atom.marks.flags & marks::DOUBT));
        }
        // A callee that reads one field of what a limit has merged most likely wants another.
        let is_blurred =
            atom.marks.doubt() >= Doubt::Marked as u32 && atom.marks.has(marks::ALTERED);
        if is_blurred
            && self.call_depth > 0
            && matches!(key, Key::Name(_))
            && atom.input().is_none()
        {
            atom = atom.doubted(Doubt::Slight);
        }
        atom.marks = atom.marks.unrooted();
        match key {
            Key::Any | Key::Element | Key::Keys => {
                Atom { identity: digest((atom.identity, key, self.salt)), ..atom }
                    .flagged(marks::ALTERED | marks::ELEMENT)
            }
            _ => Atom { identity: digest((atom.identity, key)), ..atom }.flagged(marks::ALTERED),
        }
    }

    pub fn accessors(&mut self, member: Value, kind: FunctionKind) -> Option<Value> {
        let link = self.link;
        let is_accessor = |atom: &Atom| matches!(atom.kind, Kind::Function(func) if link.function(func).kind == kind);
        self.any(member, is_accessor).then(|| self.memory.filter(member, is_accessor))
    }

    fn call_getters(&mut self, object: Value, member: Value) -> Option<Value> {
        let getters = self.accessors(member, FunctionKind::Getter)?;
        let arguments = Arguments::new(object, &[]);
        Some(self.perhaps(|this| this.invoke(getters, &arguments)))
    }
}
