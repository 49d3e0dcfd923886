//! Adds instructions to a function that has been lowered.

use sluice_ir::{
    Argument, Callee, Entry, Exit, Function, Instruction, InstructionId, Item, Op, Operand, Span,
};

/// An instruction to put before the one at `before`.
pub struct Insertion {
    pub before: usize,
    pub op: Op,
    pub span: Span,
}

/// Stands for the result of the instruction that was inserted just before.
pub const PREVIOUS: Operand = Operand::Result(InstructionId(u32::MAX));

pub fn insert(function: &mut Function, mut insertions: Vec<Insertion>) {
    insertions.sort_by_key(|it| it.before);
    let positions: Vec<u32> = insertions.iter().map(|it| it.before as u32).collect();
    let moved = |old: u32| old + positions.partition_point(|&at| at <= old) as u32;
    let boundary = |old: u32| old + positions.partition_point(|&at| at < old) as u32;
    let mut insertions = insertions.into_iter().peekable();
    for (index, old) in std::mem::take(&mut function.instructions).into_iter().enumerate() {
        let added = std::iter::from_fn(|| insertions.next_if(|it| it.before == index));
        let added = added.map(|Insertion { op, span, .. }| Instruction {
            op,
            span,
            is_discarded: false,
            is_unawaited: false,
        });
        for mut instruction in added.chain([old]) {
            let here = function.instructions.len() as u32;
            if let Op::EndPass(id) | Op::EndLoop(id) = &mut instruction.op {
                id.0 = moved(id.0);
            }
            for operand in operands(&mut instruction.op) {
                let is_previous = *operand == PREVIOUS;
                if let Operand::Result(id) = operand {
                    id.0 = if is_previous { here - 1 } else { moved(id.0) };
                }
            }
            function.instructions.push(instruction);
        }
    }
    for block in &mut function.blocks {
        block.instructions = boundary(block.instructions.start)..boundary(block.instructions.end);
        if let Exit::Branch { condition: Operand::Result(id), .. }
        | Exit::Return(Operand::Result(id), _)
        | Exit::Throw(Operand::Result(id)) = &mut block.exit
        {
            id.0 = moved(id.0);
        }
    }
}

pub fn operands(op: &mut Op) -> Vec<&mut Operand> {
    match op {
        Op::Read(_) | Op::Free(_) | Op::Import { .. } | Op::Function(_) => Vec::new(),
        Op::EndPass(_) | Op::EndLoop(_) | Op::Caught => Vec::new(),
        Op::Write(_, only)
        | Op::Element(only)
        | Op::Keys(only)
        | Op::Nth(only, _)
        | Op::Reference(only)
        | Op::Dereference(only)
        | Op::Wrap(only)
        | Op::IsPresent(only)
        | Op::Unwrap(only)
        | Op::Not(only)
        | Op::Number(only)
        | Op::TypeName(only)
        | Op::Outcome { value: only, .. }
        | Op::Yield(only)
        | Op::Prototype(only) => vec![only],
        Op::Field { object: one, key: other }
        | Op::DeleteField { object: one, key: other }
        | Op::Store { pointer: one, value: other }
        | Op::Binary(_, one, other)
        | Op::Either(one, other)
        | Op::Typed { value: one, class: other }
        | Op::Annotated { value: one, annotation: other }
        | Op::Decorate { decorator: one, target: other }
        | Op::Inherit { class: one, base: other } => vec![one, other],
        Op::SetField { object, key, value } => vec![object, key, value],
        Op::Slice { object, start, end } => vec![object, start, end],
        Op::Concat(parts) | Op::Derived(parts) => parts.iter_mut().collect(),
        Op::List(items) => (items.iter_mut())
            .map(|(Item::One(it) | Item::Spread(it) | Item::Many(it))| it)
            .collect(),
        Op::Map(entries) | Op::Results(entries) => (entries.iter_mut())
            .flat_map(|entry| match entry {
                Entry::Pair(key, value) => [Some(key), Some(value)],
                Entry::Spread(other) => [Some(other), None],
            })
            .flatten()
            .collect(),
        Op::Call(callee, arguments) => {
            let (Callee::Value(first)
            | Callee::New(first)
            | Callee::Method { receiver: first, .. }
            | Callee::Super { receiver: first, .. }
            | Callee::OwnConstructor { receiver: first }
            | Callee::Implicit { receiver: first, .. }) = callee;
            let rest = arguments.iter_mut().map(|argument| match argument {
                Argument::Positional(it) | Argument::Keyword(_, it) => it,
                Argument::Spread(it) | Argument::SpreadKeywords(it) => it,
            });
            std::iter::once(first).chain(rest).collect()
        }
    }
}
