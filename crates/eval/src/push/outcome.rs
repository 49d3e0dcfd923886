//! An arm's records, set beside the changes that they are about.

use super::pool::{Change, Kind, Pool, Repository};
use super::record::{Plan, Record};
use super::{Alert, Bench, Filter, Rate};
use crate::Result;

/// A run with more failures than one in so many is refused.
const ONE_FAILURE_IN: usize = 20;

pub struct Run<'a> {
    pub name: String,
    pub plan: Plan,
    pub outcomes: Vec<Outcome<'a>>,
}

#[derive(Clone)]
pub struct Outcome<'a> {
    pub repository: &'a Repository,
    pub change: &'a Change,
    /// One that is absent or stale is a failure here.
    pub record: Record,
    pub is_missing: bool,
}

impl Bench {
    pub(super) fn run_of<'a>(&self, pool: &'a Pool, arm: &str, number: usize) -> Result<Run<'a>> {
        let files = self.arm_files(arm, number)?;
        let plan = self.plan(&files)?;
        let outcome = |(repository, change)| {
            let found = files.record(&plan, change);
            let is_missing = found.is_err();
            let record = found.unwrap_or_else(|cause| Record::default().failed(cause));
            Outcome { repository, change, record, is_missing }
        };
        let outcomes = plan.selection.of(pool).into_iter().map(outcome).collect();
        Ok(Run { name: files.name, plan, outcomes })
    }
}

impl<'a> Run<'a> {
    pub fn usable(&self, kind: Kind) -> impl Iterator<Item = &Outcome<'a>> + Clone {
        self.outcomes.iter().filter(move |it| it.change.kind == kind && it.record.is_usable())
    }

    pub fn failures(&self) -> Vec<String> {
        let cause = |it: &Outcome| {
            Some(format!("{}: {}", it.title(), it.record.instrument.failure.as_ref()?))
        };
        self.outcomes.iter().filter_map(cause).collect()
    }

    /// Why its figures would mean nothing.
    pub fn refusal(&self) -> Option<String> {
        let (failures, all) = (self.failures(), self.outcomes.len());
        let first = failures.first().filter(|_| failures.len() * ONE_FAILURE_IN > all)?;
        let (name, count) = (&self.name, failures.len());
        Some(format!(
            "{count} of the {all} records of `{name}` are failures, over 5%; the first is {first}"
        ))
    }

    pub fn recall(&self) -> Rate {
        Rate::of(self.usable(Kind::Vulnerability), Outcome::is_caught)
    }

    pub fn false_alarms(&self) -> Rate {
        Rate::of(self.usable(Kind::Ordinary), Outcome::is_flagged)
    }

    /// A positive that is flagged for the wrong reason counts against it.
    pub fn precision(&self) -> Rate {
        let pushes = self.usable(Kind::Vulnerability).chain(self.usable(Kind::Ordinary));
        Rate::of(pushes.filter(|it| it.is_flagged()), Outcome::is_caught)
    }

    pub fn filtered(&self, filter: &Filter) -> Self {
        let mut outcomes = self.outcomes.clone();
        for Outcome { record, change, .. } in &mut outcomes {
            record.findings.retain(|alert| filter.keeps(alert, change));
        }
        Self { name: self.name.clone(), plan: self.plan.clone(), outcomes }
    }
}

impl Outcome<'_> {
    pub fn is_flagged(&self) -> bool {
        self.has(|_| true)
    }

    pub fn is_caught(&self) -> bool {
        self.has(|alert| self.change.is_caught_by(alert))
    }

    pub fn is_on_a_trace(&self) -> bool {
        self.is_caught() || self.has(|alert| self.change.step_on_target(alert).is_some())
    }

    pub fn title(&self) -> String {
        self.change.title(self.repository)
    }

    fn has(&self, holds: impl Fn(&Alert) -> bool) -> bool {
        self.record.is_usable() && self.record.findings.iter().any(holds)
    }
}
