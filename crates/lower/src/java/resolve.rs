//! Finds the package that each import names.

use rustc_hash::FxHashMap;
use sluice_ir::{ImportTarget, Links, ModuleId, Name, Namespace, NamespaceId};

use crate::Project;
use crate::namespaces::Namespaces;
use crate::paths::parent;
use crate::spelling::is_capitalised;

/// Files without a package see one another only within a directory.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Package<'a> {
    Named(&'a str),
    Unnamed { directory: &'a str },
}

#[derive(Default)]
struct Packages<'a> {
    ids: FxHashMap<Package<'a>, NamespaceId>,
    namespaces: Namespaces,
}

pub fn resolve(project: &Project<'_>) -> Links {
    let mut packages = Packages::default();
    let mut own_packages = Vec::with_capacity(project.modules.len());
    for (index, (module, path)) in project.modules.iter().zip(project.paths).enumerate() {
        let id = match module.package {
            Some(name) => packages.add_named(name.as_str()),
            None => packages.add(Package::Unnamed { directory: parent(path) }),
        };
        packages.namespaces[id].modules.push(ModuleId::new(index));
        own_packages.push(id);
    }
    let imports = (project.modules.iter().zip(own_packages))
        .map(|(module, own)| {
            module.imports.iter().map(|&name| packages.target(name, own)).collect()
        })
        .collect();
    Links { namespaces: packages.namespaces.all, imports, ..Links::default() }
}

impl<'a> Packages<'a> {
    fn add(&mut self, package: Package<'a>) -> NamespaceId {
        *self.ids.entry(package).or_insert_with(|| self.namespaces.add(Namespace::default()))
    }

    /// The lowering takes a capitalised segment for a class, so a package that ends in one is
    /// also a member of its parent.
    fn add_named(&mut self, mut name: &'a str) -> NamespaceId {
        let id = self.add(Package::Named(name));
        let mut child = id;
        while let Some((parent, last)) = split_class(name) {
            let parent_id = self.add(Package::Named(parent));
            self.namespaces[parent_id].children.insert(Name::from(last), child);
            (name, child) = (parent, parent_id);
        }
        id
    }

    /// The empty specifier is the importer's own unnamed package. One that names a class, as
    /// `import static a.B.*` does, leads to that class's package.
    fn target(&self, specifier: Name, own: NamespaceId) -> ImportTarget {
        if specifier.is_empty() {
            return ImportTarget { namespace: Some(own), library: None };
        }
        let find = |name| self.ids.get(&Package::Named(name)).copied();
        let name = specifier.as_str();
        let namespace = find(name).or_else(|| find(split_class(name)?.0));
        ImportTarget { namespace, library: Some(specifier) }
    }
}

fn split_class(name: &str) -> Option<(&str, &str)> {
    name.rsplit_once('.').filter(|(_, last)| is_capitalised(last))
}
