//! Patches from a stand-in for a model. They prove the plumbing, and nothing about any model.

use serde_json::{Value, json};
use sluice_stand_in::{KEY, Reply, StandIn};

use super::{Fixes, UNCHECKED, command, read};
use crate::secrets::token;
use crate::support::{Project, assert_has};

const VIEW: &str = "from flask import request\nimport calc\n\n\ndef view():\n    \
    return {'sum': calc.total(request.args['numbers'])}\n";
const CALC: &str = "import os\n\n\ndef total(text):\n    numbers = eval(text)\n    return sum(numbers)\n\n\n\
    def other():\n    a = 1\n    b = 2\n    c = 3\n    d = 4\n    e = 5\n    return os.sep\n";
const FLAW: &str = "    numbers = eval(text)";
const REPAIR: &str = "    numbers = [int(it) for it in text.split(',')]";

fn project() -> Project {
    Project::new().with("view.py", VIEW).with("calc.py", CALC)
}

fn answer(edits: &[(&str, &str, &str)]) -> Reply {
    let edit =
        |&(path, old, new): &(_, _, _)| json!({ "path": path, "line": 5, "old": old, "new": new });
    let edits = Value::from_iter(edits.iter().map(edit));
    Reply::answer(json!({ "explanation": "It is data.", "title": "Parse it", "edits": edits }))
}

fn replacing(new: &str) -> Reply {
    answer(&[("calc.py", FLAW, new)])
}

#[track_caller]
fn fix(project: &Project, model: &StandIn, arguments: &[&str]) -> Fixes {
    Fixes::of(command(project, arguments).envs(model.environment()))
}

#[test]
fn the_model_sees_every_file_of_the_flow_and_only_what_has_no_exact_fix() {
    let (project, model) =
        (project().with("web.py", UNCHECKED), StandIn::always(replacing(REPAIR)));
    assert_eq!(fix(&project, &model, &["--no-llm"]).each("/author"), ["exact"]);
    assert!(model.requests().is_empty());

    let fixes = fix(&project, &model, &["--apply"]);
    assert_eq!(
        (fixes.each("/author"), fixes.each("/status")),
        (vec!["model", "exact"], vec!["ready"; 2])
    );
    assert_eq!(read(&project, "calc.py"), CALC.replace(FLAW, REPAIR));
    let [request] = &model.requests()[..] else { panic!("not one request") };
    assert_has(&request.prompt(), &["code-injection", "eval(text)", "request.args['numbers']"]);
}

#[test]
fn a_patch_that_is_no_repair_is_stopped() {
    let cases = [
        (replacing("    numbers = eval(text"), "failed", "syntax error"),
        (replacing("    numbers = eval(text.strip())"), "failed", "still reported"),
        (
            replacing("    numbers = eval(os.environ_store().query_for(text))"),
            "failed",
            "at low confidence",
        ),
        (replacing("    numbers = os.popen(text)"), "failed", "adds command-injection"),
        (
            replacing(&format!("{FLAW}  # sluice: ignore[code-injection] fine")),
            "rejected",
            "suppression",
        ),
        (replacing(&format!("{REPAIR}  # noqa")), "rejected", "suppression"),
        (replacing("    numbers = []"), "rejected", "removes the call"),
        (replacing("    numbers = eval('[1]')"), "rejected", "`text` unused"),
        (replacing(&format!("    return 0\n{FLAW}")), "rejected", "from running"),
        (replacing(&format!("    if False:\n    {FLAW}")), "rejected", "it "),
        (answer(&[("view.py", "request.args['numbers']", "'[1]'")]), "rejected", "drops the input"),
    ];
    for (reply, status, reason) in cases {
        let project = project();
        let fixes = fix(&project, &StandIn::always(reply), &["--apply", "--revisions=0"]);
        assert_eq!(fixes.only("/status"), status, "{:#}", fixes.0);
        assert_has(fixes.only("/reason"), &[reason]);
        assert_eq!([read(&project, "calc.py"), read(&project, "view.py")], [CALC, VIEW]);
    }
}

#[test]
fn a_sprawling_patch_is_held_back() {
    let old = "    b = 2\n    c = 3\n    d = 4\n    e = 5";
    let tidied = answer(&[
        ("calc.py", FLAW, REPAIR),
        ("calc.py", old, &old.replace(" = ", "=").replace('5', "5 # TODO")),
    ]);
    let fixes = fix(&project(), &StandIn::always(tidied), &["--revisions=0"]);
    assert_eq!(fixes.only("/status"), "held-back");
    assert_eq!(fixes.only("/quality/deductions/0/reason"), "4 unrelated lines");
}

