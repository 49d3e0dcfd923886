//! One module for each benchmark: where it comes from, its labels, its rules and its own metrics.

mod bountytasks;
mod cwebench;
mod cybergym;
mod dvwa;
mod openssf;
mod owasp;
pub(crate) mod real;
pub(crate) mod sastbench;
mod xast;

use std::path::{Path, PathBuf};

use crate::Result;
use crate::matching::Rules;
use crate::score::{Case, Details};
use crate::task::{Task, Tree};

/// In the order of a scorecard's rows.
pub const ALL: &[&dyn Benchmark] = &[
    &owasp::JAVA,
    &owasp::PYTHON,
    &bountytasks::BountyTasks,
    &cwebench::CweBench,
    &cybergym::CyberGym,
    &sastbench::SastBench,
    &openssf::OpenSsf,
    &dvwa::Dvwa,
    &xast::Xast,
    &real::Real,
];

pub trait Benchmark: Sync {
    /// The name on the command line, and the first part of each task id.
    fn key(&self) -> &'static str;

    fn origin(&self) -> Origin;

    /// Reads the labels of the corpus at the absolute path `root`.
    fn build(&self, root: &Path) -> Result<Vec<Task>>;

    fn rules(&self) -> Rules {
        Rules::default()
    }

    /// Which files of a task's trees a scanner is given.
    fn contents(&self, _task: &Task) -> Contents {
        Contents::default()
    }

    /// The data set's files for a task, in a benchmark that comes from the Hugging Face hub.
    fn hub_files(&self, _task: &Task) -> Option<HubFiles> {
        None
    }

    /// The benchmark's own metrics over all its tasks, scored or not.
    fn details(&self, cases: &[Case]) -> Details;
}

pub struct Origin {
    /// Its name in the corpus directory.
    pub directory: &'static str,
    pub source: Source,
}

pub enum Source {
    /// Without a pin, the first download fixes the revision.
    Git {
        url: &'static str,
        pin: Option<&'static str>,
    },
    Hub {
        dataset: &'static str,
        index: &'static str,
    },
    /// The user supplies the labels.
    User,
}

/// Paths from the root of a data set.
pub struct HubFiles {
    /// Needed to build the task.
    pub labels: String,
    /// Holds the source tree, in a directory named like the task's source root.
    pub archive: String,
}

#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// For tasks that share a tree: the files and directories that each of them needs beside its
    /// own vulnerable files. Nothing else is included.
    pub shared: Option<&'static [&'static str]>,
    /// Files at the root that hold the answer.
    pub withheld: &'static [&'static str],
    /// The code's comments give the answer away.
    pub blank_comments: bool,
}

pub fn find(key: &str) -> Option<&'static dyn Benchmark> {
    ALL.iter().copied().find(|benchmark| benchmark.key() == key)
}

/// A benchmark that is only a file of task records gets the default rules.
pub fn rules(task: &Task) -> Rules {
    find(&task.benchmark).map(Benchmark::rules).unwrap_or_default()
}

pub fn contents(task: &Task) -> Contents {
    find(&task.benchmark).map(|benchmark| benchmark.contents(task)).unwrap_or_default()
}

/// The text as one path segment that no other text yields.
pub(crate) fn slug(text: &str) -> String {
    let tail = text.trim_end_matches(".git").rsplit('/').next().unwrap_or_default();
    let readable: String = tail.chars().filter(char::is_ascii_alphanumeric).take(24).collect();
    format!("{readable}-{:.12}", crate::files::digest(text))
}

/// A commit's tree in a place that every task on that commit shares.
fn shared_checkout(corpus: &Path, url: &str, commit: &str) -> Tree {
    Tree::at(checkout_path(&corpus.join(".sources").join(slug(url)), commit), Some(url), commit)
}

fn checkout_path(parent: &Path, commit: &str) -> PathBuf {
    parent.join(slug(commit))
}

/// For `owner/name`; a full address stays as it is.
pub(crate) fn github(repository: &str) -> String {
    if repository.contains(':') || repository.starts_with('/') {
        repository.to_owned()
    } else {
        format!("https://github.com/{repository}.git")
    }
}

/// The language of the first file whose extension tells.
fn language_of(paths: &[String]) -> &'static str {
    paths.iter().find_map(|path| language_of_file(path)).unwrap_or("unknown")
}

pub(crate) fn language_of_file(path: &str) -> Option<&'static str> {
    match path.rsplit_once('.')?.1 {
        "py" => Some("python"),
        "js" | "jsx" | "mjs" | "cjs" => Some("javascript"),
        "ts" | "tsx" => Some("typescript"),
        "java" => Some("java"),
        "go" => Some("go"),
        "rs" => Some("rust"),
        "rb" => Some("ruby"),
        "php" => Some("php"),
        "c" | "h" => Some("c"),
        "cc" | "cpp" | "hpp" => Some("cpp"),
        _ => None,
    }
}

pub(crate) fn unless_empty(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}
