//! Texts as an embedding model's vectors, each asked for once.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use sluice_llm::{Client, Endpoint, Failure, Limits};
use sluice_scan::{Cache, Store};

use crate::Index;

/// Small models take 512 tokens, and refuse more.
const MAX_TEXT_BYTES: usize = 1200;

type Vector = Arc<[f32]>;

pub struct Embeddings<'a> {
    client: Client,
    /// It knows the secrets that no text may show.
    index: &'a Index,
    cache: Store,
    known: Mutex<FxHashMap<String, Vector>>,
    failure: OnceLock<Failure>,
}

impl<'a> Embeddings<'a> {
    /// `None` unless the environment names an embedding model.
    pub fn from_env(
        index: &'a Index,
        cache: &Cache,
        limits: Limits,
    ) -> Result<Option<Self>, Failure> {
        Ok(Endpoint::embeddings_from_env()?.map(|endpoint| Self {
            client: Client::new(endpoint, limits),
            index,
            cache: cache.store("embeddings"),
            known: Mutex::default(),
            failure: OnceLock::new(),
        }))
    }

    /// After the first, nothing more is asked.
    pub fn failure(&self) -> Option<&Failure> {
        self.failure.get()
    }

    /// The cosine of the query with each text.
    pub(super) fn scores(&self, query: &str, texts: &[&str]) -> Option<Vec<f32>> {
        let prepare = |text: &&str| {
            let mut text = self.index.masked(*text);
            text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
            text
        };
        let texts = Vec::from_iter([query].iter().chain(texts).map(prepare));
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        for text in &texts {
            if !known.contains_key(text)
                && let Some(vector) = self.cache.get::<Vec<f32>>(&(self.client.model(), text))
            {
                known.insert(text.clone(), vector.into());
            }
        }
        self.learn(&texts, &mut known)?;
        // Another model has come to have this one's name.
        if texts.iter().any(|text| known[text].len() != known[&texts[0]].len()) {
            known.clear();
            self.learn(&texts, &mut known)?;
        }
        Some(texts[1..].iter().map(|text| cosine(&known[&texts[0]], &known[text])).collect())
    }

    fn learn(&self, texts: &[String], known: &mut FxHashMap<String, Vector>) -> Option<()> {
        let mut missing =
            Vec::from_iter(texts.iter().filter(|it| !known.contains_key(*it)).map(String::as_str));
        missing.sort_unstable();
        missing.dedup();
        if self.failure().is_some() {
            return None;
        }
        let vectors =
            self.client.embed(&missing).map_err(|failure| self.failure.set(failure)).ok()?;
        for (text, vector) in missing.into_iter().zip(vectors) {
            self.cache.put(&(self.client.model(), text), &vector);
            known.insert(text.to_owned(), vector.into());
        }
        Some(())
    }
}

/// Not a number if either is all zeros.
fn cosine(left: &[f32], right: &[f32]) -> f32 {
    let dot = |one: &[f32], other: &[f32]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f32>();
    dot(left, right) / (dot(left, left) * dot(right, right)).sqrt()
}
