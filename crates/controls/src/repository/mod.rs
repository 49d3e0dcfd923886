//! Checks of what a repository holds beside its code: an SBOM, a disclosure policy, and security
//! tests in CI. They name the place of their evidence and quote none of it, since these files may
//! lie beside the scanned paths, where no secret was looked for.

mod manifests;
mod pipelines;
mod policy;
mod sbom;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use regex::Regex;
use sluice_finding::{
    Confidence, Finding, Fingerprint, LineIndex, PlaceName, RuleInfo, ScanResult, Severity,
};
use sluice_scan::Survey;

use crate::{Table, Tool};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Check {
    Sbom,
    Policy,
    Tests,
}

#[derive(Clone, Copy)]
enum Lack {
    Sbom,
    SbomEntry,
    Policy,
    Contact,
    Tests,
}

/// In the order of [`Lack`]: the check, id, title, description and remedy.
const DEFINITIONS: [(Check, [&str; 4]); 5] = [
    (
        Check::Sbom,
        [
            "missing-sbom",
            "No SBOM",
            "The repository has no software bill of materials, and neither its CI nor its build writes one.",
            "Write one at each release, as `sluice sbom` does. If one is kept elsewhere, name it with --sbom.",
        ],
    ),
    (
        Check::Sbom,
        [
            "incomplete-sbom",
            "Incomplete SBOM",
            "A manifest declares a direct dependency that the software bill of materials does not list.",
            "Write the SBOM from lockfiles or from the build, and anew whenever the dependencies change.",
        ],
    ),
    (
        Check::Policy,
        [
            "missing-disclosure-policy",
            "No disclosure policy",
            "The repository does not say how vulnerabilities are to be reported.",
            "Add a `SECURITY.md` that says where to report a vulnerability, and what happens next.",
        ],
    ),
    (
        Check::Policy,
        [
            "missing-security-contact",
            "No security contact",
            "The disclosure policy gives no current address for reports.",
            "Give a mail address or a link to a private form, and keep it current.",
        ],
    ),
    (
        Check::Tests,
        [
            "missing-security-tests",
            "No security tests in CI",
            "The repository's CI runs no known security scanner or fuzzer.",
            "Run a scanner of code, and one of dependencies, on each change or on a schedule.",
        ],
    ),
];

pub(crate) static RULES: LazyLock<[(Check, Arc<RuleInfo>); 5]> = LazyLock::new(|| {
    DEFINITIONS.map(|(check, texts)| {
        let [id, title, description, remedy] = texts.map(String::from);
        let (cwes, severity, precision) = (Vec::new(), Severity::Low, Confidence::High);
        let rule =
            RuleInfo { id, title, cwes, severity, precision, description, remedy, url: None };
        (check, Arc::new(rule))
    })
});

/// What the checks saw.
pub struct Repository {
    /// A sentence for each check, or why none ran.
    pub(crate) seen: Result<Vec<(Check, String)>, &'static str>,
    /// The manifests and SBOMs that could not be compared, as reports name them.
    pub(crate) malformed: Vec<String>,
}

/// The files that the checks may read, and what they have found lacking.
struct Tree<'a> {
    survey: &'a Survey<'a>,
    /// The top of the repository, and each directory that was asked for.
    homes: Vec<&'a Path>,
    findings: Vec<Finding>,
    malformed: Vec<String>,
}

/// A line of a file.
struct Place(PathBuf, usize);

impl Repository {
    /// Adds the findings that bear on the table to `result`. `sboms` are those that the user named,
    /// and `today` is an ISO date.
    pub fn check(
        table: &Table,
        survey: &Survey<'_>,
        sboms: &[PathBuf],
        today: &str,
        result: &mut ScanResult,
    ) -> Self {
        let top = survey.is_in_repository().then(|| survey.root());
        let named = survey.arguments().iter().map(PathBuf::as_path).filter(|it| it.is_dir());
        let homes = Vec::from_iter(BTreeSet::from_iter(named.chain(top)));
        if homes.is_empty() {
            return Self::not_run("only single files were named, outside any repository");
        }
        let mut tree = Tree { survey, homes, findings: Vec::new(), malformed: Vec::new() };
        let steps = pipelines::Steps::read(&tree);
        let seen = vec![
            (Check::Sbom, sbom::check(&mut tree, sboms, &steps)),
            (Check::Policy, policy::check(&mut tree, today)),
            (Check::Tests, pipelines::check(&mut tree, &steps)),
        ];
        tree.findings.retain(|finding| table.controls.iter().any(|entry| entry.takes(finding)));
        result.rules.extend(RULES.iter().map(|(_, rule)| rule.clone()));
        result.rules.sort_by(|left, right| left.id.cmp(&right.id));
        result.findings.append(&mut tree.findings);
        result.findings.sort_by_cached_key(Finding::place_in_report);
        Self { seen: Ok(seen), malformed: tree.malformed }
    }

