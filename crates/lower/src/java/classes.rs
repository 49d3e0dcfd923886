//! Classes, interfaces, enums and records.
//!
//! Every class of a file is declared before any is defined, so that each can name the others.

use rustc_hash::FxHashMap;
use sluice_ir::{FunctionId, FunctionKind, Name, Op, Operand, VariableId};

use super::Lowerer;
use super::functions::{Header, Slot};
use super::grammar::{Kind, Role};
use super::literals::literal;
use super::names::{ClassScope, OUTER, Place, TypeBinding};
use super::syntax::Node;
use super::types::Type;
use crate::control::Lowering;

pub struct Class<'t> {
    /// The declaration; of an anonymous class, its body.
    pub node: Node<'t>,
    pub members: Vec<Node<'t>>,
    pub name: Name,
    id: FunctionId,
    variable: VariableId,
    /// The class that this is a non-static member of.
    outer: Option<FunctionId>,
    nested: Vec<Class<'t>>,
}

#[derive(Clone, Copy)]
pub struct Field<'t> {
    pub slot: Slot<'t>,
    /// What holds the name and the initial value.
    pub declarator: Node<'t>,
    /// Only a static field has one.
    pub variable: Option<VariableId>,
}

impl Class<'_> {
    fn binding(&self) -> (Name, TypeBinding) {
        (self.name, TypeBinding::Class { variable: self.variable, outer: self.outer })
    }
}

/// Declaring.
impl<'t> Lowerer<'t> {
    pub fn top_level_class(&mut self, node: Node<'t>) -> Class<'t> {
        let class = self.declare_class(node, body_members(node), None);
        self.builder.export(class.name, class.variable);
        self.types.bind(class.binding());
        class
    }

    pub fn local_class(&mut self, node: Node<'t>) {
        let class = self.declare_class(node, body_members(node), None);
        self.types.bind(class.binding());
        self.define_class(&class);
    }

    pub fn anonymous_class(
        &mut self,
        body: Node<'t>,
        members: Vec<Node<'t>>,
        base: Option<Operand>,
    ) -> Operand {
        let class = self.declare_class(body, members, None);
        let value = self.class_value(&class);
        if let Some(base) = base {
            self.builder.emit(Op::Inherit { class: value, base }, body.span());
        }
        self.define_class(&class);
        value
    }

    fn declare_class(
        &mut self,
        node: Node<'t>,
        members: Vec<Node<'t>>,
        member_of: Option<FunctionId>,
    ) -> Class<'t> {
        let (name, span) = (node.own_name(), node.span());
        let id = self.builder.class(name, member_of, span);
        self.builder.function_mut(id).is_private = !node.has_modifier("public");
        let variable = match member_of {
            Some(outer) => self.builder.static_field(outer, name),
            None => self.builder.new_variable(name, self.builder.current_function()),
        };
        self.builder.variable_mut(variable).sealed = true;
        let value = self.builder.emit(Op::Function(id), span);
        self.builder.write(variable, value, span);
        let mut nested = Vec::new();
        for &member in members.iter().filter(|member| member.kind().declares_class()) {
            let is_inner = member.kind() == Kind::Class
                && node.kind() != Kind::Interface
                && !member.has_modifier("static");
            let class =
                self.nested(|this| this.declare_class(member, body_members(member), Some(id)));
            nested.extend(class.map(|class| Class { outer: is_inner.then_some(id), ..class }));
        }
        Class { node, members, name, id, variable, outer: None, nested }
    }

    fn declare_fields(&mut self, class: &Class<'t>) -> Vec<Field<'t>> {
        let component =
            |slot: Slot<'t>| Field { slot, declarator: slot.declaration, variable: None };
        let mut fields: Vec<Field<'t>> = Slot::parameters(class.node).map(component).collect();
        for &declaration in &class.members {
            let constant = (declaration.kind() == Kind::EnumConstant).then_some(declaration);
            let declarators = (declaration.kind() == Kind::Variables)
                .then(|| declaration.all_of(Kind::Declarator))
                .into_iter()
                .flatten();
            for declarator in constant.into_iter().chain(declarators) {
                fields.push(self.declare_field(class, declaration, declarator));
            }
        }
        fields
    }

    fn declare_field(
        &mut self,
        class: &Class<'t>,
        declaration: Node<'t>,
        declarator: Node<'t>,
    ) -> Field<'t> {
        let is_constant =
            class.node.kind() == Kind::Interface || declaration.kind() == Kind::EnumConstant;
        let is_final = is_constant || declaration.has_modifier("final");
        // A final field with a literal value is the same in every instance.
        let is_static = is_constant
            || declaration.has_modifier("static")
            || is_final && declarator.get(Role::Value).and_then(literal).is_some();
        let (name, declared) =
            (declarator.own_name(), Type::of_declarator(declaration, declarator));
        let variable = is_static.then(|| self.builder.static_field(class.id, name));
        if let Some(variable) = variable {
            self.builder.variable_mut(variable).sealed = is_final;
            self.variable_types.extend(declared.map(|declared| (variable, declared)));
        }
        let slot = Slot { declaration, name, declared, span: declarator.span() };
        Field { slot, declarator, variable }
    }
}

/// Defining.
impl<'t> Lowerer<'t> {
    pub fn define_class(&mut self, class: &Class<'t>) {
        self.nested(|this| this.scoped(|this| this.define_members(class)));
    }

