//! What the text of a string so far means for whatever is appended next.

use serde::{Deserialize, Serialize};

use super::command::CommandLine;
use crate::domain::marks::{self, Marks};

const SQL_VERBS: [&str; 14] = [
    "select", "insert", "update", "delete", "with", "create", "drop", "alter", "replace", "call",
    "merge", "truncate", "exec", "pragma",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Shape {
    url: Url,
    quote: Quote,
    pub is_sql: bool,
    pub is_markup: bool,
    /// As an extension does, and the end of a subdomain.
    pub starts_with_dot: bool,
    /// Inside a tag or a script, where more than `<` is dangerous.
    in_code: bool,
    command: Option<CommandLine>,
    /// A path that is known not to end in a separator.
    pub is_trimmed_path: bool,
}

/// How far the text has got, read as a URL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Url {
    #[default]
    Empty,
    /// A leading slash, or one after the scheme: a second would start a host.
    Slash,
    Colon,
    BeforeHost,
    /// In the scheme or host.
    Open,
    /// Past the host, or in a relative path.
    Fixed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Quote {
    #[default]
    Outside,
    Single,
    Double,
}

impl Shape {
    pub fn of(text: &str) -> Self {
        Self::default().then_text(text)
    }

    pub fn then_text(mut self, text: &str) -> Self {
        self.command = CommandLine::after(self.command, self.url == Url::Empty, text);
        self.is_trimmed_path &= text.is_empty();
        if self.url == Url::Empty {
            self.starts_with_dot = text.starts_with('.') && !text.starts_with("./");
            let start = text.trim_start_matches(|c: char| c.is_whitespace() || c == '(');
            let verb = start.split_once(char::is_whitespace).map_or("", |(verb, _)| verb);
            self.is_sql = SQL_VERBS.iter().any(|known| known.eq_ignore_ascii_case(verb));
        }
        let mut previous = 0;
        for byte in text.bytes() {
            self.url = self.url.then(byte);
            self.quote = match (self.quote, byte) {
                (Quote::Outside, b'\'') => Quote::Single,
                (Quote::Outside, b'"') => Quote::Double,
                (Quote::Single, b'\'') | (Quote::Double, b'"') => Quote::Outside,
                (quote, _) => quote,
            };
            self.in_code = (self.in_code || previous == b'<') && byte != b'>';
            self.is_markup |= previous == b'<' && (byte.is_ascii_alphabetic() || byte == b'/');
            previous = byte;
        }
        self.in_code |=
            text.rfind("<script").is_some_and(|start| !text[start..].contains("</script"));
        self
    }

    /// After text about which nothing is known.
    pub fn then_hole(self) -> Self {
        let url = if self.url == Url::Fixed { Url::Fixed } else { Url::Open };
        Self {
            url,
            command: self.command.map(CommandLine::then_hole),
            is_trimmed_path: false,
            ..self
        }
    }

    pub fn then_address(self) -> Self {
        Self { url: Url::Fixed, ..self.then_hole() }
    }

    pub fn trimmed(self) -> Self {
        Self { is_trimmed_path: true, ..self.then_hole() }
    }

    pub fn expects_option(self) -> bool {
        self.command.is_some_and(|command| command.expects_option)
    }

    pub fn then(self, next: Self) -> Self {
        if self.url == Url::Empty {
            return next;
        }
        let quote = match (self.quote, next.quote) {
            (Quote::Outside, quote) => quote,
            (quote, closing) if quote == closing => Quote::Outside,
            (quote, _) => quote,
        };
        let url =
            if self.url == Url::Fixed || next.url == Url::Fixed { Url::Fixed } else { Url::Open };
        Self {
            url,
            quote,
            is_sql: self.is_sql,
            starts_with_dot: self.starts_with_dot,
            is_markup: self.is_markup || next.is_markup,
            in_code: next.in_code || (self.in_code && !next.is_markup),
            command: next.command.or(self.command.map(CommandLine::then_hole)),
            is_trimmed_path: false,
        }
    }

    /// The shape of a string that may be either.
    pub fn merge(self, other: Self) -> Self {
        let url = match (self.url, other.url) {
            (one, other) if one == other => one,
            (Url::Empty, _) | (_, Url::Empty) => Url::Empty,
            _ => Url::Open,
        };
        let quote = if self.quote == other.quote { self.quote } else { Quote::Outside };
        Self {
            url,
            quote,
            is_sql: self.is_sql || other.is_sql,
            starts_with_dot: self.starts_with_dot && other.starts_with_dot,
            is_markup: self.is_markup || other.is_markup,
            in_code: self.in_code || other.in_code,
            command: self.command.filter(|_| self.command == other.command),
            is_trimmed_path: self.is_trimmed_path && other.is_trimmed_path,
        }
    }

    /// Whether text with these marks would end the host, as a slash does.
    pub fn is_ended_by(self, next: Marks) -> bool {
        self.url == Url::Open && next.has(marks::LEADING_SLASH)
    }

    pub fn has_fixed_host(self) -> bool {
        self.url == Url::Fixed
    }

    /// The marks of text that had `own` before it was put next.
    pub fn place(self, mut own: Marks, added: u64) -> Marks {
        let mut added = self.marks() | added;
        match self.url {
            _ if self.is_ended_by(own) => added |= marks::FIXED_HOST,
            Url::Slash => {
                added |= marks::LEADING_SLASH;
                if !own.has(marks::NO_LEADING_SLASH) {
                    own.flags &= !marks::NO_LEADING_DOUBLE_SLASH;
                }
            }
            _ => {}
        }
        // Escaping only the other kind of quote does not keep input in an attribute.
        let is_in_attribute = self.is_markup && self.in_code && self.quote == Quote::Single;
        if is_in_attribute && !own.has(marks::lacking_character('\'')) {
            own.flags &= !marks::lacking_character('"');
        }
        own.then(Marks::of(added))
    }

    /// The marks of a hole that comes next.
    pub fn marks(self) -> u64 {
        let position = match self.url {
            Url::Empty => 0,
            Url::Fixed => marks::PREFIXED | marks::FIXED_HOST,
            _ => marks::PREFIXED,
        };
        let element = if self.is_markup && !self.in_code { marks::IN_ELEMENT_TEXT } else { 0 };
        let is_free = self.url == Url::Empty || self.expects_option();
        position
            | if is_free { 0 } else { marks::NO_LEADING_DASH }
            | element
            | match self.quote {
                Quote::Outside => 0,
                Quote::Single => marks::IN_SINGLE_QUOTES,
                Quote::Double => marks::IN_DOUBLE_QUOTES,
            }
    }
}

impl Url {
    fn then(self, byte: u8) -> Self {
        match (self, byte) {
            (Self::Fixed, _) | (_, b'?' | b'#') => Self::Fixed,
            (Self::Empty | Self::Colon, b'/') => Self::Slash,
            (Self::Slash | Self::BeforeHost, b'/') => Self::BeforeHost,
            (Self::Slash, _) | (Self::Open, b'/') => Self::Fixed,
            (_, b':') | (Self::Colon, b' ') => Self::Colon,
            _ => Self::Open,
        }
    }
}
