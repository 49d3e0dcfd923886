//! What a call adds to a function's conduct: by a library's model, or by the callee's own.

use sluice_ir::{Argument, Callee, Op, Operand};
use smallvec::SmallVec;

use super::code::Call;
use super::conduct::{Deed, Deeds, Gate, MAX_DISTANCE, Meanings, Refusal, Use, identity_key, keep};
use super::model::Meaning;
use super::origins::{BODY, CALLER, ID, INPUT, Origins};
use super::resolve::Thing;
use super::spelling::plain;
use super::walk::{Step, Walk};
use crate::link::Func;

impl<'a> Walk<'a> {
    pub fn call(&mut self, call: &Call<'a>) -> Step {
        let receiver = match call.callee {
            Callee::Method { receiver, .. }
            | Callee::Implicit { receiver, .. }
            | Callee::Super { receiver, .. } => receiver,
            _ => call.receiver.map_or(Operand::Unknown, |receiver| receiver.operand),
        };
        let operands = call.arguments.iter().map(|argument| argument.operand());
        let mut given: SmallVec<[Origins; 8]> = SmallVec::from_slice(&[self.of(receiver)]);
        given.extend(call.arguments.iter().map(|&argument| match argument {
            Argument::Keyword(name, value) => self.of(value) | self.as_id(Some(name), value),
            other => self.of(other.operand()),
        }));
        let base = self.made_of(operands.clone().chain([receiver]), |_| Origins::NONE);
        let (mut step, meanings) = self.spelled(call.at, self.with_status(base, operands));
        let mut targets = self.code.targets(call);
        targets.retain(|func| !self.code.is_class(*func));
        let is_described = step.origins.has_directly(CALLER) || step.origins.has_directly(INPUT);
        if !is_described {
            for &target in &targets {
                self.apply(call, target, &given, &mut step);
            }
        }
        if targets.is_empty() {
            step.origins |= self.library_call(call, meanings, &given, &mut step.deeds);
        } else if is_described {
            targets.iter().for_each(|&it| self.apply_deeds(call, it, &given, &mut step));
        }
        if targets.is_empty()
            || !step.deeds.within(Deed::Reads, 1) && !step.deeds.within(Deed::Changes, 1)
        {
            self.note_use(call, meanings, &given, &mut step);
        }
        if meanings.has(Meaning::Id) && step.origins.may_have(INPUT) {
            step.origins |= Origins::of(ID).derived();
        }
        self.note_library_check(call, meanings, &given, &mut step);
        self.note_identity(call, &given);
        // Whatever is handed both the caller and input may be weighing one against the other.
        let apart = |one, other| given.iter().any(|it| it.has(one) && !it.has(other));
        if apart(CALLER, INPUT)
            && given.iter().any(|it| it.may_have(INPUT) && !it.has(CALLER))
            && !meanings.has(Meaning::Reply)
        {
            keep(&mut self.conduct.tests, given.iter().map(|it| it.derived()).collect());
        }
        step.origins |= self.run_callbacks(call, step.origins | given[0]);
        step
    }

    fn library_call(
        &mut self,
        call: &Call<'a>,
        meanings: Meanings,
        given: &[Origins],
        deeds: &mut Deeds,
    ) -> Origins {
        let all: Origins = given.iter().copied().collect();
        if let Callee::Value(callee) = call.callee
            && !meanings.has(Meaning::Stop)
            && let [Thing::Parameter(..)] = self.code.things(call.at.beside(callee))[..]
        {
            deeds.add(Deed::Passes);
        }
        // A library fills in what it is given a pointer to, and a builder keeps what it is given.
        let filled =
            if meanings.has(Meaning::Binds) { Origins::of(BODY | INPUT) } else { all.derived() };
        let is_discarded =
            self.code.function(call.at.func).instructions[call.at.id.index()].is_discarded;
        let pointers = call.values().filter(|&value| {
            meanings.has(Meaning::Binds) || matches!(self.code.op(value), Some(Op::Reference(_)))
        });
        for target in pointers.chain(call.receiver.filter(|_| is_discarded)).collect::<Vec<_>>() {
            if let Some(&Op::Read(variable)) = self.code.op(self.code.bare(target))
                && !self
                    .code
                    .words
                    .means(Meaning::Context, &plain(&self.code.name(self.code.bare(target))))
            {
                self.add(variable, filled);
            }
        }
        let is_query = [Meaning::Reads, Meaning::Changes, Meaning::Creates]
            .into_iter()
            .any(|it| meanings.has(it));
        match given {
            _ if is_query => all.derived(),
            // A test or conversion of one or two values still speaks of them.
            [_] | [_, _] => all.part(),
            _ => given[0].part() | all.derived(),
        }
    }

