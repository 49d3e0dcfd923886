//! How a language, and one file in it, writes the simplest things.

use sluice_ir::Language;
use sluice_lower::view::{Node, Shape, View};

use super::built::{Atom, Hole, Unit};

pub struct Spelling {
    language: Language,
    quote: char,
    /// One level of indentation.
    pub level: String,
    /// What ends a statement.
    pub end: &'static str,
}

/// A piece of a string that a fix writes.
#[derive(Clone)]
pub enum Piece<'v> {
    Text(String),
    Hole(Hole<'v>),
}

impl Spelling {
    pub fn of(view: &View<'_>) -> Self {
        let language = view.language;
        let count =
            |test: fn(Node<'_>) -> bool| view.root().descendants().filter(|it| test(*it)).count();
        let singles =
            count(|it| is_literal(it) && it.text().ends_with('\'') && !it.text().ends_with("'''"));
        let doubles = count(|it| {
            is_literal(it) && it.text().ends_with('"') && !it.text().ends_with("\"\"\"")
        });
        let ended = count(|it| is_statement(it) && it.text().ends_with(';'));
        let bare = count(|it| is_statement(it) && !it.text().ends_with([';', '}']));
        let end = match language {
            Language::Python | Language::Go => "",
            Language::JavaScript if bare > ended => "",
            _ => ";",
        };
        Self {
            language,
            quote: if singles > doubles { '\'' } else { '"' },
            level: level(view),
            end,
        }
    }

    pub fn text(&self, value: &str) -> String {
        let is_php = self.language == Language::Php;
        let needs_double = value.contains(self.quote) || (is_php && value.contains(['\n', '\r']));
        let quote = if needs_double && self.quote == '\'' { '"' } else { self.quote };
        let escape = |letter: char| match letter {
            '\n' => "\\n".to_owned(),
            '\r' => "\\r".to_owned(),
            '$' if is_php && quote == '"' => "\\$".to_owned(),
            _ if letter == '\\' || letter == quote => format!("\\{letter}"),
            _ => letter.to_string(),
        };
        format!("{quote}{}{quote}", value.chars().map(escape).collect::<String>())
    }

    pub fn boolean(&self, value: bool) -> &'static str {
        match (self.language, value) {
            (Language::Python, true) => "True",
            (Language::Python, false) => "False",
            (_, true) => "true",
            (_, false) => "false",
        }
    }

    pub fn pair(&self, key: &str, value: &str) -> String {
        match self.language {
            Language::Python => format!("{key}={value}"),
            Language::Php => format!("{} => {value}", self.text(key)),
            _ => format!("{key}: {value}"),
        }
    }

    pub fn plus(&self) -> &'static str {
        if self.language == Language::Php { " . " } else { " + " }
    }
}

impl<'v> Piece<'v> {
    pub fn of(atoms: &[Atom<'v>]) -> Vec<Self> {
        let mut pieces = Vec::new();
        for atom in atoms {
            match atom.unit {
                Unit::Letter(letter) => Self::push_letter(&mut pieces, letter),
                Unit::Hole(hole) => pieces.push(Self::Hole(hole)),
            }
        }
        pieces
    }

    pub fn push_letter(pieces: &mut Vec<Self>, letter: char) {
        match pieces.last_mut() {
            Some(Self::Text(text)) => text.push(letter),
            _ => pieces.push(Self::Text(letter.to_string())),
        }
    }

    pub fn hole(&self) -> Option<Hole<'v>> {
        if let Self::Hole(hole) = self { Some(*hole) } else { None }
    }
}

/// Whether an expression can stand beside any operator without parentheses.
pub fn is_simple(node: Node<'_>) -> bool {
    !matches!(
        node.shape(),
        Shape::Other | Shape::Join(_) | Shape::Format { .. } | Shape::Assignment { .. }
    )
}

/// An argument without its keyword.
pub fn value_of(argument: Node<'_>) -> Node<'_> {
    argument.pair().map_or(argument, |(_, value)| value)
}

pub fn is_literal(node: Node<'_>) -> bool {
    matches!(node.shape(), Shape::Text(_))
}

pub fn is_statement(node: Node<'_>) -> bool {
    matches!(node.shape(), Shape::Statement)
}

/// Whether nothing uses an expression's value.
pub fn is_discarded(node: Node<'_>) -> bool {
    node.parent()
        .is_some_and(|it| is_statement(it) && it.text().trim_end_matches(';') == node.text())
}

/// The first step by which a line that opens a block is outdented from the next.
fn level(view: &View<'_>) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let lines = view.text.lines().filter(|line| !line.trim().is_empty());
    let step = lines.clone().zip(lines.skip(1)).find_map(|(outer, inner)| {
        let opens =
            outer.trim_end().ends_with(['{', ':']) && !outer.trim().starts_with(['*', '#', '/']);
        inner.get(indent(outer)..indent(inner)).filter(|step| opens && !step.is_empty())
    });
    step.unwrap_or(if view.language == Language::Go { "\t" } else { "    " }).to_owned()
}
