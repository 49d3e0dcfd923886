//! Expressions other than operators, assignments and calls.

use sluice_ir::{Entry, Item, Op, Operand, Span};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::literals::{Piece, interpolation, literal, pieces};
use super::operators::{is_and, is_or};
use super::statements::sequence;
use super::survey::global_element;
use super::syntax::Node;
use crate::builder::Builder;
use crate::control::{Connective, Lowering};
use crate::tree;

impl<'t> Lowering<Node<'t>> for Lowerer<'t> {
    fn builder(&mut self) -> &mut Builder {
        &mut self.builder
    }

    fn expression(&mut self, node: Node<'t>) -> Operand {
        self.nested(|this| this.complete_expression(node)).flatten().unwrap_or(Operand::Unknown)
    }

    fn connective(&self, node: Node<'t>) -> Option<Connective<Node<'t>>> {
        let node = node.without_parentheses();
        match (node.kind(), node.operator()) {
            (Kind::Binary, word) if is_and(word) => Some(Connective::And(node.chained(is_and))),
            (Kind::Binary, word) if is_or(word) => Some(Connective::Or(node.chained(is_or))),
            (Kind::Unary, "!") => node.first().map(Connective::Not),
            _ => None,
        }
    }
}

impl<'t> Lowerer<'t> {
    /// The value of an expression, or `None` if a syntax error took a part of it.
    fn complete_expression(&mut self, node: Node<'t>) -> Option<Operand> {
        let span = node.span();
        Some(match node.kind() {
            Kind::Variable => self.read_variable(node.variable()?, span),
            Kind::Name => self.constant(node),
            Kind::Parenthesized | Kind::ByReference | Kind::Spread => {
                self.expression(node.first()?)
            }
            Kind::Sequence => {
                sequence(node).into_iter().fold(None, |_, it| Some(self.expression(it)))?
            }
            Kind::MethodCall | Kind::PropertyAccess | Kind::Subscript => self.chain(node)?,
            Kind::VariableVariable | Kind::StaticProperty => {
                let place = self.place(node)?;
                self.load(place, span)
            }
            Kind::ClassConstant => self.class_constant(node)?,
            Kind::Call => self.function_call(node)?,
            Kind::StaticCall => self.static_call(node)?,
            Kind::New => self.construction(node)?,
            Kind::Assignment => self.assignment(node)?,
            Kind::CompoundAssignment | Kind::Update => self.update(node)?,
            Kind::ReferenceAssignment => self.reference_assignment(node)?,
            Kind::Unary => self.unary(node)?,
            Kind::Binary => self.binary(node)?,
            Kind::Ternary => self.ternary(node)?,
            Kind::Match => self.match_expression(node)?,
            Kind::Cast => self.cast(node)?,
            Kind::Clone => self.expression(node.argument(0).or(node.first())?),
            Kind::Array => self.array(node, false),
            Kind::Closure | Kind::Arrow => self.closure(node),
            Kind::Include => self.include(node)?,
            Kind::Yield => self.yield_value(node)?,
            Kind::Interpolated | Kind::Heredoc => {
                literal(node).unwrap_or_else(|| self.concatenation(pieces(node), span))
            }
            Kind::Backticks => {
                let command = self.concatenation(interpolation(node), span);
                self.builder.call_free("shell_exec", &[command], span)
            }
            Kind::Print => {
                self.echo(node.first()?);
                Operand::integer(1)
            }
            Kind::Throw => {
                let exception = self.expression(node.first()?);
                self.builder.throw(exception);
                Operand::Unknown
            }
            _ => literal(node).or_else(|| tree::remains(self, node))?,
        })
    }

    pub fn parts(&mut self, pieces: Vec<Piece<'t>>) -> Vec<Operand> {
        let part = |piece| match piece {
            Piece::Text(text) => Operand::text(&text),
            Piece::Hole(hole) => self.interpolated(hole),
        };
        pieces.into_iter().map(part).collect()
    }

    /// In a string, `${name}` is a variable.
    fn interpolated(&mut self, hole: Node<'t>) -> Operand {
        match (hole.kind(), hole.first()) {
            (Kind::VariableVariable, Some(name)) if name.kind() == Kind::Name => {
                self.read_variable(name.text(), hole.span())
            }
            _ => self.expression(hole),
        }
    }

    pub fn concatenation(&mut self, pieces: Vec<Piece<'t>>, span: Span) -> Operand {
        let parts = self.parts(pieces);
        self.builder.emit(Op::Concat(parts.into()), span)
    }