    fn apply(&mut self, call: &Call<'a>, target: Func, given: &[Origins], step: &mut Step) {
        let given = self.bound(call, target, given);
        step.origins |= self.study.conduct(target).result.given(&given);
        self.absorb(call, target, &given, step);
    }

    fn apply_deeds(&mut self, call: &Call<'a>, target: Func, given: &[Origins], step: &mut Step) {
        self.absorb(call, target, &self.bound(call, target, given), step);
    }

    /// The origins of the receiver and of each parameter.
    fn bound(&self, call: &Call<'a>, target: Func, given: &[Origins]) -> SmallVec<[Origins; 8]> {
        let parameters = &self.code.function(target).parameters;
        let mut bound = SmallVec::from_elem(Origins::NONE, parameters.len() + 1);
        bound[0] = given[0];
        for (index, argument) in call.arguments.iter().enumerate() {
            let name =
                |index: usize| self.code.module(target).variable(parameters[index].variable).name;
            let position = match *argument {
                Argument::Keyword(key, _) => (0..parameters.len()).find(|&it| name(it) == key),
                _ => Some(index),
            };
            bound[position.map_or(usize::MAX, |it| it + 1).min(parameters.len())] |=
                given[index + 1];
        }
        bound
    }

    fn absorb(&mut self, call: &Call<'a>, target: Func, given: &[Origins], step: &mut Step) {
        let callee = self.study.conduct(target);
        step.deeds.merge(callee.deeds, 1);
        step.is_privilege |=
            callee.deeds.within(Deed::WeighsPrivilege, 0) && callee.result.may_have(CALLER);
        let conduct = &mut self.conduct;
        for gate in callee
            .gates
            .iter()
            .filter(|it| it.refusal > Refusal::Returns && it.distance < MAX_DISTANCE)
        {
            let (condition, distance) = (gate.condition.given(given), gate.distance + 1);
            // Any helper may throw on a bad argument, the caller's id among them.
            let is_meant =
                gate.is_check() || gate.refusal == Refusal::Denies || gate.is_about_privilege;
            if is_meant && condition.may_have(CALLER) {
                keep(&mut conduct.gates, Gate { name: call.name, condition, distance, ..*gate });
            }
        }
        for test in callee.tests.iter().map(|test| test.given(given)) {
            if test.may_have(CALLER) && test.may_have(INPUT) {
                keep(&mut conduct.tests, test);
            }
        }
        for used in callee.uses.iter().filter(|it| it.distance < MAX_DISTANCE) {
            let (origins, assigned) = (used.origins.given(given), used.assigned.given(given));
            if origins.may_have(INPUT) || origins.has(CALLER) {
                let (through, distance) = (call.at, used.distance + 1);
                keep(&mut conduct.uses, Use { origins, assigned, through, distance, ..*used });
            }
        }
        callee.identities.iter().for_each(|it| keep(&mut conduct.identities, it.clone()));
    }

    fn note_library_check(
        &mut self,
        call: &Call<'a>,
        meanings: Meanings,
        given: &[Origins],
        step: &mut Step,
    ) {
        let condition = given.iter().copied().collect::<Origins>().part() | Origins::of(CALLER);
        if meanings.has(Meaning::Verdict) {
            step.origins |= condition;
            step.deeds.add(Deed::KnowsCaller);
        }
        if meanings.has(Meaning::Check) {
            let (name, is_about_privilege) = (call.name, step.is_privilege);
            let gate =
                Gate { name, condition, refusal: Refusal::Denies, is_about_privilege, distance: 0 };
            keep(&mut self.conduct.gates, gate);
            keep(&mut self.conduct.tests, condition);
            step.deeds.add(Deed::KnowsCaller);
        }
    }

    /// `context.set("key", caller)` makes `context.get("key")` the caller.
    fn note_identity(&mut self, call: &Call<'a>, given: &[Origins]) {
        if let [_, _, value] = given
            && value.has_directly(CALLER)
            && call.name.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("set"))
        {
            let spelling = self.code.spelling(call.at.expr());
            keep(&mut self.conduct.identities, identity_key(&spelling.replacen(".set", ".get", 1)));
        }
    }

    /// Walks the functions that are written as a call's arguments, which are given its result.
    fn run_callbacks(&mut self, call: &Call<'a>, origins: Origins) -> Origins {
        let mut results = Origins::NONE;
        for value in call.values() {
            let Some(&Op::Function(id)) = self.code.op(self.code.bare(value)) else { continue };
            let func = self.code.link.sibling(call.at.func, id);
            let Some(index) = self.pending.iter().rposition(|&it| it == func) else { continue };
            self.pending.remove(index);
            for parameter in &self.code.function(func).parameters {
                self.add(parameter.variable, origins);
            }
            results |= self.function(func).derived();
        }
        results
    }
}
