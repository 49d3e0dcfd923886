//! Tries patches together: the rescan, the linter, the tests, and then each patch's quality.

use std::time::Instant;

use sluice_finding::counted;

use super::rescan::{self, Comparison, Problem};
use super::shell::{Ran, Shell};
use super::sift::{Blame, Trial, sift};
use super::{Candidate, lint};
use crate::outcome::{Check, Effort, Evidence, Gate, Status};
use crate::patch::{Author, Changes, Edited};
use crate::quality::Coverage;
use crate::tree::Tree;
use crate::{FixError, Project};

/// The trials of one round, which all start from one tree.
pub(crate) struct Trials<'a, 'b> {
    project: &'a Project<'a>,
    tree: &'a Tree,
    candidates: &'a [Candidate],
    shell: &'a mut Shell<'b>,
    effort: &'a mut Effort,
    /// The runs without any patch of this round, which are made only if something needs them.
    lint_before: Option<Ran>,
    tests_before: Option<Ran>,
}

/// Candidates by their numbers, each with its evidence.
type Judged = Vec<(usize, Evidence)>;

/// A tree that failed no gate.
pub(crate) struct Passed {
    pub tree: Tree,
    /// For each finding of the tree before, the one that it has become.
    pub successors: Vec<Option<usize>>,
    /// For each patch in it, once they are rated.
    evidence: Vec<Evidence>,
}

/// A gate that some patch failed.
struct Failure {
    gate: Gate,
    check: Check,
    /// Those surely at fault, by their positions in the trial.
    culprits: Vec<(usize, Check)>,
}

impl<'a, 'b> Trials<'a, 'b> {
    pub fn new(
        project: &'a Project<'a>,
        tree: &'a Tree,
        candidates: &'a [Candidate],
        shell: &'a mut Shell<'b>,
        effort: &'a mut Effort,
    ) -> Self {
        Self { project, tree, candidates, shell, effort, lint_before: None, tests_before: None }
    }

    /// Of candidates that do not overlap. Gives the evidence for each, and the tree that holds
    /// those that are ready.
    pub fn verify(mut self, mut items: Vec<usize>) -> Result<(Judged, Option<Passed>), FixError> {
        let mut all = Vec::new();
        // Commands are slow, so they are spared the patches that a rescan alone can drop.
        if !self.shell.commands.is_empty() && items.len() > 1 {
            let sifted = sift(items, |items| Ok::<_, FixError>(self.rescan(items)?.map(drop)))?;
            (items, all) = (sifted.kept, sifted.dropped);
        }
        let mut sifted = sift(items, |items| self.try_all(items))?;
        let passed = sifted.proof.iter_mut().flat_map(|proof| proof.evidence.drain(..));
        all.extend(sifted.dropped.into_iter().chain(sifted.kept.into_iter().zip(passed)));
        Ok((all, sifted.proof))
    }

    fn try_all(&mut self, items: &[usize]) -> Result<Trial<Passed, Evidence>, FixError> {
        let Passed { tree, successors, .. } = match self.rescan(items)? {
            Ok(rescanned) => rescanned,
            Err(blame) => return Ok(Err(blame)),
        };
        let gone = Check::passed("the finding is gone, and none is added");
        let mut shared = super::parsed().with(Gate::Rescan, gone);
        for gate in [Gate::Lint, Gate::Tests] {
            let outcome = match gate {
                Gate::Lint => self.lint(&tree, items)?,
                _ => self.test(&tree, items)?,
            };
            match outcome {
                Ok(check) => shared = shared.with(gate, check),
                Err(failure) => return Ok(Err(failure.blame(items, &shared))),
            }
        }
        let evidence = self.rate(&tree, items, &shared)?;
        let held =
            items.iter().copied().zip(&evidence).filter(|(_, it)| it.status != Status::Ready);
        let culprits: Vec<_> = held.map(|(item, evidence)| (item, evidence.clone())).collect();
        if culprits.is_empty() {
            return Ok(Ok(Passed { tree, successors, evidence }));
        }
        let reason = "it lowers the quality of another patch".to_owned();
        Ok(Err(Blame { culprits, otherwise: shared.refused(Status::HeldBack, reason) }))
    }

