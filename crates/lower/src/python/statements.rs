//! Statements.

use ruff_python_ast::{self as ast, ExceptHandler, Expr, Operator, Stmt};
use ruff_text_size::{Ranged, TextRange};
use sluice_ir::{Callee, Op, Operand, Span};

use super::expressions::binary_operator;
use super::scopes::{caught_name, imported_name};
use super::{Lowerer, intern, last_name};
use crate::control::Lowering;

impl<'a> Lowerer<'a> {
    pub(super) fn statements(&mut self, body: &'a [Stmt]) {
        self.nested(|this| body.iter().for_each(|statement| this.statement(statement)));
    }

    /// Records the header of a compound statement or clause.
    pub(super) fn note_header(&mut self, range: TextRange, children: &[impl Ranged]) {
        let header = self.source.header(range, children.first().map(Ranged::start));
        self.builder.module.statements.push(header);
    }

    fn statement(&mut self, statement: &'a Stmt) {
        let span = self.span(statement);
        match statement {
            Stmt::FunctionDef(ast::StmtFunctionDef { body, .. })
            | Stmt::ClassDef(ast::StmtClassDef { body, .. })
            | Stmt::If(ast::StmtIf { body, .. })
            | Stmt::For(ast::StmtFor { body, .. })
            | Stmt::While(ast::StmtWhile { body, .. })
            | Stmt::With(ast::StmtWith { body, .. })
            | Stmt::Try(ast::StmtTry { body, .. }) => self.note_header(statement.range(), body),
            Stmt::Match(node) => self.note_header(node.range, &node.cases),
            _ => self.builder.module.statements.push(span),
        }
        match statement {
            Stmt::FunctionDef(node) => self.function_definition(node),
            Stmt::ClassDef(node) => self.class_definition(node),
            Stmt::Expr(node) => self.expression_statement(&node.value),
            Stmt::Assign(node) => self.assignment(node, span),
            Stmt::AnnAssign(node) => self.annotated_assignment(node, span),
            // A list grows in place, so its other names see the new items.
            Stmt::AugAssign(node) if node.op == Operator::Add && node.value.is_list_expr() => {
                let (receiver, items) =
                    (self.expression(&node.target), self.expression(&node.value));
                self.builder.call_method(receiver, "extend", &[items], span);
            }
            Stmt::AugAssign(node) => {
                let place = self.place(&node.target);
                let before = self.load(place, self.span(&*node.target));
                let operand = self.expression(&node.value);
                let after = self.emit(Op::Binary(binary_operator(node.op), before, operand), node);
                self.store(place, after, span);
            }
            Stmt::TypeAlias(node) => {
                let class = self.class_of(&node.value).unwrap_or(Operand::Unknown);
                self.assign(&node.name, class, span);
            }
            Stmt::Delete(node) => node.targets.iter().for_each(|target| self.delete(target, span)),
            Stmt::Import(node) => self.import(node, span),
            Stmt::ImportFrom(node) => self.import_from(node, span),
            Stmt::If(node) => self.if_statement(node),
            Stmt::Match(node) => self.match_statement(node),
            Stmt::For(node) => self.for_statement(node),
            Stmt::While(node) => self.repeat(
                None,
                |this, done| this.require(&node.test, done),
                |this| this.statements(&node.body),
                |_, _| {},
                |this| this.statements(&node.orelse),
            ),
            Stmt::With(node) => self.with_statement(node),
            Stmt::Try(node) if node.finalbody.is_empty() => self.try_except(node, span),
            Stmt::Try(node) => self.try_finally(
                span,
                |this| this.try_except(node, span),
                |this| this.statements(&node.finalbody),
            ),
            Stmt::Return(node) => {
                let value = self.optional(node.value.as_deref());
                self.return_value(value, span);
            }
            Stmt::Raise(node) => {
                let exception = node.exc.as_deref().map(|exception| self.expression(exception));
                self.optional(node.cause.as_deref());
                self.builder.throw(exception.or(self.function.caught).unwrap_or(Operand::Unknown));
            }
            Stmt::Assert(node) => self.if_else(
                &node.test,
                |_| {},
                |this| {
                    let message = this.optional(node.msg.as_deref());
                    this.builder.throw(message);
                },
            ),
            Stmt::Break(_) => self.builder.break_to(None),
            Stmt::Continue(_) => self.builder.continue_to(None),
            Stmt::Pass(_) | Stmt::Global(_) | Stmt::Nonlocal(_) | Stmt::IpyEscapeCommand(_) => {}
        }
    }

    fn expression_statement(&mut self, expression: &'a Expr) {
        // Interning every docstring would cost time and memory for nothing.
        if !expression.is_string_literal_expr() {
            let result = self.expression(expression);
            self.builder.discard(result);
        }
    }

