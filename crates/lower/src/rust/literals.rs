//! The values of literals, and the parts of format strings.

use std::borrow::Cow;
use std::str::Chars;

use sluice_ir::Operand;

use super::grammar::{Kind, Node};
use crate::spelling;

/// The value of a literal other than a float.
pub fn literal(node: Node<'_>) -> Option<Operand> {
    Some(match node.kind() {
        Kind::String => Operand::text(&*unquote(node.text())),
        Kind::Integer => integer(node.text()).map_or(Operand::Unknown, Operand::integer),
        Kind::Boolean => Operand::boolean(node.text() == "true"),
        _ => return None,
    })
}

/// The text of a string, byte string or character, raw or not.
pub fn unquote(source: &str) -> Cow<'_, str> {
    let quoted = source.trim_start_matches(['b', 'c', 'r']);
    let is_raw = source[..source.len() - quoted.len()].contains('r');
    let quoted = quoted.trim_matches('#');
    let inside = quoted.get(1..quoted.len().saturating_sub(1)).unwrap_or_default();
    if is_raw || !inside.contains('\\') {
        return Cow::Borrowed(inside);
    }
    let mut text = String::with_capacity(inside.len());
    let mut rest = inside.chars();
    while let Some(character) = rest.next() {
        text.extend(if character == '\\' { escape(&mut rest) } else { Some(character) });
    }
    Cow::Owned(text)
}

/// The character that follows a backslash; none for a line continuation.
fn escape(rest: &mut Chars<'_>) -> Option<char> {
    let digits: String = match rest.next()? {
        'x' => rest.take(2).collect(),
        'u' => rest.skip(1).take_while(|&digit| digit != '}').collect(),
        '\n' | '\r' => {
            *rest = rest.as_str().trim_start().chars();
            return None;
        }
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        '0' => return Some('\0'),
        other => return Some(other),
    };
    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)
}

/// A leading zero does not make a number octal.
fn integer(source: &str) -> Option<i64> {
    let digits = source.split(['i', 'u']).next()?.replace('_', "");
    digits.parse().ok().or_else(|| spelling::integer(&digits))
}

#[derive(Debug, PartialEq, Eq)]
pub enum Piece<'a> {
    Literal(&'a str),
    /// `argument` is a name or a position, or empty for the next one.
    Hole {
        argument: &'a str,
        is_numeric: bool,
    },
}

pub fn format_pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        let (piece, length) = match rest.find(['{', '}']) {
            None if rest.is_empty() => return None,
            None => (Piece::Literal(rest), rest.len()),
            Some(0) if rest.starts_with("{{") || rest.starts_with("}}") => {
                (Piece::Literal(&rest[..1]), 2)
            }
            Some(0) => match rest[1..].find('}').filter(|_| rest.starts_with('{')) {
                Some(length) => {
                    let inside = &rest[1..=length];
                    let (argument, style) = inside.split_once(':').unwrap_or((inside, ""));
                    let is_numeric = style.ends_with(['x', 'X', 'o', 'b', 'e', 'E', 'p']);
                    (Piece::Hole { argument: argument.trim(), is_numeric }, length + 2)
                }
                None => (Piece::Literal(rest), rest.len()),
            },
            Some(start) => (Piece::Literal(&rest[..start]), start),
        };
        rest = &rest[length..];
        Some(piece)
    })
}
