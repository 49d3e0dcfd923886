//! Does the linker's work: finds the file that defines each name.
//!
//! A tree may hold many programs, and no build says which files make one. So of several
//! definitions, a file takes those of its headers' own sources, or else the nearest.

use rustc_hash::FxHashMap;
use sluice_ir::{Definition, FunctionKind, ImportTarget, Links, ModuleId, Name, Namespace, Op};

use super::specifiers::{Offer, Request, full_names, qualify};
use crate::Project;
use crate::namespaces::{Export, Namespaces};
use crate::paths::{common_directories, file_name};

/// Of one name's definitions, this many on each side of a file are considered.
const MAX_NEIGHBOURS: usize = 32;
/// Equally good definitions, as for different systems, are all taken up to this many.
const MAX_EQUALS: usize = 3;
const MAX_USINGS: usize = 16;
const MAX_HEADERS: usize = 2_000;

struct Linker<'a> {
    project: &'a Project<'a>,
    /// The definitions of each name, in the order of their files.
    symbols: FxHashMap<(Offer, &'a str), Vec<Export>>,
    /// For each module: the headers that it names, and the namespaces that it opens.
    includes: Vec<Vec<ModuleId>>,
    usings: Vec<Vec<&'static str>>,
    has_main: Vec<bool>,
    /// The class that each exported variable holds.
    classes: FxHashMap<Export, Definition>,
    namespaces: Namespaces,

    view: View<'a>,
}

/// What the module being linked can see.
#[derive(Default)]
struct View<'a> {
    module: ModuleId,
    /// For each module, the last one that was found to include it.
    included_by: Vec<Option<ModuleId>>,
    /// The names of its own headers, without directory or extension.
    stems: Vec<&'a str>,
    usings: Vec<&'static str>,
}

pub fn resolve(project: &Project<'_>) -> Links {
    let mut linker = Linker::new(project);
    let modules = || (0..project.modules.len()).map(ModuleId::new);
    let class_parts = modules().flat_map(|module| linker.class_parts(module)).collect();
    linker.symbols.values_mut().for_each(|symbols| symbols.sort_unstable());
    let imports = modules().map(|module| linker.link(module)).collect();
    Links { namespaces: linker.namespaces.all, imports, class_parts, ..Links::default() }
}

impl<'a> Linker<'a> {
    fn new(project: &'a Project<'a>) -> Self {
        let mut symbols: FxHashMap<_, Vec<Export>> = FxHashMap::default();
        let mut files: FxHashMap<&str, Vec<ModuleId>> = FxHashMap::default();
        for (index, (module, path)) in project.modules.iter().zip(project.paths).enumerate() {
            files.entry(file_name(path)).or_default().push(ModuleId::new(index));
            for &(name, variable) in &module.exports {
                symbols
                    .entry(Offer::read(name))
                    .or_default()
                    .push((ModuleId::new(index), variable));
            }
        }
        let asked = |index: usize, wanted| {
            let requests = project.modules[index].imports.iter().map(|&it| Request::read(it));
            requests.filter(move |request| request.0 == wanted).map(|request| request.1)
        };
        let header = |index: usize, written: &str| {
            let tail = written.rsplit("./").next().unwrap_or(written);
            let named = neighbours(files.get(file_name(tail))?, |it| it.index() < index);
            let fits = |module: &&ModuleId| {
                let start = project.paths[module.index()].strip_suffix(tail);
                module.index() != index
                    && start.is_some_and(|it| it.is_empty() || it.ends_with('/'))
            };
            let nearness =
                |it: &&ModuleId| nearness(&project.paths[index], &project.paths[it.index()]);
            named.iter().filter(fits).max_by_key(nearness).copied()
        };
        let indices = || 0..project.modules.len();
        let defines_main =
            |index: usize| project.modules[index].exports.iter().any(|it| it.0 == "main");
        Self {
            project,
            symbols,
            includes: indices()
                .map(|index| {
                    asked(index, Request::Header).filter_map(|it| header(index, it)).collect()
                })
                .collect(),
            usings: indices().map(|index| asked(index, Request::Using).collect()).collect(),
            has_main: indices().map(defines_main).collect(),
            classes: indices().flat_map(|index| classes(project, ModuleId::new(index))).collect(),
            namespaces: Namespaces::default(),

            view: View { included_by: vec![None; project.modules.len()], ..View::default() },
        }
    }

