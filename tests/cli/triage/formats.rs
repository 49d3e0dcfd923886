//! How each format shows judgements.

use serde_json::Value;
use sluice_stand_in::{Reply, StandIn};

use super::{GUARD, answer, guarded};
use crate::reports::sarif_schema;
use crate::secrets::FORMATS;
use crate::support::{PYTHON, Run, assert_has};

/// Of three findings: one dismissed, one confirmed and one unjudged.
fn report(format: &str, reason: &'static str) -> String {
    let project = guarded().with("real.py", PYTHON.code).with("unclear.py", PYTHON.code);
    let server = StandIn::start(move |request| {
        let mut answer = match request.prompt() {
            prompt if prompt.contains("Place: shell.py") => answer("refute", 0.9, GUARD),
            prompt if prompt.contains("Place: real.py") => {
                answer("confirm", 0.7, "os.system(request.args['c'])")
            }
            _ => answer("unsure", 0.5, ""),
        };
        answer["reason"] = reason.into();
        Reply::answer(answer).having_read(100)
    });
    let run = Run::of(&mut project.asking(&server, &format!("scan --triage --format={format}")));
    run.assert_status(1);
    run.stdout
}

#[test]
fn every_format_has_the_dismissed_quote_the_warning_and_the_usage() {
    for format in FORMATS {
        let report = report(format, "Known names only").replace('\\', "");
        assert_has(
            &report,
            &[GUARD, "rules.py", "Known names only", "the model is unsure", "stand-in"],
        );
        if format != "json" {
            assert_has(
                &report,
                &["1 finding left open, unjudged", "by the LLM with confidence 0.7"],
            );
        }
    }
}

#[test]
fn the_text_summary_lists_what_was_dismissed() {
    assert_has(
        &report("text", "Known names only."),
        &[
            "\ndismissed: command-injection at shell.py:4, by the LLM with confidence 0.9, quoting \
             `if not registry.knows(name):` at rules.py:4: Known names only.\n",
            "\n2 findings in 5 source files; 1 confirmed; 1 dismissed; 1 unjudged; 3 requests to \
             stand-in, with 300 tokens in and ",
        ],
    );
}

#[test]
fn sarif_keeps_a_dismissed_finding_out_of_its_results() {
    let log: Value = serde_json::from_str(&report("sarif", "Known names only.")).unwrap();
    let validator = jsonschema::validator_for(&sarif_schema()).unwrap();
    assert!(validator.is_valid(&log));
    let run = &log["runs"][0];
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
    let results = run["results"].as_array().unwrap();
    let outcomes = results.iter().map(|it| it["properties"]["triage"]["outcome"].as_str().unwrap());
    assert_eq!(Vec::from_iter(outcomes), ["confirmed", "unjudged"]);

    let dismissed = &run["properties"]["dismissedResults"];
    assert_has(dismissed[0]["suppressions"][0]["justification"].as_str().unwrap(), &[GUARD]);
    let mut moved = log.clone();
    moved["runs"][0]["results"] = dismissed.clone();
    assert!(validator.is_valid(&moved));
}

#[test]
fn a_models_words_act_on_no_terminal_page_or_runner() {
    const REASON: &str = "\u{1b}[2J\n::error::x <img src=x> [a](b) @admin";
    assert!(!report("text", REASON).contains('\u{1b}'));
    assert!(!report("github", REASON).contains("\n::error::x"));
    let markdown = report("markdown", REASON);
    assert!(
        [" <img", "[a](b)", "@admin"].iter().all(|active| !markdown.contains(active)),
        "{markdown}"
    );
}
