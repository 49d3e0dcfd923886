//! Finds where the literals are written that the engine has seen being used as secrets.
//!
//! The engine knows a constant by its text, and the call that it was given to. Of the literals with
//! that text, the one meant is told by its name and its nearness to that call.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sluice_flow::{Certainty, Flow, Outcome, Site, Step, StepKind};
use sluice_ir::{ModuleId, Name};
use sluice_rules::RuleSet;
use sluice_rules::secrets::{Secret, SecretKind, is_secret_name};

use super::string_syntax::{Literal, skeleton};
use crate::source::words;
use crate::unit::Unit;

/// Of the literals with one text, this many on either side of a use are weighed, and as many
/// others that have a secret's name.
const MAX_RIVALS: usize = 24;
/// How far before a literal its name is looked for, and how much of a call is searched for that.
const NAME_BYTES: usize = 120;
const CALL_BYTES: usize = 2000;
/// A value that was joined from variables is placed at its first part, if that is this long.
const SHORTEST_FIRST_PART: usize = 6;

struct Written<'u> {
    module: ModuleId,
    parts: Vec<Range<usize>>,
    is_whole: bool,
    /// What it is assigned to.
    name: &'u str,
    has_secret_name: bool,
    /// It is a call's first argument, which is seldom kept anywhere.
    is_argument: bool,
}

pub(super) struct Used {
    pub module: ModuleId,
    pub secret: Secret,
    /// From the literal to its use; none if it is written in that very call.
    pub steps: Vec<Step>,
    /// What is joined to the literal before it is used.
    pub rest: &'static str,
}

