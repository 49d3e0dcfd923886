//! The namespaces that import resolution makes.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use sluice_ir::{ModuleId, Namespace, NamespaceId, VariableId};

/// A variable of any module.
pub type Export = (ModuleId, VariableId);

#[derive(Default)]
pub struct Namespaces {
    pub all: Vec<Namespace>,
    by_values: FxHashMap<Vec<Export>, NamespaceId>,
}

impl Namespaces {
    pub fn add(&mut self, namespace: Namespace) -> NamespaceId {
        self.all.push(namespace);
        NamespaceId::new(self.all.len() - 1)
    }

    /// The namespace that stands for what any of these variables holds; none if there are none.
    pub fn holding(&mut self, values: Vec<Export>) -> Option<NamespaceId> {
        if values.is_empty() {
            return None;
        }
        if let Some(&known) = self.by_values.get(&values) {
            return Some(known);
        }
        let id = self.add(Namespace { values: values.clone(), ..Namespace::default() });
        self.by_values.insert(values, id);
        Some(id)
    }
}

impl Index<NamespaceId> for Namespaces {
    type Output = Namespace;

    fn index(&self, id: NamespaceId) -> &Namespace {
        &self.all[id.index()]
    }
}

impl IndexMut<NamespaceId> for Namespaces {
    fn index_mut(&mut self, id: NamespaceId) -> &mut Namespace {
        &mut self.all[id.index()]
    }
}
