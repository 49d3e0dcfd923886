//! Finds what a tool reported for each tree, keeping apart not run, failed and found nothing.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde_json::Value;
use sluice_report::counted;
use sluice_report::sarif_reader::{self, Log, Reported};

use super::split::Owners;
use super::{Finding, Status, TriageMark, paths};
use crate::groups::grouped;
use crate::layout::ToolFiles;
use crate::package::contents;
use crate::runner::RunRecord;
use crate::task::{Side, Task};
use crate::weakness::{self, Cwe};
use crate::{Error, Result, StepReport, benchmarks, files};

#[derive(Clone, Default)]
pub struct Scan {
    pub findings: Vec<Finding>,
    pub dismissed: Vec<Finding>,
    pub scanner: String,
    pub warnings: usize,
    pub shared_findings: usize,
}

/// A finished scan, or why there is none.
pub type Outcome = Result<Scan, (Status, String)>;

pub struct Results<'a> {
    /// Absent when only files that the user named are to be read.
    tool: Option<&'a ToolFiles>,
    cwes_by_rule: BTreeMap<String, Vec<Cwe>>,
    runs: Vec<RunRecord>,
    /// Each task's share of the whole-corpus files.
    shares: HashMap<&'a str, Outcome>,
}

impl<'a> Results<'a> {
    pub fn open(
        tool: &'a ToolFiles,
        tasks: &'a [Task],
        named: &[PathBuf],
        rules: Option<&Path>,
        report: &mut StepReport,
    ) -> Result<Self> {
        let rules = rules.or(Some(tool.rules.as_path()).filter(|path| path.exists()));
        let mut results = Self {
            tool: named.is_empty().then_some(tool),
            cwes_by_rule: rules.map(read_rules).transpose()?.unwrap_or_default(),
            runs: if named.is_empty() { RunRecord::read_all(tool)? } else { Vec::new() },
            shares: HashMap::new(),
        };
        if let Some(path) = named.iter().find(|path| !path.is_file()) {
            return Err(Error::invalid(path, "no such file"));
        }
        let benchmarks = grouped(tasks, |task| task.benchmark.as_str());
        let whole = if named.is_empty() {
            whole_corpus_files(tool, tasks, report)?
        } else {
            named.to_vec()
        };
        for path in whole {
            let stem = files::name(&path).trim_end_matches(".sarif");
            // A file that is meant for a benchmark covers it even if it is empty or broken.
            let is_meant = |key: &str| key == stem || (!named.is_empty() && benchmarks.len() == 1);
            let is_for_one =
                benchmarks.contains_key(stem) || crate::benchmarks::find(stem).is_some();
            let readers: Vec<_> =
                benchmarks.iter().filter(|(key, _)| is_meant(key) || !is_for_one).collect();
            if readers.is_empty() {
                continue;
            }
            let log = read_log(&path);
            let mut is_used = false;
            for (key, tasks) in readers {
                let covered = results.share_out(&path, &log, tasks, is_meant(key))?;
                if covered > 0 && !is_meant(key) {
                    let tasks = counted(covered, "task");
                    report.notes.push(format!(
                        "{} is taken for a scan of {tasks} of {key}",
                        path.display()
                    ));
                }
                is_used |= covered > 0;
            }
            match log {
                Err(cause) if !is_used => report.failures.push(cause),
                Ok(_) if !is_used => report.notes.push(format!(
                    "{} has no finding in any task; name it <benchmark>.sarif if it covers one",
                    path.display()
                )),
                Ok(Log { notifications, .. }) if !notifications.is_empty() => {
                    let (count, first) =
                        (counted(notifications.len(), "warning"), &notifications[0].text);
                    report
                        .notes
                        .push(format!("{} has {count}, such as: {first:.200}", path.display()));
                }
                _ => {}
            }
        }
        Ok(results)
    }

    pub fn get(&self, task: &Task, side: Side) -> Outcome {
        let root = &task.tree(side).unwrap_or(&task.tree).source_root;
        if let Some(path) =
            self.tool.map(|tool| tool.sarif(task, side)).filter(|path| path.exists())
        {
            let log = read_log(&path).map_err(|cause| (Status::Failed, cause))?;
            return Ok(self.scan(&log, findings_in(&log), task, root));
        }
        if let Some(share) = self.shares.get(&*task.task_id).filter(|_| side == Side::Vulnerable) {
            return share.clone();
        }
        let stem = task.file_stem(side);
        let is_about = |run: &&RunRecord| {
            run.name == stem
                || (side == Side::Vulnerable && run.name == task.benchmark && run.covers(task))
        };
        match self.runs.iter().find(is_about) {
            Some(RunRecord { status, cause: Some(cause), .. }) => Err((*status, cause.clone())),
            _ if contents::is_available(task, root) => Err((Status::NotRun, "no SARIF".to_owned())),
            _ => Err((Status::NotRun, "source missing".to_owned())),
        }
    }

