//! Version 1 of the JSON report. Its types are its own, so that no refactoring changes the format.

pub(crate) mod change;
pub(crate) mod controls;
mod hunt;
pub(crate) mod triage;

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Serialize, Serializer};
use serde_json::Value;
use sluice_finding::{self as finding, Imported, InputKind, NoteKind, ScanResult, StepKind};

use self::controls::Reference;
use crate::{TOOL_NAME, TOOL_VERSION, remarks, write_json};

const VERSION: u32 = 1;

pub(crate) fn write(result: &ScanResult, out: &mut dyn Write) -> io::Result<()> {
    let triage = triage::totals(result);
    let report = Report {
        version: VERSION,
        tool: Tool { name: TOOL_NAME, version: TOOL_VERSION },
        findings: Findings(&result.findings, result),
        dismissed: triage.is_some().then_some(Findings(&result.triage.dismissed, result)),
        hunt: result.hunt.as_ref().map(hunt::summary),
        llm: result.llm.as_ref().map(triage::usage),
        change: result.change.as_ref().map(change::summary),
        notes: result.notes.iter().map(Note::new).collect(),
        scanners: result.scanners.iter().map(Scanner::new).collect(),
        summary: Summary {
            findings: result.findings.len(),
            suppressed: result.summary.suppressed,
            in_baseline: result.summary.in_baseline,
            outside_unsure: result.summary.outside_unsure,
            outside_excluded: result.summary.outside_excluded,
            files: result.summary.files,
            other_files: result.summary.other_files,
            other_languages: &result.other_languages,
            binary_files: result.summary.binary_files,
            complete: result.is_complete(),
            triage,
        },
    };
    write_json(&report, out)
}

#[derive(Serialize)]
struct Report<'a> {
    version: u32,
    tool: Tool,
    findings: Findings<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dismissed: Option<Findings<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hunt: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    llm: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Value>,
    notes: Vec<Note<'a>>,
    scanners: Vec<Scanner<'a>>,
    summary: Summary<'a>,
}

/// Makes each as it is written, since together they can be large.
struct Findings<'a>(&'a [finding::Finding], &'a ScanResult);

impl Serialize for Findings<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(self.0.iter().map(|it| Finding::new(it, self.1)))
    }
}

#[derive(Serialize)]
struct Tool {
    name: &'static str,
    version: &'static str,
}

/// Held in a SARIF run's properties too.
#[derive(Serialize)]
pub(crate) struct Scanner<'a> {
    name: &'a str,
    version: Option<&'a str>,
    database_date: Option<&'a str>,
    failure: Option<&'a str>,
}

impl<'a> Scanner<'a> {
    pub(crate) fn new(run: &'a finding::ScannerRun) -> Self {
        Self {
            name: &run.name,
            version: run.version.as_deref(),
            database_date: run.database_date.as_deref(),
            failure: run.failure.as_deref(),
        }
    }
}

#[derive(Serialize)]
struct Summary<'a> {
    findings: usize,
    suppressed: usize,
    in_baseline: usize,
    outside_unsure: usize,
    outside_excluded: usize,
    files: usize,
    other_files: usize,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    other_languages: &'a BTreeMap<&'static str, usize>,
    binary_files: usize,
    complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    triage: Option<Value>,
}

#[derive(Serialize)]
struct Finding<'a> {
    rule: &'a str,
    cwe: Option<u32>,
    severity: &'static str,
    confidence: &'static str,
    message: &'a str,
    remedy: String,
    location: Location<'a>,
    symbol: &'a str,
    fingerprint: String,
    flows: Vec<Flow<'a>>,
    reported_by: Vec<Reporter<'a>>,
    control_refs: Vec<Reference<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    control_outcome: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dependency: Option<Dependency<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    change: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    triage: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    outdated_verdict: Option<&'a String>,
}

impl<'a> Finding<'a> {
    fn new(finding: &'a finding::Finding, result: &'a ScanResult) -> Self {
        Self {
            rule: &finding.rule.id,
            cwe: finding.rules().find_map(|rule| Some(rule.cwes.first()?.0)),
            severity: finding.severity.name(),
            confidence: finding.confidence.name(),
            message: &finding.message,
            remedy: remarks::remedy(finding).unwrap_or_default(),
            location: Location::new(&finding.location),
            symbol: &finding.symbol,
            fingerprint: finding.fingerprint.to_string(),
            flows: finding.flows.iter().map(Flow::new).collect(),
            reported_by: Reporter::all(finding),
            control_refs: Reference::all(finding, result),
            control_outcome: result.control_outcome(finding).map(|it| it.name()),
            dependency: finding.dependency.as_deref().map(Dependency::new),
            change: result.introduction(finding).map(change::introduction),
            triage: triage::judgement(finding, result),
            outdated_verdict: result.triage.outdated.get(&finding.fingerprint),
        }
    }
}

