//! The entry point, and the steps that need nothing but a corpus. The others are beside their work.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use fs_err as fs;

use crate::benchmarks::{self, Benchmark};
use crate::download::{DEFAULT_LIMIT, DownloadOptions, Lock};
use crate::groups::{grouped, sorted_set};
use crate::task::{self, Side, Task};
use crate::{Error, Layout, Result, files};

pub struct Harness {
    pub layout: Layout,
    /// Benchmark keys; none means all.
    selection: Vec<String>,
    progress: Box<dyn Fn(&str) + Send + Sync>,
}

/// What a step did. One item's failure does not stop the others.
#[derive(Debug, Default)]
pub struct StepReport {
    pub done: usize,
    /// Already there from an earlier run.
    pub kept: usize,
    pub skipped: usize,
    /// Each names the item and the cause.
    pub failures: Vec<String>,
    pub notes: Vec<String>,
}

impl StepReport {
    pub(crate) fn record(&mut self, item: &str, outcome: Result<Progress>) {
        match outcome {
            Ok(Progress::Done) => self.done += 1,
            Ok(Progress::Kept) => self.kept += 1,
            Ok(Progress::Skipped) => self.skipped += 1,
            Err(error) => self.failures.push(format!("{item}: {error}")),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    Done,
    Kept,
    Skipped,
}

#[derive(Clone, Debug)]
pub struct PrepareOptions {
    pub download: DownloadOptions,
    /// Tasks of each benchmark to fetch; `None` is all.
    pub fetch_limit: Option<usize>,
    pub package_limit: Option<usize>,
}

impl Default for PrepareOptions {
    fn default() -> Self {
        let limit = Some(DEFAULT_LIMIT);
        Self { download: DownloadOptions::default(), fetch_limit: limit, package_limit: limit }
    }
}

impl Harness {
    pub fn new(layout: Layout) -> Self {
        Self { layout, selection: Vec::new(), progress: Box::new(|_| {}) }
    }

    /// Keeps every step to these benchmarks. A step refuses a key that it does not know.
    #[must_use]
    pub fn select(mut self, keys: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.selection = keys.into_iter().map(Into::into).collect();
        self
    }

    /// Receives a line whenever something slow starts or ends.
    #[must_use]
    pub fn on_progress(mut self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.progress = Box::new(listener);
        self
    }

    /// Download, build, fetch and package, each with its name.
    pub fn prepare(&self, options: &PrepareOptions) -> Result<Vec<(&'static str, StepReport)>> {
        let mut steps = vec![("download", self.download(&options.download)?)];
        steps.push(("build", self.build()?));
        if !self.tasks_if_any()?.is_empty() {
            steps.push(("fetch", self.fetch(options.fetch_limit, options.download.hub_limit)?));
            steps.push(("package", self.package(options.package_limit)?));
        }
        Ok(steps)
    }

    /// Writes the task records of each corpus that is present. `done` counts tasks.
    pub fn build(&self) -> Result<StepReport> {
        let lock = Lock::read(&self.layout)?;
        let mut report = StepReport::default();
        let mut built = Vec::new();
        for benchmark in self.benchmarks()? {
            let (key, root) = (benchmark.key(), self.corpus_of(benchmark));
            if !files::has_content(&root) {
                report.notes.push(format!("{key}: no corpus at {}", root.display()));
                continue;
            }
            let mut tasks = benchmark.build(&fs::canonicalize(&root)?)?;
            if tasks.is_empty() {
                return Err(Error::invalid(&root, format!("holds no {key} tasks")));
            }
            let mut seen = HashSet::new();
            for task in &mut tasks {
                task.check().map_err(|error| Error::invalid(&root, error))?;
                if !seen.insert(task.safe_id()) {
                    return Err(Error::invalid(&root, format!("{} is listed twice", task.task_id)));
                }
                if let Some(revision) = lock.revision(key) {
                    task.meta.insert("corpus_revision".to_owned(), revision.into());
                }
            }
            built.push((key, tasks));
        }
        for (key, tasks) in built {
            files::write_json_lines(&self.layout.tasks.join(format!("{key}.jsonl")), &tasks)?;
            report.done += tasks.len();
        }
        Ok(report)
    }

    /// Checks a file in the `real` benchmark's label format and copies it into that corpus.
    pub fn add_labels(&self, path: &Path) -> Result<()> {
        let root = self.corpus_of(&benchmarks::real::Real);
        benchmarks::real::read(path, &root)?;
        let name = Path::new(files::name(path)).with_extension("jsonl");
        files::write(&root.join(name), &fs::read(path)?)
    }

    /// The built tasks of the selected benchmarks.
    pub fn tasks(&self) -> Result<Vec<Task>> {
        let tasks = self.tasks_if_any()?;
        if tasks.is_empty() {
            let directory = self.layout.tasks.display();
            return Err(Error::Usage(format!("no tasks in {directory}; run `build` first")));
        }
        Ok(tasks)
    }

    /// Stores a scanner's output for one task, where `match_results` will read it.
    pub fn save_sarif(&self, tool: &str, task: &Task, sarif: &[u8]) -> Result<()> {
        files::write(&self.layout.tool(tool)?.sarif(task, Side::Vulnerable), sarif)
    }

    /// The first `limit` tasks of each benchmark.
    pub(crate) fn first_tasks(&self, limit: Option<usize>) -> Result<Vec<Task>> {
        let groups = grouped(self.tasks()?, |task| task.benchmark.clone()).into_values();
        Ok(groups.flat_map(|tasks| tasks.into_iter().take(limit.unwrap_or(usize::MAX))).collect())
    }

    /// The selected benchmarks among those that are built in.
    pub(crate) fn benchmarks(&self) -> Result<Vec<&'static dyn Benchmark>> {
        if self.selection.iter().any(|key| benchmarks::find(key).is_none()) {
            self.tasks_if_any()?;
        }
        Ok(benchmarks::ALL.iter().copied().filter(|found| self.is_selected(found.key())).collect())
    }

    pub(crate) fn corpus_of(&self, benchmark: &dyn Benchmark) -> PathBuf {
        self.layout.corpus.join(benchmark.origin().directory)
    }

    pub(crate) fn is_selected(&self, key: &str) -> bool {
        self.selection.is_empty() || self.selection.iter().any(|selected| selected == key)
    }

    pub(crate) fn tell(&self, line: &str) {
        (self.progress)(line);
    }

    fn tasks_if_any(&self) -> Result<Vec<Task>> {
        let mut tasks = task::load(&self.layout.tasks)?;
        let built_in = benchmarks::ALL.iter().map(|benchmark| benchmark.key());
        let known = sorted_set(built_in.chain(tasks.iter().map(|task| &*task.benchmark)));
        if let Some(key) = self.selection.iter().find(|key| !known.contains(&key.as_str())) {
            return Err(Error::unknown("benchmark", key, known));
        }
        tasks.retain(|task| self.is_selected(&task.benchmark));
        Ok(tasks)
    }
}
