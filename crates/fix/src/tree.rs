//! The project with the patches that have been accepted so far, and its scan.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, OnceLock};

use sluice_finding::{Finding, ReportPath};
use sluice_scan::{Analysed, Scan, Target};
use xxhash_rust::xxh3::xxh3_64;

use crate::patch::{Change, Edited};
use crate::source::Source;

pub(crate) struct Tree {
    pub target: Target,
    pub scan: Scan,
    /// Against the project as it was.
    pub changes: BTreeMap<ReportPath, Change>,
    files: HashMap<ReportPath, File>,
}

struct File {
    in_tests: bool,
    /// Of the text that was scanned.
    digest: u64,
    source: OnceLock<Result<Arc<Source>, String>>,
}

impl Tree {
    pub fn new(target: Target, scan: Scan) -> Self {
        let file = |Analysed { path, text, in_tests }| {
            (
                path.clone(),
                File { in_tests, digest: xxh3_64(text.as_bytes()), source: OnceLock::new() },
            )
        };
        let files = scan.analysed().map(file).collect();
        Self { target, scan, changes: BTreeMap::new(), files }
    }

    /// This one after some edits.
    pub fn edited<E>(
        &self,
        files: &[Edited<'_>],
        scan: impl FnOnce(&Target) -> Result<Scan, E>,
    ) -> Result<Self, E> {
        let bytes = files.iter().map(|it| (it.after.file.clone(), it.after.bytes.clone()));
        let target = self.target.with_files(bytes.collect());
        let scan = scan(&target)?;
        let mut changes = self.changes.clone();
        for Edited { before, after, .. } in files {
            let first = changes.get(&after.path).map_or(*before, |known| &known.before).clone();
            changes.insert(after.path.clone(), Change { before: first, after: after.clone() });
        }
        Ok(Self { changes, ..Self::new(target, scan) })
    }

    pub fn findings(&self) -> &[Finding] {
        &self.scan.result.findings
    }

    /// Of the source files and templates.
    pub fn paths(&self) -> impl Iterator<Item = &ReportPath> {
        self.files.keys()
    }

    pub fn is_test(&self, path: &ReportPath) -> bool {
        self.files.get(path).is_some_and(|file| file.in_tests)
    }

    /// A file that may be edited, or why it may not.
    pub fn source(&self, path: &ReportPath) -> Result<Arc<Source>, String> {
        let file = self.files.get(path);
        let file = file.ok_or_else(|| format!("{path} is not among the analysed source files"))?;
        file.source.get_or_init(|| self.read(path, file.digest)).clone()
    }

    fn read(&self, path: &ReportPath, digest: u64) -> Result<Arc<Source>, String> {
        let source = Source::read(&self.target, path);
        let source = source.map_err(|cause| format!("cannot read {path}: {cause}"))?;
        if xxh3_64(source.text.as_bytes()) == digest {
            Ok(source.into())
        } else {
            Err(format!("{path} changed during the scan"))
        }
    }
}
