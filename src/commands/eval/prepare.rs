//! The steps that come before any scanner runs.

use std::collections::HashSet;
use std::path::PathBuf;

use sluice::eval::{DEFAULT_LIMIT, DownloadOptions, Harness, PrepareOptions};

use super::{Status, Workspace, tell};

#[derive(clap::Args)]
pub struct Download {
    #[command(flatten)]
    origin: Origin,
    /// Replace corpora that are already there
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
pub struct Build {
    #[command(flatten)]
    labels: Labels,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
pub struct Fetch {
    /// Fetch for the task records in this directory [default: the tasks directory]
    #[arg(long, value_name = "DIR")]
    tasks_filter: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
pub struct Package {
    /// Only the first N tasks of each benchmark
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
pub struct Prepare {
    #[command(flatten)]
    origin: Origin,
    #[command(flatten)]
    labels: Labels,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    workspace: Workspace,
}

#[derive(clap::Args)]
struct Origin {
    /// Keep each corpus's whole git history
    #[arg(long)]
    full: bool,
    /// Use this commit, tag or branch of a corpus in place of the pinned one; may be repeated
    #[arg(long, value_name = "KEY=REVISION", value_parser = key_and_value)]
    revision: Vec<(String, String)>,
}

#[derive(clap::Args)]
struct Labels {
    /// Add a file of your own labelled vulnerabilities to the `real` benchmark; may be repeated
    #[arg(long, value_name = "FILE")]
    labels: Vec<PathBuf>,
}

#[derive(clap::Args)]
struct Limits {
    /// Only the first N tasks of each benchmark [default: 20]
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// The same for CyberGym alone, whose tasks come to 240 GB
    #[arg(long, value_name = "N")]
    cybergym_limit: Option<usize>,
    /// Every task, unless a limit is given
    #[arg(long)]
    all: bool,
}

impl Download {
    pub fn run(self) -> anyhow::Result<Status> {
        let options = DownloadOptions { force: self.force, ..self.origin.options(&self.limits) };
        Ok(tell("download", &self.workspace.harness().download(&options)?))
    }
}

impl Build {
    pub fn run(self) -> anyhow::Result<Status> {
        let harness = self.workspace.harness();
        self.labels.add_to(&harness)?;
        Ok(tell("build", &harness.build()?))
    }
}

impl Fetch {
    pub fn run(mut self) -> anyhow::Result<Status> {
        self.workspace.tasks = self.tasks_filter.unwrap_or(self.workspace.tasks);
        Ok(tell("fetch", &self.workspace.harness().fetch(self.limits.tasks(), self.limits.hub())?))
    }
}

impl Package {
    pub fn run(self) -> anyhow::Result<Status> {
        Ok(tell("package", &self.workspace.harness().package(self.limit)?))
    }
}

impl Prepare {
    pub fn run(self) -> anyhow::Result<Status> {
        let package_limit = self.limits.tasks();
        Ok(self.run_with(package_limit)?.1)
    }

    /// For `all`, which packages whatever is there unless a limit is given.
    pub fn run_for_scoring(self) -> anyhow::Result<(Harness, Status)> {
        let package_limit = self.limits.limit;
        self.run_with(package_limit)
    }

    fn run_with(self, package_limit: Option<usize>) -> anyhow::Result<(Harness, Status)> {
        let harness = self.workspace.harness();
        self.labels.add_to(&harness)?;
        let download = self.origin.options(&self.limits);
        let options = PrepareOptions { download, fetch_limit: self.limits.tasks(), package_limit };
        prepare(&harness, &options).map(|status| (harness, status))
    }
}

pub(super) fn prepare(harness: &Harness, options: &PrepareOptions) -> anyhow::Result<Status> {
    let steps = harness.prepare(options)?;
    Ok(steps.iter().map(|(step, report)| tell(step, report)).fold(Status::Clean, Status::max))
}

impl Origin {
    fn options(self, limits: &Limits) -> DownloadOptions {
        let revisions = self.revision.into_iter().collect();
        DownloadOptions { full: self.full, force: false, hub_limit: limits.hub(), revisions }
    }
}

impl Labels {
    fn add_to(&self, harness: &Harness) -> anyhow::Result<()> {
        let mut names = HashSet::new();
        if let Some(path) = self.labels.iter().find(|path| !names.insert(path.file_stem())) {
            anyhow::bail!("{} would replace other labels of that name; rename it", path.display());
        }
        Ok(self.labels.iter().try_for_each(|path| harness.add_labels(path))?)
    }
}

impl Limits {
    fn tasks(&self) -> Option<usize> {
        self.limit.or((!self.all).then_some(DEFAULT_LIMIT))
    }

    fn hub(&self) -> Option<usize> {
        self.cybergym_limit.or(self.tasks())
    }
}

fn key_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it like owasp=master")?;
    Ok((key.to_owned(), value.to_owned()))
}
