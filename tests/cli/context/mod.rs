//! `sluice context`.

mod input;
mod languages;
mod similar;

use serde_json::Value;
use sluice::scan::{Config, Scanner, Target};
use sluice::triage::{Index, tokens};

use crate::support::{Project, Run, sluice};

const SHELL: &str = "\
import os

def listing(name):
    os.system('ls ' + name)  # lists it

def unrelated():
    return 1
";
const VIEW: &str = "\
from flask import request
from checks import is_plain as is_fine
import shell

def view():
    name = request.args['n']
    if is_fine(name):
        shell.listing(name)
";
const CHECKS: &str = "\
import re
PLAIN = re.compile('[a-z;]+')

def is_plain(text):
    '''Whether it is plain.'''
    return PLAIN.fullmatch(text)
";

fn guarded() -> Project {
    Project::new().with("shell.py", SHELL).with("view.py", VIEW).with("checks.py", CHECKS)
}

/// A context as JSON.
struct Shown(Value);

impl Project {
    #[track_caller]
    fn context(&self, line: &str) -> Shown {
        let run =
            Run::of(sluice(&self.path("")).args(["context", "-f", "json"]).args(line.split(' ')));
        run.assert_status(0);
        Shown(run.json())
    }
}

impl Shown {
    fn pieces(&self) -> &[Value] {
        self.0["pieces"].as_array().unwrap()
    }

    /// Each piece's role, file and symbol.
    fn headings(&self) -> Vec<String> {
        let heading = |piece: &Value| {
            ["role", "path", "symbol"].map(|key| piece[key].as_str().unwrap()).join(" ")
        };
        self.pieces().iter().map(|piece| heading(piece).trim().to_owned()).collect()
    }

    fn regions(&self) -> impl Iterator<Item = &Value> {
        self.pieces().iter().flat_map(|piece| piece["regions"].as_array().unwrap())
    }

    fn code(&self) -> String {
        Vec::from_iter(self.regions().map(|it| it["text"].as_str().unwrap())).join("\n")
    }

    #[track_caller]
    fn assert_holds(&self, parts: &[&str]) {
        let code = self.code();
        parts.iter().for_each(|part| assert!(code.contains(part), "no `{part}` in:\n{code}"));
    }

    fn comments(&self) -> Vec<&str> {
        let of = |region| {
            let region: &Value = region;
            let at = |offset: &Value| offset.as_u64().unwrap() as usize;
            let ranges = region["comments"].as_array().unwrap().iter();
            ranges.map(move |it| &region["text"].as_str().unwrap()[at(&it[0])..at(&it[1])])
        };
        self.regions().flat_map(of).collect()
    }
}

#[test]
fn the_function_its_trace_and_its_validator_come_in_order() {
    let run = guarded().run(&["context", "shell.py:4"]);
    let expected = "\
## enclosing: shell.py, listing
3| def listing(name):
4|     os.system('ls ' + name)  # lists it
## trace: view.py, view
5| def view():
6|     name = request.args['n']
7|     if is_fine(name):
8|         shell.listing(name)
## definition: checks.py
2| PLAIN = re.compile('[a-z;]+')
## validator: checks.py, is_plain
4| def is_plain(text):
5|     '''Whether it is plain.'''
6|     return PLAIN.fullmatch(text)
";
    assert_eq!((run.status, &*run.stdout), (0, expected));
}

#[test]
fn json_has_the_signature_and_the_comments() {
    let shown = guarded().context("shell.py:4:5");
    assert_eq!(shown.0["function"]["signature"], "def listing(name):");
    assert_eq!(shown.comments(), ["# lists it", "'''Whether it is plain.'''"]);
}

#[test]
fn a_finding_with_no_trace_gets_its_handler_and_validator() {
    let project = guarded().with("shell.py", SHELL.replace("os.system", "unknown.launch"));
    let headings = project.context("shell.py:4").headings();
    assert_eq!(
        headings,
        [
            "enclosing shell.py listing",
            "caller view.py view",
            "definition checks.py",
            "validator checks.py is_plain"
        ]
    );
}

