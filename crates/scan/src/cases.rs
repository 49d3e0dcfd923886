//! Rule tests: small programs in which a comment `expect: rule-id` marks each finding.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use ignore::gitignore::Gitignore;
use rayon::prelude::*;
use sluice_finding::{Note, ReportPath};
use sluice_ir::Language;
use sluice_lower::Format;
use sluice_rules::DefinitionError;

use crate::snapshot::Snapshot;
use crate::source::read_text;
use crate::target::resolve;
use crate::walk::language_of_file;
use crate::{Config, ScanError, Scanner, Target};

const MARKER: &str = "expect:";
/// How the openers of comments end, those of templates included.
const COMMENT_OPENERS: [&str; 6] = ["#", "//", "/*", "--", "{{!", "//-"];

/// A rule at a line, where it was expected or found.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mark {
    pub path: ReportPath,
    pub line: u32,
    pub rule: String,
}

#[derive(Debug)]
pub struct CaseResult {
    pub expected: usize,
    pub missing: Vec<Mark>,
    pub unexpected: Vec<Mark>,
    pub notes: Vec<Note>,
}

impl CaseResult {
    pub fn passed(&self) -> bool {
        self.missing.is_empty() && self.unexpected.is_empty()
    }
}

/// Scans each case that `paths` hold on its own, with the `sluice.toml` nearest to it.
pub fn run(scanner: &Scanner, paths: &[PathBuf]) -> Result<Vec<CaseResult>, ScanError> {
    let mut cases = Vec::new();
    for path in paths {
        collect(&resolve(path)?, &mut cases)?;
    }
    let mut configs = BTreeMap::new();
    for case in &cases {
        if let Entry::Vacant(entry) = configs.entry(&case.config_file) {
            // A project is likely to exclude its deliberately flawed cases from ordinary scans.
            let config = Config { excluded: Gitignore::empty(), ..Config::discover(case)? };
            entry.insert(config);
        }
    }
    let check = |case: &Target| check(case, &configs[&case.config_file]);
    let results: Vec<_> = scanner.pool.install(|| cases.par_iter().map(check).collect());
    results.into_iter().collect()
}

fn collect(path: &Path, cases: &mut Vec<Target>) -> Result<(), ScanError> {
    if !holds_cases(path) {
        cases.push(Target::isolated(path)?);
        return Ok(());
    }
    let entries = path.read_dir().and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries.map_err(ScanError::unreadable(path))?;
    entries.sort_by_key(|entry| entry.file_name());
    for entry in entries {
        let path = entry.path();
        let kind = entry.file_type().map_err(ScanError::unreadable(&path))?;
        if kind.is_dir() || (kind.is_file() && is_analysed(&path)) {
            collect(&path, cases)?;
        }
    }
    Ok(())
}

fn is_analysed(file: &Path) -> bool {
    language_of_file(file, &Snapshot::Disk(Default::default())).is_some()
        || Format::of_path(&file.to_string_lossy()).is_some()
}

/// Nothing in a directory says whether it is one project or many cases, so its name does.
fn holds_cases(path: &Path) -> bool {
    let mut names = Language::ALL.map(Language::name).into_iter().chain(["cases", "fixtures"]);
    path.is_dir() && names.any(|name| path.ends_with(name))
}

fn check(case: &Target, config: &Config) -> Result<CaseResult, ScanError> {
    let expected = expectations(case, config)?;
    let result = crate::scan(case, config, &|_| {})?.result;
    let found: BTreeSet<Mark> = result
        .findings
        .into_iter()
        .map(|finding| Mark {
            path: finding.location.path,
            line: finding.location.start.line,
            rule: finding.rule.id.clone(),
        })
        .collect();
    Ok(CaseResult {
        expected: expected.len(),
        missing: expected.difference(&found).cloned().collect(),
        unexpected: found.difference(&expected).cloned().collect(),
        notes: result.notes,
    })
}

/// Reads the files itself, so that a mark in a file that the scan passes over is still missed.
fn expectations(case: &Target, config: &Config) -> Result<BTreeSet<Mark>, ScanError> {
    let mut marks = BTreeSet::new();
    for entry in WalkBuilder::new(&case.arguments[0]).standard_filters(false).build().flatten() {
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
        if !is_file || !is_analysed(entry.path()) {
            continue;
        }
        let text =
            read_text(entry.path(), &case.snapshot).map_err(ScanError::unreadable(entry.path()))?;
        let path = case.report_path(entry.path());
        for (line, text) in (1..).zip(text.lines()) {
            for rule in expected_rules(text) {
                if config.rules.find(rule).is_none() {
                    let cause = format!("there is no rule `{rule}`; `sluice rules` lists them");
                    return Err(DefinitionError { place: format!("{path}:{line}"), cause }.into());
                }
                marks.insert(Mark { path: path.clone(), line, rule: rule.into() });
            }
        }
    }
    Ok(marks)
}

fn expected_rules(line: &str) -> impl Iterator<Item = &str> {
    let opens_comment = |code: &str| COMMENT_OPENERS.iter().any(|o| code.trim_end().ends_with(o));
    let list = line.rsplit_once(MARKER).filter(|(code, _)| opens_comment(code));
    let items = list.into_iter().flat_map(|(_, list)| list.split(','));
    items.map_while(|item| item.split([' ', '\t', '*']).find(|word| !word.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_read_from_each_kind_of_comment() {
        let rules = |line| expected_rules(line).collect::<Vec<_>>();
        assert_eq!(rules("run(x)  # expect: xss, ssrf"), ["xss", "ssrf"]);
        assert_eq!(rules("<a href={x}> {/* expect: xss */}"), ["xss"]);
        assert_eq!(rules("${name} <%-- expect: xss --%>"), ["xss"]);
        assert!(rules("const options = { expect: true }; // plain").is_empty());
    }
}
