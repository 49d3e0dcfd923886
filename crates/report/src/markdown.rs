//! A comment for a pull request: the worst findings first, and as many as a comment can hold.

use std::io::{self, Write};

use sluice_finding::{Finding, Location, ScanResult};

use crate::markup::{code, prose};
use crate::{change, counted, notices, remarks, text, triage, worst_first};

/// By this a job can find its earlier comment and replace it.
const MARKER: &str = "<!-- sluice report -->";
/// GitHub refuses a comment of over 65,536 characters; the rest is for the summary.
const MAX_BYTES: usize = 60_000;
const MAX_NOTE_BYTES: usize = 10_000;

pub(crate) fn write(result: &ScanResult, out: &mut dyn Write) -> io::Result<Vec<String>> {
    let failures = result.failures().map(|failure| format!("**Error:** {}\n\n", prose(&failure)));
    let warnings = notices::warnings(result).map(|it| format!("**Warning:** {}\n\n", prose(&it)));
    let statements = change::statements(result).into_iter();
    let statements = statements.map(|it| format!("- {}: {}\n", it.kind, code(&it.text)));
    let (statements, statements_left) = fitting(statements, MAX_NOTE_BYTES);
    let dismissed = triage::statements(result).map(|it| format!("- {}\n", prose(&it.text)));
    let (dismissed, dismissed_left) = fitting(dismissed, MAX_NOTE_BYTES);
    let notes = result.notes.iter().map(|note| format!("- {}\n", code(&note.to_string())));
    let (failures, _) = fitting(failures.chain(warnings), MAX_NOTE_BYTES);
    let (notes, notes_left) = fitting(notes, MAX_NOTE_BYTES);
    let findings = worst_first(&result.findings)
        .into_iter()
        .map(|index| section(&result.findings[index], result));
    let room = MAX_BYTES - failures.len() - dismissed.len() - statements.len() - notes.len();
    let (findings, findings_left) = fitting(findings, room);

    write!(
        out,
        "{MARKER}\n## sluice\n\n{}\n\n{failures}{findings}",
        prose(&text::summary(result))
    )?;
    if !dismissed.is_empty() {
        write!(out, "### Dismissed\n\n{dismissed}\n")?;
    }
    if !statements.is_empty() {
        write!(out, "### Also in this change\n\n{statements}\n")?;
    }
    if !notes.is_empty() {
        let title = counted(result.notes.len(), "note");
        write!(out, "<details><summary>{title}</summary>\n\n{notes}\n</details>\n\n")?;
    }
    let omissions = [
        (findings_left, "finding"),
        (dismissed_left, "dismissed finding"),
        (statements_left + notes_left, "note"),
    ]
    .into_iter();
    let omissions: Vec<String> = omissions
        .filter(|&(count, _)| count > 0)
        .map(|(count, noun)| {
            format!("{} left out, as a comment holds no more", counted(count, noun))
        })
        .collect();
    omissions.iter().try_for_each(|omission| write!(out, "**{omission}.**\n\n"))?;
    Ok(omissions)
}

/// The first parts that fit in `room` bytes, and how many are left.
fn fitting(parts: impl Iterator<Item = String>, room: usize) -> (String, usize) {
    let (mut text, mut left) = (String::new(), 0);
    for part in parts {
        if left == 0 && text.len() + part.len() <= room {
            text += &part;
        } else {
            left += 1;
        }
    }
    (text, left)
}

fn section(finding: &Finding, result: &ScanResult) -> String {
    let mut lines = vec![
        format!("### {}\n", prose(&finding.message)),
        format!("{}, {}\n", code(&finding.rule.id), remarks::grade(finding)),
        format!("{}\n", quoted(&finding.location)),
    ];
    if let Some(flow) = finding.flows.first() {
        lines.push("<details><summary>Trace</summary>\n".to_owned());
        lines.extend(flow.outline().map(|(_, step)| {
            let what = remarks::step(flow, step, result.introduction(finding));
            format!("1. {what} at {}", quoted(&step.location))
        }));
        lines.push("\n</details>\n".to_owned());
    }
    let remarks = text::untraced(finding).into_iter().chain(remarks::all(finding, result));
    lines.extend(remarks.map(|remark| format!("{}\n", prose(&remarks::sentence(&remark)))));
    lines.extend(remarks::remedy(finding).map(|text| format!("**Remedy.** {}\n", prose(&text))));
    lines.join("\n") + "\n"
}

fn quoted(location: &Location) -> String {
    let place = code(&format!("{}:{}", location.path, location.start.line));
    match location.excerpt.text.trim() {
        "" => place,
        line => format!("{place}: {}", code(line)),
    }
}
