//! Carries out what models say of library calls.

use sluice_ir::{Name, Operand};

use super::Run;
use super::collections::Items;
use crate::domain::digest;
use crate::domain::marks::{self, Marks};
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};
use crate::model::{Callback, Entry, GuardOutcome, Node, Operation, Reading, Returns};

impl<'a> Run<'a> {
    pub fn library_value(&mut self, node: Node, flags: u64) -> Value {
        self.memory.one(
            Atom { identity: digest((self.func, self.at)), ..Atom::new(Kind::Library(node)) }
                .flagged(flags),
        )
    }

    pub fn call_library(&mut self, node: Node, arguments: &Arguments) -> Value {
        let arguments = &*self.placed(node, arguments);
        let entries = self.applicable(node, false, arguments);
        let result = self.apply_entries(&entries, arguments);
        let is_named = entries.iter().any(|entry| match entry.returns {
            Some(Returns::Receiver) => self.any(arguments.receiver, |atom| {
                atom.library().is_some() && !atom.marks.has(marks::STATIC)
            }),
            returns => returns.is_some(),
        });
        let is_described = entries.iter().any(|entry| {
            entry.operation.is_some()
                || entry.same.is_some()
                || entry.guard.is_some()
                || entry.marks != Marks::NONE
        });
        let name = match self.models.names.has_members(node) {
            _ if is_named => return result,
            true => node,
            false if entries.iter().any(|entry| entry.returns.is_some()) => node,
            false if is_described => return result,
            false => Node::UNKNOWN,
        };
        let name = self.library_value(name, 0);
        self.memory.join(result, name)
    }

    /// A method that the models describe for any receiver.
    pub fn call_common_method(&mut self, name: Name, arguments: &Arguments) -> Option<Value> {
        let node = self.models.names.member(Node::ANY, name)?;
        let arguments = &*self.placed(node, arguments);
        let mut entries = self.applicable(node, false, arguments);
        // `tools.join(a, b)` on a module is not the string method of that name.
        if self.all(arguments.receiver, |atom| {
            atom.marks.has(marks::STATIC) || matches!(atom.kind, Kind::Namespace(_))
        }) {
            entries.retain(|entry| {
                entry.operation.as_ref().is_none_or(|(operation, _)| {
                    matches!(operation, Operation::CallOn | Operation::Apply | Operation::Bind)
                }) && entry.same.is_none()
                    && entry.from.as_ref().is_none_or(Vec::is_empty)
            });
        }
        if entries.iter().all(|entry| entry.is_check) {
            entries.iter().for_each(|entry| self.check_call(entry, arguments));
            return None;
        }
        Some(self.apply_entries(&entries, arguments))
    }

