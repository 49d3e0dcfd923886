//! Finds the functions that a library offers to code outside the project.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Exposure, FunctionId, FunctionKind, ModuleId, Name, NamespaceId, Use};

use super::way::path;
use crate::domain::location::{Key, Root};
use crate::domain::summary::{Place, Summary};
use crate::domain::value::{Kind, Value};
use crate::facts::{Owner, RECEIVER, Subject};
use crate::interpret::World;
use crate::link::{Func, Link};

/// For each function, whether outside code is meant to call it.
pub fn offered(world: &World<'_>, is_called: &[bool]) -> Vec<bool> {
    let link = &world.link;
    let interface = &link.untracked_program().interface;
    let mut search = Search {
        world,
        offered: vec![false; link.function_count()],
        attached: FxHashMap::default(),
        seen: FxHashSet::default(),
        opened: FxHashSet::default(),
        pending: Vec::new(),
    };
    let called_names = LazyCell::new(|| called_names(link));
    // A call on an object of unknown class is still the project's own use of the method.
    let may_be_dispatched = |func| {
        let function = link.function(func);
        function.kind == FunctionKind::Method && called_names.contains(&function.name)
    };
    for func in (0..link.function_count()).map(Func::new) {
        let is_offered = match search.exposure(link.locate(func).0) {
            Exposure::Hidden => false,
            Exposure::Importable => !is_called[func.index()] && !may_be_dispatched(func),
            Exposure::Public => true,
        };
        search.offered[func.index()] = is_offered && is_nameable(world, func);
        if !interface.entry_points.is_empty() {
            for owner in world.kinds(Subject::Parameter(func, RECEIVER)) {
                search.attached.entry(owner).or_default().push(func);
            }
        }
    }
    for (module, names) in &interface.entry_points {
        search.add_exports(*module, names.as_ref());
    }
    while let Some(kind) = search.pending.pop() {
        if search.seen.insert(kind) {
            search.visit(kind);
        }
    }
    search.offered
}

/// The names that the project calls, outside its tests.
fn called_names(link: &Link<'_>) -> FxHashSet<Name> {
    let functions = (0..link.function_count()).map(Func::new).filter(|&func| !link.is_test(func));
    let uses = functions.flat_map(|func| link.uses(func));
    uses.filter_map(|each| if let Use::Calls(name) = each { Some(name) } else { None }).collect()
}

/// Whether code in another package could name the function.
pub fn is_nameable(world: &World<'_>, func: Func) -> bool {
    let link = &world.link;
    let mut owners = std::iter::successors(Some(func), |&inner| link.class_of(inner));
    link.locate(func).1 != FunctionId::TOP_LEVEL
        && owners.all(|each| {
            let function = link.function(each);
            !function.is_private && !function.name.is_empty() && !link.is_closure(each)
        })
}

struct Search<'a> {
    world: &'a World<'a>,
    offered: Vec<bool>,
    /// The plain functions that are stored in each object as its methods.
    attached: FxHashMap<Kind, Vec<Func>>,
    seen: FxHashSet<Kind>,
    opened: FxHashSet<ModuleId>,
    pending: Vec<Kind>,
}

impl<'a> Search<'a> {
    fn exposure(&self, module: ModuleId) -> Exposure {
        let exposure = &self.world.link.untracked_program().interface.exposure;
        exposure.get(module.index()).copied().unwrap_or_default()
    }

    fn add(&mut self, subject: Subject) {
        self.pending.extend(self.world.kinds(subject));
    }

    fn modules(&self, namespace: NamespaceId) -> &'a [ModuleId] {
        &self.world.link.untracked_program().links.namespaces[namespace.index()].modules
    }

    /// A module's exports of those names, or all of them.
    fn add_exports(&mut self, module: ModuleId, names: Option<&FxHashSet<Name>>) {
        let link = &self.world.link;
        let (mut modules, mut searched) = (vec![module], FxHashSet::default());
        while let Some(id) = modules.pop() {
            let seen = if names.is_some() { &mut searched } else { &mut self.opened };
            if !seen.insert(id) {
                continue;
            }
            let module = link.module(id);
            let named =
                module.exports.iter().filter(|it| names.is_none_or(|all| all.contains(&it.0)));
            for variable in named.map(|export| export.1).chain(module.export_value) {
                self.add(Subject::Cell(link.cell(id, variable)));
            }
            let sources = module.reexports.iter().filter_map(|&it| link.import(id, it).0);
            modules.extend(sources.flat_map(|namespace| self.modules(namespace)));
        }
    }

    fn visit(&mut self, kind: Kind) {
        let link = &self.world.link;
        let attached = self.attached.get(&kind).into_iter().flatten();
        self.pending.extend(attached.map(|&func| Kind::Function(func)));
        match kind {
            // A module with an exposure of its own has said what it offers.
            Kind::Namespace(namespace) => {
                for &module in self.modules(namespace) {
                    if self.exposure(module) == Exposure::Hidden {
                        self.add_exports(module, None);
                    }
                }
            }
            Kind::Shared(allocation) => self.add(Subject::Fields(Owner::Shared(allocation))),
            Kind::Function(func) if !link.function(func).is_private => {
                self.offered[func.index()] = true;
                self.pending.push(Kind::Instance(func));
                self.add(Subject::Fields(Owner::Static(func)));
                self.add_methods(func, FunctionKind::Constructor);
                self.add_methods(func, FunctionKind::StaticMethod);
                if let Some(summary) = self.world.settled_summary(func) {
                    self.add_result(summary, summary.result.unwrap_or_default(), true);
                    // An older constructor defines its methods by assigning them.
                    for &(location, value) in &summary.writes {
                        if let Some((Root::Receiver, keys)) = path(summary, location)
                            && matches!(keys[..], [Key::Name(_)])
                        {
                            let stored = value.of(&summary.atoms).iter().map(|atom| atom.kind);
                            self.pending.extend(stored.filter(|&kind| {
                                matches!(kind, Kind::Function(it) if link.locate(it).0 == link.locate(func).0 && link.function(it).parent == Some(link.locate(func).1))
                            }));
                        }
                    }
                }
            }
            Kind::Instance(class) => {
                self.add_methods(class, FunctionKind::Method);
                self.add_methods(class, FunctionKind::Setter);
                for base in self.world.kinds(Subject::Bases(class)) {
                    self.pending.push(match base {
                        Kind::Function(base) => Kind::Instance(base),
                        prototype => prototype,
                    });
                }
            }
            _ => {}
        }
    }

    fn add_methods(&mut self, class: Func, kind: FunctionKind) {
        self.pending.extend(self.world.link.methods_of_kind(class, kind).map(Kind::Function));
    }

    /// What an offered function hands out is offered too.
    fn add_result(&mut self, summary: &Summary, value: Value, is_outermost: bool) {
        for atom in value.of(&summary.atoms) {
            match atom.kind {
                Kind::Object(object) if is_outermost => {
                    if let Place::Object(fields) = &summary.locations[object.index()] {
                        fields.iter().for_each(|field| self.add_result(summary, field.1, false));
                    }
                }
                Kind::Function(_) => self.pending.push(atom.kind),
                Kind::Instance(_) | Kind::Shared(_) if is_outermost => self.pending.push(atom.kind),
                _ => {}
            }
        }
    }
}
