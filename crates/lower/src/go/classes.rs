//! Type declarations. Wherever a type is declared, the top-level code describes its class.

use sluice_ir::{Field, FunctionId, FunctionKind, ImportId, Name, Op, Operand, Span};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::idioms;
use super::syntax::{Node, Slot};
use super::types::Class;
use crate::control::Lowering;

/// The member by which a library's models say what fits an interface that returns its types.
const IMPLEMENTER: &str = "#implementer";

pub struct Declaration {
    class: FunctionId,
    about: Trait,
    other: Class,
    span: Span,
}

/// What another class is to a class.
#[derive(Clone, Copy)]
pub enum Trait {
    Base,
    Field(Name),
    Element,
}

impl<'t> Lowerer<'t> {
    /// Declares types that may name one another.
    pub fn declare_types(&mut self, specifications: &[Node<'t>]) {
        let named = |kind| {
            let wanted = specifications.iter().filter(move |each| each.kind() == kind);
            wanted.filter_map(|&each| Some((each, each.get(Role::Name)?, each.get(Role::Type)?)))
        };
        let mut classes = Vec::new();
        for (_, name, _) in named(Kind::TypeDefinition) {
            let class = self.new_class(name.name(), name.span());
            self.name_type(name, Some(Class::Own(class)));
            classes.push(class);
        }
        for (_, name, target) in named(Kind::TypeAlias) {
            let class = self.class_of(target);
            self.name_type(name, class);
        }
        for ((specification, _, definition), class) in named(Kind::TypeDefinition).zip(classes) {
            self.builder.function_mut(class).span = specification.span();
            self.builder.push_scope();
            self.bind_type_parameters(specification);
            self.define_class(class, definition);
            self.builder.pop_scope();
        }
    }

    fn name_type(&mut self, name: Node<'t>, class: Option<Class>) {
        self.bind_type(name, class);
        let variable = self.builder.lookup(name.name()).filter(|_| self.builder.is_top_level());
        if let Some((variable, class)) = variable.zip(class) {
            let value = self.class_value(class, name.span());
            self.builder.write(variable, value, name.span());
            self.builder.variable_mut(variable).sealed = true;
            self.builder.export(name.name(), variable);
        }
    }

    pub fn new_class(&mut self, name: Name, span: Span) -> FunctionId {
        let id = self.builder.class(name, None, span);
        let class = self.builder.function_mut(id);
        (class.parent, class.converts) = (Some(FunctionId::TOP_LEVEL), true);
        id
    }

    /// The class that holds this file's methods of the type `name`.
    pub fn receiver_class(&mut self, name: Node<'t>) -> FunctionId {
        if let Some(Class::Own(class)) = self.class_of(name) {
            return class;
        }
        if let Some(&part) = self.parts.get(&name.name()) {
            return part;
        }
        let part = self.builder.class(name.name(), None, name.span());
        self.parts.insert(name.name(), part);
        part
    }

    pub fn define_class(&mut self, class: FunctionId, definition: Node<'t>) {
        let (definition, span) = (definition.without_parentheses(), definition.span());
        self.definitions.insert(class, definition);
        self.nested(|this| match definition.kind() {
            Kind::Struct => Slot::all(definition.first()).for_each(|slot| this.field(class, slot)),
            Kind::Interface => this.interface(class, definition),
            Kind::ListType | Kind::MapType | Kind::ChannelType => {
                if let Some(element) = this.element_class(definition) {
                    this.describe(class, Trait::Element, element, span);
                }
            }
            _ => {
                if let Some(base) = this.class_of(definition) {
                    this.describe(class, Trait::Base, base, span);
                }
            }
        });
    }

    fn field(&mut self, class: FunctionId, slot: Slot<'t>) {
        let name = slot.name.map_or_else(|| Name::from(slot.declared.last_name()), Node::name);
        let declared = match slot.declaration.get(Role::Tag) {
            Some(tag) if idioms::tag_excludes_text(tag.text()) => Some(Class::Number),
            _ => self.class_of(slot.declared),
        };
        let embedded = slot.name.is_none().then(|| self.home_of(declared));
        self.builder.function_mut(class).fields.push(Field { name, embedded });
        if let Some(declared) = declared {
            self.describe(class, Trait::Field(name), declared, slot.declaration.span());
        }
    }

    fn home_of(&self, class: Option<Class>) -> ImportId {
        if let Some(Class::Imported(import, _)) = class { import } else { self.own_package }
    }

    fn interface(&mut self, class: FunctionId, definition: Node<'t>) {
        self.builder.function_mut(class).is_abstract = true;
        let mut libraries = Vec::new();
        for member in definition.children() {
            if member.kind() == Kind::InterfaceMethod {
                self.function(member, member.own_name(), FunctionKind::Method, Some(class));
                let result = Slot::results(member).next().map(|slot| slot.declared.bare_type());
                let package = result.and_then(|result| result.get(Role::Package));
                libraries.extend(package.and_then(|package| self.imported(package)));
            } else if let Some(base) = self.class_of(member) {
                let embedded = Some(self.home_of(Some(base)));
                let field = Field { name: Name::from(member.last_name()), embedded };
                self.builder.function_mut(class).fields.push(field);
                self.describe(class, Trait::Base, base, member.span());
            }
        }
        libraries.sort_unstable();
        libraries.dedup();
        for import in libraries {
            let base = Class::Imported(import, Name::from(IMPLEMENTER));
            self.describe(class, Trait::Base, base, definition.span());
        }
    }

    pub fn describe(&mut self, class: FunctionId, about: Trait, other: Class, span: Span) {
        self.declarations.push(Declaration { class, about, other, span });
    }

    pub fn describe_classes(&mut self) {
        let mut last = (None, Operand::Unknown);
        for Declaration { class, about, other, span } in std::mem::take(&mut self.declarations) {
            if last.0 != Some(class) {
                last = (Some(class), self.builder.emit(Op::Function(class), span));
            }
            let (class, other) = (last.1, self.class_value(other, span));
            match about {
                Trait::Field(name) => self.builder.declare_field(class, name, other, span),
                Trait::Element => self.builder.declare_field(class, Name::from("[]"), other, span),
                Trait::Base => {
                    self.builder.emit(Op::Inherit { class, base: other }, span);
                }
            }
        }
    }
}
