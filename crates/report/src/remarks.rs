//! What every format says in words of a finding's grade, sources, scanners and package.

use sluice_finding::{Dependency, Finding, Flow, Imported, Introduction, ScanResult, Step};

use crate::{change, triage};

/// How many of a finding's sources are named where there is no room for a trace.
const MAX_SOURCES: usize = 4;

pub fn grade(Finding { rule, severity, confidence, .. }: &Finding) -> String {
    let cwes: String = rule.cwes.iter().map(|cwe| format!("{cwe}, ")).collect();
    format!("{cwes}{severity} severity, {confidence} confidence")
}

/// Where its input comes from, and then [`all`] the rest.
pub(crate) fn in_sentences(finding: &Finding, result: &ScanResult) -> impl Iterator<Item = String> {
    let flows = finding.flows.iter().take(MAX_SOURCES);
    let sources = flows.map(|flow| format!("from {} at {}", flow.input.noun(), flow.source()));
    sources.chain(all(finding, result)).map(|remark| sentence(&remark))
}

/// What happens at a step, and whether a reviewed change wrote it.
pub(crate) fn step(flow: &Flow, step: &Step, introduction: Option<&Introduction>) -> String {
    let is_changed = introduction.is_some_and(|it| it.has_changed(&step.location));
    format!("{}{}", flow.describe(step), if is_changed { " (changed)" } else { "" })
}

pub fn all(finding: &Finding, result: &ScanResult) -> Vec<String> {
    let mut remarks = result.introduction(finding).map(change::remarks).unwrap_or_default();
    if let Some(dependency) = &finding.dependency {
        remarks.push(format!("published as {}", dependency.advisories.join(", ")));
        remarks.push(match &dependency.imported {
            Imported::Yes(place) => format!("the code imports it at {place}"),
            Imported::No => "the code does not import it, though another package may".to_owned(),
            Imported::Unknown(why) => format!("whether the code imports it is unknown: {why}"),
        });
    }
    if finding.rule.is_from_llm() {
        remarks.push("suspected by the LLM, and found by no rule".to_owned());
    } else if finding.rules().any(|rule| rule.is_outside()) {
        let named = |(scanner, rule)| format!("{scanner} ({rule})");
        let reporters: Vec<String> = finding.rules().map(|rule| named(rule.origin())).collect();
        remarks.push(format!("reported by {}", reporters.join(", ")));
    }
    remarks.extend(triage::remarks(finding, result));
    remarks
}

/// An outside scanner may give none.
pub fn remedy(finding: &Finding) -> Option<String> {
    if let Some(dependency) = &finding.dependency {
        return Some(upgrade(dependency));
    }
    let advice = finding.rules().map(|rule| &rule.remedy).find(|remedy| !remedy.is_empty());
    let link = || finding.rules().find_map(|rule| Some(format!("See {}", rule.url.as_ref()?)));
    advice.cloned().or_else(link)
}

pub(crate) fn upgrade(Dependency { name, fixed, .. }: &Dependency) -> String {
    match fixed {
        Some(version) => format!("Upgrade {name} to {version} or later."),
        None => format!("The report names no version of {name} that is fixed."),
    }
}

pub fn sentence(remark: &str) -> String {
    let (first, rest) = remark.split_at(remark.ceil_char_boundary(1));
    format!("{}{}.", first.to_uppercase(), rest.trim_end_matches('.'))
}
