//! Whether one run is worse than another on the same changes.

use serde::Serialize;

use super::outcome::{Outcome, Run};
use super::pool::Kind;
use super::{Bench, Freeze};
use crate::Result;
use crate::files::Version;
use crate::statistics::mcnemar;

const SIGNIFICANCE: f64 = 0.05;

#[derive(Debug, Serialize)]
pub struct Regression {
    pub schema_version: Version,
    pub freeze: Freeze,
    pub baseline: String,
    pub candidate: String,
    pub decision: Decision,
    /// Why the test was not run.
    pub reason: Option<String>,
    pub catches: Option<Paired>,
    pub false_alarms: Option<Paired>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Decision {
    Pass,
    Regression,
    NotRun,
}

/// Over the changes that are usable in both runs.
#[derive(Debug, Serialize)]
pub struct Paired {
    pub n: usize,
    pub worse: Vec<String>,
    pub better: Vec<String>,
    /// Of the exact two-sided McNemar test.
    pub p: f64,
}

impl Bench {
    pub fn compare(&self, baseline: &str, candidate: &str) -> Result<Regression> {
        let (pool, freeze) = self.frozen()?;
        let (old, new) = (self.run_of(&pool, baseline, 1)?, self.run_of(&pool, candidate, 1)?);
        let [old_pushes, new_pushes] = [&old, &new].map(|run| {
            let pushes = run.outcomes.iter().filter(|it| it.change.kind != Kind::Fix);
            pushes.map(|it| &it.change.id).collect::<Vec<_>>()
        });
        let reason = (old_pushes != new_pushes)
            .then(|| "the two runs were given different changes".to_owned())
            .or_else(|| old.refusal().or(new.refusal()))
            .or_else(|| new.plan.tuned.then(|| format!("`{candidate}` was tuned on this pool")));
        let paired = |kind, is_good: fn(&Outcome) -> bool| {
            reason.is_none().then(|| Paired::of(&old, &new, kind, is_good))
        };
        let catches = paired(Kind::Vulnerability, |it| it.is_caught());
        let false_alarms = paired(Kind::Ordinary, |it| !it.is_flagged());
        let is_worse = |it: &Paired| it.worse.len() > it.better.len() && it.p < SIGNIFICANCE;
        let decision = match reason {
            Some(_) => Decision::NotRun,
            None if catches.iter().chain(&false_alarms).any(is_worse) => Decision::Regression,
            None => Decision::Pass,
        };
        let (baseline, candidate) = (old.name, new.name);
        Ok(Regression {
            schema_version: Version,
            freeze,
            baseline,
            candidate,
            decision,
            reason,
            catches,
            false_alarms,
        })
    }
}

impl Paired {
    fn of(old: &Run, new: &Run, kind: Kind, is_good: fn(&Outcome) -> bool) -> Self {
        let [old, new] =
            [old, new].map(|run| run.outcomes.iter().filter(move |it| it.change.kind == kind));
        let pairs: Vec<_> = old
            .zip(new)
            .filter(|(old, new)| old.record.is_usable() && new.record.is_usable())
            .collect();
        let turned = |to: bool| {
            let turned = pairs.iter().filter(|(old, new)| is_good(old) != to && is_good(new) == to);
            turned.map(|(_, new)| new.title()).collect::<Vec<_>>()
        };
        let (worse, better) = (turned(false), turned(true));
        Self { n: pairs.len(), p: mcnemar(worse.len(), better.len()), worse, better }
    }
}
