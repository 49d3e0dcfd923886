//! Loops and iterator adaptors. An iterator stands for the collection of what it yields.

use sluice_ir::{BinaryOp, Item, Op, Operand, Span};

use super::Lowerer;
use super::chains::{MethodCall, Nature};
use super::characters::{parameter_name, sole};
use super::functions::may_leave;
use super::grammar::{Kind, Node, Role};
use super::patterns::Binding;
use super::statements::Destination;
use crate::builder::Label;
use crate::control::Lowering;

impl Lowerer<'_> {
    pub fn for_loop(&mut self, node: Node<'_>) {
        let (pattern, span) = (node.get(Role::Pattern), node.header());
        let Some((mut items, nature)) = node.get(Role::Value).map(|it| self.with_nature(it)) else {
            return;
        };
        let body = |this: &mut Self, element| {
            this.scoped(|this| {
                pattern.into_iter().for_each(|it| this.bind(it, element, Binding::default()));
                this.loop_body(node);
            });
        };
        if nature == Nature::Characters
            && let Some((condition, exit)) = rejection(node)
        {
            return self.scoped(|this| {
                let (rejected, end) = (this.builder.label(), this.builder.label());
                pattern.into_iter().for_each(|it| this.bind(it, items, Binding::default()));
                match pattern.and_then(|it| this.has_character(items, it, condition)) {
                    Some(test) => this.builder.branch(test, rejected, end),
                    None => {
                        this.builder.go_on_if(Operand::Unknown, rejected);
                        let outer = std::mem::replace(&mut this.body.tests_parts, true);
                        this.condition(condition, rejected, end);
                        this.body.tests_parts = outer;
                    }
                }
                this.builder.place(rejected);
                this.deliver(exit, Destination::Nowhere);
                this.builder.place(end);
            });
        }
        if nature == Nature::Components || (nature == Nature::Characters && only_sorts(node)) {
            // What every pass proves of its part holds of the whole, so one pass always runs.
            let outer = std::mem::replace(&mut self.body.tests_parts, true);
            let tail = |this: &mut Self, done| this.builder.go_on_if(Operand::Unknown, done);
            self.repeat(node.label(), |_, _| {}, |this| body(this, items), tail, |_| {});
            self.body.tests_parts = outer;
            return;
        }
        if !nature.is_iterator() && pattern.is_some_and(|it| it.kind() == Kind::TuplePattern) {
            // A map yields pairs.
            items = self.builder.call_method(items, "iter", &[], span);
        }
        self.for_each(node.label(), items, span, body, |_| {});
    }

    pub fn iterator_method(&mut self, call: MethodCall<'_>) -> Option<(Operand, Nature)> {
        let MethodCall { receiver, nature, span, .. } = call;
        let (function, is_iterator) = (call.function(0), nature.is_iterator());
        let is_closure = function.is_some_and(|it| it.kind() == Kind::Closure);
        let function = function.filter(|_| is_iterator || is_closure);
        let same = if is_iterator { nature } else { Nature::Iterator };
        Some(match (call.name, call.count()) {
            ("chars", 0) => (receiver, Nature::Characters),
            // A response's `bytes` is its body.
            ("bytes", 0) => {
                (self.builder.call_method(receiver, call.name, &[], span), Nature::Characters)
            }
            ("components", 0) => (receiver, Nature::Components),
            ("rev" | "peekable" | "fuse", 0) => (receiver, same),
            ("collect", 0) => (receiver, Nature::Plain),
            ("skip" | "take" | "step_by" | "skip_while" | "take_while" | "inspect", 1)
                if is_iterator =>
            {
                self.arguments(call.arguments, call.name);
                // What is proved of the rest is not proved of the whole.
                match nature {
                    Nature::Iterator => (receiver, nature),
                    _ => (self.builder.emit(Op::Derived([receiver].into()), span), nature),
                }
            }
            ("all" | "any" | "try_for_each", 1) => {
                (self.quantifier(call, function?), Nature::Plain)
            }
            ("for_each", 1) => {
                let function = function?;
                self.for_each(
                    None,
                    receiver,
                    span,
                    |this, item| _ = this.apply(function, &[item]),
                    |_| {},
                );
                (Operand::Unknown, Nature::Plain)
            }
            ("map" | "filter", 1) if !is_iterator => return None,
            ("map" | "filter", 1) if let Some(text) = self.edit_characters(call) => (text, nature),
            ("map" | "filter" | "filter_map" | "map_while" | "flat_map", 1) => {
                let item = self.adapted(call, function?);
                match nature {
                    Nature::Characters | Nature::Components if call.name == "filter" => {
                        (item, nature)
                    }
                    _ => (self.many(item, span), Nature::Iterator),
                }
            }
            ("find", 1) if is_iterator => (self.adapted(call, function?), Nature::Plain),
            ("find_map", 1) => (self.adapted(call, function?), Nature::Plain),
            ("enumerate" | "char_indices", 0) => {
                let item = self.builder.emit(Op::Element(receiver), span);
                (self.pairs(Operand::Unknown, item, span), Nature::Iterator)
            }
            ("zip", 1) if is_iterator => {
                let other = self.expression(call.argument(0)?);
                let [one, other] =
                    [receiver, other].map(|it| self.builder.emit(Op::Element(it), span));
                (self.pairs(one, other, span), Nature::Iterator)
            }
            ("chain", 1) if is_iterator => {
                let items =
                    [Item::Spread(receiver), Item::Spread(self.expression(call.argument(0)?))];
                (self.builder.emit(Op::List(items.into()), span), Nature::Iterator)
            }
            ("fold" | "try_fold", 2) => {
                let (start, function) = (self.expression(call.argument(0)?), call.argument(1)?);
                let item = self.builder.emit(Op::Element(receiver), span);
                let next = self.apply(function, &[start, item]);
                (self.builder.emit(Op::Either(start, next), span), Nature::Plain)
            }
            _ => return None,
        })
    }

    fn many(&mut self, item: Operand, span: Span) -> Operand {
        self.builder.emit(Op::List([Item::Many(item)].into()), span)
    }

    fn pairs(&mut self, one: Operand, other: Operand, span: Span) -> Operand {
        let pair = self.builder.emit(Op::List([Item::One(one), Item::One(other)].into()), span);
        self.many(pair, span)
    }

    /// Any one of the items that an adaptor yields.
    fn adapted(&mut self, call: MethodCall<'_>, function: Node<'_>) -> Operand {
        let span = call.span;
        let yielded = |this: &mut Self, none| {
            this.builder.go_on_if(Operand::Unknown, none);
            let item = this.builder.emit(Op::Element(call.receiver), span);
            if matches!(call.name, "filter" | "find") {
                this.satisfy(function, item, none);
                // Unlike the register, this has what the test proved.
                return this.builder.emit(Op::Unwrap(item), span);
            }
            let result = this.apply(function, &[item]);
            let op = if call.name == "flat_map" { Op::Element(result) } else { Op::Unwrap(result) };
            this.builder.emit(op, span)
        };
        self.either(span, yielded, |_| Operand::Unknown)
    }

    /// `all`, `any` or `try_for_each`. Seeing every item proves what was proved of each.
    fn quantifier(&mut self, call: MethodCall<'_>, function: Node<'_>) -> Operand {
        let MethodCall { receiver, span, .. } = call;
        if let Some(test) = self.test_characters(call, function) {
            return test;
        }
        if let Some(sought) =
            sought_by(function).filter(|_| call.name == "any" && call.nature == Nature::Iterator)
            && self.splits_path(receiver).is_none()
        {
            let sought = self.expression(sought);
            return self.builder.emit(Op::Binary(BinaryOp::In, sought, receiver), span);
        }
        let check = |this: &mut Self, item, stop| match call.name {
            "all" => this.satisfy(function, item, stop),
            "any" => {
                let next = this.builder.label();
                this.satisfy(function, item, next);
                this.builder.jump(stop);
                this.builder.place(next);
            }
            _ => {
                let result = this.apply(function, &[item]);
                this.held(result, stop, span);
            }
        };
        let is_whole = matches!(call.nature, Nature::Characters | Nature::Components)
            || self.splits_path(receiver).is_some();
        let completes = self.passes(span, |this, stop| {
            if is_whole {
                // The text stands for each of its parts, so stopping at one must prove nothing.
                this.builder.go_on_if(Operand::Unknown, stop);
                let whole = this.splits_path(receiver).unwrap_or(receiver);
                let outer = std::mem::replace(&mut this.body.tests_parts, true);
                check(this, whole, stop);
                this.body.tests_parts = outer;
            } else {
                this.for_each(None, receiver, span, |this, item| check(this, item, stop), |_| {});
            }
        });
        if call.name == "any" { self.builder.emit(Op::Not(completes), span) } else { completes }
    }

    /// Goes on if the predicate accepts the value, and jumps to `otherwise` if not.
    pub fn satisfy(&mut self, predicate: Node<'_>, value: Operand, otherwise: Label) {
        let body = predicate.get(Role::Body).filter(|_| predicate.kind() == Kind::Closure);
        match body.filter(|body| !may_leave(body.text())) {
            Some(body) => self.scoped(|this| {
                this.bind_arguments(predicate, &[value]);
                this.require(body, otherwise);
            }),
            None => {
                let test = self.apply(predicate, &[value]);
                self.builder.go_on_if(test, otherwise);
            }
        }
    }
}

