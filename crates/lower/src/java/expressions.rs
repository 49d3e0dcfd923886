//! Expressions other than calls and functions.

use sluice_ir::{Callee, Constant, Item, Op, Operand, Span};
use smallvec::{SmallVec, smallvec};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::literals::literal;
use super::names::{Place, segments};
use super::syntax::Node;
use super::types::Type;
use crate::builder::Builder;
use crate::control::{Connective, Lowering};
use crate::spelling::is_capitalised;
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
            Kind::Identifier => self.identifier(node.name(), span),
            Kind::This | Kind::Super => self.this(span),
            Kind::Parenthesized => self.expression(node.first()?),
            Kind::ClassLiteral => self.class_of(Type::new(node.first()?)),
            Kind::FieldAccess => self.field_access(node)?,
            Kind::ArrayAccess => {
                let place = self.place(node)?;
                self.load(place, span)
            }
            Kind::Assignment => self.assignment(node)?,
            Kind::Update => self.update(node)?,
            Kind::Unary => self.unary(node)?,
            Kind::Binary => match node.operator() {
                "&&" => self.short_circuit(&logical_operands(node), true, span),
                "||" => self.short_circuit(&logical_operands(node), false, span),
                _ => self.operator_chain(node),
            },
            Kind::Ternary => {
                let (then, otherwise) =
                    (node.get(Role::Consequence)?, node.get(Role::Alternative)?);
                self.choose(node.get(Role::Condition)?, then, otherwise, span)
            }
            Kind::Cast => self.cast(node)?,
            Kind::InstanceOf => self.instance_of(node)?,
            Kind::Switch => self.switch_expression(node),
            Kind::Call => self.call_chain(node),
            Kind::ConstructorCall => self.constructor_call(node)?,
            Kind::New => self.construction(node)?,
            Kind::Lambda => self.lambda(node, Default::default()),
            Kind::MethodReference => self.method_reference(node)?,
            Kind::Annotation => self.annotation(node),
            Kind::NewArray => self.new_array(node),
            Kind::ArrayInitializer => {
                let items = node.children().map(|item| Item::One(self.expression(item))).collect();
                self.builder.emit(Op::List(items), span)
            }
            _ => literal(node).or_else(|| tree::remains(self, node))?,
        })
    }

    fn field_access(&mut self, node: Node<'t>) -> Option<Operand> {
        let (object, field, span) = (node.get(Role::Object)?, node.get(Role::Field)?, node.span());
        if field.kind() == Kind::This {
            let depth = self.enclosing_class(Type::new(object).base_name())?;
            return Some(self.instance(depth, span));
        }
        if super::idioms::is_separator(node) {
            return Some(Operand::text("/"));
        }
        if field.text() == "length" && object.kind() != Kind::This {
            let receiver = self.expression(object);
            let length = Callee::Method { receiver, name: "#length".into() };
            return Some(self.builder.call(length, &[], span));
        }
        if is_capitalised(field.text())
            && let Some(path) = segments(node)
            && self.is_qualified_class(&path)
        {
            return Some(self.qualified(&path, span));
        }
        let place = self.place(node)?;
        Some(self.load(place, span))
    }

    fn place(&mut self, node: Node<'t>) -> Option<Place> {
        let node = node.without_parentheses();
        Some(match node.kind() {
            Kind::Identifier => self.named_place(node.name(), node.span()),
            Kind::FieldAccess => {
                let (object, field) = (node.get(Role::Object)?, node.get(Role::Field)?.name());
                match self.own_static(object, field) {
                    Some(variable) => Place::Variable(variable),
                    None => {
                        Place::Field { object: self.expression(object), key: Operand::text(field) }
                    }
                }
            }
            Kind::ArrayAccess => Place::Field {
                object: self.part(node, Role::Array),
                key: self.part(node, Role::Index),
            },
            _ => return None,
        })
    }

    fn assignment(&mut self, node: Node<'t>) -> Option<Operand> {
        let (left, right, span) = (node.get(Role::Left)?, node.get(Role::Right)?, node.span());
        let place = self.place(left)?;
        let value = match node.operator().strip_suffix('=')? {
            "" => self.named_value(right, left.get(Role::Field).unwrap_or(left)),
            operator => {
                let (before, operand) = (self.load(place, left.span()), self.expression(right));
                self.builder.binary(operator, before, operand, span)
            }
        };
        self.store(place, value, span);
        Some(value)
    }

    /// A value that is given to the variable `name`, after which a lambda is named.
    pub fn named_value(&mut self, value: Node<'t>, name: Node<'t>) -> Operand {
        if value.kind() == Kind::Lambda && name.kind() == Kind::Identifier {
            return self.lambda(value, name.name());
        }
        self.expression(value)
    }

    fn update(&mut self, node: Node<'t>) -> Option<Operand> {
        let (target, span) = (node.first()?, node.span());
        let place = self.place(target)?;
        let before = self.load(place, span);
        let after =
            self.builder.binary(node.operator().get(..1)?, before, Operand::integer(1), span);
        self.store(place, after, span);
        Some(if target.span().start == span.start { before } else { after })
    }

    fn unary(&mut self, node: Node<'t>) -> Option<Operand> {
        let (value, span) = (self.expression(node.first()?), node.span());
        Some(match (node.operator(), value) {
            ("!", _) => self.builder.emit(Op::Not(value), span),
            ("-", Operand::Constant(Constant::Integer(number))) => {
                Operand::integer(number.wrapping_neg())
            }
            ("-", _) => self.builder.binary("-", Operand::integer(0), value, span),
            ("~", _) => self.builder.binary("-", Operand::integer(-1), value, span),
            _ => value,
        })
    }

    /// Folds `a + b + ...` and the like from the left, without recursion.
    fn operator_chain(&mut self, node: Node<'t>) -> Operand {
        let is_link = |node: &Node<'_>| {
            node.kind() == Kind::Binary && !matches!(node.operator(), "&&" | "||")
        };
        let links: SmallVec<[Node<'t>; 8]> =
            std::iter::successors(Some(node), |link| link.get(Role::Left).filter(is_link))
                .collect();
        let is_string = |node: Option<Node<'_>>| node.is_some_and(|n| n.kind() == Kind::String);
        let innermost = links[links.len() - 1];
        // The value so far; several are the parts of a string that is still being built.
        let mut parts: SmallVec<[Operand; 8]> = smallvec![self.part(innermost, Role::Left)];
        let mut span = innermost.span();
        for link in links.into_iter().rev() {
            let right = self.part(link, Role::Right);
            let joins_text = parts.len() > 1
                || is_string(link.get(Role::Left))
                || is_string(link.get(Role::Right));
            if link.operator() == "+" && joins_text {
                parts.push(right);
            } else {
                let left = self.concat(&parts, span);
                parts = smallvec![self.builder.binary(link.operator(), left, right, link.span())];
            }
            span = link.span();
        }
        self.redirect_view(&parts, span);
        self.concat(&parts, span)
    }

    fn concat(&mut self, parts: &[Operand], span: Span) -> Operand {
        match parts {
            [only] => *only,
            _ => self.builder.emit(Op::Concat(parts.into()), span),
        }
    }

    fn cast(&mut self, node: Node<'t>) -> Option<Operand> {
        let operand = node.get(Role::Value)?;
        let value = self.expression(operand);
        if self.gives_character(operand) {
            return Some(value);
        }
        Some(self.converted(value, Type::of(node), node.span()))
    }

    fn new_array(&mut self, node: Node<'t>) -> Operand {
        for size in node.all(Role::Dimensions).flat_map(Node::children) {
            self.expression(size);
        }
        match node.get(Role::Value) {
            Some(items) => self.expression(items),
            None => self.builder.emit(Op::List(Box::default()), node.span()),
        }
    }
}

/// The operands of a chain of `&&`, or of `||`, in order.
fn logical_operands(mut node: Node<'_>) -> Vec<Node<'_>> {
    let operator = node.operator();
    let mut operands = Vec::new();
    while node.kind() == Kind::Binary && node.operator() == operator {
        operands.extend(node.get(Role::Right));
        match node.get(Role::Left) {
            Some(left) => node = left,
            None => break,
        }
    }
    operands.push(node);
    operands.reverse();
    operands
}
