//! The way from a parameter towards a sink, and whether it is plain enough to report by default.

use smallvec::SmallVec;

use crate::domain::location::{Key, Location, Root};
use crate::domain::marks::{self, Marks};
use crate::domain::summary::{Place, Sink, Summary, parameter_bit};
use crate::domain::trace::{Trace, TraceId, Traces};
use crate::domain::value::{Atom, Kind};
use crate::facts::Subject;
use crate::interpret::{Reached, World};
use crate::link::Func;
use crate::model::{Rule, SourceKind};
use crate::{Certainty, Site, Step, StepKind};

/// Nothing says that a parameter is untrusted, so only its short and sure ways count. Each step
/// costs one, and each reason to think that the text is not the caller's own costs more.
const BUDGET: u32 = 20;
const DOUBT_COST: u32 = 6;
const UNKNOWN_CALL_COST: u32 = 3;
/// A field of an options object is the caller's text. What lies deeper is some object's state.
const DEEPER_FIELD_COST: u32 = 6;
const OBJECT_COST: u32 = 10;
/// What an object is set up with is mostly its user's own settings.
const KEPT_COST: u32 = 6;
/// A caller who gives the other parts too has more likely chosen the whole.
const COMPANY_COST: u32 = 2;

/// The fields of a parameter so named come from whoever sets the program up.
const SETTINGS: [&str; 3] = ["config", "configuration", "settings"];

type Keys = SmallVec<[Key; 4]>;

#[derive(Clone)]
pub struct Way<'a> {
    func: Func,
    pub parameter: u32,
    keys: Keys,
    pub marks: Marks,
    traces: SmallVec<[&'a Trace; 2]>,
    /// It rests in a field between two calls.
    is_kept: bool,
    /// Another parameter reaches the same sink.
    pub has_company: bool,
    /// The step that it ends before, if not the last.
    end: Option<usize>,
}

impl<'a> Way<'a> {
    /// Nothing unless the atom is the text of one of the function's parameters.
    pub fn new(func: Func, summary: &'a Summary, atom: &Atom) -> Option<Self> {
        let (Root::Parameter(parameter), keys) = path(summary, atom.input()?)? else { return None };
        let (marks, traces) = (atom.marks, trace_of(summary, atom).into_iter().collect());
        (summary.needs.no_text & parameter_bit(parameter) == 0).then_some(Self {
            func,
            parameter,
            keys,
            marks,
            traces,
            is_kept: false,
            has_company: false,
            end: None,
        })
    }

    /// The way on, from `keys` below the field that this one ends in.
    pub fn then(mut self, summary: &'a Summary, keys: &[Key], atom: &Atom) -> Self {
        self.keys.extend_from_slice(keys);
        self.traces.extend(trace_of(summary, atom));
        Self { marks: self.marks.then(atom.marks), is_kept: true, ..self }
    }

    /// Cuts the way short at a step of that kind, and gives its place.
    pub fn end_at_first(&mut self, kind: StepKind) -> Option<Site> {
        let (index, step) = self.steps().enumerate().find(|(_, step)| step.kind == kind)?;
        self.end = Some(index);
        Some(step.site)
    }

    fn steps(&self) -> impl Iterator<Item = Step> {
        self.traces.iter().flat_map(|trace| trace.steps()).take(self.end.unwrap_or(usize::MAX))
    }

    pub fn is_likely(&self, world: &World<'_>, rule: &Rule) -> bool {
        let is_data = rule.library_names.as_ref().is_some_and(|it| it.finds(self.names(world).1));
        rule.library_when.iter().any(|&flags| self.marks.has(flags))
            && self.cost(world) <= rule.library_steps.filter(|_| !is_data).unwrap_or(BUDGET)
            && !self.is_callers_business(world, rule)
    }

    fn fields(&self) -> impl Iterator<Item = &'static str> {
        self.keys.iter().filter_map(|key| match key {
            Key::Name(name) => Some(name.as_str()),
            _ => None,
        })
    }

    fn cost(&self, world: &World<'_>) -> u32 {
        let fields = self.fields().count() as u32;
        // A row of replacements is one attempt to clean the text.
        let mut steps: Vec<StepKind> = self.steps().map(|step| step.kind).collect();
        steps.retain(|&kind| kind != StepKind::Checked);
        steps.dedup_by(|one, other| (*one, *other) == (StepKind::Derived, StepKind::Derived));
        // Where types are declared, text that comes from a getter is an object's state.
        let link = &world.link;
        let has_getter = link.module(link.locate(self.func).0).semantics.static_types
            && steps.starts_with(&[StepKind::Returned; 2]);
        let is_object = has_getter
            || world
                .kinds(Subject::Parameter(self.func, self.parameter))
                .any(|kind| matches!(kind, Kind::Instance(_) | Kind::Function(_)));
        // Such a field describes a function or a class.
        let is_reflection = self.fields().any(|name| name.starts_with("__"));
        steps.len() as u32
            + self.marks.doubt() * DOUBT_COST
            + u32::from(self.marks.has(marks::FOREIGN)) * UNKNOWN_CALL_COST
            + fields.min(1)
            + fields.saturating_sub(1) * DEEPER_FIELD_COST
            + (u32::from(is_object) + 2 * u32::from(is_reflection)) * OBJECT_COST
            + u32::from(self.has_company) * COMPANY_COST
            + u32::from(self.is_kept) * KEPT_COST
    }

    /// The parameter's name, and that of the last field or else the same again.
    fn names(&self, world: &World<'_>) -> (&'static str, &'static str) {
        let link = &world.link;
        let parameter = &link.function(self.func).parameters[self.parameter as usize];
        let own = link.module(link.locate(self.func).0).variable(parameter.variable).name.as_str();
        (own, self.fields().last().unwrap_or(own))
    }

    /// Whether its name says that the caller is to write it in the sink's own language. Quotes
    /// around it say otherwise.
    fn is_callers_business(&self, world: &World<'_>, rule: &Rule) -> bool {
        let (own, name) = self.names(world);
        let is_quoted = self.marks.flags & (marks::IN_SINGLE_QUOTES | marks::IN_DOUBLE_QUOTES) != 0;
        (SETTINGS.contains(&own) && name != own)
            || !is_quoted && rule.library_except.as_ref().is_some_and(|it| it.finds(name))
    }

    pub fn reached(&self, world: &World<'_>, certainty: Certainty, sink: Sink) -> Option<Reached> {
        let span = world.link.function(self.func).parameters[self.parameter as usize].span;
        let source = Step { kind: StepKind::Source, site: world.link.site(self.func, span) };
        let mut traces = Traces::default();
        let steps = std::iter::once(source).chain(self.steps());
        let whole = steps.fold(TraceId::NONE, |before, step| traces.step(before, step));
        Some(Reached {
            source: SourceKind::Library,
            literal: None,
            built: self.marks.has(marks::BUILT),
            certainty,
            trace: traces.share(whole)?,
            search: sink.search,
            sink: sink.site,
        })
    }
}

fn trace_of<'a>(summary: &'a Summary, atom: &Atom) -> Option<&'a Trace> {
    atom.trace.index().map(|index| &*summary.traces[index])
}

/// The root of one of a summary's inputs, and the keys that lead down from it.
pub fn path(summary: &Summary, location: Location) -> Option<(Root, Keys)> {
    match summary.locations[location.index()] {
        Place::Root(root) => Some((root, Keys::new())),
        Place::Child(parent, key) => {
            let (root, mut keys) = path(summary, parent)?;
            keys.push(key);
            Some((root, keys))
        }
        Place::Object(_) => None,
    }
}
