//! Triage by control. The judge, the gate and the cache are those of ordinary triage.

use sluice_finding::{Finding, Judgement, Outcome, ScanResult};
use sluice_triage::{Control, Requirement};

use crate::{Coverage, Entry, Table, Tool};

const NO_CODE: &str = "what the repository lacks is not in the code that a model sees";

/// Puts each open finding that awaits judgement, with each of its controls in turn, to `ask`, which
/// gives one judgement for each. The result must have its references to this table.
pub fn judge(
    result: &mut ScanResult,
    table: &Table,
    ask: impl FnOnce(&[(&Finding, Option<Control<'_>>)]) -> Vec<Judgement>,
) {
    let (code, files): (Vec<&Finding>, Vec<&Finding>) = result
        .awaiting_judgement()
        .partition(|it| !matches!(Tool::of(it), Tool::Repo | Tool::Sbom));
    let mut cases = Vec::new();
    for &finding in &code {
        let entries = table.controls.iter().filter(|entry| entry.takes(finding));
        cases.extend(entries.map(|entry| (finding, Some(entry.as_control()))));
    }
    let mut answers =
        ask(&cases).into_iter().chain(std::iter::repeat(Judgement::Unjudged(NO_CODE.into())));

    let awaiting = Vec::from_iter(code.iter().chain(&files).map(|it| it.fingerprint));
    let mut judgements = Vec::new();
    for fingerprint in awaiting {
        let refs = result.controls.refs.entry(fingerprint).or_default();
        refs.iter_mut().for_each(|reference| reference.judgement = answers.next());
        match decisive(refs.iter().filter_map(|it| it.judgement.as_ref())) {
            Some(judgement) => judgements.push((fingerprint, judgement.clone())),
            None => _ = result.triage.judgements.remove(&fingerprint),
        }
    }
    result.record(judgements);
    result.controls.is_triaged = true;
}

/// One confirmation is enough, and a finding is dismissed only if every answer dismisses it.
fn decisive<'a>(answers: impl Iterator<Item = &'a Judgement>) -> Option<&'a Judgement> {
    answers.min_by_key(|answer| match answer.outcome() {
        Outcome::Confirmed => 0,
        Outcome::Unjudged => 1,
        Outcome::Doubted => 2,
        Outcome::Dismissed => 3,
    })
}

/// The controls that a hunt reads code against: those that a tool could check, and none does.
pub fn requirements(table: &Table) -> Vec<Requirement<'_>> {
    let open = table.controls.iter().filter(|it| it.coverage == Coverage::NeedsTooling);
    open.map(|it| Requirement { control: it.as_control(), title: &it.title, words: &it.search })
        .collect()
}

impl Entry {
    fn as_control(&self) -> Control<'_> {
        Control { id: &self.id, statement: &self.statement }
    }
}
