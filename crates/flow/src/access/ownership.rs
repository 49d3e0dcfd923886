//! Records that a request reaches by id with no tie to the caller.

use rustc_hash::FxHashMap;
use sluice_ir::Name;

use super::chain::Place;
use super::code::Code;
use super::conduct::{Deed, Effect, Study, Use};
use super::endpoint::Endpoint;
use super::model::Meaning;
use super::origins::{CALLER, INPUT};
use super::spelling::plain;
use super::{Fault, Weakness};

/// How the routes treat one kind of record.
#[derive(Default)]
struct Custom<'a> {
    /// Those that find one by id and tie it to the caller.
    tied: Vec<&'a Endpoint<'a>>,
    /// How many do so without a tie, to read it and to change it.
    loose: [usize; 2],
    /// Those that list the caller's own.
    scoped: Vec<&'a Endpoint<'a>>,
    /// Some route lists everyone's.
    is_listed: bool,
}

impl Endpoint<'_> {
    fn writes(&self) -> bool {
        (self.changes && self.deeds.has(Deed::Changes))
            || (self.is_sensitive && self.deeds.within(Deed::Changes, 0))
    }

    fn is_loose(&self) -> bool {
        !(self.relates_caller || self.checks_privilege() || self.is_public || self.is_for_admins)
    }
}

fn customs<'a>(endpoints: &'a [Endpoint<'a>]) -> FxHashMap<Name, Custom<'a>> {
    let mut customs = FxHashMap::<Name, Custom<'a>>::default();
    for endpoint in endpoints {
        let Some(used) = endpoint.uses_by_id().next() else {
            let lists = |it: &&Use| it.effect == Effect::Reads && it.distance <= 1;
            let Some(used) = endpoint.uses.iter().rfind(lists) else { continue };
            let custom = customs.entry(used.kind).or_default();
            if used.origins.has(CALLER) {
                custom.scoped.push(endpoint);
            } else {
                custom.is_listed |= endpoint.is_loose();
            }
            continue;
        };
        let custom = customs.entry(used.kind).or_default();
        if used.origins.has(CALLER | INPUT) || endpoint.enforces_relation {
            custom.tied.push(endpoint);
        } else if endpoint.is_loose() {
            custom.loose[usize::from(endpoint.writes())] += 1;
        }
    }
    customs
}

pub fn untied_records(study: &Study<'_>, endpoints: &[Endpoint<'_>]) -> Vec<Fault> {
    let customs = customs(endpoints);
    let knows_callers = endpoints.iter().flat_map(|it| &it.uses).any(|it| it.origins.has(CALLER));
    let judge = |endpoint| {
        let by_custom = untied_record(study, endpoint, &customs, knows_callers);
        let by_path = || named_account(study, endpoint).filter(|_| knows_callers);
        if by_custom.as_ref().is_some_and(|it| it.is_likely) {
            by_custom
        } else {
            by_path().or(by_custom)
        }
    };
    endpoints.iter().filter(|it| it.is_loose()).filter_map(judge).collect()
}

fn untied_record(
    study: &Study<'_>,
    endpoint: &Endpoint<'_>,
    customs: &FxHashMap<Name, Custom<'_>>,
    knows_callers: bool,
) -> Option<Fault> {
    let used = endpoint.uses_by_id().next()?;
    let (custom, writes) = (customs.get(&used.kind)?, endpoint.writes());
    let is_account = study.code.words.means(Meaning::Account, &used.kind);
    // Many records may be read by all and changed by their owners alone. The caller's own account
    // is loaded for many reasons, so only a test of it tells.
    let tells = |it: &&&Endpoint<'_>| {
        (writes || !it.changes) && (!is_account || (it.enforces_relation && !it.checks_privilege()))
    };
    let tied: Vec<_> = custom.tied.iter().filter(tells).collect();
    let scoped = custom.scoped.first().filter(|_| !is_account);
    let is_private = scoped.is_some() && !custom.is_listed;
    let (reason, is_likely) = match (tied.first(), scoped) {
        (Some(other), _) => {
            let is_usual = tied.len() >= custom.loose[usize::from(writes)];
            let by_owner = tied.iter().any(|it| !it.checks_privilege());
            (format!("as {} does", other.title()), is_private || (is_usual && (writes || by_owner)))
        }
        (None, Some(other)) => {
            (format!("though {} lists only the caller's own", other.title()), is_private)
        }
        (None, None) if writes && is_account => {
            ("though it is an account".to_owned(), used.distance == 0)
        }
        (None, None) => {
            let fields = study.code.fields_of(used.model?);
            let owner =
                fields.iter().find(|it| study.code.words.means(Meaning::Owner, &plain(it)))?;
            // A check that this route alone was given may be about the record.
            let places = endpoint.checks.iter().map(|it| it.place);
            let is_likely =
                knows_callers && !custom.is_listed && places.max() == Some(Place::Shared);
            (format!("though its `{owner}` says whose it is"), is_likely)
        }
    };
    // Code further down that knows the caller may apply a rule that is not understood.
    let deeds = endpoint.deeds;
    let is_plain =
        if deeds.has(Deed::KnowsCaller) { used.distance == 0 } else { used.distance <= 1 };
    let is_likely = is_likely && is_plain && (writes || !endpoint.checks.is_empty());
    let (title, kind) = (endpoint.title(), study.code.kind_as_written(used));
    let detail = format!(
        "{title} finds {kind} by an id from the request and does not tie it to the caller, {reason}"
    );
    Some(endpoint.fault_at(study, used, Weakness::Ownership, detail, is_likely))
}

/// A route for the signed-in whose path says whose data it wants, and which never looks at the caller.
fn named_account(study: &Study<'_>, endpoint: &Endpoint<'_>) -> Option<Fault> {
    let code = study.code;
    let is_account = |name: &str| code.words.means(Meaning::Account, &code.kind_named(name));
    let mut segments = endpoint.route.path.split('/');
    let parameter = segments.clone().find(|it| {
        plain(it.rsplit(':').next().unwrap_or(it)).strip_suffix("id").is_some_and(is_account)
    })?;
    if endpoint.checks.is_empty()
        || endpoint.deeds.has(Deed::KnowsCaller)
        || !parameter.starts_with([':', '{', '<'])
    {
        return None;
    }
    // A user's page, and what lies under it, is often meant to be seen.
    let is_likely =
        endpoint.writes() || (endpoint.deeds.has(Deed::Reads) && !segments.any(is_account));
    let detail = format!(
        "{} takes the account from its path and never compares it with the caller",
        endpoint.title()
    );
    Some(Fault {
        weakness: Weakness::Ownership,
        site: endpoint.site(study),
        steps: endpoint.steps(study),
        detail,
        is_likely,
    })
}

impl Code<'_> {
    pub fn kind_as_written(&self, used: &Use) -> String {
        let class =
            used.model.map(|model| self.function(model).name).filter(|name| !name.is_empty());
        class.map_or("a record".to_owned(), |name| format!("a record of `{name}`"))
    }
}
