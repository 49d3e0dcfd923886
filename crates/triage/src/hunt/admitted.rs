//! The last tests of a suspicion, and the finding that it then becomes.

use std::sync::Arc;

use sluice_finding::{
    Confidence, Dropped, Evidence, Family, Finding, Fingerprint, Introduction, LineIndex,
    NormalisedText, PlaceName, RuleInfo, ScanResult, Soundness, Suspicion, Tie,
};
use sluice_ir::FunctionKind;
use sluice_scan::{Config, Exemption};

use super::Hunter;
use super::families::FAMILIES;
use crate::Index;

/// A finding of the same family on lines this near is the same flaw.
const SAME_LINES: u32 = 2;

impl Hunter<'_> {
    pub(super) fn admit(&self, suspicion: &mut Suspicion, result: &mut ScanResult) {
        if suspicion.outcome != Err(Dropped::Unsure) {
            return;
        }
        suspicion.outcome = self.finding(suspicion, result).map(|finding| {
            let fingerprint = finding.fingerprint;
            if let Some(change) = &mut result.change {
                change.introductions.insert(fingerprint, introduction(suspicion));
            }
            result.findings.push(finding);
            fingerprint
        });
    }

    fn finding(&self, suspicion: &Suspicion, result: &ScanResult) -> Result<Finding, Dropped> {
        let (Some(sorting), Some(evidence)) = (&suspicion.sorting, &suspicion.evidence) else {
            return Err(Dropped::Unsure);
        };
        match sorting.verdict {
            Soundness::Vulnerable => {}
            Soundness::NotVulnerable => return Err(Dropped::NotVulnerable),
            Soundness::Unsure => return Err(Dropped::Unsure),
        }
        let description = FAMILIES
            .iter()
            .find(|it| Some(it.family) == sorting.family)
            .ok_or(Dropped::NoFamily)?;
        let rule = Arc::new(description.rule());
        if sorting.confidence < self.options.threshold
            || rule.precision < self.config.settings.min_confidence
        {
            return Err(Dropped::LowConfidence);
        }
        if let Some(same) = self.same_flaw(evidence, description.family, result) {
            return Err(if same.rule.is_from_llm() { Dropped::Repeated } else { Dropped::Known });
        }
        let is_named = |it: &Exemption| {
            it.outside_rules.contains(&rule.id)
                || it.cwes.iter().any(|cwe| cwe.family() == Some(description.family))
        };
        if self.index.is_exempt(evidence, self.config, is_named) {
            return Err(Dropped::Suppressed);
        }
        let said = [&sorting.reason, &suspicion.rationale, &suspicion.title];
        let said = said.into_iter().find(|it| !it.is_empty());
        let said = said.map_or(description.meaning, |it| it.trim_end_matches('.'));
        let message = format!("{}: {said}", rule.title);
        self.index
            .suspected(evidence, &suspicion.symbol, rule, message)
            .map_err(Dropped::Ungrounded)
    }

    /// Whatever became of it: a finding that is old, accepted or dismissed must not come back.
    fn same_flaw<'f>(
        &'f self,
        at: &Evidence,
        family: Family,
        result: &'f ScanResult,
    ) -> Option<&'f Finding> {
        let scanned = self.index.result();
        let lists = [
            &result.findings,
            &result.triage.dismissed,
            &result.suppressed,
            &scanned.findings,
            &scanned.suppressed,
        ];
        let lines = at.line.saturating_sub(SAME_LINES)..=at.last_line + SAME_LINES;
        lists.into_iter().flatten().find(|finding| {
            let sinks = finding.flows.iter().filter_map(|it| Some(&it.steps.last()?.location));
            let mut places = sinks.chain([&finding.location]);
            finding.rules().flat_map(|rule| &rule.cwes).any(|cwe| cwe.family() == Some(family))
                && places.any(|it| it.path == at.path && lines.contains(&it.start.line))
        })
    }
}

impl Index {
    /// A model's finding on the lines of its evidence, or why those cannot be read.
    pub(super) fn suspected(
        &self,
        evidence: &Evidence,
        symbol: &str,
        rule: Arc<RuleInfo>,
        message: String,
    ) -> Result<Finding, String> {
        let document = self.document(&evidence.path)?;
        let bytes = document.code_start(evidence.line)..document.line(evidence.last_line).end;
        let text = NormalisedText::new(&document.text, []);
        let expression = text.expression(bytes.clone());
        let ordinal = text.occurrences(expression, 0..bytes.start);
        let place = PlaceName { path: evidence.path.as_bytes(), symbol, expression, ordinal }.id();
        Ok(Finding {
            severity: rule.severity,
            confidence: Confidence::Medium,
            message,
            location: LineIndex::new(&document.text).location(evidence.path.clone(), bytes),
            symbol: symbol.into(),
            flows: Vec::new(),
            fingerprint: Fingerprint::new(&rule.id, place),
            line_hash: None,
            also_reported_by: Vec::new(),
            dependency: None,
            rule,
        })
    }

    /// Whether an inline suppression of those that `is_named` accepts covers the evidence.
    pub(super) fn is_exempt(
        &self,
        evidence: &Evidence,
        config: &Config,
        is_named: impl Fn(&Exemption) -> bool,
    ) -> bool {
        let Ok(document) = self.document(&evidence.path) else { return false };
        let tops = self
            .functions_in(&document.path)
            .filter(|&it| self.code(it).kind == FunctionKind::TopLevel);
        tops.flat_map(|top| Exemption::all(&document.text, self.module(top), config))
            .any(|it| is_named(&it) && it.covers.contains(&document.code_start(evidence.line)))
    }
}

fn introduction(Suspicion { tie, line, .. }: &Suspicion) -> Introduction {
    let edits = Vec::from_iter(tie.as_ref().and_then(Tie::edit).cloned());
    match tie {
        Some(Tie::Near(edit)) if edit.line == *line && !edit.is_removal => {
            Introduction { changed_lines: edits, ..Introduction::default() }
        }
        _ => Introduction { nearby_edits: edits, ..Introduction::default() },
    }
}
