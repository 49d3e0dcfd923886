//! Runs a scanner over the tasks: in parallel, within a time limit, and only where needed.

mod scan;
mod scanner;
mod shards;
mod single;

use std::num::NonZeroUsize;
use std::time::Duration;

use fs_err as fs;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use self::scan::Cost;
pub(crate) use self::scan::execute;
pub use self::scanner::Scanner;
use crate::download::Network;
use crate::files::{self, Version};
use crate::groups::{grouped, sorted_set};
use crate::harness::Progress;
use crate::layout::ToolFiles;
use crate::matching::Status;
use crate::package::contents::{self, Snapshot};
use crate::shard::Shard;
use crate::task::{Side, Task, Tree};
use crate::{Error, Harness, Result, StepReport, benchmarks};

/// The name of the directory that a scanner is given, by which its paths are recognised.
pub(crate) const STAGED_TREE: &str = "sluice-eval-tree";

#[derive(Clone, Debug)]
pub struct RunOptions {
    /// The first so many tasks of each benchmark.
    pub limit: Option<usize>,
    /// Scans at once; by default one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// For each scan.
    pub timeout: Duration,
    /// Scan again what is already done.
    pub force: bool,
    /// Also scan the trees of simulated pull requests.
    pub pull_requests: bool,
    /// Only this share of the scans.
    pub shard: Option<Shard>,
}

impl Default for RunOptions {
    fn default() -> Self {
        let timeout = Duration::from_secs(3600);
        Self { limit: None, jobs: None, timeout, force: false, pull_requests: false, shard: None }
    }
}

/// What became of the scan that was to write `<name>.sarif`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunRecord {
    pub schema_version: Version,
    pub name: String,
    pub benchmark: String,
    /// In order.
    pub tasks: Vec<String>,
    pub status: Status,
    pub cause: Option<String>,
    pub command: String,
    /// The same in every record of one scan. It changes with the scanner or the tree.
    pub scan_id: String,
    pub tree_sha256: Option<String>,
    pub sarif_sha256: Option<String>,
    pub cost: Option<Cost>,
}

impl RunRecord {
    pub(crate) fn read_all(tool: &ToolFiles) -> Result<Vec<Self>> {
        files::list_ending(&tool.runs, ".json")?.iter().map(|path| files::read_json(path)).collect()
    }

    pub(crate) fn covers(&self, task: &Task) -> bool {
        self.tasks.binary_search(&task.task_id).is_ok()
    }
}

/// A tree that a task needs a result for.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    task: &'a Task,
    side: Side,
    tree: &'a Tree,
}

impl Wanted<'_> {
    /// Tasks that are files of one tree have one SARIF file between them.
    fn output_name(&self) -> String {
        match benchmarks::contents(self.task).shared {
            Some(_) => self.task.benchmark.clone(),
            None => self.task.file_stem(self.side),
        }
    }
}

struct Run<'a> {
    harness: &'a Harness,
    files: ToolFiles,
    scanner: &'a Scanner,
    identity: String,
    options: &'a RunOptions,
}

impl Harness {
    /// Scans each distinct tree once, and stores the SARIF under the name `tool`. Counts are scans.
    pub fn run(&self, tool: &str, scanner: &Scanner, options: &RunOptions) -> Result<StepReport> {
        let tasks = self.first_tasks(options.limit)?;
        let files = self.layout.tool(tool)?;
        let run = Run { harness: self, files, scanner, identity: scanner.identity()?, options };
        let wanted = tasks.iter().flat_map(|task| run.wanted(task));
        let scans = grouped(wanted, |&Wanted { task, side, tree }| {
            let review = (side == Side::Review).then_some(&task.task_id);
            (&task.benchmark, &tree.source_root, &task.language, review)
        });
        if scans.is_empty() {
            let cause = "the command takes a pull request, and no selected task has one";
            return Err(Error::Usage(cause.to_owned()));
        }
        fs::create_dir_all(&run.files.raw)?;
        let mut groups: Vec<_> = scans.into_values().collect();
        let part = options.shard.map(|shard| run.begin(tool, shard, &tasks, &mut groups));
        let part = part.transpose()?;
        let mut report = StepReport { notes: run.obtain_trees(&groups), ..StepReport::default() };
        let outcomes = in_parallel(&groups, options.jobs, |group| run.scan(group))?;
        for (group, outcome) in groups.iter().zip(outcomes) {
            report.record(&group[0].output_name(), outcome);
        }
        if report.skipped > 0 {
            let trees = sluice_report::counted(report.skipped, "tree");
            report.notes.push(format!(
                "{trees} not scanned: not fetched, or in a language that {tool} lacks"
            ));
        }
        if let Some(part) = part {
            part.finish(run.results_of(&groups), &report.failures)?;
        }
        Ok(report)
    }
}

/// Does `work` for each item, so many at once or one for each core. The results are in order.
pub(crate) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    jobs: Option<NonZeroUsize>,
    work: impl Fn(&T) -> R + Sync,
) -> Result<Vec<R>> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, NonZeroUsize::get));
    let pool = pool.build().map_err(std::io::Error::other)?;
    Ok(pool.install(|| items.par_iter().with_max_len(1).map(&work).collect()))
}

