//! Abstract interpretation of one function on symbolic inputs.

mod annotations;
mod apply;
mod arguments;
mod attributes;
mod booleans;
mod buffers;
mod calls;
mod checks;
mod closures;
mod collections;
mod conditions;
mod constructors;
mod control;
mod copies;
mod embedding;
mod export;
mod fields;
mod fragments;
mod guards;
mod handlers;
mod implementations;
mod instructions;
mod library;
mod literals;
mod members;
mod mentions;
mod operations;
mod optionals;
mod options;
mod overloads;
mod paths;
mod patterns;
mod pointers;
mod prefixes;
mod publish;
mod renames;
mod replacements;
mod reserved;
mod sinks;
mod specialise;
mod splits;
mod stores;
mod strings;
mod supposed;
mod tables;
mod taint;
mod templates;
mod universals;
mod unknown;
mod variables;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use sluice_ir::{
    Callee, Constant, Function, FunctionId, InstructionId, Module, ModuleId, Name, Op, Operand,
    Span,
};

use crate::domain::location::{Key, Location};
use crate::domain::marks;
use crate::domain::memory::Memory;
use crate::domain::state::{State, Test};
use crate::domain::summary::{DeferredCall, Needs, Summary};
use crate::domain::trace::Trace;
use crate::domain::value::{Atom, Atoms, Kind, Value};
use crate::domain::{digest, long_digest};
use crate::facts::{Fact, Facts, Subject, SubjectKey};
use crate::link::{Func, Link};
use crate::memo::{Keys, Summarised};
use crate::model::{Entry, Models, Node, RuleId, SourceKind};
use crate::text::backtracking::Search;
use crate::{Certainty, Options, Site};

/// Work is counted in atoms made. Past the limit, calls pass taint on and loops stop.
const WORK_PER_INSTRUCTION: usize = 400;
const BASE_WORK: usize = 400_000;
/// Past this fraction of the limit a function is strained: it leaves out some loop passes, the far
/// parts of objects, and callees' writes in which no source is involved.
const STRAIN_DIVISOR: usize = 16;

thread_local! { static SPARE_MEMORY: std::cell::Cell<Memory> = std::cell::Cell::default(); }

/// Everything that a function's analysis may read.
pub struct World<'a> {
    pub link: Link<'a>,
    pub models: &'a Models,
    pub options: Options,
    pub facts: Facts,
    pub summaries: Vec<Option<Summarised<'a>>>,
    /// Set when runs are recorded.
    pub keys: Option<Arc<Keys>>,
}

impl World<'_> {
    /// For work after the runs; a run asks through [`Run::facts`].
    pub fn settled_facts(&self, subject: Subject) -> &[Fact] {
        self.facts.get(self.key(subject))
    }

    /// For work after the runs; a run asks through [`Run::summary`].
    pub fn settled_summary(&self, func: Func) -> Option<&Summary> {
        Some(self.summaries[func.index()].as_ref()?.get(self.keys.as_ref()))
    }

    /// Whether any of its inputs reaches a sink. This is known without decoding its summary.
    pub fn has_sinks(&self, func: Func) -> bool {
        self.summaries[func.index()].as_ref().is_some_and(|summary| summary.has_sinks)
    }

    pub fn key(&self, subject: Subject) -> SubjectKey {
        SubjectKey(
            self.keys.as_ref().map_or_else(|| long_digest(subject), |it| it.subject(subject)),
        )
    }
}

pub struct Analysed {
    pub summary: Summary,
    pub found: Vec<Found>,
    pub published: FxHashMap<Subject, Vec<Fact>>,
    pub reads: Reads,
    pub callees: Vec<Func>,
    pub cut_short: bool,
}

/// The facts and summaries that were asked for.
#[derive(Default)]
pub struct Reads {
    /// Sorted, once the run is over.
    pub subjects: Vec<SubjectKey>,
    pub summaries: Vec<Func>,
}

#[derive(Serialize, Deserialize)]
pub struct Found {
    pub rule: RuleId,
    pub site: Site,
    pub reached: Option<Reached>,
}

#[derive(Serialize, Deserialize)]
pub struct Reached {
    pub source: SourceKind,
    pub literal: Option<Name>,
    pub search: Option<Search>,
    pub built: bool,
    pub certainty: Certainty,
    pub trace: Arc<Trace>,
    pub sink: Site,
}

impl Reached {
    /// Of two ways from one source, the lesser is reported.
    pub fn rank(&self) -> impl Ord + use<> {
        (self.certainty, !self.built, self.trace.length)
    }
}

