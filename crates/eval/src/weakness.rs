//! CWEs in labels, and which of them describe the same flaw.

use std::sync::LazyLock;

use regex::Regex;
pub use sluice_finding::Cwe;

/// A title may follow the number.
static ONE_CWE: LazyLock<Regex> =
    LazyLock::new(|| crate::pattern(r"^(cwe\W?)?[0-9]+\W*($|[^\W\d])"));

/// The measure by which every benchmark compares two weaknesses.
pub fn related(one: Cwe, other: Cwe) -> bool {
    one.is_related(other)
}

/// Whether a finding's CWEs fit a label's. A label without any accepts every finding.
pub fn accepts(labelled: &[Cwe], found: &[Cwe]) -> bool {
    labelled.is_empty()
        || labelled.iter().any(|&label| found.iter().any(|&cwe| related(label, cwe)))
}

/// The first run of digits in a label such as `22`, `CWE-022` or `400: Denial of Service`.
pub fn parse(label: &str) -> Option<Cwe> {
    let mut runs = label.split(|character: char| !character.is_ascii_digit());
    runs.find(|run| !run.is_empty())?.parse().ok().map(Cwe)
}

/// Refuses a label that [`parse`] would misread. One with no CWE accepts any finding, so it must say
/// that it has none.
pub(crate) fn check(label: &str) -> Result<(), String> {
    let lower = label.trim().to_lowercase();
    let has_none =
        ["", "unknown", "cwe-unknown", "nvd-cwe-noinfo", "nvd-cwe-other"].contains(&&*lower);
    if has_none
        || ONE_CWE.is_match(&lower) && lower.matches("cwe").count() < 2 && parse(label).is_some()
    {
        Ok(())
    } else {
        Err(format!("`{label}` is not one CWE, such as `CWE-79`"))
    }
}

/// As records spell it: `CWE-022` or `CWE-UNKNOWN`.
pub fn label(cwe: Option<Cwe>) -> String {
    cwe.map_or("CWE-UNKNOWN".to_owned(), |Cwe(number)| format!("CWE-{number:03}"))
}
