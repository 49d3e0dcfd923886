//! Guesses the call graph from names alone. A wrong guess costs a second run, nothing more.

use rustc_hash::FxHashMap;
use sluice_ir::{FunctionId, FunctionKind, Name, Use};

use crate::link::{Func, Link};

/// The functions that a call of each name may run.
pub fn by_name(link: &Link<'_>) -> FxHashMap<Name, Vec<Func>> {
    let mut named: FxHashMap<Name, Vec<Func>> = FxHashMap::default();
    for func in (0..link.function_count()).map(Func::new) {
        let function = link.function(func);
        let called_as = if function.kind == FunctionKind::Constructor {
            link.class_of(func).map(|class| link.function(class))
        } else {
            Some(function)
        };
        if let Some(called_as) = called_as
            .filter(|called_as| function.kind != FunctionKind::Class && !called_as.name.is_empty())
        {
            named.entry(called_as.name).or_default().push(func);
        }
    }
    named
}

pub fn dependencies(link: &Link<'_>, named: &FxHashMap<Name, Vec<Func>>, func: Func) -> Vec<Func> {
    let (module_id, id) = link.locate(func);
    let function = link.function(func);
    let mut dependencies = Vec::new();
    if id == FunctionId::TOP_LEVEL {
        let links = &link.untracked_program().links;
        let namespaces = links.imports[module_id.index()].iter().filter_map(|it| it.namespace);
        let modules = namespaces.filter_map(|id| links.namespaces[id.index()].sole_module());
        dependencies.extend(modules.map(|module| link.func(module, FunctionId::TOP_LEVEL)));
    }
    if let Some(class) = link.class_of(func).filter(|_| function.kind != FunctionKind::Constructor)
    {
        // Constructors say what the fields hold.
        dependencies.extend(link.setups(class, FunctionKind::Constructor).take(2));
    }
    for each in link.uses(func) {
        let name = match each {
            Use::Calls(name) => name,
            Use::Defines(nested) => {
                dependencies
                    .extend((id != FunctionId::TOP_LEVEL).then(|| link.sibling(func, nested)));
                continue;
            }
        };
        let candidates = named.get(&name).map_or(&[][..], Vec::as_slice);
        let start = candidates.partition_point(|&other| link.locate(other).0 < module_id);
        let nearby =
            candidates[start..].iter().take(2).filter(|&&other| link.locate(other).0 == module_id);
        if candidates.len() <= 2 {
            dependencies.extend(candidates)
        } else {
            dependencies.extend(nearby)
        }
    }
    dependencies
}
