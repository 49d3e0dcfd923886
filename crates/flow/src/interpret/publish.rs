//! What this function tells the others through the facts.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Constant, FunctionKind};

use super::Run;
use crate::domain::location::{Key, Location, Path, Root};
use crate::domain::marks::{self, Doubt, Marks};
use crate::domain::summary::parameter_bit;
use crate::domain::value::{Allocation, Atom, Kind, Value};
use crate::facts::{Fact, Owner, RECEIVER, Subject};
use crate::link::Func;
use crate::model::Node;

/// Objects inside objects are published this deep.
const MAX_NESTING: u32 = 8;
/// One function's facts about one subject; the table has limits of its own.
const MAX_OWN_FACTS: usize = 64;

static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i-u)config|\bconf\b|\bcfg\b|setting|preferences").expect("a valid pattern")
});

#[derive(Default)]
pub struct Outbox {
    pub published: FxHashMap<Subject, Vec<Fact>>,
    /// Writes to fields that others can read, published once their final values are known.
    stores: Vec<Store>,
    objects: FxHashSet<(Location, Detail)>,
}

struct Store {
    owner: Owner,
    key: Key,
    /// Where this function keeps the field, if it follows it.
    location: Option<Location>,
    value: Value,
    detail: Detail,
}

/// How much of a value is worth telling.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Hash)]
enum Detail {
    /// What is needed to resolve calls.
    Names,
    Constants,
    /// Input kept in the settings. Whoever may change those runs the program, so only an audit follows it.
    Settings,
    /// Input too, for places that outlive any one call.
    Sources,
    /// Input in a variable that is assigned once, where order cannot mislead.
    Everything,
}

