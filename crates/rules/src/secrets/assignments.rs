//! The value that text gives to a name, in the spellings of any language or settings file.
//!
//! Nothing is parsed, so broken and minified files read like any other. Each step looks at a
//! bounded number of bytes.

use std::ops::Range;

use super::files::{FileKind, Syntax};

const MAX_NAME: usize = 100;
const MAX_VALUE: usize = 1024;
/// How far from a name the rest of its statement or connection string is looked for.
const NEARBY: usize = 240;
const QUOTES: [char; 3] = ['"', '\'', '`'];
/// Longest first. The comparisons and fallbacks give a name its value as surely as `=` does.
const OPERATORS: &[&str] =
    &["===", "!==", "||=", "??=", "==", "!=", "=>", ":=", "?=", "||", "??", "?:", "or ", "=", ":"];
/// What holds the value where the name is itself a value, as in `name="password" value="..."`.
const VALUE_NAMES: &[&str] = &["value", "Value", "default", "string", "param-value"];
/// Other parts of a connection string.
const CONNECTION_PARTS: &[&str] = &[
    "server=",
    "data source=",
    "host=",
    "uid=",
    "user id=",
    "database=",
    "dbname=",
    "jdbc:",
    "dsn=",
];
const KEYED_CALLS: &[&str] =
    &["env", "define", "put", "set", "get", "add", "append", "config", "fetch", "header"];
/// Settings that take their value after a space.
const DIRECTIVES: &[&str] = &["password", "requirepass"];

pub(super) struct Assignment {
    pub name: Range<usize>,
    pub value: Range<usize>,
    pub in_connection_string: bool,
    /// The value is the items of an array.
    pub is_list: bool,
}

impl Assignment {
    /// Takes in the rest of a bare value that goes on past what was looked at.
    pub fn read_to_end(&mut self, text: &str) {
        if self.value.len() >= MAX_VALUE {
            self.value.end += until(&text[self.value.end..], "\"'`<\\").len();
        }
    }
}

/// The assignment to the name that holds the byte `at`, if there is one.
pub(super) fn around(text: &str, at: usize, file: FileKind) -> Option<Assignment> {
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-');
    let bytes = text.as_bytes();
    let end = at + bytes[at..].iter().take(MAX_NAME).take_while(is_name).count();
    if !matches!(bytes.get(end)?, b' ' | b'\t' | b'=' | b':' | b'"' | b'\'' | b'>' | b'(' | b'[')
        && !matches!(bytes[end], b'\\' | b'<' | b'|' | b'?' | b'!' | b'\r' | b'\n')
    {
        return None;
    }
    let start = at - bytes[..at].iter().rev().take(MAX_NAME).take_while(is_name).count();
    let site = Site {
        before: &text[text.ceil_char_boundary(start.saturating_sub(NEARBY))..start],
        name: &text[start..end],
        after: &text[end..text.floor_char_boundary(end + NEARBY + MAX_VALUE)],
        file,
    };
    let parameter = site.connection_parameter();
    let single = parameter.or_else(|| site.assigned()).or_else(|| site.paired());
    let value = single.or_else(|| site.list())?;
    let value = fallback(value).unwrap_or(value);
    let value = value.strip_prefix("{noop}").unwrap_or(value);
    Some(Assignment {
        name: start..end,
        value: range_in(text, value),
        in_connection_string: parameter.is_some(),
        is_list: single.is_none(),
    })
}

/// Where a slice of `text` lies in it.
pub(super) fn range_in(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}

/// A name and the text on either side of it.
struct Site<'t> {
    before: &'t str,
    name: &'t str,
    after: &'t str,
    file: FileKind,
}

