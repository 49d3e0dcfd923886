//! TOML text that knows its name, so that an error can say where it is.

use std::borrow::Cow;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use sluice_finding::LineIndex;

const EMBEDDED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

/// A mistake in a setting, rule or model.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct DefinitionError {
    /// The file and line, where they are known.
    pub place: String,
    pub cause: String,
}

#[derive(Clone, Debug)]
pub struct Document(Arc<(String, Cow<'static, str>)>);

impl Document {
    pub fn new(name: impl Into<String>, text: impl Into<Cow<'static, str>>) -> Self {
        Self(Arc::new((name.into(), text.into())))
    }

    /// The built-in files whose names start with `directory`.
    pub(crate) fn embedded(directory: &str) -> impl Iterator<Item = Self> {
        EMBEDDED
            .iter()
            .filter(move |(name, _)| name.starts_with(directory))
            .map(|&(name, text)| Self::new(name, text))
    }

    pub fn text(&self) -> &str {
        &self.0.1
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, DefinitionError> {
        toml::from_str(&self.0.1).map_err(|error| {
            self.error(error.span().map_or(0, |span| span.start), error.message().trim_end())
        })
    }

    /// An error about the text at a byte offset.
    pub fn error(&self, offset: usize, cause: impl ToString) -> DefinitionError {
        let (name, text) = &*self.0;
        let line = LineIndex::new(text).position(offset).line;
        DefinitionError { place: format!("{name}:{line}"), cause: cause.to_string() }
    }
}
