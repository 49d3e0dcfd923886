//! Composite literals: structs, slices, arrays and maps.

use sluice_ir::{Callee, Entry, Item, Op, Operand, Span};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::syntax::{Node, is_exported};
use super::types::Class;
use crate::control::Lowering;

/// A larger struct is not copied, so a change to it is taken to reach the caller's.
const MAX_COPIED_FIELDS: usize = 32;

/// A type, with what this file knows it to be made of.
#[derive(Clone, Copy, Default)]
struct Layout<'t> {
    class: Option<Class>,
    definition: Option<Node<'t>>,
}

impl<'t> Lowerer<'t> {
    pub fn composite(&mut self, body: Node<'t>, declared: Option<Node<'t>>, span: Span) -> Operand {
        let layout = self.layout_of(declared);
        self.fill(body, layout, span)
    }

    /// A struct that is passed by value is copied before its first change, if its fields are known.
    pub fn own_copy(&mut self, name: Node<'t>) -> Option<()> {
        let (variable, span) = (self.variable_of(name)?, name.span());
        let declared = self.origin_of(name).filter(|it| it.kind() == Kind::Identifier)?;
        let function = self.builder.function();
        let is_given = function.receiver == Some(variable)
            || function.parameters.iter().take(MAX_COPIED_FIELDS).any(|it| it.variable == variable);
        let Class::Own(class) = self.class_of(declared).filter(|_| is_given)? else { return None };
        let fields = &self.builder.module.function(class).fields;
        let names = (1..=MAX_COPIED_FIELDS).contains(&fields.len()).then(|| fields.clone())?;
        let original = self.builder.read(variable, span);
        let values: Vec<Operand> =
            names.iter().map(|field| self.builder.field(original, field.name, span)).collect();
        let class = self.builder.emit(Op::Function(class), span);
        let copy = self.builder.call(Callee::New(class), &values, span);
        self.builder.write(variable, copy, span);
        self.origins.remove(&variable);
        Some(())
    }

    fn layout_of(&mut self, declared: Option<Node<'t>>) -> Layout<'t> {
        let Some(declared) = declared.map(Node::bare_type) else { return Layout::default() };
        let class = self.class_of(declared).filter(|&class| class != Class::Number);
        let definition = match class {
            Some(Class::Own(class)) => self.definitions.get(&class).copied(),
            _ => None,
        };
        Layout { class, definition: definition.or(Some(declared)) }
    }

    fn fill(&mut self, body: Node<'t>, layout: Layout<'t>, span: Span) -> Operand {
        let first = body.first().map(Node::without_parentheses);
        let key = first.and_then(|first| first.get(Role::Key)).map(Node::without_parentheses);
        let is_field = |key: Node<'t>| {
            let is_foreign = matches!(layout.class, Some(Class::Imported(..)));
            key.kind() == Kind::Identifier && (!is_foreign || is_exported(key.text()))
        };
        // Without the type's definition, the elements show what it is.
        let is_struct = match layout.definition.map(Node::kind) {
            Some(Kind::Struct) => true,
            Some(Kind::ListType | Kind::MapType) => false,
            _ => key.map_or(first.is_none_or(|first| first.kind() != Kind::Elements), is_field),
        };
        if is_struct {
            return self.structure(body, layout.class, span);
        }
        let element = layout.definition.filter(|_| has_elided_type(body));
        let element = self.layout_of(element.and_then(|container| container.get(Role::Value)));
        let is_map = layout.definition.is_some_and(|it| it.kind() == Kind::MapType);
        let op = if is_map || key.is_some() {
            let entry = |item: Node<'t>| {
                let key = self.part(item, Role::Key);
                Entry::Pair(key, self.element(item.get(Role::Value).unwrap_or(item), element))
            };
            Op::Map(body.children().map(entry).collect())
        } else {
            Op::List(body.children().map(|item| Item::One(self.element(item, element))).collect())
        };
        let value = self.builder.emit(op, span);
        self.typed(value, layout.class, span)
    }

    fn element(&mut self, node: Node<'t>, layout: Layout<'t>) -> Operand {
        let node = node.without_parentheses();
        if node.kind() != Kind::Elements {
            return self.expression(node);
        }
        self.nested(|this| this.fill(node, layout, node.span())).unwrap_or(Operand::Unknown)
    }

    /// Named fields are set one by one, so that a model of setting one covers literals too.
    fn structure(&mut self, body: Node<'t>, class: Option<Class>, span: Span) -> Operand {
        let unnamed = body.children().filter(|item| item.kind() != Kind::KeyedElement);
        let unnamed: Vec<Operand> = unnamed.map(|item| self.expression(item)).collect();
        let object = match class {
            Some(class) => {
                let class = self.class_value(class, span);
                self.builder.call(Callee::New(class), &unnamed, span)
            }
            None => {
                self.builder.emit(Op::List(unnamed.into_iter().map(Item::Many).collect()), span)
            }
        };
        if body.find(Kind::KeyedElement).is_none() {
            return object;
        }
        // A model may rename the object, which it can do only in a variable.
        let holder = matches!(class, Some(Class::Imported(..))).then(|| self.builder.temporary());
        holder.inspect(|&holder| self.builder.write(holder, object, span));
        let current = |this: &mut Self| holder.map_or(object, |it| this.builder.read(it, span));
        for item in body.all_of(Kind::KeyedElement) {
            let name = item.get(Role::Key).map_or("", Node::last_name);
            let Some(value) = item.get(Role::Value).map(Node::without_parentheses) else {
                continue;
            };
            let (value, object) = (self.named_value(value, name), current(self));
            self.builder.set_field(object, Operand::text(name), value, item.span());
        }
        current(self)
    }
}

fn has_elided_type(body: Node<'_>) -> bool {
    body.children().any(|item| {
        item.get(Role::Value).unwrap_or(item).without_parentheses().kind() == Kind::Elements
    })
}
