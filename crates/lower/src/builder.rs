//! Builds a module: scopes, variables, functions and their control-flow graphs.

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{
    Argument, BinaryOp, Block, BlockId, Callee, Entry, Exit, Function, FunctionId, FunctionKind,
    ImportId, Instruction, InstructionId, Module, Name, Op, Operand, Parameter, ParameterKind,
    Semantics, Span, Variable, VariableId,
};

/// A place in the current function that code can jump to, before or after it is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

/// What `break` and `continue` can leave.
#[derive(Clone, Copy)]
pub struct JumpTarget {
    pub name: Option<Name>,
    pub on_break: Label,
    /// Only loops have one.
    pub on_continue: Option<Label>,
    /// A labelled block is left only by its name.
    pub needs_name: bool,
}

/// A function under construction. Its exits hold labels until it ends.
struct Frame {
    id: FunctionId,
    placed: Vec<Option<BlockId>>,
    /// The labels that the source names.
    named: FxHashMap<Name, Label>,
    /// First instruction of the block being filled; `None` after an exit.
    open_block: Option<u32>,
    handlers: Vec<Label>,
    targets: Vec<JumpTarget>,
    scope_depth: usize,
    last_awaited: Option<Operand>,
}

pub struct Builder {
    pub module: Module,
    frame: Frame,
    outer_frames: Vec<Frame>,
    /// The variable that each name means now.
    visible: FxHashMap<Name, VariableId>,
    /// For each open scope, the names that it binds and what they meant before.
    scopes: Vec<Vec<(Name, Option<VariableId>)>>,
    import_ids: FxHashMap<Name, ImportId>,
    /// The variables whose address the code so far has taken. Each may hold a pointer to its value.
    addressed: FxHashSet<VariableId>,
    /// How deep the syntax being lowered is nested.
    pub(crate) depth: u32,
    pub(crate) too_deep: bool,
    pub(crate) open_finally_copies: u32,
}

impl Frame {
    fn new(id: FunctionId, scope_depth: usize) -> Self {
        Self {
            id,
            placed: Vec::new(),
            named: FxHashMap::default(),
            open_block: Some(0),
            handlers: Vec::new(),
            targets: Vec::new(),
            scope_depth,
            last_awaited: None,
        }
    }
}

impl Builder {
    /// Starts a module, positioned in its top-level code.
    pub fn new(semantics: Semantics, length: usize) -> Self {
        let top_level = Function {
            span: Span::new(0, length as u32),
            kind: FunctionKind::TopLevel,
            ..Function::default()
        };
        Self {
            module: Module { semantics, functions: vec![top_level], ..Module::default() },
            frame: Frame::new(FunctionId::TOP_LEVEL, 0),
            outer_frames: Vec::new(),
            visible: FxHashMap::default(),
            scopes: vec![Vec::new()],
            import_ids: FxHashMap::default(),
            addressed: FxHashSet::default(),
            depth: 0,
            too_deep: false,
            open_finally_copies: 0,
        }
    }

    pub fn finish(mut self) -> Module {
        self.seal_function();
        // Declarations are lowered out of source order, and `finally` blocks twice.
        self.module.statements.sort_unstable();
        self.module.statements.dedup();
        self.module
    }

    pub fn import(&mut self, specifier: impl Into<Name>) -> ImportId {
        let specifier = specifier.into();
        *self.import_ids.entry(specifier).or_insert_with(|| {
            self.module.imports.push(specifier);
            ImportId::new(self.module.imports.len() - 1)
        })
    }

    pub fn export(&mut self, name: impl Into<Name>, variable: VariableId) {
        self.variable_mut(variable).shared = true;
        self.module.exports.push((name.into(), variable));
    }
}

/// Scopes and variables.
impl Builder {
    pub fn push_scope(&mut self) {
        self.scopes.push(Vec::new());
    }

