//! Semgrep's JSON.

use serde_json::Value;
use sluice_finding::{Confidence, NoteKind};
use sluice_report::sarif_reader::{Place, cwes_in_value, items, line_number, text};

use super::grades;
use crate::alert::{Alert, Remark, Report, file};

pub(crate) const NAME: &str = "semgrep";

pub(super) fn read(document: &Value) -> Report {
    let mut report = Report::of(NAME, document["version"].as_str());
    report.alerts = items(&document["results"]).iter().map(alert).collect();
    for error in items(&document["errors"]) {
        read_error(error, &mut report);
    }
    for skipped in items(&document["paths"]["skipped"]) {
        // The other reasons are choices, or come with an error of their own.
        let why = match text(&skipped["reason"]) {
            "exceeded_size_limit" | "too_big" => "it is too large",
            "insufficient_permissions" => "it is not readable",
            "too_many_matches" => "it has too many matches",
            _ => continue,
        };
        report.remark(text(&skipped["path"]), NoteKind::Skipped, format!("by {NAME}: {why}"));
    }
    report
}

fn read_error(error: &Value, report: &mut Report) {
    let kind = error["type"].as_str().unwrap_or(text(&error["type"][0]));
    let path = text(&error["path"]);
    if !path.is_empty() {
        // The message is left out, since it quotes the code.
        let (kind, reason) =
            if kind.contains("Pars") || kind.contains("yntax") || kind.contains("Lexical") {
                (NoteKind::PartlyRead, format!("by {NAME}: it found a syntax error"))
            } else {
                (NoteKind::PartlyAnalysed, format!("by {NAME}: {kind}"))
            };
        let start_line = line_number(&error["spans"][0]["start"]["line"]);
        return report.remarks.push(Remark {
            place: Place { start_line, ..file(path) },
            kind,
            reason,
        });
    }
    let said = ["message", "long_msg", "short_msg"].iter().find_map(|key| error[key].as_str());
    let said = said.unwrap_or(kind);
    match text(&error["level"]) {
        "info" => {}
        "warn" | "warning" => {
            report.remark("", NoteKind::PartlyAnalysed, format!("by {NAME}: {said}"))
        }
        _ => report.fail(said),
    }
}

fn alert(result: &Value) -> Alert {
    let (extra, metadata) = (&result["extra"], &result["extra"]["metadata"]);
    let mut alert = Alert::new(NAME, text(&result["check_id"]), place(result));
    // Without a login, these two words stand in for the code.
    alert.place.snippet = text(&extra["lines"]).replace("requires login", "");
    alert.message = text(&extra["message"]).to_owned();
    alert.is_suppressed = extra["is_ignored"] == true;
    alert.flows.extend(Some(flow(&extra["dataflow_trace"])).filter(|steps| !steps.is_empty()));

    let rule = &mut alert.rule;
    rule.cwes = cwes_in_value(&metadata["cwe"]);
    rule.severity = grades::first_severity(&[&metadata["security-severity"], &extra["severity"]]);
    rule.precision =
        grades::confidence(text(&metadata["confidence"])).unwrap_or(Confidence::Medium);
    rule.url =
        metadata["source"].as_str().or(metadata["references"][0].as_str()).map(str::to_owned);
    alert
}

fn place(holder: &Value) -> Place {
    let start_line = line_number(&holder["start"]["line"]);
    Place {
        start_line,
        end_line: line_number(&holder["end"]["line"]).max(start_line),
        start_column: line_number(&holder["start"]["col"]),
        end_column: line_number(&holder["end"]["col"]),
        ..file(text(&holder["path"]))
    }
}

fn flow(trace: &Value) -> Vec<Place> {
    let mut steps = Vec::new();
    collect_places(&trace["taint_source"], &mut steps);
    // A source within a callee is listed after the call, yet the value starts there.
    steps.reverse();
    collect_places(&trace["intermediate_vars"], &mut steps);
    collect_places(&trace["taint_sink"], &mut steps);
    steps
}

/// Versions nest places in tagged tuples or under `location`, but always in the order of the code.
fn collect_places(value: &Value, places: &mut Vec<Place>) {
    match value {
        Value::Array(parts) => parts.iter().for_each(|part| collect_places(part, places)),
        Value::Object(fields) if fields.contains_key("path") => places.push(place(value)),
        Value::Object(_) => collect_places(&value["location"], places),
        _ => {}
    }
}
