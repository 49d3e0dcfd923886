//! Applies a callee's summary to the caller's values.

use sluice_ir::{FunctionKind, ParameterKind};
use smallvec::SmallVec;

use super::Run;
use super::collections::Items;
use super::sinks::Onward;
use crate::domain::digest;
use crate::domain::location::{Key, Location, Root};
use crate::domain::marks;
use crate::domain::state::{Proofs, Test};
use crate::domain::summary::{Arguments, Place, Summary};
use crate::domain::value::{Atom, Atoms, Kind, Value};
use crate::link::Func;
use crate::model::SourceKind;
use crate::{Step, StepKind};

/// One call's translation from the summary's terms to the caller's.
struct Binding<'s> {
    callee: Func,
    summary: &'s Summary,
    receiver: Value,
    parameters: Items,
    deferred_results: Items,
    /// What each of the summary's locations stands for; unset until needed.
    places: SmallVec<[Value; 16]>,
    /// The same without names and classes, which are slow to find and which taint does not need.
    contents: SmallVec<[Value; 16]>,
}

impl Run<'_> {
    pub fn call_function(&mut self, callee: Func, arguments: &Arguments) -> Value {
        if let Some(node) = self.link.model(callee) {
            return self.call_library(node, arguments);
        }
        let (receiver, parameters) = self.bind(callee, arguments);
        self.publish_arguments(callee, receiver, &parameters);
        self.callees.push(callee);
        let Some(summary) = self.summary(callee) else {
            return Value::OPAQUE;
        };
        let specialised = self.specialised(callee, summary, &parameters);
        let summary = specialised.as_deref().unwrap_or(summary);
        let places = SmallVec::<[Value; 16]>::from_elem(Value::UNSET, summary.locations.len());
        self.apply(
            callee,
            &mut Binding {
                callee,
                summary,
                receiver,
                parameters,
                deferred_results: Items::new(),
                contents: places.clone(),
                places,
            },
        )
    }

    /// The receiver, and the value of each parameter.
    fn bind(&mut self, callee: Func, arguments: &Arguments) -> (Value, Items) {
        let function = self.link.function(callee);
        let module = self.link.module(self.link.locate(callee).0);
        let on_class = !arguments.receiver.is_empty()
            && self.all(arguments.receiver, |atom| {
                matches!(atom.kind, Kind::Function(_) | Kind::Library(_))
            });
        let is_method = matches!(function.kind, FunctionKind::Method | FunctionKind::Constructor);
        let explicit = module.semantics.explicit_receiver && is_method && on_class;
        let receiver = if explicit {
            self.positional(arguments, 0).unwrap_or_default()
        } else if let Some(class) =
            self.link.class_of(callee).filter(|_| is_method && arguments.receiver.is_empty())
        {
            // A method that was handed over as a callback runs on some instance of its class.
            self.value_of(Kind::Instance(class))
        } else {
            arguments.receiver
        };
        let mut position = usize::from(explicit);
        let mut values = Items::new();
        for parameter in &function.parameters {
            let name = module.variable(parameter.variable).name;
            let value = match parameter.kind {
                ParameterKind::Positional => {
                    position += 1;
                    let by_position = self.positional(arguments, position - 1).unwrap_or_default();
                    let by_name = if position <= arguments.positional.len() {
                        None
                    } else {
                        self.keyword(arguments, name)
                    };
                    self.memory.join(by_position, by_name.unwrap_or_default())
                }
                ParameterKind::KeywordOnly => self.keyword(arguments, name).unwrap_or_default(),
                ParameterKind::Rest => {
                    self.remaining(arguments, position, module.semantics.static_types)
                }
                ParameterKind::All => self.remaining(arguments, 0, false),
                ParameterKind::KeywordRest
                    if arguments.keywords.is_empty() && !arguments.keyword_spread.is_empty() =>
                {
                    arguments.keyword_spread
                }
                ParameterKind::KeywordRest => {
                    let map = self.new_map();
                    self.merge(map, arguments.keyword_spread);
                    let is_declared = |name| {
                        function
                            .parameters
                            .iter()
                            .any(|each| module.variable(each.variable).name == name)
                    };
                    for &(name, value) in
                        arguments.keywords.iter().filter(|&&(name, _)| !is_declared(name))
                    {
                        self.store(map, Key::Name(name), value);
                    }
                    map
                }
            };
            let is_copied = parameter.is_copied && self.is_collection(value);
            values.push(if is_copied { self.copy(&[value]) } else { value });
        }
        (receiver, values)
    }

    /// A list of the positional arguments from `start` on. With `takes_array`, a lone array is that list.
    fn remaining(&mut self, arguments: &Arguments, start: usize, takes_array: bool) -> Value {
        match arguments.positional.get(start..).unwrap_or_default() {
            [] if start == arguments.positional.len() && !arguments.spread.is_empty() => {
                arguments.spread
            }
            &[only] if takes_array && self.is_list(only) => only,
            items => {
                let list = self.new_list(items);
                if !arguments.spread.is_empty() {
                    self.extend(list, arguments.spread);
                }
                list
            }
        }
    }

    fn is_result_unused(&self) -> bool {
        self.call_depth == 1 && self.is_statement()
    }

    fn apply(&mut self, callee: Func, binding: &mut Binding<'_>) -> Value {
        let summary = binding.summary;
        for call in &summary.calls {
            let function = self.import(binding, call.callee, None);
            let mut arguments = call.arguments.map(|value| self.import(binding, value, None));
            let result = self.perhaps(|this| match call.method {
                Some(name) => {
                    arguments.receiver = function;
                    this.call_method(name, &arguments)
                }
                None => this.invoke(function, &arguments),
            });
            binding.deferred_results.push(result.or(Value::OPAQUE));
        }
        for effect in &summary.sinks {
            let Some(input) = effect.atom.input() else { continue };
            let value = match (self.models.rule(effect.sink.rule).takes_literals, effect.atom.kind)
            {
                (false, _) => self.contents_at(binding, input),
                (true, Kind::Input(_)) => self.place(binding, input),
                (true, _) => continue,
            };
            let trace = effect.atom.trace.index().map(|index| &summary.traces[index]);
            let sink =
                if effect.atom.marks.has(marks::STRING) { effect.sink.deep() } else { effect.sink };
            self.sink(sink, value, Onward { marks: effect.atom.marks, trace, through_call: true });
        }
        if !self.is_result_unused() || !summary.proofs.0.is_empty() {
            for &(input, site) in &summary.checks {
                let tested = self.contents_at(binding, input);
                self.note_check(tested, site);
            }
        }
        let thrown = self.import(binding, summary.thrown, Some(StepKind::Returned));
        self.exits.thrown = self.memory.join(self.exits.thrown, thrown);
        let Some(result) = summary.result else {
            self.alive = false;
            return Value::EMPTY;
        };
        let mut result = if self.is_result_unused() {
            Value::OPAQUE
        } else {
            self.import(binding, result, Some(StepKind::Returned))
        };
        match summary.test.as_ref().filter(|_| !self.is_result_unused()) {
            Some((None, test)) => {
                let test = self.import_test(binding, test, !result.is_empty());
                result = self.memory.join(test, result);
            }
            Some((Some(key), test)) => {
                let test = self.import_test(binding, test, false);
                for object in self.memory.atoms(result).iter().filter_map(Atom::reference) {
                    self.store_at(object, *key, test, true);
                }
            }
            None => {}
        }
        let proofs = self.import_proofs(binding, &summary.proofs);
        self.applying += 1;
        if !self.is_dispatching_widely && (!self.is_strained() || self.involves_source(binding)) {
            self.apply_writes(callee, binding);
        }
        self.applying -= 1;
        for &(input, node) in &summary.renames {
            let object = self.place(binding, input);
            self.rename(object, node);
        }
        self.state.proofs.add_all(&proofs);
        result.or(Value::OPAQUE)
    }

    fn involves_source(&mut self, binding: &Binding<'_>) -> bool {
        let is_input = |atom: &Atom| matches!(atom.kind, Kind::Source(origin) if origin.kind != SourceKind::Predictable);
        let mut given = binding.parameters.iter().chain([&binding.receiver]);
        binding.summary.atoms.iter().any(is_input) || given.any(|&value| self.has_source(value))
    }

    /// Every value is read before any is written, since the summary speaks of the state on entry.
    fn apply_writes(&mut self, callee: Func, binding: &mut Binding<'_>) {
        let summary = binding.summary;
        let mut writes: SmallVec<[(Value, Value); 8]> = SmallVec::new();
        for &(location, value) in &summary.writes {
            let Place::Child(parent, _) = summary.locations[location.index()] else {
                writes.push((Value::OPAQUE, self.import(binding, value, None)));
                continue;
            };
            let mut object = self.place(binding, parent);
            // A structure's parts exist before anything sets them.
            let has_parts = self.models.has_buffers || self.module.semantics.static_types;
            if has_parts && !self.any(object, |atom| atom.reference().is_some()) {
                let stored = self.import(binding, value, None);
                object = self.home(binding, parent, stored);
            }
            let matters = self.any(object, |atom| atom.constant().is_none());
            writes.push((
                object,
                if matters { self.import(binding, value, None) } else { Value::UNSET },
            ));
        }
        for (&(location, _), (object, value)) in
            summary.writes.iter().zip(writes).filter(|(_, (_, value))| *value != Value::UNSET)
        {
            match summary.locations[location.index()] {
                Place::Child(_, Key::Any) => {
                    let value = self.fitted(value, object);
                    self.push_many(object, value)
                }
                Place::Child(_, Key::Text) if self.models.has_buffers => {
                    self.add_through(object, value)
                }
                Place::Child(_, Key::Text) => {
                    self.append(object, &[value]);
                }
                Place::Child(_, key) => self.store(object, key, value),
                Place::Root(Root::Cell(cell)) => {
                    // Each call of the owner has its own copy, and earlier closures keep theirs.
                    let location = self.cell_location(cell);
                    let earlier = Some(self.state.slots.get(location)).filter(|&earlier| {
                        earlier != Value::UNSET && self.link.owner(cell) == callee
                    });
                    let value = self.memory.join(earlier.unwrap_or_default(), value);
                    self.store_cell(cell, value);
                }
                _ => {}
            }
        }
    }

    /// What the caller has at a location, with an object to keep `stored` in. An argument that is
    /// passed by reference, or an array in a structure, has none until it is written.
    fn home(&mut self, binding: &mut Binding<'_>, location: Location, stored: Value) -> Value {
        let value = self.place(binding, location);
        if self.any(value, |atom| atom.reference().is_some())
            || !self.any(stored, Atom::may_hold_taint)
        {
            return value;
        }
        binding.places[location.index()] = match binding.summary.locations[location.index()] {
            Place::Root(Root::Parameter(index)) => {
                self.argument_home(index as usize, binding.parameters[index as usize], stored)
            }
            Place::Child(parent, key @ Key::Name(_)) => {
                let (parent, object) = (self.home(binding, parent, stored), self.new_object());
                let value = self.memory.join(value, object);
                self.store(parent, key, value);
                value
            }
            _ => value,
        };
        binding.places[location.index()]
    }

    /// What the caller has at one of the summary's locations.
    fn place(&mut self, binding: &mut Binding<'_>, location: Location) -> Value {
        if binding.places[location.index()] != Value::UNSET {
            return binding.places[location.index()];
        }
        let summary = binding.summary;
        let value = match summary.locations[location.index()] {
            Place::Root(Root::Parameter(index)) => binding.parameters[index as usize],
            Place::Root(Root::Receiver) => binding.receiver,
            Place::Root(Root::Cell(cell)) => self.load_cell(cell),
            Place::Root(Root::Deferred(index)) => {
                match binding.deferred_results.get(index as usize) {
                    Some(&result) => result,
                    None => return Value::OPAQUE,
                }
            }
            Place::Root(Root::Local | Root::Fresh(_)) => Value::OPAQUE,
            Place::Child(parent, key) => {
                let object = self.place(binding, parent);
                self.field(object, key)
            }
            Place::Object(ref fields) => return self.import_object(binding, location, fields),
        };
        let value = self.memory.refine(value, &self.state.proofs);
        binding.places[location.index()] = value;
        value
    }

    /// What may hold taint at one of the summary's locations.
    fn contents_at(&mut self, binding: &mut Binding<'_>, location: Location) -> Value {
        if binding.contents[location.index()] == Value::UNSET {
            let value = match binding.summary.locations[location.index()] {
                Place::Child(parent, key) => match self.contents_at(binding, parent) {
                    Value::EMPTY => Value::EMPTY,
                    object => self.field(object, key),
                },
                _ => self.place(binding, location),
            };
            binding.contents[location.index()] = self.memory.filter(value, Atom::may_hold_taint);
        }
        binding.contents[location.index()]
    }

    fn import_object(
        &mut self,
        binding: &mut Binding<'_>,
        location: Location,
        fields: &[(Key, Value)],
    ) -> Value {
        let key = self.next_key();
        let object = self.memory.locations.root(Root::Fresh(key));
        let value = self.value_of(Kind::Object(object));
        binding.places[location.index()] = value;
        let values: Items =
            fields.iter().map(|&(_, field)| self.import(binding, field, None)).collect();
        self.forget_fields(object, |_| true);
        for (&(key, _), field) in fields.iter().zip(values) {
            let child = self.memory.locations.child(object, key);
            self.state.slots.set(child, field);
        }
        value
    }

    fn import(&mut self, binding: &mut Binding<'_>, value: Value, last: Option<StepKind>) -> Value {
        let summary = binding.summary;
        let last = last.map(|kind| Step { kind, site: self.site() });
        let mut imported = Atoms::default();
        for &atom in value.of(&summary.atoms) {
            let inner = atom.trace.index().map(|index| &summary.traces[index]);
            let translated = match atom.kind {
                Kind::Object(location) => self.place(binding, location),
                Kind::Input(input) => {
                    let value = self.place(binding, input).or(Value::OPAQUE);
                    self.with_marks(value, atom.marks)
                }
                Kind::Derived(input) => {
                    let value = self.contents_at(binding, input);
                    let taint = self.flatten_value(value);
                    self.memory.mark(taint, atom.marks).or(Value::OPAQUE)
                }
                Kind::Source(origin)
                    if let Some(value) = self.in_place_of(origin, summary, &binding.parameters) =>
                {
                    imported.add_all(self.memory.get(value));
                    continue;
                }
                _ => {
                    let trace = if atom.is_taint() {
                        self.memory.traces.extend(Default::default(), inner, last)
                    } else {
                        Default::default()
                    };
                    imported.add(Atom {
                        identity: digest((atom.identity, binding.callee, self.salt)),
                        trace,
                        ..atom
                    });
                    continue;
                }
            };
            for index in translated.range() {
                let mut own = self.memory[index];
                if own.is_taint() && atom.is_taint() {
                    if inner.is_some() {
                        own.trace = self.step_on(&own, StepKind::Passed);
                    }
                    own.trace = self.memory.traces.extend(own.trace, inner, last);
                    if atom.marks.has(marks::ALTERED) {
                        own.identity =
                            digest((own.identity, atom.identity, binding.callee, self.salt));
                    }
                }
                imported.add(if self.follows(&own) {
                    own.flagged(atom.marks.flags & marks::ATTACHED)
                } else {
                    Atom::OPAQUE
                });
            }
        }
        self.memory.make(&imported)
    }

    fn import_test(&mut self, binding: &mut Binding<'_>, test: &Test, has_company: bool) -> Value {
        let [if_true, if_false] = [&test.if_true, &test.if_false]
            .map(|proofs| Some(self.import_proofs(binding, proofs.as_ref()?)));
        let test = Test { if_true, if_false };
        if has_company { self.stored_test(test) } else { self.test_value(test) }
    }

    fn import_proofs(&mut self, binding: &mut Binding<'_>, proofs: &Proofs) -> Proofs {
        let mut imported = Proofs::default();
        let has_name =
            !proofs.0.is_empty() && binding.parameters.iter().any(|&it| self.has_library_name(it));
        for (input, marks) in proofs.0.iter().filter_map(|proof| Some((proof.input?, proof.marks)))
        {
            if marks.has(marks::TRUE) {
                let condition = self.place(binding, input);
                imported.add_all(&self.test_of(condition).if_true.unwrap_or_default());
            }
            // A field of a library's object may be a source, which only the object's name shows.
            let value = if has_name {
                self.place(binding, input)
            } else {
                self.contents_at(binding, input)
            };
            let value = if self.models.has_buffers { self.dereference(value) } else { value };
            imported.add_all(&self.proofs_about(value, marks));
        }
        imported
    }
}
