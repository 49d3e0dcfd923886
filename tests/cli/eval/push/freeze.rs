use serde_json::{Value, json};

use super::{FIXED, FLAWED, History, SCRIPTED, assert_has, frozen, label, project, shop};

#[test]
fn a_positive_is_its_fix_played_backwards() {
    let project = shop();
    project.try_push("freeze").assert_refused(&["--imported is not given"]);
    project.push("freeze --imported");
    let (changes, case) = (project.changes(), project.cases().remove(0));
    let of_kind = |kind: &str| Vec::from_iter(changes.iter().filter(|it| it["kind"] == kind));
    let (backwards, forwards) = (of_kind("vulnerability")[0], of_kind("fix")[0]);
    assert_eq!([&backwards["base"], &backwards["head"]], [&case["commit"], &case["parent"]]);
    assert_eq!([&forwards["head"], &forwards["base"]], [&case["commit"], &case["parent"]]);
    let lines = [backwards, forwards].map(|it| it["label"]["targets"][0]["function_lines"].clone());
    assert_eq!(lines, [json!([5, 7]), json!([5, 8])]);
    assert_eq!(backwards["files"], json!([{ "path": "app.py", "head_lines": [[6, 6]] }]));
    assert_eq!(of_kind("ordinary").len(), 20);
    let freeze = project.json("push/freeze.json");
    assert_eq!(freeze["label_check_counts"], json!({ "imported_without_spot_check": 1 }));
    assert_eq!(freeze["guard_result"], "not_run");
}

#[test]
fn a_freeze_is_repeatable_final_and_checked() {
    let project = frozen(3);
    let bytes = || ["pool", "freeze"].map(|name| project.read(&format!("push/{name}.json")));
    let before = bytes();
    project.push("freeze --imported --ratio 3");
    project
        .try_push("freeze --imported --ratio 3 --seed 1")
        .assert_refused(&["a different pool is frozen"]);
    assert_eq!(bytes(), before);

    project.write("push/pool.json", project.json("push/pool.json").to_string());
    project.push(&format!("replay --arm t {SCRIPTED}"));
    project.write("push/pool.json", before[0].replace("\"injection\"", "\"path\""));
    for line in [&format!("replay --arm t {SCRIPTED}"), "score"] {
        project.try_push(line).assert_refused(&["changed since it was frozen"]);
    }
    project.write(
        "push/freeze.json",
        before[1].replace("\"schema_version\": 1", "\"schema_version\": 2"),
    );
    project.try_push("score").assert_refused(&["schema_version is 2"]);
}

#[test]
fn the_guard_drops_used_repositories_under_any_spelling() {
    let project = project();
    let labels = ["acme/shop", "acme/store"]
        .map(|name| label(name, &project.hosting(name, &History::of_shop(40))));
    let project = project
        .listing(&labels)
        .with("used.txt", "# Ours\r\nacme/market git@github.com:Acme/Store.git\r\n");
    assert_eq!(
        project.push("guard --used used.txt").stdout,
        "held out: acme/shop\ndropped: acme/store\n"
    );
    project.try_push("freeze --imported --used labels.jsonl").assert_refused(&["none is held out"]);
    project.try_push("guard --used scanner.sh --used gitconfig --used missing").assert_status(2);
    project.push("freeze --imported --ratio 1 --used used.txt");
    let freeze = project.json("push/freeze.json");
    assert_eq!(
        json!([freeze["guard_result"], freeze["dropped_count"], freeze["positives"]]),
        json!(["held_out", 1, 1])
    );
}

#[test]
fn a_case_that_breaks_a_rule_is_frozen_only_by_name_and_is_reported() {
    let project = project();
    let mut merged = History::default();
    merged.commit("Start", &[("app.py", FLAWED)]);
    merged.commit("Quote", &[("app.py", FIXED)]);
    merged.commit_as("T", "Merge", "from :1\nmerge :2\n", &[("app.py", FIXED)]);
    let ids = project.hosting("acme/small", &merged);
    let mut small = label("acme/small", &ids);
    small["fixed"] = ids[3].as_str().into();
    small["sites"][0] = json!({ "file": "app.py", "start_line": 1, "end_line": 2 });
    let large = label("acme/shop", &project.hosting("acme/shop", &History::of_shop(40)));
    let project = project.listing(&[small, large]);

    project.write("strict/catalog.jsonl", project.read("push/catalog.jsonl"));
    project
        .try_push("freeze --imported --dir strict")
        .assert_refused(&["run `eval push negatives`"]);
    project.push("negatives --dir strict");
    assert_has(
        &project.push("freeze --imported --ratio 2 --dir strict").stderr,
        &["FLAW-acme-small is left out", "--allow merge-fix"],
    );

    let run = project.push("freeze --imported --ratio 2 --allow merge-fix,top-level,short-history");
    assert_has(&run.stdout, &["2 positives and 4 ordinary", "Allowed merge-fix, for 1 positive"]);
    let freeze: Value = project.json("push/freeze.json");
    assert_eq!(freeze["departures"], json!({ "merge-fix": 1, "top-level": 1, "short-history": 1 }));
    assert_eq!(freeze["ordinary_from_other_repositories"], 2);
}
