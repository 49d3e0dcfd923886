//! The parts of a source file whose values are made up: its tests and its documentation.

use std::ops::Range;

use super::files::FileKind;
use super::words;

/// A string of several lines that is given to a name with one of these words is for people to read.
const DOCUMENTING: &[&str] = &[
    "example",
    "examples",
    "usage",
    "help",
    "documentation",
    "docstring",
    "epilog",
    "description",
];
/// Python's own name for it, and that under which Ansible documents a module's result.
const DOCUMENTING_NAMES: &[&str] = &["__doc__", "RETURN"];
const MAX_LEAD: usize = 200;

/// In order, and apart.
pub(super) fn find(path: &str, text: &str, file: FileKind) -> Vec<Range<usize>> {
    match path.rsplit('.').next() {
        _ if !file.is_code() => Vec::new(),
        Some("rs") => inline_tests(text),
        Some("py") => documentation(text, &["\"\"\"", "'''"], true),
        _ => documentation(text, &["\"\"\"", "`"], false),
    }
}

/// Rust keeps its tests in the file that they test, in modules that end at the margin.
fn inline_tests(text: &str) -> Vec<Range<usize>> {
    let mut modules: Vec<Range<usize>> = Vec::new();
    for (start, marker) in text.match_indices("\n#[cfg(test)]") {
        let item = text[start + marker.len()..].trim_start();
        let opens =
            item.starts_with("mod ") && item.lines().next().is_some_and(|it| it.ends_with('{'));
        if opens && modules.last().is_none_or(|last| last.end <= start) {
            modules.push(start..text[start..].find("\n}").map_or(text.len(), |end| start + end));
        }
    }
    modules
}

/// Of the strings between these quotes.
fn documentation(text: &str, quotes: &[&str], has_docstrings: bool) -> Vec<Range<usize>> {
    let (mut strings, mut next) = (Vec::new(), 0);
    for start in memchr::memchr3_iter(b'"', b'\'', b'`', text.as_bytes()) {
        let opening = quotes.iter().find(|it| start >= next && text[start..].starts_with(**it));
        let Some(quote) = opening else { continue };
        let Some((inside, _)) = text[start + quote.len()..].split_once(quote) else { break };
        next = start + inside.len() + 2 * quote.len();
        let before = &text[text.ceil_char_boundary(start.saturating_sub(MAX_LEAD))..start];
        let before = before.strip_suffix(['r', 'u', 'f']).unwrap_or(before);
        let is_docstring = has_docstrings && starts_body(before);
        if inside.contains('\n') && (is_docstring || is_given_to_documentation(before)) {
            strings.push(start..next);
        }
    }
    strings
}

/// Whether what follows is the first statement of a Python module, class or function.
fn starts_body(before: &str) -> bool {
    let (above, indent) = before.rsplit_once('\n').unwrap_or(("", before));
    let last = above.lines().map(str::trim).rfind(|line| !line.is_empty());
    let is_header = |line: &str| match line.strip_suffix(':') {
        Some(header) => !header.ends_with(['"', '\'']),
        None => indent.is_empty() && line.starts_with('#'),
    };
    indent.trim().is_empty() && last.is_none_or(is_header)
}

/// A call may stand between, as in `epilog=dedent(`.
fn is_given_to_documentation(before: &str) -> bool {
    let is_in_name = |it: char| it.is_alphanumeric() || it == '_';
    let before = before.trim_end();
    let uncalled =
        before.strip_suffix('(').map(|it| it.trim_end_matches(|it| is_in_name(it) || it == '.'));
    let Some(target) = uncalled.unwrap_or(before).trim_end().strip_suffix(['=', ':']) else {
        return false;
    };
    let name = target.trim_end_matches([' ', ':']).rsplit(|it| !is_in_name(it)).next();
    let name = name.unwrap_or_default();
    DOCUMENTING_NAMES.contains(&name)
        || words::split(name).any(|word| DOCUMENTING.iter().any(|it| word.eq_ignore_ascii_case(it)))
}
