//! All that a judge is shown of one finding.

use std::ops::Range;

use serde::Serialize;
use sluice_finding::{Finding, Location};
use sluice_ir::{FunctionKind, Module};

use super::Referee;
use crate::{Context, Index, PlaceError, Region, Verdict};

/// A requirement that a finding may show a breach of.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Control<'a> {
    pub id: &'a str,
    pub statement: &'a str,
}

/// Its code is masked. Any other text must go through [`Case::masked`] before it is sent.
pub struct Case<'a> {
    pub finding: &'a Finding,
    pub control: Option<Control<'a>>,
    /// Without the comments that end its lines: they prove nothing, and can only sway a judge.
    pub context: Context,
    /// People's verdicts on similar findings.
    pub examples: Vec<&'a Verdict>,
    /// The context as it is written.
    written: Context,
    index: &'a Index,
}

impl<'a> Case<'a> {
    pub(super) fn new(
        referee: &Referee<'a>,
        finding: &'a Finding,
        control: Option<Control<'a>>,
    ) -> Result<Self, PlaceError> {
        let index = referee.index;
        let written = index.context_of(finding, referee.budget)?;
        let context = written.clone().without_comments(index);
        // A verdict on a finding says nothing of a control.
        let examples = if control.is_none() { referee.examples.like(finding) } else { Vec::new() };
        Ok(Self { finding, control, context, examples, written, index })
    }

    pub fn masked(&self, text: &str) -> String {
        self.index.masked(text)
    }

    pub(super) fn quotable(&self) -> impl Iterator<Item = &Region> {
        self.context.regions().chain(self.written.regions())
    }

    /// Everything that an answer depends on. It has no line number, so moved code keeps its answer.
    pub(super) fn key(&self) -> impl Serialize + '_ {
        let Finding { rule, message, .. } = self.finding;
        let lines: Vec<_> = (self.context.regions())
            .flat_map(|it| {
                (it.start_line..).zip(it.text.split('\n')).map(move |line| (&it.path, line))
            })
            .filter(|(_, (_, code))| !code.trim().is_empty())
            .collect();
        let offset = |at: &Location| {
            let shown = lines
                .iter()
                .position(|(path, (line, _))| **path == at.path && *line == at.start.line);
            (shown, at.start.column, at.excerpt.text[at.excerpt.marked.clone()].to_owned())
        };
        let places: Vec<_> = self.finding.locations().map(offset).collect();
        let code: Vec<_> = lines.iter().map(|(path, (_, code))| (path.as_bytes(), *code)).collect();
        let examples: Vec<_> =
            self.examples.iter().map(|it| (it.verdict, &it.reason, &it.code)).collect();
        (self.control, &rule.id, &rule.description, message, code, places, examples)
    }
}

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
        let around = |module: &&Module| {
            let next = module.comments.partition_point(|it| it.end as usize <= offset);
            Some(module.comments.get(next)?.range()).filter(|it| it.start <= offset)
        };
        modules
            .iter()
            .find_map(around)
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
