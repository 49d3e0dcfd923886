//! Gives each finding its references to controls.

use std::collections::BTreeMap;
use std::sync::Arc;

use sluice_finding::{
    ControlInfo, ControlRef, Finding, Framework, LLM_SCANNER, RuleInfo, ScanResult,
};

use crate::repository::Check;
use crate::{Entry, Table, Tool};

/// A finding that has its references already keeps them, with their judgements.
pub fn refer(result: &mut ScanResult, tables: &[Table]) {
    let described = |table: &Table, entry: &Entry| {
        let (id, title) = (entry.id.clone(), entry.title.clone());
        Arc::new(ControlInfo { framework: table.framework.clone(), id, title })
    };
    let controls: Vec<(&Entry, Arc<ControlInfo>)> = tables
        .iter()
        .flat_map(|table| table.controls.iter().map(move |it| (it, described(table, it))))
        .collect();

    // Findings are many and their rules few.
    let mut by_rules = BTreeMap::<(Tool, Vec<&str>), Vec<ControlRef>>::new();
    for finding in result.findings.iter().chain(&result.triage.dismissed) {
        let key = (Tool::of(finding), finding.rules().map(|rule| &*rule.id).collect());
        let own = by_rules.entry(key).or_insert_with(|| {
            let bound = controls.iter().filter(|(entry, _)| entry.takes(finding));
            bound.map(|(_, it)| ControlRef { control: it.clone(), judgement: None }).collect()
        });
        result.controls.refs.entry(finding.fingerprint).or_insert_with(|| own.clone());
    }
    let framework = |Table { framework, title, edition, .. }: &Table| Framework {
        name: framework.clone(),
        title: title.clone(),
        edition: edition.clone(),
    };
    result.controls.frameworks = tables.iter().map(framework).collect();
}

impl Entry {
    /// Whether a finding bears on it, by any of the rules that report it.
    pub fn takes(&self, finding: &Finding) -> bool {
        let tool = Tool::of(finding);
        finding.rule.origin() == (LLM_SCANNER, &self.id)
            || finding.rules().any(|rule| self.binds(tool, rule))
    }
}

impl Tool {
    pub fn of(finding: &Finding) -> Self {
        if finding.dependency.is_some() { Self::Deps } else { Self::of_rule(&finding.rule) }
    }

    pub(crate) fn of_rule(rule: &RuleInfo) -> Self {
        let of_code = if rule.is_about_secrets() { Self::Secrets } else { Self::Sast };
        Check::of(rule).map_or(of_code, Check::tool)
    }
}
