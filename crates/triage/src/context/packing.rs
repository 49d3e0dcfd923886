//! Spends a budget of tokens on leads, a share at a time. A lead's claim falls with each share
//! that it gets, so that one long function cannot crowd out the rest.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;
use sluice_finding::ReportPath;

use super::leads::{Lead, Way};
use super::{GAP, Piece, Role, excerpt, heading, numbered};
use crate::index::{Document, Index, is_scattered};
use crate::tokens;

/// How many shares a budget has, and how many of them the place's own function starts with.
const SHARES: usize = 36;
const OWN_SHARES: usize = 6;
/// A share of fewer tokens says too little.
const LEAST_SHARE: usize = 60;
/// What is left of a claim after a share.
const DECAY: f32 = 0.8;
const OWN_DECAY: f32 = 0.9;
/// A longer line is cut around its place.
pub const MAX_LINE_BYTES: usize = 400;

/// The pieces, and how many leads had no room. `None` if the first lead has none.
/// The first `required` leads take all that they want before any other.
pub fn pack(
    index: &Index,
    leads: &[Lead<'_>],
    required: usize,
    budget: usize,
) -> Option<(Vec<Piece>, usize)> {
    let share = (budget / SHARES).max(LEAST_SHARE);
    let mut room = Room { index, budget, left: budget, taken: FxHashSet::default() };
    let mut drafts: Vec<Draft<'_>> = leads.iter().map(Draft::new).collect();
    drafts[..required].iter_mut().for_each(|draft| draft.grow(budget, &mut room));
    drafts.get_mut(required)?.grow(budget / SHARES * OWN_SHARES, &mut room);
    if drafts[0].lines.is_empty() {
        return None;
    }
    while let Some(best) = drafts.iter_mut().rev().max_by(|a, b| a.claim.total_cmp(&b.claim))
        && best.claim > 0.0
    {
        best.grow(share, &mut room);
    }
    let omitted = drafts.iter().filter(|it| it.lines.is_empty() && it.is_short_of_room).count();
    drafts.retain(|draft| !draft.lines.is_empty());
    drafts.sort_by_key(|draft| draft.lead.role);
    Some((join(index, drafts).into_iter().map(|draft| draft.finish(index)).collect(), omitted))
}

/// Makes one draft of those for one function. It takes no more room than they did.
fn join<'a>(index: &Index, drafts: Vec<Draft<'a>>) -> Vec<Draft<'a>> {
    let mut joined: Vec<Draft<'_>> = Vec::new();
    for mut draft in drafts {
        let Lead { function, role, document, .. } = *draft.lead;
        let is_one = function.is_some_and(|func| !is_scattered(index.code(func)));
        let is_same = |other: &Lead<'_>| {
            other.function == function
                && other.document.path == document.path
                && (is_one || other.role == role)
        };
        match joined.iter_mut().find(|other| is_same(other.lead)) {
            Some(other) => other.lines.append(&mut draft.lines),
            None => joined.push(draft),
        }
    }
    joined
}

/// All of a line, or of a long one the part around a byte in it.
pub fn shown_part(
    document: &Document,
    line: u32,
    place: Option<usize>,
    most_bytes: usize,
) -> Range<usize> {
    let whole = document.line(line);
    let start = place.map_or(0, |at| at.saturating_sub(most_bytes / 4));
    let start = start.min(whole.end.saturating_sub(most_bytes)).max(whole.start);
    document.clamp(start..whole.end.min(start + most_bytes))
}

/// What a part of a line takes, with its number.
pub fn line_tokens(document: &Document, part: &Range<usize>) -> usize {
    tokens(&numbered(document.line_at(part.start), &document.text[part.clone()]))
}

struct Room<'a> {
    index: &'a Index,
    budget: usize,
    left: usize,
    /// Each line that is shown.
    taken: FxHashSet<(&'a ReportPath, u32)>,
}

struct Draft<'a> {
    lead: &'a Lead<'a>,
    /// 0 once it can take no more.
    claim: f32,
    is_short_of_room: bool,
    /// The lines that are still to add, the most wanted last; missing until it first grows.
    wanted: Option<Vec<u32>>,
    /// The bytes that are shown of each line.
    lines: BTreeMap<u32, Range<usize>>,
}

impl<'a> Draft<'a> {
    fn new(lead: &'a Lead<'a>) -> Self {
        Self {
            lead,
            claim: lead.score,
            is_short_of_room: false,
            wanted: None,
            lines: BTreeMap::new(),
        }
    }

    /// Adds lines until they have taken a share, or there is no room for the next.
    fn grow(&mut self, share: usize, room: &mut Room<'a>) {
        let Lead { document, role, way, .. } = *self.lead;
        let claim = std::mem::take(&mut self.claim);
        self.is_short_of_room = true;
        // A heading with a line or two is not worth its room.
        if self.lines.is_empty() && way == Way::Helper && room.left < LEAST_SHARE {
            return;
        }
        let mut wanted = self.wanted.take().unwrap_or_else(|| {
            // No line takes fewer than three tokens.
            let most = (room.budget / 3).min(document.line_count() as usize) as u32;
            excerpt::ranked_lines(room.index, self.lead, most).into_iter().rev().collect()
        });
        let mut spent = 0;
        while spent <= share {
            let Some(line) = wanted.pop() else { return self.is_short_of_room = false };
            if room.taken.contains(&(&document.path, line)) {
                continue;
            }
            let place = self
                .lead
                .places
                .iter()
                .map(|it| it.start)
                .find(|it| document.line(line).contains(it));
            let bytes = shown_part(document, line, place, MAX_LINE_BYTES.min(room.budget / 2));
            let own = line_tokens(document, &bytes);
            let cost = match [line - 1, line + 1].map(|it| self.lines.contains_key(&it)) {
                _ if self.lines.is_empty() => {
                    own + tokens(&heading(role, &document.path, &self.symbol(room.index)))
                }
                [false, false] => own + tokens(GAP),
                [true, true] => own - tokens(GAP),
                _ => own,
            };
            let Some(left) = room.left.checked_sub(cost) else { return };
            spent += if self.lines.is_empty() { own } else { cost };
            room.left = left;
            room.taken.insert((&document.path, line));
            self.lines.insert(line, bytes);
        }
        self.wanted = Some(wanted);
        let decay = if role == Role::Enclosing { OWN_DECAY } else { DECAY };
        self.claim = (claim * decay).max(f32::MIN_POSITIVE);
    }

    fn symbol(&self, index: &Index) -> String {
        self.lead.function.map(|func| index.symbol(func)).unwrap_or_default()
    }

    fn finish(self, index: &Index) -> Piece {
        let (Lead { role, document, .. }, symbol) = (self.lead, self.symbol(index));
        let lines = Vec::from_iter(self.lines);
        let runs = lines.chunk_by(|above, below| above.0 + 1 == below.0);
        let regions = runs.map(|run| document.region(run.iter().map(|it| it.1.clone()))).collect();
        Piece { role: *role, path: document.path.clone(), symbol, regions }
    }
}