    /// Gives each task of one benchmark its part of a log, and returns how many the log covers.
    fn share_out(
        &mut self,
        path: &Path,
        log: &Result<Log, String>,
        tasks: &[&'a Task],
        is_meant: bool,
    ) -> Result<usize> {
        let owners = Owners::of(tasks);
        let mut parts = HashMap::<&str, Vec<&Reported>>::new();
        let mut shared_findings = 0;
        for result in log.iter().flat_map(findings_in) {
            let found = owners.find(&result.place);
            shared_findings += usize::from(found.is_empty() && !result.is_suppressed);
            for task in found {
                parts.entry(&task.task_id).or_default().push(result);
            }
        }
        if parts.is_empty() && !is_meant {
            return Ok(0);
        }
        // `run --limit` scans part of a shared tree, and says which.
        let digest = Some(files::digest(files::read(path).unwrap_or_default()));
        let run = self
            .runs
            .iter()
            .find(|run| run.name == tasks[0].benchmark && run.sarif_sha256 == digest);
        let is_covered = |task: &Task| match run {
            Some(run) => run.covers(task),
            None => {
                owners.share_a_tree()
                    || parts.contains_key(&*task.task_id)
                    || task.tree.is_present()
            }
        };
        let covered: Vec<_> = tasks.iter().copied().filter(|task| is_covered(task)).collect();
        for task in &covered {
            let part = parts.get(&*task.task_id).into_iter().flatten().copied();
            let share = match (log, self.shares.remove(&*task.task_id)) {
                (_, Some(Err(earlier))) => Err(earlier),
                (Err(cause), _) => Err((Status::Failed, cause.clone())),
                (Ok(log), earlier) => {
                    let mut scan = Scan {
                        shared_findings,
                        ..self.scan(log, part, task, &task.tree.source_root)
                    };
                    if let Some(Ok(earlier)) = earlier {
                        scan.findings.extend(earlier.findings);
                        scan.dismissed.extend(earlier.dismissed);
                    }
                    Ok(scan)
                }
            };
            self.shares.insert(&task.task_id, share);
        }
        Ok(covered.len())
    }

    fn scan<'r>(
        &self,
        log: &Log,
        results: impl IntoIterator<Item = &'r Reported>,
        task: &Task,
        root: &Path,
    ) -> Scan {
        let package = task.safe_id();
        let finding = |result: &Reported| {
            let Reported { rule_id, cwes, place, message, flows, .. } = result;
            let cwes = self.cwes_by_rule.get(rule_id).filter(|_| cwes.is_empty()).unwrap_or(cwes);
            let file = paths::in_tree(&place.path, &package, root);
            let lines = place.start_line.zip(place.end_line);
            let steps = flows.iter().flatten().filter(|_| benchmarks::rules(task).counts_nearby);
            let trace = steps.filter_map(|step| {
                Some((
                    paths::in_tree(&step.path, &package, root),
                    step.start_line.zip(step.end_line)?,
                ))
            });
            Finding {
                message: message.clone(),
                triage: TriageMark::of(result),
                trace: trace.collect(),
                ..Finding::new(rule_id, cwes.clone(), &file, lines)
            }
        };
        let tools = log.tools.iter().filter(|tool| !tool.name.is_empty()).map(ToString::to_string);
        let tools = crate::groups::sorted_set(tools);
        let (dismissed, findings) =
            results.into_iter().map(finding).partition(Finding::is_dismissed);
        Scan {
            findings,
            dismissed,
            scanner: tools.join(", "),
            warnings: log.notifications.len(),
            shared_findings: 0,
        }
    }
}

/// The open ones, and those that triage has dismissed.
fn findings_in(log: &Log) -> impl Iterator<Item = &Reported> {
    log.results.iter().chain(log.suppressed.iter().filter(|it| TriageMark::of(it).is_some()))
}

/// A log of a finished scan, or the cause with the file's name.
fn read_log(path: &Path) -> Result<Log, String> {
    let bytes = files::read(path).map_err(|error| error.to_string())?;
    finished_log(&bytes).map_err(|cause| format!("{}: {cause}", files::name(path)))
}

pub(crate) fn finished_log(bytes: &[u8]) -> Result<Log, String> {
    let log = sarif_reader::read(bytes).map_err(|error| error.to_string())?;
    log.failure().map(str::to_owned).map_or(Ok(log), Err)
}

fn read_rules(path: &Path) -> Result<BTreeMap<String, Vec<Cwe>>> {
    let rules: BTreeMap<String, Value> = files::read_json(path)?;
    let read = |(rule, written): (String, Value)| {
        let cwes = sarif_reader::cwes_in_value(&written);
        let has_none = || {
            written.is_null()
                || written == Value::Array(Vec::new())
                || written.as_str().is_some_and(|it| weakness::check(it).is_ok())
        };
        if cwes.is_empty() && !has_none() {
            return Err(Error::invalid(
                path,
                format!("`{rule}`: {:.60} names no CWE", written.to_string()),
            ));
        }
        Ok((rule, cwes))
    };
    rules.into_iter().map(read).collect()
}

/// Every SARIF file that is not named like a task's.
fn whole_corpus_files(
    tool: &ToolFiles,
    tasks: &[Task],
    report: &mut StepReport,
) -> Result<Vec<PathBuf>> {
    let own: HashSet<_> =
        tasks.iter().flat_map(|task| Side::ALL.map(|side| tool.sarif(task, side))).collect();
    let mut whole = files::list_ending(&tool.raw, ".sarif")?;
    whole.retain(|path| {
        let prefix = files::name(path).split_once("__").map(|(prefix, _)| prefix);
        let is_stray =
            !own.contains(path) && tasks.iter().any(|task| Some(&*task.benchmark) == prefix);
        if is_stray {
            report.notes.push(format!("{} is named for no task, and is ignored", path.display()));
        }
        prefix.is_none() && !own.contains(path)
    });
    Ok(whole)
}
