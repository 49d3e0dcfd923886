//! A context without its comments, which prove nothing and can only sway a model.

use std::ops::Range;

use sluice_ir::{FunctionKind, Module};

use crate::{Context, Index, Region};

impl Context {
    pub(crate) fn without_comments(mut self, index: &Index) -> Self {
        for region in self.pieces.iter_mut().flat_map(|piece| &mut piece.regions) {
            if let Some(bare) = without_comments(index, region) {
                *region = bare;
            }
        }
        self
    }
}

/// Only what a parser took for a comment goes. In markup, and in a language that is not analysed,
/// something that looks like one may still run.
pub(crate) fn without_comments(index: &Index, region: &Region) -> Option<Region> {
    let document = index.document(&region.path).ok()?;
    let tops = index
        .functions_in(&region.path)
        .filter(|&it| index.code(it).kind == FunctionKind::TopLevel);
    let modules: Vec<&Module> =
        tops.map(|it| index.module(it)).filter(|it| it.template.is_none()).collect();
    let comment_at = |offset: usize| {
        modules
            .iter()
            .find_map(|module| Some(module.comment_at(offset)?.range()))
            .filter(|it| !document.text[document.clamp(it.clone())].starts_with("<!--"))
    };
    let bare = |(number, shown): (u32, &str)| {
        let line = document.line(number);
        let start = line.start + document.text[line].find(shown)?;
        let mut kept = shown.trim_end();
        while let Some(comment) =
            kept.len().checked_sub(1).and_then(|last| comment_at(start + last))
        {
            kept = kept.get(..comment.start.saturating_sub(start))?.trim_end();
        }
        Some(start..start + kept.len())
    };
    let lines = (region.start_line..).zip(region.text.split('\n'));
    Some(document.region(lines.map(bare).collect::<Option<Vec<Range<usize>>>>()?))
}