    fn define_members(&mut self, class: &Class<'t>) {
        let fields = self.declare_fields(class);
        self.enter_class(class, &fields);
        self.inherit(class);
        self.declare_field_types(class, &fields);
        self.initialize(class, &fields, true);
        if class.members.iter().any(|&member| runs_for_each_instance(member, &fields)) {
            let (name, kind, span) =
                (Name::default(), FunctionKind::Initializer, class.node.span());
            let header = Header { name, kind, return_type: None, span };
            self.function(header, |this| this.initialize(class, &fields, false));
        }
        for &member in &class.members {
            self.note_statement(member);
            if matches!(member.kind(), Kind::Method | Kind::Constructor) {
                self.method(member, Some(class));
            }
        }
        self.generate_members(class, &fields);
        class.nested.iter().for_each(|nested| self.define_class(nested));
        self.decorate(class.id, class.node, None);
        self.classes.pop();
    }

    fn enter_class(&mut self, class: &Class<'t>, fields: &[Field<'t>]) {
        let components = Slot::parameters(class.node).map(|component| (component.name, false));
        let methods = (class.members.iter().filter(|member| member.kind() == Kind::Method))
            .map(|method| (method.own_name(), method.has_modifier("static")));
        let methods: FxHashMap<Name, bool> = components.chain(methods).collect();
        self.bind_type_variables(class.node);
        class.nested.iter().for_each(|nested| self.types.bind(nested.binding()));
        self.classes.push(ClassScope {
            id: class.id,
            name: class.name,
            is_inner: class.outer.is_some(),
            this: None,
            first_variable: self.builder.module.variables.len(),
            fields: fields.iter().map(|field| (field.slot.name, field.variable)).collect(),
            methods,
        });
    }

    fn inherit(&mut self, class: &Class<'t>) {
        let (node, span) = (class.node, class.node.span());
        let interfaces = node.find(Kind::Interfaces).and_then(Node::first);
        let written = (node.find(Kind::Superclass).and_then(Node::first).into_iter())
            .chain(interfaces.into_iter().flat_map(Node::children));
        let mut bases: Vec<Operand> = written.map(|base| self.class_of(Type::new(base))).collect();
        if node.kind() == Kind::Enum {
            bases.push(self.library_class("java.lang.Enum", span));
        }
        for base in bases {
            let class = self.class_value(class);
            self.builder.emit(Op::Inherit { class, base }, span);
        }
    }

    fn declare_field_types(&mut self, class: &Class<'t>, fields: &[Field<'t>]) {
        let value = self.class_value(class);
        if let Some(outer) = class.outer {
            let outer = self.builder.emit(Op::Function(outer), class.node.span());
            self.builder.declare_field(value, Name::from(OUTER), outer, class.node.span());
        }
        for Field { slot, .. } in fields.iter().filter(|field| field.variable.is_none()) {
            if let Some(declared) = slot.declared.and_then(|declared| self.telling_class(declared))
            {
                self.builder.declare_field(value, slot.name, declared, slot.span);
            }
        }
    }

    /// Runs the static or the instance initialisers, in source order.
    fn initialize(&mut self, class: &Class<'t>, fields: &[Field<'t>], statics: bool) {
        for &member in &class.members {
            match member.kind() {
                Kind::StaticInitializer if statics => self.statements(member),
                Kind::Variables | Kind::EnumConstant => {
                    for field in fields_of(member, fields) {
                        if field.variable.is_some() == statics {
                            self.initialize_field(class, field);
                        }
                    }
                }
                _ if !statics && runs_for_each_instance(member, fields) => self.statement(member),
                _ => {}
            }
        }
    }

    fn initialize_field(&mut self, class: &Class<'t>, field: &Field<'t>) {
        let Field { slot, declarator, variable } = *field;
        let initial = declarator.get(Role::Value).zip(declarator.get(Role::Name));
        let value = if declarator.kind() == Kind::EnumConstant {
            let class = self.class_value(class);
            self.instantiate(class, declarator)
        } else if let Some(setting) = self.injected_setting(slot.declaration) {
            setting
        } else if let Some((value, name)) = initial {
            self.named_value(value, name)
        } else if let Some(value) = self.request_field(slot) {
            value
        } else if variable.is_some() && !slot.declaration.has_modifier("final") {
            // Code elsewhere sets it, but its type holds wherever it is read.
            Operand::Unknown
        } else {
            return;
        };
        let place = match variable {
            Some(variable) => Place::Variable(variable),
            None => Place::Field { object: self.this(slot.span), key: Operand::text(slot.name) },
        };
        let value =
            if variable.is_none() { self.typed(value, slot.declared, slot.span) } else { value };
        self.store(place, value, slot.span);
    }

    pub fn class_value(&mut self, class: &Class<'t>) -> Operand {
        self.builder.emit(Op::Function(class.id), class.node.span())
    }
}

fn body_members(declaration: Node<'_>) -> Vec<Node<'_>> {
    declaration.get(Role::Body).into_iter().flat_map(Node::members).collect()
}

/// The fields that one member declares.
fn fields_of<'a, 't>(member: Node<'t>, fields: &'a [Field<'t>]) -> &'a [Field<'t>] {
    let before = |offset| fields.partition_point(|field| field.slot.span.start < offset);
    &fields[before(member.span().start)..before(member.span().end)]
}

/// An instance field with a value, an initialiser block, or code that error recovery set loose.
fn runs_for_each_instance(member: Node<'_>, fields: &[Field<'_>]) -> bool {
    match member.kind() {
        Kind::Variables => fields_of(member, fields).iter().any(|field| {
            let has_value = field.declarator.get(Role::Value).is_some();
            field.variable.is_none() && (has_value || member.annotations().next().is_some())
        }),
        Kind::Method
        | Kind::Constructor
        | Kind::CompactConstructor
        | Kind::StaticInitializer
        | Kind::EnumConstant => false,
        kind => !kind.declares_class(),
    }
}
