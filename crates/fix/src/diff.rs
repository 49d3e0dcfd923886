//! Unified diffs with secrets masked.

use std::fmt::Write;
use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};
use sluice_rules::secrets::Mask;

use crate::secrecy::masked;
use crate::source::Source;

const CONTEXT_LINES: usize = 3;

/// Each with its ending.
pub(crate) fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

/// The runs of lines that differ, by their indices in each list.
pub(crate) fn hunks(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    let differing = operations(old, new).into_iter().filter(|it| it.tag() != DiffTag::Equal);
    differing.map(|it| (it.old_range(), it.new_range())).collect()
}

/// The lines are compared before they are masked, so a changed secret shows as a change.
pub(crate) fn unified(before: &Source, after: &Source, mask: &Mask) -> String {
    shown_as(before, after, [&masked(before, mask), &masked(after, mask)])
}

pub(crate) fn unmasked(before: &Source, after: &Source) -> String {
    shown_as(before, after, [&before.text, &after.text])
}

fn shown_as(before: &Source, after: &Source, texts: [&str; 2]) -> String {
    let operations = operations(&lines(&before.text), &lines(&after.text));
    let [old, new] = texts.map(lines);
    let path = before.path.to_string().replace('\n', "\\n");
    let mut diff = format!("--- a/{path}\n+++ b/{path}\n");
    for group in similar::group_diff_ops(operations, CONTEXT_LINES) {
        let (Some(first), Some(last)) = (group.first(), group.last()) else { continue };
        let from = span(first.old_range().start..last.old_range().end);
        let to = span(first.new_range().start..last.new_range().end);
        _ = writeln!(diff, "@@ -{from} +{to} @@");
        for operation in &group {
            let (old, new) = (&old[operation.old_range()], &new[operation.new_range()]);
            if operation.tag() == DiffTag::Equal {
                push(&mut diff, ' ', old);
            } else {
                push(&mut diff, '-', old);
                push(&mut diff, '+', new);
            }
        }
    }
    diff
}

fn operations(old: &[&str], new: &[&str]) -> Vec<DiffOp> {
    similar::capture_diff_slices(Algorithm::Myers, old, new)
}

fn span(lines: Range<usize>) -> String {
    format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len())
}

fn push(diff: &mut String, sign: char, lines: &[&str]) {
    for line in lines {
        let ending = if line.ends_with('\n') { "" } else { "\n\\ No newline at end of file\n" };
        _ = write!(diff, "{sign}{line}{ending}");
    }
}
