//! The modules of one language, with their imports resolved.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{FunctionId, Module, Name, VariableId, index_type};

index_type!(
    /// Index into [`Program::modules`].
    pub ModuleId
);
index_type!(
    /// Index into [`Links::namespaces`].
    pub NamespaceId
);

#[derive(Debug, Default)]
pub struct Program {
    /// Sorted by path, so that modules with close numbers are close in the tree.
    pub modules: Vec<Module>,
    /// Each module's path from the project root, with forward slashes.
    pub paths: Vec<String>,
    /// For each module, whether it is test code.
    pub is_test: Vec<bool>,
    pub links: Links,
    pub interface: Interface,
    /// The values that configuration files give to each key.
    pub settings: FxHashMap<Name, Vec<Name>>,
}

#[derive(Debug, Default)]
pub struct Links {
    pub namespaces: Vec<Namespace>,
    /// For each module, the target of each of its imports.
    pub imports: Vec<Vec<ImportTarget>>,
    /// Classes that only hold further methods of a class in another module, each with that class.
    pub class_parts: Vec<(Definition, Definition)>,
    /// Interfaces, each with a method that implements it though no code says so.
    pub implementations: Vec<(Definition, Definition)>,
    /// Modules that other code declares to be for tests only.
    pub tests: Vec<ModuleId>,
}

/// What the project's libraries offer to those who install them.
#[derive(Debug, Default)]
pub struct Interface {
    /// For each module, what it offers of the functions that it defines and does not keep private.
    pub exposure: Vec<Exposure>,
    /// A module's exports of those names, or all its exports: offered wherever they are defined.
    pub entry_points: Vec<(ModuleId, Option<FxHashSet<Name>>)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exposure {
    #[default]
    Hidden,
    /// Others can import it, but it may only be meant for the project. So it offers just the
    /// functions that the project never calls.
    Importable,
    Public,
}

/// A function or class of any module.
pub type Definition = (ModuleId, FunctionId);

/// Something importable. Its members are its modules' exports, then its children.
#[derive(Debug, Default)]
pub struct Namespace {
    pub modules: Vec<ModuleId>,
    pub children: FxHashMap<Name, NamespaceId>,
    /// With no modules or children: it stands for what any of these variables holds.
    pub values: Vec<(ModuleId, VariableId)>,
}

impl Namespace {
    pub fn sole_module(&self) -> Option<ModuleId> {
        if let [only] = self.modules[..] { Some(only) } else { None }
    }
}

/// An import may be in the project, in a library, in both (a split package) or in neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImportTarget {
    pub namespace: Option<NamespaceId>,
    /// The dotted name that library models know it by; of several joined by `|`, the first they know.
    pub library: Option<Name>,
}
