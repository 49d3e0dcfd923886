//! A reviewer's labels, and what it says of its own run.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use super::Measured;
use super::values::{Edition, declared};
use crate::files::or_default;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Predictions {
    #[serde(default)]
    pub(super) schema_version: Edition<0>,
    #[serde(flatten)]
    pub run: Run,
    #[serde(default, with = "declared")]
    pub result_kind: Option<ResultKind>,
    #[serde(default, with = "declared")]
    pub is_product_result: Option<bool>,
    #[serde(default, deserialize_with = "or_default")]
    pub limitations: Vec<String>,
    /// Present only while cases are missing: who may go on with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) unfinished_by: Option<String>,
    pub predictions: Vec<Row>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// `none` for a reviewer that uses no model.
    pub model: Measured<String>,
    pub provider: Measured<String>,
    pub runner: Measured<String>,
    pub tool_commit: Measured<String>,
    pub fixture_suite_version: Measured<String>,
    pub agent_host: Measured<String>,
    pub execution_mode: Measured<String>,
    pub tools: Measured<Vec<String>>,
    pub prompt_reference: Measured<String>,
    pub cases_sha256: Measured<String>,
    pub time_seconds: Measured<f64>,
    pub input_tokens: Measured<u64>,
    pub output_tokens: Measured<u64>,
    pub cost: Measured<f64>,
    /// Whether the reviewer saw each case's family and task.
    pub hints_shown: Measured<bool>,
    /// The reviewer neither wrote nor read the fixtures, and had only the export.
    #[serde(with = "declared")]
    pub uncontaminated: Option<bool>,
}

impl Run {
    pub(super) const NONE: &str = "none";

    /// For a program that reads the code, and asks no model.
    pub(super) fn without_model(runner: &str) -> Self {
        Self {
            model: Measured::of(Self::NONE),
            provider: Measured::of(Self::NONE),
            runner: Measured::of(runner),
            hints_shown: Measured::of(false),
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ResultKind {
    HarnessBaseline,
    ProductRun,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub case_id: String,
    pub predicted_label: Label,
    #[serde(default, deserialize_with = "or_default")]
    pub verification_status: Verification,
    #[serde(default, deserialize_with = "or_default")]
    pub scanner_sources: Vec<String>,
    /// For people. The scorer does not read it.
    #[serde(default, skip_serializing_if = "serde_json::Value::is_null")]
    pub reason: serde_json::Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Label {
    Vulnerable,
    Clean,
}

impl Label {
    pub fn of(is_vulnerable: bool) -> Self {
        if is_vulnerable { Self::Vulnerable } else { Self::Clean }
    }
}

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        one_of(input, "label", &[("VULNERABLE", Self::Vulnerable), ("CLEAN", Self::Clean)])
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Verification {
    #[default]
    NotRun,
    /// Reconstructed independently.
    Verified,
    /// Raised, and then refuted.
    FalsePositive,
    DuplicateRootCause,
}

impl<'de> Deserialize<'de> for Verification {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let statuses = [
            ("NOT_RUN", Self::NotRun),
            ("VERIFIED", Self::Verified),
            ("FALSE_POSITIVE", Self::FalsePositive),
            ("DUPLICATE_ROOT_CAUSE", Self::DuplicateRootCause),
        ];
        one_of(input, "verification_status", &statuses)
    }
}

/// In any letter case.
fn one_of<'de, D: Deserializer<'de>, T: Copy>(
    input: D,
    kind: &str,
    choices: &[(&str, T)],
) -> Result<T, D::Error> {
    let word = String::deserialize(input)?;
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word.trim()));
    let names = choices.iter().map(|(name, _)| name);
    found
        .map(|(_, value)| *value)
        .ok_or_else(|| D::Error::custom(crate::Error::unknown(kind, &word, names)))
}
