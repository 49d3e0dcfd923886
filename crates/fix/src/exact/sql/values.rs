//! Reads enough SQL to tell which holes are values, and so can be parameters.

use std::ops::Range;

use crate::exact::{Attempt, require};

/// A part of a query's outline, in which a hole is NUL.
#[derive(Debug, PartialEq, Eq)]
pub enum Mark {
    /// A string with a hole in it, with its quotes.
    Quoted(Range<usize>),
    /// A hole where a value belongs.
    Bare(usize),
    /// A hole after `LIMIT` or `OFFSET`.
    Count(usize),
    /// Any other hole.
    Structure(usize),
    /// A parameter that the query has already.
    Placeholder(Range<usize>),
}

pub fn marks(outline: &str) -> Attempt<Vec<Mark>> {
    let is_statement = !pattern!(r"(?i)^\s*(create|alter|drop|grant|revoke|pragma|attach|set|use|show|copy|truncate|describe|explain|load|vacuum)\b").is_match(outline);
    require(is_statement, "this kind of statement takes no parameters")?;
    let tokens = pattern!(
        r#"(?s)'(?:[^']|'')*'|"[^"]*"|`[^`]*`|--[^\n]*|/\*.*?\*/|::|\?\d*|\$\d+|%[sd]|%\(\w+\)s|:\w+|;\s*\S|['"`\x00]"#
    );
    let mut marks = Vec::new();
    // The query so far, with each string and hole as one zero.
    let (mut before, mut end) = (String::new(), 0);
    for token in tokens.find_iter(outline) {
        before += &outline[end..token.start()];
        end = token.end();
        let (text, after) = (token.as_str(), &outline[end..]);
        require(!matches!(text, "'" | "\"" | "`"), "the query's quotes do not pair up")?;
        require(!text.starts_with(';'), "several statements cannot share parameters")?;
        let place = place(&before, after);
        let has_hole = text.contains('\0');
        match (text.as_bytes()[0], place) {
            (b'\'' | b'"', _) if text.contains('\\') => {
                return Err("a string in the query has a backslash");
            }
            (0, Place::Count) => marks.push(Mark::Count(token.start())),
            (0, Place::Value) => marks.push(Mark::Bare(token.start())),
            (b'\'', Place::Value | Place::Expression) | (b'"', Place::Value) if has_hole => {
                marks.push(Mark::Quoted(token.range()));
            }
            (b'?' | b'$' | b'%' | b':', _) if text != "::" => {
                marks.push(Mark::Placeholder(token.range()))
            }
            _ => {
                let holes = text.match_indices('\0');
                marks.extend(holes.map(|(at, _)| Mark::Structure(token.start() + at)));
            }
        }
        before += if text.starts_with(['-', '/']) { " " } else { "0" };
    }
    Ok(marks)
}

#[derive(Clone, Copy)]
enum Place {
    Value,
    Count,
    /// A string here is a value, but a bare word may be a column or a list.
    Expression,
    Other,
}

fn place(before: &str, after: &str) -> Place {
    let is_ended = pattern!(r"^($|[\s),;|]|::)").is_match(after);
    let is_count = pattern!(r"(?i)\b(limit|offset|limit\s+\d+\s*,)\s*$");
    let is_compared = pattern!(r"(?i)([=<>]|\bi?like\s|\bbetween\s|\bbetween\s+\S+\s+and\s)\s*$");
    let is_inserted =
        pattern!(r"(?i)\bvalues\s*(\(([^()]|\([^()]*\))*\)\s*,\s*)*\((([^()]|\([^()]*\))*,)?\s*$");
    let is_expression =
        pattern!(r"(?i)([(,]|\|\||\b(then|else|when|regexp|glob|match|select)\s)\s*$");
    // A lone hole in a row may be all of its values.
    let is_whole_row = before.trim_end().ends_with('(') && after.trim_start().starts_with(')');
    match () {
        () if !is_ended => Place::Other,
        () if is_count.is_match(before) => Place::Count,
        () if is_compared.is_match(before) => Place::Value,
        () if is_inserted.is_match(before) && !is_whole_row => Place::Value,
        () if is_expression.is_match(before) => Place::Expression,
        () => Place::Other,
    }
}
