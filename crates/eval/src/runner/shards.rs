//! A run that is split into shards.

use std::path::{Path, PathBuf};

use super::{Run, Wanted};
use crate::groups::sorted_set;
use crate::layout::check_name;
use crate::shard::{self, Campaign, Merged, Part, Shard};
use crate::task::Task;
use crate::{Harness, Result, files};

impl Harness {
    /// Checks the shards of a tool's run, and gathers them here from other `results` directories.
    pub fn merge(&self, tool: &str, results: &[PathBuf]) -> Result<Merged> {
        check_name("tool", tool)?;
        let here = &self.layout.results;
        let roots = if results.is_empty() { std::slice::from_ref(here) } else { results };
        shard::merge(roots, &records(tool), here)
    }
}

impl Run<'_> {
    /// Leaves only this shard's scans.
    pub(super) fn begin(
        &self,
        tool: &str,
        shard: Shard,
        tasks: &[Task],
        scans: &mut Vec<Vec<Wanted>>,
    ) -> Result<Part> {
        let labels = tasks.iter().map(Task::labels_digest).collect::<Result<Vec<_>>>()?;
        let settings = [
            ("scanner", self.scanner.portable_identity()?),
            ("set of labels", files::digest_of_json(&sorted_set(labels))?),
            ("time limit", self.options.timeout.as_secs().to_string()),
        ];
        let campaign = Campaign {
            keys: scans.iter().map(|group| key(group)).collect(),
            settings: settings.map(|(name, value)| (name.to_owned(), value)).into(),
        };
        let part = shard.begin(&self.harness.layout.results, &records(tool), campaign)?;
        scans.retain(|group| part.has(&key(group)));
        Ok(part)
    }

    pub(super) fn results_of(&self, scans: &[Vec<Wanted>]) -> Vec<PathBuf> {
        let names = sorted_set(scans.iter().flatten().map(Wanted::output_name));
        let paths = |name| {
            let (raw, runs) = (&self.files.raw, &self.files.runs);
            [(raw, "sarif"), (runs, "json"), (runs, "log")]
                .map(|(directory, ending)| directory.join(format!("{name}.{ending}")))
        };
        names.into_iter().flat_map(paths).collect()
    }
}

/// A tree's path may differ between machines; the names of its results do not.
fn key(scan: &[Wanted]) -> String {
    scan.iter().map(Wanted::output_name).min().unwrap_or_default()
}

fn records(tool: &str) -> PathBuf {
    Path::new("shards").join(tool)
}
