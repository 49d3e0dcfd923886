//! How each instruction of a function bears on the values at some places in it. Order is ignored:
//! this only chooses what to show.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Callee, Constant, Exit, Function, Name, Op, Operand, VariableId};

use crate::index::{Func, Index};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Bearing {
    None,
    /// It uses one of the values.
    Uses,
    /// One of the values is made from it.
    Feeds,
}

/// Where a value is kept between instructions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Store {
    Variable(VariableId),
    /// Of the receiver, which is too wide to follow whole.
    Field(Name),
}

pub struct Slice {
    /// For each instruction.
    pub bearings: Vec<Bearing>,
    /// For each instruction, whether a branch depends on it.
    pub is_tested: Vec<bool>,
    /// Those that feed the values.
    pub stores: FxHashSet<Store>,
}

impl Slice {
    /// `stores` are of interest already, as those that a closure captures are.
    pub fn new(index: &Index, func: Func, places: &[Range<usize>], stores: &[Store]) -> Self {
        let code = Code::new(index, func);
        let instructions = &code.function.instructions;
        let starts_in = |at: usize| places.iter().any(|it| it.contains(&at));
        let seeds =
            (0..instructions.len()).filter(|&at| starts_in(instructions[at].span.start as usize));
        let (feeds, stores) = code.backwards(seeds.collect(), stores, usize::MAX);

        let mut bearings = vec![Bearing::None; instructions.len()];
        let mut holders = stores.clone();
        let mut carries = vec![false; instructions.len()];
        for (at, instruction) in instructions.iter().enumerate() {
            let mut uses = code.read(at).is_some_and(|store| holders.contains(&store));
            instruction.op.each_input(|input| {
                uses |= result(input).is_some_and(|it| carries.get(it) == Some(&true))
            });
            carries[at] = uses;
            if let (true, Op::Write(variable, _)) = (uses, &instruction.op) {
                holders.insert(Store::Variable(*variable));
            }
            bearings[at] = match (feeds[at], uses) {
                (true, _) => Bearing::Feeds,
                (false, true) => Bearing::Uses,
                (false, false) => Bearing::None,
            };
        }

        let conditions = code.function.blocks.iter().filter_map(|block| match block.exit {
            Exit::Branch { condition, .. } => result(condition),
            _ => None,
        });
        let (is_tested, _) = code.backwards(conditions.collect(), &[], 1);
        Self { bearings, is_tested, stores }
    }
}

fn result(operand: Operand) -> Option<usize> {
    if let Operand::Result(id) = operand { Some(id.index()) } else { None }
}

struct Code<'a> {
    index: &'a Index,
    func: Func,
    function: &'a Function,
    /// The instructions that may change each.
    changes: FxHashMap<Store, Vec<usize>>,
}

impl<'a> Code<'a> {
    fn new(index: &'a Index, func: Func) -> Self {
        let mut code =
            Self { index, func, function: index.code(func), changes: FxHashMap::default() };
        for at in 0..code.function.instructions.len() {
            if let Some(store) = code.changed(at) {
                code.changes.entry(store).or_default().push(at);
            }
        }
        code
    }

    /// What some instructions and stores are made from, through at most `hops` stores in a row.
    fn backwards(
        &self,
        seeds: Vec<usize>,
        stores: &[Store],
        hops: usize,
    ) -> (Vec<bool>, FxHashSet<Store>) {
        let instructions = &self.function.instructions;
        let changes = |store: &Store| self.changes.get(store).into_iter().flatten().copied();
        let (mut reached, mut met) =
            (vec![false; instructions.len()], FxHashSet::from_iter(stores.iter().copied()));
        let (mut pending, mut next) = (seeds, Vec::from_iter(stores.iter().flat_map(changes)));
        for _ in 0..=hops {
            while let Some(at) = pending.pop() {
                if reached.get_mut(at).is_none_or(|it| std::mem::replace(it, true)) {
                    continue;
                }
                instructions[at].op.each_input(|input| pending.extend(result(input)));
                if let Some(store) = self.read(at).filter(|&store| met.insert(store)) {
                    next.extend(changes(&store));
                }
            }
            if next.is_empty() {
                break;
            }
            std::mem::swap(&mut pending, &mut next);
        }
        (reached, met)
    }

    fn read(&self, at: usize) -> Option<Store> {
        match self.function.instructions.get(at)?.op {
            Op::Read(variable) => {
                let module = self.index.functions.home(self.func).module;
                let is_alias = self.index.names(self.func).is_alias(module, variable);
                (!is_alias && !self.is_receiver(variable)).then_some(Store::Variable(variable))
            }
            Op::Field { object, key } => self.own_field(object, key),
            Op::Free(name) if self.index.module(self.func).semantics.implicit_members => {
                Some(Store::Field(name))
            }
            _ => None,
        }
    }

    fn changed(&self, at: usize) -> Option<Store> {
        let instruction = &self.function.instructions[at];
        match instruction.op {
            Op::Write(variable, _) => Some(Store::Variable(variable)),
            Op::SetField { object, key, .. } => {
                self.own_field(object, key).or_else(|| self.read(result(object)?))
            }
            // As in `command.append(part)`.
            Op::Call(Callee::Method { receiver, .. }, _) if instruction.is_discarded => {
                self.read(result(receiver)?)
            }
            _ => None,
        }
    }

    fn own_field(&self, object: Operand, key: Operand) -> Option<Store> {
        match (&self.function.instructions.get(result(object)?)?.op, key) {
            (&Op::Read(variable), Operand::Constant(Constant::Text(name))) => {
                self.is_receiver(variable).then_some(Store::Field(name))
            }
            _ => None,
        }
    }

    fn is_receiver(&self, variable: VariableId) -> bool {
        let module = self.index.module(self.func);
        module.function(module.variable(variable).owner).receiver == Some(variable)
    }
}
