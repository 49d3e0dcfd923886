//! The grounding gate: whether a model's quote is code that it was shown, and where.
//!
//! It proves that the code exists, and nothing about what the model makes of it.

use std::ops::Range;

use sluice_finding::{Evidence, ReportPath};

use crate::Region;

/// Ordered by how near the quote came to passing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Ungrounded {
    #[error("the model quoted nothing")]
    Blank,
    #[error("the model's quote is not in the code that it was shown")]
    Absent,
    #[error("the model quoted a comment or a string, and no code")]
    NotCode,
    #[error("the model quoted too little to be evidence")]
    Fragment,
}

/// The whole lines around the occurrence of `quote` that is nearest to a line of a file. Only
/// CRLF and the space around the quote are forgiven.
pub fn ground<'a>(
    quote: &str,
    regions: impl IntoIterator<Item = &'a Region>,
    (path, line): (&ReportPath, u32),
) -> Result<Evidence, Ungrounded> {
    let quote = quote.trim().replace("\r\n", "\n");
    if quote.is_empty() {
        return Err(Ungrounded::Blank);
    }
    let mut nearest_miss = Ungrounded::Absent;
    let matches = regions.into_iter().flat_map(|region| {
        region
            .text
            .match_indices(&quote)
            .map(move |(at, found)| evidence(region, at..at + found.len()))
    });
    let admitted =
        matches.filter_map(|it| it.map_err(|why| nearest_miss = nearest_miss.max(why)).ok());
    let distance =
        |it: &Evidence| (it.path != *path, line.abs_diff(line.clamp(it.line, it.last_line)));
    admitted.min_by_key(distance).ok_or(nearest_miss)
}

/// A whole line counts unless it is a bare word such as `else`. A part of one counts if it has two
/// whole words of code: small models quote scraps, which occur anywhere.
fn evidence(region: &Region, quoted: Range<usize>) -> Result<Evidence, Ungrounded> {
    let text = &region.text;
    let start = text[..quoted.start].rfind('\n').map_or(0, |at| at + 1);
    let end = text[quoted.end..].find('\n').map_or(text.len(), |at| quoted.end + at);
    let code = code_in(region, quoted.clone());
    let words = code.split(|character| !is_in_word(character)).filter(|it| !it.is_empty()).count();
    let is_whole = [start..quoted.start, quoted.end..end]
        .into_iter()
        .all(|around| code_in(region, around).trim().is_empty());
    let splits_a_word = [quoted.start, quoted.end]
        .into_iter()
        .any(|at| text[..at].ends_with(is_in_word) && text[at..].starts_with(is_in_word));
    if words == 0 && (code.is_empty() || code.contains(|it: char| it.is_whitespace() || it == '"'))
    {
        return Err(Ungrounded::NotCode);
    }
    let is_marked =
        code.trim_start().starts_with(['@', '<', '{', '$']) || code.contains(['(', '=', '"']);
    let does_something = is_whole && words == 1 && is_marked;
    if splits_a_word || (words < 2 && !does_something) {
        return Err(Ungrounded::Fragment);
    }
    let line_at = |offset: usize| region.start_line + text[..offset].matches('\n').count() as u32;
    Ok(Evidence {
        path: region.path.clone(),
        line: line_at(start),
        last_line: line_at(end),
        quote: text[start..end].trim().to_owned(),
    })
}

/// Some of a region's text, with a space for each character of a comment, and a quotation mark
/// for each of a string.
fn code_in(region: &Region, bytes: Range<usize>) -> String {
    let is_in = |ranges: &[Range<usize>], at: usize| {
        ranges.get(ranges.partition_point(|it| it.end <= at)).is_some_and(|it| it.start <= at)
    };
    let shown = |(offset, character)| match bytes.start + offset {
        at if is_in(&region.comments, at) => ' ',
        at if is_in(&region.literals, at) => '"',
        _ => character,
    };
    region.text[bytes.clone()].char_indices().map(shown).collect()
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::index::Document;

    const CODE: &str = "\
name = clean(name) # check(name) is called
note = 'name = quote(name)'
else:
    run('ls ' + escape(name))
check()
name = clean(name)
text = `
name = strip(name)
`
@guarded";

    fn region(text: &str) -> Region {
        let document = Document::new("a".into(), text.to_owned(), &[]);
        document.region((1..=document.line_count()).map(|line| document.line(line)))
    }

    fn lines(quote: &str, near: u32) -> Result<(u32, u32), Ungrounded> {
        ground(quote, [&region(CODE)], (&"a".into(), near)).map(|it| (it.line, it.last_line))
    }

    #[test]
    fn the_nearest_occurrence_gives_the_line() {
        assert_eq!(lines("name = clean(name)", 2), Ok((1, 1)));
        assert_eq!(lines("  name = clean(name)\n", 4), Ok((6, 6)));
        assert_eq!(lines("check()\r\nname = clean(name)", 1), Ok((5, 6)));
        assert_eq!(lines("check()", 1), Ok((5, 5)));
        assert_eq!(lines("@guarded", 1), Ok((10, 10)));
        let elsewhere = Region { path: "b".into(), start_line: 50, ..region(CODE) };
        let found = ground("escape(name)", [&elsewhere, &region(CODE)], (&"a".into(), 53)).unwrap();
        assert_eq!(
            (found.to_string(), &*found.quote),
            ("a:4".to_owned(), "run('ls ' + escape(name))")
        );
    }

    #[test]
    fn only_code_that_exists_is_evidence() {
        use Ungrounded::*;
        for (quote, why) in [
            (" \n", Blank),
            ("name=clean(name)", Absent),
            ("1| name = clean(name)", Absent),
            ("check(name) is called", NotCode),
            ("name = quote(name)", NotCode),
            ("name = strip(name)", NotCode),
            ("'ls '", NotCode),
            ("else:", Fragment),
            ("escape", Fragment),
            (")", Fragment),
            ("cape(name)", Fragment),
            ("name) # check(name) is called", Fragment),
            ("note = 'name = quote", Fragment),
        ] {
            assert_eq!(lines(quote, 1), Err(why), "{quote}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn evidence_holds_the_quote_at_the_lines_that_it_names(
            text in "[ab é(='#\n]{1,80}",
            (start, length) in (0..80usize, 1..30usize),
        ) {
            let quote: String = text.chars().skip(start).take(length).collect();
            if let Ok(found) = ground(&quote, [&region(&text)], (&"a".into(), 1)) {
                let named = Vec::from_iter(text.lines())[found.line as usize - 1..found.last_line as usize].join("\n");
                prop_assert_eq!(named.trim(), &found.quote);
                prop_assert!(found.quote.contains(quote.trim()));
            }
        }

        #[test]
        fn nothing_in_a_comment_is_evidence(comment in "[a-z (=)]{0,40}") {
            let region = region(&format!("# {comment}\n/* {comment}\n{comment} */"));
            prop_assert!(ground(&comment, [&region], (&"a".into(), 1)).is_err());
        }
    }
}
