//! Calls, and the library calls that stand for syntax.

use oxc_ast::ast::{self, CallExpression, Expression, NewExpression, TaggedTemplateExpression};
use sluice_ir::{Argument, Callee, Item, Op, Operand, Span};

use super::expressions::literal_part;
use super::{Lowerer, commonjs};
use crate::control::Lowering;

impl<'a> Lowerer<'a> {
    pub(super) fn call(&mut self, call: &'a CallExpression<'a>) -> Operand {
        let span = self.span(call);
        if let Some(specifier) = commonjs::required_by(call) {
            return self.builder.import_value(specifier, span);
        }
        if let Some(result) = self.page_call(call, span) {
            return result;
        }
        if let Some(result) = self.declarative_call(call, span) {
            return result;
        }
        if let Some(result) = (self.after_import(call, span))
            .or_else(|| self.require_either(call, span))
            .or_else(|| self.borrowed_call(call, span))
            .or_else(|| self.define_module(call, span))
        {
            return result;
        }
        if let Some((object, key)) = borrowed_own_test(call) {
            let (object, key) = (self.expression(object), self.expression(key));
            let receiver = self.emit(Op::Free("Object".into()), span);
            return self.builder.call_method(receiver, "hasOwn", &[object, key], span);
        }
        self.note_route(call);
        let callee = (self.rejecting_callee(call).or_else(|| self.search_in_segments(call)))
            .unwrap_or_else(|| self.callee(&call.callee));
        let mut arguments = self.arguments(&call.arguments);
        self.embed_arguments(call, callee, &mut arguments, span);
        crate::shells::note_script(&mut self.builder, &arguments, span);
        self.follow_path(call, &mut arguments, span);
        if let Callee::Method { name, .. } = callee {
            self.register_helpers(name, &arguments, span);
        }
        self.note_weak_replacement(call, span);
        let markup = self.markup_around_match(call, callee, &arguments, span);
        let result = self.emit(Op::Call(callee, arguments), span);
        markup.unwrap_or(result)
    }

    pub(super) fn construct(&mut self, new: &'a NewExpression<'a>) -> Operand {
        let class = self.expression(&new.callee);
        let arguments = self.arguments(&new.arguments);
        self.emit(Op::Call(Callee::New(class), arguments), self.span(new))
    }

    pub(super) fn tagged_template(&mut self, tagged: &'a TaggedTemplateExpression<'a>) -> Operand {
        let (callee, span) = (self.callee(&tagged.tag), self.span(tagged));
        let parts = tagged.quasi.quasis.iter().map(|part| Item::One(literal_part(part)));
        let mut arguments = vec![self.emit(Op::List(parts.collect()), span)];
        arguments.extend(tagged.quasi.expressions.iter().map(|hole| self.expression(hole)));
        self.builder.call(callee, &arguments, span)
    }

    /// `path.split("/").includes("..")` rules out as much as `path.includes("..")` does.
    fn search_in_segments(&mut self, call: &'a CallExpression<'a>) -> Option<Callee> {
        let Expression::CallExpression(split) = call.callee.as_member_expression()?.object() else {
            return None;
        };
        let name = callee_name(call).filter(|name| matches!(*name, "includes" | "indexOf"))?;
        let is_parent = call.arguments.first()?.as_expression()?.is_specific_string_literal("..");
        let path = split.callee.as_member_expression()?.object();
        (is_parent && callee_name(split) == Some("split"))
            .then(|| Callee::Method { receiver: self.expression(path), name: name.into() })
    }

    fn callee(&mut self, callee: &'a Expression<'a>) -> Callee {
        let (callee, span) = (called(callee), self.span(callee));
        if callee.is_super() {
            return Callee::Super { receiver: self.this(span), name: None };
        }
        let Some(member) = callee.as_member_expression().filter(|it| !self.is_module_exports(it))
        else {
            return Callee::Value(self.expression(callee));
        };
        let (receiver, key) = self.object_and_key(member);
        match key.as_text() {
            name @ Some(_) if member.object().is_super() => Callee::Super { receiver, name },
            _ => self.method(receiver, key, span),
        }
    }

