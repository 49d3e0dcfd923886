//! What is new in a change, and what is not.

use super::{GUARD, GUARDED_VIEW, NO_GUARD, Repo, SHELL, secret, view};
use crate::support::{PYTHON, SAMPLES};

const IMPORTS: &str = "import os\nfrom flask import request\n";

fn module(code: &str) -> String {
    format!("{IMPORTS}{code}")
}

#[test]
fn a_new_sink_is_new_and_an_old_one_beside_it_is_not() {
    for sample in SAMPLES {
        let repo =
            Repo::of(&[(&format!("old/{}", sample.file), &sample.code.replace("App", "Old"))]);
        let report = repo.after(&[(sample.file, sample.code)]);
        assert_eq!(report.places(), [format!("{}:4", sample.file)]);
        assert_eq!(report.places_at("/findings/0/change/changed_lines"), report.places());
    }
}

#[test]
fn a_new_source_of_an_old_sink_is_reported_alone() {
    let repo = Repo::of(&[("shell.py", SHELL), ("old.py", &view("a"))]);
    let report = repo.after(&[("new.py", &view("a"))]);
    assert_eq!(report.places(), ["shell.py:3"]);
    assert_eq!(report.findings()[0]["flows"].as_array().unwrap().len(), 1);
    assert_eq!(report.findings()[0]["change"]["new_source"], true);
    assert_eq!(report.places_at("/findings/0/change/changed_lines"), ["new.py:4"]);
    assert_eq!(
        repo.after(&[("new.py", &view("a").replace("args", "form"))]).places(),
        ["shell.py:3"]
    );
}

#[test]
fn a_guard_that_is_weakened_in_another_file_is_pointed_at() {
    // The sink is flawed already, so the flow counts only through its tie to the change.
    let files = [("shell.py", SHELL), ("old.py", &view("a")), ("view.py", GUARDED_VIEW)];
    let repo = Repo::of(&[&files[..], &[("guard.py", GUARD)]].concat());
    let report = repo.after(&[("guard.py", NO_GUARD)]);
    assert_eq!(report.places(), ["shell.py:3"]);
    assert_eq!(report.places_at("/findings/0/change/nearby_edits"), ["guard.py:2"]);
}

#[test]
fn a_guard_is_not_lost_behind_other_names_files_and_constants() {
    let rules = |pattern| format!("import re\nNAME = re.compile('{pattern}')\n");
    let deep = "from rules import NAME\ndef demand(it):\n    if not NAME.fullmatch(it):\n        raise ValueError()\n";
    let repo = Repo::of(&[
        ("shell.py", SHELL),
        ("old.py", &view("a")),
        ("view.py", GUARDED_VIEW),
        ("guard.py", "from deep import demand as check\n"),
        ("deep.py", deep),
        ("rules.py", &rules("[a-z]+")),
    ]);
    assert_eq!(repo.after(&[("rules.py", &rules(".+"))]).places(), ["shell.py:3"]);
    repo.commit(&[("rules.py", &rules("[a-z]+"))]);
    assert_eq!(repo.after(&[("deep.py", "")]).places(), ["shell.py:3"]);
}

#[test]
fn an_old_source_that_takes_the_place_of_a_fixed_one_is_not_new() {
    // The engine keeps only some of the sources that one variable may hold.
    let store = "import os\ncurrent = None\ndef flush():\n    os.system('ls ' + current)\n";
    let writer = |value| {
        format!(
            "import store\nfrom flask import request\ndef view():\n    store.current = {value}\n"
        )
    };
    let repo = Repo::empty("");
    (0..12)
        .for_each(|number| repo.edit(&[(&format!("m{number}.py"), &writer("request.args['c']"))]));
    repo.commit(&[("store.py", store)]);
    let sources = || {
        let flows = repo.0.scan(&[]).findings()[0]["flows"].as_array().unwrap().clone();
        Vec::from_iter(
            flows.iter().map(|it| it["steps"][0]["location"]["path"].as_str().unwrap().to_owned()),
        )
    };
    let before = sources();
    let edited = format!("{store}\n\nunused = 1\n");
    repo.after(&[(&before[0], &writer("'a'")), ("store.py", &edited)]).assert_no_difference();
    assert!(sources().iter().any(|source| !before.contains(source)), "{before:?}");
}

