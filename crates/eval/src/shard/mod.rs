//! Splits a campaign among processes that never talk to each other, and puts it together again.
//!
//! Each process takes its [`Shard`], calls [`Shard::begin`] with the whole campaign's work, does the
//! items that the [`Part`] has, and calls [`Part::finish`]. [`merge`] checks and gathers the results.

mod record;
mod scheduler;

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub(crate) use self::record::listed;
pub use self::record::{Campaign, Merged, Part, ShardRecord, merge};

/// More than any scheduler's array, and few enough to list the missing ones.
const MOST_SHARDS: usize = 1_000_000;

/// `I/N`: the I-th of N parts, counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    count: usize,
    number: usize,
}

impl Shard {
    pub fn new(number: usize, count: usize) -> Result<Self, String> {
        if count > MOST_SHARDS {
            return Err(format!("there can be at most {MOST_SHARDS} shards"));
        }
        if number == 0 || number > count {
            return Err(format!("there is no shard {number}/{count}: they count from 1/N to N/N"));
        }
        Ok(Self { count, number })
    }

    /// Deals the distinct keys out in sorted order, so shares differ by at most one and depend on
    /// neither the machine nor the order in which the keys were found.
    pub fn share<'k>(self, keys: impl IntoIterator<Item = &'k str>) -> BTreeSet<&'k str> {
        let sorted = BTreeSet::from_iter(keys);
        sorted.into_iter().skip(self.number - 1).step_by(self.count).collect()
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text
            .split_once('/')
            .and_then(|(number, count)| number.trim().parse().ok().zip(count.trim().parse().ok()));
        let (number, count) = numbers.ok_or("a shard is written I/N, such as 2/8")?;
        Self::new(number, count)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Shard;

    #[test]
    fn shards_count_from_one() {
        assert_eq!("2/8".parse::<Shard>().unwrap().to_string(), "2/8");
        for text in ["0/2", "3/2", "1/0", "1", "", "/", "-1/2", "1/2/3", "a/b", "1/99999999999"] {
            assert!(text.parse::<Shard>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn shares_are_even_and_hold_each_key_once_in_any_order(
            keys in prop::collection::vec("[a-e]{1,2}", 0..40),
            count in 1..9usize,
        ) {
            let keys = || keys.iter().map(String::as_str);
            let mut dealt = Vec::new();
            let distinct = crate::groups::sorted_set(keys());
            for shard in (1..=count).map(|number| Shard::new(number, count).unwrap()) {
                let share = shard.share(keys());
                prop_assert_eq!(&share, &shard.share(keys().rev()));
                prop_assert!(share.len().abs_diff(distinct.len() / count) <= 1);
                dealt.extend(share);
            }
            dealt.sort_unstable();
            prop_assert_eq!(dealt, distinct);
        }
    }
}
