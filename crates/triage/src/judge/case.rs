//! All that a judge is shown of one finding.

use serde::Serialize;
use sluice_finding::{Finding, LLM_SCANNER, Location};

use super::Referee;
use crate::{Context, Index, PlaceError, Region, Verdict};

/// A requirement that a finding may show a breach of.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Control<'a> {
    pub id: &'a str,
    pub statement: &'a str,
}

impl Control<'_> {
    /// That of the breaches of it that a model suspects.
    pub fn rule_id(&self) -> String {
        format!("{LLM_SCANNER}/{}", self.id)
    }
}

/// Its code is masked. Any other text must go through [`Case::masked`] before it is sent.
pub struct Case<'a> {
    pub finding: &'a Finding,
    pub control: Option<Control<'a>>,
    /// Without the comments that end its lines.
    pub context: Context,
    /// People's verdicts on similar findings.
    pub examples: Vec<&'a Verdict>,
    /// The context as it is written.
    written: Context,
    pub(super) index: &'a Index,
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

    /// Whether the finding only stands for a function that is to be read against the control.
    pub fn is_inspection(&self) -> bool {
        self.control.is_some_and(|it| it.rule_id() == self.finding.rule.id)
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
