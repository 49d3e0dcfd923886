//! Finds the package that each import names.

use rustc_hash::FxHashMap;
use sluice_ir::{ImportTarget, Links, Module, ModuleId, Name, Namespace, NamespaceId};

use super::imports::{OWN_PACKAGE, RENAMED_PACKAGES, library_name, likely_name};
use super::interfaces;
use super::manifests::Manifests;
use crate::Project;
use crate::namespaces::Namespaces;
use crate::paths::{common_length, file_name, join, parent};

/// The standard library's directories that have packages below them.
const STANDARD: &str = "archive compress container crypto database debug encoding go hash html \
    image index io log math mime net os path regexp runtime sync testing text time unicode";

struct Packages<'a> {
    manifests: Manifests<'a>,
    namespaces: Namespaces,
    /// The package that importing each directory gives, and its name.
    importable: FxHashMap<&'a str, (NamespaceId, Name)>,
    /// The directories with each last segment.
    by_last_segment: FxHashMap<&'a str, Vec<&'a str>>,
    library_names: FxHashMap<Name, Name>,
}

pub fn resolve(project: &Project<'_>) -> Links {
    let mut packages = Packages {
        manifests: Manifests::new(project.manifests),
        namespaces: Namespaces::default(),
        importable: FxHashMap::default(),
        by_last_segment: FxHashMap::default(),
        library_names: FxHashMap::default(),
    };
    let own_packages = packages.gather(project);
    let files = project.modules.iter().zip(project.paths).zip(own_packages);
    let imports = files.map(|((module, path), own)| packages.targets(module, parent(path), own));
    let imports = imports.collect();
    let mut links = Links { namespaces: packages.namespaces.all, imports, ..Links::default() };
    interfaces::link_classes(project, &mut links);
    links
}

impl<'a> Packages<'a> {
    /// Makes a package of the files with one directory and package name, and gives each file's.
    fn gather(&mut self, project: &Project<'a>) -> Vec<NamespaceId> {
        let mut ids = FxHashMap::default();
        let mut own_packages = Vec::with_capacity(project.modules.len());
        for (index, (module, path)) in project.modules.iter().zip(project.paths).enumerate() {
            let (directory, name) = (parent(path), module.package.unwrap_or_default());
            let id = *ids
                .entry((directory, name))
                .or_insert_with(|| self.namespaces.add(Namespace::default()));
            self.namespaces[id].modules.push(ModuleId::new(index));
            own_packages.push(id);
            if name != "main"
                && !name.ends_with("_test")
                && !self.importable.contains_key(directory)
            {
                self.importable.insert(directory, (id, name));
                self.by_last_segment.entry(file_name(directory)).or_default().push(directory);
            }
        }
        own_packages
    }

    fn targets(&mut self, module: &Module, directory: &str, own: NamespaceId) -> Vec<ImportTarget> {
        let mut renamed = Namespace::default();
        let mut target = |&path: &Name| match path.as_str() {
            OWN_PACKAGE => ImportTarget { namespace: Some(own), library: None },
            RENAMED_PACKAGES => ImportTarget::default(),
            _ => {
                let found = self.find(directory, &path);
                let unexpected = found.filter(|&(_, name)| name != likely_name(&path));
                renamed.children.extend(unexpected.map(|(id, name)| (name, id)));
                let library = self.library_names.entry(path);
                let library = *library.or_insert_with(|| Name::from(library_name(&path)));
                ImportTarget { namespace: found.map(|(id, _)| id), library: Some(library) }
            }
        };
        let mut targets: Vec<ImportTarget> = module.imports.iter().map(&mut target).collect();
        let place = module.imports.iter().position(|&path| path == RENAMED_PACKAGES);
        if let Some(place) = place.filter(|_| !renamed.children.is_empty()) {
            targets[place].namespace = Some(self.namespaces.add(renamed));
        }
        targets
    }

    fn find(&self, importer: &str, path: &str) -> Option<(NamespaceId, Name)> {
        let at = |directory: &str| self.importable.get(directory).copied();
        if path.starts_with('.') {
            return at(&join(importer, path)?);
        }
        let declared = self.manifests.directories(importer, path).find_map(|it| at(&it));
        declared.or_else(|| at(self.guess(importer, path)?))
    }

    /// With no `go.mod` in view, an import leads to the directory that ends most as it does.
    fn guess(&self, importer: &str, path: &str) -> Option<&'a str> {
        let (first, _) = path.split_once('/')?;
        if self.manifests.covers(importer) || STANDARD.split_whitespace().any(|it| it == first) {
            return None;
        }
        let fit = |directory: &'a str| {
            let common = directory.rsplit('/').zip(path.rsplit('/')).take_while(|(a, b)| a == b);
            let (common, depth) = (common.count(), directory.split('/').count());

            // A hosted path is another project's unless it ends with the whole directory.
            let is_plausible =
                directory != importer && (common > 1 || common == depth || !first.contains('.'));
            is_plausible.then(|| (common, common_length(directory, importer), directory))
        };
        let candidates = self.by_last_segment.get(file_name(path))?;
        Some(candidates.iter().copied().filter_map(fit).max()?.2)
    }
}
