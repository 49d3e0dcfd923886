//! A function's parameters on entry, including those that a framework supplies.

use sluice_ir::{FunctionKind, InstructionId, ParameterKind};
use smallvec::SmallVec;

use super::Run;
use crate::domain::digest;
use crate::domain::location::Root;
use crate::domain::marks::{self, Marks};
use crate::domain::value::{Atom, Atoms, Kind, Value};
use crate::facts::{Fact, RECEIVER, Subject};
use crate::link::{Func, Member};
use crate::model::{Given, Handler, HandlerId};

impl<'a> Run<'a> {
    pub fn enter(&mut self) {
        let function = self.function;
        let roles = self.roles();
        self.has_fixed_route = !roles.is_empty() && function.parameters.is_empty();
        self.result_rule = roles.iter().find_map(|role| role.returns);
        self.fragment_rule = roles.iter().find_map(|role| role.fragments);
        if let Some(variable) = function.receiver {
            let mut atoms = self.input(Root::Receiver);
            match self.link.class_of(self.func) {
                Some(class) if function.kind == FunctionKind::StaticMethod => {
                    atoms = Atoms::from_iter([Atom::new(Kind::Function(class))])
                }
                Some(class) => {
                    atoms.add(
                        Atom::new(Kind::Instance(class)).flagged(marks::DECLARED | marks::HINT),
                    );
                }
                None => self.add_parameter_hints(RECEIVER, &mut atoms),
            }
            let value = self.memory.make(&atoms);
            self.write(variable, value);
        }
        for (index, parameter) in function.parameters.iter().enumerate() {
            self.move_to(InstructionId(u32::MAX / 4 + index as u32), parameter.span);
            if let Some(&(_, constant)) =
                self.specialisation.known.iter().find(|&&(known, _)| known == index as u32)
            {
                let value = self.memory.one(
                    constant.map_or(Atom::MISSING, |constant| Atom::new(Kind::Constant(constant))),
                );
                self.write(parameter.variable, value);
                continue;
            }
            let mut atoms = self.input(Root::Parameter(index as u32));
            self.add_parameter_hints(index as u32, &mut atoms);
            if roles.is_empty() {
                self.suppose_parameter(index as u32, &mut atoms);
            }
            for role in roles.iter().filter(|role| match parameter.kind {
                ParameterKind::All => false,
                ParameterKind::Rest => index >= role.types.len(),
                _ => true,
            }) {
                let given = match (
                    role.types.get(index).filter(|_| parameter.kind == ParameterKind::Positional),
                    role.others,
                ) {
                    (Some(&given), _) => self.given(given, index),
                    (None, Some(_))
                        if role.numbers.is_some()
                            && self
                                .facts(Subject::RouteText(self.func, index as u32))
                                .is_empty() =>
                    {
                        Value::EMPTY
                    }
                    (None, Some(kind)) => {
                        let source = self.given(Given::Input(kind), index);
                        self.memory.mark(source, Marks::of(marks::ASSUMED))
                    }
                    (None, None) => Value::EMPTY,
                };
                atoms.add_all(self.memory.get(given));
            }
            let value = self.memory.make(&atoms);
            self.write(parameter.variable, value);
        }
    }

    fn input(&mut self, root: Root) -> Atoms {
        let location = self.memory.locations.root(root);
        let value = self.memory.unwritten(location, &self.state);
        self.memory.atoms(value)
    }

    fn add_parameter_hints(&mut self, index: u32, atoms: &mut Atoms) {
        let facts = self.facts(Subject::Parameter(self.func, index));
        self.add_hints(facts, marks::HINT, atoms);
    }

    /// The value that a library passes for its callback's nth parameter.
    pub fn given(&mut self, given: Given, index: usize) -> Value {
        let identity = digest((self.salt, index));
        match given {
            Given::Nothing => Value::EMPTY,
            Given::Input(kind) => self.source(kind, identity),
            Given::Named(node) => {
                let (name, source) =
                    (self.library_value(node, 0), self.declared_source(node, identity));
                self.memory.join(name, source)
            }
        }
    }

