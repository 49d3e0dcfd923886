//! Where input was last tested. If it still reaches a sink, that test was not enough, and its trace
//! shows it: the test is mostly the place to mend.

use sluice_ir::InstructionId;

use super::Run;
use crate::domain::location::{Location, Root};
use crate::domain::trace::TraceId;
use crate::domain::value::{Atom, Value};
use crate::{Site, Step, StepKind};

/// The most that one function remembers, and the most that its summary tells.
const MAX_CHECKS: usize = 24;
const MAX_TOLD: usize = 3;

pub struct Check {
    tested: Atom,
    at: InstructionId,
    /// The test itself, which may be inside a function that is called at `at`.
    site: Site,
}

impl Run<'_> {
    pub fn note_check(&mut self, text: Value, site: Site) {
        for index in text.range() {
            let tested = self.memory[index];
            let check = Check { tested, at: self.at, site };
            let known = self.checks.iter().position(|it| it.tested.identity == tested.identity);
            match known {
                _ if !tested.is_taint() => {}
                Some(known) => self.checks[known] = check,
                None if self.checks.len() < MAX_CHECKS => self.checks.push(check),
                None => {}
            }
        }
    }

    /// The atom's trace, with the last test of it.
    pub fn checked_trace(&mut self, atom: &Atom) -> TraceId {
        let mut checks = self.checks.iter();
        let check = checks.find(|it| it.tested.identity == atom.identity && it.at < self.at);
        check.map_or(atom.trace, |check| {
            self.memory
                .traces
                .remark(atom.trace, Step { kind: StepKind::Checked, site: check.site })
        })
    }

    /// The atom's trace, one step on.
    pub fn step_on(&mut self, atom: &Atom, kind: StepKind) -> TraceId {
        let trace = self.checked_trace(atom);
        self.step(trace, kind)
    }

    /// The tests of what the caller passed.
    pub fn checks_of_parameters(&self) -> Vec<(Location, Site)> {
        let checks = self.checks.iter().rev().filter_map(|it| Some((it.tested.input()?, it.site)));
        let is_passed = |&(input, _): &(Location, Site)| {
            matches!(self.memory.locations[input].root, Root::Parameter(_))
        };
        checks.filter(is_passed).take(MAX_TOLD).collect()
    }
}
