//! One request over HTTP, with its retries.

use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use ureq::http::HeaderMap;

use crate::meter::Meter;
use crate::{Api, Endpoint, Failure, Limits};

const ANTHROPIC_VERSION: &str = "2023-06-01";
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// A server that asks for a longer pause is not tried again.
const LONGEST_PAUSE: Duration = Duration::from_secs(60);
const MAX_BODY_BYTES: u64 = 32 << 20;
const MAX_MESSAGE_CHARS: usize = 300;
/// How the codes end that mean so.
const SPENT_CREDIT: [&str; 3] =
    ["insufficient_quota", "credit_balance_exhausted", "spend_limit_reached"];

pub(crate) struct Transport {
    pub endpoint: Endpoint,
    pub limits: Limits,
    pub meter: Meter,
    agent: ureq::Agent,
}

/// A failed request, with what the server said beside it.
pub(crate) struct Rejection {
    pub failure: Failure,
    /// The field of the request that the server blames.
    pub parameter: Option<String>,
    retry_after: Option<Duration>,
}

impl From<Failure> for Rejection {
    fn from(failure: Failure) -> Self {
        Self { failure, parameter: None, retry_after: None }
    }
}

impl Transport {
    pub fn new(endpoint: Endpoint, limits: Limits) -> Self {
        // A redirect would take the key and the code to an address that the user did not name.
        let mut config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("sluice/", env!("CARGO_PKG_VERSION")));
        if endpoint.is_on_this_machine() {
            config = config.proxy(None);
        }
        Self { endpoint, limits, meter: Meter::default(), agent: config.build().into() }
    }

    pub fn post(&self, route: &str, body: &str) -> Result<Value, Rejection> {
        let mut tries = 1;
        let outcome = loop {
            let rejection = match self.try_once(route, body) {
                Err(it) if it.failure.is_passing() && tries < self.limits.attempts => it,
                outcome => break outcome,
            };
            let pause = rejection.retry_after.unwrap_or_else(|| backoff(tries));
            if pause > LONGEST_PAUSE || self.limits.time_left(pause) != Ok(pause) {
                break Err(rejection);
            }
            thread::sleep(pause);
            tries += 1;
        };
        self.meter.observe(outcome.as_ref().err().map(|rejection| &rejection.failure));
        outcome
    }

    fn try_once(&self, route: &str, body: &str) -> Result<Value, Rejection> {
        let timeout = self.limits.time_left(self.limits.timeout)?;
        let request = self.agent.post(self.endpoint.url(route)).content_type("application/json");
        let mut request = request.config().timeout_global(Some(timeout)).build();
        if self.endpoint.api == Api::Anthropic {
            request = request.header("anthropic-version", ANTHROPIC_VERSION);
        }
        if let Some(key) = &self.endpoint.key {
            request = match self.endpoint.api {
                Api::OpenAi => request.header("authorization", format!("Bearer {key}")),
                Api::Anthropic => request.header("x-api-key", key),
            };
        }
        let broken = |error| match error {
            ureq::Error::Timeout(_) if timeout < self.limits.timeout => Failure::Deadline,
            ureq::Error::Timeout(_) => Failure::TimedOut,
            ureq::Error::BodyExceedsLimit(_) => Failure::malformed("it is too long"),
            ureq::Error::Io(error) => Failure::Unreachable(error.kind().to_string()),
            error => Failure::Unreachable(self.quote(&error.to_string())),
        };
        self.meter.count_request();
        let (head, mut body) = request.send(body).map_err(broken)?.into_parts();
        let bytes = body.with_config().limit(MAX_BODY_BYTES).read_to_vec().map_err(broken)?;
        let reply = serde_json::from_slice::<Value>(&bytes);
        if head.status.is_success() {
            return Ok(reply.map_err(|_| Failure::malformed("the response is not JSON"))?);
        }
        let reply = reply.unwrap_or_default();
        Err(Rejection {
            failure: self.failure(head.status.as_u16(), &reply["error"]),
            parameter: reply["error"]["param"].as_str().map(str::to_owned),
            retry_after: retry_after(&head.headers),
        })
    }

    fn failure(&self, status: u16, error: &Value) -> Failure {
        let codes = [&error["code"], &error["type"], &error["details"]["error_code"]];
        let is_spent = |code: &str| SPENT_CREDIT.iter().any(|ending| code.ends_with(ending));
        match status {
            _ if status == 402 || codes.into_iter().filter_map(Value::as_str).any(is_spent) => {
                Failure::CreditSpent
            }
            // The message is left out, since it may quote a part of the key.
            401 | 403 => Failure::Denied(status),
            _ => {
                let message = error["message"].as_str().or(error.as_str()).unwrap_or_default();
                Failure::Status { status, message: self.quote(message) }
            }
        }
    }

    /// Outside text as one short line.
    fn quote(&self, text: &str) -> String {
        let line = self.endpoint.conceal(text).replace(char::is_control, " ");
        line.trim().chars().take(MAX_MESSAGE_CHARS).collect()
    }
}

/// Doubles with each try. The jitter keeps concurrent requests from coming back together.
fn backoff(tries: u32) -> Duration {
    (FIRST_PAUSE * (1 << (tries - 1).min(5))).mul_f64(1.0 - fastrand::f64() / 2.0)
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let seconds = |name| Duration::try_from_secs_f64(header(name)?.parse().ok()?).ok();
    let until_date = || {
        let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    (seconds("retry-after-ms").map(|thousandfold| thousandfold / 1000))
        .or_else(|| seconds("retry-after"))
        .or_else(until_date)
}
