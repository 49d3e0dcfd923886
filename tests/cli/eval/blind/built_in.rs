//! The fixtures that come with sluice.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{outcomes, reasons};
use crate::support::{Project, assert_has, run_in_checkout};

const HOME: &str = "crates/eval/blind";

fn exported() -> Project {
    let project = Project::new();
    project.eval("blind export --output cases.json");
    project
}

/// Without what differs from one export or run to the next.
fn lasting(mut record: Value) -> Value {
    for pointer in ["/measured_at", "/run/cases_sha256", "/run/time_seconds", "/run/agent_host"] {
        record.pointer_mut(pointer).unwrap().take();
    }
    record
}

#[test]
fn the_baselines_results_are_current_and_near_chance() {
    let project = exported();
    for baseline in ["keyword", "longer-sibling"] {
        project.predict(&format!("--tool {baseline}")).assert_status(0);
        let record = project.blind_score();
        let [hits, false_alarms, ..] = outcomes(&record);
        let count = record["run"]["fixture_count"].as_u64().unwrap();
        assert!(count >= 40 && hits > count / 4, "{baseline} must flag enough to mean something");
        assert!(hits.abs_diff(false_alarms) <= count / 10, "{baseline} tells the variants apart");
        assert_has(&reasons(&record), &["a baseline"]);

        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("{HOME}/results/{baseline}.json"));
        let stored = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        assert!(
            lasting(stored) == lasting(record),
            "{baseline}.json is stale: run .ci/renew-blind-baselines"
        );
    }
}

#[test]
fn sluice_reads_every_case_and_its_score_is_not_publishable_under_any_name() {
    let project = exported();
    project
        .predict("--tool other --preset sluice --uncontaminated --tool-commit 0a1b")
        .assert_status(0);
    let record = project.blind_score();
    assert_eq!(record["unpublishable_reasons"].as_array().unwrap().len(), 1);
    assert_has(&reasons(&record), &["the makers of sluice wrote these fixtures"]);
    assert!(record["run"]["prompt_reference"].as_str().unwrap().starts_with("sluice scan"));
}

#[test]
fn the_fixtures_are_no_findings_in_this_repository() {
    let scan = run_in_checkout(&["scan", "--no-cache", "--min-confidence=low", HOME]);
    scan.assert_status(0);
}

#[test]
#[ignore = "needs Python, Node.js, PHP, Go and a JDK"]
fn each_languages_own_tools_accept_every_case() {
    let project = exported();
    for case in project.exported_cases() {
        let text = |field: &str| case[field].as_str().unwrap();
        let path = format!("{}/{}", text("case_id"), text("filename"));
        project.write(&path, text("source"));
        let check = match text("language") {
            "python" => "python3 -m py_compile",
            "php" => "php -l",
            "go" => "gofmt -e",
            "c" => "gcc -fsyntax-only -Wall -Werror",
            "java" => {
                "javac -proc:none -XDshould-stop.ifError=PARSE -XDshould-stop.ifNoError=PARSE"
            }
            "javascript" => {
                fs::copy(project.path(&path), project.path("case.mjs")).unwrap();
                project.outside("node --check case.mjs");
                continue;
            }
            // These two are read by sluice's own parsers, in the test above.
            "typescript" | "rust" => continue,
            other => panic!("nothing checks {other}"),
        };
        project.outside(&format!("{check} {path}"));
    }
}
