//! A Python distribution offers what its packages' `__init__` files and its lone modules hold.

use rustc_hash::FxHashSet;
use sluice_ir::{Constant, Exposure, Interface, Item, Module, ModuleId, Name, Op, Operand};
use toml::{Table, Value};

use super::{Packages, has_directory};
use crate::Project;
use crate::paths::{file_name, join, parent};

/// Beside a manifest, these are run and not imported.
const TOOLS: [&str; 8] = [
    "setup.py",
    "noxfile.py",
    "tasks.py",
    "fabfile.py",
    "versioneer.py",
    "main.py",
    "app.py",
    "server.py",
];

/// Users seldom import a name of more parts than this. What lies deeper is offered through the
/// modules above it, or is the inside of a program.
const MAX_DEPTH: usize = 3;

pub fn interface(project: &Project<'_>) -> Interface {
    let mut packages = Packages::<bool>(Default::default());
    let scripts = project.paths.iter().filter(|path| file_name(path) == "setup.py");
    // A package may have a module of that name.
    let scripts = scripts.filter(|path| !has_sibling(project, path, "__init__.py"));
    let manifests = project.manifests.iter().map(|(path, text)| (path, text.as_str()));
    for (path, text) in scripts.map(|path| (path, "")).chain(manifests) {
        if let Some(is_library) = is_library(file_name(path), text) {
            let is_site = has_sibling(project, path, "manage.py")
                && ["wsgi.py", "asgi.py"].iter().any(|name| is_nearby(project, path, name));
            *packages.0.entry(parent(path)).or_insert(true) &= is_library && !is_site;
        }
    }
    let mut interface = Interface::default();
    for (index, (path, module)) in project.paths.iter().zip(project.modules).enumerate() {
        let within = packages.of(path).filter(|&(&is_library, _)| is_library).map(|it| it.1);
        let within = within.map(|path| path.strip_prefix("src/").unwrap_or(path));
        let Some(within) = within.filter(|path| is_importable(path)) else {
            interface.exposure.push(Exposure::Hidden);
            continue;
        };
        interface.exposure.push(Exposure::Importable);
        let listed = listed_names(module);
        if listed.is_some() || file_name(within) == "__init__.py" || !within.contains('/') {
            let own = || {
                let names = module.exports.iter().map(|export| export.0);
                names.filter(|name| !name.starts_with('_')).collect()
            };
            // The names that a star import brings are not known here.
            let names = listed.or_else(|| module.reexports.is_empty().then(own));
            interface.entry_points.push((ModuleId::new(index), names));
        }
    }
    interface
}

fn has_sibling(project: &Project<'_>, path: &str, name: &str) -> bool {
    join(parent(path), name).is_some_and(|sibling| project.has_file(&sibling))
}

/// Whether a file of that name is in a directory beside the one at `path`.
fn is_nearby(project: &Project<'_>, path: &str, name: &str) -> bool {
    let mut files = project.paths.iter();
    files.any(|file| file_name(file) == name && parent(parent(file)) == parent(path))
}

/// Nothing for a file that only configures tools.
fn is_library(name: &str, text: &str) -> Option<bool> {
    let is_withheld = text.contains("Private :: Do Not Upload");
    match name {
        "setup.py" => Some(!is_withheld),
        "setup.cfg" => text.contains("[options]").then_some(!is_withheld),
        "pyproject.toml" => {
            let manifest = Value::Table(text.parse::<Table>().ok()?);
            let at = |path: &str| path.split('.').try_fold(&manifest, |table, key| table.get(key));
            let switches = ["tool.poetry.package-mode", "tool.uv.package", "tool.pdm.distribution"];
            if is_withheld || switches.iter().any(|key| at(key) == Some(&Value::Boolean(false))) {
                return Some(false);
            }
            let is_built = at("build-system").or(at("tool.setuptools")).is_some();
            (at("tool.poetry").is_some() || (at("project").is_some() && is_built)).then_some(true)
        }
        _ => None,
    }
}

fn is_importable(path: &str) -> bool {
    let is_public = |name: &str| !name.starts_with('_') && !name.contains(['.', '-']);
    let module = path.strip_suffix("/__init__.py").or(path.strip_suffix(".py"));
    module.is_some_and(|it| it.split('/').all(is_public) && it.split('/').count() <= MAX_DEPTH)
        && !has_directory(path, &["testing", "migrations"])
        && !TOOLS.contains(&path)
}

/// The names in `__all__`, if it is written out once.
fn listed_names(module: &Module) -> Option<FxHashSet<Name>> {
    let &(_, all) = module.exports.iter().find(|(name, _)| *name == "__all__")?;
    let code = &module.functions[0].instructions;
    let list = code.iter().find_map(|instruction| match instruction.op {
        Op::Write(variable, Operand::Result(list)) if variable == all => Some(list),
        _ => None,
    });
    let Op::List(items) = &code[list?.index()].op else { return None };
    let name = |item: &Item| match *item {
        Item::One(Operand::Constant(Constant::Text(name))) => Some(name),
        _ => None,
    };
    items.iter().map(name).collect::<Option<_>>().filter(|_| module.variable(all).writes == 1)
}
