//! Follows each path through modules, `use` declarations and crates to an item or a library's name.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{ImportTarget, Links, ModuleId, Name, VariableId};

use super::crates::{Origin, Packages};
use super::definitions::MACRO_MARK;
use super::modules::{Modules, ScopeId};
use super::specifier::{Form, Specifier};
use crate::Project;
use crate::namespaces::Namespaces;

/// A name is followed through this many `use` declarations.
const MAX_INDIRECTIONS: u32 = 48;
/// A name that nothing declares is looked for in this many of the libraries that globs open.
const MAX_OPEN_LIBRARIES: usize = 12;
const MAX_MACRO_DEFINITIONS: usize = 16;

#[derive(Clone, PartialEq)]
enum Target {
    Module(ScopeId),
    Item(ModuleId, VariableId),
    /// Dotted names, of which the models may know one.
    Library(Vec<String>),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Query<'a> {
    scope: ScopeId,
    name: &'a str,
    /// More of the path follows, so a function of that name is not meant.
    is_prefix: bool,
    /// It comes from the module itself or one inside it.
    sees_private: bool,
}

#[derive(Default)]
struct Opened {
    /// Modules without globs of their own.
    plain: FxHashSet<ScopeId>,
    /// Modules that may pass on the names of others.
    passing: Vec<ScopeId>,
    libraries: Vec<String>,
}

struct Resolver<'a> {
    modules: &'a Modules<'a>,
    packages: &'a Packages<'a>,
    /// An entry is made before its answer is known, which ends cycles.
    answers: FxHashMap<Query<'a>, Option<Target>>,
    opened: FxHashMap<(ScopeId, bool), Opened>,
    depth: u32,
}

pub fn resolve(project: &Project<'_>) -> Links {
    let packages = Packages::new(project.manifests, project.paths);
    let modules = Modules::new(project, &packages);
    let mut resolver = Resolver {
        modules: &modules,
        packages: &packages,
        answers: FxHashMap::default(),
        opened: FxHashMap::default(),
        depth: 0,
    };
    let (mut links, mut namespaces) = (Links::default(), Namespaces::default());
    for (file, module) in project.modules.iter().enumerate() {
        let target = |import: &Name| {
            let reference =
                Specifier::read(import.as_str()).filter(|it| it.form == Form::Reference);
            match reference
                .and_then(|it| resolver.reference(modules.inline(file, it.scope), it.path))
            {
                Some(Target::Item(module, variable)) => {
                    let namespace = namespaces.holding(vec![(module, variable)]);
                    ImportTarget { namespace, library: None }
                }
                Some(Target::Library(names)) => {
                    ImportTarget { namespace: None, library: Some(names.join("|").into()) }
                }
                _ => ImportTarget::default(),
            }
        };
        let targets = module.imports.iter().map(target).collect();
        links.imports.push(targets);
        links.tests.extend(modules.is_for_tests(file).then(|| ModuleId::new(file)));
    }
    Links { namespaces: namespaces.all, ..links }
}

impl<'a> Resolver<'a> {
    fn reference(&mut self, from: ScopeId, path: &'a str) -> Option<Target> {
        let Some(name) = path.strip_suffix(MACRO_MARK) else {
            return self.follow(from, path, false);
        };
        let target = self.follow(from, name, false);
        let is_foreign = matches!(&target, Some(Target::Library(names)) if names.first().is_some_and(|it| it.contains('.')));
        let definitions = self.modules.macros.get(path.rsplit(':').next()?).filter(|_| !is_foreign);
        let root = self.modules.root(from);
        let own = definitions.into_iter().flatten().take(MAX_MACRO_DEFINITIONS);
        match own.min_by_key(|(module, _)| self.modules.root(module.index()) != root) {
            Some(&(module, variable)) => Some(Target::Item(module, variable)),
            None => target.filter(|target| matches!(target, Target::Library(_))),
        }
    }

    fn follow(&mut self, from: ScopeId, path: &'a str, is_prefix: bool) -> Option<Target> {
        let mut names = path.split("::").peekable();
        let mut target = None;
        while let Some(name) = names.next() {
            let is_prefix = is_prefix || names.peek().is_some();
            let scope = match target {
                None => from,
                Some(Target::Module(scope)) => scope,
                Some(Target::Library(names)) => {
                    target = Some(Target::Library(
                        names.iter().map(|it| format!("{it}.{name}")).collect(),
                    ));
                    continue;
                }
                Some(Target::Item(..)) => return None,
            };
            let query = Query { scope, name, is_prefix, sees_private: true };
            target = Some(match name {
                "crate" => Target::Module(self.modules.root(from)),
                "self" => Target::Module(scope),
                "super" => Target::Module(self.modules.scopes[scope].parent?),
                _ if let Some(found) = self.member(query) => found,
                _ if target.is_none() => self.outside(query),
                _ => Target::Library(self.guesses(scope, name)),
            });
        }
        target
    }

