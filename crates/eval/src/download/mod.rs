//! Gets corpora (`download`) and the source trees that their tasks refer to (`fetch`).

pub(crate) mod git;
mod hub;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::git::{History, Repository};
use self::hub::Dataset;
use crate::benchmarks::{self, Benchmark, Source};
use crate::files::{self, Version};
use crate::groups::grouped;
use crate::harness::Progress;
use crate::task::{Task, Tree};
use crate::{Error, Harness, Layout, Result, StepReport};

/// Tasks of each benchmark whose data is downloaded unless more are asked for.
pub const DEFAULT_LIMIT: usize = 20;

#[derive(Clone, Debug)]
pub struct DownloadOptions {
    /// Keep each corpus's whole history, not one commit.
    pub full: bool,
    /// Replace a corpus that is already there.
    pub force: bool,
    /// Tasks of a data set on the Hugging Face hub to get; `None` is all.
    pub hub_limit: Option<usize>,
    /// Revisions to use in place of the pinned ones, by benchmark key.
    pub revisions: BTreeMap<String, String>,
}

impl Default for DownloadOptions {
    fn default() -> Self {
        let hub_limit = Some(DEFAULT_LIMIT);
        Self { full: false, force: false, hub_limit, revisions: BTreeMap::new() }
    }
}

/// The revision of each downloaded corpus. Later downloads keep to it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Lock {
    schema_version: Version,
    revisions: BTreeMap<String, String>,
}

impl Lock {
    pub(crate) fn read(layout: &Layout) -> Result<Self> {
        Ok(files::read_json_if_present(&Self::path(layout))?.unwrap_or_default())
    }

    pub(crate) fn revision(&self, key: &str) -> Option<&str> {
        self.revisions.get(key).map(String::as_str)
    }

    fn record(layout: &Layout, key: &str, revision: &str) -> Result<()> {
        let mut lock = Self::read(layout)?;
        lock.revisions.insert(key.to_owned(), revision.to_owned());
        files::write_json(&Self::path(layout), &lock)
    }

