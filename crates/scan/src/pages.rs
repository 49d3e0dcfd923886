//! Templates, pages and components: files that give a module for each language that may run them.

use std::panic;
use std::path::PathBuf;

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use sluice_finding::{Finding, Note, ReportPath, ScanResult};
use sluice_ir::{Language, Module};
use sluice_lower::{Format, Page};

use crate::cache::Shelf;
use crate::lowering::{FileModules, Lowering, Request, caught, describe_errors};
use crate::source::SourceFile;
use crate::{Target, skip};

pub(crate) struct PagePath {
    pub path: PathBuf,
    pub format: Format,
    pub in_tests: bool,
}

/// A plain page gives no module, and stays one of the other files.
#[derive(Default)]
pub(crate) struct Pages {
    loaded: Vec<FileModules>,
    embedded: Vec<(SourceFile, Module)>,
    /// The files that may have given several modules.
    analysed: FxHashSet<ReportPath>,
}

impl Pages {
    /// `hosts` are the languages that the project has code in.
    pub fn load(
        found: &[PagePath],
        hosts: &[Language],
        target: &Target,
        shelf: Option<&Shelf>,
    ) -> Self {
        let load = |page| load(page, hosts, target, shelf);
        Self { loaded: found.par_iter().map(load).collect(), ..Self::default() }
    }

    /// Takes the templates and scripts that a source file holds.
    pub fn add_embedded(&mut self, templates: Vec<(SourceFile, Module)>) {
        self.embedded.extend(templates);
    }

    /// Hands over the modules, and counts each file that has any once.
    pub fn add_to(&mut self, sources: &mut Vec<(SourceFile, Module)>, result: &mut ScanResult) {
        for FileModules { modules, note, .. } in self.loaded.drain(..) {
            self.analysed.extend(modules.first().map(|(file, _)| file.report_path.clone()));
            sources.extend(modules);
            result.notes.extend(note);
        }
        result.summary.files += self.analysed.len();
        result.summary.other_files -= self.analysed.len();
        self.analysed.extend(self.embedded.iter().map(|(file, _)| file.report_path.clone()));
        sources.append(&mut self.embedded);
    }

    /// Makes one list of what the modules of each page have found, and withdraws the notes on
    /// suppressions that only some of them had no use for.
    pub fn merge(&self, result: &mut ScanResult, unused_suppressions: &mut Vec<Note>) {
        let before = result.suppressed.len();
        self.merge_findings(&mut result.findings);
        self.merge_findings(&mut result.suppressed);
        result.summary.suppressed -= before - result.suppressed.len();
        let used: FxHashSet<_> = result.suppressed.iter().map(|it| &it.location.path).collect();
        unused_suppressions
            .retain(|note| !self.analysed.contains(&note.path) || !used.contains(&note.path));
    }

    fn merge_findings(&self, findings: &mut Vec<Finding>) {
        let is_own = |finding: &mut Finding| self.analysed.contains(&finding.location.path);
        let mut own: Vec<Finding> = findings.extract_if(.., is_own).collect();
        own.sort_by_cached_key(|it| (it.place_in_report(), std::cmp::Reverse(it.confidence)));
        own.dedup_by_key(|it| it.place_in_report());
        findings.extend(own);
    }
}

fn load(
    found: &PagePath,
    hosts: &[Language],
    target: &Target,
    shelf: Option<&Shelf>,
) -> FileModules {
    let &PagePath { ref path, format, in_tests } = found;
    Request { path, in_tests, recipe: ("page", hosts), target, shelf }.load(|path, text| {
        let is_own_script = &skip::is_own_script;
        let lower = || Page { format, path, text: &text, hosts, is_own_script }.lower();
        let lowered = caught(panic::catch_unwind(lower))?;
        Ok(Lowering {
            errors: lowered.iter().find_map(|(_, it)| describe_errors(&text, &it.errors)),
            text: if lowered.is_empty() { String::new() } else { text },
            modules: lowered.into_iter().map(|(language, it)| (language, it.module)).collect(),
            is_clean: false,
        })
    })
}
