//! Reading instructions without running them.

use crate::{Argument, Callee, Entry, Function, InstructionId, Item, Op, Operand, VariableId};

/// How far back a variable's value is looked for.
const MAX_DISTANCE: usize = 400;

impl Argument {
    pub fn operand(self) -> Operand {
        let (Self::Positional(operand)
        | Self::Keyword(_, operand)
        | Self::Spread(operand)
        | Self::SpreadKeywords(operand)) = self;
        operand
    }
}

impl Op {
    /// Visits the data that it stores, puts together or passes to a call, the receiver included.
    pub fn each_operand(&self, mut visit: impl FnMut(Operand)) {
        match *self {
            Self::Write(_, value) | Self::SetField { value, .. } | Self::Typed { value, .. } => {
                visit(value)
            }
            Self::Binary(_, one, other) | Self::Either(one, other) => {
                [one, other].into_iter().for_each(visit)
            }
            Self::Concat(ref parts) | Self::Derived(ref parts) => {
                parts.iter().copied().for_each(visit)
            }
            Self::List(ref items) => {
                for &(Item::One(item) | Item::Spread(item) | Item::Many(item)) in items {
                    visit(item);
                }
            }
            Self::Map(ref entries) => {
                for &(Entry::Pair(_, value) | Entry::Spread(value)) in entries {
                    visit(value);
                }
            }
            Self::Call(callee, ref arguments) => {
                if let Callee::Method { receiver, .. } = callee {
                    visit(receiver);
                }
                arguments.iter().for_each(|argument| visit(argument.operand()));
            }
            _ => {}
        }
    }

    /// Visits every operand that it reads: those of [`Self::each_operand`], and the rest.
    pub fn each_input(&self, mut visit: impl FnMut(Operand)) {
        self.each_operand(&mut visit);
        match *self {
            Self::Field { object: one, key: other }
            | Self::SetField { object: one, key: other, .. }
            | Self::DeleteField { object: one, key: other }
            | Self::Store { pointer: one, value: other }
            | Self::Annotated { value: one, annotation: other }
            | Self::Decorate { decorator: one, target: other }
            | Self::Inherit { class: one, base: other } => [one, other].into_iter().for_each(visit),
            Self::Slice { object, start, end } => [object, start, end].into_iter().for_each(visit),
            Self::Results(ref entries) => {
                for &(Entry::Pair(_, value) | Entry::Spread(value)) in entries {
                    visit(value);
                }
            }
            Self::Element(only)
            | Self::Keys(only)
            | Self::Nth(only, _)
            | Self::Reference(only)
            | Self::Dereference(only)
            | Self::Wrap(only)
            | Self::IsPresent(only)
            | Self::Unwrap(only)
            | Self::Not(only)
            | Self::Number(only)
            | Self::TypeName(only)
            | Self::Outcome { value: only, .. }
            | Self::Yield(only)
            | Self::Typed { class: only, .. }
            | Self::Prototype(only)
            | Self::Call(Callee::Value(only) | Callee::New(only), _) => visit(only),
            _ => {}
        }
    }
}

impl Function {
    /// The instruction that gives `operand`, unless that is a constant.
    pub fn definition(&self, operand: Operand) -> Option<&Op> {
        let Operand::Result(id) = operand else { return None };
        Some(&self.instructions[id.index()].op)
    }

    /// What the nearest assignment above an instruction gives to a variable.
    pub fn last_write(&self, variable: VariableId, before: InstructionId) -> Option<Operand> {
        let mut earlier = self.instructions[..before.index()].iter().rev().take(MAX_DISTANCE);
        earlier.find_map(|instruction| match instruction.op {
            Op::Write(written, value) if written == variable => Some(value),
            _ => None,
        })
    }
}
