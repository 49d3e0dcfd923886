//! What conditions prove about tainted text.

use sluice_ir::Constant;

use super::Run;
use super::booleans::is_boolean;
use crate::domain::location::{Key, Root};
use crate::domain::marks::{self, Marks};
use crate::domain::state::{Proofs, Test};
use crate::domain::value::{Atom, Kind, Value};
use crate::text::pattern::{Extent, Pattern};
use crate::text::shape::Shape;

/// A result that proves something only once it is compared with a constant.
#[derive(Clone, Copy)]
pub enum Query {
    TypeName(Value),
    Position {
        text: Value,
        sought: Value,
    },
    /// The parts that a text was split into.
    Parts {
        text: Value,
        separator: Value,
        parts: Value,
    },
    /// A text's beginning, cut off from the rest.
    Start {
        text: Value,
        start: Value,
    },
    /// One of a text's first characters.
    Character {
        text: Value,
        index: i64,
    },
    Length(Value),
}

impl Run<'_> {
    pub fn query(&mut self, query: Query) -> Value {
        self.queries.insert(self.at, query);
        self.value_of(Kind::Query(self.at))
    }

    pub fn query_of(&self, value: Value) -> Option<Query> {
        match self.memory.get(value) {
            [Atom { kind: Kind::Query(at), .. }] => self.queries.get(at).copied(),
            _ => None,
        }
    }

    /// Proofs that the value's own taint has `marks`.
    pub fn proofs_about(&self, value: Value, marks: Marks) -> Proofs {
        let mut proofs = Proofs::default();
        for atom in self.memory.get(value).iter().filter(|atom| atom.is_taint()) {
            let marks = if atom.marks.has(marks::HOST) {
                // Only a part was tested, and the proof is about the whole address.
                Marks::of(
                    if self.models.is_harmless(marks)
                        || marks.flags & (marks::FIXED_HOST | marks::KNOWN_EXTENSION) != 0
                    {
                        marks::FIXED_HOST
                    } else {
                        0
                    },
                )
            } else if atom.marks.has(marks::EXTENSION) {
                Marks::of(if self.models.is_harmless(marks) { marks::KNOWN_EXTENSION } else { 0 })
            } else if atom.marks.has(marks::LEADING_PART) {
                Marks::of(if marks.has(marks::PREFIX_TESTED) { marks::PREFIX_TESTED } else { 0 })
            } else if atom.marks.has(marks::NORMALISED | marks::PREFIXED | marks::BUILT) {
                // Normalising below a base has followed any `..` already.
                Marks { flags: marks.flags & !marks::NO_DOT_DOT, ..marks }
            } else {
                marks
            };
            // A length shares its identity with the text, but says nothing of what is in it.
            let marks = if self.models.has_buffers && self.models.is_number(atom.marks) {
                let safe = marks.safe & !self.models.number.safe;
                Marks { safe, flags: marks.length().flags | marks.flags & marks::TRUE }
            } else {
                marks
            };
            let is_contained = atom.marks.has(marks::NORMALISED) && marks.has(marks::PREFIX_TESTED);
            let marks = if is_contained {
                marks.then(Marks::of(marks::CONTAINED | marks::NO_DOT_DOT))
            } else {
                marks
            };
            if atom.marks.has(marks::CUT) && marks.has(marks::NO_DOT_DOT) {
                proofs.add_all(&self.proofs_about_whole(atom));
            }
            if marks != Marks::NONE {
                self.prove(*atom, marks, &mut proofs);
            }
        }
        proofs
    }

    pub fn check(&mut self, value: Value, if_true: Marks, if_false: Marks) -> Value {
        self.test_value(Test::proving(
            self.proofs_about(value, if_true),
            self.proofs_about(value, if_false),
        ))
    }

    pub fn constant_texts(&self, one: Value, other: Value) -> Option<(&'static str, &'static str)> {
        match (self.constant(one)?.0, self.constant(other)?.0) {
            (Constant::Text(one), Constant::Text(other)) => Some((one.as_str(), other.as_str())),
            _ => None,
        }
    }

    /// Whether all the value's own taint has that mark.
    fn is_only(&self, value: Value, mark: u64) -> bool {
        self.all(value, |atom| !atom.is_taint() || atom.marks.has(mark))
    }

    pub fn has_source(&mut self, value: Value) -> bool {
        let is_source = |atom: &Atom| matches!(atom.kind, Kind::Source(_));
        self.any(value, |atom| {
            is_source(atom)
                || matches!(atom.kind, Kind::Object(_) | Kind::Shared(_))
                || (self.wrote_inputs && matches!(atom.kind, Kind::Input(_)))
        }) && self.flatten(value).iter().any(is_source)
    }

    pub fn equals(&mut self, left: Value, right: Value) -> Value {
        self.check_comparison(left, right);
        self.need_constant(left);
        self.need_constant(right);
        if let (Some((one, _)), Some((other, _))) = (self.constant(left), self.constant(right)) {
            // Loose comparisons convert between kinds, and some ignore letter case.
            let decided = match (one, other) {
                (Constant::Text(one), Constant::Text(other)) => {
                    one == other || !one.eq_ignore_ascii_case(&other)
                }
                _ => {
                    std::mem::discriminant(&one) == std::mem::discriminant(&other)
                        || [one, other].contains(&Constant::Null)
                }
            };
            return if decided {
                self.folded(Constant::Boolean(one == other), &[left, right])
            } else {
                Value::OPAQUE
            };
        }
        for (value, other) in [(left, right), (right, left)] {
            if let Some(result) = self.equals_character(value, other) {
                return result;
            }
            if let Some(result) =
                self.constant(other).and_then(|(constant, _)| self.equals_constant(value, constant))
            {
                return result;
            }
        }
        let mut test = Test::unknown();
        for (value, other) in [(left, right), (right, left)] {
            if self.any(value, Atom::is_taint) {
                let side = Test::proving(
                    self.proofs_if_equal(value, other),
                    self.proofs_if_unequal(value, other),
                );
                for side in [side, self.equals_start(value, other)] {
                    test.outcomes()
                        .zip([side.if_true, side.if_false].iter().flatten())
                        .for_each(|(all, proofs)| all.add_all(proofs));
                }
            }
        }
        self.test_value(test)
    }

    fn proofs_if_equal(&mut self, value: Value, other: Value) -> Proofs {
        // The program's own settings are trusted; what a caller passes may be input.
        let locations = &self.memory.locations;
        let is_setting = |atom: &Atom| {
            atom.input().is_some_and(|input| {
                matches!(locations[input].root, Root::Receiver | Root::Cell(_))
            })
        };
        // So is a list that it is searched for in, as with `contains`.
        let is_listed = |atom: &Atom| atom.input().is_some() && atom.marks.has(marks::ELEMENT);
        let settings: Vec<Kind> = self
            .memory
            .get(other)
            .iter()
            .filter(|atom| is_setting(atom) && atom.marks.has(marks::HINT) || is_listed(atom))
            .map(|atom| atom.kind)
            .collect();
        let other = self.memory.filter(other, |atom| !settings.contains(&atom.kind));
        let value = if self.is_blank(other) { self.unless_bare_host(value) } else { value };
        let marks = if self.is_only(value, marks::HOST) {
            self.models.harmless
        } else {
            self.content_marks(other)
        };
        let contained = if self.has_source(other) && !self.is_unresolved_form(other, value) {
            0
        } else {
            marks::PREFIX_TESTED
        };
        self.proofs_about(value, marks.then(Marks::of(contained | self.lacking_in(other))))
    }

    /// The characters that a constant lacks, which a range test of another character can share.
    fn lacking_in(&self, constant: Value) -> u64 {
        let text = self.likely_text(constant).filter(|_| self.models.has_buffers);
        text.map_or(0, |text| marks::lacking_all(|character| !text.contains(character)))
    }

    /// A single character that differs from a hazard lacks it.
    fn proofs_if_unequal(&mut self, value: Value, other: Value) -> Proofs {
        if self.likely_text(other) == Some("..") {
            // A callback is given the parts in turn.
            let is_callback = self.function.name.is_empty();
            let parts = self.memory.filter(value, |atom| {
                atom.marks.has(marks::CUT) || (is_callback && matches!(atom.kind, Kind::Input(_)))
            });
            return self.proofs_about(parts, Marks::of(marks::NO_DOT_DOT));
        }
        let lacking =
            self.likely_text(other).filter(|text| text.len() == 1).map_or(0, marks::lacking_text);
        let characters =
            self.memory.filter(value, |atom| lacking != 0 && atom.marks.has(marks::ELEMENT));
        let mut proofs = self.proofs_about(characters, Marks::of(lacking));
        proofs.add_all(&self.proofs_about(value, self.differing_from(other)));
        proofs
    }

    fn equals_constant(&mut self, value: Value, constant: Constant) -> Option<Value> {
        let is_test = self.any(value, |atom| matches!(atom.kind, Kind::Test(_)));
        let only_boolean =
            self.all(value, |atom| is_boolean(atom) || atom.constant() == Some(Constant::Null));
        Some(match (self.query_of(value), constant) {
            (Some(Query::TypeName(subject)), Constant::Text(name)) => match name.as_str() {
                "string" => self.check(subject, Marks::of(marks::STRING), Marks::NONE),
                "object" => self.check(subject, Marks::NONE, Marks::of(marks::STRING)),
                _ => self.check(subject, self.models.harmless, Marks::NONE),
            },
            (Some(Query::Position { text, sought }), Constant::Integer(0))
                if !self.is_collection(text) =>
            {
                self.starts_with(text, sought)
            }
            (
                Some(Query::Position { text, sought }),
                Constant::Integer(-1) | Constant::Boolean(false),
            ) => {
                let found = self.contains(text, sought);
                self.negation(found)
            }
            (_, Constant::Null | Constant::Boolean(false)) if is_test => {
                // Being null implies being false, but not the other way round.
                let test = self.test_of(value).negated();
                let exact = only_boolean == (constant != Constant::Null);
                let if_false = if exact { test.if_false } else { None };
                self.test_value(Test::proving(
                    test.if_true.unwrap_or_default(),
                    if_false.unwrap_or_default(),
                ))
            }
            (_, Constant::Integer(status @ -1..=1)) if is_test && self.models.has_buffers => {
                let test = self.two_valued(value);
                self.test_value(if status == 0 { test.negated() } else { test })
            }
            (_, Constant::Boolean(true)) if is_test && only_boolean => value,
            (_, Constant::Integer(_) | Constant::Text(_))
                if is_test && !self.any(value, Atom::is_taint) =>
            {
                self.flag_equals(value, constant)
            }
            _ => return None,
        })
    }

    /// `left < right` or `left <= right`, which matters when one side is a position.
    pub fn compare_position(&mut self, left: Value, right: Value, strict: bool) -> Value {
        let (query, is_found) = match (self.integer(left), self.integer(right), strict) {
            (Some(-1), _, true) | (Some(0), _, false) => (self.query_of(right), true),
            (_, Some(0), true) | (_, Some(-1), false) => (self.query_of(left), false),
            _ => return Value::OPAQUE,
        };
        let Some(Query::Position { text, sought }) = query else { return Value::OPAQUE };
        let found = self.contains(text, sought);
        if is_found { found } else { self.negation(found) }
    }

    pub fn contains(&mut self, container: Value, item: Value) -> Value {
        if let Some((text, sought)) = self.constant_texts(container, item) {
            return self.folded(Constant::Boolean(text.contains(sought)), &[container, item]);
        }
        if self.any(container, |atom| atom.marks.has(marks::LEADING_PART)) && !self.has_source(item)
        {
            return self.check(container, Marks::of(marks::PREFIX_TESTED), Marks::NONE);
        }
        if matches!(self.likely_constant(item), Some(Constant::Pattern { .. })) {
            return self.matches(item, container, Extent::Anywhere);
        }
        if let Some(test) = self.contains_each(container, item) {
            return test;
        }
        if self.likely_text(item) == Some("..") && self.is_collection(container) {
            let items = self.flatten_value(container);
            let parts = self.memory.filter(items, |atom| atom.marks.has(marks::CUT));
            return self.check(parts, Marks::NONE, Marks::of(marks::NO_DOT_DOT));
        }
        if let Some(sought) = self.likely_text(item).filter(|_| !self.is_collection(container)) {
            self.note_check(container, self.site());
            // Without these, a path can climb only at its start, as a normalised one does.
            let shape = if matches!(sought, "/../" | "/..") { marks::NORMALISED } else { 0 };
            let lacking =
                Marks::of(marks::lacking_text(sought) | shape).then(self.lacking_part(sought));
            return self.check(container, Marks::NONE, lacking);
        }
        if !self.any(item, Atom::is_taint) {
            self.note_check(container, self.site());
            return Value::OPAQUE;
        }
        // A character that is not among some constant characters lacks them.
        let listed = self
            .likely_text(container)
            .map_or(0, |listed| marks::lacking_all(|character| listed.contains(character)));
        let admits_blank = self.lists(container, "");
        let item = if admits_blank { self.unless_bare_host(item) } else { item };
        let (is_character, is_host) =
            (self.is_only(item, marks::ELEMENT), self.is_only(item, marks::HOST));
        let allowed =
            if is_host || !self.has_source(container) { self.models.harmless } else { Marks::NONE };
        let allowed = allowed.then(Marks::of(self.lacking_in(container)));
        let is_part = self.is_only(item, marks::CUT) && self.lists(container, "..");
        let climbing = if is_part { marks::NO_DOT_DOT } else { 0 };
        let unlisted = self.unlisted_in(container).then(Marks::of(climbing));
        self.check(item, allowed, unlisted.then(Marks::of(if is_character { listed } else { 0 })))
    }

    fn lists(&self, list: Value, text: &str) -> bool {
        self.known_items(list)
            .is_some_and(|all| all.iter().any(|&it| self.likely_text(it) == Some(text)))
    }

    /// An entry of a table without input is there only for the table's own keys.
    pub fn table_entry(&mut self, table: Value, key: Value, entry: Value) -> Value {
        let is_table = self.has_written(table, Key::Keys)
            || self.any(table, |atom| matches!(atom.kind, Kind::Shared(_)));
        if !self.any(key, Atom::is_taint) || !is_table || !self.flatten(table).is_empty() {
            return entry;
        }
        let unlisted = self.missing_from(table, key);
        let test = Test::proving(
            self.proofs_about(key, self.models.harmless),
            self.proofs_about(key, unlisted),
        );
        self.test_with_value(test, entry.or(Value::OPAQUE))
    }

    /// The marks of a character that is not a key of the table, as in a table of escapes.
    pub fn missing_from(&mut self, table: Value, key: Value) -> Marks {
        let mut lacking = 0;
        if self.is_only(key, marks::ELEMENT) || self.function.name.is_empty() {
            for character in ["<", ">", "\"", "'"] {
                let entry = self.field(table, Key::Name(character.into()));
                let is_escape = self.likely_text(entry).is_some_and(|it| !it.contains(character));
                lacking |= if is_escape { marks::lacking_text(character) } else { 0 };
            }
        }
        Marks::of(lacking)
    }

    pub fn ends_with(&mut self, text: Value, suffix: Value) -> Value {
        if let Some((whole, end)) = self.constant_texts(text, suffix) {
            return self.folded(Constant::Boolean(whole.ends_with(end)), &[text, suffix]);
        }
        self.note_check(text, self.site());
        let is_domain = self.shape_after(Shape::default(), suffix).starts_with_dot;
        if is_domain && !self.any(text, |atom| atom.marks.has(marks::HOST)) {
            return self.check(text, Marks::of(marks::KNOWN_EXTENSION), Marks::NONE);
        }
        let hosts = self.memory.filter(text, |atom| is_domain && atom.marks.has(marks::HOST));
        self.check(hosts, Marks::of(marks::FIXED_HOST), Marks::NONE)
    }

    pub fn instance_of(&mut self, value: Value, class: Value) -> Value {
        if let Some((Constant::Null, true)) = self.constant(value) {
            return self.memory.constant(Constant::Boolean(false));
        }
        let classes = self.known_items(class).unwrap_or_else(|| [class].into_iter().collect());
        let atoms = classes.iter().flat_map(|&class| self.memory.get(class));
        let marks_of = |atom: &Atom| {
            let entries = atom.library().into_iter().flat_map(|node| self.models.entries(node));
            entries.fold(Marks::NONE, |all, entry| {
                all.then(Marks { flags: entry.marks.flags & marks::STRING, ..entry.marks })
            })
        };
        let marks = atoms.map(marks_of).reduce(Marks::merge).unwrap_or_default();
        self.check(value, marks, Marks::NONE)
    }

    /// The taint that a test of the value covers. A model may have put a source in an input's
    /// place, and the caller, which has the same source there, learns of the test through the input.
    pub fn tested_text(&mut self, value: Value) -> Value {
        let models = self.models;
        let replaced = self
            .memory
            .filter(value, |atom| atom.input().is_some() && models.is_harmless(atom.marks));
        let text = self.flatten_value(value);
        if text.is_empty() { text } else { self.memory.join(text, replaced) }
    }

    /// A regular-expression test. Its result also holds the matched text.
    pub fn matches(&mut self, pattern: Value, text: Value, extent: Extent) -> Value {
        let text = self.tested_text(text);
        if text.is_empty() {
            return Value::OPAQUE;
        }
        self.note_check(text, self.site());
        let unmatched = self.unmatched_by(pattern);
        let pattern = match self.likely_constant(pattern) {
            Some(Constant::Text(source) | Constant::Pattern { source, .. }) => {
                Pattern::analyse(&source)
            }
            _ => Pattern::default(),
        };
        let (mut passed, mut failed) = pattern.outcomes(extent);
        if pattern.is_one_character && self.is_only(text, marks::ELEMENT) {
            passed |= pattern.matched;
        }
        if pattern.finds_first_climb && extent != Extent::Whole {
            failed |= self.unclimbing(text);
        }
        if pattern.fixes_domain(extent) && self.is_only(text, marks::HOST) {
            passed |= marks::FIXED_HOST;
        }
        let listed = if pattern.lists_texts(extent) { self.models.harmless } else { Marks::NONE };
        let test = Test::proving(
            self.proofs_about(text, listed.then(Marks::of(passed))),
            self.proofs_about(text, Marks::of(failed).then(unmatched)),
        );
        let groups = self.derive(&[text]);
        let groups =
            self.memory.mark(groups, Marks::of(pattern.matched | marks::STRING | marks::CUT));
        self.test_with_value(test, groups)
    }
}
