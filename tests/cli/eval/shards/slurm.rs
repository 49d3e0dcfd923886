//! The shipped job file, on a real Slurm of one node that each test starts and stops.

use std::process::Command;

use super::super::push::frozen;
use super::super::runner::{CLEAN, SCRIPTED, calls, scripted};
use crate::support::{Project, Run, assert_has, isolate};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

impl Project {
    /// Runs a script, in which `submit INDICES ARGUMENT...` runs the job file and waits for it.
    #[track_caller]
    pub(super) fn on_slurm(&self, script: &str) -> Run {
        let submit =
            r#"submit() { indices=$1; shift; sbatch --wait --array="$indices" "$JOB" "$@"; }"#;
        let mut command = Command::new(format!("{CHECKOUT}/.ci/with-slurm"));
        isolate(&mut command, &self.path("")).args(["timeout", "300", "sh", "-ec"]);
        command.arg(format!("{submit}\n{script}"));
        // Jobs inherit this, so their git too may use local repositories only.
        let usual = self.eval_command("");
        command.envs(usual.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.env("JOB", format!("{CHECKOUT}/integrations/slurm-array.sh"));
        let run = Run::of(command.env("SLUICE", env!("CARGO_BIN_EXE_sluice")));
        run.assert_status(0);
        run
    }
}

#[test]
#[ignore = "needs Slurm"]
fn an_array_runs_each_scan_once_and_a_lost_shard_can_be_submitted_again() {
    let project = scripted(&["a", "b", "c", "d", "e"].map(|name| (name, CLEAN)));
    let run = project.on_slurm(&format!(
        r#"submit 10-20:5 {SCRIPTED}
        rm results/shards/t/2-of-3.json
        "$SLUICE" eval merge --tool t || true
        (export SLUICE_SHARD_COUNT=3; submit 2 {SCRIPTED})
        submit 1,2,5 {SCRIPTED} || true
        cat sluice-eval-*.log"#
    ));
    assert_has(&run.stderr, &["missing: 2/3"]);
    assert_has(&run.stdout, &["3/3, from the scheduler", "2 already there", "not evenly spaced"]);
    project.eval("merge --tool t");
    assert_eq!((calls(&project), project.score()["scored"].as_u64()), (5, Some(5)));
}

#[test]
#[ignore = "needs Slurm"]
fn an_array_replays_pushes_with_the_figures_of_one_process() {
    let project = frozen(26);
    let run = project.on_slurm(
        r#"job=$(sbatch --parsable --array=0-1 "$JOB" push replay --arm split --preset hook)
        sbatch --wait --dependency="afterany:$job" --output=merge.log \
            --wrap '"$SLUICE" eval push merge --arm split'
        cat merge.log"#,
    );
    assert_has(&run.stdout, &["2 shards of one campaign, with 2 items"]);
    project.eval("push replay --arm whole --preset hook");
    let [split, whole] = ["split", "whole"].map(|arm| {
        project.eval(&format!("push score --arm {arm}"));
        let figures = &project.json("push/reports/push.json")["arms"][0];
        ["recall", "false_alarms", "states"].map(|name| figures[name].clone())
    });
    assert_eq!((&split, split[0]["count"].as_u64()), (&whole, Some(1)));
}
