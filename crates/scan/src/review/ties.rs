//! Finds the edits that a claim may be due to.
//!
//! The analysis approximates, and an edit anywhere can tip an approximation somewhere else. Code is
//! followed here by its names alone, which errs towards finding a tie.

use std::cell::OnceCell;
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_finding::{Claim, Edit, LineIndex, Location, ReportPath};
use sluice_ir::{FunctionId, FunctionKind};

use super::Side;
use super::diff::{Diff, EditedFile};
use super::lines::Hunk;
use crate::Code;
use crate::source::words;

/// How many calls or imports away from a trace a guard is looked for.
const MAX_CALLS: usize = 4;
/// A name that more functions have is followed only to those that were edited.
const MAX_NAMESAKES: usize = 8;
const EVERY_LINE: RangeInclusive<u32> = 0..=u32::MAX;

/// A module's index, and one of its functions.
pub(super) type Function = (usize, FunctionId);

/// How far from a trace an edit counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reach {
    /// In its innermost functions, and those that they call.
    Functions,
    Files,
}

pub(super) struct Ties<'a> {
    pub code: &'a Code<'a>,
    diff: &'a Diff,
    side: Side,
    modules: FxHashMap<&'a str, usize>,
    /// For each module.
    edited: Vec<Option<&'a EditedFile>>,
    extents: Vec<OnceCell<Vec<RangeInclusive<u32>>>>,
    functions: OnceCell<FxHashMap<&'a str, Vec<Function>>>,
    mentions: OnceCell<FxHashMap<&'a str, Vec<Edit>>>,
    /// Edits to what the whole program depends on: manifests, settings, and files that are gone.
    everywhere: Vec<Edit>,
}

impl<'a> Ties<'a> {
    pub fn new(code: &'a Code<'a>, diff: &'a Diff, side: Side, everywhere: Vec<Edit>) -> Self {
        let paths = &code.program.paths;
        let edited = |(path, is_test): (&String, &bool)| {
            diff.file(side, &path.as_str().into()).filter(|_| !is_test)
        };
        Self {
            code,
            diff,
            side,
            // A file's own module comes before those that are embedded in it.
            modules: paths.iter().enumerate().rev().map(|(at, path)| (&**path, at)).collect(),
            edited: paths.iter().zip(&code.program.is_test).map(edited).collect(),
            extents: paths.iter().map(|_| OnceCell::new()).collect(),
            functions: OnceCell::new(),
            mentions: OnceCell::new(),
            everywhere,
        }
    }

    /// The nearest kind of edits that there are; none if the change is far from the claim.
    pub fn edits(&self, claim: Claim<'_>, reach: Reach) -> Vec<Edit> {
        let holders = |location| {
            let mut around = self.around(location);
            // One function may wrap a whole module, and every edit would be in it.
            if reach == Reach::Functions {
                around.sort_by_key(|&it| self.text(it).len());
                around.truncate(1);
            }
            around
        };
        // The finding's own place may be off the trace, as a pattern's is.
        let places = claim.locations().skip(usize::from(reach == Reach::Functions));
        let on_trace: Vec<Function> = places.flat_map(holders).collect();
        let files = || claim.locations().filter_map(|it| self.diff.file(self.side, &it.path));
        let kinds: [&dyn Fn() -> Vec<Edit>; 6] = [
            &|| on_trace.iter().flat_map(|&function| self.within(function)).collect(),
            &|| self.in_callees(&on_trace),
            &|| files().flat_map(|file| self.edits_in(file, &EVERY_LINE)).collect(),
            &|| self.in_imports(&on_trace),
            &|| self.naming(&on_trace),
            &|| self.everywhere.clone(),
        ];
        let kinds = if reach == Reach::Functions { &kinds[..2] } else { &kinds };
        let mut edits =
            kinds.iter().map(|kind| kind()).find(|it| !it.is_empty()).unwrap_or_default();
        edits.sort();
        edits.dedup();
        edits
    }

