//! Keeps other runners' results, under their own labels. They are shown, and never mixed with ours.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::{Error, Harness, Result, files, table, weakness};

pub(crate) type Record = Map<String, Value>;

/// For records that do not say where they come from.
#[derive(Clone, Debug)]
pub struct ImportLabels {
    pub source: String,
    pub runner_version: String,
}

impl Default for ImportLabels {
    fn default() -> Self {
        Self { source: "science-team-runner".to_owned(), runner_version: "unknown".to_owned() }
    }
}

impl Harness {
    /// Imports JSON objects, a CWE-Bench-Java `<tool>_result.csv`, or a directory of the latter.
    /// A file replaces only what a file of its name and source gave before. Returns the count.
    pub fn import(&self, benchmark: &str, path: &Path, labels: &ImportLabels) -> Result<usize> {
        Harness::new(self.layout.clone()).select([benchmark]).benchmarks()?;
        let paths = if path.is_dir() {
            files::list_ending(path, "_result.csv")?
        } else {
            vec![path.to_owned()]
        };
        let destination = self.layout.imported.join(format!("{benchmark}.jsonl"));
        let mut kept: Vec<Record> =
            if destination.exists() { files::read_json_lines(&destination)? } else { Vec::new() };
        let mut count = 0;
        for path in &paths {
            let is_table =
                path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("csv"));
            let mut records = if is_table {
                raw_findings(benchmark, path)?
            } else {
                files::read_json_lines(path)?
            };
            let name = files::name(path);
            let hash = format!("{:.16}", files::digest(files::read(path)?));
            let defaults = [
                ("source", &*labels.source),
                ("runner_version", &labels.runner_version),
                ("result_file", name),
                ("result_file_hash", &hash),
            ];
            for record in &mut records {
                for (key, value) in defaults {
                    record.entry(key).or_insert(value.into());
                }
            }
            let origin =
                |record: &Record| ["source", "result_file"].map(|key| record.get(key).cloned());
            let origins: HashSet<_> = records.iter().map(origin).collect();
            kept.retain(|record| !origins.contains(&origin(record)));
            count += records.len();
            kept.extend(records);
        }
        if count == 0 {
            return Err(Error::invalid(path, "holds no results"));
        }
        files::write_json_lines(&destination, &kept)?;
        Ok(count)
    }
}

/// After the project and its CWE, SpotBugs has a kind and a message, Infer a kind and a count, and
/// Snyk a file, a line and a message, or just `none`.
fn raw_findings(benchmark: &str, path: &Path) -> Result<Vec<Record>> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let tool = stem.strip_suffix("_result").unwrap_or(&stem);
    let rows = table::read_without_header(path)?;
    let is_result = |row: &table::Row| {
        row.cells.len() >= 3 && !row.cell(2).is_empty() && weakness::parse(row.cell(1)).is_some()
    };
    let mut records = Vec::new();
    for row in rows.iter().skip_while(|row| !is_result(row)) {
        let [slug, cwe, third, fourth, fifth] = std::array::from_fn(|index| row.cell(index));
        let (metric, value) = if !is_result(row) {
            return Err(row.error("a result needs a project, a CWE and what was found"));
        } else if third == "none" && fourth.is_empty() {
            ("no_finding", json!({ "cwe": cwe }))
        } else if fifth.is_empty() && tool != "snyk" {
            ("raw_finding", json!({ "cwe": cwe, "kind": third, "message": fourth }))
        } else {
            (
                "raw_finding",
                json!({ "cwe": cwe, "file": third, "line": row.number(3)?, "message": fifth }),
            )
        };
        let task_id = format!("{benchmark}/{slug}");
        let record = json!({
            "task_id": task_id, "benchmark": benchmark, "tool": tool,
            "metric": metric, "value": value,
        });
        records.extend(record.as_object().cloned());
    }
    Ok(records)
}
