//! The scope of an assessment, in words.

use sluice_finding::{Confidence, ControlOutcome, ScanResult, counted};
use sluice_report::wording;

use crate::scope::count_omissions;
use crate::{Assessment, Scope, Standard, TOOL, listed, quoted};

/// Each with its name. One that has nothing to say is left out.
pub(super) fn facts(assessment: &Assessment<'_>) -> Vec<(&'static str, String)> {
    let &Assessment { standard, scope, result, .. } = assessment;
    let sized = |(name, files): (&str, usize)| format!("{name} ({})", counted(files, "file"));
    let or_none = |text: String| if text.is_empty() { "none".to_owned() } else { text };
    let analysed = scope.languages.iter().map(|it| sized((it.title, it.files)));
    let finished = result.scanners.iter().filter(|run| run.failure.is_none());
    let commit = scope.commit.iter().map(|it| format!("`{it}`, with any changes on disk"));
    let facts = [
        ("Scanned", scanned(scope)),
        ("Commit", commit.collect()),
        ("Time", scope.time.strftime("%F %T UTC").to_string()),
        ("Tool", TOOL.to_owned()),
        ("Table", table(standard)),
        ("Catalog", standard.catalog.clone().unwrap_or_default()),
        ("Not assessed", beyond_catalog(standard)),
        ("Analysed", or_none(listed(analysed))),
        ("Not analysed", listed(scope.other_languages.iter().copied().map(sized))),
        ("Not read", unread(scope, result)),
        ("Excluded by", quoted(&scope.exclusions)),
        ("Rules turned off", quoted(&scope.disabled)),
        ("Confidence", confidence(scope.min_confidence)),
        ("Other scanners", or_none(listed(finished.map(wording::scanner_name)))),
        ("Not counted", uncounted(result)),
        ("Triage", triage(result)),
        ("LLM", result.llm.iter().map(wording::usage).collect()),
    ];
    facts.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

fn scanned(Scope { project, paths, .. }: &Scope) -> String {
    match &paths[..] {
        [] => format!("all of `{project}`"),
        paths => format!("only {} of `{project}`", quoted(paths)),
    }
}

fn table(Standard { table, is_selection, .. }: &Standard) -> String {
    if table.controls.is_empty() && !is_selection {
        return "none fits the catalog".to_owned();
    }
    let edition = Some(&table.edition).filter(|it| !it.is_empty());
    let edition: String = edition.iter().map(|it| format!(", edition {it}")).collect();
    let selection = if *is_selection { "; only the controls that were asked for" } else { "" };
    format!("`{}`{edition}{selection}", table.framework)
}

fn beyond_catalog(standard: &Standard) -> String {
    match &standard.beyond_catalog[..] {
        [] => String::new(),
        ids => format!("the table's {}, which the catalog lacks", quoted(ids)),
    }
}

fn unread(scope: &Scope, result: &ScanResult) -> String {
    let (skipped, partly) = count_omissions(result);
    let parts = [
        some(skipped, "skipped path"),
        some(partly, "file").map(|files| format!("parts of {files}")),
        some(result.summary.binary_files, "binary file"),
        scope.commit.as_ref().map(|_| "untracked files that git ignores".to_owned()),
    ];
    listed(parts.into_iter().flatten())
}

fn confidence(least: Confidence) -> String {
    match least {
        Confidence::Low => "every finding is reported".to_owned(),
        _ => format!(
            "{least} or more; `--min-confidence low` adds doubtful findings, and those in tests"
        ),
    }
}

fn uncounted(ScanResult { summary, .. }: &ScanResult) -> String {
    let outside = |count, why| Some(format!("{} {why}", some(count, "outside finding")?));
    let parts = [
        some(summary.suppressed, "suppressed finding"),
        outside(summary.outside_unsure, "below that confidence"),
        outside(summary.outside_excluded, "in paths that are left out"),
    ];
    listed(parts.into_iter().flatten())
}

fn triage(result: &ScanResult) -> String {
    let findings = result.findings.iter().chain(&result.triage.dismissed);
    let outcomes = Vec::from_iter(findings.filter_map(|it| result.control_outcome(it)));
    if outcomes.is_empty() && !result.findings.is_empty() {
        return "none; some findings may be false".to_owned();
    }
    let part = |outcome: ControlOutcome| {
        let count = outcomes.iter().filter(|it| **it == outcome).count();
        match outcome {
            ControlOutcome::FalsePositive => some(count, "false positive"),
            _ => (count > 0).then(|| format!("{count} {}", outcome.name())),
        }
    };
    listed(ControlOutcome::ALL.into_iter().filter_map(part))
}

fn some(count: usize, noun: &str) -> Option<String> {
    (count > 0).then(|| counted(count, noun))
}
