//! Imports as the text of a file has them.
//!
//! The modules of Rust and PHP record only what running code refers to, which leaves out a package
//! that is used for a type, an attribute or a derived trait.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use sluice_ir::{ImportId, Language, Module, Op};

/// The first group is a name that is surely imported, and the second one that may be.
static PATTERNS: LazyLock<[(Language, Regex); 2]> = LazyLock::new(|| {
    let rust = r"(?:\buse\s+(?:::)?|\bextern\s+crate\s+)(\w+)|[^\w:](\w+)::";
    let php = r"(?m)^\s*use\s+(?:function\s+|const\s+)?\\?(\w+\\[\w\\]*)|[^\w\\]\\(\w+\\[\w\\]*)";
    [(Language::Rust, rust), (Language::Php, php)]
        .map(|(language, pattern)| (language, Regex::new(pattern).expect("the pattern is valid")))
});

/// Each name outside comments, and whether it is surely an import.
pub(super) fn declared(
    language: Language,
    module: &Module,
    text: &str,
) -> Vec<(Range<usize>, bool)> {
    let patterns = PATTERNS.iter().filter(|(of, _)| *of == language);
    let names = patterns
        .flat_map(|(_, pattern)| pattern.captures_iter(text))
        .filter_map(|found| Some((found.get(1).or(found.get(2))?.range(), found.get(1).is_some())));
    names.filter(|(name, _)| module.comment_at(name.start).is_none()).collect()
}

/// The first line that spells an import out, or else the first use of it.
pub(super) fn place(module: &Module, text: &str, wanted: ImportId) -> Range<usize> {
    let name = module.imports[wanted.index()].as_str();
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let spelled = text.match_indices(name).map(|(at, name)| at..at + name.len()).find(|at| {
        let before = &text[text.floor_char_boundary(at.start.saturating_sub(80))..at.start];
        let before = before.rsplit('\n').next().unwrap_or(before);
        let is_import = ["import", "from", "require"].iter().any(|word| before.contains(word));
        (is_import || before.ends_with('"'))
            && module.comment_at(at.start).is_none()
            && !before.ends_with(is_word)
            && !text[at.end..].starts_with(is_word)
    });
    let instructions = module.functions.iter().flat_map(|function| &function.instructions);
    let uses =
        instructions.filter(|one| matches!(one.op, Op::Import { import, .. } if import == wanted));
    spelled.or_else(|| Some(uses.map(|one| one.span).min()?.range())).unwrap_or(0..0)
}
