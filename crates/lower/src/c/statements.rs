//! Statements.

use sluice_ir::{BinaryOp, Name, Op, Operand};

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use super::preprocess::ANY_ARM;

use crate::control::Lowering;

impl<'t> Lowerer<'t> {
    pub fn statement(&mut self, node: Node<'t>) {
        self.nested(|this| this.plain_statement(node));
    }

    pub fn statements(&mut self, parent: Node<'t>) {
        parent.children().for_each(|child| self.statement(child));
    }

    pub fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.builder.push_scope();
        let result = lower(self);
        self.builder.pop_scope();
        result
    }

    fn plain_statement(&mut self, node: Node<'t>) {
        if !matches!(
            node.kind(),
            Kind::Block | Kind::Clause | Kind::Case | Kind::Labelled | Kind::Error | Kind::If
        ) {
            self.note_statement(node);
        }
        match node.kind() {
            Kind::Block => self.scoped(|this| this.block(node)),
            Kind::Clause | Kind::Error | Kind::ExpressionStatement if !is_expression(node) => {
                self.statements(node)
            }
            Kind::Declaration | Kind::Typedef | Kind::Class | Kind::Enum => {
                self.local_declaration(node);
            }
            Kind::Using | Kind::NamespaceAlias => self.using(node),
            Kind::If => self.if_statement(node),
            Kind::Switch => self.scoped(|this| this.switch(node)),
            Kind::Case => {
                if let Some(label) = self.frame.cases.remove(&node.span().start) {
                    self.builder.place(label);
                }
                node.children()
                    .filter(|it| it.role() != Role::Value)
                    .for_each(|it| self.statement(it));
            }
            Kind::While | Kind::For | Kind::Do => self.scoped(|this| this.plain_loop(node)),
            Kind::ForRange => self.scoped(|this| this.range_loop(node)),
            Kind::Break => self.builder.break_to(None),
            Kind::Continue => self.builder.continue_to(None),
            Kind::Goto if self.is_in_macro() => self.builder.throw(Operand::Unknown),
            // A computed one may lead to any label, so the code after it is kept.
            Kind::Goto if node.text().contains('*') => {}
            Kind::Goto => self.builder.jump_to_named(label_of(node)),
            Kind::Labelled => {
                self.builder.place_named(label_of(node));
                node.children().skip(1).for_each(|inner| self.statement(inner));
            }
            Kind::Return => self.return_statement(node),
            Kind::Throw => {
                let value = node.first().map_or(Operand::Unknown, |it| self.expression(it));
                self.builder.throw(value);
            }
            Kind::Try => self.try_statement(node),
            // A nested function, or more often a macro before a block.
            Kind::Function => {
                node.get(Role::Body).into_iter().for_each(|body| self.statement(body))
            }
            _ => {
                let value = self.expression(if is_expression(node) {
                    node.first().unwrap_or(node)
                } else {
                    node
                });
                self.builder.discard(value);
            }
        }
    }

    fn block(&mut self, block: Node<'t>) {
        let outer = self.frame.objects.len();
        self.statements(block);
        for (variable, span) in self.frame.objects.split_off(outer) {
            let object = self.builder.read(variable, span);
            self.destroy(object, span);
        }
    }

    /// Runs what a statement's header declares, and gives what it tests.
    pub fn tested(&mut self, statement: Node<'t>) -> Option<Node<'t>> {
        let condition = statement.get(Role::Condition)?;
        if condition.kind() != Kind::Condition {
            return Some(condition);
        }
        condition.items(Role::Initializer).for_each(|initializer| self.statement(initializer));
        condition.get(Role::Value)
    }

    /// A chain of `else if` is followed without nesting.
    fn if_statement(&mut self, mut node: Node<'t>) {
        // What the arms of a conditional declare is visible after them.
        let is_arms =
            node.get(Role::Condition).and_then(Node::first).is_some_and(|it| it.text() == ANY_ARM);
        let arm = |this: &mut Self, arm| if is_arms { this.arm(arm) } else { this.statement(arm) };
        let end = self.builder.label();
        if !is_arms {
            self.builder.push_scope();
        }
        loop {
            self.note_statement(node);
            let otherwise = self.builder.label();
            if let Some(condition) = self.tested(node) {
                self.require(condition, otherwise);
            }
            node.get(Role::Consequence).into_iter().for_each(|then| arm(self, then));
            self.builder.jump(end);
            self.builder.place(otherwise);
            match node.items(Role::Alternative).next() {
                Some(next) if next.kind() == Kind::If => node = next,
                other => break other.into_iter().for_each(|last| arm(self, last)),
            }
        }
        if !is_arms {
            self.builder.pop_scope();
        }
        self.builder.place(end);
    }

    /// Arms that declare the same name share its variable.
    fn arm(&mut self, block: Node<'t>) {
        for statement in block.children() {
            let declared =
                (statement.kind() == Kind::Declaration).then(|| self.sole_declared(statement));
            let name = declared.and_then(|declared| declared.name);
            let earlier = name.and_then(|name| self.local(name));
            self.statement(statement);
            if let Some((earlier, name)) = earlier.zip(name) {
                let value = self.expression(name);
                self.builder.write(earlier, value, name.span());
                self.builder.bind(name.name(), earlier);
            }
        }
    }

    fn switch(&mut self, node: Node<'t>) {
        let value = self.tested(node).map_or(Operand::Unknown, |it| self.expression(it));
        let Some(body) = node.get(Role::Body) else { return };
        let (mut default, end) = (None, self.builder.label());
        for case in cases(body) {
            let label = self.builder.label();
            self.frame.cases.insert(case.span().start, label);
            let Some(constant) = case.get(Role::Value) else {
                default = Some(label);
                continue;
            };
            let constant = self.expression(constant);
            let is_equal =
                self.builder.emit(Op::Binary(BinaryOp::Equal, value, constant), case.span());
            self.builder.go_on_unless(is_equal, label);
        }
        self.builder.jump(default.unwrap_or(end));
        self.breakable(None, false, |this| this.statement(body));
        self.builder.place(end);
    }

    fn try_statement(&mut self, node: Node<'t>) {
        let clauses: Vec<Node<'t>> = node.all_of(Kind::Catch).collect();
        let body =
            |this: &mut Self| node.get(Role::Body).into_iter().for_each(|it| this.statement(it));
        self.try_catch(
            node.span(),
            body,
            |_| {},
            clauses.len(),
            |this, index, exception| {
                this.scoped(|this| {
                    if let Some(parameter) = clauses[index].items(Role::Parameters).next() {
                        let declared = this.sole_declared(parameter);
                        this.bind(&declared, exception);
                    }
                    clauses[index].get(Role::Body).into_iter().for_each(|it| this.statement(it));
                })
            },
        );
    }
}

fn label_of(statement: Node<'_>) -> Name {
    statement.get(Role::Label).map(Node::name).unwrap_or_default()
}

fn is_expression(statement: Node<'_>) -> bool {
    statement.kind() == Kind::ExpressionStatement
        && statement
            .first()
            .is_some_and(|it| !matches!(it.kind(), Kind::Declaration | Kind::ExpressionStatement))
}

/// The cases of a `switch`, which may lie in any statement of its body.
fn cases(body: Node<'_>) -> Vec<Node<'_>> {
    let (mut cases, mut pending) = (Vec::new(), vec![body]);
    while let Some(node) = pending.pop() {
        use Kind::*;
        cases.extend((node.kind() == Case).then_some(node));
        let may_hold = |it: &Node<'_>| {
            matches!(it.kind(), Case | Block | If | Clause | Labelled | Do | While | For | Error)
        };
        pending.extend(node.children().filter(may_hold));
    }
    cases.sort_by_key(|case| case.span());
    cases
}
