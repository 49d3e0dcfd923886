//! Where a file's functions are. The parsers are the caller's, so that nothing here knows a scanner.

use std::ops::Range;

use super::Lines;
use super::history::Hunk;
use crate::matching::overlap;

/// A function with no name that holds so many named ones only wraps a module. As a target it would
/// take in the whole file.
const WRAPS_A_MODULE: usize = 5;

pub trait Syntax: Sync {
    /// None for a language that cannot be read.
    fn outline(&self, path: &str, text: &str) -> Option<Outline>;

    /// The same lines, with any secret hidden.
    fn masked(&self, path: &str, text: &str) -> String;
}

#[derive(Clone, Debug, Default)]
pub struct Outline {
    pub functions: Vec<Function>,
    /// In bytes.
    pub comments: Vec<Range<usize>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Function {
    /// Through its classes and enclosing functions. Empty if none of them has a name.
    pub name: String,
    pub lines: Lines,
}

/// One version of a file.
pub(super) struct Source {
    pub text: String,
    pub functions: Vec<Function>,
    /// Each line without its comments and white space.
    code: Vec<Vec<u8>>,
}

impl Source {
    pub fn new(path: &str, text: String, syntax: &dyn Syntax) -> Self {
        let Outline { mut functions, comments } = syntax.outline(path, &text).unwrap_or_default();
        let named = functions.iter().filter(|it| !it.name.is_empty());
        let starts = crate::groups::sorted_set(named.map(|it| it.lines.0));
        let before = |line: u32| starts.partition_point(|&start| start <= line);
        functions.retain(|it| {
            !it.name.is_empty() || before(it.lines.1) - before(it.lines.0) < WRAPS_A_MODULE
        });
        let mut bytes = text.clone().into_bytes();
        for comment in comments {
            let comment = bytes.get_mut(comment).into_iter().flatten();
            comment.filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        }
        bytes.retain(|byte| *byte == b'\n' || !byte.is_ascii_whitespace());
        let code = bytes.split(|byte| *byte == b'\n').map(<[u8]>::to_vec).collect();
        Self { text, functions, code }
    }

    /// The smallest function that holds all of these lines.
    pub fn around(&self, (first, last): Lines) -> Option<&Function> {
        let holders = self.functions.iter().filter(|it| it.lines.0 <= first && last <= it.lines.1);
        holders.min_by_key(|it| it.lines.1 - it.lines.0)
    }

    /// The function that a label means. It may begin at an annotation or a comment above it.
    pub fn labelled(&self, site: Lines) -> Option<&Function> {
        let most =
            self.functions.iter().filter(|it| 2 * shared(it.lines, site) > shared(site, site));
        let share =
            |it: &&Function| u64::from(it.lines.1 - it.lines.0 + 1) - shared(it.lines, site);
        self.around(site).or_else(|| most.min_by_key(share))
    }

    /// The functions of this version in which the hunks change code. `other` is the version that
    /// their `new` lines are in.
    pub fn touched(&self, hunks: &[Hunk], other: &Self) -> Vec<&Function> {
        let mut places = Vec::new();
        for Hunk { old, new } in hunks {
            let count = places.len();
            places.extend(old.clone().filter(|&line| self.has_code(line)).map(|line| (line, line)));
            if places.len() == count && new.clone().any(|line| other.has_code(line)) {
                // Where blocks have no closing line, an insertion may extend the function above.
                let above = old.start - 1;
                places.extend([(above, old.end), (above, above)]);
            }
        }
        crate::groups::sorted_set(places.into_iter().filter_map(|place| self.around(place)))
    }

    /// The function of that name which is most nearly at these lines.
    pub fn counterpart(&self, name: &str, near: Option<Lines>) -> Option<&Function> {
        let apart = |it: &&Function| {
            near.map(|(first, last)| {
                u64::from(it.lines.0.abs_diff(first)) + u64::from(it.lines.1.abs_diff(last))
            })
        };
        self.functions.iter().filter(|it| it.name == name).min_by_key(apart)
    }

    /// What is left of some lines when comments and white space are gone.
    pub fn code(&self, (first, last): Lines) -> Vec<u8> {
        self.code.iter().take(last as usize).skip(first as usize - 1).flatten().copied().collect()
    }

    fn has_code(&self, line: u32) -> bool {
        self.code.get(line as usize - 1).is_some_and(|code| !code.is_empty())
    }
}

pub(super) fn excerpt(text: &str, (first, last): Lines) -> String {
    let lines = text.lines().take(last as usize).skip((first as usize).saturating_sub(1));
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn shared(one: Lines, other: Lines) -> u64 {
    if overlap(one, other) { u64::from(one.1.min(other.1) - one.0.max(other.0)) + 1 } else { 0 }
}
