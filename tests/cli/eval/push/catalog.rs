use serde_json::{Value, json};

use super::{History, assert_has, label, project};

const BEFORE: &str = "\
LIMIT = 1

class Notes:
    def read(self, name):
        return open(name).read()

    def outer(self, name):
        def inner():
            return open(name)
        return inner

    def spaced(self, a,b):
        return a+b

    def remarked(self):
        # Old words.
        return 1

    def dropped(self):
        return 2
";
const AFTER: &str = "\
LIMIT = 2

class Notes:
    def read(self, name):
        check(name)
        return open(name).read()

    def outer(self, name):
        def inner():
            return open(clean(name))
        return inner

    def spaced(self, a, b):
        return a + b

    def remarked(self):
        # New words.
        return 1
";

fn notes() -> History {
    let mut history = History::default();
    for text in [BEFORE, AFTER] {
        history.commit(
            "Edit",
            &[("notes.py", text), ("tests/notes.py", text), ("vendor/notes.py", text)],
        );
    }
    history
}

fn osv(id: &str, fix: &str) -> Value {
    json!({
        "id": id, "summary": "Any file can be read.", "database_specific": { "cwe_ids": ["CWE-20", "CWE-22"] },
        "references": [{ "type": "WEB", "url": format!("https://github.com/acme/notes/commit/{fix}") }],
    })
}

#[test]
fn candidates_are_the_smallest_functions_whose_code_the_fix_changed() {
    let project = project();
    let ids = project.hosting("acme/notes", &notes());
    project.write("osv/one.json", format!("{:#}", osv("GHSA-1", &ids[2][..9])));
    project.push("catalog osv");
    let mut cases = project.cases();
    cases.sort_by_key(|case| case["function_lines"][0].as_u64());
    let places = cases
        .iter()
        .map(|it| json!([it["path"], it["function"], it["function_lines"], it["fixed_lines"]]));
    let expected = json!([
        ["notes.py", "Notes.read", [4, 5], [4, 6]],
        ["notes.py", "Notes.outer.inner", [8, 9], [9, 10]]
    ]);
    assert_eq!(Value::from_iter(places), expected);
    let keys = ["commit", "parent", "family", "method"];
    assert_eq!(
        keys.map(|key| cases[0][key].as_str().unwrap()),
        [&*ids[2], &*ids[1], "path", "fix_site"]
    );
    assert!(cases[0]["id"].as_str().unwrap().starts_with("acme-notes-"));
    assert_has(cases[0]["post_fix"].as_str().unwrap(), &["check(name)"]);
}

#[test]
fn an_advisory_that_cannot_be_used_is_named_and_stops_no_other() {
    let project = project();
    let ids = project.hosting("acme/notes", &notes());
    let range = json!({ "type": "GIT", "repo": "https://github.com/acme/notes", "events": [{ "introduced": "0" }, { "fixed": ids[2] }] });
    let mut withdrawn = osv("GONE", &ids[2]);
    withdrawn["withdrawn"] = "2020-01-01T00:00:00Z".into();
    let all = [
        json!({ "id": "RANGED", "affected": [{ "ranges": [range] }] }),
        withdrawn,
        json!({ "id": "BARE" }),
        osv("ROOT", &ids[1]),
        osv("LOST", "abcdef0"),
    ];
    project.write("all.json", json!({ "vulns": all }).to_string());
    let run = project.try_push("catalog all.json");
    run.assert_status(1);
    assert_has(
        &run.stderr,
        &[
            "GONE is withdrawn",
            "BARE names no fix",
            "has no parent",
            "no revision `abcdef0`",
            "2 candidates",
        ],
    );
    assert_eq!(project.cases()[0]["departures"], json!(["no-family"]));
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let project = project();
    let ids = project.hosting("acme/notes", &notes());
    let one = osv("GHSA-1", &ids[2]);
    let mut misnamed = label("acme/notes", &ids);
    misnamed["family"] = "spooky".into();
    for (text, cause) in [
        (json!([one, one]).to_string(), "listed twice"),
        (json!({ "id": "NEW", "schema_version": "2.0.0" }).to_string(), "reads only 1.x"),
        (json!({ "name": "other" }).to_string(), "neither OSV"),
        (misnamed.to_string(), "unknown family `spooky`"),
        (label("acme/notes", &ids).to_string(), "has no file app.py"),
        ("{".to_owned(), "EOF"),
        (String::new(), "there is no advisory"),
    ] {
        project.write("in.json", text);
        project.try_push("catalog in.json").assert_refused(&[cause]);
    }
    assert!(!project.path("push/catalog.jsonl").exists());
}

#[test]
fn each_commit_that_is_no_ordinary_push_is_counted_under_its_first_cause() {
    let project = project();
    let mut history = History::of_shop(2);
    let source = |number: usize| format!("count = 'n{number}'\n");
    for (number, message) in
        ["Revert the XSS fix", "Revert a count", "Bump flask from 1 to 2", "v1.2.3"]
            .iter()
            .enumerate()
    {
        history.commit(message, &[("count.py", &source(number))]);
    }
    history.commit_as("helper[bot]", "Tidy", "", &[("count.py", &source(8))]);
    history.commit_as("T", "Merge", "merge :1\n", &[("count.py", &source(9))]);
    history.commit("Pin", &[("requirements.txt", "flask\n")]);
    history.commit("Explain", &[("README", "Our shop"), ("test_count.py", "pass\n")]);
    history.commit("Build", &[("dist/app.js", "a()\n")]);
    history.commit("Louder", &[("app.py", &super::FIXED.replace("ping '", "ping -v '"))]);
    history.commit("Table", &[("table.py", &"row()\n".repeat(1001))]);
    history.commit(
        "Add a page",
        &[(
            "app.py",
            &("def page():\n    pass\n".to_owned() + &super::FIXED.replace("ping '", "ping -v '")),
        )],
    );
    let ids = project.hosting("acme/shop", &history);
    let project = project.listing(&[label("acme/shop", &ids)]);
    project.push("freeze --imported --allow short-history");
    let freeze = project.json("push/freeze.json");
    let expected = json!({
        "merge_or_root": 2, "advisory_fix": 1, "security": 1, "revert": 1, "dependency": 3, "manifest_only": 1,
        "no_source": 1, "generated": 1, "vulnerable_function": 1, "size_cap": 1,
    });
    assert_eq!(freeze["ordinary_exclusions"], expected);
    assert_eq!(freeze["ordinary"], 3);
}
