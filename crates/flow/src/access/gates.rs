//! The branches of a function that turn a request away, and those that only seem to.

use sluice_ir::{Block, BlockId, Constant, Exit, Name, Op, Operand};

use super::conduct::{Deed, Deeds, Gate, Refusal, keep};
use super::origins::{CALLER, INPUT, Origins};
use super::walk::Walk;
use crate::link::Func;

/// Blocks followed along one arm of a branch.
const MAX_ARM: usize = 8;
/// Blocks searched for work that follows a refusal.
const MAX_FOLLOWING: usize = 256;

/// What a branch runs until the next branch, or until it meets other code.
struct Arm {
    deeds: Deeds,
    last: BlockId,
    /// The block where it meets other code.
    joins: Option<BlockId>,
}

fn successors(block: &Block) -> impl Iterator<Item = BlockId> {
    let (one, other) = match block.exit {
        Exit::Jump(next) => (Some(next), None),
        Exit::Branch { if_true, if_false, .. } => (Some(if_true), Some(if_false)),
        Exit::Return(..) | Exit::Throw(_) => (None, None),
    };
    one.into_iter().chain(other)
}

impl Walk<'_> {
    /// Gives the origins of all the function's conditions.
    pub fn find_gates(&mut self, func: Func) -> Origins {
        let blocks = &self.code.function(func).blocks;
        let mut entries = vec![0u32; blocks.len()];
        blocks.iter().flat_map(successors).for_each(|next| entries[next.index()] += 1);
        let last_return = blocks.iter().rposition(|block| matches!(block.exit, Exit::Return(..)));
        let mut decided = Origins::NONE;
        for block in blocks {
            let Exit::Branch { condition, if_true, if_false } = block.exit else { continue };
            self.conduct.deeds.add(Deed::Branches);
            let known = self.known(condition);
            let [one, other] = [if_true, if_false].map(|start| self.arm(blocks, &entries, start));
            let mut condition = known.origins.part();
            // A role that access is denied for is the caller's, however it was looked up.
            if known.is_privilege
                && [&one, &other].iter().any(|it| it.deeds.within(Deed::Denies, 0))
            {
                condition |= Origins::of(CALLER).part();
            }
            decided |= condition;
            if !condition.may_have(CALLER) {
                continue;
            }
            if condition.may_have(INPUT) {
                keep(&mut self.conduct.tests, condition);
            }
            for (arm, start, other) in [(&one, if_true, &other), (&other, if_false, &one)] {
                if other.joins == Some(start) && !arm.deeds.within(Deed::Denies, 0) {
                    continue;
                }
                let Some(refusal) = refusal(arm, &blocks[arm.last.index()], last_return) else {
                    continue;
                };
                let (name, is_about_privilege) = (Name::default(), known.is_privilege);
                let gate = Gate { name, condition, refusal, is_about_privilege, distance: 0 };
                keep(&mut self.conduct.gates, gate);
                if gate.is_check() {
                    self.note_fall_through(func, arm, start);
                }
            }
        }
        decided
    }

    fn deeds_of(&self, block: &Block) -> Deeds {
        let mut deeds = Deeds::default();
        for index in block.instructions.clone() {
            let step = self.steps[index as usize].deeds;
            // What a callee does on one of its paths, this block does not always do.
            let is_certain = !step.has(Deed::Branches)
                || !step.has(Deed::KnowsCaller)
                    && !step.has(Deed::Reads)
                    && !step.has(Deed::Changes);
            deeds.merge(step, if is_certain { 0 } else { 2 });
        }
        if matches!(block.exit, Exit::Return(Operand::Constant(Constant::Integer(401 | 403)), _)) {
            deeds.add(Deed::Denies);
        }
        deeds
    }

    fn arm(&self, blocks: &[Block], entries: &[u32], start: BlockId) -> Arm {
        let mut arm = Arm { deeds: Deeds::default(), last: start, joins: None };
        for _ in 0..MAX_ARM {
            let block = &blocks[arm.last.index()];
            arm.deeds.merge(self.deeds_of(block), 0);
            match block.exit {
                Exit::Jump(next) if entries[next.index()] == 1 => arm.last = next,
                Exit::Jump(next) => return Arm { joins: Some(next), ..arm },
                _ => break,
            }
        }
        arm
    }

    /// Whether the block keeps something after that instruction, as it may a response to return later.
    fn is_assigned(&self, func: Func, block: BlockId, index: u32) -> bool {
        let function = self.code.function(func);
        let later = &function.instructions
            [index as usize..function.blocks[block.index()].instructions.end as usize];
        later.iter().any(|it| matches!(it.op, Op::Write(..) | Op::SetField { .. }))
    }

    /// Notes an arm that sends a refusal and then joins code that passes the request on or acts on it.
    fn note_fall_through(&mut self, func: Func, arm: &Arm, start: BlockId) {
        let function = self.code.function(func);
        let Some(join) = arm.joins.filter(|_| !arm.deeds.has(Deed::Stops)) else { return };
        let is_reply = |&index: &u32| {
            let deeds = self.steps[index as usize].deeds;
            let is_call = matches!(function.instructions[index as usize].op, Op::Call(..));
            is_call
                && !self.is_assigned(func, start, index)
                && (deeds.within(Deed::Replies, 1) || deeds.within(Deed::Redirects, 1))
        };
        let Some(reply) = function.blocks[start.index()].instructions.clone().rfind(is_reply)
        else {
            return;
        };
        let (mut reached, mut next) = (vec![join], 0);
        while let Some(&id) = reached.get(next).filter(|_| next < MAX_FOLLOWING) {
            next += 1;
            let block = &function.blocks[id.index()];
            let acts =
                block.instructions.clone().map(|index| self.steps[index as usize].deeds).any(
                    |deeds| {
                        deeds.within(Deed::Passes, 0)
                            || deeds.has(Deed::Changes)
                            || deeds.within(Deed::Reads, 1)
                    },
                );
            if acts {
                let at = self.at(func, reply);
                return keep(&mut self.conduct.fall_throughs, at);
            }
            let unseen: Vec<_> =
                successors(block).filter(|it| *it > id && !reached.contains(it)).collect();
            reached.extend(unseen);
        }
    }
}

fn refusal(arm: &Arm, last: &Block, last_return: Option<usize>) -> Option<Refusal> {
    let does = |deed| arm.deeds.within(deed, 1);
    if does(Deed::Denies) {
        return Some(Refusal::Denies);
    }
    if arm.deeds.within(Deed::Passes, 0) || arm.deeds.has(Deed::Changes) {
        return None;
    }
    if matches!(last.exit, Exit::Throw(_)) || (does(Deed::Stops) && !does(Deed::Branches)) {
        return Some(Refusal::Stops);
    }
    let is_early = matches!(last.exit, Exit::Return(..)) && Some(arm.last.index()) != last_return;
    (is_early || does(Deed::Redirects)).then_some(Refusal::Returns)
}
