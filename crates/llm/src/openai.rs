//! The chat completions API.

use serde::Serialize;
use serde_json::{Value, json};

use crate::dialect::{Completion, Prompt};
use crate::{Failure, Schema};

pub(crate) const ROUTE: &str = "chat/completions";

#[derive(Serialize)]
struct Request<'a> {
    model: &'a str,
    messages: Vec<Value>,
    #[serde(flatten)]
    limit: Limit,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<u8>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Format<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Limit {
    MaxTokens(u64),
    MaxCompletionTokens(u64),
}

#[derive(Serialize)]
#[serde(tag = "type", content = "json_schema", rename_all = "snake_case")]
enum Format<'a> {
    JsonSchema { name: &'a str, strict: bool, schema: &'a Schema },
}

pub(crate) fn request(prompt: &Prompt) -> serde_json::Result<String> {
    let Prompt { model, instructions, question, answer_tokens, quirks } = *prompt;
    let mut messages = vec![json!({ "role": "system", "content": instructions })];
    messages.extend(question.messages.iter().map(|message| json!(message)));
    let limit = if quirks.no_max_tokens { Limit::MaxCompletionTokens } else { Limit::MaxTokens };
    let format = Format::JsonSchema { name: question.name, strict: true, schema: question.schema };
    serde_json::to_string(&Request {
        model,
        messages,
        limit: limit(answer_tokens),
        temperature: quirks.temperature(),
        response_format: (!quirks.no_schema).then_some(format),
    })
}

pub(crate) fn completion(response: &Value) -> Completion {
    let (choice, usage) = (&response["choices"][0], &response["usage"]);
    let said = |field: &str| choice["message"][field].as_str().filter(|text| !text.is_empty());
    let text = match choice["finish_reason"].as_str() {
        Some("length") => Err(Failure::CutOff),
        Some("content_filter") => Err(Failure::Refused),
        _ if said("refusal").is_some() => Err(Failure::Refused),
        Some("tool_calls" | "error") => Err(Failure::malformed("the model did not finish")),
        _ => said("content").map(str::to_owned).ok_or_else(|| Failure::malformed("it is empty")),
    };
    Completion {
        text,
        input_tokens: usage["prompt_tokens"].as_u64(),
        output_tokens: usage["completion_tokens"].as_u64(),
    }
}
