//! Reads any scanner's SARIF. One pass yields both the findings and what is wrong with the file,
//! so a file that validates is a file that can be used.

mod location;
mod message;
mod rules;
mod weakness;

use std::fmt;
use std::sync::Arc;

use serde_json::Value;
use sluice_finding::{ColumnUnit, Cwe};

pub use self::location::{Place, is_absolute, line_number, normalise_path};
pub use self::message::bounded;
pub use self::rules::Declared;
use self::rules::Rules;
pub use self::weakness::{cwes_in_text, cwes_in_value, distinct};

/// The property of a run that holds the results which triage has dismissed.
pub(super) const DISMISSED_KEY: &str = "dismissedResults";

#[derive(Debug, thiserror::Error)]
pub enum SarifError {
    #[error("not valid JSON: {0}")]
    InvalidJson(#[from] serde_json::Error),
    #[error("not SARIF: the document is not an object")]
    NotObject,
    #[error("not SARIF: `runs` is missing or empty")]
    NoRuns,
}

impl SarifError {
    pub fn code(&self) -> &'static str {
        match self {
            Self::InvalidJson(_) => "invalid-json",
            Self::NotObject => "not-object",
            Self::NoRuns => "no-runs",
        }
    }
}

#[derive(Debug, Default)]
pub struct Log {
    /// Results that report a problem: not passes, notes of absence or accepted suppressions.
    pub results: Vec<Reported>,
    /// Those whose suppression is accepted, and those that triage has dismissed.
    pub suppressed: Vec<Reported>,
    pub rule_count: usize,
    /// The tool of each run.
    pub tools: Vec<Arc<Tool>>,
    /// The tool's own warnings and errors about its work, such as files that it left out.
    pub notifications: Vec<Notification>,
    pub issues: Vec<Issue>,
}

#[derive(Clone, Debug, Default)]
pub struct Tool {
    pub name: String,
    pub version: Option<String>,
    /// None if the run does not say.
    pub columns: Option<ColumnUnit>,
}

impl fmt::Display for Tool {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.name)?;
        self.version.iter().try_for_each(|version| write!(out, " {version}"))
    }
}

#[derive(Clone, Debug)]
pub struct Notification {
    /// An index into [`Log::tools`].
    pub run: usize,
    pub text: String,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub struct Reported {
    pub tool: Arc<Tool>,
    pub rule_id: String,
    pub rule: Arc<Declared>,
    /// The most specific source first: the result, then its rule.
    pub cwes: Vec<Cwe>,
    /// `error`, `warning`, `note` or `none`.
    pub level: String,
    pub security_severity: Option<f64>,
    /// Plain text: arguments are filled in, and a link is its label.
    pub message: String,
    pub place: Place,
    /// The steps of each thread flow.
    pub flows: Vec<Vec<Place>>,
    /// The result's own property bag and partial fingerprints, whose keys each tool chooses.
    pub properties: Value,
    pub fingerprints: Value,
    pub is_suppressed: bool,
}

#[derive(Clone, Debug)]
pub struct Issue {
    /// An index into [`Log::tools`]. What is no run at all counts under its neighbour.
    pub run: usize,
    pub code: &'static str,
    pub message: String,
    /// The results cannot be taken for the outcome of a whole scan.
    pub is_failure: bool,
}

pub fn read(bytes: &[u8]) -> Result<Log, SarifError> {
    read_document(&parse_json(bytes)?)
}

/// Reads UTF-8 or, after a byte-order mark, UTF-16.
pub fn parse_json(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_str(&encoding_rs::UTF_8.decode(bytes).0)
}

pub fn read_document(document: &Value) -> Result<Log, SarifError> {
    if !document.is_object() {
        return Err(SarifError::NotObject);
    }
    let runs = items(&document["runs"]);
    if !runs.iter().any(Value::is_object) {
        return Err(SarifError::NoRuns);
    }
    let mut log = Log::default();
    for (index, run) in runs.iter().enumerate() {
        log.read_run(&format!("runs[{index}]"), run);
    }
    Ok(log)
}

impl Log {
    /// Why the scan that wrote this did not finish, if it did not.
    pub fn failure(&self) -> Option<&str> {
        self.issues.iter().find(|issue| issue.is_failure).map(|issue| issue.message.as_str())
    }

    fn read_run(&mut self, at: &str, run: &Value) {
        if !run.is_object() {
            return self.warn("run-not-object", format!("{at} is not an object"));
        }
        let driver = &run["tool"]["driver"];
        let version = driver["semanticVersion"].as_str().or(driver["version"].as_str());
        let tool = Arc::new(Tool {
            name: text(&driver["name"]).to_owned(),
            version: version.map(str::to_owned),
            columns: match text(&run["columnKind"]) {
                "utf16CodeUnits" => Some(ColumnUnit::Utf16),
                "unicodeCodePoints" => Some(ColumnUnit::Characters),
                _ => None,
            },
        });
        self.tools.push(tool.clone());

        let rules = Rules::of(run);
        for rule in rules.all() {
            self.rule_count += 1;
            if rule.cwes.is_empty() {
                let id = text(&rule.value["id"]);
                self.warn("rule-missing-cwe", format!("rule `{id}` names no CWE"));
            }
        }
        self.read_invocations(at, run);
        if !items(&run["externalPropertyFileReferences"]["results"]).is_empty() {
            let message = format!("{at} keeps results in other files, which are not read");
            self.fail("external-results", message);
        }
        let Some(results) = run["results"].as_array() else {
            let message = format!("{at}.results is not a list, which is how a failed scan ends");
            return self.fail("results-not-list", message);
        };
        for (index, result) in results.iter().enumerate() {
            self.read_result(&format!("{at}.results[{index}]"), result, run, &rules, &tool);
        }
        for result in items(&run["properties"][DISMISSED_KEY]).iter().filter(|it| is_suppressed(it))
        {
            self.read_result(at, result, run, &rules, &tool);
        }
    }

