//! Tells which tasks a finding belongs to, in one SARIF file for a whole corpus.

use std::collections::HashMap;
use std::path::Path;

use sluice_report::sarif_reader::{Place, normalise_path};

use super::{paths, targets};
use crate::task::Task;

/// For the tasks of one benchmark.
pub struct Owners<'a> {
    /// The deepest directory that holds every source root.
    ancestor: String,
    /// By the top directory of a package, and by the source root as seen from `ancestor`.
    by_directory: HashMap<String, Vec<&'a Task>>,
    /// Only for tasks that all share one tree.
    by_file_name: HashMap<String, Vec<&'a Task>>,
}

impl<'a> Owners<'a> {
    pub fn of(tasks: &[&'a Task]) -> Self {
        let holds_all =
            |path: &&Path| tasks.iter().all(|task| task.tree.source_root.starts_with(path));
        let first = tasks.first().map_or(Path::new(""), |task| &task.tree.source_root);
        let ancestor = first.ancestors().find(holds_all).unwrap_or(Path::new(""));
        let mut by_directory = HashMap::<_, Vec<_>>::new();
        let mut by_file_name = HashMap::<_, Vec<_>>::new();
        for &task in tasks {
            by_directory.entry(task.safe_id()).or_default().push(task);
            let root = &task.tree.source_root;
            if root != ancestor {
                let relative = root.strip_prefix(ancestor).unwrap_or(root).to_string_lossy();
                by_directory.entry(normalise_path(&relative)).or_default().push(task);
                continue;
            }
            let labelled = targets::of(task);
            for name in crate::groups::sorted_set(
                labelled.iter().map(|label| paths::file_name(&label.path)),
            ) {
                by_file_name.entry(name.to_owned()).or_default().push(task);
            }
        }
        by_directory.values_mut().for_each(|tasks| tasks.dedup_by_key(|task| &task.task_id));
        Self { ancestor: normalise_path(&ancestor.to_string_lossy()), by_directory, by_file_name }
    }

    pub fn share_a_tree(&self) -> bool {
        !self.by_file_name.is_empty()
    }

    pub fn find(&self, place: &Place) -> &[&'a Task] {
        let full = match &place.root {
            Some(root) => normalise_path(&format!("{root}/{}", place.path)),
            None => place.path.clone(),
        };
        let path =
            full.strip_prefix(&self.ancestor).filter(|rest| rest.starts_with('/')).unwrap_or(&full);
        let mut directories = paths::suffixes(path)
            .flat_map(|suffix| suffix.rmatch_indices('/').map(move |(end, _)| &suffix[..end]));
        let by_directory = directories.find_map(|directory| self.by_directory.get(directory));
        by_directory
            .or_else(|| self.by_file_name.get(paths::file_name(path)))
            .map_or(&[], Vec::as_slice)
    }
}
