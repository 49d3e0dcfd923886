use proptest::prelude::*;

use sluice_ir::{Constant, Program};

use super::imports::{library_name, likely_name};
use crate::testing::{called_methods, linked, seeded, written_constants};
use crate::{Language, Lowered, Refusal};

fn lower(text: &str) -> Result<Lowered, Refusal> {
    crate::lower(Language::Go, "a.go", text)
}

fn in_function(code: &str) -> String {
    format!("package a\nfunc f(a string) {{\n{code}\n}}\n")
}

/// The files that importing `path` leads to from `app/main.go`.
fn imported(others: &[(&str, &str)], path: &str) -> Vec<String> {
    let main = format!("package main\nimport \"{path}\"\n");
    let Program { modules, paths, links, .. } =
        linked(Language::Go, &[&[("app/main.go", main.as_str())], others].concat());
    let index = modules[0].imports.iter().position(|import| *import == path).unwrap();
    let package = links.imports[0][index].namespace.map(|id| &links.namespaces[id.index()]);
    package.iter().flat_map(|it| &it.modules).map(|id| paths[id.index()].clone()).collect()
}

#[test]
fn imports_follow_the_nearest_module_and_its_replacements() {
    let files = [
        (
            "app/go.mod",
            "module m.io/app/v2 // own\r\nreplace (\r\n\tm.io/lib v1.0.0 => ../fork\r\n)",
        ),
        ("app/db/a.go", "package db"),
        ("app/db/b.go", "package db"),
        ("app/db/b_test.go", "package db_test"),
        ("fork/x/x.go", "package x"),
        ("lib/go.mod", "module m.io/lib"),
        ("lib/x/x.go", "package x"),
        ("tools/go.mod", "module \"m.io/tools\""),
        ("tools/t.go", "package tools"),
    ];
    assert_eq!(imported(&files, "m.io/app/v2/db"), ["app/db/a.go", "app/db/b.go"]);
    assert_eq!(imported(&files, "m.io/lib/x"), ["fork/x/x.go"]);
    assert_eq!(imported(&files, "m.io/tools"), ["tools/t.go"]);
    assert_eq!(imported(&files, "other.io/app/db"), [""; 0]);
}

#[test]
fn without_a_module_an_import_leads_to_the_directory_that_it_ends_with() {
    let files = [("app/http/h.go", "package http"), ("store/s.go", "package store")];
    assert_eq!(imported(&files, "m.io/shop/store"), ["store/s.go"]);
    assert_eq!(imported(&files, "./http"), ["app/http/h.go"]);
    assert_eq!(imported(&files, "net/http"), [""; 0]);
}

#[test]
fn major_versions_share_their_names() {
    for (path, package, library) in [
        ("github.com/labstack/echo/v4", "echo", "github.com.labstack.echo"),
        ("github.com/jackc/pgx/v5/pgxpool", "pgxpool", "github.com.jackc.pgx.pgxpool"),
        ("gopkg.in/yaml.v3", "yaml", "gopkg.in.yaml"),
        ("github.com/redis/go-redis/v9", "redis", "github.com.redis.go-redis"),
    ] {
        assert_eq!((likely_name(path), library_name(path).as_str()), (package, library));
    }
}

#[test]
fn an_interface_is_implemented_by_the_types_with_all_its_methods() {
    let Program { modules, links, .. } = linked(
        Language::Go,
        &[
            (
                "a/a.go",
                "package a\ntype R interface { Read(n int) }\ntype RW interface { R; Write() }",
            ),
            (
                "b/b.go",
                "package b\ntype Both struct { Half }\ntype Half struct{}\ntype Odd struct{}",
            ),
            ("b/c.go", "package b\nfunc (Both) Write() {}\nfunc (*Half) Read(n int) {}"),
            ("b/d.go", "package b\nfunc (Odd) Read(n string) {}\nfunc (Odd) Write() {}"),
        ],
    );
    let symbol = |(module, id): sluice_ir::Definition| modules[module.index()].symbol(id);
    let pairs = links.implementations.iter().map(|&(one, other)| [symbol(one), symbol(other)]);
    let expected = [["R", "Half.Read"], ["RW", "Both.Write"], ["RW", "Half.Read"]];
    assert_eq!(pairs.collect::<Vec<_>>(), expected);
}

