//! Loops, and the `break` and `continue` that leave them.

use sluice_ir::{Entry, Name, Op, Operand};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::syntax::Node;
use crate::control::Lowering;

#[derive(Clone, Copy)]
enum Rewrite<'t> {
    /// `foreach ($array as &$value)`.
    InPlace,
    /// `foreach ($array as $key => $value) $array[$key] = …`.
    By(Node<'t>),
}

impl<'t> Lowerer<'t> {
    /// Runs `lower` inside a loop or `switch`, giving it the name that `break N` will use.
    pub fn breakable_level(&mut self, is_loop: bool, lower: impl FnOnce(&mut Self, Option<Name>)) {
        let name = level_name(self.scope.breakables.len());
        self.scope.breakables.push(is_loop);
        lower(self, name);
        self.scope.breakables.pop();
    }

    pub fn leave(&mut self, node: Node<'t>) -> Option<()> {
        let levels = node.first().and_then(|levels| levels.text().parse().ok()).unwrap_or(1);
        let level = self.scope.breakables.len().checked_sub(levels)?;
        // In a `switch`, `continue` is `break`.
        if *self.scope.breakables.get(level)? && node.kind() == Kind::Continue {
            self.builder.continue_to(level_name(level));
        } else {
            self.builder.break_to(level_name(level));
        }
        Some(())
    }

    /// `while`, `do` and `for`.
    pub fn conditional_loop(&mut self, node: Node<'t>) {
        let tests_last = node.kind() == Kind::Do;
        let test = |this: &mut Self, done| {
            node.all(Role::Condition).for_each(|condition| this.require(condition, done));
        };
        node.all(Role::Init).for_each(|init| self.effect(init));
        let head = |this: &mut Self, done| {
            if !tests_last {
                test(this, done);
            }
        };
        let tail = |this: &mut Self, done| {
            node.all(Role::Update).for_each(|update| this.effect(update));
            if tests_last {
                test(this, done);
            }
        };
        self.breakable_level(true, |this, name| {
            this.repeat(name, head, |this| this.body(node), tail, |_| {});
        });
    }

    pub fn for_each_loop(&mut self, node: Node<'t>) -> Option<()> {
        let (array, target) = (node.first()?, node.children().nth(1)?);
        let (key, value) =
            if target.kind() == Kind::Pair { target.key_and_value()? } else { (None, target) };
        let (iterable, span) = (self.expression(array), target.span());
        let rewrite = self.rewritten_element(node, array, key, value);
        let rewritten = self.builder.temporary();
        let body = |this: &mut Self, element| {
            this.scope.is_binding_element = true;
            if let Some(key) = key {
                let keys = this.builder.emit(Op::Keys(iterable), span);
                let any = this.builder.emit(Op::Element(keys), span);
                this.assign(key, any, span);
            }
            this.assign(value, element, span);
            this.scope.is_binding_element = false;
            match rewrite {
                Some(Rewrite::By(source)) => {
                    let element = this.expression(source);
                    this.builder.write(rewritten, element, span);
                }
                Some(Rewrite::InPlace) => {
                    this.body(node);
                    let element = this.expression(value);
                    this.builder.write(rewritten, element, span);
                }
                None => this.body(node),
            }
        };
        self.branching(|this| {
            this.breakable_level(true, |this, name| {
                this.for_each(name, iterable, span, body, |_| {})
            });
        });
        if rewrite.is_some() {
            let keys = self.builder.emit(Op::Keys(iterable), span);
            let key = if key.is_some() { keys } else { Operand::Unknown };
            let entry = Entry::Pair(key, self.builder.read(rewritten, span));
            let replacement = self.builder.emit(Op::Map([entry].into()), span);
            self.assign(array, replacement, span);
        }
        Some(())
    }

    /// How a loop replaces every element of its array, as one that escapes them all does.
    fn rewritten_element(
        &self,
        node: Node<'t>,
        array: Node<'t>,
        key: Option<Node<'t>>,
        value: Node<'t>,
    ) -> Option<Rewrite<'t>> {
        if value.kind() == Kind::ByReference {
            let usage = self.scope.usage(value.variable()?);
            let is_assigned = usage.value.is_some() || usage.is_extended;
            let body = node.get(Role::Body)?.text();
            let may_skip = body.contains("continue") || body.contains("break");
            return (is_assigned && !may_skip).then_some(Rewrite::InPlace);
        }
        let mut body = node.get(Role::Body)?;
        if let (Kind::Block, Some((None, only))) = (body.kind(), body.key_and_value()) {
            body = only;
        }
        let assignment =
            body.find(Kind::Assignment).filter(|_| body.kind() == Kind::ExpressionStatement)?;
        let (written, index) = assignment.find(Kind::Subscript)?.key_and_value()?;
        let is_element = assignment.first()?.kind() == Kind::Subscript
            && written?.text() == array.text()
            && index.text() == key?.text();
        assignment.get(Role::Right).filter(|_| is_element).map(Rewrite::By)
    }
}

fn level_name(level: usize) -> Option<Name> {
    Some(level.to_string().into())
}
