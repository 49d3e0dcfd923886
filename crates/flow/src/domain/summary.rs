//! What calling a function does, in terms of its inputs.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sluice_ir::Name;
use smallvec::SmallVec;

use super::location::{Key, Location, Root};
use super::marks::Marks;
use super::state::{Proofs, Test};
use super::trace::Trace;
use super::value::{Atom, Kind, Origin, Value};
use crate::Site;
use crate::model::{Node, Reading, RuleId, SourceKind};
use crate::text::backtracking::Search;

/// Its values, locations and traces index its own tables.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    pub atoms: Vec<Atom>,
    pub locations: Vec<Place>,
    pub traces: Vec<Arc<Trace>>,

    /// `None` if the function always throws.
    pub result: Option<Value>,
    /// What the result, or one field of it, proves by being true or false.
    pub test: Option<(Option<Key>, Test)>,
    pub thrown: Value,
    /// Writes to what the caller can reach: arguments' fields and shared variables.
    pub writes: Vec<(Location, Value)>,
    pub sinks: Vec<SinkEffect>,
    pub calls: Vec<DeferredCall>,
    /// Library objects that the function changes the name of.
    pub renames: Vec<(Location, Node)>,
    /// What holds of the arguments once the function has returned.
    pub proofs: Proofs,
    /// Where it tests its arguments, whether or not that proves anything.
    pub checks: Vec<(Location, Site)>,
    pub needs: Needs,
    /// The sources that are there only if one of these parameters is a library's object.
    pub supposed: Vec<(Origin, u64)>,
}

/// Sets of parameters, as bits, by what the function needs to know of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Needs {
    /// Its class, to resolve a call.
    pub class: u64,
    /// Its constant value, to decide a branch or a key.
    pub constant: u64,
    /// Its constant value, to decide whether a call is a flaw in itself.
    pub setting: u64,
    /// Nothing, if the caller keeps to its declaration, which allows no text.
    pub no_text: u64,
}

