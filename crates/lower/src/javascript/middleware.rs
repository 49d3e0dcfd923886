//! Checks in earlier middleware, as guards at the start of the route's handler.
//!
//! Middleware is made to return whether it called `next`, which the engine treats as any other test.

use oxc_ast::ast::{self, CallExpression, Expression};
use sluice_ir::{Callee, FunctionId, InstructionId, Op, Operand, ParameterKind, Span, VariableId};

use super::Lowerer;
use super::calls::callee_name;
use crate::control::Lowering;

const VERBS: [&str; 6] = ["get", "post", "put", "patch", "delete", "all"];
/// express-validator's functions, and the part of the request that each reads.
const LOCATIONS: [(&str, &str); 3] = [("body", "body"), ("query", "query"), ("param", "params")];
/// Its steps after which a field holds no text of the sender's choice.
const STRICT_STEPS: [&str; 13] = [
    "isInt",
    "isFloat",
    "isNumeric",
    "isBoolean",
    "isUUID",
    "isMongoId",
    "isIn",
    "isAlpha",
    "isAlphanumeric",
    "isHexadecimal",
    "toInt",
    "toFloat",
    "toBoolean",
];

#[derive(Default)]
pub(super) struct Chain<'a> {
    /// Where a handler starts, and the arguments between the route's path and it.
    route: Option<(u32, &'a [ast::Argument<'a>])>,
    current: Option<Middleware>,
}

#[derive(Clone, Copy)]
pub(super) struct Middleware {
    function: FunctionId,
    next: VariableId,
    passed: VariableId,
    /// The instruction that first sets `passed`.
    start: InstructionId,
}

impl<'a> Lowerer<'a> {
    /// Notes the middleware of `app.get(path, ...middleware, handler)`.
    pub(super) fn note_route(&mut self, call: &'a CallExpression<'a>) {
        if let [ast::Argument::StringLiteral(_), earlier @ .., handler] = &call.arguments[..]
            && !earlier.is_empty()
            && callee_name(call).is_some_and(|name| VERBS.contains(&name))
        {
            self.chain.route = Some((self.span(handler).start, earlier));
        }
    }

    /// Starts the body of the current function. Gives what [`Self::leave_middleware`] needs.
    pub(super) fn enter_middleware(&mut self) -> Option<Middleware> {
        let id = self.builder.current_function();
        let function = self.builder.module.function(id);
        let span = Span::new(function.span.start, function.span.start);
        let positional =
            function.parameters.iter().filter(|it| it.kind == ParameterKind::Positional);
        let parameters: Vec<VariableId> = positional.take(4).map(|it| it.variable).collect();
        if let &[request, response, ..] = &parameters[..]
            && let Some((_, earlier)) = self.chain.route.take_if(|it| it.0 == span.start)
        {
            for argument in earlier.iter().filter_map(|it| it.as_expression()) {
                self.run_earlier(argument, [request, response]);
            }
        }
        let own = match parameters[..] {
            [_, _, next] if self.builder.module.variable(next).name == "next" => {
                let passed = self.builder.temporary();
                let start = InstructionId::new(self.builder.module.function(id).instructions.len());
                self.builder.write(passed, Operand::boolean(false), span);
                Some(Middleware { function: id, next, passed, start })
            }
            _ => None,
        };
        std::mem::replace(&mut self.chain.current, own)
    }

    pub(super) fn leave_middleware(&mut self, outer: Option<Middleware>) {
        let Some(own) = self.chain.current else { return self.chain.current = outer };
        let end = self.builder.module.function(own.function).span.end;
        self.return_value(Operand::NULL, Span::new(end, end));
        // A callback may call it later, on a path that is out of view.
        if self.builder.module.variable(own.next).shared {
            self.builder.function_mut(own.function).instructions[own.start.index()].op =
                Op::Write(own.passed, Operand::Unknown);
        }
        self.chain.current = outer;
    }

    /// Any use of `next` may let the request through, except a call with an error.
    pub(super) fn note_read(&mut self, variable: VariableId, span: Span) {
        if let Some(own) = self.chain.current.filter(|own| own.next == variable)
            && own.function == self.builder.current_function()
        {
            self.builder.write(own.passed, Operand::boolean(true), span);
        }
    }

    /// The callee of `next(error)`.
    pub(super) fn rejecting_callee(&mut self, call: &CallExpression<'a>) -> Option<Callee> {
        let own = self.chain.current?;
        (call.callee.is_specific_id("next")
            && !call.arguments.is_empty()
            && self.builder.lookup("next".into()) == Some(own.next))
        .then(|| Callee::Value(self.builder.read(own.next, self.span(&call.callee))))
    }

    /// What the current function returns in place of `value`, which no server looks at.
    pub(super) fn verdict_or(&mut self, value: Operand, span: Span) -> Operand {
        match self.chain.current.filter(|own| own.function == self.builder.current_function()) {
            Some(own) => self.builder.read(own.passed, span),
            None => value,
        }
    }

    fn run_earlier(&mut self, middleware: &'a Expression<'a>, given: [VariableId; 2]) {
        let span = self.span(middleware);
        match middleware {
            Expression::ArrayExpression(list) => {
                for item in list.elements.iter().filter_map(|it| it.as_expression()) {
                    self.nested(|this| this.run_earlier(item, given));
                }
            }
            Expression::Identifier(_) | Expression::StaticMemberExpression(_) => {
                let callee = Callee::Value(self.expression(middleware));
                let [request, response] = given.map(|it| self.builder.read(it, span));
                let passed =
                    self.builder.call(callee, &[request, response, Operand::Unknown], span);
                self.builder.call_free("#passed", &[passed], span);
            }
            Expression::CallExpression(call) => {
                let Some((part, field)) = validated_field(call, self.text) else { return };
                let request = self.builder.read(given[0], span);
                let part = self.builder.field(request, part, span);
                let field = self.builder.field(part, field, span);
                self.builder.call_free("#validated", &[field], span);
            }
            _ => {}
        }
    }
}

/// The part and field that a chain such as `body("id").isInt()` makes harmless. A test counts only
/// if the file asks for its result.
fn validated_field<'a>(
    mut call: &'a CallExpression<'a>,
    file: &str,
) -> Option<(&'static str, &'a str)> {
    let mut strict = None;
    while let Some(Expression::CallExpression(inner)) =
        call.callee.as_member_expression().map(|it| it.object())
    {
        let step = callee_name(call).filter(|&step| !matches!(step, "not" | "if"))?;
        strict = strict.or(STRICT_STEPS.contains(&step).then_some(step));
        call = inner;
    }
    let &(_, part) = LOCATIONS.iter().find(|it| callee_name(call) == Some(it.0))?;
    let ast::Argument::StringLiteral(field) = call.arguments.first()? else { return None };
    let is_enforced = strict?.starts_with("to")
        || file[..file.floor_char_boundary(1 << 12)].contains("validationResult");
    is_enforced.then(|| (part, field.value.as_str()))
}
