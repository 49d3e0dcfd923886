//! One pass over a function and those that it defines, which finds where each value comes from.

use rustc_hash::FxHashMap;
use sluice_ir::{
    Constant, Entry, Exit, FunctionKind, InstructionId, Item, Name, Op, Operand, VariableId,
};

use super::code::{At, Code, Expr};
use super::conduct::{Conduct, Deed, Deeds, Gate, Meanings, Refusal, Study, identity_key, keep};
use super::model::Meaning;
use super::origins::{BODY, CALLER, ID, INPUT, Origins};
use super::resolve::Thing;
use super::spelling::plain;
use crate::link::Func;

const DENIALS: [i64; 2] = [401, 403];
/// Functions defined inside one another.
const MAX_CLOSURES: u32 = 32;

/// What is known of one instruction.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub origins: Origins,
    pub deeds: Deeds,
    /// Its value says something of roles or permissions.
    pub is_privilege: bool,
}

pub struct Walk<'a> {
    pub study: &'a Study<'a>,
    pub code: &'a Code<'a>,
    pub conduct: Conduct,
    variables: FxHashMap<VariableId, Step>,
    /// Those of the function that is being walked.
    pub steps: Vec<Step>,
    /// Functions that it has defined and not yet handed to a call.
    pub pending: Vec<Func>,
    depth: u32,
}

impl<'a> Walk<'a> {
    pub fn through(study: &'a Study<'a>, func: Func) -> Conduct {
        let (conduct, variables, steps, pending) = Default::default();
        let mut walk =
            Self { study, code: study.code, conduct, variables, steps, pending, depth: 0 };
        let function = walk.code.function(func);
        let parameters = function.parameters.iter().map(|parameter| Some(parameter.variable));
        for (slot, variable) in std::iter::once(function.receiver).chain(parameters).enumerate() {
            variable.into_iter().for_each(|it| walk.add(it, Origins::slot(slot)));
        }
        walk.conduct.result = walk.function(func);
        walk.add_implied_gate();
        walk.conduct
    }

    pub fn add(&mut self, variable: VariableId, origins: Origins) {
        self.variables.entry(variable).or_default().origins |= origins;
    }

    /// Gives the origins of the function's result.
    pub fn function(&mut self, func: Func) -> Origins {
        if self.depth >= MAX_CLOSURES {
            return Origins::NONE;
        }
        let outer = (std::mem::take(&mut self.steps), std::mem::take(&mut self.pending));
        self.depth += 1;
        // A front end may run a route's middleware again at the start of its handler.
        let earlier = 1..=self.code.function(func).span.start;
        for (at, op) in self.code.instructions(func) {
            let is_own = !earlier.contains(&self.code.span(at).end);
            let step = if is_own { self.step(at, op) } else { Step::default() };
            self.conduct.deeds.merge(step.deeds, 0);
            self.steps.push(step);
        }
        let decided = self.find_gates(func);
        let mut result = Origins::NONE;
        for block in &self.code.function(func).blocks {
            match block.exit {
                // `if (user) return true` says as much of the user as `return !!user`.
                Exit::Return(Operand::Constant(Constant::Boolean(_)), _) => result |= decided,
                Exit::Return(value, _) => result |= self.of(value),
                Exit::Throw(_) => self.conduct.deeds.add(Deed::Stops),
                _ => {}
            }
        }
        if self.code.function(func).kind != FunctionKind::TopLevel {
            std::mem::take(&mut self.pending)
                .into_iter()
                .for_each(|inner| _ = self.function(inner));
        }
        self.depth -= 1;
        (self.steps, self.pending) = outer;
        result
    }

    pub fn known(&self, operand: Operand) -> Step {
        let Operand::Result(id) = operand else { return Step::default() };
        self.steps.get(id.index()).copied().unwrap_or_default()
    }

    pub fn of(&self, operand: Operand) -> Origins {
        self.known(operand).origins
    }

    /// A value that is made of the operands.
    pub fn made_of(
        &self,
        operands: impl IntoIterator<Item = Operand>,
        how: fn(Origins) -> Origins,
    ) -> Step {
        let mut step = Step::default();
        for known in operands.into_iter().map(|operand| self.known(operand)) {
            step.origins |= how(known.origins);
            step.is_privilege |= known.is_privilege;
        }
        step
    }

