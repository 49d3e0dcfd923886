//! Finds the code that may bear on a place, best first.
//!
//! Code that a value passes on its way to the place leads on to its callers, and to what assigns
//! the fields that it reads. Code that is called on that way leads only further down. Each step
//! multiplies the score by less than 1.

use std::ops::Range;

use rustc_hash::FxHashMap;
use sluice_ir::{Exit, FunctionKind, InstructionId, Name, Op, Operand};

use super::Role;
use super::slice::{Bearing, Slice, Store};
use crate::index::{Document, Func, Index, Link, Spot, is_scattered};

const MAX_LEADS: usize = 96;
const LEAST_SCORE: f32 = 0.08;
/// How many callers, assignments or places in one function are looked at.
const MAX_OF_A_KIND: usize = 16;

const TRACE_END: f32 = 0.96;
const TRACE_STEP: f32 = 0.9;
const OWNER: f32 = 0.9;
const CALLER: f32 = 0.85;
const CHECK: f32 = 0.8;
const FEEDER: f32 = 0.7;
const DEFINITION: f32 = 0.7;
const USER: f32 = 0.5;
const BYSTANDER: f32 = 0.2;
/// For what comes after the place, and so cannot have guarded it.
const LATER: f32 = 0.35;
const IN_TESTS: f32 = 0.15;

#[derive(Clone)]
pub struct Place<'a> {
    pub document: &'a Document,
    /// Missing in a file that is not analysed.
    pub function: Option<Func>,
    pub bytes: Range<usize>,
}

pub struct Lead<'a> {
    pub role: Role,
    pub score: f32,
    pub document: &'a Document,
    pub function: Option<Func>,
    /// What it is shown for; none if that is the whole function.
    pub places: Vec<Range<usize>>,
    /// Where the other instructions start that bear on those.
    pub marks: Vec<usize>,
}

/// A lead that has not been followed yet.
struct Pending {
    role: Role,
    score: f32,
    places: Vec<Range<usize>>,
    stores: Vec<Store>,
    /// Values pass through it on their way to the place.
    is_on_way: bool,
}

impl Pending {
    fn new(role: Role, score: f32, places: impl IntoIterator<Item = Range<usize>>) -> Self {
        let is_on_way = role <= Role::Caller;
        Self { role, score, places: places.into_iter().collect(), stores: Vec::new(), is_on_way }
    }
}

/// The first lead is the place itself.
pub fn gather<'a>(
    index: &'a Index,
    place: Place<'a>,
    traces: Vec<Vec<Place<'a>>>,
) -> Vec<Lead<'a>> {
    let mut search =
        Search { index, pending: Vec::new(), leads: Vec::new(), followed: FxHashMap::default() };
    search.start(place, Role::Enclosing, 1.0);
    for (number, trace) in traces.into_iter().enumerate() {
        let last = trace.len().saturating_sub(1);
        for (at, step) in trace.into_iter().enumerate() {
            let score = if at == 0 || at == last { TRACE_END } else { TRACE_STEP };
            search.start(step, Role::Trace, score * TRACE_STEP.powi(number as i32));
        }
    }
    while search.leads.len() < MAX_LEADS
        && let Some((func, pending)) = search.take_best()
    {
        search.follow(func, pending);
    }
    search.leads.sort_by(|left, right| right.score.total_cmp(&left.score));
    search.leads
}

struct Search<'a> {
    index: &'a Index,
    pending: Vec<(Func, Pending)>,
    leads: Vec<Lead<'a>>,
    /// The last lead in each function, and whether it was followed as being on the way.
    followed: FxHashMap<Func, (usize, bool)>,
}

impl<'a> Search<'a> {
    fn start(&mut self, Place { document, function, bytes }: Place<'a>, role: Role, score: f32) {
        match function {
            Some(func) => self.offer(func, Pending::new(role, score, [bytes])),
            None => {
                let places = vec![bytes];
                self.leads.push(Lead {
                    role,
                    score,
                    document,
                    function,
                    places,
                    marks: Vec::new(),
                });
            }
        }
    }

