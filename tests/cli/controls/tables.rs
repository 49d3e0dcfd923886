//! The built-in tables against the rules, and users' own tables.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::json;
use sluice::controls::{Coverage, Summary, Table, Tool, known_rules};
use sluice::finding::Cwe;
use sluice::scan::{Config, Target};

use super::{covering, items, references, table, text};
use crate::support::{PYTHON, Project, run_in_checkout};

fn defaults() -> Config {
    Config::discover(&Target::locate(&[Project::new().path("")]).unwrap()).unwrap()
}

#[test]
fn the_built_in_tables_are_in_step_with_the_rules() {
    let (config, cra) = (defaults(), &Table::built_in()[0]);
    let rules = known_rules(&config);
    for (index, table) in Table::built_in().iter().enumerate() {
        Table::parse(&table.framework, Table::built_in_text(index), &rules).unwrap();
        for entry in &table.controls {
            let named = BTreeSet::from_iter(entry.bindings.iter().flat_map(|it| &it.rules));
            let bound = rules.iter().filter(|(tool, rule)| entry.binds(*tool, rule));
            let bound = BTreeSet::from_iter(bound.map(|(_, rule)| &rule.id));
            assert_eq!(named, bound, "list the rules of {} in crates/controls/tables", entry.id);
            assert_eq!(entry.search.is_empty(), entry.coverage != Coverage::NeedsTooling);
        }
    }
    for (tool, rule) in &rules {
        let is_bound = cra.controls.iter().any(|entry| entry.binds(*tool, rule));
        assert!(is_bound, "bind `{}` to a control in crates/controls/tables/cra.json", rule.id);
    }
}

#[test]
fn the_queries_answer_from_the_table() {
    let cra = &Table::built_in()[0];
    assert_eq!(cra.summary(), Summary { covered: 25, needs_tooling: 6, not_code_checkable: 9 });
    assert_eq!(
        [cra.coverage("cra-13"), cra.coverage("cra-41")],
        [Some(Coverage::NeedsTooling), None]
    );
    let ids = |table: &Table, tool, cwe| {
        Vec::from_iter(table.controls_for(tool, Cwe(cwe)).iter().map(|it| &*it.id)).join(" ")
    };
    assert_eq!([ids(cra, Tool::Sast, 89), ids(cra, Tool::Deps, 89)], ["cra-20", ""]);
    assert_eq!(ids(&Table::built_in()[1], Tool::Secrets, 321), "ia-5 ia-5.7 sc-12");
    for cwe in (1..2000).filter(|&it| Cwe(it).family().is_some()) {
        assert_ne!(ids(cra, Tool::Secrets, cwe), "", "CWE-{cwe}");
    }
}

/// A report says that a rule checked a language only if its models say so.
#[test]
fn each_rule_that_a_fixture_expects_has_models_for_its_language() {
    let config = defaults();
    let by_extension =
        [("py", 0), ("js", 1), ("ts", 1), ("java", 2), ("go", 3), ("php", 4), ("rs", 5), ("c", 6)];
    let languages = ["python", "javascript", "java", "go", "php", "rust", "c"];
    let modelled = languages.map(|name| {
        let rules = config.rules.with_models(serde_json::from_value(json!(name)).unwrap()).unwrap();
        BTreeSet::from_iter(rules.iter().map(|it| it.id()))
    });
    let mut expected = BTreeSet::new();
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures")];
    while let Some(path) = pending.pop() {
        pending.extend(path.read_dir().into_iter().flatten().map(|it| it.unwrap().path()));
        let known = by_extension.iter().find(|it| path.extension().is_some_and(|own| own == it.0));
        let (Some(&(_, language)), Ok(code)) = (known, std::fs::read_to_string(&path)) else {
            continue;
        };
        let is_custom = path.ancestors().take(4).any(|it| it.join("sluice.toml").exists());
        let marks =
            code.lines().filter_map(|line| line.split_once("expect: ")).filter(|_| !is_custom);
        let ids =
            marks.flat_map(|(_, ids)| ids.split([',', ' '])).filter_map(|id| config.rules.find(id));
        expected.extend(ids.filter(|it| !it.info.is_about_secrets()).map(|it| (language, it.id())));
    }
    assert!(expected.len() > 200, "{}", expected.len());
    // PHP prints scripts for the browser.
    let has_models = |&&(language, id): &&(usize, &str)| {
        modelled[language].contains(id)
            || (languages[language] == "php" && modelled[1].contains(id))
    };
    assert_eq!(
        Vec::from_iter(expected.iter().filter(|it| !has_models(it))),
        [] as [&(usize, &str); 0]
    );
    for (language, id) in
        [(0, "unbounded-copy"), (3, "regex-backtracking"), (6, "missing-authentication")]
    {
        assert!(!modelled[language].contains(id), "{id}");
    }
}

#[test]
fn the_documented_table_is_the_built_in_one() {
    let page = include_str!("../../../docs/controls.md");
    for entry in &Table::built_in()[0].controls {
        let row = format!("| `{}` | {} | `{}` |", entry.id, entry.title, entry.coverage.name());
        assert!(page.contains(&row), "docs/controls.md lacks {row}");
    }
}

