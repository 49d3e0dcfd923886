//! From the engine's outcome to findings and notes.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_finding::{
    Finding, Fingerprint, Flow, FlowId, Note, NoteKind, ReportPath, ScanResult, Step, StepKind,
};
use sluice_flow::{Outcome, Site};
use sluice_ir::ModuleId;

use crate::Config;
use crate::confidence::{Graded, grade_all, input_kind};
use crate::places::{self, Place};
use crate::secrets::{self, Masked, Secrets};
use crate::suppression::{self, Suppression};
use crate::unit::Unit;

/// A finding, and the bytes of its file that it points at.
pub(crate) struct Placed {
    pub span: Range<usize>,
    pub finding: Finding,
}

/// Adds one language's findings to `result`. Returns a note for each suppression that hid nothing,
/// since only the caller knows whether the scan was complete enough to say so.
pub(crate) fn report(
    unit: &Unit,
    outcome: &Outcome,
    secrets: &Secrets,
    config: &Config,
    result: &mut ScanResult,
) -> Vec<Note> {
    let mut flaws: Vec<Graded<'_>> = grade_all(outcome, unit, config);
    flaws.sort_by_key(|flaw| (flaw.site.module, flaw.site.span, flaw.rule.id()));
    // Code that is lowered twice, as a field's initialiser can be, is still one place to fix.
    flaws.dedup_by_key(|flaw| (flaw.site.module, flaw.site.span, flaw.rule.id()));
    let holders = secrets.holders(unit, config);

    let flows = flaws.iter().flat_map(|flaw| &flaw.flows).map(|(flow, _)| &flow.steps);
    let steps = flows.chain(holders.values().flat_map(|own| own.uses.values())).flatten();
    let sites = flaws.iter().map(|flaw| flaw.site).chain(steps.map(|step| step.site));
    let sites: Vec<Site> = sites.chain(outcome.cut_short.iter().copied()).collect();
    let shown = sites.iter().map(|site| site.module).chain(holders.keys().copied());
    let shown: FxHashSet<ModuleId> = shown.collect();
    let masked: FxHashMap<ModuleId, Masked> =
        shown.into_par_iter().map(|module| (module, secrets.masked(unit.file(module)))).collect();
    let places = places::describe(unit, sites, &masked);

    let findings: Vec<Placed> = flaws.par_iter().map(|flaw| placed(flaw, &places)).collect();
    let mut findings = findings.into_iter().zip(&flaws).peekable();
    let mut unused = Vec::new();
    for module in (0..unit.files.len()).map(ModuleId::new) {
        let own = std::iter::from_fn(|| findings.next_if(|(_, flaw)| flaw.site.module == module));
        let mut found: Vec<Placed> = own.map(|(placed, _)| placed).collect();
        if let Some(own) = holders.get(&module) {
            found.extend(secrets::in_unit(unit, module, own, &masked[&module], &places, config));
            found.sort_by_key(|placed| placed.span.start);
        }
        let file = unit.file(module);
        let comments = suppression::find(&file.text, unit.module(module), &config.rules);
        unused.extend(deliver(&file.report_path, found, comments, config, result));
    }
    result.notes.extend(outcome.cut_short.iter().map(|site| {
        let place = &places[site];
        let code = match &*place.symbol {
            "" => "top-level code".to_owned(),
            symbol => format!("`{symbol}`"),
        };
        let reason = format!("{code} reached the work limit, so flows through it may be missing");
        unit.file(site.module).note(place.location.start.line, NoteKind::PartlyAnalysed, reason)
    }));
    unused
}

/// Adds one file's findings, which are in order, to `result`: as suppressed if one of its comments
/// says so. Returns notes on the comments that suppress none.
pub(crate) fn deliver(
    path: &ReportPath,
    found: Vec<Placed>,
    comments: Vec<Suppression<'_>>,
    config: &Config,
    result: &mut ScanResult,
) -> Vec<Note> {
    let mut hidden = vec![false; found.len()];
    let mut unused = Vec::new();
    let found_before = |offset: usize| found.partition_point(|placed| placed.span.start < offset);
    for comment in comments {
        let (line, kind) = (Some(comment.line), NoteKind::Suppression);
        let note = |reason| Note { path: path.clone(), line, kind, reason };
        if comment.rules.is_ok() {
            result.suppressions.push(note(comment.wording));
        }
        let rules = comment.rules.unwrap_or_else(|problem| {
            result.notes.push(note(problem));
            Vec::new()
        });
        let covered = found_before(comment.covers.start)..found_before(comment.covers.end);
        for rule in rules.into_iter().filter(|rule| config.settings.is_enabled(rule)) {
            let mut used = false;
            for index in covered.clone().filter(|&index| found[index].finding.rule.id == rule.id())
            {
                hidden[index] = true;
                used = true;
            }
            if !used {
                unused.push(note(format!("unused: there is no `{}` finding here", rule.id())));
            }
        }
    }
    for (Placed { finding, .. }, hidden) in found.into_iter().zip(hidden) {
        result.summary.suppressed += usize::from(hidden);
        if hidden { &mut result.suppressed } else { &mut result.findings }.push(finding);
    }
    unused
}

fn placed(flaw: &Graded<'_>, places: &FxHashMap<Site, Place>) -> Placed {
    let place = &places[&flaw.site];
    let fingerprint = Fingerprint::new(flaw.rule.id(), place.id);
    let flows: Vec<Flow> = flaw
        .flows
        .iter()
        .map(|&(flow, confidence)| Flow {
            id: FlowId::new(fingerprint, places[&flow.steps[0].site].id),
            input: input_kind(flow.source),
            is_route: flow.is_route,
            confidence,
            steps: flow.steps.iter().map(|each| step(each, places)).collect(),
        })
        .collect();
    let finding = Finding {
        rule: flaw.rule.info.clone(),
        severity: flaw.rule.info.severity,
        confidence: flaw.confidence,
        message: flaw.rule.message(flows.first().map(|flow| flow.input))
            + &flaw.detail.map(|detail| format!(" {detail}")).unwrap_or_default(),
        location: place.location.clone(),
        symbol: place.symbol.clone(),
        flows,
        fingerprint,
        line_hash: place.line_hash,
        also_reported_by: Vec::new(),
        dependency: None,
    };
    Placed { span: flaw.site.span.range(), finding }
}

pub(crate) fn step(step: &sluice_flow::Step, places: &FxHashMap<Site, Place>) -> Step {
    let kind = match step.kind {
        sluice_flow::StepKind::Source => StepKind::Source,
        sluice_flow::StepKind::Built => StepKind::Built,
        sluice_flow::StepKind::Derived => StepKind::Derived,
        sluice_flow::StepKind::Checked => StepKind::Checked,
        sluice_flow::StepKind::Used => StepKind::Used,
        sluice_flow::StepKind::Stored => StepKind::Stored,
        sluice_flow::StepKind::Passed => StepKind::Passed,
        sluice_flow::StepKind::Returned => StepKind::Returned,
        sluice_flow::StepKind::Sink => StepKind::Sink,
    };
    Step { kind, location: places[&step.site].location.clone() }
}
