//! Expressions.

use sluice_ir::{BinaryOp, Constant, Name, Op, Operand};

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::literals::{is_zero, literal};
use super::types::{Base, Type};
use crate::builder::Builder;
use crate::control::{Connective, Lowering};

impl<'t> Lowering<Node<'t>> for Lowerer<'t> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn expression(&mut self, node: Node<'t>) -> Operand {
        literal(node)
            .or_else(|| self.nested(|this| this.compound(node)))
            .unwrap_or(Operand::Unknown)
    }

    fn connective(&self, node: Node<'t>) -> Option<Connective<Node<'t>>> {
        let node = node.without_parentheses();
        if let Some(hinted) = hinted(node) {
            return Some(Connective::And(vec![hinted]));
        }
        if !matches!(node.kind(), Kind::Binary | Kind::Unary) {
            return None;
        }
        match node.operator() {
            "&&" | "and" => Some(Connective::And(node.chain(&["&&", "and"])))
                .filter(|_| node.operands(&["&&", "and"]).is_some()),
            "||" | "or" => Some(Connective::Or(node.chain(&["||", "or"])))
                .filter(|_| node.operands(&["||", "or"]).is_some()),
            "!" | "not" => node.get(Role::Argument).map(Connective::Not),
            operator => {
                let (left, right) = node.operands(&["==", "!="])?;
                let tested =
                    if is_zero(right) { left } else { Some(right).filter(|_| is_zero(left))? };
                // A position of zero is a match at the start.
                if matches!(super::calls::method_call(tested), Some((_, "find" | "rfind"))) {
                    return None;
                }
                Some(if operator == "==" {
                    Connective::Not(tested)
                } else {
                    Connective::And(vec![tested])
                })
            }
        }
    }
}

