//! Judgements and a model's usage, as the JSON report and SARIF's properties both give them.

use serde_json::{Value, json};
use sluice_finding::{Evidence, Finding, Judgement, LlmUsage, Outcome, ScanResult};

pub(crate) fn judgement(finding: &Finding, result: &ScanResult) -> Option<Value> {
    result.judgement(finding).map(described)
}

pub(crate) fn described(judgement: &Judgement) -> Value {
    let mut value = match judgement {
        Judgement::Person { reason, .. } => json!({ "by": "person", "reason": reason }),
        Judgement::Unjudged(why) => json!({ "reason": why }),
        Judgement::Model { opinion, .. } => {
            let mut value = evidence(&opinion.evidence);
            value["by"] = "llm".into();
            value["verdict"] = json!(opinion.stance);
            value["confidence"] = opinion.confidence.into();
            value["reachable"] = opinion.is_reachable.into();
            value["sanitized"] = opinion.is_sanitized.into();
            value["reason"] = opinion.reason.as_str().into();
            value["more_quotes"] = opinion.more_evidence.iter().map(evidence).collect();
            value["cached"] = opinion.is_cached.into();
            value
        }
    };
    value["outcome"] = judgement.outcome().name().into();
    value
}

pub(crate) fn evidence(Evidence { path, line, last_line, quote }: &Evidence) -> Value {
    json!({ "quote": quote, "path": path.to_string(), "line": line, "end_line": last_line })
}

/// How many findings had each outcome, if anyone was asked or has spoken.
pub(crate) fn totals(result: &ScanResult) -> Option<Value> {
    let count = |outcome: Outcome| (outcome.name(), result.triage.count(outcome));
    (!result.triage.judgements.is_empty() || result.llm.is_some())
        .then(|| Value::from_iter(Outcome::ALL.map(count)))
}

pub(crate) fn usage(usage: &LlmUsage) -> Value {
    json!({
        "model": usage.model,
        "requests": usage.requests,
        "input_tokens": usage.input_tokens,
        "output_tokens": usage.output_tokens,
        "seconds": usage.time.as_millis() as f64 / 1000.0,
    })
}
