//! Generated programs whose shape would show any cost that grows faster than the code.

use std::fs;

use anyhow::ensure;

use crate::timing::{Bench, print_head, print_row};

const HEAD: &str = "import os\nfrom flask import request\n";
const SIZES: [usize; 2] = [1_000, 10_000];

/// Its name, its file, and that file's text for a size. Each has a flaw, which must be found.
type Shape = (&'static str, &'static str, fn(usize) -> String);

const SHAPES: [Shape; 10] = [
    ("shape: one function of N branches", "app.py", |size| {
        let step = |it| format!("    v{} = v{it} + 'x' if k > {it} else ''\n", it + 1);
        let steps = lines(size, step);
        format!("{HEAD}def f(k):\n    v0 = request.args['a']\n{steps}    os.system(v{size})\n")
    }),
    ("shape: one function of N checks", "app.py", |size| {
        let check = "    if '..' in x.split('/') or urlparse(x).netloc or any(c in x for c in 'ab'):\n        \
                     hashlib.md5(k)\n";
        format!(
            "{HEAD}import hashlib\nfrom urllib.parse import urlparse\ndef f(k):\n    \
             x = request.args['a']\n{}    os.system(x)\n",
            check.repeat(size)
        )
    }),
    ("shape: a switch of N cases", "App.java", |size| {
        let cases = lines(size, |it| format!("case {it}: String s{it} = g({it}); break;\n"));
        format!(
            "class App {{ void f(javax.servlet.http.HttpServletRequest q) {{ switch (k) {{\n\
             {cases}}} Runtime.getRuntime().exec(q.getParameter(\"a\")); }} }}"
        )
    }),
    ("shape: N overloads of one name", "App.java", |size| {
        let overloads = lines(size, |it| format!("void visit(Node{it} node) {{ visit(node); }}\n"));
        format!(
            "class App {{ {overloads} void f(javax.servlet.http.HttpServletRequest q) {{\n\
             Runtime.getRuntime().exec(q.getParameter(\"a\")); }} }}"
        )
    }),
    ("shape: a call chain N deep", "app.py", |size| {
        calls(size, |it| format!("f{}(x)", it + 1), "x")
    }),
    ("shape: a request handed N deep", "app.py", |size| {
        let chain = calls(size, |it| format!("f{}(x)", it + 1), "x");
        chain
            .replace("system(x)", "system(x.args['a'])")
            .replace("(request.args['a'])", "(request)")
    }),
    ("shape: a recursive group of N", "app.py", |size| {
        calls(size, |it| format!("f{}(x) or f{}(x)", it + 1, (it * 7 + 3) % size), "f0(x)")
    }),
    ("shape: 10 N findings", "app.py", |size| {
        format!(
            "{HEAD}def f():\n{}",
            lines(size * 10, |_| "    os.system(request.args['a'])\n".into())
        )
    }),
    ("shape: N uses of one input", "app.py", |size| {
        let uses = lines(size, |it| format!("    os.stat(x)\n    open('/d{it}/' + x)\n"));
        format!("{HEAD}def f():\n    x = request.args['a']\n{uses}")
    }),
    ("shape: N callers of one sink", "app.py", |size| {
        let callers = lines(size, |it| format!("def f{it}():\n    run(request.args['a'])\n"));
        format!("{HEAD}def run(x):\n    os.system(x)\n{callers}")
    }),
];

pub fn time(bench: &Bench) -> anyhow::Result<()> {
    let wanted = SHAPES.into_iter().filter(|shape| bench.wants(shape.0));
    for (index, (name, file, text)) in wanted.enumerate() {
        if index == 0 {
            print_head("scan --no-cache --format json", &["N = 1,000", "N = 10,000"]);
        }
        let mut costs = Vec::new();
        for size in SIZES {
            let project = tempfile::tempdir_in(bench.work.path())?;
            fs::write(project.path().join(file), text(size))?;
            let scan = format!("$SLUICE scan --no-cache --format json {file}; echo $? >status");
            costs.push(bench.median(project.path(), ":", &scan)?);
            let status = fs::read_to_string(project.path().join("status"))?;
            ensure!(status.trim() == "1", "{name}: the flaw was not found at N = {size}");
        }
        print_row(name, &costs);
    }
    Ok(())
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(line).collect()
}

/// Functions that give what `result` says, down to one that runs its argument and gives `last`.
fn calls(count: usize, result: impl Fn(usize) -> String, last: &str) -> String {
    let functions = lines(count, |it| format!("def f{it}(x):\n    return {}\n", result(it)));
    format!(
        "{HEAD}{functions}def f{count}(x):\n    os.system(x)\n    return {last}\n\
         def start():\n    f0(request.args['a'])\n"
    )
}
