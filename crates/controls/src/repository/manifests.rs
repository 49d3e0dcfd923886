//! The direct dependencies that a manifest declares for the product. Those for development, optional
//! ones and the project's own parts are left out, as an SBOM may rightly lack them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::pattern;

/// Gives nothing if the manifest is malformed.
type Reader = fn(&str) -> Option<Vec<String>>;

/// A name, and then what may follow one in a Python requirement.
static REQUIREMENT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*([A-Za-z0-9][\w.-]*)\s*(?:$|[\[(<>=!~@#\\])"));
static GO_REQUIREMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^require[ \t]*\((?s:(.*?))(?:^\)|\z)|^require[ \t]+([^(\s].*)$")
});
/// What is never closed runs to the end, so that no search passes over it twice.
static MAVEN: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    let aside = ["dependencyManagement", "build", "profiles", "reporting", "exclusions"];
    let aside = aside.map(|tag| format!(r"<{tag}>.*?(?:</{tag}>|\z)")).join("|");
    [
        &*format!(r"(?s)<!--.*?(?:-->|\z)|{aside}"),
        r"(?s)<dependency>.*?</dependency>",
        r"<artifactId>\s*([\w.-]+)\s*<",
    ]
    .map(pattern)
});

pub(super) fn reader(file_name: &str) -> Option<Reader> {
    Some(match file_name {
        "package.json" => npm,
        "composer.json" => composer,
        "cargo.toml" => cargo,
        "pyproject.toml" => pyproject,
        "requirements.txt" => |text| Some(text.lines().filter_map(requirement).collect()),
        "go.mod" => go,
        "pom.xml" => maven,
        _ => return None,
    })
}

fn entries(table: &Value) -> impl Iterator<Item = (&String, &Value)> {
    table.as_object().into_iter().flatten()
}

fn npm(text: &str) -> Option<Vec<String>> {
    let manifest: Value = serde_json::from_str(text).ok()?;
    // A prefix such as `workspace:` or `npm:` makes it the project's own, or an alias.
    let is_plain = |version: &Value| version.as_str().is_some_and(|it| !it.contains(':'));
    Some(
        entries(&manifest["dependencies"])
            .filter(|it| is_plain(it.1))
            .map(|it| it.0.clone())
            .collect(),
    )
}

fn composer(text: &str) -> Option<Vec<String>> {
    let manifest: Value = serde_json::from_str(text).ok()?;
    Some(
        entries(&manifest["require"])
            .map(|it| it.0.clone())
            .filter(|it| it.contains('/'))
            .collect(),
    )
}

fn cargo(text: &str) -> Option<Vec<String>> {
    let manifest: Value = toml::from_str(text).ok()?;
    let package = |(name, own): (&String, &Value)| {
        let shared = &manifest["workspace"]["dependencies"][name];
        let given = if own["workspace"] == true { shared } else { own };
        let is_required = given["path"].is_null() && own["optional"] != true;
        is_required.then(|| given["package"].as_str().unwrap_or(name).to_owned())
    };
    Some(entries(&manifest["dependencies"]).filter_map(package).collect())
}

fn pyproject(text: &str) -> Option<Vec<String>> {
    let manifest: Value = toml::from_str(text).ok()?;
    let standard = manifest["project"]["dependencies"].as_array().into_iter().flatten();
    let poetry = entries(&manifest["tool"]["poetry"]["dependencies"]).filter(|(name, given)| {
        *name != "python" && given["optional"] != true && given["path"].is_null()
    });
    let standard = standard.filter_map(|it| requirement(it.as_str()?));
    Some(standard.chain(poetry.map(|it| it.0.clone())).collect())
}

/// One with a marker may be for another platform than the SBOM's.
fn requirement(line: &str) -> Option<String> {
    Some(REQUIREMENT.captures(line).filter(|_| !line.contains(';'))?[1].to_owned())
}

fn go(text: &str) -> Option<Vec<String>> {
    let blocks = GO_REQUIREMENT.captures_iter(text).filter_map(|it| it.get(1).or(it.get(2)));
    let lines = blocks.flat_map(|it| it.as_str().lines()).filter(|it| !it.contains("// indirect"));
    let modules =
        lines.filter_map(|it| it.split_whitespace().next()).filter(|it| !it.starts_with("//"));
    // A module that is replaced is listed under its replacement's name.
    let replaced = text.lines().filter_map(|line| line.split_once("=>"));
    let replaced =
        std::collections::BTreeSet::from_iter(replaced.flat_map(|it| it.0.split_whitespace()));
    Some(modules.filter(|it| !replaced.contains(it)).map(String::from).collect())
}

fn maven(text: &str) -> Option<Vec<String>> {
    let [aside, dependency, artifact] = &*MAVEN;
    let text = aside.replace_all(text, "");
    let is_shipped = |it: &&str| {
        !["<scope>test", "<scope>provided", "<optional>true"].iter().any(|tag| it.contains(tag))
    };
    let shipped = dependency.find_iter(&text).map(|it| it.as_str()).filter(is_shipped);
    Some(shipped.filter_map(|it| Some(artifact.captures(it)?[1].to_owned())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_manifest_gives_only_what_the_product_requires() {
        for (file, text, expected) in [
            (
                "package.json",
                r#"{"dependencies": {"@a/b": "^1", "own": "workspace:*"}, "devDependencies": {"c": "1"}}"#,
                "@a/b",
            ),
            (
                "composer.json",
                r#"{"require": {"php": ">=8", "ext-json": "*", "a/b": "^1"}}"#,
                "a/b",
            ),
            (
                "cargo.toml",
                "[workspace.dependencies]\nown.path = 'x'\n[dependencies]\na = '1'\nown.workspace = true\nb = { package = 'c' }\nd.optional = true\n",
                "a c",
            ),
            (
                "pyproject.toml",
                "[project]\ndependencies = ['a[x]>=1', 'b; os_name == \"nt\"']\n[tool.poetry.dependencies]\npython = '3'\nc = '1'\n",
                "a c",
            ),
            (
                "requirements.txt",
                "# note\r\n-r more.txt\r\na==1 \\\r\n  --hash=x\r\nb\r\nhttps://host/c.zip\r\n",
                "a b",
            ),
            (
                "go.mod",
                "module m\nrequire x.io/a v1\nrequire (\n\t// note\n\tx.io/b v1\n\tx.io/c v1 // indirect\n\tx.io/d v1\n)\nreplace x.io/d => ./d\n",
                "x.io/a x.io/b",
            ),
            (
                "pom.xml",
                "<dependency><artifactId>a</artifactId></dependency><!-- <dependency><artifactId>b</artifactId></dependency> --><dependency><artifactId>c</artifactId><scope>test</scope></dependency><build><dependency><artifactId>d</artifactId></dependency></build>",
                "a",
            ),
        ] {
            assert_eq!(reader(file).unwrap()(text).unwrap().join(" "), expected, "{file}");
        }
    }
}
