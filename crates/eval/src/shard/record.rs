//! What each shard leaves behind, and the merge that accepts only one whole campaign.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use fs_err as fs;
use serde::{Deserialize, Serialize};

use super::Shard;
use crate::files::{self, Version};
use crate::groups::{grouped, sorted_set};
use crate::{Error, Result};

const MOST_NAMED: usize = 20;

/// What the shards of one campaign have in common.
#[derive(Clone, Debug, Default)]
pub struct Campaign {
    /// A key for every item of every shard, the same on each machine. Items may share a key.
    pub keys: Vec<String>,
    /// Whatever else must agree, each under a name that a message can use, such as `scanner`.
    pub settings: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ShardRecord {
    pub schema_version: Version,
    pub shard: Shard,
    /// The campaign's, with the harness's version and a digest of all keys.
    pub settings: BTreeMap<String, String>,
    pub keys: BTreeSet<String>,
    pub finished: bool,
    /// The SHA-256 of each result, by its path from the root. None: it must not exist.
    pub files: BTreeMap<String, Option<String>>,
    pub failures: Vec<String>,
}

/// A shard that is under way.
pub struct Part {
    root: PathBuf,
    path: PathBuf,
    record: ShardRecord,
}

impl Shard {
    /// Records this shard as unfinished in `root/records`. Its results must lie under `root` too.
    pub fn begin(self, root: &Path, records: &Path, campaign: Campaign) -> Result<Part> {
        let Campaign { keys, mut settings } = campaign;
        let keys = sorted_set(keys);
        settings.insert("list of work".to_owned(), files::digest_of_json(&keys)?);
        settings.insert("harness version".to_owned(), crate::HARNESS_VERSION.to_owned());
        let own = self.share(keys.iter().map(String::as_str));
        let record = ShardRecord {
            schema_version: Version,
            shard: self,
            settings,
            keys: own.into_iter().map(str::to_owned).collect(),
            finished: false,
            files: BTreeMap::new(),
            failures: Vec::new(),
        };
        let path = root.join(records).join(format!("{}-of-{}.json", self.number, self.count));
        files::write_json(&path, &record)?;
        Ok(Part { root: root.to_owned(), path, record })
    }
}

impl Part {
    pub fn has(&self, key: &str) -> bool {
        self.record.keys.contains(key)
    }

    /// `results` are all the files that this shard answers for, written or not, each with the root
    /// at its start. The merge repeats the `failures`.
    pub fn finish(
        mut self,
        results: impl IntoIterator<Item = PathBuf>,
        failures: &[String],
    ) -> Result<()> {
        for path in results {
            let name =
                path.strip_prefix(&self.root).map_err(|cause| Error::invalid(&path, cause))?;
            self.record.files.insert(name.to_string_lossy().replace('\\', "/"), digest_of(&path)?);
        }
        self.record.finished = true;
        self.record.failures = failures.to_vec();
        files::write_json(&self.path, &self.record)
    }
}

/// One whole campaign.
#[derive(Debug)]
pub struct Merged {
    /// In order, from 1/N to N/N.
    pub records: Vec<ShardRecord>,
}

impl Merged {
    pub fn keys(&self) -> usize {
        self.records.iter().map(|record| record.keys.len()).sum()
    }

    pub fn failures(&self) -> Vec<String> {
        self.records.iter().flat_map(|record| &record.failures).cloned().collect()
    }
}

struct Found<'a> {
    root: &'a Path,
    path: PathBuf,
    record: ShardRecord,
}

/// Checks that the `records` directories under `roots` hold each shard of one campaign once,
/// finished and with its results unchanged. Only then are those copied to `destination`, which may
/// be one of the roots.
pub fn merge(roots: &[PathBuf], records: &Path, destination: &Path) -> Result<Merged> {
    let mut found = Vec::new();
    for root in roots {
        if !root.is_dir() {
            return Err(Error::invalid(root, "no such directory"));
        }
        for path in files::list_ending(&root.join(records), ".json")? {
            found.push(Found { root, record: files::read_json(&path)?, path });
        }
    }
    found.sort_by_key(|one| one.record.shard);
    let Some(first) = found.first() else {
        let places = roots.iter().map(|root| root.join(records).display().to_string());
        return Err(Error::Usage(format!("no shard has left a record in {}", listed(places))));
    };
    let mut faults = disagreements(&found, first);
    if faults.is_empty() {
        faults = gaps_and_repeats(&found, first.record.shard.count);
    }
    if faults.is_empty() {
        faults = changed_results(&found)?;
    }
    if !faults.is_empty() {
        return Err(Error::Usage(format!("cannot merge the shards: {}", faults.join("; "))));
    }
    fs::create_dir_all(destination)?;
    for one in &found {
        if fs::canonicalize(one.root)? != fs::canonicalize(destination)? {
            one.copy_to(destination)?;
        }
    }
    Ok(Merged { records: found.into_iter().map(|one| one.record).collect() })
}

