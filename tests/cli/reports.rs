//! What the three formats hold, end to end.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, Run, run_in_checkout, sluice};

const FORMATS: [&str; 3] = ["text", "json", "sarif"];

/// The official schema, from the copy that ships inside the `serde-sarif` crate.
pub fn sarif_schema() -> Value {
    let metadata = Run::of(
        Command::new(env!("CARGO"))
            .args(["metadata", "--format-version=1", "--offline", "--filter-platform=host-tuple"])
            .current_dir(env!("CARGO_MANIFEST_DIR")),
    );
    metadata.assert_status(0);
    let metadata = metadata.json();
    let mut packages = metadata["packages"].as_array().unwrap().iter();
    let package = packages.find(|package| package["name"] == "serde-sarif").unwrap();
    let manifest = Path::new(package["manifest_path"].as_str().unwrap());
    let schema = fs::read_to_string(manifest.with_file_name("src/schema.json")).unwrap();
    // The pattern for a language code has a stray bracket, which a strict validator refuses.
    serde_json::from_str(&schema.replace("{2}]?$", "{2}$")).unwrap()
}

#[test]
fn sarif_is_valid_against_the_official_schema() {
    let validator =
        jsonschema::options().should_validate_formats(true).build(&sarif_schema()).unwrap();
    let awkward = Project::new()
        .with_flaws(&["a [b] {c} 100%.py", "vendor/a.py"])
        .with("broken.py", "import hashlib\nhashlib.md5(data)\nx = = 1\n");
    for run in [
        run_in_checkout(&["scan", "--format=sarif", "examples"]),
        awkward.run(&["scan", "--format=sarif"]),
        Project::new().run(&["scan", "--format=sarif"]),
    ] {
        let mut log = run.json();
        let errors: Vec<String> =
            validator.iter_errors(&log).map(|error| error.to_string()).collect();
        assert_eq!(errors, [""; 0]);
        assert!(log["runs"][0]["results"].is_array());
        log["runs"][0]["columnKind"] = "bytes".into();
        assert!(!validator.is_valid(&log), "the schema checks nothing");
    }
}

#[test]
fn sarif_has_what_code_scanning_reads() {
    let log = Project::new().with_flaws(&["app.py"]).run(&["scan", "--format=sarif"]).json();
    let run = &log["runs"][0];
    let result = &run["results"][0];
    let rule = &run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize];
    assert_eq!(rule["id"], "command-injection");
    assert_eq!(
        rule["properties"],
        json!({
            "tags": ["security", "external/cwe/cwe-078"],
            "precision": "high",
            "security-severity": "9.5",
        })
    );
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": { "uri": "app.py", "uriBaseId": "%SRCROOT%" },
            "region": { "startLine": 4, "startColumn": 5, "endLine": 4, "endColumn": 33 },
        })
    );
    let steps = result["codeFlows"][0]["threadFlows"][0]["locations"].as_array().unwrap();
    assert_eq!(steps[0]["location"]["message"]["text"], "source: remote input");
    assert_eq!(steps[steps.len() - 1]["location"]["message"]["text"], "sink: used here");
    assert!(
        result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap().ends_with(":1")
    );
    assert!(run["originalUriBaseIds"]["%SRCROOT%"]["uri"].as_str().unwrap().ends_with('/'));
}

#[test]
fn json_is_versioned_and_describes_the_finding() {
    let report = Project::new().with_flaws(&["app.py"]).scan(&[]);
    assert_eq!(report.0["version"], 1);
    let finding = &report.findings()[0];
    assert_eq!((&finding["cwe"], &finding["symbol"]), (&json!(78), &json!("run")));
    assert_eq!(
        finding["location"],
        json!({
            "path": "app.py", "line": 4, "column": 5, "end_line": 4, "end_column": 33,
            "code": "os.system(request.args['c'])",
        })
    );
    assert_eq!(finding["flows"][0]["steps"][0]["kind"], "source");
}

#[test]
fn notes_appear_in_every_format() {
    let project = Project::new().with("lib.min.js", "").with("broken.py", "x = = 1\n");
    for format in FORMATS {
        let report = project.run(&["scan", "--format", format]).stdout;
        for part in ["lib.min.js", "minified code", "broken.py", "syntax error"] {
            assert!(report.contains(part), "no `{part}` in {report}");
        }
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    for format in FORMATS {
        let report = |jobs| {
            let paths = ["examples", "tests/fixtures"];
            let options = ["--min-confidence=low", "--format", format, "--jobs", jobs];
            let run = run_in_checkout(&[&["scan"][..], &paths, &options].concat());
            run.assert_status(1);
            run.stdout
        };
        assert!(report("1") == report("8"), "the {format} reports differ");
    }
}

#[test]
fn output_goes_to_the_file_alone() {
    let project = Project::new().with_flaws(&["src/app.py"]);
    let run = project.run(&["scan", "src", "--output", "report.txt"]);
    assert_eq!((run.status, run.stdout.as_str()), (1, ""));
    let written = fs::read_to_string(project.path("report.txt")).unwrap();
    assert_eq!(written, project.run(&["scan", "src"]).stdout);
    assert_eq!(run.stderr, "wrote: report.txt: 1 finding in 1 source file.\n");
}

#[test]
fn the_outputs_name_gives_the_format_unless_one_is_asked_for() {
    let project = Project::new().with_flaws(&["src/app.py"]);
    for (file, options, format) in [
        ("a.HTML", &[][..], "html"),
        ("a.sarif.json", &[], "sarif"),
        ("a.json", &[], "json"),
        ("a.json", &["--format=text"], "text"),
    ] {
        project.run(&[&["scan", "src", "--output", file], options].concat()).assert_status(1);
        let written = fs::read_to_string(project.path(file)).unwrap();
        assert_eq!(written, project.run(&["scan", "src", "--format", format]).stdout);
    }
}

#[test]
fn colour_is_off_in_a_pipe_and_the_flag_overrides_the_environment() {
    let project = Project::new().with_flaws(&["app.py"]);
    let coloured = |variable, flag| {
        let run = Run::of(sluice(&project.path("")).env(variable, "1").args(["scan", flag]));
        run.stdout.contains('\x1b')
    };
    assert!(!coloured("UNRELATED", "--color=auto"));
    assert!(coloured("NO_COLOR", "--color=always"));
    assert!(!coloured("CLICOLOR_FORCE", "--color=never"));
}
