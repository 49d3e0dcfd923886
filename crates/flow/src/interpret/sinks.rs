//! Taint that reaches a sink: a finding if it is from a source, an effect if from an input.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use sluice_ir::{Constant, FunctionKind, Name, Op, Operand};

use super::{Found, Reached, Run};
use crate::domain::location::{Key, Location, Root};
use crate::domain::marks::{self, Doubt, Marks};
use crate::domain::summary::{Sink, SinkEffect};
use crate::domain::trace::Trace;
use crate::domain::value::{Atom, Atoms, Kind, Origin, Value};
use crate::model::{Reading, RuleId, SourceKind};
use crate::text::backtracking::Search;
use crate::text::shape::Shape;
use crate::{Site, StepKind};

/// Programs that run the argument after a flag such as `-c` as code.
const INTERPRETERS: [&str; 16] = [
    "sh",
    "bash",
    "zsh",
    "dash",
    "ksh",
    "csh",
    "ash",
    "cmd",
    "powershell",
    "pwsh",
    "python",
    "python3",
    "perl",
    "ruby",
    "node",
    "php",
];
const SCRIPT_FLAGS: [&str; 8] = ["-c", "/c", "/k", "-lc", "-ec", "-e", "-r", "-command"];
/// In a query object, what is under this key is compared as a value, whatever it is.
const LITERAL_OPERATOR: &str = "$eq";
/// A helper that changes its argument in more steps than this is more than a wrapper.
const MAX_WRAPPER_STEPS: u32 = 3;
/// One input's doubtful ways to break one rule; past this, the longest are not passed up.
const MAX_DOUBTFUL_SINKS: usize = 4;
/// The same for its sure ways. Reaching this is reported.
const MAX_SURE_SINKS: usize = 1_000;
/// Beyond this, a function's sink effects are merged by input.
const MAX_PRECISE_SINKS: usize = 48;
/// A flagged call that ends a longer chain than this is shown without it.
const MAX_SHOWN_CHAIN: usize = 160;

/// The source of a flow, and the pattern that it reaches if it is one.
type Cause = (Origin, Option<Search>);

#[derive(Default)]
pub struct Sinks {
    pub effects: Vec<SinkEffect>,
    effect_index: FxHashMap<(Sink, Kind), usize>,
    pub found: Vec<Found>,
    found_index: FxHashMap<(RuleId, Site, Option<Cause>), usize>,
}

/// What a callee does to its input on the way to a sink.
#[derive(Clone, Copy, Default)]
pub struct Onward<'s> {
    pub marks: Marks,
    pub trace: Option<&'s Arc<Trace>>,
    pub through_call: bool,
}

