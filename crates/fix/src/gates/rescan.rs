//! The third gate: each patch's finding is gone, and nothing has been added or hidden.

use std::collections::{BTreeMap, HashMap};

use sluice_finding::{Finding, LineIndex, Location, NoteKind, Pairing, Position, ReportPath};

use super::Candidate;
use crate::outcome::Gate;
use crate::patch::{Author, Edited};
use crate::source::range_of;
use crate::tree::Tree;

pub(super) struct Problem {
    pub gate: Gate,
    /// Its position among the candidates.
    pub culprit: Option<usize>,
    pub detail: String,
}

/// The scans before and after some edits.
pub(super) struct Comparison<'a> {
    old: &'a Tree,
    new: &'a Tree,
    files: HashMap<&'a ReportPath, (&'a Edited<'a>, LineIndex<'a>, LineIndex<'a>)>,
}

impl<'a> Comparison<'a> {
    pub fn new(old: &'a Tree, new: &'a Tree, files: &'a [Edited<'a>]) -> Self {
        let indexed = files.iter().map(|it| {
            (&it.before.path, (it, LineIndex::new(&it.before.text), LineIndex::new(&it.after.text)))
        });
        Self { old, new, files: indexed.collect() }
    }

    /// For each old finding, the new one that it has become.
    pub fn successors(&self) -> Vec<Option<usize>> {
        let (old, new) = (self.old.findings(), self.new.findings());
        let mut pairing = Pairing::new(old.len(), new.len());
        let place = |it: &'a Finding| (&it.rule.id, &it.location.path);
        // When the first of two equal expressions is fixed, the second takes over its fingerprint.
        pairing.by(
            |at| Some((place(&old[at]), self.moved(&old[at].location))),
            |at| Some((place(&new[at]), new[at].location.start)),
        );
        pairing.by(|at| Some(old[at].fingerprint), |at| Some(new[at].fingerprint));
        let rewritten = |it: &'a Finding| {
            self.files.contains_key(&it.location.path).then(|| (place(it), &it.symbol))
        };
        pairing.by(
            |at| rewritten(&old[at]).filter(|_| self.is_touched(&old[at].location)),
            |at| rewritten(&new[at]),
        );
        let mut successors = vec![None; old.len()];
        for at in 0..new.len() {
            pairing.partner(at).inspect(|&partner| successors[partner] = Some(at));
        }
        successors
    }

    pub fn problems(&self, successors: &[Option<usize>], patches: &[&Candidate]) -> Vec<Problem> {
        let (old, new) = (self.old.findings(), self.new.findings());
        let mut problems = self.unread(patches);
        // The findings of a file that was not read prove nothing.
        if !problems.is_empty() {
            return problems;
        }
        let mut add =
            |culprit, detail| problems.push(Problem { gate: Gate::Rescan, culprit, detail });
        for (at, candidate) in patches.iter().enumerate() {
            if let Some(left) = successors[candidate.finding] {
                add(Some(at), format!("the finding is still reported, at {}", new[left].location));
            }
        }
        let mut known_flows = vec![None; new.len()];
        for (finding, successor) in old.iter().zip(successors) {
            successor.inspect(|&at| known_flows[at] = Some(finding.flows.len()));
        }
        for (finding, known) in new.iter().zip(known_flows) {
            let Finding { rule, location, flows, message, .. } = finding;
            let what = match known {
                None => "",
                Some(count) if flows.len() > count => "a source of ",
                Some(_) => continue,
            };
            let detail = format!("it adds {what}{} at {location}: {message}", rule.id);
            add(self.cause_of(finding, patches), detail);
        }
        if self.new.scan.result.summary.suppressed > self.old.scan.result.summary.suppressed {
            add(None, "it brings a finding under a suppression".to_owned());
        }
        problems
    }

    /// A problem for each of a model's patches whose input still breaks its rule in its function,
    /// with too little confidence for the rescan.
    pub fn obscured(&self, audit: &[Finding], patches: &[&Candidate]) -> Vec<Problem> {
        let sources = |finding: &Finding| -> Vec<_> {
            let firsts =
                finding.flows.iter().filter_map(|flow| Some((flow.input, flow.steps.first()?)));
            firsts.map(|(input, step)| (input, step.location.path.clone())).collect()
        };
        let is_reported =
            |it: &Finding| self.new.findings().iter().any(|new| new.fingerprint == it.fingerprint);
        let problem = |(at, candidate): (usize, &&Candidate)| {
            let old = &self.old.findings()[candidate.finding];
            let left = audit.iter().find(|it| {
                (&it.rule.id, &it.location.path, &it.symbol)
                    == (&old.rule.id, &old.location.path, &old.symbol)
                    && sources(it).iter().any(|source| sources(old).contains(source))
                    && !is_reported(it)
            });
            let left = left.filter(|_| candidate.patch.author == Author::Model)?;
            let detail =
                format!("the finding is still reported at low confidence, at {}", left.location);
            Some(Problem { gate: Gate::Rescan, culprit: Some(at), detail })
        };
        patches.iter().enumerate().filter_map(problem).collect()
    }

    /// A problem for each file of which less is read or analysed than was.
    fn unread(&self, patches: &[&Candidate]) -> Vec<Problem> {
        let mut known = BTreeMap::<_, usize>::new();
        for note in &self.old.scan.result.notes {
            *known.entry((&note.path, note.kind)).or_default() += 1;
        }
        let added = self.new.scan.result.notes.iter().filter(|note| {
            let count = known.entry((&note.path, note.kind)).or_default();
            note.kind != NoteKind::Suppression
                && count.checked_sub(1).map(|it| *count = it).is_none()
        });
        let problem = |note: &sluice_finding::Note| Problem {
            gate: if note.kind == NoteKind::PartlyAnalysed { Gate::Rescan } else { Gate::Parse },
            culprit: only(patches, |it| it.patch.files.of(&note.path).is_some()),
            detail: format!("it leaves {} {}", note.path, note.kind.name()),
        };
        added.map(problem).collect()
    }

    /// The one patch that edits a file of a new finding's trace, or else a line of it.
    fn cause_of(&self, finding: &Finding, patches: &[&Candidate]) -> Option<usize> {
        let edits_file =
            |it: &Candidate, place: &Location| it.patch.files.of(&place.path).is_some();
        let edits_line = |it: &Candidate, place: &Location| {
            let (Some(own), Some((file, _, lines))) =
                (it.patch.files.of(&place.path), self.files.get(&place.path))
            else {
                return false;
            };
            let line = |offset| lines.position(offset).line;
            file.edits.placed().any(|(edit, new)| {
                own.iter().any(|it| it == edit)
                    && line(new.start) <= place.end.line
                    && place.start.line <= line(new.end)
            })
        };
        only(patches, |it| finding.locations().any(|place| edits_file(it, place)))
            .or_else(|| only(patches, |it| finding.locations().any(|place| edits_line(it, place))))
    }

    fn moved(&self, place: &Location) -> Position {
        let Some((file, old, new)) = self.files.get(&place.path) else { return place.start };
        new.position(file.edits.moved(range_of(place, old).start))
    }

    fn is_touched(&self, place: &Location) -> bool {
        let file = self.files.get(&place.path);
        file.is_some_and(|(file, old, _)| file.edits.touch(&range_of(place, old)))
    }
}

/// The position of the only patch that passes a test.
pub(super) fn only(patches: &[&Candidate], test: impl Fn(&Candidate) -> bool) -> Option<usize> {
    let mut passing = (0..patches.len()).filter(|&at| test(patches[at]));
    passing.next().filter(|_| passing.next().is_none())
}