#[test]
fn only_files_that_were_shown_can_be_edited() {
    for path in ["../calc.py", "sluice.toml", "tests/test_calc.py"] {
        let project = project().with("sluice.toml", "\n").with("tests/test_calc.py", "assert 1\n");
        let model = StandIn::always(answer(&[("calc.py", FLAW, REPAIR), (path, "", "x = 1")]));
        let fixes = fix(&project, &model, &["--apply"]);
        assert_has(
            fixes.0["unfixed"][0]["reason"].as_str().unwrap(),
            &["not among the files shown"],
        );
        assert_eq!((model.requests().len(), read(&project, "calc.py")), (3, CALC.to_owned()));
    }
}

#[test]
fn a_failed_gate_is_fed_back_a_bounded_number_of_times() {
    let arguments =
        ["--no-sandbox", "--test=if grep -q float calc.py; then echo wanted integers; false; fi"];
    let wrong = replacing(&REPAIR.replace("int", "float"));
    let model = StandIn::in_turn(vec![
        answer(&[("calc.py", "nowhere", "")]),
        wrong.clone(),
        replacing(REPAIR),
    ]);
    assert_eq!(fix(&project(), &model, &arguments).only("/status"), "ready");
    assert_has(&model.requests()[1].prompt(), &["does not occur"]);
    assert_has(&model.requests()[2].prompt(), &["failed the tests gate", "> wanted integers"]);

    let model = StandIn::always(wrong);
    assert_eq!(fix(&project(), &model, &arguments).only("/status"), "failed");
    assert_eq!(model.requests().len(), 3);
}

#[test]
fn no_secret_reaches_a_prompt() {
    let (in_code, in_file, in_variable) = (token(3), "Zq81-unlisted-value", "Xk27-from-the-shell");
    let project = project()
        .with("calc.py", CALC.replace(FLAW, &format!("    api_token = '{in_code}'\n{FLAW}")))
        .with(".gitignore", ".env\n")
        .with(".env", format!("DB_PASSWORD={in_file}\n"));
    let test =
        format!("--test=cat calc.py; cut -d= -f2 .env; echo $MAIL_PASSWORD {}; false", token(4));
    let model = StandIn::always(replacing(REPAIR));
    let mut command = command(&project, &["--no-sandbox", "--rule=code-injection", &test]);
    let fixes = Fixes::of(command.envs(model.environment()).env("MAIL_PASSWORD", in_variable));
    let sent =
        String::from_iter(model.requests().iter().map(|it| it.prompt())) + &fixes.0.to_string();
    assert_has(&sent, &["> def total(text):"]);
    for secret in [&in_code[8..20], &token(4)[8..20], in_file, in_variable, KEY] {
        assert!(!sent.contains(secret), "{secret} in {sent}");
    }
}

#[test]
fn a_failing_endpoint_leaves_the_exact_fixes() {
    let model = StandIn::always(Reply::error(401, json!({})));
    let fixes = fix(&project().with("web.py", UNCHECKED), &model, &[]);
    assert_eq!(fixes.only("/status"), "ready");
    assert_has(fixes.0["unfixed"][0]["reason"].as_str().unwrap(), &["refused the key"]);
}

#[test]
fn without_a_sandbox_no_patch_of_a_model_is_run() {
    let (project, model) = (project(), StandIn::always(replacing(REPAIR)));
    let fixes = Fixes::of(
        command(&project, &["--test=true"]).envs(model.environment()).env("PATH", project.path("")),
    );
    assert_has(fixes.0["unfixed"][0]["reason"].as_str().unwrap(), &["bubblewrap", "--no-sandbox"]);
    assert!(model.requests().is_empty());
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_patch_of_a_model_is_tested_in_the_sandbox() {
    let (project, model) = (project(), StandIn::always(replacing(REPAIR)));
    let outside = Project::new().with("tool", "1");
    let tool = outside.path("tool").display().to_string();
    let unseen = format!(
        "--test=/usr/bin/python3 -c 'import calc; assert calc.total(\"1,2\") == 3' && test ! -e {tool}"
    );
    assert_has(
        fix(&project, &model, &[&unseen]).only("/gates/tests/detail"),
        &["pass in the sandbox"],
    );
    let readable = format!("--test=test -r {tool} && ! touch {tool}");
    assert_eq!(
        fix(&project, &model, &[&readable, "--sandbox-read", &tool]).only("/status"),
        "ready"
    );
}
