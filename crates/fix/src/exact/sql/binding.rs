//! Turns the text of a query into text with placeholders, and their values.

use sluice_ir::Language;
use sluice_lower::view::Node;

use super::values::{self, Mark};
use crate::exact::built::{Built, Hole};
use crate::exact::draft::Draft;
use crate::exact::input::{has_text_type, origins};
use crate::exact::spelling::Piece;
use crate::exact::{Attempt, require};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// `?`
    Question,
    /// `$1`
    Dollar,
    /// `:1`
    Colon,
    /// `%s`, with any other `%` doubled.
    Percent,
    /// `:name`
    Named,
}

pub struct Bound<'v> {
    style: Style,
    /// The code of the text, with placeholders.
    pub code: String,
    pub values: Vec<Value>,
    /// The expressions that the values are made of.
    pub holes: Vec<Node<'v>>,
    /// How many parameters it had already. All come before the new ones.
    pub earlier: usize,
}

pub struct Value {
    pub code: String,
    pub name: String,
    pub is_text: bool,
}

impl<'v> Bound<'v> {
    /// `so_far` is the variable that holds the query's start, if this text is added to that.
    pub fn of(
        draft: &mut Draft<'v>,
        built: &Built<'v>,
        style: Style,
        so_far: &str,
    ) -> Attempt<Self> {
        let outline = built.outline();
        let mut bound =
            Self { style, code: String::new(), values: Vec::new(), holes: Vec::new(), earlier: 0 };
        let marks = values::marks(&outline)?;
        let mut changes = Vec::new();
        for mark in &marks {
            let range = match mark {
                Mark::Placeholder(range) => {
                    bound.count_placeholder(&outline[range.clone()])?;
                    continue;
                }
                Mark::Structure(at) => {
                    let hole =
                        built.atoms[*at].hole().filter(|it| *at > 0 || it.value.text() != so_far);
                    let is_input = hole.is_some_and(|hole| draft.carries_input(hole.value));
                    require(
                        !is_input,
                        "the input is a name, keyword or list, which cannot be bound",
                    )?;
                    continue;
                }
                Mark::Quoted(range) => range.clone(),
                Mark::Bare(at) | Mark::Count(at) => *at..at + 1,
            };
            let holes: Vec<Hole<'v>> =
                built.atoms[range.clone()].iter().filter_map(|it| it.hole()).collect();
            // A bare word that is not input may be a column or an expression.
            if !matches!(mark, Mark::Quoted(_))
                && !holes[0].is_number
                && !draft.carries_input(holes[0].value)
            {
                continue;
            }
            holes.iter().try_for_each(|hole| check(*hole))?;
            bound.holes.extend(holes.iter().map(|hole| hole.value));
            let value = bound.value(draft, built, mark, holes[0])?;
            changes.push((
                range,
                style.placeholder(bound.earlier + bound.values.len() + 1, &value.name),
            ));
            bound.values.push(value);
        }
        let is_after = |mark: &Mark| matches!(mark, Mark::Placeholder(it) if changes.first().is_some_and(|first| it.start > first.0.start));
        let is_positional = matches!(style, Style::Question | Style::Percent);
        require(
            !is_positional || !marks.iter().any(is_after),
            "the query's other parameters would move",
        )?;
        if style == Style::Percent && bound.earlier == 0 {
            let is_free = |at: &usize| !changes.iter().any(|(range, _)| range.contains(at));
            let signs: Vec<usize> =
                outline.match_indices('%').map(|(at, _)| at).filter(is_free).collect();
            changes.extend(signs.into_iter().map(|at| (at..at + 1, "%%".to_owned())));
            changes.sort_by_key(|(range, _)| range.start);
        }
        bound.code = built.with_letters(&changes)?;
        Ok(bound)
    }

