//! Findings drawn like a compiler's errors: the place, the trace from source to sink, the remedy.

use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{
    AnnotationKind, Element, Group, Level, Origin, Padding, Renderer, Snippet,
};
use sluice_finding::{
    Finding, Flow, Introduction, Location, NoteKind, ScanResult, ScannerRun, Severity,
};

use crate::{change, counted, notices, printable, remarks, triage};

const MAX_OTHER_SOURCES: usize = 3;
const MAX_LANGUAGES: usize = 3;
/// Wider than any excerpt: they are trimmed already, around the part that matters.
const WIDTH: usize = 4096;

pub(crate) fn write(result: &ScanResult, colour: bool, out: &mut dyn Write) -> io::Result<()> {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() }.term_width(WIDTH);
    for finding in &result.findings {
        writeln!(out, "{}\n", render(finding, result, &renderer))?;
    }
    for statement in notices::statements(result) {
        writeln!(out, "{}", printable(&statement.line()))?;
    }
    for note in &result.notes {
        writeln!(out, "note: {}", printable(&note.to_string()))?;
    }
    for warning in notices::warnings(result) {
        writeln!(out, "warning: {}", printable(&warning))?;
    }
    for failure in result.failures() {
        writeln!(out, "error: {}", printable(&failure))?;
    }
    writeln!(out, "{}", printable(&summary(result)))
}

fn render(finding: &Finding, result: &ScanResult, renderer: &Renderer) -> String {
    let level = match finding.severity {
        Severity::Critical | Severity::High => Level::ERROR,
        Severity::Medium | Severity::Low => Level::WARNING,
    };
    let Finding { rule, location: place, .. } = finding;
    let mut marks = finding
        .flows
        .first()
        .map(|flow| trace(flow, result.introduction(finding)))
        .unwrap_or_default();
    if !marks.iter().any(|mark| mark.location == place) {
        marks.insert(0, Mark { location: place, label: None });
    }

    let title = level.clone().primary_title(printable(&finding.message)).id(printable(&rule.id));
    let grade = remarks::grade(finding);
    let mut groups = vec![title.element(origin(place)).element(Level::NOTE.message(grade))];
    // A snippet that shares a group with anything else is given a heading of its own.
    let group = || Group::with_level(level.clone());
    let mut path = &place.path;
    for line in marks.chunk_by(|left, right| on_one_line(left.location, right.location)) {
        if line[0].location.path != *path {
            path = &line[0].location.path;
            groups.push(group().element(Padding).element(origin(line[0].location)));
        }
        // An outside scanner may name a file that is not here to quote.
        if !line[0].location.excerpt.text.is_empty() {
            groups.push(group().element(snippet(line, place)));
        }
    }
    let remarks = untraced(finding).into_iter().chain(remarks::all(finding, result));
    let remarks = remarks.map(|remark| Level::NOTE.message(printable(&remark).into_owned()));
    let remedy =
        remarks::remedy(finding).map(|text| Level::HELP.message(printable(&text).into_owned()));
    groups.push(group().element(Padding).elements(remarks).elements(remedy));
    renderer.render(&groups)
}

struct Mark<'a> {
    location: &'a Location,
    label: Option<String>,
}

fn trace<'a>(flow: &'a Flow, introduction: Option<&Introduction>) -> Vec<Mark<'a>> {
    flow.outline()
        .map(|(index, step)| Mark {
            location: &step.location,
            label: Some(format!("{}. {}", index + 1, remarks::step(flow, step, introduction))),
        })
        .collect()
}

fn on_one_line(left: &Location, right: &Location) -> bool {
    (&left.path, left.start.line, &left.excerpt.text)
        == (&right.path, right.start.line, &right.excerpt.text)
}

/// Named apart from the snippet, which would count the column from the start of a trimmed line.
fn origin(location: &Location) -> Element<'static> {
    Origin::path(printable(&location.path.to_string()).into_owned())
        .line(location.start.line as usize)
        .char_column(location.start.column as usize)
        .into()
}

