//! Carries out what models say of reading and assigning a library's attributes.

use sluice_ir::{Name, Operand};

use super::Run;
use super::members::Purpose;
use crate::domain::digest;
use crate::domain::location::Key;
use crate::domain::marks::{self, Marks};
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};
use crate::model::{Entry, Node};

impl<'a> Run<'a> {
    /// What reading a modelled name gives, besides the name itself.
    pub fn read_attribute(&mut self, member: Value, object: Value) -> Value {
        let mut value = member;
        for index in member.range() {
            let atom = self.memory[index];
            let Some(node) = atom.library() else { continue };
            for entry in self.models.entries(node).filter(|entry| {
                // A name that a field merely holds has been read already.
                (entry.descriptor || !atom.marks.has(marks::HINT))
                    && !entry.assigned
                    && (entry.is_unconditional() || entry.attribute || entry.source.is_some())
            }) {
                let own = self.attribute_value(entry, object, node);
                value = self.memory.join(value, own);
            }
            // It is input and nothing more: calling it later gives none.
            if self.models.is_any_input(node) {
                value = self.memory.filter(value, |it| it.kind != atom.kind);
            }
        }
        value
    }

    fn attribute_value(&mut self, entry: &'a Entry, object: Value, node: Node) -> Value {
        let arguments = Arguments::new(object, &[]);
        if !self.applies(entry, &arguments) {
            return Value::EMPTY;
        }
        if let Some(text) = &entry.text {
            let text = self.text(text);
            return self.memory.unsure(text);
        }
        if entry.attribute {
            return self.apply_entries(&[entry], &arguments);
        }
        let same = entry
            .same
            .as_ref()
            .filter(|place| place.is_receiver())
            .map(|_| self.flatten_value(object));
        let same = self.memory.mark(same.unwrap_or_default(), entry.marks);
        // The members that one `prefix*` stands for are different values.
        let name =
            self.models.names.is_prefix(node).then(|| self.name_of(Operand::Result(self.at)));
        let identity = name.map_or_else(|| digest(node), |name| digest((node, name.as_str())));
        let source = self.entry_source(entry, identity);
        let others = self.models.entries(node).filter(|it| it.source.is_none() && !it.assigned);
        let others = others.filter(|it| it.is_unconditional()).map(|it| it.marks.checks());
        let source = self.memory.mark(source, others.fold(Marks::NONE, Marks::then));
        self.memory.join(same, source)
    }

    /// The taint that an attribute takes from its object, unless its model says what it holds.
    pub fn attribute_taint(&mut self, member: Value, stored: Value) -> Value {
        let nodes = self
            .memory
            .get(member)
            .iter()
            .filter(|atom| !atom.marks.has(marks::HINT))
            .filter_map(Atom::library);
        let entries = nodes
            .flat_map(|node| self.models.entries(node))
            .filter(|entry| !entry.assigned && entry.is_unconditional());
        let is_replaced = entries.clone().any(|entry| {
            entry.source.is_some()
                || entry.same.as_ref().is_some_and(|place| place.is_receiver())
                || entry.from.as_ref().is_some_and(Vec::is_empty)
        });
        let marks = entries.fold(Marks::NONE, |all, entry| all.then(entry.marks));
        if is_replaced {
            // The input stays, so that what is written to it can be read back.
            let kept = self
                .memory
                .filter(stored, |atom| !matches!(atom.kind, Kind::Source(_) | Kind::Derived(_)));
            return self.memory.mark(kept, self.models.harmless);
        }
        self.memory.mark(stored, marks)
    }

    /// An attribute that the models describe for any object, such as a length.
    pub fn common_attribute(&mut self, object: Value, key: Key) -> Option<Value> {
        let Key::Name(name) = key else { return None };
        let node = self.models.names.member(Node::ANY, name)?;
        let arguments = Arguments::new(object, &[]);
        let entry = self
            .models
            .entries(node)
            .find(|entry| entry.attribute && self.applies(entry, &arguments))?;
        Some(self.apply_entries(&[entry], &arguments))
    }

    pub fn check_assignment(&mut self, object: Value, key: Value, value: Value) {
        let field = self.key_of(key);
        let has_name = |atom: &Atom| matches!(atom.kind, Kind::Library(_) | Kind::Instance(_));
        let members = if self.any(object, has_name) {
            self.member(object, field, Purpose::Call)
        } else {
            Value::EMPTY
        };
        // Setting a field does not set the library's member whose value it held before.
        let own = self.memory.get(members).iter().filter(|atom| !atom.marks.has(marks::HINT));
        let mut nodes: Vec<Node> = own.filter_map(Atom::library).collect();
        let libraries = self.memory.get(object).iter().filter_map(Atom::library);
        let describes = |node: &Node| self.models.entries(*node).any(|entry| entry.assigned);
        nodes.retain(describes);
        if nodes.is_empty() {
            nodes.extend(
                libraries
                    .filter_map(|node| self.models.names.prefixed_member(node, ""))
                    .filter(describes),
            );
        }
        if let (Key::Name(name), true) = (field, nodes.is_empty() && !self.is_collection(object)) {
            nodes.extend(self.models.names.member(Node::ANY, name).filter(describes));
        }
        for node in nodes {
            let arguments = Arguments {
                keywords: vec![(Name::from("key"), key)],
                ..Arguments::new(object, &[value])
            };
            for entry in self.applicable(node, true, &arguments) {
                self.check_call(entry, &arguments);
                self.apply_effects(entry, &arguments, Value::EMPTY);
            }
        }
    }
}
