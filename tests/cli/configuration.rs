//! `sluice.toml`: settings, and a project's own models and rules.

use crate::support::Project;

const USES_ACME: &str = "import acme\nacme.run(acme.read())\nacme.run(acme.quote(acme.read()))\n";
const MODELS: &str = "\
[[model]]
names = ['acme.read']
source = 'remote'

[[model]]
names = ['acme.run']
sink = 'sql-injection'
at = ['0']

[[model]]
names = ['acme.quote']
sanitizes = ['sql-injection']
";
const RULE: &str = "\
id = 'audit-injection'
title = 'Log injection'
cwe = 117
severity = 'low'
reaches = 'a log'
max_confidence = 'medium'
description = 'Input can forge log lines.'
remedy = 'Remove line breaks.'
flow = { sources = ['remote'] }
";

fn inline(models: &str) -> String {
    models.replace("[[model]]", "[[python.model]]")
}

#[test]
fn models_may_be_inline_or_in_files() {
    let project = Project::new().with("app.py", USES_ACME).with("security/acme.toml", MODELS);
    assert!(project.scan(&[]).findings().is_empty());
    for config in [inline(MODELS), "python.model-files = ['security/acme.toml']".into()] {
        project.write("sluice.toml", config);
        assert_eq!(project.scan(&[]).lines(), [2]);
    }
}

#[test]
fn rules_may_be_inline_or_in_files() {
    let models = inline(MODELS).replace("sql-injection", "audit-injection");
    let project = Project::new().with("app.py", USES_ACME).with("log.toml", RULE);
    for rule in [format!("[[rule]]\n{RULE}"), "rule-files = ['log.toml']".into()] {
        project.write("sluice.toml", format!("{rule}\n{models}"));
        assert!(project.run(&["rules"]).stdout.contains("audit-injection"));
        let report = project.scan(&[]);
        assert_eq!(report.each("/message"), ["Log injection: remote input reaches a log"]);
        assert_eq!(report.each("/confidence"), ["medium"]);
    }
}

#[test]
fn the_file_is_found_from_below_and_its_patterns_run_from_its_directory() {
    let project = Project::new()
        .with("sluice.toml", "version = 1\nexclude = ['src/gen']\n")
        .with_flaws(&["src/app.py", "src/gen/app.py"]);
    assert_eq!(project.scan(&["src"]).paths(), ["src/app.py"]);
    assert_eq!(project.scan_from("src", &[]).paths(), ["app.py"]);
    assert_eq!(project.scan(&["src/gen/app.py"]).paths(), ["src/gen/app.py"]);
}

#[test]
fn the_file_is_not_looked_for_beyond_the_repository() {
    let project = Project::new()
        .with("sluice.toml", "not toml")
        .with("repo/.git/HEAD", "")
        .with_flaws(&["repo/app.py"]);
    assert_eq!(project.scan(&["repo"]).paths(), ["app.py"]);
}

#[test]
fn a_disabled_rule_reports_nothing() {
    let project = Project::new()
        .with("sluice.toml", "disable = ['command-injection']")
        .with_flaws(&["app.py"]);
    project.run(&["scan"]).assert_status(0);
    assert!(project.run(&["rules"]).stdout.contains("Command injection (disabled)"));
}

#[test]
fn flags_override_the_file() {
    let project = Project::new()
        .with("sluice.toml", "fail-on = 'never'\nmin-confidence = 'low'\n")
        .with("other.toml", "")
        .with_flaws(&["tests/app.py"]);
    assert_eq!(project.scan(&[]).findings().len(), 1);
    project.run(&["scan"]).assert_status(0);
    project.run(&["scan", "--fail-on=high"]).assert_status(1);
    assert!(project.scan(&["--min-confidence=medium"]).findings().is_empty());
    assert!(project.scan(&["--config", "other.toml"]).findings().is_empty());
}

