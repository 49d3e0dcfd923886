//! Instructions.

use sluice_ir::{
    Argument, BinaryOp, Callee, Entry, Instruction, InstructionId, Name, Op, Operand, Span,
};

use super::Builder;

impl Builder {
    /// Appends an instruction. Use [`Self::read`] and [`Self::write`] for variables.
    pub fn emit(&mut self, op: Op, span: Span) -> Operand {
        let index = self.instruction_count();
        // Code after an exit gets a block that nothing jumps to.
        self.frame.open_block.get_or_insert(index);
        let function = self.function_mut(self.frame.id);
        function.annotates |= matches!(op, Op::Annotated { .. } | Op::Decorate { .. });
        function.instructions.push(Instruction {
            op,
            span,
            is_discarded: false,
            is_unawaited: false,
        });
        Operand::Result(InstructionId(index))
    }

    pub fn field(&mut self, object: Operand, name: impl Into<Name>, span: Span) -> Operand {
        self.emit(Op::Field { object, key: Operand::text(name) }, span)
    }

    pub fn set_field(&mut self, object: Operand, key: Operand, value: Operand, span: Span) {
        self.emit(Op::SetField { object, key, value }, span);
    }

    /// Returns several results. Unlike other maps, these stay apart however many exits there are.
    pub fn return_results(&mut self, values: &[Operand], span: Span) {
        let entry = |(index, &value)| Entry::Pair(Operand::text(result_name(index)), value);
        let results = self.emit(Op::Results(values.iter().enumerate().map(entry).collect()), span);
        self.return_value(results, span);
    }

    pub fn nth_result(&mut self, results: Operand, index: usize, span: Span) -> Operand {
        self.emit(Op::Nth(results, result_name(index)), span)
    }

    /// Says that nothing will use `result`, which spares the engine from computing it.
    pub fn discard(&mut self, result: Operand) {
        if let Some(instruction) = self.consume(result) {
            instruction.is_discarded = true;
        }
    }

    /// `await` needs no instruction: a promise stands for its value.
    pub fn awaited(&mut self, value: Operand) -> Operand {
        self.frame.last_awaited = Some(value);
        value
    }

    /// The last instruction, if `result` is its result and so cannot be awaited later.
    pub(super) fn consume(&mut self, result: Operand) -> Option<&mut Instruction> {
        let Operand::Result(id) = result else { return None };
        let is_unawaited = self.frame.last_awaited != Some(result);
        let [instruction] = &mut self.function_mut(self.frame.id).instructions[id.index()..] else {
            return None;
        };
        instruction.is_unawaited = is_unawaited;
        Some(instruction)
    }

    /// A call with positional arguments only.
    pub fn call(&mut self, callee: Callee, arguments: &[Operand], span: Span) -> Operand {
        let arguments = arguments.iter().copied().map(Argument::Positional).collect();
        self.emit(Op::Call(callee, arguments), span)
    }

    pub fn call_method(
        &mut self,
        receiver: Operand,
        name: impl Into<Name>,
        arguments: &[Operand],
        span: Span,
    ) -> Operand {
        self.call(Callee::Method { receiver, name: name.into() }, arguments, span)
    }

    /// Calls a built-in function, or one that only the models define.
    pub fn call_free(&mut self, name: &str, arguments: &[Operand], span: Span) -> Operand {
        let function = self.emit(Op::Free(name.into()), span);
        self.call(Callee::Value(function), arguments, span)
    }

    /// The same in one instruction, for a name that no source can spell.
    pub fn call_marker(&mut self, name: &str, arguments: &[Operand], span: Span) -> Operand {
        self.call(
            Callee::Implicit { receiver: Operand::Unknown, name: name.into() },
            arguments,
            span,
        )
    }

    /// What a specifier names.
    pub fn import_value(&mut self, specifier: impl Into<Name>, span: Span) -> Operand {
        let import = self.import(specifier);
        self.emit(Op::Import { import, default: false }, span)
    }

    /// `value` as a number. A constant stays as it is.
    pub fn number(&mut self, value: Operand, span: Span) -> Operand {
        match value {
            Operand::Result(_) => self.emit(Op::Number(value), span),
            Operand::Constant(_) | Operand::Unknown => value,
        }
    }

    /// Applies an operator that is spelled as in C.
    pub fn binary(&mut self, operator: &str, left: Operand, right: Operand, span: Span) -> Operand {
        let op = match operator {
            "+" => Op::Binary(BinaryOp::Add, left, right),
            "-" => Op::Binary(BinaryOp::Subtract, left, right),
            "*" => Op::Binary(BinaryOp::Multiply, left, right),
            "/" => Op::Binary(BinaryOp::Divide, left, right),
            "%" => Op::Binary(BinaryOp::Remainder, left, right),
            "==" => Op::Binary(BinaryOp::Equal, left, right),
            "!=" => Op::Not(self.binary("==", left, right, span)),
            "<" => Op::Binary(BinaryOp::Less, left, right),
            "<=" => Op::Binary(BinaryOp::LessOrEqual, left, right),
            ">" => Op::Binary(BinaryOp::Less, right, left),
            ">=" => Op::Binary(BinaryOp::LessOrEqual, right, left),
            _ => Op::Binary(BinaryOp::Arithmetic, left, right),
        };
        self.emit(op, span)
    }

    /// The instruction of the current function that gives `operand`.
    pub fn definition(&self, operand: Operand) -> Option<&Op> {
        self.function().definition(operand)
    }

    /// Declares that instances of `class` have a field `name` of the class `field_class`.
    pub fn declare_field(&mut self, class: Operand, name: Name, field_class: Operand, span: Span) {
        let prototype = self.emit(Op::Prototype(class), span);
        let value = self.emit(Op::Typed { value: Operand::Unknown, class: field_class }, span);
        self.set_field(prototype, Operand::text(name), value, span);
    }

    pub(super) fn instruction_count(&self) -> u32 {
        self.function().instructions.len() as u32
    }
}

fn result_name(index: usize) -> Name {
    Name::from(format!("#{index}"))
}
