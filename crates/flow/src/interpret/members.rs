//! Finds the members that a value has through its class, module or library name.

use sluice_ir::{FunctionKind, Name};
use smallvec::SmallVec;

use super::Run;
use super::overloads::MAX_OVERLOADS;
use crate::domain::location::Key;
use crate::domain::marks;
use crate::domain::value::{Atom, Atoms, Kind, Value};
use crate::facts::{Owner, Subject};
use crate::link::{Func, Member};
use crate::model::Node;

/// Classes visited for one lookup, up or down a hierarchy.
const MAX_CLASSES: usize = 48;
/// What models, and the declared fields of a class, call the elements of an iterable.
const ELEMENT: &str = "[]";
const MAX_MIXED_CLASSES: usize = 2;
/// No value holds more of one class's methods than this.
const MAX_KEPT_OVERLOADS: usize = 64;
/// A method with more overrides than this is treated as unknown.
pub const MAX_OVERRIDES: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Read,
    Call,
}

struct Lookup {
    key: Key,
    purpose: Purpose,
    found: Atoms,
    visited: SmallVec<[Func; 8]>,
    /// The answer may differ next time, as a static field's value does.
    varies: bool,
}

impl Lookup {
    fn new(key: Key, purpose: Purpose) -> Self {
        Self { key, purpose, found: Atoms::default(), visited: SmallVec::new(), varies: false }
    }
}

