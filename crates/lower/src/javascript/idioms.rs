//! What older code writes for want of modules, rest parameters and `for...of`.

use oxc_ast::ast::{
    CallExpression, Expression, ForStatement, ForStatementInit, Function, MemberExpression,
    Statement,
};
use oxc_syntax::operator::{BinaryOperator, UpdateOperator};
use sluice_ir::{Argument, Callee, Constant, FunctionId, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use crate::control::Lowering;

/// The methods of lists that code borrows for `arguments` and for lists of elements.
const BORROWED: [&str; 12] = [
    "slice", "forEach", "map", "filter", "some", "every", "reduce", "indexOf", "join", "shift",
    "pop", "push",
];
/// In Koa 1, middleware is a generator whose receiver is the context. These give that away.
const CONTEXT_MEMBERS: [&str; 5] =
    ["this.body", "this.request.", "this.query", "this.params", "this.redirect("];
/// Only a response that was received has these.
const CLIENT_MEMBERS: [&str; 5] = ["headers.get(", "headers.has(", "ok)", "json()", "text()"];
const MAX_SEARCHED_BYTES: usize = 4096;

/// Inside a loop that checks every item, what `list[index]` stands for.
#[derive(Clone, Copy)]
pub(super) struct CheckedItem<'a> {
    list: &'a str,
    index: &'a str,
    item: VariableId,
}

impl<'a> Lowerer<'a> {
    /// `[].slice.call(list, 1)` and its like, as `list.slice(1)`.
    pub(super) fn borrowed_call(
        &mut self,
        call: &'a CallExpression<'a>,
        span: Span,
    ) -> Option<Operand> {
        let callee = call.callee.as_member_expression()?;
        let name = match (callee.static_property_name()?, callee.object()) {
            ("call", Expression::Identifier(id)) if id.name == "slice" => "slice",
            ("call", Expression::StaticMemberExpression(method))
                if matches!(method.object, Expression::ArrayExpression(_))
                    || method.object.is_specific_member_access("Array", "prototype") =>
            {
                method.property.name.as_str()
            }
            _ => return None,
        };
        let list = call.arguments.first()?.as_expression().filter(|_| BORROWED.contains(&name))?;
        let (receiver, arguments) = (self.expression(list), self.arguments(&call.arguments[1..]));
        if let ("slice", [] | [Argument::Positional(Operand::Constant(Constant::Integer(0)))]) =
            (name, &*arguments)
        {
            return Some(receiver);
        }
        Some(self.emit(Op::Call(Callee::Method { receiver, name: name.into() }, arguments), span))
    }

    /// `define(["a", "b"], function (a, b) { ... })`, whose result is the module.
    pub(super) fn define_module(
        &mut self,
        call: &'a CallExpression<'a>,
        span: Span,
    ) -> Option<Operand> {
        let is_define = call.callee.is_specific_id("define") && !self.is_declared("define");
        let [.., needs, factory] = &call.arguments[..] else { return None };
        let (Expression::ArrayExpression(needs), true) =
            (needs.as_expression()?, is_define && self.builder.is_top_level())
        else {
            return None;
        };
        let mut uses_exports = false;
        let modules = needs.elements.iter().map(|need| match need.as_expression() {
            Some(Expression::StringLiteral(name)) if name.value == "exports" => {
                uses_exports = true;
                self.read_exports(span)
            }
            Some(Expression::StringLiteral(name)) => self.builder.import_value(&name.value, span),
            _ => Operand::Unknown,
        });
        let modules: Vec<Operand> = modules.collect();
        let factory = self.optional(factory.as_expression());
        let result = self.builder.call(Callee::Value(factory), &modules, span);
        if !uses_exports {
            self.write_exports(result, span);
        }
        Some(Operand::Unknown)
    }

    /// `$.fn.name = function` offers a plugin to whoever loads the file.
    pub(super) fn export_plugin(&mut self, target: &MemberExpression<'a>, value: Operand) {
        let holder = target.object().as_member_expression();
        let on_jquery = holder.is_some_and(|it| {
            it.static_property_name() == Some("fn")
                && ["$", "jQuery"].iter().any(|name| it.object().is_specific_id(name))
        });
        if let Some(name) = target.static_property_name().filter(|_| on_jquery) {
            let name = Name::from(format!("$.fn.{name}"));
            let variable = self.builder.new_variable(name, FunctionId::TOP_LEVEL);
            self.builder.write(variable, value, self.span(target));
            self.builder.export(name, variable);
        }
    }

