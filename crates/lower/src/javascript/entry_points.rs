//! The modules that a `package.json` offers to those who install the package.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;
use sluice_ir::{
    Argument, Callee, Entry, Exposure, Function, FunctionId, ImportId, Interface, Links, Module,
    ModuleId, Name, NamespaceId, Op, Operand,
};

use super::manifests::leaves;

use super::resolve::Resolver;
use crate::Project;
use crate::paths::{file_name, join, parent};

const FIELDS: [&str; 7] = ["exports", "source", "module", "jsnext:main", "main", "browser", "bin"];
/// Where the source of a bundle usually starts.
const USUAL_ENTRIES: [&str; 5] = ["index", "src/index", "lib/index", "src/main", "source/index"];
const BUNDLE_DIRECTORIES: [&str; 3] = ["dist/", "build/", "umd/"];
/// How many computed imports of one module are followed.
const MAX_CHOICES: usize = 8;
const MERGERS: [&str; 4] = ["assign", "extend", "merge", "__exportStar"];

pub fn interface(project: &Project<'_>, links: &Links) -> Interface {
    let resolver = Resolver::new(project);
    let is_published = |manifest: &Value| {
        manifest["name"].is_string() && manifest["private"] != true && manifest["private"] != "true"
    };
    let packages = resolver.manifests.all().filter(|(_, manifest)| is_published(manifest));
    let mut modules: Vec<NamespaceId> = packages
        .flat_map(|(package, manifest)| entries(project, &resolver, package, manifest))
        .collect();
    let mut seen: FxHashSet<NamespaceId> = modules.iter().copied().collect();
    let mut pending = modules.clone();
    while let Some(barrel) = pending.pop() {
        let targets = &links.imports[barrel.index()];
        let merged = merged_imports(&project.modules[barrel.index()]).into_iter();
        let merged = merged.filter_map(|import| targets[import.index()].namespace);
        let merged = merged.chain(chosen_modules(project, barrel));
        pending.extend(merged.filter(|&it| seen.insert(it)).inspect(|&it| modules.push(it)));
    }
    modules.sort_unstable();
    modules.dedup();
    Interface {
        exposure: vec![Exposure::Hidden; project.paths.len()],
        entry_points: modules.into_iter().map(|it| (ModuleId::new(it.index()), None)).collect(),
    }
}

fn entries(
    project: &Project<'_>,
    resolver: &Resolver<'_>,
    package: &str,
    manifest: &Value,
) -> Vec<NamespaceId> {
    let find = |target: &str| resolver.built(package, &join(package, target)?);
    let mut targets = Vec::new();
    FIELDS.iter().for_each(|field| leaves(&manifest[field], &mut targets));
    let mut found: Vec<NamespaceId> = targets.iter().filter_map(|target| find(target)).collect();
    let names_main = !manifest["main"].is_null() || !manifest["exports"].is_null();
    let is_bundle = |module: &NamespaceId| {
        let path = project.paths[module.index()].strip_prefix(package).unwrap_or_default();
        let path = path.trim_start_matches('/');
        BUNDLE_DIRECTORIES.iter().any(|directory| path.starts_with(directory))
    };
    if !names_main {
        found.extend(find("index"));
    } else if found.iter().all(is_bundle) {
        // A bundle is named after its package, or has its format in its name.
        let files = targets.iter().filter_map(|target| file_name(target).split('.').next());
        let own = files.chain(manifest["name"].as_str().map(file_name));
        let own = own.flat_map(|stem| [format!("src/{stem}"), format!("lib/{stem}"), stem.into()]);
        let mut names = USUAL_ENTRIES.map(String::from).into_iter().chain(own);
        // The source is the place to fix, so it stands for a bundle that is committed beside it.
        if let Some(source) = names.find_map(|it| find(&it).filter(|it| !is_bundle(it))) {
            found = vec![source];
        }
    }
    // Without `exports` any shipped file can be imported, and one that is listed alone is meant to be.
    let mut shipped = Vec::new();
    if manifest["exports"].is_null() {
        leaves(&manifest["files"], &mut shipped);
    }
    let is_top = |file: &&str| !file.trim_start_matches("./").contains('/') && file.ends_with("js");
    let listed: Vec<&str> = shipped.into_iter().filter(is_top).collect();
    found.extend(listed.iter().filter_map(|file| find(file)));
    for (start, _) in targets.iter().chain(&listed).filter_map(|target| target.split_once('*')) {
        found.extend(matching(project, package, start));
    }
    found
}

