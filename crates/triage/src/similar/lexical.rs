//! Texts as vectors of their words, in which a rare word weighs more. `readFile` and `read_file`
//! have the same two words.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

pub struct Lexicon {
    /// For each word, the texts that have it, with its weight in their unit vectors.
    postings: FxHashMap<String, Vec<(u32, f32)>>,
    count: usize,
}

impl Lexicon {
    pub fn new(texts: &[String]) -> Self {
        let mut lexicon = Self { postings: FxHashMap::default(), count: texts.len() };
        let counted: Vec<_> = texts.par_iter().map(|text| frequencies(text)).collect();
        for (index, words) in counted.into_iter().enumerate() {
            for (word, weight) in words {
                lexicon.postings.entry(word).or_default().push((index as u32, weight));
            }
        }
        let mut squares = vec![0.0; texts.len()];
        for holders in lexicon.postings.values_mut() {
            let rarity = rarity(texts.len(), holders.len());
            for (index, weight) in holders {
                *weight *= rarity;
                squares[*index as usize] += *weight * *weight;
            }
        }
        let weights = lexicon.postings.values_mut().flatten();
        weights.for_each(|(index, weight)| *weight /= f32::sqrt(squares[*index as usize]));
        lexicon
    }

    /// The cosine of the query with each text.
    pub fn scores(&self, query: &str) -> Vec<f32> {
        let (mut scores, mut square) = (vec![0.0; self.count], 0.0);
        for (word, weight) in frequencies(query) {
            let holders = self.postings.get(&word).map_or(&[][..], Vec::as_slice);
            let weight = weight * rarity(self.count, holders.len());
            square += weight * weight;
            holders.iter().for_each(|&(index, own)| scores[index as usize] += weight * own);
        }
        scores.iter_mut().filter(|it| **it > 0.0).for_each(|score| *score /= f32::sqrt(square));
        scores
    }
}

fn rarity(texts: usize, holders: usize) -> f32 {
    (1.0 + texts as f32 / holders.max(1) as f32).ln()
}

/// Each word once. Its tenth use adds less than its second.
fn frequencies(text: &str) -> Vec<(String, f32)> {
    let mut words: Vec<String> = words(text).map(str::to_lowercase).collect();
    words.sort_unstable();
    words
        .chunk_by(String::eq)
        .map(|same| (same[0].clone(), 1.0 + (same.len() as f32).ln()))
        .collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric()).flat_map(|mut name| {
        std::iter::from_fn(move || {
            let mut pairs = name.chars().zip(name.char_indices().skip(1));
            let hump = pairs.find(|(before, (_, it))| before.is_lowercase() && it.is_uppercase());
            let word;
            (word, name) = name.split_at(hump.map_or(name.len(), |(_, (at, _))| at));
            (!word.is_empty()).then_some(word)
        })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_rare_word_counts_for_more_in_any_spelling() {
        let texts = ["return self.open(name)", "return self.name", "readFile(x)", "return self"];
        let scores = Lexicon::new(&texts.map(String::from)).scores("return read_file");
        assert!(scores[2] > scores[3] && scores[3] > scores[0], "{scores:?}");
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn no_text_is_more_like_one_than_itself(texts in prop::collection::vec("[a-cAé][a-cAé _]{0,20}", 1..8)) {
            let scores = Lexicon::new(&texts).scores(&texts[0]);
            prop_assert!((scores[0] - 1.0).abs() < 1e-4);
            prop_assert!(scores.iter().all(|&score| (0.0..1.0001).contains(&score)));
        }
    }
}
