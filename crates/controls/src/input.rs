//! Reads a table's or a catalog's JSON, so that an error can say where it is.

use serde::de::DeserializeOwned;

/// A table or a catalog that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{place}: {cause}")]
pub struct InputError {
    /// The file or address, and then the line or the key, where they are known.
    pub place: String,
    pub cause: String,
}

impl InputError {
    pub(crate) fn new(place: impl ToString, cause: impl ToString) -> Self {
        Self { place: place.to_string(), cause: cause.to_string() }
    }
}

/// Published catalogs are often one long line, so an error names the key as well.
pub(crate) fn parse<T: DeserializeOwned>(name: &str, text: &str) -> Result<T, InputError> {
    let placed = |error: &serde_json::Error, key: String| {
        let (line, column, message) = (error.line(), error.column(), error.to_string());
        let message = message.trim_end_matches(&format!(" at line {line} column {column}"));
        let place = format!("{name}:{line}:{column}");
        match (error.is_data(), key.as_str()) {
            (true, ".") => InputError::new(place, message),
            (true, key) => InputError::new(place, format!("in {key}: {message}")),
            (false, _) => InputError::new(place, format!("malformed JSON: {message}")),
        }
    };
    match text.trim_start().chars().next() {
        None => return Err(InputError::new(name, "it is empty")),
        Some('{') => {}
        Some(_) => return Err(InputError::new(name, "it is no JSON object; only JSON is read")),
    }
    let mut reader = serde_json::Deserializer::from_str(text);
    let value = serde_path_to_error::deserialize(&mut reader)
        .map_err(|error| placed(error.inner(), error.path().to_string()))?;
    reader.end().map_err(|error| placed(&error, String::new()))?;
    Ok(value)
}

/// Whether OSCAL takes a text as an id.
pub(crate) fn is_token(text: &str) -> bool {
    text.starts_with(|it: char| it.is_alphabetic() || it == '_')
        && text.chars().all(|it| it.is_alphanumeric() || "._-".contains(it))
}

pub(crate) const TOKEN_FORM: &str =
    "an id starts with a letter or `_`, and has only letters, digits, `.`, `-` and `_`";

pub(crate) fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}
