//! Takes findings to verified patches, in rounds.
//!
//! A round writes a patch for each open finding, and tries those that do not overlap. What passes
//! becomes the tree for the next round, which has the overlapping patches written again and the
//! failed ones revised. Exact fixers have their rounds first, and then a model.

use rayon::prelude::*;
use sluice_finding::{Finding, Fingerprint};
use sluice_process::Sandbox;
use sluice_rules::secrets::Mask;
use sluice_scan::Scan;

use crate::gates::{Candidate, Passed, Shell, Trials, compatible};
use crate::model::Writer;
use crate::outcome::{Effort, Evidence, Fix, Gate, Outcome, Status};
use crate::patch::{Author, Patch};
use crate::tree::Tree;
use crate::{FixError, Model, Project, diff, mechanical};

/// How many rounds an author has for patches that had to wait, besides those for revisions.
const SPARE_ROUNDS: usize = 8;
/// How much the exact fixers may read of one file in a round.
const MEGABYTES_FOR_A_FILE: usize = 64;

/// One finding on its way.
pub(crate) struct Task {
    /// As it was first found.
    pub finding: Finding,
    /// Its index among the current tree's findings, while it is there.
    pub current: Option<usize>,
    /// The latest patch that was judged.
    pub fix: Option<Fix>,
    /// Why the latest author gave no patch.
    reason: String,
    /// Whether the current author is to write one.
    is_open: bool,
}

struct Run<'a> {
    project: &'a Project<'a>,
    tree: Tree,
    tasks: Vec<Task>,
    /// Of the first scan, so it keeps the secrets that patches remove.
    mask: Mask,
    shell: Shell<'a>,
    effort: Effort,
}

/// Writes and verifies patches for the wanted findings of a scan. No file of the project changes.
pub fn fix(
    project: &Project<'_>,
    scan: Scan,
    is_wanted: impl Fn(&Finding) -> bool,
) -> Result<Outcome, FixError> {
    let wanted = scan.result.findings.iter().enumerate().filter(|(_, it)| is_wanted(it));
    let tasks = wanted.map(|(at, finding)| Task {
        finding: finding.clone(),
        current: Some(at),
        fix: None,
        reason: String::new(),
        is_open: true,
    });
    let mut run = Run {
        project,
        tasks: tasks.collect(),
        mask: scan.mask.clone(),
        shell: Shell::new(&project.commands, scan.mask.clone()),
        tree: Tree::new(project.target.clone(), scan),
        effort: Effort::default(),
    };
    run.with_exact_fixers()?;
    if let Some(model) = &project.model {
        run.with_model(model)?;
    }
    Ok(run.finish())
}

