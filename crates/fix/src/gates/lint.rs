//! The second gate: the linter reports nothing that it did not report before.
//!
//! Any linter will do. A report is a line of its output that names a source file or starts with a
//! position. Reports are compared without their numbers, since a patch moves lines.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w.+-]*\w"));
static POSITION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*\d+:\d+\s"));
/// A place that stands on a line of its own, below its message.
static POINTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*(-->|┌─|╭─|Location:)"));
/// Source code that is quoted behind a gutter.
static QUOTATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[\s>]*\d*\s*[+-]?\s*[|│]\s.*\D[^|]$"));
/// Not those in a rule's id, such as `F401`.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b\d[\d.]*"));

/// Knows the names of a project's source files.
pub(super) struct Reader(HashSet<String>);

impl Reader {
    pub fn new(paths: impl Iterator<Item = String>) -> Self {
        Self(paths.filter_map(|it| Some(NAME.find_iter(&it).last()?.as_str().to_owned())).collect())
    }

    pub fn reports(&self, output: &str) -> Vec<String> {
        let (mut reports, mut previous) = (Vec::new(), "");
        for line in output.lines() {
            let names_file = NAME.find_iter(line).any(|name| self.0.contains(name.as_str()));
            if POSITION.is_match(line) || (names_file && !QUOTATION.is_match(line)) {
                let message = if POINTER.is_match(line) { previous } else { "" };
                reports.push(format!("{message} {}", line.trim()).trim().to_owned());
            }
            previous = line;
        }
        reports
    }
}

pub(super) fn added<'a>(before: &[String], after: &'a [String]) -> Vec<&'a str> {
    let key = |report: &str| NUMBER.replace_all(report, "").split_whitespace().collect::<String>();
    let mut known = HashMap::<String, usize>::new();
    before.iter().for_each(|report| *known.entry(key(report)).or_default() += 1);
    let is_added = |report: &&String| match known.get_mut(&key(report)) {
        Some(count @ 1..) => {
            *count -= 1;
            false
        }
        _ => true,
    };
    after.iter().filter(is_added).map(String::as_str).collect()
}

/// Whether a path occurs in a report, and not as the end of a longer one.
pub(super) fn names(report: &str, path: &str) -> bool {
    report.match_indices(path).any(|(at, _)| {
        let before = report[..at].trim_end_matches("./");
        !before.ends_with(|it: char| it.is_alphanumeric() || "/_-.".contains(it))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn new_in(before: &str, after: &str) -> Vec<String> {
        let reader = Reader::new(["src/my app.py".to_owned(), "web.js".to_owned()].into_iter());
        let after = reader.reports(after);
        added(&reader.reports(before), &after).into_iter().map(str::to_owned).collect()
    }

    #[test]
    fn moved_reports_and_totals_are_not_new() {
        let before = "src/my app.py:9:1: E501 too long (90 > 88)\nweb.js:1: x\nFound 2 errors.";
        assert!(
            new_in(before, "src/my app.py:10:1: E501 too long (95 > 88)\nFound 1 error.")
                .is_empty()
        );
        assert_eq!(new_in("web.js:1: E1 x", "web.js:1: E2 x").len(), 1);
        assert_eq!(new_in("web.js:1: x", "web.js:1: x\nweb.js:2: x").len(), 1);
    }

    #[test]
    fn a_place_and_its_message_may_be_on_different_lines() {
        let framed =
            |message, code| format!("{message}\n --> web.js:1:8\n  |\n1 | {code}\n  | ^^\n");
        assert!(new_in(&framed("F1 a", "old()"), &framed("F1 a", "new('web.js')")).is_empty());
        assert_eq!(new_in(&framed("F1 a", "f()"), &framed("F2 b", "f()")), ["F2 b --> web.js:1:8"]);
        let grouped =
            new_in("web.js\n  1:1  error  a\n", "web.js\n  2:1  error  a\n  12:5 warning b\n");
        assert_eq!(grouped, ["12:5 warning b"]);
    }
}
