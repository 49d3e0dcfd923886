//! Joining and resolving file paths, and the tests that confine them.

use sluice_ir::Constant;

use super::Run;
use crate::StepKind;
use crate::domain::marks::{self, Marks};
use crate::domain::value::{Atom, Atoms, Kind, Value};
use crate::text::shape::Shape;

const SEPARATORS: [char; 2] = ['/', '\\'];

impl Run<'_> {
    /// The parts keep their identities, so a check of one join covers another of the same parts.
    /// An absolute part may replace those before it, so it does not count as prefixed.
    pub fn join_paths(&mut self, parts: &[Value]) -> Value {
        let mut joined = Atoms::default();
        for (index, &part) in parts.iter().enumerate() {
            for mut atom in self.flatten(part) {
                if index > 0 {
                    atom.marks = atom.marks.unrooted();
                    atom.marks.flags =
                        atom.marks.flags & !marks::NORMALISED | marks::NO_LEADING_DASH;
                }
                atom.marks.flags &= !marks::LEADING_PART;
                joined.add(atom.flagged(marks::BUILT));
            }
        }
        joined.add(Atom::OPAQUE);
        let joined = self.memory.make(&joined);
        self.stepped(joined, StepKind::Built)
    }

    /// The text of a path that has lost any separator at its end.
    pub fn trim_path(&mut self, parts: &[Value]) -> Value {
        let &[path] = parts else {
            let joined = self.join_paths(parts);
            return self.memory.with(joined, Atom::new(Kind::Text(Shape::default().trimmed())));
        };
        if let Some((Constant::Text(text), _)) = self.constant(path) {
            let trimmed = Some(text.trim_end_matches(SEPARATORS)).filter(|text| !text.is_empty());
            let trimmed = self.text(trimmed.unwrap_or(&text));
            return self.memory.unsure(trimmed);
        }
        let shape = self.shape_after(Shape::default(), path).trimmed();
        let taint = self.flatten_value(path);
        let taint = self.memory.mark(taint, Marks::of(marks::STRING));
        self.memory.with(taint, Atom::new(Kind::Text(shape)))
    }

    /// Whether `path` is `resolved`, below its base, as it was before it was normalised.
    pub fn is_unresolved_form(&self, path: Value, resolved: Value) -> bool {
        self.all(path, |atom| {
            let is_twin = |twin: &Atom| {
                twin.identity == atom.identity && twin.marks.has(marks::NORMALISED | marks::BUILT)
            };
            !atom.is_taint() || (!atom.marks.has(marks::NORMALISED) && self.any(resolved, is_twin))
        })
    }

    /// Whether the value is a directory's path as text, with no separator at its end.
    pub fn is_unterminated(&self, prefix: Value) -> bool {
        let is_open = |atom: &Atom| match atom.kind {
            Kind::Text(shape) => Some(shape.is_trimmed_path),
            Kind::Constant(Constant::Text(text)) => {
                Some(!text.is_empty() && !text.ends_with(SEPARATORS) && !text.starts_with(".."))
            }
            _ => None,
        };
        let atoms = self.memory.get(prefix);
        let is_object = atoms.iter().any(|atom| atom.library().is_some())
            && !atoms.iter().any(|atom| matches!(atom.kind, Kind::Text(_)));
        !is_object && atoms.iter().filter_map(is_open).reduce(|all, one| all && one) == Some(true)
    }

    /// Whether comparing the start of `path` with `prefix` also accepts the prefix's siblings.
    pub fn admits_siblings(&self, path: Value, prefix: Value) -> bool {
        // A constant may as well be the start of a route, unless the input was put below a base.
        let is_constant = !self.any(prefix, |atom| matches!(atom.kind, Kind::Text(_)));
        let needed = marks::NORMALISED | if is_constant { marks::BUILT } else { 0 };
        let is_tested = |atom: &Atom| {
            atom.is_taint() && atom.marks.has(needed)
                || !is_constant && matches!(atom.kind, Kind::Input(_))
        };
        self.any(path, is_tested) && self.is_unterminated(prefix)
    }
}
