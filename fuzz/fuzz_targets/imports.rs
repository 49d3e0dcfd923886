//! What is laid over a scan: other scanners' `reports/`, `baseline.json` and people's verdicts.
#![no_main]

use sluice_fuzz::{Files, Project, assert_reportable, default_config};
use sluice_report::Baseline;
use sluice_scan::Survey;
use sluice_triage::Verdicts;

sluice_fuzz::target!(check);

fn check(files: &Files) {
    let (project, config) = (Project::new(files), default_config());
    let (target, mut scan) = (project.target(), project.scan(&config));
    let import = |(name, _)| sluice_outside::import(&project.path("reports").join(name));
    let reports = files.below("reports").texts().map(import).collect();
    sluice_outside::combine(&mut scan, &Survey::new(&target, &config).unwrap(), &config, reports);
    assert_reportable(&scan.result);

    if let Some(Ok(baseline)) = files.text("baseline.json").as_deref().map(Baseline::parse) {
        baseline.apply(&mut scan.result);
    }
    if let Ok(verdicts) = Verdicts::read(&target) {
        verdicts.apply(&mut scan.result, &target, |text| scan.mask.in_place(text));
        assert_reportable(&scan.result);
    }
    Baseline::of(&scan.result).apply(&mut scan.result);
    assert!(scan.result.findings.is_empty());
}
