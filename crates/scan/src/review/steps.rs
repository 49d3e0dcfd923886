//! Runs a review step by step, so that it has something to show whenever time runs out.

use std::collections::VecDeque;
use std::mem::take;
use std::sync::Arc;

use gix::ObjectId;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_finding::{Claim, Edit, Finding, Fingerprint, Imported, ScanResult};
use sluice_ir::Language;

use super::diff::Diff;
use super::error::unless_lost;
use super::plan::Plan;
use super::{Change, Outside, ReviewError, Reviewed, Side, compare, history};
use crate::scope::Scope;
use crate::{Config, Mask, Progress, Scanner, Target};

/// How many commits are searched between two reports of the results so far.
const COMMITS_IN_A_STEP: usize = 64;

/// A change, and what is known of it so far.
pub struct Review {
    pub(super) change: Change,
    pub(super) config: Arc<Config>,
    pub(super) diff: Diff,
    pub(super) plan: Plan,
    pub(super) pending: VecDeque<Step>,
    /// All that the scans of each side have found.
    pub(super) seen: [ScanResult; 2],
    /// For each side, the edits behind the claims that only it has; `None` if they are unrelated.
    pub(super) ties: [FxHashMap<String, Option<Vec<Edit>>>; 2],
    /// The claims of the head that came in with a merge.
    pub(super) inherited: FxHashSet<String>,
    /// The claims of the head that the base has too, but behind a check that this edit deleted.
    pub(super) weakened: FxHashMap<String, Edit>,
    /// What the search of the changed files' text found.
    in_text: FxHashSet<Fingerprint>,
    pub(super) in_commits: Vec<(ObjectId, Finding)>,
    pub(super) masks: Vec<Arc<Mask>>,
    /// Whether `masks` knows the secrets of the unchanged files too. Until then no code is shown.
    pub(super) is_masked: bool,
}

/// In the order in which they are taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step {
    Secrets,
    /// From this one on.
    Commits(usize),
    Language(Language),
    Outside,
}

type Watch<'a> = &'a (dyn Fn(Progress) + Sync);

impl Review {
    /// Reviews each change with its settings. After every step `publish` is given the results so
    /// far, which say what is still to do; the last are complete.
    pub fn run(
        scanner: &Scanner,
        changes: Vec<(Config, Change)>,
        outside: Option<&Outside<'_>>,
        progress: Watch<'_>,
        publish: &mut (dyn FnMut(Vec<Reviewed>) + Send),
    ) -> Result<(), ReviewError> {
        let repository = changes.first().map(|(_, change)| change.head.repository.clone());
        let intact = |outcome| match &repository {
            Some(repository) => unless_lost(repository, outcome),
            None => outcome,
        };
        let run = || {
            let mut reviews = Vec::<Self>::new();
            for (config, change) in changes {
                // Models are compiled, and the cache is opened, once for all that agree on them.
                let known = reviews
                    .iter()
                    .map(|it| &it.config)
                    .find(|it| (it.definitions, &it.files) == (config.definitions, &config.files));
                let config = known.cloned().unwrap_or_else(|| Arc::new(config));
                reviews.push(Self::new(change, config, outside.is_some())?);
            }
            loop {
                intact(Ok(()))?;
                let so_far: Vec<Reviewed> = reviews.iter().map(|it| it.so_far(outside)).collect();
                let wants_mask =
                    reviews.iter().zip(&so_far).position(|(it, own)| it.wants_mask(&own.result));
                publish(so_far);
                let next = reviews
                    .iter()
                    .enumerate()
                    .filter_map(|(at, it)| Some((it.pending.front()?, at)));
                match (wants_mask, next.min().map(|(_, index)| index)) {
                    (Some(index), _) => reviews[index].learn_every_secret()?,
                    (None, Some(index)) => reviews[index].step(index, outside, progress)?,
                    (None, None) => break,
                }
            }
            free_later(reviews);
            Ok(())
        };
        intact(scanner.pool.install(run))
    }