impl<'t> Site<'t> {
    /// `Server=db;Password=...` and `host=db password=...`.
    fn connection_parameter(&self) -> Option<&'t str> {
        let rest = self.after.strip_prefix('=')?;
        let is_listed = self.before.ends_with([';', '&', '?', '"', '\''])
            || (self.before.ends_with(' ') && !self.before.ends_with(", "));
        if !is_listed || self.line_before().trim().is_empty() {
            return None;
        }
        let own_line = rest[..rest.floor_char_boundary(NEARBY)].lines().next()?;
        let before = if self.file.is_code() { self.before } else { self.line_before() };
        let nearby = [before, own_line].concat().to_ascii_lowercase();
        let is_query = self.before.ends_with(['&', '?']) || self.before.ends_with("&amp;");
        let ends = if is_query { "&\"'`<\\" } else { ";\"'`<\\" };
        let is_text = !self.file.is_code() || self.open_quote().is_some();
        (is_text && CONNECTION_PARTS.iter().any(|part| nearby.contains(part)))
            .then(|| self.quoted(rest).unwrap_or_else(|| until(rest, ends)))
    }

    fn assigned(&self) -> Option<&'t str> {
        if self.before.ends_with("${") {
            return default_of(self.after);
        }
        if let Some(content) = self.after.strip_prefix('>').filter(|_| self.is_opening_tag()) {
            return element_text(content);
        }
        let closed = self.after_closing_quote();
        let rest = closed.unwrap_or(self.after);
        // `define("DB_PASSWORD", "...")`, and the default of `getenv("DB_PASSWORD", "...")`.
        if closed.is_some()
            && self.is_key_of_call()
            && let Some(argument) = rest.strip_prefix(',')
        {
            let argument = argument.trim_start();
            let keyword =
                argument.strip_prefix("default").map(|it| it.trim_start_matches([' ', '=']));
            return self.quoted(keyword.unwrap_or(argument));
        }
        if let Some(argument) = rest.strip_prefix('(').filter(|_| self.is_setter()) {
            return self.quoted(argument);
        }
        let rest = if closed.is_some() { rest.trim_start_matches([']', ')']) } else { rest };
        let rest = if self.file.is_code() { after_type(rest) } else { rest };
        let spaced = rest.trim_start_matches([' ', '\t']);
        match OPERATORS.iter().find(|operator| spaced.starts_with(**operator)) {
            // `found ? "password" : "text"`
            Some(&":") if self.before.trim_end_matches(QUOTES).trim_end().ends_with('?') => None,
            // An arm of a match on `Kind::Token`.
            Some(&"=>") if self.before.ends_with("::") => None,
            Some(operator) => self.after_operator(&spaced[operator.len()..], operator),
            None if spaced.len() < rest.len() && closed.is_none() => self.after_space(spaced),
            None => None,
        }
    }

    fn after_operator(&self, rest: &'t str, operator: &str) -> Option<&'t str> {
        let value = rest.trim_start_matches([' ', '\t']);
        if self.file.is_code() {
            // In a URL's query, or all of a string such as `"DB_PASSWORD=..."`.
            let is_parameter = operator == "=" && self.before.ends_with(['?', '&', '"', '\'']);
            return match self.quoted(value.trim_start()) {
                None if is_parameter && self.open_quote().is_some() => Some(until(rest, "&\"'`\\")),
                quoted => quoted,
            };
        }
        if let Some(quoted) = self.quoted(value) {
            return Some(quoted);
        }
        let is_block = value.lines().next().is_some_and(|it| ["|", "|-", ">", ">-"].contains(&it));
        let value = if is_block { value.split_once('\n')?.1.trim_start() } else { value };
        let is_tight = operator == "=" && value.len() == rest.len() && self.after.starts_with('=');
        let word = if self.before.ends_with(['?', '&']) || self.open_quote().is_some() {
            until(value, "&\"'`<\\")
        } else {
            until(value, "")
        };
        let left = value[word.len()..].lines().next().unwrap_or_default().trim();
        let is_command = self.file.syntax != Syntax::Settings || self.name.starts_with('-');
        let ends_here = left.is_empty()
            || left.starts_with(['#', ';', '}', '&', '"', '\''])
            || word.ends_with(',')
            || (is_tight && (is_command || !self.name.contains(char::is_lowercase)));
        (ends_here && ["=", ":", ":=", "?="].contains(&operator)).then(|| without_closers(word))
    }

    /// `#define PASSWORD "..."`, `ENV PASSWORD ...`, `--password ...`, `requirepass ...`.
    fn after_space(&self, rest: &'t str) -> Option<&'t str> {
        let lead = self.line_before().trim();
        let is_declared = ["ENV", "#define", "set -x", "SetEnv"].contains(&lead)
            || (self.name.starts_with("--") && !self.file.is_code());
        let is_statement = self.name == "PASSWORD" || lead.is_empty();
        if let Some(quoted) = self.quoted(rest) {
            return (is_declared || is_statement).then_some(quoted);
        }
        let word = until(rest, "\"'`");
        let is_directive = DIRECTIVES.contains(&self.name)
            && (lead.is_empty() || lead.starts_with("machine "))
            && rest[word.len()..].lines().next().is_none_or(|left| left.trim().is_empty());
        (!self.file.is_code() && (is_declared || is_directive)).then_some(word)
    }

    /// `name: DB_PASSWORD` with `value: ...` after it, as in Kubernetes, Spring and Terraform.
    fn paired(&self) -> Option<&'t str> {
        if self.file.is_code() {
            return None;
        }
        let rest = self.after_closing_quote().unwrap_or(self.after);
        if let Some(content) = rest.strip_prefix('>').filter(|_| self.before.ends_with(QUOTES)) {
            return element_text(content);
        }
        let rest = match rest.strip_prefix("</") {
            Some(tag) => tag.split_once('>')?.1,
            None => rest,
        };
        let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || ":,{<\"".contains(c));
        let rest = VALUE_NAMES.iter().find_map(|name| rest.strip_prefix(name))?;
        if let Some(content) = rest.strip_prefix('>') {
            return element_text(content);
        }
        let rest = rest.trim_start_matches(['"', ' ']).strip_prefix([':', '='])?;
        Self { before: "", ..*self }.after_operator(rest, ":")
    }

    /// The numbers in `name = new byte[] { 1, 2 }`, `name[2] = {1, 2}` or `name: [u8; 2] = [1, 2]`.
    fn list(&self) -> Option<&'t str> {
        const MAX_TYPE: usize = 20;
        let is_short = |part: &str| part.len() <= MAX_TYPE && !part.contains([',', '\n', '"', '.']);
        let declared = self.after.bytes().take(MAX_TYPE).position(|byte| byte == b'=')?;
        let rest = &self.after[declared + 1..];
        let mut openers = rest[..rest.floor_char_boundary(MAX_TYPE)].match_indices(['{', '[']);
        let opens_number = |at: usize| {
            rest[at + 1..]
                .trim_start()
                .starts_with(|c: char| c.is_ascii_digit() || c == '(' || c == '-')
        };
        let (start, _) = openers.rfind(|&(at, _)| opens_number(at))?;
        let items = rest[start + 1..].split_once(['}', ']'])?.0.trim();
        (self.file.is_code() && is_short(&self.after[..declared]) && is_short(rest[..start].trim()))
            .then_some(items)
    }

    /// The contents of the string literal with which `rest` starts.
    fn quoted(&self, rest: &'t str) -> Option<&'t str> {
        let rest = rest.strip_prefix(['b', 'r', 'u', 'L', '@']).unwrap_or(rest);
        if let Some(inner) = rest.strip_prefix("\\\"") {
            return Some(&inner[..inner.find("\\\"")?]).filter(|value| !value.contains('\n'));
        }
        let quote = rest.chars().next().filter(|first| QUOTES.contains(first))?;
        // In `"password=" + value`, the quote ends a string.
        // On a long line, only the code that follows shows it.
        let ends_string = self.open_quote() == Some(quote)
            || (self.is_on_long_line() && rest[1..].starts_with([',', ')', ';', '+']));
        if self.after_closing_quote().is_none() && ends_string {
            return None;
        }
        let mut is_escaped = false;
        let length = rest[1..].find(|c: char| {
            let ends = c == '\n' || (c == quote && !is_escaped);
            is_escaped = c == '\\' && !is_escaped;
            ends
        })?;
        rest[1 + length..].starts_with(quote).then(|| &rest[1..1 + length])
    }

    fn after_closing_quote(&self) -> Option<&'t str> {
        let quote = self.before.chars().next_back().filter(|last| QUOTES.contains(last))?;
        self.after.trim_start_matches('\\').strip_prefix(quote)
    }

    /// The quote of the string that the name stands in, where its line is short enough to tell.
    fn open_quote(&self) -> Option<char> {
        let line = self.line_before();
        if self.is_on_long_line() {
            return line.chars().next_back().filter(|last| QUOTES.contains(last));
        }
        line.chars().filter(|c| QUOTES.contains(c)).fold(None, |open, quote| match open {
            None => Some(quote),
            Some(open) => Some(open).filter(|&open| open != quote),
        })
    }

    /// Whether its line starts before what is looked at.
    fn is_on_long_line(&self) -> bool {
        self.line_before().len() + size_of::<char>() > NEARBY
    }

    fn line_before(&self) -> &'t str {
        self.before.rsplit('\n').next().unwrap_or_default()
    }

    fn is_opening_tag(&self) -> bool {
        self.before.ends_with('<')
            || self.before.ends_with(':') && !self.line_before().contains("</")
    }

    /// Whether the quoted name is the first argument of a call that sets or looks up its value.
    fn is_key_of_call(&self) -> bool {
        let call = self.before[..self.before.len() - 1].trim_end().strip_suffix('(');
        let callee = call.and_then(|call| call.trim_end().rsplit([' ', '(', '\n']).next());
        let callee = callee.unwrap_or_default().to_ascii_lowercase();
        KEYED_CALLS.iter().any(|verb| callee.contains(verb))
    }

    fn is_setter(&self) -> bool {
        let method = self.name.rsplit('.').next().unwrap_or_default();
        ["set", "Set", "with", "With", "password"].iter().any(|start| method.starts_with(start))
    }
}

