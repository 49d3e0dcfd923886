//! The `hunt` of the JSON report. It holds all that a filter looks at, so that other filters can
//! be tried on it with no model.

use serde_json::{Value, json};
use sluice_finding::{Exploration, Family, Hunt, Sorting, Suspicion, Tie};

use super::triage::evidence;

pub(crate) fn summary(hunt: &Hunt) -> Value {
    json!({
        "failures": hunt.failures,
        "left_out": hunt.left_out,
        "explorations": Value::from_iter(hunt.explorations.iter().map(exploration)),
        "suspicions": Value::from_iter(hunt.suspicions.iter().map(suspicion)),
    })
}

fn exploration(Exploration { path, lines, control, steps, failure }: &Exploration) -> Value {
    json!({
        "path": path.to_string(),
        "line": lines.start(),
        "end_line": lines.end(),
        "control": control,
        "steps": steps,
        "failure": failure,
    })
}

fn suspicion(it: &Suspicion) -> Value {
    let dropped = it.outcome.as_ref().err();
    json!({
        "path": it.path.to_string(),
        "line": it.line,
        "symbol": it.symbol,
        "title": it.title,
        "rationale": it.rationale,
        "kind": it.kind,
        "evidence": it.evidence.as_ref().map(evidence),
        "distance": it.distance,
        "tie": it.tie.as_ref().map(tie),
        "sorting": it.sorting.as_ref().map(sorting),
        "fingerprint": it.outcome.as_ref().ok().map(ToString::to_string),
        "dropped": dropped.map(|why| why.name()),
        "detail": dropped.and_then(|why| why.detail()),
    })
}

fn tie(tie: &Tie) -> Value {
    let (kind, calls) = match tie {
        Tie::Near(_) => ("near", None),
        Tie::SameFunction(_) => ("same-function", None),
        Tie::Calls(_, functions) => ("call-path", Some(functions)),
        Tie::Scanned => ("scanned", None),
    };
    let edit = tie.edit().map(|it| json!({ "path": it.path.to_string(), "line": it.line }));
    json!({ "kind": kind, "edit": edit, "functions": calls })
}

fn sorting(it: &Sorting) -> Value {
    json!({
        "verdict": it.verdict,
        "family": it.family.map_or(Family::UNKNOWN, Family::name),
        "confidence": it.confidence,
        "reason": it.reason,
        "evidence": it.evidence.as_ref().map(evidence),
    })
}
