//! Decides which of the engine's flaws are reported, and how surely.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;
use sluice_finding::{Confidence, InputKind};
use sluice_flow::model::{RuleId, SourceKind};
use sluice_flow::{Certainty, Flaw, Flow, Outcome, Site, StepKind};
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

/// A doubtful flow is mostly right in its nearest ends. Its mistakes spread through shared objects.
const MAX_DOUBTFUL_ENDS: usize = 3;
/// An end that lies within this many steps counts, however many others there are.
const PLAIN_STEPS: usize = 5;

/// Text that is reworked more often than this has, on a long way, mostly been made harmless or
/// confused with other text. Each rule says what is long; for the gravest, no way is.
const FEW_REWORKINGS: usize = 2;

/// A project that serves this many routes is an application: what calls its public functions is
/// its own code and its plugins.
const APPLICATION_ROUTES: usize = 20;

/// How far each source's reported flows go.
#[derive(Default)]
struct Reach {
    /// The length of the shortest, for each rule.
    nearest: FxHashMap<(RuleId, Site), usize>,
    /// The lengths and ends of the doubtful ones, nearest first.
    doubtful: FxHashMap<Site, Vec<(usize, usize)>>,
}

impl Reach {
    fn of(flaws: &[Flaw], unit: &Unit) -> Self {
        let mut reach = Self::default();
        let outside_tests = |(_, flaw): &(usize, &Flaw)| !unit.file(flaw.site.module).in_tests;
        for (index, flaw) in flaws.iter().enumerate().filter(outside_tests) {
            for flow in flaw.flows.iter().filter(|flow| flow.certainty != Certainty::Guessed) {
                let known = reach.nearest.entry((flaw.rule, flow.steps[0].site));
                let known = known.or_insert(usize::MAX);
                *known = flow.length().min(*known);
                if is_doubtful(flow) {
                    reach.doubtful.entry(entry(flow)).or_default().push((flow.length(), index));
                }
            }
        }
        reach.doubtful.values_mut().for_each(|ends| ends.sort_unstable());
        reach
    }

    /// Whether the flow's source has nearer ends that say more.
    fn is_outranked(&self, index: usize, flaw: &Flaw, flow: &Flow) -> bool {
        let nearest = self.nearest.get(&(flaw.rule, flow.steps[0].site));
        let is_far = is_doubtful(flow) && flow.length() > PLAIN_STEPS;
        let ends = self.doubtful.get(&entry(flow)).filter(|_| is_far);
        let last = ends.and_then(|ends| ends.get(MAX_DOUBTFUL_ENDS - 1));
        nearest.is_some_and(|nearest| flow.length() > NEAR_STEPS.max(nearest + STEPS_BEHIND))
            || last.is_some_and(|&last| (flow.length(), index) > last)
    }
}

/// Library input is never sure, though nothing on its way may be in doubt.
fn is_doubtful(flow: &Flow) -> bool {
    flow.certainty == Certainty::Likely && flow.source != SourceKind::Library
}

/// Where input is first put to use, past any helpers that only fetch it.
fn entry(flow: &Flow) -> Site {
    let is_fetching =
        |kind| matches!(kind, StepKind::Source | StepKind::Derived | StepKind::Returned);
    let fetching = flow.moves().take_while(|step| is_fetching(step.kind));
    fetching.filter(|step| step.kind != StepKind::Derived).last().unwrap_or(&flow.steps[0]).site
}

pub(crate) fn grade_all<'a>(
    Outcome { flaws, routes, .. }: &'a Outcome,
    unit: &Unit,
    config: &'a Config,
) -> Vec<Graded<'a>> {
    let reach = Reach::of(flaws, unit);
    let served = routes.sites().filter(|site| !unit.file(site.module).is_illustration());
    let is_application = served.count() >= APPLICATION_ROUTES;
    let grade = |(index, flaw)| {
        let is_unlikely = |flow: &Flow| {
            reach.is_outranked(index, flaw, flow)
                || (is_application && flow.source == SourceKind::Library)
        };
        grade(flaw, is_unlikely, unit, config)
    };
    let mut graded: Vec<Graded> = flaws.iter().enumerate().filter_map(grade).collect();
    let reported: FxHashMap<(&str, Site), Confidence> =
        graded.iter().map(|it| ((it.rule.id(), it.site), it.confidence)).collect();
    graded.retain(|it| {
        let other = it.rule.yields_to().and_then(|rule| reported.get(&(rule, it.site)));
        other.is_none_or(|&other| other < it.confidence)
    });
    graded
}

fn grade<'a>(
    flaw: &'a Flaw,
    is_unlikely: impl Fn(&Flow) -> bool,
    unit: &Unit,
    config: &'a Config,
) -> Option<Graded<'a>> {
    let rule = config.rules.get(flaw.rule);
    let least = config.settings.min_confidence;
    let file = unit.file(flaw.site.module);
    let cap = if file.in_tests { Confidence::Low } else { Confidence::High };
    let mut flows: Vec<(&Flow, Confidence)> = flaw
        .flows
        .iter()
        .map(|flow| {
            let cap = cap.min(match flow.certainty {
                _ if is_unlikely(flow) || wanders(flow) || winds(flow, rule) => Confidence::Low,
                Certainty::Sure => Confidence::High,
                Certainty::Likely => Confidence::Medium,
                Certainty::Guessed => Confidence::Low,
            });
            (flow, rule.flow_confidence(input_kind(flow.source), flow.built).min(cap))
        })
        .filter(|&(_, confidence)| confidence >= least)
        .collect();
    flows.sort_by_key(|&(_, confidence)| Reverse(confidence));
    // A sample's lax settings are for trying it out. Its flows are reported, since people copy them.
    let flag_cap = if file.is_illustration() { Confidence::Low } else { cap };
    let as_a_call = flaw.is_flagged.then(|| rule.flag_confidence().min(flag_cap));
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
    let after_store = flow.moves().skip_while(|step| step.kind != StepKind::Stored);
    flow.length() > NEAR_STEPS && after_store.skip(1).count() > STEPS_AFTER_STORE
}

/// Text that is only handed on never winds, however far it goes.
fn winds(flow: &Flow, rule: &Rule) -> bool {
    let Some(most) = rule.reworked_steps() else { return false };
    let mut kinds: Vec<StepKind> = flow.moves().map(|step| step.kind).collect();
    kinds.dedup_by(|one, other| one == other && matches!(one, StepKind::Derived | StepKind::Built));
    let reworks =
        |kind: &&StepKind| matches!(kind, StepKind::Derived | StepKind::Built | StepKind::Stored);
    kinds.len() > most && kinds.iter().filter(reworks).count() > FEW_REWORKINGS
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
