//! A sink in one file, its caller in a second and the check in a third, in every language. No
//! rule knows the sink, so there is no trace to go by.

use crate::support::Project;

/// The sink is on line 3 of the first file.
const PROJECTS: [[(&str, &str); 3]; 6] = [
    [
        ("sink.ts", "\nexport function act(name: string) {\n  launch(name);\n}\n"),
        (
            "handler.ts",
            "import { act } from './sink';\nimport ok from './check';\nexport const handle = (name) => {\n  if (!ok(name)) return;\n  act(name);\n};\n",
        ),
        ("check.ts", "export default function (text) {\n  return allowed(text);\n}\n"),
    ],
    [
        ("Sink.java", "class Sink {\n  void act(String name) {\n    Shell.launch(name);\n  }\n}\n"),
        (
            "Handler.java",
            "class Handler {\n  Sink sink;\n  void handle(String name) {\n    Check.require(name);\n    sink.act(name);\n  }\n}\n",
        ),
        (
            "Check.java",
            "class Check {\n  static void require(String text) {\n    if (!Names.allowed(text)) throw new Error();\n  }\n}\n",
        ),
    ],
    [
        ("sink.go", "package a\nfunc act(name string) {\n\tlaunch(name)\n}\n"),
        (
            "handler.go",
            "package a\nfunc handle(name string) {\n\terr := check(name)\n\tif err != nil {\n\t\treturn\n\t}\n\tact(name)\n}\n",
        ),
        ("check.go", "package a\nfunc check(text string) error {\n\treturn allowed(text)\n}\n"),
    ],
    [
        ("sink.php", "<?php\nfunction actOn($name) {\n  launch($name);\n}\n"),
        ("handler.php", "<?php\n$name = $_GET['n'];\nif (isFine($name)) {\n  ACTON($name);\n}\n"),
        ("check.php", "<?php\nfunction isFine($text) {\n  return allowed($text);\n}\n"),
    ],
    [
        ("sink.rs", "\npub fn act(name: &str) {\n    launch(name);\n}\n"),
        (
            "main.rs",
            "mod check;\nmod sink;\nfn handle(name: &str) -> Option<()> {\n    check::require(name)?;\n    sink::act(name);\n    None\n}\n",
        ),
        ("check.rs", "pub fn require(text: &str) -> Option<()> {\n    allowed(text)\n}\n"),
    ],
    [
        ("sink.c", "\nvoid act(char *name) {\n  launch(name);\n}\n"),
        (
            "handler.c",
            "void handle(char *name) {\n  if (check(name) < 0) return;\n  act(name);\n}\n",
        ),
        ("check.c", "int check(char *text) {\n  return allowed(text);\n}\n"),
    ],
];

#[test]
fn all_three_files_appear() {
    for files in PROJECTS {
        let project =
            files.iter().fold(Project::new(), |project, (path, text)| project.with(path, text));
        let shown = project.context(&format!("{}:3", files[0].0));
        let found = Vec::from_iter(
            shown
                .pieces()
                .iter()
                .map(|it| (it["role"].as_str().unwrap(), it["path"].as_str().unwrap())),
        );
        assert_eq!(
            found,
            [("enclosing", files[0].0), ("caller", files[1].0), ("validator", files[2].0)]
        );
        shown.assert_holds(&["launch(", "allowed("]);
    }
}

#[test]
fn a_template_gets_the_view_that_renders_it() {
    let view = "from flask import render_template, request\ndef page():\n    return render_template('a.html', name=tidy(request.args['n']))\n";
    let project = Project::new()
        .with("app.py", view)
        .with("templates/a.html", "{# safe #}<!-- sure -->\n<p>{{ name }}</p>\n");
    let shown = project.context("templates/a.html:2");
    shown.assert_holds(&["<p>{{ name }}</p>", "name=tidy("]);
    assert_eq!(shown.comments(), ["{# safe #}<!-- sure -->"]);
}

#[test]
fn a_closure_comes_with_the_function_around_it() {
    let code = "function outer(a) {\n  const b = clean(a);\n  later(() => {\n    launch(b);\n  });\n}\nfunction clean(c) {\n  return strip(c);\n}\n";
    Project::new()
        .with("a.js", code)
        .context("a.js:4")
        .assert_holds(&["const b = clean(a)", "strip(c)"]);
}

#[test]
fn top_level_code_is_shown_without_the_bodies_of_other_functions() {
    let code = "name = read()\ndef other():\n    hidden()\nlaunch(name)\n";
    assert_eq!(
        Project::new().with("a.py", code).context("a.py:4").code(),
        "name = read()\ndef other():\nlaunch(name)"
    );
}

#[test]
fn another_language_gets_the_lines_nearby_and_a_note() {
    let project = Project::new().with("a.rb", "def show # safe\n  launch(id)\nend\n");
    let run = project.run(&["context", "a.rb:2"]);
    assert_eq!(run.stdout, "## enclosing: a.rb\n1| def show # safe\n2|   launch(id)\n3| end\n");
    assert!(run.stderr.contains("a.rb is not analysed"));
    assert_eq!(project.context("a.rb:2").comments(), ["# safe"]);
}
