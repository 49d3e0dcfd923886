//! Arms that are made from the records of others.

use std::collections::{HashMap, HashSet};

use super::outcome::{Outcome, Run};
use super::record::{Combination, Plan, Record};
use super::{Alert, Bench, Filter, name_of};
use crate::{Error, Result, StepReport, files};

impl Bench {
    /// Makes the arm `name` from those findings of another that pass a filter.
    pub fn filter(&self, name: &str, arm: &str, filter: &Filter) -> Result<StepReport> {
        self.derive(name, &[arm], &format!("{arm}, with the filter: {filter}"), |runs| {
            Ok(runs[0].filtered(filter).outcomes.into_iter().map(|it| it.record).collect())
        })
    }

    /// Makes the arm `name` from all findings of the first arm, and those of the second that pass a
    /// filter. A failure in either is a failure of the whole.
    pub fn combine(
        &self,
        name: &str,
        [first, second]: [&str; 2],
        filter: &Filter,
    ) -> Result<StepReport> {
        let command = format!("{first}, and {second} with the filter: {filter}");
        self.derive(name, &[first, second], &command, |runs| {
            let seconds: HashMap<_, _> =
                runs[1].outcomes.iter().map(|it| (&it.change.id, it)).collect();
            let join = |own: &Outcome| {
                let other = seconds.get(&own.change.id).ok_or_else(|| {
                    Error::Usage(format!("`{second}` was not given every change of `{first}`"))
                })?;
                Ok(joined([(first, own), (second, other)], filter))
            };
            runs[0].outcomes.iter().map(join).collect()
        })
    }

    /// `make` gives a record for each outcome of the first run. An arm with fewer runs than another
    /// lends its last again.
    fn derive(
        &self,
        name: &str,
        arms: &[&str],
        command: &str,
        make: impl Fn(&[Run]) -> Result<Vec<Record>>,
    ) -> Result<StepReport> {
        if arms.contains(&name) {
            return Err(Error::Usage(format!(
                "`{name}` would replace its own source; choose another name"
            )));
        }
        let (pool, _) = self.frozen()?;
        let plans = arms
            .iter()
            .map(|arm| self.plan(&self.arm_files(arm, 1)?))
            .collect::<Result<Vec<_>>>()?;
        let identities: Vec<_> = plans.iter().map(|plan| &plan.identity).collect();
        let mut plan = Plan {
            command: command.to_owned(),
            identity: files::digest_of_json(&(identities, command))?,
            tuned: plans.iter().any(|plan| plan.tuned),
            repeats: plans.iter().map(|plan| plan.repeats).fold(1, usize::max),
            ..plans[0].clone()
        };
        let made = (1..=plan.repeats).map(|number| {
            let runs = arms
                .iter()
                .zip(&plans)
                .map(|(arm, own)| self.run_of(&pool, arm, number.min(own.repeats)));
            make(&runs.collect::<Result<Vec<_>>>()?)
        });
        let made = made.collect::<Result<Vec<_>>>()?;
        let mut report = StepReport::default();
        for (files, records) in self.begin_arm(name, &mut plan)?.iter().zip(made) {
            for ((repository, change), record) in plan.selection.of(&pool).into_iter().zip(records)
            {
                match &record.instrument.failure {
                    Some(cause) => {
                        report.failures.push(format!("{}: {cause}", change.title(repository)))
                    }
                    None => report.done += 1,
                }
                files.store(&plan, change, record)?;
            }
        }
        Ok(report)
    }
}

fn joined(parts: [(&str, &Outcome); 2], filter: &Filter) -> Record {
    let [(_, first), (_, second)] = parts;
    let mut record = if first.is_missing { &second.record } else { &first.record }.clone();
    let kept = second.record.findings.iter().filter(|alert| filter.keeps(alert, second.change));
    let mut seen = HashSet::new();
    let is_new =
        |alert: &&Alert| seen.insert((alert.path.clone(), alert.line, alert.families.clone()));
    record.findings =
        first.record.findings.iter().chain(kept.clone()).filter(is_new).cloned().collect();
    record.findings_left_out = first.record.findings_left_out + second.record.findings_left_out;
    record.cost = first.record.cost.plus(second.record.cost);
    let state =
        |it: &Outcome| if it.is_missing { "missing".to_owned() } else { name_of(it.record.state) };
    record.combination = Some(Combination {
        arms: parts.map(|(arm, outcome)| (arm.to_owned(), state(outcome))).into(),
        second_findings_total: second.record.findings.len(),
        second_findings_kept: kept.count(),
    });
    let failure = |(arm, it): &(&str, &Outcome)| {
        Some(format!("{arm}: {}", it.record.instrument.failure.as_ref()?))
    };
    match parts.iter().find_map(failure) {
        Some(cause) => record.failed(cause),
        None => record,
    }
}
