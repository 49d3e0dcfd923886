//! Secure code review: cross-file taint analysis for Python, JavaScript, TypeScript, Java, Go, PHP,
//! Rust, C and C++.
//!
//! ```no_run
//! let result = sluice::scan_paths(&["src".into()])?;
//! for finding in &result.findings {
//!     println!("{}: {}", finding.location, finding.message);
//! }
//! # Ok::<(), sluice::scan::ScanError>(())
//! ```
//!
//! [`outside`] merges other scanners' findings into a scan, and [`eval`] scores this or any other
//! scanner on public benchmarks.

use std::path::PathBuf;

pub use sluice_controls as controls;
pub use sluice_eval as eval;
pub use sluice_finding as finding;
pub use sluice_fix as fix;
pub use sluice_llm as llm;
pub use sluice_outside as outside;
pub use sluice_report as report;
pub use sluice_rules as rules;
pub use sluice_scan as scan;
pub use sluice_triage as triage;

/// Scans files and directories with their project's own settings, on every core.
pub fn scan_paths(paths: &[PathBuf]) -> Result<finding::ScanResult, scan::ScanError> {
    let target = scan::Target::locate(paths)?;
    let config = scan::Config::discover(&target)?;
    Ok(scan::Scanner::new(None)?.scan(&target, &config, &|_| {})?.result)
}
