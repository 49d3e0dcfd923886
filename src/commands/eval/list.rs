//! `sluice eval list`: what a program that runs a scanner itself needs to know.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use sluice::eval::Harness;
use sluice::eval::task::{Side, Task};

use super::{Status, Workspace, print};

const VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct List {
    /// List where this tool's results go, instead of the packages
    #[arg(long, value_name = "NAME")]
    tool: Option<String>,
    /// Only the packages of the first N packaged tasks of each benchmark
    #[arg(long, value_name = "N", conflicts_with = "tool")]
    limit: Option<usize>,
    #[command(flatten)]
    workspace: Workspace,
}

impl List {
    pub fn run(self) -> anyhow::Result<Status> {
        let harness = self.workspace.harness();
        let mut document = match &self.tool {
            Some(tool) => results(&harness, tool)?,
            None => codebases(&harness, self.limit.unwrap_or(usize::MAX))?,
        };
        document["version"] = VERSION.into();
        print(&format!("{document}\n"))?;
        Ok(Status::Clean)
    }
}

fn codebases(harness: &Harness, limit: usize) -> anyhow::Result<Value> {
    let mut packages = HashMap::<_, Vec<_>>::new();
    for codebase in harness.codebases()? {
        packages.entry(codebase.task_id.clone()).or_default().push(codebase);
    }
    let (mut counts, mut entries) = (HashMap::<_, usize>::new(), Vec::new());
    for task in harness.tasks()? {
        let Some(codebases) = packages.remove(&task.task_id) else { continue };
        let count = counts.entry(task.benchmark.clone()).or_default();
        *count += 1;
        for codebase in codebases.iter().filter(|_| *count <= limit) {
            let side = codebase.side.unwrap_or(Side::Vulnerable);
            let mut entry = json!(codebase);
            entry["side"] = json!(side);
            entry["name"] = json!(task.file_stem(side));
            entry["source_root"] = json!(task.tree(side).map(|tree| &tree.source_root));
            entry["task"] = json!(task);
            entries.push(entry);
        }
    }
    Ok(json!({ "codebases": entries }))
}

fn results(harness: &Harness, tool: &str) -> anyhow::Result<Value> {
    let files = harness.layout.tool(tool)?;
    let places = |task: Task| {
        let sarif = task.trees().map(|(side, _)| (side, files.sarif(&task, side)));
        let sarif = BTreeMap::from_iter(sarif);
        (task.task_id.clone(), json!({ "sarif": sarif, "poc": files.poc(&task) }))
    };
    Ok(json!({
        "raw": files.raw,
        "pocs": files.pocs,
        "matched": files.matched,
        "exploits": files.exploits,
        "tasks": Value::from_iter(harness.tasks()?.into_iter().map(places)),
    }))
}
