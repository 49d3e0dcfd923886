//! Input that a library's callers supply. The summaries of the functions that it offers already say
//! which parameters reach which sinks, so nothing is analysed again.

mod offered;

use std::sync::Arc;

use crate::domain::location::{Key, Location, Root};
use crate::domain::marks::{self, Marks};
use crate::domain::summary::{Place, Sink, Summary, parameter_bit};
use crate::domain::trace::{Trace, TraceId, Traces};
use crate::domain::value::Atom;
use crate::facts::Subject;
use crate::interpret::{Found, Reached, World};
use crate::link::Func;
use crate::model::SourceKind;
use crate::{Certainty, Step, StepKind};

/// Nothing says that a parameter is untrusted, so only its short and sure flows count.
const MAX_STEPS: u32 = 12;
const MAX_DOUBT: u32 = 1;
/// A field of an options object is the caller's text; what lies deeper is some object's state.
const MAX_FIELDS: usize = 2;

/// The flaws that parameters reach. `is_called` says which functions the project itself calls.
pub fn found(world: &World<'_>, is_called: &[bool]) -> Vec<Found> {
    let offered = offered::offered(world, is_called);
    let mut found = Vec::new();
    for func in (0..offered.len()).map(Func::new) {
        let is_offered = offered[func.index()];
        // Whatever calls it is out of view, and an audit assumes the worst of that.
        let is_open = world.options.audit && !is_called[func.index()];
        if world.has_sinks(func)
            && (is_offered || (is_open && offered::is_nameable(world, func)))
            && !world.link.is_test(func)
            && world.settled_facts(Subject::Roles(func)).is_empty()
            && world.link.convention(func).is_none()
            && let Some(summary) = world.settled_summary(func)
        {
            Entry { world, func, summary, is_offered }.add_flaws(&mut found);
        }
    }
    found
}

/// A function that outside code calls.
struct Entry<'a> {
    world: &'a World<'a>,
    func: Func,
    summary: &'a Summary,
    is_offered: bool,
}

/// The way from one of its parameters.
struct Way<'a> {
    parameter: u32,
    fields: usize,
    marks: Marks,
    traces: [Option<&'a Arc<Trace>>; 2],
}

impl<'a> Entry<'a> {
    fn add_flaws(&self, found: &mut Vec<Found>) {
        for effect in &self.summary.sinks {
            found.extend(self.way(&effect.atom).and_then(|way| self.flaw(way, effect.sink)));
        }
    }

    fn way(&self, atom: &Atom) -> Option<Way<'a>> {
        let (Root::Parameter(parameter), keys) = path(self.summary, atom.input()?)? else {
            return None;
        };
        if self.summary.needs.no_text & parameter_bit(parameter) != 0 {
            return None;
        }
        let fields = keys.iter().filter(|key| matches!(key, Key::Name(_))).count();
        let trace = atom.trace.index().map(|index| &self.summary.traces[index]);
        Some(Way { parameter, fields, marks: atom.marks, traces: [trace, None] })
    }

    fn flaw(&self, way: Way<'_>, sink: Sink) -> Option<Found> {
        let World { link, models, options, .. } = self.world;
        let rule = models.rule(sink.rule);
        if !rule.sources.contains(&SourceKind::Library) || models.is_safe(sink.rule, way.marks) {
            return None;
        }
        let steps: u32 = way.traces.iter().flatten().map(|trace| trace.length).sum();
        let is_likely = self.is_offered
            && rule.library_when.iter().any(|&flags| way.marks.has(flags))
            && steps <= MAX_STEPS
            && way.marks.doubt() <= MAX_DOUBT
            && way.fields <= MAX_FIELDS;
        if !is_likely && !options.audit {
            return None;
        }
        let span = link.function(self.func).parameters[way.parameter as usize].span;
        let mut traces = Traces::default();
        let source = Step { kind: StepKind::Source, site: link.site(self.func, span) };
        let start = traces.step(TraceId::NONE, source);
        let whole = way.traces.iter().fold(start, |before, &it| traces.extend(before, it, None));
        let reached = Reached {
            source: SourceKind::Library,
            literal: None,
            search: sink.search,
            built: way.marks.has(marks::BUILT),
            certainty: if is_likely { Certainty::Likely } else { Certainty::Guessed },
            trace: traces.share(whole)?,
            sink: sink.site,
        };
        let site = sink.anchor.unwrap_or(sink.site);
        Some(Found { rule: sink.rule, site, reached: Some(reached) })
    }
}

/// The root of one of a summary's inputs, and the keys that lead down from it.
fn path(summary: &Summary, location: Location) -> Option<(Root, Vec<Key>)> {
    match summary.locations[location.index()] {
        Place::Root(root) => Some((root, Vec::new())),
        Place::Child(parent, key) => {
            let (root, mut keys) = path(summary, parent)?;
            keys.push(key);
            Some((root, keys))
        }
        Place::Object(_) => None,
    }
}
