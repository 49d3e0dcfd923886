//! Input that is given to a method with more implementations than a call can follow, as a command
//! or a plug-in has. Their results are unknown, but the few that have sinks are still worth applying.

use sluice_ir::Name;

use super::Run;
use super::members::MAX_OVERRIDES;
use crate::domain::marks::{self, Doubt};
use crate::domain::summary::Arguments;
use crate::domain::value::{Atom, Kind};
use crate::link::Func;

/// A name that more methods have than this is no one interface's.
const MAX_NAMESAKES: usize = 256;
/// Any one implementation is a guess, so only input that has just been read is worth it.
const MAX_STEPS: u32 = 2;

impl Run<'_> {
    /// `followed` are the call's other targets.
    pub fn reach_implementations(&mut self, name: Name, arguments: &Arguments, followed: &[Atom]) {
        let is_declared = |atom: &&Atom| atom.marks.has(marks::DECLARED);
        let mut classes = self.memory.get(arguments.receiver).iter().filter(is_declared);
        let Some(declared) = classes.find_map(|atom| match atom.kind {
            Kind::Instance(class) if self.call_depth == 0 => Some(class),
            _ => None,
        }) else {
            return;
        };
        let is_fresh =
            |atom: &Atom| matches!(atom.kind, Kind::Source(_)) && atom.trace.length() <= MAX_STEPS;
        let namesakes = self.link.methods_named(name);
        if !(MAX_OVERRIDES..=MAX_NAMESAKES).contains(&namesakes.len())
            || !arguments.values().any(|value| self.any(value, is_fresh))
        {
            return;
        }
        let is_followed =
            |&method: &Func| followed.iter().any(|it| it.kind == Kind::Function(method));
        let mut methods: Vec<Func> =
            namesakes.iter().copied().filter(|it| !is_followed(it)).collect();
        methods.retain(|&method| {
            let class = self.link.class_of(method);
            let overloading = self.module.semantics.overloading;
            class.is_some_and(|class| self.lineage(class).0[1..].contains(&declared))
                && (!overloading || super::calls::accepts(self.link.function(method), arguments))
        });
        if methods.len() < MAX_OVERRIDES {
            return;
        }
        self.callees.extend(&methods);
        methods.retain(|&method| self.summary(method).is_some_and(|it| !it.sinks.is_empty()));
        let doubted = arguments.map(|value| self.memory.mark(value, Doubt::Marked.into()));
        let before = self.state.clone();
        for method in methods {
            self.call_targets(&[Atom::new(Kind::Function(method))], &doubted);
            (self.state, self.alive) = (before.clone(), true);
        }
    }
}
