//! What a declared type says of a value.

use sluice_ir::{Callee, FunctionId, ImportId, Name, Op, Operand, Span};

use super::Lowerer;
use super::classes::Trait;
use super::grammar::{Kind, Role};
use super::syntax::Node;
use crate::control::Lowering;

/// The types that hold no text. Bytes and runes are characters, so they do.
const NUMBERS: [&str; 15] = [
    "int",
    "bool",
    "int64",
    "uint",
    "float64",
    "int32",
    "uint64",
    "uint32",
    "int16",
    "uint16",
    "int8",
    "float32",
    "uintptr",
    "complex64",
    "complex128",
];
const WITHOUT_CLASS: [&str; 7] = ["string", "error", "any", "byte", "rune", "uint8", "comparable"];

/// A type that tells the engine something.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Class {
    /// A number or boolean, or a collection of them.
    Number,
    Own(FunctionId),
    /// Declared in another file of the package.
    Free(Name),
    Imported(ImportId, Name),
}

impl<'t> Lowerer<'t> {
    /// The class of a type, or of what it points to.
    pub fn class_of(&mut self, declared: Node<'t>) -> Option<Class> {
        let node = declared.bare_type();
        match node.kind() {
            Kind::Identifier => match self.builder.lookup(node.name()) {
                Some(variable) => *self.type_names.get(&variable)?,
                None if NUMBERS.contains(&node.text()) => Some(Class::Number),
                None if WITHOUT_CLASS.contains(&node.text()) => None,
                None => Some(Class::Free(node.name())),
            },
            Kind::QualifiedType | Kind::Selector => {
                let import = *self.packages.get(node.first()?.text())?;
                Some(Class::Imported(import, Name::from(node.last_name())))
            }
            // A map's keys may be text, whatever its values are.
            Kind::MapType => {
                let element = self.element_class(node).filter(|&class| class != Class::Number)?;
                Some(self.container_of(element, node.span()))
            }
            Kind::ListType | Kind::ChannelType => match self.element_class(node)? {
                Class::Number => Some(Class::Number),
                element => Some(self.container_of(element, node.span())),
            },
            Kind::Struct | Kind::Interface if has_members(node) => {
                let class = self.new_class(Name::default(), node.span());
                self.define_class(class, node);
                Some(Class::Own(class))
            }
            _ => None,
        }
    }

    pub fn element_class(&mut self, container: Node<'t>) -> Option<Class> {
        self.nested(|this| this.class_of(container.get(Role::Value)?))?
    }

    fn container_of(&mut self, element: Class, span: Span) -> Class {
        if let Some(&known) = self.containers.get(&element) {
            return Class::Own(known);
        }
        let class = self.new_class(Name::default(), span);
        self.describe(class, Trait::Element, element, span);
        self.containers.insert(element, class);
        Class::Own(class)
    }

    pub fn class_value(&mut self, class: Class, span: Span) -> Operand {
        match class {
            Class::Number => self.builder.emit(Op::Free(Name::from(NUMBERS[0])), span),
            Class::Own(id) => self.builder.emit(Op::Function(id), span),
            Class::Free(name) => self.builder.emit(Op::Free(name), span),
            Class::Imported(import, name) => {
                let package = self.package(import, span);
                self.builder.field(package, name, span)
            }
        }
    }

    /// `value`, known to be of that class. A constant stays as it is, so that it can be compared.
    pub fn typed(&mut self, value: Operand, class: Option<Class>, span: Span) -> Operand {
        match class {
            _ if matches!(value, Operand::Constant(_)) => value,
            Some(class) => {
                let class = self.class_value(class, span);
                self.builder.emit(Op::Typed { value, class }, span)
            }
            None => value,
        }
    }

    /// `value`, declared as or converted to a type.
    pub fn converted(&mut self, value: Operand, declared: Node<'t>, span: Span) -> Operand {
        match self.class_of(declared) {
            Some(Class::Number) if declared.kind() == Kind::Identifier => {
                self.builder.number(value, span)
            }
            class => self.typed(value, class, span),
        }
    }

    /// What a variable of this type holds before it is assigned.
    pub fn zero(&mut self, declared: Node<'t>) -> Operand {
        let (span, node) = (declared.span(), declared.without_parentheses());
        let is_predeclared =
            node.kind() == Kind::Identifier && self.builder.lookup(node.name()).is_none();
        let value = match node.kind() {
            _ if is_predeclared && matches!(node.text(), "bool" | "error") => {
                return Operand::boolean(false);
            }
            _ if is_predeclared && node.text() == "string" => return Operand::text(""),
            _ if is_predeclared && NUMBERS.contains(&node.text()) => return Operand::integer(0),
            Kind::ListType | Kind::ChannelType => self.builder.emit(Op::List(Box::default()), span),
            Kind::MapType => self.builder.emit(Op::Map(Box::default()), span),
            Kind::PointerType => Operand::Unknown,
            _ => {
                let Some(class) = self.class_of(node) else { return Operand::Unknown };
                let value = self.class_value(class, span);
                return self.builder.call(Callee::New(value), &[], span);
            }
        };
        let class = self.class_of(node).filter(|&class| class != Class::Number);
        self.typed(value, class, span)
    }

    /// Whether an expression is known to name a type, so that calling it converts.
    pub fn is_type(&self, node: Node<'t>) -> bool {
        node.kind() == Kind::Identifier
            && match self.builder.lookup(node.name()) {
                Some(variable) => self.type_names.contains_key(&variable),
                None => NUMBERS.contains(&node.text()) || WITHOUT_CLASS.contains(&node.text()),
            }
    }

    /// Declares the type parameters of a function or type, of which nothing is known.
    pub fn bind_type_parameters(&mut self, declaration: Node<'t>) {
        let lists = declaration.items(Role::TypeParameters);
        lists.flat_map(|list| list.all(Role::Name)).for_each(|name| self.bind_type(name, None));
    }

    pub fn bind_type(&mut self, name: Node<'t>, class: Option<Class>) {
        let variable = self.builder.declare(name.name());
        self.type_names.insert(variable, class);
    }
}

fn has_members(node: Node<'_>) -> bool {
    let list = if node.kind() == Kind::Struct { node.first() } else { Some(node) };
    list.and_then(Node::first).is_some()
}
