use serde_json::json;

use super::corpora::{one_case, owasp, test_file, write_bounty, write_owasp};
use super::owasp::perfect;
use super::{assert_has, counts, figure, finding, sarif};
use crate::support::Project;

/// A copy of the example that ships with sluice.
pub fn example() -> Project {
    let project = Project::new();
    project.outside(&format!("cp -R '{}/examples/eval/.' .", env!("CARGO_MANIFEST_DIR")));
    project
}

#[test]
fn the_example_scores_offline_as_its_readme_says() {
    let project = example();
    ["match", "exploit", "score"]
        .iter()
        .for_each(|step| drop(project.eval(&format!("{step} --tool example"))));
    let card = &project.json("reports/scorecard.json")["tools"][0]["benchmarks"][0];
    assert_eq!(
        (counts(card), &card["counts"]["tn"], &card["scored"]),
        ([2, 1, 1], &json!(1), &json!(5))
    );
    project.eval("run --tool sluice");
    project.eval("match --tool sluice");
    assert_has(
        &project.eval("compare example sluice").stdout,
        &["toy/uptime: now found", "toy/orders: false alarm gone"],
    );
}

#[test]
fn all_goes_from_a_corpus_to_a_scorecard_in_any_directories() {
    let project = Project::new().with("r/raw/t/owasp.sarif", sarif(&perfect()));
    write_owasp(&project, "c/BenchmarkJava");
    project.eval("all --tool t -b owasp --corpus c --tasks k --imported i --results r --reports p --codebases b");
    assert_eq!(project.json("b/MANIFEST.json")["summary"]["ok"], 4);
    assert_eq!(
        project.json("p/scorecard.json")["tools"][0]["benchmarks"][0]["validation"]["findings"],
        2
    );
}