    pub fn apply_entries(&mut self, entries: &[&'a Entry], arguments: &Arguments) -> Value {
        if let Some(calls) = self.annotation_calls.as_mut().filter(|_| !entries.is_empty()) {
            calls.insert(self.at, entries.to_vec());
        }
        for entry in entries {
            self.check_call(entry, arguments);
        }
        if entries.iter().any(|entry| entry.stable) {
            self.salt = digest(self.name_of(Operand::Result(self.at)).as_str());
        }
        let mut result = if entries.iter().any(|entry| entry.fill.is_some()) {
            self.fill_arguments(entries, arguments)
        } else {
            self.result_of(entries, arguments)
        };
        let calls_back = |entry: &&Entry| {
            entry.callback.is_some() || entry.handler.is_some() || entry.operation.is_some()
        };
        if !entries.iter().any(calls_back) {
            let given = self.memory.filter(result, Atom::is_taint).or(Value::OPAQUE);
            let returned = self.call_function_arguments(arguments, given);
            if entries.iter().all(|entry| entry.is_check) {
                result = self.memory.join(result, returned);
            }
        }
        for entry in entries {
            result = self.apply_effects(entry, arguments, result);
        }
        result
    }

    /// Carries out the entries that write to an argument. The others describe the result.
    fn fill_arguments(&mut self, entries: &[&'a Entry], arguments: &Arguments) -> Value {
        let mut others = entries.to_vec();
        for entry in others.extract_if(.., |entry| entry.fill.is_some()) {
            let text = self.result_of(&[entry], arguments);
            entry.fill.iter().for_each(|fill| self.fill(fill, text, arguments));
        }
        if others.is_empty() { Value::OPAQUE } else { self.result_of(&others, arguments) }
    }

    pub fn check_call(&mut self, entry: &Entry, arguments: &Arguments) {
        if let Some(rule) = entry.flag {
            self.flag(rule);
        }
        if let Some(matching) = &entry.matching {
            self.check_matching(matching, arguments);
        }
        let Some((rule, reading, places)) = &entry.sink else { return };
        if *reading == Reading::Options {
            let parts = self.select_all(places, arguments, Value::EMPTY);
            let command = self.command_of(&parts);
            return self.sink_here(*rule, *reading, command);
        }
        for place in places {
            let mut values = self.select(place, arguments, Value::EMPTY);
            if *reading == Reading::Command && values.len() > 1 {
                values = Items::from_slice(&[self.new_list(&values)]);
            }
            for value in values {
                let value = self.with_marks(value, entry.encodes);
                self.sink_here(*rule, *reading, value);
                if let Some(rule) = self.models.rule(*rule).option_rule {
                    self.sink_here(rule, Reading::Options, value);
                }
            }
        }
    }

    fn result_of(&mut self, entries: &[&'a Entry], arguments: &Arguments) -> Value {
        let marks = entries
            .iter()
            .filter(|entry| entry.source.is_none())
            .fold(Marks::NONE, |all, entry| all.then(entry.marks));
        let mut result = self.passed_on(entries, arguments);
        if self.models.is_harmless(marks)
            && !entries.iter().any(|entry| entry.operation.is_some() || entry.guard.is_some())
        {
            let taint = self.flatten_value(result);
            result = self.number(&[taint]);
        }
        result = self.with_marks(result, marks);
        if let (true, &[encoded]) = (marks.has(marks::DECODED), &arguments.positional[..]) {
            self.note_copy(encoded, result);
        }
        for entry in entries {
            let source = self.entry_source(entry, self.salt);
            let source = self.memory.mark(source, marks.checks());
            let name = match entry.returns {
                Some(Returns::Receiver) => {
                    self.memory.filter(arguments.receiver, |atom| !atom.marks.has(marks::STATIC))
                }
                Some(Returns::Named(node)) => {
                    result = self.memory.filter(result, |atom| atom.library().is_none());
                    // A schema for a number declares what it is applied to.
                    self.library_value(
                        node,
                        if self.models.is_harmless_class(node) { marks::DECLARED } else { 0 },
                    )
                }
                None => Value::EMPTY,
            };
            result = self.memory.join_all([result, source, name]);
        }
        result.or(Value::OPAQUE)
    }

    /// What the result takes from the receiver and arguments.
    fn passed_on(&mut self, entries: &[&'a Entry], arguments: &Arguments) -> Value {
        let mut described = None;
        for entry in entries {
            let value = if let Some((operation, places)) = &entry.operation {
                self.operate(*operation, places, arguments)
            } else if let Some((place, outcome, marks)) =
                entry.guard.as_ref().filter(|guard| guard.1 != GuardOutcome::Returns)
            {
                let tested = self.select_joined(place, arguments, Value::EMPTY);
                let tested = self.tested_text(tested);
                if *outcome == GuardOutcome::True {
                    self.check(tested, *marks, Marks::NONE)
                } else {
                    self.check(tested, Marks::NONE, *marks)
                }
            } else if let Some(place) = &entry.same {
                let value = self.select_joined(place, arguments, Value::EMPTY);
                self.memory.unsure(value)
            } else if let Some(places) = &entry.from {
                let values = self.select_all(places, arguments, Value::EMPTY);
                if values.is_empty() { Value::EMPTY } else { self.derive(&values) }
            } else {
                continue;
            };
            described = Some(self.memory.join(described.unwrap_or_default(), value));
        }
        match described {
            Some(value) => value,
            None if entries.iter().any(|entry| entry.consumes()) => Value::EMPTY,
            None => self.derive_from_call(arguments),
        }
    }

    pub fn entry_source(&mut self, entry: &Entry, identity: u32) -> Value {
        let source = entry.source.map_or(Value::EMPTY, |kind| self.source(kind, identity));
        self.memory.mark(source, entry.marks)
    }

    pub fn apply_effects(
        &mut self,
        entry: &Entry,
        arguments: &Arguments,
        mut result: Value,
    ) -> Value {
        if let Some((from, to)) = &entry.into {
            let values = self.select_all(from, arguments, result);
            let (taint, target) = (self.derive(&values), self.select_joined(to, arguments, result));
            if self.any(taint, Atom::is_taint) {
                self.put(target, Value::OPAQUE, taint);
                if entry.source.is_some() || entry.marks.has(marks::DECODED) {
                    self.add_to_fields(target, taint);
                }
                // An object that is never named has no fields to keep it in.
                if entry.returns == Some(Returns::Receiver)
                    && !self.any(target, |atom| atom.reference().is_some())
                {
                    result = self.memory.join(result, taint);
                }
            }
        }
        if let Some((place, GuardOutcome::Returns, marks)) = &entry.guard {
            let tested = self.select_joined(place, arguments, result);
            let proofs = self.proofs_about(tested, *marks);
            self.state.proofs.add_all(&proofs);
        }
        if let Some((handler, Some(place))) = &entry.handler {
            for functions in self.select(place, arguments, result) {
                self.register_handlers(
                    functions,
                    *handler,
                    arguments.positional.first().copied().unwrap_or_default(),
                );
            }
        }
        if let Some(callback) = &entry.callback {
            result = self.run_callback(callback, arguments, result);
        }
        if let Some(node) = entry.becomes {
            self.rename(arguments.receiver, node);
            if entry.returns == Some(Returns::Receiver) {
                result = self.renamed(result, node);
            }
        }
        self.alive &= !entry.exits;
        result
    }

    fn run_callback(&mut self, callback: &Callback, arguments: &Arguments, result: Value) -> Value {
        let mut given = Items::new();
        for index in 0..callback.with.len().max(callback.types.len()) {
            let mut value = callback
                .with
                .get(index)
                .map_or(Value::EMPTY, |place| self.select_joined(place, arguments, result));
            if let Some(&kind) = callback.types.get(index) {
                let (own, named) = (
                    self.memory.filter(value, |atom| atom.library().is_none()),
                    self.given(kind, index),
                );
                value = if named.is_empty() { value } else { self.memory.join(own, named) };
            }
            given.push(value.or(Value::OPAQUE));
        }
        let mut returned = Value::EMPTY;
        for function in self.select(&callback.at, arguments, result) {
            let function = self.memory.filter(function, |atom| {
                matches!(atom.kind, Kind::Function(_) | Kind::Input(_) | Kind::Collector(_))
                    || atom.marks.has(marks::STATIC)
            });
            if !function.is_empty() && !self.is_text(function) {
                let value = self.call_back(function, &given);
                returned = self.memory.join(returned, value);
            }
        }
        if !callback.returned || returned.is_empty() {
            return result;
        }
        let names = self.memory.filter(result, |atom| atom.library().is_some());
        self.memory.join(returned, names)
    }
}
