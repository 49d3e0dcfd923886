//! Unary and binary operators.

use sluice_ir::{BinaryOp, Constant, Op, Operand, Span};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::literals::{literal, pieces};
use super::syntax::Node;
use crate::control::Lowering;

pub fn is_and(operator: &str) -> bool {
    operator == "&&" || operator.eq_ignore_ascii_case("and")
}

pub fn is_or(operator: &str) -> bool {
    operator == "||" || operator.eq_ignore_ascii_case("or")
}

/// Whether it is a test that gives a count in place of a boolean.
fn counts_matches(node: Node<'_>) -> bool {
    node.is_call_of("preg_match")
        || (node.kind() == Kind::MethodCall && node.own_name() == "rowCount")
}

/// The `$text` of `substr($text, 0, $length)`.
fn cut_to_start(node: Node<'_>) -> Option<Node<'_>> {
    let is_start = node.is_call_of("substr") && node.argument(1)?.text() == "0";
    node.argument(0).filter(|text| is_start && text.kind() == Kind::Variable)
}

fn is_arithmetic(operator: &str) -> bool {
    matches!(operator, "+" | "-" | "*" | "/" | "%" | "|" | "&" | "^")
}

impl<'t> Lowerer<'t> {
    pub fn unary(&mut self, node: Node<'t>) -> Option<Operand> {
        let value = self.expression(node.first()?);
        let op = match (node.operator(), value) {
            ("!", _) => Op::Not(value),
            ("-", Operand::Constant(Constant::Integer(number))) => {
                return Some(Operand::integer(-number));
            }
            _ => Op::Binary(BinaryOp::Arithmetic, value, value),
        };
        Some(self.builder.emit(op, node.span()))
    }

    pub fn binary(&mut self, node: Node<'t>) -> Option<Operand> {
        let (left, right) = (node.get(Role::Left)?, node.get(Role::Right)?);
        let (operator, span) = (node.operator(), node.span());
        Some(match operator {
            "." => self.concatenation(pieces(node), span),
            "==" | "===" => self.equality(left, right, operator == "==", span),
            "!=" | "<>" | "!==" => {
                let equal = self.equality(left, right, operator != "!==", span);
                self.builder.emit(Op::Not(equal), span)
            }
            ">" if right.text() == "0"
                && let Some(is_filled) = self.filled_test(left) =>
            {
                is_filled
            }
            ">" if counts_matches(left) && right.text() == "0" => self.expression(left),
            "??" => {
                let value = self.expression(left);
                self.coalesce(value, right, span)
            }
            "|>" => {
                let value = self.expression(left);
                let function = self.callable(right);
                self.builder.call(sluice_ir::Callee::Value(function), &[value], span)
            }
            _ if is_and(operator) || is_or(operator) => {
                let all = is_and(operator);
                let operands = node.chained(if all { is_and } else { is_or });
                let last = self.short_circuit(&operands, all, span);
                self.builder.emit(Op::Number(last), span)
            }
            _ if operator.eq_ignore_ascii_case("instanceof") => {
                let (value, class) = (self.expression(left), self.class_of(right));
                self.builder.emit(Op::Binary(BinaryOp::InstanceOf, value, class), span)
            }
            _ => self.operator_chain(node)?,
        })
    }

    /// Lowers `a + b - c` without recursion.
    fn operator_chain(&mut self, node: Node<'t>) -> Option<Operand> {
        let (mut links, mut first) = (vec![node], node.get(Role::Left)?);
        while first.kind() == Kind::Binary && is_arithmetic(first.operator()) {
            links.push(first);
            first = first.get(Role::Left)?;
        }
        let mut value = self.expression(first);
        for link in links.into_iter().rev() {
            let right = self.expression(link.get(Role::Right)?);
            value = self.operate(link.operator(), value, right, link.span());
        }
        Some(value)
    }

    pub fn operate(
        &mut self,
        operator: &str,
        left: Operand,
        right: Operand,
        span: Span,
    ) -> Operand {
        let is_literal = |operand| !matches!(operand, Operand::Result(_));
        match operator {
            // It adds numbers and merges arrays, but never joins strings.
            "+" if is_literal(left) || is_literal(right) => {
                let sum = self.builder.binary(operator, left, right, span);
                self.builder.number(sum, span)
            }
            "+" => self.builder.call_free("php:add", &[left, right], span),
            // Models look for one flag among those that are combined.
            "|" => self.builder.emit(Op::Binary(BinaryOp::Union, left, right), span),
            _ => self.builder.binary(operator, left, right, span),
        }
    }

    /// `value ?? default`, where the default may throw or exit.
    pub fn coalesce(&mut self, value: Operand, default: Node<'t>, span: Span) -> Operand {
        if let Some(default) = literal(default) {
            return self.builder.emit(Op::Either(value, default), span);
        }
        let (result, end) = (self.builder.temporary(), self.builder.label());
        self.builder.write(result, value, span);
        self.builder.go_on_if(Operand::Unknown, end);
        let default = self.expression(default);
        self.builder.write(result, default, span);
        self.builder.place(end);
        self.builder.read(result, span)
    }

    fn equality(&mut self, left: Node<'t>, right: Node<'t>, is_loose: bool, span: Span) -> Operand {
        let (left, right) = (left.without_parentheses(), right.without_parentheses());
        let (subject, other) = if literal(left).is_some() { (right, left) } else { (left, right) };
        if let Some(is_filled) = (other.text() == "0").then(|| self.filled_test(subject)).flatten()
        {
            return self.builder.emit(Op::Not(is_filled), span);
        }
        for (part, prefix) in [(left, right), (right, left)] {
            if let Some(whole) = cut_to_start(part) {
                let arguments = [self.expression(whole), self.expression(prefix)];
                return self.builder.call_free("str_starts_with", &arguments, span);
            }
        }
        let (value, expected) = (self.expression(subject), self.expression(other));
        let is_match = counts_matches(subject);
        let is_comparison = ["strcmp", "strcasecmp", "strncmp", "validate_file"]
            .iter()
            .any(|name| subject.is_call_of(name));
        let is_position = subject.is_call_of("strpos") || subject.is_call_of("stripos");
        let truth = match expected {
            Operand::Constant(Constant::Integer(count @ (0 | 1)))
                if is_match || self.is_switch(subject) =>
            {
                Some(count == 1)
            }
            Operand::Constant(Constant::Integer(0)) if is_comparison => Some(false),
            // It gives false for an error, not for a mismatch.
            Operand::Constant(Constant::Boolean(false)) if is_match && !is_loose => {
                return Operand::Unknown;
            }
            Operand::Constant(Constant::Boolean(truth)) if is_loose && !is_position => Some(truth),
            Operand::Constant(Constant::Null) if is_loose => Some(false),
            _ => None,
        };
        let op = match truth {
            Some(true) => Op::Not(self.builder.emit(Op::Not(value), span)),
            Some(false) => Op::Not(value),
            None => Op::Binary(BinaryOp::Equal, value, expected),
        };
        self.builder.emit(op, span)
    }
}
