//! However a query or command is built, its fix is the same, and nothing else in the file moves.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use regex::Regex;
use sluice_ir::Language;
use sluice_lower::view::{Shape, View};

use crate::project::Project;

/// Python for `parts` with a value between each two, built in one of four ways.
fn built(parts: &[String], way: usize) -> String {
    let names: Vec<String> = (1..parts.len()).map(|number| format!("v{number}")).collect();
    let with = |escape: fn(&str) -> String, hole: &dyn Fn(&str) -> String| {
        let rest = names.iter().zip(&parts[1..]).map(|(name, part)| hole(name) + &escape(part));
        format!("\"{}{}\"", escape(&parts[0]), rest.collect::<String>())
    };
    let braces = |part: &str| part.replace('{', "{{").replace('}', "}}");
    let values = names.join(", ");
    match way {
        0 => with(str::to_owned, &|name| format!("\" + {name} + \"")),
        1 => format!("f{}", with(braces, &|name| format!("{{{name}}}"))),
        2 => format!("{} % ({values},)", with(|part| part.replace('%', "%%"), &|_| "%s".into())),
        _ => format!("{}.format({values})", with(braces, &|_| "{}".into())),
    }
}

/// Fixes a handler that ends with `call`, and gives the literals in the fixed call, and its text.
fn fixed(call: &str, ending: &str) -> (Vec<String>, String) {
    let head = "# naïve 日本語\nimport sqlite3, subprocess\nfrom flask import request\n\n\
                def show():\n\tv1 = v2 = v3 = request.args['v']\n\t";
    let (head, tail) = (head.replace('\n', ending), format!("  # done{ending}"));
    let project = Project::new();
    project.write("app.py", &format!("{head}{call}{tail}"));
    let [(path, finding)] = &project.scan()[..] else { panic!("not one finding in {call}") };
    project.fix(path, finding).unwrap();
    assert!(project.scan().is_empty());
    let text = project.read(path);
    let call = text.strip_prefix(&head).and_then(|it| it.strip_suffix(&tail)).unwrap();
    let view = View::parse(Language::Python, path, call).unwrap();
    let literals = view.root().descendants().filter(|it| matches!(it.shape(), Shape::Text(_)));
    (literals.map(|it| it.constant_text().unwrap()).collect(), call.to_owned())
}

fn ending() -> impl Strategy<Value = &'static str> {
    prop::sample::select(vec!["\n", "\r\n"])
}

proptest! {
    #![proptest_config(Config {
        cases: 12,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_query_keeps_its_text_and_binds_each_value_in_order(
        columns in prop::collection::vec(("[a-z%{}é ?]{0,6}", any::<bool>()), 1..=3),
        way in 0..4_usize,
        ending in ending(),
    ) {
        let mut parts = vec!["SELECT 1 FROM t WHERE 1".to_owned()];
        let mut expected = parts[0].clone();
        for (constant, is_quoted) in &columns {
            let (clause, quote) = (format!(" AND a = '{constant}' AND b = "), if *is_quoted { "'" } else { "" });
            *parts.last_mut().unwrap() += &format!("{clause}{quote}");
            parts.push(quote.to_owned());
            expected += &format!("{clause}?");
        }
        let call = format!("sqlite3.connect(DB).execute({})", built(&parts, way));
        let (literals, call) = fixed(&call, ending);
        prop_assert_eq!(literals.concat(), expected);
        let values: Vec<&str> = Regex::new(r"v\d").unwrap().find_iter(&call).map(|it| it.as_str()).collect();
        prop_assert_eq!(&values[..], &["v1", "v2", "v3"][..columns.len()]);
    }

    #[test]
    fn a_command_is_split_as_a_shell_splits_it(
        words in prop::collection::vec("[a-z%é=-]{1,4}|'[a-z {}*;|$]{0,5}'", 0..4),
        way in 0..4_usize,
        ending in ending(),
    ) {
        let line = format!("report {} ", words.join("  "));
        let call = format!("subprocess.run({}, shell=True)", built(&[line.clone(), String::new()], way));
        let (literals, call) = fixed(&call, ending);
        prop_assert_eq!(Some(literals), shlex::split(&line));
        prop_assert!(call.contains("v1") && !call.contains("shell"));
    }
}
