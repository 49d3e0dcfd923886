//! Whether the change is the cause of a claim that came or went, or that has lost a check.

use rustc_hash::FxHashSet;
use sluice_finding::{Claim, Confidence, Fingerprint, Flow, InputKind, Location, StepKind};
use sluice_ir::Language;

use super::checks::Checks;
use super::diff::Diff;
use super::ties::{Reach, Ties};
use super::{Review, Side, compare};
use crate::Scan;

/// The engine keeps only a few more than this in one value.
const MANY_SOURCES: usize = 4;

impl Review {
    pub(super) fn find_weakened(&mut self, scans: &[Scan; 2], language: Language) {
        let [base, head] = scans.each_ref().map(|scan| &scan.result.findings);
        let pairs = compare::pairs(&self.diff, base, head);
        if pairs.is_empty() {
            return;
        }
        let code =
            scans.each_ref().map(|scan| scan.code().into_iter().find(|it| it.language == language));
        let [Some(base), Some(head)] = &code else { return };
        let sides = [(base, Side::Base), (head, Side::Head)]
            .map(|(code, side)| Ties::new(code, &self.diff, side, Vec::new()));
        let checks = Checks::new(&self.diff, &sides);
        let lost = pairs.into_iter().filter_map(|pair| Some((pair[1].id(), checks.lost_by(pair)?)));
        self.weakened.extend(lost);
    }

    /// `thinned` are the findings that have lost a source.
    pub(super) fn tie(
        &mut self,
        side: Side,
        scan: &Scan,
        language: Language,
        leftover: &FxHashSet<String>,
        thinned: &FxHashSet<Fingerprint>,
    ) {
        if leftover.is_empty() {
            return;
        }
        let code = scan.code();
        let Some(code) = code.iter().find(|code| code.language == language) else { return };
        let everywhere = self.plan.languages[&language].everywhere.clone();
        let ties = Ties::new(code, &self.diff, side, everywhere);
        for finding in &scan.result.findings {
            let (claims, shared): (Vec<_>, Vec<_>) =
                Claim::all(finding).into_iter().partition(|claim| leftover.contains(&claim.id()));
            let count = claims.len() + shared.len();
            let was_open_to_callers = shared.into_iter().any(is_from_a_caller);
            // Of a finding with many sources, even sure ones come and go as others crowd them out.
            let is_steady = claims.len() == count || count < MANY_SOURCES;
            let has_made_room = !is_steady && thinned.contains(&finding.fingerprint);
            for claim in claims {
                let is_another_caller = was_open_to_callers && is_from_a_caller(claim);
                if is_another_caller && only_hands_on(claim, &self.diff, side) {
                    self.ties[side as usize].insert(claim.id(), None);
                    continue;
                }
                let reach = if has_made_room || is_another_caller {
                    Reach::Functions
                } else {
                    Reach::Files
                };
                let is_sure = |flow: &Flow| is_steady && flow.confidence == Confidence::High;
                // To miss a fix does no harm, so nothing is called one without a tie.
                let is_exact = claim.flow.is_none_or(|flow| side == Side::Head && is_sure(flow));
                let edits =
                    Some(ties.edits(claim, reach)).filter(|edits| is_exact || !edits.is_empty());
                self.ties[side as usize].insert(claim.id(), edits);
            }
        }
    }
}

fn is_from_a_caller(claim: Claim<'_>) -> bool {
    claim.flow.is_some_and(|flow| flow.input == InputKind::Library)
}

/// Whether a flow starts at a parameter that the change wrote, and goes on into code that it did
/// not. Such a wrapper or overload gives a library's callers nothing that they lacked.
fn only_hands_on(claim: Claim<'_>, diff: &Diff, side: Side) -> bool {
    let is_written = |at: &Location| {
        (at.start.line..=at.end.line).any(|line| diff.has_edited(side, &at.path, line))
    };
    let steps = claim.flow.iter().flat_map(|flow| &flow.steps);
    let mut uses = steps.filter(|step| matches!(step.kind, StepKind::Built | StepKind::Sink));
    is_written(claim.source()) && !uses.any(|step| is_written(&step.location))
}