    /// The ways in which frameworks call this function.
    fn roles(&mut self) -> SmallVec<[&'a Handler; 2]> {
        let mut roles = self.published_roles(self.func);
        if let Some(class) =
            self.link.class_of(self.func).filter(|_| self.function.kind == FunctionKind::Method)
        {
            let (classes, libraries) = self.lineage(class);
            let link = self.link;
            for member in
                classes[1..].iter().flat_map(|&base| link.members(base, self.function.name))
            {
                if let Member::Method(overridden) = *member
                    && link.function(overridden).is_abstract
                {
                    roles.extend(self.published_roles(overridden));
                }
            }
            for base in libraries {
                let overridden = self
                    .models
                    .names
                    .member(base, self.function.name)
                    .into_iter()
                    .flat_map(|node| self.models.entries(node));
                roles.extend(overridden.filter_map(|entry| match entry.handler {
                    Some((handler, None)) => Some(&self.models.handlers[handler.index()]),
                    _ => None,
                }));
            }
            // What a class says concerns its handlers, not its helpers.
            if !roles.is_empty() {
                roles.extend(self.published_roles(class));
            }
        }
        // A convention refines a role only by knowing more of the parameters.
        let convention =
            self.link.convention(self.func).map(|handler| &self.models.handlers[handler.index()]);
        if let Some(convention) = convention.filter(|convention| {
            roles.iter().all(|role| {
                role.others.is_none() && role.types.len() < convention.types.len().max(1)
            })
        }) {
            roles.retain(|role| role.types.is_empty());
            roles.push(convention);
        }
        roles
    }

    fn published_roles(&mut self, func: Func) -> SmallVec<[&'a Handler; 2]> {
        let roles = self.facts(Subject::Roles(func)).iter().filter_map(|fact| match fact.kind {
            Kind::Role(handler) => Some(&self.models.handlers[handler.index()]),
            _ => None,
        });
        roles.collect()
    }

    /// Says how the functions are called, and which of their parameters `route` converts to numbers.
    pub fn publish_role(&mut self, functions: Value, handler: HandlerId, route: Value) {
        let pattern = self.models.handlers[handler.index()].numbers.as_ref();
        let found =
            pattern.zip(self.likely_text(route)).into_iter().flat_map(|(pattern, route)| {
                pattern.compiled().iter().flat_map(|pattern| pattern.captures_iter(route))
            });
        let numbers: Vec<&str> = found.filter_map(|found| Some(found.get(1)?.as_str())).collect();
        for index in functions.range() {
            let atom = self.memory[index];
            let Kind::Function(func) = atom.kind else { continue };
            self.publish(Subject::Roles(func), Fact::new(Kind::Role(handler)));
            let module = self.link.module(self.link.locate(func).0);
            for (index, parameter) in (0..).zip(&self.link.function(func).parameters) {
                if pattern.is_some()
                    && !numbers.contains(&module.variable(parameter.variable).name.as_str())
                {
                    self.publish(Subject::RouteText(func, index), Fact::new(Kind::Role(handler)));
                }
            }
        }
    }

    /// Registers handlers that are given to a framework, alone or in a list.
    pub fn register_handlers(&mut self, value: Value, handler: HandlerId, route: Value) {
        let listed = if self.is_list(value) { self.element(value) } else { Value::EMPTY };
        let (value, link) = (self.memory.join(value, listed), self.link);
        let functions = self.memory.filter(value, |atom| matches!(atom.kind, Kind::Function(func) if link.function(func).kind != FunctionKind::Class));
        if functions.is_empty() {
            return;
        }
        self.publish_role(functions, handler, route);
        // Calling it carries the parameters' names through wrappers, and its captures to their sinks.
        let types = self.models.handlers[handler.index()].types.iter();
        let names: SmallVec<[Value; 4]> = types
            .map(|given| {
                if let Given::Named(node) = *given {
                    self.library_value(node, 0)
                } else {
                    Value::OPAQUE
                }
            })
            .collect();
        let closures = self.memory.filter(
            functions,
            |atom| matches!(atom.kind, Kind::Function(func) if link.is_closure(func)),
        );
        if !closures.is_empty() {
            let before = self.state.clone();
            self.call_back(closures, &names);
            // A listener gathers input for the code around it; a route's handler serves other requests.
            let is_listener = matches!(
                self.models.handlers[handler.index()].types.first(),
                Some(Given::Input(_))
            );
            if !is_listener {
                self.state = before;
            }
        }
    }
}
