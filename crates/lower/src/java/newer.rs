//! Syntax that is newer than the grammar. It is shown other tokens in the same places.

use std::borrow::Cow;

use memchr::memmem;

/// A pattern is looked through this far for its end.
const MAX_PATTERN_LENGTH: usize = 400;

/// The grammar cannot read `String @Nullable ... names`, so such annotations become spaces.
pub fn without_varargs_annotations(text: &str) -> Cow<'_, str> {
    let mut plain = Cow::Borrowed(text);
    for dots in memmem::find_iter(text.as_bytes(), "...") {
        let mut before = text[..dots].trim_ascii_end();
        while let Some(rest) =
            before.trim_end_matches(|c: char| c.is_ascii_alphanumeric()).strip_suffix('@')
            && rest.ends_with([' ', '>', ']'])
        {
            let annotation = rest.len()..before.len();
            plain.to_mut().replace_range(annotation.clone(), &" ".repeat(annotation.len()));
            before = rest.trim_ascii_end();
        }
    }
    plain
}

/// The text without `import module`, with plain names in record patterns, and with `super(` and
/// `this(` as calls, which may follow other statements.
pub fn respelled(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let ends_of = |word: &'static str| {
        memmem::find_iter(text.as_bytes(), word).map(move |at| at + word.len())
    };
    for name in ends_of("import module ") {
        bytes[name - "module ".len()..name].fill(b' ');
    }
    for start in ends_of("case ").chain(ends_of("instanceof ")) {
        let length = record_pattern_length(&text.as_bytes()[start..]).unwrap_or(0);
        bytes[start..start + length]
            .iter_mut()
            .filter(|byte| **byte == b'.')
            .for_each(|dot| *dot = b'_');
    }
    for end in ends_of("super(").chain(ends_of("this(")) {
        bytes[end - 2] = b'_';
    }
    String::from_utf8(bytes).expect("only ASCII is replaced")
}

/// The length of the `a.B(...)` that the text starts with.
fn record_pattern_length(text: &[u8]) -> Option<usize> {
    let text = &text[..text.len().min(MAX_PATTERN_LENGTH)];
    let name =
        text.iter().position(|byte| !byte.is_ascii_alphanumeric() && !b"._".contains(byte))?;
    let mut depth = 0;
    let closer = text[name..].iter().position(|&byte| {
        depth += i32::from(byte == b'(') - i32::from(byte == b')');
        depth <= 0
    })?;
    (name > 0 && closer > 0).then_some(name + closer)
}
