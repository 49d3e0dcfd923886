//! Which lines of a lead are shown first.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;
use sluice_ir::Function;

use super::Role;
use super::leads::{Lead, Way};
use crate::index::{Index, is_scattered};

/// The worth of a line. From each of these it falls with the distance.
const PLACE: i32 = 1000;
const HEADER: i32 = 990;
const MARK: i32 = 985;
const NEIGHBOUR: i32 = 960;
const BODY: i32 = 850;
/// What a mark of no weight would lose, and what a blank line or a comment does.
const WEIGHT_LOSS: f32 = 130.0;
const IDLE_LOSS: i32 = 150;
/// How many lines of a place, a header or what follows a mark count as part of it.
const MAX_PLACE_LINES: u32 = 12;
const MARK_LINES: u32 = 3;

/// Its lines, the most wanted first. There are about `most` near each of its places.
pub fn ranked_lines(index: &Index, lead: &Lead<'_>, most: u32) -> Vec<u32> {
    let document = lead.document;
    let own = lead.function.filter(|&func| !is_scattered(index.code(func)));
    let bounds =
        own.map_or(1..=document.line_count(), |it| document.lines_of(index.bytes(it, document)));
    let mut worths = Worths { bounds, of_line: FxHashMap::default() };
    let places = Vec::from_iter(lead.places.iter().map(|it| document.lines_of(it.clone())));

    let reach = match lead.way {
        Way::Statement => 0,
        _ if own.is_some() || lead.role == Role::Enclosing => most,
        _ => MAX_PLACE_LINES,
    };
    for (number, place) in places.iter().enumerate() {
        worths.add_place(place, PLACE - number.min(1) as i32, most);
        worths.add_neighbours(*place.start(), document.around(*place.start(), reach));
    }
    if let Some(func) = own {
        let header =
            document.lines_of(index.header(func, document)).rev().take(MAX_PLACE_LINES as usize);
        header.zip(0..).for_each(|(line, above)| worths.raise(line, HEADER - above));
        let body = worths.bounds.clone().take(if places.is_empty() { most as usize } else { 0 });
        body.for_each(|line| worths.raise(line, BODY));
    }
    for &(offset, weight) in &lead.marks {
        worths.add_mark(document.line_at(offset), weight, &places);
    }

    let others = other_bodies(index, lead);
    let is_foreign = |line: u32| {
        let body = others[..others.partition_point(|it| it.start <= line)].last();
        body.is_some_and(|it| it.contains(&line)) && !places.iter().any(|it| *it.start() == line)
    };
    let loss = |line, worth| if worth < PLACE && document.is_idle(line) { IDLE_LOSS } else { 0 };
    let lines = worths.of_line.into_iter().filter(|&(line, _)| !is_foreign(line));
    let mut lines = Vec::from_iter(lines.map(|(line, worth)| (loss(line, worth) - worth, line)));
    lines.sort_unstable();
    lines.into_iter().map(|(_, line)| line).collect()
}

struct Worths {
    bounds: RangeInclusive<u32>,
    of_line: FxHashMap<u32, i32>,
}

impl Worths {
    fn raise(&mut self, line: u32, worth: i32) {
        if self.bounds.contains(&line) {
            let known = self.of_line.entry(line).or_insert(worth);
            *known = worth.max(*known);
        }
    }

    fn add_place(&mut self, place: &RangeInclusive<u32>, worth: i32, most: u32) {
        for (line, distance) in place.clone().zip(0..most.max(1)) {
            let loss = 2 * distance + if distance < MAX_PLACE_LINES { 0 } else { 80 };
            self.raise(line, worth - loss as i32);
        }
    }

    /// What comes before a place matters more than what comes after.
    fn add_neighbours(&mut self, place: u32, lines: RangeInclusive<u32>) {
        for line in lines {
            let loss = if line <= place { 5 * (place - line) } else { 15 * (line - place) };
            self.raise(line, NEIGHBOUR - loss as i32);
        }
    }

    /// The lines after a test say what comes of it.
    fn add_mark(&mut self, line: u32, weight: f32, places: &[RangeInclusive<u32>]) {
        let distance = places.iter().map(|it| it.start().abs_diff(line)).min().unwrap_or(0);
        let worth = MARK - (WEIGHT_LOSS * (1.0 - weight)) as i32 - (distance + 1).ilog2() as i32;
        (0..MARK_LINES).for_each(|after| self.raise(line + after, worth - 45 * after as i32));
    }
}

/// The lines after the first of each function that is no part of the lead, in order. In a function
/// that only leads to the place, those are the named ones inside it: they are leads of their own if they matter.
fn other_bodies(index: &Index, lead: &Lead<'_>) -> Vec<Range<u32>> {
    let Some(func) = lead.function else { return Vec::new() };
    let own = index.code(func);
    let is_inside = |it: &Function| own.span.contains(it.span) && own.span != it.span;
    let is_apart = |it: &Function| {
        is_scattered(own)
            || (is_inside(it) && !it.name.is_empty() && lead.way == Way::On && lead.score < 1.0)
    };
    let functions =
        index.module(func).functions.iter().filter(|it| !is_scattered(it) && is_apart(it));
    let bodies = functions.map(|it| lead.document.lines_of(it.span.range()));
    let mut bodies = Vec::from_iter(bodies.map(|lines| lines.start() + 1..lines.end() + 1));
    bodies.sort_unstable_by_key(|body| (body.start, std::cmp::Reverse(body.end)));
    bodies.dedup_by(|inner, outer| inner.end <= outer.end);
    bodies
}
