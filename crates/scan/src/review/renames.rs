//! Which added files are deleted ones under another name.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// A line that more deleted files share says nothing, and following it would take quadratic time.
const MAX_SHARERS: usize = 16;

/// The distinct lines of a file, without their indentation.
pub(super) struct Sketch {
    whole: u64,
    lines: FxHashSet<u64>,
}

impl Sketch {
    pub fn new(text: &str) -> Self {
        let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let lines = lines.map(|line| FxBuildHasher.hash_one(line)).collect();
        Self { whole: FxBuildHasher.hash_one(text), lines }
    }
}

/// Pairs of indices. As in git, a pair has at least half of its lines in common.
pub(super) fn find(deleted: &[Sketch], added: &[Sketch]) -> Vec<(usize, usize)> {
    let mut holders = FxHashMap::<u64, Vec<usize>>::default();
    for (old, sketch) in deleted.iter().enumerate() {
        let keys = sketch.lines.iter().chain([&sketch.whole]);
        keys.for_each(|&key| holders.entry(key).or_default().push(old));
    }
    let mut scored = Vec::new();
    for (new, sketch) in added.iter().enumerate() {
        let keys = sketch.lines.iter().chain([&sketch.whole]);
        let sharers = keys.filter_map(|key| holders.get(key)).filter(|it| it.len() <= MAX_SHARERS);
        let mut votes = FxHashMap::<usize, usize>::default();
        sharers.flatten().for_each(|&old| *votes.entry(old).or_default() += 1);
        let mut likeliest = Vec::from_iter(votes);
        likeliest.sort_unstable_by_key(|&(old, votes)| (Reverse(votes), old));
        for (old, _) in likeliest.into_iter().take(MAX_SHARERS) {
            let lines = &deleted[old].lines;
            let percent = 100 * lines.intersection(&sketch.lines).count()
                / lines.len().max(sketch.lines.len()).max(1);
            scored.extend((percent >= 50).then_some((Reverse(percent), old, new)));
        }
    }
    scored.sort_unstable();
    let (mut is_old_free, mut is_new_free) = (vec![true; deleted.len()], vec![true; added.len()]);
    let mut pairs = Vec::new();
    for (_, old, new) in scored {
        if is_old_free[old] && is_new_free[new] {
            (is_old_free[old], is_new_free[new]) = (false, false);
            pairs.push((old, new));
        }
    }
    pairs
}
