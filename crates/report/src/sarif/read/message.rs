//! Turns a SARIF message, with its placeholders, links and escapes, into plain text.

use serde_json::Value;

use super::{items, text};

/// No label or placeholder is longer, which keeps the search for its end short.
const LONGEST_MARKUP: usize = 300;
/// Several times what any report shows.
const LONGEST_TEXT: usize = 4096;

/// The start of a text that any number of results may share. It ends with a whole word, since a
/// part of a secret would not be masked.
pub fn bounded(text: &str) -> &str {
    match text.split_at(text.floor_char_boundary(LONGEST_TEXT)) {
        (whole, "") => whole,
        (start, _) => start.trim_end_matches(|it: char| !it.is_whitespace()),
    }
}

/// A message may be only the id of one that its rule holds.
pub(super) fn plain(message: &Value, rule: &Value) -> String {
    let shared = &rule["messageStrings"][text(&message["id"])]["text"];
    let mut rest =
        bounded(message["text"].as_str().or(shared.as_str()).unwrap_or(text(&message["markdown"])));
    let mut plain = String::with_capacity(rest.len());
    while let Some(at) = rest.find(['\\', '{', '}', '[']).filter(|_| plain.len() < LONGEST_TEXT) {
        plain.push_str(&rest[..at]);
        rest = &rest[at..];
        let near = &rest[..rest.floor_char_boundary(LONGEST_MARKUP)];
        let (shown, length) = match near.as_bytes() {
            [b'\\', b'\\' | b'[' | b']', ..] | [b'{', b'{', ..] | [b'}', b'}', ..] => {
                Some((&near[1..2], 2))
            }
            [b'{', ..] => argument(near, items(&message["arguments"])),
            [b'[', ..] => link(near),
            _ => None,
        }
        .unwrap_or((&near[..1], 1));
        plain.push_str(bounded(shown));
        rest = &rest[length..];
    }
    plain + rest
}

/// The value of `{0}` at the start of the text, and its length there.
fn argument<'a>(text: &str, arguments: &'a [Value]) -> Option<(&'a str, usize)> {
    let (number, _) = text[1..].split_once('}')?;
    Some((arguments.get(number.parse::<usize>().ok()?)?.as_str()?, number.len() + 2))
}

/// The label of `[label](1)` at the start of the text, and the link's length.
fn link(text: &str) -> Option<(&str, usize)> {
    let (label, rest) = text[1..].split_once("](").filter(|(label, _)| !label.contains('['))?;
    let (target, _) = rest.split_once(')')?;
    let is_target = target.parse::<u32>().is_ok() || target.contains("://");
    is_target.then_some((label, label.len() + target.len() + 4))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_cannot_multiply_a_message() {
        let message = json!({ "text": "{0} ".repeat(5000), "arguments": ["word ".repeat(5000)] });
        let plain = plain(&message, &Value::Null);
        assert!(plain.starts_with("word word") && plain.len() < 3 * LONGEST_TEXT);
        assert_eq!(bounded(&format!("key {}", "x".repeat(LONGEST_TEXT))), "key ");
    }
}
