//! What replacing parts of a text takes out of it, and what it brings in.

use sluice_ir::Constant;

use super::Run;
use crate::StepKind;
use crate::domain::marks::{self, Marks};
use crate::domain::value::{Atom, Kind, Value};
use crate::text::pattern::Pattern;
use crate::text::shape::Shape;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Replacing {
    First,
    All,
    /// Every match of a pattern that may be given as a string.
    Pattern,
}

impl Run<'_> {
    pub fn replace(
        &mut self,
        text: Value,
        target: Value,
        replacement: Value,
        replacing: Replacing,
    ) -> Value {
        let pattern = match self.likely_constant(target) {
            Some(Constant::Pattern { source, global }) => {
                Some((Pattern::analyse(&source), global || replacing != Replacing::First))
            }
            Some(Constant::Text(source)) if replacing == Replacing::Pattern => {
                Some((Pattern::analyse(&source), true))
            }
            _ => None,
        };
        let mut removed = match (pattern, self.likely_text(target)) {
            (Some((pattern, true)), _) => pattern.unmatched,
            // Removing these can leave a new one behind.
            (None, Some("../" | "//" | "/\\")) => 0,
            (None, Some(literal)) if replacing == Replacing::All => marks::lacking_text(literal),
            _ => 0,
        };
        let new = self.likely_text(replacement);
        let mut brought_in = 0;
        if let Some(new) = new.filter(|new| !is_escape(new)) {
            brought_in = marks::lacking_all(|character| new.contains(character));
            // Only the first character can be a leading one, and it is seldom the one replaced.
            brought_in &= !marks::NO_LEADING_DASH | removed;
            removed &= !brought_in;
        }
        let stripped = pattern.map_or(0, |(pattern, _)| pattern.stripped);
        removed |= match new {
            Some("") => stripped & !marks::NO_DOT_DOT,
            Some("/") if stripped & marks::NO_LEADING_DOUBLE_SLASH != 0 => {
                stripped & !(marks::NO_LEADING_SLASH | marks::NO_DOT_DOT)
            }
            _ => 0,
        };
        let backslash = marks::lacking_character('\\');
        let adds_backslash = new.is_some_and(|new| {
            new.starts_with('\\') && !new.trim_start_matches('\\').starts_with(char::is_alphabetic)
        });
        // The first slash stays if another is put in its place.
        let keeps_root = new.is_some_and(|new| new.starts_with('/'))
            && self.all(text, |atom| !atom.is_taint() || atom.marks.has(marks::LEADING_SLASH));
        removed |= if keeps_root { marks::LEADING_SLASH } else { 0 };
        let kept = self.derive(&[text]);
        // A chain of replacements is one step, or an escaper would use up every limit on steps.
        let mut atoms = self.memory.atoms(kept);
        atoms.0.iter_mut().for_each(|it| it.trace = self.memory.traces.without_repeat(it.trace));
        let kept = self.memory.make(&atoms);
        let kept = self.memory.rewrite(kept, |atom| {
            let mut flags = atom.marks.flags & !brought_in | marks::STRING;
            // The input's own backslash would undo the one that is added.
            if !adds_backslash || (flags | removed) & backslash == backslash {
                flags |= removed;
            }
            // A normalised path has `..` only at its start.
            if atom.marks.has(marks::NORMALISED) && new == Some("") {
                flags |= stripped;
            }
            atom.is_taint().then_some(Atom { marks: Marks { flags, ..atom.marks }, ..*atom })
        });
        if self.is_tidying(target, new) {
            self.note_copy(text, kept);
        }
        let added = if self.any(replacement, |atom| matches!(atom.kind, Kind::Function(_))) {
            let matched = self.derive(&[text]);
            let groups = pattern.map_or(0, |(pattern, _)| pattern.matched) | marks::CUT;
            let group = self.memory.mark(matched, Marks::of(groups));
            self.call_back(replacement, &[matched, group, group, group])
        } else {
            replacement
        };
        let is_tag = |atom: &Atom| matches!(atom.kind, Kind::Text(shape) if shape.is_markup);
        let tags = self.memory.filter(added, is_tag);
        let added = self.flatten_value(added);
        let (kept, added) =
            if tags.is_empty() { (kept, added) } else { self.in_attributes(kept, added) };
        let is_markup = self.shape_after(Shape::default(), text).is_markup;
        let place = if is_markup { marks::PREFIXED } else { 0 };
        let added = self.memory.mark(added, Marks::of(marks::BUILT | marks::STRING | place));
        let (added, shape) = (self.stepped(added, StepKind::Built), self.text_atom(text));
        self.memory.join_all([kept, added, tags.or(shape)])
    }

    /// A match that can end the attribute that it is put in is worse than the text around it, and
    /// a plain join would forget its place. So it stands for both, with the checks that both passed.
    fn in_attributes(&mut self, kept: Value, added: Value) -> (Value, Value) {
        let (mut kept, mut added) = (self.memory.atoms(kept), self.memory.atoms(added));
        let ends_attribute = |atom: &&mut Atom| {
            atom.marks.has(marks::IN_DOUBLE_QUOTES)
                && !atom.marks.has(marks::lacking_character('"'))
                && atom.marks.safe == 0
        };
        for part in added.0.iter_mut().filter(ends_attribute) {
            if let Some(index) = kept.iter().position(|around| around.kind == part.kind) {
                let marks = part.marks.merge(kept.0.remove(index).marks);
                *part = Atom { marks, ..*part }.flagged(marks::IN_DOUBLE_QUOTES);
            }
        }
        (self.memory.make(&kept), self.memory.make(&added))
    }
}

/// Whether a replacement makes its character inert: an entity, a backslash or a doubled quote.
fn is_escape(replacement: &str) -> bool {
    let is_entity = replacement.starts_with('&') && replacement.ends_with(';');
    is_entity
        || (replacement.starts_with('\\') && replacement.len() > 1)
        || matches!(replacement, "''" | "\"\"" | "'\\''" | "'\"'\"'")
}
