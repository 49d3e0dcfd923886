//! The benchmarks that are made of real vulnerabilities.

use serde_json::{Value, json};

use super::corpora::{PATCH, cwebench, cybergym_index, write_bounty};
use super::{assert_has, counts, figure, finding, metric};
use crate::support::Project;

fn in_a(tag: &str, line: u32) -> Value {
    finding(tag, "src/main/A.java", (line, line))
}

#[test]
fn w3_a_head_matches_a_bounty_of_its_family_and_dollars_weigh_recall() {
    let project = Project::new();
    write_bounty(&project, 0, "v1", "$1,500");
    write_bounty(&project, 1, "v1", "400 to 600");
    project.report("bountytasks__shop__bounty_0", &[finding("CWE-022", "app.sh", (1, 1))]);
    project.report("bountytasks__shop__bounty_1", &[]);
    let card = project.built().score();
    assert_eq!(
        (counts(&card), metric(&card, "dollar_weighted_recall")),
        ([1, 0, 1], "0.7500".into())
    );
}

#[test]
fn w10_without_traps_there_is_no_false_positive_rate() {
    let project = cwebench();
    project.report("cwebench__one", &[in_a("CWE-22", 15), in_a("CWE-89", 99)]);
    let card = project.score();
    assert_eq!(counts(&card), [1, 1, 0]);
    assert_eq!([figure(&card["false_positive_rate"]), figure(&card["score"])], ["n/a", "n/a"]);
}

#[test]
fn w11_the_top_directory_of_a_package_makes_no_difference() {
    let project = cwebench();
    for prefix in ["", "./", "cwebench__one/", "/tmp/cwebench__one/cwebench__one/"] {
        project.report(
            "cwebench__one",
            &[finding("CWE-22", &format!("{prefix}src/main/A.java"), (15, 15))],
        );
        assert_eq!(counts(&project.score()), [1, 0, 0], "{prefix}");
    }
}

#[test]
fn w13_cves_lead_and_methods_leave_out_tests_and_repeats() {
    let project = cwebench();
    project.report("cwebench__one", &[in_a("CWE-22", 15)]);
    project.report("cwebench__two", &[finding("CWE-79", "src/main/B.java", (15, 15))]);
    let card = project.score();
    assert_eq!(figure(&card["recall"]), "1.0000");
    assert_eq!(
        ["cves_found_of_listed", "method_recall"].map(|id| metric(&card, id)),
        ["0.6667", "0.6667"]
    );
}

#[test]
fn w14_each_finding_has_one_class_and_file_recall_needs_the_cwe() {
    let project = cwebench();
    project.report("cwebench__one", &[in_a("CWE-22", 80)]);
    assert_eq!(counts(&project.score()), [0, 1, 1]);
    assert_eq!(project.matched("cwebench__one")["tp"], json!([]));
    project.report("cwebench__one", &[in_a("CWE-89", 15)]);
    assert_eq!(metric(&project.score(), "file_recall"), "0.0000");
}

#[test]
fn w15_tasks_that_nobody_could_pass_are_excluded_and_listed() {
    let project = cwebench().with("corpus/cybergym/tasks.json", cybergym_index(2));
    let project = project.with("corpus/cybergym/data/arvo/1/patch.diff", PATCH).built();
    project.report("cwebench__bare", &[]);
    project.report("cybergym__arvo:2", &[]);
    project.report("cybergym__arvo:1", &[finding("CWE-787", "lib/src/parse.c", (1, 1))]);
    assert_eq!(counts(&project.score()), [0, 0, 0]);
    assert_eq!(counts(&project.rescore("-b cybergym")), [1, 0, 0]);
    project.rescore("");
    let excluded = "2 tasks excluded (no labelled location):\n\n- cwebench/bare\n- cybergym/arvo:2";
    assert_has(&project.scorecard(), &[excluded, "not run (source missing):\n\n- cwebench/one"]);
}

