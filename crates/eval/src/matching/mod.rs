//! Decides, for each task, what a scanner found, missed and wrongly reported.

mod after_fix;
mod classify;
mod nearby;
mod paths;
mod pull_request;
mod record;
mod results;
mod split;
mod targets;

use std::path::{Path, PathBuf};

use rayon::prelude::*;

pub(crate) use self::after_fix::follow;
pub use self::classify::classify;
pub use self::nearby::Nearby;
pub(crate) use self::nearby::widened;
pub(crate) use self::paths::{ends_with_segments, file_name, in_tree, is_outside_the_product};
pub use self::record::{Class, Counts, Finding, Matched, PullRequest, Status, TriageMark};
pub(crate) use self::results::finished_log;
use self::results::{Results, Scan};
pub(crate) use self::targets::overlap;
use crate::task::{Side, Task};
use crate::{Error, Harness, Result, StepReport, benchmarks, files};

/// Where benchmarks differ in how they judge a finding.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub unit: Unit,
    pub paths: PathRule,
    pub compares_cwes: bool,
    /// A finding is where it starts, and not everywhere that it reaches.
    pub first_line_only: bool,
    /// Code outside the labels is not known to be safe, so a finding there is no false positive.
    pub rest_is_unlabelled: bool,
    pub fix: FixRule,
    /// It is also judged by the looser measure of [`Nearby`].
    pub counts_nearby: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            unit: Unit::Region,
            paths: PathRule::FromRoot,
            compares_cwes: true,
            first_line_only: false,
            rest_is_unlabelled: false,
            fix: FixRule::GoneFromSites,
            counts_nearby: false,
        }
    }
}

/// What hits and misses count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Each required region, or the task if it has no regions.
    Region,
    Task,
    /// The task, for false positives too. Only findings with its file and CWE play a part.
    Test,
}

/// How labels name files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathRule {
    FromRoot,
    /// From a project's directory, which lies in the root and is not named.
    UnderAnyDirectory,
    /// Names are unique, so directories do not matter.
    FileName,
}

/// When a scanner counts as having noticed a fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FixRule {
    GoneFromSites,
    /// A rule that detected the flaw has fewer findings in the whole tree.
    FewerAlerts,
}

impl Harness {
    /// Writes one matched record for each task. `sarif` names whole-corpus files to read in place of
    /// the tool's own directory, and `rules` a file to read in place of its `rules.json`.
    pub fn match_results(
        &self,
        tool: &str,
        sarif: &[PathBuf],
        rules: Option<&Path>,
    ) -> Result<StepReport> {
        let tasks = self.tasks()?;
        let tool_files = self.layout.tool(tool)?;
        if sarif.is_empty() && !tool_files.raw.is_dir() {
            return Err(Error::unknown("tool", tool, self.layout.tools_in("raw")?));
        }
        let mut report = StepReport::default();
        let results = Results::open(&tool_files, &tasks, sarif, rules, &mut report)?;
        let mislabelled = tasks.iter().filter(|task| targets::are_absent(task));
        report.notes.extend(
            mislabelled.map(|task| format!("{}: no labelled file is in its tree", task.task_id)),
        );
        let write = |task: &Task| {
            let (matched, failures) = match_task(task, tool, &results)?;
            files::write_json(&tool_files.matched_record(task), &matched)?;
            Ok((matched.status, failures))
        };
        for (status, failures) in tasks.par_iter().map(write).collect::<Result<Vec<_>>>()? {
            report.done += usize::from(status == Status::Scored);
            report.skipped += usize::from(matches!(status, Status::NotRun | Status::Excluded));
            report.failures.extend(failures);
        }
        Ok(report)
    }

    /// The record that `match_results` wrote for a task, if it is still true of that task.
    pub fn matched(&self, tool: &str, task: &Task) -> Result<Matched> {
        let path = self.layout.tool(tool)?.matched_record(task);
        let again =
            |cause: String| Error::Usage(format!("{cause}; run `match --tool {tool}` again"));
        match files::read_json_if_present::<Matched>(&path)
            .map_err(|error| again(error.to_string()))?
        {
            None => Ok(Matched::unscored(task, tool, Status::NotRun, "not matched yet")?),
            Some(matched) if matched.labels == task.labels_digest()? => Ok(matched),
            Some(_) => Err(again(format!("the labels of {} have changed", task.task_id))),
        }
    }

    /// The named tools if each has been matched, or every matched tool if none is named.
    pub fn matched_tools(&self, named: &[String]) -> Result<Vec<String>> {
        named.iter().try_for_each(|tool| self.check_matched(tool))?;
        let tools =
            if named.is_empty() { self.layout.tools_in("matched")? } else { named.to_vec() };
        if tools.is_empty() {
            return Err(Error::Usage("no tool is matched yet; run `match` first".to_owned()));
        }
        Ok(tools)
    }

    pub(crate) fn check_matched(&self, tool: &str) -> Result<()> {
        if self.layout.tool(tool)?.matched.is_dir() {
            Ok(())
        } else if self.layout.tool(tool)?.raw.is_dir() {
            Err(Error::Usage(format!("`{tool}` is not matched yet; run `match --tool {tool}`")))
        } else {
            Err(Error::unknown("tool", tool, self.layout.tools_in("matched")?))
        }
    }
}

/// Also returns each result that could not be used, with the cause.
fn match_task(task: &Task, tool: &str, results: &Results) -> Result<(Matched, Vec<String>)> {
    let mut failures = Vec::new();
    let mut scan = |side: Side| {
        let scan = results.get(task, side);
        if let Err((Status::Failed, cause)) = &scan {
            failures.push(format!("{}{}: {cause}", task.task_id, side.suffix()));
        }
        scan
    };
    let vulnerable = scan(Side::Vulnerable);
    let mut matched = match &vulnerable {
        Ok(Scan { findings, dismissed, scanner, warnings, shared_findings }) => Matched {
            dismissed: dismissed.clone(),
            scanner: scanner.clone(),
            scanner_warnings: *warnings,
            shared_findings: *shared_findings,
            ..classify(task, tool, findings)?
        },
        Err((status, reason)) => Matched::unscored(task, tool, *status, reason)?,
    };
    if matched.excluded {
        return Ok((matched, failures));
    }
    let mut findings = |side| match side {
        Side::Vulnerable => vulnerable.as_ref().ok().map(|scan| scan.findings.clone()),
        _ => task.tree(side).and_then(|_| scan(side).ok()).map(|scan| scan.findings),
    };
    let fixed = findings(Side::Fixed);
    if let Some(after) = fixed.as_ref().filter(|_| !matched.tp.is_empty()) {
        matched.fix_recognised = after_fix::is_recognised(task, &matched, after);
    }
    if let Some(before) =
        findings(Side::Vulnerable).filter(|_| benchmarks::rules(task).counts_nearby)
    {
        matched.nearby = Some(nearby::judge(task, &before, fixed.as_deref())?);
    }
    let introduced = findings(Side::Review)
        .or_else(|| Some(pull_request::introduced(&findings(Side::Base)?, findings(task.head())?)));
    matched.pr = introduced.map(|findings| pull_request::score(task, &findings));
    Ok((matched, failures))
}
