//! The functions in which each advisory's flaw may lie.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sluice_finding::Family;

use super::advisory::{self, Advisory};
use super::guard::normalised;
use super::history::History;
use super::outline::{Function, Source, Syntax, excerpt};
use super::{Bench, Lines, paths};
use crate::benchmarks::language_of_file;
use crate::files::{self, Version};
use crate::groups::grouped;
use crate::layout::check_name;
use crate::matching::{follow, overlap};
use crate::runner::in_parallel;
use crate::weakness::Cwe;
use crate::{Error, Result, StepReport};

const CATALOG: &str = "catalog.jsonl";

/// One candidate: a function of one advisory's fix.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub schema_version: Version,
    pub id: String,
    pub repo: String,
    pub url: String,
    pub advisory: String,
    pub advisory_text: String,
    pub cwe: Vec<Cwe>,
    pub family: String,
    pub language: String,
    /// The fix.
    pub commit: String,
    /// The commit that has the flaw.
    pub parent: String,
    pub path: String,
    /// Empty for top-level code, and for a function with no name.
    pub function: String,
    pub function_lines: Lines,
    /// Where it is after the fix, unless it is gone.
    pub fixed_lines: Option<Lines>,
    /// The file's other functions of that name.
    pub namesakes: Vec<Lines>,
    pub pre_fix: String,
    pub post_fix: String,
    pub method: Method,
    pub label_source: String,
    pub departures: BTreeSet<Departure>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// The fix changed it.
    FixSite,
    /// A label names it.
    LabelledSite,
}

/// A way in which a case breaks the benchmark's rules. It is frozen only if that is allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Departure {
    MergeFix,
    DistantFix,
    TopLevel,
    NoFamily,
    ShortHistory,
}

impl Departure {
    pub const ALL: [Self; 5] =
        [Self::MergeFix, Self::DistantFix, Self::TopLevel, Self::NoFamily, Self::ShortHistory];

    pub fn name(self) -> &'static str {
        match self {
            Self::MergeFix => "merge-fix",
            Self::DistantFix => "distant-fix",
            Self::TopLevel => "top-level",
            Self::NoFamily => "no-family",
            Self::ShortHistory => "short-history",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::MergeFix => "the fix is a merge, and is undone to its first parent",
            Self::DistantFix => "the labelled commit is not the fix's parent, and is the head",
            Self::TopLevel => "a labelled site is in no function, and its own lines are the target",
            Self::NoFamily => "the weakness has no family, and a finding needs a related CWE",
            Self::ShortHistory => {
                "the repository has too few ordinary commits, or none in a third of its \
                 lifetime; others make up any shortfall"
            }
        }
    }
}

impl Bench {
    /// Writes the catalog of these files or directories of advisories. Counts are fixes.
    pub fn catalog(&self, inputs: &[PathBuf], syntax: &dyn Syntax) -> Result<StepReport> {
        let (advisories, notes) = advisory::read_all(inputs)?;
        let mut report = StepReport { skipped: notes.len(), notes, ..StepReport::default() };
        let groups = Vec::from_iter(grouped(advisories, |it| normalised(&it.url)).into_values());
        let found = in_parallel(&groups, None, |group| {
            // One address serves them all, however each spells it.
            let url = &group[0].url;
            self.harness.tell(&format!("reading {url}"));
            let cases = |advisory| Fix::new(&self.history(url)?, url, advisory, syntax)?.cases();
            group.iter().map(cases).collect::<Vec<_>>()
        })?;
        let mut cases = Vec::new();
        for (advisory, outcome) in groups.iter().flatten().zip(found.into_iter().flatten()) {
            match outcome {
                Ok(own) if own.is_empty() => {
                    report.skipped += 1;
                    report.notes.push(format!("{}: the fix changes no function", advisory.id));
                }
                Ok(own) => {
                    report.done += 1;
                    cases.extend(own);
                }
                Err(error) => report.failures.push(format!("{}: {error}", advisory.id)),
            }
        }
        if cases.is_empty() {
            let why = report.failures.iter().chain(&report.notes).next();
            let why = why.map_or("there is no advisory", String::as_str);
            return Err(Error::Usage(format!("nothing can be catalogued; {why}")));
        }
        cases.sort_by(|one, other| one.id.cmp(&other.id));
        refuse_repeats(&cases)?;
        files::write_json_lines(&self.directory.join(CATALOG), &cases)?;
        Ok(report)
    }

    /// The catalog, in the order of its ids.
    pub fn cases(&self) -> Result<Vec<Case>> {
        let path = self.left_by("catalog", CATALOG)?;
        let mut cases: Vec<Case> = files::read_json_lines(&path)?;
        cases.sort_by(|one, other| one.id.cmp(&other.id));
        let is_id = |id: &str| id.bytes().all(|byte| byte.is_ascii_hexdigit()) && id.len() >= 40;
        for case in &cases {
            check_name("case", &case.id).map_err(|error| Error::invalid(&path, error))?;
            if !is_id(&case.commit) || !is_id(&case.parent) {
                return Err(Error::invalid(&path, format!("{}: commits need full ids", case.id)));
            }
        }
        refuse_repeats(&cases).map(|()| cases)
    }
}

fn refuse_repeats(sorted: &[Case]) -> Result<()> {
    match sorted.windows(2).find(|pair| pair[0].id == pair[1].id) {
        Some([case, _]) => {
            Err(Error::Usage(format!("{} is listed twice, as case {}", case.advisory, case.id)))
        }
        _ => Ok(()),
    }
}

