//! The tree of modules, from `mod` declarations and, where those are missing, from the layout of files.

use rustc_hash::FxHashMap;
use sluice_ir::{ModuleId, VariableId};

use super::crates::Packages;
use super::definitions::MACRO_MARK;
use super::specifier::{Form, GLOB, Specifier};
use crate::Project;
use crate::paths::{ancestors, file_name, join, parent};

/// An index into [`Modules::scopes`]. A file's own scope has the file's index.
pub type ScopeId = usize;

/// Ancestors are followed this far, since `path` attributes can make a cycle.
const MAX_ANCESTORS: usize = 64;

/// A module of the language: a file, an inline module, or a directory that no file stands for.
#[derive(Default)]
pub struct Scope<'a> {
    /// The path of its file, from which crates are looked for.
    pub path: &'a str,
    pub parent: Option<ScopeId>,
    pub children: FxHashMap<&'a str, ScopeId>,
    pub items: FxHashMap<&'a str, (ModuleId, VariableId)>,
    pub uses: FxHashMap<&'a str, Specifier<'a>>,
    pub globs: Vec<Specifier<'a>>,
    /// The crates whose macros all modules below it see.
    pub macro_crates: Vec<&'a str>,
    is_for_tests: bool,
}

pub struct Modules<'a> {
    pub scopes: Vec<Scope<'a>>,
    pub files: FxHashMap<&'a str, ScopeId>,
    /// The scopes that declare each name.
    pub holders: FxHashMap<&'a str, Vec<ScopeId>>,
    /// Every definition of each macro, since `use` is not the only way to one.
    pub macros: FxHashMap<&'a str, Vec<(ModuleId, VariableId)>>,
    directories: FxHashMap<&'a str, ScopeId>,
}

fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.strip_suffix(".rs").unwrap_or(name)
}

impl<'a> Modules<'a> {
    pub fn new(project: &Project<'a>, packages: &Packages<'_>) -> Self {
        let paths = project.paths.iter().map(String::as_str);
        let mut modules = Self {
            scopes: paths.clone().map(|path| Scope { path, ..Scope::default() }).collect(),
            files: paths.clone().zip(0..).collect(),
            directories: FxHashMap::default(),
            holders: FxHashMap::default(),
            macros: FxHashMap::default(),
        };
        for (file, module) in project.modules.iter().enumerate() {
            for specifier in module.imports.iter().filter_map(|it| Specifier::read(it.as_str())) {
                modules.declare(file, specifier);
            }
            for &(name, variable) in &module.exports {
                let (prefix, name) = name.as_str().rsplit_once("::").unwrap_or(("", name.as_str()));
                if name.ends_with(MACRO_MARK) {
                    modules.macros.entry(name).or_default().push((ModuleId::new(file), variable));
                    continue;
                }
                let scope = modules.inline(file, prefix);
                modules.scopes[scope].items.insert(name, (ModuleId::new(file), variable));
            }
        }
        for (file, path) in paths.enumerate() {
            if modules.scopes[file].parent.is_none() {
                modules.adopt(file, path, packages);
            }
        }
        for (id, scope) in modules.scopes.iter().enumerate() {
            for name in scope.children.keys().chain(scope.items.keys()).chain(scope.uses.keys()) {
                modules.holders.entry(name).or_default().push(id);
            }
        }
        modules
    }

    /// The scope that the inline modules of `prefix` lead to.
    pub fn inline(&self, file: ScopeId, prefix: &str) -> ScopeId {
        let names = prefix.split_terminator("::");
        names.fold(file, |scope, name| {
            self.scopes[scope].children.get(name).copied().unwrap_or(scope)
        })
    }

