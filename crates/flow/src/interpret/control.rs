//! Walks the control-flow graph to a fixed point.

use std::collections::btree_map::{BTreeMap, Entry};

use rustc_hash::FxHashMap;
use sluice_ir::{Block, BlockId, Exit, InstructionId, Op, Operand};

use super::Run;

use crate::domain::location::Key;
use crate::domain::merge::Change;
use crate::domain::state::{Slots, State, Test};
use crate::domain::value::Value;

/// Passes over one loop, not counting those that an outer loop causes.
const MAX_PASSES: u32 = 32;
/// Passes after which a loop goes on only while its taint changes.
const MAX_QUIET_PASSES: u32 = 6;
const MAX_STRAINED_PASSES: u32 = 2;

/// Passes that a function's counted loops make one by one, before they are merged like others.
const MAX_COUNTED_PASSES: u32 = 128;
/// A loop that counts further than this is merged from its second pass.
const MAX_COUNT: u64 = 16;

/// States that reach one block are merged one by one up to this many, and then in pairs of equal
/// weight. One by one, each arm of a long `switch` would be compared with all the earlier ones.
const MAX_MERGED_IN_TURN: u32 = 64;

/// How the function can end.
#[derive(Default)]
pub struct Exits {
    pub returned: Option<State>,
    pub result: Value,
    pub thrown: Value,
    /// The state at a `throw`, for functions that never return.
    pub abandoned: Option<State>,
    pub has_loop: bool,
    /// The boolean field that every result so far has, as in `(ok, error)`, and what it proves.
    pub flag: Option<(Key, Test)>,
}

#[derive(Default)]
struct Loop {
    /// The states at the head that have been explored.
    seen: Option<State>,
    passes: u32,
    /// The last pass knew whether it would run, so its state need not be merged with the next.
    is_counted: bool,
}

/// Blocks wait in source order, so each has all its predecessors' states when its turn comes.
#[derive(Default)]
struct Worklist {
    pending: BTreeMap<BlockId, State>,
    loops: FxHashMap<BlockId, Loop>,
    counted_passes: u32,
    /// For each block, how many states have joined the one that waits there.
    arrivals: Vec<u32>,
    /// The states past [`MAX_MERGED_IN_TURN`]. Each stands for more arrivals than the next.
    latecomers: FxHashMap<BlockId, Vec<State>>,
}

