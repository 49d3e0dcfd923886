//! Pairs the claims of the base with those of the head. What is left over is new, or fixed.

use std::hash::Hash;

use rustc_hash::FxHashSet;
use sluice_finding::{Claim, Finding, InputKind, Likeness, Location, Pairing};

use super::Side;
use super::diff::{Diff, Spot};
use super::lines::Anchor;

/// A claim's place, its source or its sink.
#[derive(Clone, Copy)]
struct End<'a> {
    spot: Spot<'a>,
    /// The spot, if the code there is settled: what has not been rewritten has not been moved.
    pinned: Option<Spot<'a>>,
    looks: Likeness,
}

struct Described<'a> {
    claim: Claim<'a>,
    id: String,
    place: End<'a>,
    source: End<'a>,
    sink: End<'a>,
}

/// The [ids](Claim::id) of the claims that have no partner on the other side.
pub(super) fn leftovers<'a>(
    diff: &'a Diff,
    base: impl IntoIterator<Item = &'a Finding>,
    head: impl IntoIterator<Item = &'a Finding>,
) -> [FxHashSet<String>; 2] {
    let (old, new) = (describe(diff, Side::Base, base), describe(diff, Side::Head, head));
    let pairing = pairing(&old, &new);
    let gone = old.iter().enumerate().filter(|&(index, _)| !pairing.is_taken(index));
    let come = new.iter().enumerate().filter(|&(index, _)| pairing.partner(index).is_none());
    [gone.map(|(_, it)| it.id.clone()).collect(), come.map(|(_, it)| it.id.clone()).collect()]
}

/// The claims that both sides have, as each has it.
pub(super) fn pairs<'a>(
    diff: &'a Diff,
    base: &'a [Finding],
    head: &'a [Finding],
) -> Vec<[Claim<'a>; 2]> {
    let (old, new) = (describe(diff, Side::Base, base), describe(diff, Side::Head, head));
    let pairing = pairing(&old, &new);
    let pair =
        |(index, it): (usize, &Described<'a>)| Some([old[pairing.partner(index)?].claim, it.claim]);
    new.iter().enumerate().filter_map(pair).collect()
}

fn pairing<'a>(old: &[Described<'a>], new: &[Described<'a>]) -> Pairing {
    let mut both = Both { pairing: Pairing::new(old.len(), new.len()), old, new };
    let as_it_was = |it: &Described<'a>| {
        (it.place.spot, it.place.looks.text, it.source.spot, it.source.looks.text)
    };

    // A twin that is added above takes over an id, so the lines are asked first.
    both.pair(|it| Some((as_it_was(it), it.id.clone())));
    both.pair(|it| Some((as_it_was(it), it.claim.finding.symbol.clone())));
    // Moved or reformatted within its function.
    both.pair(|it| Some(it.id.clone()));
    // Its file, class or function was renamed.
    both.pair(|it| Some(as_it_was(it)));
    // Moved, with or without new names.
    let pins = |it: &Described<'a>| (it.sink.pinned, it.source.pinned);
    both.pair(|it| Some((pins(it), it.claim.shape(), it.place.looks.text, it.source.looks.text)));
    both.pair(|it| Some((pins(it), it.claim.shape())));
    // Extracted into a helper, or put back inline, so that the sink is written in another way.
    let broadly = |it: &Described<'a>| (pins(it), it.sink.looks.action, it.input());
    both.pair(|it| it.claim.flow.map(|_| (broadly(it), it.claim.wording())));
    // Edited where it stands: the same input still reaches the same call.
    both.pair(|it| Some((broadly(it), it.place.spot, it.claim.finding.symbol.clone())));
    // Only the later lines of a long expression were edited.
    both.pair(|it| {
        let start = (it.place.spot, it.claim.finding.location.start.column);
        let is_kept = matches!(start.0.anchor, Anchor::Line(_)) && it.claim.flow.is_some();
        is_kept.then(|| (start, it.source.pinned, it.input()))
    });
    // One end is as it was, and the other was rewritten.
    both.pair(|it| it.claim.flow.and(it.source.pinned).map(|_| broadly(it)));
    both.pair(|it| it.claim.flow.and(it.place.pinned).map(|place| (broadly(it), place)));
    both.pairing
}

impl Described<'_> {
    /// What is read at the source. A library's parameter is the same however it is declared.
    fn input(&self) -> Option<u64> {
        let is_parameter = self.claim.flow.is_some_and(|flow| flow.input == InputKind::Library);
        (!is_parameter).then_some(self.source.looks.action)
    }
}

struct Both<'d, 'a> {
    pairing: Pairing,
    old: &'d [Described<'a>],
    new: &'d [Described<'a>],
}

impl<'a> Both<'_, 'a> {
    fn pair<K: Hash + Eq>(&mut self, key: impl Fn(&Described<'a>) -> Option<K>) {
        let with_rule = |it: &Described<'a>| Some((&it.claim.finding.rule.id, key(it)?));
        self.pairing.by(|old| with_rule(&self.old[old]), |new| with_rule(&self.new[new]));
    }
}

fn describe<'a>(
    diff: &'a Diff,
    side: Side,
    findings: impl IntoIterator<Item = &'a Finding>,
) -> Vec<Described<'a>> {
    let end = |location: &'a Location| {
        let (spot, is_settled) = diff.spot(side, location);
        End { spot, pinned: is_settled.then_some(spot), looks: location.likeness }
    };
    let describe = |claim: Claim<'a>| Described {
        claim,
        id: claim.id(),
        place: end(&claim.finding.location),
        source: end(claim.source()),
        sink: end(claim.sink()),
    };
    findings.into_iter().flat_map(Claim::all).map(describe).collect()
}