    fn look_from(&mut self, module: ModuleId) {
        let view = &mut self.view;
        let headers = self.includes[module.index()].iter();
        view.module = module;
        view.stems = headers.map(|header| stem(&self.project.paths[header.index()])).collect();
        view.usings.clear();
        let (mut seen, mut next) = (vec![module], 0);
        let mut known = rustc_hash::FxHashSet::from_iter([module]);
        while let Some(&file) = seen.get(next).filter(|_| next < MAX_HEADERS) {
            next += 1;
            view.included_by[file.index()] = Some(module);
            seen.extend(self.includes[file.index()].iter().filter(|&&header| known.insert(header)));
            for using in self.usings[file.index()].iter().take(MAX_USINGS) {
                if view.usings.len() < MAX_USINGS && !view.usings.contains(using) {
                    view.usings.push(using);
                }
            }
        }
    }

    /// The parts of classes that a module has, each with its whole.
    fn class_parts(&mut self, module: ModuleId) -> Vec<(Definition, Definition)> {
        let (mut joined, mut renamed) = (Vec::new(), FxHashMap::default());
        let exports = &self.project.modules[module.index()].exports;
        let exports = || exports.iter().map(|&(name, variable)| (Offer::read(name), variable));
        let mut parts = exports().filter(|export| export.0.0 == Offer::PartOfClass).peekable();
        if parts.peek().is_some() {
            self.look_from(module);
        }
        for ((_, name), variable) in parts {
            let (scope, own) = name.rsplit_once("::").unwrap_or(("", name));
            let found = self
                .find(&[Offer::Type], name, "")
                .or_else(|| self.find(&[Offer::Type], own, scope));
            let Some((full, class)) = found else {
                self.symbols.entry((Offer::Type, name)).or_default().push((module, variable));
                continue;
            };
            let [part, whole] =
                [(module, variable), class[0]].map(|it| self.classes.get(&it).copied());
            joined.extend(part.zip(whole).filter(|(part, whole)| part != whole));
            renamed.extend((full != name).then_some((name, full)));
        }
        // Under `using namespace`, a definition need not give its class's full name.
        for ((offer, name), variable) in exports() {
            if let Some((class, member)) = name.rsplit_once("::")
                && let Some(full) = renamed.get(class)
            {
                let key = (offer, qualify(full, member).as_str());
                self.symbols.entry(key).or_default().push((module, variable));
            }
        }
        joined
    }

    fn link(&mut self, module: ModuleId) -> Vec<ImportTarget> {
        self.look_from(module);
        let imports = &self.project.modules[module.index()].imports;
        let fallbacks = self.namespaces.add(Namespace::default());
        let target = |&import: &Name| {
            let (request, name, scope) = Request::read(import);
            let namespace = match request {
                Request::Header | Request::Using => None,
                Request::Value | Request::Type | Request::Tag => {
                    return self.target(request, name, scope);
                }
                Request::Fallbacks => {
                    return ImportTarget {
                        namespace: Some(fallbacks),
                        library: Some("std".into()),
                    };
                }
                Request::Fallback => {
                    let found = self.target(Request::Value, name, scope).namespace;
                    let children = &mut self.namespaces[fallbacks].children;
                    children.extend(found.map(|found| (Name::from(name), found)));
                    None
                }
                Request::Owner => self.find(&[Offer::Linked], name, scope).map(|(_, symbols)| {
                    self.namespaces
                        .add(Namespace { modules: vec![symbols[0].0], ..Namespace::default() })
                }),
            };
            ImportTarget { namespace, library: None }
        };
        imports.iter().map(target).collect()
    }

