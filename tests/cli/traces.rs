//! What a trace shows between source and sink.

use crate::support::{Project, assert_has};

/// The kind and line of each step of the only finding.
fn steps(code: &str) -> Vec<(String, u64)> {
    let report = Project::new().with("app.py", code).scan(&[]);
    let [finding] = report.findings() else { panic!("{:?}", report.lines()) };
    let steps = finding["flows"][0]["steps"].as_array().unwrap();
    let line = |step: &serde_json::Value| step["location"]["line"].as_u64().unwrap();
    steps.iter().map(|step| (step["kind"].as_str().unwrap().to_owned(), line(step))).collect()
}

#[test]
fn a_test_that_is_not_enough_is_shown_where_it_is_written() {
    let code = "from flask import redirect, request\n\
                def is_ours(address):\n    return 'shop.example' in address\n\
                def leave():\n    target = request.args['to']\n\
                \x20   if is_ours(target):\n        return redirect(target)\n";
    let kinds = [("source", 5), ("checked", 3), ("sink", 7)];
    assert_eq!(steps(code), kinds.map(|(kind, line)| (kind.to_owned(), line)));
}

#[test]
fn a_test_after_the_sink_is_not_shown() {
    let code = "import os\nfrom flask import request\n\
                def run():\n    for name in request.args:\n        os.system(name)\n\
                \x20       print(name.startswith('ls'))\n";
    assert!(steps(code).iter().all(|(kind, _)| kind != "checked"));
}

#[test]
fn a_use_that_only_prepares_for_the_sink_is_a_step_and_not_a_finding() {
    let code = "import os\nfrom flask import request\n\
                def drop():\n    name = request.args['name']\n\
                \x20   if os.path.exists(name):\n        os.remove(name)\n";
    let kinds = [("source", 4), ("used", 5), ("sink", 6)];
    assert_eq!(steps(code), kinds.map(|(kind, line)| (kind.to_owned(), line)));
}

#[test]
fn a_missing_check_is_not_worded_as_a_flow_of_input() {
    let guarded =
        ["a", "b", "c", "d"].map(|name| format!("app.post('/{name}', requireLogin, save);"));
    let code = format!(
        "const app = require('express')();\nconst requireLogin = require('passport').authenticate('jwt');\n\
         function save(req, res) {{ res.end(); }}\n{}\napp.post('/e', (req, res) => res.end());\n",
        guarded.join("\n")
    );
    let text = Project::new().with("app.js", &code).run(&["scan"]).stdout;
    assert_has(&text, &["1. the route", "a check is missing here"]);
}
