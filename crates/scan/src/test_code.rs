//! Tells tests and samples from the rest by the conventions of test runners and of projects.

use std::path::{MAIN_SEPARATOR, Path};

const DIRECTORIES: &[&str] = &[
    "test",
    "tests",
    "Tests",
    "_test",
    "__tests__",
    "__mocks__",
    "spec",
    "e2e",
    "cypress",
    "testdata",
    "testutil",
    "testutils",
    "src/it",
    "testFixtures",
    "androidTest",
    "integrationTest",
];

/// The kinds of test that get a directory such as `shop-integration-tests`.
const KINDS: [&str; 7] = ["integration", "it", "unit", "functional", "e2e", "smoke", "acceptance"];

/// `path` is only the part below the scanned argument: whoever names a test directory wants it
/// judged like any other.
pub(crate) fn is_test_code(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_test_file(&name)
        || directories(path).any(is_test_directory)
        || (may_be_test_file(&name) && directories(path).any(may_be_test_directory))
}

/// The same for code that shows how to use a project.
pub(crate) fn is_sample(path: &Path) -> bool {
    sluice_lower::is_sample(&path.to_string_lossy().replace(MAIN_SEPARATOR, "/"))
}

fn directories(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|above| !is_java_package(above))
}

/// Neither this nor [`may_be_test_file`] is enough alone: a laboratory has tests too.
fn may_be_test_directory(directory: &Path) -> bool {
    let name = directory.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.split(['-', '_']).any(|word| matches!(word, "test" | "tests" | "testing"))
}

fn may_be_test_file(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    stem.starts_with("Test") || stem.starts_with("test") || stem.ends_with("Test")
}

fn is_test_directory(directory: &Path) -> bool {
    let name = directory.file_name().unwrap_or_default().to_string_lossy();
    DIRECTORIES.iter().any(|known| directory.ends_with(known))
        || name.strip_suffix("tests").and_then(|it| it.strip_suffix(['-', '_'])).is_some_and(
            |kind| KINDS.iter().any(|known| kind.rsplit(['-', '_']).next() == Some(known)),
        )
}

/// Below a build's main sources, a directory called `spec` or `vendor` is only a package's name.
pub(crate) fn is_java_package(directory: &Path) -> bool {
    directory.ancestors().any(|above| above.ends_with("src/main/java"))
}

fn is_test_file(name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    match extension {
        "py" => {
            stem.starts_with("test_")
                || stem.ends_with("_test")
                || matches!(stem, "conftest" | "tests")
        }
        "go" => stem.ends_with("_test"),
        "rs" => stem == "tests" || stem.ends_with("_tests"),
        "c" | "cc" | "cpp" | "cxx" => stem.ends_with("_test") || stem.ends_with("_unittest"),
        _ => [".test.", ".spec.", ".e2e-spec.", ".cy."].iter().any(|part| name.contains(part)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conventional_names_are_test_code() {
        for path in [
            "tests/app.py",
            "shop/test_cart.py",
            "cart_test.py",
            "conftest.py",
            "web/__tests__/cart.js",
            "cart.spec.ts",
            "cart_test.go",
            "internal/testutil/accounts.go",
            "shop-integration-tests/Cart.java",
            "src/cart/tests.rs",
            "cart_unittest.cc",
            "api/src/test/java/CartTest.java",
            "old_test/cart/TestCart.py",
        ] {
            assert!(is_test_code(Path::new(path)), "{path}");
        }
    }

    #[test]
    fn names_that_only_resemble_them_are_not() {
        for path in [
            "",
            "latest/app.py",
            "contest.py",
            "blood_tests/views.py",
            "testimonials/views.py",
            "lab/BloodTest.java",
            "lab/TestResult.py",
            "src/main/java/com/acme/spec/Filter.java",
        ] {
            assert!(!is_test_code(Path::new(path)), "{path}");
        }
    }
}
