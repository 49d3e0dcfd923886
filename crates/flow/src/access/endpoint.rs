//! What one route checks, whether it needs to, and which records it touches.

use rustc_hash::FxHashSet;
use sluice_ir::{ModuleId, Name};

use super::chain::{Check, Place};
use super::conduct::{Deed, Deeds, Effect, Gate, Refusal, Study, Use};
use super::model::{Meaning, Method};
use super::origins::{CALLER, ID, INPUT, Origins};
use super::routes::Route;
use super::spelling::{plain, words};
use super::{Fault, Weakness};
use crate::Site;

/// A check that is more calls below a handler than this is a detail of some other work.
const MAX_INLINE_DISTANCE: u8 = 3;
const MAX_USE_DISTANCE: u8 = 2;

pub struct Endpoint<'a> {
    pub route: &'a Route,
    pub module: ModuleId,
    pub checks: Vec<Check>,
    pub deeds: Deeds,
    pub uses: Vec<Use>,
    /// It is marked as open, or is of a sort that has to be.
    pub is_public: bool,
    pub is_sensitive: bool,
    pub is_for_admins: bool,
    signs_in: bool,
    /// It adds an account, as a stranger does who signs up.
    pub adds_account: bool,
    pub changes: bool,
    /// Somewhere it brings the caller and the request's input together.
    pub relates_caller: bool,
    /// It turns the caller away on the strength of such a test.
    pub enforces_relation: bool,
}

pub fn endpoints<'a>(study: &Study<'_>, routes: &'a [Route]) -> Vec<Endpoint<'a>> {
    let mut all: Vec<Endpoint<'a>> =
        routes.iter().map(|route| Endpoint::new(study, route)).collect();
    // What also stands before the sign-in page lets strangers through, whatever else it refuses.
    let before_sign_in = all.iter().filter(|it| it.signs_in).flat_map(|it| &it.checks);
    let lenient: FxHashSet<Name> =
        before_sign_in.filter(|it| it.place == Place::Shared).map(|it| it.name).collect();
    for endpoint in &mut all {
        endpoint.checks.retain(|it| it.place != Place::Shared || !lenient.contains(&it.name));
    }
    all
}

impl<'a> Endpoint<'a> {
    fn new(study: &Study<'_>, route: &'a Route) -> Self {
        let code = study.code;
        let conduct = study.conduct(route.handler);
        let given = parameters(study, route);
        let mut checks: Vec<Check> = Vec::new();
        let gates = conduct.gates.iter().filter(|it| it.distance <= MAX_INLINE_DISTANCE);
        let gates: Vec<_> = gates
            .map(|&it| Gate { condition: it.condition.given(&given), ..it })
            .filter(|it| it.is_check())
            .collect();
        let inline = gates.iter().map(|it| Check {
            name: it.name,
            is_about_privilege: it.is_about_privilege,
            place: if it.refusal == Refusal::Denies || it.is_about_privilege {
                Place::Inline
            } else {
                Place::Branch
            },
        });
        let declared = route.pieces.iter().enumerate().filter_map(|(index, piece)| {
            let place = if index < route.shared { Place::Shared } else { Place::Declared };
            Some(Check { place, ..study.check(piece)? })
        });
        for check in declared.chain(inline) {
            match checks.iter_mut().find(|known| known.name == check.name) {
                Some(known) => {
                    known.is_about_privilege |= check.is_about_privilege;
                    known.place = known.place.max(check.place);
                }
                None => checks.push(check),
            }
        }
        let at_entry = |used: &Use| Use {
            origins: used.origins.given(&given),
            assigned: used.assigned.given(&given),
            ..*used
        };
        let uses: Vec<Use> = conduct.uses.iter().map(at_entry).collect();
        let relates = |origins: Origins| origins.has(CALLER | INPUT);
        let before =
            route.pieces.iter().flat_map(|piece| code.bodies(piece)).map(|it| study.conduct(it));
        let before: Vec<_> = before.collect();
        let is_related_before = before.iter().any(|it| {
            it.tests
                .iter()
                .copied()
                .chain(it.uses.iter().map(|it| it.origins))
                .any(|it| it.has(CALLER | INPUT | ID))
        });
        let tests = conduct.tests.iter().map(|test| test.given(&given));
        let name = |func| code.function(func).name.as_str();
        let title = words(&[&route.path, name(route.handler)].join("/"));
        let class_title = words(route.class.filter(|_| route.is_plain_entry).map_or("", name));
        let says =
            |meaning| code.words.means(meaning, &title) || code.words.means(meaning, &class_title);
        let is_marked_open =
            route.pieces.iter().any(|it| code.words.means(Meaning::Open, &it.spelling));
        let last_segment = route.path.rsplit('/').next().unwrap_or_default();
        let deeds = conduct.deeds;
        let inherits_change = code.is_class(route.handler)
            && route
                .pieces
                .iter()
                .any(|it| code.words.means(Meaning::Changes, &format!(":{}", it.spelling)));
        Self {
            route,
            module: code.module_id(route.handler),
            is_public: is_marked_open
                || says(Meaning::PublicRoute)
                || deeds.within(Deed::Proves, 2),
            is_for_admins: code.words.means(Meaning::AdminRoute, &words(&route.path)),
            signs_in: code.words.means(Meaning::SignInRoute, &words(&route.path)),
            adds_account: code.words.means(Meaning::Account, &code.kind_named(last_segment))
                && uses.iter().any(|it| it.effect == Effect::Creates)
                && uses.iter().all(|it| !it.origins.has(INPUT | ID)),
            is_sensitive: says(Meaning::SensitiveRoute),
            changes: route.method == Method::Change
                || inherits_change
                || (route.method == Method::Any && deeds.within(Deed::Changes, 2)),
            relates_caller: is_related_before
                || tests.chain(uses.iter().map(|it| it.origins)).any(relates),
            enforces_relation: is_related_before || gates.iter().any(|it| relates(it.condition)),
            checks,
            deeds,
            uses,
        }
    }

