//! From all that a review has seen to what it reports.

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_finding::{
    ChangeSummary, Claim, Edit, Excerpt, Finding, Introduction, LineIndex, Location, Note,
    NoteKind, ReportPath, ScanResult, counted, hashed_text,
};

use super::reviewed::{Reviewed, in_order};
use super::steps::{Review, Step};
use super::{Outside, Side, compare, history};
use crate::exclusions::IGNORE_FILE;
use crate::target::CONFIG_FILE;
use crate::{VERDICTS_FILE, other_languages};

/// How many of the files that were not analysed are named.
const MAX_NAMED_FILES: usize = 10;
const MAX_NEARBY_EDITS: usize = 10;

/// Whether the outside scanner that a finding is from failed on a side.
fn has_failed(side: &ScanResult, finding: &Finding) -> bool {
    side.scanners.iter().any(|run| run.failure.is_some() && run.name == finding.rule.origin().0)
}

impl Review {
    pub(super) fn so_far(&self, outside: Option<&Outside<'_>>) -> Reviewed {
        let (mut all, mut change) = (ScanResult::default(), ChangeSummary::default());
        self.add_findings(&mut all, &mut change);
        self.add_notes(&mut all, &mut change, outside);
        self.mask(&mut all.findings, &mut change.added_suppressions);
        Reviewed {
            change: self.change.clone(),
            config: self.config.clone(),
            masks: self.masks.clone(),
            result: ScanResult { change: Some(change), ..all },
        }
    }

    /// Whether there is code to show in its result that cannot be masked yet.
    pub(super) fn wants_mask(&self, result: &ScanResult) -> bool {
        let adds_suppressions = result.change.iter().any(|it| !it.added_suppressions.is_empty());
        !self.is_masked && (adds_suppressions || !result.findings.is_empty())
    }

    fn add_findings(&self, all: &mut ScanResult, change: &mut ChangeSummary) {
        let [base, head] = &self.seen;
        // Without all of an outside scanner's findings in the base, old ones would pass for new.
        let shown = || head.findings.iter().filter(|finding| !has_failed(base, finding));
        let [gone, come] =
            compare::leftovers(&self.diff, &base.findings, shown().chain(&head.suppressed));
        let is_unrelated = |side: Side, claim: Claim<'_>| {
            matches!(self.ties[side as usize].get(&claim.id()), Some(None))
        };
        let is_new =
            |claim: Claim<'_>| come.contains(&claim.id()) && !self.inherited.contains(&claim.id());

        let is_introduced = |claim: Claim<'_>| is_new(claim) && !is_unrelated(Side::Head, claim);
        let lost_check = |claim: Claim<'_>| self.weakened.get(&claim.id());

        for finding in shown() {
            match finding.narrowed(|claim| is_introduced(claim) || lost_check(claim).is_some()) {
                Some(new) => {
                    let claims = || Claim::all(finding).into_iter();
                    let is_new_source = claims().any(is_introduced) && !claims().all(is_new);
                    let mut removed_checks: Vec<Edit> =
                        claims().filter_map(lost_check).cloned().collect();
                    in_order(&mut removed_checks);
                    let introduction =
                        Introduction { is_new_source, removed_checks, ..self.introduction(&new) };
                    change.introductions.entry(new.fingerprint).or_insert(introduction);
                    all.findings.push(new);
                }
                None if Claim::all(finding).into_iter().all(is_new) => {
                    change.unrelated.push(finding.clone())
                }
                None => {}
            }
        }

