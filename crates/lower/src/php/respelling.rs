//! Valid syntax that the grammar refuses.

use memchr::memmem;

use super::blade::outside_strings;

/// The text with `<?xml` made plain markup, and `<?= $a, $b ?>` made one expression.
pub fn mend_tags(text: &str) -> Option<String> {
    let has = |tag: &str| memmem::find(text.as_bytes(), tag.as_bytes()).is_some();
    if !has("<?=") && !has("<?xml") {
        return None;
    }
    let mut bytes = text.as_bytes().to_vec();
    for at in memmem::find_iter(text.as_bytes(), "<?xml") {
        bytes[at + 1] = b'!';
    }
    let mut starts = memmem::find_iter(text.as_bytes(), "<?=").peekable();
    while let Some(start) = starts.next() {
        let code = &text[start..starts.peek().copied().unwrap_or(text.len())];
        let mut depth = 0;
        for (at, byte) in outside_strings(code) {
            match byte {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                b',' if depth == 0 => bytes[start + at] = b'.',
                b'?' if code[at..].starts_with("?>") => break,
                b';' => break,
                _ => {}
            }
        }
    }
    String::from_utf8(bytes).ok().filter(|mended| mended != text)
}

/// The text with `$text[0]` for the `$text{0}` of PHP 7 and earlier.
pub fn with_square_offsets(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    let is_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    for open in memchr::memchr_iter(b'{', text.as_bytes()) {
        let holder = text[..open].trim_end_matches(is_word);
        let follows_value = holder.ends_with(']')
            || (holder.len() < open && (holder.ends_with('$') || holder.ends_with("->")));
        let close = text[open + 1..].find(['{', '}', ';', '\n']).map(|length| open + 1 + length);
        if let Some(close) = close.filter(|&close| follows_value && bytes[close] == b'}') {
            (bytes[open], bytes[close]) = (b'[', b']');
        }
    }
    String::from_utf8(bytes).expect("only ASCII is replaced")
}
