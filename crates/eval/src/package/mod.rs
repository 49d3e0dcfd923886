//! One reproducible tarball for each task, holding what a scanner may see and nothing else.

mod archive;
pub(crate) mod comments;
pub(crate) mod contents;

use std::collections::BTreeMap;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use fs_err as fs;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::archive::{Archive, Member};
use crate::download::Network;
use crate::files::{self, Version};
use crate::groups::grouped;
use crate::harness::Progress;
use crate::task::{Side, Task};
use crate::{Harness, Result, StepReport, benchmarks};

/// An entry of the manifest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Codebase {
    pub task_id: String,
    pub benchmark: String,
    /// Absent for the vulnerable tree.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub side: Option<Side>,
    pub tarball: PathBuf,
    pub status: PackageStatus,
    pub file_count: usize,
    pub bytes: u64,
    #[serde(default)]
    pub sha256: Option<String>,
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PackageStatus {
    Ok,
    Skipped,
    Empty,
}

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    #[serde(default)]
    schema_version: Version,
    codebases: Vec<Codebase>,
    summary: BTreeMap<PackageStatus, usize>,
}

impl Codebase {
    /// Unpacks the tarball into `directory`, and returns the root of the source.
    pub fn extract(&self, directory: &Path) -> Result<PathBuf> {
        let unzipped = flate2::read::GzDecoder::new(fs::File::open(&self.tarball)?);
        tar::Archive::new(unzipped).unpack(directory)?;
        Ok(directory.join(self.task_id.replace('/', "__")))
    }
}

impl Harness {
    /// Packages the first `limit` tasks of each benchmark. Other tasks keep their manifest entries.
    pub fn package(&self, limit: Option<usize>) -> Result<StepReport> {
        let tasks = self.first_tasks(limit)?;
        let earlier = self.manifest()?.codebases.into_iter();
        let mut entries: BTreeMap<_, _> =
            earlier.map(|entry| ((entry.task_id.clone(), entry.side), entry)).collect();
        let mut report = StepReport::default();
        let trees =
            tasks.iter().flat_map(|task| task.trees().map(move |(side, tree)| (task, side, tree)));
        for group in
            grouped(trees, |&(task, _, tree)| (&task.benchmark, &tree.source_root)).values()
        {
            let (first, _, tree) = group[0];
            let shared = self
                .obtain(first, tree, Network::Forbidden)
                .and_then(|_| shared_members(first, &tree.source_root));
            let shared = match shared {
                Ok(shared) => shared,
                Err(error) => {
                    report.record(&first.task_id, Err(error));
                    continue;
                }
            };
            let written: Vec<_> = group
                .par_iter()
                .map(|&(task, side, tree)| {
                    self.package_tree(task, side, &tree.source_root, &shared)
                })
                .collect();
            for ((task, ..), written) in group.iter().zip(written) {
                let progress = written.map(|entry| {
                    let is_ok = entry.status == PackageStatus::Ok;
                    entries.insert((entry.task_id.clone(), entry.side), entry);
                    if is_ok { Progress::Done } else { Progress::Skipped }
                });
                report.record(&task.task_id, progress);
            }
        }
        let codebases: Vec<_> = entries.into_values().collect();
        let count =
            |status| (status, codebases.iter().filter(|entry| entry.status == status).count());
        let summary =
            [PackageStatus::Ok, PackageStatus::Skipped, PackageStatus::Empty].map(count).into();
        let manifest = Manifest { schema_version: Version, codebases, summary };
        files::write_json(&self.manifest_path(), &manifest)?;
        Ok(report)
    }

    /// The selected benchmarks' tarballs that were written.
    pub fn codebases(&self) -> Result<Vec<Codebase>> {
        let mut codebases = self.manifest()?.codebases;
        codebases.retain(|entry| {
            entry.status == PackageStatus::Ok && self.is_selected(&entry.benchmark)
        });
        Ok(codebases)
    }

    fn package_tree(
        &self,
        task: &Task,
        side: Side,
        root: &Path,
        shared: &[Member],
    ) -> Result<Codebase> {
        let name = format!("{}.tar.gz", task.file_stem(side));
        let mut entry = Codebase {
            task_id: task.task_id.clone(),
            benchmark: task.benchmark.clone(),
            side: Some(side).filter(|&side| side != Side::Vulnerable),
            tarball: self.layout.codebases.join(&task.benchmark).join(name),
            status: PackageStatus::Skipped,
            file_count: 0,
            bytes: 0,
            sha256: None,
            note: "source_missing".to_owned(),
        };
        if !contents::is_available(task, root) {
            return Ok(entry);
        }
        let contents = benchmarks::contents(task);
        let own = contents::own_files(task, root, &contents)?;
        if own.is_empty() {
            let note = "no source files found".to_owned();
            return Ok(Codebase { status: PackageStatus::Empty, note, ..entry });
        }
        let (bytes, digest) = files::write_with(&entry.tarball, |file| {
            let mut archive =
                Archive::new(BufWriter::with_capacity(1 << 17, file), &task.safe_id())?;
            for member in shared {
                archive.add(member)?;
            }
            for file in &own {
                archive.add(&Member::new(file, &file.read(root, &contents)?)?)?;
            }
            Ok(archive.finish()?)
        })?;
        entry.file_count = shared.len() + own.len();
        entry.note.clear();
        Ok(Codebase { status: PackageStatus::Ok, bytes, sha256: Some(digest), ..entry })
    }

    fn manifest(&self) -> Result<Manifest> {
        Ok(files::read_json_if_present(&self.manifest_path())?.unwrap_or_default())
    }

    fn manifest_path(&self) -> PathBuf {
        self.layout.codebases.join("MANIFEST.json")
    }
}

fn shared_members(task: &Task, root: &Path) -> Result<Vec<Member>> {
    let contents = benchmarks::contents(task);
    let shared = contents::shared_files(root, &contents)?;
    shared.iter().map(|file| Ok(Member::new(file, &file.read(root, &contents)?)?)).collect()
}
