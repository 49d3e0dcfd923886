//! Library objects that a call gives another name, as hardening a parser does.

use sluice_ir::Op;

use super::Run;
use crate::domain::location::{Location, Root};
use crate::domain::state::{Differences, Slots};
use crate::domain::value::{Atom, Kind, Value};
use crate::model::Node;

/// After this many renames, a function no longer looks for an object in all its variables.
const MAX_SEARCHES: u32 = 64;

impl Run<'_> {
    pub fn renamed(&mut self, value: Value, node: Node) -> Value {
        self.memory.rewrite(value, |atom| {
            atom.library()
                .map(|_| Atom { identity: atom.identity, ..Atom::new(Kind::Library(node)) })
        })
    }

    /// Gives a library object another name in every variable that holds it.
    pub fn rename(&mut self, object: Value, node: Node) {
        let atoms = self.memory.atoms(object);
        let references: Vec<Kind> =
            atoms.iter().filter(|atom| atom.reference().is_some()).map(|atom| atom.kind).collect();
        for location in self.possible_holders() {
            let value = self.state.slots.get(location);
            if value == object || self.any(value, |atom| references.contains(&atom.kind)) {
                let value = self.renamed(value, node);
                self.state.slots.set(location, value);
            }
        }
        for input in atoms
            .iter()
            .filter_map(|atom| if let Kind::Input(input) = atom.kind { Some(input) } else { None })
        {
            let path = self.memory.locations[input];
            if path.parent.is_some() || matches!(path.root, Root::Cell(_)) {
                let value = self.renamed(object, node);
                self.state.slots.set(input, value);
            } else if !self.renames.contains(&(input, node)) {
                self.renames.push((input, node));
            }
        }
    }

    fn possible_holders(&mut self) -> Differences {
        self.rename_count += 1;
        match self.defining_op(self.receiver_operand()) {
            Some(&Op::Read(variable))
                if self.rename_count > MAX_SEARCHES && !self.module.variable(variable).shared =>
            {
                Differences::from_slice(&[Location(self.module.variable(variable).slot)])
            }
            _ => self.state.slots.differences(&Slots::default()),
        }
    }
}
