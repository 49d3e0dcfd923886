//! Byte offsets to lines and columns, at a cost that does not grow with the length of a line.

use std::ops::Range;

use crate::{Excerpt, Likeness, Location, Position, ReportPath};

/// The distance in bytes between stored character counts.
const STRIDE: usize = 128;
/// How many bytes of a line an excerpt keeps before and after the start of its location.
const EXCERPT_BEFORE: usize = 100;
const EXCERPT_AFTER: usize = 160;

/// What a tool counts in a column number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ColumnUnit {
    Bytes,
    Characters,
    #[default]
    Utf16,
}

/// LF, CRLF and a lone CR each end a line.
pub struct LineIndex<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// The width of the text before each multiple of [`STRIDE`]; empty if it is all ASCII.
    widths: Vec<Width>,
}

#[derive(Clone, Copy, Default)]
struct Width {
    characters: u32,
    utf16_units: u32,
}

impl Width {
    /// Counts each character at its first byte, so `bytes` may split one.
    fn after(mut self, bytes: &[u8]) -> Self {
        for &byte in bytes {
            let starts_character = u32::from(byte & 0xC0 != 0x80);
            self.characters += starts_character;
            self.utf16_units += starts_character + u32::from(byte >= 0xF0);
        }
        self
    }
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let line_starts = std::iter::once(0).chain(ends.map(|at| at + 1)).collect();
        let mut widths = Vec::new();
        if !text.is_ascii() {
            widths.push(Width::default());
            for (index, chunk) in bytes.chunks_exact(STRIDE).enumerate() {
                widths.push(widths[index].after(chunk));
            }
        }
        Self { text, line_starts, widths }
    }

    /// An offset past the end of the text, or inside a character, is moved back.
    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.line_number(offset);
        let (start, here) = (self.width(self.line_starts[line - 1]), self.width(offset));
        Position {
            line: line as u32,
            column: here.characters - start.characters + 1,
            utf16_column: here.utf16_units - start.utf16_units + 1,
        }
    }

    /// The bytes of the line that holds `offset`, without its ending.
    pub fn line_around(&self, offset: usize) -> Range<usize> {
        let line = self.line_number(offset);
        let start = self.line_starts[line - 1];
        let end = self.line_starts.get(line).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    /// The bytes of the line with this number, without its ending.
    pub fn line(&self, number: u32) -> Option<Range<usize>> {
        Some(self.line_around(*self.line_starts.get((number as usize).checked_sub(1)?)?))
    }

    /// The offset that lies `count` units into a line, or else the line's end.
    pub fn advance(&self, line: Range<usize>, count: usize, unit: ColumnUnit) -> usize {
        let width = |offset| match unit {
            ColumnUnit::Bytes => offset,
            ColumnUnit::Characters => self.width(offset).characters as usize,
            ColumnUnit::Utf16 => self.width(offset).utf16_units as usize,
        };
        let wanted = width(line.start).saturating_add(count);
        let Range { mut start, mut end } = line;
        while start < end {
            let middle = start.midpoint(end);
            if width(middle) < wanted { start = middle + 1 } else { end = middle }
        }
        self.text.ceil_char_boundary(start)
    }

    /// The inverse of [`Self::position`], if the text has such a line.
    pub fn offset(&self, Position { line, column, .. }: Position) -> Option<usize> {
        let before = column.saturating_sub(1) as usize;
        Some(self.advance(self.line(line)?, before, ColumnUnit::Characters))
    }

    pub fn location(&self, path: ReportPath, range: Range<usize>) -> Location {
        let start = self.text.floor_char_boundary(range.start);
        let end = self.text.floor_char_boundary(range.end).max(start);
        Location {
            path,
            start: self.position(start),
            end: self.position(end),
            excerpt: self.excerpt(start..end),
            likeness: Likeness::of_text(&self.text[start..end]),
        }
    }

    fn excerpt(&self, range: Range<usize>) -> Excerpt {
        let line = self.line_around(range.start);
        let start = range.start.min(line.end);
        let from = self.text.ceil_char_boundary(start.saturating_sub(EXCERPT_BEFORE));
        let to = self.text.floor_char_boundary(start + EXCERPT_AFTER);
        let (from, to) = (from.max(line.start), to.min(line.end));
        let opening = if from > line.start { "..." } else { "" };
        let closing = if to < line.end { "..." } else { "" };
        let shifted = |offset: usize| offset.min(to) - from + opening.len();
        Excerpt {
            text: [opening, &self.text[from..to], closing].concat().into(),
            marked: shifted(start)..shifted(range.end),
        }
    }

    fn line_number(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    fn width(&self, offset: usize) -> Width {
        match self.widths.get(offset / STRIDE) {
            Some(width) => width.after(&self.text.as_bytes()[offset - offset % STRIDE..offset]),
            None => Width { characters: offset as u32, utf16_units: offset as u32 },
        }
    }
}
