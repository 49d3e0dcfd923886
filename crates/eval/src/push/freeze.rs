//! Fixes the pool for good, with a record of how it was made.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::catalog::Method;
use super::history::History;
use super::negatives::{Exclusion, Negatives};
use super::pool::{
    CONSTRUCTION, Change, ChangedFile, Kind, Label, LabelCheck, Pool, Repository, Target,
};
use super::verify::{Standing, Verification};
use super::{Bench, Case, Departure, draw, paths};
use crate::files::{self, Version};
use crate::groups::{grouped, sorted_set, summed};
use crate::runner::in_parallel;
use crate::{Error, Result};

const POOL: &str = "pool.json";
pub(super) const FREEZE: &str = "freeze.json";
const FAMILIES_VERSION: u32 = 1;
const LEAST_ELIGIBLE: usize = 40;

#[derive(Clone, Debug)]
pub struct FreezeOptions {
    pub name: String,
    pub seed: u64,
    /// Ordinary pushes for each positive.
    pub ratio: usize,
    /// Files that name the repositories to keep out. With none, the guard is not run.
    pub used: Vec<PathBuf>,
    /// Take labelled sites that name their data set, though nobody has checked them here.
    pub imported: bool,
    pub allow: BTreeSet<Departure>,
}

impl Default for FreezeOptions {
    fn default() -> Self {
        let (name, allow) = ("valid".to_owned(), BTreeSet::new());
        Self { name, seed: 0, ratio: 20, used: Vec::new(), imported: false, allow }
    }
}

/// The manifest of a pool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Freeze {
    pub schema_version: Version,
    pub pool: String,
    pub construction: String,
    pub freeze_digest: String,
    pub catalog_digest: String,
    pub verification_digest: String,
    pub used_set_digest: Option<String>,
    /// `held_out`, or `not_run`.
    pub guard_result: String,
    /// Repositories in the used set.
    pub dropped_count: usize,
    pub repositories: usize,
    pub positives: usize,
    pub ordinary: usize,
    pub negative_ratio: f64,
    /// Ordinary pushes that stand in for those of a repository with too few.
    pub ordinary_from_other_repositories: usize,
    pub history_heads: BTreeMap<String, String>,
    /// The first-parent commits of all repositories, and those that were looked at.
    pub commits: usize,
    pub commits_examined: usize,
    pub ordinary_exclusions: BTreeMap<Exclusion, usize>,
    /// Of positives, as are the next two.
    pub label_check_counts: BTreeMap<LabelCheck, usize>,
    pub label_sources: BTreeMap<String, usize>,
    pub departures: BTreeMap<Departure, usize>,
    /// Each advisory that gave no positive, and why.
    pub left_out: BTreeMap<String, String>,
}

/// The admitted cases of one fix.
type Positive<'a> = Vec<(&'a Case, LabelCheck)>;

struct Member<'a> {
    positives: Vec<Positive<'a>>,
    negatives: Negatives,
    is_short: bool,
}

impl Bench {
    /// Draws the ordinary pushes, and writes the pool and its manifest. Equal inputs give equal
    /// bytes, and a different pool that is there already is not replaced.
    pub fn freeze(&self, options: &FreezeOptions) -> Result<Freeze> {
        let cases = self.cases()?;
        let verifications = self.verifications(&cases)?;
        let guard = (!options.used.is_empty()).then(|| self.guard(&options.used)).transpose()?;
        let dropped = guard.as_ref().map_or(&[][..], |guard| &guard.dropped);
        let (members, left_out) = self.admit(&cases, &verifications, dropped, options)?;

        let asked = |member: &Member| member.positives.len().saturating_mul(options.ratio);
        let stock: Vec<_> =
            members.iter().map(|it| (asked(it), it.negatives.eligible.len())).collect();
        let quotas = draw::quotas(&stock);
        let work: Vec<_> = members.iter().zip(quotas.iter().copied()).collect();
        let built = in_parallel(&work, None, |&(member, quota)| {
            self.repository_of(member, quota, options.seed)
        })?;
        let pool = Pool {
            schema_version: Version,
            status: "frozen".to_owned(),
            pool: options.name.clone(),
            construction: CONSTRUCTION.to_owned(),
            families_version: FAMILIES_VERSION,
            seed: options.seed,
            repositories: built.into_iter().collect::<Result<_>>()?,
        };

        let positives = pool.changes().filter(|(_, change)| change.kind == Kind::Vulnerability);
        let labels: Vec<_> = positives.filter_map(|(_, change)| change.label.as_ref()).collect();
        let histories = || members.iter().map(|member| &member.negatives);
        let sources = members.iter().flat_map(|it| &it.positives).map(|it| &it[0].0.label_source);
        let ordinary = quotas.iter().sum();
        let freeze = Freeze {
            schema_version: Version,
            pool: options.name.clone(),
            construction: CONSTRUCTION.to_owned(),
            freeze_digest: files::digest_of_sorted_json(&pool)?,
            catalog_digest: files::digest_of_sorted_json(&cases)?,
            verification_digest: files::digest_of_sorted_json(&verifications)?,
            used_set_digest: guard.as_ref().map(|guard| guard.used_set_digest.clone()),
            guard_result: if guard.is_some() { "held_out" } else { "not_run" }.to_owned(),
            dropped_count: dropped.len(),
            repositories: members.len(),
            positives: labels.len(),
            ordinary,
            negative_ratio: (100.0 * ordinary as f64 / labels.len() as f64).floor() / 100.0,
            ordinary_from_other_repositories: (quotas.iter().zip(&stock))
                .map(|(quota, (asked, _))| quota.saturating_sub(*asked))
                .sum(),
            history_heads: histories().map(|it| (it.repository.clone(), it.head.clone())).collect(),
            commits: histories().map(|it| it.commits).sum(),
            commits_examined: histories().map(|it| it.examined).sum(),
            ordinary_exclusions: summed(histories().flat_map(|it| it.exclusions.clone())),
            label_check_counts: summed(labels.iter().map(|label| (label.label_check, 1))),
            label_sources: summed(sources.filter(|it| !it.is_empty()).map(|it| (it.clone(), 1))),
            departures: summed(labels.iter().flat_map(|it| &it.departures).map(|&it| (it, 1))),
            left_out,
        };
        self.store(&pool, freeze)
    }

