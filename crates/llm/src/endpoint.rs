//! Where requests go. Only the environment can say, never the code under review.

use std::net::IpAddr;
use std::{env, fmt};

use ureq::http::Uri;

use crate::Failure;

const CONCEALED: &str = "****";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    OpenAi,
    Anthropic,
}

#[derive(Clone)]
pub struct Endpoint {
    pub(crate) api: Api,
    pub(crate) model: String,
    pub(crate) key: Option<String>,
    base: Uri,
}

impl Endpoint {
    /// `url` is a base, such as `http://localhost:8080/v1`.
    pub fn new(api: Api, url: &str, model: &str, key: Option<&str>) -> Result<Self, Failure> {
        // The address is not quoted, since it may hold a password.
        let base = (url.parse::<Uri>().ok())
            .filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")))
            .ok_or_else(|| setup("the endpoint's address must start with http:// or https://"))?;
        if key.is_some_and(|key| !key.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(setup("the endpoint's key has a character that no header can hold"));
        }
        Ok(Self { api, model: model.to_owned(), key: key.map(str::to_owned), base })
    }

    /// Whether the environment names a chat endpoint, usable or not.
    pub fn is_set() -> bool {
        variable("SLUICE_LLM_URL").is_some()
    }

    /// The chat endpoint that the `SLUICE_LLM_` variables name.
    pub fn from_env() -> Result<Self, Failure> {
        let (url, model) = (required("SLUICE_LLM_URL")?, required("SLUICE_LLM_MODEL")?);
        Self::new(chat_api()?, &url, &model, variable("SLUICE_LLM_KEY").as_deref())
    }

    /// The endpoint for `SLUICE_EMBED_MODEL`, if that is set. The chat endpoint's key goes only
    /// with the chat endpoint's address.
    pub fn embeddings_from_env() -> Result<Option<Self>, Failure> {
        let Some(model) = variable("SLUICE_EMBED_MODEL") else { return Ok(None) };
        let own_key = variable("SLUICE_EMBED_KEY");
        let (url, key) = match (variable("SLUICE_EMBED_URL"), variable("SLUICE_LLM_URL")) {
            (None, Some(url)) if chat_api()? == Api::OpenAi => {
                (url, own_key.or(variable("SLUICE_LLM_KEY")))
            }
            _ => (required("SLUICE_EMBED_URL")?, own_key),
        };
        Self::new(Api::OpenAi, &url, &model, key.as_deref()).map(Some)
    }

    pub fn model(&self) -> &str {
        &self.model
    }

    /// The address of a route below the base. A query, such as an API version, is kept.
    pub(crate) fn url(&self, route: &str) -> String {
        let base = self.base.to_string();
        let (start, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let start = start.trim_end_matches('/');
        // Anthropic's own clients take a base without the version.
        let version =
            if self.api == Api::Anthropic && !start.ends_with("/v1") { "/v1" } else { "" };
        format!("{start}{version}/{route}{query}")
    }

    pub(crate) fn is_on_this_machine(&self) -> bool {
        let host = self.base.host().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
    }

    /// Text from the server, less the key, which some servers echo.
    pub(crate) fn conceal(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.to_owned(), |key| text.replace(key, CONCEALED))
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} at {}", self.model, self.base.host().unwrap_or_default())
    }
}

/// An empty variable counts as unset, as a missing secret is in CI.
pub(crate) fn variable(name: &str) -> Option<String> {
    Some(env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

fn required(name: &str) -> Result<String, Failure> {
    variable(name).ok_or_else(|| setup(&format!("{name} is not set")))
}

fn chat_api() -> Result<Api, Failure> {
    match variable("SLUICE_LLM_API").map(|name| name.to_lowercase()).as_deref() {
        None | Some("openai") => Ok(Api::OpenAi),
        Some("anthropic") => Ok(Api::Anthropic),
        Some(_) => Err(setup("SLUICE_LLM_API must be `openai` or `anthropic`")),
    }
}

fn setup(problem: &str) -> Failure {
    Failure::Setup(problem.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routes_go_below_the_base_and_before_its_query() {
        let url = |api, base| Endpoint::new(api, base, "m", None).unwrap().url("r");
        assert_eq!(url(Api::OpenAi, "http://localhost:1/v1/"), "http://localhost:1/v1/r");
        assert_eq!(url(Api::OpenAi, "http://localhost/d?v=2"), "http://localhost/d/r?v=2");
        assert_eq!(url(Api::Anthropic, "http://localhost"), "http://localhost/v1/r");
        assert_eq!(url(Api::Anthropic, "http://localhost/v1"), "http://localhost/v1/r");
    }

    #[test]
    fn neither_errors_nor_debugging_show_a_key_or_a_password() {
        let made = |url, key| format!("{:?}", Endpoint::new(Api::OpenAi, url, "m", Some(key)));
        assert_eq!(made("http://me:hidden@localhost/v1", "hidden"), "Ok(m at localhost)");
        for refused in [made("me:hidden@localhost", "k"), made("http://localhost", "hidden\n")] {
            assert!(refused.starts_with("Err") && !refused.contains("hidden"), "{refused}");
        }
    }
}