    fn count_placeholder(&mut self, text: &str) -> Attempt {
        let number = text[1..].parse::<usize>().ok();
        self.earlier = match (self.style, text.as_bytes()[0], number) {
            (Style::Question, b'?', None) => self.earlier + 1,
            (Style::Percent, b'%', _) if text.len() == 2 => self.earlier + 1,
            (Style::Dollar, b'$', Some(number)) | (Style::Colon, b':', Some(number)) => {
                self.earlier.max(number)
            }
            (Style::Named, b':', None) => self.earlier + 1,
            _ => return Err("the query has parameters in another style"),
        };
        Ok(())
    }

    fn value(
        &self,
        draft: &mut Draft<'v>,
        built: &Built<'v>,
        mark: &Mark,
        first: Hole<'v>,
    ) -> Attempt<Value> {
        let bare = first.value.without_parentheses().text().to_owned();
        let is_text = first.is_text || has_text_type(first.value);
        let (code, is_text) = match mark {
            Mark::Quoted(range) if range.len() > 3 => {
                (pattern_of(draft, built, range.start + 1..range.end - 1)?, true)
            }
            Mark::Count(_) if !first.is_number => (as_number(draft.language, bare, is_text), false),
            // JavaScript's drivers for MySQL expand an object or array into SQL.
            _ if draft.language == Language::JavaScript
                && self.style == Style::Question
                && !draft.imports_any(pattern!("sqlite")) =>
            {
                (draft.as_text(first.value, is_text)?, true)
            }
            Mark::Bare(_) if !first.is_number => {
                draft.note("A value that had no quotes is now bound as it is. A strict database may need it converted to a number first.");
                (bare, is_text)
            }
            _ => (bare, is_text),
        };
        let named = first.value.call().and_then(|call| call.positional(0)).unwrap_or(first.value);
        let stem = Some(named.label())
            .filter(|it| pattern!(r"^[A-Za-z]\w*$").is_match(it))
            .unwrap_or("value");
        let is_taken = self.earlier > 0 || self.values.iter().any(|value| value.name == stem);
        let name = if is_taken {
            format!("{stem}{}", self.earlier + self.values.len() + 1)
        } else {
            stem.to_owned()
        };
        Ok(Value { code, name, is_text })
    }
}

impl Style {
    fn placeholder(self, number: usize, name: &str) -> String {
        match self {
            Self::Question => "?".to_owned(),
            Self::Dollar => format!("${number}"),
            Self::Colon => format!(":{number}"),
            Self::Percent => "%s".to_owned(),
            Self::Named => format!(":{name}"),
        }
    }
}

/// A parameter reaches the database exactly as it is.
fn check(hole: Hole<'_>) -> Attempt {
    require(hole.is_plain, "a value has a format of its own")?;
    let is_escaped = |it: &Node<'_>| {
        pattern!(r#"(?i)(escape|quote|slashes|esc_sql)\w*\(|["']''["']"#).is_match(it.text())
    };
    require(
        !origins(hole.value).iter().any(is_escaped),
        "a value is escaped already, and would be stored so",
    )
}

/// The code for a quoted string that has more than one hole in it, such as `'%…%'`.
fn pattern_of<'v>(
    draft: &mut Draft<'v>,
    built: &Built<'v>,
    inside: std::ops::Range<usize>,
) -> Attempt<String> {
    let mut pieces = Piece::of(&built.atoms[inside]);
    for piece in &mut pieces {
        if let Piece::Text(text) = piece {
            *text = text.replace("''", "'");
        }
    }
    draft.join(&pieces)
}

fn as_number(language: Language, code: String, is_text: bool) -> String {
    match language {
        Language::Python => format!("int({code})"),
        Language::JavaScript => format!("Number({code})"),
        Language::Java if is_text => format!("Long.parseLong({code})"),
        Language::Php => format!("intval({code})"),
        _ => code,
    }
}

/// With commas between them.
pub fn listed(values: &[Value]) -> String {
    values.iter().map(|value| value.code.as_str()).collect::<Vec<_>>().join(", ")
}
