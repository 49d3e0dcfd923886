//! Calls whose arguments say more about their result than their target does.

use sluice_ir::{Callee, Name, Operand};

use super::Lowerer;
use super::grammar::{Kind, Role};
use super::literals;
use super::syntax::Node;
use super::types::Type;

impl<'t> Lowerer<'t> {
    /// The result of `call`, with what its spelling says of it.
    pub fn idiom(&mut self, call: Node<'t>, result: Operand) -> Operand {
        let mut arguments = call.items(Role::Arguments);
        let given = [(); 4].map(|()| arguments.next());
        let name = call.own_name();
        let (old, new) = match given {
            // A registry, asked for a class, gives an instance of it.
            [Some(class), None, ..] | [_, Some(class), None, _]
                if class.kind() == Kind::ClassLiteral
                    && gives_instance(&name, given[1].is_none()) =>
            {
                return self.typed(result, class.first().map(Type::new), call.span());
            }
            // Whatever is given text, a character and its entity puts one for the other.
            [_, Some(old), Some(new), None] if is_text(old) && is_entity(new) => {
                (literals::text(old).into_owned(), literals::text(new).into_owned())
            }
            [Some(start), None, ..] if name == "substring" => match absent_after(start) {
                Some(absent) => (absent, String::new()),
                None => return result,
            },
            _ => return result,
        };
        let replace = Callee::Method { receiver: result, name: Name::from("replace") };
        self.builder.call(replace, &[Operand::text(&*old), Operand::text(&*new)], call.span())
    }
}

/// `File.separator` and its kin.
pub fn is_separator(node: Node<'_>) -> bool {
    let text = node.text();
    text.ends_with("File.separator") || text.ends_with("File.separatorChar")
}

fn gives_instance(method: &str, is_alone: bool) -> bool {
    (is_alone && !method.contains("Log") && !method.starts_with("create"))
        || matches!(method, "getBean" | "readValue" | "fromJson" | "parseObject")
}

fn is_text(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::String | Kind::Character)
}

fn is_entity(node: Node<'_>) -> bool {
    node.kind() == Kind::String && node.text().starts_with("\"&") && node.text().ends_with(";\"")
}

/// What the rest of a text lacks from `start` on, if that is at or after some `lastIndexOf`.
fn absent_after(start: Node<'_>) -> Option<String> {
    let is_after = start.kind() == Kind::Binary
        && start.text().strip_suffix('1').is_some_and(|rest| rest.trim_end().ends_with('+'));
    let search = if is_after { start.first()? } else { start };
    if search.kind() != Kind::Call || search.own_name() != "lastIndexOf" {
        return None;
    }
    let sought = match search.items(Role::Arguments).next()? {
        sought if is_separator(sought) => "/".into(),
        sought if is_text(sought) => literals::text(sought).into_owned(),
        _ => return None,
    };
    if is_after { Some(sought) } else { Some(sought.repeat(2)) }
}
