//! Runs functions, callees first and in parallel, until summaries and facts settle.
//!
//! A batch reads only what earlier batches committed, and commits in a fixed order, so the result
//! does not depend on the number of threads.

mod flaws;
mod guess;

use std::borrow::Cow;

use rayon::prelude::*;
use sluice_ir::{FunctionId, FunctionKind, Program};

use crate::domain::long_digest;
use crate::domain::summary::Effect;
use crate::facts::{Facts, News, Publication, SubjectKey};
use crate::interpret::{self, Analysed, Found, Reads, World};
use crate::link::{Func, Link};
use crate::memo::{Earlier, Memo, RecordParts, Summarised};
use crate::model::Models;
use crate::{Options, Outcome};

/// Functions that still change after this many rounds are reported as cut short.
const MAX_ROUNDS: usize = 200;
/// With callees first, what is known of an argument goes down one call in each round. After this
/// many rounds, every second one takes callers first, and so carries it down a chain of any length.
const MAX_UPWARD_ROUNDS: usize = 24;
/// Rounds in a row that only spread facts. Callers wait meanwhile, so that they run again once
/// for many changes.
const MAX_FACT_ROUNDS: usize = 3;

/// After this many runs, a function no longer runs again for minor news; after twice as
/// many, only for major news; after three times as many, only for new input.
const MAX_HINTED_RUNS: u32 = 2;
/// After this many runs, a function runs again only for a callee's [plain](Effect::is_plain) effects.
/// In a large recursive group, the others would go round and round and add little.
const MAX_OPEN_RUNS: u32 = 4;
/// Set in the digest of a plain effect.
const PLAIN: u64 = 1;
/// Functions analysed between commits, which bounds the results held at once.
const MAX_BATCH: usize = 256;
/// Smaller batches are not worth waking other threads for.
const MIN_PARALLEL_BATCH: usize = 24;

/// Analyses a whole program on the current rayon pool.
pub fn analyse(program: &Program, models: &Models, options: Options) -> Outcome {
    schedule(program, models, options, None).0
}

/// Gives the same outcome as [`analyse`], and sooner if the program is much like a recorded one.
/// Also gives the record for next time, unless the old one will do.
pub fn analyse_again<'a>(
    program: &'a Program,
    models: &'a Models,
    options: Options,
    earlier: Earlier<'a>,
) -> (Outcome, Option<RecordParts<'a>>) {
    schedule(program, models, options, Some(earlier))
}

fn schedule<'a>(
    program: &'a Program,
    models: &'a Models,
    options: Options,
    earlier: Option<Earlier<'a>>,
) -> (Outcome, Option<RecordParts<'a>>) {
    let link = Link::new(program, models, earlier.is_some());
    let (memo, forecast) = earlier.map(|earlier| Memo::new(&link, earlier)).unzip();
    let count = link.function_count();
    let world = World {
        link,
        models,
        options,
        facts: Facts::new(forecast.unwrap_or_default()),
        summaries: (0..count).map(|_| None).collect(),
        keys: memo.as_ref().map(|memo| memo.keys.clone()),
    };
    let mut scheduler = Scheduler {
        tasks: (0..count).map(|_| Task::default()).collect(),
        world,
        memo,
        needs: vec![Need::Nothing; count],
        levels: Vec::new(),
        is_ordered: false,
        functions_begun: false,
    };
    scheduler.guess_dependencies();
    // Top-level code defines the names that functions use, so it settles first.
    scheduler.settle();
    scheduler.functions_begun = true;
    scheduler.settle();
    let runs = scheduler.tasks.iter_mut().map(|task| std::mem::take(&mut task.recorded));
    let record = scheduler
        .memo
        .as_ref()
        .and_then(|memo| memo.finish(runs.collect(), &scheduler.world.facts));
    (scheduler.outcome(), record)
}

/// One run of a function, executed or replayed, before it is committed.
pub struct Finished<'a> {
    pub summary: Summarised<'a>,
    /// A digest of each of the summary's effects.
    pub effects: Vec<u64>,
    /// How many there were, before the scheduler dropped those that it knew.
    pub effect_count: usize,
    pub published: Vec<Publication>,
    pub found: Vec<Found>,
    pub cut_short: bool,
    pub reads: Reads,
    /// Sorted.
    pub callees: Vec<Func>,
    /// The run as a record holds it.
    pub recorded: Option<Cow<'a, [u8]>>,
}

impl Finished<'_> {
    pub fn new(world: &World<'_>, analysed: Analysed, digest: impl Fn(Effect) -> u64) -> Self {
        let Analysed { summary, found, published, reads, callees, cut_short } = analysed;
        let publication = |(subject, facts)| Publication::new(subject, world.key(subject), facts);
        let digest =
            |effect: Effect| digest(effect) & !PLAIN | if effect.is_plain() { PLAIN } else { 0 };
        Self {
            effects: summary.effects().map(digest).collect(),
            effect_count: 0,
            summary: Summarised::new(summary),
            published: published.into_iter().map(publication).collect(),
            found,
            cut_short,
            reads,
            callees,
            recorded: None,
        }
    }
}

