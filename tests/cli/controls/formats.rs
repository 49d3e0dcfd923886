//! The reports for people, and the references in a scan's JSON and SARIF.

use serde_json::json;

use super::{covering, items, package_report, references, table, text};
use crate::reports::sarif_schema;
use crate::support::{PYTHON, Project, assert_has};

pub(super) const PASSWORD: &str = "Zk3qW9xv7Lm2";

/// With a finding of each layer, a note, and text that would be markup.
pub(super) fn eventful() -> Project {
    let code = PYTHON.code.replace("'c'])", "'c'] + '<img src=x> `|\x1b[2J')");
    let place = json!({ "artifactLocation": { "uri": "notes.txt" }, "region": { "startLine": 1 } });
    let alert = |rule: &str| json!({ "ruleId": rule, "message": { "text": "See [x](y) <b>" }, "locations": [{ "physicalLocation": place }] });
    let run = json!({ "tool": { "driver": { "name": "probe" } }, "results": [alert("cwe-307"), alert("odd")] });
    (Project::new()
        .with("<i> é#.py", code)
        .with("notes.txt", "tries = any\n")
        .with("vendor/a.py", ""))
    .with("db.env", format!("URL=postgres://shop:{PASSWORD}@db.internal/shop\n"))
    .with("requirements.txt", "pages==1.0\n")
    .with("osv.json", package_report())
    .with("probe.sarif", json!({ "version": "2.1.0", "runs": [run] }).to_string())
}

pub(super) const IMPORTS: &str = "--import osv.json --import probe.sarif";

#[test]
fn a_scans_findings_of_every_layer_refer_to_controls() {
    let (project, imports) = (eventful(), Vec::from_iter(IMPORTS.split(' ')));
    let mut found =
        Vec::from_iter(project.scan(&imports).findings().iter().map(|it| references(it).join(" ")));
    found.sort();
    assert_eq!(
        found,
        [
            "",
            "cra:cra-02 nist-800-53:si-2",
            "cra:cra-06 nist-800-53:ia-5 nist-800-53:ia-5.7",
            "cra:cra-13 nist-800-53:ac-7",
            "cra:cra-21 nist-800-53:si-10",
        ]
    );
}

#[test]
fn sarif_has_controls_as_taxa() {
    let (project, schema) = (eventful(), jsonschema::validator_for(&sarif_schema()).unwrap());
    for (command, count) in [("scan", 9), ("controls", 7)] {
        let log = project
            .run(&Vec::from_iter([command, "--format=sarif"].into_iter().chain(IMPORTS.split(' '))))
            .json();
        schema.validate(&log).unwrap();
        let run = &log["runs"][0];
        let taxa = Vec::from_iter(
            items(&run["results"]).iter().filter_map(|it| it["taxa"].as_array()).flatten(),
        );
        assert_eq!(taxa.len(), count);
        for taxon in taxa {
            let taxonomy =
                &run["taxonomies"][taxon["toolComponent"]["index"].as_u64().unwrap() as usize];
            assert_eq!(taxonomy["name"], taxon["toolComponent"]["name"]);
            assert!(items(&taxonomy["taxa"]).iter().any(|it| it["id"] == taxon["id"]), "{taxon}");
        }
    }
}

#[test]
fn each_report_for_people_says_the_same() {
    let project = eventful();
    for format in ["text", "markdown", "html"] {
        let run = project.run_controls(&format!("{IMPORTS} --format {format}"));
        run.assert_status(1);
        assert_has(
            &run.stdout,
            &[
                "not a statement of conformity",
                "written by a language model, and have had no legal review",
                "8 open findings, 1 of them under no control",
                "2027",
                "Input cannot run as a command, code or template",
                "os.system(request.args['c']",
                "rules has models for such code",
                "Ask for the risk assessment",
                "bear on none of the controls",
                "vendor: skipped: vendored code",
            ],
        );
        assert!(!run.stdout.contains(PASSWORD) && !run.stdout.contains('\x1b'));
        assert!(!run.stdout.contains("satisfied") && !run.stdout.contains("compliant"));
    }
}

#[test]
fn the_code_and_the_tables_text_stay_text() {
    let mut control = covering("one", 78);
    control["title"] = "<script>a</script> | [b](c) `|`".into();
    let project = eventful().with("own.json", table(json!([control])));
    let report = |format| {
        project.run_controls(&format!("{IMPORTS} --table own.json --format {format}")).stdout
    };
    let page = report("html");
    assert!(["<script", "<img", "<i>", "<b>"].iter().all(|tag| !page.contains(tag)), "{page}");
    assert_has(&page, &["default-src 'none'", "&lt;img src=x&gt;"]);
    assert_has(
        &report("markdown"),
        &[
            r"| one | \<script\>a\</script\> \| \[b\](c) \| | 1 open finding |",
            r"See \[x\](y) \<b\>",
        ],
    );
}

#[test]
fn a_reviews_findings_refer_to_controls_too() {
    let project = Project::new().with_flaws(&["a.py"]);
    for arguments in [&["init", "--quiet"][..], &["add", "."]] {
        assert!(
            std::process::Command::new("git")
                .args(arguments)
                .current_dir(project.path(""))
                .env_clear()
                .status()
                .unwrap()
                .success()
        );
    }
    let report = project.run(&["review", "--staged", "--format=json"]).json();
    assert_eq!(text(&report["findings"][0]["control_refs"][0]["id"]), "cra-21");
}

#[test]
fn the_name_of_the_output_chooses_the_format_unless_one_is_given() {
    let project = Project::new().with("a.py", "");
    for (options, start) in [
        ("a.html", "<!DOCTYPE html>"),
        ("a.oscal.json", "{\n  \"assessment-results\""),
        ("a.html --format markdown", "# "),
    ] {
        project.run_controls(&format!("--output {options}"));
        let file = options.split(' ').next().unwrap();
        let written = std::fs::read_to_string(project.path(file)).unwrap();
        assert!(written.starts_with(start), "{options}: {written:.80}");
    }
}
