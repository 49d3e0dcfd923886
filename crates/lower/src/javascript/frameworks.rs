//! Framework conventions that live in exports and directives, where models cannot look.
//!
//! Each is rewritten as a library call that registers the function. What it receives is still
//! for the models to say.

use oxc_ast::ast::{Decorator, Directive, Expression, Program};
use sluice_ir::{Argument, Entry, Name, Op, Operand, Span};

use super::Lowerer;
use crate::paths::file_name;
use crate::template::{Format, runtime_member};

const HTTP_METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];

impl<'a> Lowerer<'a> {
    /// Next.js calls what a `route` file exports under a method's name, however that was made,
    /// and clients call whatever a `"use server"` file exports.
    pub(super) fn register_exports(&mut self, program: &Program<'a>, path: &str) {
        let is_route = file_name(path).starts_with("route.");
        let is_server = uses_server(&program.directives);
        if !is_route && !is_server {
            return;
        }
        for (name, variable) in self.builder.module.exports.clone() {
            let value = self.builder.read(variable, Span::default());
            if is_server {
                self.register("serverFunction", value, Span::default());
            } else if HTTP_METHODS.contains(&name.as_str()) {
                self.register("routeHandler", value, Span::default());
            }
        }
    }

    /// Gives what is left for a handler to return once its framework has rendered `value`.
    pub(super) fn render_result(&mut self, value: Operand, span: Span) -> Operand {
        match self.view.filter(|&(method, _)| method == self.builder.current_function()) {
            Some((_, template)) => {
                let arguments = [Operand::text(template), value].map(Argument::Positional);
                self.runtime_call("include", arguments.into(), span)
            }
            None => value,
        }
    }

    /// Joins strings. `__dirname + "/page.ejs"` is also that template's name.
    pub(super) fn concat(&mut self, mut parts: Vec<Operand>, span: Span) -> Operand {
        // A page's query and fragment bring their own `?` or `#`, which ends any host before them.
        if let Some(at) = parts.iter().skip(1).position(|&part| self.is_address_suffix(part)) {
            parts.insert(at + 1, Operand::text("?"));
        }
        let is_here = |it| matches!(self.builder.definition(it), Some(Op::Free(name)) if *name == "__dirname");
        let template = match parts[..] {
            [directory, name] if is_here(directory) => {
                name.as_text().and_then(|name| Format::of_path(&name)).map(|_| name)
            }
            _ => None,
        };
        let text = self.emit(Op::Concat(parts.into()), span);
        template.map_or(text, |name| self.emit(Op::Either(text, name), span))
    }

    fn is_address_suffix(&self, value: Operand) -> bool {
        let named = |value| match *self.builder.definition(value)? {
            Op::Field { object, key } => Some((key.as_text()?, object)),
            Op::Free(name) => Some((name, Operand::Unknown)),
            _ => None,
        };
        named(value)
            .filter(|(name, _)| matches!(name.as_str(), "search" | "hash"))
            .and_then(|(_, object)| named(object))
            .is_some_and(|(name, _)| name == "location")
    }

    /// The calls by which Handlebars, Nunjucks and Swig are given helpers and filters.
    pub(super) fn register_helpers(&mut self, method: Name, arguments: &[Argument], span: Span) {
        if !matches!(method.as_str(), "registerHelper" | "addFilter" | "addGlobal" | "setFilter") {
            return;
        }
        match *arguments {
            [Argument::Positional(key), Argument::Positional(helper), ..]
                if key.as_text().is_some() =>
            {
                let helpers = runtime_member(&mut self.builder, "helpers", span);
                self.builder.set_field(helpers, key, helper, span);
            }
            [Argument::Positional(helpers)] => self.register_each(helpers, span),
            _ => {}
        }
    }

    /// An engine's `helpers` option does the same.
    pub(super) fn register_option(&mut self, options: &[Entry], span: Span) {
        for &option in options {
            if let Entry::Pair(key, helpers) = option
                && key.as_text().is_some_and(|key| key == "helpers")
            {
                self.register_each(helpers, span);
            }
        }
    }

    /// An object with a description, a schema and a function is a tool for a language model,
    /// whichever library or loop goes on to offer it.
    pub(super) fn register_tool(&mut self, entries: &[Entry], span: Span) {
        let find = |names: &[&str]| {
            entries.iter().find_map(|entry| match *entry {
                Entry::Pair(key, value) if names.contains(&key.as_text()?.as_str()) => Some(value),
                _ => None,
            })
        };
        if let Some(function) = find(&["description"])
            .and_then(|_| find(&["inputSchema", "input_schema", "parameters"]))
            .and_then(|_| find(&["execute", "handler"]))
        {
            self.builder.call_marker("#tool", &[function], span);
        }
    }

    fn register_each(&mut self, object: Operand, span: Span) {
        let Some(Op::Map(entries)) = self.builder.definition(object).cloned() else { return };
        let helpers = runtime_member(&mut self.builder, "helpers", span);
        for entry in entries {
            if let Entry::Pair(key, helper) = entry {
                self.builder.set_field(helpers, key, helper, span);
            }
        }
    }

    fn register(&mut self, role: &str, function: Operand, span: Span) {
        let receiver = self.builder.import_value("next", span);
        self.builder.call_method(receiver, role, &[function], span);
    }
}

fn uses_server(directives: &[Directive<'_>]) -> bool {
    directives.iter().any(|it| it.directive == "use server")
}

/// The template that Nest's `@Render` names.
pub(super) fn result_template(decorators: &[Decorator<'_>]) -> Option<Name> {
    decorators.iter().find_map(|decorator| match &decorator.expression {
        Expression::CallExpression(call) if call.callee.is_specific_id("Render") => {
            match call.arguments.first()?.as_expression()? {
                Expression::StringLiteral(name) => Some(Name::from(&name.value)),
                _ => None,
            }
        }
        _ => None,
    })
}
