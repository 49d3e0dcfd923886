//! Any package of a Go module can be imported, unless it is `main` or below `internal`.

use sluice_ir::Exposure;

use super::{Packages, has_directory, is_shipped};
use crate::Project;
use crate::paths::parent;

#[derive(Default)]
struct GoModule {
    /// Its path starts with a host, so others can fetch it.
    is_published: bool,
    has_program: bool,
    /// Its top directory is a program's.
    is_program: bool,
}

pub fn exposure(project: &Project<'_>) -> Vec<Exposure> {
    let mut modules = Packages::read(project, |_, text| {
        let path = text.lines().find_map(|line| line.trim().strip_prefix("module"));
        let host = path.and_then(|path| path.split('/').next());
        GoModule { is_published: host.is_some_and(|it| it.contains('.')), ..GoModule::default() }
    });
    let is_main = |index: usize| project.modules[index].package.is_some_and(|it| it == "main");
    let mut top_packages = Vec::new();
    for (index, path) in project.paths.iter().enumerate().filter(|(_, path)| is_shipped(path)) {
        let Some((_, within)) = modules.of(path) else { continue };
        let directory = path[..path.len() - within.len()].trim_end_matches('/');
        let is_top = parent(within).is_empty();
        if let Some(module) = modules.0.get_mut(directory).filter(|_| is_main(index)) {
            module.has_program |= !has_directory(within, &["internal"]);
            module.is_program |= is_top;
        } else if is_top {
            top_packages.push(directory);
        }
    }
    // A generator that the build ignores may lie beside a library's files.
    for directory in top_packages {
        modules.0.entry(directory).and_modify(|module| module.is_program = false);
    }
    let mut exposure = modules.exposure(project, |module, path| {
        if !module.is_published || module.is_program || has_directory(path, &["internal", "cmd"]) {
            Exposure::Hidden
        } else if module.has_program && !parent(path).is_empty() {
            Exposure::Importable
        } else {
            Exposure::Public
        }
    });
    (0..exposure.len()).filter(|&it| is_main(it)).for_each(|it| exposure[it] = Exposure::Hidden);
    exposure
}
