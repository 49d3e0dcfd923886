//! What one run looked at, and with what. Every claim that something was checked rests on this.

mod languages;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use sluice_finding::{Confidence, Note, NoteKind, RuleInfo, ScanResult};
use sluice_rules::DefinitionError;
use sluice_scan::{Config, Scan, Survey};

use crate::{Repository, Tool, known_rules};

pub struct Scope {
    pub(crate) time: Timestamp,
    /// The name of the repository's directory, or of what was scanned.
    pub(crate) project: String,
    /// Empty if the whole project was scanned.
    pub(crate) paths: Vec<String>,
    pub(crate) commit: Option<String>,
    pub(crate) languages: Vec<Analysed>,
    /// Each with its number of files.
    pub(crate) other_languages: Vec<(&'static str, usize)>,
    pub(crate) rules: Vec<(Tool, Arc<RuleInfo>)>,
    pub(crate) disabled: Vec<String>,
    pub(crate) min_confidence: Confidence,
    /// The patterns, and the files of patterns, that leave paths out.
    pub(crate) exclusions: Vec<String>,
    /// The files by which a project has osv-scanner ignore flaws.
    pub(crate) package_settings: Vec<String>,
    pub(crate) repository: Repository,
}

/// A language that the engine ran on.
pub(crate) struct Analysed {
    pub title: &'static str,
    /// Without tests.
    pub files: usize,
    /// The ids of the rules that have models for it.
    pub rules: BTreeSet<String>,
}

impl Scope {
    pub fn new(
        scan: &Scan,
        survey: &Survey<'_>,
        config: &Config,
        repository: Repository,
        time: Timestamp,
    ) -> Result<Self, DefinitionError> {
        let mut analysed = Vec::new();
        for code in scan.code() {
            let rules = config.rules.with_models(code.language)?;
            analysed.push(Analysed {
                title: languages::title(code.language),
                files: languages::count_files(&code),
                rules: rules.iter().map(|rule| rule.id().to_owned()).collect(),
            });
        }
        analysed.retain(|language| language.files > 0);
        analysed.sort_by_key(|language| std::cmp::Reverse(language.files));

        let named = |path: &PathBuf| survey.report_path(path).to_string();
        let top = match survey.arguments() {
            [only] if !survey.is_in_repository() => only,
            _ => survey.root(),
        };
        let is_whole = survey.arguments().iter().any(|it| it == top);
        let patterns = config.excluded_patterns.iter().chain(&config.settings.exclude).cloned();
        let package_settings = survey.files().iter().filter(|it| it.ends_with("osv-scanner.toml"));
        Ok(Self {
            time,
            project: top.file_name().unwrap_or(top.as_os_str()).to_string_lossy().into_owned(),
            paths: survey.arguments().iter().filter(|_| !is_whole).map(named).collect(),
            commit: survey.commit(),
            languages: analysed,
            other_languages: languages::others(survey),
            rules: known_rules(config),
            disabled: config.settings.disabled.clone(),
            min_confidence: config.settings.min_confidence,
            exclusions: patterns.chain(survey.ignore_files().iter().map(named)).collect(),
            package_settings: package_settings.map(named).collect(),
            repository,
        })
    }
}

/// How many paths sluice's own scan skipped, and how many files it analysed only in part.
pub(crate) fn count_omissions(result: &ScanResult) -> (usize, usize) {
    let is_outside = |note: &Note| {
        let reason = note.reason.strip_prefix("by ").unwrap_or(&note.reason);
        let mut rests = result.scanners.iter().filter_map(|run| reason.strip_prefix(&run.name));
        rests.any(|rest| rest.starts_with(": ") || rest.starts_with(" names "))
    };
    let count = |kinds: &[NoteKind]| {
        let own = result.notes.iter().filter(|it| kinds.contains(&it.kind) && !is_outside(it));
        BTreeSet::from_iter(own.map(|it| &it.path)).len()
    };
    (count(&[NoteKind::Skipped]), count(&[NoteKind::PartlyRead, NoteKind::PartlyAnalysed]))
}
