use sluice_ir::{Callee, Links, Module, ModuleId, Op, Operand, Program};

use crate::testing::{linked, operations, written_texts};
use crate::{Language, Lowered, Refusal};

fn lower(path: &str, text: &str) -> Result<Lowered, Refusal> {
    crate::lower(Language::C, path, text)
}

/// The source of each call of a function that the file does not define.
fn calls<'s>(text: &'s str, module: &Module) -> Vec<&'s str> {
    let mut calls = Vec::new();
    for function in &module.functions {
        for instruction in &function.instructions {
            if let Op::Call(Callee::Value(Operand::Result(callee)), _) = instruction.op
                && matches!(function.instructions[callee.index()].op, Op::Import { .. })
            {
                calls.push(&text[instruction.span.range()]);
            }
        }
    }
    calls
}

#[track_caller]
fn assert_calls(path: &str, text: &str, expected: &[&str]) {
    let Lowered { module, errors } = lower(path, text).unwrap();
    assert!(errors.is_empty(), "{text}: {errors:?}");
    assert_eq!(calls(text, &module), expected, "{text}");
}

/// The files that define what the first file calls `name`.
fn definers(files: &[(&str, &str)], name: &str) -> Vec<ModuleId> {
    let Program { modules, links: Links { namespaces, imports, .. }, .. } =
        linked(Language::C, files);
    let index = modules[0].imports.iter().position(|import| *import == name).unwrap();
    let values = imports[0][index].namespace.iter().flat_map(|id| &namespaces[id.index()].values);
    values.map(|&(module, _)| module).collect()
}

#[test]
fn a_name_means_the_nearest_definition_that_can_be_linked() {
    let (caller, plain) = ("int main() { f(); }", "void f() {}");
    let definer =
        |others: [(&str, &str); 2]| definers(&[("a/main.c", caller), others[0], others[1]], "f");
    assert_eq!(definer([("a/x.c", plain), ("b/x.c", plain)]), [ModuleId(1)]);
    assert_eq!(definer([("a/x.c", "static void f() {}"), ("b/x.c", plain)]), [ModuleId(2)]);
    assert_eq!(definer([("a/x.c", "void f() {} int main() {}"), ("b/x.c", plain)]), [ModuleId(2)]);
    assert_eq!(definer([("a/unix.c", plain), ("a/windows.c", plain)]), [ModuleId(1), ModuleId(2)]);
    assert_eq!(definer([("a/x.h", "#define f() g()"), ("b/x.h", "")]), []);
}

#[test]
fn a_header_leads_to_its_macros_and_to_its_source() {
    let caller = "#include \"b/x.h\"\nvoid g() { f(); m(); }";
    let files = [
        ("a/a.c", caller),
        ("a/y.c", "void f() {}"),
        ("b/x.c", "void f() {}"),
        ("b/x.h", "#include <z.h>"),
        ("c/z.h", "#define m() f()"),
    ];
    assert_eq!(definers(&files, "f"), [ModuleId(2)]);
    assert_eq!(definers(&files, "m"), [ModuleId(4)]);
}

#[test]
fn unseen_macros_cost_no_code() {
    for text in [
        "API int CALL f(int a UNUSED) NOTHROW { run(); }",
        "API(char *) f(LIST_OF(item) *items) { LIST_OF(item) *own = 0; run(); }",
        "static void printflike(1, 2) f(const char *format, ...) { run(); }",
        "BEGIN_DECLS\nDECLARE(a, b)\nstatic int f(void) { run(); }\nEND_DECLS",
        "struct PACKED s { u32 :3; char b[4] ALIGNED(4); } PACKED v; void f() { run(); }",
        "SECTION_END\ntypedef struct { int a; } t; void f() { run(); }",
        "typedef int (CALL *callback)(void); HANDLER(name, 1) { run(); }",
        "void f() { BEGIN_THREADS\n r = run(); END_THREADS }",
        "void f() { __asm__ volatile (\"nop\" ::: \"memory\"); __typeof__(a) b = run(); }",
    ] {
        ["a.c", "a.cpp"].iter().for_each(|path| assert_calls(path, text, &["run()"]));
    }
    assert_calls("a.c", "void f(int typename) { run(typename); }", &["run(typename)"]);
    let text = "class EXPORT A : public B { Q_OBJECT\n public slots: void f() const OVERRIDE; };
        NAMESPACE_BEGIN template <typename T = int> void g(T t = {}) { run(); new T *[2]; }";
    assert_calls("a.h", text, &["run()"]);
    let text = "void f() { get(a, struct b *, <); LOCK(a) run(); FOREACH(a, b) { step(); } }";
    assert_calls("a.c", text, &["get(a, struct b *, <)", "LOCK(a)", "run()", "step()"]);
}

#[test]
fn code_from_a_macro_stands_where_the_macro_is_used() {
    let text = "#define TWICE(call) outer(call, call)\n#define NAME(a) a##_run\nvoid f() { TWICE(g(1)); NAME(x)(2); }";
    assert_calls("a.c", text, &["g(1)", "g(1)", "TWICE(g(1))", "NAME(x)(2)"]);
}

