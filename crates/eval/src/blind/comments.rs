//! A clean variant often explains its defence, so comments are shown only if both have the same.

use std::path::Path;

use crate::package::comments::blank;

pub fn levelled(filename: &str, sources: [&str; 2]) -> [String; 2] {
    let syntax = match Path::new(filename).extension().and_then(|ending| ending.to_str()) {
        Some("c" | "h" | "cc" | "cpp" | "hpp" | "cs" | "kt" | "cjs") => "like.java",
        _ => filename,
    };
    let blanked = sources.map(|source| blank(Path::new(syntax), source.into()));
    let words = |side: usize| {
        let bytes = sources[side].bytes().zip(&blanked[side]);
        bytes.filter(|(old, new)| old != *new).map(|(old, _)| old)
    };
    if words(0).eq(words(1)) {
        return sources.map(str::to_owned);
    }
    [0, 1].map(|side| closed_up(sources[side], &String::from_utf8_lossy(&blanked[side])))
}

/// Without the gaps and empty docstrings, which would show where a comment was.
fn closed_up(source: &str, blanked: &str) -> String {
    let lines: Vec<_> = source.lines().zip(blanked.lines()).collect();
    let depth = |line: &str| line.len() - line.trim_start().len();
    let next_code =
        |from: usize| (from..lines.len()).find(|&index| !lines[index].1.trim().is_empty());
    let (mut kept, mut index) = (String::new(), 0);
    while let Some(&(old, new)) = lines.get(index) {
        let docstring_end = match new.split_whitespace().collect::<String>().trim_start_matches('r')
        {
            "\"\"\"\"\"\"" | "''''''" if old != new => Some(index),
            quotes @ ("\"\"\"" | "'''") => {
                next_code(index + 1).filter(|&end| lines[end].1.trim() == quotes)
            }
            _ => None,
        };
        index = docstring_end.unwrap_or(index) + 1;
        if docstring_end.is_some() {
            // It may have been its block's only statement.
            if next_code(index).map_or(0, |next| depth(lines[next].1)) < depth(new) {
                kept.extend([&new[..depth(new)], "pass\n"]);
            }
        } else if old == new {
            kept.extend([old, "\n"]);
        } else if !new.trim().is_empty() {
            kept.extend([new.trim_end(), "\n"]);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::levelled;

    #[test]
    fn comments_that_both_variants_have_stay() {
        let sources = ["// Totals.\nf(a);\n", "// Totals.\nf(b);\n"];
        assert_eq!(levelled("a.js", sources), sources);
    }

    #[test]
    fn other_comments_leave_no_trace() {
        let clean = "/* Safe,\n   now. */\nif (ok) f(\"//\"); // é checked\n";
        assert_eq!(levelled("a.c", ["f();\n", clean]), ["f();\n", "if (ok) f(\"//\");\n"]);
        let clean = "def f():\n    \"\"\"Safe.\n\n    Truly.\n    \"\"\"\n    # Yes.\n    g()\nclass E:\n    '''Sound.'''\n";
        assert_eq!(levelled("a.py", ["", clean])[1], "def f():\n    g()\nclass E:\n    pass\n");
    }
}