    /// A path's first name, which the module does not have: a crate, or part of a library that is open.
    fn outside(&mut self, query: Query<'a>) -> Target {
        let Query { scope, name, .. } = query;
        if matches!(name, "std" | "core" | "alloc") && query.is_prefix {
            return Target::Library(vec!["std".into()]);
        }
        let root = self.modules.root(scope);
        // An `extern crate` at the root names a crate everywhere.
        let renamed = self.modules.scopes[root]
            .uses
            .get(name)
            .filter(|it| query.is_prefix && !it.path.contains(':'));
        let package = match self
            .packages
            .origin(renamed.map_or(name, |it| it.path), self.modules.scopes[scope].path)
        {
            Origin::Project(root)
                if let Some(&root) = self.modules.files.get(root).filter(|_| query.is_prefix) =>
            {
                return Target::Module(root);
            }
            Origin::Project(_) => name.to_owned(),
            Origin::Registry(package) => package,
        };
        let macro_crates = self.modules.scopes[root].macro_crates.iter();
        let mut names = vec![package];
        names.extend(self.guesses(scope, name));
        names.extend(macro_crates.map(|library| format!("{library}.{name}")));
        Target::Library(names)
    }

    fn guesses(&mut self, scope: ScopeId, name: &str) -> Vec<String> {
        let libraries = self.opened(scope, true).libraries.iter();
        libraries.map(|library| format!("{library}.{name}")).collect()
    }

    fn member(&mut self, query: Query<'a>) -> Option<Target> {
        if let Some(answer) = self.answers.get(&query) {
            return answer.clone();
        }
        self.answers.insert(query, None);
        let answer = self.deeper(|this| this.declared(query).or_else(|| this.through_globs(query)));
        self.answers.insert(query, answer.clone());
        answer
    }

    fn declared(&mut self, query: Query<'a>) -> Option<Target> {
        let scope = &self.modules.scopes[query.scope];
        let child = scope.children.get(query.name).map(|&child| Target::Module(child));
        let item = scope.items.get(query.name).filter(|_| !query.is_prefix);
        if let Some(&(module, variable)) = item {
            return Some(Target::Item(module, variable));
        }
        // `use anyhow::anyhow` does not hide the crate.
        let is_usable = |declaration: &&Specifier<'_>| {
            let hides_its_start = declaration.path.split("::").next() == Some(query.name);
            (query.sees_private || declaration.form == Form::PublicUse)
                && !(query.is_prefix && (child.is_some() || hides_its_start))
        };
        match scope.uses.get(query.name).filter(is_usable) {
            Some(declaration) => self.follow(
                query.scope,
                declaration.path,
                query.is_prefix
                    || !declaration.path.contains(':')
                        && !declaration.path.starts_with(char::is_uppercase),
            ),
            None => child,
        }
    }

    fn through_globs(&mut self, query: Query<'a>) -> Option<Target> {
        let holders = self.modules.holders.get(query.name)?;
        let opened = self.opened(query.scope, query.sees_private);
        let plain = holders.iter().filter(|holder| opened.plain.contains(holder));
        let candidates: Vec<ScopeId> = plain.chain(&opened.passing).copied().collect();
        candidates.into_iter().find_map(|scope| {
            self.member(Query { scope, sees_private: self.is_inside(query.scope, scope), ..query })
        })
    }

    /// What a scope's globs open. While they are being followed, each sees those before it.
    fn opened(&mut self, scope: ScopeId, sees_private: bool) -> &Opened {
        let key = (scope, sees_private);
        if let Entry::Vacant(entry) = self.opened.entry(key) {
            entry.insert(Opened::default());
            let globs = self.modules.scopes[scope].globs.iter();
            let visible = globs.filter(|glob| sees_private || glob.form == Form::PublicUse);
            let mut paths: Vec<&str> = visible.map(|glob| glob.path).collect();
            paths.sort_by_key(|path| !matches!(path.split("::").next(), Some("crate" | "super")));
            for path in paths {
                self.open(key, path);
            }
        }
        &self.opened[&key]
    }

    fn open(&mut self, key: (ScopeId, bool), path: &'a str) -> Option<()> {
        let libraries = match self.deeper(|this| this.follow(key.0, path, true))? {
            Target::Module(other) if self.modules.scopes[other].globs.is_empty() => {
                self.opened.get_mut(&key)?.plain.insert(other);
                Vec::new()
            }
            Target::Module(other) => {
                self.opened.get_mut(&key)?.passing.push(other);
                let sees_private = self.is_inside(key.0, other);
                self.deeper(|this| Some(this.opened(other, sees_private).libraries.clone()))?
            }
            Target::Library(names) => names.into_iter().take(1).collect(),
            Target::Item(..) => Vec::new(),
        };
        let known = &mut self.opened.get_mut(&key)?.libraries;
        for library in libraries {
            if known.len() < MAX_OPEN_LIBRARIES && !known.contains(&library) {
                known.push(library);
            }
        }
        Some(())
    }

    fn is_inside(&self, scope: ScopeId, other: ScopeId) -> bool {
        self.modules.ancestry(scope).any(|above| above == other)
    }

    fn deeper<T>(&mut self, search: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let found = if self.depth < MAX_INDIRECTIONS { search(self) } else { None };
        self.depth -= 1;
        found
    }
}
