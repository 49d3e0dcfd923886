//! Assessment results: an observation for each control and each of a scanner's findings, and an
//! OSCAL finding for each control that has open ones. No control is ever `satisfied`.

use std::io::{self, Write};

use serde_json::{Value, json};
use sluice_finding::{Finding, Location};
use sluice_report::markup::{code, prose};
use sluice_report::wording::{sentence, uri_of};

use super::{metadata, property, uuid, write_document};
use crate::report::sheet::{Exhibit, Section, Sheet, UNLISTED};
use crate::{Appraisal, Assessment, Standard, Status, TOOL, quoted};

pub(crate) fn write_results(assessment: &Assessment<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Assessment { scope, result, controls, .. } = assessment;
    let (sheet, time) = (Sheet::new(assessment), scope.time.to_string());
    let observed = sheet.sections.iter().filter(|it| it.status != Status::NotCodeCheckable);
    let observed = observed.filter(|it| it.status != Status::Unchecked);
    let selection =
        selection(observed.clone().map(|it| &it.entry.id).collect(), assessment.standard);
    let findings = result.findings.iter().chain(&result.triage.dismissed);
    let observations = (observed.map(|it| assessment.control_observation(it)))
        .chain(findings.map(|it| assessment.finding_observation(it)));
    let failing = controls.iter().filter(|it| it.status == Status::OpenFindings);
    let plan = assessment.uuid("plan", "");
    let scope_list = bullets(sheet.scope.iter().map(|(name, fact)| format!("{name}: {fact}")));
    let results = json!({
        "metadata": metadata(&sheet.title, &time, scope.time, &sheet.notice),
        "import-ap": {
            "href": format!("#{plan}"),
            "remarks": "There is no assessment plan. This resource describes the scan instead.",
        },
        "results": [{
            "uuid": assessment.uuid("result", ""),
            "title": format!("Static analysis by {TOOL}"),
            "description": prose(&sheet.headline),
            "start": time,
            "props": [property("framework", &assessment.standard.table.framework), scope.commit.as_ref().map(|it| property("commit", it))],
            "reviewed-controls": { "control-selections": [selection] },
            "observations": Value::from_iter(observations),
            "findings": Value::from_iter(failing.map(|it| assessment.finding(it))),
            "remarks": remarks(&sheet),
        }],
        "back-matter": { "resources": [{ "uuid": plan, "title": "The scope of the scan", "description": scope_list }] },
    });
    write_document("assessment-results", results, out)
}

impl Assessment<'_> {
    /// Each run's observations are its own, and the same time gives the same ids.
    fn uuid(&self, kind: &str, name: &str) -> String {
        let (scope, table) = (self.scope, &self.standard.table);
        let commit = scope.commit.as_deref().unwrap_or_default();
        uuid(&[&scope.project, commit, &scope.time.to_string(), &table.framework, kind, name])
    }

    fn observation_of(&self, finding: &Finding) -> String {
        self.uuid("observation", &finding.fingerprint.to_string())
    }

    fn control_observation(&self, section: &Section<'_>) -> Value {
        let Section { entry, status, state, .. } = section;
        json!({
            "uuid": self.uuid("control", &entry.id),
            "title": prose(&format!("{} {}: {state}", entry.label(), entry.title)),
            "description": format!("{}\n\n{}", prose(status.meaning()), bullets(facts(section))),
            "props": [property("control", &entry.id), property("status", status.name())],
            "methods": ["TEST"],
            "types": ["control-objective"],
            "collected": self.scope.time,
        })
    }

    fn finding_observation(&self, finding: &Finding) -> Value {
        let (result, exhibit) = (self.result, Exhibit::new(finding, self.result));
        let outcome = result.control_outcome(finding).map_or("open", |it| it.name());
        let own = [
            property("rule", &finding.rule.id),
            property("severity", finding.severity),
            property("confidence", finding.confidence),
            property("fingerprint", finding.fingerprint),
            property("outcome", outcome),
        ];
        let cwes = std::collections::BTreeSet::from_iter(finding.rules().flat_map(|it| &it.cwes));
        let controls =
            result.control_refs(finding).iter().map(|it| property("control", &it.control.id));
        let props =
            own.into_iter().chain(cwes.iter().map(|cwe| property("cwe", cwe))).chain(controls);
        let source =
            finding.flows.first().map(|flow| flow.source()).filter(|it| **it != finding.location);
        let places =
            [&finding.location].into_iter().chain(source).filter(|_| !exhibit.quotes.is_empty());
        let words = [sentence(&finding.message)].into_iter().chain(exhibit.remarks.iter().cloned());
        json!({
            "uuid": self.observation_of(finding),
            "title": prose(&finding.rule.title),
            "description": prose(&Vec::from_iter(words).join(" ")),
            "props": Value::from_iter(props),
            "methods": ["TEST"],
            "types": ["finding"],
            "relevant-evidence": Value::from_iter(places.map(evidence)),
            "collected": self.scope.time,
            "remarks": exhibit.remedy.as_deref().map(prose),
        })
    }

    fn finding(&self, Appraisal { entry, open, .. }: &Appraisal<'_>) -> Value {
        let observations = open.iter().map(|it| self.observation_of(it));
        let related = [self.uuid("control", &entry.id)].into_iter().chain(observations);
        let count = sluice_finding::counted(open.len(), "open finding");
        json!({
            "uuid": self.uuid("finding", &entry.id),
            "title": prose(&format!("{} {}", entry.label(), entry.title)),
            "description": prose(&format!("{count} against: {}", entry.statement)),
            "target": {
                "type": "statement-id",
                "target-id": entry.statement_id(),
                "status": { "state": "not-satisfied" },
            },
            "related-observations": Value::from_iter(related.map(|it| json!({ "observation-uuid": it }))),
        })
    }
}

