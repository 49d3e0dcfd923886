//! OSCAL catalogs, from a file or an address.

use std::io::Cursor;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

use super::{covering, items, table};
use crate::support::{Project, assert_has};

fn catalog(body: Value) -> String {
    let metadata = json!({ "title": "House rules", "version": "7", "oscal-version": "v1.2.2" });
    let mut catalog = json!({ "metadata": metadata, "unknown": [{}] });
    catalog.as_object_mut().unwrap().extend(body.as_object().unwrap().clone());
    json!({ "catalog": catalog }).to_string()
}

/// A control in a group in a group, its enhancement, and one that is withdrawn.
fn house_rules() -> String {
    let item = |label, prose| json!({ "name": "item", "props": [{ "name": "label", "value": label }], "prose": prose });
    let statement = json!({ "id": "h-1-text", "name": "statement", "prose": "Commands:", "parts": [
        item("a.", "hold no {{ insert: param, what }} ; and"), item("b.", "follow [H-2](#h-2)."),
    ] });
    let labels = json!([{ "name": "label", "value": "H-01", "class": "padded" }, { "name": "label", "value": "H(1)" }]);
    let control = json!({
        "id": "h-1", "title": "Commands", "props": labels,
        "parts": [{ "name": "guidance", "prose": "Context." }, statement],
        "controls": [{ "id": "h-1.1", "title": "Shells" }],
    });
    let withdrawn = json!({ "id": "h-2", "title": "Old", "props": [{ "name": "status", "value": "Withdrawn" }] });
    let inner = json!({ "title": "Inner", "controls": [control, withdrawn] });
    catalog(
        json!({ "groups": [{ "title": "Outer", "params": [{ "id": "what", "values": ["input"] }], "groups": [inner] }] }),
    )
}

fn housed() -> Project {
    let project = Project::new().with_flaws(&["a.py"]).with("house.json", house_rules());
    project.with("own.json", table(json!([covering("h-1", 78)])))
}

#[test]
fn a_catalog_gives_the_text_and_a_table_the_checks() {
    let (project, options) = (housed(), "--catalog house.json --table own.json");
    let assessed = project.assessed(options);
    assert_eq!(assessed.status("h-1"), "open-findings");
    assert_eq!(
        assessed.control("h-1")["statement"],
        "Commands: a. hold no input; and b. follow H-2."
    );
    assert_eq!(
        assessed.0["assessment"]["not_in_table"],
        json!([{ "id": "h-1.1", "title": "Shells" }])
    );
    let text = project.run_controls(&format!("{options} --control 'h(1)'")).stdout;
    assert_has(
        &text,
        &["evidence for House rules", "H(1) Commands: 1 open finding", "`house.json`, version 7"],
    );
    let oscal = project.run_controls(&format!("{options} --format oscal")).json();
    assert_eq!(
        oscal["assessment-results"]["results"][0]["findings"][0]["target"]["target-id"],
        "h-1-text"
    );
}

#[test]
fn a_built_in_table_fits_a_catalog_by_its_ids_and_titles() {
    let with_title = |title: &str| {
        let controls =
            json!([{ "id": "si-10", "title": title }, { "id": "pe-3", "title": "Doors" }]);
        Project::new()
            .with_flaws(&["a.py"])
            .with("c.json", catalog(json!({ "controls": controls })))
    };
    let fitting = with_title("Information Input Validation").assessed("--catalog c.json");
    assert_eq!(
        (fitting.status("si-10"), items(&fitting.0["assessment"]["controls"]).len()),
        ("open-findings", 1)
    );

    let other = with_title("Sign the invoices");
    let run = other.run_controls("--catalog c.json");
    assert_has(&run.stderr, &["no built-in table fits"]);
    assert_has(
        &run.stdout,
        &["2 controls: 2 unchecked. 1 open finding, 1 of them under no control."],
    );
    assert_eq!(
        other.assessed("--catalog c.json --framework nist-800-53").status("si-10"),
        "open-findings"
    );
}