/// When a function has to run.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    #[default]
    Nothing,
    /// A callee's summary or a hint has changed.
    Eventually,
    /// It has never run, or has facts that may bring in a source or a sink.
    Soon,
}

#[derive(Default)]
struct Task<'a> {
    runs: u32,
    /// What is best run before it: its callees, and at first a guess at them.
    dependencies: Vec<Func>,
    /// Sorted.
    callees: Vec<Func>,
    callers: Vec<Func>,
    /// Sorted.
    subjects: Vec<SubjectKey>,
    level: u32,

    /// The digest of every effect that its summaries have had, sorted.
    effects: Vec<u64>,
    found: Vec<Found>,
    cut_short: bool,
    recorded: Vec<Cow<'a, [u8]>>,
}

struct Scheduler<'a> {
    world: World<'a>,
    memo: Option<Memo<'a>>,
    tasks: Vec<Task<'a>>,
    needs: Vec<Need>,
    /// Functions grouped so that callees come first, until a new call breaks that order.
    levels: Vec<Vec<Func>>,
    is_ordered: bool,
    functions_begun: bool,
}

impl<'a> Scheduler<'a> {
    fn guess_dependencies(&mut self) {
        let (link, options) = (&self.world.link, self.world.options);
        let named = guess::by_name(link);
        self.tasks.par_iter_mut().zip(&mut self.needs).enumerate().for_each(
            |(index, (task, need))| {
                let func = Func::new(index);
                if link.function(func).kind != FunctionKind::Class
                    && !link.function(func).is_on_demand
                    && (options.audit || !link.is_test(func))
                {
                    *need = Need::Soon;
                    task.dependencies = guess::dependencies(link, &named, func);
                }
            },
        );
    }

    fn settle(&mut self) {
        let mut fact_rounds = 0;
        for round in 0..MAX_ROUNDS {
            let need = (0..self.tasks.len())
                .map(|index| self.need(Func::new(index)))
                .max()
                .unwrap_or_default();
            if need == Need::Nothing {
                return;
            }
            fact_rounds = if need == Need::Soon && fact_rounds < MAX_FACT_ROUNDS {
                fact_rounds + 1
            } else {
                0
            };
            let least = if fact_rounds > 0 { Need::Soon } else { Need::Eventually };
            if !std::mem::replace(&mut self.is_ordered, true) {
                self.levels = self.order();
            }
            let is_downwards = round >= MAX_UPWARD_ROUNDS && round % 2 == 1;
            for step in 0..self.levels.len() {
                let level = if is_downwards { self.levels.len() - 1 - step } else { step };
                let due: Vec<Func> = self.levels[level]
                    .iter()
                    .copied()
                    .filter(|&func| self.need(func) >= least)
                    .collect();
                due.chunks(MAX_BATCH).for_each(|batch| self.run(batch));
            }
        }
    }

    fn need(&self, func: Func) -> Need {
        let need = self.needs[func.index()];
        let must_wait = need != Need::Nothing
            && !self.functions_begun
            && self.world.link.locate(func).1 != FunctionId::TOP_LEVEL;
        if must_wait { Need::Nothing } else { need }
    }

    /// Groups functions so that each comes after its dependencies, except where those form a cycle.
    fn order(&mut self) -> Vec<Vec<Func>> {
        let mut levels: Vec<Vec<Func>> = Vec::new();
        let mut entered = vec![false; self.tasks.len()];
        self.tasks.iter_mut().for_each(|task| task.level = 0);
        for start in (0..self.tasks.len()).map(Func::new) {
            let mut stack = Vec::new();
            if !std::mem::replace(&mut entered[start.index()], true) {
                stack.push((start, 0));
            }
            while let Some((func, next)) = stack.pop() {
                let dependencies = &self.tasks[func.index()].dependencies;
                if let Some(&dependency) = dependencies.get(next) {
                    stack.push((func, next + 1));
                    if !std::mem::replace(&mut entered[dependency.index()], true) {
                        stack.push((dependency, 0));
                    }
                    continue;
                }
                let below = dependencies
                    .iter()
                    .map(|dependency| self.tasks[dependency.index()].level)
                    .max()
                    .unwrap_or(0);
                self.tasks[func.index()].level = below + 1;
                levels.resize_with(levels.len().max(below as usize + 1), Vec::new);
                levels[below as usize].push(func);
            }
        }
        levels
    }

