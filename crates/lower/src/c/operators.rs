//! Binary operators, whose meaning depends on types that are only partly known.

use sluice_ir::{BinaryOp, Op, Operand, Span};

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::preprocess::is_macro_like;
use super::types::Base;
use crate::control::Lowering;

/// An operand as it is written and as it was lowered.
pub type Side<'t> = (Node<'t>, Operand);

impl<'t> Lowerer<'t> {
    /// Whether it is certainly a string.
    pub fn is_text(&self, node: Node<'t>) -> bool {
        matches!(node.without_parentheses().kind(), Kind::String | Kind::Strings)
            || self.type_of(node).is_string()
    }

    pub fn binary(&mut self, node: Node<'t>) -> Operand {
        let (operator, span) = (node.operator(), node.span());
        if matches!(operator, "==" | "!=" | "<" | "<=" | ">" | ">=") {
            return self.comparison(node);
        }
        if self.is_cpp()
            && let Some(value) = self.overloaded(node)
        {
            return value;
        }
        let is_opaque = |(left, right)| self.is_pure(left) && self.is_pure(right);
        if node.operands(&["&", "^", ">>"]).is_some_and(is_opaque) {
            return Operand::Unknown;
        }
        // The left side of a long sum is followed without nesting.
        let mut spine = vec![node];
        let is_link = |it: &Node<'t>| {
            it.kind() == Kind::Binary
                && matches!(it.operator(), "+" | "-" | "|" | "*" | "^" | "&" | "<<")
                && !(self.is_cpp() && it.operator() == "+" && operator != "+")
        };
        while let Some(left) = spine.last().and_then(|it| it.get(Role::Left)).filter(is_link) {
            spine.push(left);
        }
        let Some(mut left) = spine.last().and_then(|it| it.get(Role::Left)) else {
            return Operand::Unknown;
        };
        let mut value = self.expression(left);
        for link in spine.into_iter().rev() {
            let Some(right) = link.get(Role::Right) else { continue };
            let other = self.expression(right);
            value = self.arithmetic(link.operator(), (left, value), (right, other), span);
            left = link;
        }
        value
    }

    /// Joining strings or paths, and writing to or reading from a stream.
    fn overloaded(&mut self, node: Node<'t>) -> Option<Operand> {
        let (operator, span) = (node.operator(), node.span());
        let operands =
            matches!(operator, "+" | "/" | "<<" | ">>").then(|| node.chain(&[operator]))?;
        let first = self.type_of(operands[0]);
        if operands.len() < 2 || first.is_number() || (first.is_character() && operator != "+") {
            return None;
        }
        let is_numeric =
            |&it: &Node<'t>| self.type_of(it).is_number() || is_macro_like(it.last_name());
        let is_overloaded = match operator {
            "+" => {
                operands.iter().any(|&it| self.is_text(it))
                    && !operands.iter().any(|&it| self.type_of(it).is_number())
            }
            "/" => !operands.iter().any(is_numeric),
            _ => {
                matches!(first.base, Base::Named(_))
                    || operands[0].last_name() == "cin"
                    || !operands[1..].iter().all(is_numeric)
            }
        };
        if !is_overloaded {
            return None;
        }
        let receiver = self.expression(operands[0]);
        if operator == ">>" {
            for &target in &operands[1..] {
                let target = self.argument_address(target);
                self.builder.call_method(receiver, "operator >>", &[target], span);
            }
            return Some(Operand::Unknown);
        }
        let rest: Vec<Operand> = operands[1..].iter().map(|&it| self.expression(it)).collect();
        Some(match operator {
            "+" => {
                self.builder.emit(Op::Concat([receiver].into_iter().chain(rest).collect()), span)
            }
            "/" => rest.into_iter().fold(receiver, |path, part| {
                self.builder.emit(Op::Binary(BinaryOp::JoinPath, path, part), span)
            }),
            _ => self.builder.call_method(receiver, "operator <<", &rest, span),
        })
    }

    pub fn arithmetic(
        &mut self,
        operator: &str,
        left: Side<'t>,
        right: Side<'t>,
        span: Span,
    ) -> Operand {
        let [one, other] = [left.0, right.0].map(|side| self.type_of(side));
        // Bytes that are shifted together make a number of any size.
        let is_shift = |side: Node<'t>| side.without_parentheses().operands(&["<<"]).is_some();
        let is_flag = |side: Node<'t>| side.is_name() && is_macro_like(side.last_name());
        let (operator, left, right) = match operator {
            "+" | "-" if one.is_pointer() && other.is_number() => {
                (BinaryOp::Sum, left.1, Operand::Unknown)
            }
            "+" if one.is_pointer() => (BinaryOp::Sum, left.1, Operand::Unknown),
            "+" => (BinaryOp::Sum, left.1, right.1),
            "-" if !one.is_number()
                && right.0.kind() == Kind::Number
                && !matches!(left.1, Operand::Constant(_)) =>
            {
                let step = super::literals::integer(right.0.text())
                    .map_or(Operand::Unknown, |it| Operand::integer(-it));
                (BinaryOp::Sum, left.1, step)
            }
            // What is left of a length after some other has been taken is seldom the input's to choose.
            "-" if one.is_number() && other.is_number() && !self.is_fixed(right.0, 2) => {
                let rest = self.builder.emit(Op::Binary(BinaryOp::Subtract, left.1, right.1), span);
                (BinaryOp::Divide, rest, Operand::integer(1))
            }
            "-" => (BinaryOp::Subtract, left.1, right.1),
            "*" => (BinaryOp::Multiply, left.1, right.1),
            "/" if self.is_cpp() && matches!(one.base, Base::Named(_)) && !other.is_number() => {
                (BinaryOp::JoinPath, left.1, right.1)
            }
            "/" => (BinaryOp::Divide, left.1, right.1),
            "%" => (BinaryOp::Remainder, left.1, right.1),
            "<<" => match (left.1, right.1) {
                (
                    Operand::Constant(_),
                    Operand::Constant(sluice_ir::Constant::Integer(bits @ 0..31)),
                ) => (BinaryOp::Multiply, left.1, Operand::integer(1 << bits)),
                (Operand::Result(_), _) if one.is_character() => {
                    return self.builder.call_free("#integer", &[left.1], span);
                }
                _ => return Operand::Unknown,
            },
            "|" if is_shift(left.0) || is_shift(right.0) => (BinaryOp::Sum, left.1, right.1),
            // A model can then ask whether a flag is among them.
            "|" if is_flag(left.0) || is_flag(right.0) => {
                let flags = self.builder.emit(Op::Either(left.1, right.1), span);
                return self.builder.emit(Op::Either(flags, Operand::Unknown), span);
            }
            _ => return Operand::Unknown,
        };
        self.builder.emit(Op::Binary(operator, left, right), span)
    }

    fn comparison(&mut self, node: Node<'t>) -> Operand {
        let (operator, span) = (node.operator(), node.span());
        let Some((left, right)) = node.operands(&[operator]) else { return Operand::Unknown };
        if matches!(operator, "==" | "!=") {
            let is_equal =
                self.idiom(left, right).or_else(|| self.idiom(right, left)).unwrap_or_else(|| {
                    let is_text = self.is_text(left) || self.is_text(right);
                    let [one, other] = [left, right].map(|side| match self.expression(side) {
                        value @ Operand::Result(_) if is_text => {
                            self.builder.emit(Op::Dereference(value), span)
                        }
                        value => value,
                    });
                    self.builder.emit(Op::Binary(BinaryOp::Equal, one, other), span)
                });
            return if operator == "==" {
                is_equal
            } else {
                self.builder.emit(Op::Not(is_equal), span)
            };
        }
        let is_counting = self.frame.is_counting;
        let (mut one, mut other) = (self.expression(left), self.expression(right));
        if [left, right].iter().any(|&side| self.type_of(side).is_pointer()) {
            return Operand::Unknown;
        }
        if operator.starts_with('>') {
            (one, other) = (other, one);
        }
        // That a counter has reached a length does not make the length small.
        if is_counting
            && matches!(other, Operand::Result(_))
            && !matches!(one, Operand::Constant(sluice_ir::Constant::Text(_)))
        {
            other =
                self.builder.emit(Op::Binary(BinaryOp::Divide, other, Operand::integer(1)), span);
        }
        let operator = if operator.ends_with('=') { BinaryOp::LessOrEqual } else { BinaryOp::Less };
        self.builder.emit(Op::Binary(operator, one, other), span)
    }
}
