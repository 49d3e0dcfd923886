//! Which languages' programs a change can alter.

use std::collections::{BTreeMap, BTreeSet};
use std::panic;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use sluice_finding::{Confidence, Edit, ReportPath};
use sluice_ir::Language;
use sluice_lower::{Format, Page};

use super::diff::Diff;
use super::ties::whole;
use super::{ReviewError, Side};
use crate::exclusions::Exclusions;
use crate::scope::{Scope, programs_of};
use crate::test_code::is_test_code;
use crate::{Config, skip, walk};

#[derive(Default)]
pub(super) struct Plan {
    /// For each side, the changed files that a scan reads.
    pub files: [Vec<PathBuf>; 2],
    pub languages: BTreeMap<Language, Touched>,
    /// The changed files that are source, or pages with code in them.
    pub sources: BTreeSet<ReportPath>,
}

/// The changed files that one language's program is made from.
#[derive(Default)]
pub(super) struct Touched {
    pub files: BTreeSet<ReportPath>,
    /// Those that are written in it.
    pub sources: BTreeSet<ReportPath>,
    /// Edits that any of its flows may be due to.
    pub everywhere: Vec<Edit>,
}

enum Role {
    Source(Language),
    /// It gives modules to these languages.
    Holder(Vec<Language>),
    Setting(Language),
}

impl Plan {
    pub fn new(diff: &Diff, config: &Config) -> Result<Self, ReviewError> {
        let mut plan = Self::default();
        let analyses_tests = config.settings.min_confidence == Confidence::Low;
        for side in Side::BOTH {
            let target = diff.target(side, diff.scope());
            let exclusions = Exclusions::new(config, &target)?;
            let files: Vec<PathBuf> =
                walk::walk(&target, &exclusions).not_source().cloned().collect();
            let has_page =
                files.iter().any(|path| Format::of_path(&path.to_string_lossy()).is_some());
            let whole = || walk::walk(&diff.target(side, Scope::Secrets), &exclusions);
            let hosts = if has_page { whole().languages } else { Vec::new() };
            let roles: Vec<_> = files.par_iter().map(|it| roles(diff, side, it, &hosts)).collect();
            for (path, roles) in files.iter().zip(roles) {
                let name = diff.report_path(path);
                let is_code = |role: &Role| !matches!(role, Role::Setting(_));
                plan.sources.extend(roles.iter().any(is_code).then(|| name.clone()));
                if analyses_tests || !is_test_code(path.strip_prefix(&target.root).unwrap_or(path))
                {
                    let is_gone = diff.snapshot(Side::Head).kind(path).is_none();
                    roles.into_iter().for_each(|role| plan.add(&name, role, is_gone));
                }
            }
            plan.files[side as usize] = files;
        }
        Ok(plan)
    }

    fn add(&mut self, path: &ReportPath, role: Role, is_gone: bool) {
        let languages = match &role {
            Role::Source(language) | Role::Setting(language) => std::slice::from_ref(language),
            Role::Holder(languages) => languages,
        };
        for &language in languages {
            let touched = self.languages.entry(language).or_default();
            touched.files.insert(path.clone());
            touched.sources.extend(matches!(role, Role::Source(_)).then(|| path.clone()));
            if is_gone || matches!(role, Role::Setting(_)) {
                touched.everywhere.push(whole(path.clone(), is_gone));
            }
        }
    }
}

/// `hosts` are the languages that the project has code in.
fn roles(diff: &Diff, side: Side, path: &Path, hosts: &[Language]) -> Vec<Role> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut roles = Vec::from_iter(sluice_lower::language_of_manifest(&name).map(Role::Setting));
    if let Some(language) = walk::language_of_file(path, diff.snapshot(side)) {
        roles.push(Role::Source(language));
        let others: Vec<Language> = programs_of(language).filter(|&it| it != language).collect();
        if !others.is_empty() && diff.text(side, path).contains("<script") {
            roles.push(Role::Holder(others));
        }
    } else if let Some(format) = Format::of_path(&name) {
        let (path, text) = (diff.report_path(path).to_string(), diff.text(side, path));
        let is_own_script = &skip::is_own_script;
        let lower = || Page { format, path: &path, text: &text, hosts, is_own_script }.lower();
        let languages = match panic::catch_unwind(panic::AssertUnwindSafe(lower)) {
            Ok(Ok(modules)) if !text.is_empty() => modules.into_iter().map(|it| it.0).collect(),
            // The scan of any language says why it cannot be read.
            _ => vec![Language::JavaScript],
        };
        roles.extend((!languages.is_empty()).then_some(Role::Holder(languages)));
    } else if name.ends_with(".properties") {
        roles.push(Role::Setting(Language::Java));
    }
    roles
}