    fn run(&mut self, batch: &[Func]) {
        let analyse = |&func: &Func| {
            let task = &self.tasks[func.index()];
            let mut result = match &self.memo {
                Some(memo) => memo.run(&self.world, func, task.recorded.len()),
                None => {
                    Finished::new(&self.world, interpret::analyse(&self.world, func), long_digest)
                }
            };
            // What can be done here is done in parallel.
            result.reads.subjects.retain(|key| task.subjects.binary_search(key).is_err());
            result.effect_count = result.effects.len();
            result.effects.retain(|effect| task.effects.binary_search(effect).is_err());
            result.effects.sort_unstable();
            result.effects.dedup();
            result
        };
        let mut results: Vec<Finished<'a>> = if batch.len() < MIN_PARALLEL_BATCH {
            batch.iter().map(analyse).collect()
        } else {
            batch.par_iter().map(analyse).collect()
        };
        // Reads are recorded first, so that a write by the same batch is noticed.
        for (&func, result) in batch.iter().zip(&mut results) {
            self.record_reads(func, result);
        }
        for (&func, result) in batch.iter().zip(results) {
            self.record_writes(func, result);
        }
    }

    fn record_reads(&mut self, func: Func, result: &mut Finished<'a>) {
        let task = &mut self.tasks[func.index()];
        self.needs[func.index()] = Need::Nothing;
        task.runs += u32::from(self.functions_begun);
        result.reads.subjects.iter().for_each(|&key| self.world.facts.add_reader(key, func));
        add_sorted(&mut task.subjects, std::mem::take(&mut result.reads.subjects));
        if !self.functions_begun {
            task.dependencies.extend(&result.callees);
        } else {
            task.dependencies.clone_from(&result.callees);
        }
        let mut callees = std::mem::take(&mut result.callees);
        callees.retain(|callee| task.callees.binary_search(callee).is_err());
        add_sorted(&mut task.callees, callees.clone());
        for callee in callees {
            if self.world.link.function(callee).is_on_demand
                && self.tasks[callee.index()].callers.is_empty()
            {
                self.needs[callee.index()] = Need::Soon;
            }
            self.tasks[callee.index()].callers.push(func);
            self.is_ordered &= self.tasks[callee.index()].level < self.tasks[func.index()].level;
        }
    }

    fn record_writes(&mut self, func: Func, result: Finished<'a>) {
        for publication in result.published {
            let (readers, news) = self.world.facts.publish(func, publication);
            for reader in readers {
                let runs = self.tasks[reader.index()].runs;
                let need = match news {
                    News::Input => Need::Soon,
                    News::Major if runs < 3 * MAX_HINTED_RUNS => Need::Soon,
                    News::First if runs < 2 * MAX_HINTED_RUNS => Need::Eventually,
                    News::Minor if runs < MAX_HINTED_RUNS => Need::Eventually,
                    News::Major | News::First | News::Minor => Need::Nothing,
                };
                self.needs[reader.index()] = self.needs[reader.index()].max(need);
            }
        }
        let task = &mut self.tasks[func.index()];
        (task.found, task.cut_short) = (result.found, result.cut_short);
        task.recorded.extend(result.recorded);
        // Callers run again only for a new effect, so recursion settles and refinements cost nothing.
        // But a closure first runs before its owner has said what types it captures.
        let link = &self.world.link;
        let is_refined = task.runs == 2
            && result.effect_count < task.effects.len()
            && link.is_closure(func)
            && link.module(link.locate(func).0).semantics.static_types;
        let changed = !result.effects.is_empty() || is_refined;
        let is_plain = is_refined || result.effects.iter().any(|effect| effect & PLAIN != 0);
        add_sorted(&mut task.effects, result.effects);
        self.world.summaries[func.index()] = Some(result.summary);
        for index in 0..if changed { task.callers.len() } else { 0 } {
            let caller = self.tasks[func.index()].callers[index];
            if is_plain || self.tasks[caller.index()].runs < MAX_OPEN_RUNS {
                let need = &mut self.needs[caller.index()];
                *need = (*need).max(Need::Eventually);
            }
        }
    }

    fn outcome(self) -> Outcome {
        let link = &self.world.link;
        let unsettled = self
            .tasks
            .iter()
            .enumerate()
            .filter(|&(index, task)| task.cut_short || self.needs[index] != Need::Nothing);
        let cut_short = unsettled
            .map(|(index, _)| link.site(Func::new(index), link.function(Func::new(index)).span))
            .collect();
        let found = self.tasks.iter().flat_map(|task| &task.found);
        let callers: Vec<&[Func]> = self.tasks.iter().map(|task| &task.callers[..]).collect();
        let from_callers = crate::interface::found(&self.world, &callers, found.clone());
        let found = found.chain(&from_callers);
        let mut flaws = flaws::gather(link, found);
        crate::preludes::drop_covered(&self.world, &mut flaws);
        let routes = crate::access::check(link, self.world.models, &mut flaws);
        let mut calls = Vec::new();
        if self.world.options.lists_calls {
            for (index, task) in self.tasks.iter().enumerate() {
                let caller = link.locate(Func::new(index));
                calls.extend(task.callees.iter().map(|&callee| (caller, link.locate(callee))));
            }
        }
        Outcome { flaws, cut_short, routes, calls }
    }
}

/// Both are sorted, and they have nothing in common.
fn add_sorted<T: Ord>(known: &mut Vec<T>, new: Vec<T>) {
    if known.is_empty() {
        *known = new;
    } else if !new.is_empty() {
        known.extend(new);
        known.sort();
    }
}
