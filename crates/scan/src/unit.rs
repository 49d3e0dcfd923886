//! The files of one language, linked into a program.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use sluice_finding::Note;
use sluice_flow::{Earlier, Options, Outcome};
use sluice_ir::{Language, Module, ModuleId, Program};
use sluice_lower::Project;

use crate::cache::{Key, Pack, Shelf};
use crate::manifests::{read_manifests, read_properties};
use crate::source::SourceFile;
use crate::walk::Inventory;
use crate::{Config, ScanError, Target};

pub(crate) struct Unit {
    pub program: Program,
    /// The file of each of the program's modules.
    pub files: Vec<SourceFile>,
    /// A digest of its manifests and settings.
    settings: Key,
}

impl Unit {
    pub fn link(
        language: Language,
        mut sources: Vec<(SourceFile, Module)>,
        inventory: &Inventory,
        target: &Target,
        notes: &mut Vec<Note>,
    ) -> Self {
        sources.sort_by_cached_key(|(file, _)| file.project_path.to_string());
        let (mut files, mut modules): (Vec<SourceFile>, Vec<Module>) = sources.into_iter().unzip();
        let paths: Vec<String> = files.iter().map(|file| file.project_path.to_string()).collect();

        let manifests = read_manifests(language, &inventory.manifests, target, notes);
        let settings = match language {
            Language::Java => read_properties(&inventory.properties, target, notes),
            _ => FxHashMap::default(),
        };
        let code: Vec<&str> =
            files.iter().map(|it| if it.in_tests { "" } else { &it.text }).collect();
        sluice_lower::apply_settings(language, &mut modules, &code);
        let project = Project { modules: &modules, paths: &paths, manifests: &manifests };
        let links = sluice_lower::resolve(language, &project);
        let interface = sluice_lower::interface(language, &project, &links);
        links.tests.iter().for_each(|module| files[module.index()].in_tests = true);
        Self {
            settings: Key::of(&(&manifests, settings.iter().collect::<BTreeMap<_, _>>())),
            program: Program {
                is_test: files.iter().map(|file| file.in_tests).collect(),
                modules,
                paths,
                links,
                interface,
                settings,
            },
            files,
        }
    }

    pub fn analyse(
        &self,
        language: Language,
        config: &Config,
        options: Options,
        target: &Target,
        shelf: Option<&Shelf>,
    ) -> Result<Outcome, ScanError> {
        let models = config.rules.models(language)?;
        let Some(shelf) = shelf else {
            return Ok(sluice_flow::analyse(&self.program, models, options));
        };
        // A scan of part of a project must not replace the record of the whole.
        let scanned: Vec<_> = target.arguments.iter().map(|it| it.to_string_lossy()).collect();
        let key = Key::of(&(language, options.audit, config.definitions, scanned));
        let contents: Vec<_> = self.files.iter().map(|file| file.content.0).collect();
        let program =
            Key::of(&(key, self.settings, &contents, &self.program.is_test, options.lists_calls));
        if let Some(outcome) = shelf.get_with(program, Outcome::from_bytes) {
            return Ok(outcome);
        }
        let record = shelf.record(key);
        let earlier =
            Earlier { contents: &contents, record: record.as_ref().and_then(Pack::first) };
        let (outcome, renewed) =
            sluice_flow::analyse_again(&self.program, models, options, earlier);
        if let Some(parts) = renewed {
            shelf.replace_record(key, &parts);
        }
        shelf.put_bytes(program, &outcome.to_bytes());
        Ok(outcome)
    }

    pub fn file(&self, module: ModuleId) -> &SourceFile {
        &self.files[module.index()]
    }

    pub fn module(&self, module: ModuleId) -> &Module {
        &self.program.modules[module.index()]
    }
}
