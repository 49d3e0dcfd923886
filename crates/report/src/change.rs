//! What every format says in words of a reviewed change.

use sluice_finding::{ChangeSummary, Comparison, Edit, Introduction, ScanResult, counted};

use crate::notices::Statement;

/// How many places one remark names.
const MAX_PLACES: usize = 5;
const COMMIT_DIGITS: usize = 10;

/// Empty for a scan.
pub(crate) fn statements(result: &ScanResult) -> Vec<Statement> {
    let Some(change) = &result.change else { return Vec::new() };
    let named = Statement::name;
    let fixed = change.fixed.iter().map(|it| ("fixed", format!("{} of the base", named(it))));
    let suppressions = change.added_suppressions.iter().map(|note| {
        ("suppression added", format!("{}:{}: {}", note.path, note.line.unwrap_or(1), note.reason))
    });
    let settings = change.changed_settings.iter().map(|path| {
        ("settings changed", format!("{path}; this review went by the base's settings"))
    });
    let unrelated = change
        .unrelated
        .iter()
        .map(|it| ("far from the change", format!("{}, which a scan now reports", named(it))));
    let all = suppressions.chain(settings).chain(fixed).chain(unrelated);
    all.map(|(kind, text)| Statement { kind, text }).collect()
}

/// A sentence for each thing that there was no time for.
pub(crate) fn unfinished(result: &ScanResult) -> impl Iterator<Item = String> {
    let all = result.change.iter().flat_map(|change| &change.unfinished);
    all.map(|what| format!("not analysed before the deadline: {what}"))
}

/// How the change brought a finding about.
pub(crate) fn remarks(introduction: &Introduction) -> Vec<String> {
    let Introduction { is_new_source, removed_checks, changed_lines, nearby_edits, commit } =
        introduction;
    let mut remarks = Vec::new();
    if *is_new_source {
        remarks.push("the sink was flawed before, and this source is new".to_owned());
    }
    if !removed_checks.is_empty() {
        let places = places(removed_checks);
        remarks
            .push(format!("this flow was reported before, and has now lost a check; see {places}"));
    }
    if let Some(commit) = commit {
        remarks.push(format!(
            "commit {} added it; it is gone since, but whoever has that commit can read it",
            short(commit)
        ));
    } else if !changed_lines.is_empty() {
        remarks.push(format!("changed lines on the trace: {}", places(changed_lines)));
    } else if nearby_edits.is_empty() {
        remarks.extend(
            removed_checks.is_empty().then(|| "no line on the trace has changed".to_owned()),
        );
    } else {
        remarks.push(format!("no line on the trace has changed; see {}", places(nearby_edits)));
    }
    remarks
}

fn places(edits: &[Edit]) -> String {
    let place = |Edit { path, line, is_removal }: &Edit| {
        format!("{}{path}:{line}", if *is_removal { "what was removed at " } else { "" })
    };
    let mut places: Vec<String> = edits.iter().take(MAX_PLACES).map(place).collect();
    if edits.len() > MAX_PLACES {
        places.push(format!("and {} more", edits.len() - MAX_PLACES));
    }
    places.join(", ")
}

/// The first parts of the summary. An unfinished review never opens as a clean one does.
pub(crate) fn headline(change: &ChangeSummary, findings: usize) -> Vec<String> {
    let compared =
        |Comparison { base, head }: &Comparison| format!("{} to {}", short(base), short(head));
    let compared = match &change.comparisons[..] {
        [] => "nothing to review".to_owned(),
        [one] => compared(one),
        several => counted(several.len(), "ref"),
    };
    let files = counted(change.changed_files, "changed file");
    let mut parts = vec![match (findings, change.unfinished.is_empty()) {
        (0, true) => format!("No new findings in {files} ({compared})"),
        (_, true) => format!("{} in {files} ({compared})", counted(findings, "new finding")),
        (_, false) => {
            format!(
                "Incomplete: out of time, with {} so far ({compared})",
                counted(findings, "new finding")
            )
        }
    }];
    parts.extend((!change.fixed.is_empty()).then(|| format!("{} fixed", change.fixed.len())));
    let suppressions = change.added_suppressions.len();
    parts.extend(
        (suppressions > 0).then(|| format!("{} added", counted(suppressions, "suppression"))),
    );
    parts
}

fn short(name: &str) -> &str {
    let is_id = name.len() > COMMIT_DIGITS && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_id { &name[..COMMIT_DIGITS] } else { name }
}