#[test]
fn a_change_that_only_deletes_or_indents_can_introduce_a_flaw() {
    let repo = Repo::of(&[("shell.py", SHELL), ("guard.py", GUARD), ("view.py", GUARDED_VIEW)]);
    let report = repo.after(&[("view.py", &GUARDED_VIEW.replace("    guard.check(name)\n", ""))]);
    assert_eq!(report.places_at("/findings/0/change/nearby_edits"), ["view.py:5"]);
    assert_eq!(report.findings()[0]["change"]["nearby_edits"][0]["removed"], true);
    assert_eq!(repo.after(&[("view.py", GUARDED_VIEW)]).places_at("/change/fixed"), ["shell.py:3"]);

    let code = |indent| {
        module(&format!(
            "def f():\n    c = request.args['c']\n    if c == 'a':\n        pass\n{indent}    os.system(c)\n"
        ))
    };
    repo.commit(&[("a.py", &code("    "))]);
    assert_eq!(repo.after(&[("a.py", &code(""))]).places(), ["a.py:7"]);
}

#[test]
fn a_guard_that_moves_to_an_equal_handler_leaves_a_new_flaw() {
    let handler = |name, is_guarded| {
        let guard = if is_guarded { "    if c != 'a':\n        return\n" } else { "" };
        format!("def {name}():\n    c = request.args['c']\n{guard}    os.system(c)\n")
    };
    let code = |is_first: bool| module(&(handler("f", is_first) + &handler("g", !is_first)));
    let report = Repo::of(&[("a.py", &code(true))]).after(&[("a.py", &code(false))]);
    assert_eq!(
        (report.places(), report.places_at("/change/fixed")),
        (vec!["a.py:5".into()], vec!["a.py:10".into()])
    );
}

#[test]
fn a_twin_is_reported_where_it_was_added() {
    let code = |first| {
        module(&format!(
            "def f():\n{first}    go()\n    stop()\n    os.system(request.args['c'])\n"
        ))
    };
    let repo = Repo::of(&[("a.py", &code(""))]);
    assert_eq!(
        repo.after(&[("a.py", &code("    os.system(request.args['c'])\n"))]).places(),
        ["a.py:4"]
    );

    let code =
        |first| module(&format!("def f():\n{first}    c = request.args['c']\n    os.system(c)\n"));
    repo.commit(&[("a.py", &code(""))]);
    repo.after(&[("a.py", &code("    c = 'ls'\n    os.system(c)\n"))]).assert_no_difference();
}

#[test]
fn a_flaw_in_place_of_another_is_new() {
    let code = |name, command| {
        module(&format!(
            "def {name}():\n    c = '{command} ' + request.args['c']\n    os.system(c)\n"
        ))
    };
    let repo = Repo::of(&[("a.py", &code("show", "ls"))]);
    let report = repo.after(&[("a.py", IMPORTS), ("b.py", &code("drop", "rm"))]);
    assert_eq!(
        (report.places(), report.places_at("/change/fixed")),
        (vec!["b.py:5".into()], vec!["a.py:5".into()])
    );
}

#[test]
fn refactoring_introduces_nothing() {
    let inline = module("def f():\n    os.system('ls ' + request.args['c'])\n");
    let repo = Repo::of(&[("a.py", &inline)]);
    for code in [
        "def f():\n    # why\n    os.system(\n        \"ls \"  # how\n        + request.args[\"c\"],\n    )\n",
        "class Views:\n    def g(self):\n        name = request.args['c']\n        os.system(f'ls {name}')\n",
        "def run(what):\n    os.system('ls ' + what)\ndef f():\n    run(request.args['c'])\n",
        "def run(line):\n    os.system(line)\ndef f():\n    run('ls ' + request.args['c'])\n",
        "def given():\n    return request.args['c']\ndef f():\n    os.system('ls ' + given())\n",
    ] {
        repo.after(&[("a.py", &module(code))]).assert_no_difference();
        repo.after(&[("a.py", &inline)]).assert_no_difference();
    }
    repo.after(&[("a.py", &inline.replace("ls ", "ls -l "))]).assert_no_difference();
    repo.commit(&[("a.py", &inline)]);
    repo.after(&[("a.py", ""), ("shell.py", SHELL), ("web.py", &view("c"))]).assert_no_difference();
    repo.after(&[("web.py", &format!("# a comment\n{}", view("c")))]).assert_no_difference();
}