    fn assignment(&mut self, node: &'a ast::StmtAssign, span: Span) {
        let name = node.targets.first().map_or("", last_name);
        if node.value.is_call_expr() && last_name(&node.value) == "TypeVar" {
            self.type_variables.insert(name.into());
        }
        let value = self.named_expression(&node.value, name);
        for target in &node.targets {
            self.assign(target, value, span);
        }
        self.expose(node, span);
    }

    fn annotated_assignment(&mut self, node: &'a ast::StmtAnnAssign, span: Span) {
        let class = self.class_of(&node.annotation);
        if let (Some(owner), Some(class), Expr::Name(name)) = (&self.class, class, &*node.target) {
            let owner = self.builder.emit(Op::Function(owner.id), span);
            self.builder.declare_field(owner, intern(&name.id), class, span);
        }
        if let Some(value) = &node.value {
            let value = self.named_expression(value, last_name(&node.target));
            let value = self.typed(value, class, span);
            self.assign(&node.target, value, span);
        }
    }

    fn import(&mut self, node: &ast::StmtImport, span: Span) {
        for alias in &node.names {
            let name = imported_name(alias);
            let import = self.builder.import(if alias.asname.is_some() {
                intern(&alias.name)
            } else {
                name
            });
            let module = self.emit(Op::Import { import, default: false }, alias);
            self.write_name(name, module, span);
        }
    }

    fn import_from(&mut self, node: &ast::StmtImportFrom, span: Span) {
        let dots = ".".repeat(node.level as usize);
        let import = self.builder.import(dots + node.module.as_ref().map_or("", |name| name));
        let module = self.builder.emit(Op::Import { import, default: false }, span);
        for alias in &node.names {
            if alias.name.as_str() == "*" {
                // A later star import overrides an earlier one.
                self.builder.module.open_imports.insert(0, import);
                self.builder.module.reexports.insert(0, import);
            } else {
                let member = self.builder.field(module, intern(&alias.name), self.span(alias));
                self.write_name(imported_name(alias), member, span);
            }
        }
    }

    fn if_statement(&mut self, node: &'a ast::StmtIf) {
        for clause in &node.elif_else_clauses {
            self.note_header(clause.range, &clause.body);
        }
        let end = self.builder.label();
        let later = node.elif_else_clauses.iter().map(|arm| (arm.test.as_ref(), &arm.body));
        for (test, body) in std::iter::once((Some(&*node.test), &node.body)).chain(later) {
            let Some(test) = test else {
                self.statements(body);
                continue;
            };
            let next = self.builder.label();
            self.require(test, next);
            self.statements(body);
            self.builder.jump(end);
            self.builder.place(next);
        }
        self.builder.place(end);
    }

    fn for_statement(&mut self, node: &'a ast::StmtFor) {
        let iterable = self.expression(&node.iter);
        let span = self.span(node.target.range().cover(node.iter.range()));
        let body = |this: &mut Self, element| {
            this.assign(&node.target, element, span);
            this.statements(&node.body);
        };
        self.for_each(None, iterable, span, body, |this| this.statements(&node.orelse));
        self.note_screening(node, span);
    }

    fn with_statement(&mut self, node: &'a ast::StmtWith) {
        for item in &node.items {
            let manager = self.expression(&item.context_expr);
            if let Some(target) = &item.optional_vars {
                let span = self.span(item);
                let entered = self.builder.call(
                    Callee::Method {
                        receiver: manager,
                        name: if node.is_async { "__aenter__" } else { "__enter__" }.into(),
                    },
                    &[],
                    span,
                );
                self.assign(target, entered, span);
            }
        }
        let body = |this: &mut Self| this.statements(&node.body);
        // `contextlib.suppress` is a `try` with an empty `except`.
        let suppresses = node.items.iter().any(|item| last_name(&item.context_expr) == "suppress");
        self.try_catch(self.span(node), body, |_| {}, usize::from(suppresses), |_, _, _| {});
    }

    fn try_except(&mut self, node: &'a ast::StmtTry, span: Span) {
        let catch = |this: &mut Self, index: usize, exception| {
            let ExceptHandler::ExceptHandler(handler) = &node.handlers[index];
            this.note_header(handler.range, &handler.body);
            if let Some(name) = caught_name(handler) {
                let clause = handler.type_.as_deref().map_or(handler.range, Ranged::range);
                this.write_name(name, exception, this.span(clause));
            }
            let outer = this.function.caught.replace(exception);
            this.statements(&handler.body);
            this.function.caught = outer;
        };
        self.try_catch(
            span,
            |this| this.statements(&node.body),
            |this| this.statements(&node.orelse),
            node.handlers.len(),
            catch,
        );
    }
}
