use sluice_ir::{Links, ModuleId, Program};

use crate::testing::{called_methods, linked, written_texts};
use crate::{Language, Lowered, Refusal};

fn lower(text: &str) -> Result<Lowered, Refusal> {
    crate::lower(Language::Java, "A.java", text)
}

fn in_method(code: &str) -> String {
    format!("class A {{ void f(String a) {{ {code} }} }}")
}

/// The files that the first file's import of `specifier` leads to.
fn imported(files: &[(&str, &str)], specifier: &str) -> Vec<ModuleId> {
    let Program { modules, links: Links { namespaces, imports, .. }, .. } =
        linked(Language::Java, files);
    let index = modules[0].imports.iter().position(|import| *import == specifier).unwrap();
    imports[0][index].namespace.map(|id| namespaces[id.index()].modules.clone()).unwrap_or_default()
}

#[test]
fn an_annotation_may_stand_before_the_dots_of_varargs() {
    let text = "class A { void f(String @Nullable ... a) {} void g(Class<?> @A @B... b) {} }";
    assert!(lower(text).unwrap().errors.is_empty());
}

#[test]
fn a_method_of_a_local_class_starts_after_its_annotations() {
    let text = in_method("new Task() { @Override void run() {} };");
    let module = lower(&text).unwrap().module;
    assert_eq!(&text[module.functions.last().unwrap().span.range()], "void run() {}");
}

#[test]
fn syntax_newer_than_the_grammar_is_no_error() {
    let text = include_str!("../../../../tests/fixtures/java/newer.java");
    assert!(lower(text).unwrap().errors.is_empty());
}

#[test]
fn imports_lead_to_packages_wherever_their_files_are() {
    let files = [
        ("A.java", "package a; import static b.B.*; import b.lib.*; class A extends b.C {}"),
        ("one/B.java", "package b; class B {}"),
        ("two/C.java", "package b; class C {}"),
    ];
    assert_eq!(imported(&files, "b"), [ModuleId(1), ModuleId(2)]);
    assert_eq!(imported(&files, "b.B"), [ModuleId(1), ModuleId(2)]);
    assert_eq!(imported(&files, "b.lib"), []);
}

#[test]
fn files_without_a_package_see_their_own_directory() {
    let files =
        [("a/A.java", "class A {}"), ("a/B.java", "class B {}"), ("b/B.java", "class B {}")];
    assert_eq!(imported(&files, ""), [ModuleId(0), ModuleId(1)]);
}

#[test]
fn code_around_a_syntax_error_is_kept() {
    for text in [
        "class A { void f() { a.before(); int x = = 1; a.after(); } }",
        "class A { void f() { a.before() } void g() { a.after(); } }",
        "class A { void f() { a.before(); if (x) { a.after(); }",
        "clas A { void f() { a.before(); } void g() { a.after(); } }",
    ] {
        let lowered = lower(text).unwrap();
        assert!(!lowered.errors.is_empty(), "{text}");
        assert_eq!(called_methods(&lowered.module), ["before", "after"], "{text}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    for (open, inner, close) in
        [("(", "a", ")"), ("f(", "a", ")"), ("!", "a", ""), ("x -> ", "a", ""), ("a = ", "a", "")]
    {
        let code = format!("a = {}{inner}{};", open.repeat(20_000), close.repeat(20_000));
        assert!(matches!(lower(&in_method(&code)), Err(Refusal::TooDeep)), "{open}");
    }
    for open in ["{", "class B {", "if (a) {"] {
        let code = format!("{}{}", open.repeat(20_000), "}".repeat(20_000));
        assert!(matches!(lower(&in_method(&code)), Err(Refusal::TooDeep)), "{open}");
    }
}

#[test]
fn long_chains_are_not_nesting() {
    for (start, link) in
        [("a = a", " + a"), ("a = a", " && a"), ("a", ".f()"), ("if (a) a()", "; else if (a) a()")]
    {
        let lowered = lower(&in_method(&format!("{start}{};", link.repeat(5_000))));
        assert!(lowered.is_ok_and(|lowered| lowered.errors.is_empty()), "{link}");
    }
}

#[test]
fn strings_lose_their_escapes_and_margins() {
    let code = in_method(
        "a = \"\\u0041\\101\\t\"; a = \"\"\"\n    one \\\n    two\n      \\\"three\"\"\";",
    );
    let module = lower(&code).unwrap().module;
    assert_eq!(written_texts(&module), ["AA\t", "one two\n  \"three"]);
}
