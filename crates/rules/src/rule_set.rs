//! The rules of one run, and the compiled models of each language that it meets.

use std::sync::OnceLock;

use sluice_flow::model::{ModelError, ModelFile, Models, RuleId, RuleSpec};
use sluice_ir::Language;

use crate::extensions::Origin;
use crate::{DefinitionError, Document, Extensions, Rule};

const MAX_PROJECT_RULES: usize = 1000;

pub struct RuleSet {
    /// The built-in rules and the project's. A [`RuleId`] is an index into this.
    rules: Vec<Rule>,
    project_models: Vec<(Language, ModelFile, Origin)>,
    /// Parsing models is most of the start-up time, so each language's wait until they are needed.
    compiled: [OnceLock<Result<Models, DefinitionError>>; Language::ALL.len()],
}

impl RuleSet {
    /// The built-in rules and models with a project's own, which are all checked now.
    pub fn new(extensions: Extensions) -> Result<Self, DefinitionError> {
        let built_in = Document::embedded("rules/")
            .map(|file| Rule::new(file.parse()?).map_err(|cause| file.error(0, cause)));
        let mut set = Self {
            rules: built_in.collect::<Result<_, _>>()?,
            project_models: extensions.models,
            compiled: Default::default(),
        };
        if let Some((_, origin)) = extensions.rules.get(MAX_PROJECT_RULES) {
            return Err(origin.error(format!("there are more than {MAX_PROJECT_RULES} rules")));
        }
        let mut origins = Vec::new();
        for (definition, origin) in extensions.rules {
            let rule = Rule::new(definition).map_err(|cause| origin.error(cause))?;
            if set.find(rule.id()).is_some() {
                return Err(origin.error(format!("there is already a rule `{}`", rule.id())));
            }
            origins.push((rule.info.id.clone(), origin));
            set.rules.push(rule);
        }
        set.put_flows_first();
        if let Some((_, first)) = origins.first() {
            set.check_rules().map_err(|ModelError { name, problem }| {
                origins.iter().find(|it| it.0 == name).map_or(first, |it| &it.1).error(problem)
            })?;
        }
        for (language, ..) in &set.project_models {
            set.models(*language)?;
        }
        Ok(set)
    }

    /// An error has the id of the rule at fault as its name.
    fn check_rules(&self) -> Result<(), ModelError> {
        for Rule { flow, .. } in &self.rules {
            let mut named = flow.yields_to.iter().chain(&flow.option_rule);
            if let Some(id) = named.find(|id| self.find(id).is_none()) {
                let problem = format!("there is no rule `{id}`");
                return Err(ModelError { name: flow.id.clone(), problem });
            }
        }
        let specs = self.specs();
        compile_eagerly(&specs, &[]).map(drop).map_err(|error| {
            // A bad pattern is named by its text, so its rule is the one with which it appears.
            let appears = |last: usize| compile_eagerly(&specs[..=last], &[]).is_err();
            let culprit = Vec::from_iter(0..specs.len()).partition_point(|&last| !appears(last));
            ModelError { name: specs[culprit].id.clone(), ..error }
        })
    }

    /// Only the first 63 rules may have sources, so the others must not use up those places.
    fn put_flows_first(&mut self) {
        self.rules.sort_by_key(|rule| rule.flow.sources.is_empty());
    }

    /// Sorted by id.
    pub fn rules(&self) -> Vec<&Rule> {
        let mut rules: Vec<&Rule> = self.rules.iter().collect();
        rules.sort_by_key(|rule| rule.id());
        rules
    }

    pub fn get(&self, id: RuleId) -> &Rule {
        &self.rules[id.index()]
    }

    pub fn find(&self, id: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.id() == id)
    }

    pub fn models(&self, language: Language) -> Result<&Models, DefinitionError> {
        let compiled = self.compiled[language as usize].get_or_init(|| self.compile(language));
        compiled.as_ref().map_err(Clone::clone)
    }

    /// The rules that the language's models give anything to find. Secrets are also searched for
    /// as text, which takes no model.
    pub fn with_models(&self, language: Language) -> Result<Vec<&Rule>, DefinitionError> {
        let models = self.models(language)?;
        let rules = self.rules.iter().enumerate();
        Ok(rules.filter(|it| models.can_report(RuleId::new(it.0))).map(|it| it.1).collect())
    }

    fn specs(&self) -> Vec<RuleSpec> {
        self.rules.iter().map(|rule| rule.flow.clone()).collect()
    }

    fn compile(&self, language: Language) -> Result<Models, DefinitionError> {
        let specs = self.specs();
        let mut files: Vec<ModelFile> = Document::embedded(&format!("models/{}/", language.name()))
            .chain(Document::embedded("models/access.toml"))
            .map(|file| file.parse())
            .collect::<Result<_, _>>()?;
        let built_in_error = |error: ModelError| DefinitionError {
            place: format!("built-in {} models", language.name()),
            cause: error.to_string(),
        };

        // Each of the project's entries, as the number of files up to and including it.
        let mut entries = Vec::new();
        for (_, file, origin) in self.project_models.iter().filter(|entry| entry.0 == language) {
            files.push(file.clone());
            entries.push((files.len(), origin));
        }
        if entries.is_empty() {
            return Models::compile(&specs, &files).map_err(built_in_error);
        }
        compile_eagerly(&specs, &files).map_err(|error| {
            // The engine names a model but not its place: that is the entry with which this
            // error first appears.
            let message = error.to_string();
            let appears = |count: usize| {
                compile_eagerly(&specs, &files[..count]).is_err_and(|e| e.to_string() == message)
            };
            if appears(files.len() - entries.len()) {
                return built_in_error(error);
            }
            let culprit = entries.partition_point(|&(count, _)| !appears(count));
            entries[culprit.min(entries.len() - 1)].1.error(&message)
        })
    }
}

fn compile_eagerly(rules: &[RuleSpec], files: &[ModelFile]) -> Result<Models, ModelError> {
    let models = Models::compile(rules, files)?;
    models.check_patterns()?;
    Ok(models)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_model_and_pattern_compiles() {
        let set = RuleSet::new(Extensions::default()).unwrap();
        set.check_rules().unwrap();
        for language in Language::ALL {
            set.models(language).unwrap().check_patterns().unwrap();
        }
    }

    #[test]
    fn every_built_in_rule_is_in_the_file_of_its_name_and_has_an_example() {
        let set = RuleSet::new(Extensions::default()).unwrap();
        for rule in set.rules() {
            assert_eq!(Document::embedded(&format!("rules/{}.toml", rule.id())).count(), 1);
            assert!(rule.example.is_some(), "{} has no example", rule.id());
        }
    }
}
