//! Numbers, characters and strings.

use sluice_ir::{Constant, Operand};

use super::grammar::{Kind, Node};
use crate::spelling;

pub fn literal(node: Node<'_>) -> Option<Operand> {
    Some(match node.kind() {
        Kind::Number => integer(node.text()).map_or(Operand::Unknown, Operand::integer),
        Kind::String => Operand::text(string(node.text())),
        Kind::Character => match string(node.text()).as_str() {
            "\0" => Operand::integer(0),
            character => Operand::text(character),
        },
        Kind::True => Operand::boolean(true),
        Kind::False => Operand::boolean(false),
        Kind::Null => Operand::NULL,
        _ => return None,
    })
}

/// Whether it is the literal for a false number, character, boolean or pointer.
pub fn is_zero(node: Node<'_>) -> bool {
    let node = node.uncast();
    node.kind() != Kind::String
        && matches!(
            literal(node),
            Some(Operand::Constant(
                Constant::Integer(0) | Constant::Boolean(false) | Constant::Null
            ))
        )
}

/// The value of a macro of the standard headers, where that matters and is much the same everywhere.
pub fn standard_constant(name: &str) -> Option<Operand> {
    Some(match name {
        "EXIT_SUCCESS" | "STDIN_FILENO" => Operand::integer(0),
        "EXIT_FAILURE" => Operand::integer(1),
        "MAX_PATH" => Operand::integer(260),
        "PATH_MAX" | "MAXPATHLEN" => Operand::integer(4096),
        "npos" => Operand::integer(-1),
        _ => return None,
    })
}

pub fn integer(text: &str) -> Option<i64> {
    spelling::integer(text.trim_end_matches(['u', 'U', 'l', 'L']))
}

fn string(text: &str) -> String {
    let (prefix, quoted) = text.split_at(text.find(['"', '\'']).unwrap_or(0));
    let inside = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    if prefix.ends_with('R') {
        let delimited = inside.split_once('(').and_then(|(_, rest)| rest.rsplit_once(')'));
        return delimited.map_or(inside, |(content, _)| content).to_owned();
    }
    let (mut out, mut rest) = (String::with_capacity(inside.len()), inside);
    while let Some((before, escape)) = rest.split_once('\\') {
        let (character, length) = unescape(escape);
        out.push_str(before);
        out.extend(character);
        rest = &escape[length..];
    }
    out + rest
}

/// The character that the text after a backslash stands for, and how much of the text says so.
fn unescape(text: &str) -> (Option<char>, usize) {
    let coded = |start: usize, most: usize, radix: u32| {
        let count = text[start..].chars().take(most).take_while(|it| it.is_digit(radix)).count();
        let code = u32::from_str_radix(&text[start..start + count], radix).ok();
        (code.and_then(char::from_u32), start + count)
    };
    match text.chars().next() {
        None => (None, 0),
        Some('0'..='7') => coded(0, 3, 8),
        Some('x') => coded(1, 2, 16),
        Some('u') => coded(1, 4, 16),
        Some('U') => coded(1, 8, 16),
        Some('\n') => (None, 1),
        Some('\r') => (None, 1 + usize::from(text.starts_with("\r\n"))),
        Some('n') => (Some('\n'), 1),
        Some('r') => (Some('\r'), 1),
        Some('t') => (Some('\t'), 1),
        Some(other) => (Some(other), other.len_utf8()),
    }
}
