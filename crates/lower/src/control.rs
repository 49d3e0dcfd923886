//! The control structures that languages share, written once over any syntax tree.

use sluice_ir::{InstructionId, Name, Op, Operand, Span};

use crate::builder::{Builder, JumpTarget, Label};

/// Syntax nested deeper than this makes the file be refused.
pub const MAX_DEPTH: u32 = 2_000;

/// A `finally` block is lowered twice, so copies inside copies must stop somewhere.
const MAX_FINALLY_COPIES: u32 = 3;

/// An expression that decides control flow by itself.
pub enum Connective<E> {
    And(Vec<E>),
    Or(Vec<E>),
    Not(E),
}

/// A node whose children are told apart by what they are to it.
pub trait Parent: Sized {
    type Role;

    fn child(self, role: Self::Role) -> Option<Self>;
}

/// A front end whose expressions have the type `E`.
pub trait Lowering<E: Copy>: Sized {
    fn builder(&mut self) -> &mut Builder;

    fn expression(&mut self, expression: E) -> Operand;

    /// Takes apart `&&`, `||` and `!`, looking through parentheses.
    fn connective(&self, expression: E) -> Option<Connective<E>>;

    /// The child expression with this role, which broken code may lack.
    fn part(&mut self, node: E, role: E::Role) -> Operand
    where
        E: Parent,
    {
        node.child(role).map_or(Operand::Unknown, |part| self.expression(part))
    }

