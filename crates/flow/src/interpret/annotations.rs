//! Declared types, annotations and decorators.

use sluice_ir::{Argument, Callee, Op, Operand};

use super::Run;
use crate::domain::location::Root;
use crate::domain::marks;
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};
use crate::facts::Subject;
use crate::model::{Entry, Node, Returns};

impl<'a> Run<'a> {
    pub fn typed(&mut self, mut value: Value, class: Value) -> Value {
        let locations = &self.memory.locations;
        let is_parameter = self.any(value, |atom| matches!(atom.kind, Kind::Input(input) if locations[input].depth == 0 && matches!(locations[input].root, Root::Parameter(_))));
        let flags = marks::DECLARED | if is_parameter { marks::HINT } else { 0 };
        let is_exact = |atom: &Atom| atom.marks.flags & (marks::DECLARED | marks::HINT) == 0;
        // An alias for such a marker stands where a class would.
        if is_parameter
            && self.any(class, |atom| {
                atom.library().is_some_and(|node| {
                    self.models.entries(node).any(|entry| {
                        entry.callback.as_ref().is_some_and(|callback| callback.returned)
                    })
                })
            })
        {
            let supplied = self.memory.filter(class, |atom| matches!(atom.kind, Kind::Source(_)));
            value = self.memory.join(value, supplied);
        }
        for index in class.range() {
            let atom = self.memory[index];
            if self.is_harmless_class(&atom) {
                self.needs.no_text |= self.parameters_in(value, false);
                value = if self.module.semantics.static_types {
                    self.memory.mark(value, self.models.harmless)
                } else {
                    self.without_assumed_input(value)
                };
            }
            let declared = match atom.kind {
                Kind::Function(class)
                    if !self.any(value, |atom| {
                        matches!(atom.kind, Kind::Instance(_)) && is_exact(atom)
                    }) =>
                {
                    Kind::Instance(class)
                }
                Kind::Library(node) => {
                    if is_parameter {
                        if node != Node::UNKNOWN && self.models.names.has_members(node) {
                            self.supposed.parameters &= !self.parameters_in(value, false);
                        }
                        value = self.declared_parameter(value, node);
                    }
                    if !self.learns_from(value, node) {
                        continue;
                    }
                    atom.kind
                }
                _ => continue,
            };
            value = self.memory.filter(value, |atom| atom.library() != Some(Node::UNKNOWN));
            value = self
                .memory
                .with(value, Atom { identity: self.salt, ..Atom::new(declared) }.flagged(flags));
        }
        value
    }

    pub fn is_harmless_class(&mut self, class: &Atom) -> bool {
        match class.kind {
   Kind::Library(node) => self.models.is_harmless_class(node),
   Kind::Function(class) | Kind::Instance(class) => self.facts(Subject::Bases(class)).iter().any(|base| matches!(base.kind, Kind::Library(node) if self.models.is_harmless_class(node))),
   _ => false,
 }
    }

    /// Whether a declared library class says more than what is already known of the value.
    fn learns_from(&self, value: Value, declared: Node) -> bool {
        let names = &self.models.names;
        !self.any(value, |atom| match atom.kind {
            Kind::Library(Node::UNKNOWN) => false,
            Kind::Library(known) => {
                let is_exact = atom.marks.flags & (marks::DECLARED | marks::HINT) == 0;
                declared == Node::UNKNOWN
                    || names.extends(known, declared)
                    || (is_exact && !names.extends(declared, known))
            }
            Kind::Instance(_) | Kind::Function(_) => declared == Node::UNKNOWN,
            _ => false,
        })
    }

    /// A parameter's class may make it input, or show that a handler's parameter is none.
    fn declared_parameter(&mut self, value: Value, class: Node) -> Value {
        let mut entries = self.models.entries(class).filter(|entry| entry.is_unconditional());
        let holds_no_text = entries.any(|entry| entry.returns == Some(Returns::Receiver));
        let source = self.declared_source(class, self.salt);
        let value = if holds_no_text || !source.is_empty() {
            self.without_assumed_input(value)
        } else {
            value
        };
        self.memory.join(value, source)
    }

    pub fn declared_source(&mut self, class: Node, identity: u32) -> Value {
        let entry = self
            .models
            .entries(class)
            .find(|entry| entry.source.is_some() && entry.is_unconditional() && !entry.assigned);
        entry.map_or(Value::EMPTY, |entry| self.entry_source(entry, identity))
    }