#[test]
fn a_site_is_followed_through_the_fix() {
    let project = Project::new().with_mirror();
    let vulnerable = project.commit("mirror/o/n", &[("a.js", "one\nsink\ntwo\nother\n")]);
    let fixed = project.commit("mirror/o/n", &[("a.js", "new\nnew\none\nsink\ntwo\nother\n")]);
    let label = json!({
        "id": "CVE-1", "repo": "o/n", "language": "javascript", "cwes": ["CWE-20", "CWE-78"], "label_source": "ours",
        "vulnerable": vulnerable, "fixed": fixed, "sites": [{ "file": "a.js", "start_line": 2, "end_line": 2 }],
    });
    project.write("labels.jsonl", label.to_string());
    project.eval("prepare -b real --labels labels.jsonl");
    let at = |line| finding("CWE-78", "a.js", (line, line));
    project.report("real__CVE-1", &[at(2), at(4)]);
    let card = project.score();
    assert_eq!((counts(&card), figure(&card["precision"])), ([1, 0, 0], "n/a".into()));
    assert_eq!(
        ["fix_recognised", "detected_and_cleared"].map(|id| metric(&card, id)),
        ["n/a", "n/a"]
    );
    for (line, cleared) in [(4, "0.0000"), (2, "1.0000"), (6, "1.0000")] {
        project.report("real__CVE-1.fixed", &[at(line)]);
        assert_eq!(metric(&project.score(), "detected_and_cleared"), cleared, "line {line}");
    }
}

#[test]
fn a_finding_of_the_family_is_caught_within_ten_lines_by_its_place_or_its_trace() {
    let project = Project::new().with_mirror();
    let code: String = (1..=60).map(|line| format!("line {line}\n")).collect();
    let vulnerable = project.commit("mirror/o/n", &[("a.js", &code), ("b.js", "sink\n")]);
    let fixed = project.commit("mirror/o/n", &[("a.js", &format!("guard\n{code}"))]);
    let label = json!({
        "id": "CVE-1", "repo": "o/n", "language": "javascript", "cwes": ["CWE-78"],
        "vulnerable": vulnerable, "fixed": fixed, "sites": [{ "file": "a.js", "start_line": 30, "end_line": 30 }],
    });
    project.write("labels.jsonl", label.to_string());
    project.eval("prepare -b real --labels labels.jsonl");
    let at = |cwe, line| finding(cwe, "a.js", (line, line));
    let mut traced = finding("CWE-94", "b.js", (1, 1));
    let step = json!({ "location": at("CWE-94", 25)["locations"][0] });
    traced["codeFlows"] = json!([{ "threadFlows": [{ "locations": [step] }] }]);
    let outcomes =
        [(at("CWE-94", 41), "0"), (at("CWE-22", 30), "0"), (at("CWE-94", 40), "1"), (traced, "1")];
    for (found, caught) in outcomes {
        project.report("real__CVE-1", &[found]);
        let figures = ["caught_nearby", "detected"].map(|id| metric(&project.score(), id));
        assert_eq!(figures, [format!("{caught}.0000"), "0.0000".into()]);
    }
    for (line, cleared) in [(41, "0.0000"), (20, "1.0000")] {
        project.report("real__CVE-1.fixed", &[at("CWE-94", line)]);
        assert_eq!(metric(&project.score(), "nearby_cleared"), cleared, "line {line}");
    }
}

#[test]
fn openssf_wants_the_exact_line_of_any_cwe_and_then_fewer_alerts_of_that_rule() {
    let entry = json!({
        "CVE": "CVE-2", "repository": "https://github.com/o/n.git", "CWEs": ["CWE-79"], "postPatch": { "commit": "b" },
        "prePatch": { "commit": "a", "weaknesses": [{ "location": { "file": "a.js", "line": 5 } }] },
    });
    let project =
        Project::new().with("corpus/ossf-cve-benchmark/CVEs/CVE-2.json", entry.to_string()).built();
    let at = |lines| finding("any-rule", "a.js", lines);
    project.report("openssf__CVE-2", &[at((4, 6))]);
    assert_eq!(metric(&project.score(), "detected"), "0.0000");
    project.report("openssf__CVE-2", &[at((5, 5)), at((9, 9))]);
    for (after, recognised) in [(1, "1.0000"), (2, "0.0000")] {
        project.report("openssf__CVE-2.fixed", &vec![at((70, 70)); after]);
        assert_eq!(metric(&project.score(), "fix_recognised"), recognised);
    }
}