impl Run<'_> {
    /// One at a time, since two scans may need the same tree. Returns what went wrong.
    fn obtain_trees(&self, scans: &[Vec<Wanted>]) -> Vec<String> {
        let mut notes = Vec::new();
        for Wanted { task, .. } in scans.iter().map(|group| group[0]) {
            for (_, tree) in task.trees().filter(|(_, tree)| !tree.is_present()) {
                // Shards share a corpus. One that cannot be locked may still be read.
                let lock = std::fs::File::create(self.harness.layout.corpus.join(".lock"));
                let _turn = lock.and_then(|file| file.lock().map(|()| file));
                if let Err(error) = self.harness.obtain(task, tree, Network::Forbidden) {
                    notes.push(format!("{}: {error}", task.task_id));
                }
            }
        }
        notes
    }

    fn wanted<'a>(&self, task: &'a Task) -> Vec<Wanted<'a>> {
        let is_wanted = |side: &Side| match side {
            _ if self.scanner.reviews_changes() => *side == Side::Review,
            Side::Vulnerable | Side::Fixed => true,
            Side::Base | Side::Head => self.options.pull_requests,
            Side::Review => false,
        };
        let sides = Side::ALL.into_iter().filter(is_wanted);
        sides.filter_map(|side| Some(Wanted { task, side, tree: task.tree(side)? })).collect()
    }

    fn scan(&self, group: &[Wanted]) -> Result<Progress> {
        let mut group = group.to_vec();
        group.retain(|wanted| contents::is_available(wanted.task, &wanted.tree.source_root));
        let Some(&first @ Wanted { task, side, tree }) = group.first() else {
            return Ok(Progress::Skipped);
        };
        let base = task.tree(Side::Base).filter(|_| side == Side::Review);
        if base.is_some_and(|base| !base.is_present()) {
            return Ok(Progress::Skipped);
        }
        let tasks: Vec<_> = group.iter().map(|wanted| wanted.task).collect();
        let names = sorted_set(group.iter().map(Wanted::output_name));
        let mut record = RunRecord {
            schema_version: Version,
            name: first.output_name(),
            benchmark: task.benchmark.clone(),
            tasks: sorted_set(tasks.iter().map(|task| task.task_id.clone())),
            status: Status::NotRun,
            cause: Some(format!("the scanner does not read {}", task.language)),
            command: self.scanner.describe(),
            scan_id: String::new(),
            tree_sha256: None,
            sarif_sha256: None,
            cost: None,
        };
        if !self.scanner.reads(&task.language) {
            return self.store(&names, record, None).map(|()| Progress::Skipped);
        }

        let source = Snapshot::of(&tasks, &tree.source_root)?;
        let base = base.map(|base| Snapshot::of(&tasks, &base.source_root)).transpose()?;
        record.tree_sha256 = Some(source.digest()?);
        let base_digest = base.as_ref().map(Snapshot::digest).transpose()?;
        let inputs = (&self.identity, &record.name, &record.tree_sha256, base_digest);
        record.scan_id = files::digest_of_json(&inputs)?;
        if !self.options.force && names.iter().all(|name| self.is_done(name, &record.scan_id)) {
            return Ok(Progress::Kept);
        }

        self.harness.tell(&format!("scanning {}", record.name));
        let scanned =
            scan::scan(self.scanner, &source, base.as_ref(), &task.language, self.options)?;
        files::write(&self.files.runs.join(format!("{}.log", record.name)), &scanned.stderr)?;
        record.status = if scanned.sarif.is_ok() { Status::Scored } else { Status::Failed };
        record.cause = scanned.sarif.as_ref().err().cloned();
        record.cost = Some(scanned.cost);
        record.sarif_sha256 = scanned.sarif.as_ref().ok().map(files::digest);
        self.store(&names, record, scanned.sarif.as_deref().ok())?;
        scanned.sarif.map(|_| Progress::Done).map_err(Error::Outside)
    }

    fn is_done(&self, name: &str, scan_id: &str) -> bool {
        let record = files::read_json::<RunRecord>(&self.files.runs.join(format!("{name}.json")));
        let sarif = fs::read(self.files.raw.join(format!("{name}.sarif")));
        record.ok().zip(sarif.ok()).is_some_and(|(record, sarif)| {
            record.scan_id == scan_id && record.sarif_sha256 == Some(files::digest(sarif))
        })
    }

    /// An earlier result is set aside first, so that it can never pass for this scan's.
    fn store(&self, names: &[String], mut record: RunRecord, sarif: Option<&[u8]>) -> Result<()> {
        for name in names {
            let path = self.files.raw.join(format!("{name}.sarif"));
            if path.exists() {
                fs::rename(&path, path.with_extension("sarif.previous"))?;
            }
            record.name.clone_from(name);
            files::write_json(&self.files.runs.join(format!("{name}.json")), &record)?;
            sarif.map(|sarif| files::write(&path, sarif)).transpose()?;
        }
        Ok(())
    }
}