    fn step(&mut self, at: At, op: &'a Op) -> Step {
        let same = |origins| origins;
        match *op {
            Op::Read(variable) => {
                let known = self.variables.get(&variable).copied().unwrap_or_default();
                self.spelled(at, known).0
            }
            Op::Free(_) | Op::Import { .. } => self.spelled(at, Step::default()).0,
            Op::Field { object, key } => {
                let mut step = self.made_of([object], Origins::part);
                step.origins |= self.of(key).derived();
                self.spelled(at, step).0
            }
            Op::Write(variable, value) => {
                let value = self.known(value);
                self.add(variable, value.origins);
                self.variables.entry(variable).or_default().is_privilege |= value.is_privilege;
                Step::default()
            }
            Op::SetField { object, key, value } => self.set_field(at, object, key, value),
            Op::Function(id) => {
                let func = self.code.link.sibling(at.func, id);
                self.pending.extend(Some(func).filter(|&func| !self.code.is_class(func)));
                Step::default()
            }
            Op::Call(..) => {
                self.code.call(at.expr()).map(|call| self.call(&call)).unwrap_or_default()
            }
            Op::Typed { value, class: mark } | Op::Annotated { value, annotation: mark } => {
                self.marked(at, value, mark)
            }
            Op::List(ref items) => {
                let operand = |&(Item::One(it) | Item::Spread(it) | Item::Many(it))| it;
                self.with_status(
                    self.made_of(items.iter().map(operand), same),
                    items.iter().map(operand),
                )
            }
            Op::Map(ref entries) | Op::Results(ref entries) => self.map(entries),
            Op::Concat(ref parts) | Op::Derived(ref parts) => {
                self.made_of(parts.iter().copied(), Origins::part)
            }
            Op::Binary(_, left, right) => {
                let mut step = self.made_of([left, right], Origins::part);
                let mut texts = [left, right].into_iter().filter_map(Operand::as_text);
                step.is_privilege |=
                    texts.any(|text| self.means(&plain(&text), Meaning::Privilege));
                step
            }
            Op::Either(left, right) => self.made_of([left, right], same),
            Op::Not(value)
            | Op::Number(value)
            | Op::TypeName(value)
            | Op::IsPresent(value)
            | Op::Element(value)
            | Op::Keys(value)
            | Op::Slice { object: value, .. } => self.made_of([value], Origins::part),
            Op::Nth(value, _)
            | Op::Reference(value)
            | Op::Dereference(value)
            | Op::Wrap(value)
            | Op::Unwrap(value)
            | Op::Outcome { value, .. } => self.made_of([value], same),
            _ => Step::default(),
        }
    }

    fn means(&self, spelling: &str, meaning: Meaning) -> bool {
        self.study.meanings(spelling).has(meaning)
    }

    /// Adds what the instruction's own spelling says of it.
    pub fn spelled(&self, at: At, step: Step) -> (Step, Meanings) {
        let meanings = self.study.meanings(&self.code.spelling(at.expr()));
        (meant(step, meanings), meanings)
    }

    /// A declared class or an annotation is spelled after a colon.
    fn marked(&mut self, at: At, value: Operand, mark: Operand) -> Step {
        let meanings = self.study.meanings(&format!(":{}", self.code.spelling(at.beside(mark))));
        let mut step = meant(self.made_of([value], |origins| origins), meanings);
        let bare = self.code.op(self.code.bare(at.beside(value)));
        if matches!(bare, Some(Op::Read(_))) && self.is_injected_caller(at.beside(mark)) {
            step.origins = Origins::of(CALLER);
            step.deeds.add(Deed::KnowsCaller);
        }
        step
    }

    /// Whether a marker, or an alias of one, is given a function that finds the caller.
    fn is_injected_caller(&self, mark: Expr) -> bool {
        let made = self.code.things(mark).into_iter().filter_map(|thing| match thing {
            Thing::Made(at) => self.code.call(at.expr()),
            _ => None,
        });
        let mut given = made.flat_map(|call| call.values()).flat_map(|it| self.code.functions(it));
        given.any(|func| self.study.conduct(func).result.has(CALLER))
    }