pub(super) fn take(unit: &Unit, outcome: &mut Outcome, rules: &RuleSet) -> Vec<Used> {
    let kind_of = |rule| SecretKind::ALL.into_iter().find(|it| it.rule() == rules.get(rule).id());
    let flaws: Vec<_> = outcome
        .flaws
        .extract_if(.., |flaw| kind_of(flaw.rule).is_some() && !flaw.flows.is_empty())
        .collect();
    let uses: Vec<(SecretKind, Name, &Flow)> = flaws
        .iter()
        .flat_map(|flaw| flaw.flows.iter().map(move |flow| (flaw.rule, flow)))
        .filter_map(|(rule, flow)| Some((kind_of(rule)?, flow.literal?, flow)))
        .filter(|(_, value, _)| skeleton(value).len() > 2)
        .collect();
    if uses.is_empty() {
        return Vec::new();
    }
    let mut wanted: Vec<String> = uses.iter().map(|(_, value, _)| skeleton(value)).collect();
    wanted.sort_unstable();
    wanted.dedup();
    let mut written = FxHashMap::<&str, (Vec<Written<'_>>, Vec<usize>)>::default();
    let modules = (0..unit.files.len()).into_par_iter().map(ModuleId::new);
    let found: Vec<_> = modules.flat_map_iter(|module| written_in(unit, module, &wanted)).collect();
    for (skeleton, literal) in found {
        let (all, named) = written.entry(skeleton).or_default();
        named.extend(Some(all.len()).filter(|_| literal.has_secret_name));
        all.push(literal);
    }
    let locate = |&(kind, value, flow): &(SecretKind, Name, &Flow)| {
        let (all, named) = written.get(&*skeleton(&value))?;
        let call = flow.steps[0].site;
        let next = all.partition_point(|literal| literal.position() < start_of(call));
        let nearby = &all[next.saturating_sub(MAX_RIVALS)..all.len().min(next + MAX_RIVALS)];
        let rivals = nearby.iter().chain(named.iter().take(MAX_RIVALS).map(|&index| &all[index]));
        // A value from a settings file is reported there.
        let is_setting = || unit.program.settings.values().any(|values| values.contains(&value));
        let literal = rivals
            .filter(|literal| literal.is_whole || literal.module == call.module)
            .max_by_key(|literal| literal.likelihood(unit, call))
            .filter(|literal| literal.is_given_to(unit, call) || !is_setting())?;
        let secret =
            Secret::used(kind, &value, literal.parts.clone(), flow.certainty == Certainty::Sure)?;
        let first = &unit.file(literal.module).text[secret.range.clone()];
        let rest = value.as_str().strip_prefix(first).unwrap_or_default();
        Some(Used {
            module: literal.module,
            secret,
            steps: steps(flow, literal.is_within(call)),
            rest,
        })
    };
    uses.iter().filter_map(locate).collect()
}

/// The literals of a module whose skeleton is one of `wanted`, which is sorted.
fn written_in<'u, 'w>(
    unit: &'u Unit,
    module: ModuleId,
    wanted: &'w [String],
) -> Vec<(&'w str, Written<'u>)> {
    let text = &unit.file(module).text;
    let starting = |start: &[u8]| {
        let first = wanted.get(wanted.partition_point(|value| value.as_bytes() < start));
        first.filter(|value| value.as_bytes().starts_with(start))
    };
    let literal_at = |at: usize| {
        // Most quotes are ruled out by the two bytes that follow them.
        let start = text.as_bytes()[at + 1..].trim_ascii_start().get(..2)?;
        let plain = start.iter().take_while(|c| c.is_ascii_graphic() && !b"\\\"'`".contains(c));
        if text[..at].ends_with('\\') {
            return None;
        }
        starting(&start[..plain.count()])?;
        if unit.module(module).comment_at(at).is_some() {
            return None;
        }
        let mut literal = Literal::at(text, at).filter(|it| !it.parts[0].is_empty())?;
        while *starting(literal.skeleton.as_bytes())? != literal.skeleton
            && literal.extend(text).is_some()
        {}
        let value = starting(literal.skeleton.as_bytes())?;
        let is_whole = *value == literal.skeleton;
        let before = &text[text.ceil_char_boundary(at.saturating_sub(NAME_BYTES))..at];
        if is_key(before, &text[literal.parts.last()?.end + 1..]) {
            return None;
        }
        let (name, has_secret_name) = name_before(before);
        let (parts, is_argument) = (literal.parts, before.trim_end().ends_with('('));
        let written = Written { module, parts, is_whole, name, has_secret_name, is_argument };
        (is_whole || literal.skeleton.len() >= SHORTEST_FIRST_PART).then_some((&**value, written))
    };
    memchr::memchr3_iter(b'"', b'\'', b'`', text.as_bytes()).filter_map(literal_at).collect()
}

/// Whether the literal between these is a subscript, or a key in a map.
fn is_key(before: &str, after: &str) -> bool {
    let subscripted = before.strip_suffix('[').and_then(|rest| rest.chars().next_back());
    subscripted.is_some_and(|last| last.is_alphanumeric() || last == ']')
        || (after.starts_with(':') && before.trim_end().ends_with(['{', ',']))
        || after.starts_with(" =>")
}

/// What the literal after `before` is assigned to, and whether that or its key is a secret's name.
fn name_before(before: &str) -> (&str, bool) {
    let statement = before.trim_end().rsplit(['\n', ';']).next().unwrap_or_default();
    let target = statement.rsplit_once(['=', ':']).map_or(statement, |(target, _)| target);
    let last_name = |text| {
        let is_type = |word: &&str| ["str", "string", "static", "b", "u8", "byte"].contains(word);
        words(text).rev().find(|word| !is_type(word)).unwrap_or_default()
    };
    let name = last_name(target);
    (name, is_secret_name(name) || is_secret_name(last_name(statement)))
}

fn start_of(site: Site) -> (ModuleId, usize) {
    (site.module, site.span.start as usize)
}

impl Written<'_> {
    fn position(&self) -> (ModuleId, usize) {
        (self.module, self.parts[0].start)
    }

    fn is_within(&self, call: Site) -> bool {
        self.module == call.module && call.span.range().contains(&self.parts[0].start)
    }

    /// The call holds it, or names what it is assigned to.
    fn is_given_to(&self, unit: &Unit, call: Site) -> bool {
        let text = unit.file(call.module).text.get(call.span.range()).unwrap_or_default();
        let mut names = words(&text[..text.floor_char_boundary(CALL_BYTES)]);
        self.is_within(call) || names.any(|name| name == self.name)
    }

    fn likelihood(&self, unit: &Unit, call: Site) -> impl Ord + use<> {
        let (is_given, is_within) = (self.is_given_to(unit, call), self.is_within(call));
        let (module, offset) = self.position();
        // Of two equal arguments, the user's name comes first and the password last.
        let distance = if is_within { 0 } else { offset.abs_diff(call.span.start as usize) };
        (
            (self.is_whole, is_given && self.has_secret_name, is_within),
            unit.file(module).in_tests == unit.file(call.module).in_tests,
            (
                is_given,
                self.has_secret_name,
                !self.is_argument,
                Reverse(module.0.abs_diff(call.module.0)),
            ),
            (is_within || self.position() < start_of(call), Reverse(distance), offset),
        )
    }
}

/// The engine's first step is the call that takes the literal, which may be the sink itself.
fn steps(flow: &Flow, is_in_first_call: bool) -> Vec<Step> {
    match flow.steps[..] {
        [first, sink] if first.site == sink.site && is_in_first_call => Vec::new(),
        [first, sink] if first.site == sink.site => vec![sink],
        _ => {
            let mut steps = flow.steps.clone();
            steps[0].kind = StepKind::Passed;
            steps
        }
    }
}
