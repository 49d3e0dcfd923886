//! Whether there is a software bill of materials, and whether it lists the direct dependencies.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use sluice_finding::counted;
use sluice_report::sarif_reader::items;
use sluice_scan::Survey;

use super::pipelines::Steps;
use super::{Lack, Place, Tree, file_name, line_at, manifests, pattern};
use crate::{listed, quoted};

/// Git often ignores an SBOM, so these are read apart from the scan.
const DIRECTORIES: [&str; 7] =
    ["", "sbom", "dist", "target", "build", "build/reports", "build/reports/cyclonedx"];
/// How many files or packages a sentence names.
const MOST_NAMED: usize = 5;

const GENERATORS: [(&str, &str); 8] = [
    ("sluice", r"\bsluice sbom\b"),
    ("Syft", r"anchore/sbom-action(@|\s*$)|(^|[\s/])syft "),
    ("cdxgen", r"\bcdxgen\b"),
    (
        "a CycloneDX tool",
        r"cyclonedx(-\w+|Bom\b|:make|/gh-)|cargo cyclonedx|format[ =:]+.?cyclonedx",
    ),
    ("an SPDX tool", r"spdx-sbom-generator|spdx:createSPDX|spdxSbom|format[ =:]+.?spdx"),
    ("sbom-tool", r"\bsbom-tool generate\b"),
    ("a package manager", r"\b(npm|pnpm|cargo)[ -]sbom\b"),
    ("Docker", r"\bsbom: true\b|--sbom(=true)?\s|--attest[ =]type=sbom"),
];

/// How a build file's name starts, and what in it has the build write an SBOM.
const BUILDS: [(&str, &str); 5] = [
    ("pom.xml", r"<artifactId>(cyclonedx|spdx)-maven-plugin<"),
    ("build.gradle", r#"(?m)^\s*id\W+(org\.cyclonedx\.bom|org\.spdx\.sbom)["']"#),
    ("package.json", r#"":\s*"[^"\n]*\b(cyclonedx-npm|cdxgen|npm sbom)[ "]"#),
    (".goreleaser.y", r"(?m)^sboms:"),
    ("makefile", r"(?m)^\t[^#\n]*\b(syft|cdxgen|cyclonedx-\w+|sluice sbom) "),
];

static FILE_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:(?:^|[._-])(?:s?bom|cdx|spdx|cyclonedx)(?:[._-].*)?\.(?:json|xml)|\.spdx)$")
});
static IN_XML: LazyLock<Regex> = LazyLock::new(|| pattern(r"<(?:name|purl)>([^<]+)</"));
static IN_TAGS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?mR)^PackageName:(.+)$"));

/// `given` are the files that the user named, which stand in place of any others.
pub(super) fn check(tree: &mut Tree<'_>, given: &[PathBuf], steps: &Steps) -> String {
    let mut sboms = BTreeMap::new();
    for (name, text) in if given.is_empty() { found(tree) } else { named(given) } {
        match text.as_deref().and_then(packages) {
            Some(packages) => _ = sboms.insert(name, packages),
            None => tree.malformed.push(name),
        }
    }
    if sboms.is_empty() {
        if let Some(uses) = steps.uses(&GENERATORS, tree) {
            return format!("CI is set to write an SBOM with {uses}");
        }
        if let Some(place) = in_build(tree) {
            return format!("the build is set to write an SBOM, at {}", tree.name_of(&place));
        }
        let detail = match given {
            [] => {
                "no CycloneDX or SPDX file was found, and neither CI nor the build is seen to write one"
            }
            _ => "no file that --sbom names is CycloneDX or SPDX",
        };
        tree.report(Lack::Sbom, None, detail);
        return "a CycloneDX or SPDX file, and a step of CI or of the build that writes one, were looked for"
            .into();
    }
    let packages: BTreeSet<String> =
        sboms.values().flatten().flat_map(|it| spellings(it)).collect();
    let mut compared = Vec::new();
    for file in tree.files_in(&[""]) {
        let Some(declared) = manifests::reader(&file_name(&file)) else { continue };
        let Some((mut missing, text)) = tree.read(&file).and_then(|it| Some((declared(&it)?, it)))
        else {
            tree.malformed.push(tree.survey.report_path(&file).to_string());
            continue;
        };
        compared.push(tree.name(&file));
        missing.retain(|name| !packages.contains(&normal(name)));
        if let Some(first) = missing.first() {
            let place = Place(file, line_at(&text, text.find(first).unwrap_or(0)));
            tree.report(Lack::SbomEntry, Some(place), &format!("it lacks {}", some_of(&missing)));
        }
    }
    let files = some_of(&Vec::from_iter(sboms.into_keys()));
    match &compared[..] {
        [] if packages.is_empty() => format!("there is an SBOM, {files}, which lists no package"),
        [] => format!("there is an SBOM, {files}, and no manifest that it could be compared with"),
        _ => format!("the SBOM {files} was compared with {}", listed(&compared)),
    }
}

