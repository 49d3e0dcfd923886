//! Chooses what goes into a SARIF report when a result is more than GitHub keeps.

use sluice_finding::{Finding, Flow, Note, RuleInfo, ScanResult, Step};

use crate::{counted, worst_first};

const RESULTS: usize = 5_000;
const STEPS_IN_A_RESULT: usize = 1_000;
/// A step takes some tens of bytes once compressed, so these stay well below an upload's 10 MB.
const STEPS_IN_ALL: usize = 200_000;
pub(super) const NOTES: usize = 5_000;
const NAME_CHARACTERS: usize = 255;
const DESCRIPTION_CHARACTERS: usize = 1_024;
/// Ten tags of a rule are kept, and one is `security`.
pub(super) const CWE_TAGS: usize = 9;
/// How many of a result's sources its message links to. The code flows name the others.
pub(super) const LINKED_SOURCES: usize = 5;

pub(super) struct Selection<'a> {
    /// In the order of the scan's result.
    pub findings: Vec<Kept<'a>>,
    /// Without their flows.
    pub dismissed: Vec<Kept<'a>>,
    /// Sorted by id: sluice's own, and those of outside scanners that a kept finding has.
    pub rules: Vec<&'a RuleInfo>,
    pub notes: &'a [Note],
    /// A sentence for each kind of thing that was left out.
    pub omissions: Vec<String>,
}

pub(super) struct Kept<'a> {
    pub finding: &'a Finding,
    pub flows: Vec<(&'a Flow, Vec<&'a Step>)>,
}

pub(super) fn select(result: &ScanResult) -> Selection<'_> {
    let all = &result.findings;
    let mut chosen = worst_first(all);
    chosen.truncate(RESULTS);
    chosen.sort_unstable();

    let steps_of =
        |finding: &Finding| finding.flows.iter().map(|flow| flow.steps.len()).sum::<usize>();
    let steps: usize = chosen.iter().map(|&index| steps_of(&all[index])).sum();
    let share = if steps > STEPS_IN_ALL { STEPS_IN_ALL / chosen.len() } else { STEPS_IN_ALL };
    let budget = share.min(STEPS_IN_A_RESULT);
    let shortened = chosen.iter().filter(|&&index| steps_of(&all[index]) > budget).count();
    let notes = &result.notes[..result.notes.len().min(NOTES)];

    let dismissed = &result.triage.dismissed[..result.triage.dismissed.len().min(RESULTS)];
    let shown = chosen.iter().map(|&index| &all[index]).chain(dismissed);
    let outside = shown.map(|finding| &finding.rule).filter(|rule| rule.is_outside());
    let mut rules: Vec<&RuleInfo> =
        result.rules.iter().chain(outside).map(|rule| &**rule).collect();
    rules.sort_by_key(|rule| &rule.id);
    rules.dedup_by_key(|rule| &rule.id);

    let omissions = [
        (all.len() - chosen.len(), "finding", "left out, the least severe first"),
        (shortened, "finding", "shown with fewer flow steps"),
        (result.triage.dismissed.len() - dismissed.len(), "dismissed finding", "left out"),
        (result.notes.len() - notes.len(), "note", "left out"),
    ];
    let sentence = |(count, noun, fate)| {
        format!(
            "{} {fate}, to stay within SARIF upload limits; the JSON report has everything",
            counted(count, noun)
        )
    };
    Selection {
        findings: chosen.into_iter().map(|index| keep(&all[index], budget)).collect(),
        dismissed: dismissed.iter().map(|finding| keep(finding, 0)).collect(),
        rules,
        notes,
        omissions: omissions.into_iter().filter(|(count, ..)| *count > 0).map(sentence).collect(),
    }
}

/// Whole flows while they fit. The last may lose its middle, but never its source or sink.
fn keep(finding: &Finding, mut budget: usize) -> Kept<'_> {
    let mut flows = Vec::new();
    for flow in &finding.flows {
        if budget < 2 {
            break;
        }
        let count = flow.steps.len().min(budget);
        let (head, tail) = (count.div_ceil(2), flow.steps.len() - count / 2);
        flows.push((flow, flow.steps[..head].iter().chain(&flow.steps[tail..]).collect()));
        budget -= count;
    }
    Kept { finding, flows }
}

pub(super) fn name(text: &str) -> &str {
    &text[..text.floor_char_boundary(NAME_CHARACTERS)]
}

pub(super) fn description(text: &str) -> &str {
    &text[..text.floor_char_boundary(DESCRIPTION_CHARACTERS)]
}
