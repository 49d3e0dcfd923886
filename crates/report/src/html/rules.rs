//! The rules that a page's findings break, each described once.

use maud::{Markup, html};
use sluice_finding::{Finding, RuleInfo};

use super::page::{link, prose};

/// Sorted by id. A page refers to each by its number, since an outside scanner's id may be any text.
pub(super) struct Rules<'a>(Vec<&'a RuleInfo>);

impl<'a> Rules<'a> {
    pub fn of(findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut rules: Vec<&RuleInfo> = findings.map(|it| &*it.rule).collect();
        rules.sort_by_key(|rule| &rule.id);
        rules.dedup_by_key(|rule| &rule.id);
        Self(rules)
    }

    pub fn number(&self, finding: &Finding) -> usize {
        self.0.partition_point(|rule| rule.id < finding.rule.id)
    }

    pub fn name(&self, number: usize) -> String {
        let RuleInfo { id, cwes, .. } = self.0[number];
        cwes.iter().fold(id.clone(), |name, cwe| format!("{name}, {cwe}"))
    }

    pub fn descriptions(&self) -> Markup {
        html! {
            @for (number, rule) in self.0.iter().enumerate() {
                h3 id={ "rule-" (number) } { (prose(&rule.title)) }
                p.soft {
                    (link(rule.url.as_deref().unwrap_or_default(), &rule.id))
                    @for cwe in &rule.cwes { ", " (link(&cwe.url(), &cwe.to_string())) }
                }
                @for paragraph in rule.description.split("\n\n") {
                    p { (prose(&Vec::from_iter(paragraph.split_whitespace()).join(" "))) }
                }
            }
        }
    }
}
