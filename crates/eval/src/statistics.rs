//! Proportions and their uncertainty. What has no denominator has no value: it is never 0.

use serde::{Deserialize, Serialize};

/// The normal quantile for a two-sided 95% interval.
pub const Z_95: f64 = 1.959_963_984_540_054;

/// So many out of so many, with the 95% Wilson score interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proportion {
    pub hits: usize,
    pub total: usize,
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

impl Proportion {
    pub fn new(hits: usize, total: usize) -> Option<Self> {
        if total == 0 || hits > total {
            return None;
        }
        let value = hits as f64 / total as f64;
        let (low, high) = wilson(value, total as f64, Z_95);
        Some(Self { hits, total, value, low, high })
    }

    /// Hits out of hits and misses.
    pub fn against(hits: usize, misses: usize) -> Option<Self> {
        Self::new(hits, hits + misses)
    }

    /// The share of outcomes that are true.
    pub fn of(outcomes: impl IntoIterator<Item = bool>) -> Option<Self> {
        let count = |(hits, total), hit| (hits + usize::from(hit), total + 1);
        let (hits, total) = outcomes.into_iter().fold((0, 0), count);
        Self::new(hits, total)
    }
}

/// The Wilson score interval. The size may be fractional, as an effective sample size is.
pub fn wilson(share: f64, size: f64, z: f64) -> (f64, f64) {
    let pull = z * z / size;
    let centre = (share + pull / 2.0) / (1.0 + pull);
    let spread = z * ((share * (1.0 - share) + pull / 4.0) / size).sqrt() / (1.0 + pull);
    // Rounding must not push an end past the estimate or out of range.
    ((centre - spread).clamp(0.0, share), (centre + spread).clamp(share, 1.0))
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let values: Vec<_> = values.into_iter().collect();
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

pub fn harmonic_mean(one: f64, other: f64) -> f64 {
    if one + other == 0.0 { 0.0 } else { 2.0 * one * other / (one + other) }
}

/// The least size at which both ends of the Wilson interval lie within `width` of `share`.
pub fn required_n(share: f64, width: f64) -> Option<u64> {
    let is_enough = |size: u64| {
        let (low, high) = wilson(share, size as f64, Z_95);
        share - low <= width && high - share <= width
    };
    let (mut too_few, mut enough) = (0, 1 << 50);
    if !(0.0..=1.0).contains(&share) || width <= 0.0 || !is_enough(enough) {
        return None;
    }
    while enough - too_few > 1 {
        let middle = too_few.midpoint(enough);
        if is_enough(middle) { enough = middle } else { too_few = middle }
    }
    Some(enough)
}

/// The exact two-sided p-value of McNemar's test, from the pairs that differ in each direction.
pub fn mcnemar(one_way: usize, other_way: usize) -> f64 {
    let pairs = (one_way + other_way) as f64;
    // In logarithms, since a half to the power of a few thousand is no float.
    let mut log_term = pairs * 0.5_f64.ln();
    let mut tail = 0.0;
    for count in (0..=one_way.min(other_way)).map(|count| count as f64) {
        tail += log_term.exp();
        log_term += ((pairs - count) / (count + 1.0)).ln();
    }
    (2.0 * tail).min(1.0)
}

/// A 95% interval for a share whose items are alike within clusters, each given as hits and total.
/// Whole clusters are drawn with replacement, so one alone gives no interval.
pub fn cluster_interval(clusters: &[(usize, usize)]) -> Option<(f64, f64)> {
    const DRAWS: usize = 2000;
    let clusters: Vec<_> = clusters.iter().filter(|(_, total)| *total > 0).collect();
    if clusters.len() < 2 {
        return None;
    }
    let mut random = fastrand::Rng::with_seed(0);
    let mut share = || {
        let drawn = clusters.iter().map(|_| clusters[random.u32(..clusters.len() as u32) as usize]);
        let (hits, total) = drawn.fold((0, 0), |sum, one| (sum.0 + one.0, sum.1 + one.1));
        hits as f64 / total as f64
    };
    let mut shares: Vec<_> = (0..DRAWS).map(|_| share()).collect();
    shares.sort_by(f64::total_cmp);
    Some((shares[DRAWS / 40], shares[DRAWS - DRAWS / 40 - 1]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn required_sizes_follow_from_the_wilson_interval() {
        let sizes = [(0.9, 0.1), (0.85, 0.1), (0.5, 0.1), (0.1, 0.05), (1.5, 0.1), (0.5, 0.0)];
        let expected = [Some(62), Some(73), Some(93), Some(196), None, None];
        assert_eq!(sizes.map(|(share, width)| required_n(share, width)), expected);
        assert_eq!(required_n(0.5, f64::NAN), None);
    }

    #[test]
    fn mcnemar_is_twice_the_binomial_tail() {
        for (one, other, expected) in
            [(0, 0, 1.0), (0, 5, 0.0625), (9, 1, 22.0 / 1024.0), (4, 4, 1.0)]
        {
            assert!((mcnemar(one, other) - expected).abs() < 1e-12, "{one} {other}");
        }
        assert!((0.20..0.22).contains(&mcnemar(2040, 1960)));
    }

    #[test]
    fn hits_that_cluster_widen_the_interval() {
        let (low, high) = cluster_interval(&[[(10, 10), (0, 10)]; 3].concat()).unwrap();
        let plain = Proportion::new(30, 60).unwrap();
        assert!(low < plain.low && plain.high < high);
        assert_eq!(cluster_interval(&[(5, 10); 6]), Some((0.5, 0.5)));
        assert_eq!(cluster_interval(&[(5, 10), (0, 0)]), None);
    }
}