    /// Lowers `$a->b()->c['d']` without recursion.
    fn chain(&mut self, node: Node<'t>) -> Option<Operand> {
        let (mut links, mut start) = (smallvec::SmallVec::<[Node<'t>; 4]>::new(), node);
        let mut value = loop {
            match start.kind() {
                Kind::Subscript if let Some(name) = global_element(start) => {
                    let global = self.global(name);
                    let value = self.read_binding(global, start.span());
                    break self.under_name(name, value, start.span());
                }
                Kind::MethodCall | Kind::PropertyAccess | Kind::Subscript => links.push(start),
                _ if links.last()?.kind() == Kind::MethodCall => break self.receiver(start),
                _ => break self.expression(start),
            }
            start = start.first()?;
        };
        for link in links.into_iter().rev() {
            value = match link.kind() {
                Kind::MethodCall => self.method_call(value, link)?,
                _ => {
                    let key = self.key(link).unwrap_or(Operand::Unknown);
                    self.builder.emit(Op::Field { object: value, key }, link.span())
                }
            };
        }
        Some(value)
    }

    /// The key of `$a[key]`, `$a->key` or `A::$key`. A property's has a `$` before it, which keeps
    /// it apart from a method or constant of the same name.
    pub fn key(&mut self, node: Node<'t>) -> Option<Operand> {
        let key = node.children().nth(1)?;
        Some(match (node.kind(), key.kind()) {
            // In a string, `$a[key]` has no quotes.
            (Kind::Subscript, Kind::Name) if key.text().contains(char::is_lowercase) => {
                Operand::text(key.text())
            }
            (Kind::Subscript, _) => self.expression(key),
            (Kind::StaticProperty, Kind::Variable) => Operand::text(key.text()),
            (_, Kind::Name) => Operand::text(["$", key.text()].concat()),
            _ => {
                let parts = [Operand::text("$"), self.expression(key)];
                self.builder.emit(Op::Concat(parts.into()), key.span())
            }
        })
    }

    fn class_constant(&mut self, node: Node<'t>) -> Option<Operand> {
        let (class, name) = node.key_and_value()?;
        let class = self.class_of(class?);
        // A class's name serves wherever the class does.
        Some(if name.is_name("class") {
            class
        } else {
            self.builder.field(class, name.text(), node.span())
        })
    }

    /// An array is a list only if nothing suggests that it will have keys.
    pub fn array(&mut self, node: Node<'t>, is_map: bool) -> Operand {
        if let Some(method) = self.evident_method(node) {
            return method;
        }
        let elements = || node.all_of(Kind::Element).filter_map(Node::key_and_value);
        if is_map || node.first().is_none() || elements().any(|(key, _)| key.is_some()) {
            let mut positions = (0..).map(Operand::integer);
            let entry = |(key, value): (Option<Node<'t>>, Node<'t>)| match key {
                Some(key) if key.text().trim_matches(['\'', '"']) == "callback" => {
                    Entry::Pair(self.expression(key), self.callable(value))
                }
                Some(key) => Entry::Pair(self.expression(key), self.expression(value)),
                None if value.kind() == Kind::Spread => Entry::Spread(self.expression(value)),
                None => Entry::Pair(
                    positions.next().unwrap_or(Operand::Unknown),
                    self.expression(value),
                ),
            };
            let entries = elements().map(entry).collect();
            return self.builder.emit(Op::Map(entries), node.span());
        }
        self.list(node)
    }

    pub fn list(&mut self, node: Node<'t>) -> Operand {
        let item = |value: Node<'t>| match value.kind() {
            Kind::Spread => Item::Spread(self.expression(value)),
            _ => Item::One(self.expression(value)),
        };
        let items = node.all_of(Kind::Element).filter_map(Node::first).map(item).collect();
        self.builder.emit(Op::List(items), node.span())
    }

    fn ternary(&mut self, node: Node<'t>) -> Option<Operand> {
        let (condition, otherwise) = (node.get(Role::Condition)?, node.get(Role::Alternative)?);
        Some(match node.get(Role::Body) {
            Some(then) => self.choose(condition, then, otherwise, node.span()),
            None => self.short_circuit(&[condition, otherwise], false, node.span()),
        })
    }

    fn match_expression(&mut self, node: Node<'t>) -> Option<Operand> {
        let subject = self.subject(node.get(Role::Condition)?);
        let (result, end) = (self.builder.temporary(), self.builder.label());
        let arms: Vec<_> = node.items(Role::Body).map(|arm| (arm, self.builder.label())).collect();
        for &(arm, label) in &arms {
            arm.items(Role::Cases).for_each(|case| self.test_case(subject, case, label));
        }
        match arms.iter().find(|(arm, _)| arm.get(Role::Cases).is_none()) {
            Some(&(_, default)) => self.builder.jump(default),
            None => self.builder.throw(Operand::Unknown),
        }
        for (arm, label) in arms {
            self.builder.place(label);
            let value = arm.get(Role::Body).map_or(Operand::Unknown, |it| self.expression(it));
            self.builder.write(result, value, arm.span());
            self.builder.jump(end);
        }
        self.builder.place(end);
        Some(self.builder.read(result, node.span()))
    }

    fn cast(&mut self, node: Node<'t>) -> Option<Operand> {
        let value = self.expression(node.get(Role::Value)?);
        let op = match node.get(Role::Type)?.text().to_ascii_lowercase().as_str() {
            "array" => return Some(value),
            "object" => Op::Derived([value].into()),
            "string" | "binary" => Op::Concat([value].into()),
            _ => Op::Number(value),
        };
        Some(self.builder.emit(op, node.span()))
    }

    fn yield_value(&mut self, node: Node<'t>) -> Option<Operand> {
        let (operand, span) = (node.first()?, node.span());
        let value = if operand.kind() == Kind::Element {
            self.expression(operand.key_and_value()?.1)
        } else {
            let inner = self.expression(operand);
            self.builder.emit(Op::Element(inner), span)
        };
        Some(self.builder.emit(Op::Yield(value), span))
    }
}