struct Run<'a> {
    world: &'a World<'a>,
    link: &'a Link<'a>,
    models: &'a Models,
    func: Func,
    module_id: ModuleId,
    module: &'a Module,
    function: &'a Function,

    memory: Memory,
    state: State,
    /// False once the current path has thrown or ended the program.
    alive: bool,
    registers: Vec<Value>,
    /// The variable that holds the exception on the way to a handler.
    exception: Location,

    at: InstructionId,
    span: Span,
    /// Mixed into the identity of whatever this instruction derives.
    salt: u32,
    /// How many objects and tests this instruction has made.
    made: u32,
    /// How many calls are being applied inside one another.
    call_depth: u32,
    nested_calls: u32,
    /// The call has so many targets that their writes are left out.
    is_dispatching_widely: bool,
    /// The call's targets were matched by name alone.
    is_guessing: bool,

    member_cache: FxHashMap<(Func, bool, Key, members::Purpose), Value>,
    tests: Vec<Test>,
    test_keys: FxHashMap<u32, u32>,
    queries: FxHashMap<InstructionId, guards::Query>,
    splits: splits::Splits,
    /// Answers that take a reading of the whole function.
    surveys: mentions::Surveys,
    /// The model entries behind calls whose results may serve as annotations.
    annotation_calls: Option<FxHashMap<InstructionId, Vec<&'a Entry>>>,
    /// The rule that this handler's result must not break.
    result_rule: Option<RuleId>,
    /// The rule broken by markup that holds input anywhere in the result.
    fragment_rule: Option<RuleId>,
    /// This is a handler without parameters, so its route has no variable part.
    has_fixed_route: bool,
    universals: universals::Universals,
    looped_edits: Vec<tables::LoopedEdit>,
    needs: Needs,
    supposed: supposed::Supposed,
    checks: Vec<checks::Check>,
    /// The identities of tidied copies, each with its original.
    copies: Vec<(u32, Atom)>,
    specialisation: specialise::Specialisation,
    wrote_inputs: bool,
    /// The inputs that this function writes itself, not through a callee.
    own_writes: FxHashSet<Location>,
    /// How many callees' writes are being applied.
    applying: u32,

    exits: control::Exits,
    closures: closures::Closures,
    sinks: sinks::Sinks,
    deferred: Vec<(u32, DeferredCall)>,
    renames: Vec<(Location, Node)>,
    rename_count: u32,
    outbox: publish::Outbox,
    reads: Reads,
    callees: Vec<Func>,
    cut_short: bool,
}

pub fn analyse<'a>(world: &'a World<'a>, func: Func) -> Analysed {
    analyse_with(world, func, specialise::Specialisation::default())
}

fn analyse_with<'a>(
    world: &'a World<'a>,
    func: Func,
    specialisation: specialise::Specialisation,
) -> Analysed {
    let mut run = Run::new(world, func, specialisation);
    run.enter();
    run.execute();
    run.replay_closures();
    run.publish_exit_state();
    let summary = run.export();
    run.reads.subjects.sort_unstable();
    run.reads.subjects.dedup();
    run.callees.sort_unstable();
    run.callees.dedup();
    SPARE_MEMORY.set(run.memory);
    Analysed {
        summary,
        found: run.sinks.found,
        published: run.outbox.published,
        reads: run.reads,
        callees: run.callees,
        cut_short: run.cut_short,
    }
}

impl<'a> Run<'a> {
    fn new(world: &'a World<'a>, func: Func, specialisation: specialise::Specialisation) -> Self {
        let (module_id, id) = world.link.locate(func);
        let module = world.link.module(module_id);
        let function = module.function(id);
        let mut memory = SPARE_MEMORY.take();
        memory.reset(function.variable_count as usize + 1);

        Self {
            world,
            link: &world.link,
            models: world.models,
            func,
            module_id,
            module,
            function,
            memory,
            state: State::default(),
            alive: true,
            registers: vec![Value::OPAQUE; function.instructions.len()],
            exception: Location(function.variable_count),
            at: InstructionId(u32::MAX),
            span: function.span,
            salt: 0,
            made: 0,
            call_depth: 0,
            nested_calls: 0,
            is_dispatching_widely: false,
            is_guessing: false,
            member_cache: FxHashMap::default(),
            tests: Vec::new(),
            test_keys: FxHashMap::default(),
            queries: FxHashMap::default(),
            splits: splits::Splits::default(),
            surveys: mentions::Surveys::default(),
            annotation_calls: function.annotates.then(FxHashMap::default),
            result_rule: None,
            fragment_rule: None,
            has_fixed_route: false,
            universals: universals::Universals::default(),
            looped_edits: Vec::new(),
            needs: Needs::default(),
            supposed: Default::default(),
            checks: Vec::new(),
            copies: Vec::new(),
            specialisation,
            wrote_inputs: false,
            own_writes: FxHashSet::default(),
            applying: 0,
            exits: control::Exits::default(),
            closures: closures::Closures::default(),
            sinks: sinks::Sinks::default(),
            deferred: Vec::new(),
            renames: Vec::new(),
            rename_count: 0,
            outbox: publish::Outbox::default(),
            reads: Reads { subjects: Vec::with_capacity(64), summaries: Vec::new() },
            callees: Vec::new(),
            cut_short: false,
        }
    }

    fn site(&self) -> Site {
        self.link.site(self.func, self.span)
    }

    /// Moves to another instruction, or to a numbered point outside any.
    fn move_to(&mut self, at: InstructionId, span: Span) {
        (self.at, self.span, self.made, self.nested_calls) = (at, span, 0, 0);
        self.salt = digest((self.func, at));
    }

