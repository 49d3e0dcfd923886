//! Parses a file, working round valid syntax that the grammar lacks.

use super::grammar::{GRAMMAR, Tree};
use super::types::is_number;
use crate::Refusal;

/// An attribute is looked through this far for its end.
const MAX_ATTRIBUTE_LENGTH: usize = 400;

pub fn parse(text: &str) -> Result<Tree<'_>, Refusal> {
    Tree::parse_respelled(&GRAMMAR, text, plainer)
}

/// The same tokens in the same places, without `~` and a lone `$` in macros, macros named like
/// keywords, `&_` as a parameter's type, and attributes on fields of patterns and on expressions.
/// Literals may change too, which does no harm, as their text is read from the original.
fn plainer(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for (index, found) in text.match_indices(['~', '$', '!', '#', '_']) {
        let rest = &text[index + 1..];
        match found {
            "$" if rest
                .starts_with(|next: char| next == '(' || next == '_' || next.is_alphabetic()) => {}
            "$" | "~" => bytes[index] = b'-',
            "_" => {
                let is_pointee =
                    ["&", "&mut ", "*const ", "*mut "].iter().any(|it| text[..index].ends_with(it));
                if is_pointee && rest.starts_with([')', ',']) {
                    bytes[index] = b'x';
                }
            }
            "!" => {
                let start =
                    text[..index].trim_end_matches(|c: char| c.is_ascii_alphanumeric()).len();
                if matches!(&text[start..index], "try" | "str" | "char" | "bool")
                    || is_number(&text[start..index])
                {
                    bytes[start] = b'x';
                }
            }
            _ => {
                let length = stray_attribute(rest).map_or(0, |length| length + 1);
                bytes[index..index + length].fill(b' ');
            }
        }
    }
    String::from_utf8(bytes).unwrap_or_default()
}

/// The length of `[cfg(...)]` or a lint's attribute, unless it is on an item or statement.
fn stray_attribute(text: &str) -> Option<usize> {
    let text = &text[..text.floor_char_boundary(MAX_ATTRIBUTE_LENGTH)];
    let is_lint = text.starts_with("[allow(") || text.starts_with("[expect(");
    let length = (is_lint || text.starts_with("[cfg(")).then(|| text.find(")]"))?? + 2;
    let after = text[length..].trim_start().trim_start_matches("ref ").trim_start_matches("mut ");
    let after_name =
        after.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').trim_start();
    let is_field = after_name.starts_with([',', ':', '}', '|']) && !after_name.starts_with("::");
    (is_lint || is_field).then_some(length)
}
