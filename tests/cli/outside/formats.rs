//! Reading reports, merging their findings, and what each of our formats then says.

use serde_json::{Value, json};

use super::{Bench, QUERY, assert_has, location, reporters, result, sarif};
use crate::reports::sarif_schema;
use crate::support::Project;

fn region(line: u32, start: u32, end: u32) -> Value {
    let mut place = location("app.py", line);
    place["physicalLocation"]["region"] =
        json!({ "startLine": line, "startColumn": start, "endColumn": end });
    place
}

/// It flags the line that builds the query, in bytes.
fn semgrep() -> Value {
    let extra = json!({ "message": "Built.", "severity": "WARNING", "metadata": { "cwe": ["CWE-20", "CWE-564: HQL"] } });
    let found = json!({ "check_id": "built", "path": "app.py", "start": { "line": 6, "col": 26 }, "end": { "line": 6, "col": 42 }, "extra": extra });
    json!({ "version": "1.0.0", "results": [found], "errors": [], "paths": { "scanned": [] } })
}

/// As CodeQL writes it: rules in an extension, links in the message, and UTF-16 columns.
pub(super) fn codeql() -> Value {
    let properties = json!({ "tags": ["security", "external/cwe/cwe-089"], "security-severity": "8.8", "precision": "high" });
    let rule = json!({ "id": "py/sql-injection", "shortDescription": { "text": "SQL query" }, "properties": properties });
    let steps = [region(5, 12, 24), region(6, 23, 39), region(7, 35, 40)]
        .map(|at| json!({ "location": at }));
    let found = json!({
        "rule": { "id": "py/sql-injection", "index": 0, "toolComponent": { "index": 0 } },
        "message": { "text": "It depends on a [provided value](1) \\[{0}\\].", "arguments": ["x"] },
        "locations": [region(7, 35, 40)],
        "codeFlows": [{ "threadFlows": [{ "locations": steps }] }],
    });
    let tool = json!({ "driver": { "name": "CodeQL", "semanticVersion": "2.20.0" }, "extensions": [{ "rules": [rule] }] });
    json!({ "runs": [{ "tool": tool, "columnKind": "utf16CodeUnits", "results": [found] }] })
}

#[test]
fn one_flaw_is_one_finding_in_any_order_and_every_format() {
    let bench = Bench::with_query();
    let other = sarif("Probe", &[result(79, "app.py", 7), result(89, "app.py", 8)]);
    let report = bench.scan(&[&semgrep(), &codeql(), &other], "");
    let merged = "sluice:sql-injection codeql:py/sql-injection semgrep:built";
    let mut all = reporters(&report);
    all.sort();
    assert_eq!(all, ["probe:cwe-79", "probe:cwe-89", merged]);
    assert_eq!(report.0, bench.scan(&[&other, &codeql(), &semgrep(), &codeql()], "").0);
    assert!(report.each("/fingerprint").contains(&bench.scan(&[], "").each("/fingerprint")[0]));

    for format in ["text", "sarif"] {
        let run = bench.run(&[&semgrep(), &codeql()], &format!("--format={format}"));
        run.assert_status(1);
        assert_has(
            &run.stdout,
            &["by sluice (sql-injection), codeql (py/sql-injection), semgrep (built)"],
        );
    }
}

#[test]
fn columns_flows_and_grades_are_read_in_each_tools_units() {
    let bench = Bench::new(Project::new().with("app.py", QUERY.replace("flask", "other")));
    let built = bench.scan(&[&semgrep()], "");
    assert_eq!(built.each("/location/code"), ["'SELECT ' + name"]);
    assert_eq!((built.each("/symbol"), built.each("/severity")), (vec!["find"], vec!["medium"]));

    let report = bench.scan(&[&semgrep(), &codeql()], "");
    assert_eq!(reporters(&report), ["codeql:py/sql-injection semgrep:built"]);
    assert_eq!(report.each("/message"), ["It depends on a provided value [x]"]);
    assert_eq!(
        (report.each("/severity"), report.each("/confidence")),
        (vec!["high"], vec!["high"])
    );
    for (step, code) in ["request.args", "'SELECT ' + name", "query"].iter().enumerate() {
        assert_eq!(report.each(&format!("/flows/0/steps/{step}/location/code")), [*code]);
    }
}

