//! What the two chat APIs have in common, and the parts of them that some models refuse.

use crate::transport::Rejection;
use crate::{Failure, Question};

/// One request, before it is put in an API's words.
pub(crate) struct Prompt<'a> {
    pub model: &'a str,
    pub instructions: &'a str,
    pub question: &'a Question<'a>,
    pub answer_tokens: u64,
    pub quirks: Quirks,
}

/// One response, out of an API's words.
pub(crate) struct Completion {
    pub text: Result<String, Failure>,
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

/// What a model has refused so far.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Quirks {
    pub no_max_tokens: bool,
    pub no_temperature: bool,
    pub no_schema: bool,
}

impl Quirks {
    /// Those that a rejection shows.
    pub fn shown_by(rejection: &Rejection) -> Self {
        let Failure::Status { status: 400 | 422, message } = &rejection.failure else {
            return Self::default();
        };
        let blames = |field: &str| rejection.parameter.as_ref().unwrap_or(message).contains(field);
        let schema_fields = ["response_format", "json_schema", "output_config", "output format"];
        Self {
            no_max_tokens: message.contains("max_completion_tokens")
                || rejection.parameter.as_deref() == Some("max_tokens"),
            no_temperature: blames("temperature"),
            no_schema: schema_fields.into_iter().any(blames),
        }
    }

    pub fn with(self, other: Self) -> Self {
        Self {
            no_max_tokens: self.no_max_tokens || other.no_max_tokens,
            no_temperature: self.no_temperature || other.no_temperature,
            no_schema: self.no_schema || other.no_schema,
        }
    }

    pub fn temperature(self) -> Option<u8> {
        (!self.no_temperature).then_some(0)
    }
}