    fn target(&mut self, request: Request, name: &str, scope: &str) -> ImportTarget {
        let is_cpp = self.project.modules[self.view.module.index()].semantics.call_method.is_some();
        let offers: &[Offer] = match request {
            Request::Value if is_cpp => &[Offer::Included, Offer::Linked, Offer::Type],
            Request::Value => &[Offer::Included, Offer::Linked],
            _ => &[Offer::Type],
        };
        let found = self.find(offers, name, scope);
        let full = found.as_ref().map_or(name, |(full, _)| full);
        let library = match request {
            Request::Tag => format!("struct.{full}"),
            _ if is_cpp && found.is_none() => {
                let opened = self.view.usings.iter().chain(&["std"]);
                opened.map(|using| format!("{using}.{name}|")).collect::<String>() + name
            }
            _ => full.to_owned(),
        };
        // A model describes a library to its users, not to its own source.
        let stem_of = |module: ModuleId| stem(&self.project.paths[module.index()]);
        let is_own =
            found.as_ref().is_some_and(|it| stem_of(it.1[0].0) == stem_of(self.view.module));
        let namespace = found.and_then(|(_, symbols)| self.namespaces.holding(symbols));
        ImportTarget { namespace, library: (!is_own).then(|| library.replace("::", ".").into()) }
    }

    /// The full name of what is meant, and its best definitions.
    fn find(&self, offers: &[Offer], name: &str, scope: &str) -> Option<(&'a str, Vec<Export>)> {
        let opened = self.view.usings.iter().map(|using| format!("{using}::{name}").into());
        full_names(name, scope).chain(opened).find_map(|full: std::borrow::Cow<'_, str>| {
            let full = Name::from(&*full).as_str();
            offers.iter().find_map(|&offer| {
                let best = self.best(offer, self.symbols.get(&(offer, full))?);
                (!best.is_empty()).then_some((full, best))
            })
        })
    }

    fn best(&self, offer: Offer, symbols: &[Export]) -> Vec<Export> {
        let (view, paths) = (&self.view, self.project.paths);
        let rank = |&(module, _): &Export| {
            let (path, has_main) = (&paths[module.index()], self.has_main[module.index()]);
            let is_included = view.included_by[module.index()] == Some(view.module);
            let is_visible = match offer {
                Offer::Linked => !(has_main && self.has_main[view.module.index()]),
                Offer::Type => super::is_header(path),
                _ => false,
            };
            (is_included || is_visible).then(|| {
                let is_declared = symbols.len() > 1 && view.stems.contains(&stem(path));
                (is_included, is_declared, nearness(&paths[view.module.index()], path), !has_main)
            })
        };
        let near = neighbours(symbols, |symbol| symbol.0 < view.module);
        let Some(best) = near.iter().filter_map(rank).max() else { return Vec::new() };
        near.iter().filter(|symbol| rank(symbol) == Some(best)).take(MAX_EQUALS).copied().collect()
    }
}

/// The classes that a module's top-level code puts in variables.
fn classes<'a>(
    project: &Project<'a>,
    id: ModuleId,
) -> impl Iterator<Item = (Export, Definition)> + use<'a> {
    let module = &project.modules[id.index()];
    module.functions[0].instructions.windows(2).filter_map(move |pair| {
        match (&pair[0].op, &pair[1].op) {
            (&Op::Function(class), &Op::Write(variable, _))
                if module.function(class).kind == FunctionKind::Class =>
            {
                Some(((id, variable), (id, class)))
            }
            _ => None,
        }
    })
}

fn neighbours<T>(sorted: &[T], is_before: impl Fn(&T) -> bool) -> &[T] {
    let middle = sorted.partition_point(is_before);
    &sorted[middle.saturating_sub(MAX_NEIGHBOURS)..sorted.len().min(middle + MAX_NEIGHBOURS)]
}

/// More shared directories, then fewer others, make a file nearer.
fn nearness(from: &str, to: &str) -> (usize, std::cmp::Reverse<usize>) {
    (common_directories(from, to), std::cmp::Reverse(to.matches('/').count()))
}

fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or_default()
}
