//! PHP's syntax as the [shared view](crate::view). `echo` and `print` are calls.

use sluice_ir::Span;

use super::grammar::{Kind, Role};
use super::respelling;
use super::syntax::{GRAMMAR, Node};
use crate::tree::Tree;
use crate::view::{Binding, Shape, Shapes, Slot};

pub fn shapes(text: &str) -> Option<Shapes> {
    let mended = respelling::mend_tags(text);
    let tree = Tree::parse_as_is(&GRAMMAR, mended.as_deref().unwrap_or(text)).ok()?;
    Shapes::of_tree(&tree, |shapes, node| {
        match node.kind() {
            Kind::Echo => output(shapes, node, "echo"),
            Kind::Print => output(shapes, node, "print"),
            Kind::ForEach => {
                if let [value, target, ..] = node.children().map(Node::span).collect::<Vec<_>>()[..]
                {
                    let header = Span::new(value.start, target.end);
                    shapes.assign(header, target, Some(value), Binding::Derived);
                }
            }
            Kind::Arguments => {
                for argument in node.children() {
                    pair(argument).into_iter().for_each(|it| shapes.add(argument.span(), it));
                }
            }
            _ => {}
        }
        shape(node, text).into_iter().for_each(|shape| shapes.add(node.span(), shape));
    })
}

fn output(shapes: &mut Shapes, node: Node<'_>, keyword: &str) {
    let Some(values) = node.first() else { return };
    let start = node.span().start;
    let name = Span::new(start, start + keyword.len() as u32);
    let arguments = match values.kind() {
        Kind::Sequence => values.children().map(Node::span).collect(),
        _ => vec![values.span()],
    };
    let shape = Shape::Call { callee: name, receiver: None, name, arguments, is_new: false };
    shapes.add(Span::new(start, values.span().end), shape);
}

fn pair(node: Node<'_>) -> Option<Shape> {
    Some(Shape::Pair { key: node.first()?.span(), value: node.children().nth(1)?.span() })
}

fn shape(node: Node<'_>, text: &str) -> Option<Shape> {
    use Kind::*;

    let part = |role| node.get(role).map(Node::span);
    let assignment = |target, value, kind| {
        Some(Shape::Assignment { target, value, declared_type: part(Role::Type), kind })
    };
    let call = |receiver: Option<Span>, name: Span| {
        let arguments = node.find(Arguments)?.children().map(Node::span).collect();
        let callee = Span::new(receiver.unwrap_or(name).start, name.end);
        Some(Shape::Call { callee, receiver, name, arguments, is_new: node.kind() == New })
    };
    Some(match node.kind() {
        Block => Shape::Block,
        Other if ["case ", "default:"].iter().any(|it| node.text().starts_with(it)) => Shape::Block,
        Other | Arguments | Characters | Escape | Sequence => return None,
        Function | Method | Closure | Arrow => Shape::Function,
        Class | Enum | AnonymousClass => Shape::Class,
        ExpressionStatement | Echo | Exit | If | Switch | While | Do | For | ForEach | Return
        | Try | Constants | Properties | Statics => Shape::Statement,
        Variable | Name => Shape::Name,
        Spread => Shape::Spread,
        String | Nowdoc => Shape::Text(Vec::new()),
        Interpolated => Shape::Text(slots(node, text)),
        Heredoc => Shape::Text(slots(node.get(Role::Value)?, text)),
        Parenthesized => Shape::Parenthesized(node.first()?.span()),
        Binary if node.operator() == "." => {
            Shape::Join(vec![part(Role::Left)?, part(Role::Right)?])
        }
        Assignment => assignment(part(Role::Left)?, part(Role::Right), Binding::Whole)?,
        CompoundAssignment | ReferenceAssignment | Update => {
            assignment(node.first()?.span(), part(Role::Right), Binding::Derived)?
        }
        Parameter | PromotedParameter => assignment(part(Role::Name)?, None, Binding::Parameter)?,
        PropertyAccess | StaticProperty => {
            Shape::Member { object: part(Role::Object)?, name: part(Role::Name)? }
        }
        Subscript => {
            Shape::Index { object: node.first()?.span(), key: node.children().nth(1)?.span() }
        }
        Array => Shape::Collection(node.children().map(Node::span).collect()),
        Element => pair(node)?,
        Call => call(None, part(Role::Function)?)?,
        MethodCall | StaticCall => call(part(Role::Object), part(Role::Name)?)?,
        New => call(None, node.first()?.span())?,
        _ => Shape::Other,
    })
}

fn slots(string: Node<'_>, text: &str) -> Vec<Slot> {
    let expressions =
        string.children().filter(|it| !matches!(it.kind(), Kind::Characters | Kind::Escape));
    let slot = |node: Node<'_>| {
        let expression = node.span();
        let (before, after) = (&text[..expression.range().start], &text[expression.range().end..]);
        if before.ends_with('{') && after.starts_with('}') {
            let outer = Span::new(expression.start - 1, expression.end + 1);
            return Slot { outer, expression, is_plain: true };
        }
        // `"$a[key]"` and `"${a}"` mean something else outside a string.
        let has_bare_key = node.find(Kind::Name).is_some() && node.kind() == Kind::Subscript;
        let is_plain = !has_bare_key && node.kind() != Kind::VariableVariable;
        Slot { outer: expression, expression, is_plain }
    };
    expressions.map(slot).collect()
}
