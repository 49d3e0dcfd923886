//! Structures and classes.
//!
//! A file that defines methods of a class from a header has a part of that class, which linking
//! adds to the whole.

use rustc_hash::FxHashSet;
use sluice_ir::{Callee, FunctionId, FunctionKind, Name, Op, Operand, Span};

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::items::{Item, Items};
use super::specifiers::{Offer, qualify};
use super::types::{Base, Declared, Type};
use crate::control::Lowering;

/// The name of every class's destructor.
pub const DESTRUCTOR: &str = "~";

/// The full name of a class of this file.
pub type ClassName = &'static str;

pub struct Class {
    pub id: FunctionId,
    pub name: ClassName,
    /// In the order in which an initialiser fills them.
    pub fields: Vec<Name>,
    field_set: FxHashSet<Name>,
    pub is_part: bool,
    pub is_union: bool,
}

impl<'t> Lowerer<'t> {
    pub fn has_field(&self, class: ClassName, name: &str) -> bool {
        self.known.classes.get(class).is_some_and(|it| it.field_set.contains(&Name::from(name)))
    }

    fn add_class(&mut self, name: Name, offer: Offer, span: Span) -> ClassName {
        let own = name.rsplit("::").next().filter(|own| !own.starts_with('#')).unwrap_or_default();
        let id = self.builder.class(own.into(), None, span);
        if !own.is_empty() {
            let (variable, value) =
                (self.export(name, offer), self.builder.emit(Op::Function(id), span));
            self.builder.variable_mut(variable).sealed = true;
            self.builder.write(variable, value, span);
        }
        let (name, is_part) = (qualify(&self.scope, &name).as_str(), offer == Offer::PartOfClass);
        let class = Class {
            id,
            name,
            fields: Vec::new(),
            field_set: FxHashSet::default(),
            is_part,
            is_union: false,
        };
        self.known.classes.insert(name, class);
        name
    }

    pub fn declare_class(&mut self, node: Node<'t>, items: &mut Items<'t>) {
        let name = self.tag_name(node);
        // A template's specialisations, and definitions for different builds, are one class.
        let mut full = qualify(&self.scope, &name).as_str();
        if !self.known.classes.contains_key(full) {
            full = self.add_class(name, Offer::Type, node.span());
        }
        items.push((self.scope, Item::Class(node)));
        let scope = if self.is_cpp() { name.as_str() } else { "" };
        self.within(scope, |this| {
            for member in members(node) {
                let is_static = member.has_modifier("static");
                match member.kind() {
                    Kind::Function => {
                        let declared = this.sole_declared(member);
                        let variable =
                            is_static.then(|| this.declare_global(&declared, Offer::Linked));
                        items.push((this.scope, Item::Function(member, variable.flatten())));
                    }
                    Kind::Declaration if is_static => {
                        if this.declared(member).any(|declared| declared.value.is_some()) {
                            this.declare_item(member, false, items);
                        }
                    }
                    _ => this.declare_types_in(member, items),
                }
            }
        });
        let fields: Vec<Name> = self.fields(node).iter().map(Declared::own_name).collect();
        if let Some(class) = self.known.classes.get_mut(full) {
            class.field_set.extend(&fields);
            class.fields = fields;
            class.is_union = node.text().starts_with("union");
        }
    }

