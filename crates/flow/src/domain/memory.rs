//! The arenas of one function's analysis, and the lattice operations that need them.

use rustc_hash::FxHashSet;
use sluice_ir::Constant;
use smallvec::SmallVec;

use super::location::{Key, Location, Locations, Root};
use super::marks::Marks;
use super::state::{Proofs, State};
use super::trace::Traces;
use super::value::{Atom, Atoms, Kind, Value, has_room};

/// A value with more atoms than this is widened.
const MAX_ATOMS: usize = 28;
/// So is one that derives from more inputs than this.
const MAX_INPUTS: usize = 10;
/// A value that may be of more classes than this is of none in particular.
const MAX_CLASSES: usize = 6;
/// How many atoms of each other sort widening keeps.
const WIDENED_ATOMS: usize = 8;

const MAX_KEPT_ATOMS: usize = 1 << 14;

#[derive(Default)]
pub struct Memory {
    arena: Vec<Atom>,
    pub locations: Locations,
    pub traces: Traces,
    /// Empty between searches, and kept for its room.
    pub visited: FxHashSet<Location>,
}

impl Memory {
    /// Empties the arenas for another function. Their room is kept, since it is warm in the cache.
    pub fn reset(&mut self, locals: usize) {
        if self.arena.capacity() > MAX_KEPT_ATOMS {
            *self = Self::default();
        }
        self.arena.clear();
        self.arena.push(Atom::OPAQUE);
        self.locations.reset(locals);
        self.traces.clear();
    }

    /// How many atoms have been made, which is the measure of work.
    pub fn size(&self) -> usize {
        self.arena.len()
    }

    pub fn get(&self, value: Value) -> &[Atom] {
        value.of(&self.arena)
    }

    pub fn atoms(&self, value: Value) -> Atoms {
        Atoms(SmallVec::from_slice(self.get(value)))
    }

    pub fn one(&mut self, atom: Atom) -> Value {
        self.arena.push(atom);
        Value::since(self.arena.len() - 1, &self.arena)
    }

    pub fn constant(&mut self, constant: Constant) -> Value {
        self.one(Atom::new(Kind::Constant(constant)))
    }

    pub fn make(&mut self, atoms: &Atoms) -> Value {
        if atoms.len() > MAX_CLASSES && is_crowded(atoms) {
            let widened = self.widen(atoms);
            return Value::store(&mut self.arena, &widened);
        }
        Value::store(&mut self.arena, atoms)
    }

    pub fn with(&mut self, value: Value, atom: Atom) -> Value {
        let other = self.one(atom);
        self.join(value, other)
    }

    /// Returns `one` itself when it already covers `other`.
    pub fn join(&mut self, one: Value, other: Value) -> Value {
        if one == other || other.is_empty() || one.is_empty() {
            return one.or(other);
        }
        // The union is built in place at the end of the arena, from the first atom that adds something.
        let mut start = None;
        for index in other.range() {
            let atom = self.arena[index];
            let known = start.map_or(one.range(), |start| start..self.arena.len());
            let position =
                self.arena[known.clone()].iter().position(|known| known.kind == atom.kind);
            let adds = match position {
                Some(position) => {
                    let marks = self.arena[known.start + position].marks;
                    marks.merge(atom.marks) != marks
                }
                None => !self.covers(self.get(one), &atom),
            };
            if !adds {
                continue;
            }
            let atom = if position.is_none() && !has_room(&self.arena[known], &atom) {
                Atom::OPAQUE
            } else {
                atom
            };
            if atom.kind == Kind::Opaque
                && position.is_none()
                && start
                    .map_or(self.get(one), |start| &self.arena[start..])
                    .iter()
                    .any(|known| known.kind == Kind::Opaque)
            {
                continue;
            }
            let first = *start.get_or_insert_with(|| {
                self.arena.extend_from_within(one.range());
                self.arena.len() - one.range().len()
            });
            match position {
                Some(position) => {
                    self.arena[first + position].absorb(&atom);
                }
                None => self.arena.push(atom),
            }
        }
        let Some(start) = start else { return one };
        let joined = Value::since(start, &self.arena);
        if joined.range().len() <= MAX_CLASSES || !is_crowded(self.get(joined)) {
            return joined;
        }
        let widened = self.make(&self.atoms(joined));
        let same = |(old, new): (&Atom, &Atom)| old.kind == new.kind && old.marks == new.marks;
        let (old, new) = (self.get(one), self.get(widened));
        if old.len() == new.len() && old.iter().zip(new).all(same) { one } else { widened }
    }

