//! Classes and their members.

use oxc_ast::ast::{
    Class, ClassElement, Decorator, Expression, MethodDefinition, MethodDefinitionKind,
    PropertyKey, TSAccessibility, TSTypeAnnotation,
};
use sluice_ir::{FunctionId, FunctionKind, Name, Op, Operand, Span};

use super::Lowerer;
use super::frameworks::result_template;
use crate::control::Lowering;

/// A property, with or without the `accessor` keyword.
struct Property<'a> {
    key: &'a PropertyKey<'a>,
    value: Option<&'a Expression<'a>>,
    declared: Option<&'a TSTypeAnnotation<'a>>,
    is_static: bool,
}

impl<'a> Lowerer<'a> {
    /// Lowers a class, and assigns it to its own name if it has one.
    pub(super) fn class(&mut self, class: &'a Class<'a>, fallback_name: Name) -> Operand {
        let span = self.span(class);
        self.note_header(class, &class.body.span);
        self.builder.push_scope();
        let own_name = class.id.as_ref().map(|id| Name::from(&id.name));
        let id = self.builder.class(own_name.unwrap_or(fallback_name), None, span);
        let value = self.emit(Op::Function(id), span);
        let base = class.heritage.as_ref().map(|it| self.expression(&it.expression));
        let interfaces: Vec<_> =
            class.implements.iter().filter_map(|it| self.named_class(&it.expression)).collect();
        for base in base.into_iter().chain(interfaces) {
            self.emit(Op::Inherit { class: value, base }, span);
        }
        if let Some(name) = own_name {
            let variable = if class.is_expression() {
                self.builder.declare(name)
            } else {
                self.variable(name)
            };
            self.builder.write(variable, value, span);
        }
        self.members(class, id, value);
        self.mount_component(class, id);
        self.builder.pop_scope();
        self.decorate(&class.decorators, value);
        value
    }

    fn members(&mut self, class: &'a Class<'a>, id: FunctionId, value: Operand) {
        let (elements, span) = (&class.body.body, self.span(class));
        for element in elements {
            if let ClassElement::MethodDefinition(method) = element {
                self.class_method(method, id, value);
            }
        }
        if elements.iter().filter_map(property_of).any(|it| !it.is_static && it.value.is_some()) {
            self.initializer(elements, id, span);
        }
        if elements
            .iter()
            .any(|it| it.is_static_block() || property_of(it).is_some_and(|it| it.is_static))
        {
            let receiver = self.builder.declare("this");
            self.builder.write(receiver, value, span);
        }
        for element in elements {
            if let ClassElement::StaticBlock(block) = element {
                self.scoped(|this| this.body(&block.body, this.next_variable()));
            } else if let Some(property) = property_of(element) {
                self.note_statement(element);
                self.class_property(&property, id, value, self.span(element));
            }
        }
    }

    fn class_method(
        &mut self,
        method: &'a MethodDefinition<'a>,
        class: FunctionId,
        value: Operand,
    ) {
        // Any other method without a body is the signature of an overload.
        if method.value.body.is_none() && !method.r#type.is_abstract() {
            return;
        }
        let (key, span) = (self.key(&method.key), self.span(method));
        let Some(name) = key.as_text() else {
            let function = self.function_expression(&method.value, Name::default());
            let holder =
                if method.r#static { value } else { self.emit(Op::Prototype(value), span) };
            return self.builder.set_field(holder, key, function, span);
        };
        let kind = match method.kind {
            MethodDefinitionKind::Constructor => FunctionKind::Constructor,
            MethodDefinitionKind::Get => FunctionKind::Getter,
            MethodDefinitionKind::Set => FunctionKind::Setter,
            MethodDefinitionKind::Method if method.r#static => FunctionKind::StaticMethod,
            MethodDefinitionKind::Method => FunctionKind::Method,
        };
        let next = FunctionId::new(self.builder.module.functions.len());
        let view = result_template(&method.decorators).map(|template| (next, template));
        let outer_view = std::mem::replace(&mut self.view, view);
        let id = self.function(&method.value, name, kind, Some(class));
        self.view = outer_view;
        self.builder.function_mut(id).span = span;
        self.builder.function_mut(id).is_private |= method.key.is_private_identifier()
            || method.accessibility.is_some_and(|it| it != TSAccessibility::Public);
        for parameter in method.value.params.items.iter().filter(|it| it.has_modifier()) {
            if let Some(name) = parameter.pattern.get_identifier_name() {
                self.typed_field(value, &name, parameter.type_annotation.as_deref());
            }
        }
        if !method.decorators.is_empty() {
            let function = self.emit(Op::Function(id), span);
            self.decorate(&method.decorators, function);
        }
    }

    /// The part of a property that runs when the class is defined.
    fn class_property(
        &mut self,
        property: &Property<'a>,
        class: FunctionId,
        value: Operand,
        span: Span,
    ) {
        if !property.is_static {
            if let Some(name) = property.key.static_name() {
                self.typed_field(value, &name, property.declared);
            }
            return;
        }
        let key = self.key(property.key);
        let initial = self.initial_value(property, key, span);
        match (key.as_text().map(|name| self.builder.static_field(class, name)), initial) {
            (Some(variable), Some(initial)) => self.builder.write(variable, initial, span),
            (None, Some(initial)) => self.builder.set_field(value, key, initial, span),
            (_, None) => {}
        }
    }

    fn initializer(&mut self, elements: &'a [ClassElement<'a>], class: FunctionId, span: Span) {
        self.builder.begin_function(Name::default(), FunctionKind::Initializer, Some(class), span);
        let receiver = self.builder.receiver("this");
        for element in elements {
            let Some(property) = property_of(element).filter(|it| !it.is_static) else { continue };
            let (key, span) = (self.key(property.key), self.span(element));
            if let Some(value) = self.initial_value(&property, key, span) {
                let object = self.builder.read(receiver, span);
                self.builder.set_field(object, key, value, span);
            }
        }
        self.builder.end_function();
    }

    fn initial_value(
        &mut self,
        property: &Property<'a>,
        key: Operand,
        span: Span,
    ) -> Option<Operand> {
        let value = self.named(property.value?, key.as_text().unwrap_or_default());
        Some(self.typed(value, property.declared.map(|it| &it.type_annotation), span))
    }

    /// Most decorators return nothing and leave their target in place, so each gets the original.
    fn decorate(&mut self, decorators: &'a [Decorator<'a>], target: Operand) {
        for written in decorators.iter().rev() {
            let decorator = self.expression(&written.expression);
            self.emit(Op::Decorate { decorator, target }, self.span(written));
        }
    }
}

fn property_of<'a>(element: &'a ClassElement<'a>) -> Option<Property<'a>> {
    let (key, value, declared) = match element {
        ClassElement::PropertyDefinition(it) => (&it.key, &it.value, &it.type_annotation),
        ClassElement::AccessorProperty(it) => (&it.key, &it.value, &it.type_annotation),
        _ => return None,
    };
    Some(Property {
        key,
        value: value.as_ref(),
        declared: declared.as_deref(),
        is_static: element.r#static(),
    })
}
