//! Control flow. Place labels in source order.

use sluice_ir::{Block, BlockId, Exit, Name, Operand, Span};

use super::{Builder, Frame, JumpTarget, Label};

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

    /// Ends the last block and turns labels into block numbers.
    pub(super) fn seal_function(&mut self) {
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
