//! Keeps the parser away from input that would exhaust its stack or take it too long.
//!
//! The parser recurses without a limit and backtracks without a budget. [`stack_needed`] is a
//! true bound, whatever the text. [`survey`] is a guess from a rough reading of the tokens: it
//! refuses absurd input before the parser spends memory or time on it.

use memchr::{memchr, memmem};

use crate::Refusal;
use crate::control::MAX_DEPTH;

/// The parser's stack use for each opening bracket and for any token, with room to spare.
const STACK_PER_BRACKET: usize = if cfg!(debug_assertions) { 12 << 10 } else { 4 << 10 };
const STACK_PER_TOKEN: usize = if cfg!(debug_assertions) { 2 << 10 } else { 1 << 10 };

/// How many tokens the parser may read, counting each time that it reads one again.
const BASE_WORK: u64 = 20_000_000;
const WORK_PER_BYTE: u64 = 32;

/// The most stack that parsing `text` can take.
pub fn stack_needed(text: &str) -> usize {
    let (mut brackets, mut starts, mut in_word) = (0, 0, false);
    for byte in text.bytes() {
        let is_letter = byte.is_ascii_alphabetic();
        brackets += usize::from(matches!(byte, b'(' | b'[' | b'{' | b'<'));
        // Only the first byte of a token can take the parser deeper.
        starts += usize::from(byte > b' ' && !(is_letter && in_word));
        in_word = is_letter;
    }
    brackets * STACK_PER_BRACKET + starts * STACK_PER_TOKEN
}

/// The text between two brackets.
#[derive(Clone, Copy)]
struct Group {
    /// A backtick stands for the brace that ends a hole in a template.
    closer: u8,
    /// Each `<` still open here may start type arguments, which the parser tries first.
    angles: u64,
    /// Enclosing parentheses and angles, each of which may be read once more.
    retries: u64,
    /// Enclosing attempts whose failure the parser forgets, each of which doubles the work.
    doublings: u32,
    /// It may be a destructured parameter of a function type.
    is_pattern: bool,
    has_default: bool,
}

/// Refuses text that nests too deeply, and gives the brackets that it leaves open, innermost first.
pub fn survey(text: &str, typescript: bool) -> Result<String, Refusal> {
    let bytes = text.as_bytes();
    let budget = BASE_WORK + WORK_PER_BYTE * bytes.len() as u64;
    let mut group = Group {
        closer: 0,
        angles: 0,
        retries: 1,
        doublings: 0,
        is_pattern: false,
        has_default: false,
    };
    let mut outer = Vec::new();
    let (mut position, mut previous, mut work) = (0, b';', 0u64);
    while let Some(&byte) = bytes.get(position) {
        position += 1;
        if byte <= b' ' {
            continue;
        }
        let rest = &bytes[position..];
        let mut opened = None;
        match byte {
            b'(' => opened = Some(b')'),
            b'[' => opened = Some(b']'),
            b'{' => opened = Some(b'}'),
            b')' | b']' | b'}' | b'`' => {
                let in_template = byte == b'`' || (byte == b'}' && group.closer == b'`');
                if byte != b'`' {
                    group = outer.pop().unwrap_or(group);
                }
                if in_template {
                    let (length, has_hole) = template_part(rest);
                    position += length;
                    opened = has_hole.then_some(b'`');
                }
            }
            b'"' | b'\'' => position += quoted(rest, byte),
            b'/' if matches!(rest.first(), Some(b'/' | b'*')) => {
                position += comment(rest);
                continue;
            }
            b'/' if b"(,=:[!&|?{;".contains(&previous)
                || text[..position].ends_with("return /") =>
            {
                position += quoted(rest, byte);
            }
            b'<' if typescript && rest.first() != Some(&b'=') => group.angles += 1,
            b'>' if previous != b'=' => group.angles = group.angles.saturating_sub(1),
            b';' => group.angles = 0,
            b'&' | b'|' | b'=' if previous == byte => group.angles = 0,
            b'=' => {
                group.has_default |= group.is_pattern && !matches!(rest.first(), Some(b'>' | b'='))
            }
            _ if is_word(byte) => {
                position += rest.iter().take_while(|&&next| is_word(next)).count()
            }
            _ => {}
        }
        if let Some(closer) = opened {
            outer.push(group);
            let is_computed_key =
                group.is_pattern && group.closer == b'}' && byte == b'[' && previous != b':';
            let doubles = group.angles > 0 || group.has_default || is_computed_key;
            group = Group {
                closer,
                angles: 0,
                retries: group.retries + group.angles + u64::from(byte == b'('),
                doublings: group.doublings + u32::from(doubles),
                is_pattern: typescript && previous == b'(' && byte != b'(',
                has_default: false,
            };
        }
        work += (group.retries + group.angles) << group.doublings;
        if outer.len() > MAX_DEPTH as usize {
            return Err(Refusal::TooDeep);
        }
        if work > budget {
            return Err(Refusal::TooAmbiguous);
        }
        previous = byte;
    }
    outer.push(group);
    Ok(outer[1..].iter().rev().map(|group| char::from(group.closer)).collect())
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

/// The length of a comment after its first slash.
fn comment(rest: &[u8]) -> usize {
    let end = match rest[0] {
        b'/' => memchr(b'\n', rest),
        _ => memmem::find(&rest[1..], b"*/").map(|end| end + 3),
    };
    end.unwrap_or(rest.len())
}

/// The length of a string or pattern after its opening `quote`. It is 0 if the line ends first,
/// as it does after an apostrophe in JSX text.
fn quoted(rest: &[u8], quote: u8) -> usize {
    let (mut index, mut in_class) = (0, false);
    while let Some(&byte) = rest.get(index) {
        index += 1;
        match byte {
            b'\\' => index += 1,
            b'[' | b']' if quote == b'/' => in_class = byte == b'[',
            // Skipping an unfinished pattern keeps a line of them from being read again and again.
            b'\n' => return if quote == b'/' { index } else { 0 },
            _ if byte == quote && !in_class => return index,
            _ => {}
        }
    }
    rest.len()
}

/// The length of a template's literal part, and whether a hole follows it.
fn template_part(rest: &[u8]) -> (usize, bool) {
    let mut index = 0;
    while let Some(&byte) = rest.get(index) {
        index += 1;
        match byte {
            b'\\' => index += 1,
            b'`' => return (index, false),
            b'$' if rest.get(index) == Some(&b'{') => return (index + 1, true),
            _ => {}
        }
    }
    (rest.len(), false)
}
