//! What is asked of a model.

use serde::Serialize;

use crate::Schema;

#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    /// Names the kind of answer, in letters, digits and underscores.
    pub name: &'a str,
    /// The instructions. Code under review belongs in `messages`.
    pub system: &'a str,
    /// The conversation so far, which starts and ends with the user.
    pub messages: &'a [Message],
    /// An object.
    pub schema: &'a Schema,
}

impl Question<'_> {
    /// The shape is spelled out too, since some servers drop a schema without a word, and others
    /// enforce one that the model never sees.
    pub(crate) fn instructions(&self) -> String {
        format!("{}\n\nAnswer with one JSON object and nothing else: {}", self.system, self.schema)
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
}

impl Message {
    pub fn user(content: impl Into<String>) -> Self {
        Self { role: Role::User, content: content.into() }
    }

    pub fn assistant(content: impl Into<String>) -> Self {
        Self { role: Role::Assistant, content: content.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    User,
    Assistant,
}
