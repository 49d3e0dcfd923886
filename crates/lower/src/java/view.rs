//! Java's syntax as the [shared view](crate::view).

use sluice_ir::Span;

use super::grammar::{Kind, Role};
use super::syntax::{GRAMMAR, Node};
use crate::tree::Tree;
use crate::view::{Binding, Import, Shape, Shapes};

pub fn shapes(text: &str) -> Option<Shapes> {
    Shapes::of_tree(&Tree::parse_as_is(&GRAMMAR, text).ok()?, |shapes, node| {
        match node.kind() {
            Kind::Import => shapes.imports.extend(import(node)),
            Kind::Variables => {
                for declarator in node.all_of(Kind::Declarator) {
                    declare(shapes, declarator, node, Binding::Whole);
                }
            }
            Kind::Parameter => declare(shapes, node, node, Binding::Parameter),
            Kind::ForEach => declare(shapes, node, node, Binding::Derived),
            Kind::Try => {
                node.items(Role::Resources).for_each(|it| declare(shapes, it, it, Binding::Whole));
            }
            _ => {}
        }
        shape(node).into_iter().for_each(|shape| shapes.add(node.span(), shape));
    })
}

fn import(node: Node<'_>) -> Option<Import> {
    let name = node.first()?.text();
    let path = if node.find(Kind::Asterisk).is_some() { format!("{name}.*") } else { name.into() };
    let local = path.rsplit('.').next()?.to_owned();
    Some(Import { path, local, item: node.span(), statement: node.span() })
}

/// `typed` is the node that has the type, which several variables may share.
fn declare(shapes: &mut Shapes, node: Node<'_>, typed: Node<'_>, kind: Binding) {
    let Some(target) = node.get(Role::Name).map(Node::span) else { return };
    let value = node.get(Role::Value).map(Node::span);
    let declared_type = typed.get(Role::Type).map(Node::span);
    let span = Span::new(target.start, value.unwrap_or(target).end);
    shapes.add(span, Shape::Assignment { target, value, declared_type, kind });
}

fn shape(node: Node<'_>) -> Option<Shape> {
    use Kind::*;

    let part = |role| node.get(role).map(Node::span);
    let arguments = || node.items(Role::Arguments).map(Node::span).collect();
    Some(match node.kind() {
        Block => Shape::Block,
        Other if node.first()?.kind() == SwitchLabel => Shape::Block,
        Other | Declarator | Parameter => return None,
        Method | Constructor | CompactConstructor | Lambda => Shape::Function,
        ClassBody => Shape::Class,
        Package | Import | Variables | ExpressionStatement | Labeled | If | While | Do | For
        | ForEach | Assert | Return | Yield | Throw | Synchronized | Try => Shape::Statement,
        Identifier => Shape::Name,
        String => Shape::Text(Vec::new()),
        Parenthesized => Shape::Parenthesized(node.first()?.span()),
        Binary if node.operator() == "+" => {
            Shape::Join(vec![part(Role::Left)?, part(Role::Right)?])
        }
        Assignment | Update => Shape::Assignment {
            target: node.first()?.span(),
            value: part(Role::Right),
            declared_type: None,
            kind: if node.operator() == "=" { Binding::Whole } else { Binding::Derived },
        },
        FieldAccess => Shape::Member { object: part(Role::Object)?, name: part(Role::Field)? },
        ScopedName => {
            Shape::Member { object: node.first()?.span(), name: node.children().last()?.span() }
        }
        ArrayAccess => Shape::Index { object: part(Role::Array)?, key: part(Role::Index)? },
        ArrayInitializer => Shape::Collection(node.children().map(Node::span).collect()),
        NewArray => Shape::Collection(node.get(Role::Value)?.children().map(Node::span).collect()),
        Call => {
            let (receiver, name) = (part(Role::Object), part(Role::Name)?);
            let callee = Span::new(node.span().start, name.end);
            Shape::Call { callee, receiver, name, arguments: arguments(), is_new: false }
        }
        New if node.find(ClassBody).is_none() => {
            let name = part(Role::Type)?;
            Shape::Call { callee: name, receiver: None, name, arguments: arguments(), is_new: true }
        }
        _ => Shape::Other,
    })
}
