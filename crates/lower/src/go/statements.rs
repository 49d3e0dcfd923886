//! Statements other than assignments, loops and switches.

use sluice_ir::{Name, Op, Operand, Span};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::syntax::Node;

use crate::control::Lowering;

impl<'t> Lowerer<'t> {
    pub fn statement(&mut self, node: Node<'t>) {
        self.nested(|this| this.labelled(node, None));
    }

    pub fn statements(&mut self, parent: Node<'t>) {
        parent.members().for_each(|child| self.statement(child));
    }

    /// The statements with this role, such as a body.
    pub fn statement_at(&mut self, node: Node<'t>, role: Role) {
        node.all(role).for_each(|part| self.statement(part));
    }

    /// Records a statement, or the header of one with a body, for suppressions to cover.
    pub fn note_statement(&mut self, node: Node<'t>) {
        let Span { start, end } = node.span();
        let body = match node.kind() {
            Kind::Block | Kind::Labeled | Kind::Error | Kind::Group | Kind::Constants => return,
            Kind::Switch => node.children().find(|child| child.role() == Role::Other),
            _ => node.get(Role::Body),
        };
        self.builder.module.statements.push(Span::new(start, body.map_or(end, |b| b.span().start)));
    }

    pub fn scoped(&mut self, lower: impl FnOnce(&mut Self)) {
        let start = self.builder.module.variables.len();
        let outer_start = std::mem::replace(&mut self.body.scope_start, start);
        self.builder.push_scope();
        lower(self);
        self.body.scope_start = outer_start;
        self.builder.pop_scope();
    }

    fn labelled(&mut self, node: Node<'t>, label: Option<Name>) {
        self.note_statement(node);
        match (node.kind(), node.first()) {
            (Kind::Block, _) => self.scoped(|this| this.statements(node)),
            (Kind::Error | Kind::Group, _) => self.statements(node),
            (Kind::ExpressionStatement, Some(expression)) => self.effect(expression),
            (Kind::Assignment, _) => self.assignment(node),
            (Kind::Update, Some(target)) => self.update(node, target),
            (Kind::Variable, _) => self.variables(node),
            (Kind::Constants, _) => self.constants(node),
            (Kind::Types, _) => self.declare_types(&node.children().collect::<Vec<_>>()),
            (Kind::Send, _) => self.send(node),
            (Kind::If, _) => self.scoped(|this| this.if_ladder(node)),
            (Kind::For, _) => self.scoped(|this| this.for_statement(node, label)),
            (Kind::Switch, _) => self.scoped(|this| this.switch(node, label)),
            (Kind::Return, _) => self.return_statement(node),
            (Kind::Defer, Some(call)) => self.defer(call),
            (Kind::Go, Some(call)) => self.go(call),
            (Kind::Break, name) => self.builder.break_to(name.map(Node::name)),
            (Kind::Continue, name) => self.builder.continue_to(name.map(Node::name)),
            (Kind::Goto, Some(name)) => self.builder.jump_to_named(name.name()),
            (Kind::Labeled, Some(name)) => self.labelled_statement(node, name),
            // Error recovery leaves these where a statement should be.
            (Kind::Function | Kind::Method, _) => self.function_declaration(node),
            _ => self.effect(node),
        }
    }

    /// An expression whose value is not used.
    pub fn effect(&mut self, node: Node<'t>) {
        let result = self.expression(node);
        if node.kind() == Kind::Call {
            self.builder.discard(result);
        }
    }

    fn labelled_statement(&mut self, node: Node<'t>, name: Node<'t>) {
        self.builder.place_named(name.name());
        for inner in node.children().skip(1) {
            self.nested(|this| this.labelled(inner, Some(name.name())));
        }
    }

    /// Lowers `if ... else if ...` without recursion.
    fn if_ladder(&mut self, mut node: Node<'t>) {
        let end = self.builder.label();
        loop {
            let (otherwise, condition) = (self.builder.label(), node.get(Role::Condition));
            self.statement_at(node, Role::Init);
            if let Some(condition) = condition {
                self.require(condition, otherwise);
            }
            let known = self.body.failed.len();
            self.body.failed.extend(condition.and_then(|condition| self.not_nil(condition)));
            self.statement_at(node, Role::Body);
            self.body.failed.truncate(known);
            self.builder.jump(end);
            self.builder.place(otherwise);
            match node.get(Role::Alternative) {
                Some(next) if next.kind() == Kind::If => node = next,
                _ => break,
            }
            self.note_statement(node);
        }
        self.statement_at(node, Role::Alternative);
        self.builder.place(end);
    }

    /// The value is a key too, for a loop over the channel that cannot tell it from a map.
    fn send(&mut self, node: Node<'t>) {
        let (channel, span) = (self.part(node, Role::Channel), node.span());
        let value = self.part(node, Role::Value);
        let key = match value {
            Operand::Result(_) => self.builder.emit(Op::Derived(Box::new([value])), span),
            _ => Operand::Unknown,
        };
        self.builder.set_field(channel, key, value, span);
        self.wake_goroutines();
    }
}
