//! The words of a draft. Titles and commit messages cannot be escaped, so they hold no text from
//! the code or from a model.

use std::collections::BTreeMap;
use std::fmt::Write;

use sluice_finding::{Finding, Location, counted};
use sluice_report::markup::{code, prose};

use crate::outcome::{Fix, Outcome};
use crate::patch::Author;

/// GitHub refuses a description of over 65,536 characters.
const MAX_BYTES: usize = 60_000;
const MAX_RULES_IN_TITLE: usize = 3;

pub(super) fn title(outcome: &Outcome) -> String {
    let rules = rules(outcome);
    let count: usize = rules.values().sum();
    match Vec::from_iter(rules.into_keys()) {
        rules if rules.len() > MAX_RULES_IN_TITLE => format!("Fix {count} security findings"),
        rules if count == 1 => format!("Fix {}", rules[0]),
        rules => format!("Fix {count} security findings: {}", rules.join(", ")),
    }
}

pub(super) fn message(outcome: &Outcome) -> String {
    let rules = rules(outcome).into_iter().map(|(rule, count)| format!("- {rule}: {count}\n"));
    format!(
        "{}\n\n{}\nWritten by sluice. The patches parse, and pass the linter, a rescan and\nthe tests together.",
        title(outcome),
        String::from_iter(rules)
    )
}

pub(super) fn body(outcome: &Outcome) -> String {
    let mut body =
        "sluice wrote these patches and verified them together. It never merges: a person \
        has to review this draft, mark it ready and approve it.\n\n"
            .to_owned();
    let mut fixes = Vec::from_iter(outcome.ready());
    // If not all fit, those that need the closest reading do.
    fixes.sort_by_key(|fix| (fix.author != Author::Model, fix.notes.is_empty()));
    let also = outcome.also_fixed.iter().map(|it| format!("Also fixed: {}\n\n", heading(it)));
    let mut omitted = 0;
    for part in fixes.into_iter().map(section).chain(also) {
        if omitted == 0 && body.len() + part.len() <= MAX_BYTES {
            body += &part
        } else {
            omitted += 1
        }
    }
    if omitted > 0 {
        _ = writeln!(
            body,
            "There is no room for {}, which passed the same gates.\n",
            counted(omitted, "more finding")
        );
    }
    if outcome.left() > 0 {
        _ = writeln!(body, "This draft leaves {} unfixed.", counted(outcome.left(), "finding"));
    }
    body
}

/// No line starts with outside text, which GitLab would take for a command.
fn section(fix: &Fix) -> String {
    let Fix { finding, evidence, .. } = fix;
    let weaknesses = String::from_iter(finding.rule.cwes.iter().map(|cwe| format!(", {cwe}")));
    let mut text = format!("### {}\n\n", heading(finding));
    _ = writeln!(
        text,
        "- **Finding:** {} ({}{weaknesses})",
        prose(&finding.message),
        finding.severity.name()
    );
    if let Some(flow) = finding.flows.first() {
        _ = writeln!(text, "- **Source:** {}", quoted(flow.source()));
    }
    _ = writeln!(text, "- **Place:** {}", quoted(&finding.location));
    let author =
        if fix.author == Author::Model { "written by a language model" } else { "an exact fix" };
    _ = writeln!(text, "- **Patch:** {} ({author})", prose(&fix.title));
    fix.notes.iter().for_each(|note| _ = writeln!(text, "- **Note:** {}", prose(note)));
    evidence.quality.iter().for_each(|it| _ = writeln!(text, "- **Quality:** {}", it.describe()));
    _ = writeln!(text, "- **Fingerprint:** {}", code(&finding.fingerprint.to_string()));
    text += "\n| Gate | Result |\n|---|---|\n";
    for (gate, check) in evidence.gates() {
        _ = writeln!(text, "| {} | {}: {} |", gate.name(), check.result.name(), check.detail);
    }
    text + "\n"
}

fn heading(finding: &Finding) -> String {
    format!("{} at {}", code(&finding.rule.id), place(&finding.location))
}

fn place(location: &Location) -> String {
    code(&format!("{}:{}", location.path, location.start.line))
}

fn quoted(location: &Location) -> String {
    format!("{}: {}", place(location), code(location.excerpt.text.trim()))
}

/// How many findings of each rule are fixed.
fn rules(outcome: &Outcome) -> BTreeMap<&str, usize> {
    let mut rules = BTreeMap::new();
    for finding in outcome.ready().map(|fix| &fix.finding).chain(&outcome.also_fixed) {
        *rules.entry(finding.rule.id.as_str()).or_default() += 1;
    }
    rules
}