fn in_build(tree: &Tree<'_>) -> Option<Place> {
    let place = |file: PathBuf| {
        let name = file_name(&file);
        let (_, spelling) = BUILDS.iter().find(|(own, _)| name.starts_with(own))?;
        let text = tree.read(&file)?;
        let found = pattern(spelling).find(&text)?;
        Some(Place(file, line_at(&text, found.start())))
    };
    tree.files_in(&[""]).into_iter().find_map(place)
}

/// Each file's name, and its text if it can be read.
type Sboms = Vec<(String, Option<String>)>;

fn found(tree: &Tree<'_>) -> Sboms {
    let is_named = |file: &Path| FILE_NAME.is_match(&file_name(file));
    let usual = tree.files_in(&DIRECTORIES).into_iter().filter(|it| is_named(it));
    let files = BTreeSet::from_iter(usual.chain(tree.own_files(is_named).cloned()));
    files.iter().map(|file| (tree.survey.report_path(file).to_string(), tree.read(file))).collect()
}

fn named(files: &[PathBuf]) -> Sboms {
    files.iter().map(|file| (file.display().to_string(), Survey::read(file).ok())).collect()
}

/// Nothing if the text is no SBOM.
fn packages(text: &str) -> Option<Vec<String>> {
    let captured = |pattern: &Regex| {
        let found = pattern.captures_iter(text).filter_map(|it| it.get(1));
        Some(found.map(|it| it.as_str().trim().to_owned()).collect())
    };
    if text.trim_start().starts_with('{') {
        in_json(&serde_json::from_str(text).ok()?)
    } else if text.contains("cyclonedx.org/schema/bom") {
        captured(&IN_XML)
    } else if text.contains("SPDXVersion:") {
        captured(&IN_TAGS)
    } else {
        None
    }
}

fn in_json(document: &Value) -> Option<Vec<String>> {
    let key = match document["@context"].to_string() {
        _ if document["bomFormat"] == "CycloneDX" => "components",
        _ if document["spdxVersion"].is_string() => "packages",
        context if context.contains("spdx.org/rdf/3") => "@graph",
        _ => return None,
    };
    let (mut names, mut pending) = (Vec::new(), Vec::from_iter(items(&document[key])));
    while let Some(package) = pending.pop() {
        pending.extend(items(&package["components"]));
        let Some(name) = package["name"].as_str() else { continue };
        names.extend(package["group"].as_str().map(|group| format!("{group}/{name}")));
        names.push(name.to_owned());
    }
    Some(names)
}

/// A package may be listed with its ecosystem or group before it, or as a package URL.
fn spellings(listed: &str) -> [String; 2] {
    let bare = match listed.strip_prefix("pkg:").and_then(|it| it.split_once('/')) {
        Some((_, rest)) => rest.split(['@', '?']).next().unwrap_or(rest).replace("%40", "@"),
        None => listed.rsplit(':').next().unwrap_or(listed).to_owned(),
    };
    [normal(listed), normal(&bare)]
}

fn normal(name: &str) -> String {
    name.trim_start_matches('@').to_lowercase().replace(['_', '.'], "-")
}

fn some_of(names: &[String]) -> String {
    match names.split_at_checked(MOST_NAMED).filter(|(_, rest)| !rest.is_empty()) {
        Some((first, rest)) => {
            format!("`{}` and {}", first.join("`, `"), counted(rest.len(), "other"))
        }
        None => quoted(names),
    }
}