#[test]
fn a_trace_in_semgreps_json_is_a_flow() {
    let at = |line| json!({ "path": "app.py", "start": { "line": line, "col": 5 }, "end": { "line": line, "col": 9 } });
    let mut report = semgrep();
    report["results"][0]["extra"]["dataflow_trace"] = json!({
        "taint_source": ["CliCall", [[at(5), "f()"], [], ["CliLoc", [at(2), "x"]]]],
        "intermediate_vars": [{ "location": at(6), "content": "query" }],
        "taint_sink": ["CliLoc", [at(7), "sink"]],
    });
    let bench = Bench::new(Project::new().with("app.py", QUERY.replace("flask", "other")));
    let found = &bench.scan(&[&report], "").0["findings"][0];
    let steps = found["flows"][0]["steps"].as_array().unwrap();
    assert_eq!(Vec::from_iter(steps.iter().map(|step| &step["location"]["line"])), [2, 5, 6, 7]);
}

#[test]
fn a_flaw_in_a_callback_is_not_that_of_the_call_around_it() {
    let code = "const child = require('child_process');\nrequire('express')().get('/', (req) => {\n  \
                child.exec(req.query.c,\n    options,\n    () => {\n      run(other);\n    });\n});\n";
    let bench = Bench::new(Project::new().with("app.js", code));
    let count =
        |line| bench.scan(&[&sarif("probe", &[result(78, "app.js", line)])], "").findings().len();
    assert_eq!([count(4), count(6)], [1, 2]);
}

#[test]
fn what_a_comment_suppresses_does_not_come_back() {
    let code = QUERY
        .replace("(query)\n", "(query)  # sluice: ignore[sql-injection] trusted\n")
        .replace("(name)\n", "(name)  # sluice: ignore[xss, probe/cwe-1] trusted\n");
    let bench = Bench::new(Project::new().with("app.py", code));
    let other = sarif("probe", &[80, 1, 22].map(|cwe| result(cwe, "app.py", 8)));
    let report = bench.scan(&[&semgrep(), &codeql(), &other], "--min-confidence=low");
    assert_eq!(reporters(&report), ["probe:cwe-22"]);
    assert_eq!((&report.0["summary"]["suppressed"], report.notes()), (&json!(3), vec![]));
}

#[test]
fn exclusions_thresholds_and_the_exit_status_apply() {
    let files = ["a.rb", "tests/b.rb", "gen/c.rb", "vendor/d.rb", "old/e.rb", "f.rb", "g.rb"];
    let project = files.iter().fold(Project::new(), |project, file| project.with(file, "run(x)\n"));
    let bench = Bench::new(project.with(".sluiceignore", "old\n"));
    let mut results = files.map(|file| result(78, file, 1));
    results[5]["suppressions"] = json!([{ "kind": "inSource" }]);
    results[6]["properties"] = json!({ "issue_confidence": "LOW" });
    let log = sarif("probe", &results);

    let report = bench.scan(&[&log], "--exclude=gen");
    assert_eq!(report.paths(), ["a.rb"]);
    let counts =
        ["suppressed", "outside_unsure", "outside_excluded"].map(|key| &report.0["summary"][key]);
    assert_eq!(counts, [1, 2, 3]);
    assert_eq!(
        bench.scan(&[&log], "--min-confidence=low tests g.rb").paths(),
        ["g.rb", "tests/b.rb"]
    );
    bench.run(&[&log], "--fail-on=medium").assert_status(1);
    bench.run(&[&log], "--fail-on=high").assert_status(0);
}

#[test]
fn fingerprints_survive_moved_lines_and_tell_twins_apart() {
    let fingerprints = |above: &str, lines: &[u32]| {
        let bench = Bench::new(Project::new().with("a.rb", format!("{above}run(x)\nrun(x)\n")));
        let results = Vec::from_iter(lines.iter().map(|&line| result(78, "a.rb", line)));
        let report = bench.scan(&[&sarif("probe", &results)], "");
        Vec::from_iter(report.each("/fingerprint").into_iter().map(str::to_owned))
    };
    let both = fingerprints("", &[1, 2]);
    assert_ne!(both[0], both[1]);
    assert_eq!(fingerprints("other\n\n", &[4]), both[1..]);
}

