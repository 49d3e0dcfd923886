//! What the code of a template, a page or a component means beyond plain JavaScript.

use oxc_ast::ast::{CallExpression, Expression, Statement, WithStatement};
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Argument, ImportId, Item, Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use crate::control::Lowering;
use crate::template::{self, CONTEXT, HOLE, RUNTIME};

/// Names that a template does not expect its context to hold.
const GLOBALS: [&str; 33] = [
    RUNTIME,
    "undefined",
    "arguments",
    "Array",
    "Boolean",
    "Buffer",
    "Date",
    "Function",
    "Intl",
    "JSON",
    "Map",
    "Math",
    "Number",
    "Object",
    "RegExp",
    "Set",
    "String",
    "URL",
    "URLSearchParams",
    "atob",
    "btoa",
    "decodeURI",
    "decodeURIComponent",
    "encodeURI",
    "encodeURIComponent",
    "escape",
    "escapeFn",
    "eval",
    "parseFloat",
    "parseInt",
    "process",
    "require",
    "unescape",
];

#[derive(Default)]
pub(super) struct Page<'a> {
    pub path: Name,
    /// The variable whose fields the undeclared names are.
    pub context: Option<VariableId>,
    /// The file that each default import comes from.
    pub imports: FxHashMap<Name, ImportId>,
    /// The variables that stand for their own `.value`, as Vue's refs do in its markup.
    pub refs: FxHashSet<VariableId>,
    /// The statements that the framework runs again whenever what they read changes.
    pub reactive: Vec<&'a Statement<'a>>,
    pub options: Option<&'a Expression<'a>>,
}

impl Page<'_> {
    pub fn at(path: &str) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

impl<'a> Lowerer<'a> {
    /// The context that a `with` opens, if a translation has written it.
    pub(super) fn open_context(&mut self, statement: &WithStatement<'a>) {
        if let Some(page) = self.page.as_mut().filter(|_| statement.object.is_specific_id(CONTEXT))
        {
            page.context = self.builder.lookup(CONTEXT.into());
        }
    }

    /// The context, if the undeclared `name` is one of its fields.
    pub(super) fn context_of(&mut self, name: &str, span: Span) -> Option<Operand> {
        let context = self.page.as_ref()?.context?;
        (!GLOBALS.contains(&name) && !self.is_declared(name))
            .then(|| self.builder.read(context, span))
    }

    /// What an undeclared name means in a page.
    pub(super) fn page_name(&mut self, name: &str, span: Span) -> Option<Operand> {
        self.page.as_ref()?;
        if let Some(context) = self.context_of(name, span) {
            let is_whole = matches!(name, "locals" | "$props" | "$attrs");
            return Some(if is_whole { context } else { self.builder.field(context, name, span) });
        }
        // In Svelte, `$store` is the value of `store`.
        let store = self.builder.lookup(name.strip_prefix('$')?.into())?;
        Some(self.builder.read(store, span))
    }

    /// A string literal, which is no constant if the server prints into it.
    pub(super) fn string(&mut self, text: &str, span: Span) -> Operand {
        if self.page.is_none() || !text.contains(HOLE) {
            return Operand::text(text);
        }
        let parts = text.split(HOLE).flat_map(|part| [Operand::Unknown, Operand::text(part)]);
        self.emit(Op::Concat(parts.skip(1).collect()), span)
    }

    pub(super) fn page_call(
        &mut self,
        call: &'a CallExpression<'a>,
        span: Span,
    ) -> Option<Operand> {
        let in_context = self.page.as_ref()?.context.is_some();
        if let Expression::Identifier(callee) = &call.callee {
            let name = callee.name.as_str();
            return match name {
                "include" | "partial" | "layout" if in_context && !self.is_declared(name) => {
                    let body = Argument::Keyword("body".into(), Operand::Unknown);
                    self.include(call, Vec::from_iter((name == "layout").then_some(body)), span)
                }
                _ => self.component_primitive(name, call, span),
            };
        }
        let member = call.callee.as_member_expression()?;
        let Expression::Identifier(object) = member.object() else { return None };
        match (object.name.as_str(), member.static_property_name()?) {
            (RUNTIME, "include") => {
                let locals = template::locals(&mut self.builder, span);
                self.include(call, locals, span)
            }
            (RUNTIME, "component") => self.child_component(call, span),
            (RUNTIME, "instance") => Some(self.component_instance(span)),
            (RUNTIME, "update") => Some(self.update_component()),
            ("$derived", "by") => self.component_primitive("computed", call, span),
            ("$state", "raw") => self.component_primitive("$state", call, span),
            _ => None,
        }
    }

    /// The call's first argument, which is sought beside this template before anywhere else.
    fn template_name(&mut self, call: &'a CallExpression<'a>, span: Span) -> Option<Operand> {
        let (path, name) = (self.page.as_ref()?.path, call.arguments.first()?.as_expression()?);
        let name = self.expression(name);
        Some(match name.as_text().and_then(|name| template::beside(&path, &name)) {
            Some(near) => {
                self.emit(Op::List([Operand::text(near), name].map(Item::One).into()), span)
            }
            None => name,
        })
    }

    fn include(
        &mut self,
        call: &'a CallExpression<'a>,
        mut arguments: Vec<Argument>,
        span: Span,
    ) -> Option<Operand> {
        let context = self.page.as_ref()?.context?;
        let name = self.template_name(call, span)?;
        let data = call.arguments.get(1).and_then(|data| data.as_expression());
        let data = data.map(|data| self.expression(data));
        let context = self.builder.read(context, span);
        let positional = [name].into_iter().chain(data).chain([context]);
        arguments.splice(0..0, positional.map(Argument::Positional));
        Some(self.runtime_call("include", arguments, span))
    }

    pub(super) fn runtime_call(
        &mut self,
        name: &str,
        arguments: Vec<Argument>,
        span: Span,
    ) -> Operand {
        template::runtime_call(&mut self.builder, name, arguments, span)
    }
}
