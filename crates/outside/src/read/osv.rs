//! osv-scanner's JSON.

use serde_json::Value;
use sluice_report::sarif_reader::{cwes_in_value, items, text};

use super::grades;
use crate::alert::{Alert, Package, Report, Subject, file};
use crate::packages::folded;

pub(crate) const NAME: &str = "osv-scanner";

/// Gives an alert for each advisory. Those with an id in common are merged later, since another
/// report may hold the alias that joins them.
pub(super) fn read(document: &Value) -> Report {
    let mut report = Report::of(NAME, None);
    for source in items(&document["results"]) {
        let path = text(&source["source"]["path"]);
        for entry in items(&source["packages"]) {
            if text(&entry["package"]["name"]).is_empty() && entry["package"]["commit"].is_null() {
                report.fail(format!("a package of `{path}` has no name"));
            }
            let advisories = items(&entry["vulnerabilities"]).iter();
            let standing = advisories.filter(|advisory| text(&advisory["withdrawn"]).is_empty());
            report.alerts.extend(standing.map(|advisory| alert(path, entry, advisory)));
        }
    }
    report
}

fn alert(path: &str, entry: &Value, advisory: &Value) -> Alert {
    let (id, package) = (&advisory["id"], &entry["package"]);
    let group = items(&entry["groups"]).iter().find(|group| items(&group["ids"]).contains(id));
    let group = group.unwrap_or(&Value::Null);
    let aliases =
        [&advisory["aliases"], &group["ids"], &group["aliases"]].into_iter().flat_map(items);
    let name = text(&package["name"]);

    let mut alert = Alert::new(NAME, text(id), file(path));
    alert.subject = Subject::Package(Package {
        ecosystem: text(&package["ecosystem"]).to_owned(),
        name: name.to_owned(),
        version: package["version"].as_str().unwrap_or(text(&package["commit"])).to_owned(),
        advisories: aliases.chain([id]).map(|id| text(id).to_owned()).collect(),
        fixes: vec![fixes(advisory, name)],
    });
    let (rule, details) = (&mut alert.rule, &advisory["database_specific"]);
    rule.title = text(&advisory["summary"]).to_owned();
    rule.description = text(&advisory["details"]).to_owned();
    rule.cwes = cwes_in_value(&details["cwe_ids"]);
    rule.severity = grades::first_severity(&[&group["max_severity"], &details["severity"]]);
    rule.url = Some(format!("https://osv.dev/vulnerability/{}", text(id)));
    alert
}

fn fixes(advisory: &Value, name: &str) -> Vec<String> {
    let is_ours = |affected: &&Value| folded(text(&affected["package"]["name"])) == folded(name);
    (items(&advisory["affected"]).iter().filter(is_ours))
        .flat_map(|affected| items(&affected["ranges"]))
        .filter(|range| range["type"] != "GIT")
        .flat_map(|range| items(&range["events"]))
        .filter_map(|event| event["fixed"].as_str().map(str::to_owned))
        .collect()
}
