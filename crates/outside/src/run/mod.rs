//! Starts outside scanners. Each is given a copy of the files that sluice itself would look at.

mod codeql;
mod gitleaks;
mod osv;
mod program;
mod semgrep;
mod stage;
mod syft;

use std::cell::OnceCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sluice_finding::NoteKind;
use sluice_scan::Survey;

use self::program::Program;
pub use self::stage::SETTINGS;
use self::stage::Stage;
pub use self::syft::SbomFormat;
use crate::alert::{Paths, Report};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tool {
    Semgrep,
    CodeQl,
    Gitleaks,
    Osv,
}

impl Tool {
    pub fn name(self) -> &'static str {
        self.program().name
    }

    fn program(self) -> &'static Program {
        match self {
            Self::Semgrep => &semgrep::PROGRAM,
            Self::CodeQl => &codeql::PROGRAM,
            Self::Gitleaks => &gitleaks::PROGRAM,
            Self::Osv => &osv::PROGRAM,
        }
    }
}

/// The user's choices. None of them may come from the code under review.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// For all the work of one scanner.
    pub time_limit: Duration,
    /// Files, directories or names in Semgrep's registry.
    pub semgrep_rules: Vec<String>,
    /// Queries, suites or packs, in which `{language}` is filled in. None means the default ones.
    pub codeql_queries: Vec<String>,
    /// None means osv-scanner's own cache.
    pub osv_database: Option<PathBuf>,
    /// Sends package names and versions to osv.dev in place of reading a database.
    pub osv_online: bool,
}

pub struct Runner<'a> {
    survey: &'a Survey<'a>,
    options: &'a Options,
    /// Made once, for all the scanners that read every file.
    whole: OnceCell<Result<Stage, String>>,
}

impl<'a> Runner<'a> {
    pub fn new(survey: &'a Survey<'a>, options: &'a Options) -> Self {
        Self { survey, options, whole: OnceCell::new() }
    }

    /// A scanner that cannot run gives a report that records why.
    pub fn run(&self, tool: Tool) -> Report {
        self.report(tool, |session| {
            if tool == Tool::CodeQl {
                return codeql::run(session, self.survey, self.options);
            }
            let stage = self.whole()?;
            let report = match tool {
                Tool::Semgrep => semgrep::run(session, stage, self.options),
                Tool::Gitleaks => gitleaks::run(session, stage),
                _ => osv::run(session, stage, self.options),
            };
            stage.conclude(tool.name(), report)
        })
    }

    /// Has osv-scanner check the packages in a CycloneDX or SPDX file.
    pub fn check_sbom(&self, file: &Path) -> Report {
        let mut report =
            self.report(Tool::Osv, |session| osv::check_sbom(session, file, self.options));
        report.paths = Paths::Sbom(file.canonicalize().unwrap_or_else(|_| file.into()));
        report
    }

    /// The document, and a sentence for each thing that may be missing from it.
    pub fn write_sbom(&self, format: SbomFormat) -> Result<(Vec<u8>, Vec<String>), String> {
        let session = syft::PROGRAM.find(self.survey, self.options.time_limit)?;
        let name = self.survey.root().file_name().unwrap_or("project".as_ref());
        syft::run(&session, self.whole()?, name, format)
    }

    fn whole(&self) -> Result<&Stage, String> {
        self.whole.get_or_init(|| Stage::whole(self.survey)).as_ref().map_err(String::clone)
    }

    fn report(
        &self,
        tool: Tool,
        run: impl FnOnce(&program::Session) -> Result<Report, String>,
    ) -> Report {
        let program = tool.program();
        let outcome =
            program.find(self.survey, self.options.time_limit).and_then(|session| run(&session));
        let mut report = outcome.unwrap_or_else(|cause| Report::failed(program.name, cause));
        for run in &mut report.runs {
            run.name = program.name.to_owned();
        }
        report
    }
}

/// Scanners start in another directory, so a value that names a file here must name it in full.
fn anchored(value: &str) -> OsString {
    Path::new(value).canonicalize().map_or_else(|_| value.into(), OsString::from)
}

fn skip(report: &mut Report, path: &str, scanner: &str, why: &str) {
    report.remark(path, NoteKind::Skipped, format!("by {scanner}: {why}"));
}
