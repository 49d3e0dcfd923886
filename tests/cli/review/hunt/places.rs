//! Where explorations start.

use super::*;

fn quiet() -> StandIn {
    Script { suspicions: suspicions(&[]), ..Script::finding("notes.py", CALL) }.start()
}

impl Report {
    fn explored(&self) -> Vec<String> {
        self.places_at("/hunt/explorations")
    }
}

#[test]
fn changed_code_in_any_language_is_explored_and_tests_and_prose_are_not() {
    let repo = Repo::of(&[("gone.py", STORE), ("moved.py", CHECKED), ("said.py", "a = 1\n")]);
    repo.git("mv moved.py here.py");
    repo.0.write("image.bin", [0u8; 100]);
    repo.commit(&[
        ("gone.py", ""),
        ("said.py", "a = 1\n# more\n"),
        ("app.rb", "def show\r\n  render id\r\nend\r\n"),
        ("new.go", "package a\n"),
        ("tests/test_a.py", "b = 2\n"),
        ("README.md", "Hello\n"),
    ]);
    assert_eq!(repo.hunted(&quiet(), "").explored(), ["new.go:1", "app.rb:1"]);
}

#[test]
fn every_changed_line_is_shown_within_a_small_budget() {
    let function = |n: usize, verb: &str| {
        format!("def f{n}(a):\n    b = a + {n}\n    return {verb}_{n}(b)\n\n")
    };
    let file = |verb: &str| {
        String::from_iter((0..60).map(|n| function(n, if n % 3 == 0 { "keep" } else { verb })))
    };
    let repo = Repo::of(&[("big.py", &file("old"))]);
    repo.commit(&[("big.py", &file("new"))]);
    let server = quiet();
    assert!(repo.hunted(&server, "--context-budget 1000").explored().len() > 1);
    let prompts = all_prompts(&server);
    assert!(
        (0..60)
            .filter(|n| n % 3 != 0)
            .all(|n| prompts.contains(&format!("|     return new_{n}(b)")))
    );
    assert!(server.requests().iter().all(|it| sluice::triage::tokens(&it.prompt()) < 2000));
}

#[test]
fn a_scan_starts_from_handlers_and_says_what_its_limit_left_out() {
    let view =
        "from flask import Flask\napp = Flask('a')\n@app.route('/')\ndef home():\n    return 'a'\n";
    let repo = Repo::of(&[("notes.py", UNCHECKED), ("store.py", STORE), ("view.py", view)]);
    let run = Run::of(&mut repo.asking(&quiet(), "scan --hunt --hunt-limit 1 -f json"));
    assert_eq!(Report(run.json()).explored(), ["view.py:1"]);
    assert!(run.stderr.contains("the hunt left out 2 places"), "{}", run.stderr);

    let report = reported(
        &mut repo.asking(&Script::finding("notes.py", CALL).start(), "scan --hunt notes.py"),
    );
    assert_eq!(
        (report.places(), &report.suspicion()["tie"]["kind"]),
        (vec!["notes.py:4".into()], &json!("scanned"))
    );
}
