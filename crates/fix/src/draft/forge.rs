//! The pull request APIs of GitHub, GitLab and Gitea.

use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use ureq::http::{self, Method};

use super::address::{Address, ForgeKind};
use super::{Draft, DraftError, error};

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_BODY_BYTES: u64 = 32 << 20;
const MAX_MESSAGE_CHARS: usize = 300;
/// Gitea cannot be asked for one branch's requests, so they are looked through.
const MAX_PAGES: usize = 100;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(super) struct Forge {
    address: Address,
    token: String,
    agent: ureq::Agent,
}

/// An open pull request.
pub(super) struct Request {
    number: u64,
    pub url: String,
    pub is_draft: bool,
}

impl Forge {
    pub fn new(address: Address) -> Result<Self, DraftError> {
        // A redirect would take the token to an address that the user did not name.
        let mut config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_global(Some(TIMEOUT))
            .user_agent(concat!("sluice/", env!("CARGO_PKG_VERSION")));
        if address.is_on_this_machine {
            config = config.proxy(None);
        }
        Ok(Self { token: address.token()?, address, agent: config.build().into() })
    }

    /// The open request from one of the repository's own branches. A fork's may have that name too.
    pub fn find(&self, branch: &str, base: &str) -> Result<Option<Request>, DraftError> {
        let (head, target) = (escaped(branch), escaped(base));
        let owner = escaped(self.address.repository.split('/').next().unwrap_or_default());
        let (query, pages) = match self.address.kind {
            ForgeKind::GitHub => (format!("state=open&head={owner}:{head}&base={target}"), 1),
            ForgeKind::GitLab => {
                (format!("state=opened&source_branch={head}&target_branch={target}"), 1)
            }
            ForgeKind::Gitea => ("state=open&limit=50".to_owned(), MAX_PAGES),
        };
        let [from, to, from_repository, to_repository] = match self.address.kind {
            ForgeKind::GitHub => ["/head/ref", "/base/ref", "/head/repo/id", "/base/repo/id"],
            ForgeKind::GitLab => {
                ["/source_branch", "/target_branch", "/source_project_id", "/target_project_id"]
            }
            ForgeKind::Gitea => ["/head/ref", "/base/ref", "/head/repo_id", "/base/repo_id"],
        };
        let is_ours = |it: &&Value| {
            let text = |pointer| it.pointer(pointer).and_then(Value::as_str);
            (text(from), text(to)) == (Some(branch), Some(base))
                && it.pointer(from_repository) == it.pointer(to_repository)
        };
        for page in 1..=pages {
            let list = self.call(Method::GET, &format!("?{query}&page={page}"), None)?;
            let list = list.as_array().ok_or_else(unexpected)?;
            if list.is_empty() {
                break;
            }
            if let Some(found) = list.iter().find(is_ours) {
                return self.request(found).map(Some);
            }
        }
        Ok(None)
    }

    pub fn open(&self, draft: &Draft) -> Result<Request, DraftError> {
        let Draft { branch, base, .. } = draft;
        let mut fields = self.wording(draft);
        let (from, to) =
            if self.is_gitlab() { ("source_branch", "target_branch") } else { ("head", "base") };
        (fields[from], fields[to]) = (json!(branch), json!(base));
        if self.address.kind == ForgeKind::GitHub {
            fields["draft"] = true.into();
        }
        let request = match self.call(Method::POST, "", Some(fields)) {
            Ok(reply) => self.request(&reply)?,
            // Another run may have been quicker.
            Err(refusal) => {
                let pushed = || error(format!("{refusal}; the patches are pushed to {branch}"));
                return self.find(branch, base).ok().flatten().ok_or_else(pushed);
            }
        };
        if request.is_draft {
            return Ok(request);
        }
        let closing = if self.is_gitlab() {
            json!({ "state_event": "close" })
        } else {
            json!({ "state": "closed" })
        };
        let fate = if self.edit(&request, closing).is_ok() {
            "was closed again"
        } else {
            "could not be closed"
        };
        Err(error(format!("the forge did not take {} as a draft; it {fate}", request.url)))
    }

    pub fn update(&self, request: &Request, draft: &Draft) -> Result<(), DraftError> {
        self.edit(request, self.wording(draft))
    }

