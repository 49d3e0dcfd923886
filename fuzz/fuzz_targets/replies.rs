//! A model's replies to the judge, the hunter and the fixer of `code/`, from a local stand-in.
//! Each is the file that is named for its question, unless `response` or `error` is the whole body.
#![no_main]

use std::io;

use sluice_fix::report::{Delivery, write_text};
use sluice_fix::{Commands, Model};
use sluice_fuzz::{Files, Project, SCANNER, assert_reportable, default_config};
use sluice_llm::{Api, Client, Endpoint, Limits};
use sluice_scan::Store;
use sluice_stand_in::{KEY, MODEL, Reply, StandIn};
use sluice_triage::{DEFAULT_BUDGET, HuntOptions, Hunter, Index, Referee};

sluice_fuzz::target!(check);

fn check(files: &Files) {
    let server = stand_in(files.clone());
    let client = |api| {
        let endpoint = Endpoint::new(api, &server.url(), MODEL, Some(KEY)).unwrap();
        Client::new(endpoint, Limits { attempts: 1, concurrency: 1, ..Limits::default() })
    };
    let (project, config) = (Project::new(&files.below("code")), &default_config());
    let target = &project.target();
    let index = &Index::build(&SCANNER, target, config).unwrap();
    let mut result = project.scan(config).result;
    for (finding, api) in result.findings.iter().cycle().zip([Api::OpenAi, Api::Anthropic]) {
        Referee::new(&client(api), index).judge(finding, None);
    }
    _ = client(Api::OpenAi).embed(&["one", "two"]);

    let options = HuntOptions { steps: 2, limit: 1, ..HuntOptions::default() };
    let hunter =
        Hunter { client: &client(Api::OpenAi), index, config, cache: Store::default(), options };
    hunter.hunt(None, &mut result, &|_| {});
    assert_reportable(&result);

    let client = client(Api::OpenAi);
    let fixing = sluice_fix::Project {
        scanner: &SCANNER,
        target,
        config,
        commands: Commands::default(),
        model: Some(Model {
            client,
            revisions: 0,
            context_budget: DEFAULT_BUDGET,
            is_sandboxed: true,
        }),
        min_quality: 0,
        progress: &|_| {},
    };
    let outcome = sluice_fix::fix(&fixing, project.scan(config), |_| true).unwrap();
    write_text(&outcome, &Delivery::Printed, false, &mut io::sink()).unwrap();
}

fn stand_in(files: Files) -> StandIn {
    StandIn::start(move |request| match (files.text("response"), files.text("error")) {
        (Some(body), _) => Reply::raw(200, body),
        (_, Some(body)) => Reply::raw(400, body),
        _ => Reply::text(&files.text(request.schema_name()).unwrap_or_default()),
    })
}
