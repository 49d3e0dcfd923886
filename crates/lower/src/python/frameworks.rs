//! Library conventions that live in declarations, strings and flags, where models cannot look.

use ruff_python_ast::{self as ast, Decorator, Expr, Operator, Stmt};
use sluice_ir::{FunctionId, Name, Op, Operand, Span};

use super::{Lowerer, last_name};
use crate::control::Lowering;

const TOOL_METHODS: [&str; 4] = ["execute", "run", "call", "invoke"];
const TOOL_DECORATORS: [&str; 3] = ["register_tool", "agent_tool", "llm_tool"];

impl<'a> Lowerer<'a> {
    /// `method.exposed = True` is how CherryPy's `expose` was first written.
    pub(super) fn expose(&mut self, node: &'a ast::StmtAssign, span: Span) {
        if let [Expr::Attribute(target)] = &node.targets[..]
            && target.attr.as_str() == "exposed"
            && self.class.is_some()
            && ast::helpers::is_const_true(&node.value)
        {
            let target = self.expression(&target.value);
            self.decorate_with("cherrypy", "expose", target, span);
        }
    }

    /// Projects make tools for a language model with decorators and base classes of their own.
    pub(super) fn register_tool(&mut self, id: FunctionId, node: &ast::StmtFunctionDef) {
        let mut decorators = node.decorator_list.iter().map(|it| last_name(&it.expression));
        let is_in_tool = self.class.as_ref().is_some_and(|class| class.is_tool);
        if (is_in_tool && TOOL_METHODS.contains(&node.name.as_str()))
            || decorators.any(|name| TOOL_DECORATORS.contains(&name))
        {
            let target = self.emit(Op::Function(id), &node.name);
            self.decorate_with("framework", "tool", target, self.span(&node.name));
        }
    }

    fn decorate_with(&mut self, module: &str, name: &str, target: Operand, span: Span) {
        let module = self.builder.import_value(module, span);
        let decorator = self.builder.field(module, name, span);
        self.builder.emit(Op::Decorate { decorator, target }, span);
    }

    /// Tells the models of a loop over an archive's members that can refuse one of them.
    pub(super) fn note_screening(&mut self, node: &'a ast::StmtFor, span: Span) {
        let leaves = |it: &Stmt| matches!(it, Stmt::Raise(_) | Stmt::Return(_));
        let refuses = |it: &Stmt| it.as_if_stmt().is_some_and(|it| it.body.iter().any(leaves));
        if let Some(Expr::Attribute(method)) = node.iter.as_call_expr().map(|call| &*call.func)
            && matches!(method.attr.as_str(), "getmembers" | "getnames")
            && method.value.is_name_expr()
            && node.body.iter().any(refuses)
        {
            let receiver = self.expression(&method.value);
            let result = self.builder.call_method(receiver, "$screened", &[], span);
            self.builder.discard(result);
        }
    }
}

/// Whether it is some kind of tool, and has the description and schema that a model is shown.
pub fn is_tool(class: &ast::StmtClassDef) -> bool {
    let has = |names: &[&str]| {
        class.body.iter().any(|statement| match statement {
            Stmt::Assign(it) => it.targets.iter().any(|it| names.contains(&last_name(it))),
            Stmt::AnnAssign(it) => names.contains(&last_name(&it.target)),
            Stmt::FunctionDef(it) => names.contains(&it.name.as_str()),
            _ => false,
        })
    };
    class.bases().iter().any(|base| last_name(base).ends_with("Tool"))
        && has(&["description"])
        && has(&["parameters", "input_schema", "args_schema", "inputs"])
}

/// The pattern that a marker such as FastAPI's `Query(pattern="^a+$")` makes its parameter match.
pub fn required_pattern(marker: &Expr) -> Option<Name> {
    let arguments = &marker.as_call_expr()?.arguments;
    let keyword = arguments.find_keyword("pattern").or_else(|| arguments.find_keyword("regex"))?;
    matches!(last_name(marker), "Query" | "Path" | "Header" | "Cookie" | "Form")
        .then_some(keyword.value.as_string_literal_expr()?.value.to_str().into())
}

/// Flask passes a view only its route's variables, so a service in another parameter comes from
/// some other decorator.
pub fn is_injected<'a>(parameter: &str, decorators: &'a [Decorator]) -> bool {
    let route = |decorator: &'a Decorator| {
        let call = decorator.expression.as_call_expr()?;
        let path = call.arguments.args.first()?.as_string_literal_expr()?;
        (last_name(&call.func) == "route").then(|| path.value.to_str())
    };
    let routes: Vec<&str> = decorators.iter().filter_map(route).collect();
    let is_service = ["ctx", "context", "db", "session", "user", "service", "config", "settings"]
        .iter()
        .any(|ending| parameter.ends_with(ending));
    is_service
        && (1..decorators.len()).contains(&routes.len())
        && !routes.iter().any(|route| route.contains(parameter))
}

/// The pattern of a call such as `re.match("^a$", text, re.M)`, with the flags that change what
/// it accepts written inline.
pub fn pattern_with_flags(call: &ast::ExprCall) -> Option<String> {
    let function = last_name(&call.func);
    if !matches!(function, "compile" | "match" | "fullmatch" | "search") {
        return None;
    }
    let pattern = call.arguments.args.first()?.as_string_literal_expr()?;
    let position = if function == "compile" { 1 } else { 2 };
    let mut pending = vec![call.arguments.find_argument_value("flags", position)?];
    let mut letters = String::new();
    while let Some(flag) = pending.pop() {
        match (flag, last_name(flag)) {
            (Expr::BinOp(union), _) if union.op == Operator::BitOr => {
                pending.extend([&*union.left, &*union.right]);
            }
            (_, "M" | "MULTILINE") => letters.push('m'),
            (_, "S" | "DOTALL") => letters.push('s'),
            (_, "X" | "VERBOSE") => letters.push('x'),
            _ => {}
        }
    }
    (!letters.is_empty()).then(|| format!("(?{letters}){}", pattern.value.to_str()))
}
