//! Calls that only prepare another use of a value, as testing for a file does before it is read.

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{FunctionId, InstructionId, ModuleId, Op, Operand, Span};

use crate::interpret::World;
use crate::{Flaw, Flow, Site, Step, StepKind};

/// The most preludes that one trace shows.
const MAX_SHOWN: usize = 3;

/// The last call at each span of each function that has a flaw.
type Calls = FxHashMap<(ModuleId, FunctionId), FxHashMap<Span, usize>>;

/// Leaves out a prelude if, in its file, each of its sources reaches the main use or an earlier
/// prelude. One change mends them all, so it becomes a step on the way to that use.
pub fn drop_covered(world: &World<'_>, flaws: &mut Vec<Flaw>) {
    let key = |flaw: &Flaw, flow: &Flow| {
        (flaw.rule, flaw.site.module, flow.steps[0].site, flow.certainty as u8)
    };
    let mut calls = Calls::default();
    let preludes: Vec<bool> = flaws.iter().map(|it| is_prelude(world, it, &mut calls)).collect();
    let mut covered: FxHashSet<_> = (flaws.iter().zip(&preludes))
        .filter(|(_, is_prelude)| !**is_prelude)
        .flat_map(|(flaw, _)| flaw.flows.iter().map(|flow| key(flaw, flow)))
        .collect();
    let mut dropped = FxHashMap::<_, Vec<Site>>::default();
    let mut preludes = preludes.into_iter();
    flaws.retain(|flaw| {
        let mut is_new = |flow: &Flow| covered.insert(key(flaw, flow));
        let is_kept =
            preludes.next() != Some(true) || flaw.flows.iter().filter(|it| is_new(it)).count() > 0;
        for flow in flaw.flows.iter().filter(|_| !is_kept) {
            dropped.entry(key(flaw, flow)).or_default().push(flaw.site);
        }
        is_kept
    });
    for flaw in flaws.iter_mut().filter(|_| !dropped.is_empty()) {
        let keys: Vec<_> = flaw.flows.iter().map(|flow| key(flaw, flow)).collect();
        for (flow, key) in flaw.flows.iter_mut().zip(keys) {
            let sites = dropped.get(&key).into_iter().flatten();
            sites.take(MAX_SHOWN).for_each(|&site| show_on_the_way(flow, site));
        }
    }
}

/// Adds a prelude before the first later step in its function, or in a closure of it.
fn show_on_the_way(flow: &mut Flow, site: Site) {
    let is_later =
        |step: &Step| step.site.module == site.module && step.site.span.start > site.span.start;
    let has_begun =
        |step: &Step| step.site.function == site.function && step.site.module == site.module;
    let begin = flow.steps.iter().position(has_begun).map(|at| at.max(1));
    let later =
        begin.and_then(|begin| Some(begin + flow.steps[begin..].iter().position(is_later)?));
    if let Some(at) = later.filter(|_| flow.steps.iter().all(|step| step.site != site)) {
        flow.steps.insert(at, Step { kind: StepKind::Used, site });
    }
}

fn is_prelude(world: &World<'_>, flaw: &Flaw, calls: &mut Calls) -> bool {
    let Some(names) = &world.models.rule(flaw.rule).prelude_names else { return false };
    let module = world.link.module(flaw.site.module);
    let function = module.function(flaw.site.function);
    let calls = calls.entry((flaw.site.module, flaw.site.function)).or_insert_with(|| {
        let code = function.instructions.iter().enumerate();
        code.filter(|(_, each)| matches!(each.op, Op::Call(..)))
            .map(|(at, it)| (it.span, at))
            .collect()
    });
    let call = calls.get(&flaw.site.span).copied();
    let name = |call| module.name_of(function, Operand::Result(InstructionId::new(call)));
    !flaw.flows.is_empty() && call.is_some_and(|call| names.finds(&name(call)))
}