pub fn parameter_bit(index: u32) -> u64 {
    1 << index.min(u64::BITS - 1)
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Place {
    Root(Root),
    Child(Location, Key),
    /// An object that the function makes, with its fields.
    Object(Vec<(Key, Value)>),
}

/// An input that reaches a sink.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SinkEffect {
    pub sink: Sink,
    pub atom: Atom,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sink {
    pub rule: RuleId,
    pub reading: Reading,
    pub site: Site,
    /// The place to fix: the innermost call that was given built text. Unset while every
    /// function on the way has only passed its argument on.
    pub anchor: Option<Site>,
    /// Set when the sink is a buffer, which only what is too long for it breaks.
    pub room: Option<Room>,
    /// Set when the sink is a pattern that backtracks. Only long text is slow, so it has a room too.
    pub search: Option<Search>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Room {
    /// The buffer's length class.
    pub size: u8,
    /// The value says how much is copied; it is not the text itself.
    pub is_count: bool,
}

impl Sink {
    /// The same sink, for an input that has been turned into text as a whole.
    pub fn deep(self) -> Self {
        if matches!(self.reading, Reading::Structure | Reading::Options) {
            self
        } else {
            Self { reading: Reading::Deep, ..self }
        }
    }
}

/// A call of a function that the caller supplies.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeferredCall {
    pub callee: Value,
    /// Set when the callee is the receiver of this method.
    pub method: Option<Name>,
    pub arguments: Arguments,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Arguments {
    pub receiver: Value,
    pub positional: SmallVec<[Value; 4]>,
    pub keywords: Vec<(Name, Value)>,
    /// A list of unknown length whose items follow the positional arguments.
    pub spread: Value,
    /// A map of more keyword arguments.
    pub keyword_spread: Value,
}

impl Arguments {
    pub fn new(receiver: Value, positional: &[Value]) -> Self {
        Self { receiver, positional: SmallVec::from_slice(positional), ..Self::default() }
    }

    /// Every argument but the receiver.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let spreads =
            [self.spread, self.keyword_spread].into_iter().filter(|value| !value.is_empty());
        self.positional
            .iter()
            .copied()
            .chain(self.keywords.iter().map(|&(_, value)| value))
            .chain(spreads)
    }

    pub fn map(&self, mut change: impl FnMut(Value) -> Value) -> Self {
        Self {
            receiver: change(self.receiver),
            positional: self.positional.iter().map(|&value| change(value)).collect(),
            keywords: self.keywords.iter().map(|&(name, value)| (name, change(value))).collect(),
            spread: change(self.spread),
            keyword_spread: change(self.keyword_spread),
        }
    }
}

/// One thing that a function does, told so coarsely that only finitely many can occur.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Effect {
    Returns(Option<Carried>, Marks),
    Writes(Carried, Option<Carried>),
    /// In a field of a new object, or an argument of a deferred call.
    Holds(Carried),
    /// The site is left out for a doubtful flow.
    Reaches(RuleId, Carried, Option<Site>),
    Outline {
        returns: bool,
        tests: bool,
        defers: bool,
        needs: Needs,
    },
    /// The parameters that reach the result, and those that reach a sink, so that losing one counts.
    Spreads(u64, u64),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Carried {
    /// With the outermost field, for a flow without doubt.
    Input(Root, Option<Key>),
    Source(SourceKind),
    Library(Node),
}

impl Effect {
    /// Whether it is a plain part of a flow. The others mostly move one object's state to another.
    pub fn is_plain(&self) -> bool {
        matches!(
            self,
            Self::Returns(Some(Carried::Source(_) | Carried::Input(Root::Parameter(_), _)), _)
                | Self::Writes(_, Some(Carried::Source(_)))
                | Self::Holds(Carried::Source(_))
                | Self::Reaches(_, Carried::Input(Root::Parameter(_), _), Some(_))
                | Self::Outline { .. }
        )
    }
}

impl Summary {
    /// Numbers the identities in order of appearance. Only their equality means anything, and as
    /// digests of addresses they would differ from one process to the next.
    pub fn renumber(&mut self) {
        let mut seen = SmallVec::<[u32; 32]>::new();
        let in_sinks = self.sinks.iter_mut().map(|effect| &mut effect.atom);
        let atoms = self.atoms.iter_mut().chain(in_sinks).map(|atom| &mut atom.identity);
        let tests = self.test.iter_mut().flat_map(|(_, it)| [&mut it.if_true, &mut it.if_false]);
        let proofs = tests.flatten().chain([&mut self.proofs]).flat_map(|proofs| &mut proofs.0);
        for identity in atoms.chain(proofs.map(|proof| &mut proof.identity)) {
            *identity = seen.iter().position(|known| known == identity).unwrap_or_else(|| {
                seen.push(*identity);
                seen.len() - 1
            }) as u32;
        }
    }

    pub fn effects(&self) -> impl Iterator<Item = Effect> {
        let atoms = |value: Value| value.of(&self.atoms).iter();
        let result = atoms(self.result.unwrap_or_default())
            .map(|atom| Effect::Returns(self.carried(atom), atom.marks.checks()));
        let writes = self.writes.iter().flat_map(move |&(location, value)| {
            atoms(value)
                .filter(|atom| atom.is_taint() && atom.marks.doubt() == 0)
                .map(move |atom| Effect::Writes(self.input(location, true), self.carried(atom)))
        });
        let sinks = self.sinks.iter().filter_map(|SinkEffect { sink, atom }| {
            Some(Effect::Reaches(
                sink.rule,
                self.carried(atom)?,
                (atom.marks.doubt() == 0).then_some(sink.site),
            ))
        });
        let held = self
            .atoms
            .iter()
            .filter(|atom| atom.is_taint() && atom.marks.doubt() == 0)
            .filter_map(|atom| self.carried(atom))
            .map(Effect::Holds);
        let outline = Effect::Outline {
            returns: self.result.is_some(),
            tests: self.test.is_some(),
            defers: !self.calls.is_empty(),
            needs: self.needs,
        };
        let spreads = Effect::Spreads(
            self.parameters(atoms(self.result.unwrap_or_default())),
            self.parameters(self.sinks.iter().map(|effect| &effect.atom)),
        );
        result.chain(writes).chain(sinks).chain(held).chain([outline, spreads])
    }

    fn carried(&self, atom: &Atom) -> Option<Carried> {
        match atom.kind {
            Kind::Input(input) | Kind::Derived(input) => {
                Some(self.input(input, atom.marks.doubt() == 0))
            }
            Kind::Source(origin) => Some(Carried::Source(origin.kind)),
            Kind::Library(node) => Some(Carried::Library(node)),
            _ => None,
        }
    }

    fn input(&self, location: Location, with_field: bool) -> Carried {
        match self.locations[location.index()] {
            Place::Root(root) => Carried::Input(root, None),
            Place::Child(parent, key) => match self.input(parent, with_field) {
                Carried::Input(root, None) if with_field && root != Root::Receiver => {
                    Carried::Input(root, Some(key))
                }
                outer => outer,
            },
            Place::Object(_) => Carried::Input(Root::Fresh(0), None),
        }
    }

    fn parameters<'s>(&self, atoms: impl Iterator<Item = &'s Atom>) -> u64 {
        let bit = |atom| match self.carried(atom) {
            Some(Carried::Input(Root::Parameter(index), _)) => parameter_bit(index),
            _ => 0,
        };
        atoms.map(bit).fold(0, |all, bit| all | bit)
    }
}
