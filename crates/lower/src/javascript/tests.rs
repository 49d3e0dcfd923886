use sluice_ir::{Language, Module, Op};

use crate::{Lowered, Project, Refusal, testing};

fn lower(path: &str, text: &str) -> Result<Lowered, Refusal> {
    crate::lower(Language::JavaScript, path, text)
}

fn free_names(module: &Module) -> Vec<&'static str> {
    let mut names = testing::free_names(module);
    names.sort_unstable();
    names
}

/// The file or library that `specifier` names in the first of `paths`.
fn resolved(paths: &[&str], manifests: &[(&str, &str)], specifier: &str) -> String {
    let mut modules = vec![Module::default(); paths.len()];
    modules[0].imports.push(specifier.into());
    let paths: Vec<_> = paths.iter().map(|path| path.to_string()).collect();
    let manifests: Vec<_> =
        manifests.iter().map(|(path, text)| (path.to_string(), text.to_string())).collect();
    let project = Project { modules: &modules, paths: &paths, manifests: &manifests };
    let target = crate::resolve(Language::JavaScript, &project).imports[0][0];
    match (target.namespace, target.library) {
        (Some(namespace), _) => paths[namespace.index()].clone(),
        (None, Some(library)) => format!("library {library}"),
        (None, None) => "nothing".to_owned(),
    }
}

#[test]
fn resolves_relative_paths_and_libraries() {
    let paths = ["src/a.ts", "src/b.ts", "src/c/index.jsx", "src/user.service.ts", "index.js"];
    for (specifier, expected) in [
        ("./b", "src/b.ts"),
        ("./b.js", "src/b.ts"),
        ("./c", "src/c/index.jsx"),
        ("./user.service", "src/user.service.ts"),
        ("..", "index.js"),
        ("@/b", "src/b.ts"),
        ("../../b", "nothing"),
        ("./data.json", "nothing"),
        ("node:fs/promises", "library fs.promises"),
        ("lodash/template.js", "library lodash.template"),
    ] {
        assert_eq!(resolved(&paths, &[], specifier), expected, "{specifier}");
    }
}