    fn map(&self, entries: &[Entry]) -> Step {
        let value = |&(Entry::Pair(_, it) | Entry::Spread(it)): &Entry| it;
        let mut step = self.made_of(entries.iter().map(value), |origins| origins);
        for entry in entries {
            if let Entry::Pair(key, value) = *entry {
                step.origins |= self.as_id(key.as_text(), value);
            }
        }
        self.with_status(step, entries.iter().map(value))
    }

    /// Marks a value that is given under an id's name.
    pub fn as_id(&self, name: Option<Name>, value: Operand) -> Origins {
        let is_id = self.of(value).may_have(INPUT)
            && name.is_some_and(|name| self.means(&plain(&name), Meaning::Id));
        if is_id { Origins::of(ID).derived() } else { Origins::NONE }
    }

    pub fn with_status(&self, mut step: Step, mut operands: impl Iterator<Item = Operand>) -> Step {
        let denies = |operand| matches!(operand, Operand::Constant(Constant::Integer(it)) if DENIALS.contains(&it));
        if operands.any(denies) {
            step.deeds.add(Deed::Denies);
        }
        step
    }

    fn set_field(&mut self, at: At, object: Operand, key: Operand, value: Operand) -> Step {
        let (object, origins) = (at.beside(object), self.of(value));
        let spelling =
            format!("{}.{}", self.code.spelling(object), plain(&self.code.name(at.beside(key))));
        let mut step = self.with_status(Step::default(), [value].into_iter());
        let mut holders = spelling.rsplit('.').skip(1);
        self.note_computed_field(at, object, key);
        if self.means(&spelling, Meaning::Proof) {
            step.deeds.add(Deed::Proves);
        } else if holders.any(|holder| self.code.words.means(Meaning::Context, holder)) {
            if origins.has(CALLER) && !origins.has(INPUT) && key.as_text().is_some() {
                keep(&mut self.conduct.identities, identity_key(&spelling));
            }
        } else if let Some(&Op::Read(variable)) = self.code.op(self.code.bare(object)) {
            self.add(variable, origins.derived());
        }
        step
    }

    /// A function that looks at the caller and has a denial of its own checks, however it decides.
    fn add_implied_gate(&mut self) {
        let deeds = self.conduct.deeds;
        let knows = deeds.within(Deed::KnowsCaller, 2) || deeds.within(Deed::Proves, 2);
        if knows && deeds.within(Deed::Denies, 0) && !self.conduct.checks() {
            self.conduct.gates.push(Gate {
                name: Name::default(),
                condition: Origins::of(CALLER),
                refusal: Refusal::Denies,
                is_about_privilege: deeds.within(Deed::WeighsPrivilege, 0),
                distance: 0,
            });
        }
    }

    pub fn at(&self, func: Func, index: u32) -> At {
        At { func, id: InstructionId(index) }
    }
}

fn meant(mut step: Step, meanings: Meanings) -> Step {
    if meanings.has(Meaning::Identity) {
        step.origins = Origins::of(CALLER);
    } else if meanings.has(Meaning::Body) {
        step.origins = Origins::of(BODY | INPUT);
    } else if meanings.has(Meaning::Input) {
        step.origins = Origins::of(INPUT);
    }
    if meanings.has(Meaning::Id) && step.origins.may_have(INPUT) {
        step.origins |= Origins::of(ID).derived();
    }
    step.is_privilege |= meanings.has(Meaning::Privilege);
    let deeds = [
        (Meaning::Identity, Deed::KnowsCaller),
        (Meaning::Privilege, Deed::WeighsPrivilege),
        (Meaning::Proof, Deed::Proves),
        (Meaning::Denial, Deed::Denies),
        (Meaning::Stop, Deed::Stops),
        (Meaning::Reply, Deed::Replies),
        (Meaning::Redirect, Deed::Redirects),
        (Meaning::Pass, Deed::Passes),
    ];
    deeds.into_iter().filter(|it| meanings.has(it.0)).for_each(|it| step.deeds.add(it.1));
    step
}
