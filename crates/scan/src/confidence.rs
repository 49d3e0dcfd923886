//! Decides which of the engine's flaws are reported, and how surely.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use sluice_finding::{Confidence, InputKind};
use sluice_flow::model::{RuleId, SourceKind};
use sluice_flow::{Certainty, Flaw, Flow, Site, StepKind};
use sluice_rules::Rule;

use crate::Config;
use crate::unit::Unit;

/// A flaw that passes the threshold, with those of its flows that do.
pub(crate) struct Graded<'a> {
    pub rule: &'a Rule,
    pub site: Site,
    pub detail: Option<&'a str>,
    pub confidence: Confidence,
    /// Surest first.
    pub flows: Vec<(&'a Flow, Confidence)>,
}

/// A flow of up to this many steps always counts.
const NEAR_STEPS: usize = 12;
/// A longer one counts unless its source breaks the same rule this many steps sooner. Mending
/// that place nearly always mends what lies so far behind it.
const STEPS_BEHIND: usize = 4;
/// Input that goes on for more steps than this after it is put in an object, on a way that is not
/// near, has nearly always been confused with the object's other contents.
const STEPS_AFTER_STORE: usize = 8;

/// The length of the shortest reported flow from each source, for each rule.
type Nearest = FxHashMap<(RuleId, Site), usize>;

pub(crate) fn grade_all<'a>(flaws: &'a [Flaw], unit: &Unit, config: &'a Config) -> Vec<Graded<'a>> {
    let mut nearest = Nearest::default();
    for flaw in flaws.iter().filter(|flaw| !unit.file(flaw.site.module).in_tests) {
        for flow in flaw.flows.iter().filter(|flow| flow.certainty != Certainty::Guessed) {
            let known = nearest.entry((flaw.rule, flow.steps[0].site)).or_insert(usize::MAX);
            *known = flow.steps.len().min(*known);
        }
    }
    flaws.iter().filter_map(|flaw| grade(flaw, &nearest, unit, config)).collect()
}

fn grade<'a>(
    flaw: &'a Flaw,
    nearest: &Nearest,
    unit: &Unit,
    config: &'a Config,
) -> Option<Graded<'a>> {
    let rule = config.rules.get(flaw.rule);
    let least = config.settings.min_confidence;
    let cap = if unit.file(flaw.site.module).in_tests { Confidence::Low } else { Confidence::High };
    let mut flows: Vec<(&Flow, Confidence)> = flaw
        .flows
        .iter()
        .map(|flow| {
            let is_far_behind = (nearest.get(&(flaw.rule, flow.steps[0].site)))
                .is_some_and(|nearest| flow.steps.len() > NEAR_STEPS.max(nearest + STEPS_BEHIND));
            let cap = cap.min(match flow.certainty {
                _ if is_far_behind || wanders(flow) => Confidence::Low,
                Certainty::Sure => Confidence::High,
                Certainty::Likely => Confidence::Medium,
                Certainty::Guessed => Confidence::Low,
            });
            (flow, rule.flow_confidence(input_kind(flow.source), flow.built).min(cap))
        })
        .filter(|&(_, confidence)| confidence >= least)
        .collect();
    flows.sort_by_key(|&(_, confidence)| Reverse(confidence));
    let as_a_call = flaw.is_flagged.then(|| rule.flag_confidence().min(cap));
    let confidence = as_a_call.max(flows.first().map(|flow| flow.1))?;
    (confidence >= least && config.settings.is_enabled(rule)).then_some(Graded {
        rule,
        site: flaw.site,
        detail: flaw.detail.as_deref(),
        confidence,
        flows,
    })
}

fn wanders(flow: &Flow) -> bool {
    let after_store = flow.steps.iter().skip_while(|step| step.kind != StepKind::Stored);
    flow.steps.len() > NEAR_STEPS && after_store.skip(1).count() > STEPS_AFTER_STORE
}

pub(crate) fn input_kind(source: SourceKind) -> InputKind {
    match source {
        SourceKind::Remote => InputKind::Remote,
        SourceKind::Response => InputKind::Response,
        SourceKind::Stored => InputKind::Stored,
        SourceKind::Library => InputKind::Library,
        SourceKind::Local => InputKind::Local,
        SourceKind::Predictable => InputKind::Predictable,
        SourceKind::Literal => InputKind::Literal,
    }
}
