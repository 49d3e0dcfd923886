//! The values of literals.

use std::borrow::Cow;
use std::iter::Peekable;
use std::str::Chars;

use sluice_ir::Operand;

use super::grammar::Kind;
use super::syntax::Node;
use crate::spelling::integer;

/// The value of a literal other than a float.
pub fn literal(node: Node<'_>) -> Option<Operand> {
    Some(match node.kind() {
        Kind::String | Kind::Character => Operand::text(&*text(node)),
        Kind::Integer => integer(node.text().trim_end_matches(['l', 'L']))
            .map_or(Operand::Unknown, Operand::integer),
        Kind::True => Operand::boolean(true),
        Kind::False => Operand::boolean(false),
        Kind::Null => Operand::NULL,
        _ => return None,
    })
}

/// The text of a string, text block or character.
pub fn text(node: Node<'_>) -> Cow<'_, str> {
    let source = node.text();
    if let Some(block) = source.strip_prefix("\"\"\"") {
        let block = without_indent(block.strip_suffix("\"\"\"").unwrap_or(block));
        return Cow::Owned(unescape(&block).into_owned());
    }
    unescape(source.get(1..source.len().saturating_sub(1)).unwrap_or_default())
}

/// Drops a text block's opening line and the margin that its lines share.
fn without_indent(block: &str) -> String {
    let lines: Vec<&str> = block.split('\n').skip(1).collect();
    let margin = (lines.iter().enumerate())
        .filter(|(index, line)| index + 1 == lines.len() || !line.trim().is_empty())
        .map(|(_, line)| line.len() - line.trim_start().len())
        .min()
        .unwrap_or(0);
    let lines = lines.iter().map(|line| line.get(margin..).unwrap_or_default().trim_end());
    lines.collect::<Vec<_>>().join("\n")
}

fn unescape(source: &str) -> Cow<'_, str> {
    if !source.contains('\\') {
        return Cow::Borrowed(source);
    }
    let mut text = String::with_capacity(source.len());
    let mut rest = source.chars().peekable();
    while let Some(character) = rest.next() {
        text.extend(if character == '\\' { escape(&mut rest) } else { Some(character) });
    }
    Cow::Owned(text)
}

/// The character that follows a backslash; none for a line continuation.
fn escape(rest: &mut Peekable<Chars<'_>>) -> Option<char> {
    if rest.peek()?.is_digit(8) {
        return Some(code_point(rest, 8, 3));
    }
    Some(match rest.next()? {
        'u' => code_point(rest, 16, 4),
        'b' => '\u{8}',
        'f' => '\u{c}',
        'n' => '\n',
        'r' => '\r',
        's' => ' ',
        't' => '\t',
        '\n' => return None,
        other => other,
    })
}

fn code_point(rest: &mut Peekable<Chars<'_>>, radix: u32, most_digits: usize) -> char {
    let digits = std::iter::from_fn(|| rest.next_if(|c| c.is_digit(radix))?.to_digit(radix));
    let value = digits.take(most_digits).fold(0, |value, digit| value * radix + digit);
    char::from_u32(value).unwrap_or(char::REPLACEMENT_CHARACTER)
}
