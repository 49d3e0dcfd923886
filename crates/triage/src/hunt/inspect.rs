//! Reads code against a control that no rule checks.
//!
//! The functions that share most words with the control are each put to the judge as if they were
//! a finding, so a breach is believed only on a quote from the function itself.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use sluice_finding::{
    Confidence, Dropped, Evidence, Exploration, Finding, Hunt, Judgement, Opinion, Outcome,
    RuleInfo, ScanResult, Severity, Suspicion, Tie,
};
use sluice_llm::Client;
use sluice_scan::Config;

use super::HuntOptions;
use crate::{Control, FunctionInfo, Referee};

pub struct Requirement<'a> {
    pub control: Control<'a>,
    pub title: &'a str,
    /// Of the code that bears on it. If there are none, those of its text are taken.
    pub words: &'a str,
}

pub struct Inspector<'a> {
    pub referee: &'a Referee<'a>,
    pub client: &'a Client,
    pub config: &'a Config,
    /// Its limit counts functions for each control.
    pub options: HuntOptions,
}

impl Inspector<'_> {
    /// Adds findings and the record of the hunt to `result`. `say` is told how far it has come.
    pub fn inspect(
        &self,
        requirements: &[Requirement<'_>],
        result: &mut ScanResult,
        say: &(dyn Fn(String) + Sync),
    ) {
        let queries = Vec::from_iter(requirements.iter().map(Requirement::query));
        let found = self.referee.index.functions_about(&queries, self.options.limit);
        let mut readings = Vec::new();
        for (requirement, functions) in requirements.iter().zip(found) {
            readings.extend(
                functions.into_iter().enumerate().map(|(rank, it)| (rank, requirement, it)),
            );
        }
        // Should the budget run out, each control has had its likeliest functions read.
        readings.sort_by_key(|(rank, ..)| *rank);
        let begun = AtomicUsize::new(1);
        let judgements = self.client.map(&readings, |(_, requirement, function)| {
            let number = begun.fetch_add(1, Ordering::Relaxed);
            say(format!("Reading function {number} of {}", readings.len()));
            self.read(requirement, function)
        });

        let mut hunt = Hunt::default();
        for ((_, requirement, function), judgement) in readings.iter().zip(judgements) {
            let mut failure = None;
            match judgement {
                Judgement::Unjudged(why) => failure = Some(why),
                Judgement::Model { outcome: Outcome::Confirmed, opinion } => {
                    hunt.suspicions.push(self.suspicion(requirement, function, opinion, result));
                }
                _ => {}
            }
            let (path, lines) = (function.path.clone(), function.lines.clone());
            let control = Some(requirement.control.id.to_owned());
            hunt.explorations.push(Exploration {
                path,
                lines,
                control,
                steps: Vec::new(),
                failure,
            });
        }
        result.findings.sort_by_cached_key(Finding::place_in_report);
        result.hunt = Some(hunt);
    }

    fn read(&self, requirement: &Requirement<'_>, function: &FunctionInfo) -> Judgement {
        let FunctionInfo { path, lines, symbol, .. } = function;
        let (line, last_line) = (*lines.start(), *lines.end());
        let whole = Evidence { path: path.clone(), line, last_line, quote: String::new() };
        match self.referee.index.suspected(&whole, symbol, requirement.rule(), String::new()) {
            Ok(subject) => self.referee.judge(&subject, Some(requirement.control)),
            Err(why) => Judgement::Unjudged(why),
        }
    }

    fn suspicion(
        &self,
        requirement: &Requirement<'_>,
        function: &FunctionInfo,
        opinion: Opinion,
        result: &mut ScanResult,
    ) -> Suspicion {
        let outcome = self.finding(requirement, function, &opinion, result).map(|finding| {
            let fingerprint = finding.fingerprint;
            result.findings.push(finding);
            fingerprint
        });
        Suspicion {
            path: opinion.evidence.path.clone(),
            line: opinion.evidence.line,
            symbol: function.symbol.clone(),
            title: requirement.title.to_owned(),
            rationale: opinion.reason,
            kind: requirement.control.id.to_owned(),
            evidence: Some(opinion.evidence),
            distance: None,
            tie: Some(Tie::Scanned),
            sorting: None,
            outcome,
        }
    }

    fn finding(
        &self,
        requirement: &Requirement<'_>,
        function: &FunctionInfo,
        Opinion { confidence, reason, evidence, .. }: &Opinion,
        result: &ScanResult,
    ) -> Result<Finding, Dropped> {
        let (index, rule) = (self.referee.index, requirement.rule());
        if *confidence < self.options.threshold
            || rule.precision < self.config.settings.min_confidence
        {
            return Err(Dropped::LowConfidence);
        }
        let is_same = |it: &&Finding| {
            let refs = result.control_refs(it);
            (it.rule.id == rule.id || refs.iter().any(|it| it.control.id == requirement.control.id))
                && it.location.path == evidence.path
                && (evidence.line..=evidence.last_line).contains(&it.location.start.line)
        };
        if let Some(same) = result.findings.iter().chain(&result.triage.dismissed).find(is_same) {
            return Err(if same.rule.is_from_llm() { Dropped::Repeated } else { Dropped::Known });
        }
        if index.is_exempt(evidence, self.config, |it| it.outside_rules.contains(&rule.id)) {
            return Err(Dropped::Suppressed);
        }
        let message = match reason.trim_end_matches('.') {
            "" => rule.title.clone(),
            reason => format!("{}: {reason}", rule.title),
        };
        index.suspected(evidence, &function.symbol, rule, message).map_err(Dropped::Ungrounded)
    }
}

impl Requirement<'_> {
    fn query(&self) -> String {
        match self.words {
            "" => format!("{} {}", self.title, self.control.statement),
            words => words.to_owned(),
        }
    }

    /// It has no weakness, since the model was not asked for one.
    fn rule(&self) -> Arc<RuleInfo> {
        let Control { id, statement } = self.control;
        Arc::new(RuleInfo {
            id: self.control.rule_id(),
            title: format!("Suspected breach of {id}"),
            cwes: Vec::new(),
            severity: Severity::Medium,
            precision: Confidence::Medium,
            description: format!("A language model suspects a breach of this control: {statement}"),
            remedy: String::new(),
            url: None,
        })
    }
}
