//! GitLab's SAST report, `gl-sast-report.json`.

use std::io::{self, Write};
use std::time::SystemTime;

use serde_json::{Value, json};
use sluice_finding::{Finding, ScanResult, Severity};

use crate::markup::prose;
use crate::{TOOL_NAME, TOOL_VERSION, notices, remarks, triage, write_json};

const SCHEMA_VERSION: &str = "15.0.4";
const NAME_CHARACTERS: usize = 255;
const SOLUTION_CHARACTERS: usize = 7_000;
/// GitLab keeps no more of a vulnerability's identifiers.
const MAX_IDENTIFIERS: usize = 20;

pub(crate) fn write(
    result: &ScanResult,
    started: SystemTime,
    out: &mut dyn Write,
) -> io::Result<()> {
    let tool = json!({ "id": TOOL_NAME, "name": TOOL_NAME, "version": TOOL_VERSION, "vendor": { "name": TOOL_NAME } });
    let message = |level, value: String| json!({ "level": level, "value": value });
    let failures = result.failures().map(|failure| message("fatal", failure));
    let notes = result.notes.iter().map(|note| message("warn", note.to_string()));
    let unfinished = notices::warnings(result).map(|warning| message("warn", warning));
    let statements = notices::statements(result).map(|it| message("info", it.line()));
    let totals = triage::totals(result).map(|total| message("info", total));
    let report = json!({
        "version": SCHEMA_VERSION,
        "vulnerabilities": Vec::from_iter(result.findings.iter().map(|it| vulnerability(it, result))),
        "scan": {
            "type": "sast",
            "status": if result.failures().next().is_none() { "success" } else { "failure" },
            "analyzer": tool,
            "scanner": tool,
            "start_time": time(started)?,
            "end_time": time(SystemTime::now())?,
            "messages": Vec::from_iter(failures.chain(unfinished).chain(statements).chain(totals).chain(notes)),
        },
    });
    write_json(&report, out)
}

fn time(time: SystemTime) -> io::Result<String> {
    let time = jiff::Timestamp::try_from(time).map_err(io::Error::other)?;
    Ok(time.strftime("%Y-%m-%dT%H:%M:%S").to_string())
}

fn vulnerability(finding: &Finding, result: &ScanResult) -> Value {
    let Finding { rule, location, .. } = finding;
    // GitLab tracks a finding by its first identifier.
    let rules = finding.rules().map(|rule| {
        json!({ "type": "sluice_rule", "name": cut(&rule.id, NAME_CHARACTERS), "value": cut(&rule.id, NAME_CHARACTERS) })
    });
    let weaknesses = rule.cwes.iter().map(|cwe| {
        json!({ "type": "cwe", "name": cwe.to_string(), "value": cwe.0.to_string(), "url": cwe.url() })
    });
    let paragraphs =
        std::iter::once(rule.description.clone()).chain(remarks::in_sentences(finding, result));
    let description: Vec<String> = paragraphs.map(|paragraph| prose(&paragraph)).collect();
    let mut vulnerability = json!({
        "id": finding.fingerprint.to_string(),
        "name": cut(&finding.message, NAME_CHARACTERS),
        "description": description.join("\n\n"),
        "severity": match finding.severity {
            Severity::Critical => "Critical",
            Severity::High => "High",
            Severity::Medium => "Medium",
            Severity::Low => "Low",
        },
        "location": { "file": location.path.to_string(), "start_line": location.start.line, "end_line": location.end.line },
        "identifiers": Vec::from_iter(rules.chain(weaknesses).take(MAX_IDENTIFIERS)),
    });
    if let Some(remedy) = remarks::remedy(finding) {
        vulnerability["solution"] = cut(&prose(&remedy), SOLUTION_CHARACTERS).into();
    }
    vulnerability
}

fn cut(text: &str, characters: usize) -> String {
    text.chars().take(characters).collect()
}
