//! Routes that lack the check which the routes beside them have.

use rustc_hash::FxHashMap;
use sluice_ir::{ModuleId, Name};

use super::chain::{Check, Place};
use super::conduct::{Deed, Study};
use super::endpoint::Endpoint;
use super::routers::Router;
use super::{Fault, Weakness};
use crate::link::Func;

/// Siblings that a route is compared with.
const MAX_SIBLINGS: usize = 200;

/// The ways in which routes belong together, closest first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Family<'a> {
    Class(Func),
    /// Declared in one file, under one start of a path.
    Resource(ModuleId, Router, &'a str),
    /// Handled in one file.
    File(ModuleId),
    /// Declared in one file.
    Table(ModuleId),
    Application,
}

fn families<'a>(endpoint: &'a Endpoint<'_>) -> impl Iterator<Item = Family<'a>> {
    let route = endpoint.route;
    let ends = route.path.rmatch_indices('/').map(|it| it.0).filter(|&end| end > 0);
    let starts = std::iter::once(route.path.len()).chain(ends).map(|end| &route.path[..end]);
    let resources = starts.map(|start| Family::Resource(route.site.module, route.router, start));
    let own = route.class.map(Family::Class).into_iter().chain([Family::File(endpoint.module)]);
    own.chain(resources).chain([Family::Table(route.site.module), Family::Application])
}

pub fn unchecked_routes(study: &Study<'_>, endpoints: &[Endpoint<'_>]) -> Vec<Fault> {
    let mut members = FxHashMap::<Family<'_>, Vec<&Endpoint<'_>>>::default();
    for endpoint in endpoints.iter().filter(|it| !it.is_public) {
        families(endpoint).for_each(|family| members.entry(family).or_default().push(endpoint));
    }
    let judge = |endpoint: &Endpoint<'_>| {
        // A route that changes things is compared with its like, since reading is often open to all.
        let is_like = |other: &&&Endpoint<'_>| {
            other.route.handler != endpoint.route.handler && (other.changes || !endpoint.changes)
        };
        let (family, siblings) = families(endpoint).find_map(|family| {
            let all = members.get(&family)?.iter().take(MAX_SIBLINGS);
            let mut siblings: Vec<&Endpoint<'_>> = all.clone().filter(is_like).copied().collect();
            // Where even reading is checked, so is changing.
            if endpoint.changes {
                siblings.extend(all.filter(|it| {
                    !it.changes
                        && !it.checks.is_empty()
                        && it.route.handler != endpoint.route.handler
                }));
            }
            (siblings.len() >= 2).then_some((family, siblings))
        })?;
        let is_close = !matches!(family, Family::Table(_) | Family::Application);
        let (weakness, detail, is_likely) = if endpoint.checks.is_empty() {
            without_any(endpoint, &siblings, is_close)?
        } else {
            without_privilege(endpoint, &siblings, is_close)?
        };
        let steps = endpoint.steps(study);
        Some(Fault { weakness, site: endpoint.site(study), steps, detail, is_likely })
    };
    endpoints.iter().filter(|it| !it.is_public).filter_map(judge).collect()
}

