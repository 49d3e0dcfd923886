//! The secrets of one scan: in source files, in every other text file, and in how code uses its
//! literals. They are all gathered before any finding is made, so that each is masked in all.

mod literals;
mod masking;
mod report;
mod string_syntax;
mod text_files;

use std::collections::BTreeMap;
use std::path::{MAIN_SEPARATOR, Path};

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sluice_finding::{Note, ReportPath, ScanResult};
use sluice_flow::{Outcome, Step};
use sluice_ir::{Language, ModuleId};
use sluice_rules::secrets::{self, Mask, Secret};

pub(crate) use masking::{Masked, masked_text};
pub(crate) use report::in_unit;
pub(crate) use text_files::search;

use crate::cache::Shelf;
use crate::source::{Loaded, SourceFile};
use crate::unit::Unit;
use crate::{Config, Target, findings, suppression};
use literals::Used;
use text_files::{Searched, TextFile};

#[derive(Default)]
pub(crate) struct Secrets {
    pub mask: Mask,
    /// Every file that is analysed as source.
    in_sources: FxHashMap<ReportPath, InSource>,
    /// The others that hold a secret, pages with scripts in them included.
    text_files: BTreeMap<ReportPath, TextFile>,
}

pub(crate) struct InSource {
    language: Language,
    /// In order, with no two in one place.
    pub secrets: Vec<Secret>,
    /// For the literal that starts at each offset, its shortest way to a use in another place.
    pub uses: BTreeMap<usize, Vec<Step>>,
}

/// The secrets in a file that the walk took for source.
pub(crate) enum Found {
    InSource(Vec<Secret>),
    /// A file that is too large, minified or too broken to analyse is still text.
    InSkipped(Searched),
}

pub(crate) fn in_loaded(
    loaded: &Loaded,
    path: &Path,
    target: &Target,
    shelf: Option<&Shelf>,
) -> Found {
    match &loaded.source {
        Some(_) if loaded.is_clean => Found::InSource(Vec::new()),
        Some((file, _)) => Found::InSource(secrets::find(&name(path, target), &file.text)),
        None => Found::InSkipped(search(path, target, shelf)),
    }
}

/// As much of a file's path as decides what counts as a secret in it.
pub(crate) fn name(path: &Path, target: &Target) -> String {
    let below = Some(target.below_argument(path)).filter(|below| *below != Path::new(""));
    let name = below.or(path.file_name().map(Path::new)).unwrap_or(path).to_string_lossy();
    name.replace(MAIN_SEPARATOR, "/")
}

impl Secrets {
    pub fn add_loaded(&mut self, loaded: &Loaded, found: Found) {
        match (found, &loaded.source) {
            (Found::InSource(secrets), Some((file, _))) => {
                self.mask.add_secrets(&secrets, &file.text);
                let own = InSource { language: file.language, secrets, uses: BTreeMap::new() };
                self.in_sources.insert(file.report_path.clone(), own);
            }
            (Found::InSkipped(Searched::Holding(file)), _) => self.add_text_file(*file),
            // A skipped file has its note already.
            _ => {}
        }
    }

    fn add_text_file(&mut self, file: TextFile) {
        self.mask.add_secrets(&file.secrets, &file.text);
        self.text_files.insert(file.report_path.clone(), file);
    }

    pub fn add_searched(&mut self, searched: Searched, result: &mut ScanResult) {
        match searched {
            Searched::Clean => {}
            Searched::Binary => result.summary.binary_files += 1,
            Searched::Unread(note) => result.notes.push(note),
            Searched::Holding(file) => self.add_text_file(*file),
        }
    }

    /// Takes the flaws that literals cause out of `outcome`.
    pub fn add_literals(&mut self, unit: &Unit, outcome: &mut Outcome, config: &Config) {
        let mut changed = BTreeMap::new();
        for Used { module, secret, steps, rest } in literals::take(unit, outcome, &config.rules) {
            let file = unit.file(module);
            self.mask.add_secrets([&secret], &file.text);
            self.mask.add(rest);
            if let Some(own) = self.in_sources.get_mut(&file.report_path)
                && own.language == file.language
                && own.uses.get(&secret.range.start).is_none_or(|known| steps.len() < known.len())
            {
                own.uses.insert(secret.range.start, steps);
            }
            changed.entry(&file.report_path).or_insert((file, Vec::new())).1.push(secret);
        }
        for (path, (file, mut added)) in changed {
            let all = match self.in_sources.get_mut(path) {
                Some(own) => &mut own.secrets,
                None => {
                    &mut self.text_files.entry(path.clone()).or_insert_with(|| file.into()).secrets
                }
            };
            added.append(all);
            *all = secrets::merge(added);
        }
    }

    pub fn masked(&self, file: &SourceFile) -> Masked {
        Masked::new(&file.text, self.of(file), &self.mask)
    }

    pub fn of(&self, file: &SourceFile) -> &[Secret] {
        let path = &file.report_path;
        let own = self.in_sources.get(path).map(|own| &own.secrets);
        let own = own.or_else(|| Some(&self.text_files.get(path)?.secrets));
        own.map_or(&[], Vec::as_slice)
    }

    /// The modules that have a secret to report. Of several from one file, it is the first.
    pub fn holders(&self, unit: &Unit, config: &Config) -> BTreeMap<ModuleId, &InSource> {
        let holder = |(index, file): (usize, &SourceFile)| {
            let own = self.in_sources.get(&file.report_path)?;
            let is_first = index == 0 || unit.files[index - 1].report_path != file.report_path;
            let is_wanted = report::any(&own.secrets, file.into(), config);
            (is_first && own.language == file.language && is_wanted)
                .then_some((ModuleId::new(index), own))
        };
        unit.files.iter().enumerate().filter_map(holder).collect()
    }

    /// Adds the findings of the files that are not analysed as source. Returns a note for each
    /// suppression there that hid nothing.
    pub fn report_text_files(&self, config: &Config, result: &mut ScanResult) -> Vec<Note> {
        let files = self.text_files.par_iter().map(|(_, file)| file);
        let found: Vec<_> = files
            .filter(|file| report::any(&file.secrets, file.holder(), config))
            .map(|file| {
                let masked = Masked::new(&file.text, &file.secrets, &self.mask);
                let found = report::findings(file.holder(), &file.secrets, &masked, config);
                (file, found, suppression::find(&file.text, &file.outline(), &config.rules))
            })
            .collect();
        let deliver = |(file, found, comments): (&TextFile, _, _)| {
            findings::deliver(&file.report_path, found, comments, config, result)
        };
        found.into_iter().flat_map(deliver).collect()
    }
}
