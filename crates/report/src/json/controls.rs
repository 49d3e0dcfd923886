//! A finding's controls, as the JSON report and SARIF both give them.

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};
use sluice_finding::{ControlInfo, ControlRef, Finding, Framework, Outcome, ScanResult};

use super::triage;

#[derive(Serialize)]
pub(crate) struct Reference<'a> {
    framework: &'a str,
    id: &'a str,
    confirmed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    triage: Option<Value>,
}

impl<'a> Reference<'a> {
    pub(crate) fn all(finding: &Finding, result: &'a ScanResult) -> Vec<Self> {
        let new = |reference: &'a ControlRef| Self {
            framework: &reference.control.framework,
            id: &reference.control.id,
            confirmed: (result.judgement_under(finding, reference))
                .is_some_and(|it| it.outcome() == Outcome::Confirmed),
            triage: reference.judgement.as_ref().map(triage::described),
        };
        result.control_refs(finding).iter().map(new).collect()
    }
}

/// SARIF's `taxonomies`: each framework, with those of its controls that a finding refers to.
pub(crate) fn taxonomies(result: &ScanResult) -> Vec<Value> {
    let used: BTreeSet<&ControlInfo> =
        result.controls.refs.values().flatten().map(|it| &*it.control).collect();
    let taxonomy = |Framework { name, title, edition }: &Framework| {
        let own = used.iter().filter(|it| it.framework == *name);
        let taxa = own.map(|it| json!({ "id": it.id, "shortDescription": { "text": it.title } }));
        json!({
            "name": name,
            "fullName": title,
            "version": edition,
            "isComprehensive": false,
            "taxa": Value::from_iter(taxa),
        })
    };
    result.controls.frameworks.iter().filter(|_| !used.is_empty()).map(taxonomy).collect()
}

/// A SARIF result's `taxa`, which point into [`taxonomies`].
pub(crate) fn taxa(finding: &Finding, result: &ScanResult) -> Vec<Value> {
    let taxon = |ControlRef { control, .. }: &ControlRef| {
        let index = result.controls.frameworks.iter().position(|it| it.name == control.framework);
        json!({ "id": control.id, "toolComponent": { "name": control.framework, "index": index } })
    };
    result.control_refs(finding).iter().map(taxon).collect()
}
