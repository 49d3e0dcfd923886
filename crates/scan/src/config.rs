//! `sluice.toml`. It belongs to the code under review, so it can name nothing outside its project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::Deserialize;
use sluice_finding::{Confidence, FailOn, RuleInfo};
use sluice_flow::model::{AccessSpec, ConventionSpec, ModelSpec, RouterSpec};
use sluice_ir::Language;
use sluice_rules::{
    DefinitionError, Document, Extensions, ModelEntries, Rule, RuleDefinition, RuleSet,
};
use toml::Spanned;

use crate::cache::{Cache, Key};
use crate::exclusions::{MAX_PATTERNS, add_pattern};
use crate::limits::PARSED_MEGABYTES;
use crate::snapshot::Snapshot;
use crate::source::read_text;
use crate::target::resolve;
use crate::{ScanError, Target};

/// The newest version of the file's format that this program reads.
const VERSION: u32 = 1;

pub struct Config {
    pub rules: Arc<RuleSet>,
    pub settings: Settings,
    /// Keeps nothing unless it is replaced.
    pub cache: Cache,
    /// A digest of the files that the project's rules and models came from.
    pub(crate) definitions: Key,
    /// The files that it was read from.
    pub(crate) files: Vec<PathBuf>,
    /// The file's `exclude` patterns, which run from its own directory.
    pub(crate) excluded: Gitignore,
    /// The same patterns, as they are written.
    pub excluded_patterns: Vec<String>,
}

/// What the command line may change after the file is read.
#[derive(Clone, Debug)]
pub struct Settings {
    pub min_confidence: Confidence,
    pub fail_on: FailOn,
    /// The ids of the rules that are turned off.
    pub disabled: Vec<String>,
    /// More patterns to leave out, from the working directory or the project's root.
    pub exclude: Vec<String>,
}

impl Settings {
    pub fn is_enabled(&self, rule: &Rule) -> bool {
        !self.disabled.iter().any(|id| id == rule.id())
    }
}