impl Run<'_> {
    pub fn publish(&mut self, subject: Subject, fact: Fact) {
        let facts = self.outbox.published.entry(subject).or_default();
        if facts.len() < MAX_OWN_FACTS
            && !facts.iter().any(|known| (known.kind, known.marks) == (fact.kind, fact.marks))
        {
            facts.push(fact);
        }
    }

    pub fn publish_inheritance(&mut self, class: Value, base: Value) {
        for index in class.range() {
            let class = self.memory[index];
            let (Kind::Function(class) | Kind::Instance(class)) = class.kind else { continue };
            for index in base.range() {
                let base = self.memory[index];
                if let Kind::Function(base) | Kind::Instance(base) = base.kind {
                    self.publish(Subject::Subclasses(base), Fact::new(Kind::Function(class)));
                }
                if let Some(fact) = self.fact_of(base, Detail::Names, 0) {
                    self.publish(Subject::Bases(class), fact);
                }
                if let Kind::Object(prototype) = base.kind {
                    for (_, member) in self.written_fields(prototype) {
                        self.publish_receiver(member, Owner::Instance(class));
                    }
                }
            }
        }
    }

    pub fn publish_arguments(&mut self, callee: Func, receiver: Value, parameters: &[Value]) {
        // The stand-ins that tests pass say nothing of real calls.
        if self.link.is_test(self.func) && !self.link.is_test(callee) {
            return;
        }
        let function = self.link.function(callee);
        let receiver = (function.class.is_none() && function.receiver.is_some())
            .then_some((RECEIVER, receiver));
        let wanted = self.summary(callee).map_or(0, |summary| summary.needs.class);
        for (index, value) in (0..).zip(parameters.iter().copied()).chain(receiver) {
            let is_wanted = index == RECEIVER || wanted & parameter_bit(index) != 0;
            if is_wanted {
                self.need_class(value);
            }
            for position in value.range() {
                let atom = self.memory[position];
                if (is_wanted || atom.library().is_some())
                    && self.resolves_calls(&atom)
                    && let Some(fact) = self.fact_of(atom, Detail::Names, 0)
                {
                    self.publish(Subject::Parameter(callee, index), fact);
                }
            }
        }
    }

    /// Whether knowing this of an argument helps the callee. Plain functions do not: their calls are deferred.
    fn resolves_calls(&self, atom: &Atom) -> bool {
        let declared_suffices = self.module.semantics.static_types;
        let is_behaviour = |atom: &Atom| {
            matches!(atom.kind, Kind::Function(_) | Kind::Instance(_))
                || atom.library().is_some_and(|node| node != Node::UNKNOWN)
        };
        match atom.kind {
            Kind::Library(node) => {
                node != Node::UNKNOWN && !(declared_suffices && atom.marks.has(marks::DECLARED))
            }
            _ if declared_suffices => false,
            Kind::Instance(_) | Kind::Namespace(_) | Kind::Shared(_) => true,
            Kind::Function(func) => self.link.function(func).kind == FunctionKind::Class,
            Kind::Object(object) => {
                self.is_collection_at(object)
                    && self
                        .written_fields(object)
                        .iter()
                        .any(|&(_, field)| self.any(field, is_behaviour))
            }
            _ => false,
        }
    }

    fn holds_source(&self, object: Location) -> bool {
        self.written_fields(object)
            .iter()
            .any(|&(_, field)| self.any(field, |atom| matches!(atom.kind, Kind::Source(_))))
    }

    fn is_collection_at(&self, object: Location) -> bool {
        [Key::Keys, Key::Length]
            .into_iter()
            .any(|key| self.memory.written(object, key, &self.state).is_some())
    }

    /// Remembers a write that other functions can see through the object's class or sharing.
    pub fn note_store(&mut self, object: Value, key: Key, value: Value) {
        let atoms = self.memory.get(object);
        let holder = atoms.iter().find_map(Atom::reference);
        let root = holder.map(|holder| self.memory.locations[holder]);
        let is_lasting = root.is_none_or(|path| match path.root {
            Root::Receiver => path.depth == 0,
            Root::Cell(cell) => self.link.is_global(cell),
            _ => false,
        });
        let location = holder.and_then(|holder| self.memory.locations.find_child(holder, key));
        let is_setting = self.holds_settings(object, key);
        for atom in atoms {
            let (owner, detail) = match atom.kind {
                Kind::Instance(class) if matches!(key, Key::Name(_)) => {
                    (Owner::Instance(class), Detail::Names)
                }
                Kind::Function(func) => (Owner::Static(func), Detail::Constants),
                Kind::Shared(allocation) if key != Key::Length => {
                    (Owner::Shared(allocation), Detail::Names)
                }
                Kind::Library(node) if matches!(key, Key::Name(_)) => {
                    match self.models.keeper(node) {
                        Some(keeper) => (Owner::Library(keeper), Detail::Sources),
                        None => continue,
                    }
                }
                _ => continue,
            };
            // A structure's type is shared by too many objects to say what one of them holds.
            let is_structure = self.models.has_buffers
                && matches!(owner, Owner::Instance(_))
                && root.is_none_or(|path| path.root != Root::Receiver);
            let is_lasting = is_lasting && !is_structure;
            // A record that is out of view is one of many, where a service is the only one.
            let is_lasting = is_lasting && (holder.is_some() || !self.is_record_class(owner));
            let detail = if is_lasting { Detail::Sources } else { detail };
            let detail =
                if is_setting && detail == Detail::Sources { Detail::Settings } else { detail };
            self.outbox.stores.push(Store { owner, key, location, value, detail });
        }
    }

    fn is_record_class(&self, owner: Owner) -> bool {
        matches!(owner, Owner::Instance(class) if !self.link.function(class).fields.is_empty())
    }

    /// Whether the write changes the program's settings: a field of a class so named, or any number
    /// of fields of a variable or field so named.
    fn holds_settings(&self, object: Value, key: Key) -> bool {
        self.any(object, |atom| {
            let name = match (atom.kind, atom.input().map(|input| self.memory.locations[input])) {
                (Kind::Instance(class), _) => self.link.function(class).name,
                _ if key != Key::Any => return false,
                (_, Some(Path { parent: Some((_, Key::Name(field))), .. })) => field,
                (_, Some(Path { root: Root::Cell(cell), .. })) => self.link.variable(cell).name,
                _ => return false,
            };
            SETTINGS.is_match(&name)
        })
    }

    pub fn publish_exit_state(&mut self) {
        self.state = self
            .exits
            .returned
            .clone()
            .or_else(|| self.exits.abandoned.clone())
            .unwrap_or_else(|| std::mem::take(&mut self.state));
        for location in self.memory.locations.all() {
            let (path, value) = (self.memory.locations[location], self.state.slots.get(location));
            let Root::Cell(cell) = path.root else { continue };
            if path.depth > 0 || value == Value::UNSET || value == path.initial {
                continue;
            }
            let detail = match (self.link.is_global(cell), self.link.is_stable(cell)) {
                (true, true) => Detail::Everything,

                (true, false) => Detail::Sources,
                (false, _) => Detail::Constants,
            };
            let value = self.memory.refine(value, &self.state.proofs);
            for atom in self
                .memory
                .atoms(value)
                .into_iter()
                .filter(|atom| atom.kind != Kind::Input(location))
            {
                let fact = match atom.kind {
                    Kind::Constant(_) | Kind::Library(Node::UNKNOWN) => Some(portable(atom)),
                    _ => self.fact_of(atom, detail, 0),
                };
                self.publish(Subject::Cell(cell), fact.unwrap_or(Fact::new(Kind::Opaque)));
            }
            if detail == Detail::Everything {
                self.publish_tables(value);
            }
        }
        for store in std::mem::take(&mut self.outbox.stores) {
            let last = store
                .location
                .map(|location| self.state.slots.get(location))
                .filter(|&last| last != Value::UNSET);
            self.publish_field(
                store.owner,
                store.key,
                last.unwrap_or(store.value),
                store.detail,
                0,
            );
        }
    }

    /// Top-level code fills a global object's tables, as with a router's, and its methods read them.
    fn publish_tables(&mut self, global: Value) {
        let class = self.memory.get(global).iter().find_map(|atom| match atom.kind {
            Kind::Instance(class) => Some(class),
            _ => None,
        });
        let Some((class, object)) = class.zip(self.sole_object(global)) else { return };
        for (key, field) in self.written_fields(object) {
            let table = self.sole_object(field).filter(|&table| self.is_collection_at(table));
            let entries = table.map(|table| self.written_fields(table)).unwrap_or_default();
            let is_used = |atom: &Atom| matches!(atom.kind, Kind::Function(_) | Kind::Object(_));
            if entries.iter().any(|&(_, entry)| self.any(entry, is_used)) {
                self.publish_field(Owner::Instance(class), key, field, Detail::Names, 0);
            }
        }
    }

    fn publish_field(
        &mut self,
        owner: Owner,
        key: Key,
        value: Value,
        detail: Detail,
        nesting: u32,
    ) {
        let value = self.memory.refine(value, &self.state.proofs);
        let is_instance = matches!(owner, Owner::Instance(_) | Owner::Library(_));
        for index in value.range() {
            let atom = self.memory[index];
            // A record's field that is declared as a library's class holds none of the project's.
            if atom.library() == Some(Node::UNKNOWN)
                && atom.marks.has(marks::DECLARED)
                && self.is_record_class(owner)
            {
                self.publish(Subject::Field(owner, key), portable(atom));
            }
            // Of an instance's constants, only text says anything useful: a base address, a pattern.
            let is_noise = is_instance
                && matches!(
                    atom.kind,
                    Kind::Constant(Constant::Null | Constant::Integer(_) | Constant::Boolean(_))
                );
            let Some(fact) = self.fact_of(atom, detail, nesting + 1).filter(|_| !is_noise) else {
                continue;
            };
            if !is_instance && !matches!(fact.kind, Kind::Constant(_) | Kind::Text(_)) {
                self.publish(Subject::Fields(owner), fact.clone());
            }
            self.publish(Subject::Field(owner, key), fact);
        }
        self.publish_receiver(value, owner);
    }

    /// A plain function that is stored in an object is called with it as the receiver.
    fn publish_receiver(&mut self, member: Value, owner: Owner) {
        let kind = match owner {
            Owner::Instance(class) => Kind::Instance(class),
            Owner::Static(func) => Kind::Function(func),
            Owner::Shared(allocation) => Kind::Shared(allocation),
            Owner::Library(node) => Kind::Library(node),
        };
        for index in member.range() {
            let atom = self.memory[index];
            if let Kind::Function(func) = atom.kind
                && self.link.function(func).class.is_none()
                && self.link.function(func).receiver.is_some()
            {
                self.publish(Subject::Parameter(func, RECEIVER), Fact::new(kind));
            }
        }
    }

    /// The atom as others can understand it, publishing an object's fields on the way.
    fn fact_of(&mut self, atom: Atom, detail: Detail, nesting: u32) -> Option<Fact> {
        match atom.kind {
            Kind::Library(Node::UNKNOWN) => None,
            // A declaration fixes a size. A pointer that is once aimed at a buffer does not.
            Kind::Library(Node::BUFFER) if !self.is_top_level() && nesting > 0 => None,
            Kind::Library(Node::BUFFER) if !self.is_top_level() && detail > Detail::Names => None,
            // A typed field that holds named functions is a table, any of which may be called.
            Kind::Function(func)
                if self.module.semantics.static_types
                    && !self.models.has_buffers
                    && self.link.function(func).kind == FunctionKind::Plain
                    && !self.link.is_closure(func) =>
            {
                Some(portable(atom.flagged(marks::STATIC)))
            }
            Kind::Function(_)
            | Kind::Instance(_)
            | Kind::Namespace(_)
            | Kind::Library(_)
            | Kind::Shared(_) => Some(portable(atom)),
            Kind::Constant(_) | Kind::Text(_) if detail >= Detail::Constants => {
                Some(portable(atom))
            }
            Kind::Source(_)
                if detail >= Detail::Settings && !self.models.is_harmless(atom.marks) =>
            {
                let atom = match detail {
                    Detail::Everything => atom,
                    Detail::Settings => atom.doubted(Doubt::Entire),
                    _ => atom.doubted(Doubt::Marked),
                };
                let trace = self.memory.traces.share(atom.trace).filter(|_| self.follows(&atom))?;
                Some(Fact { trace: Some(trace), ..portable(atom) })
            }
            Kind::Object(object)
                if nesting < MAX_NESTING
                    && (detail == Detail::Everything && nesting == 0
                        || self.is_collection_at(object)
                        || self.holds_source(object)) =>
            {
                let Root::Fresh(key) = self.memory.locations[object].root else { return None };
                let allocation = Allocation { function: self.func, key };
                if self.outbox.objects.insert((object, detail)) {
                    for (key, field) in self
                        .written_fields(object)
                        .into_iter()
                        .filter(|&(key, _)| key != Key::Length)
                    {
                        self.publish_field(Owner::Shared(allocation), key, field, detail, nesting);
                    }
                }
                Some(Fact::new(Kind::Shared(allocation)))
            }
            _ => None,
        }
    }
}

fn portable(atom: Atom) -> Fact {
    let keeps_doubt = if atom.constant().is_some() { 0 } else { marks::UNSURE };
    let flags = atom.marks.flags & !(marks::HINT | marks::ATTACHED | marks::ASSUMED | keeps_doubt);
    Fact { marks: Marks { flags, ..atom.marks }, ..Fact::new(atom.kind) }
}
