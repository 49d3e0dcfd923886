use sluice_ir::{FunctionKind, Language, Op, Program};

use crate::{Lowered, Refusal, testing};

fn lower(text: &str) -> Result<Lowered, Refusal> {
    crate::lower(Language::Python, "app.py", text)
}

/// The source text of every call, and how many errors were reported.
fn calls(text: &str) -> (Vec<&str>, usize) {
    let Lowered { module, errors } = lower(text).unwrap();
    let instructions = module.functions.iter().flat_map(|function| &function.instructions);
    let calls = instructions.filter(|instruction| matches!(instruction.op, Op::Call(..)));
    (calls.map(|call| &text[call.span.range()]).collect(), errors.len())
}

fn free_names(text: &str) -> Vec<&'static str> {
    testing::free_names(&lower(text).unwrap().module)
}

/// The file that `import` leads to from the first of `paths`.
fn imported(import: &str, paths: &[&str]) -> Option<String> {
    let texts = std::iter::once(import).chain(std::iter::repeat(""));
    let files: Vec<_> = paths.iter().copied().zip(texts).collect();
    let Program { paths, links, .. } = testing::linked(Language::Python, &files);
    let namespace = &links.namespaces[links.imports[0][0].namespace?.index()];
    Some(paths[namespace.modules.first()?.index()].clone())
}

#[test]
fn methods_do_not_see_the_class_body() {
    let text = "class File:\n  mode = 1\n  def open(self, how=mode):\n    return open(mode)\n";
    assert_eq!(free_names(text), ["open", "mode"]);
}

#[test]
fn names_follow_their_scopes() {
    assert_eq!(free_names("def f(x=x): return x"), ["x"]);
    assert_eq!(free_names("def f(a):\n  [i for i in a if (last := i)]\n  return i, last"), ["i"]);
    assert!(
        free_names("def read(): return late\ndef set():\n  global late\n  late = 1").is_empty()
    );
}

#[test]
fn a_dataclass_takes_its_inherited_and_own_fields() {
    let text = "@dataclass\nclass A:\n  a: int\n  n: ClassVar[int] = 0\n\
                @dataclass\nclass B(A):\n  b: str = ''\n  c: int = field(init=False)\n";
    let module = lower(text).unwrap().module;
    let constructor = module.functions.last().unwrap();
    assert_eq!(constructor.kind, FunctionKind::Constructor);
    let names = constructor.parameters.iter().map(|p| module.variable(p.variable).name.as_str());
    assert_eq!(names.collect::<Vec<_>>(), ["a", "b"]);
}

#[test]
fn a_compound_statement_is_recorded_by_its_header() {
    let text = "if (a and\n    b):  # why\n    c = {1: 2}\n";
    let module = lower(text).unwrap().module;
    let statements: Vec<_> = module.statements.iter().map(|span| &text[span.range()]).collect();
    assert_eq!(statements, ["if (a and\n    b):", "c = {1: 2}"]);
    assert_eq!(&text[module.comments[0].range()], "# why");
}

#[test]
fn python_2_keeps_its_positions() {
    let text = "def f(a):\n    if a <> 10L:\n\tprint 'é', g(0777)  # tab\n        exec a in b\n    \
                try: h(ur'\\d')\n    except E, e: raise E, i(e)\n    j(`a`)";
    let expected = [
        "g(0777)",
        "print 'é', g(0777)",
        "exec a in b",
        "h(ur'\\d')",
        "i(e)",
        "E, i(e)",
        "`a`",
        "j(`a`)",
    ];
    assert_eq!(calls(text), (expected.to_vec(), 0));
    assert!(!free_names(text).contains(&"e"));
}

#[test]
fn a_syntax_error_spares_the_other_functions() {
    for broken in ["x = (1,", "x = = 1", "if x\n        y", "x = 'open", "<<<<<<< HEAD"] {
        let text = format!("def a():\n    before()\n    {broken}\n\ndef b():\n    after()\n");
        let (calls, errors) = calls(&text);
        assert!(calls.contains(&"before()") && calls.contains(&"after()"), "{broken}");
        assert!(errors > 0, "{broken}");
    }
}

#[test]
fn deep_nesting_is_refused() {
    let kinds = [
        ("(", ")"),
        ("[", "]"),
        ("{1:", "}"),
        ("f(", ")"),
        ("f'{", "}'"),
        ("-", ""),
        ("not ", ""),
        ("await ", ""),
        ("lambda a,b:", ""),
        ("a if b else ", ""),
        ("a**", ""),
        ("", ".a"),
        ("", "()"),
        ("", "[0]"),
    ];
    for (before, after) in kinds {
        for depth in [3_000, 200_000] {
            let text = format!("x = [{}a{}]", before.repeat(depth), after.repeat(depth));
            // Parentheses leave no trace in the tree, so a few thousand do no harm.
            let is_harmless = before == "(" && depth == 3_000;
            let is_refused = matches!(lower(&text), Err(Refusal::TooDeep));
            assert_eq!(is_refused, !is_harmless, "{before}a{after} {depth} deep");
        }
    }
}

#[test]
fn long_flat_chains_are_accepted() {
    for link in [" + a", " + -1", " and not a", " < a"] {
        assert!(lower(&format!("x = 'a'{}", link.repeat(50_000))).is_ok(), "{link}");
    }
    assert!(lower(&format!("if a: pass\n{}", "elif a: pass\n".repeat(20_000))).is_ok());
}

#[test]
fn relative_imports_start_at_the_file() {
    let paths = ["a/b/view.py", "a/b/__init__.py", "a/db.py"];
    assert_eq!(imported("from ..db import run", &paths).unwrap(), "a/db.py");
    assert_eq!(imported("from . import x", &paths).unwrap(), "a/b/__init__.py");
    assert_eq!(imported("from .....db import run", &paths), None);
}

#[test]
fn the_nearest_source_root_wins() {
    let paths = ["two/tests/test.py", "one/src/shop/db.py", "two/src/shop/db.py"];
    assert_eq!(imported("from shop.db import run", &paths).unwrap(), "two/src/shop/db.py");
    assert_eq!(imported("import db", &["a/b/main.py", "db.py", "a/db.py"]).unwrap(), "a/db.py");
}

#[test]
fn a_package_does_not_shadow_libraries() {
    assert_eq!(imported("import html", &["web/view.py", "web/__init__.py", "web/html.py"]), None);
    assert_eq!(imported("import celery", &["web/celery.py", "web/__init__.py"]), None);
    assert_eq!(imported("import html", &["main.py", "html.py"]).unwrap(), "html.py");
}
