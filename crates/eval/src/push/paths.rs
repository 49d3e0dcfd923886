//! What a file is, as far as its path tells.

use std::sync::LazyLock;

use regex::Regex;

use crate::benchmarks::language_of_file;
use crate::matching::{file_name, is_outside_the_product};
use crate::pattern;

static TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(test_.*|tests?\.\w+|conftest\.py|.*(_test|\.test|\.spec|[a-z]Tests?)\.\w+)$")
});
static GENERATED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"(^|/)(dist|vendor|vendored|node_modules|third_party|generated)/",
        r"|([.-]min\.js|\.bundle\.js|\.pb\.(go|cc|h)|_pb2(_grpc)?\.py|[._]generated\.\w+)$"
    ))
});
static MANIFEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(concat!(
        r"^((package|package-lock|npm-shrinkwrap|composer|bower)\.json|pnpm-lock\.yaml|.*\.lock",
        r"|pom\.xml|.*\.gradle(\.kts)?|go\.(mod|sum)|(Cargo|pyproject)\.toml|setup\.(py|cfg)",
        r"|(requirements|constraints).*\.(txt|in)|Pipfile|Gemfile)$"
    ))
});

pub fn is_manifest(path: &str) -> bool {
    MANIFEST.is_match(file_name(path))
}

/// Code of the product: no test, example or manifest.
pub fn is_source(path: &str) -> bool {
    language_of_file(path).is_some()
        && !is_outside_the_product(path)
        && !TEST.is_match(file_name(path))
        && !is_manifest(path)
}

/// Source that the project's people wrote.
pub fn is_own_source(path: &str) -> bool {
    is_source(path) && !GENERATED.is_match(path)
}

pub fn is_minified(text: &str) -> bool {
    text.len() > 300 * text.lines().count()
}