    pub fn pop_scope(&mut self) {
        for (name, before) in self.scopes.pop().into_iter().flatten().rev() {
            match before {
                Some(variable) => self.visible.insert(name, variable),
                None => self.visible.remove(&name),
            };
        }
    }

    /// A new variable of the current function, visible by name in the innermost scope.
    pub fn declare(&mut self, name: impl Into<Name>) -> VariableId {
        let name = name.into();
        let variable = self.new_variable(name, self.frame.id);
        self.bind(name, variable);
        variable
    }

    /// Makes `name` mean `variable` until the innermost scope ends.
    pub fn bind(&mut self, name: Name, variable: VariableId) {
        let before = self.visible.insert(name, variable);
        if let Some(scope) = self.scopes.last_mut() {
            scope.push((name, before));
        }
    }

    pub fn lookup(&self, name: Name) -> Option<VariableId> {
        self.visible.get(&name).copied()
    }

    /// A variable that no scope knows by name.
    pub fn new_variable(&mut self, name: Name, owner: FunctionId) -> VariableId {
        let function = self.function_mut(owner);
        let slot = function.variable_count;
        function.variable_count += 1;
        self.module.variables.push(Variable {
            name,
            owner,
            slot,
            shared: false,
            writes: 0,
            sealed: false,
        });
        VariableId::new(self.module.variables.len() - 1)
    }

    pub fn temporary(&mut self) -> VariableId {
        self.new_variable(Name::default(), self.frame.id)
    }

    pub fn variable_mut(&mut self, variable: VariableId) -> &mut Variable {
        &mut self.module.variables[variable.index()]
    }

    pub fn read(&mut self, variable: VariableId, span: Span) -> Operand {
        self.note_use(variable);
        let value = self.emit(Op::Read(variable), span);
        if self.addressed.contains(&variable) {
            self.emit(Op::Dereference(value), span)
        } else {
            value
        }
    }

    pub fn write(&mut self, variable: VariableId, value: Operand, span: Span) {
        if self.addressed.contains(&variable) {
            let pointer = self.address_of(variable, span);
            self.emit(Op::Store { pointer, value }, span);
        } else {
            self.note_use(variable).writes += 1;
            self.emit(Op::Write(variable, value), span);
        }
    }

    /// Gives a parameter the value that its declaration makes of it, which counts as no assignment.
    pub fn refine_parameter(&mut self, parameter: VariableId, value: Operand, span: Span) {
        self.write(parameter, value, span);
        self.variable_mut(parameter).writes = 1;
    }

    /// `&variable`. Reads and writes of the variable that are lowered later go through the pointer.
    pub fn address_of(&mut self, variable: VariableId, span: Span) -> Operand {
        self.addressed.insert(variable);
        self.note_use(variable).writes += 1;
        let value = self.emit(Op::Read(variable), span);
        let pointer = self.emit(Op::Reference(value), span);
        self.emit(Op::Write(variable, pointer), span);
        pointer
    }

    /// Reads the variable that `name` means here, or the free name if there is none.
    pub fn read_name(&mut self, name: Name, span: Span) -> Operand {
        match self.lookup(name) {
            Some(variable) => self.read(variable, span),
            None => self.emit(Op::Free(name), span),
        }
    }

    fn note_use(&mut self, variable: VariableId) -> &mut Variable {
        let user = self.frame.id;
        let variable = self.variable_mut(variable);
        variable.shared |= variable.owner != user;
        variable
    }
}

/// Functions and classes.
impl Builder {
    pub fn current_function(&self) -> FunctionId {
        self.frame.id
    }

    pub fn is_top_level(&self) -> bool {
        self.frame.id == FunctionId::TOP_LEVEL
    }

    /// The function that is being built.
    pub fn function(&self) -> &Function {
        self.module.function(self.frame.id)
    }

    pub fn function_mut(&mut self, id: FunctionId) -> &mut Function {
        &mut self.module.functions[id.index()]
    }

