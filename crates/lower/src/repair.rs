//! Edits that may remove a syntax error. They keep every other byte at its position.
//!
//! A parser notices a missing or stray bracket far from its cause, and its own recovery then
//! loses the sound code between. Layout shows the cause, and a new parse tests each guess.

use std::ops::Range;

use crate::effort::Allowance;

/// How many lines before an error are suspected, and how many blocks.
const MAX_LINES: usize = 8;
const MAX_BLOCKS: usize = 4;
const MAX_BLOCK_LINES: usize = 200;
const MAX_DROPPED_BYTES: usize = 200;

/// Repairs of one file stop after this many parses, or when they have read this many bytes.
const MAX_PARSES: usize = 400;
const MAX_PARSED_BYTES: usize = 48 << 20;
/// A parser that recovers takes far longer over broken text than one that stops.
const MAX_RECOVERING_BYTES: usize = 2 << 20;

pub struct Edit {
    /// The bytes to blank out.
    pub range: Range<usize>,
    /// What to write at the start of the range.
    pub replacement: String,
}

impl Edit {
    fn blank(range: Range<usize>) -> Self {
        Self { range, replacement: String::new() }
    }

    pub fn apply(&self, text: &str) -> String {
        let blanked = text[self.range.clone()].bytes().skip(self.replacement.len());
        let mut edited = text[..self.range.start].to_owned() + &self.replacement;
        edited.extend(blanked.map(|byte| if byte == b'\n' { '\n' } else { ' ' }));
        edited + &text[self.range.end..]
    }
}

/// How many times a file may be parsed again.
pub fn parse_budget(text: &str) -> usize {
    MAX_PARSES.min(MAX_PARSED_BYTES / text.len().max(1))
}

/// The text without its errors, if dropping a line or closing a block for each is enough.
/// `first_error` parses a text and gives the extent of its first error.
pub fn mend(
    text: &str,
    mut error: Range<usize>,
    first_error: impl Fn(&str) -> Option<Range<usize>>,
) -> Option<String> {
    let mut budget = parse_budget(text).min(MAX_RECOVERING_BYTES / text.len().max(1));
    let allowance = Allowance::new(budget * text.len());
    let mut text = text.to_owned();
    loop {
        let mut edits = unbalanced_blocks(&text, error.end);
        edits.extend(lines_up_to(&text, error.start).chain(lines_up_to(&text, error.end)));
        edits.sort_by_key(|edit| (text[edit.range.clone()].trim().len(), edit.range.start));
        edits.dedup_by_key(|edit| edit.range.clone());
        edits.splice(..0, unclosed_string(&text, error.end));
        let mut best: Option<(String, Range<usize>)> = None;
        for edit in edits {
            budget = budget.checked_sub(1).filter(|_| !allowance.is_spent())?;
            let edited = edit.apply(&text);
            let Some(next) = first_error(&edited) else { return Some(edited) };
            if next.start > best.as_ref().map_or(error.start, |(_, best)| best.start) {
                best = Some((edited, next));
            }
        }
        (text, error) = best?;
    }
}

/// Drops the line at `position`, or one of those before it, if little else goes with it.
pub fn lines_up_to(text: &str, position: usize) -> impl Iterator<Item = Edit> {
    let line = line_at(text, position);
    let is_slight = |line: &Range<usize>| {
        let code = &text[line.clone()];
        let is_header = indentation_after(text, line).is_some_and(|next| next > indentation(code));
        code.len() <= MAX_DROPPED_BYTES && code.matches(';').count() <= 1 && !is_header
    };
    let suspects = [line.clone()].into_iter().chain(lines_above(text, &line)).take(MAX_LINES);
    suspects.filter(is_slight).map(Edit::blank)
}

/// Drops the first line before `position` that leaves a string open, as all after it is misread.
fn unclosed_string(text: &str, position: usize) -> Option<Edit> {
    let is_open = |line: &str| {
        let is_doubtful =
            ["\"\"\"", "\\\"", "'", "//", "#", "* "].iter().any(|it| line.contains(it));
        line.matches('"').count() % 2 == 1 && !is_doubtful
    };
    let mut before = lines(text).take_while(|line| line.start <= position);
    before.find(|line| is_open(&text[line.clone()])).map(Edit::blank)
}

/// Mends the braces that indentation shows to be stray or missing, nearest `position` first.
pub fn unbalanced_blocks(text: &str, position: usize) -> Vec<Edit> {
    let mut edits = Vec::new();
    // Each line that opened a block, with the indentation of its statement.
    let mut open: Vec<(Range<usize>, usize)> = Vec::new();
    let mut previous = 0..0;
    for line in lines(text) {
        let (code, depth) = (text[line.clone()].trim(), indentation(&text[line.clone()]));
        if code.is_empty() || code.starts_with(['/', '*']) {
            continue;
        }
        let mut closes = code.starts_with('}');
        while let Some((opener, opened_at)) = open.pop_if(|(_, opened_at)| *opened_at >= depth) {
            if closes && opened_at == depth {
                closes = false;
            } else if opener == previous {
                edits.push(Edit::blank(opener));
            } else {
                let space = line.start + depth - 1;
                edits.push(Edit { range: space..space + 1, replacement: "}".into() });
            }
        }
        if closes && depth >= indentation(&text[previous]) {
            edits.push(Edit::blank(line.clone()));
        } else if closes {
            edits.extend(missing_opener(text, &line));
        }
        if code.ends_with('{') {
            // The last line of a wrapped header is indented more than the block's contents.
            if indentation_after(text, &line).is_none_or(|next| next >= depth) {
                open.push((line.clone(), depth));
            }
        }
        previous = line;
    }
    edits.sort_by_key(|edit| edit.range.start.abs_diff(position));
    edits.truncate(MAX_BLOCKS);
    edits
}

/// Opens the block that `closer` ends, before the first of the lines indented under it.
fn missing_opener(text: &str, closer: &Range<usize>) -> Option<Edit> {
    let depth = indentation(&text[closer.clone()]);
    let above = lines_above(text, closer).take(MAX_BLOCK_LINES);
    let first = above.take_while(|line| indentation(&text[line.clone()]) > depth).last()?;
    let is_opened = text[..first.start].trim_end().ends_with(['{', '(', '[']);
    (!is_opened).then(|| Edit { range: first.start..first.start + 1, replacement: "{".into() })
}

pub fn line_at(text: &str, position: usize) -> Range<usize> {
    let position = text.floor_char_boundary(position);
    let start = text[..position].rfind('\n').map_or(0, |newline| newline + 1);
    start..text[position..].find('\n').map_or(text.len(), |length| position + length)
}

/// The lines above `line` that are not blank, nearest first.
pub fn lines_above<'a>(
    text: &'a str,
    line: &Range<usize>,
) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let above = |line: &Range<usize>| Some(line_at(text, line.start.checked_sub(1)?));
    std::iter::successors(above(line), above).filter(|line| !text[line.clone()].trim().is_empty())
}

pub fn indentation(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn indentation_after(text: &str, line: &Range<usize>) -> Option<usize> {
    text[line.end..].lines().take(MAX_LINES).find(|it| !it.trim().is_empty()).map(indentation)
}

fn lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.split('\n').scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len() + 1);
        Some(start..start + line.len())
    })
}
