//! Tells which of today's findings were there before, perhaps elsewhere or under other names.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use xxhash_rust::xxh3::xxh3_64;

use crate::{Finding, Flow, InputKind, Location, StepKind};

/// What is old or new as a whole: one flow of a finding, or a finding that needs none.
#[derive(Clone, Copy)]
pub struct Claim<'a> {
    pub finding: &'a Finding,
    pub flow: Option<&'a Flow>,
}

impl<'a> Claim<'a> {
    /// At least one.
    pub fn all(finding: &'a Finding) -> Vec<Self> {
        // A secret is the same flaw wherever it is used.
        let flows = finding.flows.iter().filter(|flow| flow.input != InputKind::Literal);
        let claims: Vec<Self> = flows.map(|flow| Self { finding, flow: Some(flow) }).collect();
        if claims.is_empty() { vec![Self { finding, flow: None }] } else { claims }
    }

    /// The flow's id, or else the fingerprint.
    pub fn id(self) -> String {
        self.flow.map_or_else(|| self.finding.fingerprint.to_string(), |flow| flow.id.to_string())
    }

    pub fn source(self) -> &'a Location {
        self.flow.map_or(&self.finding.location, Flow::source)
    }

    /// It differs from the finding's place if that is the caller of a helper.
    pub fn sink(self) -> &'a Location {
        let last = self.flow.and_then(|flow| flow.steps.last());
        last.map_or(&self.finding.location, |step| &step.location)
    }

    /// The finding's place, and each step.
    pub fn locations(self) -> impl Iterator<Item = &'a Location> {
        let steps = self.flow.into_iter().flat_map(|flow| &flow.steps);
        std::iter::once(&self.finding.location).chain(steps.map(|step| &step.location))
    }

    /// A digest of the text that the input is built into, which tells one query from another.
    pub fn wording(self) -> u64 {
        let steps = self.flow.into_iter().flat_map(|flow| &flow.steps);
        let built = steps.filter(|step| step.kind == StepKind::Built);
        let words = built.map(|step| step.location.likeness.words).reduce(u64::wrapping_add);
        words.unwrap_or(self.sink().likeness.words)
    }

    /// A digest of all that stays the same when the code is moved and its variables are renamed.
    pub fn shape(self) -> u64 {
        let parts = [self.sink().likeness.shape, self.source().likeness.shape, self.wording()];
        let bytes = parts.iter().flat_map(|part| part.to_le_bytes());
        xxh3_64(&bytes.chain(self.finding.rule.id.bytes()).collect::<Vec<u8>>())
    }
}

/// Pairs old things with new ones, one to one, by ever looser keys. So a copy is left over.
pub struct Pairing {
    is_taken: Vec<bool>,
    partners: Vec<Option<usize>>,
}

impl Pairing {
    pub fn new(old: usize, new: usize) -> Self {
        Self { is_taken: vec![false; old], partners: vec![None; new] }
    }

    /// Pairs those that are still single and have equal keys, in their order.
    pub fn by<K: Hash + Eq>(
        &mut self,
        old_key: impl Fn(usize) -> Option<K>,
        new_key: impl Fn(usize) -> Option<K>,
    ) {
        let mut waiting = HashMap::<K, VecDeque<usize>>::new();
        for old in (0..self.is_taken.len()).filter(|&old| !self.is_taken[old]) {
            if let Some(key) = old_key(old) {
                waiting.entry(key).or_default().push_back(old);
            }
        }
        for (new, partner) in self.partners.iter_mut().enumerate().filter(|(_, it)| it.is_none()) {
            *partner = new_key(new).and_then(|key| waiting.get_mut(&key)?.pop_front());
            partner.inspect(|&old| self.is_taken[old] = true);
        }
    }

    /// The old one that a new one is paired with.
    pub fn partner(&self, new: usize) -> Option<usize> {
        self.partners[new]
    }

    pub fn is_taken(&self, old: usize) -> bool {
        self.is_taken[old]
    }
}

impl Finding {
    /// The same finding with only the wanted claims, if there are any.
    pub fn narrowed(&self, mut is_wanted: impl FnMut(Claim<'_>) -> bool) -> Option<Self> {
        let claims: Vec<_> = Claim::all(self).into_iter().filter(|&it| is_wanted(it)).collect();
        let Some(surest) = claims.first()?.flow else { return Some(self.clone()) };
        Some(Self {
            confidence: surest.confidence,
            message: self.message.replacen(self.flows[0].input.noun(), surest.input.noun(), 1),
            flows: claims.iter().filter_map(|claim| claim.flow.cloned()).collect(),
            ..self.clone()
        })
    }
}
