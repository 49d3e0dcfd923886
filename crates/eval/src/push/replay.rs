//! Runs an arm on the pool's changes, and keeps the evidence that each scan took place.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

use sluice_process::REPOSITORY_VARIABLES;

use super::freeze::FREEZE;
use super::history::History;
use super::pool::{Change, Repository};
use super::record::{ArmFiles, Plan, Record, State};
use super::stage::{OF_A_REPOSITORY, OF_FILES, Sides, Stage};
use super::{Arm, Bench, Selection};
use crate::benchmarks::language_of_file;
use crate::files::{self, Version};
use crate::groups::grouped;
use crate::harness::Progress;
use crate::layout::check_name;
use crate::matching::in_tree;
use crate::runner::{STAGED_TREE, execute, in_parallel};
use crate::shard::{self, Campaign, Merged, Shard};
use crate::{Error, Result, StepReport};

/// So many changes of a repository share a stage, and go to one job and one shard.
const BATCH: usize = 25;
/// For a scanner that knows its deadline to write its report.
const GRACE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct ReplayOptions {
    /// For each change.
    pub deadline: Duration,
    /// A scan of changed code that ends sooner cannot have read it.
    pub least_time: Duration,
    pub selection: Selection,
    pub repeats: NonZeroUsize,
    /// Scans at once; by default one for each core.
    pub jobs: Option<NonZeroUsize>,
    /// Each change gets a stage and a cache of its own.
    pub isolate: bool,
    /// The pool's labels have influenced the scanner.
    pub tuned: bool,
    pub force: bool,
    pub shard: Option<Shard>,
}

impl Default for ReplayOptions {
    fn default() -> Self {
        Self {
            deadline: Duration::from_secs(30),
            least_time: Duration::ZERO,
            selection: Selection::default(),
            repeats: NonZeroUsize::MIN,
            jobs: None,
            isolate: false,
            tuned: false,
            force: false,
            shard: None,
        }
    }
}

struct Batch<'a> {
    key: String,
    run: &'a ArmFiles,
    repository: &'a Repository,
    changes: &'a [&'a Change],
}

struct Replay<'a> {
    bench: &'a Bench,
    arm: &'a Arm,
    plan: &'a Plan,
    options: &'a ReplayOptions,
    /// Held while a repository may be fetched into.
    fetching: Mutex<()>,
}

impl Bench {
    /// Stores a record of each change under the arm's `name`. Usable records of an earlier replay
    /// with the same scanner and settings are kept. Counts are changes.
    pub fn replay(&self, name: &str, arm: &Arm, options: &ReplayOptions) -> Result<StepReport> {
        let (pool, freeze) = self.frozen()?;
        if !OF_FILES.iter().chain(&OF_A_REPOSITORY).any(|it| arm.scanner.uses(it)) {
            let known = [&OF_FILES[..], &OF_A_REPOSITORY].concat().join(", ");
            return Err(Error::Usage(format!("the command needs the code: one of {known}")));
        }
        let scanner = files::digest_of_json(&(arm.scanner.portable_identity()?, &arm.settings))?;
        let limits = format!("{:?}", (options.deadline, options.least_time, options.isolate));
        let mut plan = Plan {
            schema_version: Version,
            command: arm.scanner.describe(),
            identity: files::digest_of_json(&(&freeze.freeze_digest, &scanner, &limits))?,
            selection: options.selection,
            tuned: options.tuned,
            repeats: options.repeats.get(),
        };
        let runs = self.begin_arm(name, &mut plan)?;

        let selected = grouped(plan.selection.of(&pool), |(repository, _)| &repository.id);
        let selected: Vec<(&Repository, Vec<&Change>)> = selected
            .into_values()
            .map(|all| (all[0].0, all.iter().map(|it| it.1).collect()))
            .collect();
        let mut batches = Vec::new();
        for run in &runs {
            for (repository, changes) in &selected {
                batches.extend(changes.chunks(BATCH).map(|changes| Batch {
                    key: format!("{} {}", changes[0].id, run.name),
                    run,
                    repository,
                    changes,
                }));
            }
        }
        let begin = |shard: Shard| {
            let plan = files::digest_of_json(&plan)?;
            let settings = [
                ("pool", &freeze.freeze_digest),
                ("scanner", &scanner),
                ("deadline", &limits),
                ("plan", &plan),
            ];
            let campaign = Campaign {
                keys: batches.iter().map(|batch| batch.key.clone()).collect(),
                settings: settings.map(|(name, value)| (name.to_owned(), value.clone())).into(),
            };
            shard.begin(&self.directory, &shard_records(name), campaign)
        };
        let part = options.shard.map(begin).transpose()?;
        batches.retain(|batch| part.as_ref().is_none_or(|part| part.has(&batch.key)));

        let replay = Replay { bench: self, arm, plan: &plan, options, fetching: Mutex::new(()) };
        let outcomes = in_parallel(&batches, options.jobs, |batch| replay.batch(batch))?;
        let mut report = StepReport::default();
        for (batch, outcomes) in batches.iter().zip(outcomes) {
            for (change, outcome) in batch.changes.iter().zip(outcomes) {
                report.record(&change.title(batch.repository), outcome);
            }
        }
        if let Some(part) = part {
            let records =
                batches.iter().flat_map(|it| it.changes.iter().map(|one| it.run.record_path(one)));
            part.finish(records.chain(runs.iter().map(ArmFiles::plan_path)), &report.failures)?;
        }
        Ok(report)
    }

