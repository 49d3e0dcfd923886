//! Rules that a string written in the code breaks, as a password does.
//!
//! Such a string is no taint: it is followed as the constant that it is, and only while unchanged.

use sluice_ir::{Argument, Callee, Constant, Name, Op, Operand};

use super::Run;
use super::sinks::Onward;
use crate::StepKind;
use crate::domain::digest;
use crate::domain::marks::Doubt;
use crate::domain::summary::{Arguments, Sink};
use crate::domain::trace::TraceId;
use crate::domain::value::{Atom, Kind, Origin, Value};
use crate::model::{Node, Reading, RuleId, SourceKind};

impl Run<'_> {
    pub fn sink_literals(&mut self, sink: Sink, value: Value, onward: Onward<'_>) {
        for mut atom in self.memory.atoms(value) {
            atom.marks = atom.marks.then(onward.marks);
            // Most calls are given literals, so a wrong guess would nearly always find one.
            if self.is_guessing {
                atom = atom.doubted(Doubt::Marked);
            }
            if let Some(text) = atom.text() {
                let start = self.step(TraceId::NONE, StepKind::Source);
                atom.trace = self.memory.traces.extend(start, onward.trace, None);
                let (kind, function) = (SourceKind::Literal, self.func);
                self.report(sink, Origin { kind, function, offset: digest(text) }, atom);
            } else if matches!(atom.kind, Kind::Input(_)) && !self.is_global_input(&atom) {
                if onward.through_call {
                    let passed = self.step(atom.trace, StepKind::Passed);
                    atom.trace = self.memory.traces.extend(passed, onward.trace, None);
                }
                self.record_effect(sink, atom);
            }
        }
    }

    /// A module's or class's variable may be a setting that a framework reads by its name.
    pub fn check_setting(&mut self, name: Name, value: Value) {
        let Some(node) = self.models.names.member(Node::ROOT, name) else { return };
        self.run_checks(node, true, &Arguments::new(Value::EMPTY, &[value]));
    }

    fn run_checks(&mut self, node: Node, assigned: bool, arguments: &Arguments) {
        for entry in self.applicable(node, assigned, arguments).into_iter().filter(|it| it.is_check)
        {
            self.check_call(entry, arguments);
        }
    }

    /// The current instruction compares these two.
    pub fn check_comparison(&mut self, left: Value, right: Value) {
        let is_operator = matches!(self.current_op(), Some(Op::Binary(..)));
        if is_operator && self.constant(left).or(self.constant(right)).is_none() {
            self.run_checks(Node::EQUALS, false, &Arguments::new(Value::EMPTY, &[left, right]));
        }
        let [left, right] = [left, right].map(|side| self.literals_in(side));
        if left.is_empty() == right.is_empty() {
            return;
        }
        let operands = match self.current_op() {
            Some(&Op::Binary(_, one, other)) => [one, other],
            Some(Op::Call(_, arguments)) => match arguments[..] {
                [Argument::Positional(one), Argument::Positional(other), ..] => [one, other],
                [Argument::Positional(other)] => [self.receiver_operand(), other],
                _ => return,
            },
            _ => return,
        };
        let name = self.compared_name(operands[usize::from(right.is_empty())]);
        for (index, rule) in self.models.rules.iter().enumerate().filter(|_| !name.is_empty()) {
            if rule.compared_names.as_ref().is_some_and(|pattern| pattern.finds(&name)) {
                self.sink_here(RuleId::new(index), Reading::Deep, left.or(right));
            }
        }
    }

    /// A look-up such as `form.get("name")` is named by its key.
    fn compared_name(&self, operand: Operand) -> Name {
        match self.defining_op(operand) {
            Some(Op::Call(callee, arguments)) => match (callee, arguments.first()) {
                (_, Some(&Argument::Positional(Operand::Constant(Constant::Text(key))))) => key,
                (&Callee::Method { receiver, .. }, None) if self.is_same(operand, receiver) => {
                    self.name_of(receiver)
                }
                _ => self.name_of(operand),
            },
            Some(&(Op::Reference(inner) | Op::Dereference(inner) | Op::Unwrap(inner))) => {
                self.name_of(inner)
            }
            Some(_) => self.name_of(operand),
            None => Name::default(),
        }
    }

    /// Whether two results are known to be one value, as a string is after trimming.
    fn is_same(&self, one: Operand, other: Operand) -> bool {
        let (Operand::Result(one), Operand::Result(other)) = (one, other) else { return false };
        let others = self.memory.get(self.registers[other.index()]);
        self.any(self.registers[one.index()], |atom| {
            atom.is_taint() && others.iter().any(|other| other.identity == atom.identity)
        })
    }

    fn literals_in(&mut self, value: Value) -> Value {
        self.memory.filter(value, |atom: &Atom| atom.text().is_some())
    }
}
