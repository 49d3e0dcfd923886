//! A value is a small set of atoms: the things that it may be, and the taint that it may hold.

use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};
use sluice_ir::{Constant, InstructionId, Name, NamespaceId};
use smallvec::SmallVec;

use super::location::Location;
use super::marks::{Doubt, Marks};
use super::trace::TraceId;
use crate::link::Func;
use crate::model::{HandlerId, Node, SourceKind};
use crate::text::shape::Shape;

pub const MAX_CONSTANTS: usize = 4;

#[derive(Clone, Copy, Debug, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// Something unknown that holds no input.
    Opaque,
    Constant(Constant),
    /// A string that is not constant.
    Text(Shape),
    /// An object made during this call.
    Object(Location),
    /// Whatever the caller has at that location.
    Input(Location),
    /// Text computed from anything that the caller has at or below that location.
    Derived(Location),
    Source(Origin),
    Function(Func),
    /// An instance of that class or constructor function, or its prototype.
    Instance(Func),
    /// An object made elsewhere, whose fields are in the facts.
    Shared(Allocation),
    Namespace(#[serde(with = "crate::memo::namespace")] NamespaceId),
    Library(Node),
    /// A boolean that proves something; an index into the tests.
    Test(u32),
    /// A position or type name that proves something once it is compared.
    Query(InstructionId),
    /// A function that stores its argument in that object, as a promise's `resolve` does.
    Collector(Location),
    /// Only in facts: a framework calls the function this way.
    Role(HandlerId),
}

impl Kind {
    /// The payload, or enough of it to tell most kinds of one sort apart.
    #[inline(always)]
    fn number(&self) -> u32 {
        match *self {
            Self::Object(location)
            | Self::Input(location)
            | Self::Derived(location)
            | Self::Collector(location) => location.0,
            Self::Function(func) | Self::Instance(func) => func.0,
            Self::Source(origin) => origin.offset,
            Self::Shared(allocation) => allocation.key,
            Self::Namespace(namespace) => namespace.0,
            Self::Library(node) => node.0,
            Self::Test(index) => index,
            Self::Query(at) => at.0,
            Self::Role(handler) => handler.0,
            Self::Opaque | Self::Constant(_) | Self::Text(_) => 0,
        }
    }
}

/// Written out because it is the engine's innermost operation, and the derived one is not inlined.
impl PartialEq for Kind {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
            && self.number() == other.number()
            && match (self, other) {
                (Self::Constant(one), Self::Constant(other)) => one == other,
                (Self::Text(one), Self::Text(other)) => one == other,
                (Self::Source(one), Self::Source(other)) => one == other,
                (Self::Shared(one), Self::Shared(other)) => one == other,
                _ => true,
            }
    }
}

impl Hash for Kind {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (std::mem::discriminant(self), self.number()).hash(hasher);
        match self {
            Self::Constant(constant) => constant.hash(hasher),
            Self::Text(shape) => shape.hash(hasher),
            Self::Source(origin) => origin.function.hash(hasher),
            _ => {}
        }
    }
}

