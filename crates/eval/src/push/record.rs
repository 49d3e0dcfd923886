//! What a replay stores: one plan for the arm, and one record for each change.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::pool::{Change, Kind, Pool, Repository};
use super::{Bench, draw};
use crate::files::{self, Version};
use crate::groups::sorted_set;
use crate::layout::check_name;
use crate::runner::Cost;
use crate::weakness::Cwe;
use crate::{Error, Result};

/// As stored. Each list gives way, its least telling items first, until the record fits.
const MOST_BYTES: usize = 100_000;

/// How an arm was run. Records of any other plan are stale.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Plan {
    pub schema_version: Version,
    pub command: String,
    /// Of the pool, the scanner's program and command, and the settings that bear on its results.
    pub identity: String,
    pub selection: Selection,
    /// This pool's labels have influenced the scanner's rules or prompts.
    pub tuned: bool,
    /// How many runs there are of it. The second is the arm `<name>@2`.
    pub repeats: usize,
}

/// Which changes an arm is given. It always gets every positive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Selection {
    /// So many ordinary pushes, drawn at random with the pool's seed; by default all.
    pub ordinary: Option<usize>,
    pub skips_forward: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub schema_version: Version,
    pub change: String,
    pub input_digest: String,
    pub state: State,
    pub instrument: Instrument,
    /// The name and version in its report.
    pub scanner: String,
    pub cost: Cost,
    pub findings: Vec<Alert>,
    pub findings_left_out: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub combination: Option<Combination>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// The scanner finished.
    EngineCovered,
    /// It reported what it had at the deadline.
    QuickOnly,
    /// No changed file is in a language that it reads.
    Unanalysable,
    #[default]
    InstrumentFailure,
}

/// The evidence that a scan took place.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Instrument {
    pub base_verified: bool,
    pub head_verified: bool,
    /// The size of each changed file; in the base, if it is deleted.
    pub changed_bytes: BTreeMap<String, u64>,
    pub changed_files: usize,
    /// Files that the repository lacks, which neither tree is given.
    pub absent_files: usize,
    /// By the scanner's own account, if it gives one.
    pub files_read: Option<u64>,
    pub exit: Option<i32>,
    pub suspect_fast: bool,
    pub failure: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Combination {
    /// Each arm's state, or `missing`.
    pub arms: BTreeMap<String, String>,
    pub second_findings_total: usize,
    pub second_findings_kept: usize,
}

/// A finding, from any scanner.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    pub rule: String,
    pub path: String,
    pub line: Option<u32>,
    pub families: Vec<String>,
    pub cwes: Vec<Cwe>,
    pub message: String,
    /// These two are a model's, where one has judged it.
    pub verdict: Option<Verdict>,
    pub confidence: Option<f64>,
    /// A record keeps only a step that is on a target.
    pub trace: Vec<(String, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Vulnerable,
    NotVulnerable,
    Unsure,
}

impl Verdict {
    pub const ALL: [Self; 3] = [Self::Vulnerable, Self::NotVulnerable, Self::Unsure];

    pub fn name(self) -> &'static str {
        match self {
            Self::Vulnerable => "vulnerable",
            Self::NotVulnerable => "not_vulnerable",
            Self::Unsure => "unsure",
        }
    }
}

impl Alert {
    /// Its families follow from them.
    #[must_use]
    pub fn with_cwes(self, cwes: Vec<Cwe>) -> Self {
        let families = cwes.iter().filter_map(|cwe| Some(cwe.family()?.name().to_owned()));
        Self { families: sorted_set(families), cwes, ..self }
    }
}

impl Selection {
    pub(super) fn of(self, pool: &Pool) -> Vec<(&Repository, &Change)> {
        let ordinary = pool.changes().filter(|(_, change)| change.kind == Kind::Ordinary);
        let mut ids: Vec<_> = ordinary.map(|(_, change)| &change.id).collect();
        if let Some(count) = self.ordinary {
            ids.sort_by_cached_key(|id| draw::lot(pool.seed, id));
            ids.truncate(count);
        }
        let drawn: HashSet<_> = ids.into_iter().collect();
        let is_selected = |(_, change): &(_, &Change)| match change.kind {
            Kind::Vulnerability => true,
            Kind::Fix => !self.skips_forward,
            Kind::Ordinary => drawn.contains(&change.id),
        };
        pool.changes().filter(is_selected).collect()
    }
}

impl Plan {
    pub fn input_digest(&self, change: &Change) -> String {
        files::digest(format!("{} {}", self.identity, change.id))
    }
}

