//! The hash by which GitHub code scanning follows a line from one commit to the next.

use std::fmt;

use rustc_hash::FxHashMap;

/// GitHub's line hash covers 100 characters that are not spaces, and this many bytes hold them.
const HASHED_BYTES: usize = 1024;
const BASE: u64 = 37;
const WINDOW: usize = 100;
const END_OF_FILE: u16 = u16::MAX;
const LINE_FEED: u16 = b'\n' as u16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineHash {
    hash: u64,
    /// How many lines of the file have had this hash, this one included.
    count: u32,
}

impl fmt::Display for LineHash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{:x}:{}", self.hash, self.count)
    }
}

/// One hash for each line, as [`crate::LineIndex`] counts them.
pub fn line_hashes(text: &str) -> Vec<LineHash> {
    let mut units = Vec::with_capacity(text.len() + WINDOW);
    let mut line_starts = vec![0];
    let mut after_return = false;
    for unit in text.encode_utf16() {
        match u8::try_from(unit) {
            Ok(b' ' | b'\t') => {}
            Ok(b'\n') if after_return => {}
            Ok(b'\n' | b'\r') => {
                units.push(LINE_FEED);
                line_starts.push(units.len());
            }
            _ => units.push(unit),
        }
        after_return = unit == u16::from(b'\r');
    }
    units.push(END_OF_FILE);
    units.resize(units.len() + WINDOW, 0);

    let mut counts = FxHashMap::<u64, u32>::default();
    let hash_line = |start: usize| {
        let hash = units[start..start + WINDOW]
            .iter()
            .fold(0u64, |hash, &unit| hash.wrapping_mul(BASE).wrapping_add(unit.into()));
        let count = counts.entry(hash).or_default();
        *count += 1;
        LineHash { hash, count: *count }
    };
    line_starts.into_iter().map(hash_line).collect()
}

/// At least the text that the hash of the line at `start` is made of.
pub fn hashed_text(text: &str, start: usize) -> &str {
    &text[start..text.ceil_char_boundary(start + HASHED_BYTES)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_file_hashes_its_end_marker() {
        assert_eq!(line_hashes("")[0].to_string(), "c129715d7a2bc9a3:1");
    }

    #[test]
    fn spacing_and_line_endings_do_not_count() {
        assert_eq!(line_hashes("a = 1\r\n\tb\rc"), line_hashes("a=1\nb\nc"));
    }

    #[test]
    fn repeated_lines_are_numbered() {
        let hashes = line_hashes(&"same\n".repeat(50));
        assert_eq!(hashes[1], LineHash { count: 2, ..hashes[0] });
    }
}