fn snippet<'a>(marks: &'a [Mark<'a>], place: &Location) -> Element<'a> {
    let first = marks[0].location;
    let text = &first.excerpt.text;
    let shown_offset = |offset: usize| printable(&text[..offset]).len();
    let annotations = marks.iter().map(|mark| {
        let kind =
            if mark.location == place { AnnotationKind::Primary } else { AnnotationKind::Context };
        let Range { start, end } = mark.location.excerpt.marked;
        kind.span(shown_offset(start)..shown_offset(end)).label(mark.label.as_deref())
    });
    Snippet::source(printable(text))
        .line_start(first.start.line as usize)
        .annotations(annotations)
        .into()
}

/// What the trace leaves out.
pub(crate) fn untraced(finding: &Finding) -> Vec<String> {
    let Some((shown, others)) = finding.flows.split_first() else { return Vec::new() };
    let mut remarks = Vec::new();
    let hidden = shown.steps.len() - shown.outline().count();
    if hidden > 0 {
        remarks.push(format!("{} not shown; `--format json` has all", counted(hidden, "step")));
    }
    let (named, unnamed) = others.split_at(others.len().min(MAX_OTHER_SOURCES));
    for flow in named {
        remarks.push(format!("also from {} at {}", flow.input.noun(), flow.source()));
    }
    if !unnamed.is_empty() {
        remarks.push(format!("and from {}", counted(unnamed.len(), "other source")));
    }
    remarks
}

/// One sentence.
pub fn summary(result: &ScanResult) -> String {
    let files = counted(result.summary.files, "source file");
    let mut parts = match (&result.change, result.findings.len()) {
        (Some(change), count) => change::headline(change, count),
        (None, 0) => vec![format!("No findings in {files}")],
        (None, count) => vec![format!("{} in {files}", counted(count, "finding"))],
    };
    if result.summary.suppressed > 0 {
        parts.push(format!("{} suppressed", result.summary.suppressed));
    }
    if result.summary.in_baseline > 0 {
        parts.push(format!("{} in the baseline", result.summary.in_baseline));
    }
    for kind in [NoteKind::Skipped, NoteKind::PartlyRead, NoteKind::PartlyAnalysed] {
        let mut paths: Vec<_> =
            result.notes.iter().filter(|note| note.kind == kind).map(|note| &note.path).collect();
        paths.dedup();
        if !paths.is_empty() {
            parts.push(format!("{} {}", counted(paths.len(), "path"), kind.name()));
        }
    }
    let text_files = result.summary.other_files.saturating_sub(result.summary.binary_files);
    if text_files > 0 {
        let files = counted(text_files, "other file");
        parts.push(format!("{files} searched only for secrets{}", other_languages(result)));
    }
    if result.summary.binary_files > 0 {
        parts.push(format!("{} not read", counted(result.summary.binary_files, "binary file")));
    }
    for (failed, verb) in [(false, "with"), (true, "incomplete without")] {
        let runs = result.scanners.iter().filter(|run| run.failure.is_some() == failed);
        let mut names: Vec<String> = runs.map(scanner_name).collect();
        names.dedup();
        if !names.is_empty() {
            parts.push(format!("{verb} {}", names.join(", ")));
        }
    }
    for (count, why) in [
        (result.summary.outside_unsure, "below --min-confidence"),
        (result.summary.outside_excluded, "in excluded paths"),
    ] {
        if count > 0 {
            parts.push(format!("{} {why}", counted(count, "outside finding")));
        }
    }
    parts.extend(triage::totals(result));
    parts.join("; ") + "."
}

/// The commonest of those that are not analysed, in brackets.
fn other_languages(result: &ScanResult) -> String {
    let mut counts = Vec::from_iter(&result.other_languages);
    counts.sort_by_key(|(_, files)| std::cmp::Reverse(*files));
    let named = counts.iter().take(MAX_LANGUAGES).map(|(name, files)| format!("{files} in {name}"));
    if counts.is_empty() {
        String::new()
    } else {
        format!(" ({}, not analysed)", Vec::from_iter(named).join(", "))
    }
}

pub fn scanner_name(run: &ScannerRun) -> String {
    match &run.database_date {
        Some(date) => format!("{} (database of {date})", run.name),
        None => run.name.clone(),
    }
}
