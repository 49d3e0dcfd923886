//! A language-model endpoint on this machine that answers as a test tells it to, in the API in
//! which it is asked, and keeps what it was sent.

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

pub const MODEL: &str = "stand-in";
pub const KEY: &str = "key-of-the-stand-in-0451";

/// It listens until it is dropped.
pub struct StandIn {
    server: Arc<Server>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl StandIn {
    /// Each request is answered on a thread of its own.
    pub fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        let server = Arc::new(Server::http("127.0.0.1:0").unwrap());
        let requests = Arc::new(Mutex::new(Vec::new()));
        let (listener, log, script) = (server.clone(), requests.clone(), Arc::new(script));
        thread::spawn(move || {
            for mut incoming in listener.incoming_requests() {
                let (log, script) = (log.clone(), script.clone());
                thread::spawn(move || {
                    let mut request = Request::read(&mut incoming);
                    let mut log = log.lock().unwrap();
                    request.number = log.len();
                    log.push(request.clone());
                    drop(log);
                    script(&request).send(&request, incoming);
                });
            }
        });
        Self { server, requests }
    }

    pub fn always(reply: Reply) -> Self {
        Self::start(move |_| reply.clone())
    }

    /// Gives these replies in turn, and then the last one for ever.
    pub fn in_turn(replies: Vec<Reply>) -> Self {
        Self::start(move |request| replies[request.number.min(replies.len() - 1)].clone())
    }

    pub fn url(&self) -> String {
        format!("http://{}/v1", self.server.server_addr())
    }

    /// The variables that point the binary here.
    pub fn environment(&self) -> [(&'static str, String); 3] {
        [
            ("SLUICE_LLM_URL", self.url()),
            ("SLUICE_LLM_MODEL", MODEL.to_owned()),
            ("SLUICE_LLM_KEY", KEY.to_owned()),
        ]
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

#[derive(Clone, Debug)]
pub struct Request {
    /// From 0, in the order of arrival.
    pub number: usize,
    pub path: String,
    pub body: Value,
    headers: Vec<Header>,
}

impl Request {
    pub fn header(&self, name: &'static str) -> Option<&str> {
        Some(self.headers.iter().find(|header| header.field.equiv(name))?.value.as_str())
    }

    /// All that the model would read: instructions, messages or texts to embed.
    pub fn prompt(&self) -> String {
        let list = |key: &str| self.body[key].as_array().into_iter().flatten();
        let contents = list("messages").map(|message| &message["content"]);
        let parts = [&self.body["system"]].into_iter().chain(contents).chain(list("input"));
        parts.filter_map(Value::as_str).collect::<Vec<_>>().join("\n")
    }

    /// The question's name, which only the OpenAI API carries.
    pub fn schema_name(&self) -> &str {
        self.body["response_format"]["json_schema"]["name"].as_str().unwrap_or_default()
    }

    fn read(incoming: &mut tiny_http::Request) -> Self {
        let body = serde_json::from_reader(incoming.as_reader()).unwrap_or_default();
        let (path, headers) = (incoming.url().to_owned(), incoming.headers().to_vec());
        Self { number: 0, path, body, headers }
    }
}

#[derive(Clone, Debug)]
pub struct Reply {
    content: Content,
    headers: Vec<Header>,
    delay: Duration,
    prompt_tokens: Option<usize>,
}

#[derive(Clone, Debug)]
enum Content {
    /// With the reason for stopping, as OpenAI and as Anthropic put it.
    Completion(String, [&'static str; 2]),
    Raw(u16, String),
}

impl Reply {
    pub fn answer(answer: Value) -> Self {
        Self::text(&answer.to_string())
    }

    pub fn text(text: &str) -> Self {
        Self::of(Content::Completion(text.to_owned(), ["stop", "end_turn"]))
    }

    pub fn cut_off(text: &str) -> Self {
        Self::of(Content::Completion(text.to_owned(), ["length", "max_tokens"]))
    }

    pub fn refusal(text: &str) -> Self {
        Self::of(Content::Completion(text.to_owned(), ["content_filter", "refusal"]))
    }

    /// A vector for each text of the request.
    pub fn embeddings(request: &Request, embed: impl Fn(&str) -> Vec<f32>) -> Self {
        let texts = request.body["input"].as_array().unwrap().iter().enumerate();
        let item = |(index, text): (usize, &Value)| json!({ "index": index, "embedding": embed(text.as_str().unwrap()) });
        Self::raw(200, json!({ "data": texts.map(item).rev().collect::<Value>() }))
    }

    /// With this as the body's `error`.
    pub fn error(status: u16, error: Value) -> Self {
        Self::raw(status, json!({ "error": error }))
    }

    pub fn raw(status: u16, body: impl ToString) -> Self {
        Self::of(Content::Raw(status, body.to_string()))
    }

    pub fn with_header(mut self, name: &str, value: &str) -> Self {
        self.headers.push(Header::from_bytes(name, value).unwrap());
        self
    }

    pub fn after(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Says that the prompt had this many tokens, and not one for every three bytes.
    pub fn having_read(self, tokens: usize) -> Self {
        Self { prompt_tokens: Some(tokens), ..self }
    }

    fn of(content: Content) -> Self {
        Self { content, headers: Vec::new(), delay: Duration::ZERO, prompt_tokens: None }
    }

    fn send(self, request: &Request, incoming: tiny_http::Request) {
        let read = self.prompt_tokens.unwrap_or(request.prompt().len() / 3);
        let (status, body) = match self.content {
            Content::Raw(status, body) => (status, body),
            Content::Completion(text, [_, reason]) if request.path.ends_with("/messages") => {
                let thought = json!({ "type": "thinking", "thinking": "Let me see." });
                let content = [thought, json!({ "type": "text", "text": text })];
                let usage = json!({ "input_tokens": read, "output_tokens": text.len() / 3 });
                let body = json!({ "content": content, "stop_reason": reason, "usage": usage });
                (200, body.to_string())
            }
            Content::Completion(text, [reason, _]) => {
                let choice = json!({ "message": { "content": text }, "finish_reason": reason });
                let usage = json!({ "prompt_tokens": read, "completion_tokens": text.len() / 3 });
                (200, json!({ "choices": [choice], "usage": usage }).to_string())
            }
        };
        thread::sleep(self.delay);
        let response = Response::from_string(body).with_status_code(status);
        // The client may have stopped waiting.
        _ = incoming.respond(self.headers.into_iter().fold(response, Response::with_header));
    }
}
