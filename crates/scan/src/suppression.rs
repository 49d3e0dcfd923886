//! Inline suppressions: comments that name some rules to ignore, and give a reason.

use std::ops::Range;

use memchr::memmem;
use sluice_finding::{Cwe, LineIndex};
use sluice_ir::{Module, Span};
use sluice_rules::{Rule, RuleSet};

use crate::Config;

const MARKER: &str = "sluice:";
const FORM: &str = "write `sluice: ignore[rule] reason`";

/// A comment that addresses sluice.
pub(crate) struct Suppression<'a> {
    pub line: u32,
    /// Its rules and reason, as written.
    pub wording: String,
    /// The rules that it names, or why it has no effect.
    pub rules: Result<Vec<&'a Rule>, String>,
    /// The outside scanners' rules that it names, each as `scanner/rule`.
    pub outside_rules: Vec<String>,
    /// It applies to findings that start within these bytes.
    pub covers: Range<usize>,
}

/// A well-formed inline suppression.
pub struct Exemption {
    pub line: u32,
    /// It applies to findings that start within these bytes.
    pub covers: Range<usize>,
    /// The weaknesses of the rules that it names.
    pub cwes: Vec<Cwe>,
    /// The outside scanners' rules that it names.
    pub outside_rules: Vec<String>,
}

impl Exemption {
    pub fn all(text: &str, module: &Module, config: &Config) -> Vec<Self> {
        let comments = find(text, module, &config.rules).into_iter();
        let exemptions = comments.filter_map(|comment| {
            Some(Self {
                line: comment.line,
                covers: comment.covers,
                cwes: comment.rules.ok()?.iter().map(|rule| rule.cwe()).collect(),
                outside_rules: comment.outside_rules,
            })
        });
        exemptions.collect()
    }
}

pub(crate) fn find<'a>(text: &str, module: &Module, rules: &'a RuleSet) -> Vec<Suppression<'a>> {
    let directives: Vec<(usize, Span, &str)> = memmem::find_iter(text.as_bytes(), MARKER)
        .filter_map(|at| {
            let comment = module.comment_at(at)?;
            let rest = text.get(at + MARKER.len()..comment.end as usize)?;
            Some((at, comment, rest.trim_start().strip_prefix("ignore")?))
        })
        .collect();
    if directives.is_empty() {
        return Vec::new();
    }
    let mut statements = module.statements.clone();
    statements.sort_unstable_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
    let code = Code { text, lines: LineIndex::new(text), module, statements };
    let suppression = |(at, comment, rest)| {
        let (outside, own) = match parse(rest) {
            Ok(list) => {
                let (outside, own): (Vec<_>, _) = list.partition(|id| id.contains('/'));
                (outside, own.into_iter().map(|id| known(id, rules)).collect())
            }
            Err(problem) => (Vec::new(), Err(problem)),
        };
        Suppression {
            line: code.lines.position(at).line,
            wording: wording(rest),
            rules: own,
            outside_rules: outside.into_iter().map(str::to_owned).collect(),
            covers: code.covered_by(comment),
        }
    };
    directives.into_iter().map(suppression).collect()
}

/// `rest` is what follows the word `ignore`, up to the end of the comment.
fn parse(rest: &str) -> Result<impl Iterator<Item = &str>, String> {
    let list = rest.trim_start().strip_prefix('[').and_then(|rest| rest.split_once(']'));
    let Some((list, reason)) = list.filter(|(list, _)| !list.trim().is_empty()) else {
        return Err(format!("it names no rule, so it has no effect; {FORM}"));
    };
    if !reason.contains(char::is_alphanumeric) {
        return Err(format!("it gives no reason, so it has no effect; {FORM}"));
    }
    Ok(list.split(',').map(str::trim))
}

fn wording(rest: &str) -> String {
    let line = rest.lines().next().unwrap_or_default();
    let closers = ["*/", "-->", "--%>", "#}", "}}"];
    let open = closers.iter().find_map(|closer| line.trim_end().strip_suffix(closer));
    format!("ignore{}", open.unwrap_or(line).trim())
}

fn known<'a>(id: &str, rules: &'a RuleSet) -> Result<&'a Rule, String> {
    rules.find(id).ok_or(format!("there is no rule `{id}`, so it has no effect"))
}

struct Code<'a> {
    text: &'a str,
    lines: LineIndex<'a>,
    module: &'a Module,
    /// By start, and outer before inner.
    statements: Vec<Span>,
}

impl Code<'_> {
    /// The line of code that a comment ends or stands above, widened to whole statements.
    fn covered_by(&self, comment: Span) -> Range<usize> {
        let own_line = self.lines.line_around(comment.start as usize);
        let before = self.text[own_line.start..comment.start as usize].trim_end();
        let anchor = match before.trim_start() {
            "" => self.next_code(comment.end as usize),
            // JSX has no comments but those in braces.
            "{" if self.text[comment.end as usize..].starts_with('}') => {
                self.next_code(comment.end as usize + 1)
            }
            _ => own_line.start + before.len() - 1,
        };
        let line = self.lines.line_around(anchor);
        let starting_before =
            |offset| self.statements.partition_point(|s| (s.start as usize) < offset);
        let on_line = &self.statements[starting_before(line.start)..starting_before(line.end)];
        // A statement that holds a function's body is not meant by a comment within that body.
        let mut earlier = self.statements[..starting_before(anchor + 1)].iter().rev().enumerate();
        let enclosing = earlier
            .find(|(_, statement)| statement.range().contains(&anchor))
            .filter(|&(nested, statement)| nested == 0 || statement.end <= comment.start)
            .map(|(_, statement)| statement);
        on_line.iter().chain(enclosing).fold(line, |covered, statement| {
            covered.start.min(statement.start as usize)..covered.end.max(statement.end as usize)
        })
    }

    fn next_code(&self, mut offset: usize) -> usize {
        loop {
            offset = self.text.len() - self.text[offset..].trim_start().len();
            match self.module.comment_at(offset) {
                Some(comment) => offset = comment.end as usize,
                None => return offset,
            }
        }
    }
}
