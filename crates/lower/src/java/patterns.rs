//! `switch` and the patterns that it shares with `instanceof`.

use std::ops::Range;

use sluice_ir::{BinaryOp, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::syntax::Node;
use super::types::Type;
use crate::builder::Label;
use crate::control::Lowering;

/// One `case` with its code, once its tests are lowered.
struct Arm<'t> {
    node: Node<'t>,
    start: Label,
    /// The variables that its patterns declared.
    variables: Range<usize>,
}

impl<'t> Lowerer<'t> {
    pub fn switch_statement(&mut self, node: Node<'t>) {
        self.breakable(None, false, |this| this.switch(node, false));
    }

    pub fn switch_expression(&mut self, node: Node<'t>) -> Operand {
        let (result, end) = (self.builder.temporary(), self.builder.label());
        let outer = self.yield_target.replace((result, end));
        self.switch(node, true);
        self.yield_target = outer;
        self.builder.place(end);
        self.builder.read(result, node.span())
    }

    /// Ends the innermost `switch` expression with the statement's operand.
    pub fn yield_value(&mut self, statement: Node<'t>) {
        let value = self.operand(statement);
        if let Some((result, end)) = self.yield_target {
            self.builder.write(result, value, statement.span());
            self.builder.jump(end);
        }
    }

    pub fn instance_of(&mut self, node: Node<'t>) -> Option<Operand> {
        let value = self.part(node, Role::Left);
        if let Some(pattern) = node.get(Role::Pattern) {
            return self.pattern(pattern, value);
        }
        Some(self.type_test(value, node.get(Role::Right)?, node.get(Role::Name), node.span()))
    }

    /// All the tests come before all the code, so that a `default` in the middle is still ahead.
    fn switch(&mut self, node: Node<'t>, gives_value: bool) {
        let subject = self.part(node, Role::Condition);
        let end = self.builder.label();
        let mut otherwise = end;
        let mut arms = Vec::new();
        for node in node.items(Role::Body) {
            let (start, first) = (self.builder.label(), self.builder.module.variables.len());
            for label in node.all_of(Kind::SwitchLabel) {
                if label.children().last().is_none_or(|last| last.text() == "default") {
                    otherwise = start;
                } else {
                    self.scoped(|this| this.case(label, subject, start));
                }
            }
            arms.push(Arm { node, start, variables: first..self.builder.module.variables.len() });
        }
        self.builder.jump(otherwise);
        self.scoped(|this| arms.into_iter().for_each(|arm| this.arm(arm, gives_value, end)));
        self.builder.place(end);
    }

    /// Jumps to `matched` if the label accepts the subject.
    fn case(&mut self, label: Node<'t>, subject: Operand, matched: Label) {
        let guard = label.find(Kind::Guard).and_then(Node::first);
        for choice in label.children().filter(|choice| choice.kind() != Kind::Guard) {
            let test = if choice.kind() == Kind::Pattern {
                choice.first().and_then(|pattern| self.pattern(pattern, subject))
            } else {
                let equal = Op::Binary(BinaryOp::Equal, subject, self.expression(choice));
                Some(self.builder.emit(equal, choice.span()))
            };
            let (test, next) = (test.unwrap_or(Operand::Unknown), self.builder.label());
            let accepted = if guard.is_some() { self.builder.label() } else { matched };
            self.builder.branch(test, accepted, next);
            if let Some(guard) = guard {
                self.builder.place(accepted);
                self.condition(guard, matched, next);
            }
            self.builder.place(next);
        }
    }

    fn arm(&mut self, arm: Arm<'t>, gives_value: bool, end: Label) {
        self.builder.place(arm.start);
        for variable in arm.variables.map(VariableId::new) {
            let declared = self.builder.module.variable(variable);
            if declared.owner == self.builder.current_function() {
                self.builder.bind(declared.name, variable);
            }
        }
        let is_rule = arm.node.kind() == Kind::SwitchRule;
        for statement in arm.node.children().filter(|child| child.kind() != Kind::SwitchLabel) {
            if is_rule && gives_value && statement.kind() == Kind::ExpressionStatement {
                self.yield_value(statement);
            } else {
                self.statement(statement);
            }
        }
        if is_rule {
            self.builder.jump(end);
        }
    }

    /// Declares a pattern's variables, and gives whether `value` has its type.
    fn pattern(&mut self, pattern: Node<'t>, value: Operand) -> Option<Operand> {
        let (class, span) = (pattern.first()?, pattern.span());
        let Some(components) = pattern.find(Kind::RecordPatternBody) else {
            return Some(self.type_test(value, class, pattern.children().nth(1), span));
        };
        for component in components.children() {
            // Which field a position stands for is known only to the record's own file.
            let part = self.builder.emit(Op::Derived([value].into()), component.span());
            self.nested(|this| this.pattern(component, part));
        }
        Some(self.type_test(value, class, None, span))
    }

    fn type_test(
        &mut self,
        value: Operand,
        class: Node<'t>,
        variable: Option<Node<'t>>,
        span: Span,
    ) -> Operand {
        let declared = Type::new(class);
        if let Some(variable) = variable {
            let value = if declared.is_number() { self.builder.number(value, span) } else { value };
            self.local(variable.name(), Some(declared), value, span);
        }
        let class = self.class_of(declared);
        self.builder.emit(Op::Binary(BinaryOp::InstanceOf, value, class), span)
    }
}