    fn without_assumed_input(&mut self, value: Value) -> Value {
        self.memory.filter(value, |atom| !atom.marks.has(marks::ASSUMED))
    }

    pub fn annotated(&mut self, mut value: Value, annotation: Operand) -> Value {
        // A marker that served as the default value has left its own result here.
        let marker = self.operand(annotation);
        let leftovers: Vec<Kind> = self.memory.get(marker).iter().map(|atom| atom.kind).collect();
        let entries = self.annotation_entries(annotation);
        // A project marks a parameter with an annotation of its own to supply the value itself.
        let own = match self.defining_op(annotation) {
            Some(&Op::Call(Callee::Value(class), _)) => self.operand(class),
            _ => marker,
        };
        if self.module.semantics.overloading
            && self.any(own, |atom| matches!(atom.kind, Kind::Function(_)))
        {
            value = self.without_assumed_input(value);
        }
        if !entries.is_empty() {
            value = self.memory.filter(value, |atom| {
                !leftovers.contains(&atom.kind) || atom.marks.has(marks::DECLARED)
            });
        }
        for entry in entries {
            let is_assumed = self.any(value, |atom| atom.marks.has(marks::ASSUMED));
            let is_number = self
                .memory
                .atoms(value)
                .iter()
                .any(|atom| atom.marks.has(marks::DECLARED) && self.is_harmless_class(atom));
            if entry.from.as_ref().is_some_and(Vec::is_empty)
                || entry.returns.is_some()
                || (is_assumed && entry.source.is_some())
            {
                value = self.without_assumed_input(value);
            }
            let source = if is_number { Value::EMPTY } else { self.entry_source(entry, self.salt) };
            let name = if let Some(Returns::Named(node)) = entry.returns {
                self.library_value(node, 0)
            } else {
                Value::EMPTY
            };
            // A marker that calls a function, as an injected dependency does, supplies its result.
            let supplied = if entry.callback.as_ref().is_some_and(|callback| callback.returned) {
                marker
            } else {
                Value::EMPTY
            };
            value = self.memory.join_all([value, source, name, supplied]);
            value = self.memory.mark(value, entry.marks);
        }
        value
    }

    /// The model entries behind an annotation, written with arguments or without.
    fn annotation_entries(&mut self, annotation: Operand) -> Vec<&'a Entry> {
        if let (Operand::Result(id), Some(calls)) = (annotation, &self.annotation_calls)
            && let Some(entries) = calls.get(&id)
        {
            return entries.clone();
        }
        let value = self.operand(annotation);
        let mut nodes: Vec<Node> = self
            .memory
            .get(value)
            .iter()
            .filter_map(Atom::library)
            .filter(|&node| node != Node::UNKNOWN)
            .collect();
        if nodes.is_empty() && !self.any(value, |atom| matches!(atom.kind, Kind::Function(_))) {
            nodes.extend(self.models.names.member(Node::ANY, self.name_of(annotation)));
        }
        nodes
            .into_iter()
            .flat_map(|node| self.applicable(node, false, &Arguments::default()))
            .collect()
    }

    pub fn decorate(&mut self, decorator: Operand, target: Value) -> Value {
        for entry in self.annotation_entries(decorator) {
            // One with arguments was checked as a call.
            if let (Some(rule), Operand::Result(at)) = (entry.flag, decorator)
                && let instruction = &self.function.instructions[at.index()]
                && !matches!(instruction.op, Op::Call(..))
            {
                let span = std::mem::replace(&mut self.span, instruction.span);
                self.flag(rule);
                self.span = span;
            }
            if let Some((handler, _)) = entry.handler {
                let route = match self.defining_op(decorator) {
                    Some(Op::Call(_, given))
                        if let Some(&Argument::Positional(route)) = given.first() =>
                    {
                        self.operand(route)
                    }
                    _ => Value::EMPTY,
                };
                self.publish_role(target, handler, route);
            }
        }
        let decorator = self.operand(decorator);
        let project = self.memory.filter(decorator, |atom| matches!(atom.kind, Kind::Function(_)));
        if project.is_empty() || self.module.semantics.static_types {
            return target;
        }
        let wrapper = self.call_back(project, &[target]);
        // Seen from other functions, a wrapper would stand for everything that it ever wraps.
        let is_local_wrapper = !self.is_top_level()
            && self.any(wrapper, |atom| matches!(atom.kind, Kind::Function(_)));
        if is_local_wrapper { wrapper } else { target }
    }
}