    fn new(change: Change, config: Arc<Config>, has_outside: bool) -> Result<Self, ReviewError> {
        let diff = Diff::new(&change, [&change.base, &change.head])?;
        let plan = Plan::new(&diff, &config)?;
        let mut pending = VecDeque::from_iter((!diff.paths.is_empty()).then_some(Step::Secrets));
        pending.extend((0..change.commits.len()).step_by(COMMITS_IN_A_STEP).map(Step::Commits));
        pending.extend(plan.languages.keys().copied().map(Step::Language));
        let has_files = plan.files.iter().any(|files| !files.is_empty());
        pending.extend((has_outside && has_files).then_some(Step::Outside));
        Ok(Self {
            change,
            config,
            diff,
            plan,
            pending,
            seen: Default::default(),
            ties: Default::default(),
            inherited: FxHashSet::default(),
            weakened: FxHashMap::default(),
            in_text: FxHashSet::default(),
            in_commits: Vec::new(),
            masks: Vec::new(),
            is_masked: false,
        })
    }

    /// `number` tells this review from the others of its run.
    fn step(
        &mut self,
        number: usize,
        outside: Option<&Outside<'_>>,
        progress: Watch<'_>,
    ) -> Result<(), ReviewError> {
        match (self.pending.pop_front(), outside) {
            (Some(Step::Secrets), _) => self.scan_sides(None, &|_| {}),
            (Some(Step::Commits(first)), _) => self.search_commits(first),
            (Some(Step::Language(language)), _) => self.scan_sides(Some(language), progress),
            (Some(Step::Outside), Some(outside)) => self.run_outside(outside, number),
            _ => Ok(()),
        }
    }

    /// Analyses a language, or else searches the changed files for secrets.
    fn scan_sides(
        &mut self,
        language: Option<Language>,
        progress: Watch<'_>,
    ) -> Result<(), ReviewError> {
        let scope = |diff: &Diff| language.map_or_else(|| diff.scope(), Scope::Language);
        let scan = |diff: &Diff, side| {
            crate::scan(&diff.target(side, scope(diff)), &self.config, progress)
        };
        let diff = &self.diff;
        let [base, head] = Side::BOTH.map(|side| move || scan(diff, side));
        // From an empty cache, the head goes second and finds nearly all of its work done.
        let is_warm =
            language.is_some() && self.config.cache.is_warm(self.change.head.repository.root());
        let (base, head) = if is_warm { rayon::join(base, head) } else { (base(), head()) };
        let mut scans = [base?, head?];
        let routes = scans[Side::Base as usize].routes.clone();
        let scan_since_base = |target| {
            crate::scan(
                &Target { earlier_routes: routes.clone(), ..target },
                &self.config,
                progress,
            )
        };
        // This is rare, and a second scan is mostly replayed.
        if scans[Side::Head as usize].routes.has_lost_checks(&routes) {
            scans[Side::Head as usize] = scan_since_base(diff.target(Side::Head, scope(diff)))?;
        }
        let [base, head] = scans.each_ref().map(|scan| &scan.result);
        let leftovers = compare::leftovers(&self.diff, &base.findings, &head.findings);

        let is_gone = |claim: &Claim<'_>| leftovers[Side::Base as usize].contains(&claim.id());
        let gone = base.findings.iter().flat_map(Claim::all).filter(is_gone);
        let thinned: FxHashSet<Fingerprint> = gone.map(|claim| claim.finding.fingerprint).collect();

        let mut new = leftovers[Side::Head as usize].clone();
        for merged in &self.change.merged {
            if new.is_empty() {
                break;
            }
            // The same files are searched there, or a secret that came from it would not be seen.
            let diff = Diff::new(&self.change, [merged, &self.change.head])?;
            let other = scan_since_base(diff.target(Side::Base, scope(&self.diff)))?;
            let [_, unknown] = compare::leftovers(&diff, &other.result.findings, &head.findings);
            self.inherited.extend(new.extract_if(|id| !unknown.contains(id)));
            free_later(other);
        }

        // A check may have gone with what was merged in.
        if let Some(language) = language.filter(|_| self.change.merged.is_empty()) {
            self.find_weakened(&scans, language);
        }
        for side in Side::BOTH {
            let scan = &mut scans[side as usize];
            match language {
                Some(language) => {
                    self.tie(side, scan, language, &leftovers[side as usize], &thinned)
                }
                None => {
                    let found = scan.result.findings.iter().chain(&scan.result.suppressed);
                    self.in_text.extend(found.map(|finding| finding.fingerprint));
                    self.seen[side as usize].summary = scan.result.summary;
                }
            }
            // An analysis knows a file's comments and tests better than a search of its text does.
            let is_superseded = |it: &Finding| {
                language.is_some_and(|language| {
                    self.plan.languages[&language].sources.contains(&it.location.path)
                }) && self.in_text.contains(&it.fingerprint)
            };
            absorb(&mut self.seen[side as usize], take(&mut scan.result), is_superseded);
            self.masks.push(take(&mut scan.mask).into());
        }
        free_later(scans);
        Ok(())
    }