/// The modules directly in the directory of a pattern, or in the one that it is built from.
fn matching(project: &Project<'_>, package: &str, start: &str) -> Vec<NamespaceId> {
    let directory = parent(start.trim_start_matches("./"));
    let source = directory.split_once('/').map_or("src".into(), |(_, rest)| format!("src/{rest}"));
    let children = |directory: &str| {
        let prefix =
            join(package, directory).map(|it| if it.is_empty() { it } else { it + "/" })?;
        let first = project.paths.partition_point(|path| *path < prefix);
        let below = (first..).zip(&project.paths[first..]);
        let below = below.map_while(|(index, path)| Some((index, path.strip_prefix(&prefix)?)));
        let direct = below.filter(|(_, rest)| !rest.contains('/') && !rest.starts_with(['_', '.']));
        let found: Vec<_> = direct.map(|(index, _)| NamespaceId::new(index)).collect();
        (!found.is_empty()).then_some(found)
    };
    children(directory).or_else(|| children(&source)).unwrap_or_default()
}

/// What `require("./platforms/" + name)` may load.
fn chosen_modules(project: &Project<'_>, module: NamespaceId) -> Vec<NamespaceId> {
    let here = parent(&project.paths[module.index()]);
    let functions = project.modules[module.index()].functions.iter();
    let mut starts: Vec<Name> = functions.flat_map(required_starts).collect();
    starts.retain(|start| start.starts_with("./") && parent(start) != ".");
    starts.iter().take(MAX_CHOICES).flat_map(|start| matching(project, here, start)).collect()
}

/// The literal start of each built name that a function requires.
fn required_starts(function: &Function) -> impl Iterator<Item = Name> {
    function.instructions.iter().filter_map(move |instruction| {
        let Op::Call(Callee::Value(callee), given) = &instruction.op else { return None };
        match (function.definition(*callee)?, function.definition(given.first()?.operand())?) {
            (Op::Free(name), Op::Concat(parts)) if *name == "require" => parts.first()?.as_text(),
            _ => None,
        }
    })
}

/// The modules whose exports are handed on without being named, as in `{ ...require("./a") }`,
/// `Object.assign(exports, a)` and `a[platform](...)`.
fn merged_imports(module: &Module) -> Vec<ImportId> {
    let top_level = module.function(FunctionId::TOP_LEVEL);
    let mut held = FxHashMap::default();
    let mut merged = Vec::new();
    for instruction in &top_level.instructions {
        let import = |operand| match *top_level.definition(operand)? {
            Op::Import { import, .. } => Some(import),
            Op::Read(variable) => held.get(&variable).copied(),
            _ => None,
        };
        match &instruction.op {
            Op::Write(variable, value) if let Some(import) = import(*value) => {
                held.insert(*variable, import);
            }
            Op::Map(entries) => merged.extend(entries.iter().filter_map(|entry| match *entry {
                Entry::Spread(operand) => import(operand),
                Entry::Pair(..) => None,
            })),
            Op::Call(Callee::Method { name, .. }, arguments)
                if MERGERS.contains(&name.as_str()) =>
            {
                merged.extend(arguments.iter().filter_map(|argument| match *argument {
                    Argument::Positional(operand) => import(operand),
                    _ => None,
                }));
            }
            _ => {}
        }
    }
    for code in module.functions.iter().map(|function| &function.instructions) {
        merged.extend(code.iter().filter_map(|instruction| match instruction.op {
            Op::Field { object: Operand::Result(object), key: Operand::Result(_) }
                if let Op::Read(variable) = code[object.index()].op =>
            {
                held.get(&variable).copied()
            }
            _ => None,
        }));
    }
    merged
}
