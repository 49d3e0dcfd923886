//! Calls, and the built-in functions that are really syntax.

use ruff_python_ast::{self as ast, Expr};
use sluice_ir::{Argument, BinaryOp, Callee, Entry, Item, Op, Operand, Span, VariableId};

use super::{Lowerer, frameworks, intern, last_name};
use crate::control::Lowering;

/// How many of the latest variables `locals()` looks at, as each call reads them all.
const MAX_LOCALS: usize = 128;

impl<'a> Lowerer<'a> {
    pub(super) fn call(&mut self, node: &'a ast::ExprCall) -> Operand {
        if let Some(value) = self.reflective_call(node).or_else(|| self.import_module(node)) {
            return value;
        }
        if let Some(value) = self.assembled_address(node).or_else(|| self.split_path(node)) {
            return value;
        }
        self.register_argument(node);
        self.note_reflection(&node.func);
        let callee = match &*node.func {
            Expr::Attribute(method) => {
                let receiver = self.expression(&method.value);
                let name = intern(&method.attr);
                if self.is_super(&method.value) {
                    Callee::Super { receiver, name: (name != "__init__").then_some(name) }
                } else {
                    Callee::Method { receiver, name }
                }
            }
            function => Callee::Value(self.expression(function)),
        };
        let mut arguments = self.arguments(&node.arguments);
        if let Some(pattern) = frameworks::pattern_with_flags(node) {
            arguments[0] = Argument::Positional(Operand::text(pattern));
        }
        self.keep_message(node, &arguments);
        let result = self.emit(Op::Call(callee, arguments), node);
        if tests_only_some(node) { Operand::Unknown } else { result }
    }

    fn arguments(&mut self, node: &'a ast::Arguments) -> Box<[Argument]> {
        let mut arguments = Vec::with_capacity(node.len());
        arguments.extend(node.args.iter().map(|argument| match argument {
            Expr::Starred(starred) => Argument::Spread(self.expression(&starred.value)),
            _ => Argument::Positional(self.expression(argument)),
        }));
        arguments.extend(node.keywords.iter().map(|keyword| match &keyword.arg {
            Some(name) => Argument::Keyword(intern(name), self.expression(&keyword.value)),
            None => Argument::SpreadKeywords(self.expression(&keyword.value)),
        }));
        arguments.into()
    }

    fn is_super(&self, expression: &Expr) -> bool {
        let function = expression.as_call_expr().and_then(|call| call.func.as_name_expr());
        self.function.receiver.is_some() && function.is_some_and(|name| name.id == "super")
    }

    /// `importlib.import_module` of a constant, absolute name.
    fn import_module(&mut self, node: &ast::ExprCall) -> Option<Operand> {
        let [Expr::StringLiteral(module)] = &*node.arguments.args else { return None };
        let module = module.value.to_str();
        (last_name(&node.func) == "import_module" && !module.starts_with('.')).then(|| {
            let import = self.builder.import(module);
            self.emit(Op::Import { import, default: false }, node)
        })
    }

    /// `urlunsplit(parts)`, in which only the first three parts can choose the host.
    fn assembled_address(&mut self, node: &'a ast::ExprCall) -> Option<Operand> {
        let ([parts], "urlunsplit" | "urlunparse") = (&*node.arguments.args, last_name(&node.func))
        else {
            return None;
        };
        let object = self.expression(parts);
        let [scheme, host, path] =
            [0, 1, 2].map(|at| self.emit(Op::Field { object, key: Operand::integer(at) }, node));
        Some(self.emit(Op::Concat([scheme, host, path, Operand::text("?"), object].into()), node))
    }

    /// `os.path.split(x)`, as its directory and its last name.
    fn split_path(&mut self, node: &'a ast::ExprCall) -> Option<Operand> {
        let (method, [path]) = (node.func.as_attribute_expr()?, &*node.arguments.args) else {
            return None;
        };
        let module =
            method.value.as_attribute_expr().filter(|_| method.attr.as_str() == "split")?;
        if (last_name(&module.value), module.attr.as_str()) != ("os", "path") {
            return None;
        }
        let (receiver, path, span) =
            (self.expression(&method.value), self.expression(path), self.span(node));
        let parts = ["dirname", "basename"]
            .map(|name| Item::One(self.builder.call_method(receiver, name, &[path], span)));
        Some(self.emit(Op::List(parts.into()), node))
    }

    /// The variables of the current function, by name.
    fn locals(&mut self, span: Span) -> Op {
        let (function, module) = (self.builder.current_function(), &self.builder.module);
        let recent = module.variables.iter().enumerate().rev().take(MAX_LOCALS);
        let named: Vec<_> = recent
            .filter(|(_, it)| it.owner == function && !it.name.is_empty())
            .map(|(index, it)| (Operand::text(it.name), VariableId::new(index)))
            .collect();
        let entry = |(name, variable)| Entry::Pair(name, self.builder.read(variable, span));
        Op::Map(named.into_iter().map(entry).collect())
    }

    /// `getattr` and its kin, as the instructions that they stand for.
    fn reflective_call(&mut self, node: &'a ast::ExprCall) -> Option<Operand> {
        let name = &node.func.as_name_expr()?.id;
        let arguments = &*node.arguments.args;
        if arguments.iter().any(Expr::is_starred_expr) || !self.is_builtin(intern(name)) {
            return None;
        }
        let op = match (name.as_str(), arguments) {
            ("super", _) => {
                return Some(self.builder.read(self.function.receiver?, self.span(node)));
            }
            ("getattr", [object, key]) => self.attribute_named(object, key, self.span(node)),
            ("getattr", [object, key, default]) => {
                let attribute = self.attribute_named(object, key, self.span(node));
                Op::Either(self.emit(attribute, node), self.expression(default))
            }
            ("setattr", [object, key, value]) => {
                let [object, key, value] = [object, key, value].map(|e| self.expression(e));
                Op::SetField { object, key, value }
            }
            ("delattr", [object, key]) => {
                Op::DeleteField { object: self.expression(object), key: self.expression(key) }
            }
            ("isinstance", [value, class]) => {
                Op::Binary(BinaryOp::InstanceOf, self.expression(value), self.expression(class))
            }
            ("locals" | "vars", []) => self.locals(self.span(node)),
            ("dict", []) => {
                let entries = node.arguments.keywords.iter().map(|keyword| {
                    let value = self.expression(&keyword.value);
                    match &keyword.arg {
                        Some(name) => Entry::Pair(Operand::text(name.as_str()), value),
                        None => Entry::Spread(value),
                    }
                });
                Op::Map(entries.collect())
            }
            ("__import__", [Expr::StringLiteral(module)]) => {
                let package = module.value.to_str().split('.').next()?;
                Op::Import { import: self.builder.import(package), default: false }
            }
            _ => return None,
        };
        Some(self.emit(op, node))
    }
}

/// `all` or `any` of a filtered comprehension, which proves nothing of the elements that it skips.
/// Skipping the empty ones loses nothing.
fn tests_only_some(call: &ast::ExprCall) -> bool {
    let [
        Expr::Generator(ast::ExprGenerator { generators, .. })
        | Expr::ListComp(ast::ExprListComp { generators, .. }),
    ] = &*call.arguments.args
    else {
        return false;
    };
    let skips = |it: &ast::Comprehension| {
        let is_element =
            |test: &Expr| test.is_name_expr() && last_name(test) == last_name(&it.target);
        !it.ifs.iter().all(is_element)
    };
    matches!(last_name(&call.func), "all" | "any") && generators.iter().any(skips)
}
