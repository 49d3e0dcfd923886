//! Remembers runs, so that a program that has changed a little is analysed at little cost.
//!
//! The scheduler does exactly what it would do without a record. But a run is a pure function of
//! the code and names that it looks up, the facts that it reads and the summaries that it applies,
//! so where all of those are as they were for a recorded run, that run's result stands in for it.

mod answers;
mod codec;
mod keys;
mod run;

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use keys::Keys;
pub use run::Summarised;

use crate::interpret::World;
use crate::link::{Func, Link};
use crate::schedule::Finished;

/// A record is written anew once more than one run in this many was missing from it.
const STALE_SHARE: usize = 16;

/// What an analysis may reuse.
#[derive(Clone, Copy)]
pub struct Earlier<'a> {
    /// For each module, bytes that differ whenever its content does.
    pub contents: &'a [[u8; 32]],
    /// What [`Reuse::record`] gave, intact, for any program but the same models, options and engine.
    pub record: Option<&'a [u8]>,
}

/// How far an analysis could go by its record.
#[derive(Debug, Default)]
pub struct Reuse {
    pub executed: usize,
    pub replayed: usize,
    /// The record to give next time, unless the old one will do.
    pub record: Option<Vec<u8>>,
}

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    /// Of all its digests. It is random, so that nobody can write code whose digests collide.
    seed: u64,
    /// Each function's key with its runs.
    #[serde(borrow)]
    runs: Vec<(u64, Vec<codec::Bytes<'a>>)>,
}

pub struct Memo<'a> {
    pub keys: Arc<Keys>,
    answers: FxHashMap<u64, u64>,
    /// By function.
    recorded: Vec<Vec<codec::Bytes<'a>>>,
}

impl<'a> Memo<'a> {
    pub fn new(link: &Link<'_>, earlier: Earlier<'a>) -> Self {
        let record = earlier.record.and_then(|bytes| postcard::from_bytes(bytes).ok());
        let Record { seed, runs } = record
            .unwrap_or_else(|| Record { seed: RandomState::new().hash_one(()), runs: Vec::new() });
        let keys = Arc::new(Keys::new(link, seed));
        let place = || {
            let mut recorded = vec![Vec::new(); link.function_count()];
            for (key, runs) in runs {
                if let Some(func) = keys.func_of(key) {
                    recorded[func.index()] = runs;
                }
            }
            recorded
        };
        let (answers, recorded) =
            rayon::join(|| answers::all(link, &keys, earlier.contents), place);
        Self { keys, answers, recorded }
    }

    /// The recorded run that had the inputs that `func` has now, or else a new one.
    /// `nth` counts the function's earlier runs.
    pub fn run(&self, world: &World<'_>, func: Func, nth: usize) -> Finished<'a> {
        let recorded = &self.recorded[func.index()];
        let (before, from_nth) = recorded.split_at(nth.min(recorded.len()));
        let mut candidates = from_nth.iter().chain(before.iter().rev());
        candidates
            .find_map(|run| self.replay(world, run.0))
            .unwrap_or_else(|| self.execute(world, func))
    }

    /// `runs` has the bytes of each function's runs, borrowed if they were replayed.
    pub fn finish<'r>(&self, runs: impl Iterator<Item = &'r [Cow<'r, [u8]>]> + Clone) -> Reuse {
        let all = runs.clone().flatten();
        let executed = all.clone().filter(|run| matches!(run, Cow::Owned(_))).count();
        let total = all.count();
        let record = (executed * STALE_SHARE > total).then(|| {
            let with_key = |(index, runs): (usize, &'r [Cow<'r, [u8]>])| {
                let runs = runs.iter().map(|run| codec::Bytes(run));
                (self.keys.func(Func::new(index)), runs.collect())
            };
            let runs = runs.enumerate().filter(|(_, runs)| !runs.is_empty()).map(with_key);
            codec::encode(&self.keys, &Record { seed: self.keys.seed, runs: runs.collect() })
        });
        Reuse { executed, replayed: total - executed, record }
    }
}

pub(crate) use codec::namespace;
