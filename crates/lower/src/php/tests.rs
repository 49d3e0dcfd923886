use proptest::prelude::*;
use sluice_ir::{Constant, ModuleId, Name, Program};

use super::blade::rewrite;
use super::include_paths::normalise;
use super::output::Context;
use crate::testing::{free_names, linked, operations, seeded, written_constants};
use crate::{Language, Lowered, Refusal};

fn lower(text: &str) -> Result<Lowered, Refusal> {
    crate::lower(Language::Php, "a.php", text)
}

/// The files that the first file's import starting with `prefix` leads to.
fn imported<'a>(files: &[(&'a str, &str)], prefix: &str) -> Vec<&'a str> {
    let mut sorted = files.to_vec();
    sorted.sort_unstable();
    let Program { modules, links, .. } = linked(Language::Php, &sorted);
    let from = sorted.iter().position(|file| *file == files[0]).unwrap();
    let import = modules[from].imports.iter().position(|it| it.starts_with(prefix)).unwrap();
    let values =
        links.imports[from][import].namespace.map(|id| &links.namespaces[id.index()].values);
    values.into_iter().flatten().map(|&(ModuleId(module), _)| sorted[module as usize].0).collect()
}

#[test]
fn includes_lead_to_the_files_that_their_paths_fit() {
    for (path, expected) in [
        ("'db.php'", vec!["app/db.php"]),
        ("__DIR__ . '/../db.php'", vec!["db.php"]),
        ("dirname(__FILE__, 2) . DIRECTORY_SEPARATOR . 'db.php'", vec!["db.php"]),
        ("LIBRARY . 'db.php'", vec!["lib/db.php"]),
        ("$root . '/lib/db.php'", vec!["lib/db.php"]),
        ("\"pages/$name.php\"", vec!["app/pages/a.php", "app/pages/b.php"]),
        ("__DIR__ . '/lib/db.php'", vec![]),
        ("\"$name.php\"", vec![]),
    ] {
        let (page, script) = (format!("<?php include {path};"), "<?php run();");
        let mut files = vec![("app/page.php", page.as_str())];
        files.push(("lib/setup.php", "<?php define('LIBRARY', __DIR__ . '/');"));
        let others = ["app/db.php", "db.php", "lib/db.php", "app/pages/a.php", "app/pages/b.php"];
        files.extend(others.map(|path| (path, script)));
        assert_eq!(imported(&files, "script "), expected, "{path}");
    }
}

#[test]
fn a_class_is_found_in_any_case_and_the_nearest_wins() {
    let class = "<?php namespace Shop; class Cart {}";
    let files =
        [("b/page.php", "<?php new \\SHOP\\cart;"), ("a/C.php", class), ("b/x/C.php", class)];
    assert_eq!(imported(&files, "class "), ["b/x/C.php"]);
}

#[test]
fn code_around_a_syntax_error_is_kept() {
    for text in [
        "<?php before(); $x = = 1; after();",
        "<?php function f() {\n before()\n}\nfunction g() {\n after();\n}",
        "<?php before(); if ($x) { after();",
        "<?php class A { function f() { before(); } publc function g() { after(); } }",
    ] {
        let lowered = lower(text).unwrap();
        assert!(!lowered.errors.is_empty(), "{text}");
        let names = free_names(&lowered.module);
        assert!(names.contains(&"before") && names.contains(&"after"), "{text}");
    }
}