#[test]
fn w23_imports_are_kept_parsed_and_shown_under_their_own_label() {
    let project =
        owasp().with("runner.jsonl", "{\"detect_success_rate\": 0.125, \"model\": \"m\"}\n");
    write_bounty(&project, 0, "v1", "$1,500");
    project.write(
        "baselines/snyk_result.csv",
        "one,CWE-022,src/A.java,12,\"Bad, path\"\r\ntwo,CWE-079,none\r\n",
    );
    project.write("baselines/spotbugs_result.csv", "one,CWE-022,PT,Bad path\n");
    for _twice in 0..2 {
        project.eval("import -b bountytasks runner.jsonl --source their-lab");
        project.eval("import -b cwebench baselines");
    }
    let project = project.built();
    assert_has(
        &project.read("tasks/bountytasks.jsonl"),
        &["\"disclosure_bounty_usd\":1500.0,\"patch_bounty_usd\":15.0"],
    );
    let imported = project.read("imported/cwebench.jsonl");
    assert_has(
        &imported,
        &[r#""file":"src/A.java","line":12,"message":"Bad, path""#, r#""kind":"PT""#],
    );
    assert_eq!(imported.lines().count(), 3);
    project.report("owasp", &perfect());
    assert_eq!(counts(&project.score()), [2, 0, 0]);
    let scorecard = project.scorecard();
    let row = scorecard.lines().find(|line| line.contains("detect_success_rate")).unwrap();
    assert_has(row, &["source: their-lab", "0.1250", "not comparable"]);
}

#[test]
fn w24_typos_are_errors_labels_are_true_and_rows_come_from_the_data() {
    let project = owasp();
    let own = json!({ "task_id": "sixth/a", "benchmark": "sixth", "ground_truth": { "vulnerable_files": ["a"] } });
    project.write("tasks/sixth.jsonl", own.to_string());
    project.report("owasp", &perfect());
    project.score();
    for line in ["score --tool typo", "match --tool typo", "exploit --tool typo", "compare t typo"]
    {
        project.try_eval(line).assert_refused(&["unknown tool `typo`", "known: t"]);
    }
    for step in
        ["build", "download", "fetch", "package", "prepare", "score", "match --tool t", "import x"]
    {
        project
            .try_eval(&format!("{step} -b typo"))
            .assert_refused(&["unknown benchmark `typo`", "sixth"]);
    }
    let scorecard = project.scorecard();
    let label = format!(
        "unit: system | tool: t | scanner: probe 7 | harness: sluice {}",
        env!("CARGO_PKG_VERSION")
    );
    assert_has(&scorecard, &[&label]);
    let row = scorecard.lines().find(|line| line.starts_with("| sixth")).unwrap();
    assert_eq!(row.replace(' ', ""), format!("|sixth|0|1|{}", "n/a|".repeat(8)));
}

#[test]
fn combined_rows_are_not_comparable_until_signed_off_for_these_labels() {
    let project = owasp().with("imported/owasp.jsonl", r#"{"source": "lab", "recall": 0.5}"#);
    project.write("tasks/own.jsonl", r#"{"task_id": "own/a", "benchmark": "own", "ground_truth": {"cwe": "CWE-22", "vulnerable_files": ["a"]}}"#);
    project.report("owasp", &perfect());
    project.report("own__a", &[]);
    project.score();
    assert_has(
        &project.scorecard(),
        &["Combined (not comparable)", "CWE-022 (not comparable)", "| CWE-089  "],
    );

    let cards = project.json("reports/scorecard.json")["tools"][0]["benchmarks"].take();
    let digest = |index: usize| &cards[index]["provenance"]["labels_sha256"];
    let sign = |name: &str, own| {
        let report = json!({
            "schema_version": 1, "signed_off_by": name, "date": "2027-01-01", "statement": "Same unit.",
            "benchmarks": { "owasp": digest(0), "own": own }, "imported": { "owasp": ["lab"] },
        });
        project.write("reports/equivalence.json", report.to_string());
        project.try_eval("score")
    };
    sign("", digest(1)).assert_refused(&["not signed off"]);
    sign("A. Person", digest(0)).assert_refused(&["other labels of own"]);
    sign("A. Person", digest(1)).assert_status(0);
    assert_has(&project.scorecard(), &["Combined (signed off)", "| signed off |", "A. Person"]);
}

#[test]
fn compare_lists_gains_and_losses_and_can_fail_on_a_regression() {
    let project = owasp();
    project.report("owasp", &perfect()[..1]);
    project.score();
    project.eval("score --name before");
    project.eval("compare reports/before.json t --fail-on-regression");

    project.report("owasp", &[perfect().remove(1), finding("CWE-22", &test_file(2), (1, 1))]);
    project.score();
    let changes = ["00001: now missed", "00002: new false alarm", "00003: now found"];
    assert_has(&project.eval("compare reports/before.json t").stdout, &changes);
    project
        .try_eval("compare reports/before.json t --fail-on-regression --tolerance 1")
        .assert_status(1);
    project.eval("compare reports/before.json t --fail-on-regression --tolerance 2");

    project.write("results/raw/t/owasp.sarif", "");
    assert_eq!(figure(&project.score()["recall"]), "n/a");
    let run = project.try_eval("compare reports/before.json t --fail-on-regression");
    run.assert_status(1);
    assert_has(&run.stdout, &["no longer scored: failed", "not comparable"]);
}

fn with_markup_in_names() -> Project {
    let project = one_case().built();
    let log = sarif(&[finding("CWE-918", "tools/a.py", (12, 12))]);
    project.write("results/raw/t/sastbench__V.sarif", log.replace("probe", "<b>[x](y)|\\n#"));
    project.score();
    project
}

#[test]
fn a_scanners_text_stays_text() {
    let project = with_markup_in_names();
    assert_has(&project.scorecard(), &[r"\<b\>\[x\](y)\|\\u{a}#"]);
    let page = project.read("reports/scorecard.html");
    assert!(page.contains("&lt;b&gt;") && !page.contains("<b>"));
}

#[test]
#[ignore = "needs Chromium"]
fn the_page_draws_in_a_browser_from_its_one_file() {
    let project = with_markup_in_names();
    let page = project.read("reports/scorecard.html");
    assert!(!["src=", "href=", "url(", "<script"].iter().any(|reference| page.contains(reference)));
    let measure = "page.defaultView.frameElement.width = 400;
        return [page.querySelector('circle').getBoundingClientRect().width > 4,
            page.querySelectorAll('b').length, page.documentElement.scrollWidth <= 400];";
    assert_eq!(
        crate::html::in_browser(&page, "allow-same-origin", measure),
        json!([true, 0, true])
    );
}
