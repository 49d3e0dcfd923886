//! Expressions other than calls and control flow.

use sluice_ir::{Argument, BinaryOp, Callee, Constant, Item, Name, Op, Operand, Span};

use super::Lowerer;
use super::chains::{Nature, method_parts};
use super::errors::binds_error;
use super::grammar::{Kind, Node, Role};
use super::literals::literal;
use super::patterns::is_variant;
use super::statements::Destination;
use super::types::{Type, is_number};
use crate::builder::{Builder, Label};
use crate::control::{Connective, Lowering};

impl<'t> Lowering<Node<'t>> for Lowerer<'_> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn expression(&mut self, node: Node<'t>) -> Operand {
        self.with_nature(node).0
    }

    fn connective(&self, node: Node<'t>) -> Option<Connective<Node<'t>>> {
        let node = node.without_parentheses();
        match node.kind() {
            Kind::LetChain => Some(Connective::And(node.children().collect())),
            Kind::Unary if node.text().starts_with('!') => Some(Connective::Not(node.first()?)),
            Kind::Binary if node.operator() == "&&" => Some(Connective::And(run_of(node))),
            Kind::Binary if node.operator() == "||" => Some(Connective::Or(run_of(node))),
            _ => None,
        }
    }

    fn branch_on(&mut self, node: Node<'t>, if_true: Label, if_false: Label) {
        let node = node.without_parentheses();
        if node.kind() != Kind::LetCondition {
            let value = self.boolean(node);
            return self.builder.branch(value, if_true, if_false);
        }
        if let Some(pattern) = node.get(Role::Pattern) {
            let (value, error) = self.subject(node, binds_error(pattern));
            self.test_pattern(pattern, value, error, if_false);
        }
        self.builder.jump(if_true);
    }
}

