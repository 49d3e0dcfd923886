//! Keeps text from the code under review from acting as Markdown, or on the forge that shows it.

use crate::printable;

/// It is not drawn, and keeps a forge from seeing a mention, a reference or a mail address.
const WORD_JOINER: char = '\u{2060}';

/// A code span that the text cannot end.
pub fn code(text: &str) -> String {
    let longest_run = text.split(|character| character != '`').map(str::len).max();
    let fence = "`".repeat(longest_run.unwrap_or(0) + 1);
    let padding = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{fence}{padding}{}{padding}{fence}", printable(text))
}

/// One line in which only pairs of backticks keep their meaning.
pub fn prose(text: &str) -> String {
    spans(text).map(|(part, is_code)| if is_code { code(part) } else { escaped(part) }).collect()
}

/// The parts of a text, each with whether it stands between backticks. Unless those all pair up,
/// the text is one plain part.
pub(crate) fn spans(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let is_paired = text.matches('`').count().is_multiple_of(2) && !text.contains("``");
    text.split(move |it| is_paired && it == '`').zip([false, true].into_iter().cycle())
}

fn escaped(text: &str) -> String {
    let text = printable(text.trim_start_matches('\t'));
    let mut shown = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    // Before any letter, as at the start of a line, most marks may open a list or a command.
    let (mut has_letter, mut previous) = (false, ' ');
    while let Some(character) = characters.next() {
        let is_joined = characters.peek().is_some_and(|next| !next.is_whitespace());
        let is_in_number =
            previous.is_ascii_digit() && characters.peek().is_some_and(char::is_ascii_digit);
        let is_inert = match character {
            '.' | ':' | '-' if is_in_number => true,
            ',' | ';' | '\'' | '"' | '(' => true,
            ')' | '?' => has_letter,
            '.' | ':' => has_letter && !is_joined,
            '-' | '/' => has_letter && previous != ':',
            _ => !character.is_ascii_punctuation(),
        };
        if !is_inert {
            shown.push('\\');
        }
        (has_letter, previous) = (has_letter || character.is_alphabetic(), character);
        shown.push(character);
        if is_joined && "@#!".contains(character) {
            shown.push(WORD_JOINER);
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

    use super::*;

    /// What a reader sees of a line, if it has nothing but text and code.
    fn rendered(markdown: &str) -> Option<String> {
        let line = format!("x {markdown} x");
        let shown = Parser::new_ext(&line, Options::all() - Options::ENABLE_SMART_PUNCTUATION);
        shown
            .map(|event| match event {
                Event::Text(text) | Event::Code(text) => Some(text.replace(WORD_JOINER, "")),
                Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph) => Some(String::new()),
                _ => None,
            })
            .collect()
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_is_shown_as_it_is(text in r"[a`*_<>\[\]()!#@&;:/\\|~$\n.?-]{1,24}") {
            let shown = format!("x {} x", printable(&text));
            prop_assert_eq!(rendered(&code(&text)), Some(shown.clone()));
            let without_backticks = rendered(&prose(&text)).map(|text| text.replace('`', ""));
            prop_assert_eq!(without_backticks, Some(shown.replace('`', "")));
        }
    }

    #[test]
    fn ordinary_sentences_need_no_escapes_and_start_no_list() {
        let sentence = "See cra-20 (in C/C): is it met? Not in 1.2, at 08:00.";
        assert_eq!(prose(sentence), sentence);
        assert_eq!(
            ["1. a", "2) a", "- a", "/close"].map(prose),
            [r"1\. a", r"2\) a", r"\- a", r"\/close"]
        );
    }

    #[test]
    fn nobody_is_mentioned_and_nothing_is_linked() {
        let shown = prose("ask @admin about #12 at https://example.org");
        assert!(["@admin", "#12", "://"].iter().all(|active| !shown.contains(active)), "{shown}");
    }
}
