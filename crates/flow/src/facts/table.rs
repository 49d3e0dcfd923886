//! Finds a subject's facts and readers. Most subjects are only ever asked about, and on a large
//! program their entries would not fit the processor's cache. A record says which those will be, so
//! that their readers need only be appended to a list.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::SubjectKey;
use crate::link::Func;

const BITS_PER_SUBJECT: usize = 16;
/// How many words of the forecast share one list of readers.
const WORDS_PER_LIST: usize = 32;

/// A set of subjects that also seems to hold a few others. An empty one seems to hold them all.
#[derive(Default, Serialize, Deserialize)]
pub struct Forecast(Vec<u64>);

impl Forecast {
    fn place(&self, key: SubjectKey) -> (usize, u64) {
        ((((key.0 >> 32) * self.0.len() as u64) >> 32) as usize, 1 << (key.0 % 64))
    }

    fn may_hold(&self, key: SubjectKey) -> bool {
        let (word, bit) = self.place(key);
        self.0.get(word).is_none_or(|word| word & bit != 0)
    }

    fn add(&mut self, key: SubjectKey) {
        let (word, bit) = self.place(key);
        self.0[word] |= bit;
    }
}

/// Both numbers count from 1, and 0 stands for none.
#[derive(Clone, Copy, Default)]
struct Slot {
    known: u32,
    last_reading: u32,
}

pub struct Table<T> {
    slots: FxHashMap<SubjectKey, Slot>,
    known: Vec<T>,
    /// A reader, and the number of the reading of the same subject before it.
    readings: Vec<(Func, u32)>,
    /// The subjects that may have a slot. The readings of all others are in `aside`.
    expected: Forecast,
    aside: Vec<Vec<(SubjectKey, Func)>>,
}

impl<T: Default> Table<T> {
    /// The forecast changes only how fast it is.
    pub fn new(expected: Forecast) -> Self {
        let mut slots = FxHashMap::default();
        slots.reserve(expected.0.len() * 64 / BITS_PER_SUBJECT);
        let aside = vec![Vec::new(); expected.0.len().div_ceil(WORDS_PER_LIST)];
        Self { slots, known: Vec::new(), readings: Vec::new(), expected, aside }
    }

    /// Of the subjects that something is known of.
    pub fn forecast(&self) -> Forecast {
        let mut forecast = Forecast(vec![0; self.known.len() * BITS_PER_SUBJECT / 64 + 1]);
        let known = self.slots.iter().filter(|(_, slot)| slot.known != 0);
        known.for_each(|(&key, _)| forecast.add(key));
        forecast
    }

    pub fn get(&self, key: SubjectKey) -> Option<&T> {
        let slot = self.expected.may_hold(key).then(|| self.slots.get(&key))??;
        Some(&self.known[slot.known.checked_sub(1)? as usize])
    }

    pub fn add_reader(&mut self, key: SubjectKey, reader: Func) {
        if !self.expected.may_hold(key) {
            return self.aside[self.expected.place(key).0 / WORDS_PER_LIST].push((key, reader));
        }
        let slot = self.slots.entry(key).or_default();
        self.readings.push((reader, slot.last_reading));
        slot.last_reading = self.readings.len() as u32;
    }

    /// What is known of the subject, and its readers in no particular order.
    pub fn entry(&mut self, key: SubjectKey) -> (&mut T, impl Iterator<Item = Func>) {
        if !self.expected.may_hold(key) {
            self.expected.add(key);
            let list = &mut self.aside[self.expected.place(key).0 / WORDS_PER_LIST];
            let due: Vec<_> =
                list.extract_if(.., |(key, _)| self.expected.may_hold(*key)).collect();
            due.into_iter().for_each(|(key, reader)| self.add_reader(key, reader));
        }
        let slot = self.slots.entry(key).or_default();
        if slot.known == 0 {
            self.known.push(T::default());
            slot.known = self.known.len() as u32;
        }
        let readings = &self.readings;
        let reading = move |number: u32| Some(readings[number.checked_sub(1)? as usize]);
        let all = std::iter::successors(reading(slot.last_reading), move |it| reading(it.1));
        (&mut self.known[slot.known as usize - 1], all.map(|(reader, _)| reader))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(3),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_forecast_changes_no_answer(
            forecast in prop::collection::vec(prop_oneof![Just(0), any::<u64>()], 1..70),
            steps in prop::collection::vec((0..200u64, any::<bool>()), 0..400),
        ) {
            let mut tables = [Forecast(forecast), Forecast::default()].map(Table::<u32>::new);
            for (index, (subject, writes)) in steps.into_iter().enumerate() {
                let key = SubjectKey(crate::domain::long_digest(subject));
                let [with, without] = tables.each_mut().map(|table| {
                    let mut readers = Vec::new();
                    if writes {
                        let (count, all) = table.entry(key);
                        *count += 1;
                        readers.extend(all);
                    } else {
                        table.add_reader(key, Func::new(index));
                    }
                    readers.sort();
                    (table.get(key).copied(), readers)
                });
                prop_assert_eq!(with, without);
            }
        }
    }
}
