//! Cuts what a command printed to what an agent can read. Every cut is counted in the answer.

use std::cmp::Reverse;
use std::mem;
use std::path::Path;

use anyhow::Context;
use rmcp::model::{CallToolResult, ContentBlock};
use serde_json::{Map, Value};
use sluice::finding::{Confidence, Severity};

use super::project::Printed;

/// The bytes of findings in one answer, which is about 8,000 tokens.
const PAGE_BYTES: usize = 24_000;
/// The bytes of any other list in a report, or of one in a finding.
const LIST_BYTES: usize = 3000;
/// The bytes of one string in a report, or of a failure.
const STRING_BYTES: usize = 1000;
const TEXT_BYTES: usize = 48_000;

pub fn text(Printed { output, messages }: &Printed) -> CallToolResult {
    let text = cut(output, TEXT_BYTES) + &cut(messages, STRING_BYTES);
    CallToolResult::success(vec![ContentBlock::text(text)])
}

pub fn failure(error: &anyhow::Error) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(cut(&format!("{error:#}"), STRING_BYTES))])
}

/// A JSON report with one page of its findings, worst first. `paths` narrow it, if there are any.
pub fn report(
    printed: &Printed,
    paths: &[String],
    offset: usize,
) -> anyhow::Result<CallToolResult> {
    let mut report: Value =
        serde_json::from_str(&printed.output).context("cannot read the report")?;
    let mut findings = report["findings"].as_array_mut().map(mem::take).unwrap_or_default();
    if !paths.is_empty() && !paths.iter().any(|path| path == ".") {
        let all = findings.len();
        findings.retain(|finding| touches(finding, paths));
        report["findings_elsewhere"] = (all - findings.len()).into();
        if let Some(notes) = report["notes"].as_array_mut() {
            notes.sort_by_cached_key(|note| !touches(note, paths));
        }
    }
    findings.sort_by_cached_key(|finding| {
        let word = |key: &str| finding[key].as_str().unwrap_or_default();
        Reverse((
            word("severity").parse::<Severity>().ok(),
            word("confidence").parse::<Confidence>().ok(),
        ))
    });
    if !printed.messages.is_empty() {
        report["warnings"] = printed.messages.lines().collect();
    }
    shorten(&mut report);

    let total = findings.len();
    let page = fitting(findings.into_iter().skip(offset), PAGE_BYTES);
    let next = offset + page.len();
    if next < total {
        report["next_offset"] = next.into();
        report["findings_left_out"] = (total - next).into();
    }
    report["findings"] = page.into();
    Ok(CallToolResult::structured(report))
}

/// Whether any path that a part of a report names lies in one of these.
fn touches(part: &Value, paths: &[String]) -> bool {
    match part {
        Value::Array(items) => items.iter().any(|item| touches(item, paths)),
        Value::Object(members) => members.iter().any(|(key, value)| match value {
            Value::String(path) if key == "path" => {
                paths.iter().any(|it| Path::new(path).starts_with(it))
            }
            _ => touches(value, paths),
        }),
        _ => false,
    }
}

/// The first items, shortened, that fit. One always does, so that paging goes on.
fn fitting(items: impl Iterator<Item = Value>, room: usize) -> Vec<Value> {
    let (mut kept, mut bytes) = (Vec::new(), 0);
    for mut item in items {
        shorten(&mut item);
        bytes += item.to_string().len();
        if bytes > room && !kept.is_empty() {
            break;
        }
        kept.push(item);
    }
    kept
}

fn shorten(value: &mut Value) {
    match value {
        Value::String(text) if text.len() > STRING_BYTES => *text = cut(text, STRING_BYTES),
        Value::Object(members) => {
            let mut counts = Map::new();
            for (key, member) in members.iter_mut() {
                let Value::Array(items) = member else {
                    shorten(member);
                    continue;
                };
                let all = items.len();
                *items = fitting(mem::take(items).into_iter(), LIST_BYTES);
                if items.len() < all {
                    counts.insert(format!("{key}_left_out"), (all - items.len()).into());
                }
            }
            members.append(&mut counts);
        }
        _ => {}
    }
}

fn cut(text: &str, bytes: usize) -> String {
    match text.split_at(text.floor_char_boundary(bytes)) {
        (whole, "") => whole.to_owned(),
        (kept, rest) => format!("{kept}… [{} bytes left out]", rest.len()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

        #[test]
        fn pages_are_small_and_hold_each_finding_once(
            shapes in prop::collection::vec((any::<bool>(), 0..2000_usize, 0..20_usize), 0..30),
        ) {
            let finding = |(id, &(is_high, length, steps)): (usize, &(bool, usize, usize))| {
                let steps = vec![json!({ "code": "名".repeat(length) }); steps];
                json!({ "id": id, "severity": if is_high { "high" } else { "low" }, "steps": steps })
            };
            let findings = Vec::from_iter(shapes.iter().enumerate().map(finding));
            let printed = Printed { output: json!({ "findings": findings }).to_string(), messages: String::new() };
            let (mut seen, mut offset) = (Vec::new(), Some(0));
            while let Some(start) = offset {
                let page = report(&printed, &[], start as usize).unwrap().structured_content.unwrap();
                prop_assert!(page.to_string().len() < PAGE_BYTES + 200);
                for found in page["findings"].as_array().unwrap() {
                    let id = found["id"].as_u64().unwrap() as usize;
                    let left_out = found["steps_left_out"].as_u64().unwrap_or(0) as usize;
                    prop_assert_eq!(found["steps"].as_array().unwrap().len() + left_out, shapes[id].2);
                    seen.push(id);
                }
                offset = page["next_offset"].as_u64();
            }
            let mut expected = Vec::from_iter(0..shapes.len());
            expected.sort_by_key(|&id| !shapes[id].0);
            prop_assert_eq!(seen, expected);
        }
    }
}
