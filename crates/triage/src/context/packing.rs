//! Spends a budget of tokens on leads. Each first gets a share that grows with its score, so that
//! one long function cannot crowd out the rest; what is left then goes to the best again.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::leads::Lead;
use super::{GAP, Piece, Role, excerpt, heading, numbered};
use crate::index::{Document, Index};
use crate::tokens;

/// The first share of the budget for the place's own function, and for a lead with a score of 1.
const OWN_SHARE: f32 = 0.25;
const SHARE: f32 = 0.1;
/// A piece of fewer tokens says too little.
const LEAST_SHARE: usize = 110;
/// A longer line is cut around its place.
const MAX_LINE_BYTES: usize = 400;
/// Rounds in turn: the least score that takes part, and how many first shares a lead may then have.
const ROUNDS: [(f32, usize); 4] = [(0.3, 1), (0.6, 2), (0.0, 1), (0.3, usize::MAX)];

/// The pieces, and how many leads had no room. `None` if the first lead has none.
pub fn pack(index: &Index, leads: &[Lead<'_>], budget: usize) -> Option<(Vec<Piece>, usize)> {
    let mut room = Room { left: budget, taken: FxHashSet::default() };
    let mut drafts: Vec<Draft<'_>> = Vec::new();
    for (least_score, shares) in ROUNDS {
        for (at, lead) in leads.iter().enumerate().take_while(|it| it.1.score >= least_score) {
            if at == drafts.len() {
                drafts.push(Draft::new(index, lead, budget));
            }
            let share = budget as f32 * if at == 0 { OWN_SHARE } else { SHARE * lead.score };
            drafts[at].grow((share as usize).max(LEAST_SHARE).saturating_mul(shares), &mut room);
            if drafts[0].lines.is_empty() {
                return None;
            }
        }
    }
    let omitted = drafts.iter().filter(|it| it.lines.is_empty() && !it.wanted.is_empty()).count();
    let mut pieces: Vec<Piece> = drafts.into_iter().filter_map(Draft::finish).collect();
    pieces.sort_by_key(|piece| piece.role);
    Some((pieces, omitted))
}

struct Room {
    left: usize,
    /// Each shown line, by its document's address and its number.
    taken: FxHashSet<(*const Document, u32)>,
}

struct Draft<'a> {
    lead: &'a Lead<'a>,
    symbol: String,
    /// The lines that are still to add, the most wanted last.
    wanted: Vec<u32>,
    /// The bytes that are shown of each line.
    lines: BTreeMap<u32, Range<usize>>,
    line_bytes: usize,
    spent: usize,
}

impl<'a> Draft<'a> {
    fn new(index: &Index, lead: &'a Lead<'a>, budget: usize) -> Self {
        // No line takes fewer than three tokens.
        let most = (budget / 3).min(lead.document.line_count() as usize) as u32;
        let mut wanted = excerpt::ranked_lines(index, lead, most);
        wanted.reverse();
        let symbol = lead.function.map(|func| index.symbol(func)).unwrap_or_default();
        let line_bytes = MAX_LINE_BYTES.min(budget / 2);
        Self { lead, symbol, wanted, lines: BTreeMap::new(), line_bytes, spent: 0 }
    }

    fn grow(&mut self, allowance: usize, room: &mut Room) {
        let document = self.lead.document;
        while let Some(&line) = self.wanted.last() {
            if !room.taken.contains(&(document, line)) {
                let bytes = self.shown_part(line);
                let cost = tokens(&numbered(line, &document.text[bytes.clone()]));
                let neighbours = [line - 1, line + 1].map(|it| self.lines.contains_key(&it));
                let (added, saved) = match neighbours {
                    _ if self.lines.is_empty() => (self.heading_cost(), 0),
                    [false, false] => (tokens(GAP), 0),
                    [true, true] => (0, tokens(GAP)),
                    _ => (0, 0),
                };
                let cost = cost + added - saved;
                let is_over = !self.lines.is_empty() && self.spent + cost > allowance;
                // A heading with a line or two is not worth its room, unless nothing else is there.
                let is_too_late = self.lines.is_empty()
                    && self.lead.role > Role::Trace
                    && room.left < LEAST_SHARE;
                if cost > room.left || is_over || is_too_late {
                    return;
                }
                (self.spent, room.left) = (self.spent + cost, room.left - cost);
                room.taken.insert((document, line));
                self.lines.insert(line, bytes);
            }
            self.wanted.pop();
        }
    }

    fn heading_cost(&self) -> usize {
        tokens(&heading(self.lead.role, &self.lead.document.path, &self.symbol))
    }

    fn shown_part(&self, line: u32) -> Range<usize> {
        let whole = self.lead.document.line(line);
        let place = self.lead.places.iter().map(|it| it.start).find(|it| whole.contains(it));
        let start = place.map_or(0, |at| at.saturating_sub(self.line_bytes / 4));
        let start = start.min(whole.end.saturating_sub(self.line_bytes)).max(whole.start);
        self.lead.document.clamp(start..whole.end.min(start + self.line_bytes))
    }

    fn finish(self) -> Option<Piece> {
        let Lead { role, document, .. } = *self.lead;
        let lines = Vec::from_iter(self.lines);
        let runs = lines.chunk_by(|above, below| above.0 + 1 == below.0);
        let regions = runs.map(|run| document.region(run.iter().map(|it| it.1.clone()))).collect();
        (!lines.is_empty()).then(|| Piece {
            role,
            path: document.path.clone(),
            symbol: self.symbol,
            regions,
        })
    }
}
