//! Which text a scanner's alert calls secret, so that no finding shows it.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem;
use regex::Regex;
use sluice_finding::Cwe;

use crate::alert::{Alert, Leak, Subject};
use crate::sheet::Sheet;

const TITLE: &str = "Hard-coded credential";
const REMEDY: &str = "Revoke it, then read the new one from the environment or a secret store.";

/// A quoted string, and whatever marks it as a key.
static LITERAL: LazyLock<Regex> = LazyLock::new(|| {
    let literal = r#"(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|`([^`]*)`)(\s*(?::|=>|\]\s*=))?"#;
    Regex::new(literal).expect("the pattern is valid")
});

/// Treats any alert about a credential as a leak, and replaces words that may quote it.
pub(crate) fn recognise(alert: &mut Alert) {
    let Alert { rule, subject, message, .. } = alert;
    let names_credential = rule.is_about_secrets();
    if names_credential && matches!(subject, Subject::Code) {
        *subject = Subject::Secret(Leak::default());
    }
    if matches!(subject, Subject::Secret(_)) {
        if !names_credential {
            rule.cwes.insert(0, Cwe::HARD_CODED_CREDENTIAL);
        }
        if rule.title.is_empty() || !message.is_empty() {
            rule.title = TITLE.to_owned();
        }
        message.clear();
        rule.description.clear();
        rule.remedy = REMEDY.to_owned();
    }
}

/// Where the leak is in the file as it is now. None if it is no longer there.
pub(crate) fn find(alert: &Alert, leak: &Leak, sheet: &Sheet<'_>) -> Option<Range<usize>> {
    let reported = sheet.range(&alert.place, alert.columns);
    if let Some(value) = &leak.value {
        let within = |range: Range<usize>| {
            let found = memmem::find(sheet.text[range.clone()].as_bytes(), value.as_bytes());
            Some(range.start + found?)
        };
        let line = reported.as_ref().map(|range| sheet.lines.line_around(range.start));
        let start = reported.iter().cloned().chain(line).find_map(within);
        let start = start.or_else(|| within(0..sheet.text.len()));
        if start.is_some() || leak.commit.is_some() {
            return start.map(|start| start..start + value.len());
        }
    }
    // The value is withheld, or the scanner decoded it.
    let Range { start, end } = reported?;
    let inner = start + leak.margins.0..end.saturating_sub(leak.margins.1);
    Some(if sheet.text.get(inner.clone()).is_some_and(|text| !text.is_empty()) {
        inner
    } else {
        start..end
    })
}

/// What to hide, given the text at the leak's place.
pub(crate) fn values<'a>(leak: &'a Leak, code: &'a str) -> Vec<&'a str> {
    let stated = leak.value.as_deref();
    let guessed = if stated == Some(code) { Vec::new() } else { candidates(code) };
    stated.into_iter().chain(guessed).collect()
}

/// The parts of some code that may be the secret: its strings, or else what it assigns.
fn candidates(code: &str) -> Vec<&str> {
    let literals = LITERAL.captures_iter(code).filter(|literal| literal.get(4).is_none());
    let literals = literals.filter_map(|literal| literal.iter().skip(1).flatten().next());
    let literals: Vec<&str> = literals.map(|literal| literal.as_str()).collect();
    // A place may end within a string, or hold several lines of one.
    if !literals.is_empty() && !code.contains('\n') && LITERAL.replace_all(code, "").len() < 80 {
        return literals;
    }
    let assigned = code.lines().map(|line| {
        let value = line.split_once(['=', ':']).map(|(_, value)| value);
        let value = value.filter(|value| value.contains(char::is_alphanumeric)).unwrap_or(line);
        value.trim_matches(|character: char| {
            character.is_whitespace() || "\"'`,;=>".contains(character)
        })
    });
    assigned
        .chain(literals)
        .chain(Some(code).filter(|code| !code.contains(char::is_whitespace)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_strings_or_what_is_assigned_but_not_keys() {
        assert_eq!(candidates(r#"config["password"] = "s3cr\"et""#), [r#"s3cr\"et"#]);
        assert_eq!(candidates("login({'user': 'ann', 'pass' => 'pw1'})"), ["ann", "pw1"]);
        assert_eq!(candidates("token: abc123"), ["abc123"]);
        assert!(candidates("QUJDREVG==").contains(&"QUJDREVG=="));
    }
}
