//! Where a function's values come from: the function around it, and those that call it.

use sluice_ir::{Argument, Callee, Op, ParameterKind};

use super::{MAX_OF_A_KIND, Pending, Search, Visit, Way};
use crate::context::Role;
use crate::context::slice::{Interest, Store, result};
use crate::index::{Link, is_scattered};

const OWNER: f32 = 0.92;
const CALLER: f32 = 0.9;
/// For a call that gives only constants for the parameters that matter, or where none does.
const CLOSED: f32 = 0.5;
const IN_TESTS: f32 = 0.15;
/// A parameter matters if it weighs this share of the one that weighs most.
const PARAMETER_SHARE: f32 = 0.8;

impl Search<'_> {
    pub(super) fn offer_owner(&mut self, Visit { lead, slice }: &Visit) {
        let function = self.index.code(lead.func);
        let owner = function.parent.map(|it| self.index.functions.beside(lead.func, it));
        let Some(func) = owner.filter(|&it| !is_scattered(self.index.code(it))) else { return };
        let role = if lead.role == Role::Enclosing { Role::Enclosing } else { Role::Caller };
        let start = function.span.start as usize;
        let anchors = Vec::from_iter(self.last_before(func, start));
        let interest = Interest { anchors, stores: slice.stores.clone(), values: Vec::new() };
        let (score, places) = (lead.score * OWNER, Vec::from_iter(Some(start..start + 1)));
        self.offer(Pending { func, role, way: Way::On, score, places, interest });
    }

    pub(super) fn offer_callers(&mut self, visit: &Visit) {
        let (index, callee) = (self.index, visit.lead.func);
        let wanted = self.parameters_that_matter(visit);
        let weigh = |link: &Link| {
            let is_closed =
                link.is_call && link.at.is_some() && self.given(link, &wanted).is_empty();
            let is_test = index.is_test(link.from) && !index.is_test(callee);
            link.certainty
                * if is_test {
                    IN_TESTS
                } else if is_closed {
                    CLOSED
                } else {
                    1.0
                }
        };
        let links = index.links.callers(callee).iter().filter(|link| link.from != callee);
        let mut links: Vec<(f32, &Link)> = links.map(|link| (weigh(link), link)).collect();
        links.sort_by(|(left, one), (right, other)| {
            let distance = |link: &Link| link.from.0.abs_diff(callee.0);
            right.total_cmp(left).then(distance(one).cmp(&distance(other)))
        });
        links.truncate(2 * MAX_OF_A_KIND);
        // Of many callers a few tell enough, and leave room to follow those few further.
        let (mut crowd, mut last) = (0.0f32, None);
        for (weight, link) in links {
            crowd += f32::from(last.replace(link.from) != Some(link.from));
            let is_top = is_scattered(index.code(link.from));
            let anchors = Vec::from_iter(link.at.map(|at| at.index()));
            if is_top && anchors.is_empty() {
                continue;
            }
            self.offer(Pending {
                func: link.from,
                role: Role::Caller,
                way: if is_top && !link.is_call { Way::Statement } else { Way::On },
                score: visit.lead.score * CALLER * weight / crowd.powf(0.25),
                places: anchors.iter().map(|&at| self.place(link.from, at)).collect(),
                interest: Interest {
                    values: self.given(link, &wanted),
                    anchors,
                    ..Interest::default()
                },
            });
        }
    }

    fn parameters_that_matter(&self, Visit { lead, slice }: &Visit) -> Wanted {
        let weight =
            |variable| slice.stores.get(&Store::Variable(variable)).copied().unwrap_or(0.0);
        let weights = Vec::from_iter(
            self.index.code(lead.func).parameters.iter().map(|it| weight(it.variable)),
        );
        let most = weights.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        Wanted {
            parameters: weights.iter().map(|&it| it >= most * PARAMETER_SHARE).collect(),
            receiver: slice.stores.keys().any(|it| matches!(it, Store::Field(_)))
                && most < PARAMETER_SHARE,
        }
    }

    /// The instructions that give a link's target what matters to it.
    fn given(&self, link: &Link, wanted: &Wanted) -> Vec<usize> {
        let Some(at) = link.at.map(|at| at.index()) else { return Vec::new() };
        let Op::Call(callee, arguments) = &self.index.code(link.from).instructions[at].op else {
            return vec![at];
        };
        if !link.is_call {
            return vec![at];
        }
        let (module, parameters) =
            (self.index.module(link.to), &self.index.code(link.to).parameters);
        let is_plain = arguments.len() <= parameters.len()
            && parameters.iter().take(arguments.len()).all(|it| it.kind != ParameterKind::Rest);
        let matters = |(position, argument): &(usize, &Argument)| match **argument {
            Argument::Positional(_) if is_plain => wanted.parameters[*position],
            Argument::Keyword(name, _) => {
                let named =
                    parameters.iter().position(|it| module.variable(it.variable).name == name);
                named.is_none_or(|at| wanted.parameters[at])
            }
            _ => true,
        };
        let receiver = match *callee {
            Callee::Method { receiver, .. } if wanted.receiver => Some(receiver),
            _ => None,
        };
        let operands = arguments.iter().enumerate().filter(matters).map(|it| it.1.operand());
        operands.chain(receiver).filter_map(result).collect()
    }
}

/// Which of a function's inputs matter.
struct Wanted {
    parameters: Vec<bool>,
    receiver: bool,
}
