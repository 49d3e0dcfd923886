//! Which of many texts are most like one: by the words that they share, or by embeddings.

mod lexical;

use lexical::Lexicon;

/// Texts to search among, such as functions or the code of past verdicts.
pub struct Corpus {
    texts: Vec<String>,
    lexicon: Lexicon,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    /// Into the corpus's texts.
    pub index: usize,
    /// A cosine: 1 for the same text.
    pub score: f32,
}

impl Corpus {
    pub fn new(texts: Vec<String>) -> Self {
        Self { lexicon: Lexicon::new(&texts), texts }
    }

    pub fn text(&self, index: usize) -> &str {
        &self.texts[index]
    }

    /// Best first. A text that shares no word with the query is left out.
    pub fn nearest(&self, query: &str, count: usize) -> Vec<Match> {
        best(self.lexicon.scores(query).into_iter().enumerate(), count)
    }
}

fn best(scores: impl Iterator<Item = (usize, f32)>, count: usize) -> Vec<Match> {
    let mut matches: Vec<Match> =
        scores.filter(|it| it.1 > 0.0).map(|(index, score)| Match { index, score }).collect();
    matches.sort_by(|left, right| right.score.total_cmp(&left.score));
    matches.truncate(count);
    matches
}