/// The condition inside a hint to the compiler.
fn hinted(node: Node<'_>) -> Option<Node<'_>> {
    let name = node.get(Role::Function).filter(|_| node.kind() == Kind::Call)?.last_name();
    let is_hint =
        name == "__builtin_expect" || name.ends_with("likely") || name.ends_with("LIKELY");
    node.items(Role::Arguments).next().filter(|_| is_hint)
}

impl<'t> Lowerer<'t> {
    fn compound(&mut self, node: Node<'t>) -> Operand {
        let span = node.span();
        match self.connective(node).filter(|_| node.kind() != Kind::Parenthesized) {
            Some(Connective::And(operands)) if operands.len() == 1 => {
                let value = self.expression(operands[0]);
                let negated = self.builder.emit(Op::Not(value), span);
                return self.builder.emit(Op::Not(negated), span);
            }
            Some(Connective::And(operands)) => return self.short_circuit(&operands, true, span),
            Some(Connective::Or(operands)) => return self.short_circuit(&operands, false, span),
            Some(Connective::Not(inner)) => {
                let value = self.expression(inner);
                return self.builder.emit(Op::Not(value), span);
            }
            None => {}
        }
        match node.kind() {
            Kind::Identifier | Kind::Qualified | Kind::Template | Kind::Field | Kind::Subscript => {
                self.read(node)
            }
            Kind::Unary => self.unary(node),
            Kind::Binary => self.binary(node),
            Kind::Assignment => self.assignment(node),
            Kind::Update => self.update(node),
            Kind::Call => self.call(node),
            Kind::New => self.new_expression(node),
            Kind::Delete => {
                let object = node.first().map_or(Operand::Unknown, |it| self.expression(it));
                self.destroy(object, span)
            }
            Kind::Lambda => self.lambda(node),
            Kind::Strings => self.strings(node),
            Kind::SizeOf => self.size_of(node),
            Kind::Initializers => self.value_for(node, Type::default()),
            Kind::Declaration => self.local_declaration(node),
            Kind::Parenthesized | Kind::PackExpansion => {
                node.first().map_or(Operand::Unknown, |it| self.expression(it))
            }
            Kind::Cast => {
                let kind = self.specified(node.get(Role::Type), 6);
                node.get(Role::Value).map_or(Operand::Unknown, |value| self.cast(value, kind))
            }
            Kind::Conditional => {
                let parts = node.get(Role::Condition).zip(node.get(Role::Alternative));
                let Some((condition, otherwise)) = parts else { return Operand::Unknown };
                match node.get(Role::Consequence) {
                    Some(then) => self.choose(condition, then, otherwise, span),
                    None => self.short_circuit(&[condition, otherwise], false, span),
                }
            }
            Kind::Comma => {
                let mut last = node;
                while let (Kind::Comma, Some(left), Some(right)) =
                    (last.kind(), last.get(Role::Left), last.get(Role::Right))
                {
                    self.expression(left);
                    last = right;
                }
                if last.kind() == Kind::Comma { Operand::Unknown } else { self.expression(last) }
            }
            Kind::Block => self.scoped(|this| this.block_value(node)),
            Kind::Primitive | Kind::TypeDescriptor | Kind::Modifier | Kind::ExpressionStatement => {
                Operand::Unknown
            }
            _ => {
                let parts = node.children().map(|child| self.expression(child)).collect();
                self.builder.emit(Op::Derived(parts), span)
            }
        }
    }

    fn read(&mut self, node: Node<'t>) -> Operand {
        if let Some(test) = self.character_after_span(node) {
            return test;
        }
        let scanned =
            (node.kind() != Kind::Identifier).then(|| self.scanned_character(node)).flatten();
        let place = self.place(node);
        let value = scanned.unwrap_or_else(|| self.load(place, node.span()));
        match place {
            // A call may have left text in it through a pointer.
            super::places::Place::Variable(variable) if self.frame.outputs.contains(&variable) => {
                let value = self.builder.emit(Op::Dereference(value), node.span());
                self.typed(value, self.type_of(node), node.span())
            }
            _ => value,
        }
    }

    fn unary(&mut self, node: Node<'t>) -> Operand {
        let Some(operand) = node.get(Role::Argument) else { return Operand::Unknown };
        match node.operator() {
            "*" => self.read(node),
            "&" => self.address(operand, false),
            operator => match (operator, self.expression(operand)) {
                ("-", Operand::Constant(Constant::Integer(number))) => {
                    Operand::integer(number.wrapping_neg())
                }
                ("-", value) => self
                    .builder
                    .emit(Op::Binary(BinaryOp::Subtract, Operand::integer(0), value), node.span()),
                ("+", value) => value,
                _ => Operand::Unknown,
            },
        }
    }

    pub fn cast(&mut self, value: Node<'t>, kind: Type<'t>) -> Operand {
        let (lowered, is_character) =
            (self.value_for(value, kind), self.type_of(value).is_character());
        if is_character { lowered } else { self.typed(lowered, kind, value.span()) }
    }

    /// Literals side by side, with macros among them.
    fn strings(&mut self, node: Node<'t>) -> Operand {
        let parts: Vec<Operand> = node.children().map(|part| self.expression(part)).collect();
        let texts = parts.iter().map(|part| part.as_text().map(Name::as_str));
        match texts.collect::<Option<String>>() {
            Some(text) => Operand::text(text),
            None => self.builder.emit(Op::Concat(parts.into()), node.span()),
        }
    }

    /// Only sizes in characters are known.
    fn size_of(&mut self, node: Node<'t>) -> Operand {
        let kind = match node.get(Role::Value) {
            Some(value) => self.type_of(value),
            None => self.specified(node.get(Role::Type), 6),
        };
        let size = kind.array.and_then(|array| array.get(Role::Size));
        match (kind.base, kind.levels, size) {
            (Base::Character, 0, _) => Operand::integer(1),
            (Base::Character, 1, Some(size))
                if size.text().len() < 64
                    && !size.text().contains("sizeof")
                    && self.is_fixed(size, 4) =>
            {
                self.expression(size)
            }
            _ => Operand::Unknown,
        }
    }

    /// `({ statements; value; })`.
    fn block_value(&mut self, block: Node<'t>) -> Operand {
        let mut statements = block.children().peekable();
        while let Some(statement) = statements.next() {
            let is_last =
                statements.peek().is_none() && statement.kind() == Kind::ExpressionStatement;
            match statement.first().filter(|_| is_last) {
                Some(value) => return self.expression(value),
                None => self.statement(statement),
            }
        }
        Operand::Unknown
    }
}