    /// Checks the shards of an arm's replay, and gathers them here from other directories.
    pub fn merge(&self, arm: &str, directories: &[PathBuf]) -> Result<Merged> {
        check_name("arm", arm)?;
        let here = std::slice::from_ref(&self.directory);
        let roots = if directories.is_empty() { here } else { directories };
        let digest = self.frozen()?.1.freeze_digest;
        for root in roots.iter().filter(|root| root.join(FREEZE).exists()) {
            if Self::new(root).frozen()?.1.freeze_digest != digest {
                return Err(Error::invalid(root, "its pool is not the one that is frozen here"));
            }
        }
        shard::merge(roots, &shard_records(arm), &self.directory)
    }
}

fn shard_records(arm: &str) -> PathBuf {
    Path::new("shards").join(arm)
}

impl Replay<'_> {
    fn batch(&self, batch: &Batch) -> Vec<Result<Progress>> {
        let Batch { run, repository, changes, .. } = batch;
        let is_done = |change| {
            !self.options.force && run.record(self.plan, change).is_ok_and(|it| it.is_usable())
        };
        let history = {
            let _turn = self.fetching.lock();
            self.bench.history(&repository.url)
        };
        let mut stage = None;
        let replay = |&change| {
            if is_done(change) {
                return Ok(Progress::Kept);
            }
            // An earlier record must not pass for this scan's, should this one not be stored.
            files::remove(&run.record_path(change))?;
            let history = history.as_ref().map_err(|error| Error::Outside(error.to_string()))?;
            let mut own = match stage.take() {
                Some(shared) => shared,
                None => {
                    self.bench.harness.tell(&format!("replaying {}", repository.repository));
                    Stage::new(history, &self.arm.scanner)?
                }
            };
            // After an error the stage may be half set, and it is dropped.
            let record = self.change(change, history, &mut own)?;
            stage = Some(own).filter(|_| !self.options.isolate);
            let failure = record.instrument.failure.clone();
            run.store(self.plan, change, record)?;
            failure.map_or(Ok(Progress::Done), |cause| Err(Error::Outside(cause)))
        };
        changes.iter().map(replay).collect()
    }

    /// An error is the harness's own, and says nothing about the scanner.
    fn change(&self, change: &Change, history: &History, stage: &mut Stage) -> Result<Record> {
        let mut record = Record::default();
        let [base, head] = [&change.base, &change.head].map(|commit| {
            let _turn = self.fetching.lock();
            history.repository.commit(commit)
        });
        record.instrument.base_verified = base.as_ref().is_ok_and(|id| *id == change.base);
        record.instrument.head_verified = head.as_ref().is_ok_and(|id| *id == change.head);
        if !record.instrument.base_verified || !record.instrument.head_verified {
            let cause = base.and(head).err().map(|error| error.to_string());
            return Ok(record.failed(cause.as_deref().unwrap_or("a commit is not the one frozen")));
        }
        let sides = stage.sides(&change.base, &change.head)?;
        record.instrument.changed_bytes.clone_from(&sides.changed_bytes);
        record.instrument.changed_files = sides.changed_bytes.len();
        record.instrument.absent_files = sides.absent;
        if sides.changed_bytes.values().all(|&size| size == 0) {
            return Ok(record.failed("no bytes differ between the trees"));
        }
        let language = self.language(&sides);
        if language.is_none() && self.arm.scanner.uses("{language}") {
            return Ok(Record { state: State::Unanalysable, ..record });
        }
        self.scan(record, &sides, language, stage)
    }

    /// The one in which most files changed, of those that the scanner reads.
    fn language(&self, sides: &Sides) -> Option<&'static str> {
        let languages = sides.changed_bytes.keys().filter_map(|path| {
            let language = language_of_file(path).filter(|it| self.arm.scanner.reads(it))?;
            Some((language, super::paths::is_own_source(path)))
        });
        let groups = grouped(languages, |(language, _)| *language).into_iter();
        let most =
            groups.max_by_key(|(_, files)| (files.iter().filter(|it| it.1).count(), files.len()));
        most.map(|(language, _)| language)
    }

    fn scan(
        &self,
        mut record: Record,
        sides: &Sides,
        language: Option<&str>,
        stage: &mut Stage,
    ) -> Result<Record> {
        let (Arm { scanner, read, cache_variable, .. }, deadline) =
            (self.arm, self.options.deadline);
        let mut values = stage.set(sides)?;
        values.push(("{language}", language.unwrap_or_default().into()));
        values.push(("{deadline}", deadline.as_secs_f64().to_string().into()));
        let knows_deadline = scanner.uses("{deadline}");
        let limit = if knows_deadline { deadline.saturating_add(GRACE) } else { deadline };
        let prepare = |command: &mut Command| {
            REPOSITORY_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
            command.envs(cache_variable.map(|name| (name, stage.cache())));
            if stage.is_repository() {
                command.current_dir(stage.source());
            }
        };
        let scanned = execute(scanner, &values, limit, &prepare)?;
        let wall = Duration::from_secs_f64(scanned.cost.wall_seconds);
        (record.cost, record.instrument.exit) = (scanned.cost, scanned.exit);
        let checked =
            |bytes: Vec<u8>| read(&bytes).map_err(|cause| format!("{cause}; {}", scanned.ending));
        let reading = match scanned.report.and_then(checked) {
            Ok(reading) => reading,
            Err(cause) => return Ok(record.failed(cause)),
        };

        record.scanner = reading.scanner;
        record.findings = reading.alerts;
        let resolve = |path: &mut String| {
            *path = in_tree(path, STAGED_TREE, stage.source()).trim_start_matches('/').to_owned();
        };
        for alert in &mut record.findings {
            resolve(&mut alert.path);
            alert.trace.iter_mut().for_each(|(path, _)| resolve(path));
        }
        record.instrument.files_read = reading.files_read;
        record.instrument.suspect_fast = language.is_some() && wall < self.options.least_time;
        let state = match reading.unfinished {
            Some(_) if knows_deadline && wall >= deadline => State::QuickOnly,
            Some(cause) => return Ok(record.failed(cause)),
            None if language.is_none() => State::Unanalysable,
            None if record.instrument.suspect_fast => {
                return Ok(record.failed(format!("in {wall:.1?} it cannot have done the work")));
            }
            None if reading.files_read == Some(0) => {
                return Ok(record.failed("the scanner says that it read no file"));
            }
            None => State::EngineCovered,
        };
        Ok(Record { state, ..record })
    }
}
