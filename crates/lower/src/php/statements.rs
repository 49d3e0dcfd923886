//! Statements other than loops.

use sluice_ir::{BinaryOp, FunctionId, Name, Op, Operand, Span};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::literals::{is_identifier, plain_text};
use super::output::Context;
use super::syntax::Node;
use super::variables::Binding;
use crate::builder::Label;
use crate::control::Lowering;

impl<'t> Lowerer<'t> {
    pub fn statement(&mut self, node: Node<'t>) {
        self.nested(|this| this.complete_statement(node));
    }

    pub fn statements(&mut self, parent: Node<'t>) {
        parent.children().for_each(|child| self.statement(child));
    }

    /// Records a statement, or the header of one with a body, for suppressions to cover.
    pub fn note_statement(&mut self, node: Node<'t>) {
        if !matches!(node.kind(), Kind::Block | Kind::Error | Kind::Text | Kind::OpeningTag) {
            let Span { start, end } = node.span();
            let end = node.get(Role::Body).map_or(end, |body| body.span().start);
            // A template's unclosed blocks are closed beyond its end.
            let [start, end] = [start, end].map(|at| at.min(self.text.len() as u32));
            self.builder.module.statements.push(Span::new(start, end));
        }
    }

    /// `None` if a syntax error took a part of it.
    fn complete_statement(&mut self, node: Node<'t>) -> Option<()> {
        let span = node.span();
        let is_printed = self.read_markup_before(node);
        self.note_statement(node);
        match node.kind() {
            Kind::OpeningTag | Kind::Empty | Kind::Directive => {}
            // A script for the command line prints no page.
            Kind::Text if node.text().starts_with("#!") => {
                self.scope.page.context = Context::NoPage
            }
            Kind::Text => self.scope.page.context = self.scope.page.context.after(node.text()),
            Kind::Block | Kind::Error | Kind::Declare => self.statements(node),
            Kind::Namespace => self.enter_namespace(node),
            Kind::Use => self.use_names(node),
            Kind::Function | Kind::Class | Kind::Enum | Kind::Constants => {
                self.scope.page.skip_to(span.end);
                self.hoist(node);
            }
            Kind::ExpressionStatement if self.is_blade() => {
                let value = node.first()?;
                self.blade_statement(value).unwrap_or_else(|| self.effect(value));
            }
            Kind::ExpressionStatement if !is_printed => self.effect(node.first()?),
            Kind::Echo | Kind::ExpressionStatement => {
                sequence(node.first()?).into_iter().for_each(|value| self.echo(value));
            }
            Kind::Exit => _ = self.exit(node.first(), span),
            Kind::If => self.branching(|this| this.if_ladder(node)),
            Kind::Switch => self.branching(|this| this.switch(node))?,
            Kind::While | Kind::Do | Kind::For => {
                self.branching(|this| this.conditional_loop(node))
            }
            Kind::ForEach => self.for_each_loop(node)?,
            Kind::Try => self.branching(|this| this.try_statement(node)),
            Kind::Break | Kind::Continue => self.leave(node)?,
            Kind::Return => self.return_statement(node),
            Kind::Goto => self.builder.jump_to_named(node.first()?.name()),
            Kind::Label => self.builder.place_named(node.first()?.name()),
            Kind::Global => {
                for name in node.children().filter_map(Node::variable) {
                    let global = self.global(name);
                    self.scope.bind(name, global);
                }
            }
            Kind::Statics => node.children().for_each(|each| _ = self.static_variable(each)),
            Kind::Unset => node.children().for_each(|target| self.unset(target)),
            // Error recovery leaves these where a statement should be.
            Kind::Method => _ = self.closure(node),
            _ => self.effect(node),
        }
        Some(())
    }

    pub fn effect(&mut self, node: Node<'t>) {
        let result = self.expression(node);
        if matches!(node.kind(), Kind::Call | Kind::MethodCall | Kind::StaticCall) {
            self.builder.discard(result);
            self.note_checked_key(node);
        }
    }

    /// A procedure that is given a request's array and the name of one entry is there to refuse a
    /// bad value, though how is seldom plain enough to follow.
    fn note_checked_key(&mut self, call: Node<'t>) -> Option<()> {
        let is_request = |name: &&str| matches!(*name, "_GET" | "_POST" | "_REQUEST" | "_COOKIE");
        let array = call.arguments().take(2).filter_map(Node::variable).find(is_request)?;
        let key = call.arguments().take(2).find_map(plain_text).filter(|key| is_identifier(key))?;
        let array = self.read_variable(array, call.span());
        let value = self.builder.field(array, Name::from(&key), call.span());
        self.effect_of("php:checked", &[value], call.span());
        Some(())
    }

    pub fn body(&mut self, node: Node<'t>) {
        node.all(Role::Body).for_each(|part| self.statement(part));
    }