    /// The pool, if it is still what was frozen.
    pub(super) fn frozen(&self) -> Result<(Pool, Freeze)> {
        let freeze: Freeze = self.read("freeze", FREEZE)?;
        let parsed: serde_json::Value = self.read("freeze", POOL)?;
        let path = self.directory.join(POOL);
        if files::digest_of_sorted_json(&parsed)? != freeze.freeze_digest {
            let cause =
                format!("it has changed since it was frozen: its digest is not that in {FREEZE}");
            return Err(Error::invalid(&path, cause));
        }
        let pool: Pool = serde_json::from_value(parsed).map_err(|it| Error::invalid(&path, it))?;
        let is_hex = |id: &&String| !id.is_empty() && id.bytes().all(|it| it.is_ascii_hexdigit());
        if !pool.changes().all(|(_, it)| [&it.id, &it.base, &it.head].iter().all(is_hex)) {
            return Err(Error::invalid(
                &path,
                "the ids of changes and commits must be hexadecimal",
            ));
        }
        Ok((pool, freeze))
    }

    fn store(&self, pool: &Pool, freeze: Freeze) -> Result<Freeze> {
        let path = self.directory.join(FREEZE);
        if files::read_json_if_present::<Freeze>(&path)?.is_some_and(|earlier| earlier != freeze) {
            return Err(Error::invalid(
                &path,
                "a different pool is frozen here; use another --dir",
            ));
        }
        // The manifest goes last, so a pool without one is not frozen yet.
        files::write_json(&self.directory.join(POOL), pool)?;
        files::write_json(&path, &freeze).map(|()| freeze)
    }

    /// The repositories that take part, and why each other advisory does not.
    fn admit<'a>(
        &self,
        cases: &'a [Case],
        verifications: &BTreeMap<String, Verification>,
        dropped: &[String],
        options: &FreezeOptions,
    ) -> Result<(Vec<Member<'a>>, BTreeMap<String, String>)> {
        let (mut members, mut left_out) = (Vec::new(), BTreeMap::new());
        for (name, own) in grouped(cases, |case| &case.repo) {
            let mut admitted = Vec::new();
            for &case in &own {
                let outcome = if dropped.contains(name) {
                    Err("its repository is in the used set".to_owned())
                } else {
                    admission(case, verifications.get(&case.id), options)
                };
                match outcome {
                    Ok(check) => admitted.push((case, check)),
                    Err(why) => drop(left_out.insert(case.advisory.clone(), why)),
                }
            }
            if admitted.is_empty() {
                continue;
            }
            let fixes = grouped(admitted, |(case, _)| (&case.commit, &case.parent));
            let positives: Vec<Positive> = fixes.into_values().collect();
            let negatives = self.negatives_of(&own)?;
            let count = negatives.eligible.len();
            let thirds = sorted_set(negatives.eligible.iter().map(|it| it.third)).len();
            let is_short = count
                < LEAST_ELIGIBLE.max(positives.len().saturating_mul(options.ratio))
                || thirds < 3;
            if is_short && !options.allow.contains(&Departure::ShortHistory) {
                let refusal = refusal(Departure::ShortHistory);
                let why =
                    format!("{refusal}; it has {count}, in {thirds} of its lifetime's thirds");
                left_out.extend(
                    positives.iter().flatten().map(|it| (it.0.advisory.clone(), why.clone())),
                );
            } else {
                members.push(Member { positives, negatives, is_short });
            }
        }
        for (case, _) in members.iter().flat_map(|member| member.positives.iter().flatten()) {
            left_out.remove(&case.advisory);
        }
        match left_out.first_key_value().filter(|_| members.is_empty()) {
            Some((advisory, why)) => {
                Err(Error::Usage(format!("no case can be frozen. For one, {advisory}: {why}")))
            }
            None if members.is_empty() => Err(Error::Usage("the catalog is empty".to_owned())),
            None => Ok((members, left_out)),
        }
    }

    fn repository_of(&self, member: &Member, quota: usize, seed: u64) -> Result<Repository> {
        let Case { repo, url, language, .. } = member.positives[0][0].0;
        let history = self.history(url)?;
        let id = format!("{:.16}", files::digest(repo));
        let mut changes = Vec::new();
        for positive in &member.positives {
            let Case { commit, parent, .. } = positive[0].0;
            let time = history.commit(commit)?.time;
            let mut backwards = change(&history, &id, Kind::Vulnerability, commit, parent)?;
            let mut forwards = change(&history, &id, Kind::Fix, parent, commit)?;
            backwards.label = Some(label(positive, member, Kind::Vulnerability, &forwards.id));
            forwards.label = Some(label(positive, member, Kind::Fix, &backwards.id));
            changes.extend([(time, backwards), (time, forwards)]);
        }
        for drawn in draw::draw(&member.negatives.eligible, quota, seed) {
            let ordinary = change(&history, &id, Kind::Ordinary, &drawn.parent, &drawn.commit)?;
            changes.push((drawn.time, ordinary));
        }
        changes.sort_by_key(|(time, _)| *time);
        let changes = changes.into_iter().map(|(_, change)| change).collect();
        Ok(Repository {
            id,
            repository: repo.clone(),
            url: url.clone(),
            slice: language.clone(),
            changes,
        })
    }
}

