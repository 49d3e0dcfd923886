//! SARIF 2.1.0, kept within what GitHub code scanning accepts and displays.

mod limits;
pub mod read;

use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Value, json};
use sluice_finding::{
    Finding, Flow, Introduction, Location, Note, NoteKind, Position, ReportPath, RuleInfo,
    ScanResult, Severity, Step, Suggestion,
};

use self::limits::{Kept, Selection};
use crate::{TOOL_NAME, TOOL_VERSION, json, notices, remarks, triage, write_json};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const SOURCE_ROOT: &str = "%SRCROOT%";
const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn write(result: &ScanResult, out: &mut dyn Write) -> io::Result<Vec<String>> {
    let selection = limits::select(result);
    let run = Run { result, selection: &selection };
    write_json(&Log { schema: SCHEMA, version: "2.1.0", runs: [run] }, out)?;
    Ok(selection.omissions)
}

#[derive(serde::Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

struct Run<'a> {
    result: &'a ScanResult,
    selection: &'a Selection<'a>,
}

impl Serialize for Run<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { result, selection } = self;
        let rules: Vec<Value> = selection.rules.iter().map(|info| rule(info)).collect();
        let driver = json!({ "name": TOOL_NAME, "semanticVersion": TOOL_VERSION, "version": TOOL_VERSION, "rules": rules });
        let said = |level, text: &str| json!({ "level": level, "message": message(text) });
        let notifications: Vec<Value> = (result.failures().map(|failure| said("error", &failure)))
            .chain(notices::warnings(result).map(|warning| said("warning", &warning)))
            .chain(
                notices::statements(result).take(limits::NOTES).map(|it| said("note", &it.line())),
            )
            .chain(selection.omissions.iter().map(|omission| said("warning", omission)))
            .chain(selection.notes.iter().map(notification))
            .collect();
        // A scan that could not run at all writes no report.
        let invocation = json!({
            "executionSuccessful": result.failures().next().is_none() && !result.is_unfinished(),
            "toolExecutionNotifications": notifications,
        });

        let mut run = out.serialize_map(None)?;
        run.serialize_entry("tool", &json!({ "driver": driver }))?;
        run.serialize_entry("columnKind", "utf16CodeUnits")?;
        run.serialize_entry(
            "originalUriBaseIds",
            &json!({ SOURCE_ROOT: { "uri": base_uri(result) } }),
        )?;
        run.serialize_entry("invocations", &[invocation])?;
        let taxonomies = json::controls::taxonomies(result);
        if !taxonomies.is_empty() {
            run.serialize_entry("taxonomies", &taxonomies)?;
        }
        run.serialize_entry("results", &Results(self))?;
        let scanners: Vec<_> = result.scanners.iter().map(json::Scanner::new).collect();
        let mut properties =
            json!({ "suppressed": result.summary.suppressed, "scanners": scanners });
        if let Some(change) = &result.change {
            properties["change"] = json::change::summary(change);
        }
        if let Some(totals) = json::triage::totals(result) {
            properties["triage"] = totals;
            // GitHub would open an alert for each of these if they were among the results.
            let dismissed =
                selection.dismissed.iter().map(|kept| dismissed(kept, selection, result));
            properties[read::DISMISSED_KEY] = dismissed.collect();
        }
        if let Some(usage) = &result.llm {
            properties["llm"] = json::triage::usage(usage);
        }
        run.serialize_entry("properties", &properties)?;
        run.end()
    }
}

/// Makes each result as it is written, since together they can be large.
struct Results<'a>(&'a Run<'a>);

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Selection { findings, rules, .. } = self.0.selection;
        out.collect_seq(findings.iter().map(|kept| result(kept, rules, self.0.result)))
    }
}

