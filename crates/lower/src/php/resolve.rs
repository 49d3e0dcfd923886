//! Finds what each name means. Classes, functions, constants and globals belong to the whole
//! program, whichever files are included or autoloaded.

use rustc_hash::FxHashMap;
use sluice_ir::{ImportTarget, Links, ModuleId, Name, Namespace, NamespaceId, VariableId};

use super::include_paths::Files;
use super::names::lower_case;
use super::symbols::{Symbol, is_wordpress, split_name};
use crate::Project;
use crate::namespaces::{Export, Namespaces};
use crate::paths::common_directories;
use crate::template::RUNTIME;

/// How the models spell the built-in classes, which code may write in any case.
const BUILT_IN_CLASSES: [&str; 14] = [
    "DirectoryIterator",
    "DOMDocument",
    "DOMXPath",
    "Exception",
    "mysqli",
    "PDO",
    "SimpleXMLElement",
    "SoapClient",
    "SplFileObject",
    "SQLite3",
    "wpdb",
    "XMLReader",
    "XSLTProcessor",
    "ZipArchive",
];
/// A constant that several files define may have the values of this many.
const MAX_DEFINITIONS: usize = 3;

struct Resolver<'a> {
    paths: &'a [String],
    files: Files<'a>,
    /// Where each symbol is declared, in order of path. Only constants and globals keep their case.
    declared: FxHashMap<Name, Vec<Export>>,
    scripts: FxHashMap<ModuleId, VariableId>,
    namespaces: Namespaces,
    function_groups: FxHashMap<Name, NamespaceId>,
    owners: FxHashMap<ModuleId, NamespaceId>,
}

pub fn resolve(project: &Project<'_>) -> Links {
    let imports = project.modules.iter().flat_map(|module| module.imports.iter().copied());
    let mut resolver = Resolver {
        paths: project.paths,
        files: Files::new(project.paths, imports),
        declared: FxHashMap::default(),
        scripts: FxHashMap::default(),
        namespaces: Namespaces::default(),
        function_groups: FxHashMap::default(),
        owners: FxHashMap::default(),
    };
    let modules = || (0..).map(ModuleId).zip(project.modules);
    modules().for_each(|(id, module)| resolver.declare(id, &module.exports));
    let imports = modules()
        .map(|(id, module)| {
            let target = |&import| resolver.target(import, id).unwrap_or_default();
            module.imports.iter().map(target).collect()
        })
        .collect();
    Links { namespaces: resolver.namespaces.all, imports, ..Links::default() }
}

impl Resolver<'_> {
    fn declare(&mut self, module: ModuleId, exports: &[(Name, VariableId)]) {
        for &(spelled, variable) in exports {
            let Some((symbol, name)) = Symbol::parse(spelled) else { continue };
            let key = match symbol {
                Symbol::Script => {
                    self.scripts.insert(module, variable);
                    continue;
                }
                Symbol::Fallback => {
                    let function = self.namespaces.holding(vec![(module, variable)]);
                    let group = self.group(Symbol::Fallbacks.named(""));
                    group.children.extend(function.map(|function| (lower_case(name), function)));
                    continue;
                }
                Symbol::Function => {
                    let group =
                        self.group(lower_case(&Symbol::Namespace.named(split_name(name).0)));
                    if group.modules.last() != Some(&module) {
                        group.modules.push(module);
                    }
                    lower_case(&spelled)
                }
                Symbol::Class => lower_case(&spelled),
                _ => spelled,
            };
            self.declared.entry(key).or_default().push((module, variable));
        }
    }

    fn group(&mut self, name: Name) -> &mut Namespace {
        let id = *(self.function_groups.entry(name))
            .or_insert_with(|| self.namespaces.add(Namespace::default()));
        &mut self.namespaces[id]
    }

    fn target(&mut self, import: Name, from: ModuleId) -> Option<ImportTarget> {
        let (symbol, name) = Symbol::parse(import)?;
        let (namespace, library) = match symbol {
            Symbol::Namespace | Symbol::Fallbacks => {
                (self.function_groups.get(&lower_case(&import)).copied(), None)
            }
            Symbol::Models => (None, Some(Name::default())),
            Symbol::Class | Symbol::Function => {
                let found = match name {
                    "wpdb" => Vec::new(),
                    _ => self.nearest(lower_case(&import), from, 1),
                };
                // A project's own global class has nothing to do with a library's of that name.
                let is_own = !name.contains('\\')
                    && found
                        .first()
                        .is_some_and(|&(module, _)| !is_wordpress(&self.paths[module.index()]));
                (self.namespaces.holding(found), (!is_own).then(|| library_name(symbol, name)))
            }
            Symbol::Constant => {
                let global = split_name(name).1;
                let mut found = self.nearest(import, from, MAX_DEFINITIONS);
                if found.is_empty() {
                    found = self.nearest(symbol.named(global), from, MAX_DEFINITIONS);
                }
                (self.namespaces.holding(found), Some(global.into()))
            }
            Symbol::AssignedGlobal if name == "wpdb" || self.declared.contains_key(&import) => {
                return self.target(Symbol::Global.named(name), from);
            }
            Symbol::Global => {
                let holder = self.declared.get(&import).map(|found| vec![found[0]]);
                let namespace = self.namespaces.holding(holder.unwrap_or_default());
                // Templates have a model of the same name as this common global.
                let is_modelled = (namespace.is_some() && import != RUNTIME) || name == "wpdb";
                (namespace, is_modelled.then_some(import))
            }
            Symbol::GlobalOwner => {
                let (module, _) = self.declared.get(&Symbol::Global.named(name))?[0];
                let namespace = Namespace { modules: vec![module], ..Namespace::default() };
                let owner = self.owners.entry(module);
                (Some(*owner.or_insert_with(|| self.namespaces.add(namespace))), None)
            }
            Symbol::Script => {
                let files = self.files.matching(name, from).into_iter();
                let script = |module| Some((module, *self.scripts.get(&module)?));
                let scripts = self.namespaces.holding(files.filter_map(script).collect());
                (scripts, scripts.is_none().then(|| "php:unseen-script".into()))
            }
            Symbol::AssignedGlobal | Symbol::Fallback | Symbol::PathConstant => return None,
        };
        Some(ImportTarget { namespace, library })
    }

    /// At most `count` declarations of a symbol: the file's own, or else those nearest to it.
    fn nearest(&self, key: Name, from: ModuleId, count: usize) -> Vec<Export> {
        let all = self.declared.get(&key).map_or(&[][..], Vec::as_slice);
        // Paths are sorted, so the nearest are next to the place that the file would have.
        let place = all.partition_point(|&(module, _)| module < from);
        let mut found = all[place.saturating_sub(count)..all.len().min(place + count)].to_vec();
        let nearness = |&(module, _): &Export| {
            let [own, other] = [from, module].map(|module| &self.paths[module.index()]);
            (module == from, common_directories(own, other))
        };
        let best = found.iter().map(nearness).max();
        found.retain(|export| Some(nearness(export)) == best);
        found.truncate(count);
        found
    }
}

fn library_name(symbol: Symbol, name: &str) -> Name {
    let built_in = BUILT_IN_CLASSES.iter().find(|class| class.eq_ignore_ascii_case(name));
    match (symbol, split_name(name)) {
        (Symbol::Function, (namespace, last)) => {
            format!("{}.{}", namespace.replace('\\', "."), lower_case(last)).into()
        }
        _ => built_in.map_or_else(|| name.replace('\\', ".").into(), Name::from),
    }
}
