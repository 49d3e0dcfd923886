//! What assigns the data that a function reads from outside itself: patterns, lists of what is
//! allowed, and fields.

use sluice_ir::{Constant, InstructionId, Op, Operand};

use super::{MAX_LEADS, MAX_OF_A_KIND, Pending, Search, Visit, Way};
use crate::context::Role;
use crate::context::slice::{Interest, Store};
use crate::index::{Func, Origin, Spot, is_scattered};

const GLOBAL: f32 = 0.95;
const OWN_FIELD: f32 = 0.85;
/// Of another object, which may be of any class.
const OTHER_FIELD: f32 = 0.5;
const OFF_THE_WAY: f32 = 0.7;

impl Search<'_> {
    pub(super) fn offer_globals(&mut self, visit: &Visit) {
        let (index, func) = (self.index, visit.lead.func);
        let home = index.functions.home(func);
        let (names, program, own) =
            (index.names(func), index.program(func), (home.module, home.function));
        let mut met = Vec::new();
        for (at, weight) in self.weights(visit) {
            let origin = names.origin(program, own, Operand::Result(InstructionId::new(at)));
            if let Some(origin) = origin.filter(|it| met.len() < MAX_LEADS && !met.contains(it)) {
                met.push(origin);
                let mut spots = names.definitions(program, home.module, origin);
                spots.retain(|it| it.0 != own || visit.lead.way == Way::Statement);
                self.offer_writes(visit, &spots, GLOBAL * weight, visit.lead.way == Way::On);
            }
        }
    }

    /// Those in the same file, or else the few anywhere that set a field of that name.
    pub(super) fn offer_fields(&mut self, visit: &Visit) {
        let (index, func) = (self.index, visit.lead.func);
        let home = index.functions.home(func);
        let is_imported = |object| {
            let origin =
                index.names(func).origin(index.program(func), (home.module, home.function), object);
            matches!(origin, Some(Origin::Import(..)))
        };
        let mut met = Vec::new();
        for (at, weight) in self.weights(visit) {
            let name = match index.code(func).instructions[at].op {
                Op::Field { object, key: Operand::Constant(Constant::Text(name)) }
                    if !is_imported(object) =>
                {
                    name
                }
                Op::Free(name) if index.module(func).semantics.implicit_members => name,
                _ => continue,
            };
            if met.len() >= MAX_LEADS || met.contains(&name) {
                continue;
            }
            met.push(name);
            let is_own = visit.slice.stores.contains_key(&Store::Field(name));
            let all = index.names(func).field_writes(name);
            let is_near = |it: &Spot| it.0.0 == home.module;
            let is_far_wanted =
                all.len() <= MAX_OF_A_KIND / 2 && !(is_own && all.iter().any(is_near));
            let spots = all.iter().copied().filter(|it| is_near(it) || is_far_wanted);
            let spots = Vec::from_iter(spots.filter(|it| it.0 != (home.module, home.function)));
            let weight = weight * if is_own { OWN_FIELD } else { OTHER_FIELD };
            // An object's state is on the way too if another of its methods reads it for the place.
            let is_way = visit.lead.way == Way::On
                || (is_own && self.leads[0].document.path == *index.path(func));
            self.offer_writes(
                visit,
                &spots,
                weight * if is_way { 1.0 } else { OFF_THE_WAY },
                is_way,
            );
        }
    }

    /// The instructions that feed the values or take part in a test of them, the weightiest first.
    fn weights(&self, Visit { lead, slice }: &Visit) -> Vec<(usize, f32)> {
        let instructions = &self.index.code(lead.func).instructions;
        let mut weights = Vec::from_iter(slice.bearings.iter().map(|it| it.feeds));
        for (at, bearing) in slice.bearings.iter().enumerate().filter(|it| it.1.gates) {
            instructions[at].op.each_input(|input| {
                if let Operand::Result(id) = input {
                    weights[id.index()] = weights[id.index()].max(bearing.uses);
                }
            });
        }
        let is_wanted = |&(at, weight): &(usize, f32)| {
            let is_here = || {
                lead.places.iter().any(|it| it.contains(&(instructions[at].span.start as usize)))
            };
            weight > 0.0 && (lead.way != Way::Statement || is_here())
        };
        let mut weights = Vec::from_iter(weights.into_iter().enumerate().filter(is_wanted));
        weights.sort_by(|left, right| right.1.total_cmp(&left.1));
        weights
    }

    fn offer_writes(
        &mut self,
        Visit { lead, .. }: &Visit,
        spots: &[Spot],
        weight: f32,
        is_way: bool,
    ) {
        let index = self.index;
        let score = lead.score * weight / (spots.len() as f32).powf(0.25);
        for &(definition, at) in spots.iter().take(MAX_OF_A_KIND) {
            let func = index.functions.at(index.functions.home(lead.func).program, definition);
            if index.is_test(func) && !index.is_test(lead.func) {
                continue;
            }
            let is_way = is_way && !is_scattered(index.code(func));
            let (anchors, values) = (vec![at.index()], vec![at.index()]);
            self.offer(Pending {
                func,
                role: Role::Definition,
                way: if is_way { Way::On } else { Way::Statement },
                score,
                places: vec![self.statement(func, at.index())],
                interest: Interest { anchors, values, ..Interest::default() },
            });
        }
    }

    /// An assignment together with its value, which may take many lines.
    fn statement(&self, func: Func, at: usize) -> std::ops::Range<usize> {
        let mut bytes = self.place(func, at);
        self.index.code(func).instructions[at].op.each_operand(|value| {
            if let Operand::Result(id) = value {
                bytes.end = bytes.end.max(self.place(func, id.index()).end);
            }
        });
        bytes
    }
}
