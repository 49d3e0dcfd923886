//! Which of a project's code is a library's interface, by its manifests and layout.

mod cargo;
mod composer;
mod go;
mod jvm;
mod python;

use rustc_hash::FxHashMap;
use sluice_ir::{Exposure, Interface, Language, Links};

use crate::Project;
use crate::javascript;
use crate::paths::{ancestors, parent};

/// What these hold shows how to use a project.
const SAMPLES: [&str; 7] =
    ["example", "examples", "_examples", "sample", "samples", "demo", "demos"];
/// Nor is what these hold shipped to a library's users.
const TOOLING: [&str; 8] =
    ["doc", "docs", "scripts", "bench", "benches", "benchmark", "benchmarks", "buildSrc"];

pub fn interface(language: Language, project: &Project<'_>, links: &Links) -> Interface {
    let defined = |exposure| Interface { exposure, entry_points: Vec::new() };
    let mut interface = match language {
        Language::Python => python::interface(project),
        Language::JavaScript => javascript::interface(project, links),
        Language::Java => defined(jvm::exposure(project)),
        Language::Go => defined(go::exposure(project)),
        Language::Php => defined(composer::exposure(project)),
        Language::Rust => defined(cargo::exposure(project)),
        Language::C => defined(vec![Exposure::Hidden; project.paths.len()]),
    };
    for (exposure, path) in interface.exposure.iter_mut().zip(project.paths) {
        if !is_shipped(path) {
            *exposure = Exposure::Hidden;
        }
    }
    interface.entry_points.retain(|(module, _)| is_shipped(&project.paths[module.index()]));
    interface
}

/// Whether a file lies among the code that shows how to use its project.
pub fn is_sample(path: &str) -> bool {
    layout_directories(path).any(|name| SAMPLES.contains(&name))
}

fn is_shipped(path: &str) -> bool {
    !is_sample(path)
        && !layout_directories(path).any(|name| TOOLING.contains(&name) || name.starts_with('.'))
}

/// Below a root of sources, a directory's name is only that of a package.
fn layout_directories(path: &str) -> impl Iterator<Item = &str> {
    parent(path).split('/').take_while(|&name| name != "src")
}

fn has_directory(path: &str, names: &[&str]) -> bool {
    parent(path).split('/').any(|name| names.contains(&name))
}

/// What is known of each package, by its directory.
struct Packages<'a, T>(FxHashMap<&'a str, T>);

impl<'a, T> Packages<'a, T> {
    fn read(project: &Project<'a>, mut read: impl FnMut(&'a str, &'a str) -> T) -> Self {
        let manifests = project.manifests.iter();
        Self(manifests.map(|(path, text)| (parent(path), read(path, text))).collect())
    }

    /// The nearest package above a file, and the file's path within it.
    fn of<'p>(&self, path: &'p str) -> Option<(&T, &'p str)> {
        ancestors(parent(path)).find_map(|directory| {
            Some((self.0.get(directory)?, path[directory.len()..].trim_start_matches('/')))
        })
    }

    fn exposure(&self, project: &Project<'_>, of: impl Fn(&T, &str) -> Exposure) -> Vec<Exposure> {
        let found = project.paths.iter().map(|path| self.of(path));
        found.map(|it| it.map_or(Exposure::Hidden, |(package, path)| of(package, path))).collect()
    }
}
