//! `sluice mcp`, spoken to in JSON-RPC. `python/tests` has the official client speak to it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::review::Repo;
use crate::secrets::token;
use crate::support::{PYTHON, Project, Report, assert_has, sluice};

const SHELL: &str = "import os\ndef run(name):\n    os.system('ls ' + name)\n";
const VIEW: &str =
    "from flask import request\nimport shell\ndef view():\n    shell.run(request.args['n'])\n";

struct Server {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Server {
    fn start(directory: &Path) -> Self {
        let mut command = sluice(Path::new("/"));
        command.arg("mcp").arg(directory).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut server = Self { answers: BufReader::new(child.stdout.take().unwrap()), child };
        let client = json!({ "name": "test", "version": "1" });
        let hello =
            json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client });
        assert_eq!(server.ask("initialize", hello)["result"]["serverInfo"]["name"], "sluice");
        server.send(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
        server
    }

    fn send(&mut self, line: &str) {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Each line of standard output has to be a message.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(
            &json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }).to_string(),
        );
        let lines = (&mut self.answers).lines();
        let mut messages = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|message| message["id"] == 1).unwrap()
    }

    #[track_caller]
    fn call(&mut self, tool: &str, arguments: Value, is_error: bool) -> String {
        let answer = self.ask("tools/call", json!({ "name": tool, "arguments": arguments }));
        assert_eq!(answer["result"]["isError"], is_error, "{answer}");
        answer["result"]["content"][0]["text"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    fn report(&mut self, tool: &str, arguments: Value) -> Report {
        Report(serde_json::from_str(&self.call(tool, arguments, false)).unwrap())
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        assert!(self.child.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn each_tool_answers_as_its_command_does() {
    let repo = Repo::of(&[("shell.py", SHELL), ("old.py", PYTHON.code)]);
    repo.0.write("view.py", VIEW);
    let mut server = Server::start(&repo.0.path(""));
    let printed = |line: &str| repo.0.run(&Vec::from_iter(line.split(' ')));

    assert_eq!(server.report("scan", json!({})).0, repo.0.scan(&[]).0);
    let review = server.report("review", json!({ "range": null }));
    assert_eq!(review.places(), ["shell.py:3"]);
    assert_eq!(review.0, printed("review --format=json").json());
    assert!(server.report("review", json!({ "staged": true })).findings().is_empty());
    assert_eq!(server.report("review", json!({ "range": "HEAD^!" })).places(), ["old.py:4"]);
    for (tool, arguments, line) in [
        ("context", json!({ "path": "shell.py", "line": 3 }), "context shell.py:3"),
        ("explain", json!({ "rule": "sql-injection" }), "rules explain sql-injection"),
        ("explain", json!({}), "rules"),
    ] {
        assert_eq!(server.call(tool, arguments, false), printed(line).stdout);
    }
    assert_eq!(repo.git("status --porcelain --ignored"), "?? view.py");
}

#[test]
fn a_scan_of_one_file_follows_input_through_the_others() {
    let project = Project::new()
        .with("shell.py", SHELL)
        .with("view.py", VIEW)
        .with(".gitignore", "ignored.py\n")
        .with_flaws(&["shell.py.d/other.py", "ignored.py", "--help.py", "tests/helper.py"]);
    let mut server = Server::start(&project.path(""));
    let absolute = project.path("shell.py");
    for (path, found) in [
        ("shell.py", "shell.py"),
        ("./view.py", "shell.py"),
        (absolute.to_str().unwrap(), "shell.py"),
        ("shell.py.d/", "shell.py.d/other.py"),
        ("ignored.py", "ignored.py"),
        ("--help.py", "--help.py"),
        ("tests", "tests/helper.py"),
    ] {
        let report = server.report("scan", json!({ "paths": [path] }));
        assert_eq!(report.paths(), [found]);
        assert!(report.0["findings_elsewhere"].as_u64().unwrap() >= 2);
    }
}

#[test]
fn no_path_link_or_range_leads_out_of_the_project() {
    let outside = Project::new().with_flaws(&["private.py"]);
    let repo = Repo::of(&[("app.py", "print(1)\n")]);
    symlink(outside.path(""), repo.0.path("folder")).unwrap();
    symlink(outside.path("private.py"), repo.0.path("file.py")).unwrap();
    let (absolute, missing) = (outside.path("private.py"), outside.path("missing.py"));
    let (absolute, missing) = (absolute.to_str().unwrap(), missing.to_str().unwrap());
    let above = format!("../{}/private.py", outside.path("").file_name().unwrap().display());
    let mut server = Server::start(&repo.0.path(""));

    for path in
        [absolute, missing, &above, "..", "file.py", "folder/private.py", ".git/config", "a\0"]
    {
        let refusal = server.call("scan", json!({ "paths": ["app.py", path] }), true);
        assert_has(&refusal, &["is not among the project's files"]);
        assert_eq!(server.call("context", json!({ "path": path, "line": 1 }), true), refusal);
    }
    for range in [absolute, missing, &above, "HEAD:app.py", "--output=written", "--with=semgrep"] {
        let refusal = server.call("review", json!({ "range": range }), true);
        assert!(refusal.contains("no paths") || refusal.contains("check the name"), "{refusal}");
    }
    assert_has(&server.call("explain", json!({ "rule": "--help" }), true), &["no rule"]);
    for tool in ["scan", "review"] {
        assert!(server.report(tool, json!({})).findings().is_empty());
    }
}

#[test]
fn a_part_of_a_repository_shows_nothing_of_the_rest() {
    let beside = VIEW.replace("import shell", "from part import shell");
    let repo =
        Repo::of(&[("part/shell.py", SHELL), ("part/app.py", PYTHON.code), ("view.py", &beside)]);
    let mut server = Server::start(&repo.0.path("part"));
    assert_eq!(server.report("scan", json!({})).paths(), ["part/app.py"]);
    for path in ["part/shell.py", "shell.py"] {
        let context = server.call("context", json!({ "path": path, "line": 3 }), false);
        assert!(context.contains("os.system") && !context.contains("view"), "{context}");
    }
    server.call("context", json!({ "path": "view.py", "line": 1 }), true);
    assert_has(&server.call("review", json!({}), true), &["only a part of its repository"]);
}

#[test]
fn no_answer_shows_a_secret() {
    let (first, second) = (token(1), token(2));
    let repo = Repo::of(&[(".gitignore", ".env\n")]);
    repo.0.write("app.py", PYTHON.code.replace("['c']", &format!("['c'] + '{first}'")));
    repo.0.write(".env", format!("TOKEN={second}\n"));
    let mut server = Server::start(&repo.0.path(""));
    for (tool, arguments) in [
        ("scan", json!({ "paths": ["app.py", ".env"] })),
        ("review", json!({})),
        ("context", json!({ "path": "app.py", "line": 4 })),
        ("context", json!({ "path": ".env", "line": 1 })),
    ] {
        let answer = server.call(tool, arguments, false);
        assert!(answer.contains("****"), "{answer}");
        assert!(!answer.contains(&first[8..]) && !answer.contains(&second[8..]), "{answer}");
    }
}

#[test]
fn a_long_report_comes_in_pages_with_the_worst_first() {
    let project = Project::new()
        .with("a.py", "import hashlib\n".to_owned() + &"hashlib.md5(b'')\n".repeat(99))
        .with_flaws(&["z.py"]);
    (0..200).for_each(|number| project.write(format!("broken/{number}.py"), "def (:\n"));
    let mut server = Server::start(&project.path(""));
    let (mut places, mut offset) = (Vec::new(), json!(0));
    while !offset.is_null() {
        let page = server.report("scan", json!({ "offset": offset }));
        assert!(page.0.to_string().len() < 30_000);
        assert_eq!(page.notes().len() as u64 + page.0["notes_left_out"].as_u64().unwrap(), 200);
        places.extend(page.places());
        offset = page.0["next_offset"].clone();
    }
    let expected = (2..=100).map(|line| format!("a.py:{line}"));
    assert_eq!(places, Vec::from_iter(["z.py:4".to_owned()].into_iter().chain(expected)));
}

#[test]
fn bad_requests_are_answered_and_the_server_goes_on() {
    let project = Project::new().with_flaws(&["app.py"]);
    let mut server = Server::start(&project.path(""));
    server.send("not JSON");
    server.send(&"[".repeat(200_000));
    assert_eq!(server.ask("tools/call", json!({ "name": "fix" }))["error"]["code"], -32602);
    for (tool, arguments, cause) in [
        ("scan", json!({ "path": "app.py" }), "unknown field `path`"),
        ("scan", json!({ "min_confidence": "any" }), "`low`"),
        ("scan", json!({ "paths": ["a".repeat(100_000)] }), "bytes left out"),
        ("context", json!({ "path": "app.py", "line": 0 }), "nonzero"),
        ("context", json!({ "path": "app.py", "line": 99 }), "99"),
        ("review", json!({}), "repository"),
        ("review", json!({ "range": "main", "staged": true }), "not both"),
    ] {
        assert_has(&server.call(tool, arguments, true), &[cause]);
    }
    assert_eq!(server.report("scan", json!({})).paths(), ["app.py"]);
    project.write("sluice.toml", "version = 99\n");
    assert_has(&server.call("scan", json!({}), true), &["sluice.toml", "newer"]);
}

#[test]
fn it_ends_quietly_with_its_input_and_refuses_a_missing_directory() {
    let run = Project::new().run(&["mcp"]);
    assert_eq!((run.status, &*run.stdout, &*run.stderr), (0, "", ""));
    Project::new().run(&["mcp", "missing"]).assert_refused(&["cannot serve missing"]);
}
