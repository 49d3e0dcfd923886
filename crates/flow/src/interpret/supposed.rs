//! Input that a function reads only if it is given a library's object, such as a request. One
//! caller that gives it such an object must not make its result input for all the others.

use sluice_ir::{BinaryOp, Callee, Op};

use super::Run;
use crate::domain::marks;
use crate::domain::summary::{Summary, parameter_bit};
use crate::domain::value::{Atoms, Origin, Value};
use crate::model::Node;

/// A function that tests a parameter for more classes than this takes all kinds of things.
const MAX_CLASS_TESTS: usize = 1;

#[derive(Default)]
pub struct Supposed {
    /// The parameters that have a library's name only because some caller passes one.
    pub parameters: u64,
    /// The sources that rest on such parameters.
    pub sources: Vec<(Origin, u64)>,
}

impl Run<'_> {
    pub fn has_library_name(&self, value: Value) -> bool {
        self.any(value, |atom| atom.library().is_some_and(|node| node != Node::UNKNOWN))
    }

    /// Takes the library names among a parameter's atoms for one caller's, or drops them if the
    /// function is written for any class.
    pub fn suppose_parameter(&mut self, index: u32, atoms: &mut Atoms) {
        if atoms.iter().all(|atom| atom.library().is_none()) {
            return;
        }
        let variable = self.function.parameters[index as usize].variable;
        let class_tests = self.function.instructions.iter().filter(|instruction| {
            matches!(instruction.op, Op::Binary(BinaryOp::InstanceOf, tested, _)
                if matches!(self.defining_op(tested), Some(&Op::Read(read)) if read == variable))
        });
        if class_tests.count() > MAX_CLASS_TESTS {
            atoms.0.retain(|atom| atom.library().is_none());
        } else {
            self.supposed.parameters |= parameter_bit(index);
            let names = atoms.0.iter_mut().filter(|atom| atom.library().is_some());
            names.for_each(|name| name.marks.flags &= !marks::DECLARED);
        }
    }

    /// Notes a source that the current instruction reads from one of those parameters.
    pub fn note_supposed(&mut self, origin: Origin) {
        let instruction = self.function.instructions.get(self.at.index());
        let Some(instruction) = instruction.filter(|_| self.supposed.parameters != 0) else {
            return;
        };
        let (Op::Field { object, .. }
        | Op::Element(object)
        | Op::Call(Callee::Value(object) | Callee::Method { receiver: object, .. }, _)) =
            instruction.op
        else {
            return;
        };
        let object = self.operand(object);
        self.suppose(origin, object);
    }

    fn suppose(&mut self, origin: Origin, object: Value) {
        let parameters = self.parameters_in(object, true) & self.supposed.parameters;
        if parameters != 0 && !self.supposed.sources.contains(&(origin, parameters)) {
            self.supposed.sources.push((origin, parameters));
        }
    }

    /// What stands for a callee's source if this call's arguments cannot give it.
    pub fn in_place_of(
        &mut self,
        origin: Origin,
        summary: &Summary,
        arguments: &[Value],
    ) -> Option<Value> {
        let &(_, parameters) = summary.supposed.iter().find(|known| known.0 == origin)?;
        let given = (0..).zip(arguments).filter(|&(at, _)| parameters & parameter_bit(at) != 0);
        let given = self.memory.join_all(given.map(|(_, &value)| value));
        if !self.has_library_name(given) {
            return Some(self.derive(&[given]));
        }
        self.suppose(origin, given);
        None
    }
}
