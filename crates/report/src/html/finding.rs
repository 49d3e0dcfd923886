//! One finding: its place, its traces on the code, and its remedy.

use maud::{Markup, html};
use sluice_finding::{ControlRef, Finding, Flow, Introduction, Location, ScanResult, StepKind};

use super::code;
use super::page::prose;
use crate::{counted, printable, remarks};

/// How many of a finding's sources have a trace. A much-used sink may have thousands.
const MAX_TRACES: usize = 10;

/// `rule` is the number of the finding's rule in the page's list of them.
pub(super) fn card(finding: &Finding, rule: usize, is_open: bool, result: &ScanResult) -> Markup {
    let Finding { location: place, severity, fingerprint, symbol, flows, .. } = finding;
    let introduction = result.introduction(finding);
    let controls = result.control_refs(finding);
    let is_traced = flows.first().is_some_and(|it| it.steps.iter().any(|it| it.location == *place));
    html! {
        details class={ "finding " (severity) } id=(fingerprint) data-rule=(rule) open[is_open] {
            summary {
                span.badge { (severity) } " "
                strong { (prose(&finding.message)) } " "
                code.place { (printable(&place.to_string())) }
            }
            p.soft {
                a href={ "#rule-" (rule) } { (printable(&finding.rule.id)) }
                ": " (remarks::grade(finding))
                @if !symbol.is_empty() { ", in " code { (printable(symbol)) } }
            }
            @if !is_traced && !place.excerpt.text.is_empty() {
                div.trace { (file(place)) div.step.sink { (quoted(place)) } }
            }
            @for (index, flow) in flows.iter().take(MAX_TRACES).enumerate() {
                @if index == 0 { (trace(flow, introduction)) } @else {
                    details.other {
                        summary {
                            "Also from " (flow.input.noun()) " at "
                            code { (printable(&flow.source().to_string())) }
                        }
                        (trace(flow, introduction))
                    }
                }
            }
            @if flows.len() > MAX_TRACES {
                p {
                    "And from " (counted(flows.len() - MAX_TRACES, "other source")) "; "
                    code { "--format json" } " has all."
                }
            }
            @for remark in remarks::all(finding, result) { p { (prose(&remarks::sentence(&remark))) } }
            @if let Some(remedy) = remarks::remedy(finding) { p { b { "Remedy." } " " (prose(&remedy)) } }
            @if let Some(fix) = result.suggestions.get(fingerprint) {
                p { b { "With " code { "sluice fix" } "." } " " (prose(&fix.description)) }
            }
            p.references {
                span { "Fingerprint " a href={ "#" (fingerprint) } { (fingerprint) } }
                @for framework in controls.chunk_by(|a, b| a.control.framework == b.control.framework) {
                    " " (bearing(framework))
                }
            }
        }
    }
}

/// The controls of one framework that a finding bears on.
fn bearing(references: &[ControlRef]) -> Markup {
    html! {
        span {
            (printable(&references[0].control.framework)) ":"
            @for ControlRef { control, .. } in references {
                " " abbr title=(printable(&control.title)) { (printable(&control.id)) }
            }
        }
    }
}

fn trace(flow: &Flow, introduction: Option<&Introduction>) -> Markup {
    html! {
        div.trace {
            @for (index, step) in flow.steps.iter().enumerate() {
                @let location = &step.location;
                @if index == 0 || flow.steps[index - 1].location.path != location.path { (file(location)) }
                div.step
                    .source[step.kind == StepKind::Source]
                    .sink[step.kind == StepKind::Sink]
                    .changed[introduction.is_some_and(|it| it.has_changed(location))]
                {
                    (quoted(location))
                    span.label { (index + 1) ". " (remarks::step(flow, step, introduction)) }
                }
            }
        }
    }
}

fn file(location: &Location) -> Markup {
    html! { div.file { (printable(&location.path.to_string())) } }
}

fn quoted(location: &Location) -> Markup {
    html! { span.at { (location.start.line) } (code::line(location)) }
}
