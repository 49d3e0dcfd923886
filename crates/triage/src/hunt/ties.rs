//! Whether a place has to do with the change: by nearness, or by a short path of calls.

use rustc_hash::FxHashMap;
use sluice_finding::{Edit, ReportPath, Tie};
use sluice_scan::review::{Patch, Replacement};

use crate::index::{Document, Func, Index, Link, is_scattered};

const NEAR_LINES: u32 = 10;
const MAX_CALLS: usize = 3;
/// A link that only a name suggests ties nothing.
const LEAST_CERTAINTY: f32 = 0.85;

pub struct Ties<'a> {
    index: &'a Index,
    patches: Option<&'a [Patch]>,
}

impl<'a> Ties<'a> {
    pub fn new(index: &'a Index, patches: Option<&'a [Patch]>) -> Self {
        Self { index, patches }
    }

    /// How far the nearest edit of the file is, and the closest tie.
    pub fn of(&self, path: &ReportPath, line: u32) -> (Option<u32>, Option<Tie>) {
        let Ok(document) = self.index.document_with(path, line) else { return (None, None) };
        if self.patches.is_none() {
            return (None, Some(Tie::Scanned));
        }
        let nearest = self.nearest_edit(path, line, line);
        let near = nearest.clone().filter(|it| it.0 <= NEAR_LINES).map(|it| Tie::Near(it.1));
        (nearest.map(|it| it.0), near.or_else(|| self.by_functions(document, line)))
    }

    fn nearest_edit(&self, path: &ReportPath, first: u32, last: u32) -> Option<(u32, Edit)> {
        let patches = self.patches?;
        let patch = &patches[patches.binary_search_by(|it| it.path.cmp(path)).ok()?];
        let edit = |Replacement { added, .. }: &Replacement| {
            // A removal touches the lines on both sides of it.
            let (from, to) = if added.is_empty() {
                (added.start - 1, added.start)
            } else {
                (added.start, added.end - 1)
            };
            let line = if added.is_empty() { to } else { first.clamp(from, to) };
            let distance = from.saturating_sub(last).max(first.saturating_sub(to));
            (distance, line, added.is_empty())
        };
        let (distance, line, is_removal) = patch.hunks.iter().map(edit).min()?;
        Some((distance, Edit { path: path.clone(), line, is_removal }))
    }

    fn by_functions(&self, document: &Document, line: u32) -> Option<Tie> {
        let func = self
            .index
            .function_on(document, line)
            .filter(|&it| !is_scattered(self.index.code(it)))?;
        if let Some(edit) = self.edit_in(func, None) {
            return Some(Tie::SameFunction(edit));
        }
        let links = &self.index.links;
        let upwards = || self.path_from(func, |it| links.callers(it), |link| link.from);
        let downwards = || self.path_from(func, |it| links.callees(it), |link| link.to);
        upwards().or_else(downwards)
    }

    /// A path goes one way. Two functions that merely share a callee are not tied.
    fn path_from(
        &self,
        start: Func,
        links: impl Fn(Func) -> &'a [Link],
        far_end: fn(&Link) -> Func,
    ) -> Option<Tie> {
        let (mut came_from, mut level) = (FxHashMap::default(), vec![start]);
        for _ in 0..MAX_CALLS {
            for func in std::mem::take(&mut level) {
                for link in links(func).iter().filter(|it| it.certainty >= LEAST_CERTAINTY) {
                    let next = far_end(link);
                    if next == start || came_from.contains_key(&next) || self.index.is_test(next) {
                        continue;
                    }
                    if let Some(edit) = self.edit_in(next, Some(link)) {
                        let rest =
                            std::iter::successors(Some(func), |it| came_from.get(it).copied());
                        let symbols =
                            std::iter::once(next).chain(rest).map(|it| self.index.symbol(it));
                        return Some(Tie::Calls(edit, symbols.collect()));
                    }
                    if !is_scattered(self.index.code(next)) {
                        came_from.insert(next, func);
                        level.push(next);
                    }
                }
            }
        }
        None
    }

    /// Of top-level code, only the statement that `link` is from counts.
    fn edit_in(&self, func: Func, link: Option<&Link>) -> Option<Edit> {
        let (path, function) = (self.index.path(func), self.index.code(func));
        self.nearest_edit(path, 1, 1)?;
        let span = match link.filter(|it| it.from == func).and_then(|it| it.at) {
            _ if !is_scattered(function) => function.span,
            at => function.instructions[at?.index()].span,
        };
        let (first, last) = self.index.document(path).ok()?.lines_of(span.range()).into_inner();
        self.nearest_edit(path, first, last).filter(|it| it.0 == 0).map(|it| it.1)
    }
}
