//! Random projects, rewritten at random.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::Repo;

const FILES: usize = 3;

/// What a handler does. Few differ, so that most projects have twins.
#[derive(Clone, Debug)]
struct Behaviour {
    parameter: usize,
    command: usize,
    is_guarded: bool,
}

/// How it is written, none of which matters to its flaw.
#[derive(Clone, Debug)]
struct Style {
    file: usize,
    rank: u8,
    name: u8,
    variable: u8,
    is_spread: bool,
    has_helper: bool,
}

type Handler = (Behaviour, Style);

fn behaviour() -> impl Strategy<Value = Behaviour> {
    (0..2_usize, 0..2_usize, prop::bool::weighted(0.3))
        .prop_map(|(parameter, command, is_guarded)| Behaviour { parameter, command, is_guarded })
}

fn style() -> impl Strategy<Value = Style> {
    (0..FILES, any::<u8>(), 0..2_u8, 0..2_u8, any::<[bool; 2]>()).prop_map(
        |(file, rank, name, variable, [is_spread, has_helper])| Style {
            file,
            rank,
            name,
            variable,
            is_spread,
            has_helper,
        },
    )
}

fn written(number: usize, (does, style): &Handler, is_python: bool) -> String {
    let (name, variable) = (format!("view{number}_{}", style.name), format!("v{}", style.variable));
    let (command, parameter) = (["ls", "cat"][does.command], does.parameter);
    let gap = if style.is_spread { "\n        " } else { "" };
    let call = if is_python { "os.system" } else { "child.exec" };
    let sink = format!("{call}({gap}'{command} ' + {variable}{gap})");
    let last = if style.has_helper { format!("run_{name}({variable})") } else { sink.clone() };
    let (helper, guard, handler) = if is_python {
        (
            format!("def run_{name}({variable}):\n    {sink}\n\n"),
            format!("    if {variable} != 'a':\n        return\n"),
            format!(
                "def {name}():\n    {variable} = request.args['p{parameter}']\nGUARD    {last}\n\n"
            ),
        )
    } else {
        (
            format!("function run_{name}({variable}) {{\n    {sink};\n}}\n\n"),
            format!("    if ({variable} !== 'a') return;\n"),
            format!(
                "app.get('/{name}', (req, res) => {{\n    const {variable} = req.query.p{parameter};\nGUARD    {last};\n}});\n\n"
            ),
        )
    };
    let handler = handler.replace("GUARD", if does.is_guarded { &guard } else { "" });
    if style.has_helper { helper + &handler } else { handler }
}

fn commit(repo: &Repo, handlers: &[Handler], folder: &str, is_python: bool) {
    repo.git("rm -r --quiet --ignore-unmatch .");
    let (imports, ending) = match is_python {
        true => ("import os\nfrom flask import request\n\n", "py"),
        false => {
            ("const child = require('child_process');\nconst app = require('express')();\n\n", "js")
        }
    };
    for file in 0..FILES {
        let mut own: Vec<_> =
            handlers.iter().enumerate().filter(|it| it.1.1.file == file).collect();
        own.sort_by_key(|(_, (_, style))| style.rank);
        let code: String = own.into_iter().map(|(at, it)| written(at, it, is_python)).collect();
        repo.0.write(format!("{folder}/m{file}.{ending}"), format!("{imports}{code}"));
    }
    repo.commit(&[]);
}

/// Before and after: some handlers are written in another way.
fn rewriting() -> impl Strategy<Value = [Vec<Handler>; 2]> {
    prop::collection::vec((behaviour(), style(), prop::option::of(style())), 1..9).prop_map(|all| {
        let before = all.iter().map(|(does, old, _)| (does.clone(), old.clone())).collect();
        [before, all.into_iter().map(|(does, old, new)| (does, new.unwrap_or(old))).collect()]
    })
}

proptest! {
    #![proptest_config(Config { cases: 24, max_shrink_iters: 60, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn rewriting_introduces_nothing_and_hides_no_planted_flaw(
        [before, mut after] in rewriting(),
        (planted, style) in (behaviour(), style()),
        folder in "[ab]",
        is_python: bool,
    ) {
        let repo = Repo::empty("");
        commit(&repo, &before, "a", is_python);
        commit(&repo, &after, &folder, is_python);
        repo.review("HEAD~..HEAD").assert_no_difference();

        // A guard is taken out, or else a handler is added, which may be a copy of another.
        match after.iter_mut().find(|(does, _)| does.is_guarded) {
            Some((does, _)) => does.is_guarded = false,
            None => after.push((Behaviour { is_guarded: false, ..planted }, style)),
        }
        commit(&repo, &after, &folder, is_python);
        for range in ["HEAD~..HEAD", "HEAD~2..HEAD"] {
            let report = repo.review(range);
            prop_assert_eq!(report.findings().len(), 1, "{}", range);
            prop_assert!(report.places_at("/change/fixed").is_empty());
        }
    }
}
