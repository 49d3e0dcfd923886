//! Scanners' words and scores for how bad and how sure a finding is.

use serde_json::Value;
use sluice_finding::{Confidence, Severity};

/// By the first of these fields that holds a score or a known word; or else medium.
pub(super) fn first_severity(fields: &[&Value]) -> Severity {
    let stated = |field: &&Value| match field.as_f64() {
        Some(score) => severity_of_score(score),
        None => severity(field.as_str()?),
    };
    fields.iter().find_map(stated).unwrap_or(Severity::Medium)
}

/// On the CVSS scale.
pub(super) fn severity_of_score(score: f64) -> Option<Severity> {
    match score {
        9.0.. => Some(Severity::Critical),
        7.0.. => Some(Severity::High),
        4.0.. => Some(Severity::Medium),
        0.0.. => Some(Severity::Low),
        _ => None,
    }
}

/// A word or a score.
pub(super) fn severity(word: &str) -> Option<Severity> {
    match &*word.trim().to_ascii_lowercase() {
        "critical" => Some(Severity::Critical),
        "high" | "error" => Some(Severity::High),
        "medium" | "moderate" | "warning" => Some(Severity::Medium),
        "low" | "note" | "info" | "none" | "inventory" | "experiment" => Some(Severity::Low),
        other => severity_of_score(other.parse().ok()?),
    }
}

pub(super) fn confidence(word: &str) -> Option<Confidence> {
    match &*word.trim().to_ascii_lowercase() {
        "very-high" => Some(Confidence::High),
        other => other.parse().ok(),
    }
}
