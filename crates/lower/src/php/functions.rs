//! Functions, closures, their parameters and declared types.

use sluice_ir::{Callee, FunctionId, FunctionKind, Name, Op, Operand, ParameterKind, Span};

use super::Lowerer;
use super::calls::Signature;
use super::frameworks::requires_number;
use super::grammar::{Kind, Role};
use super::names::lower_case;
use super::symbols::{Symbol, is_wordpress};
use super::syntax::Node;
use super::variables::{Binding, Scope, is_superglobal};
use crate::control::Lowering;

/// How far before a function `function_exists` is looked for.
const EXISTENCE_CHECK_DISTANCE: usize = 2_000;

impl<'t> Lowerer<'t> {
    pub fn declare_function(&mut self, node: Node<'t>) {
        let (name, span) = (node.own_name(), node.span());
        let id = self.function(node, FunctionKind::Plain, scope_of(node));
        let value = self.builder.emit(Op::Function(id), span);
        let is_fallback = self.namespace.name.is_empty() && self.is_fallback(node);
        let symbol = if is_fallback { Symbol::Fallback } else { Symbol::Function };
        let variable = self.define(symbol.named(&self.namespace.qualify(name)), value, span);
        if !is_fallback {
            self.builder.export(lower_case(name), variable);
        }
    }

    /// Whether the function is declared under `if (!function_exists('name'))`, or by WordPress.
    fn is_fallback(&self, function: Node<'t>) -> bool {
        if is_wordpress(self.path) {
            return true;
        }
        let end = function.span().start as usize;
        let start = self.text.floor_char_boundary(end.saturating_sub(EXISTENCE_CHECK_DISTANCE));
        let checked = self.text[start..end].rsplit_once("function_exists").map(|(_, rest)| rest);
        checked.and_then(|rest| rest.split(['\'', '"']).nth(1)) == Some(function.own_name())
    }

