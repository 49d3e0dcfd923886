//! `?` and the methods of `Option` and `Result`, as the branches that they stand for.

use sluice_ir::{Op, Operand, Span};

use super::Lowerer;
use super::chains::{MethodCall, Nature, method_parts};
use super::grammar::{Kind, Node, Role};
use super::statements::Destination;
use crate::builder::Label;
use crate::control::Lowering;

impl MethodCall<'_> {
    /// Whether it gives the boolean that its receiver holds, and never true for none.
    pub fn defaults_to_false(&self) -> bool {
        match self.name {
            "unwrap" | "expect" | "unwrap_or_default" => true,
            "unwrap_or" => self.argument(0).is_some_and(|default| default.text() == "false"),
            _ => false,
        }
    }

    /// The nth argument, if it is spelled like a function of one parameter at most.
    pub fn function(&self, index: usize) -> Option<Node<'_>> {
        self.argument(index).filter(|argument| match argument.kind() {
            Kind::Closure => {
                argument.get(Role::Parameters).is_none_or(|it| it.positions().count() <= 1)
            }
            kind => matches!(kind, Kind::Identifier | Kind::ScopedName | Kind::GenericFunction),
        })
    }
}

impl Lowerer<'_> {
    /// `optional?`.
    pub fn propagate(&mut self, optional: Operand, span: Span) -> Operand {
        let failure = self.failure();
        if optional == Operand::NULL {
            self.builder.jump(failure);
            return Operand::Unknown;
        }
        self.held(optional, failure, span)
    }

    /// What the optional holds, going to `absent` if nothing.
    pub fn held(&mut self, optional: Operand, absent: Label, span: Span) -> Operand {
        let is_present = self.builder.emit(Op::IsPresent(optional), span);
        self.builder.go_on_if(is_present, absent);
        self.builder.emit(Op::Unwrap(optional), span)
    }

    pub fn optional_method(&mut self, call: MethodCall<'_>) -> Option<(Operand, Nature)> {
        let MethodCall { receiver, span, .. } = call;
        let value = match (call.name, call.count()) {
            ("unwrap", 0) => self.builder.emit(Op::Unwrap(receiver), span),
            ("expect", 1)
                if matches!(call.argument(0)?.referent().kind(), Kind::String | Kind::Macro) =>
            {
                self.builder.emit(Op::Unwrap(receiver), span)
            }
            ("ok", 0) => receiver,
            (
                "ok_or" | "ok_or_else" | "map_err" | "inspect_err" | "with_context" | "wrap_err"
                | "wrap_err_with",
                1,
            ) => {
                self.on_failure(call.argument(0)?);
                receiver
            }
            _ => return Some((self.combinator(call)?, Nature::Plain)),
        };
        Some((value, call.nature))
    }

    /// Code that makes an error matters only if it calls something.
    fn on_failure(&mut self, argument: Node<'_>) {
        if argument.kind() == Kind::Closure
            && argument.get(Role::Body).is_some_and(|body| body.text().contains('('))
        {
            let skipped = self.builder.label();
            self.builder.go_on_if(Operand::Unknown, skipped);
            let error = self.apply(argument, &[]);
            self.builder.throw(error);
            self.builder.place(skipped);
        } else if argument.kind() != Kind::Closure {
            self.deliver(argument, Destination::Nowhere);
        }
    }

    fn combinator(&mut self, call: MethodCall<'_>) -> Option<Operand> {
        let MethodCall { receiver, span, .. } = call;
        let wrap = move |this: &mut Self, value| this.builder.emit(Op::Wrap(value), span);
        let (same, null) = (|_: &mut Self, value| value, |_: &mut Self| Operand::NULL);
        let (argument, function) = (call.argument(0), call.function(0));
        Some(match (call.name, call.count()) {
            ("is_some" | "is_ok", 0) => self.builder.emit(Op::IsPresent(receiver), span),
            ("is_none" | "is_err", 0) => {
                let is_present = self.builder.emit(Op::IsPresent(receiver), span);
                self.builder.emit(Op::Not(is_present), span)
            }
            ("unwrap_or_default", 0) => self.fold(call, same, |_| Operand::Unknown),
            ("unwrap_or", 1) => self.fold(call, same, |this| this.value_or_unknown(argument)),
            ("unwrap_or_else", 1) => self.fold(call, same, |this| this.apply_some(argument, &[])),
            ("or_else", 1) => self.fold(call, wrap, |this| this.apply_some(argument, &[])),
            ("map", 1) if function.is_some() => {
                let mapped = |this: &mut Self, value| {
                    let result = this.apply_some(function, &[value]);
                    wrap(this, result)
                };
                self.fold(call, mapped, null)
            }
            ("and_then", 1) => {
                self.fold(call, |this, value| this.apply_some(argument, &[value]), null)
            }
            ("is_some_and" | "is_ok_and" | "is_none_or", 1) => {
                let default = Operand::boolean(call.name == "is_none_or");
                self.fold(call, |this, value| this.apply_some(argument, &[value]), |_| default)
            }
            ("map_or" | "map_or_else", 2) => {
                let default = |this: &mut Self| match call.name {
                    "map_or" => this.value_or_unknown(argument),
                    _ => this.apply_some(argument, &[]),
                };
                self.fold(call, |this, value| this.apply_some(call.argument(1), &[value]), default)
            }
            // A query builder's `filter` takes a value.
            ("filter", 1) if function?.kind() == Kind::Closure => {
                let predicate = function?;
                let kept = |this: &mut Self, absent| {
                    let value = this.held(receiver, absent, span);
                    this.satisfy(predicate, value, absent);
                    wrap(this, value)
                };
                self.either(span, kept, null)
            }
            ("then_some", 1) | ("then", 1)
                if call.name == "then_some" || takes_nothing(argument?) =>
            {
                let made = |this: &mut Self, absent| {
                    this.builder.go_on_if(receiver, absent);
                    let value = match call.name {
                        "then" => this.apply_some(argument, &[]),
                        _ => this.value_or_unknown(argument),
                    };
                    wrap(this, value)
                };
                self.either(span, made, null)
            }
            ("get_or_init" | "get_or_try_init", 1) => self.apply(argument?, &[]),
            ("get_or_insert_with", 1) => {
                let value = self.fold(call, same, |this| this.apply_some(argument, &[]));
                let present = wrap(self, value);
                self.store_back(receiver, present, span);
                value
            }
            _ => return None,
        })
    }

    /// `.map(test).unwrap_or(false)` as one step, so that the boolean keeps what it proves.
    pub fn map_with_default(&mut self, call: MethodCall<'_>, next: Node<'_>) -> Option<Operand> {
        let function = (call.name == "map").then(|| call.function(0))??;
        let default = next.items(Role::Arguments).next().filter(|it| it.kind() == Kind::Boolean)?;
        method_parts(next).filter(|(_, name)| name.text() == "unwrap_or")?;
        Some(self.fold(
            call,
            |this, value| this.apply(function, &[value]),
            |this| this.expression(default),
        ))
    }

    /// What `present` makes of the value that the receiver holds, or else what `absent` gives.
    fn fold(
        &mut self,
        call: MethodCall<'_>,
        present: impl FnOnce(&mut Self, Operand) -> Operand,
        absent: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let present = |this: &mut Self, otherwise| {
            let value = this.held(call.receiver, otherwise, call.span);
            present(this, value)
        };
        self.either(call.span, present, absent)
    }

    fn apply_some(&mut self, function: Option<Node<'_>>, arguments: &[Operand]) -> Operand {
        function.map_or(Operand::Unknown, |function| self.apply(function, arguments))
    }

    fn value_or_unknown(&mut self, node: Option<Node<'_>>) -> Operand {
        node.map_or(Operand::Unknown, |node| self.expression(node))
    }
}

fn takes_nothing(function: Node<'_>) -> bool {
    function.kind() == Kind::Closure
        && function.get(Role::Parameters).is_some_and(|it| it.positions().next().is_none())
}
