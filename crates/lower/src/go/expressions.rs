//! Expressions other than calls and composite literals.

use sluice_ir::{Constant, FunctionId, Name, Op, Operand, Span, VariableId};
use smallvec::{SmallVec, smallvec};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::idioms::CharacterRange;
use super::literals::literal;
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
            (Kind::Binary, "&&" | "||") if CharacterRange::of(node).is_some() => None,
            (Kind::Binary, "&&") => Some(Connective::And(logical_operands(node))),
            (Kind::Binary, "||") => Some(Connective::Or(logical_operands(node))),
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
            Kind::Identifier => self.identifier(node)?,
            Kind::Iota => Operand::integer(self.iota),
            Kind::Parenthesized | Kind::Spread | Kind::TypeElement => {
                self.expression(node.first()?)
            }
            Kind::Selector if self.is_separator(node) => Operand::text("/"),
            Kind::Selector | Kind::QualifiedType => {
                let object = self.expression(node.first()?);
                self.builder.field(object, node.last_name(), span)
            }
            Kind::Index => self.index(node)?,
            // The grammar cannot tell `a[b]` from a generic type, nor `*a` from a pointer type.
            Kind::GenericType => self.index_or_instance(node)?,
            Kind::PointerType => {
                let pointer = self.expression(node.first()?);
                self.builder.emit(Op::Dereference(pointer), span)
            }
            Kind::Slice => {
                let object = self.part(node, Role::Operand);
                let [start, end] = [Role::Start, Role::End]
                    .map(|role| node.get(role).map_or(Operand::NULL, |it| self.expression(it)));
                self.builder.emit(Op::Slice { object, start, end }, span)
            }
            Kind::Call => self.call_chain(node)?,
            Kind::Conversion if node.get(Role::Type)?.kind() == Kind::GenericType => {
                self.generic_call(node)?
            }
            Kind::Assertion if node.get(Role::Type)?.text() == "string" => {
                let value = self.part(node, Role::Operand);
                self.builder.emit(Op::Concat(Box::new([value])), span)
            }
            Kind::Assertion | Kind::Conversion => {
                let value = self.part(node, Role::Operand);
                self.converted(value, node.get(Role::Type)?, span)
            }
            Kind::Composite => self.composite(node.get(Role::Body)?, node.get(Role::Type), span),
            Kind::Elements => self.composite(node, None, span),
            Kind::Closure => self.closure(node, Name::default()),
            Kind::Unary => self.unary(node)?,
            Kind::Binary => match (node.operator(), CharacterRange::of(node)) {
                (_, Some(range)) => self.test_range(range, span),
                ("&&", _) => self.short_circuit(&logical_operands(node), true, span),
                ("||", _) => self.short_circuit(&logical_operands(node), false, span),
                _ => self.operator_chain(node),
            },
            Kind::Block => {
                self.statement(node);
                Operand::Unknown
            }
            _ => literal(node).or_else(|| tree::remains(self, node))?,
        })
    }

    fn identifier(&mut self, node: Node<'t>) -> Option<Operand> {
        let (name, span) = (node.name(), node.span());
        Some(match self.builder.lookup(name) {
            Some(variable) => match self.type_names.get(&variable) {
                Some(&class) => self.class_value(class?, span),
                None => self.builder.read(variable, span),
            },
            None => match self.packages.get(node.text()) {
                Some(&import) => self.package(import, span),
                None => self.builder.emit(Op::Free(name), span),
            },
        })
    }

    fn index(&mut self, node: Node<'t>) -> Option<Operand> {
        let (object, index) = (self.part(node, Role::Operand), node.get(Role::Index)?);
        if self.is_type(index) {
            return Some(object);
        }
        let key = self.expression(index);
        let entry = self.builder.emit(Op::Field { object, key }, node.span());
        Some(self.drawn(entry, key, index))
    }

    /// `a[b]` is an entry of `a`, unless `a` is a generic function.
    fn index_or_instance(&mut self, node: Node<'t>) -> Option<Operand> {
        let (object, span) = (self.expression(node.first()?), node.span());
        let arguments = node.get(Role::TypeArguments).unwrap_or(node);
        let index = arguments.children().last()?.bare_type();
        if self.is_type(index) || !matches!(index.kind(), Kind::Identifier | Kind::QualifiedType) {
            return Some(object);
        }
        let key = self.expression(index);
        let entry = self.builder.emit(Op::Field { object, key }, span);
        let is_entry = self.variable_of(index).is_some();
        Some(if is_entry { entry } else { self.builder.emit(Op::Either(object, entry), span) })
    }

    fn unary(&mut self, node: Node<'t>) -> Option<Operand> {
        let (operand, span) = (node.first()?, node.span());
        if node.operator() == "&" {
            return Some(self.address(operand.without_parentheses(), span));
        }
        let value = self.expression(operand);
        Some(match (node.operator(), value) {
            ("!", _) => self.builder.emit(Op::Not(value), span),
            ("*", _) => self.builder.emit(Op::Dereference(value), span),
            ("<-", _) => self.builder.emit(Op::Element(value), span),
            ("-", Operand::Constant(Constant::Integer(number))) => {
                Operand::integer(number.wrapping_neg())
            }
            ("-" | "^", _) => self.binary("^", Operand::integer(0), value, span),
            _ => value,
        })
    }

    /// A package's variable is read from other files too, so it is never replaced by its pointer.
    fn address(&mut self, operand: Node<'t>, span: Span) -> Operand {
        if let Some(variable) = self.variable_of(operand).filter(|&it| !self.is_global(it)) {
            return self.builder.address_of(variable, span);
        }
        let value = self.expression(operand);
        if operand.kind() == Kind::Composite {
            return value;
        }
        self.builder.emit(Op::Reference(value), span)
    }

    pub fn is_global(&self, variable: VariableId) -> bool {
        self.builder.module.variable(variable).owner == FunctionId::TOP_LEVEL
    }

    /// Folds `a + b + ...` and the like from the left, without recursion.
    fn operator_chain(&mut self, node: Node<'t>) -> Operand {
        if let Some(test) = self.nil_test(node) {
            return test;
        }
        let is_sum = |node: &Node<'_>| node.kind() == Kind::Binary && node.operator() == "+";
        let is_link = |node: &Node<'_>| {
            node.kind() == Kind::Binary && !matches!(node.operator(), "&&" | "||" | "==" | "!=")
        };
        let links: SmallVec<[Node<'t>; 8]> =
            std::iter::successors(Some(node), |link| link.get(Role::Left).filter(is_link))
                .collect();
        let has_string = |link: &Node<'_>| link.find(Kind::String).is_some();
        let mut parts: SmallVec<[Operand; 8]> =
            smallvec![self.part(links[links.len() - 1], Role::Left)];
        // Both sides have one type, so a sum with any string in it is all text.
        if links.iter().all(is_sum) && links.iter().any(has_string) {
            parts.extend(links.iter().rev().map(|&link| self.part(link, Role::Right)));
            return self.builder.emit(Op::Concat(parts[..].into()), node.span());
        }
        links.into_iter().rev().fold(parts[0], |left, link| {
            let right = self.part(link, Role::Right);
            self.binary(link.operator(), left, right, link.span())
        })
    }

    fn nil_test(&mut self, node: Node<'t>) -> Option<Operand> {
        node.find(Kind::Nil)?;
        let value = self.expression(node.children().find(|side| side.kind() != Kind::Nil)?);
        let is_set = self.is_set(value, node.span());
        Some(match node.operator() {
            "==" => self.builder.emit(Op::Not(is_set), node.span()),
            _ => is_set,
        })
    }

    pub fn binary(&mut self, operator: &str, left: Operand, right: Operand, span: Span) -> Operand {
        let value = self.builder.binary(operator, left, right, span);
        let is_number = operator == "+" && matches!(right, Operand::Constant(Constant::Integer(_)));
        if is_number { self.builder.number(value, span) } else { value }
    }
}

/// The operands of a chain of `&&`, or of `||`, in order. A range of characters is one operand.
fn logical_operands(node: Node<'_>) -> Vec<Node<'_>> {
    let (mut operands, mut rest) = (Vec::new(), node);
    while let Some((left, right)) =
        rest.sides_of(node.operator()).filter(|_| CharacterRange::of(rest).is_none())
    {
        operands.push(right);
        rest = left;
    }
    // A side is missing.
    if operands.is_empty() {
        return node.children().collect();
    }
    operands.push(rest);
    operands.reverse();
    operands
}
