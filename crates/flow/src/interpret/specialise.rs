//! Summaries made for one call, where a constant argument decides what the callee does.

use std::rc::Rc;

use sluice_ir::Constant;
use smallvec::SmallVec;

use super::{Found, Run};
use crate::domain::location::Root;
use crate::domain::marks;
use crate::domain::summary::{Needs, Summary, parameter_bit};
use crate::domain::value::{Atom, Kind, Value};
use crate::link::Func;
use crate::model::SourceKind;

/// Larger callees keep their general summary.
const MAX_INSTRUCTIONS: usize = 200;
const MAX_WRAPPER_INSTRUCTIONS: usize = 10;
const MAX_PER_CALLER: usize = 16;
/// A constant is followed through this many calls.
const MAX_DEPTH: u32 = 2;

/// Parameters whose values are known: a constant, or `None` for one that the call leaves out.
pub type Known = SmallVec<[(u32, Option<Constant>); 2]>;

#[derive(Default)]
pub struct Specialisation {
    /// What is known of this function's own parameters.
    pub known: Known,
    pub depth: u32,
    made: Vec<(Func, Known, Rc<Summary>)>,
}

impl Run<'_> {
    /// The parameters that `value` is or, with `or_inside`, lies in.
    pub fn parameters_in(&self, value: Value, or_inside: bool) -> u64 {
        let bit = |atom: &Atom| match (
            atom.kind,
            atom.input().map(|input| &self.memory.locations[input]),
        ) {
            (Kind::Input(_), Some(path)) if or_inside || path.depth == 0 => match path.root {
                Root::Parameter(index) => parameter_bit(index),
                _ => 0,
            },
            _ => 0,
        };
        self.memory.get(value).iter().map(bit).fold(0, |all, bit| all | bit)
    }

    pub fn need_class(&mut self, value: Value) {
        self.needs.class |= self.parameters_in(value, true);
    }

    pub fn need_constant(&mut self, value: Value) {
        self.needs.constant |= self.parameters_in(value, false);
    }

    /// A summary of `callee` for these arguments, if they would change it where it matters.
    pub fn specialised(
        &mut self,
        callee: Func,
        general: &Summary,
        parameters: &[Value],
    ) -> Option<Rc<Summary>> {
        let Needs { constant, setting, .. } = general.needs;
        if constant | setting == 0 {
            return None;
        }
        let is_nested = self.specialisation.depth > 0;
        // A wrapper of a comparison proves something only once its constant is known.
        let is_nested = is_nested
            || (self.models.has_buffers
                && self.link.function(callee).instructions.len() <= MAX_WRAPPER_INSTRUCTIONS);
        let result = general.result.map_or(&[][..], |result| result.of(&general.atoms));
        // An escaper's flags say which other characters it escapes, whoever's text it is given.
        let no_tags = marks::lacking_character('<');
        let is_escaper = result.iter().any(|atom| {
            atom.input().is_some()
                && atom.marks.has(no_tags)
                && !self.models.is_harmless(atom.marks)
        });
        let has_input = parameters.iter().any(|&value| {
            ((is_nested || is_escaper) && self.any(value, Atom::is_taint)) || self.has_source(value)
        });
        // An accessor's constant argument often says how to clean the input that it reads.
        let reads_input = result.iter().any(|atom| {
            atom.is_source(SourceKind::Remote)
                || (self.models.follows_local_input && atom.is_source(SourceKind::Local))
        });
        let wanted = if has_input || reads_input { constant | setting } else { setting };
        let mut known = Known::new();
        for (index, &value) in (0..).zip(parameters) {
            let (bit, passed_on) = (parameter_bit(index), self.parameters_in(value, false));
            self.needs.setting |= if setting & bit != 0 { passed_on } else { 0 };
            self.needs.constant |= if constant & bit != 0 { passed_on } else { 0 };
            match self.constant(value) {
                _ if wanted & bit == 0 => {}
                Some((constant, true)) => known.push((index, Some(constant))),
                _ if value.is_empty() => known.push((index, None)),
                _ => {}
            }
        }
        let Specialisation { depth, made, .. } = &self.specialisation;
        if let Some((.., summary)) =
            made.iter().find(|(func, earlier, _)| (*func, earlier) == (callee, &known))
        {
            return Some(summary.clone());
        }
        if known.is_empty()
            || *depth >= MAX_DEPTH
            || made.len() >= MAX_PER_CALLER
            || self.link.function(callee).instructions.len() > MAX_INSTRUCTIONS
        {
            return None;
        }
        let specialisation =
            Specialisation { known: known.clone(), depth: depth + 1, made: Vec::new() };
        let analysed = super::analyse_with(self.world, callee, specialisation);
        self.reads.subjects.extend(analysed.reads.subjects);
        self.reads.summaries.extend(analysed.reads.summaries);
        self.callees.extend(analysed.callees);
        self.sinks
            .found
            .extend(analysed.found.into_iter().filter(|found: &Found| found.reached.is_none()));
        let summary = Rc::new(analysed.summary);
        self.specialisation.made.push((callee, known, summary.clone()));
        Some(summary)
    }
}