#[test]
fn resolves_through_manifests() {
    let paths =
        ["app/main.ts", "app/inner/x.ts", "shared/log.ts", "db/src/index.ts", "db/src/raw/sql.ts"];
    let manifests = [
        (
            "tsconfig.base.json",
            r#"{ /* c */ "compilerOptions": { "baseUrl": ".", "paths": { "$s/*": ["shared/*"], } } }"#,
        ),
        ("app/tsconfig.json", r#"{ "extends": ["./tsconfig.json", "../tsconfig.base"] }"#),
        ("app/package.json", r##"{ "name": "app", "imports": { "#in/*": "./inner/*.js" } }"##),
        (
            "db/package.json",
            r#"{ "name": "@acme/db", "exports": { ".": { "import": "./dist/esm/index.mjs" }, "./*": "./dist/raw/*.js" } }"#,
        ),
    ];
    for (specifier, expected) in [
        ("$s/log", "shared/log.ts"),
        ("shared/log", "shared/log.ts"),
        ("#in/x", "app/inner/x.ts"),
        ("app/inner/x", "app/inner/x.ts"),
        ("@acme/db", "db/src/index.ts"),
        ("@acme/db/sql", "db/src/raw/sql.ts"),
        ("@acme/other", "library @acme.other"),
    ] {
        assert_eq!(resolved(&paths, &manifests, specifier), expected, "{specifier}");
    }
}

#[test]
fn names_are_visible_above_their_declarations() {
    let text = "function f() { return [a, b, g, C, late, inner, arguments]; }
        if (f) { var a = 1; let inner; } const b = 2; function g() { late = 3; } class C {}";
    assert_eq!(free_names(&lower("a.js", text).unwrap().module), ["inner"]);
}

#[test]
fn exports_start_empty_only_if_used_before_being_replaced() {
    for (text, writes) in [
        ("exports.a = 1", 1),
        ("exports = module.exports = f; exports.a = 1", 1),
        ("exports.a = 1; module.exports = f", 2),
    ] {
        let module = lower("a.js", text).unwrap().module;
        assert_eq!(module.variable(module.export_value.unwrap()).writes, writes, "{text}");
    }
}

#[test]
fn reads_every_dialect() {
    for (path, text) in [
        ("a.js", "const a = <b>it's {found}</b>;"),
        ("a.js", "// @flow\nfunction f(a: ?string): Array<number> { return found; }"),
        ("a.js", "<!-- old\nvar await = 010; with (await) { return found; }"),
        ("a.ts", "const a = <string>found;"),
        ("tool", "#!/usr/bin/env node\nconst a: number = await found;"),
    ] {
        let lowered = lower(path, text).unwrap();
        assert!(lowered.errors.is_empty(), "{text}");
        assert!(free_names(&lowered.module).contains(&"found"), "{text}");
    }
}

#[test]
fn keeps_the_code_around_a_syntax_error() {
    for broken in [
        "const x = ;",
        "call(1,",
        "const s = 'é unfinished",
        "if (a b) {\n    a();\n  }",
        "if (a) {",
        "const o = {\n    a: 1\n    b: 2 3\n  };",
        "let = = 1;\n  a();\n  ) § (;",
        "<<<<<<< ours\n  a();\n=======\n  a();\n>>>>>>> theirs",
        "/* unfinished",
    ] {
        let text =
            format!("function f(a) {{\n  before(a);\n  {broken}\n  after(a);\n}}\nlast();\n");
        let lowered = lower("a.js", &text).unwrap_or_else(|refusal| panic!("{broken}: {refusal}"));
        assert!(!lowered.errors.is_empty(), "{broken}");
        assert_eq!(free_names(&lowered.module), ["after", "before", "last"], "{broken}");
    }
}

#[test]
fn refuses_deep_nesting_of_every_kind() {
    for (open, close) in [
        ("(", ")"),
        ("[", "]"),
        ("{", "}"),
        ("!", ""),
        ("new ", ""),
        ("a=", ""),
        ("a=>", ""),
        ("a?a:", ""),
        ("a**", ""),
        ("if(a)", ""),
        ("", ".a"),
        ("", "()"),
        ("`${", "}`"),
        ("<a>", "</a>"),
        ("a<", ">"),
    ] {
        let text = format!("{}a{}", open.repeat(200_000), close.repeat(200_000));
        assert!(
            matches!(lower("a.tsx", &text), Err(Refusal::TooDeep | Refusal::TooAmbiguous)),
            "{open}a{close}"
        );
    }
}

#[test]
fn refuses_what_the_parser_would_retry_exponentially() {
    for (open, close) in [("a<(b=", ")"), ("a<{[", "]:1}"), ("a as({b=", "})=>c")] {
        let text = format!("{}a{}", open.repeat(60), close.repeat(60));
        assert!(matches!(lower("a.ts", &text), Err(Refusal::TooAmbiguous)), "{open}");
    }
}

#[test]
fn long_flat_chains_are_not_deep() {
    for link in ["a + 'b' + ", "a - ", "a && ", "if (a) b; else "] {
        assert!(lower("a.js", &format!("{}a", link.repeat(10_000))).is_ok(), "{link}");
    }
}

#[test]
fn names_a_dependency_by_its_newest_allowed_version() {
    for (range, version) in [
        ("4.17.4", "4_17_4"),
        ("~4.17.4", "4_17_x"),
        ("^4.17.4", "4_x_x"),
        ("^0.4.1", "0_4_x"),
        ("3.x", "3_x_x"),
    ] {
        let manifest = format!(r#"{{ "dependencies": {{ "kit": "{range}" }} }}"#);
        assert_eq!(
            resolved(&["a.js"], &[("package.json", &manifest)], "kit/set"),
            format!("library #version.kit.{version}.set|kit.set"),
        );
    }
}

proptest::proptest! {
    #![proptest_config(testing::seeded(64))]

    #[test]
    fn inserted_instructions_leave_the_others_linked(
        places in proptest::collection::vec(0usize..1000, 0..8),
    ) {
        use super::rewriting::{Insertion, insert, operands};
        use sluice_ir::{Function, Operand};

        let text = "for (const a of b) { try { c = a.d(e[a], ...f) + 1 } catch { throw [a] } }";
        let mut function = lower("a.js", text).expect("it parses").module.functions.remove(0);
        // Each instruction of each block, with the places of those whose results it uses.
        let outline = |function: &Function| -> Vec<Vec<_>> {
            let describe = |index: u32| {
                let mut instruction = function.instructions[index as usize].clone();
                let used = operands(&mut instruction.op).into_iter().filter_map(|it| match it {
                    Operand::Result(id) => Some(function.instructions[id.index()].span),
                    _ => None,
                });
                let used: Vec<_> = used.collect();
                (instruction.span.end != u32::MAX).then_some((instruction.span, used))
            };
            let blocks = function.blocks.iter();
            blocks.map(|it| it.instructions.clone().filter_map(describe).collect()).collect()
        };
        let (before, count) = (outline(&function), function.instructions.len());
        let span = sluice_ir::Span::new(0, u32::MAX);
        let added = places.iter().map(|at| Insertion { before: at % count, op: Op::Caught, span });
        insert(&mut function, added.collect());
        proptest::prop_assert_eq!(function.instructions.len(), count + places.len());
        proptest::prop_assert_eq!(outline(&function), before);
    }
}
