//! The values of literals.

use std::borrow::Cow;
use std::str::Chars;

use sluice_ir::Operand;

use super::grammar::Kind;
use super::syntax::Node;
use crate::spelling::integer;

/// The value of a literal other than a float. A rune is text, since it stands for a character.
pub fn literal(node: Node<'_>) -> Option<Operand> {
    Some(match node.kind() {
        Kind::String | Kind::Rune => Operand::text(&*text(node)),
        Kind::Integer => integer(node.text()).map_or(Operand::Unknown, Operand::integer),
        Kind::True => Operand::boolean(true),
        Kind::False => Operand::boolean(false),
        Kind::Nil => Operand::NULL,
        _ => return None,
    })
}

pub fn between_quotes(node: Node<'_>) -> &str {
    node.text().get(1..node.text().len().saturating_sub(1)).unwrap_or_default()
}

pub fn text(node: Node<'_>) -> Cow<'_, str> {
    let source = between_quotes(node);
    if node.text().starts_with('`') || !source.contains('\\') {
        return Cow::Borrowed(source);
    }
    let mut rest = source.chars();
    let next = || rest.next().and_then(|c| if c == '\\' { escape(&mut rest) } else { Some(c) });
    Cow::Owned(std::iter::from_fn(next).collect())
}

/// The character that follows a backslash. Every numeric escape has a fixed number of digits.
fn escape(rest: &mut Chars<'_>) -> Option<char> {
    let whole = rest.as_str();
    let (radix, digits) = match rest.next()? {
        '0'..='7' => (8, 0..3),
        'x' => (16, 1..3),
        'u' => (16, 1..5),
        'U' => (16, 1..9),
        letter => {
            let control = "abtnvfr".find(letter).map(|index| char::from(7 + index as u8));
            return control.or(Some(letter));
        }
    };
    *rest = whole.get(digits.end..).unwrap_or_default().chars();
    let code = whole.get(digits).and_then(|digits| u32::from_str_radix(digits, radix).ok());
    Some(code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER))
}
