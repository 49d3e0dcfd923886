//! What was checked for one control, and what was not and why.
//!
//! A rule checks a language only if it is bound to the control, has models for that language, and
//! was on. An outside scanner's findings count, but its silence does not: which of its rules ran
//! is not known.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use sluice_finding::{Confidence, Cwe, NoteKind, RuleInfo, ScanResult, Severity, counted};
use sluice_report::wording::scanner_name;
use sluice_rules::secrets::SecretKind;
use sluice_scan::Config;

use crate::repository::{self, Check};
use crate::scope::count_omissions;
use crate::table::DEPENDENCY_RULE;
use crate::{Coverage, Entry, Remark, Scope, Tool, listed, quoted};

const SEE_NOTES: &str = "the notes on files say which and why";
const PACKAGE_SCANNER: &str = "osv-scanner";

/// Every rule that a table may name, with its tool.
pub fn known_rules(config: &Config) -> Vec<(Tool, Arc<RuleInfo>)> {
    static PACKAGES: LazyLock<Arc<RuleInfo>> = LazyLock::new(|| {
        Arc::new(RuleInfo {
            id: DEPENDENCY_RULE.to_owned(),
            title: "Vulnerable dependency".to_owned(),
            cwes: vec![Cwe::VULNERABLE_DEPENDENCY],
            severity: Severity::High,
            precision: Confidence::High,
            description: "A package that the project depends on has a published flaw.".to_owned(),
            remedy: "Upgrade it to a version without the flaw.".to_owned(),
            url: None,
        })
    });
    let of_code =
        config.rules.rules().into_iter().map(|it| (Tool::of_rule(&it.info), it.info.clone()));
    let of_files = repository::RULES.iter().map(|(check, rule)| (check.tool(), rule.clone()));
    of_code.chain(of_files).chain([(Tool::Deps, PACKAGES.clone())]).collect()
}

pub(crate) struct Checks<'a> {
    scope: &'a Scope,
    result: &'a ScanResult,
    pub done: Vec<Remark>,
    pub undone: Vec<Remark>,
}

impl<'a> Checks<'a> {
    pub fn of(entry: &Entry, scope: &'a Scope, result: &'a ScanResult) -> Self {
        let mut checks = Self { scope, result, done: Vec::new(), undone: Vec::new() };
        let (mut in_code, mut in_text, mut of_files) = (Vec::new(), Vec::new(), Vec::new());
        for (tool, rule) in scope.rules.iter().filter(|(tool, rule)| entry.binds(*tool, rule)) {
            match tool {
                Tool::Deps => checks.packages(),
                Tool::Sbom | Tool::Repo => of_files.extend(Check::of(rule)),
                _ if SecretKind::ALL.iter().any(|it| it.rule() == rule.id) => in_text.push(&**rule),
                _ => in_code.push(&**rule),
            }
        }
        checks.files(&of_files);
        checks.code(&in_code);
        checks.text(&in_text);
        checks.omissions(!in_code.is_empty(), !in_text.is_empty());
        if !entry.gap.is_empty() && !checks.done.is_empty() {
            checks.undone.insert(0, Remark::new(["part of the requirement"], &entry.gap));
        }
        if entry.coverage == Coverage::NeedsTooling {
            checks.hunt(entry);
        }
        checks
    }

    fn code(&mut self, rules: &[&RuleInfo]) {
        let Scope { languages, other_languages, .. } = self.scope;
        if rules.is_empty() {
            return;
        }
        let mut groups: Vec<(Vec<&str>, Result<String, &str>)> = Vec::new();
        for language in languages {
            let own = Vec::from_iter(rules.iter().filter(|it| language.rules.contains(&it.id)));
            let run = quoted(own.iter().filter(|it| self.why_off(it).is_none()).map(|it| &it.id));
            let outcome = match () {
                _ if own.is_empty() => Err("none of this control's rules has models for such code"),
                _ if run.is_empty() => Err("the rules that have models for such code did not run"),
                _ => Ok(run),
            };
            match groups.iter_mut().find(|group| group.1 == outcome) {
                Some(group) => group.0.push(language.title),
                None => groups.push((vec![language.title], outcome)),
            }
        }
        for (titles, outcome) in groups {
            match outcome {
                Ok(run) => self.done.push(Remark::new(titles, run)),
                Err(why) => self.undone.push(Remark::new(titles, why)),
            }
        }
        let applies = |rule: &&&RuleInfo| languages.iter().any(|it| it.rules.contains(&rule.id));
        self.note_those_off(&Vec::from_iter(rules.iter().filter(applies).copied()));
        if !other_languages.is_empty() {
            let files = counted(other_languages.iter().map(|it| it.1).sum(), "file");
            let names = other_languages.iter().map(|it| it.0);
            self.undone.push(Remark::new(names, format!("not analysed by sluice ({files})")));
        } else if languages.is_empty() {
            self.undone.push(Remark::new(["code"], "no source file outside tests was analysed"));
        }
    }

    /// Secrets are searched for in any language.
    fn text(&mut self, rules: &[&RuleInfo]) {
        let run = quoted(rules.iter().filter(|it| self.why_off(it).is_none()).map(|it| &it.id));
        let summary = self.result.summary;
        if !run.is_empty() && summary.files + summary.other_files > summary.binary_files {
            self.done.push(Remark::new(["text files"], run));
        } else if !run.is_empty() {
            self.undone.push(Remark::new(["text files"], "there were none to search"));
        }
        self.note_those_off(rules);
    }

    fn why_off(&self, rule: &RuleInfo) -> Option<String> {
        if self.scope.disabled.contains(&rule.id) {
            return Some("turned off in the settings".to_owned());
        }
        let surest = rule.precision;
        (surest < self.scope.min_confidence)
            .then(|| format!("reported only with `--min-confidence {surest}`"))
    }

