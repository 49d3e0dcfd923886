//! A pattern as the program of a backtracking engine, and an engine that counts its steps.

use regex_syntax::hir::ClassUnicode;
use sluice_ir::Name;

use super::syntax::{Assertion, Scope, Tree};
use crate::model::Scan;

const MAX_STEPS: usize = 6_000;
/// A repetition that may go on longer than this is as good as endless.
const MAX_BOUND: u32 = 1_000;
/// A lookbehind is tried from this many places.
const MAX_BEHIND: usize = 12;
/// Letters are ASCII codes, but these controls give way to the pattern's other characters.
const SPARE: std::ops::Range<usize> = 14..32;

/// A set of letters, as bits.
pub type Letters = u128;

#[derive(Clone, Copy)]
pub enum Step {
    Take(Letters),
    /// Tries the first, and on failure the second.
    Fork(usize, usize),
    Jump(usize),
    /// Starts a pass of a repetition, which must take something before its `Progress`.
    Pass,
    Progress,
    Save(usize),
    Backreference(usize),
    Assert(Assertion),
    /// Matches what follows by itself up to its `Leave`, then goes on at the given step.
    Enter(Scope, usize),
    Leave(Scope),
    Accept,
}

pub struct Program {
    pub steps: Vec<Step>,
    scan: Scan,
    /// The characters that the spare letters stand for.
    others: Vec<char>,
    groups: usize,
}

impl Program {
    pub fn new(tree: &Tree, scan: Scan) -> Option<Self> {
        let mut program = Self { steps: Vec::new(), scan, others: Vec::new(), groups: 0 };
        program.survey(tree);
        if matches!(scan, Scan::First | Scan::Every) {
            program.steps.extend([Step::Fork(3, 1), Step::Take(Letters::MAX), Step::Jump(0)]);
        }
        program.add(tree)?;
        program.steps.extend((scan == Scan::Whole).then_some(Step::Assert(Assertion::End)));
        program.steps.push(Step::Accept);
        Some(program)
    }

    pub fn spelled(&self, letters: &[u8]) -> Name {
        let character = |&letter: &u8| {
            let spare = usize::from(letter).checked_sub(SPARE.start);
            spare.and_then(|index| self.others.get(index).copied()).unwrap_or(letter.into())
        };
        letters.iter().map(character).collect::<String>().into()
    }

    /// Finds a character beyond ASCII of each set, and the groups that are referred to.
    fn survey(&mut self, tree: &Tree) {
        match tree {
            Tree::Set(class) => {
                let range = class.iter().find(|range| !range.end().is_ascii());
                let other = range.map(|range| range.start().max('é').min(range.end()));
                let is_new =
                    |other: &char| self.others.len() < SPARE.len() && !self.others.contains(other);
                self.others.extend(other.filter(is_new));
            }
            Tree::Sequence(parts) | Tree::Choice(parts) => {
                parts.iter().for_each(|part| self.survey(part))
            }
            Tree::Repeat { body, .. } | Tree::Capture(_, body) | Tree::Inner(_, body) => {
                self.survey(body)
            }
            Tree::Backreference(group) => self.groups = self.groups.max(group + 1),
            Tree::Assert(_) => {}
        }
    }

    fn letters(&self, class: &ClassUnicode) -> Letters {
        let mut letters = 0;
        for range in class.iter().take_while(|range| range.start().is_ascii()) {
            let above = 127u32.saturating_sub(range.end().into());
            letters |= Letters::MAX << u32::from(range.start()) & Letters::MAX >> above;
        }
        for (letter, other) in SPARE.zip(&self.others) {
            let has = class.iter().any(|range| (range.start()..=range.end()).contains(other));
            letters = letters & !(1 << letter) | Letters::from(has) << letter;
        }
        letters
    }

    fn push(&mut self, step: Step) -> usize {
        self.steps.push(step);
        self.steps.len() - 1
    }

    fn add(&mut self, tree: &Tree) -> Option<()> {
        if self.steps.len() > MAX_STEPS {
            return None;
        }
        match *tree {
            Tree::Set(ref class) => self.steps.push(Step::Take(self.letters(class))),
            Tree::Sequence(ref parts) if parts.is_empty() => {
                self.steps.push(Step::Jump(self.steps.len() + 1))
            }
            Tree::Sequence(ref parts) => parts.iter().try_for_each(|part| self.add(part))?,
            Tree::Choice(ref options) => self.add_choice(options)?,
            Tree::Repeat { ref body, min, max, is_lazy } => {
                (0..min).try_for_each(|_| self.add(body))?;
                let passes = max.filter(|&max| max <= MAX_BOUND).map(|max| max.saturating_sub(min));
                self.add_passes(body, passes, is_lazy)?;
            }
            Tree::Capture(group, ref body) if group < self.groups => {
                self.push(Step::Save(2 * group));
                self.add(body)?;
                self.push(Step::Save(2 * group + 1));
            }
            Tree::Capture(_, ref body) => self.add(body)?,
            Tree::Backreference(group) => self.steps.push(Step::Backreference(group)),
            Tree::Inner(scope, ref body) => {
                let enter = self.push(Step::Accept);
                self.add(body)?;
                self.steps[enter] = Step::Enter(scope, self.push(Step::Leave(scope)) + 1);
            }
            Tree::Assert(assertion) => self.steps.push(Step::Assert(assertion)),
        }
        Some(())
    }

