use serde_json::{Value, json};
use sluice::eval::blind::Packet;

use super::{EXPORT, exported, fixture, outcomes, pairs};
use crate::support::{Project, assert_has};

fn fields(case: &Value) -> Vec<String> {
    case.as_object().unwrap().keys().cloned().collect()
}

#[test]
fn an_export_holds_no_answer_and_its_ids_are_fresh() {
    let project = exported(5);
    let (text, first) = (project.read("cases.json"), project.exported_cases());
    assert!(text.starts_with("{\n  \"cases\": [") && text.ends_with("\"1.1.0\"\n}\n"));
    for telling in ["vulnerable", "clean", "eval-own", "because", "easy"] {
        assert!(!text.to_lowercase().contains(telling), "{telling}");
    }
    assert_eq!(fields(&first[0]), ["case_id", "family", "filename", "language", "source", "task"]);
    let ids = |cases: &[Value]| {
        Vec::from_iter(cases.iter().map(|case| case["case_id"].as_str().unwrap().to_owned()))
    };
    assert!(ids(&first).is_sorted() && ids(&first).iter().all(|id| id.len() == 21));

    project.eval(&format!("{EXPORT} --no-hints"));
    assert!(ids(&project.exported_cases()).iter().all(|id| !text.contains(id)));
    assert_eq!(fields(&project.exported_cases()[0]), ["case_id", "filename", "language", "source"]);
    project.write_predictions(json!({}), &project.right_rows());
    assert_eq!(project.blind_score()["run"]["hints_shown"], false);
}

#[test]
fn the_key_is_kept_from_git_and_outlives_a_later_export() {
    let project = exported(2);
    project.write_predictions(json!({}), &project.right_rows());
    project.eval(EXPORT);
    assert_eq!(outcomes(&project.blind_score()), [2, 0, 2, 0]);
    project.outside("git init -q");
    assert!(!project.outside("git status --short").contains("blind-keys"));
    project
        .try_eval("blind export --output blind-keys/cases.json")
        .assert_refused(&["among the keys"]);
    project
        .try_eval("blind score --predictions labels.json --keys elsewhere")
        .assert_refused(&["no key in elsewhere"]);
}

#[test]
fn the_digest_is_that_of_the_file_and_survives_windows() {
    let project = exported(1);
    let digest = || Packet::read(&project.path("cases.json")).unwrap().digest().unwrap();
    let written = project.outside("sha256sum cases.json");
    assert!(written.starts_with(&digest()));
    project.write(
        "cases.json",
        format!("\u{feff}{}", project.read("cases.json").replace('\n', "\r\n")),
    );
    assert!(written.starts_with(&digest()));
}

#[test]
fn a_comment_that_explains_the_defence_is_not_exported() {
    let mut pair = fixture(0);
    pair["variants"]["clean"]["source"] =
        "# This is the safe one.\r\nsound(0)  # Checked.\r\n".into();
    let project = Project::new().with("pairs/a.json", pair.to_string());
    project.eval(EXPORT);
    assert!(project.exported_cases().iter().any(|case| case["source"] == "sound(0)\n"));
}

#[test]
fn a_faulty_fixture_is_refused_with_its_file() {
    let faults = [
        ("/id", json!("EVAL-OWN-0"), "used twice"),
        ("/id", json!(""), "id is empty"),
        ("/family", json!("Gardening"), "Gardening"),
        ("/variants/clean/expected", json!("VULNERABLE"), "contradicts"),
        ("/variants/clean/filename", json!("other.py"), "filenames differ"),
        ("/variants/clean/source", json!("flawed(1)\n"), "sources are equal"),
        ("/variants/clean/source", json!("flawed(1) # Fine.\n"), "only in comments"),
        ("/variants", json!({ "patched": {} }), "patched"),
    ];
    let project = pairs(1);
    let refused = |text: String, cause: &str| {
        project.write("pairs/1.json", text);
        project.try_eval(EXPORT).assert_refused(&["1.json", cause]);
    };
    for (pointer, value, cause) in faults {
        let mut pair = fixture(1);
        *pair.pointer_mut(pointer).unwrap() = value;
        refused(pair.to_string(), cause);
    }
    let text = fixture(1).to_string();
    refused(text.replace("\"id\"", "\"name\""), "missing field `id`");
    refused(text.replace("app1.py", "../app1.py"), "relative path");
    refused(text.replacen('{', "{\"schema_version\":\"2.0\",", 1), "reads only 1.x");
    refused("[".repeat(200_000), "line 1");
    assert!(!project.path("cases.json").exists());
    project.write("empty/README.md", "");
    project.try_eval("blind export --fixtures empty --output x").assert_refused(&["no fixtures"]);
}

#[test]
fn a_pair_may_be_written_as_a_diff() {
    let file = |source: &str| {
        format!(
            "schema_version = 1\nfamily = 'Browser / XSS'\nprovenance = 'A test'\n[[pair]]\nid = 'A'\ntask = 'T'\n\
             vulnerable = 'V'\nclean = 'C'\nlanguage = 'go'\nfilename = 'a.go'\nsource = '''\n{source}'''\n"
        )
    };
    let project =
        pairs(1).with("pairs/a.toml", file(" 名\n\n-flawed\n+sound\n").replace('\n', "\r\n"));
    project.eval(&format!("{EXPORT} --languages Go"));
    let mut sources = Vec::from_iter(
        project.exported_cases().iter().map(|case| case["source"].as_str().unwrap().to_owned()),
    );
    sources.sort();
    assert_eq!(sources, ["名\n\nflawed\n", "名\n\nsound\n"]);
    project.write_predictions(json!({}), &project.right_rows());
    assert_has(&project.blind_score()["limitations"].to_string(), &["Only pairs in go"]);

    project.try_eval(&format!("{EXPORT} --languages cobol")).assert_refused(&["go, python"]);
    project.write("pairs/a.toml", file("unmarked\n"));
    project.try_eval(EXPORT).assert_refused(&["`unmarked` must start with"]);
}
