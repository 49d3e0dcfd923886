//! A Cargo package is a library if it has a library target and may be published.

use sluice_ir::Exposure;
use toml::{Table, Value};

use super::Packages;
use crate::Project;
use crate::paths::{join, parent};

pub fn exposure(project: &Project<'_>) -> Vec<Exposure> {
    let packages = Packages::read(project, |path, text| {
        let manifest: Table = text.parse().unwrap_or_default();
        let has = |file| join(parent(path), file).is_some_and(|file| project.has_file(&file));
        let key = |name| manifest.get("package").and_then(|package| package.get(name));
        let is_library = manifest.contains_key("lib") || has("src/lib.rs");
        let is_program = manifest.contains_key("bin") || has("src/main.rs");
        if !is_library || key("publish") == Some(&Value::Boolean(false)) {
            Exposure::Hidden
        } else if is_program || key("description").is_none() {
            // The registry refuses a crate without a description.
            Exposure::Importable
        } else {
            Exposure::Public
        }
    });
    packages.exposure(project, |&exposure, path| {
        let is_program = matches!(path, "src/main.rs" | "build.rs") || path.starts_with("src/bin/");
        if is_program { Exposure::Hidden } else { exposure }
    })
}
