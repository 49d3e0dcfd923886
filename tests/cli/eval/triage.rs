//! Scores before and after triage.

use serde_json::{Value, json};
use sluice_stand_in::{Reply, StandIn};

use super::{assert_has, figure};
use crate::support::{PYTHON, Project, Run};

/// Each task's name, whether it is a trap, and the stand-in's verdict and confidence.
const TASKS: [(&str, bool, &str, f64); 6] = [
    ("kept", false, "confirm", 0.9),
    ("lost", false, "refute", 0.85),
    ("unclear", false, "unsure", 0.5),
    ("plain", true, "refute", 0.97),
    ("clear", true, "refute", 0.9),
    ("faint", true, "refute", 0.4),
];

fn corpus() -> Project {
    let (project, mut records) = (Project::new(), String::new());
    for (name, is_trap, ..) in TASKS {
        project.write(format!("corpus/{name}/{name}.py"), PYTHON.code);
        let truth = json!({ "cwe": "CWE-078", "fp_trap": is_trap, "vulnerable_files": [format!("{name}.py")] });
        let task = json!({ "task_id": format!("own/{name}"), "benchmark": "own", "language": "python", "source_root": format!("corpus/{name}"), "ground_truth": truth });
        records += &format!("{task}\n");
    }
    project.with("tasks/own.jsonl", records)
}

fn counts(point: &Value) -> [u64; 4] {
    ["true_findings", "false_findings", "false_removed", "true_lost"]
        .map(|key| point[key].as_u64().unwrap())
}

#[test]
fn one_command_scores_a_model_before_and_after_and_at_each_threshold() {
    let server = StandIn::start(|request| {
        let is_asked = |name| request.prompt().contains(&format!("{name}.py:4"));
        let (.., verdict, confidence) = TASKS.into_iter().find(|task| is_asked(task.0)).unwrap();
        let quote = PYTHON.code.lines().last();
        Reply::answer(
            json!({ "reachable": true, "sanitized": false, "verdict": verdict, "confidence": confidence, "quote": quote, "reason": "" }),
        )
    });
    let project = corpus();
    let run = Run::of(project.eval_command("triage -b own").envs(server.environment()));
    run.assert_status(0);

    let card = project.json("reports/triage.json")["tools"][0]["benchmarks"][0].take();
    let triage = &card["triage"];
    assert_eq!(
        (counts(&triage["before"]), figure(&triage["before"]["f1"])),
        ([3, 3, 0, 0], "0.6667".into())
    );
    assert_eq!(counts(&triage["after"]), [2, 1, 2, 1]);
    assert_eq!(super::counts(&card), [2, 1, 1]);
    let at = |threshold: f64| {
        let mut points = triage["thresholds"].as_array().unwrap().iter();
        points.find(|point| point["threshold"] == threshold).unwrap()
    };
    assert_eq!(
        [0.4, 0.9, 0.95, 1.0].map(|it| counts(at(it))),
        [[2, 0, 3, 1], [3, 1, 2, 0], [3, 2, 1, 0], [3, 3, 0, 0]]
    );
    assert_eq!([&triage["suggested_threshold"], &triage["unjudged"]], [&json!(0.9), &json!(1)]);
    assert_has(&run.stdout, &["False removed", "--dismiss-at 0.9", "0.8571 against 0.6667"]);
    assert_has(
        &project.read("reports/triage.html"),
        &["precision against recall", "class=\"curve\""],
    );
    project.eval("compare triage reports/triage.json -b own --fail-on-regression");
}

#[test]
fn without_a_model_or_without_triage_nothing_is_measured() {
    let project = corpus();
    project.try_eval("triage -b own").assert_refused(&["no model to measure", "SLUICE_LLM_URL"]);
    let server = StandIn::always(Reply::raw(401, ""));
    Run::of(project.eval_command("triage -b own").envs(server.environment()))
        .assert_refused(&["judged no finding"]);
    project.eval("run --tool t --preset sluice --limit 1");
    assert!(project.score().get("triage").is_none());
    assert!(!project.scorecard().contains("Triage"));
}
