//! Finds a check that a change takes off a flow which was flawed already.
//!
//! The analysis judged that check too weak, or did not understand it, so both sides have the flow.
//! It may still have been all that stood in an attacker's way.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use sluice_finding::{Claim, Edit, StepKind};

use super::Side;
use super::diff::{Diff, EditedFile};
use super::guards::{Check, TracedFunction};
use super::lines::Anchor;
use super::ties::{Function, Ties, edit};
use crate::source::words;

pub(super) struct Checks<'a> {
    diff: &'a Diff,
    sides: &'a [Ties<'a>; 2],
    /// The lines that the change wrote, without their spaces.
    written: OnceCell<String>,
}

impl<'a> Checks<'a> {
    pub fn new(diff: &'a Diff, sides: &'a [Ties<'a>; 2]) -> Self {
        Self { diff, sides, written: OnceCell::new() }
    }

    /// The edit that deleted a check of a claim that both sides have, and put nothing in its place.
    pub fn lost_by(&self, [old, new]: [Claim<'_>; 2]) -> Option<Edit> {
        let before = self.of(Side::Base, old);
        let lost = before
            .iter()
            .find_map(|(file, function, check)| self.deletion(file, *function, check))?;
        // With other names, the same check may still be there.
        (self.of(Side::Head, new).len() < before.len()).then_some(lost)
    }

    /// A claim's checks in the edited files.
    fn of(&self, side: Side, claim: Claim<'_>) -> Vec<(&'a EditedFile, Function, Check<'a>)> {
        let ties = &self.sides[side as usize];
        let steps = || claim.flow.into_iter().flat_map(|flow| &flow.steps);
        let (mut checks, mut seen) = (Vec::new(), FxHashSet::default());
        // Where the input is only reshaped, a branch chooses among shapes and guards nothing.
        let leads_on = |kind| matches!(kind, StepKind::Passed | StepKind::Stored | StepKind::Sink);
        for goal in steps().rev().filter(|step| leads_on(step.kind)).map(|step| &step.location) {
            let Some(file) = self.diff.file(side, &goal.path) else { continue };
            for function in ties.around(goal).into_iter().filter(|&it| seen.insert(it)) {
                let here = steps().map(|step| &step.location).filter(|it| it.path == goal.path);
                let found = TracedFunction::new(ties.code, function, here).checks(goal);
                checks.extend(found.into_iter().map(|check| (file, function, check)));
            }
        }
        checks
    }

    fn deletion(
        &self,
        file: &EditedFile,
        (module, function): Function,
        check: &Check,
    ) -> Option<Edit> {
        let lines = self.diff.lines(file);
        let Anchor::Hunk(own) = lines.anchor(Side::Base, check.line) else { return None };
        let extent = &self.sides[Side::Base as usize].extents(module)[function.index()];
        let [old, new] = Side::BOTH.map(|side| {
            let all: Vec<&str> = lines.texts[side as usize].lines().collect();
            let hunks = lines.hunks.iter().filter(|hunk| hunk.touches(Side::Base, extent));
            Vec::from_iter(hunks.flat_map(|hunk| hunk.on(side)).map(|line| all[line as usize - 1]))
        });
        // A line with no new word was only indented, moved or cut down.
        let known: FxHashSet<&str> = old.into_iter().flat_map(words).collect();
        let fresh = new.into_iter().filter(|line| words(line).any(|word| !known.contains(word)));
        let is_replaced = fresh.flat_map(words).any(|word| check.variables.contains(&word));
        (!is_replaced && !self.is_written(check.condition)).then(|| edit(file, &lines.hunks[own]))
    }

    /// Whether the change has put this code somewhere, as in a helper or a caller.
    fn is_written(&self, code: &str) -> bool {
        let written = self.written.get_or_init(|| {
            let mut written = String::new();
            for file in self.sides[Side::Head as usize].edited_files() {
                let diff = self.diff.lines(file);
                let lines: Vec<&str> = diff.texts[Side::Head as usize].lines().collect();
                let numbers = diff.hunks.iter().flat_map(|hunk| hunk.on(Side::Head));
                written.extend(numbers.map(|line| unspaced(lines[line as usize - 1])));
            }
            written
        });
        written.contains(&unspaced(code))
    }
}

fn unspaced(code: &str) -> String {
    code.split_whitespace().collect()
}