impl Run<'_> {
    fn with_exact_fixers(&mut self) -> Result<(), FixError> {
        let scanner = self.project.scanner;
        let write = |tree: &Tree, tasks: &[&Task]| {
            let in_file = |findings: &[&Finding]| match tree.source(&findings[0].location.path) {
                Ok(source) => mechanical::patches(findings, &source, MEGABYTES_FOR_A_FILE),
                Err(reason) => findings.iter().map(|_| Err(reason.clone())).collect(),
            };
            let findings = Vec::from_iter(tasks.iter().map(|task| task.in_tree(tree)));
            let files = findings.par_chunk_by(mechanical::in_same_file);
            Ok(scanner.run(|| files.flat_map_iter(in_file).collect()))
        };
        // Patches that are each sound may not parse side by side, and then do one after the other.
        let is_retried = |fix: &Fix| {
            fix.revisions == 0 && fix.evidence.failure().is_some_and(|(it, _)| it == Gate::Parse)
        };
        self.in_rounds(1, write, is_retried)
    }

    fn with_model(&mut self, model: &Model) -> Result<(), FixError> {
        self.tasks.iter_mut().for_each(|task| task.is_open = task.current.is_some());
        if self.open().is_empty() {
            return Ok(());
        }
        if model.is_sandboxed && !self.project.commands.is_empty() {
            match Sandbox::detect() {
                Ok(sandbox) => self.shell.sandbox = Some(sandbox),
                Err(cause) => {
                    let reason = format!(
                        "a model's patch cannot be tested, as {cause}; --no-sandbox tests it without"
                    );
                    self.give_up(&reason);
                    return Ok(());
                }
            }
        }
        let mut writer = Writer::new(self.project, model, self.mask.clone());
        let is_retried = |fix: &Fix| fix.revisions < model.revisions;
        self.in_rounds(model.revisions, |tree, tasks| writer.write(tree, tasks), is_retried)
    }

    /// `write` gives each task a patch or the reason for none.
    fn in_rounds(
        &mut self,
        revisions: usize,
        mut write: impl FnMut(&Tree, &[&Task]) -> Result<Vec<Result<Patch, String>>, FixError>,
        is_retried: impl Fn(&Fix) -> bool,
    ) -> Result<(), FixError> {
        for _ in 0..revisions + SPARE_ROUNDS {
            let open = self.open();
            if open.is_empty() {
                break;
            }
            let tasks = Vec::from_iter(open.iter().map(|&at| &self.tasks[at]));
            let mut patches = Vec::new();
            for (at, written) in open.iter().copied().zip(write(&self.tree, &tasks)?) {
                match written {
                    Ok(patch) => patches.push((at, patch)),
                    Err(reason) => self.tasks[at].close(reason),
                }
            }
            for at in self.judge(patches)? {
                let task = &mut self.tasks[at];
                task.is_open = task.current.is_some() && task.fix.as_ref().is_some_and(&is_retried);
            }
        }
        self.give_up("its patch overlaps too many others; apply those, and run again");
        Ok(())
    }

    /// Gives the tasks whose patches were judged. The others wait for those.
    fn judge(&mut self, patches: Vec<(usize, Patch)>) -> Result<Vec<usize>, FixError> {
        let Self { project, tree, tasks, mask, shell, effort } = self;
        let inspect = |(at, patch): (usize, Patch)| {
            Some((at, Candidate::inspect(tasks[at].current?, patch, tree, mask)))
        };
        let (owners, candidates): (Vec<usize>, Vec<Candidate>) =
            project.scanner.run(|| patches.into_par_iter().filter_map(inspect).unzip());

        let (sound, unsound): (Vec<_>, Vec<_>) =
            candidates.iter().enumerate().partition(|(_, it)| it.evidence.status == Status::Ready);
        let items = compatible(sound.into_iter().map(|(item, it)| (item, &it.patch.files)));
        let mut judged =
            Vec::from_iter(unsound.into_iter().map(|(item, it)| (item, it.evidence.clone())));
        let (tried, passed) =
            Trials::new(project, tree, &candidates, shell, effort).verify(items)?;
        judged.extend(tried);
        let judged = judged.into_iter().map(|(item, evidence)| {
            tasks[owners[item]].record(&candidates[item], evidence, mask);
            owners[item]
        });
        let judged = judged.collect();
        if let Some(Passed { tree: next, successors, .. }) = passed {
            tasks
                .iter_mut()
                .for_each(|task| task.current = task.current.and_then(|it| successors[it]));
            *tree = next;
        }
        Ok(judged)
    }

    fn open(&self) -> Vec<usize> {
        let is_open = |&at: &usize| self.tasks[at].is_open && self.tasks[at].current.is_some();
        (0..self.tasks.len()).filter(is_open).collect()
    }

    fn give_up(&mut self, reason: &str) {
        self.open().into_iter().for_each(|at| self.tasks[at].close(reason.to_owned()));
    }

    fn finish(self) -> Outcome {
        let changes = Vec::from_iter(self.tree.changes.values().cloned());
        let diff =
            changes.iter().map(|it| diff::unified(&it.before, &it.after, &self.mask)).collect();
        let mut outcome = Outcome { changes, diff, effort: self.effort, ..Outcome::default() };
        for Task { finding, current, fix, reason, .. } in self.tasks {
            match fix {
                Some(fix) if current.is_some() || fix.evidence.status == Status::Ready => {
                    outcome.fixes.push(fix)
                }
                _ if current.is_none() => outcome.also_fixed.push(finding),
                _ => outcome.unfixed.push((finding, self.mask.text(&reason).into_owned())),
            }
        }
        outcome
    }
}

impl Task {
    pub fn id(&self) -> Fingerprint {
        self.finding.fingerprint
    }

    /// The finding as it stands in the current tree, if the task is open.
    pub fn in_tree<'a>(&'a self, tree: &'a Tree) -> &'a Finding {
        self.current.map_or(&self.finding, |at| &tree.findings()[at])
    }

    fn close(&mut self, reason: String) {
        (self.reason, self.is_open) = (reason, false);
    }

    fn record(&mut self, candidate: &Candidate, evidence: Evidence, mask: &Mask) {
        let Patch { author, title, notes, .. } = &candidate.patch;
        let earlier = self.fix_by(*author);
        self.fix = Some(Fix {
            finding: self.finding.clone(),
            author: *author,
            title: mask.text(title).into_owned(),
            notes: notes.iter().map(|note| mask.text(note).into_owned()).collect(),
            diff: candidate.diff.clone(),
            revisions: earlier.map_or(0, |fix| fix.revisions + 1),
            evidence,
        });
    }

    /// The latest patch, if this author wrote it.
    pub fn fix_by(&self, author: Author) -> Option<&Fix> {
        self.fix.as_ref().filter(|fix| fix.author == author)
    }
}
