//! Values that the lab's formats spell in their own way.

use serde::de::{DeserializeOwned, Error as _};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use crate::files::plain;

pub const NOT_MEASURED: &str = "NOT_MEASURED";
pub const UNDECLARED: &str = "UNDECLARED";

/// A value, or the word `NOT_MEASURED`, which no sum can take for 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Measured<T>(pub Option<T>);

impl<T> Measured<T> {
    pub fn of(value: impl Into<T>) -> Self {
        Self(Some(value.into()))
    }
}

impl<T> Default for Measured<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T: Serialize> Serialize for Measured<T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        or_word(self.0.as_ref(), NOT_MEASURED, out)
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Measured<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        supplied(input).map(Self)
    }
}

/// For an `Option` that reads `UNDECLARED` when it is absent.
pub mod declared {
    use serde::{Serialize, Serializer};

    pub(in crate::blind) use super::supplied as deserialize;

    #[expect(clippy::ref_option, reason = "serde passes the field")]
    pub fn serialize<S: Serializer>(
        value: &Option<impl Serialize>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        super::or_word(value.as_ref(), super::UNDECLARED, out)
    }
}

/// None for each way of saying nothing.
pub fn supplied<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    input: D,
) -> Result<Option<T>, D::Error> {
    let value = Value::deserialize(input)?;
    let is_word = |text: &str| ["", NOT_MEASURED, UNDECLARED, "UNSPECIFIED"].contains(&text.trim());
    if value.as_str().is_some_and(is_word) {
        return Ok(None);
    }
    serde_json::from_value(value).map_err(D::Error::custom)
}

fn or_word<S: Serializer>(
    value: Option<&impl Serialize>,
    word: &str,
    out: S,
) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => value.serialize(out),
        None => out.serialize_str(word),
    }
}

/// A `schema_version` that is written `1.MINOR.0`. Any 1.x is read, and nothing later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Edition<const MINOR: u8>;

impl<const MINOR: u8> Serialize for Edition<MINOR> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&format_args!("1.{MINOR}.0"))
    }
}

impl<'de, const MINOR: u8> Deserialize<'de> for Edition<MINOR> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let version = plain(&Value::deserialize(input)?);
        let cause = || format!("schema_version is {version}, and this release reads only 1.x");
        (version.split('.').next() == Some("1"))
            .then_some(Self)
            .ok_or_else(|| D::Error::custom(cause()))
    }
}
