//! From any scanner's SARIF to alerts, allowing for how the common ones bend the format.

use serde_json::Value;
use sluice_finding::{ColumnUnit, Confidence, NoteKind, Severity};
use sluice_report::sarif_reader::{self, Notification, Reported, bounded, text};

use super::{gitleaks, grades, sarif_packages, semgrep};
use crate::alert::{Alert, Leak, Remark, Report, Subject};

const SECRET_SCANNERS: &[&str] =
    &["trufflehog", "detect-secrets", "ggshield", "gitguardian", "noseyparker", "secretlint"];
/// Both count columns in bytes, and do not say so.
const BYTE_COUNTERS: &[&str] = &[semgrep::NAME, "bandit"];

pub(super) fn read(document: &Value) -> Result<Report, String> {
    let log = sarif_reader::read_document(document).map_err(|error| error.to_string())?;
    let mut report = Report::default();
    for tool in &log.tools {
        report.runs.extend(Report::of(&scanner_name(&tool.name), tool.version.as_deref()).runs);
    }
    for issue in log.issues.iter().filter(|it| it.is_failure || it.code.ends_with("not-object")) {
        report.runs[issue.run].failure.get_or_insert_with(|| first_line(&issue.message).into());
    }
    for Notification { run, text, place } in log.notifications {
        let reason = format!("{} says: {}", report.runs[run].name, first_line(&text));
        report.remarks.push(Remark { place, kind: NoteKind::PartlyAnalysed, reason });
    }
    report.alerts.extend(log.results.into_iter().map(alert));
    let suppressed = log.suppressed.into_iter().map(alert);
    report.alerts.extend(suppressed.map(|alert| Alert { is_suppressed: true, ..alert }));
    Ok(report)
}

/// Later lines tend to quote the code.
fn first_line(text: &str) -> &str {
    text.trim().lines().next().unwrap_or_default().trim_end_matches(':')
}

/// One name for a scanner, whichever edition or format a report comes from.
fn scanner_name(driver: &str) -> String {
    let driver = driver.to_lowercase();
    let words = driver.split(|character: char| !character.is_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).take(6).collect();
    match words.first() {
        None => "unnamed".to_owned(),
        Some(&first @ (semgrep::NAME | gitleaks::NAME | "codeql")) => first.to_owned(),
        Some(_) => words.join("-"),
    }
}

fn alert(result: Reported) -> Alert {
    let scanner = scanner_name(&result.tool.name);
    let declared = &result.rule;
    let [title, description, help, url] =
        [&declared.title, &declared.description, &declared.help, &declared.url]
            .map(|it| bounded(it));
    if scanner == gitleaks::NAME {
        let value = result.place.snippet.clone();
        let commit = text(&result.fingerprints["commitSha"]);
        return gitleaks::alert(&result.rule_id, title, result.place, &value, "", commit);
    }
    let mut alert = Alert::new(&scanner, &result.rule_id, Default::default());
    let rule = &mut alert.rule;
    rule.severity = severity(&result);
    rule.precision = confidence(&result, &scanner).unwrap_or(Confidence::Medium);
    (rule.title, rule.description) = (title.to_owned(), description.to_owned());
    rule.url = Some(url.to_owned());
    if help.trim() != description.trim() && !help.contains("\n#") {
        rule.remedy = help.to_owned();
    }
    let is_about_secrets = |tag: &String| matches!(&*tag.to_lowercase(), "secret" | "secrets");
    if let Some(package) = sarif_packages::package(&result) {
        let summary = title.strip_prefix(&result.rule_id).unwrap_or(title);
        rule.title = summary.trim_start_matches([':', ' ']).to_owned();
        alert.subject = Subject::Package(package);
    } else if SECRET_SCANNERS.iter().any(|name| scanner.starts_with(name))
        || (result.cwes.is_empty() && declared.tags.iter().any(is_about_secrets))
    {
        alert.subject = Subject::Secret(Leak::default());
    }
    let usual =
        if BYTE_COUNTERS.contains(&&*scanner) { ColumnUnit::Bytes } else { ColumnUnit::Utf16 };
    alert.columns = result.tool.columns.unwrap_or(usual);
    alert.rule.cwes = result.cwes;
    Alert { message: result.message, place: result.place, flows: result.flows, ..alert }
}

fn severity(result: &Reported) -> Severity {
    let stated =
        [&result.properties["issue_severity"], &result.rule.properties["security-severity"]];
    (result.security_severity.and_then(grades::severity_of_score))
        .or_else(|| stated.iter().find_map(|word| grades::severity(text(word))))
        .or_else(|| grades::severity(&result.level))
        .unwrap_or(Severity::Medium)
}

fn confidence(result: &Reported, scanner: &str) -> Option<Confidence> {
    let Reported { properties, rule, .. } = result;
    let tagged = rule.tags.iter().filter_map(|tag| tag.strip_suffix(" CONFIDENCE"));
    // Semgrep gives every rule the highest precision.
    let precision = (scanner != semgrep::NAME).then(|| text(&rule.properties["precision"]));
    let stated = ["confidence", "issue_confidence"].map(|key| text(&properties[key]));
    stated.into_iter().chain(tagged).chain(precision).find_map(grades::confidence)
}