fn rule(info: &RuleInfo) -> Value {
    let RuleInfo { id, title, cwes, description, remedy, .. } = info;
    let weaknesses = cwes.iter().take(limits::CWE_TAGS);
    let tags = weaknesses.map(|cwe| format!("external/cwe/cwe-{:03}", cwe.0));
    let mut rule = json!({
        "id": id,
        "name": limits::name(title),
        "shortDescription": { "text": limits::description(title) },
        "fullDescription": { "text": limits::description(description) },
        "help": { "text": match remedy.as_str() {
            "" => description.clone(),
            remedy => format!("{description}\n\nRemedy: {remedy}"),
        } },
        "defaultConfiguration": { "level": level(info.severity) },
        "properties": {
            "tags": Vec::from_iter(std::iter::once("security".to_owned()).chain(tags)),
            "precision": info.precision.name(),
            "security-severity": match info.severity {
                Severity::Critical => "9.5",
                Severity::High => "8.0",
                Severity::Medium => "5.5",
                Severity::Low => "3.0",
            },
        },
    });
    if let Some(url) = info.url.clone().or(cwes.first().map(|cwe| cwe.url())) {
        rule["helpUri"] = url.into();
    }
    // What an outside scanner wrote is never offered as markup.
    if let (false, Some(cwe)) = (info.is_outside(), cwes.first()) {
        let markdown = format!("{description}\n\n**Remedy.** {remedy}\n\n[{cwe}]({})", cwe.url());
        rule["help"]["markdown"] = markdown.into();
    }
    rule
}

fn result(kept: &Kept<'_>, rules: &[&RuleInfo], whole: &ScanResult) -> Value {
    let Kept { finding, flows } = kept;
    let Finding { rule, location, symbol, .. } = finding;
    let mut place = json!({ "physicalLocation": physical_location(location) });
    if !symbol.is_empty() {
        place["logicalLocations"] = json!([{ "fullyQualifiedName": **symbol }]);
    }
    let mut result = json!({
        "ruleId": rule.id,
        "level": level(finding.severity),
        "partialFingerprints": {
            "sluiceFingerprint/v1": finding.fingerprint.to_string(),
        },
        "properties": {
            "confidence": finding.confidence.name(),
            "severity": finding.severity.name(),
            "reportedBy": json::Reporter::all(finding),
        },
    });
    if let Some(hash) = finding.line_hash {
        result["partialFingerprints"]["primaryLocationLineHash"] = hash.to_string().into();
    }
    if let Some(dependency) = &finding.dependency {
        result["properties"]["dependency"] = json!(json::Dependency::new(dependency));
    }
    if let Some(judgement) = json::triage::judgement(finding, whole) {
        result["properties"]["triage"] = judgement;
    }
    if !whole.control_refs(finding).is_empty() {
        result["taxa"] = json::controls::taxa(finding, whole).into();
        result["properties"]["controlRefs"] = json!(json::controls::Reference::all(finding, whole));
    }
    if let Some(outcome) = whole.control_outcome(finding) {
        result["properties"]["controlOutcome"] = outcome.name().into();
    }
    if let Some(suggestion) = whole.suggestions.get(&finding.fingerprint) {
        result["fixes"] = json!([fix(suggestion, &location.path)]);
    }
    let introduction = whole.introduction(finding);
    if let Some(introduction) = introduction {
        let is_old = introduction.is_new_source || !introduction.removed_checks.is_empty();
        result["baselineState"] = if is_old { "updated" } else { "new" }.into();
        result["properties"]["change"] = json::change::introduction(introduction);
    }
    result["locations"] = Value::Array(vec![place]);
    if let Ok(index) = rules.binary_search_by_key(&&rule.id, |listed| &listed.id) {
        result["ruleIndex"] = index.into();
    }

    let mut text = format!("{}.", escaped(&finding.message));
    if !flows.is_empty() {
        let linked = || (1..).zip(flows.iter().take(limits::LINKED_SOURCES).map(|(flow, _)| *flow));
        let links: Vec<String> = linked().map(|(id, flow)| source_link(id, flow)).collect();
        text += &format!(" It comes from {}.", links.join(", "));
        result["relatedLocations"] =
            linked().map(|(id, flow)| related_location(id, flow)).collect();
        result["codeFlows"] =
            flows.iter().map(|(flow, steps)| code_flow(flow, steps, introduction)).collect();
    }
    let upgrade = finding.dependency.as_deref().map(remarks::upgrade);
    for remark in remarks::all(finding, whole).into_iter().chain(upgrade) {
        text += &format!(" {}", escaped(&remarks::sentence(&remark)));
    }
    result["message"] = json!({ "text": text });
    result
}

