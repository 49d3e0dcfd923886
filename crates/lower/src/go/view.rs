//! Go's syntax as the [shared view](crate::view).

use sluice_ir::Span;

use super::grammar::{Kind, Role};
use super::imports::is_version;
use super::newer;
use super::syntax::Node;
use crate::view::{Binding, Import, Shape, Shapes};

pub fn shapes(text: &str) -> Option<Shapes> {
    Shapes::of_tree(&newer::parse(text).ok()?, |shapes, node| {
        match node.kind() {
            Kind::Group if node.text().starts_with("import") => {
                let is_list = node.find(Kind::Group).is_some();
                let statement = |item: Node<'_>| if is_list { item.span() } else { node.span() };
                shapes.imports.extend(node.members().filter_map(|it| import(it, statement(it))));
            }
            Kind::Assignment | Kind::Range => assign(shapes, node),
            Kind::Variable => declare(shapes, node, Binding::Whole),
            Kind::Constants => node.children().for_each(|it| declare(shapes, it, Binding::Whole)),
            Kind::Parameters => {
                node.children().for_each(|it| declare(shapes, it, Binding::Parameter));
            }
            _ => {}
        }
        shape(node).into_iter().for_each(|shape| shapes.add(node.span(), shape));
    })
}

fn import(node: Node<'_>, statement: Span) -> Option<Import> {
    let path = node.get(Role::Path)?.text().trim_matches(['"', '`']);

    let own_name = path.rsplit('/').find(|segment| !is_version(segment));
    let local = node.get(Role::Name).map(Node::text).or(own_name)?.to_owned();
    Some(Import { path: path.to_owned(), local, item: node.span(), statement })
}

fn assign(shapes: &mut Shapes, node: Node<'_>) {
    let (Some(left), Some(right)) = (node.get(Role::Left), node.get(Role::Right)) else { return };
    let is_whole = node.kind() == Kind::Assignment
        && matches!(node.operator(), "=" | ":=")
        && left.children().count() == 1;
    let kind = if is_whole { Binding::Whole } else { Binding::Derived };
    shapes.assign(node.span(), left.span(), Some(right.span()), kind);
}

fn declare(shapes: &mut Shapes, node: Node<'_>, kind: Binding) {
    let (Some(first), Some(last)) = (node.get(Role::Name), node.all(Role::Name).last()) else {
        return;
    };
    let shape = Shape::Assignment {
        target: Span::new(first.span().start, last.span().end),
        value: node.get(Role::Value).map(Node::span),
        declared_type: node.get(Role::Type).map(Node::span),
        kind,
    };
    shapes.add(node.span(), shape);
}

fn shape(node: Node<'_>) -> Option<Shape> {
    use Kind::*;

    let part = |role| node.get(role).map(Node::span);
    let spans = |parent: Node<'_>| parent.children().map(Node::span).collect();
    Some(match node.kind() {
        Block | Case | TypeCase | SelectCase | Default => Shape::Block,
        Function | Method | Closure => Shape::Function,
        Group if node.text().starts_with("var") && node.find(Variable).is_some() => {
            Shape::Statement
        }
        Other | Group | Variable => return None,
        Package | Constants | ExpressionStatement | Assignment | Update | Send | Labeled | If
        | For | Switch | Return | Go | Defer => Shape::Statement,
        Identifier => Shape::Name,
        String => Shape::Text(Vec::new()),
        Spread => Shape::Spread,
        // An element of a composite literal is wrapped with no parentheses.
        Parenthesized if node.first()?.span() == node.span() => return None,
        Parenthesized => Shape::Parenthesized(node.first()?.span()),
        Unary if node.operator() == "&" => Shape::Parenthesized(part(Role::Operand)?),
        Binary if node.operator() == "+" => {
            Shape::Join(vec![part(Role::Left)?, part(Role::Right)?])
        }
        Selector => Shape::Member { object: part(Role::Operand)?, name: part(Role::Field)? },
        Index => Shape::Index { object: part(Role::Operand)?, key: part(Role::Index)? },
        Composite => Shape::Collection(spans(node.get(Role::Body)?)),
        Elements if node.role() == Role::Body => return None,
        KeyedElement => {
            Shape::Pair { key: node.first()?.span(), value: node.children().last()?.span() }
        }
        Call => {
            let function = node.get(Role::Function)?;
            let member = |role| function.get(role).filter(|_| function.kind() == Selector);
            Shape::Call {
                callee: function.span(),
                receiver: member(Role::Operand).map(Node::span),
                name: member(Role::Field).unwrap_or(function).span(),
                arguments: spans(node.get(Role::Arguments)?),
                is_new: false,
            }
        }
        _ => Shape::Other,
    })
}