#[test]
fn an_edit_to_the_later_lines_of_a_sink_introduces_nothing() {
    let code = |text| {
        format!(
            "require('express')().get('/', (req) => {{\n  const all = {{}};\n  all[req.query.a][req.query.b] = {{\n    {text},\n  }};\n}});\n"
        )
    };
    let repo = Repo::of(&[]);
    assert_eq!(repo.after(&[("a.js", &code("name: 'a'"))]).places(), ["a.js:3"]);
    repo.after(&[("a.js", &code("title: 'b'"))]).assert_no_difference();
}

#[test]
fn a_file_that_leaves_an_ignored_path_or_the_tests_is_new() {
    for path in ["old/a.py", "vendor/a.py", "tests/a.py"] {
        let repo = Repo::of(&[(".sluiceignore", "old/\n"), (path, PYTHON.code)]);
        assert_eq!(repo.after(&[(path, ""), ("a.py", PYTHON.code)]).places(), ["a.py:4"], "{path}");
    }
}

#[test]
fn a_rise_past_the_threshold_is_new() {
    let code = |source| module(&format!("import sys\ndef f():\n    os.system({source})\n"));
    let repo = Repo::of(&[("a.py", &code("sys.argv[1]"))]);
    assert_eq!(repo.after(&[("a.py", &code("request.args['c']"))]).places(), ["a.py:5"]);
}

#[test]
fn a_template_or_a_manifest_alone_can_introduce_a_flaw() {
    let view = "from flask import request, render_template\ndef f():\n    \
        return render_template('a.html', name=request.args['n'])\n";
    let repo = Repo::of(&[("app.py", view), ("templates/a.html", "<p>{{ name }}</p>\n")]);
    let report = repo.after(&[("templates/a.html", "<p>{{ name | safe }}</p>\n")]);
    assert_eq!(report.places(), ["templates/a.html:1"]);

    let server = "import express from 'express';\nimport { run } from '@shell';\n\
        express().get('/', (req, res) => { run(req.query.c); });\n";
    let shell = "import { exec } from 'child_process';\nexport function run(name) { exec('ls ' + name); }\n";
    repo.commit(&[("server.ts", server), ("lib/shell.ts", shell)]);
    let paths = r#"{ "compilerOptions": { "paths": { "@shell": ["./lib/shell"] } } }"#;
    assert_eq!(repo.after(&[("tsconfig.json", paths)]).places(), ["lib/shell.ts:2"]);
}

#[test]
fn settings_come_from_the_base_and_changes_to_them_are_listed() {
    let repo = Repo::of(&[("sluice.toml", "exclude = ['made']\n")]);
    let report = repo.after(&[
        ("sluice.toml", "disable = ['command-injection']\nfail-on = 'never'\n"),
        ("src/.sluiceignore", "*\n"),
        ("src/a.py", PYTHON.code),
        ("made/a.py", PYTHON.code),
    ]);
    assert_eq!(report.places(), ["src/a.py:4"]);
    assert_eq!(
        report.0["change"]["changed_settings"],
        serde_json::json!(["sluice.toml", "src/.sluiceignore"])
    );
}

#[test]
fn settings_that_are_broken_in_the_base_can_be_overridden() {
    let repo = Repo::of(&[("sluice.toml", "exclude = \n")]);
    repo.commit(&[("sluice.toml", "exclude = []\n")]);
    repo.run("review HEAD^!").assert_refused(&["base's", "--config", "sluice.toml:1"]);
    repo.run("review HEAD^! --config sluice.toml").assert_status(0);
}

#[test]
fn a_flaw_in_a_directory_that_is_now_skipped_is_not_fixed() {
    let repo = Repo::of(&[("env/a.py", "import hashlib\nhashlib.md5(password)\n")]);
    let report = repo.after(&[("env/pyvenv.cfg", "a"), ("b.py", "b = 1\n")]);
    report.assert_note("env: skipped");
    report.assert_no_difference();
}

