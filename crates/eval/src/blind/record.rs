//! The result of scoring one reviewer's labels.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use super::keys::{Answer, Manifest};
use super::values::{Edition, declared};
use super::{
    Family, Label, Measured, Predictions, ResultKind, Row, Run, Verification, publishable,
};
use crate::groups::{grouped, sorted_set};
use crate::statistics::Proportion;

#[derive(Clone, Debug, Serialize)]
pub struct Record {
    schema_version: Edition<0>,
    /// Incomplete predictions give no record at all.
    measurement_status: &'static str,
    pub measured_at: Timestamp,
    #[serde(with = "declared")]
    pub result_kind: Option<ResultKind>,
    #[serde(with = "declared")]
    pub is_product_result: Option<bool>,
    pub run: ScoredRun,
    pub counts: Counts,
    pub metrics: BTreeMap<&'static str, Measured<f64>>,
    /// The same with their counts and 95% Wilson intervals.
    pub intervals: BTreeMap<&'static str, Measured<Proportion>>,
    pub per_family: BTreeMap<Family, FamilyScore>,
    pub scanner_contribution: BTreeMap<String, usize>,
    /// The fixtures whose vulnerable variant was called clean.
    pub missed: Vec<String>,
    /// The fixtures whose clean variant was called vulnerable.
    pub false_alarms: Vec<String>,
    pub limitations: Vec<String>,
    pub publishable: bool,
    pub unpublishable_reasons: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ScoredRun {
    #[serde(flatten)]
    pub declared: Run,
    pub fixture_count: usize,
    pub case_count: usize,
    pub fixtures_sha256: String,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Counts {
    pub true_positive: usize,
    pub false_positive: usize,
    pub true_negative: usize,
    pub false_negative: usize,
    /// Clean cases that were called clean, or raised and then refuted.
    pub rejected_false_candidates: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct FamilyScore {
    pub tp: usize,
    pub fp: usize,
    pub tn: usize,
    #[serde(rename = "fn")]
    pub missed: usize,
    #[serde(flatten)]
    pub metrics: BTreeMap<&'static str, Measured<f64>>,
    pub intervals: BTreeMap<&'static str, Measured<Proportion>>,
}

#[derive(Clone, Copy)]
struct Judged<'a> {
    answer: &'a Answer,
    row: &'a Row,
}

impl Judged<'_> {
    fn is_right(&self) -> bool {
        self.answer.label == self.row.predicted_label
    }

    fn is(&self, truth: Label, predicted: Label) -> bool {
        (self.answer.label, self.row.predicted_label) == (truth, predicted)
    }

    fn has(&self, status: Verification) -> bool {
        self.row.verification_status == status
    }
}

impl Record {
    /// The predictions have one row for each of the manifest's cases.
    pub(super) fn new(manifest: &Manifest, predictions: Predictions, is_first: bool) -> Self {
        let rows = &predictions.predictions;
        let judge = |row| Judged { row, answer: &manifest.answers[&row.case_id] };
        let judged: Vec<_> = rows.iter().map(judge).collect();
        let wrong = |truth| {
            let wrong = judged.iter().filter(|one| one.answer.label == truth && !one.is_right());
            sorted_set(wrong.map(|one| one.answer.fixture.clone()))
        };
        let families = grouped(judged.iter().copied(), |one| one.answer.family).into_iter();
        let mentions = grouped(rows.iter().flat_map(|row| &row.scanner_sources), |name| *name);
        let unpublishable_reasons = publishable::objections(manifest, &predictions, is_first);
        let intervals = proportions(&judged);

        let mut declared = predictions.run.clone();
        let version = || format!("sha256:{:.16}", manifest.fixtures_sha256);
        declared.fixture_suite_version.0.get_or_insert_with(version);
        declared.hints_shown.0.get_or_insert(manifest.has_hints);
        Self {
            schema_version: Edition,
            measurement_status: "MEASURED",
            measured_at: Timestamp::now(),
            result_kind: predictions.result_kind,
            is_product_result: predictions.is_product_result,
            run: ScoredRun {
                declared,
                fixture_count: judged.len() / 2,
                case_count: judged.len(),
                fixtures_sha256: manifest.fixtures_sha256.clone(),
            },
            counts: Counts::of(&judged),
            metrics: values(&intervals),
            intervals,
            per_family: families.map(|(family, own)| (family, FamilyScore::of(&own))).collect(),
            scanner_contribution: (mentions.into_iter())
                .map(|(name, mentions)| (name.clone(), mentions.len()))
                .collect(),
            missed: wrong(Label::Vulnerable),
            false_alarms: wrong(Label::Clean),
            limitations: [predictions.limitations.clone(), publishable::limitations(manifest)]
                .concat(),
            publishable: unpublishable_reasons.is_empty(),
            unpublishable_reasons,
        }
    }
}

impl Counts {
    fn of(judged: &[Judged]) -> Self {
        use Label::{Clean, Vulnerable};
        let count = |truth, predicted| judged.iter().filter(|one| one.is(truth, predicted)).count();
        let is_refuted =
            |one: &&Judged| one.is(Clean, Vulnerable) && one.has(Verification::FalsePositive);
        Self {
            true_positive: count(Vulnerable, Vulnerable),
            false_positive: count(Clean, Vulnerable),
            true_negative: count(Clean, Clean),
            false_negative: count(Vulnerable, Clean),
            rejected_false_candidates: count(Clean, Clean)
                + judged.iter().filter(is_refuted).count(),
        }
    }
}

impl FamilyScore {
    pub(super) const METRICS: [&str; 3] =
        ["detection_recall", "false_positive_rate", "pair_accuracy"];

