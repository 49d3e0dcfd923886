//! Assessment results and exported catalogs, and what other programs make of them.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::Value;

use super::formats::{IMPORTS, PASSWORD, eventful};
use super::{items, text};
use crate::support::{Project, Run, assert_has};

fn results(project: &Project, options: &str) -> String {
    let run = project.run_controls(&format!("--format oscal {options}"));
    assert!(run.status < 2, "{}", run.stderr);
    run.stdout
}

/// With findings, with none, and with nothing checked; and each table as a catalog.
fn documents() -> Vec<String> {
    let catalog = |framework| {
        Project::new().run_controls(&format!("--export-catalog --framework {framework}")).stdout
    };
    vec![
        results(&eventful(), IMPORTS),
        results(&eventful(), &format!("{IMPORTS} --framework nist-800-53 --triage --hunt")),
        results(&Project::new().with("a.py", ""), "--no-repository-checks"),
        results(&Project::new(), "--no-repository-checks"),
        catalog("cra"),
        catalog("nist-800-53"),
    ]
}

#[test]
fn only_a_control_with_open_findings_has_a_finding_and_every_control_is_accounted_for() {
    let project = eventful();
    let document = results(&project, IMPORTS);
    assert_eq!(document, results(&project, IMPORTS), "the same time gives the same document");
    assert!(!document.contains(PASSWORD) && !document.contains("\"satisfied\""));
    assert_has(&document, &["\"href\": \"%3Ci%3E%20%C3%A9%23.py#L4\""]);

    let root = &serde_json::from_str::<Value>(&document).unwrap()["assessment-results"];
    let result = &root["results"][0];
    let targets =
        items(&result["findings"]).iter().map(|it| &text(&it["target"]["target-id"])[4..]);
    assert_eq!(
        Vec::from_iter(targets).join(" "),
        "02_smt 06_smt 13_smt 21_smt 34_smt 36_smt 38_smt"
    );
    let observations =
        BTreeSet::from_iter(items(&result["observations"]).iter().map(|it| text(&it["uuid"])));
    assert_eq!(observations.len(), items(&result["observations"]).len());
    let mut related =
        items(&result["findings"]).iter().flat_map(|it| items(&it["related-observations"]));
    assert!(related.all(|it| observations.contains(text(&it["observation-uuid"]))));
    assert_eq!(
        root["import-ap"]["href"],
        format!("#{}", text(&root["back-matter"]["resources"][0]["uuid"]))
    );

    let reviewed = items(&result["reviewed-controls"]["control-selections"][0]["include-controls"]);
    for id in (1..=40).map(|number| format!("cra-{number:02}")) {
        let is_reviewed = reviewed.iter().any(|it| it["control-id"] == id);
        assert_ne!(is_reviewed, text(&result["remarks"]).contains(&format!("`{id}`")), "{id}");
    }
}

#[test]
#[ignore = "needs SLUICE_TEST_OSCAL_SCHEMA to name OSCAL's complete JSON schema"]
fn every_document_is_valid_against_the_schema() {
    let schema = std::fs::read(std::env::var_os("SLUICE_TEST_OSCAL_SCHEMA").unwrap()).unwrap();
    let options = jsonschema::options().should_validate_formats(true);
    let validator = options.build(&serde_json::from_slice(&schema).unwrap()).unwrap();
    for document in documents() {
        validator.validate(&serde_json::from_str(&document).unwrap()).unwrap();
        let broken = document.replacen("\"uuid\": \"", "\"uuid\": \"x", 1);
        assert!(
            !validator.is_valid(&serde_json::from_str(&broken).unwrap()),
            "the schema checks nothing"
        );
    }
}

#[test]
#[ignore = "needs compliance-trestle"]
fn trestle_imports_every_document() {
    let (workspace, beside) = (Project::new(), Project::new());
    let trestle = |arguments: &[&str]| {
        Run::of(Command::new("trestle").args(arguments).current_dir(workspace.path("")))
    };
    trestle(&["init", "--local"]).assert_status(0);
    for (number, document) in documents().into_iter().enumerate() {
        beside.write("document.json", document);
        let file = beside.path("document.json");
        trestle(&["import", "--file", file.to_str().unwrap(), "--output", &format!("d{number}")])
            .assert_status(0);
    }
    let validated = trestle(&["validate", "--all"]);
    validated.assert_status(0);
    assert_eq!(validated.stdout.matches("VALID: ").count(), 6, "{}", validated.stdout);
}
