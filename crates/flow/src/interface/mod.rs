//! Input that a library's callers supply. The summaries of the functions that it offers already say
//! which parameters reach which sinks, so nothing is analysed again.

mod offered;
mod way;

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Constant, Exposure, FunctionId, Name};

use self::way::{Way, path};
use crate::domain::location::{Key, Location, Root};
use crate::domain::marks;
use crate::domain::summary::{Place, Sink, Summary, parameter_bit};
use crate::domain::trace::{TraceId, Traces};
use crate::domain::value::{Atom, Kind, Value};
use crate::facts::{RECEIVER, Subject};
use crate::interpret::{Found, Reached, World};
use crate::link::Func;
use crate::model::{Reading, RuleId, Scan, SourceKind};
use crate::text::backtracking::Search;
use crate::{Certainty, Site, Step, StepKind};

/// Further ways into one field of an object add nothing to a finding.
const MAX_WAYS_INTO_FIELD: usize = 4;
const MAX_NAMESAKES: usize = 6;

/// The flaws that parameters reach, given each function's callers and what sources have reached.
pub fn found<'a>(
    world: &World<'_>,
    callers: &[&[Func]],
    known: impl Iterator<Item = &'a Found>,
) -> Vec<Found> {
    let functions = || (0..callers.len()).map(Func::new);
    let is_called = |func: Func| {
        is_hook(world, func)
            || callers[func.index()]
                .iter()
                .any(|&caller| caller != func && !is_outside(world, caller))
    };
    let is_called: Vec<bool> = functions().map(is_called).collect();
    let offered = offered::offered(world, &is_called);
    let entries = functions().filter_map(|func| {
        let is_offered = offered[func.index()] && !is_main(world, func);
        let is_audited = world.options.audit && world.has_sinks(func);
        let is_open = is_offered
            || is_open_hook(world, func)
            || (is_audited && offered::is_nameable(world, func));
        // What the program calls is no test, whatever its file's name.
        let is_test = world.link.is_test(func) && !is_called[func.index()];
        if !is_open || is_test || is_handler(world, func) {
            return None;
        }
        Some((func, world.settled_summary(func)?, is_offered))
    });
    let entries: Vec<(Func, &Summary, bool)> = entries.collect();
    let reached: FxHashSet<(RuleId, Site)> =
        known.filter_map(|found| Some((found.rule, found.reached.as_ref()?.sink))).collect();

    let mut flaws = Flaws { world, fields: FxHashMap::default(), found: Vec::new() };
    for &(func, summary, _) in entries.iter().filter(|entry| entry.2) {
        flaws.note_fields(func, summary);
        flaws.note_made_object(func, summary);
    }
    for &(func, summary, is_offered) in &entries {
        let mut parameters: FxHashMap<Site, u64> = FxHashMap::default();
        for effect in &summary.sinks {
            let bit = Way::new(func, summary, &effect.atom).map(|way| parameter_bit(way.parameter));
            *parameters.entry(effect.sink.site).or_default() |= bit.unwrap_or(0);
        }
        for effect in &summary.sinks {
            let sink = effect.sink;
            // An audit doubts that the calls in view are the only ones, and names each sink once.
            let is_inner = !is_offered && is_called[func.index()];
            let is_own = || world.link.site(func, sink.site.span) == sink.site;
            if is_inner && (!is_own() || reached.contains(&(sink.rule, sink.site))) {
                continue;
            }
            let ways = match Way::new(func, summary, &effect.atom) {
                Some(mut way) => {
                    way.has_company = parameters[&sink.site].count_ones() > 1;
                    vec![way]
                }
                None if is_offered => flaws.ways_through_fields(func, summary, &effect.atom),
                None => continue,
            };
            ways.iter().for_each(|way| flaws.add(way, is_offered, sink));
        }
        if is_offered || is_open_hook(world, func) {
            for markup in handed_out(summary) {
                flaws.add_markup(func, summary, markup, is_called[func.index()]);
            }
        }
    }
    for &(func, summary, is_offered) in &entries {
        if is_offered && !is_called[func.index()] && world.models.backtracks {
            flaws.add_returned_patterns(func, summary);
        }
    }
    flaws.found
}

/// A method that many classes implement is called in ways that resolve to none of them.
fn is_hook(world: &World<'_>, func: Func) -> bool {
    let function = world.link.function(func);
    function.class.is_some() && world.link.methods_named(function.name).len() > MAX_NAMESAKES
}

