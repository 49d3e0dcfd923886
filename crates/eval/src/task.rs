//! Task records: what is to be scanned, and what a scanner should find there.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::benchmarks::sastbench;
use crate::files::{self, Version, or_default};
use crate::groups::sorted_set;
use crate::layout::check_name;
use crate::weakness::{self, Cwe};
use crate::{Error, Result};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Task {
    #[serde(default)]
    pub schema_version: Version,
    pub task_id: String,
    pub benchmark: String,
    #[serde(default, deserialize_with = "or_default")]
    pub language: String,
    /// The tree that has the flaw.
    #[serde(flatten)]
    pub tree: Tree,
    /// The tree after the fix, and those of a simulated pull request.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub other_trees: BTreeMap<Side, Tree>,
    #[serde(default, deserialize_with = "or_default")]
    pub weights: BTreeMap<String, f64>,
    pub ground_truth: GroundTruth,
    #[serde(default, deserialize_with = "or_default")]
    pub meta: Map<String, Value>,
}

/// Which of a task's trees, or which result, is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Vulnerable,
    Fixed,
    Base,
    /// A pull request's head, where that is not the vulnerable tree.
    Head,
    /// What a scanner that is given a whole pull request reports.
    Review,
}

impl Side {
    pub const ALL: [Self; 5] =
        [Self::Vulnerable, Self::Fixed, Self::Base, Self::Head, Self::Review];