    /// Without tests.
    pub fn edited_files(&self) -> impl Iterator<Item = &'a EditedFile> {
        self.edited.iter().flatten().copied()
    }

    /// The functions that hold a location: a closure relies on its owner's checks.
    pub fn around(&self, location: &Location) -> Vec<Function> {
        let Some(&module) = self.modules.get(&*location.path.to_string()) else {
            return Vec::new();
        };
        let functions = self.code.program.modules[module].functions.iter();
        let around = functions.zip(self.extents(module)).enumerate().filter(|(_, (it, lines))| {
            !matches!(it.kind, FunctionKind::TopLevel | FunctionKind::Class)
                && lines.contains(&location.start.line)
        });
        let around: Vec<Function> = around.map(|(at, _)| (module, FunctionId::new(at))).collect();
        if around.is_empty() { vec![(module, FunctionId::TOP_LEVEL)] } else { around }
    }

    pub fn extents(&self, module: usize) -> &[RangeInclusive<u32>] {
        self.extents[module].get_or_init(|| {
            let lines = LineIndex::new(self.code.texts[module]);
            let line = |offset: u32| lines.position(offset as usize).line;
            let functions = self.code.program.modules[module].functions.iter();
            functions.map(|it| line(it.span.start)..=line(it.span.end)).collect()
        })
    }

    fn within(&self, (module, function): Function) -> Vec<Edit> {
        let Some(file) = self.edited[module] else { return Vec::new() };
        self.edits_in(file, &self.extents(module)[function.index()])
    }

    fn edits_in(&self, file: &EditedFile, lines: &RangeInclusive<u32>) -> Vec<Edit> {
        let hunks = &self.diff.lines(file).hunks;
        // A file that was only renamed may now be imported, or no longer be left out.
        if hunks.is_empty() && file.path(Side::Base) != file.path(Side::Head) {
            return vec![whole(file.name.clone(), false)];
        }
        hunks.iter().filter(|it| it.touches(self.side, lines)).map(|it| edit(file, it)).collect()
    }

    fn in_callees(&self, on_trace: &[Function]) -> Vec<Edit> {
        let functions = self.functions.get_or_init(|| {
            let mut named = FxHashMap::<&str, Vec<Function>>::default();
            for (module, code) in self.code.program.modules.iter().enumerate() {
                for (at, function) in code.functions.iter().enumerate() {
                    let function = (function.name.as_str(), (module, FunctionId::new(at)));
                    named.entry(function.0).or_default().push(function.1);
                }
            }
            named
        });
        let mut seen: FxHashSet<&str> = on_trace.iter().map(|&it| self.name(it)).collect();
        let mut callers = on_trace.to_vec();
        for _ in 0..MAX_CALLS {
            let names = callers.iter().flat_map(|&it| words(self.text(it)));
            let namesakes =
                names.filter(|name| seen.insert(name)).filter_map(|it| functions.get(it));
            let followed = namesakes.flat_map(|all| {
                all.iter().filter(|it| all.len() <= MAX_NAMESAKES || self.edited[it.0].is_some())
            });
            callers = followed.copied().collect();
            let edits: Vec<Edit> = callers.iter().flat_map(|&it| self.within(it)).collect();
            if !edits.is_empty() {
                return edits;
            }
        }
        Vec::new()
    }

    /// A guard may be imported under another name, or be a list or a pattern and no function.
    fn in_imports(&self, on_trace: &[Function]) -> Vec<Edit> {
        let links = &self.code.program.links;
        let mut seen: FxHashSet<usize> = on_trace.iter().map(|function| function.0).collect();
        let mut importers = Vec::from_iter(seen.iter().copied());
        for _ in 0..MAX_CALLS {
            let targets = importers.iter().flat_map(|&module| &links.imports[module]);
            let namespaces =
                targets.filter_map(|it| Some(&links.namespaces[it.namespace?.index()]));
            let modules = namespaces.flat_map(|it| &it.modules).map(|module| module.index());
            importers = modules.filter(|&module| seen.insert(module)).collect();
            let files = importers.iter().filter_map(|&module| self.edited[module]);
            let edits: Vec<Edit> = files.flat_map(|it| self.edits_in(it, &EVERY_LINE)).collect();
            if !edits.is_empty() {
                return edits;
            }
        }
        Vec::new()
    }

    /// Edits that name a function of the trace, as a new route does.
    fn naming(&self, on_trace: &[Function]) -> Vec<Edit> {
        let mentions = self.mentions.get_or_init(|| {
            let mut mentions = FxHashMap::<&str, Vec<Edit>>::default();
            for file in self.edited_files() {
                let diff = self.diff.lines(file);
                for side in Side::BOTH {
                    let lines: Vec<&str> = diff.texts[side as usize].lines().collect();
                    for hunk in &diff.hunks {
                        let names = hunk.on(side).flat_map(|line| words(lines[line as usize - 1]));
                        for name in FxHashSet::from_iter(names) {
                            mentions.entry(name).or_default().push(edit(file, hunk));
                        }
                    }
                }
            }
            mentions
        });
        let names = FxHashSet::from_iter(on_trace.iter().map(|&it| self.name(it)));
        names.into_iter().filter_map(|name| mentions.get(name)).flatten().cloned().collect()
    }

    fn name(&self, (module, function): Function) -> &'a str {
        self.code.program.modules[module].function(function).name.as_str()
    }

    fn text(&self, (module, function): Function) -> &'a str {
        let span = self.code.program.modules[module].function(function).span;
        self.code.texts[module].get(span.range()).unwrap_or_default()
    }
}

pub(super) fn edit(file: &EditedFile, hunk: &Hunk) -> Edit {
    let lines = hunk.on(Side::Head);
    Edit { path: file.name.clone(), line: lines.start, is_removal: lines.is_empty() }
}

pub(super) fn whole(path: ReportPath, is_removal: bool) -> Edit {
    Edit { path, line: 1, is_removal }
}
