//! Functions, methods, lambdas and their decorators.

use ruff_python_ast::{self as ast, Decorator, Expr, Stmt};
use sluice_ir::{FunctionId, FunctionKind, Name, Op, Operand, ParameterKind, Span, VariableId};

use super::annotations::markers;
use super::scopes::Member;
use super::{Lowerer, frameworks, intern, is_private, last_name, views};
use crate::control::Lowering;

/// What statements need to know of the function that they are in.
#[derive(Default)]
pub struct FunctionState {
    /// The receiver of the nearest method, which `super()` means.
    pub receiver: Option<VariableId>,
    /// The exception that a bare `raise` throws again.
    pub caught: Option<Operand>,
    return_class: Option<Operand>,
    /// It is a context manager written as a generator: `with` receives what it yields.
    yields_result: bool,
    /// The template in which a framework shows its result.
    pub template: Option<Name>,
}

/// What a `def` and a `lambda` have in common.
struct Signature<'a> {
    name: Name,
    kind: FunctionKind,
    class: Option<FunctionId>,
    has_receiver: bool,
    parameters: Option<&'a ast::Parameters>,
    returns: Option<&'a Expr>,
    decorators: &'a [Decorator],
    span: Span,
}

/// A parameter whose annotation and default have been evaluated.
struct Parameter {
    name: Name,
    kind: ParameterKind,
    span: Span,
    class: Option<Operand>,
    default: Option<Operand>,
    markers: Vec<Operand>,
    /// What the framework makes its value match.
    pattern: Option<Name>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn function_definition(&mut self, node: &'a ast::StmtFunctionDef) {
        let has = |name| has_decorator(&node.decorator_list, name);
        if has("overload") && node.body.iter().all(is_stub) {
            return;
        }
        self.declare_type_parameters(node.type_params.as_deref());
        let class = self.class.as_ref().map(|class| class.id);
        let (name, span) = (intern(&node.name), self.span(node));
        let kind = if class.is_some() { method_kind(node) } else { FunctionKind::Plain };
        let signature = Signature {
            // A deleter must not stand in for the property that it is named after.
            name: if has("deleter") { Name::default() } else { name },
            kind,
            class,
            has_receiver: class.is_some() && !has("staticmethod"),
            parameters: Some(&node.parameters),
            returns: node.returns.as_deref(),
            decorators: &node.decorator_list,
            span,
        };
        // In a subclass, `pass` switches off what the base does.
        let is_empty_override = self.class.as_ref().is_some_and(|class| class.has_bases)
            && matches!(node.body.last(), Some(Stmt::Pass(_)))
            && !has("abstractmethod");
        let is_abstract = class.is_some()
            && kind != FunctionKind::Constructor
            && !is_empty_override
            && node.body.iter().all(is_stub);
        let id = self.function(&signature, |this| {
            if is_abstract {
                return this.return_value(Operand::Unknown, span);
            }
            this.function.yields_result = has("contextmanager") || has("asynccontextmanager");
            this.function.template = views::result_template(&node.decorator_list);
            this.declare_locals(&node.body);
            this.statements(&node.body);
        });
        self.builder.function_mut(id).is_abstract = is_abstract;
        self.builder.function_mut(id).is_async = node.is_async;
        self.builder.function_mut(id).is_private = is_private(&name);

        if let Some(class) = &mut self.class {
            class.members.insert(name, Member::Method(id));
        }
        self.register_helper(id, node);
        self.register_tool(id, node);
        let value = self.decorate(id, &node.decorator_list, span);
        if class.is_none() {
            self.write_name(name, value, span);
        }
    }

    pub(super) fn lambda(&mut self, node: &'a ast::ExprLambda, name: &str) -> Operand {
        let signature = Signature {
            name: name.into(),
            kind: FunctionKind::Plain,
            class: None,
            has_receiver: false,
            parameters: node.parameters.as_deref(),
            returns: None,
            decorators: &[],
            span: self.span(node),
        };
        let id = self.function(&signature, |this| {
            let value = this.expression(&node.body);
            this.return_value(value, this.span(&*node.body));
        });
        self.emit(Op::Function(id), node)
    }

    /// A function or class as a value, after the decorators that the lowering has not absorbed.
    pub(super) fn decorate(&mut self, id: FunctionId, all: &'a [Decorator], span: Span) -> Operand {
        let mut target = self.builder.emit(Op::Function(id), span);
        for node in all.iter().rev().filter(|node| !is_absorbed(node)) {
            let decorator = self.expression(&node.expression);
            target = self.emit(Op::Decorate { decorator, target }, node);
        }
        target
    }

    pub(super) fn declare_type_parameters(&mut self, parameters: Option<&ast::TypeParams>) {
        let parameters = parameters.into_iter().flat_map(|list| &list.type_params);
        self.type_variables.extend(parameters.map(|parameter| intern(parameter.name())));
    }

    pub(super) fn return_value(&mut self, value: Operand, span: Span) {
        let class = self.function.return_class.filter(|_| value != Operand::NULL);
        let value = self.typed(value, class, span);
        self.render_result(value, span);
        self.builder.return_value(value, span);
    }

    /// Gives what the caller may send back, of which nothing is known.
    pub(super) fn yield_value(&mut self, value: Operand, span: Span) -> Operand {
        if self.function.yields_result {
            let resume = self.builder.label();
            self.builder.go_on_if(Operand::Unknown, resume);
            self.builder.return_value(value, span);
            self.builder.place(resume);
        } else {
            self.builder.emit(Op::Yield(value), span);
        }
        Operand::Unknown
    }

