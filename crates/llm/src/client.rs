//! Questions and their checked answers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{iter, panic, thread};

use serde::de::DeserializeOwned;

use crate::dialect::{Completion, Prompt, Quirks};
use crate::tokens::estimate_tokens;
use crate::transport::Transport;
use crate::window::was_cut;
use crate::{Api, Endpoint, Failure, Limits, Question, Usage, anthropic, embeddings, openai};

/// A shorter key is a placeholder for a local server, and may be a word of an answer.
const SHORTEST_REAL_KEY: usize = 12;

/// For one run. Threads may share it, and then share its limits.
pub struct Client {
    transport: Transport,
    quirks: Mutex<Quirks>,
}

impl Client {
    pub fn new(endpoint: Endpoint, limits: Limits) -> Self {
        Self { transport: Transport::new(endpoint, limits), quirks: Mutex::default() }
    }

    pub fn model(&self) -> &str {
        self.transport.endpoint.model()
    }

    pub fn usage(&self) -> Usage {
        self.transport.meter.usage()
    }

    /// Asks at temperature 0, or at the model's own if it allows no other.
    pub fn ask<T: DeserializeOwned>(&self, question: &Question) -> Result<T, Failure> {
        let Transport { endpoint, limits, meter, .. } = &self.transport;
        let instructions = question.instructions();
        let contents = question.messages.iter().map(|message| message.content.as_str());
        let parts = iter::once(instructions.as_str()).chain(contents);
        let estimate = parts.clone().map(estimate_tokens).sum();
        let turn = meter.admit(limits, estimate, limits.answer_tokens)?;

        let quirks = *self.quirks();
        let completion = self.complete(Prompt {
            model: self.model(),
            instructions: &instructions,
            question,
            answer_tokens: turn.answer_tokens,
            quirks,
        })?;
        let counted = |tokens: Option<u64>| tokens.filter(|count| *count > 0);
        let written = completion.text.as_deref().map_or(turn.answer_tokens, estimate_tokens);
        turn.charge(
            counted(completion.input_tokens).unwrap_or(estimate),
            counted(completion.output_tokens).unwrap_or(written),
        );
        if completion.input_tokens.is_some_and(|read| was_cut(parts, read)) {
            return Err(Failure::PromptCut);
        }
        let mut text = completion.text?;
        if endpoint.key.as_ref().is_some_and(|key| key.len() >= SHORTEST_REAL_KEY) {
            text = endpoint.conceal(&text);
        }
        serde_json::from_value(question.schema.read(&text)?)
            .map_err(|_| Failure::malformed("a value is out of range"))
    }

    /// One vector for each text, all of one length.
    pub fn embed(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
        let batches: Vec<_> = texts.chunks(embeddings::BATCH).collect();
        let mut vectors = Vec::with_capacity(texts.len());
        for batch in self.map(&batches, |batch| embeddings::embed(&self.transport, batch)) {
            vectors.extend(batch?);
        }
        let is_sound = |vector: &Vec<f32>| {
            !vector.is_empty()
                && vector.len() == vectors[0].len()
                && vector.iter().all(|number| number.is_finite())
        };
        if !vectors.iter().all(is_sound) {
            return Err(Failure::malformed("its vectors are not finite and of one length"));
        }
        Ok(vectors)
    }

    /// Does `work` for each item, on as many threads as requests may be under way. Items are
    /// started in order, and the results are in order.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        let next = AtomicUsize::new(0);
        let take = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            Some((index, work(items.get(index)?)))
        };
        let mut results: Vec<(usize, R)> = thread::scope(|scope| {
            let count = self.transport.limits.concurrency.max(1).min(items.len());
            let start = |_| scope.spawn(|| iter::from_fn(&take).collect::<Vec<_>>());
            let workers: Vec<_> = (0..count).map(start).collect();
            let joined = workers.into_iter().map(|worker| worker.join());
            joined.flat_map(|done| done.unwrap_or_else(|it| panic::resume_unwind(it))).collect()
        });
        results.sort_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    /// Sends the prompt again without each field that the model refuses, and remembers those.
    fn complete(&self, mut prompt: Prompt) -> Result<Completion, Failure> {
        loop {
            let (route, body, read): (_, _, fn(&_) -> _) = match self.transport.endpoint.api {
                Api::OpenAi => (openai::ROUTE, openai::request(&prompt), openai::completion),
                Api::Anthropic => {
                    (anthropic::ROUTE, anthropic::request(&prompt), anthropic::completion)
                }
            };
            let body = body.expect("a request has only strings for keys");
            let rejection = match self.transport.post(route, &body) {
                Ok(response) => return Ok(read(&response)),
                Err(rejection) => rejection,
            };
            let shown = prompt.quirks.with(Quirks::shown_by(&rejection));
            if shown == prompt.quirks {
                return Err(rejection.failure);
            }
            let mut known = self.quirks();
            *known = known.with(shown);
            prompt.quirks = *known;
        }
    }

    fn quirks(&self) -> MutexGuard<'_, Quirks> {
        self.quirks.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
