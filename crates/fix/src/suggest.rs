//! Exact fixes for a report to offer. They apply and parse, and have been through no other gate.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use sluice_finding::{Finding, Fingerprint, LineIndex, Replacement, Suggestion};
use sluice_scan::{Mask, Target};

use crate::gates::parse;
use crate::patch::Patch;
use crate::source::Source;
use crate::{exact, mechanical, secrecy};

/// Keeps a scan quick, however many findings one file has.
const MEGABYTES_FOR_A_FILE: usize = 1;
/// The same for a whole report, whose most severe findings come first.
const MAX_ATTEMPTS: usize = 2_000;

/// For findings in the order of a report. `masks` have every secret that was met.
pub fn suggest(
    findings: &[Finding],
    target: &Target,
    masks: &[&Mask],
) -> BTreeMap<Fingerprint, Suggestion> {
    let mut own = Vec::from_iter(findings.iter().filter(|it| exact::has_fixer(it)));
    if own.len() > MAX_ATTEMPTS {
        own.sort_by_key(|it| Reverse((it.severity, it.confidence)));
        own.truncate(MAX_ATTEMPTS);
        own.sort_by_key(|it| &it.location.path);
    }
    let in_file = |findings: &[&Finding]| {
        let Ok(source) = Source::read(target, &findings[0].location.path) else {
            return Vec::new();
        };
        let patches = mechanical::patches(findings, &Arc::new(source), MEGABYTES_FOR_A_FILE);
        let suggested = findings.iter().zip(patches).filter_map(|(finding, patch)| {
            Some((finding.fingerprint, suggestion(&patch.ok()?, masks)?))
        });
        suggested.collect()
    };
    own.par_chunk_by(mechanical::in_same_file).flat_map_iter(in_file).collect()
}

fn suggestion(patch: &Patch, masks: &[&Mask]) -> Option<Suggestion> {
    let file = patch.files.made().ok()?.pop()?;
    parse::check(&file).ok()?;
    let hidden = |text: String| masks.iter().fold(text, |text, mask| mask.text(&text).into_owned());
    let shown = hidden(secrecy::masked(&file.after, &Mask::default()));
    let lines = LineIndex::new(&file.before.text);
    let mut replacements = Vec::<Replacement>::new();
    for (edit, placed) in file.edits.placed() {
        // Masked, it would break the code. Nor can a report carry bytes that are no character.
        if shown[placed] != edit.replacement
            || edit.replacement.contains(char::REPLACEMENT_CHARACTER)
        {
            return None;
        }
        let [start, end] = [edit.range.start, edit.range.end].map(|it| lines.position(it));
        // A reader need not keep the order of edits at one place.
        match replacements.last_mut().filter(|last| last.end == start) {
            Some(last) => {
                (last.end, last.text) = (end, format!("{}{}", last.text, edit.replacement))
            }
            None => replacements.push(Replacement { start, end, text: edit.replacement.clone() }),
        }
    }
    let sentences = [&patch.title].into_iter().chain(&patch.notes);
    let sentences = Vec::from_iter(sentences.map(|it| format!("{}.", it.trim_end_matches('.'))));
    Some(Suggestion { description: hidden(sentences.join(" ")), replacements })
}
