//! A score for a patch that works: small, to the point, in the file's style, and tested.

mod coverage;

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use regex::Regex;
use sluice_finding::{Finding, LineIndex, counted};
use sluice_ir::{Module, Span};

pub(crate) use coverage::Coverage;

use crate::outcome::Quality;
use crate::patch::Edited;
use crate::pattern;
use crate::source::range_of;
use crate::{diff, imports};

/// Each changed line beyond these costs a point.
const FREE_LINES: usize = 30;
const POINTS_FOR_UNRELATED_LINE: usize = 10;
const POINTS_FOR_STYLE: u32 = 10;
const MAX_POINTS: usize = 60;
/// A line this close to a step of the trace belongs with it, whatever function it is in.
const NEARBY_LINES: usize = 3;
/// A line may be as long as this, or as the file's longest.
const LINE_WIDTH: usize = 120;

static LEFTOVER: LazyLock<Regex> = LazyLock::new(|| {
    let marks = r"\b(TODO|FIXME|XXX|debugger)\b|\b(console\.log|var_dump|breakpoint|dbg!)\(";
    pattern(marks)
});

#[derive(Default)]
pub(crate) struct Measure {
    changed: usize,
    unrelated: usize,
    faults: BTreeSet<&'static str>,
}

impl Measure {
    /// `subject` tells which lines are related; without it, all are.
    pub fn add(&mut self, file: &Edited<'_>, subject: Option<(&Finding, Option<&Module>)>) {
        let (old, new) = (diff::lines(&file.before.text), diff::lines(&file.after.text));
        let related = subject.map(|(finding, module)| related_lines(finding, file, module));
        let is_related = |at: &usize| {
            related.as_ref().is_none_or(|all| all.iter().any(|lines| lines.contains(at)))
                || old[*at].trim().is_empty()
                || imports::is_import(old[*at])
        };
        let style = Style::of(&old);
        for (removed, added) in diff::hunks(&old, &new) {
            self.changed += removed.len() + added.len();
            // New code, such as a helper, may stand anywhere.
            self.unrelated += removed.clone().filter(|at| !is_related(at)).count();
            let faults =
                |lines: &[&str]| BTreeSet::from_iter(lines.iter().flat_map(|it| style.faults(it)));
            self.faults.extend(faults(&new[added]).difference(&faults(&old[removed])));
        }
    }

    pub fn quality(self) -> Quality {
        let capped = |points: usize| points.min(MAX_POINTS) as u32;
        let size = (
            capped(self.changed.saturating_sub(FREE_LINES)),
            counted(self.changed, "changed line"),
        );
        let unrelated = (
            capped(self.unrelated * POINTS_FOR_UNRELATED_LINE),
            counted(self.unrelated, "unrelated line"),
        );
        let style = self.faults.into_iter().map(|fault| (POINTS_FOR_STYLE, fault.to_owned()));
        let deductions =
            [size, unrelated].into_iter().chain(style).filter(|(points, _)| *points > 0);
        Quality { deductions: deductions.collect(), coverage: None }
    }
}

/// The indices of the lines around each step of the trace, and of the function that it is in.
fn related_lines(
    finding: &Finding,
    file: &Edited<'_>,
    module: Option<&Module>,
) -> Vec<RangeInclusive<usize>> {
    let lines = LineIndex::new(&file.before.text);
    let index = |offset| lines.position(offset).line as usize - 1;
    let mut related = Vec::new();
    for step in finding.locations().filter(|it| it.path == file.before.path) {
        let step = range_of(step, &lines);
        related
            .push(index(step.start).saturating_sub(NEARBY_LINES)..=index(step.end) + NEARBY_LINES);
        let functions = module.iter().flat_map(|it| it.functions.iter().skip(1)).map(|it| it.span);
        let around = functions.map(Span::range).filter(|it| it.contains(&step.start));
        related.extend(around.min_by_key(|it| it.len()).map(|it| index(it.start)..=index(it.end)));
    }
    related
}

struct Style {
    /// The one of tab and space with which no line of the file starts, while some start with the other.
    foreign_indent: Option<char>,
    width: usize,
}

impl Style {
    fn of(lines: &[&str]) -> Self {
        let uses = |indent| lines.iter().any(|line| line.starts_with(indent));
        let foreign_indent = match (uses('\t'), uses(' ')) {
            (true, false) => Some(' '),
            (false, true) => Some('\t'),
            _ => None,
        };
        Self { foreign_indent, width: lines.iter().map(|it| it.len()).fold(LINE_WIDTH, usize::max) }
    }

    fn faults(&self, line: &str) -> impl Iterator<Item = &'static str> + use<> {
        let text = line.trim_end_matches(['\r', '\n']);
        let checks = [
            (
                self.foreign_indent.is_some_and(|it| text.starts_with(it)),
                "indentation unlike the file's",
            ),
            (text.ends_with([' ', '\t']), "trailing space"),
            (text.len() > self.width, "a line longer than any other"),
            (LEFTOVER.is_match(text), "a to-do note or debugging code"),
        ];
        checks.into_iter().filter_map(|(is_found, fault)| is_found.then_some(fault))
    }
}