    fn add_choice(&mut self, options: &[Tree]) -> Option<()> {
        let (last, others) = options.split_last()?;
        let mut exits = Vec::new();
        for option in others {
            let fork = self.push(Step::Accept);
            self.add(option)?;
            exits.push(self.push(Step::Accept));
            self.steps[fork] = Step::Fork(fork + 1, self.steps.len());
        }
        self.add(last)?;
        let end = self.steps.len();
        exits.into_iter().for_each(|exit| self.steps[exit] = Step::Jump(end));
        Some(())
    }

    /// Adds that many optional passes of `body`, or with no number, a loop.
    fn add_passes(&mut self, body: &Tree, passes: Option<u32>, is_lazy: bool) -> Option<()> {
        let mut forks = Vec::new();
        for _ in 0..passes.unwrap_or(1) {
            forks.push(self.push(Step::Accept));
            self.push(Step::Pass);
            self.add(body)?;
            self.push(Step::Progress);
        }
        self.steps.extend(passes.is_none().then(|| Step::Jump(forks[0])));
        let end = self.steps.len();
        for fork in forks {
            self.steps[fork] =
                if is_lazy { Step::Fork(end, fork + 1) } else { Step::Fork(fork + 1, end) };
        }
        Some(())
    }

    /// How many steps the text takes, counting no further than `limit`.
    pub fn cost(&self, text: &[u8], limit: usize) -> usize {
        let saved = vec![0; 2 * self.groups];
        let mut engine = Engine { steps: &self.steps, text, fuel: limit, saved, stack: Vec::new() };
        let mut start = 0;
        while let Some(end) = engine.run(0, start, None)
            && self.scan == Scan::Every
            && end < text.len()
        {
            start = end.max(start + 1);
        }
        limit - engine.fuel
    }
}

struct Engine<'a> {
    steps: &'a [Step],
    text: &'a [u8],
    fuel: usize,
    /// Where each group last started and ended.
    saved: Vec<usize>,
    /// The ways not yet tried: a step, a position, and whether the current pass is still empty.
    stack: Vec<(usize, usize, bool)>,
}

impl Engine<'_> {
    /// Where the first match from this step and position ends, which must be at `goal` if given.
    fn run(&mut self, step: usize, at: usize, goal: Option<usize>) -> Option<usize> {
        let base = self.stack.len();
        self.stack.push((step, at, false));
        let mut end = None;
        while end.is_none() && self.stack.len() > base && self.fuel > 0 {
            let way = self.stack.pop()?;
            end = self.follow(way).filter(|&end| goal.is_none_or(|goal| goal == end));
        }
        self.stack.truncate(base);
        end
    }

    fn follow(&mut self, (mut next, mut at, mut is_empty): (usize, usize, bool)) -> Option<usize> {
        loop {
            self.fuel = self.fuel.checked_sub(1)?;
            let (step, before) = (self.steps[next], at);
            next += 1;
            match step {
                Step::Take(letters) if letters >> self.text.get(at)? & 1 == 1 => at += 1,
                Step::Fork(first, second) => {
                    self.stack.push((second, at, is_empty));
                    next = first;
                }
                Step::Jump(target) => next = target,
                Step::Pass => is_empty = true,
                Step::Progress if !is_empty => {}
                Step::Save(slot) => self.saved[slot] = at,
                Step::Backreference(group) => {
                    let taken = self.text.get(self.saved[2 * group]..self.saved[2 * group + 1])?;
                    at += self.text[at..].starts_with(taken).then_some(taken.len())?;
                }
                Step::Assert(assertion) if self.holds(assertion, at) => {}
                Step::Enter(scope, after) => (at, next) = (self.inner(scope, next, at)?, after),
                Step::Leave(_) | Step::Accept => return Some(at),
                Step::Take(_) | Step::Progress | Step::Assert(_) => return None,
            }
            is_empty &= at == before;
        }
    }

    /// Where matching goes on after a scope, unless it fails.
    fn inner(&mut self, scope: Scope, body: usize, at: usize) -> Option<usize> {
        let holds = match scope {
            Scope::Atomic => return self.run(body, at, None),
            Scope::Ahead(wanted) => self.run(body, at, None).is_some() == wanted,
            Scope::Behind(wanted) => {
                // Real engines go straight to the right place, so these tries are not counted.
                let (whole, fuel) = (self.text, self.fuel);
                self.text = &whole[..at];
                let mut starts = at.saturating_sub(MAX_BEHIND)..=at;
                let found = starts.any(|start| self.run(body, start, Some(at)).is_some());
                self.text = whole;
                self.fuel = if self.fuel == 0 { 0 } else { fuel };
                found == wanted
            }
        };
        holds.then_some(at)
    }

    fn holds(&self, assertion: Assertion, at: usize) -> bool {
        let (before, after) = (self.text[..at].last().copied(), self.text.get(at).copied());
        match assertion {
            Assertion::Start => before.is_none(),
            Assertion::End => after.is_none(),
            Assertion::LineStart => before.is_none_or(|letter| letter == b'\n'),
            Assertion::LineEnd => after.is_none_or(|letter| letter == b'\n'),
            Assertion::Boundary(wanted) => {
                (before.is_some_and(is_word) != after.is_some_and(is_word)) == wanted
            }
        }
    }
}

pub fn is_word(letter: u8) -> bool {
    letter.is_ascii_alphanumeric() || letter == b'_'
}
