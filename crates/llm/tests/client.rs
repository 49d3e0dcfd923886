//! The client against a stand-in, in both APIs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};
use sluice_llm::{Api, Client, Endpoint, Failure, Limits, Message, Question, Schema};
use sluice_stand_in::{KEY, MODEL, Reply, StandIn};

const APIS: [Api; 2] = [Api::OpenAi, Api::Anthropic];

fn client(server: &StandIn, api: Api, limits: Limits) -> Client {
    Client::new(Endpoint::new(api, &server.url(), MODEL, Some(KEY)).unwrap(), limits)
}

fn usual(server: &StandIn) -> Client {
    client(server, Api::OpenAi, Limits::default())
}

fn ask_about(client: &Client, text: &str) -> Result<Value, Failure> {
    let schema = Schema::object([("word", Schema::Text)]);
    let messages = [Message::user(text)];
    client.ask(&Question {
        name: "word",
        system: "Say a word.",
        messages: &messages,
        schema: &schema,
    })
}

fn ask(client: &Client) -> Result<Value, Failure> {
    ask_about(client, "Any.")
}

fn word() -> Value {
    json!({ "word": "weir" })
}

fn busy(status: u16) -> Reply {
    Reply::error(status, json!({ "message": "busy" })).with_header("retry-after-ms", "1")
}

