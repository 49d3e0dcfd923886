//! The messages API.

use serde::Serialize;
use serde_json::Value;

use crate::dialect::{Completion, Prompt};
use crate::{Failure, Message, Schema};

pub(crate) const ROUTE: &str = "messages";

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    system: &'a str,
    messages: &'a [Message],
    max_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<OutputConfig<'a>>,
}

#[derive(Serialize)]
struct OutputConfig<'a> {
    format: Format<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "json_schema")]
struct Format<'a> {
    schema: &'a Schema,
}

pub(crate) fn request(prompt: &Prompt) -> serde_json::Result<String> {
    let Prompt { model, instructions, question, answer_tokens, quirks } = *prompt;
    let output = OutputConfig { format: Format { schema: question.schema } };
    serde_json::to_string(&Request {
        model,
        system: instructions,
        messages: question.messages,
        max_tokens: answer_tokens,
        temperature: quirks.temperature(),
        output_config: (!quirks.no_schema).then_some(output),
    })
}

pub(crate) fn completion(response: &Value) -> Completion {
    let blocks = response["content"].as_array().into_iter().flatten();
    let texts = blocks.filter(|block| block["type"] == "text");
    let text = match response["stop_reason"].as_str() {
        Some("end_turn") => Ok(texts.filter_map(|block| block["text"].as_str()).collect()),
        Some("max_tokens" | "model_context_window_exceeded") => Err(Failure::CutOff),
        Some("refusal") => Err(Failure::Refused),
        _ => Err(Failure::malformed("the model did not finish")),
    };
    let usage = &response["usage"];
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Completion {
        text,
        input_tokens: inputs.iter().filter_map(|it| usage[it].as_u64()).reduce(u64::saturating_add),
        output_tokens: usage["output_tokens"].as_u64(),
    }
}
