//! How each instruction of a function bears on some of its values. This takes one pass each way
//! and ignores loops, since it only chooses what to show.

use rustc_hash::FxHashMap;
use sluice_ir::{Callee, Constant, Exit, Function, Name, Op, Operand, VariableId};

use crate::index::{Func, Index, Origin};

/// What is left of a weight after a call, after taking a part, and after a call that may fill one
/// of its arguments from the others.
const CALL: f32 = 0.92;
const PART: f32 = 0.75;
const FILL: f32 = 0.6;

/// Where a value is kept between instructions.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Store {
    Variable(VariableId),
    /// A field of the receiver, which is too wide to follow whole, or an undeclared name.
    Field(Name),
}

pub type Stores = FxHashMap<Store, f32>;

/// What is of interest in a function. Instructions are given by their index.
#[derive(Clone, Default)]
pub struct Interest {
    /// The instructions that control is to reach; with none, any exit.
    pub anchors: Vec<usize>,
    pub values: Vec<usize>,
    pub stores: Stores,
}

/// Weights are from 0 to 1.
#[derive(Clone, Copy, Default)]
pub struct Bearing {
    /// How much a value of interest is made from this instruction.
    pub feeds: f32,
    /// How much this instruction is made from the same stores as such a value.
    pub uses: f32,
    /// It can run before an anchor.
    pub precedes: bool,
    /// It decides whether an anchor is reached.
    pub gates: bool,
    /// Otherwise it is run only for its effects.
    pub is_used: bool,
}

pub struct Slice {
    pub bearings: Vec<Bearing>,
    /// Those that feed the values.
    pub stores: Stores,
}

impl Interest {
    pub fn add(&mut self, other: Self) {
        self.anchors.extend(other.anchors);
        self.values.extend(other.values);
        other.stores.into_iter().for_each(|(store, weight)| raise(&mut self.stores, store, weight));
    }
}

impl Slice {
    pub fn new(index: &Index, func: Func, interest: &Interest) -> Self {
        let code = Code { index, func, function: index.code(func) };
        let bearings = vec![Bearing::default(); code.function.instructions.len()];
        let mut slice = Self { bearings, stores: interest.stores.clone() };
        slice.find_uses(code.function);
        slice.follow_control(code.function, &interest.anchors);
        interest.values.iter().for_each(|&at| slice.bearings[at].feeds = 1.0);
        slice.follow_back(&code);
        slice.follow_forth(&code);
        slice
    }

    /// The most that a call's arguments or receiver have to do with the values.
    pub fn given(&self, call: &Op) -> f32 {
        let mut most = 0.0;
        call.each_operand(|it| {
            most = result(it).map_or(most, |at| self.bearings[at].uses.max(most))
        });
        most
    }

    fn find_uses(&mut self, function: &Function) {
        let mut note = |it| result(it).into_iter().for_each(|at| self.bearings[at].is_used = true);
        function.instructions.iter().for_each(|it| it.op.each_input(&mut note));
        for block in &function.blocks {
            if let Exit::Branch { condition: it, .. } | Exit::Return(it, _) | Exit::Throw(it) =
                block.exit
            {
                note(it);
            }
        }
    }

    fn follow_control(&mut self, function: &Function, anchors: &[usize]) {
        let mut leads_there = vec![false; function.blocks.len()];
        for (number, block) in function.blocks.iter().enumerate().rev() {
            let own = block.instructions.start as usize..block.instructions.end as usize;
            let (next, condition) = match block.exit {
                Exit::Jump(next) => ([leads_there[next.index()]; 2], None),
                Exit::Branch { condition, if_true, if_false } => {
                    ([if_true, if_false].map(|it| leads_there[it.index()]), result(condition))
                }
                Exit::Return(..) | Exit::Throw(_) => ([false; 2], None),
            };
            let goes_on = anchors.is_empty()
                || next.contains(&true)
                || block.handler.is_some_and(|it| leads_there[it.index()]);
            let anchor = anchors.iter().copied().filter(|at| own.contains(at)).max();
            let Some(end) = goes_on.then_some(own.end).or(anchor.map(|at| at + 1)) else {
                continue;
            };
            leads_there[number] = true;
            self.bearings[own.start..end].iter_mut().for_each(|it| it.precedes = true);
            if let Some(at) = condition.filter(|_| anchors.is_empty() || next[0] != next[1]) {
                self.bearings[at].gates = true;
            }
        }
    }

