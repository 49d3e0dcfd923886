//! Condenses a finished analysis into a summary of bounded size.

use rustc_hash::FxHashMap;

use sluice_ir::FunctionKind;

use super::Run;
use super::control::Exits;
use crate::domain::location::{Key, Location, Root};
use crate::domain::marks::{self, Doubt};
use crate::domain::state::{Proof, Proofs, Test};
use crate::domain::summary::{DeferredCall, Place, SinkEffect, Summary};
use crate::domain::trace::TraceId;
use crate::domain::value::{Atom, Atoms, Kind, Value};

/// How much of its heap a summary describes.
#[derive(Clone, Copy)]
struct Precision {
    /// Deeper inputs stand for everything below them.
    depth: u32,
    /// Further objects are reduced to the taint that they hold.
    objects: usize,
    writes: usize,
    /// A summary with more atoms than this is made again with less precision.
    atoms: usize,
}

const PRECISIONS: [Precision; 3] = [
    Precision { depth: u32::MAX, objects: 14, writes: 48, atoms: 64 },
    Precision { depth: 2, objects: 3, writes: 16, atoms: 48 },
    Precision { depth: 1, objects: 0, writes: 8, atoms: usize::MAX },
];
/// A value that may be more objects than this is reduced to their taint.
const MAX_OBJECTS_IN_VALUE: usize = 3;
/// An object with more fields than this loses those that are constant.
const MAX_CONSTANT_FIELDS: usize = 12;

/// Taint with a longer trace has come through several calls.
const NEARBY_STEPS: u32 = 3;

/// A callee's write is passed further up only if it lies this near the surface.
const MAX_PASSED_DEPTH: u32 = 3;

struct Export {
    precision: Precision,
    summary: Summary,
    locations: FxHashMap<Location, Location>,
    objects: usize,
    /// A function that captures variables is handed to the caller, which then needs them too.
    closure_escapes: bool,
}

/// A write to something that outlives the call.
#[derive(Clone, Copy)]
struct Write {
    location: Location,
    value: Value,
    /// To a variable that only the function's own closures can see.
    is_private: bool,
}