    fn search_commits(&mut self, first: usize) -> Result<(), ReviewError> {
        let commits = &self.change.commits[first..];
        let commits = &commits[..commits.len().min(COMMITS_IN_A_STEP)];
        let search = |&commit| history::added_by(commit, &self.change, &self.config);
        let searched: Vec<_> = commits.par_iter().map(search).collect();
        for (&commit, outcome) in commits.iter().zip(searched) {
            let (findings, notes) = outcome?;
            self.in_commits.extend(findings.into_iter().map(|finding| (commit, finding)));
            self.seen[Side::Head as usize].notes.extend(notes);
        }
        Ok(())
    }

    fn run_outside(&mut self, outside: &Outside<'_>, number: usize) -> Result<(), ReviewError> {
        for side in Side::BOTH.into_iter().filter(|&it| !self.plan.files[it as usize].is_empty()) {
            let root = outside.directory.join(format!("{number}-{side:?}"));
            let exported = outside.export(&self.diff, side, &self.plan.files[side as usize], &root);
            let (copy, notes) = exported.map_err(ReviewError::Export)?;
            // This gives the files' functions and comments. The findings are those of the whole.
            let mut scan = crate::scan(&copy, &Config::discover(&copy)?, &|_| {})?;
            let seen = &mut self.seen[side as usize];
            // An alert that is merged into a finding of the base must still be known for itself.
            let own = if side == Side::Base { take(&mut seen.findings) } else { Vec::new() };
            scan.result = take(seen);
            (outside.run)(&mut scan, &copy, &self.config).map_err(ReviewError::Outside)?;
            *seen = take(&mut scan.result);
            seen.findings.extend(own);
            seen.notes.extend(notes);
            self.masks.push(take(&mut scan.mask).into());
            for package in seen.findings.iter_mut().filter_map(|it| it.dependency.as_mut()) {
                if matches!(package.imported, Imported::No) {
                    package.imported =
                        Imported::Unknown("a review looks for it only in changed files");
                }
            }
        }
        Ok(())
    }

    /// A value that only an unchanged file shows to be secret must not be quoted either.
    fn learn_every_secret(&mut self) -> Result<(), ReviewError> {
        let whole = self.diff.target(Side::Head, Scope::Secrets);
        self.masks.push(crate::scan(&whole, &self.config, &|_| {})?.mask.into());
        // A partial clone may lack files that nothing else has needed.
        self.change.head.repository.forget_lost();
        self.is_masked = true;
        Ok(())
    }
}

fn absorb(seen: &mut ScanResult, later: ScanResult, is_superseded: impl Fn(&Finding) -> bool) {
    let lists = [(&mut seen.findings, later.findings), (&mut seen.suppressed, later.suppressed)];
    for (known, mut found) in lists {
        known.retain(|finding| !is_superseded(finding));
        known.append(&mut found);
        // Each language that may run a page reports it.
        let place = |it: &Finding| {
            (it.location.path.clone(), it.location.start, it.rule.id.clone(), it.location.end)
        };
        known.sort_by_cached_key(|it| (place(it), std::cmp::Reverse(it.confidence)));
        known.dedup_by_key(|it| place(it));
    }
    seen.notes.extend(later.notes);
    seen.suppressions.extend(later.suppressions);
    seen.suppressions.sort();
    seen.suppressions.dedup_by_key(|note| (note.path.clone(), note.line));
}

/// Programs take a while to free, and the process may well end first.
fn free_later(value: impl Send + 'static) {
    std::thread::spawn(move || drop(value));
}
