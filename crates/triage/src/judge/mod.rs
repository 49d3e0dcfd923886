//! Has findings judged, and acts on an answer only as far as its evidence goes.
//!
//! `case` gathers what a [`Judge`] is shown, `prompt` puts that to a model, and the answer passes
//! through the gate, whether it is new or from the cache. Every failure leaves the finding open.

mod bare;
mod case;
mod prompt;

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use sluice_finding::{Evidence, Finding, Judgement, Opinion, Outcome, Stance};
use sluice_scan::Store;

pub(crate) use bare::without_comments;
pub use case::{Case, Control};

use crate::context::MAX_FLOWS;
use crate::{DEFAULT_BUDGET, Examples, Index, ground};

/// The least confidence of a refutation that dismisses a finding.
pub const DEFAULT_THRESHOLD: f64 = 0.8;
/// Of what a model wrote.
pub(crate) const MAX_REASON_CHARS: usize = 500;

pub trait Judge: Sync {
    /// It changes whenever the same case could get another answer. Cached answers are kept under it.
    fn identity(&self) -> String;

    /// Or why there is none.
    fn answer(&self, case: &Case<'_>) -> Result<Answer, String>;
}

/// What a judge says, before anything of it is believed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub reachable: bool,
    pub sanitized: bool,
    pub verdict: Stance,
    pub confidence: f64,
    pub quote: String,
    pub reason: String,
}

/// A judge, with the code to show it and the rules for believing it.
pub struct Referee<'a> {
    pub judge: &'a dyn Judge,
    pub index: &'a Index,
    pub cache: Store,
    pub examples: Examples<'a>,
    /// Tokens of code for each question.
    pub budget: usize,
    pub threshold: f64,
}

impl<'a> Referee<'a> {
    /// With no cache and no examples.
    pub fn new(judge: &'a dyn Judge, index: &'a Index) -> Self {
        let (cache, examples) = Default::default();
        Self { judge, index, cache, examples, budget: DEFAULT_BUDGET, threshold: DEFAULT_THRESHOLD }
    }

    /// Whether a finding is real or, given a control, whether it shows a breach of that control.
    pub fn judge(&self, finding: &Finding, control: Option<Control<'_>>) -> Judgement {
        if let Some(why) = exemption(finding) {
            return Judgement::Unjudged(why.to_owned());
        }
        match self.weigh(finding, control) {
            Ok((outcome, opinion)) => Judgement::Model { outcome, opinion },
            Err(why) => Judgement::Unjudged(self.index.masked(why)),
        }
    }

    /// A context traces only a few sources, and a refutation of those says nothing of the others.
    /// So each group is asked about until one is not dismissed.
    fn weigh(
        &self,
        finding: &Finding,
        control: Option<Control<'_>>,
    ) -> Result<(Outcome, Opinion), String> {
        let mut refutations = Vec::new();
        for part in finding.in_parts(MAX_FLOWS) {
            let opinion = self.opinion(&part, control)?;
            match opinion.stance {
                Stance::Refute if opinion.confidence >= self.threshold => refutations.push(opinion),
                Stance::Refute => return Ok((Outcome::Doubted, opinion)),
                _ => return Ok((Outcome::Confirmed, opinion)),
            }
        }
        refutations.sort_by(|left, right| left.confidence.total_cmp(&right.confidence));
        let mut weakest = refutations.remove(0);
        for Opinion { evidence, is_cached, .. } in refutations {
            weakest.is_cached &= is_cached;
            if evidence != weakest.evidence && !weakest.more_evidence.contains(&evidence) {
                weakest.more_evidence.push(evidence);
            }
        }
        Ok((Outcome::Dismissed, weakest))
    }

    fn opinion(&self, finding: &Finding, control: Option<Control<'_>>) -> Result<Opinion, String> {
        let case = Case::new(self, finding, control).map_err(|cause| cause.to_string())?;
        let key = (self.judge.identity(), case.key());
        let cached = self.cache.get(&key).and_then(|answer| self.admit(&answer, &case).ok());
        if let Some(opinion) = cached {
            return Ok(Opinion { is_cached: true, ..opinion });
        }
        let mut answer = self.judge.answer(&case)?;
        answer.reason = self.index.one_line(&answer.reason, MAX_REASON_CHARS);
        let opinion = self.admit(&answer, &case)?;
        self.cache.put(&key, &answer);
        Ok(opinion)
    }

    fn admit(&self, answer: &Answer, case: &Case<'_>) -> Result<Opinion, String> {
        check_confidence(answer.confidence)?;
        if answer.verdict == Stance::Unsure {
            return Err("the model is unsure".to_owned());
        }
        let place = (&case.context.path, case.context.line);
        let evidence =
            ground(&answer.quote, case.quotable(), place).map_err(|why| why.to_string())?;
        if answer.verdict == Stance::Confirm && !touches(&evidence, case.finding) {
            return Err("the model confirmed it by code that is not on its trace".to_owned());
        }
        Ok(Opinion {
            stance: answer.verdict,
            confidence: answer.confidence,
            is_reachable: answer.reachable,
            is_sanitized: answer.sanitized,
            // A secret may have become known since the answer was cached.
            reason: self.index.masked(&*answer.reason),
            evidence,
            more_evidence: Vec::new(),
            is_cached: false,
        })
    }
}

/// Why no code could settle a finding, so that no model is asked about it.
pub fn exemption(finding: &Finding) -> Option<&'static str> {
    if finding.is_secret() {
        Some("a secret is never shown to a model")
    } else {
        finding.dependency.as_ref().map(|_| "a package's flaw is not in the code that a model sees")
    }
}

pub(crate) fn check_confidence(said: f64) -> Result<(), &'static str> {
    let is_share = (0.0..=1.0).contains(&said);
    is_share.then_some(()).ok_or("the answer is malformed: its confidence is not from 0 to 1")
}

fn touches(evidence: &Evidence, finding: &Finding) -> bool {
    let overlaps = |lines: RangeInclusive<u32>| {
        evidence.line <= *lines.end() && *lines.start() <= evidence.last_line
    };
    finding.locations().any(|it| it.path == evidence.path && overlaps(it.start.line..=it.end.line))
}
