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
use smallvec::SmallVec;

pub use keys::Keys;
pub use run::Summarised;

use crate::facts::{Facts, Forecast};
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
    /// [`RecordParts`], joined and intact, from any program but the same models, options and engine.
    pub record: Option<&'a [u8]>,
}

/// The parts of a record, in order.
pub type RecordParts<'a> = Vec<Cow<'a, [u8]>>;

pub struct Memo<'a> {
    pub keys: Arc<Keys>,
    answers: FxHashMap<u64, u64>,
    /// By function.
    recorded: Vec<SmallVec<[&'a [u8]; 2]>>,
}

impl<'a> Memo<'a> {
    /// A record is the seed of all its digests and a forecast, then each run after its function's
    /// key and its length.
    pub fn new(link: &Link<'_>, earlier: Earlier<'a>) -> (Self, Forecast) {
        // The seed is random, so that nobody can write code whose digests collide.
        let ((seed, forecast), mut rest) =
            (earlier.record.and_then(|it| postcard::take_from_bytes(it).ok()))
                .unwrap_or_else(|| ((RandomState::new().hash_one(()), Forecast::default()), &[]));
        let keys = Arc::new(Keys::new(link, seed));
        let place = || {
            let mut recorded = vec![SmallVec::new(); link.function_count()];
            while let Ok(((key, run), after)) = postcard::take_from_bytes(rest) {
                if let Some(func) = keys.func_of(key) {
                    recorded[func.index()].push(run);
                }
                rest = after;
            }
            recorded
        };
        let (answers, recorded) =
            rayon::join(|| answers::all(link, &keys, earlier.contents), place);
        (Self { keys, answers, recorded }, forecast)
    }

    /// The recorded run that had the inputs that `func` has now, or else a new one.
    /// `nth` counts the function's earlier runs.
    pub fn run(&self, world: &World<'_>, func: Func, nth: usize) -> Finished<'a> {
        let recorded = &self.recorded[func.index()];
        let (before, from_nth) = recorded.split_at(nth.min(recorded.len()));
        let mut candidates = from_nth.iter().chain(before.iter().rev());
        candidates
            .find_map(|run| self.replay(world, run))
            .unwrap_or_else(|| self.execute(world, func))
    }

    /// `runs` has the bytes of each function's runs, borrowed if they were replayed. Gives nothing
    /// if the old record will do.
    pub fn finish(&self, runs: Vec<Vec<Cow<'a, [u8]>>>, facts: &Facts) -> Option<RecordParts<'a>> {
        let all = runs.iter().flatten();
        let executed = all.clone().filter(|run| matches!(run, Cow::Owned(_))).count();
        (executed * STALE_SHARE > all.count()).then(|| {
            let mut parts =
                vec![codec::encode(&self.keys, &(self.keys.seed, facts.forecast())).into()];
            for (func, runs) in runs.into_iter().enumerate() {
                for run in runs {
                    let head = (self.keys.func(Func::new(func)), run.len());
                    parts.extend([postcard::to_allocvec(&head).unwrap_or_default().into(), run]);
                }
            }
            parts
        })
    }
}

pub(crate) use codec::namespace;