    /// Whether `atoms` already derive from all that lies around the input that `atom` derives from.
    fn covers(&self, atoms: &[Atom], atom: &Atom) -> bool {
        let Kind::Derived(input) = atom.kind else { return false };
        if self.locations[input].depth == 0 {
            return false;
        }
        let is_above = |known: &Atom| {
            self.locations.ancestry(input).skip(1).any(|above| known.kind == Kind::Derived(above))
        };
        atoms.iter().any(|known| {
            matches!(known.kind, Kind::Derived(above) if above < input)
                && known.marks.merge(atom.marks) == known.marks
                && is_above(known)
        })
    }

    pub fn join_all(&mut self, values: impl IntoIterator<Item = Value>) -> Value {
        values.into_iter().fold(Value::EMPTY, |all, value| self.join(all, value))
    }

    pub fn filter(&mut self, value: Value, keep: impl Fn(&Atom) -> bool) -> Value {
        if self.get(value).iter().all(&keep) {
            return value;
        }
        let start = self.arena.len();
        for index in value.range() {
            let atom = self.arena[index];
            if keep(&atom) {
                self.arena.push(atom);
            }
        }
        Value::since(start, &self.arena)
    }

    /// A new value, whose atoms may still be changed in all but their kinds.
    pub fn copy(&mut self, value: Value) -> (Value, &mut [Atom]) {
        let start = self.arena.len();
        self.arena.extend_from_within(value.range());
        (Value::since(start, &self.arena), &mut self.arena[start..])
    }

    /// Changes the atoms for which `change` gives a replacement.
    pub fn rewrite(&mut self, value: Value, change: impl Fn(&Atom) -> Option<Atom>) -> Value {
        if self.get(value).iter().all(|atom| change(atom).is_none()) {
            return value;
        }
        let start = self.arena.len();
        self.arena.extend_from_within(value.range());
        let mut same_kinds = true;
        for atom in &mut self.arena[start..] {
            if let Some(changed) = change(atom) {
                same_kinds &= changed.kind == atom.kind;
                *atom = changed;
            }
        }
        if same_kinds {
            return Value::since(start, &self.arena);
        }
        let atoms = self.arena.drain(start..).collect();
        self.make(&atoms)
    }

    /// Gives `marks` to the value's own taint, leaving objects' contents alone.
    pub fn mark(&mut self, value: Value, marks: Marks) -> Value {
        self.rewrite(value, |atom| marked(atom, marks))
    }

    pub fn refine(&mut self, value: Value, proofs: &Proofs) -> Value {
        if proofs.0.is_empty() {
            return value;
        }
        self.rewrite(value, |atom| marked(atom, proofs.about(atom.identity)?))
    }

    /// What `location` holds on a path that has not written it.
    pub fn unwritten(&mut self, location: Location, state: &State) -> Value {
        let path = self.locations[location];
        let own = match path.initial {
            Value::UNSET if path.is_input() => {
                let initial =
                    self.one(Atom { identity: path.identity, ..Atom::new(Kind::Input(location)) });
                self.locations[location].initial = initial;
                initial
            }
            Value::UNSET => Value::EMPTY,
            initial => initial,
        };
        let own = match path.parent {
            // The null marks an index that a list has on some paths only.
            Some((list, Key::Index(_)))
                if !path.is_input() && self.written(list, Key::Length, state).is_some() =>
            {
                self.one(Atom::MISSING)
            }
            _ => own,
        };
        let any = match path.parent {
            Some((parent, Key::Name(_) | Key::Index(_))) if path.root != Root::Receiver => {
                self.locations.find_child(parent, Key::Any)
            }
            _ => None,
        };
        let any =
            any.map(|any| (any, state.slots.get(any))).filter(|&(_, value)| value != Value::UNSET);
        let Some((any, written)) = any else { return own };
        let written = self.filter(written, |atom| atom.kind != Kind::Input(any));
        self.join(own, written)
    }