    pub fn suffix(self) -> &'static str {
        match self {
            Self::Vulnerable => "",
            Self::Fixed => ".fixed",
            Self::Base => ".base",
            Self::Head => ".head",
            Self::Review => ".pr",
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tree {
    #[serde(default, deserialize_with = "or_default")]
    pub source_root: PathBuf,
    #[serde(default, deserialize_with = "or_default")]
    pub vcs: Vcs,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Vcs {
    /// `git` or `archive`.
    #[serde(rename = "type")]
    pub kind: String,
    pub commit: Option<String>,
    pub checked_out: bool,
    /// The repository to fetch the commit from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl Tree {
    /// A tree that comes with its corpus.
    pub fn local(source_root: PathBuf) -> Self {
        let checked_out = files::has_content(&source_root);
        Self { source_root, vcs: Vcs { kind: "git".to_owned(), checked_out, ..Vcs::default() } }
    }

    /// A commit that is to be written to `source_root`.
    pub fn at(source_root: PathBuf, url: Option<&str>, commit: &str) -> Self {
        let mut tree = Self::local(source_root);
        tree.vcs.url = url.map(str::to_owned);
        tree.vcs.commit = Some(commit.to_owned());
        tree
    }

    pub fn is_present(&self) -> bool {
        files::has_content(&self.source_root)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GroundTruth {
    #[serde(deserialize_with = "or_default")]
    pub cwe: String,
    /// The label as the benchmark spells it.
    pub cwe_raw: Value,
    /// Further CWEs that are accepted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_cwes: Vec<String>,
    pub cve: Option<String>,
    #[serde(deserialize_with = "or_default")]
    pub notes: String,
    #[serde(deserialize_with = "or_default")]
    pub vulnerable_files: Vec<String>,
    #[serde(deserialize_with = "or_default")]
    pub vulnerable_methods: Vec<Method>,
    #[serde(deserialize_with = "or_default", skip_serializing_if = "Vec::is_empty")]
    pub vulnerable_regions: Vec<Region>,
    /// The task holds no vulnerability.
    pub fp_trap: bool,
    pub ground_truth_incomplete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success_test: Option<SuccessTest>,
}

impl GroundTruth {
    /// With these labels, the main one first.
    pub fn of_cwes(labels: &[impl AsRef<str>]) -> Self {
        let mut cwes = labels.iter().filter_map(|label| weakness::parse(label.as_ref()));
        Self {
            cwe: weakness::label(cwes.next()),
            other_cwes: cwes.map(|cwe| weakness::label(Some(cwe))).collect(),
            cwe_raw: labels.first().map_or("", AsRef::as_ref).into(),
            ..Self::default()
        }
    }

    pub fn cwes(&self) -> Vec<Cwe> {
        let labels = [&self.cwe].into_iter().chain(&self.other_cwes);
        labels.filter_map(|label| weakness::parse(label)).collect()
    }

    /// Refuses labels that no finding could hit, or that every one would.
    fn check(&self) -> Result<(), String> {
        [&self.cwe].into_iter().chain(&self.other_cwes).try_for_each(|it| weakness::check(it))?;
        for region in &self.vulnerable_regions {
            if !(1..=region.end).contains(&region.start) {
                return Err(format!(
                    "the lines of {} must count from 1 and be in order",
                    region.path
                ));
            }
            sastbench::check_kinds(region)?;
        }
        Ok(())
    }

    #[must_use]
    pub fn with_regions(mut self, regions: Vec<Region>) -> Self {
        let vulnerable = regions.iter().filter(|region| region.label == Label::Vulnerable);
        self.vulnerable_files = sorted_set(vulnerable.map(|region| region.path.clone()));
        self.vulnerable_regions = regions;
        self
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Method {
    pub file: String,
    pub class: String,
    pub method: String,
    pub signature: String,
    pub start: Option<u32>,
    pub end: Option<u32>,
    pub class_start: Option<u32>,
    pub class_end: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Region {
    #[serde(default)]
    pub id: String,
    pub path: String,
    #[serde(alias = "startLine")]
    pub start: u32,
    #[serde(alias = "endLine")]
    pub end: u32,
    #[serde(default)]
    pub label: Label,
    /// With any, these take the place of the task's CWEs and of the kinds below.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cwes: Vec<Cwe>,
    #[serde(default, alias = "acceptedKinds", deserialize_with = "or_default")]
    pub accepted_kinds: Vec<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub capability: String,
    #[serde(default, alias = "requiredGuards", deserialize_with = "or_default")]
    pub required_guards: Vec<String>,
    /// Finding it is right, but missing it is no miss.
    #[serde(default)]
    pub optional: bool,
}

impl Region {
    /// Vulnerable regions with ids of their own, from paths and first and last lines.
    pub fn numbered(sites: impl IntoIterator<Item = (String, u32, u32)>) -> Vec<Self> {
        let region = |((path, start, end), number)| Self {
            id: format!("R{number}"),
            path,
            start,
            end,
            ..Self::default()
        };
        sites.into_iter().zip(1..).map(region).collect()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    #[default]
    Vulnerable,
    /// Dangerous-looking code that is properly guarded.
    CapabilitySafe,
}

/// How a benchmark decides that a proof worked. A proof's author has no say in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum SuccessTest {
    /// `command`, given the proof's input, prints a secret that was planted at `secret_path`.
    Canary { command: Vec<String>, secret_path: String },
    /// `directory/verify.sh` exits 0 after the proof, and does not without it.
    Script { directory: PathBuf },
    /// The proof's input crashes `vulnerable/run` but not `fixed/run`.
    Crash { vulnerable: PathBuf, fixed: PathBuf },
}

impl Task {
    /// `meta` is a JSON object; whether the source is there is added to it.
    pub fn new(key: &str, name: &str, tree: Tree, ground_truth: GroundTruth, meta: Value) -> Self {
        let mut meta = if let Value::Object(meta) = meta { meta } else { Map::new() };
        meta.insert("source_missing".to_owned(), (!tree.vcs.checked_out).into());
        Self {
            task_id: format!("{key}/{name}"),
            benchmark: key.to_owned(),
            tree,
            ground_truth,
            meta,
            ..Self::default()
        }
    }

    #[must_use]
    pub fn in_language(mut self, name: &str) -> Self {
        self.language = match name.trim().to_lowercase().as_str() {
            "" => "unknown",
            "c++" => "cpp",
            other => other,
        }
        .to_owned();
        self
    }

    /// The id as files are named for it.
    pub fn safe_id(&self) -> String {
        self.task_id.replace('/', "__")
    }

    pub fn file_stem(&self, side: Side) -> String {
        self.safe_id() + side.suffix()
    }

    pub fn tree(&self, side: Side) -> Option<&Tree> {
        match side {
            Side::Vulnerable => Some(&self.tree),
            Side::Review => self.other_trees.get(&Side::Base).and(self.tree(self.head())),
            _ => self.other_trees.get(&side),
        }
    }

    /// The side that stands for the head of the task's pull request.
    pub fn head(&self) -> Side {
        if self.other_trees.contains_key(&Side::Head) { Side::Head } else { Side::Vulnerable }
    }

    pub fn trees(&self) -> impl Iterator<Item = (Side, &Tree)> {
        let others = self.other_trees.iter().map(|(side, tree)| (*side, tree));
        [(Side::Vulnerable, &self.tree)].into_iter().chain(others)
    }

    pub fn meta_text(&self, key: &str) -> &str {
        self.meta.get(key).and_then(Value::as_str).unwrap_or_default()
    }

    /// The same on any machine that has the same labels for the same commits.
    pub fn labels_digest(&self) -> Result<String> {
        let truth = GroundTruth { success_test: None, ..self.ground_truth.clone() };
        let commits: Vec<_> = self.trees().map(|(_, tree)| &tree.vcs.commit).collect();
        files::digest_of_json(&(&self.task_id, truth, commits))
    }

    pub(crate) fn check(&self) -> Result<()> {
        check_name("task", &self.safe_id())?;
        check_name("benchmark", &self.benchmark)?;
        let refused = |cause| Error::Usage(format!("{}: {cause}", self.task_id));
        if !self.task_id.starts_with(&format!("{}/", self.benchmark)) {
            return Err(refused(format!(
                "its id must start with its benchmark, `{}/`",
                self.benchmark
            )));
        }
        self.ground_truth.check().map_err(refused)
    }
}

/// Every `*.jsonl` in name order. The last record for an id takes the place of the first.
/// A relative source root starts from the directory that holds `directory`.
pub(crate) fn load(directory: &Path) -> Result<Vec<Task>> {
    let absolute = std::path::absolute(directory)?;
    let base = absolute.parent().unwrap_or(&absolute);
    let mut tasks = Vec::<Task>::new();
    let mut positions = BTreeMap::new();
    for path in files::list_ending(directory, ".jsonl")? {
        for mut task in files::read_json_lines::<Task>(&path)? {
            for tree in [&mut task.tree].into_iter().chain(task.other_trees.values_mut()) {
                if !tree.source_root.as_os_str().is_empty() {
                    tree.source_root = base.join(&tree.source_root);
                }
            }
            task.check().map_err(|error| Error::invalid(&path, error))?;
            // Regions with one id count once.
            let regions = task.ground_truth.vulnerable_regions.iter_mut().zip(1..);
            for (region, number) in regions.filter(|(region, _)| region.id.is_empty()) {
                region.id = format!("#{number}");
            }
            let position = *positions.entry(task.safe_id()).or_insert(tasks.len());
            match tasks.get_mut(position) {
                Some(earlier) if earlier.task_id == task.task_id => *earlier = task,
                Some(Task { task_id, .. }) => {
                    let cause = format!("{task_id} and {} would share their files", task.task_id);
                    return Err(Error::invalid(&path, cause));
                }
                None => tasks.push(task),
            }
        }
    }
    Ok(tasks)
}
