//! Rejects a patch that changes how it is judged: by tests, settings or suppressions.

use std::sync::LazyLock;

use regex::Regex;

use crate::patch::Edited;
use crate::pattern;

/// Only source files can be edited at all. These are the ones that set up a build or a check.
static SETTINGS: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"(?x) (^|/) (
        (setup|conftest|noxfile|sitecustomize|usercustomize) \.py | build\.rs
        | \.[\w-]+rc \.[cm]?[jt]s | \.php[-_]cs[\w.-]* | [Gg](ulp|runt)file \.\w+
        | (eslint|jest|vitest|vite|karma|playwright|cypress|babel|prettier|ava|webpack)
          \.conf(ig)? \.[\w.]+
    ) $";
    pattern(names)
});

/// What tells sluice, a linter or a coverage tool to look away.
static SUPPRESSION: LazyLock<Regex> = LazyLock::new(|| {
    let marks = r"(?xi) sluice:\s*ignore | \bno(sec|semgrep|qa|lint|sonar|pmd)\b | gitleaks:allow
        | \b(es|ox|ts)lint-disable | \b(biome|deno-lint)-ignore | @ts-(ignore|nocheck|expect-error)
        | \b(pylint|type|pyright|lint|phpcs):\s*(disable|ignore|skip) | @(phpstan-ignore|psalm-suppress)
        | @Suppress(FB)?Warnings | \#!?\[(allow|expect)\( | \b(lgtm|codeql)\s*\[ | @generated
        | pragma:\s*no\s*cover | \b(istanbul|c8|v8)\s+ignore | @codeCoverageIgnore";
    pattern(marks)
});

/// An error is a clause.
pub(crate) fn check(file: &Edited<'_>, is_test: bool) -> Result<(), String> {
    let path = &file.after.path;
    if is_test {
        return Err(format!("it edits the test code in {path}"));
    }
    if SETTINGS.is_match(&path.to_string()) {
        return Err(format!("it edits the settings in {path}"));
    }
    let count = |text: &str| SUPPRESSION.find_iter(text).count();
    if count(&file.after.text) > count(&file.before.text) {
        return Err(format!("it adds a suppression to {path}"));
    }
    Ok(())
}
