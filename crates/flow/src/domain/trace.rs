//! How tainted text got where it is.

use std::sync::Arc;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::Step;

/// Longer traces leave out what happened inside calls.
const MAX_LENGTH: u32 = 120;

/// A trace that outlives the analysis of one function: `before`, then `inner`, then `step`.
#[derive(Debug)]
pub struct Trace {
    before: Option<Arc<Trace>>,
    inner: Option<Arc<Trace>>,
    step: Option<Step>,
    pub length: u32,
}

impl Trace {
    pub fn steps(&self) -> Vec<Step> {
        let mut steps = Vec::with_capacity(self.length as usize);
        self.append_to(&mut steps);
        steps
    }

    fn append_to(&self, steps: &mut Vec<Step>) {
        for part in [&self.before, &self.inner].into_iter().flatten() {
            part.append_to(steps);
        }
        steps.extend(self.step);
    }
}

/// Only its steps and its length can be observed, so its shape is not stored.
impl Serialize for Trace {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        (self.length, self.steps()).serialize(out)
    }
}

impl<'de> Deserialize<'de> for Trace {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let (length, mut steps) = <(u32, Vec<Step>)>::deserialize(input)?;
        let link = |before, step| Self { before, inner: None, step, length };
        let last = steps.pop();
        let before =
            steps.into_iter().fold(None, |before, step| Some(Arc::new(link(before, Some(step)))));
        Ok(link(before, last))
    }
}

/// A trace within one function's analysis. It holds its own length, so that merging two values
/// can keep the shorter without a lookup.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TraceId(u32);

impl TraceId {
    pub const NONE: Self = Self(0);
    const MAX_INDEX: usize = (1 << 25) - 1;

    pub fn new(index: usize, length: u32) -> Self {
        Self((index as u32 + 1) << 7 | length.min(127))
    }

    pub fn length(self) -> u32 {
        self.0 & 127
    }

    pub fn index(self) -> Option<usize> {
        (self.0 as usize >> 7).checked_sub(1)
    }
}

struct Node {
    before: TraceId,
    inner: Option<Arc<Trace>>,
    step: Option<Step>,
    shared: Option<Arc<Trace>>,
}

#[derive(Default)]
pub struct Traces {
    nodes: Vec<Node>,
}

impl Traces {
    pub fn clear(&mut self) {
        self.nodes.clear();
    }

    pub fn step(&mut self, before: TraceId, step: Step) -> TraceId {
        let repeated = before
            .index()
            .is_some_and(|index| self.nodes[index].step.is_some_and(|last| last.site == step.site));
        if repeated { before } else { self.extend(before, None, Some(step)) }
    }

    /// Adds a step that is only for the reader, and so does not count towards the length.
    pub fn remark(&mut self, before: TraceId, step: Step) -> TraceId {
        let mut earlier =
            std::iter::successors(before.index(), |&at| self.nodes[at].before.index());
        if self.nodes.len() >= TraceId::MAX_INDEX
            || earlier.any(|at| self.nodes[at].step == Some(step))
        {
            return before;
        }
        self.nodes.push(Node { before, inner: None, step: Some(step), shared: None });
        TraceId::new(self.nodes.len() - 1, before.length())
    }

    /// The trace without its last step, if the one before is of the same kind.
    pub fn without_repeat(&self, id: TraceId) -> TraceId {
        let kind = |id: TraceId| Some(self.nodes[id.index()?].step?.kind);
        let last = id.index().map(|index| &self.nodes[index]).filter(|node| node.inner.is_none());
        let before = last.map(|node| node.before);
        before.filter(|&before| kind(id).is_some() && kind(before) == kind(id)).unwrap_or(id)
    }

    pub fn extend(
        &mut self,
        before: TraceId,
        inner: Option<&Arc<Trace>>,
        step: Option<Step>,
    ) -> TraceId {
        let length =
            before.length() + inner.map_or(0, |inner| inner.length) + u32::from(step.is_some());
        // The first part is always kept, since it holds the source.
        let too_long = length > MAX_LENGTH && before != TraceId::NONE;
        let is_same = inner.is_none() && step.is_none();
        if too_long || is_same || self.nodes.len() >= TraceId::MAX_INDEX {
            return before;
        }
        self.nodes.push(Node { before, inner: inner.cloned(), step, shared: None });
        TraceId::new(self.nodes.len() - 1, length)
    }

    pub fn share(&mut self, id: TraceId) -> Option<Arc<Trace>> {
        let index = id.index()?;
        if self.nodes[index].shared.is_none() {
            let before = self.share(self.nodes[index].before);
            let node = &mut self.nodes[index];
            node.shared = match (before, node.step) {
                (None, None) => node.inner.clone(),
                (before, step) => Some(Arc::new(Trace {
                    before,
                    inner: node.inner.clone(),
                    step,
                    length: id.length(),
                })),
            };
        }
        self.nodes[index].shared.clone()
    }
}
