//! What every format says in words of people's and models' judgements.

use sluice_finding::{
    Evidence, Finding, Judgement, LlmUsage, Opinion, Outcome, ScanResult, counted,
};

use crate::notices::Statement;
use crate::{hunt, tally};

/// How many different reasons for leaving findings unjudged are given.
const MAX_WARNINGS: usize = 10;

/// One for each dismissed finding.
pub(crate) fn statements(result: &ScanResult) -> impl Iterator<Item = Statement> {
    result.triage.dismissed.iter().map(|finding| {
        let why = result.judgement(finding).map(grounds).unwrap_or_default();
        Statement { kind: "dismissed", text: format!("{}, {why}", Statement::name(finding)) }
    })
}

/// A sentence for each reason why findings are unjudged, the commonest first.
pub fn unjudged_warnings(result: &ScanResult) -> Vec<String> {
    let mut counts = tally(result.triage.judgements.values().filter_map(|it| match it {
        Judgement::Unjudged(why) => Some(why.as_str()),
        _ => None,
    }));
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let rest: usize = counts.drain(counts.len().min(MAX_WARNINGS)..).map(|it| it.1).sum();
    counts.extend((rest > 0).then_some(("other reasons, which each finding gives", rest)));
    let warning =
        |(why, count)| format!("{} left open, unjudged: {why}", counted(count, "finding"));
    counts.into_iter().map(warning).collect()
}

pub(crate) fn remarks(finding: &Finding, result: &ScanResult) -> impl Iterator<Item = String> {
    let judged = result.judgement(finding).map(judged);
    result.triage.outdated.get(&finding.fingerprint).cloned().into_iter().chain(judged)
}

/// The outcome, and its [`grounds`].
pub fn judged(judgement: &Judgement) -> String {
    match judgement {
        Judgement::Unjudged(why) => format!("unjudged: {why}"),
        _ => format!("{} {}", judgement.outcome().name(), grounds(judgement)),
    }
}

/// Who judged, and on what.
pub fn grounds(judgement: &Judgement) -> String {
    match judgement {
        Judgement::Person { reason, .. } => format!("by a person: {reason}"),
        Judgement::Unjudged(why) => why.clone(),
        Judgement::Model { opinion, .. } => {
            let Opinion { confidence, reason, evidence, more_evidence, .. } = opinion;
            let quoted = |it: &Evidence| {
                let lines: Vec<&str> = it.quote.lines().map(str::trim).collect();
                format!("`{}` at {it}", lines.join(" "))
            };
            let quotes: Vec<_> = [evidence].into_iter().chain(more_evidence).map(quoted).collect();
            let quotes = quotes.join(" and ");
            format!("by the LLM with confidence {confidence}, quoting {quotes}: {reason}")
        }
    }
}

/// Parts of the summary.
pub(crate) fn totals(result: &ScanResult) -> impl Iterator<Item = String> {
    let counts = Outcome::ALL.into_iter().map(|outcome| (result.triage.count(outcome), outcome));
    let counts = counts.filter(|it| it.0 > 0).map(|(count, it)| format!("{count} {}", it.name()));
    counts.chain(result.hunt.as_ref().map(hunt::total)).chain(result.llm.as_ref().map(usage))
}

pub fn usage(LlmUsage { model, requests, input_tokens, output_tokens, time }: &LlmUsage) -> String {
    format!(
        "{} to {model}, with {input_tokens} tokens in and {output_tokens} out, in {:.1} s",
        counted(*requests as usize, "request"),
        time.as_secs_f64(),
    )
}
