//! Scores an arm's stored findings again under each of many filters.

use serde::Serialize;

use super::{Bench, Filter, Freeze, Rate, Verdict};
use crate::Result;
use crate::files::Version;

#[derive(Debug, Serialize)]
pub struct Sweep {
    pub schema_version: Version,
    pub freeze: Freeze,
    pub arm: String,
    /// Always true: a row is chosen and scored on the same changes, so none can pass the gate.
    pub exploratory: bool,
    /// Findings that did not fit their records, and that no filter is tried on.
    pub findings_left_out: usize,
    pub rows: Vec<Row>,
}

#[derive(Debug, Serialize)]
pub struct Row {
    pub filter: Filter,
    pub recall: Rate,
    pub false_alarms: Rate,
    pub precision: Rate,
    /// No other row is as good on both figures and better on one.
    pub is_best: bool,
}

impl Bench {
    /// Tries every conjunction of: the verdict `vulnerable`, one of the confidences, one of the
    /// distances, and the exclusion of one of the families. The first two need an arm that has them.
    pub fn sweep(
        &self,
        arm: &str,
        confidences: &[f64],
        distances: &[u32],
        families: &[String],
    ) -> Result<Sweep> {
        let (pool, freeze) = self.frozen()?;
        let run = self.sound_run(&pool, arm, 1)?;
        let alerts = || run.outcomes.iter().flat_map(|it| &it.record.findings);
        let mut filters = vec![Filter::default()];
        if alerts().any(|alert| alert.verdict.is_some()) {
            vary(&mut filters, &[Verdict::Vulnerable], |it, &verdict| it.verdicts = vec![verdict]);
        }
        if alerts().any(|alert| alert.confidence.is_some()) {
            vary(&mut filters, confidences, |it, &least| it.min_confidence = Some(least));
        }
        vary(&mut filters, distances, |it, &most| it.distance = Some(most));
        vary(&mut filters, families, |it, family| it.excluded_families = vec![family.clone()]);

        let row = |filter: Filter| {
            let run = run.filtered(&filter);
            let (recall, false_alarms) = (run.recall(), run.false_alarms());
            Row { filter, recall, false_alarms, precision: run.precision(), is_best: false }
        };
        let mut rows: Vec<_> = filters.into_iter().map(row).collect();
        let counts: Vec<_> =
            rows.iter().map(|row| (row.recall.count, row.false_alarms.count)).collect();
        for (row, own) in rows.iter_mut().zip(&counts) {
            row.is_best =
                !counts.iter().any(|other| other != own && other.0 >= own.0 && other.1 <= own.1);
        }
        let findings_left_out = run.outcomes.iter().map(|it| it.record.findings_left_out).sum();
        Ok(Sweep {
            schema_version: Version,
            freeze,
            arm: run.name,
            exploratory: true,
            findings_left_out,
            rows,
        })
    }
}

/// Adds a copy of every filter for each value.
fn vary<T>(filters: &mut Vec<Filter>, values: &[T], set: impl Fn(&mut Filter, &T)) {
    let plain = filters.clone();
    for value in values {
        let start = filters.len();
        filters.extend_from_slice(&plain);
        filters[start..].iter_mut().for_each(|filter| set(filter, value));
    }
}