impl Run<'_> {
    /// The member `key` of whatever the value's classes and names say that it is.
    pub fn member(&mut self, value: Value, key: Key, purpose: Purpose) -> Value {
        let mut lookup = Lookup::new(key, purpose);
        for index in value.range() {
            let atom = self.memory[index];
            if let Kind::Instance(class) = atom.kind {
                let member =
                    self.instance_member(class, atom.marks.has(marks::DECLARED), key, purpose);
                lookup.found.add_all(self.memory.get(member));
            } else {
                lookup.visited.clear();
                self.look_in(atom, &mut lookup);
            }
        }
        // A library's own source, when it is part of the project, yields to its model.
        let is_modelled = |atom: &Atom| {
            atom.marks.has(marks::STATIC)
                && atom.library().is_some_and(|node| !self.models.names.entries(node).is_empty())
        };
        if lookup.found.len() > 1
            && lookup.found.iter().any(is_modelled)
            && self.any(value, |atom| atom.library().is_some())
        {
            lookup.found.0.retain(|atom| !matches!(atom.kind, Kind::Function(func) if self.link.function(func).kind != FunctionKind::Class));
        }
        self.memory.make(&lookup.found)
    }

    fn instance_member(
        &mut self,
        class: Func,
        or_subclass: bool,
        key: Key,
        purpose: Purpose,
    ) -> Value {
        if let Some(&known) = self.member_cache.get(&(class, or_subclass, key, purpose)) {
            return known;
        }
        let mut lookup = Lookup::new(key, purpose);
        self.look_in_class(class, true, &mut lookup);
        if let Key::Name(name) = key
            && or_subclass
            && (purpose == Purpose::Call || !self.module.semantics.overloading)
        {
            self.add_overrides(class, name, &mut lookup.found);
        }
        // A mixin gets the rest of its members from whatever it is mixed with.
        if or_subclass
            && lookup.found.is_empty()
            && !self.module.semantics.static_types
            && self.facts(Subject::Bases(class)).is_empty()
        {
            for subclass in self.facts(Subject::Subclasses(class)).iter().take(MAX_MIXED_CLASSES) {
                if let Kind::Function(subclass) = subclass.kind {
                    self.look_in_bases(subclass, true, &mut lookup);
                }
            }
        }
        let member = self.memory.make(&lookup.found);
        if !lookup.varies {
            self.member_cache.insert((class, or_subclass, key, purpose), member);
        }
        member
    }

    /// A member of the receiver's class or of a class that this code is nested in.
    pub fn inherited_member(&mut self, receiver: Value, name: Name, purpose: Purpose) -> Value {
        if purpose == Purpose::Call {
            let member = self.member(receiver, Key::Name(name), purpose);
            if !member.is_empty() {
                return member;
            }
        }
        let link = self.link;
        let classes = link.enclosing(self.func).flat_map(|func| {
            std::iter::successors(link.class_of(func), |&class| link.class_of(class))
        });
        for class in classes {
            let instance = self.value_of(Kind::Instance(class));
            let member = self.member(instance, Key::Name(name), purpose);
            // A wildcard in a library base matches every name, which is no reason to stop looking.
            if self.any(member, |atom| {
                purpose == Purpose::Call || atom.library().is_none() || atom.marks.has(marks::HINT)
            }) {
                return member;
            }
        }
        Value::EMPTY
    }

    /// A member of the bases of `class`.
    pub fn base_member(&mut self, class: Func, name: Name) -> Value {
        let mut lookup = Lookup::new(Key::Name(name), Purpose::Call);
        self.look_in_bases(class, true, &mut lookup);
        self.memory.make(&lookup.found)
    }

    /// Returns whether the member is defined there, so that later bases need not be searched.
    fn look_in(&mut self, atom: Atom, lookup: &mut Lookup) -> bool {
        match (atom.kind, lookup.key) {
            (Kind::Instance(class), _) => self.look_in_class(class, true, lookup),
            (Kind::Function(class), _) => self.look_in_class(class, false, lookup),
            (Kind::Shared(allocation), _) => self.look_in_facts(Owner::Shared(allocation), lookup),
            (Kind::Namespace(namespace), Key::Name(name)) => {
                let member = self.namespace_member(namespace, name);
                lookup.found.add_all(self.memory.get(member));
                !member.is_empty()
            }
            (Kind::Library(node), key) => {
                let member = match key {
                    Key::Name(name) => self.models.names.member(node, name),
                    Key::Element => self.models.names.member(node, ELEMENT.into()),
                    _ => self.models.names.prefixed_member(node, "").or_else(|| {
                        let names = &self.models.names;
                        names.member(node, ELEMENT.into()).filter(|_| key != Key::Keys)
                    }),
                };
                // Where any field is input, only a caller that knows its object can say so.
                let is_supposed = atom.marks.flags & (marks::HINT | marks::DECLARED) == marks::HINT;
                // And a field that the project fills itself is its own.
                let is_doubted =
                    is_supposed || (!lookup.visited.is_empty() && !lookup.found.is_empty());
                let member = member.filter(|&it| !(is_doubted && self.models.is_any_input(it)));
                if let Some(keeper) = (member.is_none() && matches!(key, Key::Name(_)))
                    .then(|| self.models.keeper(node))
                    .flatten()
                {
                    let facts = self.facts(Subject::Field(Owner::Library(keeper), key));
                    self.add_hints(facts, marks::UNSURE, &mut lookup.found);
                }
                let flags = atom.marks.flags & marks::STATIC;
                member
                    .map(|member| lookup.found.add(Atom::new(Kind::Library(member)).flagged(flags)))
                    .is_some()
            }
            _ => false,
        }
    }

    fn look_in_class(&mut self, class: Func, instance: bool, lookup: &mut Lookup) -> bool {
        if lookup.visited.contains(&class) || lookup.visited.len() >= MAX_CLASSES {
            return false;
        }
        lookup.visited.push(class);
        let overloading = self.module.semantics.overloading;
        let mut defined = false;
        let declared =
            if let Key::Name(name) = lookup.key { self.link.members(class, name) } else { &[] };
        let is_call = overloading && lookup.purpose == Purpose::Call;
        let exact = is_call.then(|| self.exact_overloads(declared)).flatten();
        lookup.varies |= is_call && declared.len() > MAX_OVERLOADS;
        // Only what a subclass gave can override.
        let inherited = lookup.found.len();
        let mut kept = 0;
        for &member in exact.as_deref().unwrap_or(declared) {
            match member {
                Member::Method(method) if !overloading || lookup.purpose == Purpose::Call => {
                    let function = self.link.function(method);
                    if kept < MAX_KEPT_OVERLOADS
                        && !(overloading && self.is_overridden(method, &lookup.found[..inherited]))
                    {
                        kept += 1;
                        lookup.found.add(Atom::new(Kind::Function(method)));
                    }
                    defined |= !overloading && !function.is_abstract;
                }
                Member::Static(cell) if !overloading || lookup.purpose == Purpose::Read => {
                    lookup.varies = true;
                    let value = self.load_cell(cell);
                    let value = if instance && !self.link.variable(cell).sealed {
                        self.memory.unsure(value)
                    } else {
                        value
                    };
                    lookup.found.add_all(self.memory.get(value));
                    defined |= overloading || !instance;
                }
                _ => {}
            }
        }
        let may_be_assigned =
            !matches!(lookup.key, Key::Name(name) if !self.link.is_assigned(name));
        if !defined && may_be_assigned && !(overloading && lookup.purpose == Purpose::Call) {
            defined = instance && self.look_in_facts(Owner::Instance(class), lookup);
            defined = defined
                || (!overloading
                    && declared.is_empty()
                    && self.look_in_facts(Owner::Static(class), lookup));
        }
        defined || self.look_in_bases(class, instance, lookup)
    }

    fn is_overridden(&self, method: Func, found: &[Atom]) -> bool {
        let signature = |func| self.link.function(func).parameters.len();
        let overrides = |other| {
            self.link.class_of(other) != self.link.class_of(method)
                && signature(other) == signature(method)
        };
        found.iter().any(|atom| matches!(atom.kind, Kind::Function(other) if overrides(other) && !self.link.function(other).is_abstract))
    }

    fn look_in_bases(&mut self, class: Func, instance: bool, lookup: &mut Lookup) -> bool {
        self.facts(Subject::Bases(class)).iter().any(|base| match base.kind {
            Kind::Function(base) => self.look_in_class(base, instance, lookup),
            // What the project defines in full, a library base does not.
            Kind::Library(_) if lookup.found.iter().any(|atom| matches!(atom.kind, Kind::Function(func) if !self.link.function(func).is_abstract)) => false,
            kind => self.look_in(Atom::new(kind), lookup),
        })
    }

    fn look_in_facts(&mut self, owner: Owner, lookup: &mut Lookup) -> bool {
        let subjects = match lookup.key {
            Key::Any | Key::Element | Key::Index(_) if matches!(owner, Owner::Instance(_)) => {
                [Some(Subject::Field(owner, Key::Name(ELEMENT.into()))), None]
            }
            Key::Name(_) | Key::Index(_)
                if lookup.purpose == Purpose::Read && !matches!(owner, Owner::Instance(_)) =>
            {
                [Some(Subject::Field(owner, lookup.key)), Some(Subject::Field(owner, Key::Any))]
            }
            Key::Any | Key::Element if !matches!(owner, Owner::Instance(_)) => {
                [Some(Subject::Fields(owner)), None]
            }
            key => [Some(Subject::Field(owner, key)), None],
        };
        let Some(facts) = subjects
            .into_iter()
            .flatten()
            .map(|subject| self.facts(subject))
            .find(|facts| !facts.is_empty())
        else {
            return false;
        };
        self.add_hints(facts, marks::HINT | marks::UNSURE, &mut lookup.found);
        facts.iter().any(|fact| matches!(fact.kind, Kind::Function(_)))
    }

    fn add_overrides(&mut self, class: Func, name: Name, found: &mut Atoms) {
        if self
            .link
            .methods_named(name)
            .iter()
            .take(3)
            .all(|&method| found.iter().any(|atom| atom.kind == Kind::Function(method)))
        {
            return;
        }
        let (mut classes, mut overrides, mut next) = (vec![class], Atoms::default(), 0);
        while let Some(&class) = classes.get(next).filter(|_| next < MAX_CLASSES) {
            next += 1;
            for fact in self.facts(Subject::Subclasses(class)) {
                let Kind::Function(subclass) = fact.kind else { continue };
                classes.push(subclass);
                for member in self.link.members(subclass, name) {
                    if let &Member::Method(method) = member {
                        overrides.add(Atom::new(Kind::Function(method)));
                    }
                }
            }
        }
        if overrides.len() <= MAX_OVERRIDES {
            found.add_all(&overrides);
        }
    }

    /// `class` and the project classes that it inherits from, nearest first, and its library bases.
    pub fn lineage(&mut self, class: Func) -> (SmallVec<[Func; 4]>, SmallVec<[Node; 2]>) {
        let (mut classes, mut libraries, mut next) =
            (SmallVec::<[Func; 4]>::from_slice(&[class]), SmallVec::new(), 0);
        while let Some(&class) = classes.get(next).filter(|_| next < MAX_CLASSES) {
            next += 1;
            for base in self.facts(Subject::Bases(class)) {
                match base.kind {
                    Kind::Function(base) | Kind::Instance(base) if !classes.contains(&base) => {
                        classes.push(base)
                    }
                    Kind::Library(node) => libraries.push(node),
                    _ => {}
                }
            }
        }
        (classes, libraries)
    }

    pub fn prototype(&mut self, class: Value) -> Value {
        self.memory.rewrite(class, |atom| match atom.kind {
            Kind::Function(class) => Some(Atom::new(Kind::Instance(class))),
            Kind::Input(_) | Kind::Shared(_) | Kind::Namespace(_) => Some(Atom::OPAQUE),
            _ => None,
        })
    }
}
