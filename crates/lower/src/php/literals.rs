//! Numbers, strings and regular expressions.

use std::borrow::Cow;

use sluice_ir::{Constant, Name, Operand};

use super::grammar::{Kind, Role};
use super::syntax::Node;
use crate::spelling::integer;

/// A part of a string that is written with holes or built with `.`.
pub enum Piece<'t> {
    Text(Cow<'t, str>),
    Hole(Node<'t>),
}

pub fn literal(node: Node<'_>) -> Option<Operand> {
    Some(match node.kind() {
        Kind::Null => Operand::NULL,
        Kind::Boolean => Operand::boolean(node.text().eq_ignore_ascii_case("true")),
        Kind::Integer => integer(node.text()).map_or(Operand::Unknown, Operand::integer),
        Kind::Float => Operand::Unknown,
        _ => {
            let text = plain_text(node)?;
            // A pattern may be kept in a variable or constant, far from the call that uses it.
            let is_pattern = matches!(
                text.as_bytes(),
                [b'/' | b'#' | b'~', b'^', ..] | [b'/' | b'#' | b'~', b'[', b'^', ..]
            );
            is_pattern.then(|| pattern(&text)).flatten().unwrap_or_else(|| Operand::text(&text))
        }
    })
}

/// The value of a string without holes.
pub fn plain_text(node: Node<'_>) -> Option<Cow<'_, str>> {
    match node.kind() {
        Kind::String => {
            let quoted = node.text().trim_start_matches(['b', 'B']);
            let text = quoted.get(1..quoted.len().saturating_sub(1))?;
            Some(unescape(text, |escaped| matches!(escaped, '\\' | '\'').then_some(escaped)))
        }
        Kind::Nowdoc => Some(node.get(Role::Value).map_or("", |body| body.text().trim()).into()),
        Kind::Interpolated | Kind::Heredoc => {
            let mut text = Cow::Borrowed("");
            for piece in interpolation(node) {
                let Piece::Text(piece) = piece else { return None };
                text += piece;
            }
            Some(text)
        }
        _ => None,
    }
}

/// The parts of `"a $b" . $c`. Any other expression is one hole.
pub fn pieces(node: Node<'_>) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    for operand in node.chained(|operator| operator == ".") {
        let operand = operand.without_parentheses();
        match operand.kind() {
            Kind::Interpolated | Kind::Heredoc => pieces.extend(interpolation(operand)),
            _ => pieces.push(plain_text(operand).map_or(Piece::Hole(operand), Piece::Text)),
        }
    }
    pieces
}

/// The parts of a double-quoted string, a heredoc or a command in backticks.
pub fn interpolation(node: Node<'_>) -> Vec<Piece<'_>> {
    let body = if node.kind() == Kind::Heredoc { node.get(Role::Value) } else { Some(node) };
    let mut pieces = Vec::new();
    for part in body.into_iter().flat_map(Node::children) {
        let text = match part.kind() {
            Kind::Characters => part.text().into(),
            Kind::Escape => unescape(part.text(), escaped_character),
            _ => {
                pieces.push(Piece::Hole(part));
                continue;
            }
        };
        match pieces.last_mut() {
            Some(Piece::Text(earlier)) => *earlier += text,
            _ => pieces.push(Piece::Text(text)),
        }
    }
    pieces
}

fn escaped_character(escaped: char) -> Option<char> {
    Some(match escaped {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        '\\' | '"' | '$' | '`' => escaped,
        _ => return None,
    })
}

/// A backslash before a character that has no `meaning` stays.
fn unescape(text: &str, meaning: impl Fn(char) -> Option<char>) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let (mut plain, mut characters) = (String::new(), text.chars().peekable());
    while let Some(character) = characters.next() {
        let meant = characters.peek().filter(|_| character == '\\').and_then(|&next| meaning(next));
        if meant.is_some() {
            characters.next();
        }
        plain.push(meant.unwrap_or(character));
    }
    plain.into()
}

/// A PCRE pattern such as `/^a+$/i`, without its delimiters and with its flags inline.
pub fn pattern(text: &str) -> Option<Operand> {
    let opening = text.chars().next().filter(char::is_ascii_punctuation)?;
    let closing = match opening {
        '(' => ')',
        '{' => '}',
        '[' => ']',
        '<' => '>',
        same => same,
    };
    let (body, flags) = text[1..].rsplit_once(closing)?;
    if !flags.chars().all(|flag| "imsxuADSUXJn".contains(flag)) {
        return None;
    }
    let flags: String = flags.chars().filter(|&flag| "imsx".contains(flag)).collect();
    let source = if flags.is_empty() { body.into() } else { format!("(?{flags}){body}").into() };
    Some(regular_expression(source))
}

pub fn regular_expression(source: Name) -> Operand {
    Operand::Constant(Constant::Pattern { source, global: true })
}

pub fn is_identifier(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.chars().all(|character| character.is_alphanumeric() || character == '_')
}