    pub fn unchecked() -> Self {
        Self::not_run("--no-repository-checks was given")
    }

    fn not_run(why: &'static str) -> Self {
        Self { seen: Err(why), malformed: Vec::new() }
    }
}

impl Check {
    pub fn of(rule: &RuleInfo) -> Option<Self> {
        DEFINITIONS.iter().find(|(_, [id, ..])| *id == rule.id).map(|it| it.0)
    }

    pub fn tool(self) -> Tool {
        if self == Self::Sbom { Tool::Sbom } else { Tool::Repo }
    }
}

impl Tree<'_> {
    /// The files in these directories of each home, whether or not git or the settings ignore them.
    fn files_in(&self, directories: &[&str]) -> Vec<PathBuf> {
        let paths = self.homes.iter().flat_map(|home| directories.iter().map(|it| home.join(it)));
        let entries = paths.flat_map(|it| it.read_dir()).flatten().flatten();
        let files = entries.map(|it| it.path()).filter(|it| self.holds(it));
        Vec::from_iter(BTreeSet::from_iter(files))
    }

    /// The wanted ones of the scanned files that are the project's own, and no test's or example's.
    fn own_files(&self, is_wanted: impl Fn(&Path) -> bool) -> impl Iterator<Item = &PathBuf> {
        static ASIDE: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?i)(^|/)_*(examples?|samples?|fixtures?|test-?data)_*/"));
        self.survey.files().iter().filter(move |file| {
            is_wanted(file)
                && !self.survey.is_test_code(file)
                && !ASIDE.is_match(&self.below_home(file))
        })
    }

    fn below_home(&self, file: &Path) -> String {
        let below = self.homes.iter().rev().find_map(|home| file.strip_prefix(home).ok());
        below.unwrap_or(file).to_string_lossy().replace('\\', "/")
    }

    /// Whether it is a regular file to which no link leads out of the project.
    fn holds(&self, file: &Path) -> bool {
        let real = file.canonicalize();
        real.is_ok_and(|real| real.is_file() && self.homes.iter().any(|it| real.starts_with(it)))
    }

    fn read(&self, file: &Path) -> Option<String> {
        Survey::read(&file.canonicalize().ok().filter(|_| self.holds(file))?).ok()
    }

    fn name(&self, file: &Path) -> String {
        format!("`{}`", self.survey.report_path(file))
    }

    fn name_of(&self, Place(file, line): &Place) -> String {
        format!("`{}:{line}`", self.survey.report_path(file))
    }

    /// With no place, it is the repository's as a whole.
    fn report(&mut self, lack: Lack, place: Option<Place>, detail: &str) {
        let Place(file, line) = place.unwrap_or_else(|| Place(self.homes[0].into(), 1));
        let rule = RULES[lack as usize].1.clone();
        let mut location = LineIndex::new("").location(self.survey.report_path(&file), 0..0);
        (location.start.line, location.end.line) = (line as u32, line as u32);
        let path = self.survey.project_path(&file);
        let place = PlaceName { path: path.as_bytes(), symbol: "", expression: b"", ordinal: 0 };
        self.findings.push(Finding {
            severity: rule.severity,
            confidence: rule.precision,
            message: format!("{}: {detail}", rule.title),
            location,
            symbol: "".into(),
            flows: Vec::new(),
            fingerprint: Fingerprint::new(&rule.id, place.id()),
            line_hash: None,
            also_reported_by: Vec::new(),
            dependency: None,
            rule,
        });
    }
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// In lower case.
fn file_name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn line_at(text: &str, offset: usize) -> usize {
    LineIndex::new(text).position(offset).line as usize
}
