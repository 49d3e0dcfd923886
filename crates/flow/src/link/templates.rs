//! Finds a template by the name that code gives it.

use rustc_hash::FxHashMap;
use sluice_ir::{ModuleId, Program};

pub struct Templates<'a> {
    paths: &'a [String],
    /// The modules that answer to each name, and whether it is their usual name.
    named: FxHashMap<&'a str, Vec<(ModuleId, bool)>>,
}

impl<'a> Templates<'a> {
    pub fn new(program: &'a Program) -> Self {
        let mut named = FxHashMap::<_, Vec<_>>::default();
        for (index, module) in program.modules.iter().enumerate() {
            for name in module.template.iter().flat_map(|template| &template.names) {
                let entry = (ModuleId::new(index), name.is_usual);
                named.entry(name.text.as_str()).or_default().push(entry);
            }
        }
        Self { paths: &program.paths, named }
    }

    pub fn all(&self) -> impl Iterator<Item = (&'a str, &[(ModuleId, bool)])> {
        self.named.iter().map(|(&name, modules)| (name, modules.as_slice()))
    }

    /// The best matches for `name`: those whose usual name it is, and of them the nearest.
    pub fn find(&self, name: &str, from: ModuleId) -> impl Iterator<Item = ModuleId> + use<'_, 'a> {
        let named = self.named.get(name).map_or(&[][..], Vec::as_slice);
        let rank = move |&(module, is_usual): &(ModuleId, bool)| {
            let [own, other] = [from, module].map(|id| self.paths[id.index()].split('/'));
            let shared = own.zip(other).take_while(|(one, other)| one == other).count();
            (module != from, is_usual, shared)
        };
        let best = named.iter().map(rank).max();
        named.iter().filter(move |each| Some(rank(each)) == best).map(|&(module, _)| module)
    }
}