    fn read_invocations(&mut self, at: &str, run: &Value) {
        let index = self.current_run();
        for invocation in items(&run["invocations"]) {
            let said = ["toolConfigurationNotifications", "toolExecutionNotifications"]
                .iter()
                .flat_map(|key| items(&invocation[key]))
                .filter(|note| !matches!(note["level"].as_str(), Some("note" | "none")));
            self.notifications.extend(said.map(|note| Notification {
                run: index,
                text: message::plain(&note["message"], &Value::Null),
                place: Place::of(&note["locations"][0], run),
            }));
            if invocation["executionSuccessful"] == false {
                let last = self.notifications.last().filter(|last| last.run == index);
                let why = last.map_or("no reason is given", |last| &last.text);
                self.fail("execution-failed", format!("{at} says that the scan failed: {why}"));
            }
        }
    }

    fn read_result(
        &mut self,
        at: &str,
        result: &Value,
        run: &Value,
        rules: &Rules,
        tool: &Arc<Tool>,
    ) {
        if !result.is_object() {
            return self.warn("result-not-object", format!("{at} is not an object"));
        }
        if !reports_a_problem(result) {
            return;
        }
        let issues = self.issues.len();
        let named = result["ruleId"].as_str().or(result["rule"]["id"].as_str());
        let rule = rules.find(result, named);
        let declared = rule.map_or(&Value::Null, |rule| rule.value);
        let rule_id = named.unwrap_or(text(&declared["id"]));
        if rule_id.is_empty() {
            self.warn("missing-ruleId", format!("{at} names no rule"));
        } else if rule.is_none() {
            self.warn("undeclared-rule", format!("{at} uses the undeclared rule `{rule_id}`"));
        }

        let place = Place::of(&result["locations"][0], run);
        if items(&result["locations"]).is_empty() {
            self.warn("no-location", format!("{at} has no location"));
        } else if place.path.is_empty() {
            self.warn("no-uri", format!("{at} names no file"));
        } else if place.start_line.is_none() {
            self.warn("no-line", format!("{at} has no start line"));
        }

        let mut cwes = weakness::of_result(result, run);
        cwes.extend(rule.map_or_else(|| cwes_in_text(rule_id), |rule| rule.cwes.clone()));
        let level = result["level"].as_str().or(declared["defaultConfiguration"]["level"].as_str());
        let score = |holder: &Value| {
            let score = &holder["properties"]["security-severity"];
            score.as_f64().or_else(|| text(score).parse().ok())
        };
        let threads =
            items(&result["codeFlows"]).iter().flat_map(|flow| items(&flow["threadFlows"]));
        let reported = Reported {
            tool: tool.clone(),
            rule_id: rule_id.to_owned(),
            rule: rule.map(|rule| rule.declared.clone()).unwrap_or_default(),
            cwes: distinct(cwes),
            level: level.unwrap_or("warning").to_owned(),
            security_severity: score(result).or(score(declared)),
            message: message::plain(&result["message"], declared),
            place,
            flows: threads.map(|thread| steps(thread, run)).collect(),
            properties: result["properties"].clone(),
            fingerprints: result["partialFingerprints"].clone(),
            is_suppressed: is_suppressed(result),
        };
        if reported.is_suppressed {
            self.issues.truncate(issues);
            self.suppressed.push(reported);
        } else {
            self.results.push(reported);
        }
    }

    fn current_run(&self) -> usize {
        self.tools.len().saturating_sub(1)
    }

    fn warn(&mut self, code: &'static str, message: String) {
        self.issues.push(Issue { run: self.current_run(), code, message, is_failure: false });
    }

    fn fail(&mut self, code: &'static str, message: String) {
        self.issues.push(Issue { run: self.current_run(), code, message, is_failure: true });
    }
}

fn reports_a_problem(result: &Value) -> bool {
    let harmless = matches!(text(&result["kind"]), "pass" | "notApplicable" | "informational");
    !harmless && result["baselineState"] != "absent"
}

fn is_suppressed(result: &Value) -> bool {
    let mut suppressions = items(&result["suppressions"]).iter();
    suppressions
        .any(|suppression| matches!(suppression["status"].as_str(), None | Some("accepted")))
}

/// A step may stand for one that the run lists once for all its flows.
fn steps(thread: &Value, run: &Value) -> Vec<Place> {
    let step = |step: &Value| match (&step["location"], position(&step["index"])) {
        (Value::Null, Some(index)) => {
            Place::of(&run["threadFlowLocations"][index]["location"], run)
        }
        (location, _) => Place::of(location, run),
    };
    items(&thread["locations"]).iter().map(step).filter(|place| !place.path.is_empty()).collect()
}

/// Nothing, unless the value is a list.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Empty, unless the value is a string.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn position(value: &Value) -> Option<usize> {
    value.as_u64()?.try_into().ok()
}
