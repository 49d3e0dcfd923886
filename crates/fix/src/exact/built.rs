//! A built string as letters and holes, whether it is joined, interpolated or formatted.

use sluice_ir::Language;
use sluice_lower::view::{Content, Node, Shape, Slot};

use super::spelling::is_literal;
use super::{Attempt, require};

const MAX_TERMS: usize = 256;
const UNREADABLE: &str = "the text has an escape or a format that is not understood";

pub struct Built<'v> {
    pub whole: Node<'v>,
    /// The operands that are joined; for a format, those of its template.
    pub terms: Vec<Term<'v>>,
    pub atoms: Vec<Atom<'v>>,
    pub format: Option<Format<'v>>,
}

pub struct Term<'v> {
    pub node: Node<'v>,
    /// What opens and closes it, if it is a literal.
    pub quotes: Option<(&'v str, &'v str)>,
    pub is_f_string: bool,
}

pub struct Format<'v> {
    pub template: Node<'v>,
    /// It has `{}` where others have `%s`.
    pub has_braces: bool,
}

#[derive(Clone)]
pub struct Atom<'v> {
    /// The index of its term.
    pub term: usize,
    /// How it is written in its literal.
    pub source: String,
    pub unit: Unit<'v>,
}

#[derive(Clone, Copy)]
pub enum Unit<'v> {
    Letter(char),
    Hole(Hole<'v>),
}

#[derive(Clone, Copy)]
pub struct Hole<'v> {
    pub value: Node<'v>,
    pub form: Form,
    /// The value appears as it is, with no width or conversion.
    pub is_plain: bool,
    /// The way that it is built in admits only a string.
    pub is_text: bool,
    pub is_number: bool,
}

#[derive(Clone, Copy)]
pub enum Form {
    Operand,
    Inline(Slot),
    Formatted,
}

impl<'v> Atom<'v> {
    pub fn letter(&self) -> Option<char> {
        if let Unit::Letter(letter) = self.unit { Some(letter) } else { None }
    }

    pub fn hole(&self) -> Option<Hole<'v>> {
        if let Unit::Hole(hole) = self.unit { Some(hole) } else { None }
    }
}

impl<'v> Built<'v> {
    /// Any other expression is a string of one hole.
    pub fn read(whole: Node<'v>) -> Attempt<Self> {
        let whole = whole.without_parentheses();
        let formatting = formatting(whole);
        let mut built = Self { whole, terms: Vec::new(), atoms: Vec::new(), format: None };
        let mut pending = vec![formatting.as_ref().map_or(whole, |(format, _)| format.template)];
        while let Some(node) = pending.pop() {
            require(pending.len() + built.terms.len() < MAX_TERMS, "the text has too many parts")?;
            match node.shape() {
                Shape::Join(parts) => {
                    pending.extend(parts.iter().rev().map(|it| node.view.around(*it)))
                }
                _ => built.add(node)?,
            }
        }
        if let Some((format, values)) = formatting {
            built.fill(&values, format.has_braces)?;
            built.format = Some(format);
        }
        Ok(built)
    }

    pub fn holes(&self) -> impl Iterator<Item = (usize, Hole<'v>)> {
        self.atoms.iter().enumerate().filter_map(|(index, atom)| Some((index, atom.hole()?)))
    }

    pub fn has_letters(&self) -> bool {
        self.atoms.iter().any(|atom| atom.letter().is_some())
    }

    /// One byte for each atom: an ASCII letter as it is, any other as `_`, and a hole as NUL.
    pub fn outline(&self) -> String {
        let byte = |letter: char| if letter.is_ascii() && letter != '\0' { letter } else { '_' };
        self.atoms.iter().map(|atom| atom.letter().map_or('\0', byte)).collect()
    }

    fn add(&mut self, node: Node<'v>) -> Attempt {
        let term = self.terms.len();
        if !is_literal(node) {
            let is_text =
                node != self.whole && matches!(node.view.language, Language::Python | Language::Go);
            let hole = Hole { is_text, ..Hole::new(node, Form::Operand) };
            self.terms.push(Term { node, quotes: None, is_f_string: false });
            self.atoms.push(Atom { term, source: node.text().into(), unit: Unit::Hole(hole) });
            return Ok(());
        }
        let literal = node.literal().ok_or(UNREADABLE)?;
        let quotes = Some((literal.open, literal.close));
        self.terms.push(Term { node, quotes, is_f_string: literal.is_f_string() });
        self.atoms.extend(literal.contents.into_iter().map(|content| {
            let (source, unit) = match content {
                Content::Letter(letter, source) => (source, Unit::Letter(letter)),
                Content::Slot(slot) => {
                    let hole = Hole::new(node.view.around(slot.expression), Form::Inline(slot));
                    (
                        &node.view.text[slot.outer.range()],
                        Unit::Hole(Hole { is_plain: slot.is_plain, ..hole }),
                    )
                }
            };
            Atom { term, source: source.into(), unit }
        }));
        Ok(())
    }

