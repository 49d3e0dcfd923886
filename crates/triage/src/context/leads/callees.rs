//! The functions that make or check the values, and those that stand before a handler.

use sluice_ir::{Constant, Exit, Function, Op, Operand};

use super::{LEAST_SCORE, Lead, Pending, Search, Visit, Way};
use crate::context::Role;
use crate::context::slice::{Bearing, Interest, Store, result};
use crate::index::{Func, Link, is_scattered};

/// How many calls in one function are followed.
const MAX_CALLS: usize = 256;

/// What is left of a score for a callee that checks the values, makes them, or is given them.
const CHECK: f32 = 0.92;
const FEEDER: f32 = 0.88;
const USER: f32 = 0.68;
/// It decides whether the place is reached, on other grounds than the values.
const GATE: f32 = 0.4;
const BYSTANDER: f32 = 0.17;
/// Where it is called is not known.
const UNPLACED: f32 = 0.3;
/// For a function that only returns a field, as its name will have said.
const GETTER: f32 = 0.5;
/// It is declared with the handler, or for every handler.
const MIDDLEWARE: f32 = 0.75;
const GENERAL_MIDDLEWARE: f32 = 0.45;

impl Search<'_> {
    pub(super) fn offer_callees(&mut self, visit: &Visit) {
        let mut scored = Vec::new();
        for link in self.index.links.callees(visit.lead.func) {
            let (role, weight) = match link.at {
                Some(at) => self.weigh(visit, link, at.index()),
                None if is_scattered(self.index.code(link.from)) => continue,
                None => (Role::Callee, UNPLACED),
            };
            let worth = if is_getter(self.index.code(link.to)) { GETTER } else { 1.0 };
            scored.push((visit.lead.score * weight * worth * link.certainty, role, link));
        }
        scored.sort_by(|left, right| right.0.total_cmp(&left.0));
        // A generated function may call thousands.
        for (score, role, link) in scored.into_iter().take(MAX_CALLS) {
            let is_on_way = |it: &Lead<'_>| it.function == Some(link.to) && it.role <= Role::Caller;
            if score < LEAST_SCORE || self.leads.iter().any(is_on_way) {
                continue;
            }
            self.offer(Pending {
                func: link.to,
                role: if visit.lead.way == Way::Helper { visit.lead.role } else { role },
                way: Way::Helper,
                score,
                places: Vec::new(),
                interest: self.interest_in_helper(link.to),
            });
        }
    }

    fn weigh(&self, Visit { lead, slice }: &Visit, link: &Link, at: usize) -> (Role, f32) {
        let function = self.index.code(lead.func);
        let instruction = &function.instructions[at];
        let Bearing { feeds, precedes, gates, is_used, .. } = slice.bearings[at];
        let is_here = lead.places.iter().any(|it| it.contains(&(instruction.span.start as usize)));
        let is_declaration = !link.is_call || matches!(instruction.op, Op::Decorate { .. });
        if lead.role == Role::Caller && lead.way != Way::Helper {
            let is_statement = lead.way == Way::Statement;
            if (is_here && (is_declaration || is_statement))
                || (is_statement && self.decorates(lead, at))
            {
                return (Role::Validator, MIDDLEWARE);
            }
            // One with a path of its own is another route.
            if !link.is_call && has_text(&instruction.op) {
                return (Role::Callee, 0.0);
            }
            if !link.is_call && precedes && feeds > 0.0 {
                return (Role::Validator, GENERAL_MIDDLEWARE);
            }
        }
        if lead.way == Way::Statement {
            return (Role::Callee, if is_here { FEEDER } else { 0.0 });
        }
        let given = if precedes { slice.given(&instruction.op) } else { 0.0 };
        let checks = gates || (!is_used && self.may_refuse(link.to));
        let choices = [
            (Role::Callee, if is_scattered(function) { 0.0 } else { BYSTANDER }),
            (Role::Callee, if gates { GATE } else { 0.0 }),
            (Role::Callee, USER * given),
            (
                Role::Callee,
                FEEDER * feeds * if given > 0.0 || lead.way == Way::On { 1.0 } else { USER },
            ),
            (Role::Validator, if checks { CHECK * given.sqrt() } else { 0.0 }),
        ];
        let (role, weight) =
            choices.into_iter().fold(choices[0], |best, it| if it.1 >= best.1 { it } else { best });
        // What is called from everywhere, such as a logger, is seldom particular to these values.
        let popularity = (self.index.links.callers(link.to).len() as f32 / 8.0).max(1.0);
        (role, weight / popularity.powf(0.06))
    }

    /// Whether an instruction makes the decorator that the lead's statement applies.
    fn decorates(&self, lead: &Pending, at: usize) -> bool {
        let instructions = &self.index.code(lead.func).instructions;
        lead.interest.anchors.iter().any(|&anchor| {
            matches!(instructions[anchor].op, Op::Decorate { decorator, .. } if result(decorator) == Some(at))
        })
    }

    /// A function that tests something may throw, or call something that ends the request.
    fn may_refuse(&self, func: Func) -> bool {
        let blocks = &self.index.code(func).blocks;
        blocks.iter().any(|it| matches!(it.exit, Exit::Throw(_) | Exit::Branch { .. }))
    }

    /// What it is given, and what it returns.
    fn interest_in_helper(&self, func: Func) -> Interest {
        let function = self.index.code(func);
        let returned = function.blocks.iter().filter_map(|block| match block.exit {
            Exit::Return(value, _) => result(value),
            _ => None,
        });
        let stores = function.parameters.iter().map(|it| (Store::Variable(it.variable), 1.0));
        Interest { anchors: Vec::new(), values: returned.collect(), stores: stores.collect() }
    }
}

fn is_getter(function: &Function) -> bool {
    let only_reads = |op: &Op| {
        matches!(
            op,
            Op::Read(_) | Op::Field { .. } | Op::Typed { .. } | Op::Free(_) | Op::Import { .. }
        )
    };
    function.parameters.is_empty() && function.instructions.iter().all(|it| only_reads(&it.op))
}

/// As a route has its path.
fn has_text(op: &Op) -> bool {
    let mut found = false;
    op.each_operand(|it| found |= matches!(it, Operand::Constant(Constant::Text(_))));
    found
}
