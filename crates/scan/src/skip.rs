//! Code that is not the project's own to fix: dependencies and build output.

use std::path::Path;

use memchr::memmem;

use crate::snapshot::Snapshot;
use crate::test_code::is_java_package;

const VENDORED: &[&str] = &[
    "node_modules",
    "bower_components",
    "jspm_packages",
    ".yarn",
    "vendor",
    "_vendor",
    "vendored",
    "third_party",
    "third-party",
    "site-packages",
    "dist-packages",
    "__pypackages__",
    ".eggs",
    "wp-includes",
    "wp-admin",
];
/// Folders of files for the browser, where `libs` holds copies of other people's.
const SERVED: &[&str] = &["static", "public", "assets"];
const BUILD_OUTPUT: &[&str] = &[".next", ".nuxt", ".svelte-kit", ".angular"];
/// What webpack, esbuild and Parcel write at the top of a bundle.
const BUNDLER_MARKS: &[&str] =
    &["function __webpack_require__(", "webpackBootstrap", "var __commonJS =", "parcelRequire ="];
const LONG_LINE: usize = 500;
/// How far into a file its banner and its bundler's prelude are looked for.
const BANNER_BYTES: usize = 600;
const PRELUDE_BYTES: usize = 4096;
/// A smaller file with a release banner is more likely written by hand.
const SMALLEST_LIBRARY: usize = 20_000;
/// Any licence with a version marks a file of this size as a release.
const SMALLEST_PLAIN_RELEASE: usize = 200_000;
/// People split their own code long before this; libraries are shipped as one file.
const LARGEST_SERVED_SCRIPT: usize = 500_000;

/// Why a walk should not enter a directory.
pub(crate) fn directory_reason(directory: &Path, snapshot: &Snapshot) -> Option<&'static str> {
    let name = directory.file_name()?.to_str()?;
    let is_served = || {
        directory
            .ancestors()
            .skip(1)
            .take(2)
            .any(|above| SERVED.iter().any(|served| above.ends_with(served)))
    };
    if (VENDORED.contains(&name) && !is_java_package(directory)) || (name == "libs" && is_served())
    {
        Some("vendored code")
    } else if BUILD_OUTPUT.contains(&name) {
        Some("build output")
    } else if snapshot.kind(&directory.join("pyvenv.cfg")).is_some() {
        Some("a Python virtual environment")
    } else {
        None
    }
}

/// Why a JavaScript file is a build's product and not its source.
pub(crate) fn script_reason(name: &str, text: &str) -> Option<&'static str> {
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let head = |length| &text[..text.floor_char_boundary(length)];
    let has_mark =
        |mark: &&str| memmem::find(head(PRELUDE_BYTES).as_bytes(), mark.as_bytes()).is_some();
    if stem.ends_with(".min") || stem.ends_with("-min") || is_minified(text) {
        Some("minified code")
    } else if stem.ends_with(".bundle") || BUNDLER_MARKS.iter().any(has_mark) {
        Some("bundled code")
    } else if text.len() > SMALLEST_LIBRARY && is_release_banner(head(BANNER_BYTES), text.len()) {
        Some("a released copy of a library")
    } else if text.len() > LARGEST_SERVED_SCRIPT && name.split('/').any(|it| SERVED.contains(&it)) {
        Some("a script of over 500 kB among static files, taken for a library")
    } else {
        None
    }
}

/// The same question of a script inside a page.
pub(crate) fn is_own_script(text: &str) -> bool {
    script_reason("", text.trim()).is_none()
}

/// Most of the text is in long lines of code. A long line of data has too few statements to count.
fn is_minified(text: &str) -> bool {
    let is_code = |line: &&str| {
        line.len() > LONG_LINE
            && memchr::memchr2_iter(b';', b'}', line.as_bytes()).count() > line.len() / 200
    };
    text.lines().filter(is_code).map(str::len).sum::<usize>() > text.len() / 2
}

/// A comment that minifiers keep, or the licence of a very large file, holding a version such as `v3.7.1-rc`.
fn is_release_banner(head: &str, file_size: usize) -> bool {
    let is_version = |word: &str| {
        let numbers: Vec<&str> = word
            .split(['+', '-'])
            .next()
            .unwrap_or(word)
            .trim_start_matches('v')
            .split('.')
            .collect();
        numbers.len() == 3 && numbers.iter().all(|number| number.parse::<u16>().is_ok())
    };
    let is_licence = head.trim_start().starts_with("/*") && head.to_lowercase().contains("licen");
    (head.starts_with("/*!") || (is_licence && file_size > SMALLEST_PLAIN_RELEASE))
        && head.split_whitespace().any(is_version)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_of_data_is_not_minified_code() {
        let text = format!("const logo = '{}';\nshow(logo);\n", "QUJD".repeat(5000));
        assert_eq!(script_reason("logo.js", &text), None);
        assert_eq!(script_reason("app.js", &"a=f(b);".repeat(200)), Some("minified code"));
    }

    #[test]
    fn only_a_huge_script_among_static_files_is_taken_for_a_library() {
        let huge = "run();\n".repeat(80_000);
        assert!(script_reason("web/assets/js/engine.js", &huge).is_some());
        assert!(script_reason("src/engine.js", &huge).is_none());
        assert!(script_reason("web/assets/js/app.js", &huge[..400_000]).is_none());
    }

    #[test]
    fn a_banner_counts_only_with_a_version() {
        let body = "run();\n".repeat(5000);
        assert!(script_reason("a.js", &format!("/*! Widgets v1.2.3 */\n{body}")).is_some());
        assert!(script_reason("a.js", &format!("/*! Widgets v1.2.3+slim */\n{body}")).is_some());
        assert!(script_reason("a.js", &format!("/*! Widgets, MIT */\n{body}")).is_none());
        let plain = "/*\n * Widgets 1.2.3\n * MIT licence\n */\n";
        assert!(script_reason("a.js", &format!("{plain}{body}")).is_none());
        assert!(script_reason("a.js", &format!("{plain}{}", body.repeat(6))).is_some());
    }
}