        // What could not be read is not thereby fixed.
        let unread = head.notes.iter().filter(|note| note.kind != NoteKind::Suppression);
        let unread: FxHashSet<&[u8]> = unread.map(|note| note.path.as_bytes()).collect();
        let is_unread = |location: &Location| {
            let file = self.diff.file(Side::Base, &location.path);
            let path = file.map_or(&location.path, |file| &file.name).as_bytes();
            let mut above = memchr::memchr_iter(b'/', path).map(|end| &path[..end]);
            // An unchanged file is read no worse than it was.
            (file.is_some() && unread.contains(path)) || above.any(|it| unread.contains(it))
        };
        let merged = head
            .findings
            .iter()
            .flat_map(|it| it.also_reported_by.iter().map(|rule| (&it.location.path, &rule.id)));
        let merged: FxHashSet<_> = merged.collect();
        let is_fixed = |claim: Claim<'_>| {
            gone.contains(&claim.id())
                && !is_unrelated(Side::Base, claim)
                && !claim.locations().any(is_unread)
                && !has_failed(head, claim.finding)
                && !merged.contains(&(&claim.finding.location.path, &claim.finding.rule.id))
        };
        let fixed = base.findings.iter().filter(|it| Claim::all(it).into_iter().all(is_fixed));
        change.fixed.extend(fixed.cloned());

        let [_, hidden] = compare::leftovers(&self.diff, &base.suppressed, &head.suppressed);
        let is_hidden = |it: &&Finding| Claim::all(it).iter().any(|it| hidden.contains(&it.id()));
        all.summary.suppressed += head.suppressed.iter().filter(is_hidden).count();

        let lists = self.seen.iter().flat_map(|seen| [&seen.findings, &seen.suppressed]);
        let mut known: FxHashSet<u64> = lists.flatten().map(history::value).collect();
        for (commit, finding) in
            self.in_commits.iter().filter(|it| known.insert(history::value(&it.1)))
        {
            let introduction =
                Introduction { commit: Some(commit.to_string()), ..Default::default() };
            change.introductions.entry(finding.fingerprint).or_insert(introduction);
            all.findings.push(finding.clone());
        }
    }

    fn introduction(&self, finding: &Finding) -> Introduction {
        let claims = Claim::all(finding);
        let written = |location: &Location| {
            let mut lines = location.start.line..=location.end.line;
            let line =
                lines.find(|&line| self.diff.has_edited(Side::Head, &location.path, line))?;
            Some(Edit { path: location.path.clone(), line, is_removal: false })
        };
        let mut changed_lines: Vec<Edit> =
            claims.iter().flat_map(|it| it.locations()).filter_map(written).collect();
        let ties =
            claims.iter().filter_map(|it| self.ties[Side::Head as usize].get(&it.id())?.as_ref());
        let mut nearby_edits: Vec<Edit> =
            ties.filter(|_| changed_lines.is_empty()).flatten().cloned().collect();
        in_order(&mut changed_lines);
        in_order(&mut nearby_edits);
        nearby_edits.truncate(MAX_NEARBY_EDITS);
        Introduction { changed_lines, nearby_edits, ..Introduction::default() }
    }

    fn add_notes(
        &self,
        all: &mut ScanResult,
        change: &mut ChangeSummary,
        outside: Option<&Outside<'_>>,
    ) {
        let (head, concerned) = (&self.seen[Side::Head as usize], self.diff.concerned());
        let is_written = |note: &Note| {
            note.line.is_some_and(|it| self.diff.has_edited(Side::Head, &note.path, it))
        };
        for note in head.notes.iter().filter(|note| concerned.contains(&note.path)) {
            if note.kind != NoteKind::Suppression || is_written(note) {
                let mut note = note.clone();
                self.masks.iter().for_each(|mask| mask.in_place(&mut note.reason));
                all.notes.push(note);
            }
        }
        change.added_suppressions.extend(self.added_suppressions());

        let names = [CONFIG_FILE, IGNORE_FILE, VERDICTS_FILE]
            .into_iter()
            .chain(outside.iter().flat_map(|it| it.settings).copied());
        let names: Vec<&str> = names.collect();
        let is_setting = |path: &&std::path::PathBuf| {
            names.iter().any(|name| path.ends_with(name)) || self.config.files.contains(path)
        };
        if !self.change.is_first() {
            let settings = self.diff.paths.iter().filter(is_setting);
            change.changed_settings.extend(settings.map(|path| self.diff.report_path(path)));
        }
        change.comparisons.push(self.change.comparison.clone());
        change.changed_files += self.diff.paths.len();
        change.unfinished.extend(self.unfinished(outside));

        let files = self.plan.files[Side::Head as usize].iter();
        let sources = files
            .clone()
            .filter(|it| self.plan.sources.contains(&self.diff.report_path(it)))
            .count();
        all.summary.files += sources;
        all.summary.other_files += files.len() - sources;
        all.other_languages = other_languages::count(files.as_slice());
        all.summary.binary_files += head.summary.binary_files;
        all.scanners.extend(self.seen.iter().flat_map(|seen| &seen.scanners).cloned());
        all.base = self.change.head.repository.root().into();
        all.rules = self.config.enabled_rules();
    }

    /// Those on written lines, less as many of the same wording as the change took out.
    fn added_suppressions(&self) -> Vec<Note> {
        let edited = |side: Side| {
            self.seen[side as usize].suppressions.iter().filter(move |note| {
                note.line.is_some_and(|line| self.diff.has_edited(side, &note.path, line))
            })
        };
        let mut removed = FxHashMap::<&str, usize>::default();
        edited(Side::Base).for_each(|note| *removed.entry(&note.reason).or_default() += 1);
        let is_added = |note: &&Note| {
            removed
                .get_mut(&*note.reason)
                .filter(|count| **count > 0)
                .map(|count| *count -= 1)
                .is_none()
        };
        edited(Side::Head).filter(is_added).cloned().collect()
    }

    fn unfinished(&self, outside: Option<&Outside<'_>>) -> Vec<String> {
        let mut steps = Vec::from_iter(self.pending.iter().copied());
        steps.dedup_by(|a, b| matches!((a, b), (Step::Commits(_), Step::Commits(_))));
        let describe = |step| match step {
            Step::Secrets => {
                format!("secrets in {}", counted(self.diff.paths.len(), "changed file"))
            }
            Step::Commits(first) => {
                format!("secrets in {}", counted(self.change.commits.len() - first, "commit"))
            }
            Step::Language(language) => {
                let files = &self.plan.languages[&language].files;
                let mut names =
                    Vec::from_iter(files.iter().take(MAX_NAMED_FILES).map(ToString::to_string));
                names.extend(
                    (files.len() > names.len())
                        .then(|| format!("and {} more", files.len() - MAX_NAMED_FILES)),
                );
                format!("{} code ({})", language.name(), names.join(", "))
            }
            Step::Outside => format!("what {} would find", outside.map_or("", |it| &it.names)),
        };
        steps.into_iter().map(describe).collect()
    }

    fn mask(&self, findings: &mut [Finding], suppressions: &mut [Note]) {
        let mut texts = FxHashMap::<ReportPath, String>::default();
        for path in findings.iter().filter(|_| self.is_masked).map(|it| &it.location.path) {
            let read = || self.diff.text(Side::Head, &self.change.target().file(path));
            texts.entry(path.clone()).or_insert_with(read);
        }
        let files: FxHashMap<_, _> =
            texts.iter().map(|(path, text)| (path, (text, LineIndex::new(text)))).collect();
        for finding in findings {
            self.masks.iter().for_each(|mask| mask.finding(finding));
            // GitHub's hash of a line is easily undone.
            let hashed = files.get(&finding.location.path).and_then(|(text, lines)| {
                Some(hashed_text(text, lines.line(finding.location.start.line)?.start))
            });
            let is_safe =
                hashed.is_some_and(|it| self.masks.iter().all(|mask| mask.text(it) == it));
            finding.line_hash.take_if(|_| !is_safe);
            if self.is_masked {
                continue;
            }
            let steps = finding.flows.iter_mut().flat_map(|flow| &mut flow.steps);
            for location in steps.map(|step| &mut step.location).chain([&mut finding.location]) {
                location.excerpt = Excerpt { text: "".into(), marked: 0..0 };
            }
        }
        for note in suppressions {
            self.masks.iter().for_each(|mask| mask.in_place(&mut note.reason));
            if !self.is_masked {
                note.reason.truncate(note.reason.find(']').map_or(0, |end| end + 1));
            }
        }
    }
}
