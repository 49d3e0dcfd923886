//! Has a model look for flaws that rules miss, and reports only what survives every test.
//!
//! From each of the `starts` the model may `explore` with `tools` that read nothing but the index.
//! Each suspicion then goes through the gate, gets its `ties` to the change, and is put to a second
//! call, `sort`, for one of the `families`. What is left is `admitted` as a finding.

mod admitted;
mod explore;
mod families;
mod inspect;
mod sort;
mod starts;
mod ties;
mod tools;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde::de::DeserializeOwned;
use sluice_finding::{Dropped, Hunt, ScanResult, Suspicion};
use sluice_llm::{Client, Failure, Question};
use sluice_scan::review::Patch;
use sluice_scan::{Config, Store};

use crate::Index;
use crate::judge::MAX_REASON_CHARS;
use explore::Suspected;
pub use inspect::{Inspector, Requirement};
use ties::Ties;

/// Raise it with any change to a schema, or cached answers will be read in the new one.
const VERSION: u32 = 1;
/// Of what the model wrote.
const MAX_NAME_CHARS: usize = 160;

#[derive(Clone, Copy, Debug)]
pub struct HuntOptions {
    /// Tokens of code to start from. A tool's answer takes a quarter as many.
    pub budget: usize,
    /// Uses of tools in one exploration.
    pub steps: usize,
    /// How many explorations there may be.
    pub limit: usize,
    /// The least confidence of a suspicion that is reported.
    pub threshold: f64,
}

impl Default for HuntOptions {
    fn default() -> Self {
        Self {
            budget: crate::DEFAULT_BUDGET,
            steps: 4,
            limit: 20,
            threshold: crate::DEFAULT_THRESHOLD,
        }
    }
}

pub struct Hunter<'a> {
    pub client: &'a Client,
    pub index: &'a Index,
    pub config: &'a Config,
    pub cache: Store,
    pub options: HuntOptions,
}

impl Hunter<'_> {
    /// Adds findings and the record of the hunt to `result`, and takes nothing from it. Without
    /// `patches`, all of the index's code is of interest. `say` is told how far it has come.
    pub fn hunt(
        &self,
        patches: Option<&[Patch]>,
        result: &mut ScanResult,
        say: &(dyn Fn(String) + Sync),
    ) {
        let (starts, left_out) = starts::choose(self.index, patches, &self.options);
        let ties = Ties::new(self.index, patches);
        let begun = AtomicUsize::new(1);
        // Each start's suspicions are sorted at once, so that a deadline finds some of them done.
        let hunted = self.client.map(&starts, |start| {
            say(format!(
                "Hunting in place {} of {}",
                begun.fetch_add(1, Ordering::Relaxed),
                starts.len()
            ));
            let (exploration, suspected) = self.explore(start);
            let mut suspicions =
                Vec::from_iter(suspected.into_iter().map(|it| self.place(it, &ties)));
            // Those that cannot be reported are sorted too, for the record, but last.
            suspicions.sort_by_key(|it| it.outcome != Err(Dropped::Unsure));
            suspicions.iter_mut().for_each(|suspicion| self.sort(suspicion));
            (exploration, suspicions)
        });
        let mut hunt = Hunt { left_out, ..Hunt::default() };
        for (exploration, suspicions) in hunted {
            hunt.explorations.push(exploration);
            hunt.suspicions.extend(suspicions);
        }
        hunt.suspicions.iter_mut().for_each(|suspicion| self.admit(suspicion, result));
        result.findings.sort_by_cached_key(sluice_finding::Finding::place_in_report);
        result.hunt = Some(hunt);
    }

    /// Its outcome is [`Dropped::Unsure`] if it has passed every test so far.
    fn place(&self, Suspected { said, evidence }: Suspected, ties: &Ties<'_>) -> Suspicion {
        let (path, line) = match &evidence {
            Ok(evidence) => (evidence.path.clone(), evidence.line),
            Err(_) => {
                (self.index.one_line(&said.path, MAX_NAME_CHARS).as_str().into(), said.line())
            }
        };
        let (distance, tie) = ties.of(&path, line);
        let dropped = match (&evidence, &tie) {
            (Err(why), _) => Dropped::Ungrounded(why.to_string()),
            (_, None) => Dropped::Untied,
            _ => Dropped::Unsure,
        };
        Suspicion {
            symbol: self.index.function(&path, line).map(|it| it.symbol).unwrap_or_default(),
            title: self.index.one_line(&said.title, MAX_NAME_CHARS),
            rationale: self.index.one_line(&said.rationale, MAX_REASON_CHARS),
            kind: self.index.one_line(&said.kind, MAX_NAME_CHARS),
            evidence: evidence.ok(),
            sorting: None,
            outcome: Err(dropped),
            path,
            line,
            distance,
            tie,
        }
    }

    /// Answers are cached by all that was asked, so a hunt that ran out of time goes on from there.
    fn ask<T: DeserializeOwned>(&self, question: &Question<'_>) -> Result<T, Failure> {
        let said = Vec::from_iter(question.messages.iter().map(|it| &it.content));
        let key =
            (VERSION, self.client.model(), question.system, question.schema.to_string(), said);
        if let Some(answer) =
            self.cache.get::<String>(&key).and_then(|it| serde_json::from_str(&it).ok())
        {
            return Ok(answer);
        }
        let answer: serde_json::Value = self.client.ask(question)?;
        let read = T::deserialize(&answer)
            .map_err(|_| Failure::Malformed("a value is out of range".into()))?;
        self.cache.put(&key, &answer.to_string());
        Ok(read)
    }
}

/// Whether the model did answer, so that asking in other words may help.
fn is_bad_answer(failure: &Failure) -> bool {
    matches!(failure, Failure::Malformed(_) | Failure::CutOff)
}