    /// Lowers code that may not run. A content type that it declares ends with it.
    pub fn branching<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.scope.page.context;
        self.scope.branches += 1;
        let result = lower(self);
        self.scope.branches -= 1;
        if self.scope.page.context == Context::NoPage {
            self.scope.page.context = before;
        }
        result
    }

    /// Lowers `if … elseif … else if …` without recursion.
    fn if_ladder(&mut self, node: Node<'t>) {
        let end = self.builder.label();
        let (mut clauses, mut type_tests) = (vec![node], Vec::new());
        while let Some(clause) = clauses.pop() {
            let later = clauses.len();
            clauses.extend(clause.all(Role::Alternative));
            clauses[later..].reverse();
            let condition = clause.get(Role::Condition);
            if let (None, Some(inner)) = (condition, clause.find(Kind::If)) {
                clauses.push(inner);
                continue;
            }
            let otherwise = self.builder.label();
            self.note_statement(clause);
            if let Some(is_filled) = condition.and_then(|condition| self.filled_test(condition)) {
                self.builder.go_on_if(is_filled, otherwise);
            } else if let Some(condition) = condition {
                self.require(condition, otherwise);
            }
            match condition.map(Node::without_parentheses) {
                Some(test) if test.is_call_of("is_array") || test.is_call_of("is_string") => {
                    type_tests.push(test)
                }
                Some(_) => {}
                None => self.note_scalar(&type_tests),
            }
            self.branching(|this| this.body(clause));
            self.builder.jump(end);
            if condition.is_some() {
                self.builder.place(otherwise);
            }
        }
        self.builder.place(end);
    }

    /// The value that a `switch` or `match` compares its cases with; `None` for `true`.
    pub fn subject(&mut self, condition: Node<'t>) -> Option<Operand> {
        Some(self.expression(condition)).filter(|&subject| subject != Operand::boolean(true))
    }

    /// Goes to `matched` if the case fits the subject, and on if not.
    pub fn test_case(&mut self, subject: Option<Operand>, case: Node<'t>, matched: Label) {
        let next = self.builder.label();
        match subject {
            None => self.condition(case, matched, next),
            Some(subject) => {
                let value = self.expression(case);
                let test =
                    self.builder.emit(Op::Binary(BinaryOp::Equal, subject, value), case.span());
                self.builder.branch(test, matched, next);
            }
        }
        self.builder.place(next);
    }

    fn switch(&mut self, node: Node<'t>) -> Option<()> {
        let subject = self.subject(node.get(Role::Condition)?);
        let cases: Vec<_> = node.items(Role::Body).map(|it| (it, self.builder.label())).collect();
        let end = self.builder.label();
        let mut default = end;
        for &(case, label) in &cases {
            match case.get(Role::Value) {
                Some(value) => self.test_case(subject, value, label),
                None => default = label,
            }
        }
        self.builder.jump(default);
        let bodies = |this: &mut Self| {
            for (case, label) in cases {
                this.builder.place(label);
                this.branching(|this| {
                    for statement in case.children().filter(|part| part.role() != Role::Value) {
                        this.statement(statement);
                    }
                });
            }
        };
        self.breakable_level(false, |this, name| this.breakable(name, false, bodies));
        self.builder.place(end);
        Some(())
    }

    fn try_statement(&mut self, node: Node<'t>) {
        let clauses: Vec<Node<'t>> = node.all_of(Kind::Catch).collect();
        let catch = |this: &mut Self, index: usize, exception| {
            let clause = clauses[index];
            if let Some(name) = clause.get(Role::Name) {
                this.assign(name, exception, name.span());
            }
            this.body(clause);
        };
        let guarded = |this: &mut Self| {
            this.try_catch(node.span(), |this| this.body(node), |_| {}, clauses.len(), catch);
        };
        match node.find(Kind::Finally) {
            Some(cleanup) => self.try_finally(node.span(), guarded, |this| this.body(cleanup)),
            None => guarded(self),
        }
    }

    fn return_statement(&mut self, node: Node<'t>) {
        let value = node.first().map_or(Operand::NULL, |value| self.expression(value));
        self.give_result(value, node.span());
    }

    pub fn give_result(&mut self, value: Operand, span: Span) {
        if let Some((end, result)) = self.scope.script_end {
            self.builder.write(result, value, span);
            return self.builder.jump(end);
        }
        let value = self.declared_as(value, self.scope.result_type, span);
        self.builder.return_value(value, span);
    }

    /// `static $name = first`, which keeps its value between calls.
    fn static_variable(&mut self, node: Node<'t>) -> Option<()> {
        let name = node.get(Role::Name)?.variable()?;
        let variable = self.builder.new_variable(name.into(), FunctionId::TOP_LEVEL);
        self.scope.bind(name, Binding::Variable(variable));
        let first = self.expression(node.get(Role::Value)?);
        let kept = self.builder.read(variable, node.span());
        let value = self.builder.emit(Op::Either(kept, first), node.span());
        self.builder.write(variable, value, node.span());
        Some(())
    }
}

/// The expressions of `a, b, c`.
pub fn sequence(mut node: Node<'_>) -> Vec<Node<'_>> {
    let mut items = Vec::new();
    while let (Kind::Sequence, Some((Some(first), rest))) = (node.kind(), node.key_and_value()) {
        items.push(first);
        node = rest;
    }
    items.push(node);
    items
}