/// No source is followed into a hook, so the markup that it builds is judged as a library's is.
fn is_open_hook(world: &World<'_>, func: Func) -> bool {
    let exposure = &world.link.untracked_program().interface.exposure;
    exposure.get(world.link.locate(func).0.index()) == Some(&Exposure::Importable)
        && is_hook(world, func)
        && offered::is_nameable(world, func)
}

/// A function's result, and what it adds to string builders that outlive the call.
fn handed_out(summary: &Summary) -> impl Iterator<Item = Value> {
    let is_text = |location: Location| {
        matches!(summary.locations[location.index()], Place::Child(_, Key::Text))
    };
    let appended = summary.writes.iter().filter(move |write| is_text(write.0));
    summary.result.into_iter().chain(appended.map(|write| write.1))
}

fn is_handler(world: &World<'_>, func: Func) -> bool {
    world.link.convention(func).is_some() || roles(world, func).next().is_some()
}

fn roles<'a>(world: &'a World<'_>, func: Func) -> impl Iterator<Item = Option<SourceKind>> + 'a {
    world.kinds(Subject::Roles(func)).filter_map(|kind| match kind {
        Kind::Role(handler) => Some(world.models.handlers[handler.index()].others),
        _ => None,
    })
}

/// Tests and a package's own command line use its interface as any other caller would.
fn is_outside(world: &World<'_>, caller: Func) -> bool {
    world.link.is_test(caller)
        || roles(world, caller).any(|input| input == Some(SourceKind::Local))
        || is_main(world, caller)
}

fn is_main(world: &World<'_>, func: Func) -> bool {
    let function = world.link.function(func);
    function.name == "main" && function.parent == Some(FunctionId::TOP_LEVEL)
}

impl World<'_> {
    fn kinds(&self, subject: Subject) -> impl Iterator<Item = Kind> + use<'_> {
        self.settled_facts(subject).iter().map(|fact| fact.kind)
    }
}

/// A field of a class's instances, or an entry of the object or list that the field holds.
type Slot = (Func, Name, Option<Key>);

struct Flaws<'a> {
    world: &'a World<'a>,
    /// How parameters get into each field of each class's instances.
    fields: FxHashMap<Slot, Vec<Way<'a>>>,
    found: Vec<Found>,
}

impl<'a> Flaws<'a> {
    /// The class whose instance is the receiver. A plain function may construct its own.
    fn class_of(&self, func: Func) -> Func {
        let attached = || {
            self.world.kinds(Subject::Parameter(func, RECEIVER)).find_map(|kind| match kind {
                Kind::Instance(class) => Some(class),
                _ => None,
            })
        };
        self.world.link.class_of(func).or_else(attached).unwrap_or(func)
    }

    fn note_fields(&mut self, func: Func, summary: &'a Summary) {
        for &(location, value) in &summary.writes {
            let Some((Root::Receiver, keys)) = path(summary, location) else { continue };
            let (field, entry) = match keys[..] {
                [Key::Name(field)] => (field, None),
                [Key::Name(field), entry] => (field, Some(entry)),
                _ => continue,
            };
            let mut values = vec![(entry, value)];
            for atom in value.of(&summary.atoms).iter().filter(|_| entry.is_none()) {
                if let Kind::Object(object) = atom.kind
                    && let Place::Object(entries) = &summary.locations[object.index()]
                {
                    values.extend(entries.iter().map(|&(key, value)| (Some(key), value)));
                }
            }
            let class = self.class_of(func);
            for (entry, value) in values {
                self.note_slot((class, field, entry), func, summary, value);
            }
        }
    }

    /// Where classes have no constructors, a function sets the fields of the instance that it gives.
    fn note_made_object(&mut self, func: Func, summary: &'a Summary) {
        let fields = |value: Value| {
            value.of(&summary.atoms).iter().flat_map(|atom| match atom.kind {
                Kind::Object(object)
                    if let Place::Object(all) = &summary.locations[object.index()] =>
                {
                    &all[..]
                }
                _ => &[],
            })
        };
        let result = summary.result.unwrap_or_default();
        let first = fields(result).find(|field| field.0 == Key::Name("#0".into()));
        let made = first.map_or(result, |field| field.1);
        for atom in made.of(&summary.atoms) {
            let Kind::Instance(class) = atom.kind else { continue };
            for &(key, value) in fields(made) {
                let Key::Name(field) = key else { continue };
                self.note_slot((class, field, None), func, summary, value);
            }
        }
    }

