//! Which of many texts are most like one: by the words that they share, or by embeddings.

mod embeddings;
mod functions;
mod lexical;

pub use embeddings::Embeddings;
use lexical::Lexicon;

/// Of more texts than this, only those with the most words in common are embedded.
const MAX_EMBEDDED: usize = 512;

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

    /// Best first. Words decide if there are no embeddings, or if those fail.
    pub fn nearest(
        &self,
        query: &str,
        count: usize,
        embeddings: Option<&Embeddings<'_>>,
    ) -> Vec<Match> {
        let lexical = ranked(self.lexicon.scores(query).into_iter().enumerate());
        let embedded = embeddings.filter(|_| !lexical.is_empty()).and_then(|embeddings| {
            let candidates = lexical.iter().take(MAX_EMBEDDED).map(|it| it.index);
            let texts = Vec::from_iter(candidates.clone().map(|index| &*self.texts[index]));
            Some(ranked(candidates.zip(embeddings.scores(query, &texts)?)))
        });
        embedded.unwrap_or(lexical).into_iter().filter(|it| it.score > 0.0).take(count).collect()
    }
}

fn ranked(scores: impl Iterator<Item = (usize, f32)>) -> Vec<Match> {
    let mut matches = Vec::from_iter(scores.map(|(index, score)| Match { index, score }));
    matches.sort_by(|left, right| right.score.total_cmp(&left.score));
    matches
}
