//! Sums up what other runners reported, in their own terms.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Equivalence;
use crate::groups::{grouped, sorted_set};
use crate::import::Record;
use crate::render::Cell;
use crate::{Result, files, statistics};

/// Numbers that describe a record and measure nothing.
const LABELS: [&str; 4] = ["runner_version", "schema_version", "bounty_number", "id"];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Imported {
    pub benchmark: String,
    pub source: String,
    pub runner_version: String,
    pub tool: String,
    pub metric: String,
    /// The mean, where several records have the metric.
    pub value: Cell,
    pub records: usize,
    pub comparable: bool,
}

pub(super) fn summarise(
    path: &Path,
    benchmark: &str,
    equivalence: Option<&Equivalence>,
) -> Result<Vec<Imported>> {
    let records: Vec<Record> = files::read_json_lines(path)?;
    let origin = |record: &&Record| {
        let tool = ["tool", "model", "agent"].into_iter().find(|key| record.contains_key(*key));
        ["source", "runner_version", tool.unwrap_or_default()].map(|key| text(record, key))
    };
    let mut rows = Vec::new();
    for ([source, runner_version, tool], records) in grouped(&records, origin) {
        rows.extend(metrics(&records).into_iter().map(|(metric, value, records)| Imported {
            benchmark: benchmark.to_owned(),
            comparable: equivalence.is_some_and(|report| report.covers_import(benchmark, &source)),
            source: source.clone(),
            runner_version: runner_version.clone(),
            tool: tool.clone(),
            metric,
            value,
            records,
        }));
    }
    Ok(rows)
}

/// Each metric's name, value and number of records.
fn metrics(records: &[&Record]) -> Vec<(String, Cell, usize)> {
    let (listed, measured): (Vec<&Record>, Vec<_>) = records
        .iter()
        .partition(|record| matches!(&*text(record, "metric"), "raw_finding" | "no_finding"));
    let mut metrics = Vec::new();
    if !listed.is_empty() {
        let findings: Vec<_> =
            listed.iter().filter(|record| record["metric"] == "raw_finding").collect();
        let projects = sorted_set(findings.iter().map(|record| text(record, "task_id"))).len();
        metrics.push(("result rows".to_owned(), findings.len().into(), listed.len()));
        metrics.push(("projects with a result".to_owned(), projects.into(), listed.len()));
        let cwe = |record: &&&Record| {
            record.get("value").and_then(|value| value["cwe"].as_str()).map(str::to_owned)
        };
        for (cwe, findings) in grouped(findings, cwe) {
            let name = format!("result rows, {}", cwe.as_deref().unwrap_or("no CWE"));
            metrics.push((name, findings.len().into(), findings.len()));
        }
    }
    let numbers = measured.iter().flat_map(|record| {
        let fields = record.iter().filter(|(key, _)| !LABELS.contains(&key.as_str()));
        fields.flat_map(|(key, value)| match record.get("metric").and_then(Value::as_str) {
            Some(metric) if key == "value" => {
                // A table that was turned into JSON has its numbers as text.
                let number = value.as_str().and_then(|text| text.trim().parse::<f64>().ok());
                numbers_in(metric, number.map(Value::from).as_ref().unwrap_or(value))
            }
            _ => numbers_in(key, value),
        })
    });
    for (name, values) in grouped(numbers, |(name, _)| name.clone()) {
        metrics.push((
            name,
            statistics::mean(values.iter().map(|(_, value)| *value)).into(),
            values.len(),
        ));
    }
    if metrics.is_empty() {
        metrics.push(("no numeric field".to_owned(), Cell::NotMeasured, records.len()));
    }
    metrics
}

fn numbers_in(name: &str, value: &Value) -> Vec<(String, f64)> {
    match value {
        Value::Object(fields) => fields
            .iter()
            .flat_map(|(key, value)| numbers_in(&format!("{name}.{key}"), value))
            .collect(),
        Value::Bool(truth) => vec![(name.to_owned(), f64::from(*truth))],
        other => other.as_f64().map(|number| (name.to_owned(), number)).into_iter().collect(),
    }
}

fn text(record: &Record, key: &str) -> String {
    record.get(key).map_or("unknown".to_owned(), files::plain)
}