/// A selection must include something, so that of no control includes all and excludes each.
fn selection(reviewed: Vec<&String>, standard: &Standard) -> Value {
    let by_id = |id: &String| json!({ "control-id": id });
    let mut selection =
        json!({ "description": "The controls for which a check ran, or a finding is open." });
    if reviewed.is_empty() {
        let listed = standard.table.controls.iter().map(|it| &it.id);
        let all = listed.chain(standard.unlisted.iter().map(|it| &it.id));
        selection["include-all"] = json!({});
        selection["exclude-controls"] = all.map(by_id).collect();
    } else {
        selection["include-controls"] = reviewed.into_iter().map(by_id).collect();
    }
    selection
}

fn evidence(Location { path, start, excerpt, .. }: &Location) -> Value {
    let place = code(&format!("{path}:{}", start.line));
    json!({
        "href": format!("{}#L{}", uri_of(path), start.line),
        "description": match excerpt.text.trim() {
            "" => place,
            line => format!("{place}: {}", code(line)),
        },
    })
}

fn facts<'a>(section: &'a Section<'_>) -> impl Iterator<Item = String> + 'a {
    let facts = section.facts.iter();
    facts.flat_map(|(name, lines)| lines.iter().map(move |line| format!("{name}: {line}")))
}

/// Every control that has no observation, and all else that was not done.
fn remarks(sheet: &Sheet<'_>) -> String {
    let with_status = |status| {
        let sections = sheet.sections.iter().filter(move |it| it.status == status);
        bullets(sections.map(|it| {
            let why = Vec::from_iter(facts(it).map(|fact| sentence(&fact))).join(" ");
            format!("`{}` {}. {why}", it.entry.id, it.entry.title)
        }))
    };
    let parts = [
        ("These controls are unchecked.", with_status(Status::Unchecked)),
        ("These controls need other evidence.", with_status(Status::NotCodeCheckable)),
        (UNLISTED, prose(&quoted(sheet.unlisted.iter().map(|it| it.0)))),
        ("Warnings:", bullets(sheet.warnings.iter().cloned())),
        ("Notes on files:", bullets(sheet.notes.iter().cloned())),
    ];
    let parts = parts.iter().filter(|it| !it.1.is_empty());
    Vec::from_iter(parts.map(|(lead, text)| format!("{lead}\n\n{text}"))).join("\n\n")
}

fn bullets(lines: impl Iterator<Item = String>) -> String {
    Vec::from_iter(lines.map(|line| format!("- {}", prose(&line)))).join("\n")
}