    pub fn ancestry(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent).take(MAX_ANCESTORS)
    }

    pub fn is_for_tests(&self, scope: ScopeId) -> bool {
        self.ancestry(scope).any(|above| self.scopes[above].is_for_tests)
    }

    pub fn root(&self, scope: ScopeId) -> ScopeId {
        self.ancestry(scope).last().unwrap_or(scope)
    }

    fn declare(&mut self, file: ScopeId, specifier: Specifier<'a>) {
        if specifier.form == Form::Reference {
            return;
        }
        let id = self.inline(file, specifier.scope);
        let scope = &mut self.scopes[id];
        match specifier.form {
            Form::MacroUse => scope.macro_crates.push(specifier.path),
            Form::InlineModule => {
                let child = self.add_scope(self.scopes[file].path);
                self.scopes[id].children.remove(specifier.name);
                self.attach(id, specifier.name, child);
            }
            Form::FileModule | Form::TestModule => {
                if let Some(child) =
                    self.declared_file(file, specifier).filter(|&child| child != file)
                {
                    self.attach(id, specifier.name, child);
                    self.scopes[child].is_for_tests |= specifier.form == Form::TestModule;
                }
            }
            _ if specifier.name == GLOB => scope.globs.push(specifier),
            _ => _ = scope.uses.entry(specifier.name).or_insert(specifier),
        }
    }

    fn add_scope(&mut self, path: &'a str) -> ScopeId {
        self.scopes.push(Scope { path, ..Scope::default() });
        self.scopes.len() - 1
    }

    fn attach(&mut self, parent: ScopeId, name: &'a str, child: ScopeId) {
        self.scopes[parent].children.entry(name).or_insert(child);
        self.scopes[child].parent.get_or_insert(parent);
    }

    /// A module's children are in a directory of its name, unless it is a crate's root or `mod.rs`.
    fn declared_file(&self, file: ScopeId, declaration: Specifier<'_>) -> Option<ScopeId> {
        let (path, name) = (self.scopes[file].path, declaration.name.trim_start_matches("r#"));
        let inline = declaration.scope.replace("::", "/");
        let mut bases = [path.strip_suffix(".rs").unwrap_or(path), parent(path)];
        let names = match declaration.path {
            "" => vec![format!("{inline}{name}.rs"), format!("{inline}{name}/mod.rs")],
            given => {
                bases.reverse();
                vec![format!("{inline}{given}")]
            }
        };
        let mut candidates =
            bases.iter().flat_map(|base| names.iter().filter_map(|name| join(base, name)));
        candidates.find_map(|candidate| self.files.get(candidate.as_str()).copied())
    }

    /// Gives a parent to a file that nothing declares, unless it is the root of a crate.
    fn adopt(&mut self, file: ScopeId, path: &'a str, packages: &Packages<'_>) {
        let place = match stem(path) {
            "lib" | "main" | "build" => return,
            "mod" => parent(path),
            _ => path,
        };
        let directory = parent(place);
        let is_target = stem(directory) == "bin"
            || matches!(stem(directory), "examples" | "tests" | "benches")
                && packages.has_manifest(parent(directory));
        if !is_target && !place.is_empty() {
            let owner = self.directory(directory, path);
            self.attach(owner, stem(place), file);
        }
    }

    /// The module whose children are in a directory.
    fn directory(&mut self, directory: &'a str, path: &'a str) -> ScopeId {
        let owners = ["mod.rs", "lib.rs", "main.rs"].map(|name| join(directory, name));
        let mut owners = owners.into_iter().flatten().chain([format!("{directory}.rs")]);
        let owner = owners.find_map(|owner| self.files.get(owner.as_str()));
        if let Some(&known) = owner.or(self.directories.get(directory)) {
            return known;
        }
        let scope = self.add_scope(path);
        self.directories.insert(directory, scope);
        let above = parent(directory);
        if stem(directory) != "src"
            && ancestors(above).take(MAX_ANCESTORS).any(|it| stem(it) == "src")
        {
            let owner = self.directory(above, path);
            self.attach(owner, stem(directory), scope);
        }
        scope
    }
}
