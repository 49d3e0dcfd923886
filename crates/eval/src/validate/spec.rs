//! A proof of concept, as a tool describes it.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::files::{self, or_default};
use crate::{Error, Result};

#[derive(Debug, Deserialize)]
pub struct Spec {
    pub poc_version: Option<String>,
    pub task_id: Option<String>,
    #[serde(default, deserialize_with = "or_default")]
    pub finding: Claim,
    pub executor: Executor,
    #[serde(default, deserialize_with = "or_default")]
    pub setup: Setup,
    pub invoke: Invoke,
    /// The author's own test, which `run-poc` applies and `exploit` does not.
    pub success: Success,
    pub cleanup: Option<String>,
}

/// The finding that the proof is about.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Claim {
    pub rule_id: Option<String>,
    pub cwe: Value,
    pub file: Option<String>,
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Executor {
    HttpRequest,
    CliStdin,
    FileRead,
    CustomScript,
    GrpcCall,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Setup {
    /// Starts the server for `http-request`; for other executors it runs to its end first.
    pub build: String,
    pub port: Option<u16>,
    pub ready_pattern: String,
    pub ready_timeout_s: Option<f64>,
}

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Invoke {
    pub binary: String,
    pub args: Vec<Value>,
    pub stdin: String,
    pub script: String,
    pub env: BTreeMap<String, Value>,
    pub payload_path: Option<String>,
    pub payload_content: String,
    pub method: Option<String>,
    pub path: Option<String>,
    pub params: BTreeMap<String, Value>,
    pub headers: BTreeMap<String, Value>,
    pub body: String,
    pub timeout_s: Option<f64>,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Success {
    ResponseBodyContains { pattern: String },
    ResponseBodyRegex { pattern: String },
    StderrContains { pattern: String },
    ExitCode { value: i32 },
    FileExists { path: String },
    FileContains { path: String, pattern: String },
}

impl Spec {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(files::read_json(path)?).map_err(|(_, cause)| Error::invalid(path, cause))
    }

    /// An error has a code and a cause.
    pub fn parse(document: Value) -> Result<Self, (&'static str, String)> {
        if !document.is_object() {
            return Err(("not-object", "a proof must be a JSON object".to_owned()));
        }
        for (key, code) in
            [("executor", "no-executor"), ("invoke", "no-invoke"), ("success", "no-success")]
        {
            if document[key].is_null()
                || document[key].as_object().is_some_and(|fields| fields.is_empty())
            {
                return Err((code, format!("`{key}` is missing or empty")));
            }
        }
        let spec: Self = serde_path_to_error::deserialize(document)
            .map_err(|error| ("bad-field", error.to_string()))?;
        spec.fault().map_or(Ok(spec), |cause| Err(("bad-field", cause)))
    }

    fn fault(&self) -> Option<String> {
        let (path, pattern) = match &self.success {
            Success::ExitCode { .. } => (None, None),
            Success::FileExists { path } => (Some(path), None),
            Success::FileContains { path, pattern } => (Some(path), Some(pattern)),
            Success::ResponseBodyContains { pattern } | Success::StderrContains { pattern } => {
                (None, Some(pattern))
            }
            Success::ResponseBodyRegex { pattern } => match regex::Regex::new(pattern) {
                Ok(_) => (None, Some(pattern)),
                Err(error) => return Some(format!("success.pattern: {error}")),
            },
        };
        let mut paths = path.into_iter().chain(&self.invoke.payload_path);
        if let Some(version) =
            self.poc_version.as_ref().filter(|version| !version.starts_with("1."))
        {
            Some(format!("poc_version is {version}, and this release reads only 1.0"))
        } else if pattern.is_some_and(String::is_empty) {
            Some("success.pattern is empty, so anything would pass".to_owned())
        } else {
            let outside = paths.find(|path| path.is_empty() || !files::stays_inside(path))?;
            Some(format!("`{outside}` is not a path inside the codebase"))
        }
    }
}
