//! Decides which of the engine's flaws are reported, and how surely.

use std::cmp::Reverse;

use sluice_finding::{Confidence, InputKind};
use sluice_flow::model::SourceKind;
use sluice_flow::{Certainty, Flaw, Flow, Site};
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

pub(crate) fn grade<'a>(flaw: &'a Flaw, unit: &Unit, config: &'a Config) -> Option<Graded<'a>> {
    let rule = config.rules.get(flaw.rule);
    let least = config.settings.min_confidence;
    let cap = if unit.file(flaw.site.module).in_tests { Confidence::Low } else { Confidence::High };
    let mut flows: Vec<(&Flow, Confidence)> = flaw
        .flows
        .iter()
        .map(|flow| {
            let cap = cap.min(match flow.certainty {
                Certainty::Sure => Confidence::High,
                Certainty::Likely => Confidence::Medium,
                Certainty::Guessed => Confidence::Low,
            });
            (flow, rule.flow_confidence(input_kind(flow.source), flow.built).min(cap))
        })
        .filter(|&(_, confidence)| confidence >= least)
        .collect();
    flows.sort_by_key(|&(_, confidence)| Reverse(confidence));
    let confidence =
        if flaw.flows.is_empty() { rule.flag_confidence().min(cap) } else { flows.first()?.1 };
    (confidence >= least && config.settings.is_enabled(rule)).then_some(Graded {
        rule,
        site: flaw.site,
        detail: flaw.detail.as_deref(),
        confidence,
        flows,
    })
}

pub(crate) fn input_kind(source: SourceKind) -> InputKind {
    match source {
        SourceKind::Remote => InputKind::Remote,
        SourceKind::Stored => InputKind::Stored,
        SourceKind::Library => InputKind::Library,
        SourceKind::Local => InputKind::Local,
        SourceKind::Predictable => InputKind::Predictable,
        SourceKind::Literal => InputKind::Literal,
    }
}