#[test]
fn each_api_gets_its_own_route_headers_and_fields() {
    let server = StandIn::always(Reply::answer(word()).having_read(40));
    for api in APIS {
        let client = client(&server, api, Limits::default());
        assert_eq!(ask(&client), Ok(word()));
        let usage = client.usage();
        assert_eq!((usage.requests, usage.input_tokens, usage.output_tokens), (1, 40, 5));
        assert!(!usage.time.is_zero());
    }
    let [openai, anthropic] = &server.requests()[..] else { panic!() };
    let schema = json!({ "type": "object", "properties": { "word": { "type": "string" } }, "required": ["word"], "additionalProperties": false });
    assert_eq!(openai.path, "/v1/chat/completions");
    assert_eq!(openai.header("authorization"), Some(&*format!("Bearer {KEY}")));
    assert_eq!(
        openai.body["response_format"],
        json!({ "type": "json_schema", "json_schema": { "name": "word", "strict": true, "schema": schema } })
    );
    assert_eq!(anthropic.path, "/v1/messages");
    assert_eq!(anthropic.header("x-api-key"), Some(KEY));
    assert_eq!(anthropic.header("anthropic-version"), Some("2023-06-01"));
    assert_eq!(anthropic.body["messages"], json!([{ "role": "user", "content": "Any." }]));
    assert_eq!(
        anthropic.body["output_config"],
        json!({ "format": { "type": "json_schema", "schema": schema } })
    );
    for request in [openai, anthropic] {
        assert_eq!([&request.body["temperature"], &request.body["max_tokens"]], [0, 4096]);
        assert!(request.prompt().contains(r#"{"word": string}"#));
    }
}

#[test]
fn a_whole_object_is_no_answer_if_the_model_was_stopped() {
    let text = word().to_string();
    for api in APIS {
        let outcome = |reply| ask(&client(&StandIn::always(reply), api, Limits::default()));
        assert_eq!(outcome(Reply::cut_off(&text)), Err(Failure::CutOff));
        assert_eq!(outcome(Reply::refusal(&text)), Err(Failure::Refused));
        let thought =
            json!({ "choices": [{ "message": { "content": null, "reasoning_content": text } }] });
        for body in [thought.to_string(), "<html>".to_owned(), "[]".to_owned(), String::new()] {
            assert!(matches!(outcome(Reply::raw(200, body)), Err(Failure::Malformed(_))));
        }
    }
}

#[test]
fn an_answer_to_part_of_the_prompt_is_void() {
    let server = StandIn::always(Reply::answer(word()).having_read(4096));
    assert_eq!(ask_about(&usual(&server), &"f(x) ".repeat(2000)), Err(Failure::PromptCut));
}

#[test]
fn tokens_are_estimated_where_the_server_counts_none() {
    let body = json!({ "choices": [{ "message": { "content": word().to_string() } }] });
    let server = StandIn::always(Reply::raw(200, body));
    let client = usual(&server);
    assert_eq!(ask_about(&client, &"word ".repeat(155)), Ok(word()));
    assert!((200..260).contains(&client.usage().input_tokens) && client.usage().output_tokens > 0);
}

#[test]
fn refused_fields_are_dropped_once_for_the_whole_run() {
    let server = StandIn::start(|request| {
        let refused = ["max_tokens", "temperature", "response_format"];
        match refused.iter().find(|field| request.body.get(field).is_some()) {
            Some(field) => Reply::error(400, json!({ "message": "Unsupported.", "param": field })),
            None => Reply::answer(word()),
        }
    });
    let newer = usual(&server);
    assert_eq!([ask(&newer), ask(&newer)], [Ok(word()), Ok(word())]);
    assert_eq!(server.requests().len(), 5);
    assert_eq!(server.requests()[4].body["max_completion_tokens"], 4096);

    let refusal = Reply::error(400, json!({ "message": "output_config: Extra inputs" }));
    let server = StandIn::always(refusal);
    let failure = ask(&client(&server, Api::Anthropic, Limits::default())).unwrap_err();
    assert!(matches!(failure, Failure::Status { status: 400, .. }));
    let asked = server.requests().into_iter().map(|it| it.body.get("output_config").is_some());
    assert_eq!(asked.collect::<Vec<_>>(), [true, false]);
}

#[test]
fn passing_failures_are_tried_again_until_the_endpoint_counts_as_down() {
    let server = StandIn::in_turn(vec![busy(429), busy(529), Reply::answer(word()), busy(500)]);
    let client = usual(&server);
    assert_eq!(ask(&client), Ok(word()));
    for _ in 0..10 {
        assert_eq!(ask(&client).unwrap_err().to_string(), "the endpoint answered HTTP 500: busy");
    }
    assert_eq!((server.requests().len(), client.usage().requests), (12, 12));
}

#[test]
fn the_servers_pause_is_kept_unless_it_is_too_long() {
    let outcome = |pause: &str| {
        let busy = Reply::raw(429, "").with_header("retry-after", pause);
        let (server, start) = (StandIn::in_turn(vec![busy, Reply::answer(word())]), Instant::now());
        (ask(&usual(&server)).is_ok(), start.elapsed())
    };
    let (is_answered, waited) = outcome("1");
    assert!(is_answered && waited >= Duration::from_secs(1));
    let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
    assert!(!outcome("3600").0 && !outcome(&tomorrow).0);
    assert!(outcome("Mon, 01 Jan 2001 00:00:00 GMT").0 && outcome("-1").0);
}

#[test]
fn spent_credit_a_wrong_key_and_a_redirect_end_the_run() {
    let elsewhere = StandIn::always(Reply::answer(word()));
    let moved = Failure::Status { status: 307, message: String::new() };
    for (reply, failure) in [
        (Reply::error(429, json!({ "code": "insufficient_quota" })), Failure::CreditSpent),
        (Reply::error(401, json!({ "message": &KEY[..9] })), Failure::Denied(401)),
        (Reply::raw(307, "").with_header("location", &elsewhere.url()), moved),
    ] {
        let server = StandIn::always(reply);
        let client = usual(&server);
        assert_eq!([ask(&client), ask(&client)], [Err(failure.clone()), Err(failure)]);
        assert_eq!(server.requests().len(), 1);
    }
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn an_echoed_key_is_concealed() {
    let error = Reply::error(400, json!({ "message": format!("bad\n{KEY}") }));
    let server = StandIn::in_turn(vec![error, Reply::answer(json!({ "word": KEY }))]);
    let client = usual(&server);
    assert_eq!(ask(&client).unwrap_err().to_string(), "the endpoint answered HTTP 400: bad ****");
    assert_eq!(ask(&client), Ok(json!({ "word": "****" })));
}

#[test]
fn a_slow_server_meets_the_timeout_or_the_deadline() {
    let server = StandIn::always(Reply::answer(word()).after(Duration::from_secs(30)));
    let soon = Duration::from_millis(200);
    let hasty = Limits { timeout: soon, attempts: 2, ..Limits::default() };
    let hasty = client(&server, Api::OpenAi, hasty);
    assert_eq!((ask(&hasty), hasty.usage().requests), (Err(Failure::TimedOut), 2));

    let pressed = Limits { deadline: Some(Instant::now() + soon), ..Limits::default() };
    let pressed = client(&server, Api::OpenAi, pressed);
    assert!(
        pressed.map(&[(); 20], |()| ask(&pressed)).iter().all(|it| *it == Err(Failure::Deadline))
    );
    assert!(pressed.usage().requests <= 4);
}

#[test]
fn concurrent_requests_stay_within_their_number_and_the_budget() {
    let (busy, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = most.clone();
    let server = StandIn::start(move |_| {
        seen.fetch_max(busy.fetch_add(1, SeqCst) + 1, SeqCst);
        thread::sleep(Duration::from_millis(150));
        busy.fetch_sub(1, SeqCst);
        Reply::answer(word()).having_read(95)
    });
    let limits = Limits { concurrency: 3, budget: 1000, answer_tokens: 20, ..Limits::default() };
    let client = client(&server, Api::OpenAi, limits);
    let numbers: Vec<usize> = (0..30).collect();
    let outcomes =
        client.map(&numbers, |number| (*number, ask_about(&client, &"word ".repeat(56))));
    assert!(outcomes.iter().map(|(number, _)| number).eq(&numbers));
    assert_eq!(outcomes[29].1, Err(Failure::BudgetSpent));
    assert_eq!(client.usage().input_tokens + client.usage().output_tokens, 900);
    assert!((2..=3).contains(&most.load(SeqCst)));
}

#[test]
fn embeddings_come_in_the_order_of_their_texts() {
    let server = StandIn::start(|request| Reply::embeddings(request, |it| vec![it.len() as f32]));
    let texts: Vec<String> = (1..=70).map(|length| "x".repeat(length)).collect();
    let vectors = usual(&server).embed(&texts.iter().map(String::as_str).collect::<Vec<_>>());
    assert_eq!(vectors, Ok((1..=70).map(|length| vec![length as f32]).collect()));
    assert_eq!(server.requests().len(), 3);

    let uneven = StandIn::start(|request| Reply::embeddings(request, |it| vec![0.5; it.len()]));
    for server in [uneven, StandIn::always(Reply::raw(200, json!({ "data": [] })))] {
        assert!(matches!(usual(&server).embed(&["a", "bc"]), Err(Failure::Malformed(_))));
    }
}
