//! The code that a verdict rests on. It is chosen once and listed in the verdict, so to check it
//! takes no index, and a later change in how context is gathered makes no verdict lapse.

use std::collections::hash_map::Entry;
use std::ops::RangeInclusive;
use std::{fmt, io};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use sluice_finding::{Finding, ReportPath};
use sluice_scan::{Passage, Passages, Target};

use crate::context::MAX_FLOWS;
use crate::{Index, Role, exemption};

/// Tokens of context whose checks, helpers and definitions count. With more, a verdict would lapse
/// for edits to code that has little to do with it.
const BUDGET: usize = 3000;

/// A function, a statement outside functions, all such statements, or a file that is not parsed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Part {
    /// From the project's root.
    path: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    function: String,
    digest: String,
}

impl fmt::Display for Part {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.function {
            "" => write!(out, "code in {}", self.path),
            function => write!(out, "{function} in {}", self.path),
        }
    }
}

/// The functions of its place and its traces, and the checks, helpers and definitions that these
/// use. A secret or a package rests on nothing more: its fingerprint holds its value or version.
pub(super) fn of(finding: &Finding, index: &Index, target: &Target) -> io::Result<Vec<Part>> {
    if exemption(finding).is_some() {
        return Ok(Vec::new());
    }
    let mut basis = Basis { target, files: FxHashMap::default(), parts: Vec::new() };
    basis.passages(&finding.location.path)?;
    for place in finding.locations() {
        let line = place.start.line;
        // A step of an imported trace may be in a file that is not there.
        _ = basis.add(&place.path, |file| vec![innermost(file, line).unwrap_or(&file.rest)]);
    }
    for part in finding.in_parts(MAX_FLOWS) {
        // A file that no scan reads has no context, and the verdict rests on all of it.
        let Ok(context) = index.context_of(&part, BUDGET) else { continue };
        // With a trace, another caller is another flow, which the verdict does not cover anyway.
        let counts = |role| part.flows.is_empty() || role > Role::Caller;
        let pieces = context.pieces.iter().filter(|piece| counts(piece.role));
        for region in pieces.flat_map(|piece| &piece.regions) {
            basis
                .add(&region.path, |file| on_lines(file, region.start_line..=region.end_line()))?;
        }
    }
    basis.parts.sort();
    basis.parts.dedup();
    Ok(basis.parts)
}

struct Basis<'a> {
    target: &'a Target,
    files: FxHashMap<ReportPath, Passages>,
    parts: Vec<Part>,
}

impl Basis<'_> {
    fn passages(&mut self, path: &ReportPath) -> io::Result<&Passages> {
        Ok(match self.files.entry(path.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(room) => room.insert(self.target.passages_of_reported(path)?),
        })
    }

    fn add(
        &mut self,
        path: &ReportPath,
        choose: impl Fn(&Passages) -> Vec<&Passage>,
    ) -> io::Result<()> {
        let file = self.passages(path)?;
        let part = |passage: &Passage| Part {
            path: file.path.to_string(),
            function: passage.symbol.clone(),
            digest: passage.digest.clone(),
        };
        let parts: Vec<Part> = choose(file).into_iter().map(part).collect();
        self.parts.extend(parts);
        Ok(())
    }
}

/// The smallest function around a line. One that lies within a single line, such as a lambda, is
/// part of the code around it.
fn innermost(file: &Passages, line: u32) -> Option<&Passage> {
    let around = file.functions.iter().filter(|it| it.lines.contains(&line));
    around.min_by_key(|it| match it.lines.end() - it.lines.start() {
        0 if it.symbol.is_empty() => (2, 0),
        0 => (1, 0),
        length => (0, length),
    })
}

fn on_lines(file: &Passages, lines: RangeInclusive<u32>) -> Vec<&Passage> {
    if file.functions.is_empty() && file.statements.is_empty() {
        return vec![&file.rest];
    }
    let at = |line: u32| {
        let function = innermost(file, line);
        let is_here = move |it: &&Passage| function.is_none() && it.lines.contains(&line);
        function.into_iter().chain(file.statements.iter().filter(is_here))
    };
    lines.flat_map(at).collect()
}

/// Today's digests of the files that verdicts name.
pub(super) struct Files<'a> {
    target: &'a Target,
    digests: FxHashMap<String, FxHashSet<String>>,
}

impl<'a> Files<'a> {
    pub fn new(target: &'a Target) -> Self {
        Self { target, digests: FxHashMap::default() }
    }

    /// A part that cannot be read counts as changed.
    pub fn first_changed<'p>(&mut self, parts: &'p [Part]) -> Option<&'p Part> {
        parts.iter().find(|part| {
            let read = || {
                let passages = self.target.passages(&part.path);
                passages.iter().flat_map(Passages::all).map(|it| it.digest.clone()).collect()
            };
            !self.digests.entry(part.path.clone()).or_insert_with(read).contains(&part.digest)
        })
    }
}
