//! A Maven or Gradle module is a library unless it is packaged to run.

use sluice_ir::Exposure;

use super::{Packages, has_directory};
use crate::Project;
use crate::paths::{ancestors, file_name, parent};

const MAVEN_PROGRAM: [&str; 5] = [
    "<packaging>war<",
    "<packaging>ear<",
    "spring-boot-maven-plugin",
    "spring-boot-starter-parent",
    "quarkus-maven-plugin",
];
const GRADLE_PROGRAM: [&str; 5] =
    ["application", "war", "org.springframework.boot", "io.quarkus", "com.android.application"];
/// What a build needs for a public repository to take it.
const PUBLISHING: [&str; 6] = [
    "<distributionManagement>",
    "<scm>",
    "maven-gpg-plugin",
    "java-library",
    "maven-publish",
    "com.android.library",
];

struct Build {
    is_program: bool,
    is_published: bool,
}

pub fn exposure(project: &Project<'_>) -> Vec<Exposure> {
    let builds = Packages::read(project, |path, text| Build {
        is_program: match file_name(path) {
            "pom.xml" => MAVEN_PROGRAM.iter().any(|mark| text.contains(mark)),
            _ => text.lines().filter_map(plugin).any(|it| GRADLE_PROGRAM.contains(&it)),
        },
        is_published: PUBLISHING.iter().any(|mark| text.contains(mark)),
    });
    // The modules beside a program are likely to be its parts.
    let has_program = builds
        .0
        .iter()
        .any(|(directory, build)| build.is_program && super::is_shipped(&format!("{directory}/")));
    let exposure = |path: &String| {
        let above = || ancestors(parent(path)).filter_map(|directory| builds.0.get(directory));
        if above().next().is_none_or(|own| own.is_program) || has_directory(path, &["internal"]) {
            Exposure::Hidden
        } else if has_program || !above().any(|build| build.is_published) {
            Exposure::Importable
        } else {
            Exposure::Public
        }
    };
    project.paths.iter().map(exposure).collect()
}

/// The plugin that a line of a Gradle script applies.
fn plugin(line: &str) -> Option<&str> {
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '.' | '-');
    let mut words = line.split(|c| !is_part(c)).filter(|word| !word.is_empty());
    match (words.next()?, words.next()) {
        _ if line.contains("apply false") => None,
        ("id", name) => name,
        ("apply", Some("plugin")) => words.next(),
        (name, None) => Some(name),
        _ => None,
    }
}