#[test]
fn literals_and_counted_constants_have_their_values() {
    let code = r#"a = "\x41\101\u0041\t\""; a = `\n`; a = '\''; a = 0o17; a = 017; a = 0x_f"#;
    let texts = ["AAA\t\"", "\\n", "'"].map(|text| Constant::Text(text.into()));
    assert_eq!(
        written_constants(&lower(&in_function(code)).unwrap().module),
        [texts, [Constant::Integer(15); 3]].concat()
    );
    let counted =
        written_constants(&lower(&in_function("const (\n_ = iota\none\ntwo\n)")).unwrap().module);
    assert_eq!(counted, [1, 2].map(Constant::Integer));
}

#[test]
fn syntax_newer_than_the_grammar_is_no_error() {
    let text = "package a\n// note\nfunc (b B) Map[T any](x T) { b.one(new(1), new([]int), new([]int{2})) }";
    let lowered = lower(text).unwrap();
    assert!(lowered.errors.is_empty());
    assert_eq!((called_methods(&lowered.module), lowered.module.comments.len()), (vec!["one"], 1));
}

#[test]
fn code_around_a_syntax_error_is_kept() {
    for text in [
        "func f() {\n\ta.before()\n\tx := = 1\n\ta.after()\n}\n",
        "func f() {\n\ta.before()\n\tif x {\n}\n\nfunc g() {\n\ta.after()\n}\n",
        "func f() {\n\ta.before()\n\tx := \"open\n\ta.after()\n}\n",
        "func f() {\n\ta.before()\n}\n}\n\nfunc g() {\n\ta.after()\n}\n",
    ] {
        let lowered = lower(&format!("package a\n{text}")).unwrap();
        assert!(!lowered.errors.is_empty(), "{text}");
        assert_eq!(called_methods(&lowered.module), ["before", "after"], "{text}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    for (start, open, inner, close) in [
        ("a = ", "(", "a", ")"),
        ("a = ", "f(", "a", ")"),
        ("a = ", "!", "a", ""),
        ("a = T", "{", "a", "}"),
        ("var b ", "[]", "T", ""),
        ("var b ", "struct{a ", "T", "}"),
        ("", "{", "", "}"),
        ("", "if a {", "", "}"),
        ("", "defer func() {", "", "}()"),
    ] {
        let code = format!("{start}{}{inner}{}", open.repeat(10_000), close.repeat(10_000));
        assert!(matches!(lower(&in_function(&code)), Err(Refusal::TooDeep)), "{open}");
    }
}

#[test]
fn long_chains_are_not_nesting() {
    for (start, link) in
        [("a = a", " + a"), ("a = a", " && a"), ("a", ".f()"), ("if a {}", " else if a {}")]
    {
        let lowered = lower(&in_function(&format!("{start}{}", link.repeat(5_000))));
        assert!(lowered.is_ok_and(|lowered| lowered.errors.is_empty()), "{link}");
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn whatever_is_cut_out_the_blocks_hold_each_instruction_once(
        declaration in any::<prop::sample::Index>(),
        start in any::<prop::sample::Index>(),
        length in 0..30_usize,
    ) {
        let whole = include_str!("../../../../tests/fixtures/go/language/language.go");
        let mut text = declaration.get(&whole.split("\n\n").collect::<Vec<_>>()).to_string();
        let start = start.index(text.len());
        text.replace_range(start..text.len().min(start + length), "");
        for function in lower(&text).unwrap().module.functions {
            let ends = function.blocks.iter().map(|block| block.instructions.end);
            let starts = function.blocks.iter().map(|block| block.instructions.start);
            let count = function.instructions.len() as u32;
            prop_assert!(starts.chain([count]).eq([0].into_iter().chain(ends)), "{text}");
        }
    }
}
