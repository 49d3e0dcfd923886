//! One file's masked text, by lines. Lines count from 1.

use std::ops::{Range, RangeInclusive};

use sluice_finding::ReportPath;
use sluice_ir::Module;

use super::{comments, literals};
use crate::Region;

pub struct Document {
    pub path: ReportPath,
    /// Decoding has left no lone CR.
    pub text: String,
    line_starts: Vec<usize>,
    /// In order, and apart.
    comments: Vec<Range<usize>>,
    literals: Vec<Range<usize>>,
}

impl Document {
    pub fn new(path: ReportPath, text: String, modules: &[&Module]) -> Self {
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts = std::iter::once(0).chain(ends.filter(|&at| at < text.len())).collect();
        let comments = comments::find(&text, modules);
        Self {
            literals: literals::find(&text, modules, &comments),
            comments,
            path,
            text,
            line_starts,
        }
    }

    /// An empty file has one.
    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    pub fn has_line(&self, line: u32) -> bool {
        (1..=self.line_count()).contains(&line)
    }

    /// Its bytes, without its ending.
    pub fn line(&self, line: u32) -> Range<usize> {
        let start = self.line_starts[line as usize - 1];
        let end = self.line_starts.get(line as usize).copied().unwrap_or(self.text.len());
        start..start + self.text[start..end].trim_end_matches(['\r', '\n']).len()
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    pub fn lines_of(&self, bytes: Range<usize>) -> RangeInclusive<u32> {
        self.line_at(bytes.start)..=self.line_at(bytes.end.saturating_sub(1).max(bytes.start))
    }

    /// The lines that are at most `reach` away from one.
    pub fn around(&self, line: u32, reach: u32) -> RangeInclusive<u32> {
        line.saturating_sub(reach).max(1)..=line.saturating_add(reach).min(self.line_count())
    }

    /// Where a line's indentation ends.
    pub fn code_start(&self, line: u32) -> usize {
        let bytes = self.line(line);
        bytes.end - self.text[bytes].trim_start().len()
    }

    /// The byte of a column, which counts characters from 1.
    pub fn offset(&self, line: u32, column: u32) -> usize {
        let bytes = self.line(line);
        let mut characters = self.text[bytes.clone()].char_indices();
        characters.nth(column.saturating_sub(1) as usize).map_or(bytes.end, |it| bytes.start + it.0)
    }

    /// As much of a range as is whole characters of the text.
    pub fn clamp(&self, bytes: Range<usize>) -> Range<usize> {
        let start = self.text.floor_char_boundary(bytes.start);
        start..self.text.floor_char_boundary(bytes.end).max(start)
    }

    /// Whether a line is blank, or all comment.
    pub fn is_idle(&self, line: u32) -> bool {
        let code = self.code_start(line)..self.line(line).end;
        code.is_empty() || clipped(&self.comments, code.clone()).next() == Some(code)
    }

    /// Parts of consecutive lines, as a region.
    pub fn region(&self, parts: impl IntoIterator<Item = Range<usize>>) -> Region {
        let (path, text, comments, literals) =
            (self.path.clone(), String::new(), Vec::new(), Vec::new());
        let mut region = Region { path, start_line: 0, text, comments, literals };
        for part in parts {
            match region.start_line {
                0 => region.start_line = self.line_at(part.start),
                _ => region.text.push('\n'),
            }
            let shift = |offset| offset - part.start + region.text.len();
            let moved =
                |ranges| clipped(ranges, part.clone()).map(|it| shift(it.start)..shift(it.end));
            region.comments.extend(moved(&self.comments));
            region.literals.extend(moved(&self.literals));
            region.text.push_str(&self.text[part]);
        }
        region
    }
}

/// What `bytes` holds of ranges that are in order and apart.
fn clipped(ranges: &[Range<usize>], bytes: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let first = ranges.partition_point(|it| it.end <= bytes.start);
    let touching = ranges[first..].iter().take_while(move |it| it.start < bytes.end);
    let clipped = touching.map(move |it| it.start.max(bytes.start)..it.end.min(bytes.end));
    clipped.filter(|it| !it.is_empty())
}
