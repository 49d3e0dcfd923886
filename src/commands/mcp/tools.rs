//! The tools: what an agent is told of each, and the command line that each becomes.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::sync::Arc;

use anyhow::{Context as _, ensure};
use rmcp::handler::server::common::schema_for_input;
use rmcp::model::{CallToolResult, JsonObject, Tool, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use rmcp::{ErrorData, schemars};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sluice::finding::Confidence;

use super::answer;
use super::project::Project;

/// The most that `context` may be asked for.
const MAX_BUDGET: usize = 10_000;

pub fn list() -> Vec<Tool> {
    vec![
        describe::<Scan>(
            "scan",
            "Report the project's security flaws and secrets, worst first, each with its trace from \
             source to sink and its remedy. If `summary.complete` is false, `notes` say what was not read. \
             Flaws are found in Python, JavaScript, TypeScript, Java, Go, PHP, Rust, C and C++; other \
             files are searched only for secrets.",
        ),
        describe::<Review>(
            "review",
            "Report only the security flaws and secrets that a change introduces, even in files that \
             it does not touch. By default the change is the working tree, new files included, against \
             the default branch. Call it after editing code.",
        ),
        describe::<Context>(
            "context",
            "Show the code needed to judge one line: its function, its callers, and the checks and \
             definitions that its values pass through.",
        ),
        describe::<Explain>(
            "explain",
            "Say what a rule finds, why it matters and what to write instead, or list the rules.",
        ),
    ]
}

/// A tool's own failure is an answer, so that the agent can read it and try again.
pub async fn call(
    project: &Project,
    name: &str,
    arguments: JsonObject,
) -> Result<CallToolResult, ErrorData> {
    let outcome = match name {
        "scan" => scan(project, arguments).await,
        "review" => review(project, arguments).await,
        "context" => context(project, arguments).await,
        "explain" => explain(project, arguments).await,
        _ => return Err(ErrorData::invalid_params(format!("there is no tool `{name:.80}`"), None)),
    };
    Ok(outcome.unwrap_or_else(|error| answer::failure(&error)))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Scan {
    /// Show only findings whose place or trace is in these files or directories. The whole project
    /// is analysed all the same.
    paths: Option<Vec<String>>,
    /// The least confidence to report; `low` is for audits.
    #[schemars(with = "Option<String>", extend("enum" = ["low", "medium", "high"]))]
    min_confidence: Option<Confidence>,
    /// The `next_offset` of an earlier answer.
    offset: Option<usize>,
}

async fn scan(project: &Project, arguments: JsonObject) -> anyhow::Result<CallToolResult> {
    let Scan { paths, min_confidence, offset } = parse(arguments)?;
    let paths = paths.iter().flatten().map(|path| project.admit(path));
    let paths = paths.collect::<anyhow::Result<Vec<_>>>()?;
    let shown = Vec::from_iter(paths.iter().map(|path| project.report_path(path).to_string()));
    // A scan of these paths alone would miss input from other files, and one without them would
    // pass over those that are ignored.
    let operands = [".".into()].into_iter().chain(paths.into_iter().map(Into::into)).collect();
    let printed = project.analyse("scan", report_options(min_confidence), operands).await?;
    answer::report(&printed, &shown, offset.unwrap_or(0))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Review {
    /// `HEAD` for what is not yet committed, a branch to compare the working tree with,
    /// `BASE...HEAD`, or `COMMIT^!` for one commit.
    range: Option<String>,
    /// Review what is staged, instead of a range.
    staged: Option<bool>,
    /// The least confidence to report; `low` is for audits.
    #[schemars(with = "Option<String>", extend("enum" = ["low", "medium", "high"]))]
    min_confidence: Option<Confidence>,
    /// The `next_offset` of an earlier answer.
    offset: Option<usize>,
}

async fn review(project: &Project, arguments: JsonObject) -> anyhow::Result<CallToolResult> {
    let Review { range, staged, min_confidence, offset } = parse(arguments)?;
    let range = range.filter(|range| !range.is_empty());
    project.admit_review(range.as_deref())?;
    let mut options = report_options(min_confidence);
    if staged == Some(true) {
        ensure!(range.is_none(), "give `range` or `staged`, not both");
        options.push("--staged".to_owned());
    }
    let printed = project.analyse("review", options, Vec::from_iter(range.map(Into::into))).await?;
    answer::report(&printed, &[], offset.unwrap_or(0))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Context {
    /// A file of the project, as a finding names it.
    path: String,
    /// Lines count from 1.
    line: NonZeroU32,
    /// The most tokens to answer with.
    #[schemars(range(max = MAX_BUDGET))]
    budget: Option<usize>,
}

async fn context(project: &Project, arguments: JsonObject) -> anyhow::Result<CallToolResult> {
    let Context { path, line, budget } = parse(arguments)?;
    let mut place = OsString::from(project.admit(&path)?);
    place.push(format!(":{line}"));
    let mut options = vec!["--project=.".to_owned()];
    options.extend(budget.map(|tokens| format!("--budget={}", tokens.min(MAX_BUDGET))));
    Ok(answer::text(&project.analyse("context", options, vec![place]).await?))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Explain {
    /// A finding's `rule`, such as `sql-injection`. Leave it out for the list.
    rule: Option<String>,
}

async fn explain(project: &Project, arguments: JsonObject) -> anyhow::Result<CallToolResult> {
    let rule = parse::<Explain>(arguments)?.rule.filter(|rule| !rule.is_empty());
    let words = ["rules"].into_iter().chain(rule.is_some().then_some("explain"));
    let operands = Vec::from_iter(rule.map(Into::into));
    Ok(answer::text(&project.run(words.map(Into::into).collect(), operands).await?))
}

fn report_options(min_confidence: Option<Confidence>) -> Vec<String> {
    let confidence = min_confidence.map(|least| format!("--min-confidence={least}"));
    ["--format=json".to_owned()].into_iter().chain(confidence).collect()
}

fn parse<T: DeserializeOwned>(arguments: JsonObject) -> anyhow::Result<T> {
    serde_json::from_value(arguments.into()).context("bad arguments")
}

fn describe<T: JsonSchema + 'static>(name: &'static str, description: &'static str) -> Tool {
    let mut schema = Arc::unwrap_or_clone(schema_for_input::<T>().expect("it is a struct"));
    // Some clients refuse a list of types, or a format such as `uint`.
    let properties = schema["properties"].as_object_mut().into_iter().flatten();
    for property in properties.filter_map(|(_, it)| it.as_object_mut()) {
        property.remove("format");
        if let Some(Value::Array(types)) = property.get("type") {
            property["type"] = types[0].clone();
        }
    }
    let hints = ToolAnnotations::new().read_only(true).destructive(false).open_world(false);
    Tool::new(name, description, schema).with_annotations(hints)
}
