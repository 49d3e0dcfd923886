//! A project as a reader may see it: its programs, their calls, and its files' text with every
//! secret masked. Only the files that a scan looks at can be read, so no path leads elsewhere.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use sluice_finding::{ReportPath, ScanResult};
use sluice_ir::{Definition, ModuleId, Program};

use crate::secrets::{self, masked_text};
use crate::snapshot::Kind;
use crate::source::{NOT_TEXT, SourceFile, is_binary, read_text};
use crate::target::resolve;
use crate::test_code::is_test_code;
use crate::{Analysis, Config, Mask, Progress, ScanError, Scanner, Target};

pub struct Codebase {
    target: Target,
    analysis: Analysis,
    files: BTreeMap<ReportPath, Origin>,
    /// Secrets that the scan itself did not find.
    other_masks: Vec<Mask>,
}

enum Origin {
    /// A unit, and the file's first module in it.
    Analysed(usize, ModuleId),
    Snapshot(PathBuf),
}

/// One language's program.
pub struct Linked<'a> {
    pub program: &'a Program,
    /// Each function with one that the engine saw it call, sorted.
    pub calls: &'a [(Definition, Definition)],
    files: &'a [SourceFile],
}

impl<'a> Linked<'a> {
    pub fn path(&self, module: ModuleId) -> &'a ReportPath {
        &self.files[module.index()].report_path
    }
}

impl Scanner {
    /// Scans a target, and keeps what it has read.
    pub fn codebase(
        &self,
        target: &Target,
        config: &Config,
        progress: &(dyn Fn(Progress) + Sync),
    ) -> Result<Codebase, ScanError> {
        let options = sluice_flow::Options { lists_calls: true, ..Default::default() };
        let analysis = self.run(|| crate::analyse(target, config, options, progress))?;
        let inventory = &analysis.inventory;
        let walked = inventory.sources.iter().map(|it| &it.path).chain(inventory.not_source());
        let mut files: BTreeMap<_, _> =
            walked.map(|path| (target.report_path(path), Origin::Snapshot(path.clone()))).collect();
        for (number, unit) in analysis.units.iter().enumerate().rev() {
            for (index, file) in unit.files.iter().enumerate().rev() {
                let origin = Origin::Analysed(number, ModuleId::new(index));
                files.insert(file.report_path.clone(), origin);
            }
        }
        Ok(Codebase { target: target.clone(), analysis, files, other_masks: Vec::new() })
    }
}

impl Codebase {
    pub fn result(&self) -> &ScanResult {
        &self.analysis.result
    }

    pub fn program_count(&self) -> usize {
        self.analysis.units.len()
    }

    pub fn program(&self, number: usize) -> Linked<'_> {
        let (unit, outcome) = (&self.analysis.units[number], &self.analysis.outcomes[number]);
        Linked { program: &unit.program, calls: &outcome.calls, files: &unit.files }
    }

    /// Sorted. Not all of them are text.
    pub fn paths(&self) -> impl Iterator<Item = &ReportPath> {
        self.files.keys()
    }

    /// Lists a file that the user has named, even if it is ignored or excluded.
    pub fn admit(&mut self, file: &Path) -> Result<ReportPath, ScanError> {
        let file = resolve(file)?;
        let path = self.target.report_path(&file);
        self.files.entry(path.clone()).or_insert(Origin::Snapshot(file));
        Ok(path)
    }

    pub fn is_test(&self, path: &ReportPath) -> bool {
        match self.files.get(path) {
            Some(&Origin::Analysed(unit, module)) => {
                self.analysis.units[unit].file(module).in_tests
            }
            Some(Origin::Snapshot(file)) => {
                is_test_code(secrets::name(file, &self.target).as_ref())
            }
            None => false,
        }
    }

    pub fn also_mask(&mut self, mask: Mask) {
        self.other_masks.push(mask);
    }

    /// Hides every known secret in any text.
    pub fn mask(&self, text: &mut String) {
        self.analysis.secrets.mask.in_place(text);
        self.other_masks.iter().for_each(|mask| mask.in_place(text));
    }

    /// A file's decoded text, masked. Masking moves no offset.
    pub fn text(&self, path: &ReportPath) -> io::Result<String> {
        let secrets = &self.analysis.secrets;
        let mut text = match self.origin(path)? {
            &Origin::Analysed(unit, module) => {
                let file = self.analysis.units[unit].file(module);
                masked_text(&file.text, secrets.of(file), &secrets.mask)
            }
            Origin::Snapshot(file) => {
                let text = self.read(file)?;
                let own = sluice_rules::secrets::find(&secrets::name(file, &self.target), &text);
                masked_text(&text, &own, &secrets.mask)
            }
        };
        self.other_masks.iter().for_each(|mask| mask.in_place(&mut text));
        Ok(text)
    }

    /// Puts a test to a file's text before it is masked, which is quicker. Whoever acts on the
    /// answer must repeat the test on the masked text, or it would give secrets away.
    pub fn may_match(&self, path: &ReportPath, test: impl Fn(&str) -> bool) -> bool {
        match self.origin(path) {
            Ok(&Origin::Analysed(unit, module)) => {
                test(&self.analysis.units[unit].file(module).text)
            }
            Ok(Origin::Snapshot(file)) => self.read(file).is_ok_and(|text| test(&text)),
            Err(_) => false,
        }
    }

    fn origin(&self, path: &ReportPath) -> io::Result<&Origin> {
        let unknown = || io::Error::new(io::ErrorKind::NotFound, "not among the scanned files");
        self.files.get(path).ok_or_else(unknown)
    }

    fn read(&self, file: &Path) -> io::Result<String> {
        let snapshot = &self.target.snapshot;
        // The disk may have changed since the walk, and a link is never followed.
        let is_plain = snapshot.kind(file) == Some(Kind::File)
            && snapshot.resolve(file).is_ok_and(|real| real == file);
        if !is_plain || snapshot.lacks(file) {
            return Err(io::Error::other("not a regular file"));
        }
        let text = read_text(file, snapshot)?;
        if is_binary(&text) {
            return Err(io::Error::other(NOT_TEXT));
        }
        Ok(text)
    }
}