#[test]
fn an_added_suppression_is_listed_and_fixes_nothing() {
    let excused =
        PYTHON.code.replace("'])\n", "'])  # sluice: ignore[command-injection] trusted\n");
    let repo = Repo::of(&[("a.py", PYTHON.code)]);
    let report = repo.after(&[("a.py", &excused)]);
    report.assert_no_difference();
    assert_eq!(report.places_at("/change/added_suppressions"), ["a.py:4"]);
    assert_eq!(report.0["summary"]["suppressed"], 1);

    let moved = repo.after(&[("a.py", ""), ("b.py", &excused.replace("    os", "  os"))]);
    assert!(moved.places_at("/change/added_suppressions").is_empty());
    assert_eq!(repo.after(&[("b.py", PYTHON.code)]).places(), ["b.py:4"]);
}

#[test]
fn notes_are_of_the_change_only_and_what_cannot_be_read_is_not_fixed() {
    let repo =
        Repo::of(&[("vendor/a.py", "a = 1\n"), ("broken.py", "def (\n"), ("a.py", PYTHON.code)]);
    assert!(repo.after(&[("b.py", "b = 1\n")]).notes().is_empty());
    repo.run("review --strict HEAD~..HEAD").assert_status(0);
    repo.after(&[("vendor/a.py", "a = 2\n")]).assert_note("vendor: skipped");
    let report = repo.after(&[("a.py", &"\0".repeat(100))]);
    report.assert_note("a.py: skipped");
    report.assert_no_difference();
}

#[test]
fn a_secret_is_new_when_added_copied_or_replaced_but_not_when_moved() {
    let repo = Repo::of(&[("a.yml", &secret(1))]);
    repo.after(&[("a.yml", "a: b\n"), ("b.py", &format!("# {}", secret(1)))])
        .assert_no_difference();
    assert_eq!(repo.after(&[("c.yml", &secret(1))]).places(), ["c.yml:1"]);
    assert_eq!(repo.after(&[("c.yml", &secret(2))]).places(), ["c.yml:1"]);
    assert_eq!(
        repo.after(&[("tests/d.py", &format!("# {}", secret(3)))]).places(),
        ["tests/d.py:1"]
    );
}

#[test]
fn a_secret_that_only_an_unchanged_file_gives_away_is_masked() {
    let repo = Repo::of(&[("app.yml", "db: postgres://app:q7Lm2xVb9R@db.internal/app\n")]);
    repo.commit(&[("a.py", &PYTHON.code.replace("system(", "system('go q7Lm2xVb9R ' + "))]);
    let run = repo.run("review HEAD~..HEAD");
    assert!(
        run.stdout.contains("os.system('go ") && !run.stdout.contains("q7Lm"),
        "{}",
        run.stdout
    );
}

#[test]
fn a_secret_in_a_commit_on_the_way_is_reported_once() {
    let repo = Repo::of(&[]);
    let added = repo.commit(&[("gone.yml", &secret(1)), ("kept.yml", &secret(2))]);
    repo.commit(&[("gone.yml", ""), ("moved.yml", &secret(1))]);
    repo.commit(&[("moved.yml", "")]);
    let report = repo.review("HEAD~3..HEAD");
    assert_eq!(report.places(), ["gone.yml:1", "kept.yml:1"]);
    assert_eq!(report.findings()[0]["change"]["commit"], added);
    assert!(!report.0.to_string().contains(&crate::secrets::token(1)));
}

#[test]
fn a_wrapper_of_a_librarys_old_flaw_is_not_new_but_a_further_hole_is() {
    let library = |parameters: &str, command: &str, more: &str| {
        format!(
            "const {{ exec }} = require('child_process');\nexports.list = function ({parameters}) {{\n  \
             const command = {command};\n  exec(command);\n}};\n{more}"
        )
    };
    let manifest =
        ("package.json", r#"{ "name": "lister", "version": "1.0.0", "main": "index.js" }"#);
    let repo = Repo::of(&[manifest, ("index.js", &library("path", "'ls ' + path", ""))]);
    let wrapper = "exports.show = function (place) {\n  exports.list(place);\n};\n";
    repo.after(&[("index.js", &library("path", "'ls ' + path", wrapper))]).assert_no_difference();
    assert_eq!(repo.0.scan(&[]).findings()[0]["flows"].as_array().unwrap().len(), 2);
    let widened = library("path, flags", "'ls ' + path + flags", wrapper);
    assert_eq!(repo.after(&[("index.js", &widened)]).places(), ["index.js:4"]);
}