    fn rescan(&mut self, items: &[usize]) -> Result<Trial<Passed, Evidence>, FixError> {
        let (patches, changes) = (self.patches(items), self.together(items));
        let files = match changes.made() {
            Ok(files) => files,
            Err(detail) => {
                return Ok(Err(Blame {
                    culprits: Vec::new(),
                    otherwise: *super::unparsed(detail),
                }));
            }
        };
        self.say("Scanning again", items);
        let (Project { scanner, config, .. }, started) = (self.project, Instant::now());
        let tree = self.tree.edited(&files, |target| scanner.scan(target, config, &|_| {}))?;
        self.effort.rescans += 1;
        self.effort.rescan_time += started.elapsed();

        let comparison = Comparison::new(self.tree, &tree, &files);
        let successors = comparison.successors();
        let mut problems = comparison.problems(&successors, &patches);
        // A model may only have made the flow harder to follow.
        if problems.is_empty() && patches.iter().any(|it| it.patch.author == Author::Model) {
            let audit = scanner.scan(&tree.target, &config.for_audit(), &|_| {})?;
            problems = comparison.obscured(&audit.result.findings, &patches);
        }
        let evidence = |it: &Problem| super::parsed().with(it.gate, Check::failed(&it.detail));
        let Some(otherwise) = problems.first().map(evidence) else {
            return Ok(Ok(Passed { tree, successors, evidence: Vec::new() }));
        };
        let culprits = problems.iter().filter_map(|it| Some((items[it.culprit?], evidence(it))));
        Ok(Err(Blame { culprits: culprits.collect(), otherwise }))
    }

    fn lint(&mut self, tree: &Tree, items: &[usize]) -> Result<Result<Check, Failure>, FixError> {
        let Some(line) = &self.shell.commands.lint else {
            return Ok(Ok(Check::not_run("no --lint command")));
        };
        self.say("Running the linter", items);
        let after = self.shell.run(line, tree, self.effort)?;
        let reader = lint::Reader::new(tree.paths().map(ToString::to_string));
        let reports = reader.reports(&after.output);
        let passed = Check::passed(format!("the linter reports nothing new{}", self.setting()));
        if after.failure.is_none() && reports.is_empty() {
            return Ok(Ok(passed));
        }
        if self.lint_before.is_none() {
            self.lint_before = Some(self.shell.run(line, self.tree, self.effort)?);
        }
        let before = self.lint_before.as_ref().unwrap_or(&after);
        let known = reader.reports(&before.output);
        let added = lint::added(&known, &reports);
        let reporting = |added: &[&str]| Check {
            output: self.shell.excerpt(&added.join("\n")),
            ..Check::failed(format!("the linter reports {}", counted(added.len(), "new problem")))
        };
        if !added.is_empty() {
            let patches = self.patches(items);
            let mut own = vec![Vec::new(); items.len()];
            for report in &added {
                let is_named = |it: &Candidate| {
                    it.patch.files.iter().any(|it| lint::names(report, &it.0.path.to_string()))
                };
                rescan::only(&patches, is_named).inspect(|&at| own[at].push(*report));
            }
            let own = own.iter().enumerate().filter(|(_, own)| !own.is_empty());
            let culprits = own.map(|(at, own)| (at, reporting(own))).collect();
            return Ok(Err(Failure { gate: Gate::Lint, check: reporting(&added), culprits }));
        }
        // A failure is harmless only if it is that of the problems that were there before.
        let is_old = before.failure.is_some() && after.is_complete && !reports.is_empty();
        if after.failure.is_none() || is_old {
            return Ok(Ok(passed));
        }
        let is_broken = before.failure.is_some() && (known.is_empty() || !before.is_complete);
        Ok(Err(self.failure(Gate::Lint, &after, is_broken, items)))
    }