    fn note_those_off(&mut self, rules: &[&RuleInfo]) {
        for why in BTreeSet::from_iter(rules.iter().filter_map(|it| self.why_off(it))) {
            let off = rules.iter().filter(|it| self.why_off(it).as_ref() == Some(&why));
            self.undone.push(Remark::new(off.map(|it| format!("`{}`", it.id)), &why));
        }
    }

    fn omissions(&mut self, reads_code: bool, reads_text: bool) {
        if self.done.is_empty() || !(reads_code || reads_text) {
            return;
        }
        let (skipped, partly) = count_omissions(self.result);
        if skipped > 0 {
            self.undone.push(Remark::new([counted(skipped, "skipped path")], SEE_NOTES));
        }
        if partly > 0 && reads_code {
            self.undone
                .push(Remark::new([format!("parts of {}", counted(partly, "file"))], SEE_NOTES));
        }
        self.exclusions();
    }

    fn exclusions(&mut self) {
        if !self.scope.exclusions.is_empty() {
            let why = format!("left out by {}", quoted(&self.scope.exclusions));
            self.undone.push(Remark::new(["excluded paths"], why));
        }
    }

    fn packages(&mut self) {
        let result = self.result;
        let reports_packages = |name: &str| {
            let findings = result.findings.iter().chain(&result.triage.dismissed);
            let mut rules = findings.filter(|it| it.dependency.is_some()).flat_map(|it| it.rules());
            name == PACKAGE_SCANNER || rules.any(|rule| rule.origin().0 == name)
        };
        let runs = Vec::from_iter(result.scanners.iter().filter(|run| reports_packages(&run.name)));
        if runs.is_empty() {
            let why = "no scanner of packages ran; add `--with osv`, or `--import` its report";
            return self.undone.push(Remark::new(["dependencies"], why));
        }
        let mut finished = Vec::new();
        for run in runs {
            let prefix = format!("by {}: ", run.name);
            let notes =
                result.notes.iter().filter_map(|it| Some((it, it.reason.strip_prefix(&prefix)?)));
            let mut has_checked = run.failure.is_none();
            for (note, why) in notes {
                let is_all = note.kind == NoteKind::Skipped && note.path.to_string() == ".";
                has_checked &= !is_all;
                let (what, why) = match is_all {
                    true => ("dependencies", format!("{}: {why}", run.name)),
                    false => {
                        ("some dependencies", format!("{}, in `{}`: {why}", run.name, note.path))
                    }
                };
                self.undone.push(Remark::new([what], why));
            }
            let failed = |why| Remark::new(["dependencies"], format!("{} failed: {why}", run.name));
            self.undone.extend(run.failure.as_ref().map(failed));
            finished.extend(has_checked.then(|| scanner_name(run)));
        }
        if !finished.is_empty() {
            let how = format!("against published flaws, by {}", listed(finished));
            self.done.push(Remark::new(["dependencies"], how));
            if result.summary.outside_unsure > 0 {
                let findings = counted(result.summary.outside_unsure, "outside finding");
                let why = "below `--min-confidence`, and perhaps of packages";
                self.undone.push(Remark::new([findings], why));
            }
            if !self.scope.package_settings.is_empty() {
                let why =
                    format!("whatever {} says to ignore", quoted(&self.scope.package_settings));
                self.undone.push(Remark::new(["ignored flaws"], why));
            }
            self.exclusions();
        }
    }

    fn files(&mut self, checks: &[Check]) {
        const SUBJECT: [&str; 1] = ["repository files"];
        match &self.scope.repository.seen {
            Ok(seen) => {
                let own = seen.iter().filter(|(check, _)| checks.contains(check));
                self.done.extend(own.map(|(_, what)| Remark::new(SUBJECT, what)));
            }
            Err(why) => self.undone.extend(checks.first().map(|_| Remark::new(SUBJECT, why))),
        }
        let malformed = &self.scope.repository.malformed;
        if checks.contains(&Check::Sbom) && !malformed.is_empty() {
            let why = format!("{} could not be read as a manifest or an SBOM", quoted(malformed));
            self.undone.push(Remark::new(["malformed files"], why));
        }
    }

    /// A model's reading is a sample, so the control never counts as checked in full.
    fn hunt(&mut self, entry: &Entry) {
        let has_rules = !self.done.is_empty() || !self.undone.is_empty();
        let mut why = format!("no rule checks {}", if has_rules { "all of it" } else { "it" });
        match &self.result.hunt {
            None => why += "; `--hunt` has a model read code against it",
            Some(hunt) => {
                let own =
                    hunt.explorations.iter().filter(|it| it.control.as_ref() == Some(&entry.id));
                let (read, failed): (Vec<_>, Vec<_>) = own.partition(|it| it.failure.is_none());
                if !read.is_empty() {
                    let places = read.iter().map(|it| format!("{}:{}", it.path, it.lines.start()));
                    let how = format!("read by the LLM, at {}", quoted(places));
                    self.done.push(Remark::new([counted(read.len(), "function")], how));
                }
                for cause in BTreeSet::from_iter(failed.iter().filter_map(|it| it.failure.as_ref()))
                {
                    let count =
                        failed.iter().filter(|it| it.failure.as_ref() == Some(cause)).count();
                    let why = format!("the hunt failed: {cause}");
                    self.undone.push(Remark::new([counted(count, "function")], why));
                }
                if let Some(cause) = hunt.failures.first() {
                    why += &format!(", and the hunt did not run: {cause}");
                } else if read.is_empty() && failed.is_empty() {
                    why += ", and the hunt found no function with its words";
                }
            }
        }
        self.undone.insert(0, Remark::new(["the requirement"], why));
    }
}
