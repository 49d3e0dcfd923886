//! One line of code, coloured, with a location's part marked.
//!
//! An excerpt is a line, or the middle of one, in any language, so it cannot be parsed. These few
//! rules hold for all the languages alike, and a mistake costs only a colour.

use std::ops::Range;

use maud::{Markup, html};
use sluice_finding::{Excerpt, Location};

use crate::printable;

const KEYWORDS: &str = "False None True and as async await break case catch class const continue \
    def defer do echo elif else except export extends false finally fn for foreach from func \
    function if import in let nil new not null or private protected pub public raise return self \
    static struct switch this throw throws true try unsafe var void while with yield";
/// The extensions of files in which `#` starts a comment and `//` does not.
const HASH_COMMENTED: [&str; 8] = ["py", "pyi", "sh", "rb", "toml", "yaml", "yml", "env"];

/// A class in `findings.css`, and the bytes that have it.
type Token = (&'static str, Range<usize>);

pub fn line(Location { path, excerpt: Excerpt { text, marked }, .. }: &Location) -> Markup {
    let extension = path.as_bytes().rsplit(|&byte| byte == b'.').next();
    let has_hash = HASH_COMMENTED.iter().any(|it| Some(it.as_bytes()) == extension);
    let tokens = tokens(text, if has_hash { "#" } else { "//" });
    let indent = (text.len() - text.trim_start().len()).min(marked.start);
    html! {
        code.line {
            (coloured(text, indent..marked.start, &tokens))
            @if !marked.is_empty() { mark { (coloured(text, marked.clone(), &tokens)) } }
            (coloured(text, marked.end..text.len(), &tokens))
        }
    }
}

fn coloured(text: &str, part: Range<usize>, tokens: &[Token]) -> Markup {
    let clip = |offset: usize| offset.clamp(part.start, part.end);
    let (mut markup, mut done) = (String::new(), part.start);
    for (class, range) in tokens {
        let (start, end) = (clip(range.start), clip(range.end));
        if start < end {
            let (before, token) = (printable(&text[done..start]), printable(&text[start..end]));
            markup += &html! { (before) span class=(class) { (token) } }.0;
            done = end;
        }
    }
    html! { (maud::PreEscaped(markup)) (printable(&text[done..part.end])) }
}

fn tokens(text: &str, comment: &str) -> Vec<Token> {
    let is_word = |character: char| character.is_alphanumeric() || "_$".contains(character);
    let (mut tokens, mut at) = (Vec::new(), 0);
    while let Some(first) = text[at..].chars().next() {
        let (before, rest) = text.split_at(at);
        let (class, length) = if rest.starts_with(comment) && !before.ends_with(':') {
            (Some("c"), rest.len())
        } else if let Some(length) = string_length(rest) {
            (Some("s"), length)
        } else if is_word(first) {
            let word = rest.split(|it| !is_word(it)).next().unwrap_or(rest);
            let is_keyword = !before.ends_with('.') && KEYWORDS.split(' ').any(|it| it == word);
            (first.is_ascii_digit().then_some("n").or(is_keyword.then_some("k")), word.len())
        } else {
            (None, first.len_utf8())
        };
        tokens.extend(class.map(|class| (class, at..at + length)));
        at += length;
    }
    tokens
}

/// Of the string with which `text` starts, if it ends on this line.
fn string_length(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    let (_, quote) = bytes.next().filter(|(_, byte)| b"\"'`".contains(byte))?;
    while let Some((index, byte)) = bytes.next() {
        if byte == quote {
            return Some(index + 1);
        } else if byte == b'\\' {
            bytes.next();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use sluice_finding::LineIndex;

    use super::*;

    fn shown(path: &str, text: &str, marked: Range<usize>) -> String {
        line(&LineIndex::new(text).location(path.into(), marked)).0
    }

    /// What a reader sees, with brackets around the mark.
    fn seen(markup: &str) -> String {
        let markup = markup.replace("<mark>", "[").replace("</mark>", "]");
        let text: String = markup.split(['<', '>']).step_by(2).collect();
        [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&amp;", "&")]
            .iter()
            .fold(text, |text, (entity, character)| text.replace(entity, character))
    }

    #[test]
    fn a_mark_may_start_inside_a_string() {
        assert_eq!(
            shown("a.py", "    return f'a {b}' // 2 # c", 16..17),
            "<code class=\"line\"><span class=\"k\">return</span> f<span class=\"s\">'a {</span>\
             <mark><span class=\"s\">b</span></mark><span class=\"s\">}'</span> // \
             <span class=\"n\">2</span> <span class=\"c\"># c</span></code>"
        );
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_line_is_shown_as_it_is(parts in prop::array::uniform3(r#"(if|[ a1é名<>&"'`/\\#\x1b]){1,12}"#)) {
            let [before, marked, after] = &parts;
            let markup = shown("a.js", &format!("x{before}{marked}{after}x"), 1 + before.len()..1 + before.len() + marked.len());
            let expected = format!("x{before}[{marked}]{after}x");
            prop_assert_eq!(seen(&markup), printable(&expected));
        }
    }
}
