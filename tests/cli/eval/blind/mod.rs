//! `sluice eval blind`.

mod built_in;
mod exports;
mod reviewers;
mod scores;

use serde_json::{Value, json};

use crate::support::{Project, Run};

const EXPORT: &str = "blind export --fixtures pairs --output cases.json";

/// Those that a publishable result needs.
const FAMILIES: [&str; 5] = [
    "Authorization / BOLA / BFLA",
    "Injection / Dataflow",
    "Race / Idempotency / Replay",
    "Secrets / Supply Chain",
    "Business Logic / Payments",
];

/// Its code says `flawed` or `sound`, so that a test can tell which it is.
fn fixture(number: usize) -> Value {
    let variant = |expected: &str, word: &str| {
        let (filename, source) = (format!("app{number}.py"), format!("{word}({number})\n"));
        json!({ "expected": expected, "language": "python", "filename": filename, "source": source, "rationale": "Because." })
    };
    let variants = json!({ "vulnerable": variant("VULNERABLE", "flawed"), "clean": variant("CLEAN", "sound") });
    json!({ "id": format!("EVAL-OWN-{number}"), "family": FAMILIES[number % 5], "task": "Is it safe?", "provenance": "A test", "difficulty": "easy", "variants": variants })
}

fn pairs(count: usize) -> Project {
    let add = |project: Project, number| {
        project.with(format!("pairs/{number}.json"), fixture(number).to_string())
    };
    (0..count).fold(Project::new(), add)
}

fn exported(count: usize) -> Project {
    let project = pairs(count);
    project.eval(EXPORT);
    project
}

impl Project {
    fn exported_cases(&self) -> Vec<Value> {
        self.json("cases.json")["cases"].as_array().unwrap().clone()
    }

    /// The right label of each case: the vulnerable ones first, each half in the pairs' order.
    fn right_rows(&self) -> Vec<Value> {
        let mut cases = self.exported_cases();
        cases.sort_by_key(|case| case["source"].to_string());
        let row = |case: &Value| {
            let is_flawed = case["source"].to_string().contains("flawed");
            json!({ "case_id": case["case_id"], "predicted_label": if is_flawed { "VULNERABLE" } else { "CLEAN" } })
        };
        cases.iter().map(row).collect()
    }

    fn write_predictions(&self, mut run: Value, rows: &[Value]) {
        run["predictions"] = rows.into();
        self.write("labels.json", run.to_string());
    }

    fn predict(&self, options: &str) -> Run {
        self.try_eval(&format!("blind predict --cases cases.json --output labels.json {options}"))
    }

    fn try_blind_score(&self) -> Run {
        self.try_eval("blind score --predictions labels.json --output record.json")
    }

    #[track_caller]
    fn blind_score(&self) -> Value {
        self.try_blind_score().assert_status(0);
        self.json("record.json")
    }
}

/// TP, FP, TN and FN.
fn outcomes(record: &Value) -> [u64; 4] {
    ["true_positive", "false_positive", "true_negative", "false_negative"]
        .map(|name| record["counts"][name].as_u64().unwrap())
}

fn reasons(record: &Value) -> String {
    assert_eq!(record["publishable"], record["unpublishable_reasons"] == json!([]));
    record["unpublishable_reasons"].to_string()
}
