//! Blocks, statements, and the expressions that decide control flow.

use sluice_ir::{Name, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::attributes::{Item, items};
use super::chains::{Nature, conversion_in, method_parts};
use super::errors::binds_error;
use super::grammar::{Kind, Node, Role};
use super::items::is_item;
use super::patterns::Binding;
use super::types::Core;
use crate::builder::Label;
use crate::control::Lowering;

/// Where the value of an expression goes.
#[derive(Clone, Copy, PartialEq)]
pub enum Destination {
    Nowhere,
    Variable(VariableId),
    Return,
    /// It is the value of a macro, where `return` means something else.
    Expansion,
}

impl Lowerer<'_> {
    /// Lowers an expression so that each of its branches hands over its own value.
    pub fn deliver(&mut self, node: Node<'_>, destination: Destination) {
        self.nested(|this| match node.kind() {
            Kind::Block if let Some(name) = node.label() => {
                this.with_break_value(name, destination, |this| {
                    this.breakable(Some(name), true, |this| this.block(node, destination));
                });
            }
            Kind::Block => this.block(node, destination),
            Kind::BlockWrapper => node.children().for_each(|it| this.deliver(it, destination)),
            Kind::If => this.if_chain(node, destination),
            Kind::Match => this.match_arms(node, destination),
            Kind::Loop => {
                let name = node.label().unwrap_or_default();
                this.with_break_value(name, destination, |this| this.plain_loop(node));
                if destination == Destination::Return {
                    this.leave(Operand::Unknown, node.header());
                }
            }
            _ => {
                let value = this.expression(node);
                this.hand_over(value, destination, node.span());
            }
        });
    }

    fn hand_over(&mut self, value: Operand, destination: Destination, span: Span) {
        match destination {
            Destination::Nowhere => self.builder.discard(value),
            Destination::Variable(variable) => self.builder.write(variable, value, span),
            Destination::Return => self.leave(value, span),
            Destination::Expansion => self.builder.return_value(value, span),
        }
    }

    /// The value of a block, `if`, `match` or loop.
    pub fn delivered(&mut self, node: Node<'_>) -> Operand {
        let result = self.builder.temporary();
        self.deliver(node, Destination::Variable(result));
        self.builder.read(result, node.span())
    }

    fn block(&mut self, node: Node<'_>, destination: Destination) {
        self.scoped(|this| {
            if node.members().any(|member| is_item(member.kind())) {
                let is_wanted = |item: &Item<'_>| is_item(item.node.kind()) && !item.is_for_tests();
                this.define_items(&items(node).filter(is_wanted).collect::<Vec<_>>(), true);
            }
            let is_code = |item: &Item<'_>| !is_item(item.node.kind()) && !item.is_for_tests();
            let mut statements = items(node).filter(is_code).peekable();
            while let Some(item) = statements.next() {
                let statement = item.node;
                // Only one of several `cfg` alternatives is compiled, and any may be the last.
                let skipped = item.attribute("cfg").filter(|_| statement.kind() != Kind::Let);
                let skipped = skipped.map(|_| this.builder.label());
                skipped
                    .into_iter()
                    .for_each(|label| this.builder.go_on_if(Operand::Unknown, label));
                let is_last = statements.peek().is_none();
                match tail(statement).filter(|_| is_last || skipped.is_some()) {
                    Some(tail) => {
                        this.builder.module.statements.push(tail.header());
                        let is_final =
                            statements.peek().is_none_or(|next| next.attribute("cfg").is_some());
                        this.deliver(
                            tail,
                            if is_final { destination } else { Destination::Nowhere },
                        );
                        if skipped.is_none() {
                            return;
                        }
                    }
                    None => this.statement(statement),
                }
                skipped.into_iter().for_each(|label| this.builder.place(label));
            }
            if matches!(destination, Destination::Return | Destination::Expansion) {
                this.hand_over(
                    Operand::Unknown,
                    destination,
                    Span::new(node.span().end, node.span().end),
                );
            }
        });
    }

    pub fn statement(&mut self, node: Node<'_>) {
        let inner = if node.kind() == Kind::Statement { node.first() } else { Some(node) };
        let Some(inner) = inner else { return };
        if inner.kind() != Kind::Block {
            self.builder.module.statements.push(inner.header());
        }
        match inner.kind() {
            Kind::Let => self.let_statement(inner),
            Kind::Macro if self.local_statics(inner) => {}
            _ => self.deliver(inner, Destination::Nowhere),
        }
    }

    fn let_statement(&mut self, node: Node<'_>) {
        let (pattern, initial) = (node.get(Role::Pattern), node.get(Role::Value));
        let Some(pattern) = pattern else {
            return initial.into_iter().for_each(|it| self.deliver(it, Destination::Nowhere));
        };
        let declared = self.type_of(node, Role::Type);
        self.body.conversion =
            initial.and_then(conversion_in).map(|call| (call.span(), declared.clone()));
        let (value, nature) = match initial {
            Some(closure) if closure.kind() == Kind::Closure => {
                let closure = self.nested(|this| this.closure(closure, pattern.name()));
                (closure.unwrap_or(Operand::Unknown), Nature::Plain)
            }
            Some(initial)
                if node.is_mutable()
                    && let Some(original) = copied(initial) =>
            {
                let original = self.expression(original);
                (self.builder.call_method(original, "clone", &[], initial.span()), Nature::Plain)
            }
            Some(initial) => self.with_nature(initial),
            None => (Operand::Unknown, Nature::Plain),
        };
        let mut binding = Binding::declared(node.is_mutable(), &declared);
        binding.nature = if nature == Nature::Plain { binding.nature } else { nature };
        binding.is_text |= self.is_text(value);
        binding.span = Some(node.span());
        let value = match declared.core {
            Core::Boolean if !declared.is_optional => value,
            _ => self.typed(value, &declared, node.span()),
        };
        let Some(otherwise) = node.get(Role::Alternative) else {
            return self.bind(pattern, value, binding);
        };
        // The `else` block is lowered first, as it does not see what the pattern binds.
        let [matching, failed] = [(); 2].map(|()| self.builder.label());
        self.scoped(|this| this.test_pattern(pattern, value, Operand::Unknown, failed));
        self.builder.jump(matching);
        self.builder.place(failed);
        self.deliver(otherwise, Destination::Nowhere);
        self.builder.throw(Operand::Unknown);
        self.builder.place(matching);
        self.bind(pattern, value, binding);
    }

    /// `else if` is followed without recursion.
    fn if_chain(&mut self, node: Node<'_>, destination: Destination) {
        let end = self.builder.label();
        let mut next = Some(node);
        while let Some(node) = next.filter(|node| node.kind() == Kind::If) {
            let otherwise = self.builder.label();
            self.scoped(|this| {
                node.get(Role::Condition).into_iter().for_each(|it| this.require(it, otherwise));
                node.get(Role::Consequence)
                    .into_iter()
                    .for_each(|it| this.deliver(it, destination));
            });
            self.builder.jump(end);
            self.builder.place(otherwise);
            next = node.get(Role::Alternative).and_then(Node::first);
        }
        match next {
            Some(last) => self.deliver(last, destination),
            None => self.hand_over(Operand::Unknown, destination, node.header()),
        }
        self.builder.place(end);
    }

    fn match_arms(&mut self, node: Node<'_>, destination: Destination) {
        let patterns = node.items(Role::Body).filter_map(|arm| arm.items(Role::Pattern).next());
        let (subject, error) = self.subject(node, { patterns }.any(binds_error));
        let end = self.builder.label();
        let mut arms = node.items(Role::Body).filter(|arm| arm.kind() == Kind::MatchArm).peekable();
        while let Some(arm) = arms.next() {
            let next = self.builder.label();
            let body = arm.get(Role::Value);
            self.builder
                .module
                .statements
                .extend(body.filter(|it| it.kind() != Kind::Block).map(Node::header));
            self.scoped(|this| {
                this.arm_head(arm, subject, error, next);
                body.into_iter().for_each(|body| this.deliver(body, destination));
            });
            self.builder.jump(end);
            self.builder.place(next);
            if arms.peek().is_none() {
                // A `match` is exhaustive.
                self.builder.throw(Operand::Unknown);
            }
        }
        self.builder.place(end);
    }

    /// Goes on if the arm's pattern matches and its guard holds.
    pub fn arm_head(&mut self, arm: Node<'_>, subject: Operand, error: Operand, otherwise: Label) {
        for part in arm.items(Role::Pattern) {
            match part.role() {
                Role::Condition => self.require(part, otherwise),
                _ => self.test_pattern(part, subject, error, otherwise),
            }
        }
    }

    fn plain_loop(&mut self, node: Node<'_>) {
        self.scoped(|this| {
            let head = |this: &mut Self, done| {
                node.get(Role::Condition).into_iter().for_each(|it| this.require(it, done));
            };
            this.repeat(node.label(), head, |this| this.loop_body(node), |_, _| {}, |_| {});
        });
    }

    pub fn loop_body(&mut self, node: Node<'_>) {
        node.get(Role::Body).into_iter().for_each(|it| self.deliver(it, Destination::Nowhere));
    }

    fn with_break_value(
        &mut self,
        label: Name,
        destination: Destination,
        lower: impl FnOnce(&mut Self),
    ) {
        self.body.break_values.push((label, destination));
        lower(self);
        self.body.break_values.pop();
    }

    pub fn break_expression(&mut self, node: Node<'_>) {
        let label = node.label();
        if let Some(value) = node.children().find(|child| child.kind() != Kind::Label) {
            let target = (self.body.break_values.iter())
                .rfind(|(name, _)| label.is_none_or(|label| label == *name));
            self.deliver(value, target.map_or(Destination::Nowhere, |target| target.1));
        }
        self.builder.break_to(label);
    }

    /// The value of `then`, or of `otherwise` if `then` jumps to the label that it is given.
    pub fn either(
        &mut self,
        span: Span,
        then: impl FnOnce(&mut Self, Label) -> Operand,
        otherwise: impl FnOnce(&mut Self) -> Operand,
    ) -> Operand {
        let result = self.builder.temporary();
        let (other, end) = (self.builder.label(), self.builder.label());
        let value = then(self, other);
        self.builder.write(result, value, span);
        self.builder.jump(end);
        self.builder.place(other);
        let value = otherwise(self);
        self.builder.write(result, value, span);
        self.builder.place(end);
        self.builder.read(result, span)
    }

    /// A boolean that says whether `test` goes on or jumps, and carries what each way proves.
    pub fn passes(&mut self, span: Span, test: impl FnOnce(&mut Self, Label)) -> Operand {
        let outcome = |this: &mut Self, truth| {
            this.builder
                .emit(Op::Outcome { value: Operand::boolean(truth), truth: Some(truth) }, span)
        };
        let passed = |this: &mut Self, failed| {
            this.scoped(|this| test(this, failed));
            outcome(this, true)
        };
        self.either(span, passed, |this| outcome(this, false))
    }
}

/// The expression that a statement without a semicolon is.
fn tail(statement: Node<'_>) -> Option<Node<'_>> {
    match statement.kind() {
        Kind::Let => None,
        Kind::Statement => statement.first().filter(|_| !statement.text().ends_with(';')),
        _ => Some(statement),
    }
}

/// The original of `original.clone()`. Only a copy that is changed need be told from it.
fn copied(expression: Node<'_>) -> Option<Node<'_>> {
    let (original, name) = method_parts(expression)?;
    matches!(name.text(), "clone" | "to_owned" | "to_vec").then_some(original)
}