impl Record {
    pub fn is_usable(&self) -> bool {
        self.state != State::InstrumentFailure
    }

    #[must_use]
    pub fn failed(mut self, cause: impl std::fmt::Display) -> Self {
        self.instrument.failure = Some(format!("{:.1000}", cause.to_string()));
        Self { state: State::InstrumentFailure, ..self }
    }

    /// What decides the scores goes last: findings that catch the change, then those near its edits.
    fn fitted(mut self, change: &Change) -> Result<String> {
        self.scanner = format!("{:.200}", self.scanner);
        for alert in &mut self.findings {
            (alert.rule, alert.message) =
                (format!("{:.200}", alert.rule), format!("{:.300}", alert.message));
            alert.trace = Vec::from_iter(change.step_on_target(alert).cloned());
        }
        self.findings.sort_by_cached_key(|alert| {
            let distance = change.distance(alert).unwrap_or(u32::MAX);
            (!change.is_caught_by(alert), alert.trace.is_empty(), distance)
        });
        loop {
            let text = serde_json::to_string(&self).map_err(std::io::Error::from)? + "\n";
            let (findings, sizes) = (self.findings.len(), self.instrument.changed_bytes.len());
            if text.len() < MOST_BYTES {
                return Ok(text);
            } else if sizes > findings || (findings <= 1 && sizes > 0) {
                (0..sizes.div_ceil(2)).for_each(|_| drop(self.instrument.changed_bytes.pop_last()));
            } else if findings > 1 {
                self.findings.truncate(findings * 3 / 4);
                self.findings_left_out += findings - self.findings.len();
            } else {
                self.findings.clear();
                self = self.failed("one finding alone is too large for a record");
            }
        }
    }
}

/// The directory of one run of one arm.
pub struct ArmFiles {
    pub name: String,
    directory: PathBuf,
}

impl ArmFiles {
    pub fn plan_path(&self) -> PathBuf {
        self.directory.join("arm.json")
    }

    pub fn record_path(&self, change: &Change) -> PathBuf {
        self.directory.join("records").join(format!("{}.json", change.id))
    }

    /// An error says why there is none that belongs to this plan.
    pub fn record(&self, plan: &Plan, change: &Change) -> Result<Record, String> {
        match files::read_json_if_present::<Record>(&self.record_path(change)) {
            Ok(Some(record)) if record.input_digest == plan.input_digest(change) => Ok(record),
            Ok(Some(_)) => Err("its record is stale".to_owned()),
            Ok(None) => Err("it has no record".to_owned()),
            Err(error) => Err(error.to_string()),
        }
    }

    pub fn store(&self, plan: &Plan, change: &Change, record: Record) -> Result<()> {
        let record =
            Record { change: change.id.clone(), input_digest: plan.input_digest(change), ..record };
        files::write(&self.record_path(change), record.fitted(change)?.as_bytes())
    }
}

impl Bench {
    /// Runs count from 1.
    pub(super) fn arm_files(&self, arm: &str, run: usize) -> Result<ArmFiles> {
        check_name("arm", arm)?;
        let name = if run == 1 { arm.to_owned() } else { format!("{arm}@{run}") };
        Ok(ArmFiles { directory: self.directory.join("arms").join(&name), name })
    }

    /// Without the further runs of any.
    pub(super) fn arms(&self) -> Result<Vec<String>> {
        let directories = files::list(&self.directory.join("arms"))?;
        let names = directories.iter().map(|path| files::name(path).to_owned());
        Ok(names.filter(|name| !name.contains('@')).collect())
    }

    pub(super) fn plan(&self, arm: &ArmFiles) -> Result<Plan> {
        match files::read_json_if_present(&arm.plan_path())? {
            Some(plan) => Ok(plan),
            None => Err(Error::unknown("arm", &arm.name, self.arms()?)),
        }
    }

    /// A pool that is spent for an arm stays so.
    pub(super) fn begin_arm(&self, arm: &str, plan: &mut Plan) -> Result<Vec<ArmFiles>> {
        if arm.contains('@') {
            return Err(Error::Usage(format!("`{arm}` cannot name an arm: `@` numbers its runs")));
        }
        let earlier: Option<Plan> =
            files::read_json_if_present(&self.arm_files(arm, 1)?.plan_path())?;
        plan.tuned |= earlier.is_some_and(|earlier| earlier.tuned);
        let begin = |run| {
            let files = self.arm_files(arm, run)?;
            files::write_json(&files.plan_path(), &*plan).map(|()| files)
        };
        (1..=plan.repeats).map(begin).collect()
    }
}
