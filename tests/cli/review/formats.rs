//! What each format says of a change, with and without time to finish.

use sluice::scan::review::{Checkout, Review, Reviewed};
use sluice::scan::{Config, Scanner};

use super::{GUARD, GUARDED_VIEW, NO_GUARD, Repo, SHELL, secret, view};
use crate::reports::sarif_schema;
use crate::secrets::FORMATS;
use crate::support::{JAVA, JAVASCRIPT, PYTHON};

/// Its last commit removes a guard, adds a source, fixes a flaw and suppresses another.
fn eventful() -> Repo {
    let files = [
        ("shell.py", SHELL),
        ("guard.py", GUARD),
        ("view.py", GUARDED_VIEW),
        ("app.js", JAVASCRIPT.code),
    ];
    let repo = Repo::of(&files);
    let excused =
        PYTHON.code.replace("'])\n", "'])  # sluice: ignore[command-injection] trusted\n");
    repo.commit(&[
        ("guard.py", NO_GUARD),
        ("new.py", &view("a")),
        ("app.js", ""),
        ("excused.py", &excused),
    ]);
    repo
}

#[test]
fn every_format_shows_the_changed_lines_the_fixes_and_the_suppressions() {
    let repo = eventful();
    for format in FORMATS.into_iter().filter(|&format| format != "json") {
        let run = repo.run(&format!("review HEAD^! --format={format}"));
        run.assert_status(1);
        let report = run.stdout.replace('\\', "");
        for part in [
            "lines on the trace: new.py:4",
            "command-injection at app.js:4",
            "excused.py:4: ignore[",
        ] {
            assert!(report.contains(part), "no `{part}` in {report}");
        }
    }
    let text = repo.run("review HEAD^!").stdout;
    assert!(text.contains("source: remote input (changed)"), "{text}");
    assert!(
        text.contains("1 new finding in 4 changed files") && text.contains("; 1 fixed;"),
        "{text}"
    );
    let annotations = repo.run("review HEAD^! --format=github").stdout;
    assert!(annotations.starts_with("::error file=new.py,line=4,"), "{annotations}");
}

#[test]
fn each_step_says_what_is_left_and_languages_that_are_not_touched_take_none() {
    let repo = Repo::of(&[("App.java", JAVA.code)]);
    repo.commit(&[("a.yml", &secret(1)), ("tests/a_test.go", "package a\n")]);
    repo.commit(&[("a.py", PYTHON.code), ("a.js", JAVASCRIPT.code)]);
    let change = Checkout::discover(&repo.path()).unwrap().revisions("HEAD~2..HEAD").unwrap();
    let changes = vec![(Config::discover(&change.target()).unwrap(), change)];
    let mut drafts = Vec::new();
    let mut publish = |reviews: Vec<_>| drafts.push(Reviewed::combine(&reviews));
    Review::run(&Scanner::new(None).unwrap(), changes, None, &|_| {}, &mut publish).unwrap();

    let steps = [
        "secrets in 4 changed files",
        "secrets in 1 commit",
        "python code (a.py)",
        "javascript code (a.js)",
    ];
    // The second draft has a secret, and quotes nothing until every other secret is known.
    let expected = [(0, 0, 0), (1, 1, 0), (1, 1, 1), (2, 1, 1), (3, 2, 2), (4, 3, 3)];
    assert_eq!(drafts.len(), expected.len());
    for (draft, (done, found, quoted)) in drafts.into_iter().zip(expected) {
        assert_eq!(draft.change.unwrap().unfinished, steps[done..]);
        let quoting = draft.findings.iter().filter(|it| !it.location.excerpt.text.is_empty());
        assert_eq!((draft.findings.len(), quoting.count()), (found, quoted));
    }
}

#[test]
fn sarif_stays_valid() {
    let (repo, schema) = (eventful(), jsonschema::validator_for(&sarif_schema()).unwrap());
    for (options, is_finished) in [("", true), ("--deadline=0", false)] {
        let log = repo.run(&format!("review HEAD^! --format=sarif {options}")).json();
        schema.validate(&log).unwrap();
        assert_eq!(log["runs"][0]["invocations"][0]["executionSuccessful"], is_finished);
    }
}

#[test]
fn a_review_with_no_time_is_never_plainly_clean() {
    let repo = eventful();
    for format in FORMATS {
        let run = repo.run(&format!("review HEAD^! --deadline=0 --format={format}"));
        run.assert_status(0);
        assert!(run.stdout.replace('_', " ").contains("not analysed"), "{}", run.stdout);
        assert!(!run.stdout.contains("No new findings") && run.stderr.contains("out of time"));
    }
    assert_eq!(repo.review("HEAD^! --deadline=0").0["summary"]["complete"], false);
    repo.run("review HEAD^! --deadline=0 --strict").assert_status(2);
    assert_eq!(repo.review("HEAD^! --deadline=10m").0["summary"]["complete"], true);
}