fn disagreements(found: &[Found], first: &Found) -> Vec<String> {
    let by_count = grouped(found, |one| one.record.shard.count);
    if by_count.len() > 1 {
        let examples = by_count.values().map(|group| group[0].path.display().to_string());
        return vec![format!(
            "their counts differ, as in {}: remove the records of the run that is not wanted",
            listed(examples)
        )];
    }
    let names = sorted_set(found.iter().flat_map(|one| one.record.settings.keys()));
    let disagreement = |name: &String| {
        let usual = first.record.settings.get(name);
        let others = shards_where(found, |record| record.settings.get(name) != usual)?;
        Some(format!("the {name} of {others} is not that of {}", first.record.shard))
    };
    names.into_iter().filter_map(disagreement).collect()
}

fn gaps_and_repeats(found: &[Found], count: usize) -> Vec<String> {
    let copies = grouped(found, |one| one.record.shard);
    let all = (1..=count).map(|number| Shard { count, number });
    let missing = listed(all.filter(|shard| !copies.contains_key(shard)).map(String::from));
    let mut faults = Vec::from_iter((!missing.is_empty()).then(|| format!("missing: {missing}")));
    for (shard, copies) in copies.iter().filter(|(_, copies)| copies.len() > 1).take(MOST_NAMED) {
        let paths = copies.iter().map(|one| one.path.display().to_string());
        faults.push(format!("repeated: {shard}, in {}", listed(paths)));
    }
    let unfinished = shards_where(found, |record| !record.finished);
    faults.extend(unfinished.map(|shards| format!("unfinished: {shards}")));
    faults
}

fn changed_results(found: &[Found]) -> Result<Vec<String>> {
    let mut changed = Vec::new();
    for Found { root, path, record } in found {
        for (name, digest) in &record.files {
            if name.is_empty() || !files::stays_inside(name) {
                return Err(Error::invalid(path, format!("`{name}` is outside the results")));
            }
            if digest_of(&root.join(name))? != *digest {
                changed.push(format!("{} of {}", root.join(name).display(), record.shard));
            }
        }
    }
    let fault = |names| format!("lost or changed since their shards finished: {}", listed(names));
    Ok(Vec::from_iter((!changed.is_empty()).then_some(changed).map(fault)))
}

impl Found<'_> {
    fn copy_to(&self, destination: &Path) -> Result<()> {
        for (name, digest) in &self.record.files {
            let copy = destination.join(name);
            let present = digest_of(&copy)?;
            if present == *digest {
                continue;
            }
            // An earlier result must not pass for this campaign's, and must not be lost.
            if present.is_some() {
                fs::rename(&copy, copy.with_added_extension("previous"))?;
            }
            if digest.is_some() {
                files::write(&copy, &fs::read(self.root.join(name))?)?;
            }
        }
        Ok(())
    }
}

fn shards_where(found: &[Found], holds: impl Fn(&ShardRecord) -> bool) -> Option<String> {
    let records = found.iter().map(|one| &one.record).filter(|record| holds(record));
    Some(listed(records.map(|record| record.shard.to_string()))).filter(|list| !list.is_empty())
}

fn digest_of(path: &Path) -> Result<Option<String>> {
    Ok(path.is_file().then(|| fs::read(path)).transpose()?.map(files::digest))
}

/// The first few, and how many more there are.
pub(crate) fn listed(names: impl IntoIterator<Item = String>) -> String {
    let mut names = names.into_iter();
    let shown = names.by_ref().take(MOST_NAMED).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
