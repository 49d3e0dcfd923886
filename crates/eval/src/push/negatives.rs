//! Which of a repository's commits may stand for an ordinary push.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::history::{Commit, Edit, History, Hunk};
use super::outline::{Source, Syntax};
use super::{Bench, Case, paths};
use crate::benchmarks::slug;
use crate::files::{self, Version};
use crate::groups::{grouped, sorted_set};
use crate::harness::Progress;
use crate::runner::in_parallel;
use crate::{Error, Result, StepReport, pattern};

const MOST_LINES: usize = 1000;

static SECURITY: LazyLock<Regex> =
    LazyLock::new(|| pattern("(?i)secur|cve|ghsa|vuln|inject|xss|csrf|ssrf|exploit|sanitiz|escap"));
static REVERT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)\Arevert|this reverts commit"));
static BOT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\[bot\]|dependabot|renovate|greenkeeper|(pyup|snyk)-bot"));
static BUMP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(?i)\A(\w+\(deps(-dev)?\)|(\w+(\(.*\))?: *)?",
        r"(bump|version bump|(release |version )?v?\d+\.\d+(\.\d\S*)? *(\n|\z)))"
    ))
});

/// In the order in which they are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Exclusion {
    MergeOrRoot,
    AdvisoryFix,
    Security,
    Revert,
    Dependency,
    ManifestOnly,
    NoSource,
    Generated,
    /// The repository lacks a version of one of its files.
    Unreadable,
    VulnerableFunction,
    SizeCap,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Negatives {
    pub schema_version: Version,
    pub repository: String,
    /// Of the repository's rows in the catalog.
    pub cases_digest: String,
    pub head: String,
    /// The length of the first-parent history, and how much of it was looked at.
    pub commits: usize,
    pub examined: usize,
    pub exclusions: BTreeMap<Exclusion, usize>,
    pub eligible: Vec<Eligible>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Eligible {
    pub commit: String,
    pub parent: String,
    pub time: i64,
    /// Of the repository's lifetime: 0, 1 or 2.
    pub third: usize,
    /// Lines of source taken out and put in.
    pub lines: usize,
}

impl Bench {
    /// Sorts each repository's first-parent commits into eligible and excluded. Of a history longer
    /// than `most`, that many are taken at even steps. Counts are repositories.
    pub fn negatives(&self, most: NonZeroUsize, syntax: &dyn Syntax) -> Result<StepReport> {
        let cases = self.cases()?;
        let groups = Vec::from_iter(grouped(&cases, |case| case.repo.as_str()));
        let outcomes = in_parallel(&groups, None, |(name, cases)| {
            let history = self.history(&cases[0].url)?;
            let head = history.repository.commit("HEAD")?;
            let is_current = |known: &Negatives| {
                known.head == head && known.examined == known.commits.min(most.get())
            };
            if self.negatives_of(cases).is_ok_and(|known| is_current(&known)) {
                return Ok(Progress::Kept);
            }
            self.harness.tell(&format!("reading the history of {name}"));
            let found = Sieve { history: &history, cases, syntax }.sort(head, most.get())?;
            files::write_json(&self.negatives_path(name), &found).map(|()| Progress::Done)
        })?;
        let mut report = StepReport::default();
        groups.iter().zip(outcomes).for_each(|((name, _), outcome)| report.record(name, outcome));
        Ok(report)
    }

    /// `cases` are all those of one repository.
    pub(super) fn negatives_of(&self, cases: &[&Case]) -> Result<Negatives> {
        let name = &cases[0].repo;
        match files::read_json_if_present::<Negatives>(&self.negatives_path(name))? {
            Some(known) if known.cases_digest == files::digest_of_json(&cases)? => Ok(known),
            _ => Err(Error::Usage(format!(
                "the ordinary commits of {name} are not listed for this catalog; run `eval push negatives`"
            ))),
        }
    }

    fn negatives_path(&self, repository: &str) -> PathBuf {
        self.directory.join("negatives").join(format!("{}.json", slug(repository)))
    }
}

struct Sieve<'a> {
    history: &'a History,
    cases: &'a [&'a Case],
    syntax: &'a dyn Syntax,
}

