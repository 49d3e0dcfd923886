//! Calls that no syntax spells out: of functions that are chosen by a built name.

use ruff_python_ast::{self as ast, Expr, Operator, Stmt};
use sluice_ir::{Name, Op, Span};

use super::{Lowerer, intern, last_name};
use crate::control::Lowering;

/// A class with more methods of one prefix is a visitor, not a router.
const MAX_TARGETS: usize = 48;
const MAX_METHODS: usize = 500;
/// Modules, and calls that give one, with members that run anything.
const POWERFUL: [&str; 6] =
    ["os", "subprocess", "builtins", "__builtins__", "import_module", "__import__"];
/// A member of these that is chosen by name is a verb, and all the verbs take an address first.
const HTTP_CLIENTS: [&str; 2] = ["requests", "httpx"];

impl<'a> Lowerer<'a> {
    /// `getattr(self, "on_" + name)` is any method of the class whose name starts that way.
    pub(super) fn attribute_named(&mut self, object: &'a Expr, key: &'a Expr, span: Span) -> Op {
        let is_self =
            matches!(object.as_name_expr().map(|it| it.id.as_str()), Some("self" | "cls"));
        let prefix = literal_start(key).filter(|prefix| is_self && prefix.len() > 1);
        let has_prefix = |name: &Name| prefix.is_some_and(|prefix| name.starts_with(prefix));
        let is_client = HTTP_CLIENTS.contains(&last_name(object)) && !key.is_literal_expr();
        let names = self.method_names.iter().copied().take(MAX_METHODS).filter(has_prefix);
        let names: Vec<Name> =
            names.take(MAX_TARGETS + 1).chain(is_client.then(|| "get".into())).collect();
        let (object, key) = (self.expression(object), self.expression(key));
        let names = names.iter().filter(|_| names.len() <= MAX_TARGETS);
        names.fold(Op::Field { object, key }, |others, &name| {
            Op::Either(self.builder.emit(others, span), self.builder.field(object, name, span))
        })
    }

    /// `globals()[name]` and `getattr(os, name)`, as a callee, let the name choose any function.
    pub(super) fn note_reflection(&mut self, callee: &'a Expr) {
        let name = match callee {
            Expr::Subscript(it) if it.value.is_call_expr() && last_name(&it.value) == "globals" => {
                &*it.slice
            }
            Expr::Call(call) if last_name(callee) == "getattr" => match &*call.arguments.args {
                [module, name, ..] if POWERFUL.contains(&last_name(module)) => name,
                _ => return,
            },
            _ => return,
        };
        // Evaluating it a second time must not repeat a call.
        if name.is_name_expr() || name.is_subscript_expr() || name.is_attribute_expr() {
            let (name, span) = (self.expression(name), self.span(callee));
            self.builder.call_free("$choose", &[name], span);
        }
    }
}

pub fn method_names(class: &ast::StmtClassDef) -> Vec<Name> {
    let methods = class.body.iter().filter_map(Stmt::as_function_def_stmt);
    methods.map(|method| intern(&method.name)).collect()
}

/// The literal text that a built string starts with.
fn literal_start(text: &Expr) -> Option<&str> {
    let template = match text {
        Expr::BinOp(it) if matches!(it.op, Operator::Add | Operator::Mod) => &*it.left,
        Expr::Call(call) if last_name(text) == "format" => &*call.func.as_attribute_expr()?.value,
        Expr::FString(it) => return Some(&it.value.elements().next()?.as_literal()?.value),
        _ => return None,
    };
    template.as_string_literal_expr()?.value.to_str().split(['%', '{']).next()
}
