//! Which bytes of a file do nothing. A model's quote from them proves nothing, so where the syntax
//! is unknown, whatever could be a comment counts as one.

use std::ops::Range;

use memchr::memmem;
use sluice_ir::Module;

/// What opens a comment in markup, and what closes it.
const IN_MARKUP: &[(&str, &str)] = &[
    ("<!--", "-->"),
    ("<%--", "--%>"),
    ("<%#", "%>"),
    ("{#", "#}"),
    ("{{!", "}}"),
    ("{{/*", "*/"),
    ("{% comment", "endcomment %}"),
];
const IN_ANY_CODE: &[(&str, &str)] = &[
    ("/*", "*/"),
    ("(* ", "*)"),
    ("{- ", "-}"),
    ("--[[", "]]"),
    ("=begin", "=end"),
    ("\"\"\"", "\"\"\""),
    ("//", "\n"),
    ("#", "\n"),
    ("-- ", "\n"),
];
/// These open a comment only at the start of a line.
const LINE_OPENERS: &[&str] = &[";", "%", "--", "'", "REM ", "::"];

/// In order, and apart.
pub fn find(text: &str, modules: &[&Module]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for module in modules {
        found.extend(module.comments.iter().map(|span| span.range()));
        let statements = module.statements.iter().map(|span| span.range());
        found.extend(statements.filter(|it| text.get(it.clone()).is_some_and(is_only_a_string)));
    }
    if modules.is_empty() {
        found.extend(IN_ANY_CODE.iter().flat_map(|&marks| between(text, marks)));
        found.extend(opened_lines(text));
    }
    // In code, only HTML's comments are looked for. An opener with no end is something else, such
    // as Handlebars' `{{#each`.
    let is_markup = modules.iter().all(|module| module.template.is_some());
    for &marks in if is_markup { IN_MARKUP } else { &IN_MARKUP[..1] } {
        found.extend(between(text, marks).filter(|it| text[it.clone()].ends_with(marks.1)));
    }
    found.sort_unstable_by_key(|comment| comment.start);
    found.dedup_by(|later, earlier| {
        let is_joined = later.start <= earlier.end;
        earlier.end = if is_joined { earlier.end.max(later.end) } else { earlier.end };
        is_joined
    });
    found
}

/// A statement such as a docstring.
fn is_only_a_string(statement: &str) -> bool {
    let literal =
        statement.trim_start_matches(['r', 'u', 'b', 'R', 'U', 'B']).trim_end_matches(';');
    ["\"\"\"", "'''", "\"", "'"].iter().any(|quote| {
        let inside = literal.strip_prefix(quote).and_then(|rest| rest.strip_suffix(quote));
        inside.is_some_and(|it| !it.replace(&format!("\\{}", &quote[..1]), "").contains(quote))
    })
}

fn between(text: &str, (opener, closer): (&str, &str)) -> impl Iterator<Item = Range<usize>> {
    let find = move |mark: &str, from: usize| {
        memmem::find(&text.as_bytes()[from..], mark.as_bytes()).map(|at| from + at)
    };
    let mut next = 0;
    std::iter::from_fn(move || {
        let mut start = find(opener, next)?;
        // An address, a comment of HTML's, or a value in a string.
        let is_other = |at: usize| {
            text[..at].ends_with(':') || text[..at].ends_with("<!") || text[at..].starts_with("#{")
        };
        while closer == "\n" && is_other(start) {
            start = find(opener, start + opener.len())?;
        }
        let end = find(closer, start + opener.len());
        next = end.map_or(text.len(), |at| at + closer.trim_end().len());
        Some(start..next)
    })
}

fn opened_lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    text.split_inclusive('\n').filter_map(move |line| {
        end += line.len();
        let code = line.trim_start();
        let start = end - code.len();
        let is_opened = LINE_OPENERS.iter().any(|opener| code.starts_with(opener));
        is_opened.then(|| start..start + code.trim_end().len())
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn in_an_unknown_language_any_kind_of_comment_counts() {
        let text = "get(\"http://a/#{b}\") # one\nx /* two\n*/ y\n; three\n<!-- four --> {# z";
        let found: Vec<&str> = find(text, &[]).into_iter().map(|it| &text[it]).collect();
        assert_eq!(found, ["# one", "/* two\n*/", "; three", "<!-- four -->", "# z"]);
    }

    #[test]
    fn a_statement_that_starts_and_ends_with_a_string_may_still_be_code() {
        let statements = ["\"\"\"a \"b\" c\"\"\"", r"r'a\'b';", "'a' + run() + 'b'", "run('a')"];
        assert_eq!(statements.map(is_only_a_string), [true, true, false, false]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn comments_are_in_order_and_apart(text in "[-/*#<!>{}%;: é\n]{0,60}") {
            let found = find(&text, &[]);
            prop_assert!(found.iter().all(|it| text.get(it.clone()).is_some()));
            prop_assert!(found.windows(2).all(|pair| pair[0].end < pair[1].start));
        }
    }
}
