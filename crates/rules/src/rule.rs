//! A rule as it is written, and what it makes of a flow.

use std::sync::Arc;

use serde::Deserialize;
use sluice_finding::{Confidence, Cwe, InputKind, RuleInfo, Severity};
use sluice_flow::model::{RuleSpec, SourceKind};
use sluice_ir::Language;

use crate::secrets::SecretKind;

/// A rule's TOML. `docs/own-rules.md` describes each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RuleDefinition {
    id: String,
    title: String,
    cwe: Cwe,
    severity: Severity,
    description: String,
    remedy: String,
    reaches: Option<String>,
    max_confidence: Option<Confidence>,
    #[serde(default)]
    stored_when_built: bool,
    example: Option<Example>,
    #[serde(default)]
    flow: RuleSpec,
}

/// A small program that breaks the rule, and the same program mended.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Example {
    pub language: Language,
    pub bad: String,
    pub good: String,
}

#[derive(Debug)]
pub struct Rule {
    pub info: Arc<RuleInfo>,
    pub example: Option<Example>,
    /// Completes "remote input reaches ...".
    reaches: String,
    /// Stored data counts as input where it is built into a larger string.
    stored_when_built: bool,
    pub(crate) flow: RuleSpec,
}

impl Rule {
    pub(crate) fn new(definition: RuleDefinition) -> Result<Self, String> {
        let RuleDefinition { id, title, description, remedy, flow, .. } = definition;
        if !Self::is_id(&id) {
            return Err(format!("rule id `{id}` must be lower-case letters, digits and hyphens"));
        }
        let prose = |key: &str, text: String| match text.trim() {
            "" => Err(format!("rule `{id}` has an empty `{key}`")),
            text => Ok(text.split_whitespace().collect::<Vec<_>>().join(" ")),
        };
        let is_secret = SecretKind::ALL.iter().any(|kind| kind.rule() == id);
        let surest = if is_secret || flow.sources.contains(&SourceKind::Remote) {
            Confidence::High
        } else {
            Confidence::Medium
        };
        let info = RuleInfo {
            id: id.clone(),
            title: prose("title", title)?,
            cwes: vec![definition.cwe],
            severity: definition.severity,
            precision: definition.max_confidence.map_or(surest, |cap| cap.min(surest)),
            description: prose("description", description)?,
            remedy: prose("remedy", remedy)?,
            url: None,
        };
        Ok(Self {
            info: Arc::new(info),
            example: definition.example,
            reaches: definition.reaches.unwrap_or_else(|| "this code".into()),
            stored_when_built: definition.stored_when_built,
            flow: RuleSpec {
                id,
                audit_only: definition.max_confidence == Some(Confidence::Low),
                ..flow
            },
        })
    }

    fn is_id(word: &str) -> bool {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-')
    }

    pub fn id(&self) -> &str {
        &self.info.id
    }

    /// The rule that says the same of a place, and is reported there instead.
    pub fn yields_to(&self) -> Option<&str> {
        self.flow.yields_to.as_deref()
    }

    /// How far text may travel, if it is reworked again and again, and still be reported by default.
    pub fn reworked_steps(&self) -> Option<usize> {
        self.flow.reworked_steps
    }

    pub fn cwe(&self) -> Cwe {
        self.info.cwes[0]
    }

    /// The confidence of a flow from `input`, which was `built` into a larger string or not.
    pub fn flow_confidence(&self, input: InputKind, built: bool) -> Confidence {
        let confidence = match input {
            InputKind::Remote => Confidence::High,
            InputKind::Stored if built && self.stored_when_built => Confidence::Medium,
            InputKind::Stored | InputKind::Local if self.flow.any_supplier => Confidence::Medium,
            InputKind::Response | InputKind::Library => Confidence::Medium,
            InputKind::Predictable | InputKind::Literal => Confidence::Medium,
            InputKind::Stored | InputKind::Local | InputKind::Unknown => Confidence::Low,
        };
        confidence.min(self.info.precision)
    }

    /// The confidence of a call that breaks the rule whatever it is given.
    pub fn flag_confidence(&self) -> Confidence {
        Confidence::Medium.min(self.info.precision)
    }

    /// What to say of a finding whose surest flow, if it has any, starts at `input`.
    pub fn message(&self, input: Option<InputKind>) -> String {
        match input.filter(|_| !self.flow.sources.is_empty()) {
            Some(input) => {
                format!("{}: {} reaches {}", self.info.title, input.noun(), self.reaches)
            }
            None => self.info.title.clone(),
        }
    }
}
