//! What triage did to a scanner's findings, and what it would have done at other thresholds.

use serde::{Deserialize, Serialize};

use super::Case;
use crate::matching::{Class, Counts, Finding, Matched, classify};
use crate::statistics::{Proportion, harmonic_mean};
use crate::{Result, benchmarks};

const THRESHOLDS: [f64; 12] = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TriageCard {
    /// With every dismissed finding put back.
    pub before: Point,
    /// As the scanner reported.
    pub after: Point,
    /// Findings that triage confirmed, doubted or dismissed.
    pub judged: usize,
    /// Findings on which triage failed or was unsure. They are open at every threshold.
    pub unjudged: usize,
    /// Rising.
    pub thresholds: Vec<Point>,
    /// The highest with the best F1, of those that beat no triage and remove more false findings
    /// than true ones.
    pub suggested_threshold: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Point {
    /// The least confidence of a refutation that dismisses.
    pub threshold: Option<f64>,
    /// Open findings that are on a labelled flaw.
    pub true_findings: usize,
    /// Open findings that the labels count against the scanner.
    pub false_findings: usize,
    pub false_removed: usize,
    pub true_lost: usize,
    /// As the benchmark counts it.
    pub recall: Option<Proportion>,
    /// Of findings, since those are what triage judges. Absent unless all the code is labelled.
    pub precision: Option<Proportion>,
    pub f1: Option<f64>,
}

impl TriageCard {
    /// Of one benchmark's scored cases, if any of their findings went through triage.
    pub(super) fn of(cases: &[&Case]) -> Result<Option<Self>> {
        let marks = || cases.iter().flat_map(|case| all(&case.matched)).filter_map(|it| it.triage);
        if marks().next().is_none() {
            return Ok(None);
        }
        let before = Point::of(cases, None, |_| true)?;
        let since = |point: Point| Point {
            false_removed: before.false_findings.saturating_sub(point.false_findings),
            true_lost: before.true_findings.saturating_sub(point.true_findings),
            ..point
        };
        let at = |threshold| Point::of(cases, Some(threshold), |it| !it.is_dismissed_at(threshold));
        let thresholds: Vec<_> =
            THRESHOLDS.into_iter().map(|it| at(it).map(since)).collect::<Result<_>>()?;
        let f1 = |point: &Point| point.f1.unwrap_or(0.0);
        // Several findings can be on one flaw, so F1 can rise while more true ones go than false.
        let helps = |it: &&Point| f1(it) > f1(&before) && it.false_removed > it.true_lost;
        let best =
            thresholds.iter().filter(helps).max_by(|left, right| f1(left).total_cmp(&f1(right)));
        Ok(Some(Self {
            after: since(Point::of(cases, None, |it| !it.is_dismissed())?),
            judged: marks().filter(|mark| !mark.is_unjudged).count(),
            unjudged: marks().filter(|mark| mark.is_unjudged).count(),
            suggested_threshold: best.and_then(|it| it.threshold),
            thresholds,
            before,
        }))
    }
}

impl Point {
    fn of(
        cases: &[&Case],
        threshold: Option<f64>,
        is_open: impl Fn(&Finding) -> bool,
    ) -> Result<Self> {
        let again = |case: &&Case<'_>| {
            let open: Vec<Finding> = all(&case.matched).filter(|it| is_open(it)).cloned().collect();
            classify(case.task, &case.matched.tool, &open)
        };
        let matched: Vec<Matched> = cases.iter().map(again).collect::<Result<_>>()?;
        let in_class = |class| {
            matched.iter().flat_map(|it| &it.findings).filter(|it| it.class == class).count()
        };
        let (true_findings, false_findings) =
            (in_class(Class::Tp), in_class(Class::Fp) + in_class(Class::CapabilityFp));
        let is_labelled = !cases.iter().any(|case| benchmarks::rules(case.task).rest_is_unlabelled);
        let recall = matched.iter().map(|it| it.counts).sum::<Counts>().recall();
        let precision = Proportion::against(true_findings, false_findings).filter(|_| is_labelled);
        let f1 = recall.zip(precision).map(|(one, other)| harmonic_mean(one.value, other.value));
        let (false_removed, true_lost) = (0, 0);
        Ok(Self {
            threshold,
            true_findings,
            false_findings,
            false_removed,
            true_lost,
            recall,
            precision,
            f1,
        })
    }
}

fn all(matched: &Matched) -> impl Iterator<Item = &Finding> {
    matched.findings.iter().chain(&matched.dismissed)
}