    /// A closure takes copies of its owner's variables when it is made, unless it says `&`.
    pub fn closure(&mut self, node: Node<'t>) -> Operand {
        let (mut scope, span) = (scope_of(node), node.span());
        let mut captures: Vec<(&'t str, bool)> = Vec::new();
        if node.kind() == Kind::Arrow {
            let is_outer = |name: &&str| self.scope.bound(name).is_some() && *name != "this";
            let names = scope.survey.usages.iter().map(|usage| usage.name);
            captures.extend(names.filter(is_outer).map(|name| (name, false)));
        }
        for capture in node.find(Kind::Captures).into_iter().flat_map(Node::children) {
            let is_shared = capture.kind() == Kind::ByReference;
            captures.extend(capture.variable().map(|name| (name, is_shared)));
        }
        captures.extend(self.scope.bound("this").map(|_| ("this", true)));
        for (name, is_shared) in captures {
            let binding = if is_shared {
                self.binding(name)
            } else {
                let copy = self.builder.new_variable(name.into(), self.builder.current_function());
                let value = self.read_variable(name, span);
                self.builder.write(copy, value, span);
                Binding::Variable(copy)
            };
            scope.bind(name, binding);
        }
        let id = self.function(node, FunctionKind::Plain, scope);
        self.scope.page.skip_to(span.end);
        self.builder.emit(Op::Function(id), span)
    }

    pub fn function(&mut self, node: Node<'t>, kind: FunctionKind, scope: Scope<'t>) -> FunctionId {
        let class = self.class.filter(|_| kind != FunctionKind::Plain).map(|class| class.id);
        let span = node.span();
        let route = self.route_of(node);
        let id = self.builder.begin_function(node.own_name().into(), kind, class, span);
        self.builder.function_mut(id).is_private =
            node.children().any(|child| matches!(child.text(), "private" | "protected"));
        self.in_scope(Scope { result_type: node.get(Role::Type), ..scope }, |this| {
            this.prepare_includes(span);
            if !matches!(kind, FunctionKind::Plain | FunctionKind::StaticMethod) {
                this.bind_this();
            }
            let may_be_handler = match kind {
                _ if route.is_some() => true,
                FunctionKind::Plain => node.kind() != Kind::Function,
                _ => {
                    node.get(Role::Attributes).is_some()
                        || this.class.is_some_and(|it| it.is_controller)
                }
            };
            for parameter in node.items(Role::Parameters) {
                this.parameter(parameter, may_be_handler && kind != FunctionKind::Constructor);
                if route.is_some_and(|route| requires_number(route, parameter)) {
                    parameter
                        .all(Role::Name)
                        .for_each(|name| this.assign(name, Operand::Unknown, span));
                }
            }
            match node.get(Role::Body) {
                Some(body) if body.kind() == Kind::Block => this.statement(body),
                body => {
                    this.builder.function_mut(id).is_abstract = body.is_none();
                    let value = body.map_or(Operand::Unknown, |body| this.expression(body));
                    this.give_result(value, body.unwrap_or(node).span());
                }
            }
        });
        self.builder.end_function();
        let mut decorators = self.attributes(node);
        decorators.extend(route.map(|_| self.builder.emit(Op::Free("php:route".into()), span)));
        for decorator in decorators {
            let target = self.builder.emit(Op::Function(id), span);
            self.builder.emit(Op::Decorate { decorator, target }, span);
        }
        id
    }

    pub fn bind_this(&mut self) {
        let receiver = self.builder.receiver("this");
        self.scope.bind("this", Binding::Variable(receiver));
        self.note_unshared("this");
    }

    fn parameter(&mut self, node: Node<'t>, of_handler: bool) -> Option<()> {
        let (name, span) = (node.get(Role::Name)?.variable()?, node.span());
        let is_rest = node.kind() == Kind::RestParameter;
        let kind = if is_rest { ParameterKind::Rest } else { ParameterKind::Positional };
        let variable = self.builder.parameter(name.into(), kind, None, span);
        if !is_superglobal(name) {
            self.scope.bind(name, Binding::Variable(variable));
        }
        self.note_unshared(name);
        if node.is_by_reference() {
            self.builder.address_of(variable, span);
            return Some(());
        }
        let function = self.builder.function_mut(self.builder.current_function());
        function.parameters.last_mut()?.is_copied = self.scope.usage(name).is_edited();
        let declared =
            node.get(Role::Type).filter(|&it| holds_no_text(it) || class_in(it).is_some());
        let default = node.get(Role::Value).filter(|default| default.kind() != Kind::Null);
        let is_promoted = node.kind() == Kind::PromotedParameter;
        if declared.or(default).or(node.get(Role::Attributes)).is_none() && !is_promoted {
            return Some(());
        }
        let mut value = self.builder.read(variable, span);
        if let Some(default) = default {
            let default = self.expression(default);
            value = self.builder.emit(Op::Either(value, default), span);
        }
        let mut annotations = Vec::new();
        // A framework gives a handler services and records for its class-typed parameters.
        if of_handler && declared.and_then(class_in).is_some() {
            annotations.push(self.builder.emit(Op::Free("php:injected".into()), span));
        }
        annotations.extend(self.attributes(node));
        for annotation in annotations {
            value = self.builder.emit(Op::Annotated { value, annotation }, span);
        }
        value = self.declared_as(value, declared.filter(|&it| !is_rest || holds_no_text(it)), span);
        self.builder.refine_parameter(variable, value, span);
        if is_promoted {
            let this = self.this(span)?;
            self.builder.set_field(this, Operand::text(node.own_name()), value, span);
        }
        Some(())
    }

    /// `func_get_args()`.
    pub fn all_arguments(&mut self, span: Span) -> Operand {
        if self.builder.is_top_level() {
            return Operand::Unknown;
        }
        let all = self.builder.parameter(Name::default(), ParameterKind::All, None, span);
        self.builder.read(all, span)
    }

    fn attributes(&mut self, node: Node<'t>) -> Vec<Operand> {
        let attribute = |attribute: Node<'t>| {
            let class = self.class_of(attribute.first()?);
            Some(self.call(Callee::Value(class), attribute, Signature::default(), attribute.span()))
        };
        node.items(Role::Attributes).flat_map(Node::children).filter_map(attribute).collect()
    }

    pub fn declared_as(
        &mut self,
        value: Operand,
        declared: Option<Node<'t>>,
        span: Span,
    ) -> Operand {
        match declared {
            _ if matches!(value, Operand::Constant(_)) => value,
            Some(declared) if holds_no_text(declared) => self.builder.emit(Op::Number(value), span),
            Some(declared) if let Some(name) = class_in(declared) => {
                let class = self.class_of(name);
                self.builder.emit(Op::Typed { value, class }, span)
            }
            _ => value,
        }
    }
}

pub fn scope_of(function: Node<'_>) -> Scope<'_> {
    function.get(Role::Body).map(Scope::of).unwrap_or_default()
}

/// The members of a type such as `?int` or `int|false`, other than `null`.
fn alternatives(declared: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_choice = declared.kind() == Kind::TypeChoice;
    let members = declared.children().filter(move |_| is_choice);
    let whole = (!is_choice).then_some(declared);
    members.chain(whole).filter(|member| !matches!(member.text(), "null" | "false"))
}

pub fn holds_no_text(declared: Node<'_>) -> bool {
    alternatives(declared).all(|member| matches!(member.text(), "int" | "float" | "bool" | "true"))
}

/// The name of the one class that a type allows.
pub fn class_in(declared: Node<'_>) -> Option<Node<'_>> {
    let mut members = alternatives(declared);
    let only = members.next().filter(|it| it.kind() == Kind::NamedType && members.next().is_none());
    only?.first().filter(|name| !name.is_name("Closure"))
}