    pub fn has(&self, check: Name) -> bool {
        self.checks.iter().any(|it| it.name == check)
    }

    pub fn checks_privilege(&self) -> bool {
        self.checks.iter().any(|it| it.is_about_privilege)
    }

    /// The records that it finds by an id from the request.
    pub fn uses_by_id(&self) -> impl Iterator<Item = &Use> {
        let uses =
            self.uses.iter().filter(|it| !it.kind.is_empty() && it.effect != Effect::Creates);
        uses.filter(|it| it.origins.has(INPUT | ID) && it.distance <= MAX_USE_DISTANCE)
    }

    /// Where a check would be added.
    pub fn site(&self, study: &Study<'_>) -> Site {
        let Route { handler, site, is_plain_entry, .. } = *self.route;
        if is_plain_entry { study.code.header(handler) } else { site }
    }

    pub fn steps(&self, study: &Study<'_>) -> Vec<Site> {
        vec![self.route.site, study.code.header(self.route.handler)]
    }

    pub(super) fn fault_at(
        &self,
        study: &Study<'_>,
        used: &Use,
        weakness: Weakness,
        detail: String,
        is_likely: bool,
    ) -> Fault {
        let site = study.code.site(used.through);
        Fault {
            weakness,
            site,
            steps: vec![self.route.site, site, study.code.site(used.at)],
            detail,
            is_likely,
        }
    }

    pub fn title(&self) -> String {
        format!("`{}`", if self.route.path.is_empty() { "/" } else { &self.route.path })
    }
}

/// The origins of a handler's receiver and parameters: input, unless they are the framework's objects.
fn parameters(study: &Study<'_>, route: &Route) -> Vec<Origins> {
    let code = study.code;
    let origins = code.function(route.handler).parameters.iter().map(|parameter| {
        let name = plain(&code.module(route.handler).variable(parameter.variable).name);
        let says = |meaning| code.words.means(meaning, &name);
        match () {
            () if name.is_empty() || says(Meaning::Context) || says(Meaning::Identity) => {
                Origins::NONE
            }
            () if says(Meaning::Id) => Origins::of(INPUT | ID),
            () => Origins::of(INPUT),
        }
    });
    std::iter::once(Origins::NONE).chain(origins).collect()
}
