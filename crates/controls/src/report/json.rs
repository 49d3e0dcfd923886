//! A scan's JSON report, with one more key.

use std::io::{self, Write};

use serde_json::{Value, json};
use sluice_finding::Finding;
use sluice_report::write_json;

use super::facts::facts;
use super::sheet::notice;
use crate::{Appraisal, Assessment, Remark, Status};

pub(super) fn write(assessment: &Assessment<'_>, out: &mut dyn Write) -> io::Result<()> {
    let Assessment { standard, scope, result, controls, unmapped } = assessment;
    let mut findings = Vec::new();
    sluice_report::write(result, sluice_report::Format::Json, &mut findings)?;
    let mut report: Value = serde_json::from_slice(&findings)?;
    let unlisted = standard.unlisted.iter().map(|it| json!({ "id": it.id, "title": it.title }));
    report["assessment"] = json!({
        "framework": standard.table.framework,
        "title": standard.title(),
        "edition": standard.table.edition,
        "time": scope.time,
        "commit": scope.commit,
        "notice": notice(standard),
        "scope": Value::from_iter(facts(assessment)),
        "summary": Value::from_iter(Status::ALL.map(|it| (it.name(), assessment.count(it)))),
        "controls": Value::from_iter(controls.iter().map(control)),
        "not_in_table": Value::from_iter(unlisted),
        "unmapped": fingerprints(unmapped.iter().copied()),
    });
    write_json(&report, out)
}

fn control(appraisal: &Appraisal<'_>) -> Value {
    let Appraisal { entry, status, open, set_aside, checked, unchecked } = appraisal;
    let remark = |it: &Remark| json!({ "subjects": it.subjects, "detail": it.detail });
    let aside = |(finding, why): &(&Finding, String)| json!({ "fingerprint": finding.fingerprint.to_string(), "reason": why });
    json!({
        "id": entry.id,
        "title": entry.title,
        "statement": entry.statement,
        "coverage": entry.coverage,
        "status": status.name(),
        "findings": fingerprints(open.iter().copied()),
        "set_aside": Value::from_iter(set_aside.iter().map(aside)),
        "checked": Value::from_iter(checked.iter().map(remark)),
        "unchecked": Value::from_iter(unchecked.iter().map(remark)),
        "note": entry.note,
    })
}

fn fingerprints<'a>(findings: impl Iterator<Item = &'a Finding>) -> Value {
    findings.map(|it| it.fingerprint.to_string()).collect()
}
