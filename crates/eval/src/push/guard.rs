//! Keeps out of a pool the repositories that a scanner was trained, tuned or given rules from.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use serde::Serialize;
use serde_json::Value;

use super::Bench;
use crate::groups::sorted_set;
use crate::{Error, Result, files, pattern};

/// GitHub has no nested groups, so whatever follows the name is a page.
static ON_GITHUB: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\w+://)?([^/]+[@.])?github\.com/[^/]+/[^/]+"));

#[derive(Debug, Serialize)]
pub struct Guard {
    pub used_set_digest: String,
    pub kept: Vec<String>,
    pub dropped: Vec<String>,
}

impl Bench {
    /// Which of the catalog's repositories are held out, given files that name the used ones.
    pub fn guard(&self, used: &[PathBuf]) -> Result<Guard> {
        let mut names = BTreeSet::new();
        for path in used {
            let found = names_in(&files::read_text(path)?);
            if found.is_empty() {
                return Err(Error::invalid(
                    path,
                    "names no repository as OWNER/NAME or an address",
                ));
            }
            names.extend(found);
        }
        let catalogued = sorted_set(self.cases()?.into_iter().map(|case| case.repo));
        let (dropped, kept): (_, Vec<_>) =
            catalogued.into_iter().partition(|it| names.contains(it));
        if kept.is_empty() {
            let cause = "every repository of the catalog is in the used set, so none is held out";
            return Err(Error::Usage(cause.to_owned()));
        }
        Ok(Guard { used_set_digest: files::digest_of_json(&names)?, kept, dropped })
    }
}

/// `owner/name` in lower case, from any spelling of an address. The host plays no part, so a mirror
/// under the same name counts as the same repository.
pub fn normalised(name: &str) -> String {
    let name = name.trim().to_lowercase().replace('\\', "/");
    let name = name.split(['?', '#']).next().unwrap_or_default();
    // The address of a page in a repository.
    let pages = ["/-/", "/tree/", "/blob/", "/commit/", "/pull/"].iter();
    let is_page = |at: &usize| name[..*at].replace("//", "").matches('/').count() >= 2;
    let on_github = ON_GITHUB.find(name).map(|repository| repository.end());
    let end = on_github.or(pages.filter_map(|page| name.rfind(page).filter(is_page)).min());
    let name = name[..end.unwrap_or(name.len())].trim_end_matches('/').trim_end_matches(".git");
    let mut last: Vec<_> =
        name.rsplit(['/', ':']).filter(|part| !part.is_empty()).take(2).collect();
    last.reverse();
    last.join("/")
}

/// Every word with a slash, so that aliases may share a line; of labels in JSON, the `repo`.
fn names_in(text: &str) -> Vec<String> {
    let names = |line: &str| {
        let label = serde_json::from_str::<Value>(line).unwrap_or_default();
        let line = label["repo"].as_str().unwrap_or(line);
        let words =
            line.split(|it: char| it.is_whitespace() || ",;|\"'[](){}<>`*“”‘’".contains(it));
        let words = words.take_while(|word| !word.starts_with('#'));
        let names = words.map(|word| normalised(word.trim_end_matches(['.', ':'])));
        names.filter(|name| name.contains('/')).collect::<Vec<_>>()
    };
    text.split(['\n', '\r']).flat_map(names).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_repository_gives_one_name() {
        for name in [
            "Acme/Shop",
            "https://github.com/acme/shop.git",
            "https://www.github.com/acme/shop/",
            "git@github.com:acme/shop.git",
            "ssh://git@example.org:22/acme/shop",
            "https://github.com/acme/shop/tree/main/src",
            "https://gitlab.com/acme/shop/-/blob/main/a.py#L3",
            "https://github.com/acme/shop/security/advisories/GHSA-1",
            "github.com/acme/shop/issues",
            "/srv/acme/shop/.git",
        ] {
            assert_eq!(normalised(name), "acme/shop", "{name}");
        }
        assert_eq!(normalised("https://github.com/tree/shop"), "tree/shop");
    }

    #[test]
    fn a_name_may_stand_in_markdown_or_a_sentence() {
        for line in [
            "- [Shop](https://github.com/a/b)",
            "`a/b`",
            "<https://github.com/a/b>",
            "**a/b**",
            "See a/b.",
        ] {
            assert_eq!(names_in(line), ["a/b"], "{line}");
        }
    }

    #[test]
    fn aliases_share_a_line_and_comments_name_nothing() {
        let text =
            "# not/this\nnew/name, old/name # nor/this\n{\"repo\": \"a/b\", \"file\": \"c/d\"}";
        assert_eq!(names_in(text), ["new/name", "old/name", "a/b"]);
    }
}
