//! Has a language model write the patches that no exact fixer can.

mod answer;
mod prompt;

use std::cmp::Reverse;
use std::collections::HashMap;

use sluice_finding::{Finding, Fingerprint};
use sluice_llm::{Client, Message, Question};
use sluice_rules::secrets::Mask;
use sluice_triage::Index;

use crate::patch::{Author, Patch};
use crate::rounds::Task;
use crate::tree::Tree;
use crate::{FixError, Project};
use answer::Answer;

pub struct Model {
    pub client: Client,
    /// How often it may try again for one finding.
    pub revisions: usize,
    /// How many tokens of code it is shown for each.
    pub context_budget: usize,
    /// Whether the commands run in the sandbox once its patches are in the tree.
    pub is_sandboxed: bool,
}

pub(crate) struct Writer<'a> {
    project: &'a Project<'a>,
    model: &'a Model,
    mask: Mask,
    history: HashMap<Fingerprint, History>,
}

/// What a model has said about one finding.
#[derive(Clone, Default)]
struct History {
    latest: Option<Answer>,
    /// How many of its patches had been judged when it gave that answer.
    judged: usize,
    /// How many answers held no usable patch.
    unusable: usize,
}

impl<'a> Writer<'a> {
    pub fn new(project: &'a Project<'a>, model: &'a Model, mask: Mask) -> Self {
        Self { project, model, mask, history: HashMap::new() }
    }

    /// For each task, a patch or the reason for none.
    pub fn write(
        &mut self,
        tree: &Tree,
        tasks: &[&Task],
    ) -> Result<Vec<Result<Patch, String>>, FixError> {
        let Project { scanner, config, progress, .. } = self.project;
        progress(format!("Asking the model about {} findings", tasks.len()));
        let mut index = Index::build(scanner, &tree.target, config)?;
        index.also_mask(self.mask.clone());
        // Should the budget run out, it is spent on what matters most.
        let mut order = Vec::from_iter(0..tasks.len());
        order
            .sort_by_key(|&at| Reverse((tasks[at].finding.severity, tasks[at].finding.confidence)));
        let mut written = self.model.client.map(&order, |&at| {
            let mut history = self.history.get(&tasks[at].id()).cloned().unwrap_or_default();
            (at, self.patch(tasks[at], tree, &index, &mut history), history)
        });
        written.sort_by_key(|(at, ..)| *at);
        let patches = written.into_iter().map(|(at, patch, history)| {
            self.history.insert(tasks[at].id(), history);
            patch
        });
        Ok(patches.collect())
    }

    fn patch(
        &self,
        task: &Task,
        tree: &Tree,
        index: &Index,
        history: &mut History,
    ) -> Result<Patch, String> {
        let finding: &Finding = task.in_tree(tree);
        tree.source(&finding.location.path)?;
        if tree.is_test(&finding.location.path) {
            return Err("it is in test code, which no patch may edit".to_owned());
        }
        let context =
            index.context_of(finding, self.model.context_budget).map_err(|it| it.to_string())?;
        let request = prompt::request(finding, &context, index);
        let latest = task.fix_by(Author::Model);
        let judged = latest.map_or(0, |fix| fix.revisions + 1);
        // A patch that only had to wait for another is asked for afresh.
        let failed = latest.filter(|_| judged > history.judged);
        let mut feedback = failed.map(|fix| prompt::feedback(&fix.evidence));
        history.judged = judged;
        loop {
            if judged + history.unusable > self.model.revisions {
                return Err(format!(
                    "the model's patch does not apply: {}",
                    feedback.unwrap_or_default()
                ));
            }
            let mut messages = vec![Message::user(&request)];
            if let (Some(answer), Some(feedback)) = (&history.latest, &feedback) {
                let answer = serde_json::to_string(answer).unwrap_or_default();
                messages.extend([
                    Message::assistant(answer),
                    Message::user(index.masked(prompt::revision(feedback))),
                ]);
            }
            let (system, schema) = (prompt::INSTRUCTIONS, &Answer::schema());
            let question = Question { name: "patch", system, messages: &messages, schema };
            let answer: Answer = self
                .model
                .client
                .ask(&question)
                .map_err(|it| format!("the model gave no patch: {it}"))?;
            if answer.edits.is_empty() {
                return Err(format!("the model declined: {}", answer.explanation(index)));
            }
            let patch = answer.patch(tree, index, &context, &self.mask);
            history.latest = Some(answer);
            match patch {
                Ok(patch) => return Ok(patch),
                Err(problem) => feedback = Some(problem),
            }
            history.unusable += 1;
        }
    }
}
