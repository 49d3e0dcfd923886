//! What tests prove about reserved names: text that breaks a rule just by being that name.

use regex::Regex;
use sluice_ir::Constant;

use super::Run;
use super::fields::MAX_ITEMS;
use crate::domain::location::Key;
use crate::domain::marks::Marks;
use crate::domain::value::Value;

/// A pattern that spells less of a name than this is not meant to find it.
const MIN_FRAGMENT: usize = 2;

impl Run<'_> {
    fn ruled_out(&self, is_ruled_out: impl Fn(&str) -> bool) -> Marks {
        let names = self.models.reserved.iter().filter(|(name, _)| is_ruled_out(name));
        Marks { safe: names.fold(0, |all, (_, bit)| all | bit), flags: 0 }
    }

    /// The marks of text that differs from `other`.
    pub fn differing_from(&self, other: Value) -> Marks {
        self.likely_text(other).map_or(Marks::NONE, |text| self.ruled_out(|name| name == text))
    }

    /// The marks of text that does not contain `part`.
    pub fn lacking_part(&self, part: &str) -> Marks {
        self.ruled_out(|name| !part.is_empty() && name.contains(part))
    }

    /// The marks of text that does not start with `start`.
    pub fn lacking_start(&self, start: Value) -> Marks {
        let start = self.likely_text(start).filter(|start| !start.is_empty());
        start.map_or(Marks::NONE, |start| self.ruled_out(|name| name.starts_with(start)))
    }

    /// The marks of text that is none of a list's constants.
    pub fn unlisted_in(&mut self, list: Value) -> Marks {
        let mut marks = Marks::NONE;
        if self.models.reserved.is_empty() || self.parameters_in(list, true) != 0 {
            return marks;
        }
        for index in 0..MAX_ITEMS {
            let item = self.field(list, Key::Index(index));
            if self.likely_constant(item).is_none() {
                break;
            }
            marks = marks.then(self.differing_from(item));
        }
        marks
    }

    /// The marks of text in which a pattern finds nothing.
    pub fn unmatched_by(&self, pattern: Value) -> Marks {
        let Some(Constant::Text(source) | Constant::Pattern { source, .. }) =
            self.likely_constant(pattern)
        else {
            return Marks::NONE;
        };
        self.ruled_out(|name| {
            let fragment = if name.starts_with('_') { MIN_FRAGMENT } else { name.len() / 2 };
            name.get(..fragment).is_some_and(|start| source.contains(start))
                && Regex::new(&source).is_ok_and(|pattern| pattern.is_match(name))
        })
    }
}