    /// Runs `lower` one level deeper. Every recursion over syntax goes through here.
    fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let builder = self.builder();
        builder.too_deep |= builder.depth >= MAX_DEPTH;
        if builder.too_deep {
            return None;
        }
        builder.depth += 1;
        let result = lower(self);
        self.builder().depth -= 1;
        Some(result)
    }

    /// Jumps to one of two labels, testing each operand of a connective on its own.
    fn condition(&mut self, condition: E, if_true: Label, if_false: Label) {
        let (operands, all) = match self.connective(condition) {
            Some(Connective::And(operands)) => (operands, true),
            Some(Connective::Or(operands)) => (operands, false),
            Some(Connective::Not(inner)) => {
                self.nested(|this| this.condition(inner, if_false, if_true));
                return;
            }
            None => return self.branch_on(condition, if_true, if_false),
        };
        for operand in operands {
            let next = self.builder().label();
            let (on_true, on_false) = if all { (next, if_false) } else { (if_true, next) };
            self.nested(|this| this.condition(operand, on_true, on_false));
            self.builder().place(next);
        }
        self.builder().jump(if all { if_true } else { if_false });
    }

    /// The same for a condition that is no connective. Some bind variables as they test.
    fn branch_on(&mut self, condition: E, if_true: Label, if_false: Label) {
        let value = self.expression(condition);
        self.builder().branch(value, if_true, if_false);
    }

    /// Goes on if `condition` holds, and jumps to `otherwise` if not.
    fn require(&mut self, condition: E, otherwise: Label) {
        let next = self.builder().label();
        self.condition(condition, next, otherwise);
        self.builder().place(next);
    }

    fn if_else(
        &mut self,
        condition: E,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        let (if_false, end) = (self.builder().label(), self.builder().label());
        self.require(condition, if_false);
        then(self);
        self.builder().jump(end);
        self.builder().place(if_false);
        otherwise(self);
        self.builder().place(end);
    }

    /// `condition ? then : otherwise`.
    fn choose(&mut self, condition: E, then: E, otherwise: E, span: Span) -> Operand {
        let result = self.builder().temporary();
        let arm = |expression| {
            move |this: &mut Self| {
                let value = this.expression(expression);
                this.builder().write(result, value, span);
            }
        };
        self.if_else(condition, arm(then), arm(otherwise));
        self.builder().read(result, span)
    }

    /// The value of `a && b && ...` (with `all`) or of `a || b || ...`.
    fn short_circuit(&mut self, operands: &[E], all: bool, span: Span) -> Operand {
        let (result, end) = (self.builder().temporary(), self.builder().label());
        for (index, &operand) in operands.iter().enumerate() {
            let value = self.expression(operand);
            let builder = self.builder();
            let (stop, next) = (builder.label(), builder.label());
            let truth = (index + 1 < operands.len()).then_some(!all);
            if truth.is_some() {
                let (if_true, if_false) = if all { (next, stop) } else { (stop, next) };
                builder.branch(value, if_true, if_false);
                builder.place(stop);
            }
            let outcome = builder.emit(Op::Outcome { value, truth }, span);
            builder.write(result, outcome, span);
            builder.jump(end);
            builder.place(next);
        }
        self.builder().place(end);
        self.builder().read(result, span)
    }

    /// A loop of any kind. `head` and `tail` run before and after each pass of `body`, and end
    /// the loop by jumping to the label they are given; `continue` goes to `tail`.
    /// `completed` runs when the loop ends without a `break`.
    fn repeat(
        &mut self,
        name: Option<Name>,
        head: impl FnOnce(&mut Self, Label),
        body: impl FnOnce(&mut Self),
        tail: impl FnOnce(&mut Self, Label),
        completed: impl FnOnce(&mut Self),
    ) {
        let [start, latch, done, end] = [(); 4].map(|()| self.builder().label());
        self.builder().place(start);
        head(self, done);
        self.builder().push_target(JumpTarget {
            name,
            on_break: end,
            on_continue: Some(latch),
            needs_name: false,
        });
        body(self);
        self.builder().pop_target();
        self.builder().place(latch);
        tail(self, done);
        self.builder().jump(start);
        self.builder().place(done);
        completed(self);
        self.builder().place(end);
    }

    /// A loop whose `body` is given each element of `iterable`.
    fn for_each(
        &mut self,
        name: Option<Name>,
        iterable: Operand,
        span: Span,
        body: impl FnOnce(&mut Self, Operand),
        completed: impl FnOnce(&mut Self),
    ) {
        let head = |this: &mut Self, done| this.builder().go_on_if(Operand::Unknown, done);
        let element = std::cell::Cell::new(None);
        let body = |this: &mut Self| {
            let value = this.builder().emit(Op::Element(iterable), span);
            element.set(if let Operand::Result(id) = value { Some(id) } else { None });
            body(this, value);
        };
        let note = |this: &mut Self, op: fn(InstructionId) -> Op| {
            if let Some(element) = element.get() {
                this.builder().emit(op(element), span);
            }
        };
        let completed = |this: &mut Self| {
            note(this, Op::EndLoop);
            completed(this);
        };
        self.repeat(name, head, body, |this, _| note(this, Op::EndPass), completed);
    }

    /// Code that `break` can leave: a `switch`, or with `needs_name` a labelled statement.
    fn breakable(&mut self, name: Option<Name>, needs_name: bool, body: impl FnOnce(&mut Self)) {
        let end = self.builder().label();
        self.builder().push_target(JumpTarget {
            name,
            on_break: end,
            on_continue: None,
            needs_name,
        });
        body(self);
        self.builder().pop_target();
        self.builder().place(end);
    }

    /// `body`, then `completed` if it did not throw. If it did, `catch` runs for any one of the
    /// `clauses`, given its index and the exception.
    fn try_catch(
        &mut self,
        span: Span,
        body: impl FnOnce(&mut Self),
        completed: impl FnOnce(&mut Self),
        clauses: usize,
        mut catch: impl FnMut(&mut Self, usize, Operand),
    ) {
        if clauses == 0 {
            body(self);
            return completed(self);
        }
        let (handler, end) = (self.builder().label(), self.builder().label());
        self.builder().push_handler(handler);
        body(self);
        self.builder().pop_handler();
        completed(self);
        self.builder().jump(end);
        self.builder().place(handler);
        let exception = self.builder().emit(Op::Caught, span);
        for index in 0..clauses {
            let (this_clause, next) = (self.builder().label(), self.builder().label());
            if index + 1 < clauses {
                self.builder().branch(Operand::Unknown, this_clause, next);
            }
            self.builder().place(this_clause);
            catch(self, index, exception);
            self.builder().jump(end);
            if index + 1 < clauses {
                self.builder().place(next);
            }
        }
        self.builder().place(end);
    }

    /// `cleanup` is lowered once for leaving `body` abruptly and once for finishing it, so
    /// that what the body proved still holds afterwards.
    fn try_finally(
        &mut self,
        span: Span,
        body: impl FnOnce(&mut Self),
        cleanup: impl Fn(&mut Self),
    ) {
        let copy = self.builder().open_finally_copies < MAX_FINALLY_COPIES;
        let counted = |this: &mut Self| {
            this.builder().open_finally_copies += 1;
            cleanup(this);
            this.builder().open_finally_copies -= 1;
        };
        self.try_catch(
            span,
            body,
            |_| {},
            1,
            |this, _, exception| {
                if copy {
                    counted(this);
                    this.builder().throw(exception);
                }
            },
        );
        counted(self);
    }
}