/// SARIF has no place of its own for this, and holds it in a result's properties.
#[derive(Serialize)]
pub(crate) struct Reporter<'a> {
    scanner: &'a str,
    rule: &'a str,
    cwes: &'a [finding::Cwe],
}

impl<'a> Reporter<'a> {
    pub(crate) fn all(finding: &'a finding::Finding) -> Vec<Self> {
        let reporter = |info: &'a finding::RuleInfo| {
            let (scanner, rule) = info.origin();
            Self { scanner, rule, cwes: &info.cwes }
        };
        finding.rules().map(|info| reporter(info)).collect()
    }
}

/// Held in a SARIF result's properties too.
#[derive(Serialize)]
pub(crate) struct Dependency<'a> {
    ecosystem: &'a str,
    name: &'a str,
    version: &'a str,
    advisories: &'a [String],
    fixed: Option<&'a str>,
    imported: &'static str,
    imported_at: Option<Location<'a>>,
}

impl<'a> Dependency<'a> {
    pub(crate) fn new(dependency: &'a finding::Dependency) -> Self {
        let (imported, imported_at) = match &dependency.imported {
            Imported::Yes(place) => ("yes", Some(Location::new(place))),
            Imported::No => ("no", None),
            Imported::Unknown(_) => ("unknown", None),
        };
        Self {
            ecosystem: &dependency.ecosystem,
            name: &dependency.name,
            version: &dependency.version,
            advisories: &dependency.advisories,
            fixed: dependency.fixed.as_deref(),
            imported,
            imported_at,
        }
    }
}

#[derive(Serialize)]
struct Flow<'a> {
    id: String,
    source: &'static str,
    confidence: &'static str,
    steps: Vec<Step<'a>>,
}

impl<'a> Flow<'a> {
    fn new(flow: &'a finding::Flow) -> Self {
        Self {
            id: flow.id.to_string(),
            source: match flow.input {
                InputKind::Remote => "remote",
                InputKind::Response => "response",
                InputKind::Stored => "stored",
                InputKind::Library => "library",
                InputKind::Local => "local",
                InputKind::Predictable => "predictable",
                InputKind::Literal => "literal",
                InputKind::Unknown => "unknown",
            },
            confidence: flow.confidence.name(),
            steps: flow.steps.iter().map(Step::new).collect(),
        }
    }
}

#[derive(Serialize)]
struct Step<'a> {
    kind: &'static str,
    location: Location<'a>,
}

impl<'a> Step<'a> {
    fn new(step: &'a finding::Step) -> Self {
        let kind = match step.kind {
            StepKind::Source => "source",
            StepKind::Built => "built",
            StepKind::Derived => "derived",
            StepKind::Checked => "checked",
            StepKind::Used => "used",
            StepKind::Stored => "stored",
            StepKind::Passed => "passed",
            StepKind::Returned => "returned",
            StepKind::Through => "through",
            StepKind::Sink => "sink",
        };
        Self { kind, location: Location::new(&step.location) }
    }
}

#[derive(Serialize)]
struct Location<'a> {
    path: String,
    line: u32,
    column: u32,
    end_line: u32,
    end_column: u32,
    code: &'a str,
}

impl<'a> Location<'a> {
    fn new(location: &'a finding::Location) -> Self {
        Self {
            path: location.path.to_string(),
            line: location.start.line,
            column: location.start.column,
            end_line: location.end.line,
            end_column: location.end.column,
            code: &location.excerpt.text[location.excerpt.marked.clone()],
        }
    }
}

#[derive(Serialize)]
struct Note<'a> {
    kind: &'static str,
    path: String,
    line: Option<u32>,
    reason: &'a str,
}

impl<'a> Note<'a> {
    fn new(note: &'a finding::Note) -> Self {
        let kind = match note.kind {
            NoteKind::Skipped => "skipped",
            NoteKind::PartlyRead => "partly-read",
            NoteKind::PartlyAnalysed => "partly-analysed",
            NoteKind::Suppression => "suppression",
        };
        Self { kind, path: note.path.to_string(), line: note.line, reason: &note.reason }
    }
}
