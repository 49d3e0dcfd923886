use std::fs;

use serde_json::{Value, json};

use super::{
    FIXED, FLAWED, History, SCRIPTED, assert_has, frozen, headline, label, project, share,
};
use crate::eval::finding;
use crate::support::Run;

#[test]
fn a_scanner_sees_two_trees_and_no_history_whatever_it_did_before() {
    let project = project();
    let mut history = History::default();
    history.commit(
        "Start",
        &[("app.py", FLAWED), ("old/name", "a file"), ("\"a \\\"b\\\" é.py\"", "b = 1\n")],
    );
    history.commit(
        "Fix the secret flaw",
        &[("app.py", FIXED), ("old/name", ""), ("old", "now a file")],
    );
    history.commit("Count", &[("count.py", "count = 1\n")]);
    let ids = project.hosting("acme/shop", &history);
    let project = project.listing(&[label("acme/shop", &ids)]);
    project.push("freeze --imported --allow short-history");
    project.answering(&[], &[]);
    let script = "
        { git log --format='%s %ct' $2; git status --short; git diff --name-only $2; cat $3
          git cat-file --batch-all-objects --batch-check; ls -A $4 $5; grep '^[-+] ' $6; } >>$1/seen
        git status --short >>$1/dirty
        echo litter >litter; echo edited >>app.py; cat $1/sound.sarif";
    project.write("look.sh", script);
    let here = project.path("").display().to_string();
    project.push(&format!("replay --arm t --command 'sh {here}/look.sh {here} {{range}} {{changed_files}} {{base}} {{changed_tree}} {{diff}}'"));
    let seen = project.read("seen");
    assert_has(
        &seen,
        &[
            "push 946684800\napp.py\nold\nold/name\napp.py\nold\nold/name\n",
            "-    host = shlex",
            "count.py",
            "é.py",
        ],
    );
    assert!(
        ids[1..].iter().all(|id| !seen.contains(id))
            && !seen.contains("secret")
            && !seen.contains("litter")
    );
    assert_eq!(project.read("dirty"), "");
}

#[test]
fn a_replay_goes_on_where_it_stopped() {
    let project = frozen(3);
    let line = format!("replay --arm t {SCRIPTED}");
    project.push(&line);
    assert_has(&project.push(&line).stderr, &["0 done, 5 already there"]);
    fs::remove_file(project.path(project.record_path("t", "fix"))).unwrap();
    project.write(project.record_path("t", "ordinary"), "{\"schema_ver");
    project.try_push("score").assert_refused(&["2 of the 5 records", "over 5%"]);
    assert_has(&project.push(&line).stderr, &["2 done, 3 already there"]);
    assert_has(&project.push(&format!("{line} --deadline 99")).stderr, &["5 done"]);
    assert_eq!(project.scans(), 12);
}

#[test]
fn a_kill_leaves_the_finished_records_whole() {
    let project = frozen(3).with(
        "dying.sh",
        "[ $(cat calls | wc -l) = 2 ] && mv doom done && kill -9 $PPID; . ./scanner.sh",
    );
    project.write("doom", "");
    let line = "push replay --arm t --command 'sh dying.sh {source}'";
    let killed = project.eval_command(line).env("TMPDIR", project.path("")).output().unwrap();
    assert_eq!(killed.status.code(), None);
    assert_has(&project.eval(line).stderr, &["3 done, 2 already there"]);
}

#[test]
fn a_record_that_cannot_be_written_is_a_failure_and_leaves_nothing() {
    let project = frozen(1).with("push/arms/t/records", "in the way");
    project.try_push(&format!("replay --arm t {SCRIPTED}")).assert_status(1);
    project.try_push("score").assert_refused(&["3 of the 3 records"]);
}

