//! Decides what a call calls.

use sluice_ir::{Argument, Callee, Constant, Function, FunctionKind, Name, ParameterKind};
use smallvec::SmallVec;

use super::Run;
use super::members::Purpose;
use super::unknown::lookup_doubt;
use crate::domain::digest;
use crate::domain::location::Key;
use crate::domain::marks::{self, Doubt};
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind, Value};
use crate::model::Node;

/// Callbacks of callbacks are followed this deep.
const MAX_CALL_DEPTH: u32 = 5;
/// And one instruction follows this many of them.
const MAX_NESTED_CALLS: u32 = 16;
const MAX_BOUND_ARGUMENTS: u32 = 4;
const MAX_WRITING_TARGETS: usize = 4;
/// A method of an unknown object is taken for one of the project's if at most this many have its name.
pub const MAX_GUESSES: usize = 2;

pub type Targets = SmallVec<[Atom; 4]>;

impl Run<'_> {
    pub fn call(&mut self, callee: Callee, given: &[Argument]) -> Value {
        let mut arguments = self.arguments(given);
        match callee {
            Callee::Value(callee) => {
                let name = self.name_of(callee);
                self.salt_call(name, &arguments);
                self.note_given_pattern(name, given);
                let callee = self.operand(callee);
                self.invoke(callee, &arguments)
            }
            Callee::New(class) => {
                let class = self.operand(class);
                self.construct_any(class, arguments)
            }
            Callee::Method { receiver, name } => {
                self.salt_call(name, &arguments);
                self.note_given_pattern(name, given);
                let object = self.operand(receiver);
                arguments.receiver = self.holder_of(object, name);
                self.call_method(name, &arguments)
            }
            Callee::Implicit { receiver, name } => {
                self.salt_call(name, &arguments);
                arguments.receiver = self.operand(receiver);
                let mut callee = self.inherited_member(arguments.receiver, name, Purpose::Call);
                if callee.is_empty() {
                    callee = self.imported_name(name, Purpose::Call);
                }
                if callee.is_empty() {
                    self.call_unresolved(name, &arguments)
                } else {
                    self.invoke(callee, &arguments)
                }
            }
            Callee::Super { receiver, name } => {
                arguments.receiver = self.operand(receiver);
                self.call_super(name, &arguments)
            }
            Callee::OwnConstructor { receiver } => {
                arguments.receiver = self.operand(receiver);
                self.enclosing_class()
                    .map_or(Value::EMPTY, |class| self.call_constructor(class, 0, &arguments))
            }
        }
    }

    /// A lookup by constants gives the same value wherever it is repeated, so a check on one
    /// covers the next. A call without arguments may well be reading a stream.
    fn salt_call(&mut self, name: Name, arguments: &Arguments) {
        let constants: Option<SmallVec<[_; 4]>> =
            arguments.values().map(|value| self.constant(value)).collect();
        let is_getter =
            (name.starts_with("get") || name.starts_with("Get")) && !name[3..].starts_with("Next");
        let has_key = |constants: &SmallVec<[(Constant, bool); 4]>| {
            constants.iter().any(|(constant, _)| matches!(constant, Constant::Text(_)))
        };
        if let Some(constants) = constants.filter(|constants| is_getter || has_key(constants)) {
            self.salt = digest((name, constants));
        }
    }

    pub fn call_method(&mut self, name: Name, arguments: &Arguments) -> Value {
        let receiver = arguments.receiver;
        if self.link.may_be_project_method(name) {
            self.need_class(receiver);
        }
        let objects = self.memory.get(receiver).iter().filter_map(Atom::reference);
        let stored: SmallVec<[Value; 2]> = objects
            .filter_map(|object| self.memory.written(object, Key::Name(name), &self.state))
            .collect();
        let mut callee = if self.module.semantics.overloading {
            Value::EMPTY
        } else {
            self.memory.join_all(stored)
        };
        if self.targets(callee, arguments).is_empty() {
            callee = self.member(receiver, Key::Name(name), Purpose::Call);
        }
        let link = self.link;
        let is_lambda = |atom: &Atom| matches!(atom.kind, Kind::Function(func) if link.function(func).kind == FunctionKind::Plain);
        if self.module.semantics.static_types && self.any(receiver, is_lambda) {
            // A lambda is the one abstract method of whichever interface it stands in for.
            callee = self.memory.filter(receiver, is_lambda);
        }
        let mut targets = self.targets(callee, arguments);
        self.reach_implementations(name, arguments, &targets);
        // A model that describes other calls of a method leaves this one to the common models.
        if let [Atom { kind: Kind::Library(node), .. }] = targets[..]
            && self.models.names.member(Node::ANY, name).is_some()
            && !self.models.names.has_members(node)
            && let entries = self.applicable(node, false, arguments)
            && entries.iter().all(|entry| entry.is_check)
        {
            entries.iter().for_each(|entry| self.check_call(entry, arguments));
            targets.clear();
        }
        let is_abstract = |atom: &Atom| matches!(atom.kind, Kind::Function(func) if link.function(func).is_abstract);
        if targets.is_empty() {
            let respelled = self.call_respelled(name, arguments);
            return respelled.unwrap_or_else(|| self.call_unresolved(name, arguments));
        }
        if targets.iter().all(is_abstract)
            && self.module.semantics.static_types
            && let Some(result) = self.defer(receiver, Some(name), arguments)
        {
            let declared = self.call_targets(&targets, arguments);
            let declared = self.memory.filter(declared, |atom| !atom.is_taint());
            return self.memory.join(result, declared);
        }
        self.call_targets(&targets, arguments)
    }

    /// Calls a method whose name differs only in letter case, where that is the same method.
    fn call_respelled(&mut self, name: Name, arguments: &Arguments) -> Option<Value> {
        if !self.module.semantics.caseless_methods {
            return None;
        }
        self.link.other_spellings(name).find_map(|other| {
            let callee = self.member(arguments.receiver, Key::Name(other), Purpose::Call);
            let targets = self.targets(callee, arguments);
            if targets.is_empty() {
                return self.call_common_method(other, arguments);
            }
            Some(self.call_targets(&targets, arguments))
        })
    }

    pub fn invoke(&mut self, callee: Value, arguments: &Arguments) -> Value {
        if let Some(result) = self.defer(callee, None, arguments) {
            // A default that stands beside the parameter is called too.
            let defaults = self.memory.filter(callee, |atom| !atom.marks.has(marks::HINT));
            let targets = self.targets(defaults, arguments);
            let other = if targets.is_empty() {
                Value::EMPTY
            } else {
                self.perhaps(|this| this.call_targets(&targets, arguments))
            };
            return self.memory.join(result, other);
        }
        let mut targets = self.targets(callee, arguments);
        // A place that some code fills with a library's object is called for what others put there.
        if self.module.semantics.call_method.is_some() {
            targets.retain(|atom| {
                atom.marks.flags & (marks::HINT | marks::STATIC) != marks::HINT
                    || atom.library().is_none_or(|node| !self.models.names.has_members(node))
            });
        }
        if targets.is_empty() && self.any(callee, |atom| matches!(atom.kind, Kind::Namespace(_))) {
            let default = self.member(callee, Key::Name("default".into()), Purpose::Call);
            targets = self.targets(default, arguments);
        }
        if let Some(result) =
            targets.is_empty().then(|| self.call_partial(callee, arguments)).flatten()
        {
            return result;
        }
        if let Some(name) = self.module.semantics.call_method.filter(|_| {
            targets.is_empty() && self.any(callee, |atom| matches!(atom.kind, Kind::Instance(_)))
        }) {
            return self.call_method(name, &Arguments { receiver: callee, ..arguments.clone() });
        }
        if targets.is_empty() {
            let receiver = self.memory.filter(callee, |atom| !matches!(atom.kind, Kind::Input(_)));
            let receiver = self.memory.join(receiver, arguments.receiver);
            return self.call_unknown(&Arguments { receiver, ..arguments.clone() });
        }
        self.call_targets(&targets, arguments)
    }

    fn call_partial(&mut self, callee: Value, arguments: &Arguments) -> Option<Value> {
        let partial = self
            .memory
            .filter(callee, |atom| matches!(atom.kind, Kind::Object(_) | Kind::Shared(_)));
        let function = self.field(partial, Key::Bound);
        if !self.any(function, |atom| matches!(atom.kind, Kind::Function(_) | Kind::Library(_))) {
            return None;
        }
        let bound = (0..MAX_BOUND_ARGUMENTS)
            .map(|index| self.field(partial, Key::Index(index)))
            .take_while(|value| !value.is_empty());
        let positional = bound.chain(arguments.positional.iter().copied()).collect();
        let keyword_spread = self.memory.join(partial, arguments.keyword_spread);
        let arguments = Arguments { positional, keyword_spread, ..arguments.clone() };
        let targets = self.targets(function, &arguments);
        (!targets.is_empty()).then(|| self.call_targets(&targets, &arguments))
    }

    /// Calls a function that a library was given, which the library may never do.
    pub fn call_back(&mut self, callee: Value, arguments: &[Value]) -> Value {
        let arguments = Arguments::new(Value::EMPTY, arguments);
        self.perhaps(|this| this.invoke(callee, &arguments))
    }

    /// The atoms of `callee` that can take these arguments.
    pub fn targets(&self, callee: Value, arguments: &Arguments) -> Targets {
        let function = |atom: &Atom| {
            if let Kind::Function(func) = atom.kind { Some(self.link.function(func)) } else { None }
        };
        let is_callable = |atom: &&Atom| match atom.kind {
            Kind::Function(func) => {
                self.link.function(func).kind != FunctionKind::Class
                    || !self.module.semantics.overloading
            }
            Kind::Library(node) => node != Node::UNKNOWN,
            kind => matches!(kind, Kind::Collector(_)),
        };
        let mut targets: Targets =
            self.memory.get(callee).iter().filter(is_callable).copied().collect();
        if self.module.semantics.overloading {
            targets.retain(|atom| {
                function(atom).is_none_or(|function| {
                    function.kind == FunctionKind::Plain || accepts(function, arguments)
                })
            });
            if targets.len() > 1 {
                self.keep_fitting(&mut targets, arguments);
            }
        }
        let is_abstract = |atom: &Atom| function(atom).is_some_and(|function| function.is_abstract);
        if targets.iter().any(|atom| function(atom).is_some() && !is_abstract(atom)) {
            targets.retain(|atom| !is_abstract(atom));
        }
        targets
    }

    pub fn call_targets(&mut self, targets: &[Atom], arguments: &Arguments) -> Value {
        self.nested_calls += if self.call_depth > 0 { targets.len() as u32 } else { 0 };
        if self.call_depth >= MAX_CALL_DEPTH
            || (self.call_depth > 0 && self.nested_calls > MAX_NESTED_CALLS)
            || self.is_exhausted()
        {
            return self.derive_from_call(arguments);
        }
        let is_modelled = targets.iter().any(|atom| atom.library().is_some());
        self.call_depth += 1;
        let was_wide = self.is_dispatching_widely;
        self.is_dispatching_widely |= targets.len() > MAX_WRITING_TARGETS;
        let result = self.alternatives(targets, |this, target| match target.kind {
            Kind::Function(class) if this.link.function(class).converts => {
                let value = this.positional(arguments, 0).unwrap_or(Value::OPAQUE);
                let value =
                    this.memory.filter(value, |atom| !matches!(atom.kind, Kind::Instance(_)));
                let class = this.value_of(target.kind);
                this.typed(value, class)
            }
            Kind::Function(func) if this.link.function(func).kind == FunctionKind::Class => {
                this.construct(func, arguments)
            }
            // The caller goes on at once with a promise, whatever the callee will decide.
            Kind::Function(func) if this.link.function(func).is_async && this.is_unawaited() => {
                this.perhaps(|this| this.call_function(func, arguments));
                Value::OPAQUE
            }
            Kind::Function(func) => {
                let result = this.call_function(func, arguments);
                let is_unknown = this.link.function(func).is_abstract && !is_modelled;
                let passed = if is_unknown {
                    this.derive(&arguments.values().collect::<SmallVec<[_; 4]>>())
                } else {
                    Value::EMPTY
                };
                let class = this.link.class_of(func).filter(|_| is_unknown);
                let passed = if class.is_some_and(|class| this.link.function(class).is_abstract) {
                    this.memory.mark(passed, lookup_doubt(this.link.function(func).name).into())
                } else {
                    passed
                };
                this.memory.join(result, passed)
            }
            Kind::Library(node) => this.call_library(node, arguments),
            Kind::Collector(object) => {
                this.store_at(
                    object,
                    Key::Any,
                    arguments.positional.first().copied().unwrap_or_default(),
                    false,
                );
                Value::OPAQUE
            }
            _ => Value::EMPTY,
        });
        self.call_depth -= 1;
        self.is_dispatching_widely = was_wide;
        if targets.len() > MAX_GUESSES {
            self.memory.mark(result, Doubt::Slight.into())
        } else {
            result
        }
    }
}

/// Whether an overload takes this many arguments.
pub fn accepts(function: &Function, arguments: &Arguments) -> bool {
    let count = arguments.positional.len();
    match function.parameters.last() {
        Some(last) if last.kind == ParameterKind::Rest => count + 1 >= function.parameters.len(),
        _ => count == function.parameters.len() || !arguments.spread.is_empty(),
    }
}
