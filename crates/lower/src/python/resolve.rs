//! Finds what each import names. The import path is not known, so it is inferred from the tree.

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{ImportTarget, Links, ModuleId, Name, Namespace, NamespaceId};

use super::versions::OldReleases;
use crate::Project;

const ROOT: NamespaceId = NamespaceId(0);

/// The top-level modules of Python 2 and 3.
const STANDARD_LIBRARY: &str = include_str!("standard_library.txt");

pub fn is_standard_library(module: &str) -> bool {
    STANDARD_LIBRARY.split_whitespace().any(|known| known == module)
}

pub fn resolve(project: &Project<'_>) -> Links {
    let tree = Tree::new(project);
    let old = OldReleases::new(project);
    let imports = project.modules.iter().zip(&tree.files).map(|(module, file)| {
        let targets = module.imports.iter().map(|&specifier| tree.target(file, specifier));
        targets
            .map(|it| ImportTarget { library: it.library.map(|it| old.library(it)), ..it })
            .collect()
    });
    Links { imports: imports.collect(), namespaces: tree.namespaces, ..Links::default() }
}

/// One namespace for each directory and file. A package's module is its `__init__.py`.
struct Tree {
    namespaces: Vec<Namespace>,
    nodes: Vec<Node>,
    files: Vec<File>,
    /// For each top-level name, the directories outside any package that offer it.
    roots: FxHashMap<Name, Vec<NamespaceId>>,
    standard_library: FxHashSet<&'static str>,
}

#[derive(Default)]
struct Node {
    parent: Option<NamespaceId>,
    name: Name,
    is_package: bool,
}

struct File {
    /// Its directory, and then each one above.
    directories: Vec<NamespaceId>,
    namespace: NamespaceId,
}

impl Tree {
    fn new(project: &Project<'_>) -> Self {
        let paths = project.paths;
        let mut tree = Self {
            namespaces: vec![Namespace::default()],
            nodes: vec![Node::default()],
            files: Vec::with_capacity(paths.len()),
            roots: FxHashMap::default(),
            standard_library: STANDARD_LIBRARY.split_whitespace().collect(),
        };
        for (index, path) in paths.iter().enumerate() {
            // A template imports nothing, and its directories are no packages.
            match project.modules[index].template {
                Some(_) => tree.files.push(File { directories: Vec::new(), namespace: ROOT }),
                None => tree.add_file(ModuleId::new(index), path),
            }
        }
        for node in &tree.nodes {
            if let Some(parent) = node.parent.filter(|&parent| !tree.is_in_package(parent)) {
                tree.roots.entry(node.name).or_default().push(parent);
            }
        }
        tree
    }

    fn add_file(&mut self, module: ModuleId, path: &str) {
        let mut names = path.split('/');
        let file_name = names.next_back().unwrap_or(path);
        let directory = names.fold(ROOT, |parent, name| self.add_child(parent, name));
        let namespace = match file_name.strip_suffix(".py").unwrap_or(file_name) {
            "__init__" => {
                self.nodes[directory.index()].is_package = true;
                directory
            }
            stem => self.add_child(directory, stem),
        };
        self.namespaces[namespace.index()].modules.push(module);
        self.files.push(File { directories: self.ancestors(directory).collect(), namespace });
    }

    fn add_child(&mut self, parent: NamespaceId, name: &str) -> NamespaceId {
        let (name, new) = (Name::from(name), NamespaceId::new(self.nodes.len()));
        let child = *self.namespaces[parent.index()].children.entry(name).or_insert(new);
        if child == new {
            self.namespaces.push(Namespace::default());
            self.nodes.push(Node { parent: Some(parent), name, is_package: false });
        }
        child
    }

    fn target(&self, file: &File, specifier: Name) -> ImportTarget {
        let dotted = specifier.trim_start_matches('.');
        let path: Vec<Name> = dotted.split_terminator('.').map(Name::from).collect();
        match specifier.len() - dotted.len() {
            0 => ImportTarget { namespace: self.absolute(file, &path), library: Some(specifier) },
            dots => {
                let start = file.directories.get(dots - 1);
                let namespace = start.and_then(|&start| self.descend(start, &path));
                ImportTarget { namespace, library: None }
            }
        }
    }

    fn absolute(&self, file: &File, path: &[Name]) -> Option<NamespaceId> {
        let first = path.first()?;
        // `celery.py` that imports `celery` means the library.
        let from = |root| {
            self.descend(root, path)
                .filter(|&found| found != file.namespace || self.nodes[found.index()].is_package)
        };
        let above = |in_package| {
            let directories = file.directories.iter().copied();
            directories.filter(move |&directory| self.is_in_package(directory) == in_package)
        };
        let has_code = |found: &NamespaceId| !self.namespaces[found.index()].modules.is_empty();
        if self.standard_library.contains(first.as_str()) {
            return above(false).filter_map(from).find(has_code);
        }
        // Python 2, and a script run from inside a package, also look in packages.
        let nearby = || above(false).chain(above(true)).filter_map(from);
        let elsewhere = || {
            let roots = self.roots.get(first)?.iter();
            let found = roots.filter_map(|&root| Some((self.distance(file, root), from(root)?)));
            found.min_by_key(|&(distance, found)| (!has_code(&found), distance)).map(|pair| pair.1)
        };
        // As in Python, a directory without `__init__.py` yields to a module of the same name.
        nearby().find(has_code).or_else(|| nearby().next()).or_else(elsewhere)
    }

    /// How many directories lie up from `file`, and then down, on the way to `root`.
    fn distance(&self, file: &File, root: NamespaceId) -> Option<(usize, usize)> {
        self.ancestors(root).enumerate().find_map(|(down, ancestor)| {
            Some((file.directories.iter().position(|&directory| directory == ancestor)?, down))
        })
    }

    fn descend(&self, start: NamespaceId, path: &[Name]) -> Option<NamespaceId> {
        path.iter()
            .try_fold(start, |at, name| self.namespaces[at.index()].children.get(name).copied())
    }

    /// A stray `__init__.py` far above does not make a package of everything below it, so only
    /// the directory and its parent count.
    fn is_in_package(&self, directory: NamespaceId) -> bool {
        self.ancestors(directory).take(2).any(|at| self.nodes[at.index()].is_package)
    }

    fn ancestors(&self, start: NamespaceId) -> impl Iterator<Item = NamespaceId> {
        std::iter::successors(Some(start), |at| self.nodes[at.index()].parent)
    }
}
