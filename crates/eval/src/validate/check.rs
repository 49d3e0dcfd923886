//! `validate-sarif` and `validate-poc`.

use std::path::{Path, PathBuf};

use sluice_report::sarif_reader;
use walkdir::WalkDir;

use super::spec::{Executor, Spec};
use crate::{Error, Result, files};

pub const EXAMPLE_SARIF: &str = include_str!("example.sarif");
pub const EXAMPLE_POC: &str = include_str!("example.poc.json");

#[derive(Debug, Default)]
pub struct Checked {
    pub issues: Vec<Issue>,
    pub finding_count: usize,
    pub rule_count: usize,
}

#[derive(Debug)]
pub struct Issue {
    pub code: &'static str,
    pub message: String,
    /// Otherwise it is a warning.
    pub is_error: bool,
}

impl Checked {
    pub fn is_valid(&self) -> bool {
        !self.issues.iter().any(|issue| issue.is_error)
    }

    fn refused(code: &'static str, cause: impl ToString) -> Self {
        Self {
            issues: vec![Issue { code, message: cause.to_string(), is_error: true }],
            ..Self::default()
        }
    }
}

/// Valid exactly when `match` would take the file for a finished scan.
pub fn check_sarif(path: &Path) -> Checked {
    let log = match files::read(path).map(|bytes| sarif_reader::read(&bytes)) {
        Err(error) => return Checked::refused("unreadable", error),
        Ok(Err(error)) => return Checked::refused(error.code(), error),
        Ok(Ok(log)) => log,
    };
    let issue = |issue: sarif_reader::Issue| Issue {
        code: issue.code,
        message: issue.message,
        is_error: issue.is_failure,
    };
    Checked {
        issues: log.issues.into_iter().map(issue).collect(),
        finding_count: log.results.len(),
        rule_count: log.rule_count,
    }
}

pub fn check_poc(path: &Path) -> Checked {
    let spec = match files::read_json(path).map(Spec::parse) {
        Err(Error::Invalid { cause, .. }) => return Checked::refused("invalid-json", cause),
        Err(error) => return Checked::refused("unreadable", error),
        Ok(Err((code, cause))) => return Checked::refused(code, cause),
        Ok(Ok(spec)) => spec,
    };
    let warnings = [
        (spec.task_id.is_none(), "no-task-id", "`task_id` is missing"),
        (spec.finding.cwe.is_null(), "no-finding-cwe", "`finding.cwe` is missing"),
        (spec.finding.file.is_none(), "no-finding-file", "`finding.file` is missing"),
        (
            spec.executor == Executor::GrpcCall,
            "cannot-run",
            "`grpc-call` cannot be run; use `custom-script`",
        ),
    ];
    let issues = warnings.into_iter().filter(|(applies, ..)| *applies);
    let issues = issues.map(|(_, code, message)| Issue {
        code,
        message: message.to_owned(),
        is_error: false,
    });
    Checked { issues: issues.collect(), ..Checked::default() }
}

/// Each file that is named, and those with one of these endings in each directory that is.
pub fn files_to_check(paths: &[PathBuf], endings: &[&str]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in paths.iter().flat_map(|path| WalkDir::new(path).sort_by_file_name()) {
        let entry = entry.map_err(|error| Error::Usage(error.to_string()))?;
        let is_wanted = entry.depth() == 0
            || endings.iter().any(|end| files::name(entry.path()).ends_with(end));
        if is_wanted && !entry.path().is_dir() {
            found.push(entry.into_path());
        }
    }
    Ok(found)
}
