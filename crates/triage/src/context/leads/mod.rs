//! Finds the code that may bear on a place, best first.
//!
//! Code that a value passes on its way to the place leads on to its `callers`, to its `callees`,
//! and to the `definitions` of what it reads. A callee leads only further down. Each step
//! multiplies the score by less than 1.

mod callees;
mod callers;
mod definitions;

use std::ops::Range;

use super::Role;
use super::slice::{Bearing, Interest, Slice};
use crate::index::{Document, Func, Index, is_scattered};

const MAX_LEADS: usize = 80;
const LEAST_SCORE: f32 = 0.1;
/// How many callers, assignments or places in one function are looked at.
const MAX_OF_A_KIND: usize = 16;
/// How often one function is followed, for different places in it.
const MAX_VISITS: usize = 4;

const TRACE_END: f32 = 0.96;
const TRACE_STEP: f32 = 0.9;
/// For each further source.
const LATER_TRACE: f32 = 0.75;

pub struct Place<'a> {
    pub document: &'a Document,
    /// Missing in a file that is not analysed.
    pub function: Option<Func>,
    pub bytes: Range<usize>,
}

pub struct Lead<'a> {
    pub role: Role,
    pub score: f32,
    pub document: &'a Document,
    pub function: Option<Func>,
    pub way: Way,
    /// What it is shown for; none for a helper.
    pub places: Vec<Range<usize>>,
    /// Where the instructions start that bear on those, each with its weight.
    pub marks: Vec<(usize, f32)>,
}

impl<'a> Lead<'a> {
    /// Just the lines of a place, and the header of its function.
    pub fn only(Place { document, function, bytes }: &Place<'a>) -> Self {
        let (places, marks) = (vec![bytes.clone()], Vec::new());
        let (role, way) = (Role::Enclosing, Way::Statement);
        Self { role, score: 1.0, document, function: *function, way, places, marks }
    }
}

/// How a lead stands to the values' way to the place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    /// They pass through it.
    On,
    /// It is called on their way, and so is of interest as a whole.
    Helper,
    /// It is one statement, which declares a handler or a constant.
    Statement,
}

/// A lead that has not been followed yet.
struct Pending {
    func: Func,
    role: Role,
    way: Way,
    score: f32,
    places: Vec<Range<usize>>,
    interest: Interest,
}

/// The lead that is being followed.
struct Visit {
    lead: Pending,
    slice: Slice,
}

/// The first lead is one of the places.
pub fn gather<'a>(
    index: &'a Index,
    places: Vec<Place<'a>>,
    traces: Vec<Vec<Place<'a>>>,
) -> Vec<Lead<'a>> {
    let mut search = Search { index, pending: Vec::new(), leads: Vec::new() };
    places.into_iter().for_each(|place| search.start(place, Role::Enclosing, 1.0));
    for (number, trace) in traces.into_iter().enumerate() {
        let last = trace.len().saturating_sub(1);
        for (at, step) in trace.into_iter().enumerate() {
            let score = if at == 0 || at == last { TRACE_END } else { TRACE_STEP };
            search.start(step, Role::Trace, score * LATER_TRACE.powi(number as i32));
        }
    }
    while search.leads.len() < MAX_LEADS
        && let Some(best) = search.take_best()
    {
        search.follow(best);
    }
    search.leads.sort_by(|left, right| right.score.total_cmp(&left.score));
    search.leads
}

struct Search<'a> {
    index: &'a Index,
    pending: Vec<Pending>,
    leads: Vec<Lead<'a>>,
}

impl<'a> Search<'a> {
    fn start(&mut self, Place { document, function, bytes }: Place<'a>, role: Role, score: f32) {
        let (way, places) = (Way::On, vec![bytes.clone()]);
        let Some(func) = function else {
            let marks = Vec::new();
            return self.leads.push(Lead { role, score, document, function, way, places, marks });
        };
        let instructions = self.index.code(func).instructions.iter().enumerate();
        let here = instructions.filter(|(_, it)| bytes.contains(&(it.span.start as usize)));
        let values: Vec<usize> = here.map(|(at, _)| at).collect();
        let anchors = values.last().copied().or_else(|| self.last_before(func, bytes.start));
        let interest = Interest { anchors: Vec::from_iter(anchors), values, ..Interest::default() };
        self.offer(Pending { func, role, way, score, places, interest });
    }

    /// The instruction that starts nearest before a byte.
    fn last_before(&self, func: Func, offset: usize) -> Option<usize> {
        let starts = self.index.code(func).instructions.iter().map(|it| it.span.start as usize);
        Some(starts.enumerate().filter(|it| it.1 <= offset).max_by_key(|it| it.1)?.0)
    }

    /// The bytes of an instruction.
    fn place(&self, func: Func, at: usize) -> Range<usize> {
        let span = self.index.code(func).instructions[at].span.range();
        span.start..span.end.max(span.start + 1)
    }

    fn offer(&mut self, mut new: Pending) {
        let visits = || self.leads.iter().filter(|it| it.function == Some(new.func));
        let is_known = |old: &Lead<'_>| {
            old.way == new.way
                && new.places.iter().all(|it| old.places.iter().any(|old| old.start == it.start))
        };
        let is_spent = !is_scattered(self.index.code(new.func)) && visits().count() >= MAX_VISITS;
        if new.score < LEAST_SCORE || is_spent || visits().any(is_known) {
            return;
        }
        let same = self.pending.iter_mut().find(|old| {
            (old.func, old.way) == (new.func, new.way)
                && (new.way != Way::Statement || old.places == new.places)
        });
        let Some(old) = same else { return self.pending.push(new) };
        if new.score > old.score {
            std::mem::swap(old, &mut new);
        }
        if old.places.len() < MAX_OF_A_KIND {
            new.places.retain(|it| !old.places.contains(it));
            old.places.append(&mut new.places);
            old.interest.add(new.interest);
        }
    }

    fn take_best(&mut self) -> Option<Pending> {
        let scores = self.pending.iter().map(|it| it.score).enumerate().rev();
        let (best, _) = scores.max_by(|left, right| left.1.total_cmp(&right.1))?;
        Some(self.pending.remove(best))
    }

    fn follow(&mut self, lead: Pending) {
        let Pending { func, role, way, score, .. } = lead;
        let Ok(document) = self.index.document(self.index.path(func)) else { return };
        let slice = Slice::new(self.index, func, &lead.interest);
        let instructions = self.index.code(func).instructions.iter().zip(&slice.bearings);
        let marks = instructions
            .filter(|it| it.1.precedes && way != Way::Statement)
            .map(|(it, bearing)| (it.span.start as usize, mark_weight(bearing, way)));
        let (marks, places) = (marks.filter(|it| it.1 > 0.0).collect(), lead.places.clone());
        self.leads.push(Lead { role, score, document, function: Some(func), way, places, marks });

        let visit = Visit { lead, slice };
        self.offer_callees(&visit);
        self.offer_globals(&visit);
        self.offer_fields(&visit);
        if way == Way::On {
            self.offer_owner(&visit);
            self.offer_callers(&visit);
        }
    }
}

/// How much an instruction's line is wanted. In a helper, every test is.
fn mark_weight(&Bearing { feeds, uses, gates, .. }: &Bearing, way: Way) -> f32 {
    let least = if gates && way == Way::Helper { 0.95 } else { 0.0 };
    feeds.sqrt().max(uses * if gates { 0.9 } else { 0.65 }).max(least)
}