#[test]
fn the_engine_tells_namesakes_apart_whether_or_not_its_runs_are_replayed() {
    let class = |name: &str| {
        format!("class {name}:\n    def act(self, text):\n        launch_{name}(text)\n")
    };
    let user = |name: &str| {
        format!("from kinds import {name}\ndef use_{name}(text):\n    {name}().act(text)\n")
    };
    let project = Project::new()
        .with("kinds.py", class("A") + &class("B"))
        .with("a.py", user("A"))
        .with("b.py", user("B"));
    let expected = ["enclosing kinds.py A.act", "caller a.py use_A"];
    // A scan records its runs and its outcome, with no list of calls.
    project.scan(&[]);
    for options in ["", "", " --no-cache"] {
        assert_eq!(project.context(&format!("kinds.py:3{options}")).headings(), expected);
    }
    project.write("other.py", "def more():\n    pass\n");
    assert_eq!(project.context("kinds.py:3").headings(), expected);
}

#[test]
fn middleware_decorators_and_what_sets_a_field_are_shown() {
    let project = Project::new()
        .with("routes.js", "const { show } = require('./show');\nconst clean = require('./clean');\napp.get('/a', clean, show);\napp.get('/b', function other() { unrelated(); });\n")
        .with("show.js", "exports.show = (req, res) => {\n  launch(req.query.a);\n};\n")
        .with("clean.js", "module.exports = function (req, res, next) {\n  scrub(req.query);\n  next();\n};\n")
        .with("job.py", "from gate import admins\nclass Job:\n    def __init__(self, name):\n        self.name = quote(name)\n    @admins\n    def run(self):\n        launch(self.name)\n")
        .with("gate.py", "def admins(view):\n    return only_for('admin', view)\n");
    let shown = project.context("show.js:2");
    shown.assert_holds(&["app.get('/a', clean, show)", "scrub(req.query)"]);
    assert!(!shown.code().contains("unrelated"));
    project
        .context("job.py:7")
        .assert_holds(&["self.name = quote(name)", "only_for('admin', view)"]);
}

#[test]
fn a_field_that_another_method_reads_leads_to_the_check_before_the_constructor() {
    let code = "class Page:\n    def __init__(self, name):\n        self.name = name\n    def file(self):\n        return 'pages/' + self.name\n    def erase(self):\n        launch(self.file())\n";
    let maker = "from page import Page\ndef make(name):\n    require(name)\n    return Page(name)\ndef require(text):\n    if '..' in text:\n        raise ValueError()\n";
    Project::new()
        .with("page.py", code)
        .with("maker.py", maker)
        .context("page.py:7")
        .assert_holds(&["if '..' in text:"]);
}

#[test]
fn secrets_are_masked_wherever_they_are_known_from() {
    let (token, password) = (crate::secrets::token(1), "Zx81kqPw0ms7Tt");
    let project = Project::new()
        .with("settings.py", format!("password = '{password}'\n"))
        .with("a.py", format!("def f():\n    send('{token}', 'x{password}')\n"))
        .with("ignored.rb", format!("send('{}')\n", crate::secrets::token(2)))
        .with(".sluiceignore", "ignored.rb");
    let masked = format!("send('{}', 'x{}')", "*".repeat(token.len()), "*".repeat(password.len()));
    project.context("a.py:2").assert_holds(&[&masked]);
    project.context("ignored.rb:1").assert_holds(&["send('*****"]);
}

#[test]
fn any_line_and_budget_give_that_line_within_the_budget_and_no_line_twice() {
    let target =
        Target::locate(&[concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures").into()]).unwrap();
    let index =
        Index::build(&Scanner::new(None).unwrap(), &target, &Config::discover(&target).unwrap())
            .unwrap();
    let findings = index.result().findings.iter().step_by(5);
    for (finding, budget) in findings.zip([200, 450, 1000, 6000].into_iter().cycle()) {
        let path = &finding.location.path;
        let elsewhere = index.context_at(path, finding.location.start.line.div_ceil(2), budget);
        for context in [index.context_of(finding, budget).unwrap(), elsewhere.unwrap()] {
            let text = context.to_string();
            assert!(tokens(&text) <= budget, "{text}");
            assert!(context.pieces.is_sorted_by_key(|piece| piece.role));
            let lines = context
                .regions()
                .flat_map(|it| (it.start_line..=it.end_line()).map(|line| (&it.path, line)));
            let mut lines = Vec::from_iter(lines);
            lines.sort();
            assert!(
                lines.contains(&(path, context.line)) && lines.windows(2).all(|it| it[0] != it[1]),
                "{text}"
            );
        }
    }
}