#[test]
fn every_arm_that_makes_statements_is_kept() {
    let arms =
        |arms: &str| format!("void f() {{\n{arms}\n}}").replace(" #", "\n#").replace("| ", "\n");
    let cases: [(&str, &[&str]); 5] = [
        ("#if A| a(); #elif B| b(); #else| c(); #endif", &["a()", "b()", "c()"]),
        ("#if 0| a(); it's #else| b(); #endif", &["b()"]),
        ("#if A| if (a()) { #else| if (b()) { #endif| c(); }", &["a()", "c()"]),
        ("if (x) { } #if A| else a(); #else| else b(); #endif", &["a()"]),
        ("do { } #if A| while (a()); #else| while (b()); #endif", &["a()"]),
    ];
    cases.iter().for_each(|(text, expected)| assert_calls("a.c", &arms(text), expected));
}

#[test]
fn code_around_a_syntax_error_is_kept() {
    for text in [
        "void f() { before(); int x = = 1; after(); }",
        "void f() { before() } void g() { after(); }",
        "void f() { before(); if (x) { after(); }",
        "void f() { before(); goto nowhere; case 1: break; after(); }",
    ] {
        assert_eq!(calls(text, &lower("a.c", text).unwrap().module), ["before()", "after()"]);
    }
    for text in ["void f() { if (x) { g(); }", "void f() { int x = = 1; }", "int f( {"] {
        assert!(!lower("a.c", text).unwrap().errors.is_empty(), "{text}");
    }
}

#[test]
fn a_subscript_without_an_index_is_not_nesting() {
    assert!(lower("a.cpp", "int A::f() { return operator[](1) + t[]; }").is_ok());
}

#[test]
fn deep_nesting_is_refused() {
    for (open, inner, close) in
        [("(", "a", ")"), ("f(", "a", ")"), ("! ", "a", ""), ("{", "", "}"), ("a = ", "a", "")]
    {
        let text =
            format!("void f() {{ {}{inner}{}; }}", open.repeat(20_000), close.repeat(20_000));
        assert!(matches!(lower("a.c", &text), Err(Refusal::TooDeep)), "{open}");
    }
    for open in ["namespace a {", "struct a {"] {
        let text = open.repeat(5_000) + &"};".repeat(5_000);
        assert!(matches!(lower("a.cpp", &text), Err(Refusal::TooDeep)), "{open}");
    }
}

#[test]
fn long_chains_are_not_nesting() {
    let chains = [
        ("a = a", " + a"),
        ("a = a", " && a"),
        ("a", " << a"),
        ("a", ", a"),
        ("if (a) a()", "; else if (a) a()"),
    ];
    for ((start, link), path) in
        chains.into_iter().flat_map(|chain| [(chain, "a.c"), (chain, "a.cpp")])
    {
        let lowered = lower(path, &format!("void f() {{ {start}{}; }}", link.repeat(2_500)));
        assert!(lowered.is_ok_and(|lowered| lowered.errors.is_empty()), "{path} {link}");
    }
}

#[test]
fn macros_that_multiply_stop_expanding() {
    let doubling =
        (1..20).map(|level| format!("#define M{level}(x) M{0}(x) M{0}(x) M{0}(x)\n", level - 1));
    let text = format!(
        "#define M0(x) x;\n#define SELF SELF\n{}void f() {{ M19(SELF); }} void g() {{ last(); }}",
        doubling.collect::<String>()
    );
    let module = lower("a.c", &text).unwrap().module;
    assert!(operations(&module).count() < 100_000);
    assert_eq!(calls(&text, &module).last(), Some(&"last()"));
}

#[test]
fn strings_lose_their_escapes() {
    let text = "void f(const char *a) { a = \"\\x41\\101\\t\" L\"b\"; a = R\"x(\\n\")x\"; a = \"%\" PRIu64; }";
    let module = lower("a.cpp", text).unwrap().module;
    assert_eq!(written_texts(&module), ["AA\tb", "\\n\"", "%d"]);
}

/// Any sequence of tokens gives a module whose spans can be cut out of the text.
#[test]
fn random_tokens_give_valid_spans() {
    let pieces: Vec<&str> = "\n#define A |\n#define F(x,...) |\n#if A\n|\n#else\n|\n#endif\n|\n|A|F|x|MACRO|##|#|(|)|{|}|[|]|;|,|:|::|<|>|=|*|&|1|\"é\"|'|\\|/*|*/|语|int|char|struct|class|enum|namespace|void f() {|if|else|for|do|while|switch|case|goto|return|operator|->|..."
        .split('|')
        .collect();
    let mut state = 0x5eed_u64;
    let mut next = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    for _ in 0..1_500 {
        let words: Vec<&str> = (0..next(30)).map(|_| pieces[next(pieces.len())]).collect();
        let (text, path) = (words.join(" "), ["a.c", "a.h", "a.cpp", "a.hpp"][next(4)]);
        let module = lower(path, &text).unwrap().module;
        let instructions = module.functions.iter().flat_map(|function| &function.instructions);
        for span in instructions.map(|it| it.span).chain(module.statements).chain(module.comments) {
            assert!(text.get(span.range()).is_some(), "{text:?}");
        }
    }
}
