//! Where explorations start: the changed lines, in portions that fit a prompt.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use sluice_finding::ReportPath;
use sluice_scan::review::Patch;

use super::HuntOptions;
use super::tools::is_withheld;
use crate::context::{MAX_LINE_BYTES, line_tokens, shown_part};
use crate::index::{Document, Index, Link, is_scattered};
use crate::tokens;

/// Prose, data and generated files hold no logic to explore.
const INERT_ENDINGS: &[&str] = &[
    ".md",
    ".markdown",
    ".rst",
    ".txt",
    ".adoc",
    ".po",
    ".pot",
    ".csv",
    ".jsonl",
    ".tsv",
    ".svg",
    ".css",
    ".scss",
    ".less",
    ".map",
    ".snap",
    ".lock",
    "-lock.json",
    "-lock.yaml",
    ".sum",
    ".min.js",
    ".d.ts",
    "LICENSE",
    "ignore",
];

pub struct Start {
    pub path: ReportPath,
    /// Of the head, in order; never empty. A removal has the line that now stands there.
    pub lines: Vec<RangeInclusive<u32>>,
    /// What the change did there, in words and removed lines. Empty in a scan.
    pub story: String,
}

/// The most promising, and how many others there are.
pub fn choose(
    index: &Index,
    patches: Option<&[Patch]>,
    options: &HuntOptions,
) -> (Vec<Start>, usize) {
    let mut files: Vec<(&ReportPath, Option<&Patch>)> = match patches {
        Some(patches) => patches.iter().map(|it| (&it.path, Some(it))).collect(),
        None => index
            .paths()
            .filter(|it| index.functions_in(it).next().is_some())
            .map(|it| (it, None))
            .collect(),
    };
    files.retain(|(path, _)| {
        let is_inert = INERT_ENDINGS.iter().any(|it| path.as_bytes().ends_with(it.as_bytes()));
        !is_inert && !is_withheld(path) && !index.is_test_file(path)
    });
    files.sort_by_cached_key(|(path, _)| Reverse(promise(index, path)));
    let (mut starts, mut left_out) = (Vec::new(), 0);
    for (path, patch) in files {
        // A file that is not reached counts once, since reading each would take long.
        if starts.len() >= options.limit {
            left_out += 1;
        } else if let Ok(document) = index.document(path) {
            starts.extend(portions(index, document, patch, options.budget / 2));
        }
    }
    left_out += starts.len().saturating_sub(options.limit);
    starts.truncate(options.limit);
    (starts, left_out)
}

/// Files with handlers come first, then other analysed code. A handler is a function that the
/// project hands on or decorates, and never calls.
fn promise(index: &Index, path: &ReportPath) -> (bool, bool) {
    let is_handler = |func| {
        let links = index.links.callers(func);
        let is_declaration = |it: &Link| !it.is_call && is_scattered(index.code(it.from));
        !links.is_empty() && links.iter().all(is_declaration)
    };
    (index.functions_in(path).any(is_handler), index.functions_in(path).next().is_some())
}

/// Each takes about `size` tokens at most.
fn portions(index: &Index, document: &Document, patch: Option<&Patch>, size: usize) -> Vec<Start> {
    let mut portions = Portions { path: &document.path, size, used: 0, starts: Vec::new() };
    let Some(patch) = patch else {
        portions.add_lines(document, 1..=document.line_count());
        return portions.starts;
    };
    let before = index.masked(&*patch.before);
    let before = Vec::from_iter(before.lines());
    for hunk in &patch.hunks {
        let here = hunk.added.start.min(document.line_count());
        let mut story = match hunk.added.len() {
            0 => format!("Removed before line {}:\n", hunk.added.start),
            _ if hunk.removed.is_empty() => String::new(),
            _ => format!("Replaced by what starts at line {here}:\n"),
        };
        let removed = hunk.removed.clone().filter_map(|line| before.get(line as usize - 1));
        let mut left = size / 2;
        for line in removed.filter(|it| !it.trim().is_empty()).map(|it| format!("-| {it}\n")) {
            let Some(rest) = left.checked_sub(tokens(&line)) else {
                story.push_str("...\n");
                break;
            };
            (story, left) = (story + &line, rest);
        }
        let is_removal = left < size / 2;
        if is_removal {
            portions.with_room(tokens(&story) + line_cost(document, here)).story.push_str(&story);
            portions.add_line(here, 0);
        }
        portions.add_lines(
            document,
            here + u32::from(is_removal)..=(hunk.added.end - 1).min(document.line_count()),
        );
    }
    portions.starts
}

fn line_cost(document: &Document, line: u32) -> usize {
    line_tokens(document, &shown_part(document, line, None, MAX_LINE_BYTES))
}

struct Portions<'a> {
    path: &'a ReportPath,
    size: usize,
    /// Of the last start's size.
    used: usize,
    starts: Vec<Start>,
}

impl Portions<'_> {
    /// Blank lines and comments count only between code.
    fn add_lines(&mut self, document: &Document, lines: RangeInclusive<u32>) {
        let mut idle = Vec::new();
        for line in lines {
            if document.is_idle(line) {
                idle.push(line);
                continue;
            }
            let follows = self
                .starts
                .last()
                .and_then(|it| it.lines.last())
                .is_some_and(|it| idle == [it.end() + 1]);
            if follows {
                self.add_line(line - 1, line_cost(document, line - 1));
            }
            idle.clear();
            self.add_line(line, line_cost(document, line));
        }
    }

    fn add_line(&mut self, line: u32, cost: usize) {
        let lines = &mut self.with_room(cost).lines;
        let first = lines.pop_if(|last| last.end() + 1 >= line).map_or(line, |last| *last.start());
        lines.push(first..=line);
    }

    fn with_room(&mut self, cost: usize) -> &mut Start {
        if self.starts.is_empty() || (cost > 0 && self.used + cost > self.size) {
            self.starts.push(Start {
                path: self.path.clone(),
                lines: Vec::new(),
                story: String::new(),
            });
            self.used = 0;
        }
        self.used += cost;
        let last = self.starts.len() - 1;
        &mut self.starts[last]
    }
}
