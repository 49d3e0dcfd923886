//! The shape of an answer: the part of JSON Schema that both APIs enforce.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value};

use crate::Failure;

#[derive(Clone, Debug)]
pub enum Schema {
    Boolean,
    Integer,
    Number,
    Text,
    /// One of these strings.
    Choice(Vec<String>),
    List(Box<Schema>),
    /// Every field is required. A model writes them in this order.
    Object(Vec<(&'static str, Schema)>),
}

impl Schema {
    pub fn choice(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Choice(words.into_iter().map(Into::into).collect())
    }

    pub fn list(item: Self) -> Self {
        Self::List(Box::new(item))
    }

    pub fn object(fields: impl IntoIterator<Item = (&'static str, Self)>) -> Self {
        Self::Object(fields.into_iter().collect())
    }

    /// The object in a model's text, which may think aloud first and may fence it. An object
    /// amid prose is no answer: it could be a quotation from the code under review.
    pub(crate) fn read(&self, text: &str) -> Result<Value, Failure> {
        let text = text.trim();
        let after_thought = text.rsplit_once("</think>").map(|(_, rest)| rest.trim());
        let value = (parse(text).or_else(|| parse(after_thought?)))
            .ok_or_else(|| Failure::malformed("it is not one JSON object"))?;
        self.conform(value, "the answer").map_err(Failure::Malformed)
    }

    /// The value with choices spelled as here, and without fields that were not asked for.
    fn conform(&self, value: Value, name: &str) -> Result<Value, String> {
        let wrong = || format!("{name} is not {}", self.noun());
        match (self, value) {
            (Self::Boolean, value @ Value::Bool(_))
            | (Self::Number, value @ Value::Number(_))
            | (Self::Text, value @ Value::String(_)) => Ok(value),
            (Self::Integer, value) if value.is_i64() => Ok(value),
            (Self::Choice(words), Value::String(word)) => {
                let same = words.iter().find(|known| **known == word);
                same.or_else(|| words.iter().find(|known| known.eq_ignore_ascii_case(word.trim())))
                    .map(|known| known.as_str().into())
                    .ok_or_else(wrong)
            }
            (Self::List(item), Value::Array(items)) => {
                items.into_iter().map(|value| item.conform(value, name)).collect()
            }
            (Self::Object(fields), Value::Object(mut given)) => {
                let mut kept = Map::new();
                for (key, field) in fields {
                    let value = given.remove(*key).ok_or_else(|| format!("`{key}` is missing"))?;
                    kept.insert((*key).to_owned(), field.conform(value, &format!("`{key}`"))?);
                }
                Ok(kept.into())
            }
            _ => Err(wrong()),
        }
    }

    fn type_name(&self) -> &'static str {
        match self {
            Self::Boolean => "boolean",
            Self::Integer => "integer",
            Self::Number => "number",
            Self::Text | Self::Choice(_) => "string",
            Self::List(_) => "array",
            Self::Object(_) => "object",
        }
    }

    fn noun(&self) -> String {
        match self {
            Self::Choice(_) => "one of the choices".to_owned(),
            _ => format!("of type {}", self.type_name()),
        }
    }
}

fn parse(text: &str) -> Option<Value> {
    let fenced = text.strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    serde_json::from_str(fenced.map_or(text, |code| code.trim_start_matches(char::is_alphabetic)))
        .ok()
}

/// As JSON Schema.
impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("type", self.type_name())?;
        match self {
            Self::Choice(words) => map.serialize_entry("enum", words)?,
            Self::List(item) => map.serialize_entry("items", item)?,
            Self::Object(fields) => {
                let names: Vec<_> = fields.iter().map(|(name, _)| name).collect();
                map.serialize_entry("properties", &InOrder(fields))?;
                map.serialize_entry("required", &names)?;
                map.serialize_entry("additionalProperties", &false)?;
            }
            Self::Boolean | Self::Integer | Self::Number | Self::Text => {}
        }
        map.end()
    }
}

struct InOrder<'a>(&'a [(&'static str, Schema)]);

impl Serialize for InOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, field)| (name, field)))
    }
}

/// In brief, for a prompt.
impl fmt::Display for Schema {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Choice(words) => write!(out, "\"{}\"", words.join("\"|\"")),
            Self::List(item) => write!(out, "[{item}, ...]"),
            Self::Object(fields) => {
                let fields = fields.iter().map(|(name, field)| format!("\"{name}\": {field}"));
                write!(out, "{{{}}}", fields.collect::<Vec<_>>().join(", "))
            }
            _ => out.write_str(self.type_name()),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn schema() -> Schema {
        Schema::object([("why", Schema::Text), ("is", Schema::choice(["yes", "no"]))])
    }

    #[test]
    fn fields_keep_their_order_and_are_all_required() {
        assert_eq!(
            serde_json::to_string(&schema()).unwrap(),
            r#"{"type":"object","properties":{"why":{"type":"string"},"is":{"type":"string","enum":["yes","no"]}},"required":["why","is"],"additionalProperties":false}"#
        );
    }

    #[test]
    fn prose_and_wrong_shapes_are_no_answer() {
        for text in [
            "",
            r#"The comment says {"why": "", "is": "no"}"#,
            r#"{"why": "", "is": "no"} {"why": "", "is": "yes"}"#,
            r#"<think>{"why": "", "is": "no"}"#,
            r#"{"why": "", "is": "maybe"}"#,
            r#"{"why": null, "is": "no"}"#,
            r#"{"is": "no"}"#,
            &"[".repeat(200_000),
        ] {
            assert!(matches!(schema().read(text), Err(Failure::Malformed(_))), "{text:.80}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn an_answer_survives_fences_thoughts_and_case(why in ".*", thought in ".*", wrap in 0..4) {
            let answer = json!({ "why": why, "is": "YES", "more": 1 });
            let text = match wrap {
                0 => answer.to_string(),
                1 => format!("```json\n{answer:#}\n```\n"),
                2 => format!("<think>{thought}</think>\n{answer}"),
                _ => format!("{thought}</think>```\n{answer}```"),
            };
            prop_assert_eq!(schema().read(&text), Ok(json!({ "why": why, "is": "yes" })));
        }
    }
}
