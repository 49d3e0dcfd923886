//! A whole scan with the project's own settings, its reports, exact fixes and contexts.
#![no_main]

use sluice_fuzz::{Files, Project, SCANNER, assert_reportable, default_config};
use sluice_scan::Config;
use sluice_triage::{DEFAULT_BUDGET, Index};

sluice_fuzz::target!(check);

fn check(files: &Files) {
    let project = Project::new(files);
    let target = project.target();
    let config = match files.text("sluice.toml") {
        Some(_) => Config::discover(&target),
        None => Ok(default_config()),
    };
    let Ok(config) = config else { return };
    let index = Index::build(&SCANNER, &target, &config).unwrap();
    let result = index.result();
    assert_reportable(result);
    SCANNER.run(|| sluice_fix::suggest(&result.findings, &target, &[]));
    for finding in result.findings.iter().take(2) {
        index.context_of(finding, DEFAULT_BUDGET).unwrap();
    }
}
