//! The rules and models that a project adds, each with the place where it is written.

use serde::Deserialize;
use sluice_flow::model::{AccessSpec, ConventionSpec, ModelFile, ModelSpec, RouterSpec};
use sluice_ir::Language;
use toml::Spanned;

use crate::{DefinitionError, Document, RuleDefinition};

#[derive(Default)]
pub struct Extensions {
    pub(crate) rules: Vec<(RuleDefinition, Origin)>,
    /// One entry to a file, so that a faulty one can be singled out.
    pub(crate) models: Vec<(Language, ModelFile, Origin)>,
}

/// The contents of a model file, with their positions.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelEntries {
    pub model: Vec<Spanned<ModelSpec>>,
    pub convention: Vec<Spanned<ConventionSpec>>,
    pub access: Vec<Spanned<AccessSpec>>,
    pub router: Vec<Spanned<RouterSpec>>,
}

pub(crate) struct Origin {
    document: Document,
    offset: usize,
}

impl Origin {
    pub(crate) fn error(&self, cause: impl ToString) -> DefinitionError {
        self.document.error(self.offset, cause)
    }
}

impl Extensions {
    pub fn add_rule(&mut self, document: &Document, rule: Spanned<RuleDefinition>) {
        let origin = Origin { document: document.clone(), offset: rule.span().start };
        self.rules.push((rule.into_inner(), origin));
    }

    pub fn add_models(&mut self, document: &Document, language: Language, entries: ModelEntries) {
        let mut add = |offset, file| {
            self.models.push((language, file, Origin { document: document.clone(), offset }));
        };
        for model in entries.model {
            let offset = model.span().start;
            add(offset, ModelFile { models: vec![model.into_inner()], ..ModelFile::default() });
        }
        for convention in entries.convention {
            let offset = convention.span().start;
            let conventions = vec![convention.into_inner()];
            add(offset, ModelFile { conventions, ..ModelFile::default() });
        }
        for access in entries.access {
            let offset = access.span().start;
            add(offset, ModelFile { access: vec![access.into_inner()], ..ModelFile::default() });
        }
        for router in entries.router {
            let offset = router.span().start;
            add(offset, ModelFile { routers: vec![router.into_inner()], ..ModelFile::default() });
        }
    }
}
