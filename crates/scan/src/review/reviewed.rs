//! What a review gives for each change, and one report of them all.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use sluice_finding::{ChangeSummary, Finding, ScanResult, Triage};

use super::Change;
use crate::{Config, Mask};

/// A change, with what it introduces as far as that is known.
pub struct Reviewed {
    pub change: Change,
    pub config: Arc<Config>,
    /// Every secret that was met on either side. `result` is masked with them already.
    pub masks: Vec<Arc<Mask>>,
    pub result: ScanResult,
}

impl Reviewed {
    /// Several refs of a push may share findings. One that is open in any of them stays open.
    pub fn combine(reviews: &[Self]) -> ScanResult {
        let (mut all, mut change) = (ScanResult::default(), ChangeSummary::default());
        let mut rules = BTreeMap::new();
        for Self { result, .. } in reviews {
            all.base.clone_from(&result.base);
            rules.extend(result.rules.iter().map(|rule| (&rule.id, rule.clone())));
            // A fix fits only the commit whose copy of the finding is reported.
            let known: FxHashSet<_> = all.findings.iter().map(|it| it.fingerprint).collect();
            let fitting = result.suggestions.iter().filter(|(key, _)| !known.contains(key));
            all.suggestions.extend(fitting.map(|(key, fix)| (*key, fix.clone())));
            all.findings.extend_from_slice(&result.findings);
            all.notes.extend_from_slice(&result.notes);
            all.scanners.extend_from_slice(&result.scanners);
            all.summary.files += result.summary.files;
            all.summary.other_files += result.summary.other_files;
            all.summary.binary_files += result.summary.binary_files;
            all.summary.suppressed += result.summary.suppressed;
            for (language, files) in &result.other_languages {
                *all.other_languages.entry(language).or_default() += files;
            }
            result.hunt.iter().for_each(|own| all.hunt.get_or_insert_default().add(own));
            result.change.iter().for_each(|own| add_change(&mut change, own));
        }
        all.rules = rules.into_values().collect();
        all.triage = triage(reviews);
        let lists = [
            &mut all.findings,
            &mut all.triage.dismissed,
            &mut change.fixed,
            &mut change.unrelated,
        ];
        for findings in lists {
            let mut met = FxHashSet::default();
            findings.retain(|finding| met.insert(finding.fingerprint));
            findings.sort_by_cached_key(Finding::place_in_report);
        }
        in_order(&mut all.notes);
        in_order(&mut all.scanners);
        in_order(&mut change.added_suppressions);
        in_order(&mut change.changed_settings);
        ScanResult { change: Some(change), ..all }
    }
}

fn add_change(all: &mut ChangeSummary, own: &ChangeSummary) {
    all.comparisons.extend_from_slice(&own.comparisons);
    all.changed_files += own.changed_files;
    for (fingerprint, introduction) in &own.introductions {
        all.introductions.entry(*fingerprint).or_insert_with(|| introduction.clone());
    }
    all.fixed.extend_from_slice(&own.fixed);
    all.unrelated.extend_from_slice(&own.unrelated);
    all.added_suppressions.extend_from_slice(&own.added_suppressions);
    all.changed_settings.extend_from_slice(&own.changed_settings);
    all.unfinished.extend_from_slice(&own.unfinished);
}

/// Each finding is judged as in the review whose copy of it is reported.
fn triage(reviews: &[Reviewed]) -> Triage {
    let results = || reviews.iter().map(|it| &it.result);
    let open = results().flat_map(|it| it.findings.iter().map(move |found| (it, found, true)));
    let dismissed =
        results().flat_map(|it| it.triage.dismissed.iter().map(move |found| (it, found, false)));
    let (mut all, mut met) = (Triage::default(), FxHashSet::default());
    for (result, finding, is_open) in open.chain(dismissed) {
        let key = finding.fingerprint;
        if met.insert(key) {
            all.judgements.extend(result.judgement(finding).map(|it| (key, it.clone())));
            all.outdated.extend(result.triage.outdated.get(&key).map(|it| (key, it.clone())));
            all.dismissed.extend((!is_open).then(|| finding.clone()));
        }
    }
    all
}

pub(super) fn in_order<T: Ord>(list: &mut Vec<T>) {
    list.sort();
    list.dedup();
}