    fn test(&mut self, tree: &Tree, items: &[usize]) -> Result<Result<Check, Failure>, FixError> {
        let Some(line) = &self.shell.commands.test else {
            return Ok(Ok(Check::not_run("no --test command")));
        };
        self.say("Running the tests", items);
        let after = self.shell.run(line, tree, self.effort)?;
        if after.failure.is_none() {
            return Ok(Ok(Check::passed(format!("the tests pass{}", self.setting()))));
        }
        if self.tests_before.is_none() {
            self.tests_before = Some(self.shell.run(line, self.tree, self.effort)?);
        }
        let is_broken = self.tests_before.as_ref().is_some_and(|it| it.failure.is_some());
        Ok(Err(self.failure(Gate::Tests, &after, is_broken, items)))
    }

    /// The evidence for each patch of a tree that failed no gate.
    fn rate(
        &mut self,
        tree: &Tree,
        items: &[usize],
        shared: &Evidence,
    ) -> Result<Vec<Evidence>, FixError> {
        let changes = self.together(items);
        let files: Vec<Edited<'_>> = changes.made().unwrap_or_default();
        let mut coverage = None;
        if let Some(line) = &self.shell.commands.coverage {
            self.say("Measuring coverage", items);
            let ran = self.shell.run(line, tree, self.effort)?;
            coverage = Some(Coverage::read(&ran.report.unwrap_or_default()));
        }
        let rated = self.patches(items).into_iter().map(|candidate| {
            let mut quality = candidate.quality.clone();
            coverage.iter().for_each(|it| it.rate(&candidate.patch.files, &files, &mut quality));
            let (score, least) = (quality.score(), self.project.min_quality);
            let mut evidence = shared.clone();
            (evidence.quality, evidence.alongside) = (Some(quality), items.len() - 1);
            if score >= least {
                return evidence;
            }
            evidence.refused(Status::HeldBack, format!("its quality of {score} is below {least}"))
        });
        Ok(rated.collect())
    }

    /// If the command fails without the patches too, halving them would tell nothing.
    fn failure(&self, gate: Gate, ran: &Ran, is_broken: bool, items: &[usize]) -> Failure {
        let how = ran.failure.as_deref().unwrap_or_default();
        let also = if is_broken { ", and fails without the patch too" } else { "" };
        let check = Check {
            output: self.shell.excerpt(&ran.output),
            ..Check::failed(format!("the command {how}{}{also}", self.setting()))
        };
        let culprits =
            (0..items.len()).filter(|_| is_broken).map(|at| (at, check.clone())).collect();
        Failure { gate, check, culprits }
    }

    fn patches(&self, items: &[usize]) -> Vec<&'a Candidate> {
        items.iter().map(|&item| &self.candidates[item]).collect()
    }

    fn together(&self, items: &[usize]) -> Changes {
        let mut changes = Changes::default();
        self.patches(items).iter().for_each(|it| _ = changes.absorb(&it.patch.files));
        changes
    }

    fn setting(&self) -> &'static str {
        if self.shell.sandbox.is_some() { " in the sandbox" } else { "" }
    }

    fn say(&self, doing: &str, items: &[usize]) {
        (self.project.progress)(format!(
            "{doing} with {} of {} patches",
            items.len(),
            self.candidates.len()
        ));
    }
}

impl Failure {
    fn blame(self, items: &[usize], so_far: &Evidence) -> Blame<Evidence> {
        let evidence = |check| so_far.clone().with(self.gate, check);
        let culprits = self.culprits.into_iter().map(|(at, check)| (items[at], evidence(check)));
        Blame { culprits: culprits.collect(), otherwise: evidence(self.check) }
    }
}