    fn edit(&self, request: &Request, fields: Value) -> Result<(), DraftError> {
        let method = if self.is_gitlab() { Method::PUT } else { Method::PATCH };
        self.call(method, &format!("/{}", request.number), Some(fields)).map(drop)
    }

    fn wording(&self, draft: &Draft) -> Value {
        let title = format!("{}{}", self.draft_prefix(), draft.title);
        let body = if self.is_gitlab() { "description" } else { "body" };
        json!({ "title": title, body: draft.description })
    }

    fn draft_prefix(&self) -> &'static str {
        match self.address.kind {
            ForgeKind::GitHub => "",
            ForgeKind::GitLab => "Draft: ",
            ForgeKind::Gitea => "WIP: ",
        }
    }

    fn is_gitlab(&self) -> bool {
        self.address.kind == ForgeKind::GitLab
    }

    fn request(&self, reply: &Value) -> Result<Request, DraftError> {
        let (number, url) =
            if self.is_gitlab() { ("iid", "web_url") } else { ("number", "html_url") };
        // Older servers do not say, and go by the title.
        let prefix = self.draft_prefix();
        let is_marked =
            !prefix.is_empty() && reply["title"].as_str().is_some_and(|it| it.starts_with(prefix));
        Ok(Request {
            number: reply[number].as_u64().ok_or_else(unexpected)?,
            url: self.quote(reply[url].as_str().ok_or_else(unexpected)?),
            is_draft: reply["draft"].as_bool().unwrap_or(is_marked),
        })
    }

    /// `rest` follows the address of the repository's requests.
    fn call(&self, method: Method, rest: &str, fields: Option<Value>) -> Result<Value, DraftError> {
        let Address { kind, api, repository, .. } = &self.address;
        let url = match kind {
            ForgeKind::GitLab => {
                format!("{api}/projects/{}/merge_requests{rest}", escaped(repository))
            }
            _ => format!("{api}/repos/{}/pulls{rest}", escaped(repository).replace("%2F", "/")),
        };
        let (header, scheme) = match kind {
            ForgeKind::GitHub => ("authorization", "Bearer "),
            ForgeKind::GitLab => ("private-token", ""),
            ForgeKind::Gitea => ("authorization", "token "),
        };
        let request = (http::Request::builder().method(method).uri(url))
            .header(header, format!("{scheme}{}", self.token))
            .header("accept", "application/json");
        let unreachable = |cause: ureq::Error| {
            error(format!("the forge cannot be reached: {}", self.quote(&cause.to_string())))
        };
        let send = || match fields {
            None => self.agent.run(request.body(())?),
            Some(it) => self
                .agent
                .run(request.header("content-type", "application/json").body(it.to_string())?),
        };
        let (head, mut body) = send().map_err(unreachable)?.into_parts();
        let bytes = body.with_config().limit(MAX_BODY_BYTES).read_to_vec().map_err(unreachable)?;
        let reply: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let status = head.status.as_u16();
        match status {
            200..=299 => Ok(reply),
            300..=399 => Err(error(format!(
                "the forge redirects (HTTP {status}); give its present address and repository"
            ))),
            // The message is left out, since it may quote a part of the token.
            401 => Err(error("the forge refused the token (HTTP 401)")),
            _ => Err(error(format!(
                "the forge answered HTTP {status}: {}",
                self.quote(&complaint(&reply))
            ))),
        }
    }

    /// The server's text as one short line, less the token, which some servers echo.
    fn quote(&self, text: &str) -> String {
        let line = text.replace(&self.token, "****").replace(char::is_control, " ");
        line.chars().take(MAX_MESSAGE_CHARS).collect()
    }
}

fn complaint(reply: &Value) -> String {
    let details = reply["errors"].as_array().into_iter().flatten().map(|it| &it["message"]);
    let parts = [&reply["message"], &reply["error"]].into_iter().chain(details);
    let text = |it: &Value| it.as_str().map_or_else(|| it.to_string(), str::to_owned);
    Vec::from_iter(parts.filter(|it| !it.is_null()).map(text)).join(": ")
}

fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

fn unexpected() -> DraftError {
    error("the forge's answer is not that of its API; check --forge and --forge-url")
}