#[test]
fn no_evidence_of_a_scan_is_never_a_quiet_push() {
    let project = frozen(1);
    let log = |run: Value| json!({ "version": "2.1.0", "runs": [run] }).to_string();
    let tool = json!({ "driver": { "name": "probe" } });
    project.write(
        "idle.sarif",
        log(json!({ "tool": tool, "results": [], "properties": { "filesRead": 0 } })),
    );
    project.write("cut.sarif", log(json!({ "tool": tool, "results": [], "invocations": [{ "executionSuccessful": false }] })));
    let replay = |script: &str, options: &str| {
        project.write("do.sh", script);
        let run = project.try_push(&format!(
            "replay --arm t --no-forward --ordinary 0 --command 'sh do.sh {{source}}{options}"
        ));
        (run, project.json(&project.record_path("t", "vulnerability")))
    };
    for (script, options, cause) in [
        ("cat sound.sarif; exit 3", "'", "exit status: 3"),
        ("true", "'", "not valid JSON"),
        ("cat idle.sarif", "'", "read no file"),
        ("cat cut.sarif", " {deadline}'", "says that the scan failed"),
        ("sleep 60", "' --deadline 0.2", "timed out"),
        ("cat sound.sarif", "' --least-time 60", "cannot have done the work"),
    ] {
        let (run, record) = replay(script, options);
        run.assert_status(1);
        assert_has(&run.stderr, &[cause]);
        assert_eq!(record["state"], "instrument_failure", "{script}");
    }
    assert_eq!(
        replay("sleep $2; cat cut.sarif", " {deadline}' --deadline 0.1").1["state"],
        "quick_only"
    );
    assert_eq!(replay("cat sound.sarif", "' --languages go").1["state"], "unanalysable");
    assert_eq!(share(&project.figures("t")["recall"]), "0/1");

    fs::remove_dir_all(project.path("mirror/acme/shop")).unwrap();
    assert_eq!(replay("cat  sound.sarif", "'").1["instrument"]["head_verified"], false);
}

#[test]
fn a_record_stays_under_100_kb_and_keeps_its_catch() {
    let project = frozen(1);
    let mut flood: Vec<_> =
        (1..3000).map(|line| finding("CWE-79", "count.py", (line, line))).collect();
    flood.push(finding("CWE-78", "app.py", (7, 7)));
    assert_eq!(headline(&project.replayed("t", &flood, &[]))[0], "1/1");
    let path = project.record_path("t", "vulnerability");
    let record = project.json(&path);
    assert!(project.read(&path).len() < 100_000);
    assert_eq!(
        record["findings"].as_array().unwrap().len() as u64
            + record["findings_left_out"].as_u64().unwrap(),
        3000
    );
}

#[test]
fn shards_cover_the_pool_once_and_a_merge_notices_a_gap() {
    let project = frozen(26);
    for name in ["pool", "freeze"] {
        project.write(format!("other/{name}.json"), project.read(&format!("push/{name}.json")));
    }
    project.push(&format!("replay --arm t --shard 1/2 {SCRIPTED}"));
    project.try_push("merge --arm t").assert_refused(&["missing: 2/2"]);
    let mut second = project.eval_command(&format!("push replay --dir other --arm t {SCRIPTED}"));
    let array = [("ID", "1"), ("MIN", "0"), ("MAX", "1"), ("COUNT", "2"), ("STEP", "1")];
    Run::of(second.envs(array.map(|(name, value)| (format!("SLURM_ARRAY_TASK_{name}"), value))))
        .assert_status(0);
    project.try_push("merge --arm t push other other").assert_refused(&["repeated: 2/2"]);
    project.push("merge --arm t push other");
    assert_eq!(
        (project.scans(), share(&project.figures("t")["false_alarms"])),
        (28, "0/26".to_owned())
    );
}

#[test]
fn an_arm_needs_a_plain_name_and_the_code() {
    let project = frozen(1);
    for (options, cause) in [
        ("--arm mine", "give --command"),
        ("--arm ../t --command 'sh {source}'", "cannot name"),
        ("--arm t@2 --command 'sh {source}'", "numbers its runs"),
        ("--arm t --command true", "needs the code"),
        ("--arm t --command 'no-such-scanner {source}'", "cannot find"),
        ("--arm hunter", "no model to measure"),
    ] {
        project.try_push(&format!("replay {options}")).assert_refused(&[cause]);
    }
    project.try_push("score --arm t").assert_refused(&["unknown arm `t`"]);
}