    /// Starts a function, with a scope of its own, inside the current one.
    pub fn begin_function(
        &mut self,
        name: Name,
        kind: FunctionKind,
        class: Option<FunctionId>,
        span: Span,
    ) -> FunctionId {
        let id = self.add_function(name, kind, class, span);
        if let Some(class) = class {
            self.function_mut(class).methods.push(id);
        }
        let frame = Frame::new(id, self.scopes.len());
        self.outer_frames.push(std::mem::replace(&mut self.frame, frame));
        self.push_scope();
        id
    }

    pub fn end_function(&mut self) {
        self.seal_function();
        while self.scopes.len() > self.frame.scope_depth {
            self.pop_scope();
        }
        self.frame = self.outer_frames.pop().expect("a function was begun");
    }

    /// Declares a class. It has no body: its static code belongs to the current function.
    pub fn class(&mut self, name: Name, outer_class: Option<FunctionId>, span: Span) -> FunctionId {
        self.add_function(name, FunctionKind::Class, outer_class, span)
    }

    /// A static field of `class`. No scope knows it by name until it is bound.
    pub fn static_field(&mut self, class: FunctionId, name: Name) -> VariableId {
        let variable = self.new_variable(name, self.frame.id);
        self.variable_mut(variable).shared = true;
        self.function_mut(class).statics.push(variable);
        variable
    }

    /// Declares the current function's receiver under `name`.
    pub fn receiver(&mut self, name: impl Into<Name>) -> VariableId {
        let variable = self.declare(name);
        self.variable_mut(variable).writes = 1;
        self.function_mut(self.frame.id).receiver = Some(variable);
        variable
    }

    /// Declares the current function's next parameter. A pattern's has an empty name.
    pub fn parameter(
        &mut self,
        name: Name,
        kind: ParameterKind,
        type_name: Option<Name>,
        span: Span,
    ) -> VariableId {
        let variable = self.declare(name);
        self.variable_mut(variable).writes = 1;
        self.function_mut(self.frame.id).parameters.push(Parameter {
            variable,
            kind,
            span,
            type_name,
            is_copied: false,
        });
        variable
    }

    fn add_function(
        &mut self,
        name: Name,
        kind: FunctionKind,
        class: Option<FunctionId>,
        span: Span,
    ) -> FunctionId {
        let parent = Some(self.frame.id);
        self.module.functions.push(Function {
            name,
            span,
            kind,
            parent,
            class,
            ..Function::default()
        });
        FunctionId::new(self.module.functions.len() - 1)
    }

    /// Ends the last block and turns labels into block numbers.
    fn seal_function(&mut self) {
        // Broken code may lack a label that it jumps to.
        let mut named: Vec<Label> = self.frame.named.values().copied().collect();
        named.sort_unstable_by_key(|label| label.0);
        named.into_iter().for_each(|label| self.place_once(label));

        let end = self.function().span.end;
        self.exit(Exit::Return(Operand::NULL, Span::new(end, end)));
        let placed = std::mem::take(&mut self.frame.placed);
        let resolve = |label: &mut BlockId| {
            *label = placed[label.index()].expect("every label in use is placed")
        };
        let function = self.function_mut(self.frame.id);
        for block in &mut function.blocks {
            block.handler.iter_mut().for_each(resolve);
            match &mut block.exit {
                Exit::Jump(target) => resolve(target),
                Exit::Branch { if_true, if_false, .. } => {
                    [if_true, if_false].into_iter().for_each(resolve)
                }
                Exit::Return(..) | Exit::Throw(_) => {}
            }
        }
        function.instructions.shrink_to_fit();
        function.blocks.shrink_to_fit();
    }
}

/// Instructions.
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
    fn consume(&mut self, result: Operand) -> Option<&mut Instruction> {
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

    fn instruction_count(&self) -> u32 {
        self.function().instructions.len() as u32
    }
}

/// Control flow. Place labels in source order.
impl Builder {
    pub fn label(&mut self) -> Label {
        self.frame.placed.push(None);
        Label(self.frame.placed.len() as u32 - 1)
    }

