//! Tells a report's format by its content, and reads it.

pub(crate) mod gitleaks;
mod grades;
pub(crate) mod osv;
mod sarif;
mod sarif_packages;
pub(crate) mod semgrep;

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::Value;
use sluice_report::sarif_reader::{items, parse_json};

use crate::alert::{Paths, Report};

/// Parsed, a report takes some ten times its size.
pub(crate) const MAX_MEGABYTES: u64 = 256;
const FORMATS: &str = "sluice reads SARIF, and the JSON of Semgrep, gitleaks and osv-scanner";

/// A file that cannot be used gives a report that records the failure.
pub fn import(path: &Path) -> Report {
    let bytes = read_file(path).map_err(|error| format!("cannot read it: {error}"));
    let failed = |cause| Report::failed(&format!("--import {}", path.display()), cause);
    let mut report = bytes.and_then(|bytes| read(&bytes)).unwrap_or_else(failed);
    let real = path.canonicalize().unwrap_or_default();
    report.paths = Paths::Unknown(real.parent().unwrap_or(&real).into());
    report
}

/// It may be a pipe, whose size is not known.
pub(crate) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let (file, limit, mut bytes) = (File::open(path)?, MAX_MEGABYTES << 20, Vec::new());
    if file.metadata()?.len() > limit
        || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
    {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("larger than {MAX_MEGABYTES} MB"),
        ));
    }
    Ok(bytes)
}

pub(crate) fn read(bytes: &[u8]) -> Result<Report, String> {
    let document = parse_json(bytes)
        .map_err(|error| format!("the report is not JSON ({error}); {FORMATS}"))?;
    let has = |key| document.get(key).is_some();
    let all_have = |list: &Value, key| items(list).iter().all(|entry| entry.get(key).is_some());
    let results = &document["results"];
    let has_results = !items(results).is_empty();
    if has("runs") {
        sarif::read(&document)
    } else if document.is_array() && all_have(&document, "RuleID") && all_have(&document, "File") {
        Ok(gitleaks::read(&document))
    } else if results.is_array()
        && all_have(results, "check_id")
        && (has_results || has("paths") || (has("errors") && !has("metrics")))
    {
        Ok(semgrep::read(&document))
    } else if (results.is_array() || (has("results") && results.is_null()))
        && all_have(results, "source")
        && (has_results || !has("errors"))
    {
        Ok(osv::read(&document))
    } else {
        Err(format!("the report's format is not recognised; {FORMATS}"))
    }
}
