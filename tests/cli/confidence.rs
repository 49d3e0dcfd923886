//! Who controls the input, and where the code is, decide what is reported.

use crate::support::Project;

const AUDIT: &[&str] = &["--min-confidence", "low"];

#[test]
fn local_input_is_only_for_audits() {
    let project = Project::new().with("tool.py", "import os, sys\nos.system(sys.argv[1])\n");
    assert!(project.scan(&[]).findings().is_empty());
    assert_eq!(project.scan(AUDIT).each("/confidence"), ["low"]);
}

#[test]
fn stored_data_counts_where_it_is_built_into_a_command_but_not_a_path() {
    let code = "import os, sqlite3\nrow = sqlite3.connect('db').execute('SELECT 1').fetchone()\n\
                os.system('ls ' + row[0])\nos.system(row[0])\nopen('/srv/' + row[0])\n";
    let project = Project::new().with("job.py", code);
    assert_eq!(project.scan(&[]).lines(), [3]);
    assert_eq!(project.scan(AUDIT).each("/confidence"), ["medium", "low", "low"]);
}

#[test]
fn flows_below_the_threshold_are_dropped_from_a_finding() {
    let code = "import os, sys\nfrom flask import request\n\
                def run():\n    os.system(sys.argv[1] + request.args['c'])\n";
    let project = Project::new().with("app.py", code);
    let (usual, audit) = (project.scan(&[]), project.scan(AUDIT));
    assert_eq!(usual.findings()[0]["flows"].as_array().unwrap().len(), 1);
    assert_eq!(audit.each("/flows/0/id"), usual.each("/flows/0/id"));
    assert_eq!(audit.each("/flows/1/source"), ["local"]);
    assert_eq!(audit.each("/confidence"), ["high"]);
}

#[test]
fn a_flagged_call_has_medium_confidence() {
    let project = Project::new().with("app.py", "import hashlib\nhashlib.md5(data)\n");
    assert_eq!(project.scan(&[]).each("/confidence"), ["medium"]);
    assert!(project.scan(&["--min-confidence", "high"]).findings().is_empty());
}

#[test]
fn test_code_is_low_unless_it_is_what_was_asked_for() {
    let project = Project::new().with_flaws(&["latest/app.py", "test_app.py", "tests/data/app.py"]);
    assert_eq!(project.scan(&[]).paths(), ["latest/app.py"]);
    assert_eq!(project.scan(AUDIT).each("/confidence"), ["high", "low", "low"]);
    assert_eq!(project.scan(&["tests/data", "test_app.py"]).each("/confidence"), ["high"; 2]);
}

#[test]
fn a_sample_is_reported_for_its_flows_and_not_for_its_settings() {
    let code = "import hashlib, os\nfrom flask import Flask, request\napp = Flask(__name__)\n\
                app.secret_key = 'hK3v9QzT7pLw2RbX'\nos.system(request.args['c'])\nhashlib.md5(a)\n";
    let project = Project::new().with("examples/hello/app.py", code);
    assert_eq!(project.scan(&[]).lines(), [5]);
    assert_eq!(project.scan(AUDIT).lines(), [4, 5, 6]);
    assert!(project.scan(&["examples/hello"]).lines().contains(&6));
}

#[test]
fn a_package_that_serves_many_routes_is_no_library() {
    let routes = |count: usize| {
        let route = |it| format!("@app.route('/p{it}')\ndef page{it}():\n    return 'ok'\n");
        let routes: String = (0..count).map(route).collect();
        format!("from flask import Flask\napp = Flask(__name__)\n{routes}")
    };
    let package = |count| {
        Project::new()
            .with("setup.py", "from setuptools import setup\nsetup(name='desk')\n")
            .with(
                "desk/__init__.py",
                "import os\ndef pack(name):\n    os.system('tar c ' + name)\n",
            )
            .with("desk/web.py", routes(count))
    };
    assert_eq!(package(19).scan(&[]).each("/confidence"), ["medium"]);
    assert_eq!(package(20).scan(AUDIT).each("/confidence"), ["low"]);
}

#[test]
fn a_long_way_lowers_a_redirect_only_if_the_text_is_reworked() {
    let chain = |body: &str| {
        let step = |it: usize| format!("def step{it}(to):\n    return step{}({body})\n", it + 1);
        let steps: String = (0..12).map(step).collect();
        let code = format!(
            "from flask import redirect, request\n{steps}def step12(to):\n    return redirect(to)\n\
             def leave():\n    return step0(request.args['to'])\n"
        );
        Project::new().with("app.py", &code).scan(AUDIT)
    };
    assert_eq!(chain("to").each("/confidence"), ["high"]);
    assert_eq!(chain("to + '#'").each("/confidence"), ["low"]);
}