impl Run<'_> {
    pub fn execute(&mut self) {
        let mut worklist = Worklist::default();
        for (index, block) in self.function.blocks.iter().enumerate() {
            let targets = match block.exit {
                Exit::Jump(target) => [Some(target), None],
                Exit::Branch { if_true, if_false, .. } => [Some(if_true), Some(if_false)],
                Exit::Return(..) | Exit::Throw(_) => [None, None],
            };
            let backwards = targets.into_iter().flatten().filter(|target| target.index() <= index);
            worklist.loops.extend(backwards.map(|head| (head, Loop::default())));
        }
        self.exits.has_loop = !worklist.loops.is_empty();
        worklist.pending.insert(BlockId(0), std::mem::take(&mut self.state));
        while let Some((id, mut state)) = worklist.pending.pop_first() {
            if worklist.arrivals.get_mut(id.index()).map_or(0, std::mem::take) > MAX_MERGED_IN_TURN
            {
                for late in worklist.latecomers.remove(&id).unwrap_or_default() {
                    self.merge_paths(&mut state, late);
                }
            }
            (self.state, self.alive) = (state, true);
            if worklist.loops.get_mut(&id).is_none_or(|head| self.enter_loop(head)) {
                self.execute_block(id, &mut worklist);
            }
        }
    }

    /// Returns whether the loop's head has anything new to explore.
    fn enter_loop(&mut self, head: &mut Loop) -> bool {
        let is_counted = std::mem::take(&mut head.is_counted);
        head.passes += u32::from(!is_counted);
        if let Some(mut seen) = head.seen.take() {
            self.carry_over(&seen);
            let changed = match self.memory.join_passes(&mut seen, &self.state) {
                Change::Nothing => false,
                _ if self.is_strained() => head.passes <= MAX_STRAINED_PASSES,
                Change::Other => head.passes <= MAX_QUIET_PASSES,
                Change::Taint => true,
            };
            self.cut_short |= changed && head.passes > MAX_PASSES;
            if !changed || head.passes > MAX_PASSES || self.is_exhausted() {
                (head.seen, head.passes) = (Some(seen), if changed { head.passes } else { 0 });
                return false;
            }
            if !is_counted {
                self.state = seen;
            }
        }
        head.seen = Some(self.state.clone());
        true
    }

    /// What an earlier pass read is not what the next will read at the same place, so it takes a
    /// new identity: otherwise the test that ends a loop would vouch for every line before it.
    fn carry_over(&mut self, seen: &State) {
        for location in seen.slots.differences(&self.state.slots) {
            let value = self.state.slots.get(location);
            if value != Value::UNSET {
                let value = self.memory.refine(value, &self.state.proofs);
                let value = self
                    .memory
                    .rewrite(value, |atom| atom.is_taint().then(|| atom.renamed(location)));
                self.state.slots.set(location, value);
            }
        }
        self.state.proofs = self.state.proofs.common(&seen.proofs);
    }

    fn execute_block(&mut self, id: BlockId, worklist: &mut Worklist) {
        let block = &self.function.blocks[id.index()];
        let mut raised = None;
        if let Some(handler) = block.handler {
            self.may_raise(handler, &mut raised, worklist);
        }
        for index in block.instructions.clone() {
            let instruction = &self.function.instructions[index as usize];
            self.move_to(InstructionId(index), instruction.span);
            match block.handler.filter(|_| matches!(instruction.op, Op::Call(..))) {
                None => self.registers[index as usize] = self.evaluate(&instruction.op),
                Some(handler) => {
                    // A call that throws has changed nothing and proved nothing.
                    self.may_raise(handler, &mut raised, worklist);
                    let uncaught = std::mem::take(&mut self.exits.thrown);
                    self.registers[index as usize] = self.evaluate(&instruction.op);
                    let thrown = std::mem::replace(&mut self.exits.thrown, uncaught);
                    if let Some(waiting) =
                        worklist.pending.get_mut(&handler).filter(|_| !thrown.is_empty())
                    {
                        let caught = self
                            .memory
                            .join(waiting.slots.get(self.exception).or(Value::OPAQUE), thrown);
                        waiting.slots.set(self.exception, caught);
                    }
                }
            }
            if !self.alive {
                self.exits.abandoned = Some(std::mem::take(&mut self.state));
                return;
            }
        }
        if let Some(handler) = block.handler.filter(|_| matches!(block.exit, Exit::Return(..))) {
            self.may_raise(handler, &mut raised, worklist);
        }
        self.leave_block(id, block, worklist);
    }

    fn leave_block(&mut self, id: BlockId, block: &Block, worklist: &mut Worklist) {
        match block.exit {
            Exit::Jump(target) => {
                let state = std::mem::take(&mut self.state);
                self.send(target, state, worklist);
            }
            Exit::Branch { condition, if_true, if_false } => {
                let value = self.operand(condition);
                let test = self.test_of(value);
                if let Some(head) = worklist.loops.get_mut(&id)
                    && (test.if_true.is_none() || test.if_false.is_none())
                    && worklist.counted_passes < MAX_COUNTED_PASSES
                {
                    head.is_counted = self.compares_small_numbers(condition);
                    worklist.counted_passes += u32::from(head.is_counted);
                }
                for (target, proofs) in [(if_true, test.if_true), (if_false, test.if_false)] {
                    let Some(proofs) = proofs else { continue };
                    let mut state = self.state.clone();
                    state.proofs.add_all(&proofs);
                    self.send(target, state, worklist);
                }
            }
            Exit::Return(operand, span) => {
                self.move_to(InstructionId(u32::MAX - 1 - id.0), span);
                let value = self.operand(operand);
                self.return_value(value);
            }
            Exit::Throw(operand) => {
                let value = self.operand(operand);
                let state = std::mem::take(&mut self.state);
                self.raise(block, state, value, worklist);
            }
        }
    }

    fn compares_small_numbers(&mut self, condition: Operand) -> bool {
        let Some(&Op::Binary(_, left, right)) = self.defining_op(condition) else { return false };
        let [left, right] = [left, right].map(|operand| {
            let value = self.operand(operand);
            self.integer(value)
        });
        left.zip(right).is_some_and(|(left, right)| left.abs_diff(right) <= MAX_COUNT)
    }

    fn return_value(&mut self, value: Value) {
        let value = self.memory.refine(value, &self.state.proofs);
        let value = self.check_result(value);
        let value = self.with_proofs_for_caller(value);
        self.note_result_flag(value);
        self.exits.result = self.memory.join(self.exits.result, value);
        self.closures.note_exit(&self.state);
        match &mut self.exits.returned {
            Some(returned) => {
                self.memory.join_states(returned, &self.state);
            }
            None => self.exits.returned = Some(std::mem::take(&mut self.state)),
        }
    }

    /// Lets the handler start from the current state. `raised` is what it last had from this block.
    fn may_raise(&mut self, handler: BlockId, raised: &mut Option<Slots>, worklist: &mut Worklist) {
        match (raised.replace(self.state.slots.clone()), worklist.pending.get_mut(&handler)) {
            (Some(earlier), Some(waiting)) => {
                self.memory.join_at(
                    waiting,
                    &self.state,
                    earlier.differences(&self.state.slots),
                    |_, _, _| {},
                );
            }
            _ => {
                let mut state = self.state.clone();
                state.slots.set(self.exception, Value::OPAQUE);
                self.send(handler, state, worklist);
            }
        }
    }

    fn raise(
        &mut self,
        block: &Block,
        mut state: State,
        exception: Value,
        worklist: &mut Worklist,
    ) {
        if let Some(handler) = block.handler {
            state.slots.set(self.exception, exception.or(Value::OPAQUE));
            return self.send(handler, state, worklist);
        }
        self.state = state;
        let taint = self.flatten_value(exception);
        self.exits.thrown = self.memory.join(self.exits.thrown, taint);
        self.exits.abandoned = Some(std::mem::take(&mut self.state));
    }

    fn send(&mut self, target: BlockId, mut state: State, worklist: &mut Worklist) {
        let waiting = match worklist.pending.entry(target) {
            Entry::Occupied(waiting) => waiting.into_mut(),
            Entry::Vacant(first) => {
                first.insert(state);
                return;
            }
        };
        if self.function.blocks.len() <= MAX_MERGED_IN_TURN as usize {
            return self.merge_paths(waiting, state);
        }
        worklist.arrivals.resize(self.function.blocks.len(), 0);
        let arrivals = &mut worklist.arrivals[target.index()];
        *arrivals += 1;
        if *arrivals <= MAX_MERGED_IN_TURN {
            return self.merge_paths(waiting, state);
        }
        let late = worklist.latecomers.entry(target).or_default();
        for _ in 0..(*arrivals - MAX_MERGED_IN_TURN).trailing_zeros() {
            let Some(mut earlier) = late.pop() else { break };
            self.merge_paths(&mut earlier, state);
            state = earlier;
        }
        late.push(state);
    }

    fn merge_paths(&mut self, state: &mut State, mut other: State) {
        self.keep_proofs_in_flags(state, &mut other);
        self.memory.join_states(state, &other);
    }

    /// Runs each alternative from the current state, and goes on with what any of them leaves.
    pub fn alternatives<T>(
        &mut self,
        options: &[T],
        mut run: impl FnMut(&mut Self, &T) -> Value,
    ) -> Value {
        if let [only] = options {
            return run(self, only);
        }
        let before = self.state.clone();
        let (mut after, mut result) = (None::<State>, Value::EMPTY);
        for option in options {
            (self.state, self.alive) = (before.clone(), true);
            let value = run(self, option);
            if !self.alive {
                continue;
            }
            let value = self.memory.refine(value, &self.state.proofs);
            result = self.memory.join(result, value);
            match &mut after {
                Some(after) => {
                    self.memory.join_states(after, &self.state);
                }
                None => after = Some(std::mem::take(&mut self.state)),
            }
        }
        self.alive = after.is_some();
        self.state = after.unwrap_or(before);
        result
    }

    /// Runs code that may not run at all, such as a callback.
    pub fn perhaps(&mut self, mut run: impl FnMut(&mut Self) -> Value) -> Value {
        self.alternatives(&[true, false], |this, &runs| if runs { run(this) } else { Value::EMPTY })
    }
}