/// The place where input enters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    pub kind: SourceKind,
    pub function: Func,
    /// From the start of the function.
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Allocation {
    pub function: Func,
    pub key: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Atom {
    pub kind: Kind,
    pub marks: Marks,
    /// Equal for atoms that stand for the same run-time value, so that a check on one covers all.
    pub identity: u32,
    pub trace: TraceId,
}

impl Atom {
    pub const OPAQUE: Self = Self::new(Kind::Opaque);
    pub const MISSING: Self =
        Self::new(Kind::Constant(Constant::Null)).flagged(super::marks::UNSURE);

    pub const fn new(kind: Kind) -> Self {
        Self { kind, marks: Marks::NONE, identity: 0, trace: TraceId::NONE }
    }

    pub const fn flagged(mut self, flags: u64) -> Self {
        self.marks.flags |= flags;
        self
    }

    /// The atom as a value of its own, which checks on the original do not cover.
    pub fn renamed(self, salt: impl Hash) -> Self {
        Self { identity: super::digest((self.identity, salt)), ..self }
    }

    pub fn doubted(self, doubt: Doubt) -> Self {
        Self { marks: self.marks.then(doubt.into()), ..self }
    }

    /// The atom once a limit has merged it with its neighbours.
    pub fn blurred(self) -> Self {
        self.doubted(Doubt::Marked).flagged(super::marks::ALTERED)
    }

    pub fn is_taint(&self) -> bool {
        matches!(self.kind, Kind::Input(_) | Kind::Derived(_) | Kind::Source(_))
    }

    pub fn is_test(&self) -> bool {
        matches!(self.kind, Kind::Test(_))
    }

    pub fn may_hold_taint(&self) -> bool {
        self.is_taint() || matches!(self.kind, Kind::Object(_) | Kind::Shared(_))
    }

    /// The location whose fields this atom refers to.
    pub fn reference(&self) -> Option<Location> {
        match self.kind {
            Kind::Object(location) | Kind::Input(location) => Some(location),
            _ => None,
        }
    }

    /// The caller's location that this taint stands for.
    pub fn input(&self) -> Option<Location> {
        match self.kind {
            Kind::Input(location) | Kind::Derived(location) => Some(location),
            _ => None,
        }
    }

    pub fn constant(&self) -> Option<Constant> {
        match self.kind {
            Kind::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<Name> {
        match self.kind {
            Kind::Constant(Constant::Text(text)) => Some(text),
            _ => None,
        }
    }

    pub fn library(&self) -> Option<Node> {
        match self.kind {
            Kind::Library(node) => Some(node),
            _ => None,
        }
    }

    pub fn is_source(&self, kind: SourceKind) -> bool {
        matches!(self.kind, Kind::Source(origin) if origin.kind == kind)
    }

    /// Widens this atom to cover `other`, of the same kind. Returns whether it knows less now.
    pub fn absorb(&mut self, other: &Atom) -> bool {
        if (self.marks, self.identity, self.trace) == (other.marks, other.identity, other.trace) {
            return false;
        }
        let marks = self.marks.merge(other.marks);
        // The trace shown should be of the path on which the text is least checked.
        if (other.marks.strength(), other.trace.length())
            < (self.marks.strength(), self.trace.length())
        {
            self.trace = other.trace;
        }
        if self.identity != other.identity {
            self.identity = self.identity.wrapping_add(other.identity);
        }
        std::mem::replace(&mut self.marks, marks) != marks
    }
}

/// Whether a set can take this new atom. A second integer is most likely a counter, which would never settle.
pub fn has_room(atoms: &[Atom], atom: &Atom) -> bool {
    let Some(constant) = atom.constant() else { return true };
    let is_integer = |constant| matches!(constant, Constant::Integer(_));
    let mut constants = atoms.iter().filter_map(Atom::constant);
    constants.clone().count() < MAX_CONSTANTS
        && !(is_integer(constant) && constants.any(is_integer))
}

/// A set of atoms under construction, with one atom of each kind.
#[derive(Clone, Debug, Default)]
pub struct Atoms(pub SmallVec<[Atom; 6]>);

impl Atoms {
    /// Returns whether the set grew or lost a mark.
    pub fn add(&mut self, atom: Atom) -> bool {
        if let Some(known) = self.0.iter_mut().find(|known| known.kind == atom.kind) {
            return known.absorb(&atom);
        }
        if !has_room(self, &atom) {
            return self.add(Atom::OPAQUE);
        }
        self.0.push(atom);
        true
    }

    /// Adds atoms that are a set themselves.
    pub fn add_all(&mut self, atoms: &[Atom]) -> bool {
        if self.is_empty() {
            self.0.extend_from_slice(atoms);
            return !atoms.is_empty();
        }
        atoms.iter().fold(false, |changed, &atom| self.add(atom) | changed)
    }
}

impl std::ops::Deref for Atoms {
    type Target = [Atom];

    fn deref(&self) -> &[Atom] {
        &self.0
    }
}

impl IntoIterator for Atoms {
    type Item = Atom;
    type IntoIter = smallvec::IntoIter<[Atom; 6]>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl FromIterator<Atom> for Atoms {
    fn from_iter<I: IntoIterator<Item = Atom>>(atoms: I) -> Self {
        let mut set = Self::default();
        for atom in atoms {
            set.add(atom);
        }
        set
    }
}

/// A run of atoms in an arena: the analysis's own, or a summary's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Value {
    start: u32,
    length: u32,
}

impl Value {
    pub const EMPTY: Self = Self { start: 0, length: 0 };
    /// Every analysis's arena starts with this atom.
    pub const OPAQUE: Self = Self { start: 0, length: 1 };
    /// In a state: the location has not been written.
    pub const UNSET: Self = Self { start: u32::MAX, length: 0 };

    pub fn store(arena: &mut Vec<Atom>, atoms: &[Atom]) -> Self {
        arena.extend_from_slice(atoms);
        Self::since(arena.len() - atoms.len(), arena)
    }

    /// The atoms that were added to `arena` from `start` on.
    pub fn since(start: usize, arena: &[Atom]) -> Self {
        if start == arena.len() {
            Self::EMPTY
        } else {
            Self { start: start as u32, length: (arena.len() - start) as u32 }
        }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        if self.is_empty() {
            0..0
        } else {
            self.start as usize..(self.start + self.length) as usize
        }
    }

    pub fn of(self, arena: &[Atom]) -> &[Atom] {
        &arena[self.range()]
    }

    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    pub fn or(self, other: Self) -> Self {
        if self.is_empty() { other } else { self }
    }
}