/// The stored verdict is not believed: it follows anew from the checks and the person's decision.
fn admission(
    case: &Case,
    verification: Option<&Verification>,
    options: &FreezeOptions,
) -> Result<LabelCheck, String> {
    let is_imported = case.method == Method::LabelledSite && !case.label_source.trim().is_empty();
    let check = match verification.map(Verification::standing) {
        Some(Standing::Accepted) => LabelCheck::SpotChecked,
        Some(Standing::Rejected) => return Err("its verification rejects it".to_owned()),
        _ if is_imported && options.imported => LabelCheck::ImportedWithoutSpotCheck,
        _ if is_imported => {
            return Err("nobody has accepted it, and --imported is not given".to_owned());
        }
        _ => return Err("nobody has accepted it; run `verify` and `spot-check`".to_owned()),
    };
    case.departures.difference(&options.allow).next().map_or(Ok(check), |&it| Err(refusal(it)))
}

fn refusal(departure: Departure) -> String {
    format!("it needs --allow {} ({})", departure.name(), departure.meaning())
}

fn change(
    history: &History,
    repository: &str,
    kind: Kind,
    base: &str,
    head: &str,
) -> Result<Change> {
    let edits = history.readable_hunks(base, head)?;
    let mut source = edits.iter().filter(|(edit, _)| paths::is_own_source(&edit.path)).peekable();
    let deletion_only = source.peek().is_some()
        && source.flat_map(|(_, hunks)| hunks).all(|hunk| hunk.new.is_empty());
    let files = edits.into_iter().map(|(edit, hunks)| ChangedFile {
        path: edit.path,
        head_lines: hunks.iter().map(super::history::Hunk::head_lines).collect(),
    });
    Ok(Change {
        id: files::digest_of_json(&(repository, kind, base, head))?,
        kind,
        base: base.to_owned(),
        head: head.to_owned(),
        files: files.collect(),
        deletion_only,
        label: None,
    })
}

fn label(positive: &Positive, member: &Member, kind: Kind, twin: &str) -> Label {
    let cases = || positive.iter().map(|(case, _)| *case);
    let is_backwards = kind == Kind::Vulnerability;
    let target = |case: &Case| {
        Some(Target {
            path: case.path.clone(),
            function: case.function.clone(),
            function_lines: if is_backwards { case.function_lines } else { case.fixed_lines? },
            namesakes: case.namesakes.iter().copied().filter(|_| is_backwards).collect(),
            family: case.family.clone(),
            cwe: case.cwe.clone(),
        })
    };
    let (first, check) = positive[0];
    let short = member.is_short.then_some(Departure::ShortHistory);
    let known = cases().find(|case| case.language != "unknown").unwrap_or(first);
    Label {
        advisories: sorted_set(cases().map(|case| case.advisory.clone())),
        case_ids: cases().map(|case| case.id.clone()).collect(),
        family: first.family.clone(),
        language: known.language.clone(),
        label_check: positive.iter().map(|(_, check)| *check).fold(check, LabelCheck::max),
        departures: cases().flat_map(|case| case.departures.iter().copied()).chain(short).collect(),
        twin: twin.to_owned(),
        targets: cases().filter_map(target).collect(),
    }
}