    fn fields(&self, class: Node<'t>) -> Vec<Declared<'t>> {
        members(class)
            .filter(|member| member.kind() == Kind::Declaration && !member.has_modifier("static"))
            .flat_map(|member| self.declared(member))
            .filter(|declared| declared.parameters.is_none())
            .collect()
    }

    /// States a class's bases, and what its fields are.
    pub fn define_class(&mut self, node: Node<'t>) {
        let (span, name) = (node.span(), self.tag_name(node));
        let Some(&Class { id, name: full, .. }) =
            self.known.classes.get(qualify(&self.scope, &name).as_str())
        else {
            return;
        };
        let class = self.builder.emit(Op::Function(id), span);
        for base in
            node.find(Kind::Bases).into_iter().flat_map(Node::children).filter(|it| it.is_name())
        {
            let base = self.class_named(base);
            self.builder.emit(Op::Inherit { class, base }, span);
        }
        let scope = if self.is_cpp() { name.as_str() } else { "" };
        let fields = self.fields(node);
        self.within(scope, |this| {
            let mut prototype = None;
            for (index, field) in fields.iter().enumerate() {
                let value = match field.kind.base {
                    // A short last array stands for the rest of a larger allocation.
                    _ if index + 1 == fields.len() && is_placeholder(field) => continue,
                    _ if field.kind.array.is_some() && field.kind.points_to_characters() => {
                        this.initial_value(&Declared { value: None, ..*field })
                    }
                    Base::Named(_) if field.kind.array.is_none() => {
                        this.typed(Operand::Unknown, field.kind, field.span)
                    }
                    _ => continue,
                };
                let prototype =
                    *prototype.get_or_insert_with(|| this.builder.emit(Op::Prototype(class), span));
                this.builder.set_field(
                    prototype,
                    Operand::text(field.own_name()),
                    value,
                    field.span,
                );
            }
            if fields.iter().any(|field| field.value.is_some()) {
                this.body(Name::default(), FunctionKind::Initializer, Some(full), span, |this| {
                    for field in fields.iter().filter(|field| field.value.is_some()) {
                        let value = this.initial_value(field);
                        this.set_own_field(field.own_name(), value, field.span);
                    }
                });
            }
        });
    }

    /// The class of a method that is defined here, in its class or as `Class::method`.
    pub fn class_of_method(&mut self, name: Node<'t>) -> Option<ClassName> {
        let written = self.written(name);
        let Some((qualifier, _)) = written.rsplit_once("::").filter(|(it, _)| !it.is_empty())
        else {
            return self.known.classes.get(&*self.scope).map(|class| class.name);
        };
        if let Some(class) = self.look_up(&self.known.classes, qualifier) {
            return Some(class.name);
        }
        Some(self.add_class(qualifier.into(), Offer::PartOfClass, name.span()))
    }

    /// The list after a constructor's parameters, which sets fields and constructs bases.
    pub fn initialize_fields(&mut self, list: Node<'t>) {
        for initializer in list.children() {
            let mut parts = initializer.children();
            let (Some(name), Some(arguments)) = (parts.next(), parts.last()) else { continue };
            let (span, own) = (initializer.span(), Name::from(name.last_name()));
            let values: Vec<Operand> = arguments.children().map(|it| self.expression(it)).collect();
            let is_field = self.frame.class.is_some_and(|class| self.has_field(class, &own));
            let is_base = !is_field
                && (name.kind() != Kind::Identifier || own.starts_with(char::is_uppercase));
            if let Some(receiver) = self.this(span).filter(|_| is_base) {
                self.builder.call(Callee::Method { receiver, name: own }, &values, span);
                continue;
            }
            let value = match values[..] {
                [] => continue,
                [only] => only,
                _ => self.builder.emit(Op::Derived(values.into()), span),
            };
            self.set_own_field(own, value, span);
        }
    }

    /// The class of this file that a type names.
    pub fn own_class(&self, kind: Type<'t>) -> Option<&Class> {
        let Base::Named(node) = kind.base else { return None };
        let name =
            if node.kind() == Kind::Class { self.tag_name(node) } else { self.written(node) };
        self.look_up(&self.known.classes, &name)
    }

    pub fn destroy(&mut self, receiver: Operand, span: Span) -> Operand {
        let result = self.builder.call_method(receiver, DESTRUCTOR, &[], span);
        self.builder.discard(result);
        Operand::Unknown
    }

    fn set_own_field(&mut self, name: Name, value: Operand, span: Span) {
        if let Some(object) = self.this(span) {
            self.builder.set_field(object, Operand::text(name), value, span);
        }
    }
}

fn members(class: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    class.get(Role::Body).into_iter().flat_map(Node::members)
}

fn is_placeholder(field: &Declared<'_>) -> bool {
    let size = field.kind.array.map(|array| array.get(Role::Size).map_or("0", Node::text));
    matches!(size, Some("0" | "1" | "2" | "4"))
}