    /// Says what the receiver of a generator is, where only its use shows that.
    pub(super) fn type_receiver(&mut self, function: &Function<'a>, receiver: VariableId) {
        let span = self.span(function);
        if CONTEXT_MEMBERS.iter().any(|it| self.opening_text(span).contains(it)) {
            let (value, class) =
                (self.builder.read(receiver, span), self.emit(Op::Free("#context".into()), span));
            let value = self.emit(Op::Typed { value, class }, span);
            self.builder.write(receiver, value, span);
            self.builder.variable_mut(receiver).writes -= 1;
        }
    }

    /// A client has a request and a response too, but reads the response. Its parameters get names
    /// that no convention takes for a handler's.
    pub(super) fn tell_client_from_server(&mut self) {
        let function = self.builder.function();
        let [request, response, ..] = &function.parameters[..] else { return };
        let (variables, code) =
            ([request.variable, response.variable], self.opening_text(function.span));
        let name = self.builder.module.variable(variables[1]).name;
        if matches!(name.as_str(), "res" | "resp" | "response")
            && CLIENT_MEMBERS.iter().any(|member| code.contains(&format!("{name}.{member}")))
        {
            for variable in variables {
                let name = &mut self.builder.variable_mut(variable).name;
                *name = format!("client {name}").into();
            }
        }
    }

    fn opening_text(&self, span: Span) -> &'a str {
        let end = (span.end as usize).min(span.start as usize + MAX_SEARCHED_BYTES);
        self.text.get(span.start as usize..self.text.floor_char_boundary(end)).unwrap_or_default()
    }

    /// Lowers a counting loop that only rejects items as one over the items, so that its checks
    /// hold for the whole list afterwards. Says whether the loop is of that form.
    pub(super) fn checking_loop(&mut self, it: &'a ForStatement<'a>, label: Option<Name>) -> bool {
        let Some((list, index)) = counted_list(it).filter(|_| only_rejects(&it.body)) else {
            return false;
        };
        let span = self.span(it);
        let (items, item) = (self.identifier(list, span), self.builder.temporary());
        let outer = self.checked_item.replace(CheckedItem { list, index, item });
        let pass = |this: &mut Self, element| {
            this.builder.write(item, element, span);
            this.statements(std::slice::from_ref(&it.body));
        };
        let counter = self.variable(index.into());
        self.builder.write(counter, Operand::Unknown, span);
        self.for_each(label, items, span, pass, |_| {});
        self.checked_item = outer;
        true
    }

    pub(super) fn item_being_checked(&mut self, member: &MemberExpression<'a>) -> Option<Operand> {
        let (CheckedItem { list, index, item }, MemberExpression::ComputedMemberExpression(it)) =
            (self.checked_item?, member)
        else {
            return None;
        };
        (it.object.is_specific_id(list) && it.expression.is_specific_id(index))
            .then(|| self.builder.read(item, self.span(member)))
    }
}

/// The names in `for (let index = 0; index < list.length; index++)`.
fn counted_list<'a>(it: &'a ForStatement<'a>) -> Option<(&'a str, &'a str)> {
    let (
        ForStatementInit::VariableDeclaration(start),
        Expression::BinaryExpression(test),
        Expression::UpdateExpression(step),
    ) = (it.init.as_ref()?, it.test.as_ref()?, it.update.as_ref()?)
    else {
        return None;
    };
    let ([counter], Expression::StaticMemberExpression(bound)) =
        (&start.declarations[..], &test.right)
    else {
        return None;
    };
    let (index, Expression::Identifier(list)) =
        (counter.id.get_binding_identifier()?, &bound.object)
    else {
        return None;
    };
    let visits_all = counter.init.as_ref()?.is_number_0()
        && test.operator == BinaryOperator::LessThan
        && test.left.is_specific_id(&index.name)
        && bound.property.name == "length"
        && step.operator == UpdateOperator::Increment;
    visits_all.then(|| (list.name.as_str(), index.name.as_str()))
}

fn only_rejects(body: &Statement<'_>) -> bool {
    fn statements<'s, 'a>(body: &'s Statement<'a>) -> &'s [Statement<'a>] {
        match body {
            Statement::BlockStatement(block) => &block.body,
            only => std::slice::from_ref(only),
        }
    }
    let rejects = |statement: &Statement<'_>| {
        matches!(statement, Statement::IfStatement(it) if it.alternate.is_none() && matches!(
            statements(&it.consequent).last(),
            Some(Statement::ReturnStatement(_) | Statement::ThrowStatement(_))
        ))
    };
    let all = statements(body);
    all.last().is_some_and(rejects)
        && all.iter().all(|it| rejects(it) || matches!(it, Statement::VariableDeclaration(_)))
}