    fn offer(&mut self, func: Func, mut new: Pending) {
        // Top-level code is many things, and each is a lead of its own.
        let is_one = !is_scattered(self.index.code(func));
        if let Some(&(lead, was_on_way)) = self.followed.get(&func).filter(|_| is_one)
            && (was_on_way || !new.is_on_way)
        {
            let places = &mut self.leads[lead].places;
            new.places.retain(|it| !places.is_empty() && !places.contains(it));
            places.extend(new.places.into_iter().take(MAX_OF_A_KIND.saturating_sub(places.len())));
            return;
        }
        let is_known = |lead: &Lead<'_>| {
            lead.function == Some(func) && new.places.iter().all(|it| lead.places.contains(it))
        };
        if new.score < LEAST_SCORE || (!is_one && self.leads.iter().any(is_known)) {
            return;
        }
        let same = self
            .pending
            .iter_mut()
            .find(|(other, known)| *other == func && (is_one || known.places == new.places));
        let Some((_, known)) = same else { return self.pending.push((func, new)) };
        if new.score > known.score {
            std::mem::swap(known, &mut new);
        }
        if new.is_on_way && !known.is_on_way {
            (known.role, known.is_on_way) = (new.role, true);
        }
        new.places.retain(|it| !known.places.contains(it));
        known.places.append(&mut new.places);
        known.places.truncate(MAX_OF_A_KIND);
        known.stores.append(&mut new.stores);
    }

    fn take_best(&mut self) -> Option<(Func, Pending)> {
        let scores = self.pending.iter().map(|it| it.1.score).enumerate().rev();
        let (best, _) = scores.max_by(|left, right| left.1.total_cmp(&right.1))?;
        Some(self.pending.remove(best))
    }

    fn follow(&mut self, func: Func, pending: Pending) {
        let Ok(document) = self.index.document(self.index.path(func)) else { return };
        let whole = [self.index.bytes(func, document)];
        let places = if pending.places.is_empty() { &whole[..] } else { &pending.places };
        let slice = Slice::new(self.index, func, places, &pending.stores);
        let instructions = self.index.code(func).instructions.iter().zip(&slice.bearings);
        let marks = instructions
            .filter(|(_, bearing)| **bearing != Bearing::None && !pending.places.is_empty())
            .map(|(instruction, _)| instruction.span.start as usize);
        self.followed.insert(func, (self.leads.len(), pending.is_on_way));
        self.leads.push(Lead {
            role: pending.role,
            score: pending.score,
            document,
            function: Some(func),
            places: pending.places.clone(),
            marks: marks.collect(),
        });
        let from = From {
            func,
            pending: &pending,
            slice: &slice,
            end: places.iter().map(|it| it.end).max().unwrap_or(0),
        };
        self.offer_callees(&from);
        self.offer_globals(&from);
        self.offer_fields(&from);
        if pending.is_on_way {
            self.offer_owner(&from);
            self.offer_callers(&from);
        }
    }

    fn offer_owner(&mut self, &From { func, pending, slice, .. }: &From<'_>) {
        let function = self.index.code(func);
        let Some(owner) = function.parent.map(|it| self.index.functions.beside(func, it)) else {
            return;
        };
        if !is_scattered(self.index.code(owner)) {
            let role = if pending.role == Role::Enclosing { Role::Enclosing } else { Role::Caller };
            let start = function.span.start as usize;
            let lead = Pending::new(role, pending.score * OWNER, std::iter::once(start..start + 1));
            self.offer(owner, Pending { stores: slice.stores.iter().copied().collect(), ..lead });
        }
    }

    fn offer_callers(&mut self, &From { func, pending, .. }: &From<'_>) {
        let index = self.index;
        let weight = |links: &[Link]| {
            let best =
                links.iter().map(|link| link.certainty * self.openness(link)).fold(0.0, f32::max);
            best * if index.is_test(links[0].from) && !index.is_test(func) { IN_TESTS } else { 1.0 }
        };
        let callers = index.links.callers(func).chunk_by(|left, right| left.from == right.from);
        let mut callers: Vec<(f32, &[Link])> = callers
            .filter(|links| links[0].from != func)
            .map(|links| (weight(links), links))
            .collect();
        let crowd = callers.iter().map(|it| it.0).sum::<f32>().max(1.0).powf(0.2);
        let distance = |links: &[Link]| links[0].from.0.abs_diff(func.0);
        callers.sort_by(|a, b| b.0.total_cmp(&a.0).then(distance(a.1).cmp(&distance(b.1))));
        for (weight, links) in callers.into_iter().take(MAX_OF_A_KIND) {
            let places = links.iter().filter_map(|link| Some(self.call_place(link.from, link.at?)));
            let score = pending.score * CALLER * weight / crowd;
            self.offer(
                links[0].from,
                Pending::new(Role::Caller, score, places.take(MAX_OF_A_KIND)),
            );
        }
    }

    /// A call that gives only constants brings no input.
    fn openness(&self, link: &Link) -> f32 {
        let op = link.at.map(|at| &self.index.code(link.from).instructions[at.index()].op);
        match op {
            Some(Op::Call(_, arguments)) if link.is_call && !arguments.is_empty() => {
                let is_open = arguments.iter().any(|it| matches!(it.operand(), Operand::Result(_)));
                if is_open { 1.0 } else { 0.5 }
            }
            _ => 1.0,
        }
    }

    fn call_place(&self, func: Func, at: InstructionId) -> Range<usize> {
        let span = self.index.code(func).instructions[at.index()].span.range();
        span.start..span.end.max(span.start + 1)
    }

    fn offer_callees(&mut self, from: &From<'_>) {
        let (index, function) = (self.index, self.index.code(from.func));
        for link in index.links.callees(from.func) {
            let (role, weight) = match link.at {
                Some(at) => self.weigh_callee(from, link, at.index()),
                None if is_scattered(function) => continue,
                None => (Role::Callee, BYSTANDER * 2.0),
            };
            let role = if from.pending.role == Role::Validator { Role::Validator } else { role };
            let score = from.pending.score * weight * link.certainty;
            self.offer(link.to, Pending::new(role, score, []));
        }
    }

    fn weigh_callee(&self, from: &From<'_>, link: &Link, at: usize) -> (Role, f32) {
        let function = self.index.code(from.func);
        let instruction = &function.instructions[at];
        let may_refuse = || {
            let blocks = &self.index.code(link.to).blocks;
            blocks.len() > 1
                && (instruction.is_discarded
                    || blocks.iter().any(|it| matches!(it.exit, Exit::Throw(_))))
        };
        let is_here =
            from.pending.places.iter().any(|it| it.contains(&(instruction.span.start as usize)));
        let is_beside_handler = is_here
            && from.pending.role == Role::Caller
            && (!link.is_call || matches!(instruction.op, Op::Decorate { .. }));
        let checks =
            is_beside_handler || (link.is_call && (from.slice.is_tested[at] || may_refuse()));
        let (role, weight) = match (from.slice.bearings[at], checks) {
            (Bearing::None, _) if is_scattered(function) => (Role::Callee, 0.0),
            (Bearing::None, true) => (Role::Callee, BYSTANDER * 2.0),
            (Bearing::None, false) => (Role::Callee, BYSTANDER),
            (_, true) if from.pending.is_on_way => (Role::Validator, CHECK),
            (_, true) => (Role::Callee, FEEDER),
            (Bearing::Feeds, false) if from.pending.is_on_way => (Role::Callee, FEEDER),
            (_, false) => (Role::Callee, USER),
        };
        if instruction.span.start as usize >= from.end {
            (Role::Callee, weight * LATER)
        } else {
            (role, weight)
        }
    }

    /// Patterns, lists of what is allowed, and other data from outside the function.
    fn offer_globals(&mut self, from: &From<'_>) {
        let (index, home) = (self.index, self.index.functions.home(from.func));
        let (names, program, function) =
            (index.names(from.func), index.program(from.func), index.code(from.func));
        let mut met = Vec::new();
        for at in 0..function.instructions.len() {
            let weight = match from.slice.bearings[at] {
                Bearing::Feeds => DEFINITION,
                _ if from.slice.is_tested[at] && !is_scattered(function) => USER,
                _ => continue,
            };
            let operand = Operand::Result(InstructionId::new(at));
            let origin = names.origin(program, (home.module, home.function), operand);
            let Some(origin) = origin.filter(|it| met.len() < MAX_LEADS && !met.contains(it))
            else {
                continue;
            };
            met.push(origin);
            let spots = names.definitions(program, home.module, origin);
            let elsewhere = spots.iter().filter(|it| it.0 != (home.module, home.function));
            self.offer_writes(from, elsewhere.copied().collect(), weight);
        }
    }

    /// What sets the fields that feed the values: in the same file, or else in the few places
    /// that set any field of that name.
    fn offer_fields(&mut self, from: &From<'_>) {
        let (index, home) = (self.index, self.index.functions.home(from.func));
        let function = index.code(from.func);
        let mut met = Vec::<Name>::new();
        for (at, instruction) in function.instructions.iter().enumerate() {
            let name = match instruction.op {
                Op::Field { key: Operand::Constant(sluice_ir::Constant::Text(name)), .. }
                | Op::Free(name) => name,
                _ => continue,
            };
            let is_own = from.slice.stores.contains(&Store::Field(name));
            let weight = match (from.slice.bearings[at], is_own) {
                (Bearing::Feeds, true) => DEFINITION,
                (Bearing::Feeds, false) if from.pending.is_on_way => USER * DEFINITION,
                _ => continue,
            };
            if met.len() >= MAX_LEADS || met.contains(&name) {
                continue;
            }
            met.push(name);
            let all = index.names(from.func).field_writes(name);
            let is_near = |it: &&Spot| it.0.0 == home.module;
            let is_far_useful =
                all.len() <= MAX_OF_A_KIND / 2 && (!is_own || !all.iter().any(|it| is_near(&it)));
            let spots = all.iter().filter(|it| {
                (is_near(it) || is_far_useful) && it.0 != (home.module, home.function)
            });
            let weight = if from.pending.is_on_way { weight } else { weight * USER };
            self.offer_writes(from, spots.copied().collect(), weight);
        }
    }

    fn offer_writes(&mut self, from: &From<'_>, spots: Vec<Spot>, weight: f32) {
        let index = self.index;
        let score = from.pending.score * weight / (spots.len() as f32).powf(0.25);
        for (definition, at) in spots.into_iter().take(MAX_OF_A_KIND) {
            let func = index.functions.at(index.functions.home(from.func).program, definition);
            if index.is_test(func) && !index.is_test(from.func) {
                continue;
            }
            let lead = Pending::new(Role::Definition, score, [self.call_place(func, at)]);
            let is_on_way =
                from.pending.is_on_way && index.code(func).kind != FunctionKind::TopLevel;
            self.offer(func, Pending { is_on_way, ..lead });
        }
    }
}

/// The lead that is being followed.
struct From<'a> {
    func: Func,
    pending: &'a Pending,
    slice: &'a Slice,
    /// Where the last of its places ends.
    end: usize,
}