#[test]
fn an_exported_table_can_be_used_as_ones_own() {
    for (framework, id) in [("cra", "cra-21"), ("nist-800-53", "si-10")] {
        let exported = run_in_checkout(&["controls", "--export-table", "--framework", framework]);
        let project = Project::new().with_flaws(&["app/a.py"]).with("own.json", exported.stdout);
        let own = project.assessed("app --table own.json");
        assert_eq!(own.status(id), "open-findings");
        assert_eq!(own.0, project.assessed(&format!("app --framework {framework}")).0);
    }
}

#[test]
fn a_table_binds_by_any_spelling_of_a_weakness_and_by_any_rule() {
    let bound = |id: &str, coverage: &str, key: &str, value: &str| json!({ "id": id, "coverage": coverage, "bindings": [{ "tool": "sast", key: [value] }] });
    let own = table(json!([
        bound("by-text", "covered", "cwes", "CWE-078: Commands"),
        bound("by-rule", "covered", "rules", "command-injection"),
        bound("by-own-rule", "covered", "rules", "no-exit"),
        bound("by-outsider", "needs_tooling", "rules", "probe/p1"),
        covering("other", 89),
    ]));
    let settings = "[[rule]]\nid = 'no-exit'\ntitle = 'Exit'\ncwe = 382\nseverity = 'low'\n\
        description = 'It ends.'\nremedy = 'Return.'\n[[python.model]]\nnames = ['os._exit']\nflag = 'no-exit'\n";
    let place = json!({ "artifactLocation": { "uri": "app.py" }, "region": { "startLine": 1 } });
    let alert = json!({ "ruleId": "p1", "message": { "text": "Odd." }, "locations": [{ "physicalLocation": place }] });
    let report = json!({ "version": "2.1.0", "runs": [{ "tool": { "driver": { "name": "probe" } }, "results": [alert] }] });
    let project = (Project::new().with("app.py", format!("{}os._exit(1)\n", PYTHON.code)))
        .with("own.json", format!("\u{feff}{own}\r\n"))
        .with("sluice.toml", settings)
        .with("probe.sarif", report.to_string());
    let assessed = project.assessed("--table own.json --import probe.sarif");
    let findings = items(&assessed.0["findings"]).iter();
    let found = Vec::from_iter(
        findings.map(|it| format!("{} {}", text(&it["rule"]), references(it).join(" "))),
    );
    assert_eq!(
        found,
        [
            "probe/p1 own:by-outsider",
            "command-injection own:by-text own:by-rule",
            "no-exit own:by-own-rule"
        ]
    );
    assert_eq!(assessed.status("other"), "no-findings");
}

#[test]
fn a_bad_table_is_refused_with_its_place_and_cause() {
    let with = |coverage: &str, binding| {
        table(json!([{ "id": "a", "coverage": coverage, "bindings": [binding] }]))
    };
    let sound = table(json!([covering("a", 89)]));
    for (text, parts) in [
        (
            table(json!([covering("a", 89), covering("a", 78)])),
            &["controls[1] (`a`)", "repeated"][..],
        ),
        (table(json!([covering("I.2(a)", 89)])), &["controls[0]", "an id starts with a letter"]),
        (table(json!([covering("a", 99999)])), &["`covered`, but is bound to no rule"]),
        (with("covered", json!({ "tool": "sast", "rules": ["probe/p1"] })), &["bound to no rule"]),
        (
            with("needs_tooling", json!({ "tool": "sast", "rules": ["sqli"] })),
            &["there is no rule `sqli`"],
        ),
        (
            with("covered", json!({ "tool": "repo", "rules": ["xss"] })),
            &["belongs to the tool `sast`"],
        ),
        (
            with("not_code_checkable", json!({ "tool": "sast", "cwes": [89] })),
            &["but has a binding"],
        ),
        (with("needs_tooling", json!({ "tool": "sast" })), &["neither `rules` nor `cwes`"]),
        (
            with("covered", json!({ "tool": "sast", "cwes": ["sql"] })),
            &["controls[0].bindings[0].cwes", "names no CWE"],
        ),
        (
            with("covered", json!({ "tool": "dast", "cwes": [1] })),
            &["own.json:1:", "unknown variant `dast`"],
        ),
        (sound.replace("\"statement\"", "\"statment\""), &["unknown field `statment`"]),
        (sound.replace("Statement a.", " "), &["it has no `statement`"]),
        (sound.replace("\"version\":1", "\"version\":2,\"new\":0"), &["version 2 is newer"]),
        (table(json!([])), &["it has no controls"]),
        ("{\n\"version\": 1,\n]".to_owned(), &["own.json:3:1", "malformed JSON"]),
        ("{\"catalog\": {}}".to_owned(), &["it is an OSCAL catalog"]),
        (String::new(), &["it is empty"]),
    ] {
        let run = Project::new().with("own.json", text).run_controls("--table own.json");
        run.assert_refused(&[&["cannot use the table: own.json"], parts].concat());
    }
    Project::new().run_controls("--table absent.json").assert_refused(&["absent.json"]);
}
