//! `switch` on values and on types, and `select`.

use sluice_ir::{BinaryOp, Name, Op, Operand};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::syntax::Node;
use crate::builder::Label;
use crate::control::Lowering;

impl<'t> Lowerer<'t> {
    /// Every test comes before the first body, so that `fallthrough` only has to go on.
    pub fn switch(&mut self, node: Node<'t>, label: Option<Name>) {
        self.statement_at(node, Role::Init);
        let subject = node.get(Role::Value).map(|value| self.expression(value));
        let clauses = node.members().filter(|child| child.role() == Role::Other);
        let cases: Vec<(Node<'t>, Label)> = clauses.map(|it| (it, self.builder.label())).collect();
        for &(case, body) in &cases {
            self.test_case(case, subject, body);
        }
        self.breakable(label, false, |this| {
            match cases.iter().find(|(case, _)| case.kind() == Kind::Default) {
                Some(&(_, default)) => this.builder.jump(default),
                // `select` waits until one of its cases can run.
                None => match cases.last().filter(|(case, _)| case.kind() == Kind::SelectCase) {
                    Some(&(_, last)) => this.builder.jump(last),
                    None => this.builder.break_to(None),
                },
            }
            for &(case, body) in &cases {
                this.builder.place(body);
                this.scoped(|this| this.case_body(node, case, subject));
            }
        });
    }

    /// Jumps to `body` if the case matches.
    fn test_case(&mut self, case: Node<'t>, subject: Option<Operand>, body: Label) {
        if case.kind() == Kind::Default {
            return;
        }
        if case.kind() != Kind::Case {
            return self.builder.go_on_unless(Operand::Unknown, body);
        }
        for value in case.items(Role::Value) {
            let (next, span) = (self.builder.label(), value.span());
            match subject {
                Some(subject) if value.kind() == Kind::Nil => {
                    let is_set = self.is_set(subject, span);
                    self.builder.branch(is_set, next, body);
                }
                Some(subject) => {
                    let value = self.expression(value);
                    let test = self.builder.emit(Op::Binary(BinaryOp::Equal, subject, value), span);
                    self.builder.branch(test, body, next);
                }
                None => self.condition(value, body, next),
            }
            self.builder.place(next);
        }
    }

    fn case_body(&mut self, switch: Node<'t>, case: Node<'t>, subject: Option<Operand>) {
        if let Some((alias, mut value)) = switch.items(Role::Alias).next().zip(subject) {
            let mut types = case.all(Role::Type);
            if let (Some(only), None) = (types.next(), types.next()) {
                value = self.converted(value, only, alias.span());
            }
            self.assign(alias, value, true, alias.span());
        }
        self.statement_at(case, Role::Communication);
        let mut falls_through = false;
        for list in case.children().filter(|child| child.role() == Role::Other) {
            falls_through = list.find(Kind::Fallthrough).is_some();
            self.statement(list);
        }
        if !falls_through {
            self.builder.break_to(None);
        }
    }
}
