//! Finds the module or library that each import names.

use rustc_hash::FxHashMap;
use sluice_ir::{ImportTarget, Links, ModuleId, Name, Namespace, NamespaceId};

use super::manifests::{Manifests, split_package};
use crate::Project;
use crate::paths::{join, parent};

const EXTENSIONS: [&str; 10] =
    [".ts", ".tsx", ".js", ".jsx", ".mts", ".mjs", ".cts", ".cjs", ".d.ts", ".vue"];

/// Directories that a package is compiled into, which a checkout seldom holds.
const OUTPUT_DIRECTORIES: [&str; 8] = ["dist", "build", "lib", "out", "esm", "cjs", "es", "types"];

/// Each module is a namespace of its own, with the module's number.
pub fn resolve(project: &Project<'_>) -> Links {
    let resolver = Resolver::new(project);
    let mut known: FxHashMap<(&str, Name), ImportTarget> = FxHashMap::default();
    let imports = project.modules.iter().zip(project.paths).map(|(module, path)| {
        let directory = parent(path);
        let target = |&specifier: &Name| {
            *known
                .entry((directory, specifier))
                .or_insert_with(|| resolver.target(directory, &specifier))
        };
        module.imports.iter().map(target).collect()
    });
    let namespace =
        |index| Namespace { modules: vec![ModuleId::new(index)], ..Namespace::default() };
    Links {
        imports: imports.collect(),
        namespaces: (0..project.modules.len()).map(namespace).collect(),
        ..Links::default()
    }
}

pub(super) struct Resolver<'a> {
    files: FxHashMap<&'a str, NamespaceId>,
    pub manifests: Manifests<'a>,
}

impl<'a> Resolver<'a> {
    pub fn new(project: &Project<'a>) -> Self {
        // A file's own module comes before any template that it holds, and takes its path.
        let numbered = project.paths.iter().enumerate().rev();
        Self {
            files: numbered.map(|(index, path)| (path.as_str(), NamespaceId::new(index))).collect(),
            manifests: Manifests::new(project.manifests),
        }
    }

    fn target(&self, directory: &str, specifier: &str) -> ImportTarget {
        // Bundlers allow a query after the path.
        let specifier = specifier.split('?').next().unwrap_or(specifier);
        if specifier.starts_with(['.', '/']) {
            return ImportTarget { namespace: self.relative(directory, specifier), library: None };
        }
        let namespace = self.bare(directory, specifier);
        let is_library =
            namespace.is_none() && !specifier.is_empty() && !specifier.starts_with('#');
        ImportTarget { namespace, library: is_library.then(|| self.library(directory, specifier)) }
    }

    /// A model of the newest version that the manifest allows comes before the package's own.
    fn library(&self, directory: &str, specifier: &str) -> Name {
        let (name, (package, subpath)) = (library_name(specifier), split_package(specifier));
        let Some(version) = self.manifests.newest_allowed(directory, package) else { return name };
        let versioned = library_name(&format!("#version/{package}/{version}{subpath}"));
        format!("{versioned}|{name}").into()
    }

    fn relative(&self, directory: &str, specifier: &str) -> Option<NamespaceId> {
        let path = join(if specifier.starts_with('/') { "" } else { directory }, specifier)?;
        if specifier.ends_with(['/', '.']) {
            self.directory(&path)
        } else {
            self.file_or_directory(&path)
        }
    }

    fn bare(&self, directory: &str, specifier: &str) -> Option<NamespaceId> {
        if specifier.starts_with("node:") {
            return None;
        }
        let aliased = self.manifests.aliased(directory, specifier);
        if let Some(found) = aliased.iter().find_map(|path| self.file_or_directory(path)) {
            return Some(found);
        }
        let home = self.manifests.enclosing_package(directory).unwrap_or("");
        if specifier.starts_with('#') {
            let paths = self.manifests.private_import(directory, specifier)?;
            return paths.iter().find_map(|path| self.built(home, path));
        }
        // No package can have these names: they are aliases from a bundler's settings.
        if let Some(rest) = specifier.strip_prefix("@/").or_else(|| specifier.strip_prefix("~/")) {
            return self.under_sources(home, rest);
        }
        if let Some(rest) = specifier.strip_prefix("$lib") {
            return self.under_sources(home, &format!("lib{rest}"));
        }
        let (package, subpath) = self.manifests.package(directory, specifier)?;
        let entries = self.manifests.entries(package, subpath);
        entries.iter().find_map(|path| self.built(package, path)).or_else(|| match subpath {
            "" => self.index(package).or_else(|| self.index(&join(package, "src")?)),
            _ => self
                .built(package, &join(package, subpath)?)
                .or_else(|| self.under_sources(package, subpath)),
        })
    }

    fn under_sources(&self, package: &str, rest: &str) -> Option<NamespaceId> {
        ["src", "", "app"]
            .iter()
            .find_map(|root| self.file_or_directory(&join(&join(package, root)?, rest)?))
    }

    /// A file of a package, or else the source that it would be compiled from.
    pub fn built(&self, package: &str, path: &str) -> Option<NamespaceId> {
        let find = |path: &str| self.file(path).or_else(|| self.index(path));
        find(path).or_else(|| {
            let mut rest = path.strip_prefix(package)?.trim_start_matches('/');
            loop {
                let (first, below) = rest.split_once('/').unwrap_or((rest, ""));
                if !OUTPUT_DIRECTORIES.contains(&first) {
                    return None;
                }
                rest = below;
                let found =
                    ["src", ""].iter().find_map(|root| find(&join(&join(package, root)?, rest)?));
                if found.is_some() {
                    return found;
                }
            }
        })
    }

    fn file_or_directory(&self, path: &str) -> Option<NamespaceId> {
        self.file(path).or_else(|| self.directory(path))
    }

    fn directory(&self, path: &str) -> Option<NamespaceId> {
        let entries = self.manifests.entries(path, "");
        entries.iter().find_map(|entry| self.built(path, entry)).or_else(|| self.index(path))
    }

    fn index(&self, directory: &str) -> Option<NamespaceId> {
        self.with_extension(&join(directory, "index")?)
    }

    /// TypeScript imports a file by the name that it has once compiled.
    fn file(&self, path: &str) -> Option<NamespaceId> {
        self.files.get(path).copied().or_else(|| self.with_extension(path)).or_else(|| {
            self.with_extension(EXTENSIONS.iter().rev().find_map(|it| path.strip_suffix(it))?)
        })
    }

    fn with_extension(&self, stem: &str) -> Option<NamespaceId> {
        let mut path = stem.to_owned();
        EXTENSIONS.iter().find_map(|extension| {
            path.replace_range(stem.len().., extension);
            self.files.get(path.as_str()).copied()
        })
    }
}

fn library_name(specifier: &str) -> Name {
    let name = specifier.trim_start_matches("node:").trim_start_matches("npm:");
    name.strip_suffix(".js").unwrap_or(name).trim_end_matches('/').replace('/', ".").into()
}
