//! The tests that one function makes of a trace's input, read from its instructions.

use rustc_hash::FxHashSet;
use sluice_finding::{LineIndex, Location};
use sluice_ir::{
    BinaryOp, Block, Constant, Exit, Function, InstructionId, Module, Op, Operand, Span, VariableId,
};

use super::ties;
use crate::Code;

/// How many instructions of one expression are looked at.
const MAX_PARTS: usize = 64;

/// One function of a trace.
pub(super) struct TracedFunction<'a> {
    module: &'a Module,
    function: &'a Function,
    text: &'a str,
    lines: LineIndex<'a>,
    /// The trace's steps in this file.
    steps: Vec<Span>,
}

/// A test of the input's content, one of whose outcomes turns the input away.
pub(super) struct Check<'a> {
    pub line: u32,
    pub condition: &'a str,
    /// Those in which it finds the input.
    pub variables: Vec<&'a str>,
}

impl<'a> TracedFunction<'a> {
    pub fn new<'l>(
        code: &'a Code<'a>,
        (module, function): ties::Function,
        steps: impl Iterator<Item = &'l Location>,
    ) -> Self {
        let (text, module) = (code.texts[module], &code.program.modules[module]);
        let lines = LineIndex::new(text);
        let steps = steps.map(|step| span_of(step, &lines)).collect();
        Self { module, function: module.function(function), text, lines, steps }
    }

    /// Those that can keep the input from one of the steps.
    pub fn checks(&self, goal: &Location) -> Vec<Check<'a>> {
        let Function { blocks, instructions, .. } = self.function;
        let goal = span_of(goal, &self.lines);
        let is_goal = |at: u32| {
            let instruction = &instructions[at as usize];
            match instruction.op {
                // A closure stands for the steps inside it.
                Op::Function(inner) if self.module.function(inner).span.contains(goal) => true,
                _ => goal.contains(instruction.span),
            }
        };
        let Some(last) = blocks.iter().rposition(|block| block.instructions.clone().any(is_goal))
        else {
            return Vec::new();
        };
        // A `continue` turns the input away for this pass alone.
        let reach = [true, false].map(|loops| self.reaching(last, loops));
        let carriers = self.carriers();
        let check = |block: &Block| {
            let Exit::Branch { condition: Operand::Result(condition), if_true, if_false } =
                block.exit
            else {
                return None;
            };
            reach.iter().find(|reaches| reaches[if_true.index()] != reaches[if_false.index()])?;
            let parts = self.parts(Operand::Result(condition));
            let ops = || parts.iter().map(|part| &instructions[part.index()].op);
            ops().find(|op| tests_content(op)).filter(|_| !ops().any(|op| self.tests_shape(op)))?;
            let tested = self.read(&parts).filter(|it| carriers.contains(it));
            let variables: Vec<&str> =
                tested.map(|it| self.module.variable(it).name.as_str()).collect();
            let span = instructions[condition.index()].span;
            let (line, condition) =
                (self.lines.position(span.start as usize).line, self.text.get(span.range())?);
            (!variables.is_empty()).then_some(Check { line, condition, variables })
        };
        blocks[..last].iter().filter_map(check).collect()
    }

    /// A value's type or size says nothing of what it holds. A size is a number that a call makes of
    /// one value alone.
    fn tests_shape(&self, op: &Op) -> bool {
        let is_size = |measure: Operand, number: Operand| {
            let (Operand::Result(id), Operand::Constant(Constant::Integer(_))) = (measure, number)
            else {
                return false;
            };
            let (op, mut operands) = (&self.function.instructions[id.index()].op, 0);
            op.each_operand(|_| operands += 1);
            matches!(op, Op::Call(..)) && operands == 1
        };
        match *op {
            Op::TypeName(_) | Op::Binary(BinaryOp::InstanceOf, ..) => true,
            Op::Binary(_, one, other) => is_size(one, other) || is_size(other, one),
            _ => false,
        }
    }

    /// For each block, whether control can get from it to the goal.
    fn reaching(&self, goal: usize, through_loops: bool) -> Vec<bool> {
        let blocks = &self.function.blocks;
        let mut sources = vec![Vec::new(); blocks.len()];
        for (from, block) in blocks.iter().enumerate() {
            let targets = match block.exit {
                Exit::Jump(to) => vec![to],
                Exit::Branch { if_true, if_false, .. } => vec![if_true, if_false],
                Exit::Return(..) | Exit::Throw(_) => Vec::new(),
            };
            let followed = targets.into_iter().filter(|to| through_loops || to.index() > from);
            followed.for_each(|to| sources[to.index()].push(from));
        }
        let (mut reaches, mut waiting) = (vec![false; blocks.len()], vec![goal]);
        while let Some(block) = waiting.pop() {
            if !std::mem::replace(&mut reaches[block], true) {
                waiting.extend(&sources[block]);
            }
        }
        reaches
    }

    /// The function's variables that the trace's steps name, and those that are made from them.
    fn carriers(&self) -> FxHashSet<VariableId> {
        let Function { parameters, instructions, receiver, .. } = self.function;
        let is_in_step = |span: Span| self.steps.iter().any(|step| step.contains(span));
        let is_step =
            |span: Span| self.steps.iter().any(|&step| span.contains(step) || step.contains(span));
        let mut carriers = FxHashSet::from_iter(
            parameters.iter().filter(|it| is_step(it.span)).map(|it| it.variable),
        );
        let is_own = |variable: VariableId| {
            self.module.function(self.module.variable(variable).owner).parent.is_some()
                || self.function.parent.is_none()
        };
        for instruction in instructions {
            if let Op::Read(variable) = instruction.op
                && is_in_step(instruction.span)
                && is_own(variable)
                && Some(variable) != *receiver
            {
                carriers.insert(variable);
            }
        }
        for instruction in instructions {
            if let Op::Write(variable, value) = instruction.op {
                let parts = self.parts(value);
                let is_made = parts.iter().any(|part| is_in_step(instructions[part.index()].span))
                    || self.read(&parts).any(|read| carriers.contains(&read));
                carriers.extend(is_made.then_some(variable));
            }
        }
        carriers
    }

    /// The instructions of an expression.
    fn parts(&self, value: Operand) -> Vec<InstructionId> {
        let (mut parts, mut waiting) = (Vec::new(), vec![value]);
        while let Some(operand) = waiting.pop().filter(|_| parts.len() < MAX_PARTS) {
            if let Operand::Result(id) = operand {
                parts.push(id);
                self.function.instructions[id.index()].op.each_input(|input| waiting.push(input));
            }
        }
        parts
    }

    fn read(&self, parts: &[InstructionId]) -> impl Iterator<Item = VariableId> {
        parts.iter().filter_map(|part| match self.function.instructions[part.index()].op {
            Op::Read(variable) => Some(variable),
            _ => None,
        })
    }
}

/// More than whether a value is there.
fn tests_content(op: &Op) -> bool {
    let is_text = |it: Operand| matches!(it, Operand::Constant(Constant::Text(text)) if !text.as_str().is_empty());
    match *op {
        Op::Call(..) | Op::Binary(BinaryOp::In, ..) => true,
        Op::Binary(BinaryOp::Equal, one, other) => is_text(one) || is_text(other),
        _ => false,
    }
}

fn span_of(location: &Location, lines: &LineIndex) -> Span {
    let offset = |at| lines.offset(at).unwrap_or(0) as u32;
    Span::new(offset(location.start), offset(location.end))
}