/// Read on its own first, since a newer file's other keys may be unknown here.
#[derive(Deserialize)]
struct Versioned {
    version: Option<Spanned<u32>>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct ConfigFile {
    #[serde(rename = "version")]
    _version: u32,
    exclude: Vec<Spanned<String>>,
    disable: Vec<Spanned<String>>,
    min_confidence: Option<Confidence>,
    fail_on: FailOn,
    rule: Vec<Spanned<RuleDefinition>>,
    rule_files: Vec<Spanned<PathBuf>>,
    python: LanguageTable,
    javascript: LanguageTable,
    java: LanguageTable,
    go: LanguageTable,
    php: LanguageTable,
    rust: LanguageTable,
    c: LanguageTable,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct LanguageTable {
    model: Vec<Spanned<ModelSpec>>,
    convention: Vec<Spanned<ConventionSpec>>,
    access: Vec<Spanned<AccessSpec>>,
    router: Vec<Spanned<RouterSpec>>,
    model_files: Vec<Spanned<PathBuf>>,
}

impl Config {
    /// The same, for a scan that reports every confidence. It keeps nothing, so that the cache
    /// still serves the usual scans.
    pub fn for_audit(&self) -> Self {
        Self {
            rules: self.rules.clone(),
            settings: Settings { min_confidence: Confidence::Low, ..self.settings.clone() },
            cache: Cache::default(),
            definitions: self.definitions,
            files: self.files.clone(),
            excluded: self.excluded.clone(),
            excluded_patterns: self.excluded_patterns.clone(),
        }
    }

    /// Sorted by id.
    pub(crate) fn enabled_rules(&self) -> Vec<Arc<RuleInfo>> {
        let enabled = self.rules.rules().into_iter().filter(|rule| self.settings.is_enabled(rule));
        enabled.map(|rule| rule.info.clone()).collect()
    }

    /// From the target's own `sluice.toml`, or the defaults if it has none.
    pub fn discover(target: &Target) -> Result<Self, ScanError> {
        let Some(path) = &target.config_file else {
            return Ok(Self::parse(
                &Document::new("defaults", ""),
                &target.root,
                &target.settings,
                target,
            )?);
        };
        let directory = path.parent().unwrap_or(path);
        let document = read_inside(path, directory, &target.settings, target)
            .map_err(ScanError::unreadable(path))?;
        let mut config = Self::parse(&document, directory, &target.settings, target)?;
        config.files.push(path.clone());
        Ok(config)
    }

    /// From a file that the user chose.
    pub fn read(path: &Path, target: &Target) -> Result<Self, ScanError> {
        let resolved = resolve(path)?;
        let directory = resolved.parent().unwrap_or(&resolved);
        let disk = Snapshot::Disk(Default::default());
        let document = read_inside(&resolved, directory, &disk, target)
            .map_err(ScanError::unreadable(path))?;
        Ok(Self::parse(&document, directory, &disk, target)?)
    }

    fn parse(
        document: &Document,
        directory: &Path,
        snapshot: &Snapshot,
        target: &Target,
    ) -> Result<Self, DefinitionError> {
        check_version(document)?;
        let file: ConfigFile = document.parse()?;
        let mut size = document.text().len();
        let mut named = |name: &Spanned<PathBuf>| {
            let (path, error) = (name.get_ref(), |cause| document.error(name.span().start, cause));
            let own = read_inside(&directory.join(path), directory, snapshot, target)
                .map_err(|cause| error(format!("cannot read {}: {cause}", path.display())))?;
            size += own.text().len();
            if size as u64 > PARSED_MEGABYTES << 20 {
                let cause = format!("the settings' files are over {PARSED_MEGABYTES} MB in all");
                return Err(error(cause));
            }
            Ok(own)
        };

        let mut definitions = Key::of(&document.text());
        let tables =
            [&file.python, &file.javascript, &file.java, &file.go, &file.php, &file.rust, &file.c];
        let names = tables.into_iter().flat_map(|table| &table.model_files).chain(&file.rule_files);
        let files = names.map(|name| directory.join(name.get_ref())).collect();

        let mut extensions = Extensions::default();
        for rule in file.rule {
            extensions.add_rule(document, rule);
        }
        for name in &file.rule_files {
            let rule_file = named(name)?;
            definitions = Key::of(&(definitions, rule_file.text()));
            extensions.add_rule(&rule_file, Spanned::new(0..0, rule_file.parse()?));
        }
        for (language, table) in [
            (Language::Python, file.python),
            (Language::JavaScript, file.javascript),
            (Language::Java, file.java),
            (Language::Go, file.go),
            (Language::Php, file.php),
            (Language::Rust, file.rust),
            (Language::C, file.c),
        ] {
            let LanguageTable { model, convention, access, router, model_files } = table;
            extensions.add_models(
                document,
                language,
                ModelEntries { model, convention, access, router },
            );
            for name in &model_files {
                let model_file = named(name)?;
                definitions = Key::of(&(definitions, model_file.text()));
                extensions.add_models(&model_file, language, model_file.parse()?);
            }
        }
        let rules = Arc::new(RuleSet::new(extensions)?);

        if let Some(id) = file.disable.iter().find(|id| rules.find(id.get_ref()).is_none()) {
            let cause = format!("there is no rule `{id}`; `sluice rules` lists them");
            return Err(document.error(id.span().start, cause));
        }
        if let Some(pattern) = file.exclude.get(MAX_PATTERNS) {
            let cause = format!("there are more than {MAX_PATTERNS} patterns");
            return Err(document.error(pattern.span().start, cause));
        }
        let mut excluded = GitignoreBuilder::new(directory);
        for pattern in &file.exclude {
            let added = add_pattern(&mut excluded, directory, pattern.get_ref());
            added.map_err(|cause| document.error(pattern.span().start, cause))?;
        }
        let settings = Settings {
            min_confidence: file.min_confidence.unwrap_or(Confidence::Medium),
            fail_on: file.fail_on,
            disabled: file.disable.into_iter().map(Spanned::into_inner).collect(),
            exclude: Vec::new(),
        };
        let excluded = excluded.build().map_err(|cause| document.error(0, cause))?;
        let excluded_patterns = file.exclude.into_iter().map(Spanned::into_inner).collect();
        let cache = Cache::default();
        Ok(Self { rules, settings, cache, definitions, files, excluded, excluded_patterns })
    }
}

fn check_version(document: &Document) -> Result<(), DefinitionError> {
    let Some(version) = document.parse::<Versioned>()?.version else { return Ok(()) };
    let cause = match *version.get_ref() {
        0 => "versions start at 1".to_owned(),
        1..=VERSION => return Ok(()),
        newer => format!("version {newer} is newer than this sluice reads ({VERSION}); upgrade it"),
    };
    Err(document.error(version.span().start, cause))
}

fn read_inside(
    path: &Path,
    directory: &Path,
    snapshot: &Snapshot,
    target: &Target,
) -> std::io::Result<Document> {
    let resolved = snapshot.resolve_within(path, directory)?;
    Ok(Document::new(target.report_path(&resolved).to_string(), read_text(&resolved, snapshot)?))
}