    /// Starts the block for `label`; the code before it falls through.
    pub fn place(&mut self, label: Label) {
        self.jump(label);
        let block = BlockId::new(self.function().blocks.len());
        self.frame.placed[label.0 as usize] = Some(block);
        self.frame.open_block = Some(self.instruction_count());
    }

    /// `goto name`.
    pub fn jump_to_named(&mut self, name: Name) {
        let label = self.named_label(name);
        self.jump(label);
    }

    /// `name:`. Code with a syntax error, or with arms for several builds, may repeat a name.
    pub fn place_named(&mut self, name: Name) {
        let label = self.named_label(name);
        self.place_once(label);
    }

    fn named_label(&mut self, name: Name) -> Label {
        let label = self.frame.named.get(&name).copied().unwrap_or_else(|| self.label());
        self.frame.named.insert(name, label);
        label
    }

    fn place_once(&mut self, label: Label) {
        if self.frame.placed[label.0 as usize].is_none() {
            self.place(label);
        }
    }

    pub fn jump(&mut self, label: Label) {
        self.exit(Exit::Jump(BlockId(label.0)));
    }

    /// Pass [`Operand::Unknown`] for a choice that the code does not show.
    pub fn branch(&mut self, condition: Operand, if_true: Label, if_false: Label) {
        self.consume(condition);
        self.exit(Exit::Branch {
            condition,
            if_true: BlockId(if_true.0),
            if_false: BlockId(if_false.0),
        });
    }

    /// Goes on if `test` holds, and jumps to `otherwise` if not.
    pub fn go_on_if(&mut self, test: Operand, otherwise: Label) {
        let next = self.label();
        self.branch(test, next, otherwise);
        self.place(next);
    }

    pub fn go_on_unless(&mut self, test: Operand, otherwise: Label) {
        let next = self.label();
        self.branch(test, otherwise, next);
        self.place(next);
    }

    pub fn return_value(&mut self, value: Operand, span: Span) {
        self.exit(Exit::Return(value, span));
    }

    pub fn throw(&mut self, value: Operand) {
        self.exit(Exit::Throw(value));
    }

    /// Sends exceptions to `handler` until [`Self::pop_handler`].
    pub fn push_handler(&mut self, handler: Label) {
        self.split_block(|frame| frame.handlers.push(handler));
    }

    pub fn pop_handler(&mut self) {
        self.split_block(|frame| {
            frame.handlers.pop();
        });
    }

    pub fn push_target(&mut self, target: JumpTarget) {
        self.frame.targets.push(target);
    }

    pub fn pop_target(&mut self) {
        self.frame.targets.pop();
    }

    /// A `break` with nothing to leave, as broken code can have, does nothing.
    pub fn break_to(&mut self, name: Option<Name>) {
        self.leave(name, |target| Some(target.on_break));
    }

    pub fn continue_to(&mut self, name: Option<Name>) {
        self.leave(name, |target| target.on_continue);
    }

    fn leave(&mut self, name: Option<Name>, label_of: impl Fn(&JumpTarget) -> Option<Label>) {
        let named = |target: &&JumpTarget| {
            if name.is_some() { target.name == name } else { !target.needs_name }
        };
        if let Some(label) = self.frame.targets.iter().rev().filter(named).find_map(label_of) {
            self.jump(label);
        }
    }

    /// A block has one handler, so changing the handler starts a new block.
    fn split_block(&mut self, change: impl FnOnce(&mut Frame)) {
        let next = self.label();
        self.jump(next);
        change(&mut self.frame);
        self.place(next);
    }

    fn exit(&mut self, exit: Exit) {
        let Some(start) = self.frame.open_block.take() else {
            return;
        };
        let instructions = start..self.instruction_count();
        let handler = self.frame.handlers.last().map(|label| BlockId(label.0));
        self.function_mut(self.frame.id).blocks.push(Block { instructions, exit, handler });
    }
}

fn result_name(index: usize) -> Name {
    Name::from(format!("#{index}"))
}
