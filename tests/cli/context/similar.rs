//! `--similar`, by words and by embeddings.

use serde_json::json;
use sluice_stand_in::{Reply, StandIn};

use crate::secrets::token;
use crate::support::{Project, Run, sluice};

fn project() -> Project {
    let other = format!("def total(prices):\n    return add(prices, '{}')\n", token(1));
    Project::new()
        .with("a.py", "def read_upload(name):\n    return open(upload_folder + name)\n")
        .with("b.js", "function readUpload(name) {\n  return open(uploadFolder + name);\n}\n")
        .with("c.py", other)
}

/// The symbols, and what was said on standard error.
fn similar(project: &Project, server: Option<&StandIn>) -> (Vec<String>, String) {
    let mut command = sluice(&project.path(""));
    command.args(["context", "a.py:2", "--similar", "2", "-f", "json"]);
    command.env("SLUICE_CACHE_DIR", project.path(".git")).env("SLUICE_LLM_ATTEMPTS", "1");
    if let Some(server) = server {
        command.env("SLUICE_EMBED_URL", server.url()).env("SLUICE_EMBED_MODEL", "stand-in");
    }
    let run = Run::of(&mut command);
    run.assert_status(0);
    let found = run.json()["similar"].as_array().unwrap().clone();
    (found.iter().map(|it| it["symbol"].as_str().unwrap().to_owned()).collect(), run.stderr)
}

#[test]
fn words_find_the_same_function_in_another_language() {
    assert_eq!(similar(&project(), None).0, ["readUpload", "total"]);
    let run = project().run(&["context", "a.py:2", "--similar", "1"]);
    assert!(run.stdout.ends_with("): b.js:1: function readUpload(name) {\n"), "{}", run.stdout);
}

#[test]
fn embeddings_decide_and_each_text_is_sent_once_and_masked() {
    let by_language = |text: &str| vec![1.0, if text.starts_with("def") { 1.0 } else { 0.0 }];
    let (project, server) =
        (project(), StandIn::start(move |request| Reply::embeddings(request, by_language)));
    for _ in 0..2 {
        assert_eq!(similar(&project, Some(&server)).0, ["total", "readUpload"]);
    }
    project.write("d.py", "def added():\n    pass\n");
    similar(&project, Some(&server));
    let requests = server.requests();
    assert_eq!(
        (requests.len(), &requests[1].body["input"]),
        (2, &json!(["def added():\n    pass"]))
    );
    assert!(
        requests[0].prompt().contains("add(prices, '*****")
            && !requests[0].prompt().contains(&token(1))
    );
}

#[test]
fn words_decide_when_embeddings_fail() {
    for reply in [Reply::error(500, json!({})), Reply::raw(200, json!({ "data": [] }))] {
        let (found, said) = similar(&project(), Some(&StandIn::always(reply)));
        assert_eq!(found, ["readUpload", "total"]);
        assert!(said.contains("not by embeddings"), "{said}");
    }
}
