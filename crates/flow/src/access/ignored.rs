//! Checks that are made and then have no effect.

use sluice_ir::{Exit, Op, Operand};

use super::code::{At, Expr};
use super::conduct::{Deed, Study};
use super::model::{Meaning, Role};
use super::origins::CALLER;
use super::resolve::Thing;
use super::routes::Route;
use super::survey::Survey;
use super::{Fault, Weakness};
use crate::link::Func;

fn fault(study: &Study<'_>, at: At, detail: String) -> Fault {
    let site = study.code.site(at);
    Fault { weakness: Weakness::Ignored, site, steps: Vec::new(), detail, is_likely: true }
}

pub fn ignored_checks(study: &Study<'_>, survey: &Survey, routes: &[Route]) -> Vec<Fault> {
    let code = study.code;
    let mut faults = Vec::new();
    let mut acting: Vec<Func> = routes.iter().map(|route| route.handler).collect();
    acting.extend(routes.iter().flat_map(|route| &route.pieces).flat_map(|it| code.bodies(it)));
    for &(at, name) in &survey.dropped {
        if gives_only_a_verdict(study, at) {
            faults.push(fault(
                study,
                at,
                format!("`{name}` only answers, and nothing tests its answer"),
            ));
        }
    }
    let refusals =
        survey.calls.iter().filter(|at| code.words.does(code.name(at.expr()), Role::Refuse));
    acting.extend(refusals.map(|at| at.func));
    acting.sort_unstable();
    acting.dedup();
    for at in acting.into_iter().flat_map(|func| study.conduct(func).fall_throughs.clone()) {
        faults.push(fault(study, at, "the refusal is sent, and the code goes on".to_owned()));
    }
    faults.extend(routes.iter().filter_map(|route| misplaced_decorator(study, route)));
    faults
}

fn gives_only_a_verdict(study: &Study<'_>, at: At) -> bool {
    let code = study.code;
    let Some(call) = code.call(at.expr()) else { return false };
    let targets = code.targets(&call);
    if targets.is_empty() {
        let has_callback = call.values().any(|value| {
            !code.functions(value).is_empty()
                || code.words.means(Meaning::Pass, &format!("{}()", code.spelling(value)))
        });
        // A password is compared with a stand-in only to spend the same time as a real one would.
        let spelling = code.spelling(at.expr());
        let is_made_up = |value| {
            code.text(value).is_some()
                || code.words.means(Meaning::OtherCheck, &code.spelling(value))
        };
        let is_decoy = code.words.means(Meaning::Proof, &spelling) && call.values().any(is_made_up);
        return !has_callback && !is_decoy && code.words.means(Meaning::Verdict, &spelling);
    }
    targets.iter().all(|&target| {
        let (conduct, function) = (study.conduct(target), code.function(target));
        let acts = [Deed::Stops, Deed::Changes, Deed::Passes].into_iter().any(|deed| conduct.deeds.within(deed, 2));
        let answers = function.blocks.iter().any(|it| matches!(it.exit, Exit::Return(value, _) if value != Operand::NULL && value != Operand::Unknown));
        let stores = code.instructions(target).any(|it| matches!(it.1, Op::SetField { .. }));
        let is_about_caller = conduct.result.has_directly(CALLER) || conduct.checks();
        answers && !acts && !stores && is_about_caller && !code.is_class(target)
    })
}

/// A route's decorator registers the function as it is then, without the decorators above it.
fn misplaced_decorator(study: &Study<'_>, route: &Route) -> Option<Fault> {
    let code = study.code;
    let decorators = code.decorators(route.handler);
    let registers = |&it: &Expr| {
        code.words.does(code.name(it), Role::Mapping)
            && code
                .holder(it)
                .is_some_and(|holder| matches!(code.things(holder).first(), Some(Thing::Made(_))))
    };
    let outermost =
        decorators.iter().rposition(registers).filter(|_| !code.is_class(route.handler))?;
    decorators[outermost + 1..].iter().find_map(|&decorator| {
        let check = study.check(code.chain([decorator]).pieces.first()?)?;
        let detail = format!(
            "`{}` stands above the route's decorator, which registers the function without it",
            check.name
        );
        Some(fault(study, decorator.at()?, detail))
    })
}
