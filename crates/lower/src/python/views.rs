//! How frameworks reach templates and filters without a call that models could describe.

use ruff_python_ast::{self as ast, Decorator, Expr};
use sluice_ir::{Argument, Entry, FunctionId, FunctionKind, Name, Op, Operand, Span};

use super::{Lowerer, intern, last_name};
use crate::control::Lowering;
use crate::template::{FLASHED, runtime_call, runtime_member};

/// Decorators that render what their function returns in the template that they name.
const RENDERING: [&str; 5] = ["inclusion_tag", "template", "templated", "render_to", "view_config"];
/// Decorators that let templates call their function.
const REGISTERING: [&str; 8] = [
    "filter",
    "simple_tag",
    "inclusion_tag",
    "template_filter",
    "template_global",
    "app_template_filter",
    "app_template_global",
    "register_filter",
];
/// Methods that do the same with their first argument.
const ADDING: [&str; 2] = ["add_template_filter", "add_template_global"];

/// A call's first argument or its keyword of one of these names, if that is a string literal.
fn text_argument(call: &Expr, position: usize, keywords: &[&str]) -> Option<Name> {
    let arguments = &call.as_call_expr()?.arguments;
    let value = keywords.iter().find_map(|name| arguments.find_argument_value(name, position))?;
    Some(value.as_string_literal_expr()?.value.to_str().into())
}

/// The template that shows what a function with these decorators returns.
pub fn result_template(decorators: &[Decorator]) -> Option<Name> {
    let mut calls = decorators.iter().map(|decorator| &decorator.expression);
    let call = calls.find(|call| RENDERING.contains(&last_name(call)))?;
    text_argument(call, 0, &["filename", "template_name", "renderer"])
}

impl<'a> Lowerer<'a> {
    pub(super) fn render_result(&mut self, context: Operand, span: Span) {
        if let Some(template) = self.function.template {
            let arguments = [Operand::text(template), context].map(Argument::Positional);
            runtime_call(&mut self.builder, "include", arguments.into(), span);
        }
    }

    pub(super) fn register_helper(&mut self, id: FunctionId, node: &ast::StmtFunctionDef) {
        let mut decorators = node.decorator_list.iter().map(|decorator| &decorator.expression);
        if let Some(decorator) = decorators.find(|it| REGISTERING.contains(&last_name(it))) {
            let position = if last_name(decorator) == "inclusion_tag" { 3 } else { 0 };
            let name = text_argument(decorator, position, &["name"]).unwrap_or(intern(&node.name));
            let function = self.emit(Op::Function(id), &node.name);
            self.add_helper(name, function, self.span(&node.name));
        }
    }

    /// `app.add_template_filter(function)` and `register.filter("name", function)`.
    pub(super) fn register_argument(&mut self, node: &'a ast::ExprCall) {
        let Expr::Attribute(method) = &*node.func else { return };
        let name = |given: &Expr| Some(Name::from(given.as_string_literal_expr()?.value.to_str()));
        let (function, name) = match (method.attr.as_str(), &node.arguments.args[..]) {
            ("filter", [given, function]) if last_name(&method.value) == "register" => {
                (function, name(given))
            }
            (adder, [function, ..]) if ADDING.contains(&adder) => {
                let given = node.arguments.find_argument_value("name", 1);
                (function, given.map_or(Some(last_name(function).into()), name))
            }
            _ => return,
        };
        if let Some(name) = name.filter(|_| !function.is_call_expr()) {
            let value = self.expression(function);
            self.add_helper(name, value, self.span(node));
        }
    }

    /// Flask's `flash(text)` and Django's `messages.info(request, text)` keep text for any page.
    pub(super) fn keep_message(&mut self, node: &ast::ExprCall, arguments: &[Argument]) {
        let position = match (last_name(&node.func), &*node.func) {
            ("flash", _) => 0,
            (level, Expr::Attribute(method)) if last_name(&method.value) == "messages" => {
                match level {
                    "debug" | "info" | "success" | "warning" | "error" => 1,
                    "add_message" => 2,
                    _ => return,
                }
            }
            _ => return,
        };
        if let Some(&Argument::Positional(text @ Operand::Result(_))) = arguments.get(position) {
            self.add_helper(FLASHED.into(), text, self.span(node));
        }
    }

    fn add_helper(&mut self, name: Name, function: Operand, span: Span) {
        let helpers = runtime_member(&mut self.builder, "helpers", span);
        self.builder.set_field(helpers, Operand::text(name), function, span);
    }

    /// Gives a class-based view of Django the method that its library base has: one that renders
    /// its `template_name`. Call it while the class's members are in scope.
    pub(super) fn render_class_view(&mut self, class: FunctionId, node: &ast::StmtClassDef) {
        let has = |name: &str| self.member(name.into()).is_some();
        let has_rows = ["model", "queryset", "get_queryset", "get_object"].into_iter().any(has);
        if node.bases().is_empty() || !(has("template_name") || has("get_context_data")) {
            return;
        }
        let span = self.span(&node.name);
        self.builder.begin_function(Name::default(), FunctionKind::Method, Some(class), span);
        let receiver = self.builder.receiver("self");
        let receiver = self.builder.read(receiver, span);
        let mut call = |name: &str| self.builder.call_method(receiver, name, &[], span);
        let context = call("get_context_data");
        let [template, extra] =
            ["template_name", "extra_context"].map(|name| self.builder.field(receiver, name, span));
        let mut arguments = Vec::from([template, context, extra].map(Argument::Positional));
        if has_rows {
            let rows = runtime_call(&mut self.builder, "rows", Vec::new(), span);
            let entries = row_names(node).map(|name| Entry::Pair(Operand::text(name), rows));
            arguments
                .push(Argument::Positional(self.builder.emit(Op::Map(entries.collect()), span)));
        }
        runtime_call(&mut self.builder, "include", arguments, span);
        self.builder.end_function();
    }
}

/// The names under which a generic view passes its rows.
fn row_names(view: &ast::StmtClassDef) -> impl Iterator<Item = String> {
    let setting = |name: &str| {
        let mut assignments = view.body.iter().filter_map(|statement| statement.as_assign_stmt());
        assignments
            .find(|it| it.targets.first().is_some_and(|it| last_name(it) == name))
            .map(|it| &*it.value)
    };
    let own = setting("context_object_name").and_then(Expr::as_string_literal_expr);
    let own = own.map(|name| name.value.to_str().to_owned());
    let model = setting("model").filter(|_| own.is_none()).map(|it| last_name(it).to_lowercase());
    let of_model = model.into_iter().flat_map(|model| [format!("{model}_list"), model]);
    ["object", "object_list", "page_obj"].map(String::from).into_iter().chain(own).chain(of_model)
}
