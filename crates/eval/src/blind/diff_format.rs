//! Fixtures in TOML, where a pair's code is written once and its difference is in plain view.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::fixture::{Variant, Variants};
use super::values::Edition;
use super::{Family, Fixture, Label};
use crate::files::Version;
use crate::{Error, Result};

/// Fields that start with an underscore are for the people who keep the fixtures.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(rename = "schema_version")]
    _version: Version,
    family: Family,
    #[serde(rename = "provenance")]
    _provenance: String,
    #[serde(default)]
    written_by: Vec<String>,
    #[serde(default)]
    public: bool,
    pair: Vec<Pair>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Pair {
    id: String,
    task: String,
    language: String,
    filename: String,
    source: String,
    #[serde(rename = "vulnerable")]
    _why_vulnerable: String,
    #[serde(rename = "clean")]
    _why_clean: String,
    #[serde(rename = "cwe")]
    _cwes: Option<Vec<IgnoredAny>>,
    #[serde(rename = "alarming")]
    _looks_vulnerable_when_clean: Option<bool>,
}

pub fn read(path: &Path, text: &str) -> Result<Vec<Fixture>> {
    let file: File = toml::from_str(text).map_err(|error| Error::invalid(path, error))?;
    let fixture = |Pair { id, task, language, filename, source, .. }| {
        if let Some(line) = source.lines().find(|line| marked(line).is_none()) {
            let cause = format!("fixture `{id}`: `{line}` must start with a space, `-` or `+`");
            return Err(Error::invalid(path, cause));
        }
        let variant = |expected, own| {
            let lines = source.lines().filter_map(marked);
            let lines = lines.filter(|(mark, _)| [' ', own].contains(mark));
            let source = lines.flat_map(|(_, code)| [code, "\n"]).collect();
            Variant { expected, language: language.clone(), filename: filename.clone(), source }
        };
        let variants = Variants {
            vulnerable: variant(Label::Vulnerable, '-'),
            clean: variant(Label::Clean, '+'),
        };
        let (family, written_by, public) = (file.family, file.written_by.clone(), file.public);
        Ok(Fixture { schema_version: Edition, id, family, task, written_by, public, variants })
    };
    file.pair.into_iter().map(fixture).collect()
}

/// Editors trim the space from an empty line.
fn marked(line: &str) -> Option<(char, &str)> {
    let mut characters = line.chars();
    let mark = characters.next().unwrap_or(' ');
    " -+".contains(mark).then_some((mark, characters.as_str()))
}