#[test]
fn odd_results_stay_text_and_make_valid_sarif() {
    let odd = json!({
        "ruleId": "\u{1b}[2J r", "level": 7,
        "message": { "text": format!("\u{1b}]0;x\u{7}\n{{0}} {}", "long ".repeat(5000)) },
        "properties": { "cwe": Vec::from_iter(1..40) },
        "locations": [region(6, 4_000_000_000, 0)],
    });
    let log =
        sarif("", &[odd, json!({}), result(1, "app.py", 999), result(1, "/else where/a.py", 1)]);
    let bench = Bench::with_query();
    let text = bench.run(&[&log], "").stdout;
    assert!(!text.contains(['\u{1b}', '\u{7}']) && text.len() < 5000, "{text}");
    assert_has(&text, &["5 findings", "a line that this file does not have"]);

    let written = bench.run(&[&log, &codeql(), &json!(7)], "--format=sarif").json();
    let validator =
        jsonschema::options().should_validate_formats(true).build(&sarif_schema()).unwrap();
    assert_eq!(
        Vec::from_iter(validator.iter_errors(&written).map(|error| error.to_string())),
        [""; 0]
    );
    for found in written["runs"][0]["results"].as_array().unwrap() {
        let index = found["ruleIndex"].as_u64().unwrap() as usize;
        assert_eq!(written["runs"][0]["tool"]["driver"]["rules"][index]["id"], found["ruleId"]);
    }
}

#[test]
fn each_run_of_a_report_answers_for_itself() {
    let run = |name, invocation| {
        let mut run = sarif(name, &[])["runs"][0].take();
        run["invocations"] = json!([invocation]);
        run
    };
    let warning =
        json!({ "toolExecutionNotifications": [{ "message": { "text": "it is late" } }] });
    let failure = json!({ "executionSuccessful": false });
    let runs = [run("first", json!({})), run("second", warning), run("third", failure)];
    let run = Bench::with_query().run(&[&json!({ "runs": runs })], "--format=json");
    let report = run.json();
    let failed =
        report["scanners"].as_array().unwrap().iter().filter(|it| it["failure"].is_string());
    assert_eq!(Vec::from_iter(failed.map(|it| &it["name"])), ["third"]);
    assert_has(&run.stdout, &["second says: it is late", "failed: no reason is given"]);
}

#[test]
fn a_report_that_cannot_be_used_is_a_failure_and_never_clean() {
    let bench = Bench::with_query();
    let mut failed = sarif("probe", &[]);
    failed["runs"][0]["invocations"] = json!([{ "executionSuccessful": false }]);
    let mut external = sarif("probe", &[]);
    external["runs"][0]["externalPropertyFileReferences"] = json!({ "results": [{}] });
    let bandit = json!({ "errors": [], "metrics": {}, "results": [{ "filename": "app.py" }] });
    let no_rules =
        json!({ "results": [], "errors": [{ "level": "error", "message": "bad rule" }] });
    for (report, cause) in [
        (failed, "the scan failed"),
        (external, "in other files"),
        (bandit, "not recognised"),
        (json!({ "runs": [] }), "`runs` is missing or empty"),
        (sarif("probe", &[json!(1)]), "not an object"),
        (no_rules, "bad rule"),
        (json!({ "results": [{ "source": {}, "packages": [{}] }] }), "has no name"),
    ] {
        let run = bench.run(&[&report], "--fail-on=never");
        run.assert_refused(&[cause]);
        assert_has(&run.stdout, &["sql-injection", cause]);
    }
    bench.run(&[], "--import=absent.json").assert_refused(&["absent.json", "cannot read"]);
    let deep = bench.file("deep.json", "[".repeat(200_000));
    bench.run(&[], &format!("--import={deep}")).assert_refused(&["not JSON"]);
    std::fs::File::create(&deep).unwrap().set_len(257 << 20).unwrap();
    bench.run(&[], &format!("--import={deep}")).assert_refused(&["larger than 256 MB"]);
    let clean = [json!([]), json!({ "results": [], "errors": [] }), json!({ "results": null })];
    let report = bench.scan(&clean.each_ref(), "");
    let names = report.0["scanners"].as_array().unwrap().iter().map(|run| &run["name"]);
    assert_eq!(Vec::from_iter(names), ["gitleaks", "osv-scanner", "semgrep"]);
}

#[test]
fn a_path_of_any_depth_is_reported_as_one_that_is_not_there() {
    let deep = sarif("probe", &[result(79, &("a/".repeat(100_000) + "b.py"), 1)]);
    let report = Bench::with_query().scan(&[&deep], "");
    assert_eq!(report.findings().len(), 2);
    assert!(report.notes()[0].ends_with("not in the scanned tree"));
}