/// Skips a declared type: `: str`, `: &'static str`, ` string`, `[]`.
fn after_type(rest: &str) -> &str {
    let Some(declared) = rest.strip_prefix([':', ' ', '[']) else { return rest };
    let is_type = |c: char| c.is_ascii_alphanumeric() || " &[]?_".contains(c);
    let left = declared.trim_start().trim_start_matches("&'static").trim_start_matches(is_type);
    let skipped = &declared[..declared.len() - left.len()];
    let is_text_type = ["str", "Str", "]"].iter().any(|part| skipped.contains(part));
    if is_text_type && left.starts_with('=') { left } else { rest }
}

/// The default in `${NAME:-default}`, or in Spring's `${name:default}`.
fn fallback(value: &str) -> Option<&str> {
    default_of(&value[value.strip_prefix("${").and(value.find(':'))?..])
}

fn default_of(rest: &str) -> Option<&str> {
    let rest = rest.strip_prefix(':').filter(|rest| !rest.starts_with(['?', '+']))?;
    Some(rest.strip_prefix(['-', '=']).unwrap_or(rest).split_once('}')?.0.trim_matches(QUOTES))
}

fn element_text(content: &str) -> Option<&str> {
    let (text, rest) = match content.strip_prefix("<![CDATA[") {
        Some(data) => data.split_once("]]><")?,
        None => content.split_once('<')?,
    };
    rest.starts_with('/').then(|| text.trim())
}

/// A bare value, less the punctuation of the list or map that it ends.
fn without_closers(word: &str) -> &str {
    let is_setting = |at: &usize| {
        let name = word[at + 1..].split_once('=').map(|(name, _)| name).unwrap_or_default();
        name.len() > 1 && name.bytes().all(|c| c.is_ascii_alphabetic() || c == b'_')
    };
    let next = word.find(',').filter(is_setting);
    let word = word[..next.unwrap_or(word.len())].trim_end_matches([',', ';', ':']);
    if word.contains(['(', '[', '{']) { word } else { word.trim_end_matches([')', ']', '}']) }
}

/// The start of `text`, up to a space or one of `ends`.
fn until<'t>(text: &'t str, ends: &str) -> &'t str {
    text.split(|c: char| c.is_whitespace() || ends.contains(c)).next().unwrap_or_default()
}
