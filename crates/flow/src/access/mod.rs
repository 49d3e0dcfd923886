//! Access control: the table of routes, what each checks, and where one departs from the rest.
//!
//! This reads the linked program and nothing of the taint analysis. `routes` finds the routes and
//! what stands before each; `conduct` works out, on demand, what the functions behind them do;
//! `siblings`, `ownership`, `assignment`, `ignored` and `history` judge.

mod assignment;
mod calls;
mod chain;
mod code;
mod conduct;
mod endpoint;
mod gates;
mod history;
mod ignored;
pub mod model;
mod origins;
mod ownership;
mod records;
mod resolve;
mod routers;
mod routes;
mod siblings;
mod spelling;
mod survey;
mod walk;

use self::code::Code;
use self::conduct::Study;
pub use self::history::RouteTable;
use self::survey::Survey;
use crate::link::Link;
use crate::model::{Models, RuleId, SourceKind};
use crate::{Certainty, Flaw, Flow, Site, Step, StepKind};

#[derive(Clone, Copy)]
enum Weakness {
    Authentication,
    Authorization,
    Ownership,
    Assignment,
    Ignored,
}

/// The rule of each weakness.
const RULES: [&str; 5] = [
    "missing-authentication",
    "missing-authorization",
    "insecure-object-reference",
    "mass-assignment",
    "ignored-check",
];

struct Fault {
    weakness: Weakness,
    site: Site,
    /// From the route's declaration on. Empty where no route is involved.
    steps: Vec<Site>,
    detail: String,
    /// Otherwise it is for audits only.
    is_likely: bool,
}

/// Adds to `flaws`, and gives what each route checks.
pub fn check(link: &Link<'_>, models: &Models, flaws: &mut Vec<Flaw>) -> RouteTable {
    if models.access.is_empty() {
        return RouteTable::default();
    }
    let survey = Survey::of(link, &models.access);
    let code = Code::new(link, &models.access);
    let routes = routes::table(&code, &survey);
    let mut study = Study::new(&code);
    let pieces = routes.iter().flat_map(|route| &route.pieces);
    study.learn_identities(pieces.flat_map(|piece| code.bodies(piece)));
    let endpoints = endpoint::endpoints(&study, &routes);
    let mut faults = siblings::unchecked_routes(&study, &endpoints);
    faults.extend(ownership::untied_records(&study, &endpoints));
    faults.extend(assignment::mass_assignments(&study, &endpoints));
    faults.extend(ignored::ignored_checks(&study, &survey, &routes));
    faults.sort_by_key(|fault| !fault.is_likely);
    flaws.extend(faults.into_iter().filter_map(|it| it.into_flaw(&models.access.rules)));
    sort(flaws);
    RouteTable::new(&study, &endpoints)
}

/// By place, then rule, keeping the first of each such pair.
fn sort(flaws: &mut Vec<Flaw>) {
    flaws.sort_by_key(|flaw| (flaw.site, flaw.rule));
    flaws.dedup_by_key(|flaw| (flaw.site, flaw.rule));
}

impl Fault {
    fn into_flaw(mut self, rules: &[Option<RuleId>]) -> Option<Flaw> {
        self.steps.dedup();
        if let [only] = self.steps[..] {
            self.steps.push(only);
        }
        let kind = |index| match index {
            0 => StepKind::Source,
            _ if index + 1 == self.steps.len() => StepKind::Sink,
            _ => StepKind::Passed,
        };
        let steps =
            self.steps.iter().enumerate().map(|(index, &site)| Step { kind: kind(index), site });
        let certainty = if self.is_likely { Certainty::Likely } else { Certainty::Guessed };
        let flow = Flow {
            source: SourceKind::Remote,
            literal: None,
            built: false,
            is_route: true,
            certainty,
            steps: steps.collect(),
        };
        let flows = Vec::from_iter(Some(flow).filter(|flow| !flow.steps.is_empty()));
        Some(Flaw {
            is_flagged: flows.is_empty(),
            rule: rules[self.weakness as usize]?,
            site: self.site,
            flows,
            detail: Some(format!("({})", self.detail)),
        })
    }
}