/// The check that most of the siblings have and the route lacks, and how many have it.
fn commonest(
    endpoint: &Endpoint<'_>,
    siblings: &[&Endpoint<'_>],
    privilege: bool,
) -> Option<(Name, usize)> {
    let mut counts = FxHashMap::<Name, usize>::default();
    let checks = siblings.iter().flat_map(|it| &it.checks);
    for check in checks.filter(|it| !endpoint.has(it.name) && (it.is_about_privilege || !privilege))
    {
        *counts.entry(check.name).or_default() += 1;
    }
    counts.into_iter().max_by_key(|&(name, count)| (count, name.as_str()))
}

fn describe(endpoint: &Endpoint<'_>, lacks: &str, check: (Name, usize), siblings: usize) -> String {
    let (title, (name, count)) = (endpoint.title(), check);
    let check =
        if name.is_empty() { "check the caller".to_owned() } else { format!("have `{name}`") };
    format!("{title} {lacks}, though {count} of the {siblings} routes beside it {check}")
}

/// The percentage of the siblings that have such a check.
fn share(siblings: &[&Endpoint<'_>], wanted: impl Fn(&Check) -> bool) -> usize {
    100 * siblings.iter().filter(|it| it.checks.iter().any(&wanted)).count() / siblings.len()
}

/// A check that each sibling was given by itself is easy to forget. A route outside a guarded
/// router or class was more often put there on purpose.
fn is_repeated(check: &Check) -> bool {
    check.place >= Place::Inline
}

fn without_any(
    endpoint: &Endpoint<'_>,
    siblings: &[&Endpoint<'_>],
    is_close: bool,
) -> Option<(Weakness, String, bool)> {
    let common = commonest(endpoint, siblings, false)?;
    let (any, repeated) = (share(siblings, |_| true), share(siblings, is_repeated));
    let writes = endpoint.deeds.has(Deed::Changes);
    let reads = endpoint.deeds.has(Deed::Reads);
    let expects_caller =
        endpoint.deeds.within(Deed::KnowsCaller, 0) && !endpoint.deeds.within(Deed::Branches, 0);
    let has_reading_sibling = siblings.iter().any(|it| !it.changes);
    let is_likely = (endpoint.is_for_admins && any >= 75)
        || match (endpoint.changes, is_close) {
            (true, true) => {
                (any == 100 && repeated >= 50)
                    || (any >= 80 && repeated >= 50 && (writes || expects_caller))
            }
            (true, false) => repeated >= 90 && writes,
            (false, true) => {
                has_reading_sibling
                    && repeated == 100
                    && (expects_caller
                        || (reads && endpoint.is_sensitive)
                        || endpoint.uses_by_id().next().is_some())
            }
            (false, false) => false,
        };
    let is_likely =
        is_likely && common.1 >= 2 && (endpoint.is_for_admins || 2 * common.1 > siblings.len());
    // Only where accounts are an administrator's business is it a flaw to let anyone add one.
    let may_sign_up = endpoint.adds_account
        && !endpoint.is_for_admins
        && share(siblings, |it| it.is_about_privilege) < 50;
    let is_likely = is_likely && !may_sign_up;
    let matters = endpoint.changes || endpoint.is_sensitive || reads || expects_caller;
    let detail = describe(endpoint, "checks no one", common, siblings.len());
    (is_likely || (any >= 50 && matters) || any >= 90).then_some((
        Weakness::Authentication,
        detail,
        is_likely,
    ))
}

fn without_privilege(
    endpoint: &Endpoint<'_>,
    siblings: &[&Endpoint<'_>],
    is_close: bool,
) -> Option<(Weakness, String, bool)> {
    let (name, count) = commonest(endpoint, siblings, true)?;
    let holders = || siblings.iter().filter(|it| it.has(name));
    // A check of its own that the others lack may be there in place of theirs.
    let is_shared = |own: Name| 2 * holders().filter(|it| it.has(own)).count() > count;
    let has_substitute =
        endpoint.checks.iter().any(|it| it.is_about_privilege && !is_shared(it.name));
    if has_substitute || endpoint.relates_caller || count < 2 {
        return None;
    }
    let is_stricter = |it: &Check| it.is_about_privilege && !endpoint.has(it.name);
    let stricter = share(siblings, is_stricter);
    let declared = share(siblings, |it| is_stricter(it) && it.place == Place::Declared);
    let serves_caller =
        endpoint.deeds.within(Deed::KnowsCaller, 1) && endpoint.uses_by_id().next().is_none();
    let is_likely = is_close
        && !serves_caller
        && if endpoint.changes {
            declared == 100 || (stricter >= 80 && endpoint.deeds.has(Deed::Changes))
        } else {
            declared == 100
                && (endpoint.is_for_admins || count >= 3 && endpoint.deeds.has(Deed::Reads))
        };
    let detail = describe(endpoint, "checks no role or permission", (name, count), siblings.len());
    (stricter >= 60).then_some((Weakness::Authorization, detail, is_likely))
}
