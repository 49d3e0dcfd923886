//! Errors as booleans. An error is true and nil is false, so what a validator proved on the way to
//! `return nil` reaches the caller's `if err != nil`. Only an error's maker sees its text.

use sluice_ir::{Constant, Op, Operand, Span, VariableId};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::syntax::Node;

/// The functions of `errors`, `fmt` and their like that never give nil.
const MAKERS: [&str; 5] = ["New", "Errorf", "Newf", "Error", "Wrapf"];

impl Node<'_> {
    /// Whether an expression of an error type is, by its form or its name, not nil.
    pub fn is_failure(self) -> bool {
        let node = self.operand_of("&").unwrap_or(self).without_parentheses();
        match node.kind() {
            Kind::Composite => true,
            Kind::Call => {
                let (name, has_arguments) =
                    (node.called_name(), node.items(Role::Arguments).next());
                let is_constructor = name.starts_with("New") || name.starts_with("new");
                has_arguments.is_some() && MAKERS.contains(&name)
                    || is_sentinel(name)
                    || is_constructor && name.contains("Err")
            }
            _ => is_sentinel(node.last_name()),
        }
    }
}

impl<'t> Lowerer<'t> {
    /// The variable that a condition, if it holds, shows not to be nil.
    pub fn not_nil(&self, condition: Node<'t>) -> Option<VariableId> {
        let (left, right) = condition.sides_of("!=")?;
        (right.kind() == Kind::Nil).then(|| self.variable_of(left))?
    }

    /// Whether `value` is not nil. A plain test would also find any text that it holds to be empty.
    pub fn is_set(&mut self, value: Operand, span: Span) -> Operand {
        match value {
            Operand::Constant(constant) => Operand::boolean(constant != Constant::Null),
            _ => self.builder.number(value, span),
        }
    }

    /// What a variable named as an error keeps of the value of `source`.
    pub fn stored_error(&mut self, value: Operand, source: Node<'t>, span: Span) -> Operand {
        match source.kind() {
            Kind::Nil => Operand::boolean(false),
            Kind::Call if source.is_failure() => {
                let value = self.builder.emit(Op::Derived(Box::new([value])), span);
                self.builder.emit(Op::Outcome { value, truth: Some(true) }, span)
            }
            Kind::Identifier | Kind::Selector if source.is_failure() => Operand::boolean(true),
            Kind::Call if source.called_name() != "recover" && !looks_up_error_text(source) => {
                self.builder.number(value, span)
            }
            _ => value,
        }
    }

    /// Whether a returned error is certainly one: it says so, or is or wraps one that was tested.
    pub fn returns_failure(&self, error: Node<'t>) -> bool {
        let has_failed = |node| self.variable_of(node).is_some_and(|it| self.has_failed(it));
        error.is_failure() || has_failed(error) || error.items(Role::Arguments).any(has_failed)
    }

    pub fn has_failed(&self, variable: VariableId) -> bool {
        self.body.failed.last() == Some(&variable)
    }
}

/// Whether a variable's name says that it holds an error.
pub fn is_error_name(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    matches!(stem, "err" | "er")
        || stem.ends_with("Err")
        || (stem.len() == 4 && stem.ends_with("err"))
}

/// `query.Get("error")`, which is text whatever its variable is called.
fn looks_up_error_text(call: Node<'_>) -> bool {
    let mut arguments = call.items(Role::Arguments);
    let (Some(key), None) = (arguments.next(), arguments.next()) else { return false };
    key.kind() == Kind::String
        && !key.text().contains(' ')
        && key.text().to_ascii_lowercase().contains("err")
}

/// `ErrNotFound` and `errClosed`.
fn is_sentinel(name: &str) -> bool {
    let rest = name.strip_prefix("Err").or(name.strip_prefix("err"));
    rest.is_some_and(|rest| rest.starts_with(char::is_uppercase))
}