    /// Turns each `%s` or `{}` of a template into a hole.
    fn fill(&mut self, values: &[Node<'v>], has_braces: bool) -> Attempt {
        let outline = self.outline();
        let marks = match has_braces {
            true => pattern!(r"\{\{|\}\}|\{(?<name>\w*)\}|[{}]"),
            false => pattern!(r"%%|%(?:\((?<name>\w+)\)|(?<number>[1-9])\$)?[sdv]|%"),
        };
        let (mut atoms, mut end, mut count) = (Vec::new(), 0, 0);
        for mark in marks.captures_iter(&outline) {
            let range = mark.get_match().range();
            let (first, last) = (&self.atoms[range.start], &self.atoms[range.end - 1]);
            require(range.len() > 1 && first.term == last.term, UNREADABLE)?;
            let name = mark.name("name").map_or("", |name| name.as_str());
            let named =
                |it: &Node<'v>| it.pair().filter(|(key, _)| key.label() == name).map(|it| it.1);
            let unit = if matches!(&mark[0], "%%" | "{{" | "}}") {
                first.unit
            } else {
                count += 1;
                let number = mark.name("number").and_then(|it| it.as_str().parse().ok());
                let position = if name.is_empty() {
                    Some(number.unwrap_or(count) - 1)
                } else {
                    name.parse().ok()
                };
                let value = match position {
                    Some(position) => {
                        values.get(position).copied().filter(|it| it.pair().is_none())
                    }
                    None => values.iter().find_map(named),
                };
                let hole = Hole::new(value.ok_or(UNREADABLE)?, Form::Formatted);
                Unit::Hole(Hole { is_number: mark[0].ends_with('d'), ..hole })
            };
            atoms.extend_from_slice(&self.atoms[end..range.start]);
            let source = self.atoms[range.clone()].iter().map(|it| it.source.as_str()).collect();
            atoms.push(Atom { term: first.term, source, unit });
            end = range.end;
        }
        require(!values.iter().any(|it| matches!(it.shape(), Shape::Spread)), UNREADABLE)?;
        atoms.extend_from_slice(&self.atoms[end..]);
        self.atoms = atoms;
        Ok(())
    }
}

impl<'v> Hole<'v> {
    fn new(value: Node<'v>, form: Form) -> Self {
        Self { value, form, is_plain: true, is_text: false, is_number: false }
    }
}

/// The format that an expression applies, with its values.
fn formatting(node: Node<'_>) -> Option<(Format<'_>, Vec<Node<'_>>)> {
    let (template, values, has_braces) = if let Shape::Format { template, values } = node.shape() {
        let values = node.view.around(*values);
        let items =
            values.items().filter(|_| values.is_collection() && !values.text().starts_with('['));
        (node.view.around(*template), items.unwrap_or(vec![values]), false)
    } else {
        let call = node.call()?;
        match (node.view.language, call.name.text(), call.qualified().as_str()) {
            (_, _, "String.format" | "fmt.Sprintf" | "sprintf") => {
                (call.positional(0)?, call.arguments[1..].to_vec(), false)
            }
            (_, _, "fmt.Fprintf" | "printf") | (Language::Java, "printf" | "format", _) => {
                let at = call.arguments.iter().take(2).position(|it| is_literal(*it))?;
                let is_other = call.qualified().contains("MessageFormat");
                (
                    call.positional(at).filter(|_| !is_other)?,
                    call.arguments[at + 1..].to_vec(),
                    false,
                )
            }
            (Language::Python, "format", _) => (call.receiver?, call.arguments, true),
            (Language::Java, "formatted", _) => (call.receiver?, call.arguments, false),
            _ => return None,
        }
    };
    let template = template.without_parentheses();
    let is_written = template.descendants().any(is_literal) && template.call().is_none();
    is_written.then_some((Format { template, has_braces }, values))
}
