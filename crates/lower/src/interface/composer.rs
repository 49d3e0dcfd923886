//! A Composer library offers what its `autoload` section names.

use serde_json::Value;
use sluice_ir::Exposure;

use super::{Packages, has_directory};
use crate::Project;
use crate::javascript::leaves;
use crate::paths::{ancestors, join};

pub fn exposure(project: &Project<'_>) -> Vec<Exposure> {
    let packages = Packages::read(project, |_, text| {
        let manifest: Value = serde_json::from_str(text).unwrap_or_default();
        let mut loaded = Vec::new();
        if is_library(&manifest) {
            for kind in ["psr-4", "psr-0", "classmap", "files"] {
                leaves(&manifest["autoload"][kind], &mut loaded);
            }
        }
        loaded.into_iter().filter_map(|path| join("", path)).collect::<Vec<_>>()
    });
    packages.exposure(project, |loaded, path| {
        let is_loaded = ancestors(path).any(|above| loaded.iter().any(|root| root == above));
        if is_loaded && !has_directory(path, &["Internal"]) {
            Exposure::Public
        } else {
            Exposure::Hidden
        }
    })
}

/// `library` is the default type, which applications often leave as it is. Frameworks put an
/// application's classes in the namespace `App`.
fn is_library(manifest: &Value) -> bool {
    let kind = manifest["type"].as_str().map(str::to_ascii_lowercase);
    manifest["name"].is_string()
        && matches!(kind.as_deref(), None | Some("library" | "symfony-bundle"))
        && manifest["autoload"]["psr-4"]["App\\"].is_null()
}