#[test]
fn an_exported_catalog_reads_back_as_the_same_controls() {
    let project = Project::new().with_flaws(&["app/a.py"]);
    for framework in ["cra", "nist-800-53"] {
        project
            .run_controls(&format!("--framework {framework} --export-catalog -o c.json"))
            .assert_status(0);
        let direct = project.assessed(&format!("app --framework {framework}"));
        assert_eq!(
            project.assessed("app --catalog c.json").without_scope(),
            direct.without_scope()
        );
    }
}

#[test]
fn a_catalog_is_fetched_and_its_credentials_are_never_shown() {
    let server = Server::http("127.0.0.1:0").unwrap();
    let address = format!("http://reader:hunter2@{}", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let with = |status: u16, body: String| {
                Response::<Cursor<_>>::from_string(body).with_status_code(status)
            };
            let response = match request.url().split('?').next().unwrap() {
                "/old" => with(302, String::new())
                    .with_header(Header::from_bytes("location", "/house.json").unwrap()),
                "/house.json" => with(200, house_rules()),
                "/page" => with(200, "<!DOCTYPE html>".to_owned()),
                _ => with(404, String::new()),
            };
            request.respond(response).unwrap();
        }
    });
    let project = housed();
    for (path, status, said) in [
        ("old", 1, "/old`, version 7"),
        ("lost", 2, "/lost: the server answered with status 404"),
        ("page", 2, "only JSON is read"),
    ] {
        let run = project
            .run_controls(&format!("--table own.json --catalog {address}/{path}?token=hunter2"));
        run.assert_status(status);
        let output = run.stdout + &run.stderr;
        assert!(output.contains(said) && !output.contains("hunter2"), "{output}");
    }
}

#[test]
fn a_bad_catalog_is_refused_with_its_place_and_cause() {
    let of = |controls: Value| catalog(json!({ "controls": controls }));
    let control = json!({ "id": "a", "title": "A" });
    let deep = format!("{}{}", "{\"groups\": [".repeat(200_000), "]}".repeat(200_000));
    for (text, parts) in [
        (
            json!({ "profile": { "imports": [] } }).to_string(),
            &["it is an OSCAL profile, and no catalog"][..],
        ),
        (
            json!({ "assessment-results": {} }).to_string(),
            &["its root is OSCAL's `assessment-results`"],
        ),
        (table(json!([])), &["--table takes those"]),
        ("catalog:\n  uuid: x\n".to_owned(), &["only JSON is read"]),
        ("{\"catalog\": {\n  \"metadata\": ".to_owned(), &["c.json:2:", "malformed JSON"]),
        (of(json!([control])) + "}", &["malformed JSON: trailing characters"]),
        (
            of(json!([control, { "title": "B" }])),
            &["c.json:1:", "in catalog.controls[1]: missing field `id`"],
        ),
        (of(json!([control, control])), &["in the control `a`: its id is repeated"]),
        (of(json!([{ "id": "1(a)", "title": "B" }])), &["`1(a)` is no id"]),
        (of(json!([])), &["it has no controls"]),
        (of(json!([control])).replace("v1.2.2", "2.0.0"), &["`2.0.0`, and sluice reads 1.x"]),
        (format!("{{\"catalog\": {deep}}}"), &["recursion limit"]),
    ] {
        let run = Project::new().with("c.json", text).run_controls("--catalog c.json");
        run.assert_refused(&[&["cannot use the catalog: c.json"], parts].concat());
    }
}

#[test]
fn a_table_may_name_only_the_catalogs_controls() {
    for (id, cause) in [
        ("h-3", "(`h-3`): there is no such control in house.json"),
        ("H-1", "write `h-1`"),
        ("h-2", "it is withdrawn in house.json"),
    ] {
        let project = housed().with("own.json", table(json!([covering(id, 78)])));
        project
            .run_controls("--catalog house.json --table own.json")
            .assert_refused(&["own.json: controls[0]", cause]);
    }
}
