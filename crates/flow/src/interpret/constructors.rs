//! Constructing instances, and calls that go up a class hierarchy.

use super::Run;
use super::calls::{Targets, accepts};
use crate::domain::location::Key;
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};
use crate::link::Func;
use crate::model::Node;
use sluice_ir::{FunctionKind, Name};

impl Run<'_> {
    pub fn construct_any(&mut self, class: Value, mut arguments: Arguments) -> Value {
        self.need_class(class);
        let is_class = |atom: &Atom| {
            matches!(atom.kind, Kind::Function(_) | Kind::Instance(_))
                || atom.library().is_some_and(|node| node != Node::UNKNOWN)
        };
        let mut classes: Targets =
            self.memory.get(class).iter().copied().filter(is_class).collect();
        if classes.is_empty() {
            classes.push(Atom::new(Kind::Library(Node::UNKNOWN)));
        }
        self.alternatives(&classes, |this, class| match class.kind {
            Kind::Function(class) | Kind::Instance(class) => this.construct(class, &arguments),
            _ => {
                arguments.receiver = this.new_object();
                let node = class.library().unwrap_or(Node::UNKNOWN);
                let result = this.call_library(node, &arguments);
                let has_object = this.any(result, |atom| atom.reference().is_some());
                if has_object { result } else { this.memory.join(result, arguments.receiver) }
            }
        })
    }

    pub fn construct(&mut self, class: Func, arguments: &Arguments) -> Value {
        let object = self.new_object();
        let receiver = self.memory.with(object, Atom::new(Kind::Instance(class)));
        let arguments = Arguments { receiver, ..arguments.clone() };
        if self.link.function(class).kind != FunctionKind::Class {
            let returned = self.call_function(class, &arguments);
            let returned = self
                .memory
                .filter(returned, |atom| matches!(atom.kind, Kind::Object(_) | Kind::Function(_)));
            return self.memory.join(receiver, returned);
        }
        let link = self.link;
        for initializer in self
            .lineage(class)
            .0
            .into_iter()
            .rev()
            .flat_map(|each| link.setups(each, FunctionKind::Initializer))
        {
            self.call_function(initializer, &Arguments::new(receiver, &[]));
        }
        self.call_constructor(class, 0, &arguments);
        receiver
    }

    /// Calls the nearest constructor in the lineage of `class`, after skipping some classes.
    pub fn call_constructor(&mut self, class: Func, skip: usize, arguments: &Arguments) -> Value {
        let (link, overloading) = (self.link, self.module.semantics.overloading);
        let (classes, libraries) = self.lineage(class);
        for class in classes.into_iter().skip(skip) {
            let plain =
                Some(class).filter(|&class| link.function(class).kind != FunctionKind::Class);
            let declared = link
                .setups(class, FunctionKind::Constructor)
                .filter(|&each| !overloading || accepts(link.function(each), arguments));
            let constructors: Targets =
                declared.chain(plain).map(|each| Atom::new(Kind::Function(each))).collect();
            if !constructors.is_empty() {
                return self.call_targets(&constructors, arguments);
            }
        }
        // A generated or library constructor most likely keeps its arguments as fields.
        for &(name, value) in &arguments.keywords {
            self.store(arguments.receiver, Key::Name(name), value);
        }
        let fields = &link.function(class).fields;
        if !fields.is_empty() {
            for (field, &value) in fields.iter().zip(&arguments.positional) {
                self.store(arguments.receiver, Key::Name(field.name), value);
            }
            return Value::EMPTY;
        }
        let unnamed =
            Arguments { keywords: Vec::new(), receiver: Value::EMPTY, ..arguments.clone() };
        let node = libraries.first().copied().unwrap_or(Node::UNKNOWN);
        let kept = if unnamed.values().next().is_some() {
            self.call_library(node, &unnamed)
        } else {
            Value::EMPTY
        };
        let kept = self.flatten_value(kept);
        if !kept.is_empty() {
            self.store(arguments.receiver, Key::Any, kept);
        }
        Value::EMPTY
    }

    pub fn call_super(&mut self, name: Option<Name>, arguments: &Arguments) -> Value {
        match (self.enclosing_class(), name) {
            (Some(class), None) => self.call_constructor(class, 1, arguments),
            (Some(class), Some(name)) => {
                let method = self.base_member(class, name);
                self.invoke(method, arguments)
            }
            (None, _) => self.call_unknown(arguments),
        }
    }

    pub fn enclosing_class(&self) -> Option<Func> {
        self.link.enclosing(self.func).find_map(|func| self.link.class_of(func))
    }
}
