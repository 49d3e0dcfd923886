//! The languages that a tree has code in, whether sluice analyses them or not.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::Path;
use std::sync::LazyLock;

use sluice_ir::Language;
use sluice_scan::{Code, Survey};

/// Those that are not analysed, with their files' endings and their interpreters.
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
const SHEBANG_BYTES: u64 = 128;

pub(super) fn title(language: Language) -> &'static str {
    match language {
        Language::Python => "Python",
        Language::JavaScript => "JavaScript/TypeScript",
        Language::Java => "Java",
        Language::Go => "Go",
        Language::Php => "PHP",
        Language::Rust => "Rust",
        Language::C => "C/C++",
    }
}

/// The analysed files that have some code in the language, other than tests and templates.
pub(super) fn count_files(Code { program, .. }: &Code<'_>) -> usize {
    let is_own =
        |&index: &usize| !program.is_test[index] && program.modules[index].template.is_none();
    BTreeSet::from_iter((0..program.paths.len()).filter(is_own).map(|it| &program.paths[it])).len()
}

/// Each language that is not analysed, with how many files it has outside tests, the most first.
pub(super) fn others(survey: &Survey<'_>) -> Vec<(&'static str, usize)> {
    let mut counts = BTreeMap::new();
    let named = survey.files().iter().filter_map(|file| Some((file, other(file)?)));
    for (_, name) in named.filter(|(file, _)| !survey.is_test_code(file)) {
        *counts.entry(name).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}

fn other(file: &Path) -> Option<&'static str> {
    static BY_ENDING: LazyLock<BTreeMap<&str, &str>> = LazyLock::new(|| {
        let endings = OTHERS.iter().flat_map(|it| it.1.split(' ').map(|ending| (ending, it.0)));
        endings.collect()
    });
    if let Some(ending) = file.extension() {
        return BY_ENDING.get(&*ending.to_string_lossy().to_lowercase()).copied();
    }
    let mut head = Vec::new();
    std::fs::File::open(file).ok()?.take(SHEBANG_BYTES).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(head.strip_prefix(b"#!")?);
    let run_by = |word| OTHERS.iter().find(|it| it.2.split_whitespace().any(|it| it == word));
    head.lines().next()?.split(['/', ' ']).find_map(run_by).map(|it| it.0)
}
