//! What a review adds to the JSON report. SARIF holds the same in its properties.

use serde_json::{Value, json};
use sluice_finding::{ChangeSummary, Comparison, Edit, Finding, Introduction, Note};

pub(crate) fn summary(change: &ChangeSummary) -> Value {
    let compared = |Comparison { base, head }: &Comparison| json!({ "base": base, "head": head });
    let named = |finding: &Finding| {
        json!({
            "rule": finding.rule.id,
            "path": finding.location.path.to_string(),
            "line": finding.location.start.line,
            "fingerprint": finding.fingerprint.to_string(),
        })
    };
    let suppression = |note: &Note| json!({ "path": note.path.to_string(), "line": note.line, "text": note.reason });
    json!({
        "compared": Vec::from_iter(change.comparisons.iter().map(compared)),
        "changed_files": change.changed_files,
        "fixed": Vec::from_iter(change.fixed.iter().map(named)),
        "unrelated": Vec::from_iter(change.unrelated.iter().map(named)),
        "added_suppressions": Vec::from_iter(change.added_suppressions.iter().map(suppression)),
        "changed_settings": Vec::from_iter(change.changed_settings.iter().map(ToString::to_string)),
        "not_analysed": change.unfinished,
    })
}

pub(crate) fn introduction(introduction: &Introduction) -> Value {
    let edit = |Edit { path, line, is_removal }: &Edit| json!({ "path": path.to_string(), "line": line, "removed": is_removal });
    json!({
        "new_source": introduction.is_new_source,
        "removed_checks": Vec::from_iter(introduction.removed_checks.iter().map(edit)),
        "changed_lines": Vec::from_iter(introduction.changed_lines.iter().map(edit)),
        "nearby_edits": Vec::from_iter(introduction.nearby_edits.iter().map(edit)),
        "commit": introduction.commit,
    })
}
