//! Merging the states of two paths.

use smallvec::SmallVec;

use super::location::{Key, Location, Root};
use super::marks;
use super::memory::Memory;
use super::state::{Differences, State};
use super::value::{Atom, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Change {
    Nothing,
    /// Constants, classes, objects or paths, but no new input and no lost check.
    Other,
    Taint,
}

impl Memory {
    /// Widens `state` to cover `other`.
    pub fn join_states(&mut self, state: &mut State, other: &State) {
        let differences = state.slots.differences(&other.slots);
        self.join_at(state, other, differences, |_, _, _| {});
    }

    /// The same for the head of a loop, which needs to know what the other state added.
    pub fn join_passes(&mut self, state: &mut State, other: &State) -> Change {
        let (differences, proofs) = (state.slots.differences(&other.slots), state.proofs.clone());
        let mut change = Change::Nothing;
        self.join_at(state, other, differences, |this, old, new| {
            let is_known = |new: &Atom| {
                !new.is_taint() || this.get(old).iter().any(|old| this.is_alike(old, new))
            };
            if change != Change::Taint {
                change =
                    if this.get(new).iter().all(is_known) { Change::Other } else { Change::Taint };
            }
        });
        if state.proofs == proofs { change } else { Change::Taint }
    }

    /// Widens `state` where it may not cover `other` yet, telling `grew` of each old and new value.
    pub fn join_at(
        &mut self,
        state: &mut State,
        other: &State,
        locations: Differences,
        mut grew: impl FnMut(&Self, Value, Value),
    ) {
        let mut updates: SmallVec<[(Location, Value); 16]> = SmallVec::new();
        for location in locations {
            let stored = state.slots.get(location);
            let (mine, theirs) = (self.proved(location, state), self.proved(location, other));
            let mut joined = self.join(mine, theirs);
            let is_one_sided = mine.is_empty() || theirs.is_empty();
            if is_one_sided && self.locations[location].root == Root::Local {
                joined = self.unsure(joined);
            }
            if joined != mine {
                grew(self, mine, joined);
            }
            if !is_one_sided {
                joined = self.as_own_value(joined, location, [(mine, state), (theirs, other)]);
            }
            if joined != stored {
                updates.push((location, joined));
            }
        }
        updates.into_iter().for_each(|(location, value)| state.slots.set(location, value));
        if state.proofs != other.proofs {
            state.proofs = state.proofs.common(&other.proofs);
        }
    }

    /// Proofs are applied before a merge, since the merged value is not the one that they are about.
    fn proved(&mut self, location: Location, state: &State) -> Value {
        let path = &self.locations[location];
        let value = match (state.slots.get(location), path.parent) {
            (Value::UNSET, None | Some((_, Key::Any | Key::Keys | Key::Length | Key::Text)))
                if !path.is_input() =>
            {
                return Value::EMPTY;
            }
            (Value::UNSET, _) => self.unwritten(location, state),
            (value, _) => value,
        };
        self.refine(value, &state.proofs)
    }

    /// A check on a value that may be something else says nothing of where its taint came from,
    /// so taint that only one side has takes a new identity.
    fn as_own_value(
        &mut self,
        joined: Value,
        location: Location,
        sides: [(Value, &State); 2],
    ) -> Value {
        let lacks = |&(value, side): &(Value, &State), atom: &Atom| {
            let has =
                self.get(value).iter().any(|own| own.identity == atom.identity && own.is_taint());
            !has && side.proofs.about(atom.identity).is_none_or(|marks| marks.safe == 0)
        };
        let is_merged = |atom: &Atom| atom.is_taint() && sides.iter().any(|side| lacks(side, atom));
        let merged: SmallVec<[bool; 32]> = self.get(joined).iter().map(is_merged).collect();
        if !merged.contains(&true) {
            return joined;
        }
        let (copy, atoms) = self.copy(joined);
        let atoms = atoms.iter_mut().zip(merged).filter(|(_, is_merged)| *is_merged);
        atoms.for_each(|(atom, _)| *atom = atom.renamed(location));
        copy
    }

    /// Marks the value's constants as open to change.
    pub fn unsure(&mut self, value: Value) -> Value {
        self.rewrite(value, |atom| {
            (atom.constant().is_some() && !atom.marks.has(marks::UNSURE))
                .then(|| atom.flagged(marks::UNSURE))
        })
    }

    /// Whether `new` is from the same source or input as `old`, and checked at least as well.
    fn is_alike(&self, old: &Atom, new: &Atom) -> bool {
        let root = |atom: &Atom| atom.input().map(|input| self.locations[input].root);
        (old.kind == new.kind || root(old).is_some_and(|old| root(new) == Some(old)))
            && old.marks.is_no_safer_than(new.marks)
    }
}
