//! A stand-in for a model proves what is sent and kept, and nothing of any model's accuracy.

use serde_json::json;
use sluice_stand_in::{KEY, MODEL, Reply, Request, StandIn};

use super::super::{finding, sarif};
use super::{EXPORT, exported, fixture, outcomes, pairs, reasons};
use crate::support::{Project, Run, assert_has};

const SCRIPTED: &str = "--tool own --command 'sh scanner.sh {source} {output}'";

/// The script runs `first`, and then reports the trees that say `flawed`.
fn with_scanner(project: Project, first: &str) -> Project {
    let script = format!(
        "ls \"$1\" | xargs >>seen; {first}\nif grep -rq flawed \"$1\"; then cp found.sarif \"$2\"; else cp clean.sarif \"$2\"; fi"
    );
    let found = sarif(&[finding("CWE-78", "app.py", (1, 1))]);
    project.with("scanner.sh", script).with("found.sarif", found).with("clean.sarif", sarif(&[]))
}

fn right_answer(request: &Request) -> Reply {
    let label = if request.prompt().contains("flawed(") { "VULNERABLE" } else { "CLEAN" };
    Reply::answer(json!({ "reason": "It says so.", "label": label }))
}

impl Project {
    fn predict_with(&self, model: &StandIn) -> Run {
        let mut command =
            self.eval_command("blind predict --cases cases.json --output labels.json --tool llm");
        Run::of(command.envs(model.environment()))
    }
}

#[test]
fn a_scanner_sees_one_case_at_a_time_and_may_earn_a_publishable_result() {
    let project = with_scanner(exported(5), "");
    project.predict(&format!("{SCRIPTED} --tool-commit 0a1b --uncontaminated")).assert_status(0);
    assert_eq!(Vec::from_iter(project.read("seen").lines().map(str::len)), ["app0.py".len(); 10]);
    let record = project.blind_score();
    assert_eq!((outcomes(&record), reasons(&record)), ([5, 0, 5, 0], "[]".to_owned()));
    assert_eq!(
        (&record["run"]["tools"], &record["run"]["hints_shown"]),
        (&json!(["probe 7"]), &json!(false))
    );
    assert_eq!(record["scanner_contribution"], json!({ "probe 7": 5 }));
}

#[test]
fn a_failed_scan_is_never_clean_and_only_it_is_tried_again() {
    let project = with_scanner(exported(3), "[ -e broken -a -e \"$1/app1.py\" ] && exit 9")
        .with("broken", "");
    project.predict(SCRIPTED).assert_status(1);
    project.try_blind_score().assert_refused(&["missing case ids"]);
    std::fs::remove_file(project.path("broken")).unwrap();
    assert_has(&project.predict(SCRIPTED).stderr, &["2 done, 4 already there"]);
    assert_eq!(outcomes(&project.blind_score()), [3, 0, 3, 0]);
    assert_has(&project.predict(SCRIPTED).stderr, &["6 done"]);
}

#[test]
fn another_reviewer_does_not_inherit_unfinished_labels() {
    let project = with_scanner(exported(2), "[ -e \"$1/app1.py\" ] && exit 9");
    project.predict(SCRIPTED).assert_status(1);
    assert_has(&with_scanner(project, "").predict(SCRIPTED).stderr, &["4 done"]);
}

#[test]
fn a_file_that_the_scanner_cannot_read_is_not_clean() {
    let mut pair = fixture(0);
    pair["variants"]["clean"]["source"] = "def (((\n".into();
    let project = Project::new().with("pairs/0.json", pair.to_string());
    project.eval(EXPORT);
    assert_has(
        &project.predict("--tool sluice").stderr,
        &["warned of the file", "1 done, 1 failed"],
    );
    assert_has(
        &project.predict("--tool sluice --languages go").stderr,
        &["does not read python", "2 failed"],
    );
}

#[test]
fn what_cannot_work_is_refused_before_any_case() {
    let project = exported(1);
    project.predict("--tool llm").assert_refused(&["SLUICE_LLM_URL"]);
    project.predict("--tool keyword --command 'true {source}'").assert_refused(&["no scanner"]);
    project.predict("--tool own --command 'true {diff}'").assert_refused(&["no pull request"]);
    project
        .try_eval("blind predict --tool keyword --cases cases.json -o cases.json")
        .assert_refused(&["is an export"]);
    project.write("cases.json", project.read("cases.json").replace("app0.py", "../app0.py"));
    project.predict("--tool sluice").assert_refused(&["relative path"]);
    assert!(!project.path("labels.json").exists());
}

#[test]
fn a_model_is_asked_about_one_case_in_each_call() {
    let (project, model) = (exported(3), StandIn::start(right_answer));
    project.predict_with(&model).assert_status(0);
    assert_eq!(model.requests().len(), 6);
    for prompt in model.requests().iter().map(Request::prompt) {
        assert_eq!(prompt.matches("flawed(").count() + prompt.matches("sound(").count(), 1);
        assert!(prompt.contains("Task: Is it safe?"));
        assert!(["CASE-", "EVAL-", "half", "pair"].iter().all(|word| !prompt.contains(word)));
    }
    let record = project.blind_score();
    let run = &record["run"];
    assert_eq!(
        (outcomes(&record), &run["model"], &run["hints_shown"]),
        ([3, 0, 3, 0], &json!(MODEL), &json!(true))
    );
    assert!(run["input_tokens"].as_u64() > Some(0) && run["cost"] == "NOT_MEASURED");
    assert!(!project.read("labels.json").contains(KEY));

    project.eval(&format!("{EXPORT} --no-hints"));
    project.predict_with(&model).assert_status(0);
    assert!(model.requests()[6..].iter().all(|request| !request.prompt().contains("Task:")));
}

#[test]
fn a_refusal_or_a_malformed_answer_leaves_its_case_open() {
    let model = StandIn::start(|request| match request.number {
        0 => Reply::refusal("No."),
        1 => Reply::answer(json!({ "reason": "Hm.", "label": "UNSURE" })),
        _ => right_answer(request),
    });
    let project = exported(2);
    project.predict_with(&model).assert_status(1);
    project.try_blind_score().assert_refused(&["missing case ids"]);
    let spent = project.json("labels.json")["input_tokens"].as_u64().unwrap();
    project.predict_with(&model).assert_status(0);
    let record = project.blind_score();
    assert_eq!((outcomes(&record), model.requests().len()), ([2, 0, 2, 0], 6));
    assert!(record["run"]["input_tokens"].as_u64().unwrap() > spent);
}

#[test]
fn the_longer_sibling_baseline_exposes_a_set_whose_fixes_only_add() {
    let project = pairs(0);
    for number in 0..3 {
        let mut pair = fixture(number);
        let code = "step()\n".repeat(number * 5) + &format!("run({number})\n");
        for (name, source) in [("vulnerable", code.clone()), ("clean", format!("check()\n{code}"))]
        {
            pair["variants"][name]["source"] = source.into();
            pair["variants"][name]["filename"] = "app.py".into();
        }
        project.write(format!("pairs/{number}.json"), pair.to_string());
    }
    project.eval(&format!("{EXPORT} --no-hints"));
    project.predict("--tool longer-sibling").assert_status(0);
    assert_eq!(outcomes(&project.blind_score()), [3, 0, 3, 0]);
}
