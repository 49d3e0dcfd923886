//! Replacements that a table drives: one call that is given the table, or a loop over it.

use sluice_ir::{InstructionId, Op, Operand, VariableId};

use super::Run;
use super::fields::MAX_ITEMS;
use super::replacements::Replacing;
use crate::domain::location::Key;
use crate::domain::marks::HAZARD_CHARACTERS;
use crate::domain::value::{Atom, Kind, Value};

/// A loop that goes on for more instructions after an edit has more to do than apply a table.
const MAX_REST_OF_LOOP: usize = 32;

/// What to look for, and what takes its place.
type Row = (Value, Value);

/// `text = text.replace(…)` in a loop over a table. Once the loop ends, every row has been applied.
pub struct LoopedEdit {
    element: InstructionId,
    variable: VariableId,
    rows: Vec<Row>,
    replacing: Replacing,
}

impl Run<'_> {
    /// The target may be a list of targets, or a map from each to its replacement.
    pub fn replace_each(
        &mut self,
        text: Value,
        target: Value,
        replacement: Value,
        replacing: Replacing,
    ) -> Value {
        if self.likely_constant(target).is_none() && self.any(text, Atom::is_taint) {
            let rows = self.rows(target, replacement);
            if !rows.is_empty() {
                return self.apply_rows(text, &rows, replacing);
            }
            self.note_looped_edit(target, replacement, replacing);
        }
        self.replace(text, target, replacement, replacing)
    }

    pub fn finish_looped_edits(&mut self, element: InstructionId) {
        let ended = self.looped_edits.extract_if(.., |edit| edit.element == element);
        for LoopedEdit { variable, rows, replacing, .. } in ended.collect::<Vec<_>>() {
            let text = self.read(variable);
            let text = self.apply_rows(text, &rows, replacing);
            self.write(variable, text);
        }
    }

    fn apply_rows(&mut self, text: Value, rows: &[Row], replacing: Replacing) -> Value {
        rows.iter().fold(text, |text, &(old, new)| self.replace(text, old, new, replacing))
    }

    fn note_looped_edit(&mut self, target: Value, replacement: Value, replacing: Replacing) {
        let code = &self.function.instructions;
        let Some(&Op::Write(variable, Operand::Result(edit))) =
            code.get(self.at.index() + 1).map(|next| &next.op)
        else {
            return;
        };
        let Some((element, iterable)) = self.innermost_loop() else { return };
        // A pass that starts from other text throws away what the earlier ones did.
        let mut edits_itself = false;
        code[edit.index()].op.each_operand(|operand| {
            edits_itself |=
                matches!(self.defining_op(operand), Some(&Op::Read(it)) if it == variable);
        });
        if edit != self.at
            || !edits_itself
            || self.any(target, |atom| atom.is_taint() && !self.is_global_input(atom))
            || self.looped_edits.iter().any(|it| (it.element, it.variable) == (element, variable))
        {
            return;
        }
        // A map's entries are blurred once they are listed, so the map itself is read.
        let mut listed = Vec::new();
        match self.defining_op(iterable) {
            Some(call @ Op::Call(..)) => call.each_operand(|operand| listed.push(operand)),
            Some(&Op::Keys(map)) => listed.push(map),
            _ => {}
        }
        for table in listed.into_iter().chain([iterable]) {
            let table = self.operand(table);
            let rows = self.rows(table, replacement);
            if !rows.is_empty() {
                return self.looped_edits.push(LoopedEdit { element, variable, rows, replacing });
            }
        }
    }

    /// The instruction that takes each element, and what it takes them from.
    fn innermost_loop(&self) -> Option<(InstructionId, Operand)> {
        let code = &self.function.instructions;
        code[self.at.index()..].iter().take(MAX_REST_OF_LOOP).find_map(|later| match later.op {
            Op::EndPass(element) if element < self.at => match code[element.index()].op {
                Op::Element(iterable) => Some((element, iterable)),
                _ => None,
            },
            _ => None,
        })
    }

    /// The rows of a list of constants, of a list of pairs, or of a map whose keys are characters.
    fn rows(&mut self, table: Value, replacement: Value) -> Vec<Row> {
        let is_table = |atom: &Atom| matches!(atom.kind, Kind::Object(_) | Kind::Shared(_));
        let mut rows = Vec::new();
        if !self.any(table, is_table) || self.has_source(table) {
            return rows;
        }
        for index in (0..MAX_ITEMS).map(Key::Index) {
            let item = self.field(table, index);
            let row = if self.any(item, is_table) {
                (self.field(item, Key::Index(0)), self.field(item, Key::Index(1)))
            } else if self.any(replacement, is_table) {
                (item, self.field(replacement, index))
            } else {
                (item, replacement)
            };
            if self.likely_constant(row.0).is_none() {
                break;
            }
            rows.push(row);
        }
        if rows.is_empty() {
            for key in HAZARD_CHARACTERS.split("").filter(|key| !key.is_empty()).chain([".."]) {
                let new = self.field(table, Key::Name(key.into()));
                if self.likely_text(new).is_some() {
                    rows.push((self.text(key), new));
                }
            }
        }
        rows
    }
}
