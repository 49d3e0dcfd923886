//! Classes, interfaces, traits and enums.

use sluice_ir::{Callee, FunctionId, FunctionKind, Name, Op, Operand};

use super::Lowerer;
use super::functions::{class_in, holds_no_text, scope_of};
use super::grammar::{Kind, Role};
use super::symbols::Symbol;
use super::syntax::Node;
use super::variables::Scope;
use crate::control::Lowering;

/// The class whose members are being lowered.
#[derive(Clone, Copy)]
pub struct ClassScope<'t> {
    pub id: FunctionId,
    pub parent: Option<Node<'t>>,
    /// A router may call its methods.
    pub is_controller: bool,
}

impl<'t> Lowerer<'t> {
    pub fn declare_class(&mut self, node: Node<'t>) {
        let value = self.class_value(node);
        let name = Symbol::Class.named(&self.namespace.qualify(node.own_name()));
        self.define(name, value, node.span());
    }

    pub fn class_value(&mut self, node: Node<'t>) -> Operand {
        let (name, span) = (node.own_name(), node.span());
        let id = self.builder.class(name.into(), None, span);
        let class = self.builder.emit(Op::Function(id), span);
        let parent = node.find(Kind::Extends).and_then(Node::first);
        let is_controller = name.ends_with("Controller") || self.path.contains("Controller");
        let scope = ClassScope { id, parent, is_controller };
        let outer = self.class.replace(scope);
        let members: Vec<Node<'t>> =
            node.get(Role::Body).into_iter().flat_map(Node::members).collect();
        self.inherit(class, node, &members);
        let has_constructor = members.iter().any(|member| is_constructor(member.own_name()));
        for &member in &members {
            self.note_statement(member);
            match member.kind() {
                Kind::Method => {
                    // Before namespaces, a constructor had its class's name.
                    let is_old_style = !has_constructor && self.namespace.name.is_empty();
                    self.method(class, member, is_old_style && member.own_name() == name);
                }
                Kind::Constants | Kind::Properties => {
                    self.fields(id, class, member);
                    self.hooks(member);
                }
                Kind::EnumCase => {
                    let case = self.builder.call(Callee::New(class), &[], member.span());
                    self.static_member(id, member.own_name(), case, member);
                }
                Kind::Traits => {}
                _ => self.statement(member),
            }
        }
        self.initializer(id, node, &members);
        self.form_request(scope, &members);
        self.class = outer;
        class
    }

    /// A trait's members come before the parent's.
    fn inherit(&mut self, class: Operand, node: Node<'t>, members: &[Node<'t>]) {
        let traits = members.iter().copied().filter(|member| member.kind() == Kind::Traits);
        let lists = traits.chain(node.find(Kind::Extends)).chain(node.find(Kind::Implements));
        for name in lists.flat_map(|list| list.all_of(Kind::Name)) {
            let base = self.named_class(name);
            self.builder.emit(Op::Inherit { class, base }, name.span());
        }
        if node.kind() == Kind::Enum {
            let base = self.import(Symbol::Class, "UnitEnum", node.span());
            self.builder.emit(Op::Inherit { class, base }, node.span());
        }
    }

    fn method(&mut self, class: Operand, node: Node<'t>, is_old_constructor: bool) {
        let kind = if node.find(Kind::Static).is_some() {
            FunctionKind::StaticMethod
        } else if is_old_constructor || is_constructor(node.own_name()) {
            FunctionKind::Constructor
        } else {
            FunctionKind::Method
        };
        for parameter in node.items(Role::Parameters) {
            if parameter.kind() == Kind::PromotedParameter {
                self.property_type(class, parameter, parameter.own_name());
            }
        }
        self.function(node, kind, scope_of(node));
    }

    /// Constants, static properties, and the types of other properties.
    fn fields(&mut self, id: FunctionId, class: Operand, node: Node<'t>) {
        let is_static = node.kind() == Kind::Constants || node.find(Kind::Static).is_some();
        for element in node.all_of(Kind::ConstantElement).chain(node.all_of(Kind::Property)) {
            let Some(name) = element.first().map(Node::text) else { continue };
            if is_static {
                let first = element.children().nth(1).filter(|value| value.kind() != Kind::Null);
                let value = first.map_or(Operand::Unknown, |value| self.expression(value));
                let value = self.declared_as(value, node.get(Role::Type), element.span());
                self.static_member(id, name, value, element);
            } else {
                self.property_type(class, node, name);
            }
        }
    }

    /// A `get` hook that computes its property is a getter. Other hooks work on a stored value,
    /// which is read and written as if they were not there.
    fn hooks(&mut self, declaration: Node<'t>) {
        let name = declaration.find(Kind::Property).map_or("", Node::own_name);
        let stored = format!("$this->{}", name.trim_start_matches('$'));
        let hooks = declaration.find(Kind::Hooks).into_iter().flat_map(Node::children);
        for hook in hooks.filter(|hook| hook.get(Role::Body).is_some()) {
            let is_get = hook.find(Kind::Name).is_some_and(|it| it.is_name("get"));
            if is_get && !hook.text().contains(&stored) {
                let getter = self.function(hook, FunctionKind::Getter, scope_of(hook));
                self.builder.function_mut(getter).name = name.into();
            } else {
                self.function(hook, FunctionKind::Method, scope_of(hook));
            }
        }
    }

    fn static_member(&mut self, class: FunctionId, name: &str, value: Operand, node: Node<'t>) {
        let variable = self.builder.static_field(class, name.into());
        self.builder.variable_mut(variable).sealed = !name.starts_with('$');
        self.builder.write(variable, value, node.span());
    }

    fn property_type(&mut self, class: Operand, declaration: Node<'t>, name: &str) {
        let Some(declared) = declaration.get(Role::Type) else { return };
        let field_class = match class_in(declared) {
            Some(name) => self.class_of(name),
            None if holds_no_text(declared) => self.import(Symbol::Class, "int", declared.span()),
            None => return,
        };
        self.builder.declare_field(class, name.into(), field_class, declared.span());
    }

    /// Gives properties their first values, unless these are only empty or numbers.
    fn initializer(&mut self, class: FunctionId, node: Node<'t>, members: &[Node<'t>]) {
        let is_instance = |member: &&Node<'t>| member.find(Kind::Static).is_none();
        let is_telling = |value: &Node<'t>| match value.kind() {
            Kind::Array => value.first().is_some(),
            Kind::Null | Kind::Boolean | Kind::Integer | Kind::Float => false,
            _ => value.text().len() > "''".len(),
        };
        let defaults: Vec<(&str, Node<'t>)> = (members.iter().filter(is_instance))
            .flat_map(|member| member.all_of(Kind::Property))
            .filter_map(|it| Some((it.own_name(), it.get(Role::Value).filter(is_telling)?)))
            .collect();
        if defaults.is_empty() {
            return;
        }
        let kind = FunctionKind::Initializer;
        self.builder.begin_function(Name::default(), kind, Some(class), node.span());
        self.in_scope(Scope::default(), |this| {
            this.bind_this();
            for (name, default) in defaults {
                let (value, span) = (this.expression(default), default.span());
                let object = this.this(span).unwrap_or(Operand::Unknown);
                this.builder.set_field(object, Operand::text(name), value, span);
            }
        });
        self.builder.end_function();
    }
}

fn is_constructor(name: &str) -> bool {
    name.eq_ignore_ascii_case("__construct")
}
