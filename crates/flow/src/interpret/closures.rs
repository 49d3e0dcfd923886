//! Functions whose calls are not in view: closures that outlive this one, and those that callers supply.

use super::Run;
use crate::domain::location::{Location, Root};
use crate::domain::marks::{self};
use crate::domain::state::State;
use crate::domain::summary::{Arguments, DeferredCall, Place};
use crate::domain::value::{Atom, Atoms, Kind, Value};
use crate::link::Func;
use rustc_hash::FxHashSet;
use sluice_ir::{FunctionKind, InstructionId, Name};

const MAX_DEFERRED_CALLS: usize = 8;
/// Closures that nothing calls are run from this many of the function's last exits.
const MAX_REPLAYED_EXITS: usize = 4;
/// The functions that this one defines, which may run after it even if nothing visibly calls them.
#[derive(Default)]
pub struct Closures {
    /// Each with a location that is set on the paths that define it.
    defined: Vec<(Func, Location)>,
    exits: Vec<State>,
}

impl Closures {
    pub fn note_exit(&mut self, state: &State) {
        if self.exits.len() == MAX_REPLAYED_EXITS {
            self.exits.remove(0);
        }
        if !self.defined.is_empty() {
            self.exits.push(state.clone());
        }
    }
}

impl Run<'_> {
    pub fn define(&mut self, func: Func) -> Value {
        if self.link.is_closure(func)
            && self.link.function(func).parent == Some(self.link.locate(self.func).1)
        {
            let marker = self.new_location();
            if self.closures.defined.iter().rev().take(64).all(|&(known, _)| known != func) {
                self.closures.defined.push((func, marker));
            }
            self.state.slots.set(marker, Value::OPAQUE);
        }
        self.value_of(Kind::Function(func))
    }

    /// Finds what never-called closures do with the variables that they capture.
    pub fn replay_closures(&mut self) {
        let Closures { defined, exits } = std::mem::take(&mut self.closures);
        let called: FxHashSet<Func> = self.callees.iter().copied().collect();
        for (index, (closure, marker)) in defined.into_iter().enumerate() {
            let function = self.link.function(closure);
            let methods = function.methods.iter().map(|&method| self.link.sibling(closure, method));
            let mut bodies: Vec<Func> = if function.kind == FunctionKind::Class {
                methods.collect()
            } else {
                vec![closure]
            };
            bodies.retain(|body| !called.contains(body) || self.may_see_later_value(*body));
            for body in bodies {
                for state in exits.iter().filter(|state| state.slots.get(marker) != Value::UNSET) {
                    self.move_to(
                        InstructionId(u32::MAX / 2 + index as u32),
                        self.link.function(body).span,
                    );
                    (self.state, self.alive) = (state.clone(), true);
                    self.call_function(body, &Arguments::default());
                }
            }
        }
    }

    /// Whether an anonymous callback, which may run at any later time, uses a variable that is assigned again.
    fn may_see_later_value(&mut self, closure: Func) -> bool {
        let Some(summary) = self.summary(closure).filter(|summary| !summary.sinks.is_empty())
        else {
            return false;
        };
        let is_reassigned = |place: &Place| matches!(*place, Place::Root(Root::Cell(cell)) if self.link.owner(cell) == self.func && !self.link.is_stable(cell));
        self.link.function(closure).name.is_empty() && summary.locations.iter().any(is_reassigned)
    }

    /// Leaves a call of a function that the caller supplies for the caller to make.
    pub fn defer(
        &mut self,
        callee: Value,
        method: Option<Name>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let is_supplied = |atom: &Atom| match atom.kind {
            Kind::Input(input) => match self.memory.locations[input].root {
                Root::Parameter(_) | Root::Deferred(_) => true,
                Root::Cell(cell) => {
                    self.is_captured(cell) && self.memory.locations[input].depth == 0
                }
                _ => false,
            },
            _ => false,
        };
        // A library function that arrives as an argument is known well enough from the facts.
        let is_library = method.is_none()
            && self.any(callee, |atom| {
                atom.library().is_some_and(|node| !self.models.names.entries(node).is_empty())
                    && atom.marks.has(marks::STATIC)
            });
        let supplied: Atoms = self.memory.get(callee).iter().copied().filter(is_supplied).collect();
        if supplied.is_empty() || is_library {
            return None;
        }
        let key = self.next_key();
        let known = self.deferred.iter().position(|&(known, _)| known == key);
        let index =
            known.or((self.deferred.len() < MAX_DEFERRED_CALLS).then_some(self.deferred.len()))?;
        let proofs = self.state.proofs.clone();
        let arguments = arguments.map(|value| self.memory.refine(value, &proofs));
        let call = DeferredCall { callee: self.memory.make(&supplied), method, arguments };
        match known {
            Some(index) => self.deferred[index].1 = call,
            None => self.deferred.push((key, call)),
        }
        let result = self.memory.locations.root(Root::Deferred(index as u32));
        Some(self.memory.unwritten(result, &self.state))
    }
}
