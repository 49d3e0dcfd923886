//! Library conventions that live inside strings and flags, where models cannot look.

use ruff_python_ast::{self as ast, Decorator, Expr, Operator};
use sluice_ir::Name;

use super::last_name;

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