struct Fix<'a> {
    history: &'a History,
    url: &'a str,
    advisory: &'a Advisory,
    syntax: &'a dyn Syntax,
    commit: String,
    parent: String,
    departures: BTreeSet<Departure>,
}

impl<'a> Fix<'a> {
    fn new(
        history: &'a History,
        url: &'a str,
        advisory: &'a Advisory,
        syntax: &'a dyn Syntax,
    ) -> Result<Self> {
        let fix = history.commit(&advisory.fix)?;
        let no_parent = || Error::Outside(format!("the fix {} has no parent", fix.id));
        let first = fix.parents.first().ok_or_else(no_parent)?;
        let parent = history.repository.commit(advisory.vulnerable.as_ref().unwrap_or(first))?;
        if parent == fix.id {
            return Err(Error::Usage("the vulnerable commit is the fix itself".to_owned()));
        }
        let departures = [
            (Departure::MergeFix, fix.parents.len() > 1),
            (Departure::DistantFix, parent != *first),
            (Departure::NoFamily, advisory.family == Family::UNKNOWN),
        ];
        let departures = departures.into_iter().filter(|it| it.1).map(|it| it.0).collect();
        Ok(Self { history, url, advisory, syntax, commit: fix.id, parent, departures })
    }

    fn cases(&self) -> Result<Vec<Case>> {
        if self.advisory.sites.is_empty() { self.fix_sites() } else { self.labelled_sites() }
    }

    fn fix_sites(&self) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for (edit, hunks) in self.history.readable_hunks(&self.parent, &self.commit)? {
            if !paths::is_own_source(&edit.path) {
                continue;
            }
            let [Some(old), Some(new)] = self.versions(&edit.path)? else { continue };
            if paths::is_minified(&old.text) {
                continue;
            }
            for function in old.touched(&hunks, &new) {
                let near = follow(function.lines, &old.text, &new.text);
                let after = new.counterpart(&function.name, near).map(|it| it.lines);
                if after.is_some_and(|after| new.code(after) != old.code(function.lines)) {
                    cases.push(self.case(&edit.path, function, &old, Some(&new).zip(after))?);
                }
            }
        }
        Ok(cases)
    }

    fn labelled_sites(&self) -> Result<Vec<Case>> {
        let mut cases = Vec::new();
        for (path, sites) in grouped(&self.advisory.sites, |site| site.file.as_str()) {
            let [Some(old), new] = self.versions(path)? else {
                return Err(Error::Outside(format!("{} has no file {path}", self.parent)));
            };
            let mut seen = BTreeSet::new();
            for site in sites.iter().map(|site| (site.start_line, site.end_line)) {
                let found = old.labelled(site);
                let function =
                    found.cloned().unwrap_or(Function { name: String::new(), lines: site });
                if !seen.insert(function.clone()) {
                    continue;
                }
                let after = new.as_ref().and_then(|new| {
                    let near = follow(function.lines, &old.text, &new.text);
                    let same = found.and_then(|_| new.counterpart(&function.name, near));
                    Some((new, same.map(|it| it.lines).or(near)?))
                });
                let mut case = self.case(path, &function, &old, after)?;
                case.method = Method::LabelledSite;
                case.departures.extend(found.is_none().then_some(Departure::TopLevel));
                cases.push(case);
            }
        }
        Ok(cases)
    }

    fn versions(&self, path: &str) -> Result<[Option<Source>; 2]> {
        let source = |commit| {
            let text = self.history.text(commit, path)?;
            Ok::<_, Error>(text.map(|text| Source::new(path, text, self.syntax)))
        };
        Ok([source(&self.parent)?, source(&self.commit)?])
    }

    fn case(
        &self,
        path: &str,
        function: &Function,
        old: &Source,
        after: Option<(&Source, Lines)>,
    ) -> Result<Case> {
        let Advisory { id: advisory, text, cwes, family, label_source, .. } = self.advisory;
        let repo = normalised(self.url);
        // Overloads and closures share a name, so the lines are part of the identity.
        let identity = (&repo, advisory, &self.commit, path, &function.name, function.lines);
        let readable = repo.replace(|it: char| !it.is_ascii_alphanumeric(), "-");
        let shown =
            |source: &Source, lines| excerpt(&self.syntax.masked(path, &source.text), lines);
        let is_namesake = |other: &&Function| {
            !other.name.is_empty()
                && other.name == function.name
                && !overlap(other.lines, function.lines)
        };
        Ok(Case {
            schema_version: Version,
            id: format!("{readable:.100}-{:.16}", files::digest_of_json(&identity)?),
            repo,
            url: self.url.to_owned(),
            advisory: advisory.clone(),
            advisory_text: text.clone(),
            cwe: cwes.clone(),
            family: family.clone(),
            language: language_of_file(path).unwrap_or("unknown").to_owned(),
            commit: self.commit.clone(),
            parent: self.parent.clone(),
            path: path.to_owned(),
            function: function.name.clone(),
            function_lines: function.lines,
            fixed_lines: after.map(|(_, lines)| lines),
            namesakes: old.functions.iter().filter(is_namesake).map(|it| it.lines).collect(),
            pre_fix: shown(old, function.lines),
            post_fix: after.map(|(new, lines)| shown(new, lines)).unwrap_or_default(),
            method: Method::FixSite,
            label_source: label_source.clone(),
            departures: self.departures.clone(),
        })
    }
}