#[test]
fn valid_syntax_that_the_grammar_lacks_is_no_error() {
    for text in [
        "<?php f($a{0}, $a->b{$c - 1}, $a[1]{2}); if ($a){g();}",
        "<?xml version='1.0'?><a><?= f(1, 2), ',' ?></a>",
        "plain",
        "<? f() ?>",
        "",
    ] {
        assert!(lower(text).unwrap().errors.is_empty(), "{text}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    for (open, close) in
        [("(", ")"), ("f(", ")"), ("[", "]"), ("!", ""), ("fn() => ", ""), ("$a = ", ""), ("$", "")]
    {
        let text = format!("<?php $a = {}$a{};", open.repeat(20_000), close.repeat(20_000));
        assert!(matches!(lower(&text), Err(Refusal::TooDeep)), "{open}");
    }
    for open in ["{", "if ($a) {", "$f = function () {", "while ($a) {"] {
        let text = format!("<?php {}{}", open.repeat(20_000), "};".repeat(20_000));
        assert!(matches!(lower(&text), Err(Refusal::TooDeep)), "{open}");
    }
}

#[test]
fn long_chains_are_not_nesting() {
    for link in [" . $a", " + 1", " && $a", "->f()", "[0]", "; if ($a) f(); else if ($a) f()"] {
        let lowered = lower(&format!("<?php $a = $a{};", link.repeat(5_000)));
        assert!(lowered.is_ok_and(|lowered| lowered.errors.is_empty()), "{link}");
    }
}

#[test]
fn sharing_variables_with_many_includes_stays_linear() {
    let size = |count: usize| {
        let lines = (0..count).map(|at| format!("$v{at} = f(); if ($c) include 'p{at}.php';\n"));
        operations(&lower(&format!("<?php {}", lines.collect::<String>())).unwrap().module).count()
    };
    assert!(size(4_000) < 5 * size(1_000));
}

#[test]
fn strings_lose_their_escapes_and_patterns_their_delimiters() {
    let module = lower(r#"<?php function f() { $a = 'a\'\n'; $a = "\$\n\q"; $a = '#^a$#iu'; }"#);
    let written = written_constants(&module.unwrap().module);
    let [single, double] = ["a'\\n", "$\n\\q"].map(|text| Constant::Text(Name::from(text)));
    let pattern = Constant::Pattern { source: "(?i)^a$".into(), global: true };
    assert_eq!(written, [single, double, pattern]);
}

fn soup(words: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(words), 0..40).prop_map(|words| words.concat())
}

const MARKUP: &[&str] = &["<a ", "<script>", "</script>", "'", "\"", ">", "b=", "é"];
const BLADE: &[&str] = &[
    "@if($a)",
    "@else",
    "@elseif($b)",
    "@endif",
    "@foreach($a as $b)",
    "@endforeach",
    "@auth",
    "@endauth",
    "@forelse($a as $b)",
    "@empty",
    "@endforelse",
    "{!! $c !!}",
    "{{$d}}",
    "語",
    " ",
    "@include('a')",
    "@unless($a)",
    "@endunless",
    "<x-a :b=\"$c\">",
];
const CODE: &[&str] = &[
    "<?php ",
    "?>",
    "<?=",
    "$a",
    "$$",
    "=",
    "&",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ";",
    ",",
    "'",
    "\"",
    "語",
    "->",
    "::",
    "f",
    "fn",
    "=>",
    "function ",
    "class ",
    "if",
    "else ",
    "switch",
    "case ",
    ":",
    "goto f;",
    "foreach",
    " as ",
    "break 2;",
    "try",
    "finally",
    "match",
    "include ",
    "new ",
    "@if",
    "{!!",
    "!!}",
    "list",
    "global ",
    "static ",
    "return ",
    "\n",
];

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_context_and_its_opening_agree(text in soup(MARKUP)) {
        let opening = Context::Text.after(&text).opening().unwrap();
        prop_assert_eq!(Context::Unknown.after(opening).opening(), Some(opening));
    }

    #[test]
    fn a_normalised_path_stays_so(path in soup(&["a", "/", "..", ".", "b.php"])) {
        let once = normalise(&path);
        prop_assert!(!once.split('/').any(|segment| segment == ".." || segment == "."));
        prop_assert_eq!(normalise(&once), once);
    }

    #[test]
    fn blade_in_any_order_is_valid_php_with_its_expressions_in_place(text in soup(BLADE)) {
        let rewritten = rewrite(&text);
        for (at, _) in rewritten.uses {
            let kept = at as usize..at as usize + "$c".len();
            prop_assert_eq!(&rewritten.code[kept.clone()], &text[kept]);
        }
        let lowered = crate::lower(Language::Php, "a.blade.php", &text).unwrap();
        prop_assert!(lowered.errors.is_empty(), "{}", rewritten.code);
    }

    #[test]
    fn any_text_lowers_with_spans_inside_it(code in soup(CODE)) {
        for (path, text) in [("a.php", format!("<?php {code}")), ("a.blade.php", code.clone())] {
            let Lowered { module, errors } = crate::lower(Language::Php, path, &text).unwrap();
            let instructions = module.functions.iter().flat_map(|function| &function.instructions);
            for span in instructions.map(|it| it.span).chain(errors.iter().map(|it| it.span)) {
                prop_assert!(text.get(span.range()).is_some(), "{path}: {span:?}");
            }
        }
    }
}