    fn function(&mut self, signature: &Signature<'a>, body: impl FnOnce(&mut Self)) -> FunctionId {
        let Signature { name, kind, class, span, .. } = *signature;
        let id = self.builder.begin_function(name, kind, class, span);
        // No parameter is declared yet, so these see the names of the enclosing scope.
        let mut parameters =
            signature.parameters.map(|list| self.parameters(list)).unwrap_or_default();
        for parameter in parameters.iter_mut().filter(|it| it.class.is_some()) {
            if frameworks::is_injected(&parameter.name, signature.decorators) {
                let module = self.builder.import_value("framework", span);
                parameter.markers.push(self.builder.field(module, "injected", span));
            }
        }
        let return_class = signature.returns.and_then(|returns| self.class_of(returns));

        let mut parameters = parameters.into_iter().peekable();
        let receiver = parameters
            .next_if(|first| signature.has_receiver && first.kind == ParameterKind::Positional)
            .map(|first| self.builder.receiver(first.name))
            .or(self.function.receiver);
        parameters.for_each(|parameter| self.declare_parameter(parameter));

        let state = FunctionState { receiver, return_class, ..FunctionState::default() };
        let outer = (self.class.take(), std::mem::replace(&mut self.function, state));
        body(self);
        (self.class, self.function) = outer;
        self.builder.end_function();
        id
    }

    fn parameters(&mut self, list: &'a ast::Parameters) -> Vec<Parameter> {
        let named = |kind| {
            move |node: &'a ast::ParameterWithDefault| (&node.parameter, kind, node.default())
        };
        let positional = list.posonlyargs.iter().chain(&list.args);
        positional
            .map(named(ParameterKind::Positional))
            .chain(list.vararg.as_deref().map(|node| (node, ParameterKind::Rest, None)))
            .chain(list.kwonlyargs.iter().map(named(ParameterKind::KeywordOnly)))
            .chain(list.kwarg.as_deref().map(|node| (node, ParameterKind::KeywordRest, None)))
            .map(|(node, kind, default)| self.parameter(node, kind, default))
            .collect()
    }

    fn parameter(
        &mut self,
        node: &'a ast::Parameter,
        kind: ParameterKind,
        default: Option<&'a Expr>,
    ) -> Parameter {
        // The annotation of `*args` or `**kwargs` describes the elements.
        let is_rest = matches!(kind, ParameterKind::Rest | ParameterKind::KeywordRest);
        let annotation = node.annotation().filter(|_| !is_rest);
        let class = annotation.and_then(|annotation| self.class_of(annotation));
        let markers = annotation.map_or(&[][..], markers);
        let pattern = markers.iter().chain(default).find_map(frameworks::required_pattern);
        let mut markers: Vec<_> = markers.iter().map(|marker| self.expression(marker)).collect();
        let is_marker = default.is_some_and(Expr::is_call_expr);
        let default = default.map(|default| self.expression(default));
        markers.extend(default.filter(|_| is_marker));
        Parameter {
            name: intern(&node.name),
            kind,
            span: self.span(node),
            class,
            default,
            markers,
            pattern,
        }
    }

    fn declare_parameter(&mut self, parameter: Parameter) {
        let Parameter { name, kind, span, class, default, markers, pattern } = parameter;
        let variable = self.builder.parameter(name, kind, None, span);
        if class.is_none() && default.is_none() && markers.is_empty() {
            return;
        }
        let mut value = self.builder.read(variable, span);
        value = self.typed(value, class, span);
        if let Some(default) = default {
            value = self.builder.emit(Op::Either(value, default), span);
        }
        for annotation in markers {
            value = self.builder.emit(Op::Annotated { value, annotation }, span);
        }
        self.builder.refine_parameter(variable, value, span);
        if let Some(pattern) = pattern {
            self.require_match(pattern, variable, span);
        }
    }

    fn require_match(&mut self, pattern: Name, variable: VariableId, span: Span) {
        let receiver = self.builder.import_value("re", span);
        let arguments = [Operand::text(pattern), self.builder.read(variable, span)];
        let found = self.builder.call_method(receiver, "search", &arguments, span);
        let accepted = self.builder.label();
        self.builder.go_on_unless(found, accepted);
        self.builder.throw(Operand::Unknown);
        self.builder.place(accepted);
    }
}

fn has_decorator(decorators: &[Decorator], name: &str) -> bool {
    decorators.iter().any(|decorator| last_name(&decorator.expression) == name)
}

fn method_kind(node: &ast::StmtFunctionDef) -> FunctionKind {
    node.decorator_list.iter().find_map(declared_kind).unwrap_or(match node.name.as_str() {
        "__init__" => FunctionKind::Constructor,
        "__new__" | "__init_subclass__" | "__class_getitem__" => FunctionKind::StaticMethod,
        _ => FunctionKind::Method,
    })
}

fn declared_kind(decorator: &Decorator) -> Option<FunctionKind> {
    match last_name(&decorator.expression) {
        "staticmethod" | "classmethod" => Some(FunctionKind::StaticMethod),
        "property" | "cached_property" | "abstractproperty" | "getter" => {
            Some(FunctionKind::Getter)
        }
        "setter" => Some(FunctionKind::Setter),
        _ => None,
    }
}

/// Whether the lowering has already done all that this decorator does.
fn is_absorbed(decorator: &Decorator) -> bool {
    declared_kind(decorator).is_some()
        || matches!(
            last_name(&decorator.expression),
            "deleter" | "abstractmethod" | "contextmanager" | "asynccontextmanager" | "dataclass"
        )
}

/// A statement that only says that there is no implementation.
fn is_stub(statement: &Stmt) -> bool {
    match statement {
        Stmt::Pass(_) => true,
        Stmt::Expr(node) => node.value.is_literal_expr(),
        Stmt::Raise(node) => node.exc.as_deref().map(last_name) == Some("NotImplementedError"),
        _ => false,
    }
}
