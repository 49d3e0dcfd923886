use proptest::prelude::*;
use sluice_ir::{Op, Program};

use super::literals::{Piece, format_pieces, unquote};
use super::specifier::{Form, Specifier};
use crate::testing::{called_methods, linked, seeded, written_texts};
use crate::{Language, Lowered, Refusal};

fn lower(text: &str) -> Result<Lowered, Refusal> {
    crate::lower(Language::Rust, "a.rs", text)
}

fn in_function(code: &str) -> String {
    format!("fn f(a: String) {{ {code} }}")
}

/// Where the last path in the first file leads: `file item`, or a library's names.
fn target(files: &[(&str, &str)], manifests: &[(&str, &str)]) -> String {
    let Program { modules, paths, links, .. } =
        linked(Language::Rust, &[files, manifests].concat());
    let target = links.imports[0].last().unwrap();
    let item = target.namespace.map(|id| links.namespaces[id.index()].values[0]);
    let item = item.map(|(module, variable)| {
        format!("{} {}", paths[module.index()], modules[module.index()].variable(variable).name)
    });
    item.or(target.library.map(|name| name.to_string())).unwrap_or_default()
}

#[test]
fn paths_lead_to_items_without_a_root_file() {
    let files = [
        ("src/api/a.rs", "fn f() { crate::db::pool::open() }"),
        ("src/db/pool.rs", "pub fn open() {}"),
    ];
    assert_eq!(target(&files, &[]), "src/db/pool.rs open");
}

#[test]
fn a_binary_sees_its_package_and_not_its_neighbours() {
    let manifests = [("Cargo.toml", "[package]\nname = \"my-app\"")];
    for (call, expected) in [("my_app::run", "src/lib.rs run"), ("crate::run", "")] {
        let caller = format!("fn main() {{ {call}() }}");
        let files = [("src/bin/tool.rs", caller.as_str()), ("src/lib.rs", "pub fn run() {}")];
        assert_eq!(target(&files, &manifests), expected);
    }
}

#[test]
fn a_dependency_from_the_registry_is_not_a_local_crate_of_its_name() {
    let files =
        [("app/src/main.rs", "fn f() { url::parse() }"), ("url/src/lib.rs", "pub fn parse() {}")];
    assert_eq!(target(&files, &[]), "url/src/lib.rs parse");
    assert_eq!(target(&files, &[("app/Cargo.toml", "dependencies.url = \"2\"")]), "url.parse");
}

#[test]
fn a_function_does_not_hide_the_module_of_its_name() {
    let files = [
        ("main.rs", "mod run; use run::run; fn f() { run::other() }"),
        ("run.rs", "pub fn run() {} pub fn other() {}"),
    ];
    assert_eq!(target(&files, &[]), "run.rs other");
    assert_eq!(target(&[("a.rs", "use glob::glob; fn f() { glob::other() }")], &[]), "glob.other");
}

#[test]
fn globs_bring_only_what_is_visible_and_cycles_end() {
    let files = [
        ("main.rs", "mod a; mod b; use a::*; use b::*; use std::fs::*; fn f() { read() }"),
        (
            "a.rs",
            "use super::*; pub use crate::b::*; use other::read; pub use self::x as y; pub use self::y as x;",
        ),
        ("b.rs", "pub use crate::a::*;"),
    ];
    assert_eq!(target(&files, &[]), "read|std.fs.read");
}

#[test]
fn code_around_a_syntax_error_is_kept() {
    for text in [
        "fn f() {\n    a.before();\n    let x = = 1;\n    a.after();\n}",
        "fn f() {\n    a.before()\n    a.after();\n}",
        "fn f() {\n    a.before();\n    if x {\n        a.after();\n}",
        "fn f( {\n    a.before();\n}\n\nfn g() {\n    a.after();\n}",
    ] {
        let lowered = lower(text).unwrap();
        let mut called = called_methods(&lowered.module);
        called.sort_unstable();
        assert!(!lowered.errors.is_empty(), "{text}");
        assert_eq!(called, ["after", "before"], "{text}");
    }
}

