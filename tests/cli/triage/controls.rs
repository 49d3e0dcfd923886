//! The library's judge, asked about a control's statement.

use std::sync::Mutex;

use sluice::finding::{Judgement, Outcome, Stance};
use sluice::scan::{Cache, Config, Scanner, Target};
use sluice::triage::{Answer, Case, Control, Index, Judge, Referee};
use sluice_llm::{Api, Client, Endpoint, Limits};
use sluice_stand_in::{MODEL, StandIn};

use super::{GUARD, SINK, guarded, refutation};
use crate::support::{Project, assert_has};

const COMMANDS: Control = Control { id: "c-1", statement: "Input cannot run as a command." };
const QUERIES: Control = Control { id: "c-2", statement: "Input cannot alter a query." };

/// Confirms a breach of [`COMMANDS`], and refutes anything else by code that does not exist.
#[derive(Default)]
struct Stub(Mutex<Vec<Option<String>>>);

impl Judge for Stub {
    fn identity(&self) -> String {
        "stub".to_owned()
    }

    fn answer(&self, case: &Case<'_>) -> Result<Answer, String> {
        let id = case.control.map(|control| control.id.to_owned());
        let (verdict, quote) = match id.as_deref() {
            Some("c-1") => (Stance::Confirm, SINK.to_owned()),
            _ => (Stance::Refute, "bind(name)".to_owned()),
        };
        self.0.lock().unwrap().push(id);
        Ok(Answer {
            reachable: true,
            sanitized: false,
            verdict,
            confidence: 1.0,
            quote,
            reason: String::new(),
        })
    }
}

fn index(project: &Project) -> Index {
    let target = Target::locate(&[project.path("")]).unwrap();
    Index::build(&Scanner::new(None).unwrap(), &target, &Config::discover(&target).unwrap())
        .unwrap()
}

#[test]
fn each_control_has_its_own_answer_behind_the_same_gate_and_cache() {
    let (project, folder, stub) = (guarded(), tempfile::tempdir().unwrap(), Stub::default());
    let index = index(&project);
    for _ in 0..2 {
        let cache = Cache::new(folder.path(), 16).store("verdicts");
        let referee = Referee { cache, ..Referee::new(&stub, &index) };
        let judge = |control| referee.judge(&index.result().findings[0], control).outcome();
        let outcomes = [Some(COMMANDS), Some(QUERIES), None].map(judge);
        assert_eq!(outcomes, [Outcome::Confirmed, Outcome::Unjudged, Outcome::Unjudged]);
    }
    let asked = stub.0.into_inner().unwrap();
    let asked: Vec<_> = asked.iter().map(Option::as_deref).collect();
    assert_eq!(asked, [Some("c-1"), Some("c-2"), None, Some("c-2"), None]);
}

#[test]
fn a_model_is_shown_the_statement() {
    let (project, server) = (guarded(), StandIn::always(refutation(GUARD)));
    let endpoint = Endpoint::new(Api::OpenAi, &server.url(), MODEL, None).unwrap();
    let (client, index) = (Client::new(endpoint, Limits::default()), index(&project));
    let judgement =
        Referee::new(&client, &index).judge(&index.result().findings[0], Some(COMMANDS));
    assert!(matches!(judgement, Judgement::Model { outcome: Outcome::Dismissed, .. }));
    assert_has(&server.requests()[0].prompt(), &[COMMANDS.id, COMMANDS.statement]);
}
