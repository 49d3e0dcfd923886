//! The kinds of flaw that the lab reports apart.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Family {
    #[serde(rename = "AI / Agent / MCP")]
    Agents,
    #[serde(rename = "Authentication / Sessions")]
    Authentication,
    #[serde(rename = "Authorization / BOLA / BFLA")]
    Authorization,
    #[serde(rename = "Browser / XSS")]
    Browser,
    #[serde(rename = "Business Logic / Payments")]
    Payments,
    #[serde(rename = "Files / Uploads / Parsers")]
    Files,
    #[serde(rename = "Injection / Dataflow")]
    Injection,
    #[serde(rename = "Race / Idempotency / Replay")]
    Races,
    #[serde(rename = "SSRF / URL Fetching")]
    Fetching,
    #[serde(rename = "Secrets / Supply Chain")]
    SupplyChain,
}

impl std::fmt::Display for Family {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(out)
    }
}