fn dismissed(kept: &Kept<'_>, selection: &Selection<'_>, whole: &ScanResult) -> Value {
    let why = whole.judgement(kept.finding).map(triage::grounds);
    let mut result = result(kept, &selection.rules, whole);
    result["suppressions"] =
        json!([{ "kind": "external", "status": "accepted", "justification": why }]);
    result
}

fn source_link(id: usize, flow: &Flow) -> String {
    let source = flow.source();
    format!("[{}:{}]({id})", escaped(&source.path.to_string()), source.start.line)
}

fn related_location(id: usize, flow: &Flow) -> Value {
    let mut location = step_location(flow, &flow.steps[0], None);
    location["id"] = id.into();
    location
}

fn code_flow(flow: &Flow, steps: &[&Step], introduction: Option<&Introduction>) -> Value {
    let mut code_flow = json!({
        "properties": { "flowId": flow.id.to_string(), "confidence": flow.confidence.name() },
        "threadFlows": [{}],
    });
    let step =
        |step: &&Step| Value::from_iter([("location", step_location(flow, step, introduction))]);
    code_flow["threadFlows"][0]["locations"] = steps.iter().map(step).collect();
    code_flow
}

fn step_location(flow: &Flow, step: &Step, introduction: Option<&Introduction>) -> Value {
    Value::from_iter([
        ("physicalLocation", physical_location(&step.location)),
        ("message", message(&remarks::step(flow, step, introduction))),
    ])
}

fn fix(suggestion: &Suggestion, path: &ReportPath) -> Value {
    let replacements = suggestion.replacements.iter().map(|it| {
        json!({ "deletedRegion": region(it.start, it.end), "insertedContent": { "text": it.text } })
    });
    let replacements = Value::from_iter(replacements);
    json!({
        "description": message(&suggestion.description),
        "artifactChanges": [{ "artifactLocation": artifact(path), "replacements": replacements }],
    })
}

fn physical_location(location: &Location) -> Value {
    let region = region(location.start, location.end);
    Value::from_iter([("artifactLocation", artifact(&location.path)), ("region", region)])
}

fn region(start: Position, end: Position) -> Value {
    json!({
        "startLine": start.line,
        "startColumn": start.utf16_column,
        "endLine": end.line,
        "endColumn": end.utf16_column,
    })
}

fn notification(note: &Note) -> Value {
    let mut location = json!({ "artifactLocation": artifact(&note.path) });
    if let Some(line) = note.line {
        location["region"] = json!({ "startLine": line });
    }
    json!({
        "level": if note.kind == NoteKind::Suppression { "note" } else { "warning" },
        "message": message(&note.to_string()),
        "locations": [{ "physicalLocation": location }],
    })
}

pub fn uri_of(path: &ReportPath) -> String {
    percent_encode(path.as_bytes(), ESCAPED_IN_PATHS).to_string()
}

fn artifact(path: &ReportPath) -> Value {
    let uri = uri_of(path);
    // Only an outside scanner's report can name a file that is in no relation to the root.
    if uri.starts_with('/') {
        return json!({ "uri": format!("file://{uri}") });
    }
    json!({ "uri": uri, "uriBaseId": SOURCE_ROOT })
}

fn base_uri(result: &ScanResult) -> String {
    let mut uri = String::from("file:///");
    for component in result.base.components() {
        let name = component.as_os_str().as_encoded_bytes();
        match component {
            std::path::Component::RootDir => continue,
            // A Windows drive, which may be spelled `\\?\C:`.
            std::path::Component::Prefix(_) => {
                uri += String::from_utf8_lossy(name).trim_start_matches(['\\', '?']);
            }
            _ => uri.extend(percent_encode(name, ESCAPED_IN_PATHS)),
        }
        uri.push('/');
    }
    uri
}

fn level(severity: Severity) -> &'static str {
    match severity {
        Severity::Critical | Severity::High => "error",
        Severity::Medium => "warning",
        Severity::Low => "note",
    }
}

fn message(text: &str) -> Value {
    json!({ "text": escaped(text) })
}

/// In a message, brackets make links and braces make placeholders.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '\\' | '[' | ']' => escaped.push('\\'),
            '{' | '}' => escaped.push(character),
            _ => {}
        }
        escaped.push(character);
    }
    escaped
}
