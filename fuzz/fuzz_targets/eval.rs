//! Benchmarks' labels, tasks, results, proofs and blind fixtures. Nothing is downloaded or run.
#![no_main]

use sluice_eval::blind::{ExportOptions, Keys, Keywords, Run, Suite, predict};
use sluice_eval::validate::check_poc;
use sluice_eval::{Harness, ImportLabels, Layout, Result, ScoreOptions};
use sluice_fuzz::{Files, Project};

const TOOL: &str = "example";

sluice_fuzz::target!(check);

fn check(files: &Files) {
    let project = Project::new(files);
    _ = score(&project, files);
    _ = score_blind(&project);
    check_poc(&project.path("proof.json"));
}

fn score(project: &Project, files: &Files) -> Result<()> {
    let harness = Harness::new(Layout::under(project.root()));
    harness.build()?;
    // Any other task may name a tree that is not the input's.
    if harness.tasks()?.iter().all(|task| ["owasp", "xast"].contains(&&*task.benchmark))
        && files.below("tasks").texts().next().is_none()
    {
        harness.package(None)?;
    }
    for (name, _) in files.below("others").texts() {
        harness.import("cwebench", &project.path("others").join(name), &ImportLabels::default())?;
    }
    harness.match_results(TOOL, &[], None)?;
    let scorecard = harness.score(&[TOOL.into()], &ScoreOptions::default())?;
    harness.write_report("scorecard", &scorecard).map(drop)
}

fn score_blind(project: &Project) -> Result<()> {
    let (suite, keys) = (Suite::load(&project.path("blind"))?, Keys::at(project.path("keys")));
    let (packet, _) =
        keys.export(&suite, &ExportOptions::default(), &project.path("packet.json"))?;
    let predictions = project.path("predictions.json");
    predict(&packet, &Keywords, &Run::default(), Some(std::num::NonZeroUsize::MIN), &predictions)?;
    keys.score(&predictions, Some(&suite)).map(drop)
}
