//! A private copy of the scanned files.
//!
//! On it a scanner keeps to the same exclusions as sluice, meets no symbolic link and no `.git`
//! whose settings could run a command, and can change nothing of the project's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use sluice_process::Scratch;
use sluice_report::sarif_reader::normalise_path;
use sluice_scan::Survey;

use crate::alert::Report;

/// Scanners' own lists of what to pass over, which apply from above a scanned subdirectory too.
pub const SETTINGS: &[&str] =
    &[".semgrepignore", ".gitleaks.toml", ".gitleaksignore", "osv-scanner.toml"];
/// A version manager's shim reads these where it is started, and they can name the program to run.
const SHIM_SETTINGS: &[&str] = &[".tool-versions", "mise.toml", ".mise.toml"];

pub(super) struct Stage {
    _directory: Scratch,
    pub root: PathBuf,
    /// Each file that could not be copied, from the root, and why.
    pub missing: Vec<(String, String)>,
}

pub(super) fn scratch() -> Result<Scratch, String> {
    Scratch::new().map_err(|error| format!("cannot make a temporary directory: {error}"))
}

impl Stage {
    pub fn whole(survey: &Survey<'_>) -> Result<Self, String> {
        let above = survey.arguments().iter().flat_map(|argument| argument.ancestors());
        let settings = (above.filter(|directory| directory.starts_with(survey.root())))
            .flat_map(|directory| SETTINGS.iter().map(|name| directory.join(name)))
            .filter(|file| file.symlink_metadata().is_ok_and(|found| found.is_file()));
        let mut files: BTreeSet<PathBuf> = survey.files().iter().cloned().chain(settings).collect();
        for name in SHIM_SETTINGS {
            files.remove(&survey.root().join(name));
        }
        Self::new(survey, files.iter())
    }

    pub fn new<'f>(
        survey: &Survey<'_>,
        files: impl Iterator<Item = &'f PathBuf>,
    ) -> Result<Self, String> {
        let directory = scratch()?;
        let root = directory.path().join("tree");
        let cannot_copy = |error| format!("cannot copy the files to {}: {error}", root.display());
        fs::create_dir(&root).map_err(cannot_copy)?;
        let mut missing = Vec::new();
        for file in files {
            let Ok(below) = file.strip_prefix(survey.root()) else { continue };
            match Survey::check_size(file).and_then(|()| fs::File::open(file)) {
                // sluice: ignore[path-traversal] the files come from a walk of the root
                Ok(source) => copy(source, &root.join(below)).map_err(cannot_copy)?,
                Err(error) => {
                    missing.push((below.to_string_lossy().into_owned(), error.to_string()))
                }
            }
        }
        Ok(Self { _directory: directory, root, missing })
    }

    /// Makes what a scanner said of the copy true of the project.
    pub fn conclude(
        &self,
        scanner: &str,
        report: Result<Report, String>,
    ) -> Result<Report, String> {
        let prefix = format!("{}/", normalise_path(&self.root.to_string_lossy()));
        // osv-scanner's messages leave out the first slash.
        let prefix = prefix.trim_start_matches('/');
        let plain = |text: &str| text.replace(&format!("/{prefix}"), "").replace(prefix, "");
        let mut report = report.map_err(|cause| plain(&cause))?;
        for place in report.places() {
            place.root = None;
            if let Some(below) = place.path.trim_start_matches('/').strip_prefix(prefix) {
                place.path = below.to_owned();
            }
        }
        let reasons = report.remarks.iter_mut().map(|remark| &mut remark.reason);
        let failures = report.runs.iter_mut().filter_map(|run| run.failure.as_mut());
        let messages = report.alerts.iter_mut().map(|alert| &mut alert.message);
        reasons.chain(failures).chain(messages).for_each(|text| *text = plain(text));
        for (path, why) in &self.missing {
            super::skip(&mut report, path, scanner, why);
        }
        Ok(report)
    }
}

fn copy(mut source: fs::File, destination: &Path) -> io::Result<()> {
    fs::create_dir_all(destination.parent().unwrap_or(destination))?;
    let mut copy = fs::File::create(destination)?;
    io::copy(&mut source, &mut copy)?;
    // Semgrep takes a file with no extension for a script only if it is executable.
    let mut permissions = source.metadata()?.permissions();
    permissions.set_readonly(true);
    if cfg!(unix) { copy.set_permissions(permissions) } else { Ok(()) }
}
