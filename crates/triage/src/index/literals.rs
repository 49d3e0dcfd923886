//! Which bytes of a file are inside string literals, in the syntax that languages share. A model's
//! quote from them is not code, however much it looks like it.

use std::ops::Range;

use memchr::memmem;
use sluice_ir::Module;

/// Longest first.
const QUOTES: [&str; 5] = ["\"\"\"", "'''", "\"", "'", "`"];
/// Of the word that ends a here-document or a raw string.
const MAX_LABEL_BYTES: usize = 32;

/// In order, and apart. `comments` are so too.
pub fn find(text: &str, modules: &[&Module], comments: &[Range<usize>]) -> Vec<Range<usize>> {
    // No string holds the start of a statement, so a stray quote misleads only as far as the next.
    let statements = modules.iter().flat_map(|module| &module.statements);
    let mut starts: Vec<usize> = statements.map(|span| span.start as usize).collect();
    starts.sort_unstable();
    let mut lexer =
        Lexer { text: text.as_bytes(), has_statements: !starts.is_empty(), unclosed: Vec::new() };
    let mut comments = comments.iter().peekable();
    let (mut found, mut at) = (Vec::new(), 0);
    for end in starts.into_iter().chain([text.len()]).map(|start| start.min(text.len())) {
        lexer.unclosed.clear();
        while at < end {
            while comments.next_if(|comment| comment.end <= at).is_some() {}
            if let Some(comment) = comments.peek().filter(|comment| comment.start <= at) {
                at = comment.end;
            } else if let Some(literal) = lexer.literal(at, end) {
                at = literal.end;
                found.push(literal);
            } else {
                at += 1;
            }
        }
    }
    found
}

struct Lexer<'a> {
    text: &'a [u8],
    /// Without them nothing would end a stray quote, so a plain string then ends with its line.
    has_statements: bool,
    /// Closers that the rest of the statement lacks. To look for them again would take quadratic time.
    unclosed: Vec<Vec<u8>>,
}

impl Lexer<'_> {
    /// The literal that opens at a byte, with its quotes.
    fn literal(&mut self, at: usize, end: usize) -> Option<Range<usize>> {
        const MAX_UNCLOSED: usize = 16;
        let rest = &self.text[at..end];
        let (skipped, closer, has_escapes) = opener(&self.text[..at], rest)?;
        if self.unclosed.len() >= MAX_UNCLOSED {
            return Some(at..end);
        }
        if self.unclosed.contains(&closer) {
            return None;
        }
        let inside = &rest[skipped..];
        let is_short = !self.has_statements && matches!(closer[..], [b'"' | b'\'']);
        let length = match has_escapes {
            true => escaped_length(inside, &closer, is_short),
            false => memmem::find(inside, &closer),
        };
        if length.is_none() && !is_short {
            self.unclosed.push(closer.clone());
        }
        Some(at..at + skipped + length? + closer.len())
    }
}

/// Its length, what closes it, and whether a backslash escapes within it.
fn opener(before: &[u8], rest: &[u8]) -> Option<(usize, Vec<u8>, bool)> {
    let run = |bytes: &[u8], is_part: fn(&u8) -> bool| {
        bytes.iter().take(MAX_LABEL_BYTES).take_while(|byte| is_part(byte)).count()
    };
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    match rest {
        [b'<', b'<', b'<' | b'~' | b'-', after @ ..] => {
            let start = run(after, |byte| b" '\"".contains(byte));
            let label = &after[start..start + run(&after[start..], is_word)];
            let skipped = 3 + start + label.len();
            label.first()?.is_ascii_alphabetic().then(|| (skipped, label.to_vec(), false))
        }
        [b'R', b'"', after @ ..] if after.get(run(after, is_word)) == Some(&b'(') => {
            Some((2, [b")", &after[..run(after, is_word)], b"\""].concat(), false))
        }
        [b'r', after @ ..] if after.starts_with(b"#") && !before.last().is_some_and(is_word) => {
            let hashes = &after[..run(after, |byte| *byte == b'#')];
            let closer = [b"\"", hashes].concat();
            (after.get(hashes.len()) == Some(&b'"')).then_some((hashes.len() + 2, closer, false))
        }
        _ if before.ends_with(b"\\") => None,
        _ => {
            let quote = QUOTES.iter().find(|quote| rest.starts_with(quote.as_bytes()))?;
            Some((quote.len(), quote.as_bytes().to_vec(), true))
        }
    }
}

fn escaped_length(inside: &[u8], closer: &[u8], ends_with_line: bool) -> Option<usize> {
    let mut at = 0;
    while !inside.get(at..)?.starts_with(closer) {
        at += match inside.get(at)? {
            b'\\' => 2,
            b'\n' if ends_with_line => return None,
            _ => 1,
        };
    }
    Some(at)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use sluice_ir::Span;

    use super::*;

    /// Each `§` marks the start of a statement.
    fn literals(marked: &str) -> Vec<String> {
        let (mut text, mut module) = (String::new(), Module::default());
        for (number, part) in marked.split('§').enumerate() {
            module
                .statements
                .extend((number > 0).then(|| Span::new(text.len() as u32, text.len() as u32)));
            text += part;
        }
        find(&text, &[&module], &[]).into_iter().map(|it| text[it].to_owned()).collect()
    }

    #[test]
    fn strings_of_every_kind_may_span_lines() {
        for literal in [
            "\"\"\"a \"b\"\nrun(x)\n\"\"\"",
            "'a\\'\nrun(x)'",
            "`a\nrun(x)`",
            "<<<'TEXT'\nit's\nrun(x)\nTEXT",
            "r#\"a\"\nrun(x)\\\"#",
            "R\"end(a\"\nrun(x))end\"",
        ] {
            assert_eq!(literals(&format!("§note = {literal} + f(x);\n§g()")), [literal]);
        }
    }

    #[test]
    fn a_stray_quote_ends_with_its_statement_or_its_line() {
        assert_eq!(literals("§a = /'/;\n§b = 'c'"), ["'c'"]);
        assert_eq!(literals("it's\nb = 'c' <<~END\nrun(x)\nEND"), ["'c'", "<<~END\nrun(x)\nEND"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn literals_are_whole_characters_in_order(text in r#"["'`\\<rR#()aé\n]{0,60}"#) {
            let found = find(&text, &[], &[]);
            prop_assert!(found.iter().all(|it| text.get(it.clone()).is_some()));
            prop_assert!(found.windows(2).all(|pair| pair[0].end <= pair[1].start));
        }
    }
}
