//! Calls that only prepare another use of a value, as testing for a file does before it is read.

use rustc_hash::FxHashSet;
use sluice_ir::{InstructionId, Op, Operand};

use crate::interpret::World;
use crate::{Flaw, Flow};

/// Leaves out a prelude if, in its file, each of its sources reaches the main use or an earlier
/// prelude. One change mends them all.
pub fn drop_covered(world: &World<'_>, flaws: &mut Vec<Flaw>) {
    let key = |flaw: &Flaw, flow: &Flow| (flaw.rule, flaw.site.module, flow.steps[0].site);
    let preludes: Vec<bool> = flaws.iter().map(|flaw| is_prelude(world, flaw)).collect();
    let mut covered: FxHashSet<_> = (flaws.iter().zip(&preludes))
        .filter(|(_, is_prelude)| !**is_prelude)
        .flat_map(|(flaw, _)| flaw.flows.iter().map(|flow| (key(flaw, flow), flow.certainty as u8)))
        .collect();
    let mut preludes = preludes.into_iter();
    flaws.retain(|flaw| {
        let mut is_new = |flow: &Flow| covered.insert((key(flaw, flow), flow.certainty as u8));
        preludes.next() != Some(true) || flaw.flows.iter().filter(|flow| is_new(flow)).count() > 0
    });
}

fn is_prelude(world: &World<'_>, flaw: &Flaw) -> bool {
    let Some(names) = &world.models.rule(flaw.rule).prelude_names else { return false };
    let module = world.link.module(flaw.site.module);
    let function = module.function(flaw.site.function);
    let call = (function.instructions.iter())
        .rposition(|each| each.span == flaw.site.span && matches!(each.op, Op::Call(..)));
    let name = |call| module.name_of(function, Operand::Result(InstructionId::new(call)));
    !flaw.flows.is_empty() && call.is_some_and(|call| names.finds(&name(call)))
}