impl Run<'_> {
    pub fn export(&mut self) -> Summary {
        if self.is_top_level() {
            return Summary::default();
        }
        let Exits { returned, abandoned, has_loop, .. } = &mut self.exits;
        let always_throws =
            returned.is_none() && abandoned.is_some() && !*has_loop && !self.function.is_abstract;
        self.state = returned.take().unwrap_or_default();
        let writes = self.lasting_writes();
        let mut export = self.export_heap(PRECISIONS[0], &writes);
        for &precision in &PRECISIONS[1..] {
            if export.summary.atoms.len() > export.precision.atoms {
                export = self.export_heap(precision, &writes);
            }
        }
        export.summary.result = export.summary.result.filter(|_| !always_throws);
        export.summary.needs = self.needs;
        export.summary.supposed = std::mem::take(&mut self.supposed.sources);
        export.precision = PRECISIONS[0];
        for effect in self.bounded_effects() {
            let atom = self.export_taint(&mut export, effect.atom);
            export.summary.sinks.extend(atom.map(|atom| SinkEffect { atom, ..effect }));
        }
        for (input, node) in std::mem::take(&mut self.renames) {
            let input = self.export_location(&mut export, input);
            export.summary.renames.push((input, node));
        }
        // A function that does more with its input than judge it has the tests in its own traces.
        let result = export.summary.result.unwrap_or_default().of(&export.summary.atoms);
        let is_judge =
            result.iter().all(|atom| matches!(atom.kind, Kind::Input(_)) || !atom.may_hold_taint());
        if is_judge && export.summary.sinks.is_empty() {
            for (input, site) in self.checks_of_parameters() {
                let input = self.export_location(&mut export, input);
                export.summary.checks.push((input, site));
            }
        }
        let proofs = std::mem::take(&mut self.state.proofs);
        export.summary.proofs = self.export_proofs(&mut export, &proofs);
        export.summary.renumber();
        export.summary
    }

    fn export_heap(&mut self, precision: Precision, writes: &[Write]) -> Export {
        let mut export = Export {
            precision,
            summary: Summary::default(),
            locations: FxHashMap::default(),
            objects: 0,
            closure_escapes: false,
        };
        export.summary.result = Some(self.export_result(&mut export));
        export.summary.thrown = self.export_value(&mut export, self.exits.thrown);
        for index in 0..self.deferred.len() {
            let call = self.deferred[index].1.clone();
            // The callee must stay a function, however deep it lies.
            export.precision = PRECISIONS[0];
            let callee = self.export_value(&mut export, call.callee);
            export.precision = precision;
            let arguments = call.arguments.map(|value| self.export_value(&mut export, value));
            export.summary.calls.push(DeferredCall { callee, method: call.method, arguments });
        }
        for private in [false, true] {
            let wanted = !private || export.closure_escapes;
            for write in writes
                .iter()
                .filter(|write| wanted && write.is_private == private)
                .take(precision.writes)
            {
                let write = (
                    self.export_location(&mut export, write.location),
                    self.export_value(&mut export, write.value),
                );
                export.summary.writes.push(write);
            }
        }
        export
    }

    /// The result, with all the tests that it may be merged into one.
    fn export_result(&mut self, export: &mut Export) -> Value {
        let result = self.exits.result.or(Value::OPAQUE);
        let tests = self.memory.get(result).iter().filter_map(|atom| match atom.kind {
            Kind::Test(index) => Some(self.tests[index as usize].clone()),
            _ => None,
        });
        let own = tests.reduce(|one, other| one.either(&other)).map(|test| (None, test));
        let Some((field, test)) =
            own.or_else(|| self.exits.flag.clone().map(|(key, test)| (Some(key), test)))
        else {
            return self.export_value(export, result);
        };
        let [if_true, if_false] =
            [test.if_true, test.if_false].map(|proofs| Some(self.export_proofs(export, &proofs?)));
        export.summary.test = Some((field, Test { if_true, if_false }));
        let others = self.memory.filter(result, |atom| !matches!(atom.kind, Kind::Test(_)));
        let others = if field.is_some() { self.as_one_object(others) } else { others };
        self.export_value(export, others)
    }

    /// A verdict has an object for each exit, and too many would leave none to hold its test.
    fn as_one_object(&mut self, result: Value) -> Value {
        let objects = self.memory.filter(result, |atom| matches!(atom.kind, Kind::Object(_)));
        if self.memory.get(objects).len() <= MAX_OBJECTS_IN_VALUE {
            return result;
        }
        let merged = self.new_location();
        for object in self.memory.atoms(objects).iter().filter_map(Atom::reference) {
            for (key, value) in self.written_fields(object) {
                self.store_at(merged, key, value, false);
            }
        }
        let others = self.memory.filter(result, |atom| !matches!(atom.kind, Kind::Object(_)));
        self.memory.with(others, Atom::new(Kind::Object(merged)))
    }

    /// The writes that callers need, the most needed first. A write that brings no taint from outside its object is passed
    /// up one call, since the facts tell everyone else what a field or variable may be.
    fn lasting_writes(&mut self) -> Vec<Write> {
        // A function that only calls a setter does what the setter does.
        let is_small = self.function.blocks.len() == 1 && self.callees.len() <= 2;
        let mut ranked = Vec::new();
        for location in self.memory.locations.all() {
            let (path, mut value) =
                (self.memory.locations[location], self.state.slots.get(location));
            if !path.is_input() || value == Value::UNSET || value == path.initial {
                continue;
            }
            let (is_global, is_private) = match path.root {
                Root::Cell(cell) => (
                    self.link.is_global(cell),
                    !self.link.is_global(cell) && !self.is_captured(cell),
                ),
                _ => (false, false),
            };
            // The caller adds to these, so what they held before must not be added again.
            if matches!(path.parent, Some((_, Key::Any | Key::Keys | Key::Text))) {
                value = self.memory.filter(value, |atom| atom.kind != Kind::Input(location));
            }
            // Counts and offsets that are kept in structures would swamp the summary.
            if self.models.has_buffers && path.depth > 0 {
                let models = self.models;
                let is_count = |atom: &Atom| atom.input().is_some() && models.is_number(atom.marks);
                value = self.memory.rewrite(value, |atom| is_count(atom).then_some(Atom::OPAQUE));
            }
            let taint = self.flatten(value);
            let root_of = |atom: &Atom| atom.input().map(|input| self.memory.locations[input].root);
            let is_own = self.own_writes.contains(&location);
            let comes_from_outside = |atom: &Atom| match root_of(atom) {
                Some(root) if is_global => {
                    matches!(root, Root::Parameter(_))
                        && (is_own || atom.trace.length() <= NEARBY_STEPS)
                }
                Some(root) => root != path.root && (is_own || root != Root::Receiver),
                None => is_own || !is_global,
            };
            let is_set_up = self.function.kind == FunctionKind::Constructor && path.depth == 1;
            let is_needed_clean = is_own
                || is_private
                || is_set_up
                || (is_small && matches!(path.root, Root::Parameter(_)));
            let is_vague =
                matches!(path.parent, Some((_, Key::Keys))) || path.depth > MAX_PASSED_DEPTH;
            let rank = match taint.iter().any(comes_from_outside) && (is_own || !is_vague) {
                true => 0,
                false if !is_needed_clean => continue,
                false => 1 + u8::from(taint.is_empty()),
            };
            ranked.push(((rank, !is_own, path.depth), Write { location, value, is_private }));
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        ranked.into_iter().map(|(_, write)| write).collect()
    }

    fn export_location(&mut self, export: &mut Export, location: Location) -> Location {
        if let Some(&known) = export.locations.get(&location) {
            return known;
        }
        let path = self.memory.locations[location];
        let place = match path.parent {
            Some((parent, key)) => Place::Child(self.export_location(export, parent), key),
            None => Place::Root(path.root),
        };
        export.add(location, place)
    }

    fn export_value(&mut self, export: &mut Export, value: Value) -> Value {
        // The caller knows better than the facts what its own argument is.
        let has_input = self.any(value, |atom| matches!(atom.kind, Kind::Input(_)));
        let crowded = self
            .memory
            .get(value)
            .iter()
            .filter(|atom| matches!(atom.kind, Kind::Object(_)))
            .count()
            > MAX_OBJECTS_IN_VALUE;
        let is_instance = self.any(value, |atom| {
            matches!(atom.kind, Kind::Instance(_)) && !atom.marks.has(marks::DECLARED)
        });
        let mut atoms = Atoms::default();
        for index in value.range() {
            let atom = self.memory[index];
            if has_input && atom.marks.has(marks::HINT) {
                continue;
            }
            let exported = match atom.kind {
                Kind::Object(object) => self
                    .export_object(export, object, crowded, is_instance)
                    .map(|object| Atom { kind: Kind::Object(object), ..atom }),
                Kind::Input(_) | Kind::Derived(_) | Kind::Source(_) => {
                    self.export_taint(export, atom).or(Some(Atom::OPAQUE))
                }
                Kind::Test(_) | Kind::Query(_) | Kind::Collector(_) => Some(Atom::OPAQUE),
                kind => {
                    export.closure_escapes |= matches!(kind, Kind::Function(func) | Kind::Instance(func) if self.link.is_closure(func));
                    Some(atom)
                }
            };
            atoms.add(exported.unwrap_or(Atom::OPAQUE.flagged(atom.marks.flags)));
            if exported.is_none() {
                let whole = self.memory.one(atom);
                let is_list = self.is_list(whole);
                for taint in self.flatten(whole) {
                    // The items of a list are alike, so little is lost with their order.
                    let taint =
                        if is_list { taint.flagged(marks::ALTERED) } else { taint.blurred() };
                    if let Some(taint) = self.export_taint(export, taint) {
                        atoms.add(taint);
                    }
                }
            }
        }
        Value::store(&mut export.summary.atoms, &atoms)
    }

    fn export_object(
        &mut self,
        export: &mut Export,
        object: Location,
        crowded: bool,
        is_instance: bool,
    ) -> Option<Location> {
        if let Some(&known) = export.locations.get(&object) {
            return Some(known);
        }
        let mut fields = self.written_fields(object);
        // A function's several results stay apart at any precision.
        let is_results = matches!(fields.get(1), Some(&(Key::Name(name), _)) if name == "#0");
        if (fields.is_empty() && !is_instance)
            || crowded
            || (export.objects >= export.precision.objects && !is_results)
        {
            return None;
        }
        if fields.len() > MAX_CONSTANT_FIELDS {
            fields.retain(|(key, value)| {
                !key.is_entry()
                    || self
                        .any(*value, |atom| atom.constant().is_none() && atom.kind != Kind::Opaque)
            });
        }
        export.objects += 1;
        let exported = export.add(object, Place::Object(Vec::new()));
        let export_field = |(key, value)| {
            let value = self.memory.refine(value, &self.state.proofs);
            (key, self.export_value(export, value))
        };
        export.summary.locations[exported.index()] =
            Place::Object(fields.into_iter().map(export_field).collect());
        Some(exported)
    }

    fn export_taint(&mut self, export: &mut Export, atom: Atom) -> Option<Atom> {
        let mut atom = if self.is_global_input(&atom) {
            atom
        } else {
            self.memory.shortened(atom, export.precision.depth)
        };
        // An object's state seldom holds input, and the further from it, the less it is meant.
        let is_state =
            atom.input().is_some_and(|input| self.memory.locations[input].root == Root::Receiver);
        if is_state && atom.trace.length() > NEARBY_STEPS {
            atom = atom.doubted(Doubt::Slight);
        }
        if !self.follows(&atom) {
            return None;
        }
        atom.kind = match atom.kind {
            Kind::Input(input) => Kind::Input(self.export_location(export, input)),
            Kind::Derived(input) => Kind::Derived(self.export_location(export, input)),
            kind => kind,
        };
        atom.marks.flags &= !marks::ASSUMED;
        atom.trace = self.memory.traces.share(atom.trace).map_or(TraceId::NONE, |trace| {
            let id = TraceId::new(export.summary.traces.len(), trace.length);
            export.summary.traces.push(trace);
            id
        });
        Some(atom)
    }

    fn export_proofs(&mut self, export: &mut Export, proofs: &Proofs) -> Proofs {
        // What holds of the receiver's fields matters little to callers, and piles up.
        let is_argument = |this: &Self, input: &Location| {
            matches!(this.memory.locations[*input].root, Root::Parameter(_))
                || this.memory.locations[*input].depth <= 1
        };
        let about_inputs = proofs.0.iter().filter_map(|proof| {
            let input = proof.input.filter(|input| is_argument(self, input))?;
            Some(Proof { input: Some(self.export_location(export, input)), ..*proof })
        });
        Proofs(about_inputs.collect())
    }
}

impl Export {
    fn add(&mut self, location: Location, place: Place) -> Location {
        let exported = Location::new(self.summary.locations.len());
        self.summary.locations.push(place);
        self.locations.insert(location, exported);
        exported
    }
}
