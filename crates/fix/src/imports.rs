//! Imports, as far as a file's lines show them in any language.

use std::sync::LazyLock;

use regex::Regex;

use crate::edit::Edit;
use crate::pattern;

/// The last kind is an entry of Go's list.
static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"(?mR)^[ \t]*(import|from|use|#include)\b|\brequire\(|^\t(\w+ )?"[\w./-]+"$"#)
});
/// A line below which an import may stand: a whole import, or what must come before them all.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?mRx) ^( import\s[^({\n]* | from\s+\S+\s+import\s[^(\\\n]* | package\s.* | namespace\s.*;
        | declare\(.*; | <\?php[\ \t]* | \#!.* | \#include\s.* | .use\ strict.;? )$",
    )
});
static BLANK_LINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\n\s*\n"));

pub(crate) fn is_import(line: &str) -> bool {
    IMPORT.is_match(line)
}

/// Each import with the rest of its paragraph, since a list of names may go on for lines.
pub(crate) fn paragraphs(text: &str) -> impl Iterator<Item = &str> {
    BLANK_LINE.split(text).filter_map(|it| {
        let start = it[..IMPORT.find(it)?.start()].rfind('\n').unwrap_or(0);
        Some(&it[start..])
    })
}

/// Puts lines below the run of imports that opens a file.
pub(crate) fn insert(text: &str, lines: &str) -> Edit {
    let mut at = 0;
    for (number, opening) in OPENING.find_iter(text).enumerate() {
        if number > 0 && text.get(at..opening.start()).is_none_or(|it| !it.trim().is_empty()) {
            break;
        }
        at = text[opening.end()..].find('\n').map_or(text.len(), |it| opening.end() + it + 1);
    }
    Edit { range: at..at, replacement: format!("{}\n", lines.trim_end()) }
}