#[test]
fn valid_syntax_that_the_grammar_lacks_is_no_error() {
    for code in [
        "let S { #[cfg(feature = \"x\")] b, .. } = a.kept();",
        "let b = #[allow(unused)] a.kept();",
        "try!(a.kept());",
        "let b: fn(&_, &mut _, *const _) -> _ = a.kept();",
        "m!(~a, $); a.kept();",
    ] {
        let lowered = lower(&in_function(code)).unwrap();
        assert!(lowered.errors.is_empty(), "{code}");
        assert!(called_methods(&lowered.module).contains(&"kept"), "{code}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let nested =
        |open: &str, inner, close: &str| open.repeat(20_000) + inner + &close.repeat(20_000);
    for code in [
        nested("(", "a", ")"),
        nested("f(", "a", ")"),
        nested("!", "a", ""),
        nested("|x| ", "a", ""),
        nested("a.map(|a| ", "a", ")"),
        nested("{", "", "}"),
        nested("if a {", "", "}"),
        nested("mod m {", "", "}"),
        nested("fn g() {", "", "}"),
        format!("let {} = a;", nested("Some(", "b", ")")),
        format!("use {};", nested("a::{", "b", "}")),
        format!("json!({})", nested("[", "a", "]")),
    ] {
        assert!(matches!(lower(&in_function(&code)), Err(Refusal::TooDeep)), "{}", &code[..20]);
    }
}

#[test]
fn long_chains_and_deep_types_or_macros_are_not_refused() {
    let long = |start: &str, link: &str, end: &str| [start, &link.repeat(5_000), end].concat();
    for code in [
        long("a", " + a", ";"),
        long("a", " && a", ";"),
        long("a", ".f()?.b", ";"),
        long("if a {}", " else if a {}", ""),
        long("match a { 0", " | 1", " => {} }"),
        long("let b: ", "Box<", &long("u8", ">", " = a;")),
        long("", "format!(\"{}\", ", &long("a", ")", ";")),
    ] {
        let lowered = lower(&in_function(&code));
        assert!(lowered.is_ok_and(|lowered| lowered.errors.is_empty()), "{}", &code[..20]);
    }
}

#[test]
fn a_question_mark_outside_a_function_has_somewhere_to_go() {
    assert!(lower("const A: u8 = b?; c()?;").is_ok());
}

#[test]
fn a_macros_arguments_keep_their_places() {
    let text = in_function("let b = format!(\"é{}\", a.wrapped(1));");
    let module = lower(&text).unwrap().module;
    let call = module.functions[1].instructions.iter().find(|it| matches!(it.op, Op::Call(..)));
    assert_eq!(&text[call.unwrap().span.range()], "a.wrapped(1)");
}

#[test]
fn literals_lose_their_quotes_and_escapes() {
    let code = in_function("let b = r#\"a\\\"\"#; let b = b'\\x41'; let b = \"one \\\n   two\";");
    let module = lower(&code).unwrap().module;
    assert_eq!(written_texts(&module), ["a\\\"", "A", "one two"]);
}

/// Pieces of code, which in any order make programs that are mostly broken.
const FRAGMENTS: [&str; 44] = [
    "fn f(",
    "a",
    "a: &mut String",
    "Path(a): Path<(u8, T)>",
    ")",
    "{",
    "}",
    "(",
    "[",
    "]",
    ";",
    ",",
    "let ",
    "mut ",
    " = ",
    "match a ",
    " => ",
    "if ",
    " else ",
    "Some(",
    "Err(",
    "|a| ",
    "?",
    ".map(",
    ".chars().all(",
    "return ",
    "break ",
    "loop ",
    "for a in ",
    "format!(",
    "matches!(",
    "select! {",
    "json!(",
    "\"{a}é\"",
    "'/'",
    "impl T ",
    "struct T",
    "use a::",
    "async ",
    "macro_rules! m ",
    "$a",
    " | ",
    "#[cfg(a)] ",
    "\n",
];

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_string_is_read_as_it_is_printed(text in any::<String>()) {
        let printed = format!("{text:?}");
        prop_assert_eq!(unquote(&printed), text);
    }

    #[test]
    fn doubled_braces_are_no_holes(before in "[a{} é]*", after in "[a{} é]*") {
        let escaped = |text: &str| text.replace('{', "{{").replace('}', "}}");
        let template = format!("{}{{name:>4}}{}", escaped(&before), escaped(&after));
        let filled: String = format_pieces(&template)
            .map(|piece| match piece {
                Piece::Literal(text) => text,
                Piece::Hole { argument, .. } => argument,
            })
            .collect();
        prop_assert_eq!(filled, format!("{before}name{after}"));
    }

    #[test]
    fn a_specifier_is_read_as_it_is_spelled(scope in "(a::)*", name in "[a*]*", path in "[a: ./]*") {
        for form in [Form::Reference, Form::Use, Form::PublicUse, Form::MacroUse, Form::FileModule, Form::TestModule, Form::InlineModule] {
            let specifier = Specifier { form, scope: &scope, name: &name, path: &path };
            prop_assert_eq!(Specifier::read(specifier.spell().as_str()), Some(specifier));
        }
    }

    #[test]
    fn any_code_gives_spans_inside_it(pieces in prop::collection::vec(prop::sample::select(&FRAGMENTS[..]), 0..24)) {
        let text = pieces.concat() + &in_function(&pieces.concat());
        let module = lower(&text).unwrap().module;
        for instruction in module.functions.iter().flat_map(|function| &function.instructions) {
            prop_assert!(text.get(instruction.span.range()).is_some());
        }
    }
}
