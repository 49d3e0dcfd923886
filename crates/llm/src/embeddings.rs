//! The OpenAI-compatible embeddings API.

use serde::Deserialize;
use serde_json::json;

use crate::Failure;
use crate::tokens::estimate_tokens;
use crate::transport::Transport;

/// Texts in one request.
pub(crate) const BATCH: usize = 32;

#[derive(Deserialize)]
struct Item {
    index: Option<usize>,
    embedding: Vec<f32>,
}

pub(crate) fn embed(transport: &Transport, texts: &[&str]) -> Result<Vec<Vec<f32>>, Failure> {
    let estimate = texts.iter().map(|text| estimate_tokens(text)).sum();
    let turn = transport.meter.admit(&transport.limits, estimate, 0)?;
    let request = json!({ "model": transport.endpoint.model, "input": texts });
    let response = transport.post("embeddings", &request.to_string()).map_err(|it| it.failure)?;
    turn.charge(response["usage"]["prompt_tokens"].as_u64().unwrap_or(estimate), 0);

    let mut items = Vec::<Item>::deserialize(&response["data"]).unwrap_or_default();
    items.sort_by_key(|item| item.index);
    let is_in_place = |(place, item): (usize, &Item)| item.index.is_none_or(|index| index == place);
    if items.len() != texts.len() || !items.iter().enumerate().all(is_in_place) {
        return Err(Failure::malformed("it does not have one vector for each text"));
    }
    Ok(items.into_iter().map(|item| item.embedding).collect())
}
