//! What a pattern says of how a text begins.

use regex_syntax::hir::{Hir, HirKind, Look};

use super::pattern::class_contains;
use crate::domain::marks;

/// Beginnings that a check can rule out.
const BEGINNINGS: [(&str, u64); 4] = [
    ("-", marks::NO_LEADING_DASH),
    ("/", marks::NO_LEADING_SLASH),
    ("//", marks::NO_LEADING_DOUBLE_SLASH),
    ("/\\", marks::NO_LEADING_SLASH_BACKSLASH),
];

/// A set of offsets into a beginning, one bit for each.
type Offsets = u8;

/// The marks of text that does not start with `start`.
pub fn not_starting_with(start: &str) -> u64 {
    lacking(|beginning| !start.is_empty() && beginning.starts_with(start))
}

/// The marks of text that starts with `start`.
pub fn starting_with(start: &str) -> u64 {
    lacking(|beginning| !beginning.starts_with(start) && !start.starts_with(beginning))
        | if start.starts_with('/') { marks::LEADING_SLASH } else { 0 }
}

/// The marks of text whose start the pattern matches.
pub fn if_matched(hir: &Hir) -> u64 {
    let may_start_with =
        |text: &str| Walk { text: text.as_bytes(), is_certain: false }.after(hir, 1) != 0;
    let has_slash =
        may_start_with("/") && !["a", "h", "\\", " ", "."].into_iter().any(may_start_with);
    lacking(|beginning| !may_start_with(beginning))
        | if has_slash { marks::LEADING_SLASH } else { 0 }
}

/// The marks of text whose start the pattern does not match.
pub fn if_unmatched(hir: &Hir) -> u64 {
    lacking(|text| Walk { text: text.as_bytes(), is_certain: true }.after(hir, 1) != 0)
}

/// Whether the pattern is found in every path that has `..` as a component before others.
pub fn finds_climb(hir: &Hir) -> bool {
    finds_first_climb(hir) && Walk { text: b"a/../", is_certain: true }.after(hir, 0b111) != 0
}

/// Whether it is found in every path that has `..` as its first.
pub fn finds_first_climb(hir: &Hir) -> bool {
    Walk { text: b"../", is_certain: true }.after(hir, 1) != 0
}

fn lacking(is_excluded: impl Fn(&str) -> bool) -> u64 {
    BEGINNINGS.iter().filter(|(text, _)| is_excluded(text)).fold(0, |all, (_, mark)| all | mark)
}

/// Matches a pattern against a text of which only the beginning is known.
struct Walk<'t> {
    text: &'t [u8],
    /// The match must succeed whatever follows; otherwise it need only be possible.
    is_certain: bool,
}

impl Walk<'_> {
    fn end(&self) -> Offsets {
        1 << self.text.len()
    }

    fn after(&self, hir: &Hir, offsets: Offsets) -> Offsets {
        match hir.kind() {
            _ if offsets == 0 => 0,
            HirKind::Empty => offsets,
            HirKind::Literal(literal) => literal
                .0
                .iter()
                .fold(offsets, |offsets, &expected| self.step(offsets, |byte| byte == expected)),
            HirKind::Class(class) => self.step(offsets, |byte| class_contains(class, byte.into())),
            HirKind::Look(Look::Start) => offsets & 1,
            HirKind::Look(_) if self.is_certain => 0,
            HirKind::Look(Look::End) => offsets & self.end(),
            HirKind::Look(_) => offsets,
            HirKind::Capture(capture) => self.after(&capture.sub, offsets),
            HirKind::Concat(parts) => parts.iter().fold(offsets, |at, part| self.after(part, at)),
            HirKind::Alternation(options) => {
                options.iter().fold(0, |all, option| all | self.after(option, offsets))
            }
            HirKind::Repetition(repetition) => {
                // Passes beyond the known text change nothing.
                let limit = self.text.len() as u32 + 1;
                let (mut reached, mut all) =
                    (offsets, if repetition.min == 0 { offsets } else { 0 });
                for pass in 1..=repetition.max.unwrap_or(limit).min(limit) {
                    let next = self.after(&repetition.sub, reached);
                    if next == reached || pass >= repetition.min.min(limit) {
                        all |= next;
                    }
                    if std::mem::replace(&mut reached, next) == next {
                        break;
                    }
                }
                all
            }
        }
    }

    fn step(&self, offsets: Offsets, accepts: impl Fn(u8) -> bool) -> Offsets {
        let unknown = if self.is_certain { 0 } else { offsets & self.end() };
        let known = self.text.iter().enumerate();
        known
            .filter(|&(at, &byte)| offsets >> at & 1 == 1 && accepts(byte))
            .fold(unknown, |all, (at, _)| all | 2 << at)
    }
}
