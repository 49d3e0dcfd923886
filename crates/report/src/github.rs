//! Workflow commands, which GitHub Actions turns into annotations on the code.

use std::io::{self, Write};

use sluice_finding::{Edit, Finding, Location, ScanResult, Severity};

use crate::{notices, printable, remarks, text, worst_first};

pub(crate) fn write(result: &ScanResult, out: &mut dyn Write) -> io::Result<()> {
    // Only the first ten of each level are shown on the code; the log has them all.
    for failure in result.failures() {
        command("error", &[], &[failure], out)?;
    }
    for warning in notices::warnings(result) {
        command("warning", &[], &[warning], out)?;
    }
    for finding in worst_first(&result.findings).into_iter().map(|index| &result.findings[index]) {
        let level = if finding.severity >= Severity::High { "error" } else { "warning" };
        let introduction = result.introduction(finding);
        let mut properties = match introduction {
            // Its line is in another commit than the one that would be annotated.
            Some(it) if it.commit.is_some() => Vec::new(),
            // A pull request shows annotations among its changed lines.
            Some(it) if !it.has_changed(&finding.location) => {
                let edit = it.changed_lines.first().or(it.nearby_edits.first());
                let at =
                    |it: &Edit| vec![("file", it.path.to_string()), ("line", it.line.to_string())];
                edit.map_or_else(|| place(&finding.location), at)
            }
            _ => place(&finding.location),
        };
        properties.push(("title", finding.rule.id.clone()));
        command(level, &properties, &message(finding, result), out)?;
    }
    command("notice", &[], &[text::summary(result)], out)?;
    let statements = notices::statements(result).map(|statement| statement.line());
    let mut notices = statements.chain(result.notes.iter().map(ToString::to_string));
    notices.try_for_each(|notice| command("notice", &[], &[notice], out))
}

fn place(Location { path, start, end, .. }: &Location) -> Vec<(&'static str, String)> {
    let mut properties = vec![
        ("file", path.to_string()),
        ("line", start.line.to_string()),
        ("endLine", end.line.to_string()),
    ];
    // Columns are allowed only within one line.
    if start.line == end.line {
        properties.push(("col", start.column.to_string()));
        properties.push(("endColumn", end.column.to_string()));
    }
    properties
}

/// The log shows no properties, so the message names the place again.
fn message(finding: &Finding, result: &ScanResult) -> Vec<String> {
    let mut lines =
        vec![format!("{}: {} ({})", finding.location, finding.message, remarks::grade(finding))];
    lines.extend(remarks::in_sentences(finding, result));
    lines.extend(remarks::remedy(finding));
    lines
}

fn command(
    level: &str,
    properties: &[(&str, String)],
    lines: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let data = |text: &str| printable(text).replace('%', "%25");
    let property = |(name, value): &(&str, String)| {
        format!("{name}={}", data(value).replace(':', "%3A").replace(',', "%2C"))
    };
    let properties: Vec<String> = properties.iter().map(property).collect();
    let lines: Vec<String> = lines.iter().map(|line| data(line)).collect();
    let space = if properties.is_empty() { "" } else { " " };
    writeln!(out, "::{level}{space}{}::{}", properties.join(","), lines.join("%0A"))
}