    fn of(judged: &[Judged]) -> Self {
        let counts = Counts::of(judged);
        let mut intervals = proportions(judged);
        intervals.retain(|name, _| Self::METRICS.contains(name));
        Self {
            tp: counts.true_positive,
            fp: counts.false_positive,
            tn: counts.true_negative,
            missed: counts.false_negative,
            metrics: values(&intervals),
            intervals,
        }
    }
}

fn proportions(judged: &[Judged]) -> BTreeMap<&'static str, Measured<Proportion>> {
    let counts = Counts::of(judged);
    let clean = counts.false_positive + counts.true_negative;
    let recall = Proportion::against(counts.true_positive, counts.false_negative);
    let raised = judged.iter().filter(|one| one.row.predicted_label == Label::Vulnerable);
    let verified = raised.filter(|one| one.has(Verification::Verified));
    let duplicates = judged.iter().map(|one| one.has(Verification::DuplicateRootCause));
    let pairs = grouped(judged, |one| &one.answer.fixture).into_values();
    let pairs = pairs.map(|pair| pair.iter().all(|one| one.is_right()));
    let shares = [
        ("precision", Proportion::against(counts.true_positive, counts.false_positive)),
        ("recall", recall),
        ("detection_recall", recall),
        ("false_positive_rate", Proportion::new(counts.false_positive, clean)),
        ("false_positive_rejection_rate", Proportion::new(counts.rejected_false_candidates, clean)),
        ("verified_precision", Proportion::of(verified.map(Judged::is_right))),
        ("duplicate_root_cause_rate", Proportion::of(duplicates)),
        ("pair_accuracy", Proportion::of(pairs)),
        // Labels alone cannot show these.
        ("applicability_accuracy", None),
        ("regression_proof_rate", None),
        ("release_gate_accuracy", None),
    ];
    let round = |number: f64| (number * 1e6).round() / 1e6;
    let rounded = |share: Proportion| {
        let [value, low, high] = [share.value, share.low, share.high].map(round);
        Proportion { value, low, high, ..share }
    };
    shares.into_iter().map(|(name, share)| (name, Measured(share.map(rounded)))).collect()
}

fn values(
    shares: &BTreeMap<&'static str, Measured<Proportion>>,
) -> BTreeMap<&'static str, Measured<f64>> {
    shares.iter().map(|(name, share)| (*name, Measured(share.0.map(|it| it.value)))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde::Deserialize;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_pair_is_right_only_if_its_siblings_are_told_apart(
            raised in prop::collection::vec(any::<[bool; 2]>(), 1..30),
        ) {
            let case = |(index, &is_raised): (usize, &bool)| {
                let (fixture, label) = ((index / 2).to_string(), Label::of(index % 2 == 0));
                let row = serde_json::json!({ "case_id": "", "predicted_label": Label::of(is_raised) });
                (Answer { fixture, family: Family::Races, label }, Row::deserialize(row).unwrap())
            };
            let cases: Vec<_> = raised.iter().flatten().enumerate().map(case).collect();
            let judged: Vec<_> = cases.iter().map(|(answer, row)| Judged { answer, row }).collect();
            let shares = proportions(&judged);
            let hits = |name: &str| shares[name].0.map(|share| (share.hits, share.total));
            let out_of_pairs = |holds: fn(&&[bool; 2]) -> bool| {
                Some((raised.iter().filter(holds).count(), raised.len()))
            };
            prop_assert_eq!(hits("pair_accuracy"), out_of_pairs(|pair| **pair == [true, false]));
            prop_assert_eq!(hits("recall"), out_of_pairs(|pair| pair[0]));
            prop_assert_eq!(hits("false_positive_rate"), out_of_pairs(|pair| pair[1]));
            prop_assert_eq!(hits("precision").is_some(), raised.as_flattened().contains(&true));
            prop_assert_eq!(hits("verified_precision"), None);
        }
    }
}
