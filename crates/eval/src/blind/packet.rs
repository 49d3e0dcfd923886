//! All that a reviewer is given.

use std::collections::HashSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::Family;
use super::fixture::is_file_name;
use super::values::Edition;
use crate::{Error, Result, files};

/// Fields are in alphabetical order, as the file has them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Packet {
    pub cases: Vec<Case>,
    pub(super) schema_version: Edition<1>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub case_id: String,
    /// A hint, like the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub family: Option<Family>,
    pub filename: String,
    pub language: String,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
}

impl Packet {
    pub fn read(path: &Path) -> Result<Self> {
        let packet: Self = files::read_json(path)?;
        let mut ids = HashSet::new();
        for Case { case_id, filename, .. } in &packet.cases {
            if !ids.insert(case_id) {
                return Err(Error::invalid(path, format!("{case_id} is there twice")));
            }
            if !is_file_name(filename) {
                let cause = format!("{case_id}: a filename must be a relative path without `..`");
                return Err(Error::invalid(path, cause));
            }
        }
        Ok(packet)
    }

    /// The SHA-256 of the file as it was exported, whatever has become of its line ends since.
    pub fn digest(&self) -> Result<String> {
        self.text().map(files::digest)
    }

    pub fn has_hints(&self) -> bool {
        self.cases.iter().any(|case| case.family.is_some() || case.task.is_some())
    }

    pub(super) fn text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self).map_err(std::io::Error::from)? + "\n")
    }
}