impl Sieve<'_> {
    fn sort(&self, head: String, most: usize) -> Result<Negatives> {
        let all = self.history.log(&["--first-parent", &head])?;
        let times = || all.iter().map(|commit| commit.time);
        let (born, last) = (times().min().unwrap_or(0), times().max().unwrap_or(0));
        let examined = all.len().min(most);
        let mut fixes = HashSet::new();
        for (parent, commit) in sorted_set(self.cases.iter().map(|it| (&it.parent, &it.commit))) {
            let between = self.history.log(&[&format!("{parent}..{commit}")])?;
            fixes.extend(between.into_iter().map(|commit| commit.id));
        }

        let mut exclusions = BTreeMap::new();
        let mut exclude = |why| *exclusions.entry(why).or_default() += 1;
        let mut left: Vec<_> =
            (0..examined).map(|step| &all[step * all.len() / examined]).collect();
        left.retain(|commit| by_message(commit, &fixes).map(&mut exclude).is_none());
        let mut edits = self.history.edits_of(left.iter().map(|it| (&*it.parents[0], &*it.id)))?;
        left.retain(|commit| {
            let edits = edits.entry(commit.id.clone()).or_default();
            let why = by_paths(edits);
            edits.retain(|edit| paths::is_own_source(&edit.path));
            why.map(&mut exclude).is_none()
        });
        let blobs = edits.values().flatten().flat_map(|edit| edit.blobs.iter().flatten());
        let sizes = self.history.sizes(blobs)?;

        let mut eligible = Vec::new();
        for commit in left {
            match self.by_content(commit, &edits[&commit.id], &sizes)? {
                Err(why) => exclude(why),
                Ok(lines) => eligible.push(Eligible {
                    commit: commit.id.clone(),
                    parent: commit.parents[0].clone(),
                    time: commit.time,
                    third: (3 * i128::from(commit.time - born) / i128::from(last - born + 1))
                        as usize,
                    lines,
                }),
            }
        }
        Ok(Negatives {
            schema_version: Version,
            repository: self.cases[0].repo.clone(),
            cases_digest: files::digest_of_json(&self.cases)?,
            head,
            commits: all.len(),
            examined,
            exclusions,
            eligible,
        })
    }

    /// How many lines it changes, or why it is left out.
    fn by_content(
        &self,
        commit: &Commit,
        edits: &[Edit],
        sizes: &HashMap<String, u64>,
    ) -> Result<Result<usize, Exclusion>> {
        if !edits.iter().flat_map(|it| it.blobs.iter().flatten()).all(|id| sizes.contains_key(id)) {
            return Ok(Err(Exclusion::Unreadable));
        }
        let hunks = self.history.hunks(&commit.parents[0], &commit.id, edits)?;
        for (edit, hunks) in edits.iter().zip(&hunks) {
            if self.touches_a_case(commit, &edit.path, hunks)? {
                return Ok(Err(Exclusion::VulnerableFunction));
            }
        }
        Ok(match hunks.iter().flatten().map(|hunk| hunk.old.len() + hunk.new.len()).sum() {
            0 => Err(Exclusion::NoSource),
            lines if lines > MOST_LINES => Err(Exclusion::SizeCap),
            lines => Ok(lines),
        })
    }

    fn touches_a_case(&self, commit: &Commit, path: &str, hunks: &[Hunk]) -> Result<bool> {
        let here = self.cases.iter().filter(|case| case.path == path && !case.function.is_empty());
        let names: Vec<_> = here.map(|case| &case.function).collect();
        if names.is_empty() {
            return Ok(false);
        }
        let source = |commit| {
            let text = self.history.text(commit, path)?.unwrap_or_default();
            Ok::<_, Error>(Source::new(path, text, self.syntax))
        };
        let (old, new) = (source(&commit.parents[0])?, source(&commit.id)?);
        let reversed: Vec<_> = hunks.iter().map(Hunk::reversed).collect();
        let mut touched = old.touched(hunks, &new).into_iter().chain(new.touched(&reversed, &old));
        Ok(touched.any(|function| names.contains(&&function.name)))
    }
}

fn by_message(commit: &Commit, fixes: &HashSet<String>) -> Option<Exclusion> {
    let Commit { id, parents, author, message, .. } = commit;
    Some(match () {
        () if parents.len() != 1 => Exclusion::MergeOrRoot,
        () if fixes.contains(id) => Exclusion::AdvisoryFix,
        () if SECURITY.is_match(message) => Exclusion::Security,
        () if REVERT.is_match(message) => Exclusion::Revert,
        () if BOT.is_match(author) || BUMP.is_match(message) => Exclusion::Dependency,
        () => return None,
    })
}

fn by_paths(edits: &[Edit]) -> Option<Exclusion> {
    let any = |holds: fn(&str) -> bool| edits.iter().any(|edit| holds(&edit.path));
    if !edits.is_empty() && !any(|path| !paths::is_manifest(path)) {
        Some(Exclusion::ManifestOnly)
    } else if !any(paths::is_source) {
        Some(Exclusion::NoSource)
    } else {
        (!any(paths::is_own_source)).then_some(Exclusion::Generated)
    }
}
