//! A stand-in for the pull request API of GitHub, GitLab or Gitea, for the repository `team/shop`.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub const TOKEN: &str = "token-of-the-stand-in-forge";
pub const KINDS: [&str; 3] = ["github", "gitlab", "gitea"];

pub struct Forge {
    pub kind: &'static str,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    pub pulls: Vec<Pull>,
    pub calls: usize,
    /// GitHub then refuses a draft, and the others take its title for an ordinary one.
    pub has_no_drafts: bool,
    /// Every call is then redirected there.
    pub moved_to: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Pull {
    pub head: String,
    pub base: String,
    pub title: String,
    pub body: String,
    pub is_draft: bool,
    pub is_closed: bool,
    pub is_from_fork: bool,
}

impl Forge {
    /// `bare` is the repository that it hosts.
    pub fn start(kind: &'static str, bare: PathBuf) -> Self {
        let (server, state) =
            (Arc::new(Server::http("127.0.0.1:0").unwrap()), Arc::<Mutex<State>>::default());
        let (listener, shared) = (server.clone(), state.clone());
        thread::spawn(move || {
            for mut request in listener.incoming_requests() {
                let mut api = Api { kind, bare: &bare, state: shared.lock().unwrap() };
                api.state.calls += 1;
                let response = match api.state.moved_to.clone() {
                    Some(url) => Response::from_string("")
                        .with_status_code(307)
                        .with_header(Header::from_bytes("location", url).unwrap()),
                    None => {
                        let (status, body) = api.answer(&mut request);
                        Response::from_string(body.to_string()).with_status_code(status)
                    }
                };
                request.respond(response).unwrap();
            }
        });
        Self { kind, server, state }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Forge {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

struct Api<'a> {
    kind: &'static str,
    bare: &'a PathBuf,
    state: MutexGuard<'a, State>,
}

impl Api<'_> {
    fn answer(&mut self, request: &mut tiny_http::Request) -> (u16, Value) {
        let (route, header, scheme, edit) = match self.kind {
            "github" => ("/repos/team/shop/pulls", "authorization", "Bearer ", "PATCH"),
            "gitlab" => ("/api/v4/projects/team%2Fshop/merge_requests", "private-token", "", "PUT"),
            _ => ("/api/v1/repos/team/shop/pulls", "authorization", "token ", "PATCH"),
        };
        let given = request
            .headers()
            .iter()
            .find(|it| it.field.equiv(header))
            .map(|it| it.value.to_string());
        if given != Some(format!("{scheme}{TOKEN}")) {
            return (403, json!({ "message": format!("{} may not", given.unwrap_or_default()) }));
        }
        let fields: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
        match (request.method().as_str(), request.url().strip_prefix(route)) {
            ("GET", Some(query)) => (200, self.list(query)),
            ("POST", Some("")) => self.create(&fields),
            (method, Some(number)) if method == edit => {
                let at = number[1..].parse::<usize>().unwrap() - 1;
                self.edit(at, &fields);
                (200, self.shown(at))
            }
            _ => (404, json!({ "message": "Not Found" })),
        }
    }

    /// Gitea's pages are as short as its administrator likes.
    fn list(&self, query: &str) -> Value {
        let parameter = |name| query[1..].split('&').find_map(|it| it.strip_prefix(name)).unwrap();
        assert_eq!(parameter("state="), if self.kind == "gitlab" { "opened" } else { "open" });
        let is_asked = |pull: &Pull| match (self.kind, pull.head.replace('/', "%2F")) {
            ("github", head) => parameter("head=") == format!("team:{head}") && !pull.is_from_fork,
            ("gitlab", head) => parameter("source_branch=") == head,
            _ => true,
        };
        let pulls =
            self.state.pulls.iter().enumerate().filter(|(_, it)| !it.is_closed && is_asked(it));
        let size = if self.kind == "gitea" { 1 } else { 20 };
        let page: usize = parameter("page=").parse().unwrap();
        pulls.skip((page - 1) * size).take(size).map(|(at, _)| self.shown(at)).collect()
    }

    fn create(&mut self, fields: &Value) -> (u16, Value) {
        let names = if self.kind == "gitlab" {
            ["source_branch", "target_branch"]
        } else {
            ["head", "base"]
        };
        let [head, base] = names.map(|name| fields[name].as_str().unwrap().to_owned());
        if !self.bare.join("refs/heads").join(&head).exists() {
            return (422, json!({ "message": "Validation Failed" }));
        }
        if self.state.pulls.iter().any(|it| it.head == head && !it.is_closed && !it.is_from_fork) {
            return (
                if self.kind == "github" { 422 } else { 409 },
                json!({ "message": "It exists" }),
            );
        }
        let is_draft = fields["draft"] == true;
        if is_draft && self.state.has_no_drafts {
            return (
                422,
                json!({ "message": "Validation Failed", "errors": [{ "message": "No drafts" }] }),
            );
        }
        self.state.pulls.push(Pull { head, base, is_draft, ..Pull::default() });
        let at = self.state.pulls.len() - 1;
        self.edit(at, fields);
        (201, self.shown(at))
    }

    fn edit(&mut self, at: usize, fields: &Value) {
        let (is_gitlab, has_drafts) = (self.kind == "gitlab", !self.state.has_no_drafts);
        let pull = &mut self.state.pulls[at];
        pull.is_closed =
            if is_gitlab { fields["state_event"] == "close" } else { fields["state"] == "closed" };
        let Some(title) = fields["title"].as_str() else { return };
        pull.title = title.to_owned();
        pull.body =
            fields[if is_gitlab { "description" } else { "body" }].as_str().unwrap().to_owned();
        if self.kind != "github" {
            pull.is_draft =
                has_drafts && title.starts_with(if is_gitlab { "Draft:" } else { "WIP:" });
        }
    }

    fn shown(&self, at: usize) -> Value {
        let Pull { head, base, title, is_draft, is_from_fork, .. } = &self.state.pulls[at];
        let (number, source) = (at + 1, 1 + u8::from(*is_from_fork));
        let url = format!("https://forge.example/team/shop/{number}");
        let end = |branch, id| match self.kind {
            "github" => json!({ "ref": branch, "repo": { "id": id } }),
            _ => json!({ "ref": branch, "repo_id": id }),
        };
        match self.kind {
            "gitlab" => json!({
                "id": 900, "iid": number, "web_url": url, "title": title, "draft": is_draft,
                "source_branch": head, "target_branch": base,
                "source_project_id": source, "target_project_id": 1,
            }),
            _ => json!({
                "id": 900, "number": number, "html_url": url, "title": title, "draft": is_draft,
                "head": end(head, source), "base": end(base, 1),
            }),
        }
    }
}
