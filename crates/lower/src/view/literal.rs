//! A string literal, character by character.

use sluice_ir::Language;

use super::{Node, Shape, Slot};

pub struct Literal<'v> {
    /// The prefix and the quote, or the first line of a here-document.
    pub open: &'v str,
    pub contents: Vec<Content<'v>>,
    pub close: &'v str,
}

#[derive(Clone, Copy)]
pub enum Content<'v> {
    /// A character, and how it is written.
    Letter(char, &'v str),
    Slot(Slot),
}

/// What a backslash does.
#[derive(Clone, Copy, PartialEq)]
enum Escapes {
    None,
    /// It escapes only itself and a single quote.
    Quote,
    Usual,
}

impl Literal<'_> {
    /// Whether it is one of Python's, in which braces are doubled.
    pub fn is_f_string(&self) -> bool {
        self.open.trim_end_matches(['"', '\'']).len() <= 2 && self.open.contains(['f', 'F'])
    }

    fn escapes(&self, language: Language) -> Escapes {
        match language {
            Language::Python if self.open.contains(['r', 'R']) => Escapes::None,
            Language::Go if self.open == "`" => Escapes::None,
            Language::Php if self.open == "'" => Escapes::Quote,
            Language::Php if self.open.contains('\'') => Escapes::None,
            _ => Escapes::Usual,
        }
    }
}

impl<'v> Node<'v> {
    /// Gives nothing for bytes, or for a literal with a rare escape such as `\x41`.
    pub fn literal(self) -> Option<Literal<'v>> {
        let Shape::Text(slots) = self.shape() else { return None };
        let (open, close) = delimiters(self.text())?;
        let mut literal = Literal { open, contents: Vec::new(), close };
        let (language, has_braces) = (self.view.language, literal.is_f_string());
        let escapes = literal.escapes(language);
        let mut slots = slots.iter().peekable();
        let (mut at, end) = (self.range().start + open.len(), self.range().end - close.len());
        while at < end {
            if let Some(slot) = slots.next_if(|slot| slot.outer.range().start == at) {
                literal.contents.push(Content::Slot(*slot));
                at = slot.outer.range().end;
                continue;
            }
            let mut rest = self.view.text[at..end].chars();
            let (letter, length) = match (rest.next()?, rest.next(), escapes) {
                (brace @ ('{' | '}'), ..) if has_braces => (brace, 2),
                ('\\', Some(next @ ('\\' | '\'')), Escapes::Quote) => (next, 2),
                ('\\', Some(next), Escapes::Usual) => escaped(next, language)?,
                (letter, ..) => (letter, letter.len_utf8()),
            };
            literal.contents.push(Content::Letter(letter, self.view.text.get(at..at + length)?));
            at += length;
        }
        slots.next().is_none().then_some(literal)
    }

    /// The value of a literal that has no expressions in it.
    pub fn constant_text(self) -> Option<String> {
        let letter = |content| match content {
            Content::Letter(letter, _) => Some(letter),
            Content::Slot(_) => None,
        };
        self.literal()?.contents.into_iter().map(letter).collect()
    }
}

fn delimiters(text: &str) -> Option<(&str, &str)> {
    if text.starts_with("<<<") {
        let (first, last) = (text.find('\n')?, text.rfind('\n')?);
        let last = text[..last].trim_end_matches('\r').len();
        return (first < last).then(|| (&text[..=first], &text[last..]));
    }
    let prefix = text.find(['"', '\'', '`'])?;
    let quoted = &text[prefix..];
    let is_triple = quoted.len() >= 6 && ["\"\"\"", "'''"].iter().any(|it| quoted.starts_with(it));
    let quote = &quoted[..if is_triple { 3 } else { 1 }];
    let is_text = !text[..prefix].contains(['b', 'B']) && quoted[quote.len()..].ends_with(quote);
    is_text.then(|| (&text[..prefix + quote.len()], quote))
}

/// The character that a backslash and `next` begin with, and the bytes that it takes.
fn escaped(next: char, language: Language) -> Option<(char, usize)> {
    match (next, language) {
        ('n', _) => Some(('\n', 2)),
        ('r', _) => Some(('\r', 2)),
        ('t', _) => Some(('\t', 2)),
        ('\'', Language::Php) | ('$' | '`', Language::Python) => Some(('\\', 1)),
        ('\\' | '"' | '\'' | '$' | '`', _) => Some((next, 2)),
        _ if next.is_alphanumeric() || next.is_whitespace() => None,
        (_, Language::Python | Language::Php) => Some(('\\', 1)),
        _ => Some((next, 1 + next.len_utf8())),
    }
}
