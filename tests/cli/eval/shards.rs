mod slurm;

use std::fs;

use super::runner::{CLEAN, SCRIPTED, calls, scripted};
use super::{assert_has, sarif};
use crate::support::{Project, Run};

fn five_tasks() -> Project {
    scripted(&["a", "b", "c", "d", "e"].map(|name| (name, CLEAN)))
}

impl Project {
    /// Runs a shard, with any further options.
    #[track_caller]
    fn shard(&self, options: &str) {
        self.eval(&format!("{SCRIPTED} --shard {options}"));
    }

    #[track_caller]
    fn refuses_to_merge(&self, directories: &str, parts: &[&str]) {
        self.try_eval(&format!("merge --tool t {directories}")).assert_refused(parts);
    }
}

#[test]
fn shards_of_one_directory_scan_each_tree_once() {
    let project = five_tasks();
    project.refuses_to_merge("", &["results", "no such directory"]);
    project.shard("2/3");
    assert_eq!(calls(&project), 2);
    project.refuses_to_merge("", &["missing: 1/3, 3/3"]);
    ["3/3", "1/3", "2/3"].iter().for_each(|shard| project.shard(shard));
    assert_has(&project.eval("merge --tool t").stderr, &["3 shards", "5 items"]);
    assert_eq!((calls(&project), project.score()["scored"].as_u64()), (5, Some(5)));
}

#[test]
fn a_shard_without_work_still_counts() {
    let project = scripted(&[("a", CLEAN)]);
    project.shard("1/2");
    project.refuses_to_merge("", &["missing: 2/2"]);
    project.shard("2/2");
    project.eval("merge --tool t");
}

#[test]
fn separate_directories_are_gathered_only_when_whole() {
    let project = five_tasks();
    project.shard("1/2 --results one");
    project.shard("1/2 --results again");
    project.shard("2/2 --results two");
    project.refuses_to_merge("one again", &["missing: 2/2", "repeated: 1/2", "again/shards/t"]);
    project.refuses_to_merge("one two one", &["repeated: 1/2"]);
    assert!(!project.path("results").exists());
    for _ in 0..2 {
        project.eval("merge --tool t one two");
    }
    let card = project.score();
    assert_eq!((card["scored"].as_u64(), card["scans"].as_u64()), (Some(5), Some(5)));

    fs::remove_file(project.path("two/raw/t/own__b.sarif")).unwrap();
    project.refuses_to_merge("one two", &["lost or changed", "own__b.sarif of 2/2"]);
}

#[test]
fn shards_of_different_campaigns_are_refused() {
    let project = five_tasks();
    project.shard("1/2");
    project.shard("2/2 --limit 4");
    project.refuses_to_merge("", &["the list of work of 2/2 is not that of 1/2"]);
    project.shard("2/2 --timeout 9");
    project.refuses_to_merge("", &["the time limit of 2/2"]);

    let script = project.read("scanner.sh");
    project.write("scanner.sh", format!("{script} # edited"));
    project.shard("2/2");
    project.refuses_to_merge("", &["the scanner of 2/2"]);
    // As on a machine that installed the same file later.
    project.write("scanner.sh", script);
    project.shard("2/2");
    project.eval("merge --tool t");

    project.shard("3/3");
    project.refuses_to_merge("", &["counts differ", "3-of-3.json"]);
}

#[test]
fn a_killed_shard_is_unfinished_even_after_an_earlier_success() {
    let project = scripted(&[("a", &format!("[ -e fatal ] && kill -KILL $PPID; {CLEAN}"))]);
    project.shard("1/1");
    project.write("fatal", "");
    let killed = project.eval_command(&format!("{SCRIPTED} --shard 1/1 --force")).output();
    assert!(!killed.unwrap().status.success());
    project.refuses_to_merge("", &["unfinished: 1/1"]);
}

#[test]
fn a_failed_scan_is_repeated_by_the_merge_and_displaces_an_older_result() {
    let project = scripted(&[("a", "exit 9")]).with("results/raw/t/own__a.sarif", sarif(&[]));
    project.try_eval(&format!("{SCRIPTED} --shard 1/1 --results one")).assert_status(1);
    let merge = project.try_eval("merge --tool t one");
    merge.assert_status(1);
    assert_has(&merge.stderr, &["own__a", "9"]);
    assert_eq!(project.score()["scored"], 0);
    assert!(project.path("results/raw/t/own__a.sarif.previous").exists());
}

#[test]
fn a_record_that_is_newer_or_names_a_file_elsewhere_is_refused() {
    let project = five_tasks();
    project.shard("1/1 --results one");
    let path = "one/shards/t/1-of-1.json";
    let record = project.read(path);
    project.write(path, record.replace("\"schema_version\": 1", "\"schema_version\": 2"));
    project.refuses_to_merge("one", &["schema_version is 2"]);
    project.write(path, record.replace("raw/t/own__a.sarif", "../clean.sarif"));
    project.refuses_to_merge("one", &["outside the results"]);
}

#[test]
fn the_scheduler_names_the_shard_unless_the_option_does() {
    let project = five_tasks();
    let pod = [("JOB_COMPLETION_INDEX", "1"), ("SLUICE_SHARD_COUNT", "2")];
    let run = |options: &str, variables: &[(&str, &str)]| {
        Run::of(project.eval_command(&format!("{SCRIPTED} {options}")).envs(variables.to_vec()))
    };
    run("", &pod[..1]).assert_refused(&["SLUICE_SHARD_COUNT"]);
    run("--shard 0/2", &[]).assert_refused(&["from 1/N to N/N"]);
    assert_has(&run("", &pod).stderr, &["2/2, from the scheduler", "2 done"]);
    assert_has(&run("--shard 1/2", &pod).stderr, &["3 done"]);
    project.eval("merge --tool t");
}