    /// A key that is the same each time this instruction makes its nth thing.
    fn next_key(&mut self) -> u32 {
        self.made += 1;
        digest((self.at, self.made))
    }

    fn work_limit(&self) -> usize {
        BASE_WORK + WORK_PER_INSTRUCTION * self.function.instructions.len()
    }

    fn is_strained(&self) -> bool {
        self.memory.size() > self.work_limit() / STRAIN_DIVISOR
    }

    fn is_exhausted(&mut self) -> bool {
        let exhausted = self.memory.size() > self.work_limit();
        self.cut_short |= exhausted;
        exhausted
    }

    fn operand(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Result(id) => self.registers[id.index()],
            Operand::Constant(constant) => self.memory.constant(constant),
            Operand::Unknown => Value::OPAQUE,
        }
    }

    fn defining_op(&self, operand: Operand) -> Option<&'a Op> {
        self.function.definition(operand)
    }

    /// Whether the current instruction is a call whose result nothing uses.
    fn is_statement(&self) -> bool {
        self.function
            .instructions
            .get(self.at.index())
            .is_some_and(|instruction| instruction.is_discarded)
    }

    /// Whether the current instruction itself makes this call, and does not wait for it.
    fn is_unawaited(&self) -> bool {
        let instruction = self.function.instructions.get(self.at.index());
        self.call_depth == 1 && instruction.is_some_and(|instruction| instruction.is_unawaited)
    }

    /// The operand that the current instruction calls a method of, or sets a field of.
    fn receiver_operand(&self) -> Operand {
        match self.current_op() {
            Some(
                &(Op::Call(Callee::Method { receiver, .. }, _)
                | Op::SetField { object: receiver, .. }
                | Op::Field { object: receiver, .. }),
            ) => receiver,
            _ => Operand::Unknown,
        }
    }

    fn is_top_level(&self) -> bool {
        self.link.locate(self.func).1 == FunctionId::TOP_LEVEL
    }

    fn name_of(&self, operand: Operand) -> Name {
        self.module.name_of(self.function, operand)
    }

    fn any(&self, value: Value, test: impl Fn(&Atom) -> bool) -> bool {
        self.memory.get(value).iter().any(test)
    }

    fn all(&self, value: Value, test: impl Fn(&Atom) -> bool) -> bool {
        self.memory.get(value).iter().all(test)
    }

    fn value_of(&mut self, kind: Kind) -> Value {
        self.memory.one(Atom::new(kind))
    }

    /// The one constant that the value is, and whether that is beyond doubt.
    fn constant(&self, value: Value) -> Option<(Constant, bool)> {
        match self.memory.get(value) {
            [only] => Some((only.constant()?, !only.marks.has(marks::UNSURE))),
            _ => None,
        }
    }

    /// The constant that the value is unless someone has replaced it, as with a field's.
    fn likely_constant(&self, value: Value) -> Option<Constant> {
        let atoms = self.memory.get(value);
        let mut constants =
            atoms.iter().filter_map(Atom::constant).filter(|&constant| constant != Constant::Null);
        let computed = atoms
            .iter()
            .any(|atom| matches!(atom.kind, Kind::Text(_) | Kind::Derived(_) | Kind::Source(_)));
        constants.next().filter(|_| !computed && constants.next().is_none())
    }

    fn likely_text(&self, value: Value) -> Option<&'static str> {
        match self.likely_constant(value)? {
            Constant::Text(text) => Some(text.as_str()),
            _ => None,
        }
    }

    fn integer(&self, value: Value) -> Option<i64> {
        match self.constant(value)? {
            (Constant::Integer(number), _) => Some(number),
            _ => None,
        }
    }

    /// A constant computed from `operands`, which is as sure as they are.
    fn folded(&mut self, constant: Constant, operands: &[Value]) -> Value {
        let unsure =
            operands.iter().any(|&operand| self.any(operand, |atom| atom.marks.has(marks::UNSURE)));
        self.memory.one(Atom::new(Kind::Constant(constant)).flagged(if unsure {
            marks::UNSURE
        } else {
            0
        }))
    }

    /// Reads facts, and so runs again when they change.
    fn facts(&mut self, subject: Subject) -> &'a [Fact] {
        let key = self.world.key(subject);
        if !self.reads.subjects.iter().rev().take(8).any(|&known| known == key) {
            self.reads.subjects.push(key);
        }
        self.world.facts.get(key)
    }

    fn summary(&mut self, func: Func) -> Option<&'a Summary> {
        if self.world.keys.is_some() {
            self.reads.summaries.push(func);
        }
        self.world.settled_summary(func)
    }

    fn add_hints(&mut self, facts: &[Fact], flags: u64, out: &mut Atoms) {
        for fact in facts {
            let trace = self.memory.traces.extend(Default::default(), fact.trace.as_ref(), None);
            let identity = if fact.trace.is_some() { digest(fact.kind) } else { 0 };
            out.add(Atom { kind: fact.kind, marks: fact.marks, identity, trace }.flagged(flags));
        }
    }
}
