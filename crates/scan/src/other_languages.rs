//! Code in languages that sluice does not analyse. A report names it, since it is not clean.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

/// Each with its files' endings and its interpreters.
const OTHERS: [(&str, &str, &str); 37] = [
    ("Ada", "ada adb ads", ""),
    ("ASP", "asp aspx ascx ashx", ""),
    ("assembly", "asm s", ""),
    ("Astro", "astro", ""),
    ("batch files", "bat cmd", ""),
    ("C#", "cs cshtml razor", ""),
    ("Clojure", "clj cljs cljc", ""),
    ("COBOL", "cob cbl", ""),
    ("CoffeeScript", "coffee", ""),
    ("ColdFusion", "cfm cfc", ""),
    ("CUDA", "cu", ""),
    ("Cython", "pyx", ""),
    ("Dart", "dart", ""),
    ("Elixir", "ex exs heex eex", "elixir"),
    ("Erlang", "erl", "escript"),
    ("F#", "fsx fsi", ""),
    ("Fortran", "f f90 f95", ""),
    ("FreeMarker", "ftl ftlh", ""),
    ("Groovy", "groovy gsp", "groovy"),
    ("Haskell", "hs", ""),
    ("Julia", "jl", ""),
    ("Jupyter notebooks", "ipynb", ""),
    ("Kotlin", "kt", ""),
    ("Lua", "lua", "lua"),
    ("Objective-C or MATLAB", "m mm", ""),
    ("OCaml", "ml", ""),
    ("Perl", "pl pm", "perl"),
    ("PowerShell", "ps1 psm1", "pwsh"),
    ("R", "r", ""),
    ("Ruby", "rb erb rake", "ruby"),
    ("Scala", "scala", ""),
    ("shell", "sh bash zsh ksh", "sh bash zsh ksh dash"),
    ("Solidity", "sol", ""),
    ("Swift", "swift", ""),
    ("Velocity", "vm", ""),
    ("Visual Basic", "vb vbs", ""),
    ("Zig", "zig", ""),
];

pub(crate) fn of_name(file: &Path) -> Option<&'static str> {
    static BY_ENDING: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
        let endings = OTHERS.iter().flat_map(|it| it.1.split(' ').map(|ending| (ending, it.0)));
        endings.collect()
    });
    BY_ENDING.get(&*file.extension()?.to_string_lossy().to_lowercase()).copied()
}

pub(crate) fn of_shebang(first_line: &str) -> Option<&'static str> {
    let run_by = |word| OTHERS.iter().find(|it| it.2.split_whitespace().any(|it| it == word));
    first_line.strip_prefix("#!")?.split(['/', ' ']).find_map(run_by).map(|it| it.0)
}

/// How many of these files are named as each language's.
pub(crate) fn count(files: &[impl AsRef<Path>]) -> BTreeMap<&'static str, usize> {
    let mut counts = BTreeMap::new();
    let languages = files.iter().filter_map(|file| of_name(file.as_ref()));
    languages.for_each(|language| *counts.entry(language).or_default() += 1);
    counts
}
