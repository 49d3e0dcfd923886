//! JSX, as calls whose one argument holds the attributes and children.

use oxc_ast::ast::{
    JSXAttributeItem, JSXAttributeName, JSXAttributeValue, JSXChild, JSXElement, JSXElementName,
    JSXMemberExpression, JSXMemberExpressionObject,
};
use sluice_ir::{Callee, Entry, Item, Name, Op, Operand, Span};

use super::Lowerer;
use crate::control::Lowering;

impl<'a> Lowerer<'a> {
    pub(super) fn element(&mut self, element: &'a JSXElement<'a>) -> Operand {
        let (opening, span) = (&element.opening_element, self.span(element));
        // A suppression above a tag covers that tag, not the whole statement around it.
        self.note_statement(&opening.span);
        let callee = self.tag(&opening.name);
        let mut entries: Vec<_> = opening.attributes.iter().map(|it| self.attribute(it)).collect();
        // What is spread into an HTML element could be any attribute, and is seldom a dangerous one.
        if matches!(opening.name, JSXElementName::Identifier(_)) {
            entries.retain(|entry| matches!(entry, Entry::Pair(..)));
        }
        if !element.children.is_empty() {
            entries.push(Entry::Pair(
                Operand::text("children"),
                self.children(&element.children, span),
            ));
        }
        let properties = self.emit(Op::Map(entries.into()), span);
        self.builder.call(callee, &[properties], span)
    }

    /// The only child that is not literal text, or a list of them.
    pub(super) fn children(&mut self, children: &'a [JSXChild<'a>], span: Span) -> Operand {
        let items: Box<[Item]> =
            children.iter().filter_map(|it| self.nested(|this| this.child(it))?).collect();
        match *items {
            [] => Operand::Unknown,
            [Item::One(only)] => only,
            _ => self.emit(Op::List(items), span),
        }
    }

    fn child(&mut self, child: &'a JSXChild<'a>) -> Option<Item> {
        Some(match child {
            JSXChild::Text(_) => return None,
            JSXChild::Element(element) => Item::One(self.element(element)),
            JSXChild::Fragment(it) => Item::One(self.children(&it.children, self.span(child))),
            JSXChild::ExpressionContainer(it) => {
                Item::One(self.expression(it.expression.as_expression()?))
            }
            JSXChild::Spread(it) => Item::Spread(self.expression(&it.expression)),
        })
    }

    fn tag(&mut self, name: &'a JSXElementName<'a>) -> Callee {
        let span = self.span(name);
        let tag = match name {
            JSXElementName::Identifier(it) => it.name.as_str(),
            JSXElementName::NamespacedName(it) => it.name.name.as_str(),
            JSXElementName::IdentifierReference(it) => {
                return Callee::Value(self.identifier(&it.name, span));
            }
            JSXElementName::ThisExpression(_) => return Callee::Value(self.this(span)),
            JSXElementName::MemberExpression(it) => return Callee::Value(self.dotted_tag(it)),
        };
        Callee::Method { receiver: self.emit(Op::Free("JSX".into()), span), name: tag.into() }
    }

    fn dotted_tag(&mut self, member: &'a JSXMemberExpression<'a>) -> Operand {
        let span = self.span(member);
        let object = self.nested(|this| match &member.object {
            JSXMemberExpressionObject::IdentifierReference(it) => this.identifier(&it.name, span),
            JSXMemberExpressionObject::MemberExpression(it) => this.dotted_tag(it),
            JSXMemberExpressionObject::ThisExpression(_) => this.this(span),
        });
        self.field(
            object.unwrap_or(Operand::Unknown),
            Operand::text(member.property.name.as_str()),
            span,
        )
    }

    fn attribute(&mut self, item: &'a JSXAttributeItem<'a>) -> Entry {
        let attribute = match item {
            JSXAttributeItem::Attribute(attribute) => attribute,
            JSXAttributeItem::SpreadAttribute(it) => {
                return Entry::Spread(self.expression(&it.argument));
            }
        };
        let name = match &attribute.name {
            JSXAttributeName::Identifier(it) => Name::from(&it.name),
            JSXAttributeName::NamespacedName(it) => {
                format!("{}:{}", it.namespace.name, it.name.name).into()
            }
        };
        let value = self.nested(|this| match &attribute.value {
            None => Operand::boolean(true),
            Some(JSXAttributeValue::StringLiteral(it)) => Operand::text(it.value.as_str()),
            Some(JSXAttributeValue::ExpressionContainer(it)) => {
                this.optional(it.expression.as_expression())
            }
            Some(JSXAttributeValue::Element(element)) => this.element(element),
            Some(JSXAttributeValue::Fragment(it)) => this.children(&it.children, this.span(item)),
        });
        Entry::Pair(Operand::text(name), value.unwrap_or(Operand::Unknown))
    }
}
