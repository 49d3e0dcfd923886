//! The languages that a tree has code in, whether sluice analyses them or not.

use std::collections::{BTreeMap, BTreeSet};

use sluice_ir::Language;
use sluice_scan::{Code, Survey};

pub(super) fn title(language: Language) -> &'static str {
    match language {
        Language::Python => "Python",
        Language::JavaScript => "JavaScript/TypeScript",
        Language::Java => "Java",
        Language::Go => "Go",
        Language::Php => "PHP",
        Language::Rust => "Rust",
        Language::C => "C/C++",
    }
}

/// The analysed files that have some code in the language, other than tests and templates.
pub(super) fn count_files(Code { program, .. }: &Code<'_>) -> usize {
    let is_own =
        |&index: &usize| !program.is_test[index] && program.modules[index].template.is_none();
    BTreeSet::from_iter((0..program.paths.len()).filter(is_own).map(|it| &program.paths[it])).len()
}

/// Each language that is not analysed, with how many files it has outside tests, the most first.
pub(super) fn others(survey: &Survey<'_>) -> Vec<(&'static str, usize)> {
    let mut counts = BTreeMap::new();
    let named = survey.files().iter().filter_map(|file| Some((file, survey.other_language(file)?)));
    for (_, name) in named.filter(|(file, _)| !survey.is_test_code(file)) {
        *counts.entry(name).or_default() += 1;
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}