    pub(super) fn arguments(&mut self, arguments: &'a [ast::Argument<'a>]) -> Box<[Argument]> {
        let lower = |argument: &'a ast::Argument<'a>| match argument {
            ast::Argument::SpreadElement(it) => Argument::Spread(self.expression(&it.argument)),
            other => Argument::Positional(self.expression(other.to_expression())),
        };
        arguments.iter().map(lower).collect()
    }

    /// `require(secure ? "https" : "http")`.
    fn require_either(&mut self, call: &'a CallExpression<'a>, span: Span) -> Option<Operand> {
        let name = call.arguments.first().filter(|_| call.callee.is_specific_id("require"))?;
        let ast::Argument::ConditionalExpression(choice) = name else { return None };
        let (Expression::StringLiteral(one), Expression::StringLiteral(other)) =
            (&choice.consequent, &choice.alternate)
        else {
            return None;
        };
        let [one, other] = [one, other].map(|it| self.builder.import_value(&it.value, span));
        Some(self.emit(Op::Either(one, other), span))
    }

    /// lodash's `_.get(object, "a.b")`, as `_.get(object.a, "b")`.
    fn follow_path(&mut self, call: &CallExpression<'a>, arguments: &mut [Argument], span: Span) {
        if let [Argument::Positional(object), Argument::Positional(key), ..] = arguments
            && call.callee.is_specific_member_access("_", "get")
            && let Some((above, last)) = key.as_text().and_then(|it| it.as_str().rsplit_once('.'))
        {
            for name in above.split('.') {
                *object = self.field(*object, Operand::text(name), span);
            }
            *key = Operand::text(last);
        }
    }

    /// `import(source).then(function)`, where `then` is no member of the module.
    fn after_import(&mut self, call: &'a CallExpression<'a>, span: Span) -> Option<Operand> {
        let import = call.callee.as_member_expression()?.object();
        if !matches!(import, Expression::ImportExpression(_)) || callee_name(call)? != "then" {
            return None;
        }
        let module = self.expression(import);
        match *self.arguments(&call.arguments).first()? {
            Argument::Positional(function) => {
                Some(self.builder.call(Callee::Value(function), &[module], span))
            }
            _ => Some(Operand::Unknown),
        }
    }

    /// A call that sets up inheritance, a property or an export, as code older than classes and
    /// modules does, and as compilers do for it.
    fn declarative_call(&mut self, call: &'a CallExpression<'a>, span: Span) -> Option<Operand> {
        let argument = |index: usize| call.arguments.get(index)?.as_expression();
        let on_object = |name| call.callee.is_specific_member_access("Object", name);
        match (callee_name(call)?, call.arguments.len()) {
            ("inherits" | "__extends" | "_inherits", 2) => {
                Some(self.inherit(argument(0)?, argument(1)?, span))
            }
            (name @ ("setPrototypeOf" | "assign"), 2) if on_object(name) => {
                Some(self.inherit(prototype_owner(argument(0)?)?, argument(1)?, span))
            }
            (name @ "defineProperty", 3) if on_object(name) => {
                self.define_property(argument(0)?, argument(1)?, argument(2)?, span)
            }
            ("_createClass" | "_create_class", 2 | 3) => {
                let class = self.expression(argument(0)?);
                let prototype = self.emit(Op::Prototype(class), span);
                self.define_members(prototype, argument(1), span);
                self.define_members(class, argument(2), span);
                Some(class)
            }
            ("__exportStar" | "__export" | "_export_star", _) => {
                let import = self.builder.import(commonjs::required(argument(0)?)?);
                self.builder.module.reexports.push(import);
                Some(Operand::Unknown)
            }
            _ => None,
        }
    }

    fn inherit(
        &mut self,
        class: &'a Expression<'a>,
        base: &'a Expression<'a>,
        span: Span,
    ) -> Operand {
        let class = self.expression(class);
        let base = self.expression(prototype_owner(base).unwrap_or(base));
        self.emit(Op::Inherit { class, base }, span);
        Operand::Unknown
    }

    /// The list of `{ key, value }` that Babel makes of a class's methods.
    fn define_members(&mut self, holder: Operand, list: Option<&'a Expression<'a>>, span: Span) {
        let Some(Expression::ArrayExpression(list)) = list else { return };
        for member in &list.elements {
            let ast::ArrayExpressionElement::ObjectExpression(member) = member else { continue };
            let mut key = Operand::Unknown;
            for property in member.properties.iter().filter_map(|it| it.as_property()) {
                let value = self.named(&property.value, key.as_text().unwrap_or_default());
                if property.key.is_specific_static_name("key") {
                    key = value;
                } else if property.key.is_specific_static_name("value") {
                    self.builder.set_field(holder, key, value, span);
                }
            }
        }
    }

    fn define_property(
        &mut self,
        object: &'a Expression<'a>,
        key: &'a Expression<'a>,
        descriptor: &'a Expression<'a>,
        span: Span,
    ) -> Option<Operand> {
        let Expression::ObjectExpression(descriptor) = descriptor else { return None };
        let on_exports = object.is_specific_id("exports") && !self.is_declared("exports");
        if on_exports && key.is_specific_string_literal("__esModule") {
            return Some(Operand::Unknown);
        }
        let (object, key) = (self.expression(object), self.expression(key));
        for property in descriptor.properties.iter().filter_map(|it| it.as_property()) {
            let mut value = self.named(&property.value, key.as_text().unwrap_or_default());
            if property.key.is_specific_static_name("get") {
                if on_exports && self.export_getter(key, value, span) {
                    continue;
                }
                value = self.builder.call(Callee::Value(value), &[], span);
            } else if !property.key.is_specific_static_name("value") {
                continue;
            }
            self.builder.set_field(object, key, value, span);
        }
        Some(object)
    }
}

/// The last name in what a call calls.
pub(super) fn callee_name<'a>(call: &'a CallExpression<'a>) -> Option<&'a str> {
    match called(&call.callee) {
        Expression::Identifier(id) => Some(id.name.as_str()),
        other => other.as_member_expression()?.static_property_name(),
    }
}

/// The object and key of `Object.prototype.hasOwnProperty.call(object, key)`.
fn borrowed_own_test<'a>(
    call: &'a CallExpression<'a>,
) -> Option<(&'a Expression<'a>, &'a Expression<'a>)> {
    let [object, key] = call.arguments.as_slice() else { return None };
    let callee =
        call.callee.as_member_expression().filter(|_| callee_name(call) == Some("call"))?;
    let method = callee.object().as_member_expression()?.static_property_name()?;
    object.as_expression().zip(key.as_expression()).filter(|_| method == "hasOwnProperty")
}

/// Looks through casts, and through the `(0, a.b)` that compilers write for an imported function.
fn called<'a>(callee: &'a Expression<'a>) -> &'a Expression<'a> {
    match callee.get_inner_expression() {
        Expression::SequenceExpression(it) => match it.expressions.as_slice() {
            [first, last] if first.is_number_0() => last,
            _ => callee,
        },
        inner => inner,
    }
}

/// The `x` of `x.prototype`.
fn prototype_owner<'a>(expression: &'a Expression<'a>) -> Option<&'a Expression<'a>> {
    let member = expression.as_member_expression()?;
    (member.static_property_name()? == "prototype").then(|| member.object())
}