    /// The value of a field, if this path has written it.
    pub fn written(&self, object: Location, key: Key, state: &State) -> Option<Value> {
        Some(state.slots.get(self.locations.find_child(object, key)?))
            .filter(|&value| value != Value::UNSET)
    }

    pub fn load(&mut self, location: Location, state: &State) -> Value {
        match state.slots.get(location) {
            Value::UNSET => self.unwritten(location, state),
            value => value,
        }
    }

    /// The atom as taint from no deeper than `depth`, which covers whatever lies below.
    pub fn shortened(&self, atom: Atom, depth: u32) -> Atom {
        match atom.input().filter(|&input| self.locations[input].depth > depth) {
            Some(input) => Atom {
                kind: Kind::Derived(self.locations.truncate(input, depth)),
                ..atom.blurred()
            },
            None => atom,
        }
    }

    /// Trades precision for size: inputs stand for more, and the best-checked sources go.
    fn widen(&self, atoms: &Atoms) -> Atoms {
        let inputs = atoms.iter().filter(|atom| atom.input().is_some());
        let shorten =
            |depth| inputs.clone().map(|&atom| self.shortened(atom, depth)).collect::<Atoms>();
        let mut widened = [u32::MAX, 1]
            .into_iter()
            .map(shorten)
            .find(|inputs| inputs.len() <= MAX_INPUTS)
            .unwrap_or_else(|| shorten(0));
        let is_vague = atoms.iter().filter(|atom| is_class(atom)).count() > MAX_CLASSES;
        let mut atoms = Atoms(
            atoms
                .iter()
                .copied()
                .filter(|atom| atom.input().is_none() && !(is_vague && is_class(atom)))
                .collect(),
        );
        if widened.len() + atoms.len() <= MAX_ATOMS {
            atoms.add(Atom::OPAQUE);
            widened.0.extend(atoms);
            return widened;
        }
        let mut sources: Vec<(_, Atom)> = atoms
            .iter()
            .filter_map(|atom| match atom.kind {
                Kind::Source(origin) => Some(((origin.kind, atom.marks.strength()), *atom)),
                _ => None,
            })
            .collect();
        sources.sort_by_key(|&(rank, _)| rank);
        widened.0.extend(sources.into_iter().map(|(_, atom)| atom).take(WIDENED_ATOMS));
        // Objects come first, since they may hold taint.
        let is_object = |atom: &&Atom| matches!(atom.kind, Kind::Object(_));
        let objects = atoms.iter().filter(is_object).take(2 * WIDENED_ATOMS);
        let others =
            atoms.iter().filter(|atom| !atom.is_taint() && !is_object(atom)).take(WIDENED_ATOMS);
        widened.0.extend(objects.chain(others).copied());
        widened.add(Atom::OPAQUE);
        widened
    }
}

/// The atom with `marks` added, if it is taint and that changes it.
fn marked(atom: &Atom, marks: Marks) -> Option<Atom> {
    let marks = atom.marks.then(marks);
    (atom.is_taint() && marks != atom.marks).then_some(Atom { marks, ..*atom })
}

fn is_class(atom: &Atom) -> bool {
    matches!(atom.kind, Kind::Instance(_) | Kind::Shared(_))
}

fn is_crowded(atoms: &[Atom]) -> bool {
    atoms.len() > MAX_ATOMS
        || atoms.iter().filter(|atom| is_class(atom)).count() > MAX_CLASSES
        || atoms.iter().filter_map(Atom::input).count() > MAX_INPUTS
}

/// Atoms never move, so a value's range can be walked while more are made.
impl std::ops::Index<usize> for Memory {
    type Output = Atom;
    fn index(&self, index: usize) -> &Atom {
        &self.arena[index]
    }
}