#[track_caller]
fn assert_refused(config: &str, parts: &[&str]) {
    let project = Project::new()
        .with("outside.toml", MODELS)
        .with("root/sluice.toml", config)
        .with("root/bad.toml", "[[model]]\nnames = ['a']\nsinks = 'xss'\n");
    let run = project.run(&["scan", "root"]);
    run.assert_refused(parts);
    assert_eq!(run.stdout, "");
}

#[test]
fn a_bad_setting_is_named_with_its_line() {
    assert_refused("\nexclude = [", &["sluice.toml:2"]);
    assert_refused("\n\nexlude = []", &["sluice.toml:3", "exlude"]);
    assert_refused("version = 2\nnew-key = 1", &["sluice.toml:1", "version 2 is newer"]);
    assert_refused("fail-on = 'often'", &["sluice.toml:1", "`often`", "critical, never"]);
    assert_refused("disable = [\n'xss',\n'xxs']", &["sluice.toml:3", "no rule `xxs`"]);
    assert_refused("\nexclude = ['{a']", &["sluice.toml:2", "{a"]);
}

#[test]
fn a_named_file_must_be_sound_and_inside_the_project() {
    let naming = |file| format!("[java]\nmodel-files = ['{file}']");
    assert_refused(&naming("bad.toml"), &["bad.toml:3", "sinks"]);
    assert_refused(&naming("gone.toml"), &["sluice.toml:2", "gone.toml"]);
    assert_refused(&naming("../outside.toml"), &["sluice.toml:2", "outside the project"]);
}

#[test]
fn a_bad_model_is_named_with_its_line_even_if_its_language_is_absent() {
    let models = inline(MODELS);
    assert_refused(
        &models.replace("sink = 'sql-", "sink = 'no-"),
        &["sluice.toml:5", "no-injection"],
    );
    let pattern =
        "[[python.model]]\nnames = ['a']\nflag = 'xss'\nwhen = [{ at = '0', matches = '(' }]";
    assert_refused(&format!("{models}{pattern}"), &["sluice.toml:13"]);
}

#[test]
fn a_bad_rule_is_named_with_its_line() {
    let rule = |from, to| format!("\n[[rule]]\n{}", RULE.replace(from, to));
    assert_refused(&rule("audit-injection", "xss"), &["sluice.toml:2", "already a rule `xss`"]);
    assert_refused(&rule("audit-injection", "Log it"), &["sluice.toml:2", "lower-case"]);
    assert_refused(&rule("'low'", "'dire'"), &["sluice.toml:6", "dire"]);
    assert_refused(
        &rule("'remote']", "'remote'], safe_when = ['tidy']"),
        &["sluice.toml:2", "tidy"],
    );
}

#[test]
fn a_rule_that_names_an_unknown_rule_or_has_a_bad_pattern_is_named_with_its_line() {
    let first = format!("[[rule]]\n{}", RULE.replace("audit-injection", "sound"));
    for (key, cause) in [("yields_to = 'xxs'", "no rule `xxs`"), ("sink_names = '('", "unclosed")] {
        let second = RULE.replace("'remote']", &format!("'remote'], {key}"));
        assert_refused(&format!("{first}[[rule]]\n{second}"), &["sluice.toml:11", cause]);
    }
}

#[test]
fn settings_past_their_limits_are_refused() {
    assert_refused(&format!("[[rule]]\n{RULE}").repeat(1001), &["more than 1000 rules"]);
    assert_refused(&format!("exclude = [{}]", "'a',".repeat(10_001)), &["more than 10000"]);
    assert_refused(&format!("exclude = {}", "[".repeat(200_000)), &["sluice.toml:1"]);
    let project = Project::new()
        .with("sluice.toml", "go.model-files = ['a.toml', 'a.toml']")
        .with("a.toml", format!("#{}", " ".repeat(3 << 20)));
    project.run(&["scan"]).assert_refused(&["over 4 MB in all"]);
}
