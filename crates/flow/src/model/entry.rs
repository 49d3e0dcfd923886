//! Models and rules with every name resolved. The written form explains each field.

use std::sync::OnceLock;

use regex::Regex;
use sluice_ir::Constant;

use super::{
    Growth, GuardOutcome, HandlerId, Node, Operation, Place, Reading, RuleId, Scan, Slot,
    SourceKind, ValueKind,
};
use crate::domain::marks::Marks;

#[derive(Default)]
pub struct Entry {
    pub when: Vec<Condition>,
    pub unless: Vec<Condition>,
    pub assigned: bool,
    pub attribute: bool,
    pub descriptor: bool,
    pub returns: Option<Returns>,
    pub source: Option<SourceKind>,
    pub sink: Option<(RuleId, Reading, Vec<Place>)>,
    pub encodes: Marks,
    pub flag: Option<RuleId>,
    pub from: Option<Vec<Place>>,
    pub same: Option<Place>,
    pub text: Option<String>,
    pub into: Option<(Vec<Place>, Place)>,
    pub fill: Option<Fill>,
    /// From `sanitizes`, `marks` and `decodes`.
    pub marks: Marks,
    pub guard: Option<(Place, GuardOutcome, Marks)>,
    pub becomes: Option<Node>,
    pub exits: bool,
    pub stable: bool,
    pub callback: Option<Callback>,
    /// With no place, the entry describes a decorator or an overridable method.
    pub handler: Option<(HandlerId, Option<Place>)>,
    pub operation: Option<(Operation, Vec<Place>)>,
    pub matching: Option<Box<Matching>>,
    pub pattern_flag: Option<char>,
    /// It only looks for a flaw, and says nothing of what the call does.
    pub is_check: bool,
    /// It is a check for a rule that only an audit reports.
    pub audit_only: bool,
}

impl Entry {
    pub fn is_unconditional(&self) -> bool {
        self.when.is_empty() && self.unless.is_empty()
    }

    /// Whether the call consumes its arguments, so that its result is not made from them.
    pub fn consumes(&self) -> bool {
        self.source.is_some()
            || (self.sink.is_some() && !self.is_check)
            || self.guard.is_some()
            || self.handler.is_some()
            || self.exits
    }
}

/// What the entry would give as its result is written to an argument instead.
pub struct Fill {
    pub at: Slot,
    pub appends: bool,
    pub limit: Place,
    pub scans: Place,
    pub overflows: Option<RuleId>,
}

/// The call matches text against a pattern, on an engine that backtracks.
pub struct Matching {
    pub pattern: Place,
    /// With none, the pattern's place has a matcher that holds both.
    pub text: Place,
    pub flags: Place,
    pub scan: Scan,
    pub is_compiled: bool,
    pub given: Option<SourceKind>,
    pub least: Option<Growth>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Returns {
    Receiver,
    Named(Node),
}

pub enum Condition {
    At(Place, Predicate),
    Receiver(LazyPattern),
    Within(LazyPattern),
    FixedRoute,
    BarePrefix { path: Place, prefix: Place },
    Named(Place, LazyPattern),
    Says(Place, LazyPattern),
    Beside(LazyPattern),
    Under(LazyPattern),
    File(LazyPattern),
    InResponse,
}

impl Condition {
    pub fn pattern(&self) -> Option<&LazyPattern> {
        match self {
            Self::At(_, Predicate::Matches(pattern) | Predicate::Has(pattern))
            | Self::Named(_, pattern)
            | Self::Says(_, pattern)
            | Self::Receiver(pattern)
            | Self::Within(pattern)
            | Self::Beside(pattern)
            | Self::Under(pattern)
            | Self::File(pattern) => Some(pattern),
            Self::At(..) | Self::FixedRoute | Self::BarePrefix { .. } | Self::InResponse => None,
        }
    }
}

pub enum Predicate {
    Present,
    Is(Constant),
    Only(Constant),
    Matches(LazyPattern),
    Type(Node),
    Kind(ValueKind),
    Below(i64),
    Bits(i64),
    Has(LazyPattern),
}

pub struct Callback {
    pub at: Place,
    pub with: Vec<Place>,
    pub types: Vec<Given>,
    pub returned: bool,
}

pub struct Handler {
    pub types: Vec<Given>,
    pub others: Option<SourceKind>,
    pub numbers: Option<LazyPattern>,
    pub fragments: Option<RuleId>,
    pub returns: Option<RuleId>,
}

/// What a library passes for one parameter.
#[derive(Clone, Copy)]
pub enum Given {
    Nothing,
    Named(Node),
    Input(SourceKind),
}

pub struct Convention {
    pub parameters: Vec<LazyPattern>,
    pub function: Option<LazyPattern>,
    pub file: Option<LazyPattern>,
    pub handler: HandlerId,
}

pub struct Rule {
    pub sources: Vec<SourceKind>,
    pub safe_when: Vec<u64>,
    pub library_when: Vec<u64>,
    pub library_except: Option<LazyPattern>,
    pub library_names: Option<LazyPattern>,
    pub library_steps: Option<u32>,
    pub library_markup: bool,
    pub stored_when: Vec<u64>,
    /// The bits that safe text has: the rule's own, or one for each reserved name.
    pub safe: u64,
    pub sink_names: Option<LazyPattern>,
    pub compared_names: Option<LazyPattern>,
    pub takes_literals: bool,
    pub report_at_source: bool,
    pub report_at_sink: bool,
    pub excused_by: Option<LazyPattern>,
    pub confirmed_by: Option<LazyPattern>,
    pub excused_under: Option<LazyPattern>,
    pub prelude_names: Option<LazyPattern>,
    pub option_rule: Option<RuleId>,
    pub backtracking: Option<Growth>,
    pub is_shallow: bool,
}

impl Rule {
    pub fn patterns(&self) -> impl Iterator<Item = &LazyPattern> {
        let names = [&self.sink_names, &self.compared_names, &self.prelude_names];
        let excuses = [&self.excused_by, &self.confirmed_by, &self.excused_under];
        names
            .into_iter()
            .chain(excuses)
            .chain([&self.library_except, &self.library_names])
            .flatten()
    }
}

/// A regular expression compiled at its first use, since most are never needed in a given scan.
pub struct LazyPattern {
    pub source: String,
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl LazyPattern {
    pub fn new(source: impl Into<String>) -> Self {
        Self { source: source.into(), compiled: OnceLock::new() }
    }

    pub fn compiled(&self) -> &Result<Regex, regex::Error> {
        self.compiled.get_or_init(|| Regex::new(&self.source))
    }

    pub fn finds(&self, text: &str) -> bool {
        self.compiled().as_ref().is_ok_and(|pattern| pattern.is_match(text))
    }
}
