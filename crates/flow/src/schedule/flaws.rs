//! From what single runs found to the program's flaws.

use rustc_hash::FxHashMap;
use sluice_ir::Span;

use crate::interpret::{Found, Reached};
use crate::link::Link;
use crate::model::SourceKind;
use crate::written::WrittenPatterns;
use crate::{Certainty, Flaw, Flow, Site, Step, StepKind};

/// One flaw for each place and rule, with the shortest trace from each source.
pub fn gather<'a>(link: &Link<'_>, found: impl Iterator<Item = &'a Found>) -> Vec<Flaw> {
    let written = WrittenPatterns::new(link);
    let search = |found: &Found| found.reached.as_ref()?.search;
    let site =
        |found: &Found| search(found).map_or(found.site, |it| written.place(it.source, found.site));
    let mut found: Vec<(Site, &Found, Option<Flow>)> =
        found.map(|found| (site(found), found, flow(found))).collect();
    let source = |flow: &Option<Flow>| {
        flow.as_ref().map(|flow| (flow.steps[0].site, flow.source, flow.literal))
    };
    found.sort_by_key(|(site, found, flow)| {
        (*site, found.rule, source(flow), found.reached.as_ref().map(Reached::rank))
    });
    found.dedup_by_key(|(site, found, flow)| (*site, found.rule, source(flow)));
    let mut flaws: Vec<Flaw> = Vec::new();
    for (site, found, flow) in found {
        match flaws.last_mut().filter(|flaw| (flaw.site, flaw.rule) == (site, found.rule)) {
            Some(flaw) => flaw.flows.extend(flow),
            None => {
                let detail = search(found).and_then(|it| Some(it.slowest_text()?.to_string()));
                let (rule, is_flagged) = (found.rule, flow.is_none());
                flaws.push(Flaw { rule, site, detail, is_flagged, flows: Vec::from_iter(flow) })
            }
        }
    }
    drop_supposed_input(&mut flaws);
    flaws
}

/// A pattern is supposed to get input only while none is seen to reach it. One that is written
/// where it is matched is seen at the call around it.
fn drop_supposed_input(flaws: &mut Vec<Flaw>) {
    let is_seen = |flow: &Flow| flow.steps.iter().any(|step| step.site != flow.steps[0].site);
    let mut reached = FxHashMap::<_, Vec<Span>>::default();
    for Flaw { site, detail, flows, .. } in flaws.iter().filter(|flaw| flaw.detail.is_some()) {
        if flows.iter().any(|flow| is_seen(flow) && flow.certainty != Certainty::Guessed) {
            let key = (site.module, site.function, detail.clone());
            reached.entry(key).or_default().push(site.span);
        }
    }
    flaws.retain_mut(|Flaw { site, detail, flows, .. }| {
        let spans = reached.get(&(site.module, site.function, detail.clone()));
        if !spans.is_some_and(|spans| spans.iter().any(|span| span.contains(site.span))) {
            return true;
        }
        flows.retain(|flow| is_seen(flow) || flow.source != SourceKind::Library);
        !flows.is_empty()
    });
}

fn flow(found: &Found) -> Option<Flow> {
    let reached = found.reached.as_ref()?;
    let mut steps = reached.trace.steps();
    steps.dedup_by_key(|step| step.site);
    if steps.len() > 1 && steps.last().is_some_and(|last| last.site == reached.sink) {
        steps.pop();
    }
    steps.push(Step { kind: StepKind::Sink, site: reached.sink });
    let &Reached { source, literal, built, certainty, .. } = reached;
    Some(Flow { source, literal, built, is_route: false, certainty, steps })
}
