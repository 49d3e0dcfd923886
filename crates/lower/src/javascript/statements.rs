//! Statements and their control flow.

use oxc_ast::ast::{
    Declaration, Expression, ForStatement, ForStatementInit, ForStatementLeft, IfStatement,
    LabelIdentifier, Statement, SwitchStatement, TryStatement, VariableDeclaration,
};
use oxc_span::GetSpan;
use sluice_ir::{BinaryOp, Name, Op, Operand, Span};

use super::Lowerer;
use super::hoisting::declaration_of;
use crate::control::Lowering;

impl<'a> Lowerer<'a> {
    pub(super) fn statements(&mut self, statements: &'a [Statement<'a>]) {
        for statement in statements {
            self.statement(statement, None);
        }
    }

    /// Records the part of a compound statement that comes before `body`.
    pub(super) fn note_header(&mut self, whole: &impl GetSpan, body: &impl GetSpan) {
        let header = Span::new(self.span(whole).start, self.span(body).start);
        self.builder.module.statements.push(header);
    }

    pub(super) fn note_statement(&mut self, statement: &impl GetSpan) {
        let span = self.span(statement);
        self.builder.module.statements.push(span);
    }

    pub(super) fn return_value(&mut self, value: Operand, span: Span) {
        let value = self.typed(value, self.return_type, span);
        let value = self.render_result(value, span);
        let value = self.verdict_or(value, span);
        self.builder.return_value(value, span);
    }

    fn statement(&mut self, statement: &'a Statement<'a>, label: Option<Name>) {
        self.nested(|this| this.compound_statement(statement, label));
    }

    fn compound_statement(&mut self, statement: &'a Statement<'a>, label: Option<Name>) {
        match statement {
            Statement::BlockStatement(block) => self.block(&block.body),
            Statement::IfStatement(it) => self.if_ladder(it),
            Statement::SwitchStatement(it) => self.switch(it),
            Statement::TryStatement(it) => self.try_statement(it),
            Statement::ForStatement(it) => self.scoped(|this| this.for_loop(it, label)),
            Statement::ForInStatement(it) => {
                self.note_header(statement, &it.body);
                let object = self.expression(&it.right);
                let keys = self.emit(Op::Keys(object), self.span(&it.right));
                self.iterate(&it.left, keys, &it.body, label);
            }
            Statement::ForOfStatement(it) => {
                self.note_header(statement, &it.body);
                let iterable = self.expression(&it.right);
                self.iterate(&it.left, iterable, &it.body, label);
            }
            Statement::WhileStatement(it) => {
                self.note_header(statement, &it.body);
                self.repeat(
                    label,
                    |this, done| this.require(&it.test, done),
                    |this| this.statement(&it.body, None),
                    |_, _| {},
                    |_| {},
                );
            }
            Statement::DoWhileStatement(it) => {
                self.note_statement(&it.test);
                self.repeat(
                    label,
                    |_, _| {},
                    |this| this.statement(&it.body, None),
                    |this, done| this.require(&it.test, done),
                    |_| {},
                );
            }
            Statement::LabeledStatement(it) => {
                let label = Some(Name::from(&it.label.name));
                self.breakable(label, true, |this| this.statement(&it.body, label));
            }
            Statement::WithStatement(it) => {
                self.note_header(statement, &it.body);
                self.expression(&it.object);
                self.open_context(it);
                self.statement(&it.body, None);
            }
            Statement::ExportDefaultDeclaration(export) => self.export_default(export),
            _ => match declaration_of(statement) {
                Some(declaration) => self.declaration(statement, declaration),
                None => self.simple_statement(statement),
            },
        }
    }

    fn simple_statement(&mut self, statement: &'a Statement<'a>) {
        self.note_statement(statement);
        let name = |label: &Option<LabelIdentifier>| label.as_ref().map(|it| Name::from(&it.name));
        match statement {
            Statement::ExpressionStatement(it) => {
                let result = self.expression(&it.expression);
                self.builder.discard(result);
            }
            Statement::ReturnStatement(it) => {
                let value = self.optional(it.argument.as_ref());
                self.return_value(value, self.span(statement));
            }
            Statement::ThrowStatement(it) => {
                let value = self.expression(&it.argument);
                self.builder.throw(value);
            }
            Statement::BreakStatement(it) => self.builder.break_to(name(&it.label)),
            Statement::ContinueStatement(it) => self.builder.continue_to(name(&it.label)),
            Statement::ExportNamedDeclaration(export) => self.export_names(export),
            Statement::ExportFromDeclaration(export) => self.export_from(export),
            Statement::ExportAllDeclaration(export) => self.export_all(export),
            Statement::TSExportAssignment(export) => {
                let value = self.expression(&export.expression);
                self.write_exports(value, self.span(statement));
            }
            // Imports are hoisted, and the rest do nothing.
            _ => {}
        }
    }

    fn declaration(&mut self, statement: &Statement<'a>, declaration: &'a Declaration<'a>) {
        match declaration {
            Declaration::VariableDeclaration(variables) => {
                self.note_statement(statement);
                self.variables(variables);
            }
            Declaration::ClassDeclaration(class) => _ = self.class(class, Name::default()),
            Declaration::TSEnumDeclaration(it) => self.enumeration(it),
            Declaration::TSNamespaceDeclaration(it) => self.namespace(it),
            Declaration::TSImportEqualsDeclaration(it) => self.import_equals(it),
            // Functions and types are hoisted.
            _ => {}
        }
        if matches!(statement, Statement::ExportDeclaration(_))
            && !self.in_namespace
            && !self.take_props(declaration, self.span(statement))
        {
            self.export_declaration(declaration);
        }
    }

    fn variables(&mut self, declaration: &'a VariableDeclaration<'a>) {
        for declarator in &declaration.declarations {
            let span = self.span(declarator);
            let declared = declarator.type_annotation.as_ref().map(|it| &it.type_annotation);
            let name = declarator
                .id
                .get_identifier_name()
                .map_or_else(Name::default, |it| Name::from(&it));
            let value = match &declarator.init {
                Some(value) => self.named(value, name),
                None if declaration.kind.is_var() || self.builder.is_top_level() => continue,
                None => Operand::NULL,
            };
            let value = self.typed(value, declared, span);
            self.bind_pattern(&declarator.id, value, span);
            self.define_state_setter(declarator);
        }
    }

    /// An `if` with its `else if`s, which generated code chains by the thousand.
    fn if_ladder(&mut self, mut rung: &'a IfStatement<'a>) {
        let end = self.builder.label();
        loop {
            self.note_header(rung, &rung.consequent);
            let otherwise = self.builder.label();
            self.require(&rung.test, otherwise);
            self.statement(&rung.consequent, None);
            self.builder.jump(end);
            self.builder.place(otherwise);
            match &rung.alternate {
                Some(Statement::IfStatement(next)) => rung = next,
                Some(last) => break self.statement(last, None),
                None => break,
            }
        }
        self.builder.place(end);
    }

    fn switch(&mut self, switch: &'a SwitchStatement<'a>) {
        self.note_statement(&switch.discriminant);
        let subject = self.expression(&switch.discriminant);
        let on_conditions =
            matches!(&switch.discriminant, Expression::BooleanLiteral(it) if it.value);
        self.builder.push_scope();
        self.hoist(switch.cases.iter().flat_map(|case| &case.consequent), self.next_variable());
        let bodies: Vec<_> = switch.cases.iter().map(|_| self.builder.label()).collect();
        let end = self.builder.label();
        let mut fallback = end;
        for (case, &body) in switch.cases.iter().zip(&bodies) {
            let Some(test) = &case.test else {
                fallback = body;
                continue;
            };
            let next = self.builder.label();
            if on_conditions {
                self.condition(test, body, next);
            } else {
                let value = self.expression(test);
                let equal = self.emit(Op::Binary(BinaryOp::Equal, subject, value), self.span(test));
                self.builder.branch(equal, body, next);
            }
            self.builder.place(next);
        }
        self.builder.jump(fallback);
        self.breakable(None, false, |this| {
            for (case, &body) in switch.cases.iter().zip(&bodies) {
                this.builder.place(body);
                this.statements(&case.consequent);
            }
        });
        self.builder.place(end);
        self.builder.pop_scope();
    }

    fn try_statement(&mut self, statement: &'a TryStatement<'a>) {
        let span = self.span(statement);
        let catch = |this: &mut Self, _, exception| {
            let Some(handler) = &statement.handler else { return };
            this.scoped(|this| {
                if let Some(parameter) = &handler.param {
                    this.declare_pattern(&parameter.pattern, this.next_variable());
                    this.bind_pattern(&parameter.pattern, exception, this.span(parameter));
                }
                this.block(&handler.body.body);
            });
        };
        let guarded = |this: &mut Self| {
            let clauses = usize::from(statement.handler.is_some());
            this.try_catch(span, |this| this.block(&statement.block.body), |_| {}, clauses, catch);
        };
        match &statement.finalizer {
            Some(cleanup) => self.try_finally(span, guarded, |this| this.block(&cleanup.body)),
            None => guarded(self),
        }
    }

    fn for_loop(&mut self, statement: &'a ForStatement<'a>, label: Option<Name>) {
        self.note_header(statement, &statement.body);
        match &statement.init {
            Some(ForStatementInit::VariableDeclaration(variables)) => {
                self.declare_lexical(variables, self.next_variable());
                self.variables(variables);
            }
            other => _ = self.optional(other.as_ref().and_then(|init| init.as_expression())),
        }
        if self.checking_loop(statement, label) {
            return;
        }
        self.repeat(
            label,
            |this, done| statement.test.iter().for_each(|test| this.require(test, done)),
            |this| this.statement(&statement.body, None),
            |this, _| _ = this.optional(statement.update.as_ref()),
            |_| {},
        );
    }

    fn iterate(
        &mut self,
        target: &'a ForStatementLeft<'a>,
        iterable: Operand,
        body: &'a Statement<'a>,
        label: Option<Name>,
    ) {
        let span = self.span(target);
        let pass = |this: &mut Self, element| {
            if let ForStatementLeft::VariableDeclaration(variables) = target {
                this.declare_lexical(variables, this.next_variable());
                for declarator in &variables.declarations {
                    this.bind_pattern(&declarator.id, element, span);
                }
            } else {
                this.assign(target.to_assignment_target(), element, span);
            }
            this.statement(body, None);
        };
        self.scoped(|this| this.for_each(label, iterable, span, pass, |_| {}));
    }
}
