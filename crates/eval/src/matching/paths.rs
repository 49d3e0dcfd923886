//! Scanners name a file from wherever they ran. This finds the name that a label would use.

use std::path::Path;

use super::targets::Target;
use super::{Finding, PathRule};
use crate::files;
use crate::runner::STAGED_TREE;

/// The path from the root of the tree: without a package's top directory or, where the tree is
/// there to be asked, anything else in front. A path that is not in the tree comes back absolute.
pub fn in_tree(path: &str, package: &str, root: &Path) -> String {
    let below_top = suffixes(path).filter_map(|suffix| {
        suffix.split_once('/').filter(|(top, _)| *top == package || *top == STAGED_TREE)
    });
    let path = below_top.last().map_or(path, |(_, rest)| rest);
    let path = Path::new(path).strip_prefix(root).ok().and_then(Path::to_str).unwrap_or(path);
    match suffixes(path).find(|suffix| files::is_file_in(root, suffix)) {
        Some(found) => found.to_owned(),
        // The leading slash tells `labelled` that the directories in front mean nothing.
        None => format!("/{}", path.trim_start_matches('/')),
    }
}

/// The findings, each under the labelled path that it stands for if there is one.
pub fn with_labelled(findings: &[Finding], targets: &[Target], rule: PathRule) -> Vec<Finding> {
    let rename =
        |found: &Finding| Finding { file: labelled(&found.file, targets, rule), ..found.clone() };
    findings.iter().map(rename).collect()
}

fn labelled(path: &str, targets: &[Target], rule: PathRule) -> String {
    let is_unanchored = path.starts_with('/');
    let path = path.trim_start_matches('/');
    let is_label = |suffix: &&str| targets.iter().any(|target| target.path == *suffix);
    let found = match rule {
        PathRule::FileName => {
            let mut labels = targets.iter().map(|target| target.path.as_str());
            labels.find(|label| file_name(label) == file_name(path))
        }
        _ if is_unanchored => suffixes(path).find(is_label),
        PathRule::UnderAnyDirectory => suffixes(path).take(2).find(is_label),
        PathRule::FromRoot => None,
    };
    found.unwrap_or(path).to_owned()
}

pub fn ends_with_segments(path: &str, ending: &str) -> bool {
    suffixes(path).any(|suffix| suffix == ending)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// By whole directory names: `testcode` and `docker` are ordinary code.
pub fn is_test_code(path: &str) -> bool {
    has_directory(path, &["test", "tests", "__tests__"])
}

pub fn is_outside_the_product(path: &str) -> bool {
    is_test_code(path) || has_directory(path, &["doc", "docs", "examples", "samples"])
}

fn has_directory(path: &str, names: &[&str]) -> bool {
    // Below `src/main`, directories are Java packages and may have any name.
    let path = path.find("src/main/").map_or(path, |start| &path[..start]);
    path.rsplit('/').skip(1).any(|segment| names.contains(&segment))
}

/// The path, and then what is left after each slash.
pub fn suffixes(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(path), |rest| rest.split_once('/').map(|(_, rest)| rest))
}
