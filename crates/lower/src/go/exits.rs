//! Leaving a function: results, deferred calls, panics and goroutines.

use sluice_ir::{Argument, Callee, Constant, FunctionId, Name, Op, Operand, Span, VariableId};
use smallvec::SmallVec;

use super::Lowerer;
use super::assignments::Values;
use super::grammar::{Kind, Role};
use super::literals::literal;
use super::syntax::{Node, Slot};
use super::types::Class;
use crate::control::Lowering;

/// The calls that wait for an exit or a send are lowered again at each, so only the last few are.
const MAX_WAITING: usize = 4;
/// A function with more results than this returns only the first, which keeps each exit small.
const MAX_RESULTS: usize = 16;

/// One of a function's results.
#[derive(Clone, Copy)]
pub struct Output<'t> {
    declared: Node<'t>,
    class: Option<Class>,
    pub is_error: bool,
    pub variable: Option<VariableId>,
}

/// A call whose operands are kept in variables until it is made.
#[derive(Clone)]
pub struct Later {
    /// The function, or the receiver of the method.
    callee: VariableId,
    method: Option<Name>,
    arguments: SmallVec<[VariableId; 4]>,
    span: Span,
}

impl<'t> Lowerer<'t> {
    pub fn outputs(&mut self, function: Node<'t>) -> Vec<(Slot<'t>, Output<'t>)> {
        let slots: SmallVec<[Slot<'t>; 4]> = Slot::results(function).collect();
        let output = |(index, &slot): (usize, &Slot<'t>)| {
            let (declared, name) = (slot.declared, slot.declared.last_name());
            let is_last = index + 1 == slots.len();
            // A function that makes an error of its own type gives all of it.
            let is_custom = name.contains("Error")
                && declared.kind() == Kind::PointerType
                && (index > 0 || is_check(function));
            let is_error = is_last && (declared.text() == "error" || is_custom);
            (slot, Output { declared, class: self.class_of(declared), is_error, variable: None })
        };
        slots.iter().enumerate().map(output).collect()
    }

    pub fn return_statement(&mut self, node: Node<'t>) {
        let span = node.span();
        let given: SmallVec<[Node<'t>; 4]> = node.children().flat_map(Node::children).collect();
        let mut values = self.values(&given, self.body.results.len().min(MAX_RESULTS), None);
        let last = self.body.results.last().filter(|output| output.is_error);
        let has_failed = last.is_some_and(|output| match given[..] {
            [] => output.variable.is_some_and(|variable| self.has_failed(variable)),
            _ if given.len() != self.body.results.len() => false,
            // By convention, an error beside nothing but zero values is not nil.
            [ref others @ .., error] => {
                self.returns_failure(error)
                    || error.kind() == Kind::Call
                        && !others.is_empty()
                        && others.iter().all(|&other| literal(other).is_some())
            }
        });
        let is_named = self.body.results.first().is_some_and(|output| output.variable.is_some());
        if is_named && !self.body.deferred.is_empty() {
            for (index, value) in std::mem::take(&mut values).into_iter().enumerate() {
                if let Some(variable) = self.body.results.get(index).and_then(|it| it.variable) {
                    self.builder.write(variable, value, span);
                }
            }
        }
        self.run_deferred();
        if values.is_empty() {
            values = self.named_results(span);
        }
        if let Some(error) = values.last_mut().filter(|_| has_failed) {
            *error = Operand::boolean(true);
        }
        self.return_values(values, span);
    }

    fn named_results(&mut self, span: Span) -> Values {
        let read = |output: &Output<'t>| match output.variable {
            Some(variable) => self.builder.read(variable, span),
            None => Operand::Unknown,
        };
        self.body.results.iter().take(MAX_RESULTS).map(read).collect()
    }

    /// Returns the named results, and for the others only what their types say.
    pub fn return_unknown(&mut self, span: Span) {
        let values = self.named_results(span);
        self.return_values(values, span);
    }

    fn return_values(&mut self, mut values: Values, span: Span) {
        for (index, value) in values.iter_mut().enumerate() {
            let Some(&output) = self.body.results.get(index) else { break };
            *value = match output.class {
                _ if output.is_error => match *value {
                    Operand::Constant(Constant::Boolean(_)) => *value,
                    error => self.is_set(error, span),
                },
                Some(Class::Number) if output.declared.kind() == Kind::Identifier => {
                    self.builder.number(*value, span)
                }
                class => self.typed(*value, class, span),
            };
        }
        match values[..] {
            [] => self.builder.return_value(Operand::NULL, span),
            [only] => self.builder.return_value(only, span),
            [.., last] => {
                // An error that the path has not decided still carries what the path has proved.
                if self.body.results.last().is_some_and(|output| output.is_error)
                    && matches!(last, Operand::Result(_))
                {
                    values.pop();
                    values.push(self.builder.emit(Op::Outcome { value: last, truth: None }, span));
                }
                self.builder.return_results(&values, span);
            }
        }
    }

    /// The operands of a deferred call are fixed at once, so only a closure needs to wait.
    pub fn defer(&mut self, call: Node<'t>) {
        if call.get(Role::Function).is_some_and(|function| function.kind() == Kind::Closure) {
            let later = self.postponed(call);
            self.body.deferred.extend(later);
        } else {
            self.perhaps(|this| this.effect(call));
        }
    }

    /// A goroutine runs when it is started, and again when its starter sends on a channel.
    pub fn go(&mut self, call: Node<'t>) {
        if let Some(later) = self.postponed(call) {
            self.perhaps(|this| this.call_later(&later));
            self.body.goroutines.push(later);
        }
    }

    pub fn wake_goroutines(&mut self) {
        for later in latest(&self.body.goroutines) {
            self.perhaps(|this| this.call_later(&later));
        }
    }

    fn run_deferred(&mut self) {
        latest(&self.body.deferred).iter().for_each(|later| self.call_later(later));
    }

    fn postponed(&mut self, call: Node<'t>) -> Option<Later> {
        let (function, span) = (call.get(Role::Function)?, call.span());
        let (callee, method) = match self.callee(function)? {
            Callee::Method { receiver, name } => (receiver, Some(name)),
            Callee::Value(callee) => (callee, None),
            _ => return None,
        };
        let callee = self.held(callee, span);
        let keep = |argument: Node<'t>| {
            let value = self.expression(argument);
            self.held(value, span)
        };
        Some(Later {
            callee,
            method,
            arguments: call.items(Role::Arguments).map(keep).collect(),
            span,
        })
    }

