//! What became of each finding, and the evidence. Every text here is masked.

use std::time::Duration;

use sluice_finding::Finding;

use crate::diff;
use crate::patch::{Author, Change};

#[derive(Default)]
pub struct Outcome {
    /// One for each finding that got a patch, in the order of a report.
    pub fixes: Vec<Fix>,
    /// Those that went away with the patches for others.
    pub also_fixed: Vec<Finding>,
    /// Those that got no patch, each with the reason.
    pub unfixed: Vec<(Finding, String)>,
    /// All the patches that are ready, together. This alone is not masked.
    pub changes: Vec<Change>,
    /// Of `changes`.
    pub diff: String,
    pub effort: Effort,
}

impl Outcome {
    pub fn ready(&self) -> impl Iterator<Item = &Fix> {
        self.fixes.iter().filter(|fix| fix.evidence.status == Status::Ready)
    }

    /// Whether `diff` hides a secret, and so no longer fits the files.
    pub fn is_diff_masked(&self) -> bool {
        self.diff
            != self
                .changes
                .iter()
                .map(|it| diff::unmasked(&it.before, &it.after))
                .collect::<String>()
    }

    /// How many findings `changes` leaves.
    pub fn left(&self) -> usize {
        self.fixes.len() - self.ready().count() + self.unfixed.len()
    }
}

#[derive(Clone, Copy, Default)]
pub struct Effort {
    pub rescans: usize,
    pub rescan_time: Duration,
    /// Runs of the user's commands.
    pub commands: usize,
    pub command_time: Duration,
}

pub struct Fix {
    pub finding: Finding,
    pub author: Author,
    pub title: String,
    /// What the reader must know or do.
    pub notes: Vec<String>,
    pub diff: String,
    /// How many patches of this author came before it.
    pub revisions: usize,
    pub evidence: Evidence,
}

#[derive(Clone, Debug, Default)]
pub struct Evidence {
    pub status: Status,
    /// Why it is not ready, as a clause.
    pub reason: String,
    /// Missing unless it failed no gate.
    pub quality: Option<Quality>,
    /// How many other patches were in place when it passed.
    pub alongside: usize,
    gates: [Check; 4],
}

impl Evidence {
    pub fn gates(&self) -> impl Iterator<Item = (Gate, &Check)> {
        Gate::ALL.into_iter().zip(&self.gates)
    }

    pub fn failure(&self) -> Option<(Gate, &Check)> {
        self.gates().find(|(_, check)| check.result == Verdict::Failed)
    }

    pub(crate) fn with(mut self, gate: Gate, check: Check) -> Self {
        if check.result == Verdict::Failed {
            (self.status, self.reason) = (Status::Failed, check.detail.clone());
        }
        self.gates[gate as usize] = check;
        self
    }

    pub(crate) fn refused(self, status: Status, reason: String) -> Self {
        Self { status, reason, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// It failed no gate.
    #[default]
    Ready,
    Failed,
    /// It gets rid of the finding by other means than a repair.
    Rejected,
    /// It failed no gate, and its quality is too low.
    HeldBack,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gate {
    Parse,
    Lint,
    Rescan,
    Tests,
}

#[derive(Clone, Debug, Default)]
pub struct Check {
    pub result: Verdict,
    /// A clause.
    pub detail: String,
    /// What a command said of its failure.
    pub output: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed,
    #[default]
    NotRun,
}

#[derive(Clone, Debug, Default)]
pub struct Quality {
    /// The points lost, and what for.
    pub deductions: Vec<(u32, String)>,
    /// How many of its executable lines the tests ran, or why that is not known.
    pub coverage: Option<String>,
}

impl Quality {
    pub const BEST: u32 = 100;

    pub fn score(&self) -> u32 {
        Self::BEST.saturating_sub(self.deductions.iter().map(|(points, _)| points).sum())
    }

    /// The score with its grounds.
    pub fn describe(&self) -> String {
        let lost = self.deductions.iter().map(|(points, why)| format!("{why} (-{points})"));
        let parts = [format!("{} of {}", self.score(), Self::BEST)].into_iter().chain(lost);
        Vec::from_iter(parts.chain(self.coverage.clone())).join("; ")
    }
}

impl Check {
    pub(crate) fn passed(detail: impl Into<String>) -> Self {
        Self { result: Verdict::Passed, detail: detail.into(), ..Self::default() }
    }

    pub(crate) fn failed(detail: impl Into<String>) -> Self {
        Self { result: Verdict::Failed, detail: detail.into(), ..Self::default() }
    }

    pub(crate) fn not_run(detail: impl Into<String>) -> Self {
        Self { detail: detail.into(), ..Self::default() }
    }
}

impl Gate {
    pub const ALL: [Self; 4] = [Self::Parse, Self::Lint, Self::Rescan, Self::Tests];

    pub fn name(self) -> &'static str {
        ["parse", "lint", "rescan", "tests"][self as usize]
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        ["ready", "failed", "rejected", "held back"][self as usize]
    }
}

impl Verdict {
    pub fn name(self) -> &'static str {
        ["passed", "failed", "not run"][self as usize]
    }
}

impl Author {
    pub fn name(self) -> &'static str {
        ["exact", "model"][self as usize]
    }
}