impl Run<'_> {
    pub fn sink_here(&mut self, rule: RuleId, reading: Reading, value: Value) {
        let anchor = self.models.rule(rule).report_at_sink.then(|| self.site());
        self.sink(
            Sink { rule, reading, site: self.site(), anchor, room: None, search: None },
            value,
            Onward::default(),
        );
    }

    pub fn sink(&mut self, sink: Sink, value: Value, onward: Onward<'_>) {
        if self.models.rule(sink.rule).takes_literals {
            return self.sink_literals(sink, value, onward);
        }
        if !self.any(value, Atom::may_hold_taint) {
            return;
        }
        if sink.reading == Reading::Options {
            self.sink_arguments(sink, value, onward);
        }
        for mut atom in self.exposed(value, sink.reading) {
            // A library that calls back is no place to fix.
            let built_here =
                atom.marks.has(marks::BUILT) && (!onward.through_call || self.call_depth == 1);
            atom.marks = atom.marks.then(onward.marks);
            let is_inert = sink.reading == Reading::Structure && atom.marks.has(marks::STRING);
            if is_inert
                || sink.room.is_some_and(|room| self.fits(&atom, onward.trace, room))
                || self.models.is_safe(sink.rule, atom.marks)
                || !self.may_break(&atom, sink.rule)
                || !self.follows(&atom)
            {
                continue;
            }
            let builder = self.built_by_other_script(&atom, sink.site);
            atom.trace = self.checked_trace(&atom);
            if onward.through_call {
                atom.trace = self.step(atom.trace, StepKind::Passed);
                atom.trace = self.memory.traces.extend(atom.trace, onward.trace, None);
            }
            // Only a helper that hands on its own argument leaves the blame with its callers.
            let is_argument = atom.input().is_some_and(|input| {
                let path = &self.memory.locations[input];
                matches!(path.root, Root::Parameter(_))
                    && !(self.models.has_buffers && path.depth > 1)
            });
            let is_reworked = atom.marks.doubt() != 0
                || (atom.marks.has(marks::ALTERED) && atom.trace.length() > MAX_WRAPPER_STEPS);
            let stops_here = !is_argument || is_reworked;
            let sink = Sink {
                anchor: builder
                    .or(sink.anchor)
                    .or(built_here.then(|| self.site()))
                    .or((stops_here || atom.marks.has(marks::BUILT)).then_some(sink.site)),
                ..sink
            };
            match atom.kind {
                Kind::Source(origin) => self.report(sink, origin, atom),
                Kind::Input(_) => self.record_effect(sink, atom),
                _ => self.record_effect(sink.deep(), atom),
            }
        }
    }

    fn may_break(&self, atom: &Atom, rule: RuleId) -> bool {
        match atom.kind {
            Kind::Source(origin) => self.models.rule(rule).sources.contains(&origin.kind),
            _ => !self.models.rule(rule).is_shallow && !self.is_global_input(atom),
        }
    }

    /// The taint that a sink which reads its value this way is exposed to.
    fn exposed(&mut self, value: Value, reading: Reading) -> Atoms {
        if matches!(reading, Reading::Deep | Reading::Structure) {
            let mut taint = Atoms::default();
            let literal =
                (reading == Reading::Structure).then(|| Key::Name(LITERAL_OPERATOR.into()));
            self.gather_except(value, literal, &mut taint);
            return taint;
        }
        let value = match reading {
            Reading::Options => self.quoted_arguments(value),
            Reading::ArgumentsOf(program) => self.free_arguments(program, value),
            _ => self.memory.refine(value, &self.state.proofs),
        };
        let mut taint: Atoms =
            self.memory.get(value).iter().copied().filter(Atom::is_taint).collect();
        for index in value.range() {
            let atom = self.memory[index];
            let Kind::Object(object) = atom.kind else { continue };
            let field = |key| self.memory.written(object, key, &self.state);
            match (reading, field(Key::Length)) {
                (Reading::Command, Some(_)) => self.gather_command(object, &mut taint),
                (Reading::Command, None) => {
                    let whole = self.memory.one(atom);
                    self.gather(whole, &mut taint);
                }
                _ => {
                    for part in [field(Key::Text), field(Key::Index(0))].into_iter().flatten() {
                        let part = self.memory.refine(part, &self.state.proofs);
                        taint.add_all(
                            &self
                                .memory
                                .get(part)
                                .iter()
                                .copied()
                                .filter(Atom::is_taint)
                                .collect::<Atoms>(),
                        );
                    }
                }
            }
        }
        taint
    }

    /// Of an argument list, the program is dangerous, and so is the script given to an interpreter.
    fn gather_command(&mut self, list: Location, taint: &mut Atoms) {
        let item = |this: &Self, index| this.memory.written(list, Key::Index(index), &this.state);
        let unplaced = self.memory.written(list, Key::Any, &self.state).unwrap_or_default();
        let program = item(self, 0).unwrap_or(unplaced);
        self.gather(program, taint);
        let is_one_of = |this: &Self, value: Value, known: &[&str]| {
            this.any(value, |atom| matches!(atom.kind, Kind::Constant(Constant::Text(text)) if known.contains(&program_name(&text).as_str())))
        };
        let items: Vec<Value> =
            (0..).map_while(|index| item(self, index)).chain([unplaced]).collect();
        let interpreter = items.iter().position(|&item| is_one_of(self, item, &INTERPRETERS));
        let flag = items.iter().position(|&item| is_one_of(self, item, &SCRIPT_FLAGS));
        let script = match (interpreter, flag) {
            (Some(interpreter), Some(flag)) if flag >= interpreter => &items[flag..],
            (Some(0), None) => &items[1..2.min(items.len())],
            (None, Some(1)) if !self.is_text(program) => {
                &items[2.min(items.len())..3.min(items.len())]
            }
            _ => &[],
        };
        script.iter().for_each(|&item| self.gather(item, taint));
    }

    pub fn report(&mut self, sink: Sink, origin: Origin, mut atom: Atom) {
        let wanted = &self.models.rule(sink.rule).stored_when;
        let counts = wanted.is_empty() || wanted.iter().any(|&flags| atom.marks.has(flags));
        if origin.kind == SourceKind::Stored && !counts {
            atom = atom.doubted(Doubt::Marked);
        }
        if !self.follows(&atom) {
            return;
        }
        let Some(trace) = self.memory.traces.share(atom.trace) else { return };
        let site = if self.models.rule(sink.rule).report_at_source {
            trace.steps()[0].site
        } else {
            sink.anchor.unwrap_or(sink.site)
        };
        let reached = Reached {
            source: origin.kind,
            literal: atom.text(),
            search: sink.search,
            built: atom.marks.has(marks::BUILT),
            certainty: self.certainty(&atom),
            trace,
            sink: sink.site,
        };
        let index = self.found_slot(sink.rule, site, Some((origin, sink.search)));
        let known = &mut self.sinks.found[index].reached;
        if known.as_ref().is_none_or(|known| reached.rank() < known.rank()) {
            *known = Some(reached);
        }
    }

    /// Where an included script built the input into the markup that it handed back. Whatever
    /// later prints that markup is given it finished, and cannot mend it.
    fn built_by_other_script(&mut self, atom: &Atom, sink: Site) -> Option<Site> {
        let Kind::Source(_) = atom.kind else { return None };
        let steps = self.memory.traces.share(atom.trace)?.steps();
        let mut built = steps.iter().filter(|step| step.kind == StepKind::Built);
        let is_markup = |part: &Operand| matches!(part, Operand::Constant(Constant::Text(text)) if Shape::of(text).is_markup);
        let in_other_script = |site: &Site| {
            let function = self.link.module(site.module).function(site.function);
            function.kind == FunctionKind::TopLevel
                && function.parent.is_some()
                && ![self.module_id, sink.module].contains(&site.module)
                && function.instructions.iter().any(|each| {
                    each.span == site.span
                        && matches!(&each.op, Op::Concat(parts) if parts.iter().any(is_markup))
                })
        };
        built.find_map(|step| Some(step.site).filter(in_other_script))
    }

    /// The call itself breaks the rule.
    pub fn flag(&mut self, rule: RuleId) {
        if self.is_excused(self.models.rule(rule)) {
            return;
        }
        let mut site = self.site();
        if let Operand::Result(receiver) = self.receiver_operand()
            && let chain = self.function.instructions[receiver.index()].span
            && site.span.contains(chain)
            && chain.range().len() > MAX_SHOWN_CHAIN
        {
            site.span.start = chain.end;
        }
        self.found_slot(rule, site, None);
    }

    fn found_slot(
        &mut self,
        rule: RuleId,
        site: Site,
        way: Option<(Origin, Option<Search>)>,
    ) -> usize {
        *self.sinks.found_index.entry((rule, site, way)).or_insert_with(|| {
            self.sinks.found.push(Found { rule, site, reached: None });
            self.sinks.found.len() - 1
        })
    }

    pub fn record_effect(&mut self, sink: Sink, atom: Atom) {
        let index =
            *self.sinks.effect_index.entry((sink, atom.kind)).or_insert(self.sinks.effects.len());
        match self.sinks.effects.get_mut(index) {
            Some(known) => {
                known.atom.absorb(&atom);
            }
            None => self.sinks.effects.push(SinkEffect { sink, atom }),
        }
    }

    /// The effects for the summary. Every input that reaches a sink keeps at least its nearest.
    pub fn bounded_effects(&mut self) -> Vec<SinkEffect> {
        if self.sinks.effects.len() > MAX_PRECISE_SINKS {
            self.sinks.effect_index.clear();
            for SinkEffect { sink, atom } in std::mem::take(&mut self.sinks.effects) {
                let shortened = self.memory.shortened(atom, 1);
                if !self.follows(&shortened) {
                    continue;
                }
                self.record_effect(
                    if shortened.kind == atom.kind { sink } else { sink.deep() },
                    shortened,
                );
            }
        }
        let mut effects = std::mem::take(&mut self.sinks.effects);
        effects.sort_by_key(|effect| {
            (effect.atom.input(), effect.sink.rule, effect.atom.trace.length())
        });
        let (mut last, mut count) = (None, 0);
        effects.retain(|effect| {
            let group = Some((effect.atom.input(), effect.sink.rule));
            count = if std::mem::replace(&mut last, group) == group { count + 1 } else { 1 };
            let is_sure = effect.atom.marks.doubt() == 0;
            self.cut_short |= is_sure && count > MAX_SURE_SINKS;
            let is_own = self.link.site(self.func, effect.sink.site.span) == effect.sink.site;
            count <= if is_sure || is_own { MAX_SURE_SINKS } else { MAX_DOUBTFUL_SINKS }
        });
        effects
    }

    /// A predictable value that is given a secret's name is used as a secret.
    pub fn check_named_sinks(&mut self, names: &[Name], value: Value) {
        if let Some(&name) = names.last().filter(|_| self.models.backtracks) {
            self.note_patterns(name, value, 0);
        }
        if !self.any(value, |atom| atom.is_source(SourceKind::Predictable)) {
            return;
        }
        let predictable = self.memory.filter(value, |atom| atom.is_source(SourceKind::Predictable));
        for (index, rule) in self.models.rules.iter().enumerate() {
            if rule
                .sink_names
                .as_ref()
                .is_some_and(|pattern| names.iter().any(|name| pattern.finds(name)))
            {
                self.sink_here(RuleId::new(index), Reading::Deep, predictable);
            }
        }
    }

    /// Whether a result of body, status and headers says that it is not a page.
    fn declares_other_content(&mut self, result: Value) -> bool {
        let Some(&headers) = self.known_items(result).as_deref().and_then(<[Value]>::last) else {
            return false;
        };
        let content_type = self.field(headers, Key::Name("Content-Type".into()));
        self.likely_text(content_type)
            .is_some_and(|kind| !kind.contains("html") && !kind.contains("xml"))
    }

    /// Checks what a handler returns. A caller that hands the page on does not repeat the flaw.
    pub fn check_result(&mut self, value: Value) -> Value {
        self.check_named_sinks(&[self.function.name], value);
        if let (None, Some(rule)) = (self.result_rule, self.fragment_rule) {
            self.check_fragments(rule, value);
        }
        let Some(rule) = self.result_rule else { return value };
        if !self.declares_other_content(value) {
            // What an unknown library makes of some data is more likely a finished response than raw text.
            let is_markup = self.shape_after(Shape::default(), value).is_markup;
            let is_vague = |atom: &Atom| {
                !is_markup && atom.marks.has(marks::FOREIGN) && atom.marks.doubt() > 0
            };
            let page = self
                .memory
                .rewrite(value, |atom| is_vague(atom).then(|| atom.doubted(Doubt::Entire)));
            self.sink_here(rule, Reading::Text, page);
        }
        self.memory.mark(value, Marks { safe: rule.bit(), flags: 0 })
    }
}

/// `C:\Windows\CMD.EXE` as `cmd`; a flag stays as it is, in lower case.
fn program_name(argument: &str) -> String {
    let name = if argument.len() == 2 {
        argument
    } else {
        argument.rsplit(['/', '\\']).next().unwrap_or(argument)
    };
    name.to_ascii_lowercase().trim_end_matches(".exe").to_owned()
}
