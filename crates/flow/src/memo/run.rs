//! One recorded run: what it depended on, and what it gave.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::codec::{self, Bytes};
use super::{Keys, Memo};
use crate::domain::summary::Summary;
use crate::facts::{Publication, SubjectKey};
use crate::interpret::{self, Found, Reads, World};
use crate::link::Func;
use crate::schedule::Finished;

/// Each list is of 64-bit keys or digests.
#[derive(Serialize, Deserialize)]
struct Recorded<'a> {
    questions: Bytes<'a>,
    subjects: Bytes<'a>,
    callees: Bytes<'a>,
    /// Functions whose summaries it read without calling them.
    consulted: Bytes<'a>,
    /// A digest of the answers, facts and summaries that those four lists led to.
    #[serde(with = "postcard::fixint::le")]
    inputs: u64,

    effects: Bytes<'a>,
    /// An encoded [`Told`].
    told: Bytes<'a>,
    #[serde(with = "postcard::fixint::le")]
    summary_stamp: u64,
    has_sinks: bool,
    #[serde(borrow)]
    summary: Bytes<'a>,
}

#[derive(Serialize, Deserialize)]
struct Told {
    published: Vec<Publication>,
    found: Vec<Found>,
    cut_short: bool,
}

/// A function's summary. Most of those that are replayed are never needed, so they stay encoded.
pub struct Summarised<'a> {
    /// A digest of all of it; zero when no record is kept.
    stamp: u64,
    pub has_sinks: bool,
    encoded: &'a [u8],
    summary: OnceLock<Box<Summary>>,
}

impl Summarised<'_> {
    pub fn new(summary: Summary) -> Self {
        let has_sinks = !summary.sinks.is_empty();
        Self { stamp: 0, has_sinks, encoded: &[], summary: Box::new(summary).into() }
    }

    pub fn get(&self, keys: Option<&Arc<Keys>>) -> &Summary {
        self.summary.get_or_init(|| {
            let summary = keys.and_then(|keys| codec::decode(keys, self.encoded));
            summary.expect("a summary names only what its inputs named, and those were checked")
        })
    }
}

impl<'a> Memo<'a> {
    pub(super) fn replay(&self, world: &World<'_>, bytes: &'a [u8]) -> Option<Finished<'a>> {
        let run: Recorded<'a> = codec::decode(&self.keys, bytes)?;
        let (inputs, mut callees) = self.inputs(world, &run)?;
        if inputs != run.inputs {
            return None;
        }
        let Told { published, found, cut_short } = codec::decode(&self.keys, run.told.0)?;
        callees.sort_unstable();
        let (stamp, has_sinks, encoded) = (run.summary_stamp, run.has_sinks, run.summary.0);
        Some(Finished {
            summary: Summarised { stamp, has_sinks, encoded, summary: OnceLock::new() },
            effects: run.effects.words().collect(),
            effect_count: 0,
            published,
            found,
            cut_short,
            reads: Reads {
                subjects: run.subjects.words().map(SubjectKey).collect(),
                summaries: Vec::new(),
            },
            callees,
            recorded: Some(Cow::Borrowed(bytes)),
        })
    }

    pub(super) fn execute(&self, world: &World<'_>, func: Func) -> Finished<'a> {
        let keys = &self.keys;
        let (mut analysed, asked) = world.link.tracking(|| interpret::analyse(world, func));
        let consulted = std::mem::take(&mut analysed.reads.summaries);
        let mut finished = Finished::new(world, analysed, |effect| codec::digest(keys, &effect));
        for fact in finished.published.iter_mut().flat_map(|each| &mut each.facts) {
            fact.stamp = codec::digest(keys, &(fact.kind, &fact.trace));
        }

        let Finished { published, found, cut_short, reads, callees, .. } = finished;
        let told = Told { published, found, cut_short };
        let summary = codec::encode(keys, finished.summary.get(None));
        finished.summary.stamp = keys.bytes(&summary);
        let consulted = consulted.into_iter().filter(|func| callees.binary_search(func).is_err());
        let lists = [
            distinct(asked.into_iter().map(|question| keys.question(question))),
            codec::words(reads.subjects.iter().map(|key| key.0)),
            codec::words(callees.iter().map(|&callee| keys.func(callee))),
            distinct(consulted.map(|func| keys.func(func))),
            codec::words(finished.effects.iter().copied()),
            codec::encode(keys, &told),
        ];
        let mut run = Recorded {
            questions: Bytes(&lists[0]),
            subjects: Bytes(&lists[1]),
            callees: Bytes(&lists[2]),
            consulted: Bytes(&lists[3]),
            inputs: 0,
            effects: Bytes(&lists[4]),
            told: Bytes(&lists[5]),
            summary_stamp: finished.summary.stamp,
            has_sinks: finished.summary.has_sinks,
            summary: Bytes(&summary),
        };
        run.inputs = self.inputs(world, &run).expect("the keys are this program's").0;
        let Told { published, found, .. } = told;
        let size = lists.iter().map(Vec::len).sum::<usize>() + summary.len() + 48;
        let recorded = Some(Cow::Owned(codec::encode_about(keys, &run, size)));
        Finished { published, found, reads, callees, recorded, ..finished }
    }

    /// A digest of what the run would meet now, and its callees.
    fn inputs(&self, world: &World<'_>, run: &Recorded<'_>) -> Option<(u64, Vec<Func>)> {
        let mut sum = 0u64;
        let mut add = |key: u64, stamp: u64| {
            // What is absent adds nothing, and most lookups find nothing.
            if stamp != 0 {
                sum = sum.wrapping_add(self.keys.mix([key, stamp]));
            }
        };
        for question in run.questions.words() {
            add(question, self.answers.get(&question).copied().unwrap_or_default());
        }
        run.subjects.words().for_each(|key| add(key, world.facts.stamp(SubjectKey(key))));
        let mut summary = |key: u64| {
            let func = self.keys.func_of(key)?;
            add(key, world.summaries[func.index()].as_ref().map_or(0, |summary| summary.stamp));
            Some(func)
        };
        let callees = run.callees.words().map(&mut summary).collect::<Option<_>>()?;
        run.consulted.words().try_for_each(|key| summary(key).map(drop))?;
        Some((sum, callees))
    }
}

fn distinct(keys: impl Iterator<Item = u64>) -> Vec<u8> {
    let mut keys: Vec<u64> = keys.collect();
    keys.sort_unstable();
    keys.dedup();
    codec::words(keys)
}
