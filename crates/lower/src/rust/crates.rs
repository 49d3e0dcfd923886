//! The packages that `Cargo.toml` files describe, and what the name of a crate means in each.

use rustc_hash::FxHashMap;
use toml::{Table, Value};

use crate::paths::{ancestors, common_length, file_name, join, parent};

const DEPENDENCY_TABLES: [&str; 3] = ["dependencies", "dev-dependencies", "build-dependencies"];

/// Where the crate of some name comes from.
#[derive(Debug, PartialEq)]
pub enum Origin<'a> {
    /// The root file of a library in the project.
    Project(&'a str),
    Registry(String),
}

#[derive(Default)]
pub struct Packages<'a> {
    manifests: FxHashMap<&'a str, Manifest>,
    /// The root files of the libraries with each package or library name.
    libraries: FxHashMap<String, Vec<String>>,
}

#[derive(Default)]
struct Manifest {
    dependencies: FxHashMap<String, Dependency>,
    /// What the members of its workspace may inherit.
    shared: FxHashMap<String, Dependency>,
}

struct Dependency {
    package: String,
    is_local: bool,
    is_inherited: bool,
}

fn crate_name(package: &str) -> String {
    package.replace('-', "_")
}

fn dependencies(owner: &Table) -> impl Iterator<Item = (String, Dependency)> {
    let tables = DEPENDENCY_TABLES.iter().filter_map(|&name| owner.get(name)?.as_table());
    tables.flatten().map(|(name, source)| {
        let dependency = Dependency {
            package: crate_name(source.get("package").and_then(Value::as_str).unwrap_or(name)),
            is_local: source.get("path").is_some(),
            is_inherited: source.get("workspace").is_some(),
        };
        (crate_name(name), dependency)
    })
}

impl<'a> Packages<'a> {
    pub fn new(manifests: &'a [(String, String)], paths: &[String]) -> Self {
        let mut packages = Self::default();
        for (path, text) in manifests {
            packages.add(parent(path), &text.parse().unwrap_or_default());
        }
        // Without a manifest, a library is named after its directory.
        for (path, directory) in
            paths.iter().filter_map(|path| Some((path, path.strip_suffix("/src/lib.rs")?)))
        {
            if !packages.manifests.contains_key(directory) {
                let name = crate_name(file_name(directory));
                packages.libraries.entry(name).or_default().push(path.clone());
            }
        }
        packages
    }

    fn add(&mut self, directory: &'a str, table: &Table) {
        let text = |section: &str, key: &str| table.get(section)?.get(key)?.as_str();
        let root = join(directory, text("lib", "path").unwrap_or("src/lib.rs"));
        for name in [text("package", "name"), text("lib", "name")].into_iter().flatten() {
            self.libraries.entry(crate_name(name)).or_default().extend(root.clone());
        }
        let section = |name: &str| table.get(name).and_then(Value::as_table).into_iter();
        let targets = section("target").flat_map(Table::values).filter_map(Value::as_table);
        let manifest = Manifest {
            dependencies: targets.chain([table]).flat_map(dependencies).collect(),
            shared: section("workspace").flat_map(dependencies).collect(),
        };
        self.manifests.insert(directory, manifest);
    }

    pub fn has_manifest(&self, directory: &str) -> bool {
        self.manifests.contains_key(directory)
    }

    /// The crate that the file at `path` means by `name`.
    pub fn origin(&self, name: &str, path: &str) -> Origin<'_> {
        let mut manifests =
            ancestors(parent(path)).filter_map(|it| self.manifests.get(it)).peekable();
        let own = manifests.peek().and_then(|manifest| manifest.dependencies.get(name));
        let dependency = match own {
            Some(own) if own.is_inherited => {
                manifests.find_map(|manifest| manifest.shared.get(name))
            }
            own => own,
        };
        let package = dependency.map_or(name, |dependency| &dependency.package);
        let roots = self.libraries.get(package).filter(|_| dependency.is_none_or(|it| it.is_local));
        let nearness = |root: &&String| common_length(root, path);
        match roots.and_then(|roots| roots.iter().max_by_key(nearness)) {
            Some(root) => Origin::Project(root),
            None => Origin::Registry(package.to_owned()),
        }
    }
}
