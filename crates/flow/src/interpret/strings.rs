//! Building strings.

use sluice_ir::Constant;

use super::Run;
use super::collections::Items;
use super::guards::Query;
use crate::StepKind;
use crate::domain::location::Key;
use crate::domain::marks::{self, Marks};
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Atoms, Kind, Value};
use crate::text::shape::Shape;
use crate::text::template::{self, Piece, Selector};

/// Longer strings are known by their shape alone.
const MAX_CONSTANT_LENGTH: usize = 512;

impl Run<'_> {
    pub fn is_text(&self, value: Value) -> bool {
        self.any(value, |atom| {
            matches!(atom.kind, Kind::Text(_) | Kind::Constant(Constant::Text(_)))
        })
    }

    pub fn text(&mut self, text: &str) -> Value {
        self.memory.constant(Constant::Text(text.into()))
    }

    pub fn concat(&mut self, parts: &[Value]) -> Value {
        let is_blank = |&part: &Value| {
            part.is_empty()
                || matches!(self.constant(part), Some((Constant::Text(text), true)) if text.is_empty())
        };
        let is_built = parts.iter().filter(|part| !is_blank(part)).count() > 1;
        if let Some(text) = self.constant_concat(parts) {
            return self.folded(Constant::Text(text.as_str().into()), parts);
        }
        let (mut shape, mut result) = (Shape::default(), Atoms::default());
        let last_separator = parts.iter().rposition(|&part| {
            matches!(self.constant(part), Some((Constant::Text(text), _)) if text.contains(['.', '/']))
        });
        for (index, &part) in parts.iter().enumerate().filter(|(_, part)| !part.is_empty()) {
            let mut flags = marks::STRING | if is_built { marks::BUILT } else { 0 };
            flags |= if Some(index) < last_separator { marks::SUFFIXED } else { 0 };
            // Input in a part with tags of its own stands wherever that part put it.
            let has_tags = self.any(part, |it| matches!(it.kind, Kind::Text(own) if own.is_markup));
            for mut atom in self.flatten(part) {
                if is_built {
                    atom.trace = self.step_on(&atom, StepKind::Built);
                    // Adding to text that already holds the input is no step of its own.
                    if index == 0 {
                        atom.trace = self.memory.traces.without_repeat(atom.trace);
                    }
                }
                let mut marks = shape.place(atom.marks, flags);
                if has_tags {
                    marks.flags &= atom.marks.flags | !marks::IN_ELEMENT_TEXT;
                }
                // A check that no longer holds must not be applied again.
                if atom.marks.flags & !marks.flags & marks::NO_LEADING_DOUBLE_SLASH != 0 {
                    atom = atom.renamed(self.salt);
                }
                result.add(Atom { marks, ..atom });
            }
            shape = self.shape_after(shape, part);
        }
        result.add(Atom::new(Kind::Text(shape)));
        self.memory.make(&result)
    }

    fn constant_concat(&self, parts: &[Value]) -> Option<String> {
        let mut text = String::new();
        for &part in parts.iter().filter(|part| !part.is_empty()) {
            match self.constant(part)?.0 {
                Constant::Text(piece) | Constant::Pattern { source: piece, .. }
                    if text.len() + piece.len() <= MAX_CONSTANT_LENGTH =>
                {
                    text.push_str(&piece)
                }
                Constant::Integer(number) if parts.iter().any(|&part| self.is_text(part)) => {
                    text.push_str(&number.to_string())
                }
                _ => return None,
            }
        }
        Some(text)
    }

    pub fn shape_after(&self, before: Shape, part: Value) -> Shape {
        let atoms = self.memory.get(part);
        let known = atoms.iter().filter_map(|atom| match atom.kind {
            Kind::Constant(Constant::Text(text)) => Some(before.then_text(&text)),
            Kind::Text(shape) => Some(before.then(shape)),
            Kind::Object(builder) => {
                let text = self.memory.get(self.memory.written(builder, Key::Text, &self.state)?);
                let shapes = text.iter().filter_map(|atom| match atom.kind {
                    Kind::Constant(Constant::Text(text)) => Some(Shape::of(&text)),
                    Kind::Text(shape) => Some(shape),
                    _ => None,
                });
                shapes.reduce(Shape::merge).map(|shape| before.then(shape))
            }
            _ => None,
        });
        let Some(known) = known.reduce(Shape::merge) else {
            // The address of the page or request is past its host, and so is a path after one.
            let mut sources = atoms.iter().filter(|atom| atom.is_taint()).peekable();
            let is_address = |atom: &Atom| {
                let is_whole =
                    matches!(atom.kind, Kind::Source(_)) && !atom.marks.has(marks::ALTERED);
                is_whole && atom.marks.has(marks::FIXED_HOST) || before.is_ended_by(atom.marks)
            };
            let is_address = sources.peek().is_some() && sources.all(is_address);
            return if is_address { before.then_address() } else { before.then_hole() };
        };
        // Taint beside a constant is another thing that the part may be; beside a built string, it is inside.
        let is_other = |atom: &Atom| {
            matches!(atom.kind, Kind::Source(_) | Kind::Derived(_))
                && !atom.marks.has(marks::PREFIXED)
        };
        let is_hinted = atoms.iter().any(|atom| atom.marks.has(marks::HINT));
        let is_parameter =
            atoms.iter().any(|atom| matches!(atom.kind, Kind::Input(_))) && !is_hinted;
        let is_built = atoms.iter().any(|atom| matches!(atom.kind, Kind::Text(_)));
        if !is_built && (is_parameter || atoms.iter().any(is_other)) {
            known.merge(before.then_hole())
        } else {
            known
        }
    }

    /// A string with the shape of `value` and none of its taint.
    pub fn text_atom(&mut self, value: Value) -> Value {
        self.value_of(Kind::Text(self.shape_after(Shape::default(), value)))
    }

    pub fn append(&mut self, builder: Value, parts: &[Value]) -> Value {
        let mut pieces = Items::new();
        let objects = self.memory.atoms(builder).into_iter().filter_map(|atom| atom.reference());
        let held: Items = objects
            .filter_map(|object| self.memory.written(object, Key::Text, &self.state))
            .collect();
        let unseen =
            self.any(builder, |atom| matches!(atom.kind, Kind::Input(_))) && held.is_empty();
        pieces.push(if unseen { Value::OPAQUE } else { self.memory.join_all(held) });
        pieces.extend_from_slice(parts);
        let text = self.concat(&pieces);
        let text = self.fitted(text, builder);
        self.store(builder, Key::Text, text);
        self.updated(builder, &[text])
    }

    pub fn join(&mut self, separator: Value, items: &[Value]) -> Value {
        if let [list] = *items
            && let Some(replaced) = self.rejoined(list, separator)
        {
            return replaced;
        }
        let items = match *items {
            [list] => self.known_items(list).unwrap_or_else(|| {
                // Any item may be empty, and leave the separator in front.
                let item = self.element(list).or(Value::OPAQUE);
                let item = self.memory.rewrite(item, |atom| {
                    let flags = atom.marks.flags & !marks::NO_LEADING_SLASH;
                    atom.marks
                        .has(marks::CUT)
                        .then_some(Atom { marks: Marks { flags, ..atom.marks }, ..*atom })
                });
                let mut items = Items::from_slice(&[item, Value::OPAQUE]);
                // Whatever was added to a list follows the text that the list began with.
                if self.is_list(list) {
                    let first = self.field(list, Key::Index(0));
                    let has_start = self.is_text(first) && !self.any(first, Atom::may_hold_taint);
                    // Where the order of a line's words is lost, its own words are taken to lead.
                    let has_words = self.likely_text(separator) == Some(" ")
                        && self.any(items[0], |atom| atom.text().is_some());
                    if has_start || has_words {
                        items.insert(0, Value::OPAQUE);
                    }
                }
                items
            }),
            _ => Items::from_slice(items),
        };
        let parts: Items = items.into_iter().flat_map(|item| [separator, item]).skip(1).collect();
        self.concat(&parts)
    }

    /// A command line as a list. Input that follows other text cannot be its first word, though
    /// in quotes it is likely to be a script.
    pub fn split_command(&mut self, line: Value) -> Value {
        let all = self.derive(&[line]);
        let first = self.memory.filter(all, |atom| {
            let has_any = |flags| atom.marks.flags & flags != 0;
            !has_any(marks::PREFIXED | marks::PREFIX_TESTED)
                || has_any(marks::IN_SINGLE_QUOTES | marks::IN_DOUBLE_QUOTES)
        });
        let list = self.new_list(&[first]);
        let later = self.memory.mark(all, Marks::of(marks::CUT));
        self.push_many(list, later);
        list
    }

    /// `template % values`, where the values are one, a list or a map.
    pub fn percent_format(&mut self, template: Value, values: Value) -> Value {
        let holes = self.likely_text(template).map_or(0, |text| text.matches('%').count());
        let mut arguments = Arguments { keyword_spread: values, ..Arguments::default() };
        if self.is_list(values) || (holes > 1 && !self.is_text(values)) {
            arguments.spread = values;
        } else {
            arguments.positional.push(values);
        }
        self.format(template, &arguments)
    }

    pub fn format(&mut self, template: Value, arguments: &Arguments) -> Value {
        let pieces = self
            .likely_text(template)
            .map(template::parse)
            .filter(|pieces| pieces.iter().any(|piece| matches!(piece, Piece::Hole(_))));
        let Some(pieces) = pieces else {
            let parts: Items = std::iter::once(template).chain(arguments.values()).collect();
            return self.concat(&parts);
        };
        let mut parts = Items::from_slice(&[self.memory.filter(template, Atom::is_taint)]);
        for piece in pieces {
            parts.push(match piece {
                Piece::Literal(text) => self.text(text),
                Piece::Hole(hole) => {
                    let mut value = match hole.argument {
                        Selector::Position(index) => self.positional(arguments, index),
                        Selector::Name(name) => self.keyword(arguments, name.into()),
                    }
                    .unwrap_or(Value::OPAQUE);
                    if let Some(field) = hole.field {
                        value = self.field(
                            value,
                            field.parse().map_or(Key::Name(field.into()), Key::Index),
                        );
                    }
                    if hole.numeric { self.number(&[value]) } else { value.or(Value::OPAQUE) }
                }
            });
        }
        self.concat(&parts)
    }

    pub fn constant_character(&mut self, text: Value, index: Value) -> Option<Value> {
        if let Some(index @ (0 | 1)) = self.integer(index) {
            self.queries.insert(self.at, Query::Character { text, index });
        }
        let Some((Constant::Text(whole), _)) = self.constant(text) else { return None };
        let character = whole
            .get(usize::try_from(self.integer(index)?).ok()?..)
            .filter(|_| whole.is_ascii())?
            .get(..1)?;
        Some(self.folded(Constant::Text(character.into()), &[text, index]))
    }
}