    fn follow_back(&mut self, code: &Code<'_>) {
        let mut tested = Stores::default();
        for (at, instruction) in code.function.instructions.iter().enumerate().rev() {
            let mut own = self.bearings[at];
            if own.precedes {
                code.each_change(at, !own.is_used, |store, share| {
                    own.feeds = own.feeds.max(self.stores.get(&store).map_or(0.0, |it| it * share));
                });
            }
            // As in `error := check(name)`, which the next line tests.
            if let Op::Write(variable, _) = instruction.op {
                own.gates |= tested.remove(&Store::Variable(variable)).is_some();
            }
            self.bearings[at] = own;
            if own.feeds == 0.0 && !own.gates {
                continue;
            }
            if let Some(store) = code.read(at) {
                raise(&mut self.stores, store, own.feeds);
                raise(&mut tested, store, f32::from(own.gates));
            }
            let is_call = matches!(instruction.op, Op::Call(..));
            code.each_input(at, |input, share| {
                let earlier = &mut self.bearings[input];
                earlier.feeds = earlier.feeds.max(own.feeds * share);
                earlier.gates |= own.gates && !(is_call && code.read(input).is_some());
            });
        }
    }

    fn follow_forth(&mut self, code: &Code<'_>) {
        let mut holders = self.stores.clone();
        for (at, instruction) in code.function.instructions.iter().enumerate() {
            let mut uses = code.read(at).and_then(|it| holders.get(&it).copied()).unwrap_or(0.0);
            code.each_input(at, |input, share| uses = uses.max(self.bearings[input].uses * share));
            self.bearings[at].uses = uses;
            if let Op::Write(variable, _) = instruction.op {
                raise(&mut holders, Store::Variable(variable), uses * PART);
            }
        }
    }
}

pub fn result(operand: Operand) -> Option<usize> {
    if let Operand::Result(id) = operand { Some(id.index()) } else { None }
}

fn raise(stores: &mut Stores, store: Store, weight: f32) {
    if weight > 0.0 {
        let known = stores.entry(store).or_default();
        *known = known.max(weight);
    }
}

struct Code<'a> {
    index: &'a Index,
    func: Func,
    function: &'a Function,
}

impl Code<'_> {
    fn op(&self, operand: Operand) -> Option<&Op> {
        Some(&self.function.instructions[result(operand)?].op)
    }

    /// Each with the share of a weight that passes between the two. What is called is no data.
    fn each_input(&self, at: usize, mut visit: impl FnMut(usize, f32)) {
        let op = &self.function.instructions[at].op;
        let (share, skipped) = match *op {
            Op::Call(Callee::Value(callee) | Callee::New(callee), _) => (CALL, Some(callee)),
            Op::Call(..) => (CALL, None),
            Op::Field { key: Operand::Constant(_), .. } => (PART, None),
            Op::Typed { class, .. } => (1.0, Some(class)),
            _ => (1.0, None),
        };
        op.each_input(|input| {
            if let Some(input) = result(input).filter(|_| Some(input) != skipped) {
                visit(input, share);
            }
        });
    }

    fn read(&self, at: usize) -> Option<Store> {
        match self.function.instructions[at].op {
            Op::Read(variable) => {
                let module = self.index.functions.home(self.func).module;
                let alias = self.index.names(self.func).alias(module, variable);
                let is_code = matches!(alias, Some(Origin::Function(_) | Origin::Import(_, None)));
                (!is_code && !self.is_receiver(variable)).then_some(Store::Variable(variable))
            }
            Op::Field { object, key } => self.own_field(object, key),
            Op::Free(name) => Some(Store::Field(name)),
            _ => None,
        }
    }

    /// The store that an operand is, or is a part of or a pointer to.
    fn root(&self, operand: Operand) -> Option<Store> {
        self.read(result(operand)?).or_else(|| match *self.op(operand)? {
            Op::Reference(inner) | Op::Field { object: inner, .. } => self.read(result(inner)?),
            _ => None,
        })
    }

    /// Each store that an instruction may change, with how likely that is.
    fn each_change(&self, at: usize, is_statement: bool, mut visit: impl FnMut(Store, f32)) {
        let mut changes =
            |store: Option<Store>, share| store.into_iter().for_each(|it| visit(it, share));
        match self.function.instructions[at].op {
            Op::Write(variable, _) => changes(Some(Store::Variable(variable)), 1.0),
            Op::SetField { object, key, .. } => {
                changes(self.own_field(object, key), 1.0);
                changes(self.root(object), CALL);
            }
            Op::Call(callee, ref arguments) => {
                if let Callee::Method { receiver, .. } = callee {
                    changes(self.root(receiver).filter(|_| is_statement), CALL);
                }
                for (position, given) in arguments.iter().map(|it| it.operand()).enumerate() {
                    let is_pointer = matches!(self.op(given), Some(Op::Reference(_)));
                    let may_be_filled = is_pointer || (is_statement && position == 0);
                    changes(self.root(given).filter(|_| may_be_filled), FILL);
                }
            }
            _ => {}
        }
    }

    fn own_field(&self, object: Operand, key: Operand) -> Option<Store> {
        match (self.op(object)?, key) {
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
