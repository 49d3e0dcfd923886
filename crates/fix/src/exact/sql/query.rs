//! Turns the text of a query into one with placeholders, and its values.

use sluice_ir::Language;
use sluice_lower::view::{Assignment, Call, Node, Shape};

use super::values::{self, Mark};
use crate::exact::built::{Built, Hole};
use crate::exact::draft::Draft;
use crate::exact::input::{check_unchanged, has_text_type, origins};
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

pub struct Query<'v> {
    /// The expression that builds it.
    pub built: Node<'v>,
    /// The assignment that gives it to a variable, if the call has a variable.
    pub definition: Option<Assignment<'v>>,
    /// What is to replace `built`.
    pub code: String,
    pub values: Vec<Value>,
    /// How many parameters it had already. All come before the new ones.
    pub earlier: usize,
    pub is_select: bool,
}

pub struct Value {
    pub code: String,
    pub name: String,
    pub is_text: bool,
    pub is_number: bool,
}

impl<'v> Query<'v> {
    /// Reads the query that `argument` gives, and edits it to have placeholders.
    pub fn bind(draft: &mut Draft<'v>, argument: Node<'v>, style: Style) -> Attempt<Self> {
        let query = Self::read(draft, argument, style)?;
        draft.replace(query.built, query.code.clone());
        Ok(query)
    }

    pub fn read(draft: &mut Draft<'v>, argument: Node<'v>, style: Style) -> Attempt<Self> {
        let (built, definition) = draft.text_of(argument)?;
        let outline = built.outline();
        let mut query = Self {
            built: built.whole,
            definition,
            code: String::new(),
            values: Vec::new(),
            earlier: 0,
            is_select: pattern!(r"(?i)^\W*(select|with)\b").is_match(&outline),
        };
        let marks = values::marks(&outline)?;
        let mut changes = Vec::new();
        for mark in &marks {
            let range = match mark {
                Mark::Placeholder(range) => {
                    query.count_placeholder(&outline[range.clone()], style)?;
                    continue;
                }
                Mark::Structure(at) => {
                    let hole = built.atoms[*at].hole();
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
            holes.iter().try_for_each(|hole| check(*hole, definition, argument))?;
            let value = query.value(draft, &built, mark, holes[0])?;
            changes.push((
                range,
                style.placeholder(query.earlier + query.values.len() + 1, &value.name),
            ));
            query.values.push(value);
        }
        require(!query.values.is_empty(), "the input is not in a value of this query")?;
        let is_after =
            |mark: &Mark| matches!(mark, Mark::Placeholder(it) if it.start > changes[0].0.start);
        let is_positional = matches!(style, Style::Question | Style::Percent);
        require(
            !is_positional || !marks.iter().any(is_after),
            "the query's other parameters would move",
        )?;
        if style == Style::Percent && query.earlier == 0 {
            let is_free = |at: &usize| !changes.iter().any(|(range, _)| range.contains(at));
            let signs: Vec<usize> =
                outline.match_indices('%').map(|(at, _)| at).filter(is_free).collect();
            changes.extend(signs.into_iter().map(|at| (at..at + 1, "%%".to_owned())));
            changes.sort_by_key(|(range, _)| range.start);
        }
        query.code = built.with_letters(&changes)?;
        Ok(query)
    }

    /// The code that gives the new query to another call than the one that had `argument`.
    pub fn argument(&self, draft: &mut Draft<'v>, argument: Node<'v>) -> String {
        if self.definition.is_none() {
            return self.code.clone();
        }
        draft.replace(self.built, self.code.clone());
        argument.text().to_owned()
    }

    /// The values, with commas between them.
    pub fn list(&self) -> String {
        self.values.iter().map(|value| value.code.as_str()).collect::<Vec<_>>().join(", ")
    }

    /// Passes the values as the call's last arguments.
    pub fn pass_last(&self, draft: &mut Draft<'v>, call: &Call<'v>) -> Attempt {
        let is_spread = call.arguments.iter().any(|it| matches!(it.shape(), Shape::Spread));
        require(!is_spread, OTHERS_HIDDEN)?;
        draft.append(call.node, &self.list());
        Ok(())
    }

    /// Adds the values to those of `known`, or else passes them after `before`, in `brackets`.
    pub fn pass_list(
        &self,
        draft: &mut Draft<'v>,
        before: Node<'v>,
        known: Option<Node<'v>>,
        (open, close): (&str, &str),
    ) -> Attempt {
        let Some(known) = known else {
            require(self.earlier == 0, OTHERS_HIDDEN)?;
            let comma = if open == "(" && self.values.len() == 1 { "," } else { "" };
            draft.add_after(before, &format!("{open}{}{comma}{close}", self.list()));
            return Ok(());
        };
        let items = known.items().filter(|_| known.is_collection()).ok_or(OTHERS_HIDDEN)?;
        let is_plain = |it: &Node<'_>| !matches!(it.shape(), Shape::Spread | Shape::Pair { .. });
        require(items.len() == self.earlier && items.iter().all(is_plain), OTHERS_HIDDEN)?;
        match (known.text(), &items[..]) {
            ("()", _) => draft.replace(known, format!("({},)", self.list())),
            (tuple, [only]) if tuple.ends_with(",)") => {
                draft.replace(known, format!("({}, {})", only.text(), self.list()));
            }
            _ => draft.append(known, &self.list()),
        }
        Ok(())
    }

    fn count_placeholder(&mut self, text: &str, style: Style) -> Attempt {
        let number = text[1..].parse::<usize>().ok();
        self.earlier = match (style, text.as_bytes()[0], number) {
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
        Ok(Value { code, name, is_text, is_number: matches!(mark, Mark::Count(_)) })
    }
}

const OTHERS_HIDDEN: &str = "the query's other parameters are not written out in the call";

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

/// A value is now read at the call, and reaches the database exactly as it is.
fn check<'v>(hole: Hole<'v>, definition: Option<Assignment<'v>>, argument: Node<'v>) -> Attempt {
    require(hole.is_plain, "a value has a format of its own")?;
    let is_escaped = |it: &Node<'_>| {
        pattern!(r#"(?i)(escape|quote|slashes|esc_sql)\w*\(|["']''["']"#).is_match(it.text())
    };
    require(
        !origins(hole.value).iter().any(is_escaped),
        "a value is escaped already, and would be stored so",
    )?;
    definition.map_or(Ok(()), |it| check_unchanged(hole.value, it.node, argument))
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