    fn path(layout: &Layout) -> PathBuf {
        layout.corpus.join("LOCK.json")
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Network {
    Allowed,
    Forbidden,
}

impl Harness {
    /// Downloads each selected corpus at its pinned revision. `done` counts corpora.
    pub fn download(&self, options: &DownloadOptions) -> Result<StepReport> {
        if let Some(key) = options.revisions.keys().find(|key| benchmarks::find(key).is_none()) {
            return Err(Error::unknown(
                "benchmark",
                key,
                benchmarks::ALL.iter().map(|one| one.key()),
            ));
        }
        let mut report = StepReport::default();
        for benchmark in self.benchmarks()? {
            let outcome = self.download_corpus(benchmark, options, &mut report.notes);
            report.record(benchmark.key(), outcome);
        }
        Ok(report)
    }

    /// Gets the source trees of the first `limit` tasks of each benchmark, or the first `hub_limit`
    /// of one on the Hugging Face hub. `done` counts trees.
    pub fn fetch(&self, limit: Option<usize>, hub_limit: Option<usize>) -> Result<StepReport> {
        let mut report = StepReport::default();
        let mut seen = HashSet::new();
        for (key, mut tasks) in grouped(self.tasks()?, |task| task.benchmark.clone()) {
            let source = benchmarks::find(&key).map(|benchmark| benchmark.origin().source);
            let limit = if matches!(source, Some(Source::Hub { .. })) { hub_limit } else { limit };
            let rest = tasks.split_off(limit.unwrap_or(usize::MAX).min(tasks.len()));
            for task in &tasks {
                for (_, tree) in
                    task.trees().filter(|(_, tree)| seen.insert(tree.source_root.clone()))
                {
                    let outcome = self.obtain(task, tree, Network::Allowed);
                    if matches!(outcome, Ok(Progress::Skipped)) {
                        report.notes.push(format!("{}: its record names no source", task.task_id));
                    }
                    report.record(&task.task_id, outcome);
                }
            }
            let left = rest.iter().filter(|task| !task.tree.is_present()).count();
            if left > 0 {
                report
                    .notes
                    .push(format!("{key}: {left} more beyond the limit; --all fetches them"));
            }
        }
        Ok(report)
    }

    /// Writes a tree unless it is there. Without the network, a local clone or archive may serve.
    pub(crate) fn obtain(&self, task: &Task, tree: &Tree, network: Network) -> Result<Progress> {
        if tree.is_present() {
            return Ok(Progress::Kept);
        }
        if let Some(benchmark) = benchmarks::find(&task.benchmark)
            && let Some(wanted) = benchmark.hub_files(task)
            && let Source::Hub { dataset, .. } = benchmark.origin().source
        {
            let root = self.corpus_of(benchmark);
            let archive = root.join(&wanted.archive);
            if !archive.is_file() {
                if network == Network::Forbidden {
                    return Ok(Progress::Skipped);
                }
                self.tell(&format!("fetching {}", task.task_id));
                let dataset = self.dataset(benchmark.key(), dataset, None)?;
                dataset.download(&wanted.labels, &root)?;
                dataset.download(&wanted.archive, &root)?;
            }
            return hub::unpack(&archive, &tree.source_root).map(|()| Progress::Done);
        }
        let commit = tree.vcs.commit.as_ref().filter(|commit| !commit.is_empty());
        let (Some(url), Some(commit)) = (&tree.vcs.url, commit) else {
            return Ok(Progress::Skipped);
        };
        if network == Network::Forbidden && !Path::new(url).is_dir() {
            return Ok(Progress::Skipped);
        }
        self.tell(&format!("fetching {} at {commit:.12}", task.task_id));
        let repository = Repository::open(url, &self.layout.corpus, History::OneCommit)?;
        self.check_out(&repository, &repository.commit(commit)?, &tree.source_root)?;
        Ok(Progress::Done)
    }

    fn download_corpus(
        &self,
        benchmark: &dyn Benchmark,
        options: &DownloadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Progress> {
        let (key, root) = (benchmark.key(), self.corpus_of(benchmark));
        let asked = options.revisions.get(key).map(String::as_str);
        let lock = Lock::read(&self.layout)?;
        let is_kept = files::has_content(&root) && !options.force;
        if is_kept && asked.is_some() && asked != lock.revision(key) {
            return Err(Error::Usage("another revision is already there; add --force".to_owned()));
        }
        match benchmark.origin().source {
            Source::User => Ok(Progress::Skipped),
            Source::Git { .. } if is_kept => Ok(Progress::Kept),
            Source::Git { url, pin } => {
                self.tell(&format!("downloading {key}"));
                let history = if options.full { History::Whole } else { History::OneCommit };
                let repository = Repository::open(url, &self.layout.corpus, history)?;
                let revision = asked.or(lock.revision(key)).or(pin).unwrap_or("HEAD");
                let commit = repository.commit(revision).or_else(|error| {
                    if !repository.is_mirror || Some(revision) != pin || asked.is_some() {
                        return Err(error);
                    }
                    let head = repository.commit("HEAD")?;
                    notes.push(format!(
                        "{key}: the mirror lacks the pinned commit {revision}, so its head {head} \
                         is used; scores may differ from published ones"
                    ));
                    Ok(head)
                })?;
                self.check_out(&repository, &commit, &root)?;
                Lock::record(&self.layout, key, &commit).map(|()| Progress::Done)
            }
            // A directory that the user filled is theirs; one that we began is ours to complete.
            Source::Hub { .. } if is_kept && lock.revision(key).is_none() => Ok(Progress::Kept),
            Source::Hub { dataset, index } => {
                self.tell(&format!("downloading {key}"));
                let dataset = self.dataset(key, dataset, asked)?;
                let get = |root: &Path| {
                    let mut is_new = dataset.download(index, root)?;
                    let tasks = benchmark.build(root)?;
                    let first = tasks.iter().take(options.hub_limit.unwrap_or(usize::MAX));
                    for wanted in first.filter_map(|task| benchmark.hub_files(task)) {
                        is_new |= dataset.download(&wanted.labels, root)?;
                    }
                    Ok(if is_new { Progress::Done } else { Progress::Kept })
                };
                if !options.force {
                    return get(&root);
                }
                // What is there still belongs to the old revision if the new one cannot be had.
                files::write_directory(&root, get).or_else(|error| {
                    if let Some(old) = lock.revision(key) {
                        Lock::record(&self.layout, key, old)?;
                    }
                    Err(error)
                })
            }
        }
    }

    /// The data set at the revision asked for, else the locked one, else today's, now locked.
    fn dataset(&self, key: &str, name: &str, asked: Option<&str>) -> Result<Dataset> {
        let dataset = Dataset::open(name, asked.or(Lock::read(&self.layout)?.revision(key)))?;
        Lock::record(&self.layout, key, &dataset.revision)?;
        Ok(dataset)
    }

    fn check_out(&self, repository: &Repository, commit: &str, root: &Path) -> Result<()> {
        let absent =
            files::write_directory(root, |partial| repository.write_tree(commit, partial))?;
        if let Some(first) = absent.first() {
            let count = sluice_report::counted(absent.len(), "file");
            self.tell(&format!("the mirror lacks {count} of {commit:.12}, such as {first}"));
        }
        Ok(())
    }
}