/// The operands of `a + b + c`, which the grammar nests.
pub fn run_of(node: Node<'_>) -> Vec<Node<'_>> {
    let (mut operands, mut left) = (Vec::new(), Some(node));
    while let Some(inner) =
        left.filter(|it| it.kind() == Kind::Binary && it.operator() == node.operator())
    {
        operands.extend(inner.get(Role::Right));
        left = inner.get(Role::Left);
    }
    operands.extend(left);
    operands.reverse();
    operands
}

impl Lowerer<'_> {
    pub fn with_nature(&mut self, node: Node<'_>) -> (Operand, Nature) {
        let lowered = self.nested(|this| match node.kind() {
            Kind::Call | Kind::Field | Kind::Try | Kind::Await => this.chain(node, false),
            Kind::Identifier if let Some(variable) = this.builder.lookup(node.name()) => {
                (this.builder.read(variable, node.span()), this.binding(variable).nature)
            }
            Kind::Parenthesized if let Some(inner) = node.first() => this.with_nature(inner),
            Kind::Borrow if node.is_mutable() => (this.mutable_borrow(node), Nature::Borrowed),
            Kind::Borrow if let Some(inner) = node.get(Role::Value) => this.with_nature(inner),
            Kind::Range => {
                node.children().for_each(|bound| this.deliver(bound, Destination::Nowhere));
                (Operand::Unknown, Nature::Iterator)
            }
            Kind::Macro => this.macro_call(node),
            _ => (this.plain(node).unwrap_or(Operand::Unknown), Nature::Plain),
        });
        lowered.unwrap_or((Operand::Unknown, Nature::Plain))
    }

    /// A value that is known to be a boolean.
    pub fn boolean(&mut self, node: Node<'_>) -> Operand {
        match node.kind() {
            Kind::Call | Kind::Try => {
                self.nested(|this| this.chain(node, true).0).unwrap_or(Operand::Unknown)
            }
            _ => self.expression(node),
        }
    }

    fn plain(&mut self, node: Node<'_>) -> Option<Operand> {
        let span = node.span();
        Some(match node.kind() {
            Kind::Identifier | Kind::ScopedName | Kind::GenericFunction => self.named_value(node),
            Kind::Block | Kind::BlockWrapper | Kind::If | Kind::Match | Kind::Loop => {
                self.delivered(node)
            }
            Kind::AsyncBlock => {
                let body = node.find(Kind::Block)?;
                self.perhaps_inline(span, |this| this.inline(body, Type::default()))
            }
            Kind::Closure => self.closure(node, Name::default()),
            Kind::Binary => self.binary(node)?,
            Kind::Unary => self.unary(node)?,
            Kind::Cast => {
                let value = self.part(node, Role::Value);
                let name = node.get(Role::Type)?.text();
                // Bytes are made into text again.
                if is_number(name) && name != "u8" {
                    self.builder.emit(Op::Number(value), span)
                } else {
                    value
                }
            }
            Kind::Index => self.index(node)?,
            Kind::Array | Kind::Tuple => {
                let is_repeated = node.get(Role::Length).is_some();
                let item = if is_repeated { Item::Many } else { Item::One };
                let given = node.operands().filter(|it| it.role() != Role::Length);
                let items: Box<[Item]> = given.map(|it| item(self.expression(it))).collect();
                if node.kind() == Kind::Tuple {
                    self.response_tuple(node, &items);
                }
                self.builder.emit(Op::List(items), span)
            }
            Kind::StructLiteral => self.struct_literal(node)?,
            Kind::LetCondition | Kind::LetChain => {
                self.passes(span, |this, failed| this.require(node, failed))
            }
            Kind::String | Kind::Integer | Kind::Boolean => literal(node)?,
            _ => {
                self.effect(node);
                return None;
            }
        })
    }

    /// An expression without a value.
    fn effect(&mut self, node: Node<'_>) {
        match node.kind() {
            Kind::For => self.for_loop(node),
            Kind::Break => self.break_expression(node),
            Kind::Continue => self.builder.continue_to(node.label()),
            Kind::Return => match node.first() {
                Some(value) => self.deliver(value, Destination::Return),
                None => self.leave(Operand::Unknown, node.span()),
            },
            Kind::Assignment => {
                let value = self.part(node, Role::Right);
                node.get(Role::Left).into_iter().for_each(|it| self.assign(it, value, node.span()));
            }
            Kind::CompoundAssignment => self.compound_assignment(node),
            _ => node.operands().for_each(|child| self.statement(child)),
        }
    }

    fn named_value(&mut self, node: Node<'_>) -> Operand {
        let path = self.path(node);
        match path.split_last() {
            // A variant without fields is an instance of its enum.
            Some((name, owner)) if is_variant(&path) && name.contains(char::is_lowercase) => {
                let class = self.path_value(owner, node.span());
                let value = self.builder.field(class, *name, node.span());
                self.builder.emit(Op::Typed { value, class }, node.span())
            }
            _ => self.path_value(&path, node.span()),
        }
    }

    fn binary(&mut self, node: Node<'_>) -> Option<Operand> {
        let span = node.span();
        let operator = match node.operator() {
            "&&" | "||" => {
                return Some(self.passes(span, |this, failed| this.require(node, failed)));
            }
            "==" | "!=" | "<" | ">" | "<=" | ">=" => return self.comparison(node),
            other => other,
        };
        let mut operands = run_of(node).into_iter();
        let first = self.expression(operands.next()?);
        Some(operands.fold(first, |left, right| {
            let right = self.expression(right);
            self.builder.binary(operator, left, right, span)
        }))
    }

    fn comparison(&mut self, node: Node<'_>) -> Option<Operand> {
        let (left, right, span) = (node.get(Role::Left)?, node.get(Role::Right)?, node.span());
        let is_single = matches!(node.operator(), "==" | "!=") && right.text() == "1";
        let (left, nature) = match method_parts(left) {
            Some((parts, name)) if is_single && name.text() == "count" => {
                let (parts, nature) = self.with_nature(parts);
                (if nature == Nature::Components { parts } else { Operand::Unknown }, nature)
            }
            _ => (self.expression(left), Nature::Plain),
        };
        let test = match node.operator() {
            _ if nature == Nature::Components => self.has_one_component(left, span),
            "==" | "!=" => self.equality(left, right, span),
            operator => {
                let right = self.expression(right);
                self.builder.binary(operator, left, right, span)
            }
        };
        Some(if node.operator() == "!=" { self.builder.emit(Op::Not(test), span) } else { test })
    }

    fn equality(&mut self, left: Operand, right: Node<'_>, span: Span) -> Operand {
        if let Some(test) = self.equals_component(left, right.referent(), span) {
            return test;
        }
        match self.expression(right) {
            Operand::NULL => {
                let is_present = self.builder.emit(Op::IsPresent(left), span);
                self.builder.emit(Op::Not(is_present), span)
            }
            right => self.builder.emit(Op::Binary(BinaryOp::Equal, left, right), span),
        }
    }

    fn unary(&mut self, node: Node<'_>) -> Option<Operand> {
        let (inner, span) = (node.first()?, node.span());
        let op = match node.text().bytes().next()? {
            b'!' => Op::Not(self.boolean(inner)),
            b'*' => Op::Dereference(self.expression(inner)),
            _ => match self.expression(inner) {
                Operand::Constant(Constant::Integer(number)) => {
                    return Some(Operand::integer(-number));
                }
                value => Op::Binary(BinaryOp::Subtract, Operand::integer(0), value),
            },
        };
        Some(self.builder.emit(op, span))
    }

    fn index(&mut self, node: Node<'_>) -> Option<Operand> {
        let mut parts = node.children();
        let (object, key) = (self.expression(parts.next()?), parts.next()?);
        let op = if key.kind() != Kind::Range {
            Op::Field { object, key: self.expression(key) }
        } else if key.first().is_none() {
            return Some(object);
        } else {
            let (mut start, mut end) = (Operand::NULL, Operand::NULL);
            for bound in key.children() {
                let is_start = bound.span().start == key.span().start;
                *if is_start { &mut start } else { &mut end } = self.expression(bound);
            }
            let end = if key.text().contains("..=") { Operand::Unknown } else { end };
            Op::Slice { object, start, end }
        };
        Some(self.builder.emit(op, node.span()))
    }

    fn struct_literal(&mut self, node: Node<'_>) -> Option<Operand> {
        let mut path = self.path(node.get(Role::Name)?);
        if is_variant(&path) {
            path.pop();
        }
        let base = node.items(Role::Body).find(|field| field.kind() == Kind::BaseValue);
        if base.is_some_and(|base| base.text().ends_with("::default()")) {
            return Some(self.with_defaults(node, &path));
        }
        let field = |(name, value): (Node<'_>, Node<'_>)| {
            Argument::Keyword(name.name(), self.expression(value))
        };
        let mut arguments: Vec<Argument> =
            node.items(Role::Body).filter_map(field_parts).map(field).collect();
        arguments.extend(
            base.and_then(Node::first).map(|it| Argument::SpreadKeywords(self.expression(it))),
        );
        let class = self.path_value(&path, node.span());
        Some(self.builder.emit(Op::Call(Callee::New(class), arguments.into()), node.span()))
    }

    fn with_defaults(&mut self, literal: Node<'_>, path: &[Name]) -> Operand {
        let span = literal.span();
        let class = self.path_value(path, span);
        let value = self.builder.call_method(class, "default", &[], span);
        let value = self.builder.emit(Op::Typed { value, class }, span);
        // A variable gives it an object, if `default` is not in view.
        let variable = self.builder.temporary();
        self.builder.write(variable, value, span);
        for (name, value) in literal.items(Role::Body).filter_map(field_parts) {
            let (value, object) = (self.expression(value), self.builder.read(variable, span));
            self.builder.set_field(object, Operand::text(name.text()), value, span);
        }
        self.builder.read(variable, span)
    }

    fn mutable_borrow(&mut self, node: Node<'_>) -> Operand {
        let (Some(place), span) = (node.get(Role::Value), node.span()) else {
            return Operand::Unknown;
        };
        let variable =
            (place.kind() == Kind::Identifier).then(|| self.builder.lookup(place.name()));
        let Some(variable) = variable.flatten().filter(|&it| self.binding(it).owns_value()) else {
            // `&mut *pointer` is the pointer.
            return self.expression(place.referent());
        };
        if self.binding(variable).is_literal {
            let value = self.builder.read(variable, span);
            let value = self.builder.emit(Op::Either(value, Operand::Unknown), span);
            self.builder.write(variable, value, span);
        }
        self.builder.address_of(variable, span)
    }

    fn assign(&mut self, place: Node<'_>, value: Operand, span: Span) {
        let place = place.without_parentheses();
        match place.kind() {
            Kind::Identifier if let Some(variable) = self.variable(place.name()) => {
                self.builder.write(variable, value, span);
            }
            Kind::Tuple | Kind::Array => {
                for (index, part) in place.operands().enumerate() {
                    let item = self.position(value, index, span);
                    self.nested(|this| this.assign(part, item, span));
                }
            }
            _ => {
                let current = self.expression(place);
                let untyped = match self.builder.definition(current) {
                    Some(&Op::Typed { value: field, .. }) => field,
                    _ => current,
                };
                self.store_back(untyped, value, span);
            }
        }
    }

    fn compound_assignment(&mut self, node: Node<'_>) {
        let (current, operand) = (self.part(node, Role::Left), self.part(node, Role::Right));
        let operator = node.operator().trim_end_matches('=');
        let is_borrowed = matches!(self.builder.definition(current), Some(Op::Dereference(_)));
        if operator == "+"
            && is_borrowed
            && !matches!(operand, Operand::Constant(Constant::Integer(_)))
        {
            return self.append(current, operand, node.span());
        }
        let value = self.builder.binary(operator, current, operand, node.span());
        self.store_back(current, value, node.span());
    }

    /// Writes `value` to the variable, field or pointer that `current` was read from.
    pub fn store_back(&mut self, current: Operand, value: Operand, span: Span) {
        match self.builder.definition(current) {
            Some(&Op::Read(variable)) => self.builder.write(variable, value, span),
            Some(&Op::Field { object, key }) => self.builder.set_field(object, key, value, span),
            Some(&Op::Dereference(pointer)) => {
                self.builder.emit(Op::Store { pointer, value }, span);
            }
            _ => {}
        }
    }

    /// Adds text to a string: by assignment where the string is in view, or else through its pointer.
    pub fn append(&mut self, string: Operand, text: Operand, span: Span) {
        let receiver = match self.builder.definition(string) {
            Some(&Op::Dereference(pointer)) => Some(pointer),
            Some(&Op::Read(variable)) if self.binding(variable).owns_value() => None,
            Some(Op::Field { .. }) => None,
            _ => Some(string),
        };
        if let Some(receiver) = receiver {
            let result = self.builder.call_method(receiver, "push_str", &[text], span);
            return self.builder.discard(result);
        }
        let joined = self.builder.emit(Op::Concat([string, text].into()), span);
        self.store_back(string, joined, span);
    }

    pub fn is_text(&self, value: Operand) -> bool {
        match self.builder.definition(value) {
            Some(&Op::Read(variable)) => self.binding(variable).is_text,
            Some(op) => matches!(op, Op::Concat(_)),
            None => matches!(value, Operand::Constant(Constant::Text(_))),
        }
    }
}

/// The name and value of a field in a struct literal.
fn field_parts(field: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let value = field
        .get(Role::Value)
        .or(field.operands().next())
        .filter(|_| field.kind() != Kind::BaseValue)?;
    Some((field.get(Role::Field).unwrap_or(value), value))
}
