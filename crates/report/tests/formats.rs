//! How each format shows results that are made by hand.

use std::sync::Arc;

use serde_json::Value;
use sluice_finding::{
    Confidence, Cwe, Finding, Fingerprint, Flow, FlowId, InputKind, LineIndex, Location, PlaceName,
    RuleInfo, ScanResult, Severity, Step, StepKind, Summary, line_hashes,
};
use sluice_report::Format;

fn locate(path: &str, text: &str, part: &str) -> Location {
    let start = text.find(part).unwrap();
    LineIndex::new(text).location(path.into(), start..start + part.len())
}

/// A finding at the last of `steps`, with `flows` equal flows.
fn finding(severity: Severity, steps: &[(StepKind, Location)], flows: usize) -> Finding {
    let place = PlaceName { path: b"", symbol: "", expression: b"", ordinal: 0 }.id();
    let fingerprint = Fingerprint::new("sql-injection", place);
    let flow = Flow {
        id: FlowId::new(fingerprint, place),
        input: InputKind::Remote,
        is_route: false,
        confidence: Confidence::High,
        steps: steps.iter().cloned().map(|(kind, location)| Step { kind, location }).collect(),
    };
    Finding {
        rule: Arc::new(RuleInfo {
            id: "sql-injection".into(),
            title: "SQL injection".into(),
            cwes: vec![Cwe(89)],
            severity,
            precision: Confidence::High,
            description: "Input becomes part of a statement.".into(),
            remedy: "Bind it.".into(),
            url: None,
        }),
        severity,
        confidence: Confidence::High,
        message: "SQL injection".into(),
        location: steps.last().unwrap().1.clone(),
        symbol: "".into(),
        flows: vec![flow; flows],
        fingerprint,
        line_hash: Some(line_hashes("")[0]),
        also_reported_by: Vec::new(),
        dependency: None,
    }
}

fn render(findings: Vec<Finding>, format: Format) -> String {
    let summary = Summary { files: 2, ..Summary::default() };
    let result = ScanResult { base: "/project".into(), findings, summary, ..ScanResult::default() };
    let mut out = Vec::new();
    sluice_report::write(&result, format, &mut out).unwrap();
    String::from_utf8(out).unwrap()
}

fn text(finding: Finding) -> String {
    render(vec![finding], Format::Text { colour: false })
}

fn sarif_run(findings: Vec<Finding>) -> Value {
    serde_json::from_str::<Value>(&render(findings, Format::Sarif)).unwrap()["runs"][0].take()
}

fn notification(run: &Value) -> &str {
    run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"].as_str().unwrap()
}

#[test]
fn text_reads_from_source_to_sink_to_remedy() {
    let view = "def view():\n    return find(request.args)\n";
    let store = "def find(name):\n    query = SELECT + name\n\n    db.execute(\n        query)\n";
    let steps = [
        (StepKind::Source, locate("view.py", view, "request.args")),
        (StepKind::Passed, locate("view.py", view, "find(request.args)")),
        (StepKind::Built, locate("store.py", store, "SELECT + name")),
        (StepKind::Sink, locate("store.py", store, "db.execute(\n        query)")),
    ];
    assert_eq!(text(finding(Severity::Critical, &steps, 2)), include_str!("trace.txt"));
}

#[test]
fn text_trims_a_long_line_and_keeps_its_true_column() {
    let line = format!("{0}run(x){0}", "名;".repeat(10_000));
    let report =
        text(finding(Severity::Low, &[(StepKind::Sink, locate("a.js", &line, "run(x)"))], 0));
    assert!(report.contains("a.js:1:20001") && report.contains(";run(x)名"), "{report}");
    assert!(report.len() < 1000, "{report}");
}

#[test]
fn text_holds_no_control_characters_from_code_or_paths() {
    let place = locate("a\x1b[2J\n.js", "/*\x1b]0;x\x07\u{202e}\u{9b}*/ run(x)", "run(x)");
    let report = text(finding(Severity::Low, &[(StepKind::Sink, place)], 0));
    assert!(report.is_ascii() && !report.contains(['\x1b', '\x07']), "{report:?}");
    let column = |part| report.lines().find_map(|line| line.find(part));
    assert_eq!(column("run(x)"), column("^^^^^^"));
}

#[test]
fn text_drops_the_middle_of_a_long_trace() {
    let step = |kind| (kind, locate("a.py", "run(x)", "x"));
    let mut steps = vec![step(StepKind::Passed); 30];
    (steps[0], steps[29]) = (step(StepKind::Source), step(StepKind::Sink));
    let report = text(finding(Severity::High, &steps, 1));
    for part in ["1. source", "30. sink", "20 steps not shown"] {
        assert!(report.contains(part), "{report}");
    }
}

#[test]
fn sarif_drops_the_least_severe_results_and_says_so() {
    let steps = [(StepKind::Sink, locate("a.py", "run(x)", "x"))];
    let mut findings = vec![finding(Severity::Low, &steps, 0); 5_001];
    findings.push(finding(Severity::Critical, &steps, 0));
    let run = sarif_run(findings);
    assert_eq!(run["results"].as_array().unwrap().len(), 5_000);
    assert_eq!(run["results"][4_999]["level"], "error");
    assert!(notification(&run).starts_with("2 findings left out"));
}

#[test]
fn sarif_keeps_both_ends_of_a_flow_that_is_too_long() {
    let step = |kind| (kind, locate("a.py", "run(x)", "x"));
    let mut steps = vec![step(StepKind::Passed); 700];
    (steps[0], steps[699]) = (step(StepKind::Source), step(StepKind::Sink));
    let run = sarif_run(vec![finding(Severity::High, &steps, 3)]);
    let flows = run["results"][0]["codeFlows"].as_array().unwrap();
    let steps = |flow: usize| flows[flow]["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!((flows.len(), steps(0).len(), steps(1).len()), (2, 700, 300));
    assert_eq!(steps(1)[0]["location"]["message"]["text"], "source: remote input");
    assert_eq!(steps(1)[299]["location"]["message"]["text"], "sink: used here");
    assert!(notification(&run).starts_with("1 finding shown with fewer flow steps"));
}

#[test]
fn sarif_escapes_paths_in_uris_and_in_messages() {
    let place = locate("app/[id] {1}%é.js", "run(x)", "x");
    let steps = [(StepKind::Source, place.clone()), (StepKind::Sink, place)];
    let result = sarif_run(vec![finding(Severity::High, &steps, 1)])["results"][0].take();
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "app/%5Bid%5D%20%7B1%7D%25%C3%A9.js"
    );
    assert_eq!(
        result["message"]["text"],
        r"SQL injection. It comes from [app/\[id\] {{1}}%é.js:1](1)."
    );
    assert_eq!(result["relatedLocations"][0]["id"], 1);
}
