//! Which lines of a lead are shown first.

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;

use super::Role;
use super::leads::Lead;
use crate::index::{Index, is_scattered};

/// The worth of a line. From each of these it falls with the distance.
const PLACE: i32 = 1000;
const HEADER: i32 = 980;
const MARK: i32 = 960;
const IDLE_LOSS: i32 = 60;
/// How many lines of a place, a header or what follows a mark count as part of it.
const MAX_PLACE_LINES: usize = 12;
const MARK_LINES: u32 = 3;
/// How far around a place outside any function its lead extends, if it is not the judged one.
const TOP_LEVEL_REACH: u32 = 2;

/// Its lines, the most wanted first. There are about `most` near each of its places.
pub fn ranked_lines(index: &Index, lead: &Lead<'_>, most: u32) -> Vec<u32> {
    let document = lead.document;
    let own = lead.function.filter(|&func| !is_scattered(index.code(func)));
    let bounds =
        own.map_or(1..=document.line_count(), |it| document.lines_of(index.bytes(it, document)));
    let mut worth = FxHashMap::<u32, i32>::default();
    let mut want = |line: u32, value: i32| {
        if bounds.contains(&line) {
            let known = worth.entry(line).or_insert(i32::MIN);
            *known = value.max(*known);
        }
    };

    let places: Vec<RangeInclusive<u32>> =
        lead.places.iter().map(|it| document.lines_of(it.clone())).collect();
    let is_wide = own.is_some() || lead.role == Role::Enclosing;
    for (number, place) in places.iter().enumerate() {
        let (first, top) = (*place.start(), PLACE - number.min(1) as i32);
        let reach = match lead.role {
            _ if is_wide => most,
            Role::Definition => 0,
            _ if lead.function.is_none() => MAX_PLACE_LINES as u32,
            _ => TOP_LEVEL_REACH,
        };
        for line in document.around(first, reach) {
            // What comes before a place matters more than what comes after.
            let loss = if line <= first { 4 * (first - line) } else { 10 * (line - first) };
            want(line, top - 15 * i32::from(line != first) - loss as i32);
        }
        for (distance, line) in place.clone().take(most as usize).enumerate() {
            want(line, top - 2 * distance as i32 - 80 * i32::from(distance >= MAX_PLACE_LINES));
        }
    }
    if let Some(func) = own {
        let header = document.lines_of(index.header(func, document));
        header.rev().take(MAX_PLACE_LINES).for_each(|line| want(line, HEADER));
        let from_top = bounds.clone().take(if places.is_empty() { most as usize } else { 0 });
        from_top.for_each(|line| want(line, MARK - (line - bounds.start()) as i32));
    }
    let mut marks: Vec<u32> = lead.marks.iter().map(|&at| document.line_at(at)).collect();
    marks.dedup();
    for mark in marks.into_iter().filter(|_| lead.role != Role::Definition || own.is_some()) {
        let loss = |place: &RangeInclusive<u32>| match place.start().checked_sub(mark) {
            Some(before) => 3 * (before + 1).ilog2(),
            None => 100 + mark - place.start(),
        };
        let loss = places.iter().map(loss).min().unwrap_or(0) as i32;
        for after in 0..if is_wide { MARK_LINES } else { 1 } {
            want(mark + after, MARK - loss - 15 * after as i32);
        }
    }

    let others = if own.is_some() { Vec::new() } else { other_bodies(index, lead) };
    let is_foreign = |line: u32| {
        let body = others[..others.partition_point(|it| it.start <= line)].last();
        body.is_some_and(|it| it.contains(&line)) && !places.iter().any(|it| *it.start() == line)
    };
    let mut lines: Vec<(i32, u32)> = (worth.into_iter())
        .filter(|&(line, _)| !is_foreign(line))
        .map(|(line, worth)| {
            (IDLE_LOSS * i32::from(worth < PLACE && document.is_idle(line)) - worth, line)
        })
        .collect();
    lines.sort_unstable();
    lines.into_iter().map(|(_, line)| line).collect()
}

/// The lines after the first of each outermost function in the lead's file, in order.
fn other_bodies(index: &Index, lead: &Lead<'_>) -> Vec<Range<u32>> {
    let Some(func) = lead.function else { return Vec::new() };
    let functions = index.module(func).functions.iter();
    let mut bodies: Vec<Range<u32>> = functions
        .filter(|it| !is_scattered(it))
        .map(|it| lead.document.lines_of(it.span.range()))
        .map(|lines| lines.start() + 1..lines.end() + 1)
        .collect();
    bodies.sort_unstable_by_key(|body| (body.start, std::cmp::Reverse(body.end)));
    bodies.dedup_by(|inner, outer| inner.end <= outer.end);
    bodies
}
