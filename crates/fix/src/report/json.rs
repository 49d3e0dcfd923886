//! Version 1 of the JSON form.

use std::io::{self, Write};

use serde_json::{Value, json};
use sluice_finding::Finding;
use sluice_llm::Client;

use super::Delivery;
use crate::outcome::{Effort, Fix, Outcome, Quality, Status};

const VERSION: u32 = 1;

pub fn write(
    outcome: &Outcome,
    delivery: &Delivery,
    client: Option<&Client>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let Effort { rescans, rescan_time, commands, command_time } = outcome.effort;
    let unfixed = outcome
        .unfixed
        .iter()
        .map(|(it, reason)| json!({ "finding": finding(it), "reason": reason }));
    let document = json!({
        "version": VERSION,
        "fixes": Value::from_iter(outcome.fixes.iter().map(fix)),
        "also_fixed": Value::from_iter(outcome.also_fixed.iter().map(finding)),
        "unfixed": Value::from_iter(unfixed),
        "diff": outcome.diff,
        "applied": matches!(delivery, Delivery::Applied),
        "draft": if let Delivery::Draft(draft) = delivery { json!(draft) } else { Value::Null },
        "llm": client.map(|client| {
            let usage = client.usage();
            json!({
                "model": client.model(),
                "requests": usage.requests,
                "input_tokens": usage.input_tokens,
                "output_tokens": usage.output_tokens,
            })
        }),
        "summary": {
            "ready": outcome.ready().count(),
            "left": outcome.left(),
            "rescans": rescans,
            "rescan_seconds": rescan_time.as_secs_f64(),
            "commands": commands,
            "command_seconds": command_time.as_secs_f64(),
        },
    });
    sluice_report::write_json(&document, out)
}

fn fix(fix: &Fix) -> Value {
    let Fix { evidence, .. } = fix;
    let gates = evidence.gates().map(|(gate, check)| {
        let result = word(check.result.name());
        (gate.name(), json!({ "result": result, "detail": check.detail, "output": check.output }))
    });
    json!({
        "finding": finding(&fix.finding),
        "author": fix.author.name(),
        "title": fix.title,
        "notes": fix.notes,
        "diff": fix.diff,
        "status": word(evidence.status.name()),
        "reason": (evidence.status != Status::Ready).then_some(&evidence.reason),
        "gates": Value::from_iter(gates),
        "quality": evidence.quality.as_ref().map(quality),
        "alongside": evidence.alongside,
        "revisions": fix.revisions,
    })
}

fn quality(quality: &Quality) -> Value {
    let deductions =
        quality.deductions.iter().map(|(points, why)| json!({ "points": points, "reason": why }));
    json!({ "score": quality.score(), "deductions": Value::from_iter(deductions), "coverage": quality.coverage })
}

fn finding(finding: &Finding) -> Value {
    let Finding { rule, location, .. } = finding;
    json!({
        "rule": rule.id,
        "fingerprint": finding.fingerprint.to_string(),
        "severity": finding.severity.name(),
        "message": finding.message,
        "location": { "path": location.path.to_string(), "line": location.start.line, "column": location.start.column },
    })
}

fn word(name: &str) -> String {
    name.replace(' ', "-")
}
