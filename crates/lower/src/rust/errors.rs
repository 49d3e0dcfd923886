//! What errors hold. A failed `Result` is null, so that a message which quotes rejected input does
//! not taint the accepted value. The message is thrown beside it, for code that looks at it.

use sluice_ir::{Op, Operand};

use super::Lowerer;
use super::grammar::{Kind, Node, Role};
use crate::control::Lowering;

/// Whether it is `Err(...)` with a pattern that may bind a variable.
pub fn binds_error(pattern: Node<'_>) -> bool {
    pattern.kind() == Kind::VariantPattern
        && pattern.get(Role::Type).is_some_and(|name| name.text() == "Err")
        && pattern.positions().any(|inner| !inner.text().starts_with('_'))
}

impl Lowerer<'_> {
    /// `Err(error)`.
    pub fn fail_with(&mut self, error: Operand) -> Operand {
        if matches!(error, Operand::Result(_)) && !self.is_constant_variant(error) {
            let returned = self.builder.label();
            self.builder.go_on_if(Operand::Unknown, returned);
            self.builder.throw(error);
            self.builder.place(returned);
        }
        Operand::NULL
    }

    fn is_constant_variant(&self, value: Operand) -> bool {
        matches!(self.builder.definition(value), Some(Op::Typed { .. } | Op::Import { .. }))
    }

    /// The value that is matched against, and if `wants_error`, the error that it may hold.
    pub fn subject(&mut self, node: Node<'_>, wants_error: bool) -> (Operand, Operand) {
        let is_call = |it: &Node<'_>| wants_error && matches!(it.kind(), Kind::Call | Kind::Await);
        let Some(call) = node.get(Role::Value).filter(is_call) else {
            return (self.part(node, Role::Value), Operand::Unknown);
        };
        let span = call.span();
        let [result, error] = [(); 2].map(|()| self.builder.temporary());
        let body = |this: &mut Self| {
            let value = this.expression(call);
            this.builder.write(result, value, span);
        };
        let caught = |this: &mut Self, _, exception| {
            this.builder.write(error, exception, span);
            this.builder.write(result, Operand::NULL, span);
        };
        <Self as Lowering<Node<'_>>>::try_catch(self, span, body, |_| {}, 1, caught);
        (self.builder.read(result, span), self.builder.read(error, span))
    }
}