    fn held(&mut self, value: Operand, span: Span) -> VariableId {
        let variable = self.builder.temporary();
        self.builder.write(variable, value, span);
        variable
    }

    fn call_later(&mut self, later: &Later) {
        let receiver = self.builder.read(later.callee, later.span);
        let callee =
            later.method.map_or(Callee::Value(receiver), |name| Callee::Method { receiver, name });
        let read = |&variable| Argument::Positional(self.builder.read(variable, later.span));
        let arguments = later.arguments.iter().take(MAX_RESULTS).map(read).collect();
        let result = self.builder.emit(Op::Call(callee, arguments), later.span);
        self.builder.discard(result);
    }

    pub fn panic(&mut self, value: Operand) {
        if self.body.recovery.is_none() {
            self.run_deferred();
        }
        self.builder.throw(value);
    }

    /// `recover()`, which gives the value that the function around this closure panicked with.
    pub fn recover(&mut self, span: Span) -> Operand {
        let function = self.builder.function();
        let owner = function.parent.filter(|&parent| parent != FunctionId::TOP_LEVEL);
        let Some(owner) = owner else { return Operand::Unknown };
        let new_variable = || self.builder.new_variable(Name::default(), owner);
        let variable = *self.body.recovered.get_or_insert_with(new_variable);
        self.builder.read(variable, span)
    }

    /// From here on, a panic is put in `variable` and ends the function in the usual way.
    pub fn catch_panics(&mut self, variable: VariableId, span: Span) {
        self.builder.write(variable, Operand::Unknown, span);
        if self.body.recovery.is_none() {
            let handler = self.builder.label();
            self.builder.push_handler(handler);
            self.body.recovery = Some((handler, variable));
        }
    }

    /// Lowers the end of the body, and what only a panic can reach.
    pub fn finish_body(&mut self) {
        if self.body.results.is_empty() {
            self.run_deferred();
        }
        let Some((handler, variable)) = self.body.recovery else { return };
        let end = self.builder.function().span.end;
        let span = Span::new(end, end);
        self.builder.return_value(Operand::NULL, span);
        self.builder.pop_handler();
        self.builder.place(handler);
        let caught = self.builder.emit(Op::Caught, span);
        self.builder.write(variable, caught, span);
        self.run_deferred();
        self.return_unknown(span);
    }

    /// Lowers code that may not run, or may never end.
    pub fn perhaps(&mut self, lower: impl FnOnce(&mut Self)) {
        let end = self.builder.label();
        self.builder.go_on_if(Operand::Unknown, end);
        lower(self);
        self.builder.place(end);
    }
}

fn latest(calls: &[Later]) -> Vec<Later> {
    calls.iter().rev().take(MAX_WAITING).cloned().collect()
}

/// Whether the function's last statement is `return nil`.
fn is_check(function: Node<'_>) -> bool {
    let last = function.get(Role::Body).and_then(|body| body.members().last());
    last.is_some_and(|last| last.text() == "return nil")
}
