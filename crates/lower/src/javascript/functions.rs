//! Functions and their parameters.

use oxc_ast::ast::{
    ArrowFunctionBody, ArrowFunctionExpression, BindingPattern, FormalParameter, FormalParameters,
    Function, TSTypeAnnotation,
};
use sluice_ir::{
    FunctionId, FunctionKind, Name, Op, Operand, Parameter, ParameterKind, Span, VariableId,
};

use super::Lowerer;
use crate::control::Lowering;

impl<'a> Lowerer<'a> {
    pub(super) fn plain_function(&mut self, function: &'a Function<'a>, name: Name) -> FunctionId {
        self.function(function, name, FunctionKind::Plain, None)
    }

    /// A function expression can call itself by its own name, which nothing outside it sees.
    pub(super) fn function_expression(
        &mut self,
        function: &'a Function<'a>,
        name: Name,
    ) -> Operand {
        let span = self.span(function);
        self.scoped(|this| {
            let own_name = function.id.as_ref().map(|id| Name::from(&id.name));
            let variable = own_name.map(|name| this.builder.declare(name));
            let id = this.plain_function(function, own_name.unwrap_or(name));
            let value = this.emit(Op::Function(id), span);
            if let Some(variable) = variable.filter(|&it| this.builder.module.variable(it).shared) {
                this.builder.write(variable, value, span);
            }
            value
        })
    }

    pub(super) fn function(
        &mut self,
        function: &'a Function<'a>,
        name: Name,
        kind: FunctionKind,
        class: Option<FunctionId>,
    ) -> FunctionId {
        let span = self.span(function);
        let id = self.builder.begin_function(name, kind, class, span);
        self.builder.function_mut(id).is_async = function.r#async;
        self.builder.function_mut(id).is_private = name.starts_with(['_', '#']);
        let outer_arguments = self.arguments_owner.replace(id);
        let receiver = self.builder.receiver("this");
        if function.generator && class.is_none() {
            self.type_receiver(function, receiver);
        }
        self.with_signature(&function.params, function.return_type.as_deref(), |this, scope| {
            if let Some(body) = &function.body {
                this.note_header(function, &body.span);
                this.body(&body.statements, scope);
            } else {
                this.builder.function_mut(id).is_abstract = true;
                this.return_value(Operand::Unknown, span);
            }
        });
        self.arguments_owner = outer_arguments;
        self.builder.end_function();
        id
    }

    pub(super) fn arrow(&mut self, arrow: &'a ArrowFunctionExpression<'a>, name: Name) -> Operand {
        let span = self.span(arrow);
        let id = self.builder.begin_function(name, FunctionKind::Plain, None, span);
        self.builder.function_mut(id).is_async = arrow.r#async;
        self.with_signature(&arrow.params, arrow.return_type.as_deref(), |this, scope| {
            if let ArrowFunctionBody::FunctionBody(body) = &arrow.body {
                this.body(&body.statements, scope);
            } else {
                let value = this.expression(arrow.body.to_expression());
                this.return_value(value, this.span(&arrow.body));
            }
        });
        self.builder.end_function();
        self.emit(Op::Function(id), span)
    }

    /// Reads `arguments`, which becomes a parameter of `owner` at its first use.
    pub(super) fn read_arguments(&mut self, owner: FunctionId, span: Span) -> Operand {
        let last = self.builder.module.function(owner).parameters.last();
        let known = last.filter(|it| it.kind == ParameterKind::All).map(|it| it.variable);
        let variable = known.unwrap_or_else(|| {
            let variable = self.builder.new_variable("arguments".into(), owner);
            self.builder.variable_mut(variable).writes = 1;
            let parameter = Parameter {
                variable,
                kind: ParameterKind::All,
                span,
                type_name: None,
                is_copied: false,
            };
            self.builder.function_mut(owner).parameters.push(parameter);
            variable
        });
        self.builder.read(variable, span)
    }

    /// Declares the current function's parameters, then lowers its `body` in their scope.
    fn with_signature(
        &mut self,
        parameters: &'a FormalParameters<'a>,
        result: Option<&'a TSTypeAnnotation<'a>>,
        body: impl FnOnce(&mut Self, VariableId),
    ) {
        let scope = self.next_variable();
        let outer_type =
            std::mem::replace(&mut self.return_type, result.map(|it| &it.type_annotation));
        for parameter in &parameters.items {
            self.declare_parameter(&parameter.pattern, ParameterKind::Positional, scope);
        }
        let rest = parameters.rest.as_ref().map(|rest| {
            let pattern = &rest.rest.argument;
            (pattern, self.declare_parameter(pattern, ParameterKind::Rest, scope))
        });
        for (index, parameter) in parameters.items.iter().enumerate() {
            let function = self.builder.function();
            self.prologue(parameter, function.parameters[index].variable);
        }
        if let Some((pattern, variable)) = rest.filter(|(it, _)| !it.is_binding_identifier()) {
            let span = self.span(pattern);
            let value = self.builder.read(variable, span);
            self.bind_pattern(pattern, value, span);
        }
        self.tell_client_from_server();
        let outer = self.enter_middleware();
        self.nested(|this| body(this, scope));
        self.leave_middleware(outer);
        self.return_type = outer_type;
    }

    fn declare_parameter(
        &mut self,
        pattern: &BindingPattern<'a>,
        kind: ParameterKind,
        scope: VariableId,
    ) -> VariableId {
        let name = pattern.get_identifier_name().map_or_else(Name::default, |it| Name::from(&it));
        let variable = self.builder.parameter(name, kind, None, self.span(pattern));
        if name.is_empty() {
            self.declare_pattern(pattern, scope);
        }
        variable
    }

    /// Applies a parameter's type, decorators, default and pattern.
    fn prologue(&mut self, parameter: &'a FormalParameter<'a>, variable: VariableId) {
        let span = self.span(parameter);
        let class = self.annotated_class(parameter.type_annotation.as_deref());
        let is_named = parameter.pattern.is_binding_identifier();
        let is_changed =
            class.is_some() || parameter.initializer.is_some() || !parameter.decorators.is_empty();
        if is_named && !is_changed && !parameter.has_modifier() {
            return;
        }
        let mut value = self.builder.read(variable, span);
        if let Some(class) = class {
            value = self.emit(Op::Typed { value, class }, span);
        }
        for decorator in &parameter.decorators {
            let annotation = self.expression(&decorator.expression);
            value = self.emit(Op::Annotated { value, annotation }, span);
        }
        value = self.or_default(value, parameter.initializer.as_deref());
        if !is_named {
            return self.bind_pattern(&parameter.pattern, value, span);
        }
        if is_changed {
            self.builder.write(variable, value, span);
            self.builder.variable_mut(variable).writes -= 1;
        }
        if parameter.has_modifier() {
            let (object, name) = (self.this(span), self.builder.module.variable(variable).name);
            self.builder.set_field(object, Operand::text(name), value, span);
        }
    }
}
