//! The commands and options that prose and tables name exist.

use std::collections::BTreeMap;

use super::assert_none;
use super::page::Page;
use crate::support::Project;

/// Options of other programs, which a page names with no program before them.
const FOREIGN: [&str; 3] = ["--build-mode", "--matched", "--root"];
/// Pages in which such an option is usually another program's.
const ABOUT_OTHERS: [&str; 3] = ["docs/accuracy.md", "docs/rules.md", "docs/speed.md"];

/// The help of each command, under a name such as `sluice eval run`.
fn helps() -> BTreeMap<String, String> {
    let (project, mut helps) = (Project::new(), BTreeMap::new());
    let mut pending = vec!["sluice".to_owned()];
    while let Some(name) = pending.pop() {
        let help = project.run(&Vec::from_iter(name.split(' ').skip(1).chain(["--help"]))).stdout;
        let listed = help.lines().skip_while(|&it| it != "Commands:").skip(1);
        let words = listed.map_while(|line| line.split_whitespace().next());
        pending.extend(words.filter(|&it| it != "help").map(|word| format!("{name} {word}")));
        helps.insert(name, help);
    }
    helps
}

/// The long options in a text, and any `--`, which hands the rest to another program.
fn options(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && it != '-')
        .filter(|it| it.starts_with("--"))
}

fn is_true(span: &str, helps: &BTreeMap<String, String>) -> bool {
    let own = || options(span).take_while(|&it| it != "--");
    let is_in = |help: &str, option| options(help).any(|it| it == option);
    if span.starts_with('-') {
        return own().all(|it| FOREIGN.contains(&it) || helps.values().any(|help| is_in(help, it)));
    }
    let words = format!("{span} ");
    let Some((name, help)) = helps.iter().rfind(|it| words.starts_with(&format!("{} ", it.0)))
    else {
        return true;
    };
    let has_next_word = words[name.len() + 1..].starts_with(|it: char| it.is_ascii_lowercase());
    let is_unknown_command = has_next_word && help.contains("\nCommands:");
    !is_unknown_command && own().all(|it| is_in(help, it))
}

#[test]
fn each_is_in_the_help() {
    let helps = helps();
    for stale in ["sluice scna", "sluice eval push thaw", "sluice scan --staged", "--min-conf N"] {
        assert!(!is_true(stale, &helps), "{stale}");
    }
    let mut faults = Vec::new();
    for page in Page::all() {
        let is_about_others = ABOUT_OTHERS.contains(&page.path.as_str());
        let spans = page.spans.iter().filter(|it| !(is_about_others && it.starts_with('-')));
        let stale = spans.filter(|span| !is_true(span, &helps));
        faults.extend(stale.map(|span| format!("{}: the help has no `{span}`", page.path)));
    }
    assert_none(faults);
}