/// The condition and block of a loop that does nothing but give up at some items.
fn rejection(for_loop: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let test = sole(for_loop.get(Role::Body)?).filter(|it| it.get(Role::Alternative).is_none())?;
    let exit = test.get(Role::Consequence)?;
    gives_up(exit).then_some((test.get(Role::Condition)?, exit))
}

/// Whether the loop is one `match`, each arm of which does nothing or gives up.
fn only_sorts(for_loop: Node<'_>) -> bool {
    let choice = for_loop.get(Role::Body).and_then(sole).filter(|it| it.kind() == Kind::Match);
    let is_plain =
        |body: Node<'_>| matches!(body.text(), "{}" | "()" | "continue") || gives_up(body);
    choice
        .is_some_and(|it| it.items(Role::Body).filter_map(|arm| arm.get(Role::Value)).all(is_plain))
}

fn gives_up(code: Node<'_>) -> bool {
    let last = code.children().last().filter(|_| code.kind() == Kind::Block).unwrap_or(code);
    ["return", "bail!", "panic!"].iter().any(|word| last.text().starts_with(word))
}

/// The `value` of `|item| item == value`, unless it is a literal.
fn sought_by(predicate: Node<'_>) -> Option<Node<'_>> {
    let (item, test) = (parameter_name(predicate)?, sole(predicate.get(Role::Body)?)?);
    let sides = [test.get(Role::Left)?, test.get(Role::Right).filter(|_| test.operator() == "==")?];
    let is_item = |side: Node<'_>| side.referent().text().trim_end_matches(".as_str()") == item;
    let other = sides[1 - sides.into_iter().position(is_item)?];
    Some(other).filter(|other| other.kind() != Kind::String)
}
