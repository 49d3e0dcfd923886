//! Odd files and bad arguments.

use super::{SHELL, guarded};
use crate::support::Project;

#[test]
fn encodings_and_line_endings_do_not_matter() {
    let expected = guarded().context("shell.py:4").code();
    let utf16 =
        [0xFEFF].into_iter().chain(SHELL.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    let texts =
        [SHELL.replace('\n', "\r\n"), SHELL.replace('\n', "\r"), format!("\u{feff}{SHELL}")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(guarded().with("shell.py", bytes).context("shell.py:4").code(), expected);
    }
}

#[test]
fn of_a_huge_function_the_lines_that_bear_on_the_place_are_kept() {
    let filler = String::from_iter((0..5000).map(|n| format!("    other{n} = work({n})\n")));
    let code = format!(
        "def f(given):\n{filler}    name = decode(given)\n{filler}    if bad(name):\n        return\n{filler}    launch(name)\n{filler}"
    );
    let shown = Project::new().with("a.py", code).context("a.py:15005 --budget 500");
    shown.assert_holds(&[
        "def f(given):",
        "name = decode(given)",
        "if bad(name):\n        return",
        "launch(name)",
    ]);
    assert!(shown.0["tokens"].as_u64().unwrap() <= 500);
}

#[test]
fn a_long_line_is_cut_around_its_finding() {
    let padding = "語 = 1; ".repeat(5000);
    let code = format!(
        "import os, flask\ndef f():\n    {padding}os.system(flask.request.args['c']); {padding}\n"
    );
    let shown = Project::new().with("a.py", code).context("a.py:3");
    shown.assert_holds(&["os.system(flask.request.args['c'])"]);
    assert!(shown.code().len() < 500);
}

#[test]
fn broken_deep_and_empty_files_have_a_context() {
    let deep = format!("a = {}1{}\n", "(".repeat(200_000), ")".repeat(200_000));
    for (path, code) in [("a.py", "def f(:\n  g(\n"), ("a.js", &deep), ("a.go", ""), ("a.c", "\n")]
    {
        let shown = Project::new().with(path, code).context(&format!("{path}:1"));
        assert_eq!(shown.regions().next().unwrap()["start_line"], 1);
    }
}

#[test]
fn code_cannot_act_on_the_terminal() {
    let run = Project::new().with("a.py", "a = '\u{1b}[2J\u{202e}'\n").run(&["context", "a.py:1"]);
    assert!(run.stdout.contains(r"'\u{1b}[2J\u{202e}'"), "{}", run.stdout);
}

#[test]
fn the_whole_repository_is_searched_from_any_folder_of_it() {
    let project = guarded().with_git().with("sub/a:1.txt", "text\n");
    let run = |place: &str| {
        crate::support::Run::of(
            crate::support::sluice(&project.path("sub")).args(["context", place]),
        )
    };
    assert!(run("../shell.py:4").stdout.contains("## trace: view.py"));
    assert_eq!(run("a:1.txt:1").stdout, "## enclosing: sub/a:1.txt\n1| text\n");
}

#[test]
fn a_bad_place_is_refused_with_the_reason() {
    let project = guarded().with("image.dat", [0u8; 64]).with("sub/a.py", "");
    for (arguments, said) in [
        ("shell.py", "a colon and a line"),
        ("shell.py:", "a colon and a line"),
        (":3", "a colon and a line"),
        ("shell.py:-1", "a colon and a line"),
        ("shell.py:99999999999", "a colon and a line"),
        ("shell.py:0", "lines count from 1"),
        ("shell.py:8", "no line 8 in shell.py, which has 7 lines"),
        ("missing.py:1", "missing.py"),
        ("sub:1", "sub is not a file"),
        ("image.dat:1", "not text"),
        ("shell.py:4 --budget 5", "a budget of 5 tokens"),
        ("shell.py:4 --project nowhere", "nowhere"),
    ] {
        let words = Vec::from_iter(["context"].into_iter().chain(arguments.split(' ')));
        project.run(&words).assert_refused(&[said]);
    }
}
