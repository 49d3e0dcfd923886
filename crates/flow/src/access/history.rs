//! Checks that a route had in an earlier version of the program, and has no longer.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sluice_ir::Name;

use super::chain::{Check, Place};
use super::conduct::{Effect, Study};
use super::endpoint::Endpoint;
use super::model::{Method, Rules};
use super::origins::CALLER;
use super::{Fault, Weakness};
use crate::{Flaw, Site};

/// What each route of a program checks.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RouteTable {
    rows: Vec<Row>,
    rules: Rules,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Row {
    /// Its path, method and handler, by which it is found in another version.
    key: (String, Method, String),
    title: String,
    checks: Vec<Check>,
    /// A query by id has the caller in it, or a test of the two can turn the caller away.
    is_tied: bool,
    /// Where it finds a record by id with no thought of the caller.
    loose_query: Option<Site>,
    site: Site,
    steps: Vec<Site>,
}

impl Row {
    fn has(&self, check: Name) -> bool {
        self.checks.iter().any(|it| it.name == check)
    }

    /// A check that was replaced by another is not lost, unless the new one asks less.
    fn lost(&self, earlier: &Self) -> Option<Check> {
        let is_new = |check: &&Check| !earlier.has(check.name);
        let is_replaced = |old: &Check| {
            self.checks
                .iter()
                .filter(is_new)
                .any(|new| new.is_about_privilege || !old.is_about_privilege)
        };
        let counts = |old: &Check| {
            old.place > Place::Branch || old.is_about_privilege || self.checks.is_empty()
        };
        let gone = earlier
            .checks
            .iter()
            .filter(|old| !self.has(old.name) && counts(old) && !is_replaced(old));
        gone.max_by_key(|old| (old.is_about_privilege, old.place)).copied()
    }

    fn weakened(&self, earlier: &Self) -> Option<Fault> {
        let (title, mut steps) = (&self.title, self.steps.clone());
        let (weakness, site, detail) = match (self.lost(earlier), self.loose_query) {
            (Some(Check { name, .. }), _) => {
                let weakness = if self.checks.is_empty() {
                    Weakness::Authentication
                } else {
                    Weakness::Authorization
                };
                let check = if name.is_empty() {
                    "its check of the caller".to_owned()
                } else {
                    format!("`{name}`")
                };
                (weakness, self.site, format!("{title} has lost {check}"))
            }
            (None, Some(query))
                if earlier.is_tied && self.checks.iter().all(|it| earlier.has(it.name)) =>
            {
                steps.push(query);
                (
                    Weakness::Ownership,
                    query,
                    format!("{title} no longer ties this record to the caller"),
                )
            }
            (None, _) => return None,
        };
        Some(Fault { weakness, site, steps, detail, is_likely: true })
    }
}

impl RouteTable {
    pub(super) fn new(study: &Study<'_>, endpoints: &[Endpoint<'_>]) -> Self {
        let code = study.code;
        let row = |endpoint: &Endpoint<'_>| {
            let route = endpoint.route;
            let symbol = code.module(route.handler).symbol(code.link.locate(route.handler).1);
            let is_scoped = endpoint
                .uses_by_id()
                .any(|it| it.origins.has(CALLER) && it.effect != Effect::Creates);
            let query = endpoint.uses_by_id().next().map(|it| code.site(it.through));
            Row {
                key: (route.path.clone(), route.method, symbol),
                title: endpoint.title(),
                checks: endpoint.checks.clone(),
                is_tied: is_scoped || endpoint.enforces_relation,
                loose_query: query.filter(|_| !endpoint.relates_caller),
                site: endpoint.site(study),
                steps: endpoint.steps(study),
            }
        };
        Self { rows: endpoints.iter().map(row).collect(), rules: code.words.rules }
    }

    /// Where each route is declared.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        self.rows.iter().map(|row| row.site)
    }

    pub fn has_lost_checks(&self, earlier: &Self) -> bool {
        !self.weakened(earlier).is_empty()
    }

    /// Adds a flaw for each route that checks less than it did in `earlier`, whatever its siblings do.
    pub fn add_lost_checks(&self, earlier: &Self, flaws: &mut Vec<Flaw>) {
        let mut faults = self.weakened(earlier);
        faults.sort_by(|one, other| (one.site, &one.detail).cmp(&(other.site, &other.detail)));
        // Of two flaws in one place the first is kept, and these are the surer.
        flaws.splice(0..0, faults.into_iter().filter_map(|it| it.into_flaw(&self.rules)));
        super::sort(flaws);
    }

    fn weakened(&self, earlier: &Self) -> Vec<Fault> {
        let (before, now) = (earlier.by_key(), self.by_key());
        let mut faults = Vec::new();
        for (key, rows) in now {
            // Routes that cannot be told apart are paired in order, if none has come or gone.
            let old = before.get(key).filter(|old| old.len() == rows.len()).into_iter().flatten();
            faults.extend(rows.iter().zip(old).filter_map(|(row, old)| row.weakened(old)));
        }
        faults
    }

    fn by_key(&self) -> FxHashMap<&(String, Method, String), Vec<&Row>> {
        let mut rows = FxHashMap::<_, Vec<&Row>>::default();
        self.rows.iter().for_each(|row| rows.entry(&row.key).or_default().push(row));
        rows
    }
}
