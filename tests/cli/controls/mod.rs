//! `sluice controls`, and the controls that a scan's findings refer to.

mod catalogs;
mod checked;
mod formats;
mod judging;
mod oscal;
mod repository;
mod tables;

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Project, Run, sluice};

/// 2027-01-15, at 08:00.
const TIME: &str = "1800000000";

impl Project {
    /// With no cache, since a model's answers are kept across projects.
    fn controls(&self, options: &str) -> Command {
        let mut command = sluice(&self.path(""));
        command.arg("controls").args(shlex::split(options).unwrap());
        command.env("SLUICE_CACHE_MB", "0").env("SOURCE_DATE_EPOCH", TIME);
        command
    }

    fn run_controls(&self, options: &str) -> Run {
        Run::of(&mut self.controls(options))
    }

    #[track_caller]
    fn assessed(&self, options: &str) -> Assessed {
        Assessed::of(&mut self.controls(options))
    }
}

/// A JSON report.
struct Assessed(Value);

impl Assessed {
    /// The exit status must follow from the open findings.
    #[track_caller]
    fn of(command: &mut Command) -> Self {
        let run = Run::of(command.arg("--format=json"));
        assert!(run.status < 2, "{}", run.stderr);
        run.assert_status(i32::from(run.json()["findings"] != json!([])));
        Self(run.json())
    }

    #[track_caller]
    fn control(&self, id: &str) -> &Value {
        items(&self.0["assessment"]["controls"]).iter().find(|it| it["id"] == id).unwrap()
    }

    /// All but the words on the run, which name the catalog.
    fn without_scope(mut self) -> Value {
        self.0["assessment"]["scope"].take();
        self.0
    }

    #[track_caller]
    fn status(&self, id: &str) -> &str {
        self.control(id)["status"].as_str().unwrap()
    }

    /// A control's `checked` or `unchecked`, as lines of `subjects: detail`.
    #[track_caller]
    fn remarks(&self, id: &str, key: &str) -> String {
        let line = |it: &Value| {
            let subjects = Vec::from_iter(items(&it["subjects"]).iter().map(text)).join(", ");
            format!("{subjects}: {}\n", text(&it["detail"]))
        };
        items(&self.control(id)[key]).iter().map(line).collect()
    }

    /// The messages of a control's open findings.
    #[track_caller]
    fn messages(&self, id: &str) -> Vec<&str> {
        let own = items(&self.control(id)["findings"]);
        let open = items(&self.0["findings"]).iter().filter(|it| own.contains(&it["fingerprint"]));
        open.map(|it| text(&it["message"])).collect()
    }
}

#[track_caller]
fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[track_caller]
fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// A finding's references, each as `framework:id`.
fn references(finding: &Value) -> Vec<String> {
    let name = |it: &Value| format!("{}:{}", text(&it["framework"]), text(&it["id"]));
    items(&finding["control_refs"]).iter().map(name).collect()
}

/// What osv-scanner reports of one package in `requirements.txt`, whose flaw is of another kind
/// than a dependency's.
fn package_report() -> String {
    let flaw = json!({ "id": "TEST-1", "summary": "Unescaped", "database_specific": { "cwe_ids": ["CWE-79"] } });
    let package = json!({ "name": "pages", "version": "1.0", "ecosystem": "PyPI" });
    let packages = json!([{ "package": package, "vulnerabilities": [flaw], "groups": [{ "ids": ["TEST-1"] }] }]);
    json!({ "results": [{ "source": { "path": "requirements.txt", "type": "lockfile" }, "packages": packages }] }).to_string()
}

/// A table of these controls, each with a title and a statement unless it has its own.
fn table(controls: Value) -> String {
    let whole = |control: &Value| {
        let mut whole = json!({ "title": "A title", "statement": format!("Statement {}.", text(&control["id"])) });
        whole.as_object_mut().unwrap().extend(control.as_object().unwrap().clone());
        whole
    };
    json!({ "version": 1, "framework": "own", "controls": Value::from_iter(items(&controls).iter().map(whole)) }).to_string()
}

/// A covered control of one weakness.
fn covering(id: &str, cwe: u32) -> Value {
    json!({ "id": id, "coverage": "covered", "bindings": [{ "tool": "sast", "cwes": [cwe] }] })
}