    fn note_slot(&mut self, slot: Slot, func: Func, summary: &'a Summary, value: Value) {
        let known = self.fields.entry(slot).or_default();
        let ways = value.of(&summary.atoms).iter().filter_map(|it| Way::new(func, summary, it));
        known.extend(ways.take(MAX_WAYS_INTO_FIELD - known.len()));
    }

    /// The ways by which one call sets a field that this one then uses.
    fn ways_through_fields(&self, func: Func, summary: &'a Summary, atom: &Atom) -> Vec<Way<'a>> {
        let Some((Root::Receiver, keys)) = atom.input().and_then(|it| path(summary, it)) else {
            return Vec::new();
        };
        let [Key::Name(field), ref below @ ..] = keys[..] else { return Vec::new() };
        let class = self.class_of(func);
        // An entry that was stored under an unknown key may be the one that is read.
        let own =
            below.first().filter(|&&key| key != Key::Any).map(|&key| (Some(key), &below[1..]));
        let slots = [(None, below), (Some(Key::Any), below)].into_iter().chain(own);
        let ways = slots.flat_map(|(entry, below)| {
            let ways = self.fields.get(&(class, field, entry)).into_iter().flatten();
            ways.map(move |way| way.clone().then(summary, below, atom))
        });
        ways.collect()
    }

    /// Whoever is handed markup takes it for safe, so the place that builds it is the sink.
    fn add_markup(&mut self, func: Func, summary: &'a Summary, text: Value, is_called: bool) {
        let result = text.of(&summary.atoms);
        if !result.iter().any(|atom| matches!(atom.kind, Kind::Text(shape) if shape.is_markup)) {
            return;
        }
        // Between tags, the project's own renderers put what others have rendered.
        // A literal that brings its own quotes can still end the script that it stands in.
        let between_tags = if is_called { 0 } else { marks::IN_ELEMENT_TEXT | marks::QUOTED };
        let places = between_tags | marks::IN_SINGLE_QUOTES | marks::IN_DOUBLE_QUOTES;
        for atom in result.iter().filter(|atom| atom.marks.flags & places != 0) {
            let Some(mut way) = Way::new(func, summary, atom) else { continue };
            let Some(site) = way.end_at_first(StepKind::Built) else { continue };
            for (index, rule) in self.world.models.rules.iter().enumerate() {
                if rule.library_markup {
                    let (rule, reading) = (RuleId::new(index), Reading::Text);
                    let sink = Sink { rule, reading, site, anchor: None, room: None, search: None };
                    self.add(&way, true, sink);
                }
            }
        }
    }

    /// A library that hands out a pattern means its callers to match their text against it.
    fn add_returned_patterns(&mut self, func: Func, summary: &Summary) {
        let World { link, models, .. } = self.world;
        let site = link.site(func, link.function(func).span);
        let result = summary.result.unwrap_or_default().of(&summary.atoms);
        self.found.extend(result.iter().filter_map(|atom| {
            let Constant::Pattern { source, .. } = atom.constant()? else { return None };
            let search = Search { source, scan: Scan::First };
            let slow = search.slowest_text().filter(|slow| !slow.needs_lines())?;
            let mut traces = Traces::default();
            let trace = traces.step(TraceId::NONE, Step { kind: StepKind::Source, site });
            let reached = Reached {
                source: SourceKind::Library,
                literal: None,
                built: false,
                certainty: Certainty::Likely,
                trace: traces.share(trace)?,
                search: Some(search),
                sink: site,
            };
            Some(Found {
                rule: models.backtracking_rule(slow.growth)?,
                site,
                reached: Some(reached),
            })
        }));
    }

    fn add(&mut self, way: &Way<'_>, is_offered: bool, sink: Sink) {
        let (id, site) = (sink.rule, sink.anchor.unwrap_or(sink.site));
        let World { models, options, .. } = self.world;
        let rule = models.rule(id);
        if !rule.sources.contains(&SourceKind::Library) || models.is_safe(id, way.marks) {
            return;
        }
        let is_likely = is_offered && way.is_likely(self.world, rule);
        if is_likely || options.audit {
            let certainty = if is_likely { Certainty::Likely } else { Certainty::Guessed };
            let reached = way.reached(self.world, certainty, sink);
            self.found.extend(reached.map(|it| Found { rule: id, site, reached: Some(it) }));
        }
    }
}
