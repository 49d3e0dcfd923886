//! Adds outside scanners' reports to a scan's result.

use std::collections::BTreeMap;
use std::mem::take;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_finding::{
    Finding, Fingerprint, FlowId, Location, Note, NoteKind, PlaceName, ScanResult,
};
use sluice_scan::{Config, Exemption, Mask, Scan, Survey};

use crate::alert::{Alert, Paths, Report, Subject};
use crate::claim::{Entry, Tree, tidy};
use crate::merge::{self, Claim};
use crate::paths::{self, Located};
use crate::{packages, secret};

/// Afterwards the result is masked with every secret that any of the reports names.
pub fn combine(scan: &mut Scan, survey: &Survey<'_>, config: &Config, mut reports: Vec<Report>) {
    let (mut result, mut mask) = (take(&mut scan.result), take(&mut scan.mask));
    let located: Vec<Located> = reports.iter_mut().map(|one| paths::locate(one, survey)).collect();
    let code = scan.code();
    let texts = read_files(&reports, &located, survey);
    let tree = Tree::new(survey, &texts, &code);

    let mut entries = Vec::new();
    for (report, located) in reports.into_iter().zip(&located) {
        let is_sbom = matches!(report.paths, Paths::Sbom(_));
        result.scanners.extend(report.runs);
        for remark in report.remarks {
            let file = located.get(&remark.place.path);
            if is_sbom || !file.is_some_and(|file| survey.leaves_out(file)) {
                let path = tree.report_path(&remark.place, located);
                let (line, kind) = (remark.place.start_line, remark.kind);
                result.notes.push(Note { path, line, kind, reason: remark.reason });
            }
        }
        entries.extend(report.alerts.into_iter().map(|mut alert: Alert| {
            secret::recognise(&mut alert);
            Entry { alert, located, is_sbom }
        }));
    }
    // A value is secret even where its own alert is suppressed or excluded.
    let secrets: Vec<&str> = entries.iter().flat_map(|entry| tree.secrets(entry)).collect();
    // In sluice's own findings, a part of a value may be hidden already.
    let remains: Vec<_> = secrets.iter().map(|value| mask.text(value)).collect();
    secrets
        .iter()
        .copied()
        .chain(remains.iter().map(AsRef::as_ref))
        .for_each(|value| mask.add(value));
    for (file, text) in &texts {
        mask.add_found(&survey.project_path(file).to_string(), text);
    }
    entries.retain(|entry| is_wanted(entry, survey, &mut result));
    result.notes.extend(entries.iter().filter_map(|entry| tree.note_if_unseen(entry)));

    let (dependencies, flaws): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| matches!(entry.alert.subject, Subject::Package(_)));
    let claims = claims(flaws, &tree, config, &mask, &mut result.notes);
    let same_scope = |one: &Location, other: &Location| tree.same_scope(one, other);
    let merged = merge::merge(take(&mut result.findings), &result.suppressed, claims, &same_scope);
    result.findings = merged.findings;
    result.summary.suppressed += merged.suppressed;
    packages::report(dependencies, &tree, &code, &mask, &mut result);

    let count = result.findings.len();
    result.findings.retain(|finding| finding.confidence >= config.settings.min_confidence);
    result.summary.outside_unsure = count - result.findings.len();
    for finding in &mut result.findings {
        finding.line_hash.take_if(|_| tree.may_hash_a_secret(&finding.location, &mask));
    }
    finish(&mut result, &mask);
    (scan.result, scan.mask) = (result, mask);
}

/// The only place where a report's path is opened. The user named the SBOM; anything else must be
/// a file that the scan listed, so nothing ignored, linked or beyond the root is ever quoted.
fn read_files(
    reports: &[Report],
    located: &[Located],
    survey: &Survey<'_>,
) -> BTreeMap<PathBuf, String> {
    let sboms = reports.iter().filter_map(|report| match &report.paths {
        Paths::Sbom(file) => Some(file),
        _ => None,
    });
    let listed = located.iter().flat_map(|paths| paths.values()).filter(|file| survey.lists(file));
    let files: FxHashSet<&PathBuf> = listed.chain(sboms).collect();
    files.into_iter().filter_map(|file| Some((file.clone(), Survey::read(file).ok()?))).collect()
}

fn is_wanted(entry: &Entry<'_>, survey: &Survey<'_>, result: &mut ScanResult) -> bool {
    let is_excluded = !entry.is_sbom && entry.file().is_some_and(|file| survey.leaves_out(file));
    if is_excluded {
        result.summary.outside_excluded += 1;
    } else if entry.alert.is_suppressed {
        result.summary.suppressed += 1;
    }
    !is_excluded && !entry.alert.is_suppressed
}

/// Also takes back the note on a suppression that turns out to have a use.
fn claims(
    entries: Vec<Entry<'_>>,
    tree: &Tree<'_>,
    config: &Config,
    mask: &Mask,
    notes: &mut Vec<Note>,
) -> Vec<Claim> {
    let mut exemptions = FxHashMap::<&Path, Vec<Exemption>>::default();
    let mut used = FxHashSet::default();
    let mut claims = Vec::new();
    for entry in entries {
        let analysed = entry.file().and_then(|file| Some((file, tree.sheet(file)?)));
        let mut claim = tree.claim(entry, mask);
        let Finding { rule, location, .. } = &claim.finding;
        if let Some((file, sheet)) = analysed
            && let (Some(module), Some(offset)) = (sheet.module, sheet.lines.offset(location.start))
        {
            let all = exemptions
                .entry(file)
                .or_insert_with(|| Exemption::all(sheet.text, module, config));
            let applies = |exemption: &&Exemption| {
                exemption.covers.contains(&offset)
                    && (exemption.outside_rules.contains(&rule.id)
                        || merge::are_alike(&exemption.cwes, &rule.cwes))
            };
            if let Some(exemption) = all.iter().find(applies) {
                used.insert((location.path.clone(), Some(exemption.line)));
                claim.is_exempt = true;
            }
        }
        claims.push(claim);
    }
    notes.retain(|note| {
        note.kind != NoteKind::Suppression || !used.contains(&(note.path.clone(), note.line))
    });
    claims
}

fn finish(result: &mut ScanResult, mask: &Mask) {
    result.findings.sort_by_cached_key(|finding| {
        let Location { path, start, end, .. } = &finding.location;
        (path.clone(), *start, *end, finding.rule.id.clone(), finding.fingerprint)
    });
    tell_twins_apart(&mut result.findings);
    mask.result(result);
    for note in &mut result.notes {
        note.reason = tidy(&note.reason, mask);
    }
    for failure in result.scanners.iter_mut().filter_map(|run| run.failure.as_mut()) {
        *failure = tidy(failure, mask);
    }
    result.notes.sort();
    result.notes.dedup();
    result.scanners.sort();
    result.scanners.dedup();
}

/// Where a file could not be read, only their order tells equal alerts apart.
fn tell_twins_apart(findings: &mut [Finding]) {
    let mut seen = FxHashMap::<Fingerprint, usize>::default();
    for finding in findings.iter_mut().filter(|finding| finding.rule.is_outside()) {
        let count = seen.entry(finding.fingerprint).or_default();
        if *count > 0 {
            let twin = |name: String| {
                PlaceName { path: b"", symbol: "", expression: name.as_bytes(), ordinal: *count }
                    .id()
            };
            finding.fingerprint =
                Fingerprint::new(&finding.rule.id, twin(finding.fingerprint.to_string()));
            for flow in &mut finding.flows {
                flow.id = FlowId::new(finding.fingerprint, twin(flow.id.to_string()));
            }
        }
        *count += 1;
    }
}
