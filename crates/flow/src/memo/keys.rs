//! Names for functions, variables and namespaces that stay the same when other code is edited,
//! as their numbers do not.

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sluice_ir::{FunctionId, Module, ModuleId, Name, Namespace, NamespaceId};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::domain::location::Key;
use crate::facts::{Owner, Subject};
use crate::link::{Cell, Func, Link, Question};

pub struct Keys {
    pub seed: u64,
    modules: Vec<u64>,
    funcs: Vec<u64>,
    /// Zero for a variable that only its owner sees.
    cells: Vec<u64>,
    namespaces: Vec<u64>,
    /// The number of the function, variable or namespace that has each key.
    numbers: FxHashMap<u64, u32>,
    first_funcs: Vec<Func>,
    homes: Vec<Home>,
}

/// Where a function is.
#[derive(Clone, Copy)]
pub struct Home {
    pub module: ModuleId,
    pub function: FunctionId,
    pub start: u32,
}

/// Tells apart things of one name by how many came before them.
#[derive(Default)]
struct Ordinals(FxHashMap<u64, u64>);

impl Ordinals {
    fn key(&mut self, seed: u64, name: u64) -> u64 {
        let count = self.0.entry(name).or_default();
        *count += 1;
        mix(seed, [name, *count])
    }
}

impl Keys {
    pub fn new(link: &Link<'_>, seed: u64) -> Self {
        let program = link.untracked_program();
        let mut ordinals = Ordinals::default();
        let paths = program.paths.iter().map(|path| xxh3_64_with_seed(path.as_bytes(), seed));
        let modules: Vec<u64> = paths.map(|path| ordinals.key(seed, path)).collect();
        let own: Vec<_> = (program.modules.par_iter().zip(&modules))
            .map(|(module, &key)| definitions(module, key))
            .collect();
        let ids = || (0..modules.len()).map(ModuleId::new);
        let homes = ids().zip(&program.modules).flat_map(|(module, code)| {
            code.functions.iter().enumerate().map(move |(index, function)| Home {
                module,
                function: FunctionId::new(index),
                start: function.span.start,
            })
        });
        let mut keys = Self {
            seed,
            funcs: own.iter().flat_map(|(funcs, _)| funcs).copied().collect(),
            cells: own.iter().flat_map(|(_, cells)| cells).copied().collect(),
            namespaces: Vec::new(),
            numbers: FxHashMap::default(),
            first_funcs: ids().map(|module| link.func(module, FunctionId::TOP_LEVEL)).collect(),
            homes: homes.collect(),
            modules,
        };
        let namespaces = program.links.namespaces.iter();
        keys.namespaces =
            namespaces.map(|each| ordinals.key(seed, keys.namespace_name(link, each))).collect();
        let tables = [&keys.funcs, &keys.cells, &keys.namespaces];
        let numbered = tables.into_iter().flat_map(|table| table.iter().copied().zip(0..));
        let numbered = numbered.filter(|&(key, _)| key != 0);
        keys.numbers.reserve(numbered.clone().count());
        keys.numbers.extend(numbered);
        keys
    }

    /// A namespace has no name of its own, so it goes by the first thing in it.
    fn namespace_name(&self, link: &Link<'_>, namespace: &Namespace) -> u64 {
        let module = namespace.modules.first().map(|&module| self.module(module));
        let value = || namespace.values.first().map(|&(at, it)| self.cell(link.cell(at, it)));
        let child = || namespace.children.keys().min().map(|&name| self.name(name));
        self.mix([0, module.or_else(value).or_else(child).unwrap_or_default()])
    }

    pub fn module(&self, module: ModuleId) -> u64 {
        self.modules[module.index()]
    }

    pub fn func(&self, func: Func) -> u64 {
        self.funcs[func.index()]
    }

    pub fn cell(&self, cell: Cell) -> u64 {
        self.cells[cell.index()]
    }

    pub fn namespace(&self, namespace: NamespaceId) -> u64 {
        self.namespaces[namespace.index()]
    }

    pub fn number_of(&self, key: u64) -> Option<u32> {
        self.numbers.get(&key).copied()
    }

    pub fn func_of(&self, key: u64) -> Option<Func> {
        self.number_of(key).map(Func)
    }

    pub fn func_at(&self, module: ModuleId, function: FunctionId) -> Func {
        Func(self.first_funcs[module.index()].0 + function.0)
    }

    pub fn home(&self, func: Func) -> Home {
        self.homes[func.index()]
    }

    pub fn bytes(&self, bytes: &[u8]) -> u64 {
        xxh3_64_with_seed(bytes, self.seed)
    }

    pub fn name(&self, name: Name) -> u64 {
        self.bytes(name.as_bytes())
    }

    pub fn mix<const N: usize>(&self, parts: [u64; N]) -> u64 {
        mix(self.seed, parts)
    }

    /// A digest of a list, in which order counts.
    pub fn chain(&self, parts: impl IntoIterator<Item = u64>) -> u64 {
        parts.into_iter().fold(1, |before, part| self.mix([before, part]))
    }

    pub fn question(&self, question: Question) -> u64 {
        match question {
            Question::Module(module) => self.module(module),
            Question::Namespace(namespace) => self.namespace(namespace),
            Question::Member(namespace, name) => {
                self.mix([self.namespace(namespace), self.name(name)])
            }
            Question::Name(name) => self.name(name),
            Question::Methods(name) => self.mix([1, self.name(name)]),
        }
    }

    pub fn subject(&self, subject: Subject) -> u64 {
        self.mix(match subject {
            Subject::Cell(cell) => [0, self.cell(cell), 0],
            Subject::Parameter(func, index) => [1, self.func(func), index.into()],
            Subject::Field(owner, key) => [2, self.owner(owner), self.field(key)],
            Subject::Fields(owner) => [3, self.owner(owner), 0],
            Subject::Bases(func) => [4, self.func(func), 0],
            Subject::Subclasses(func) => [5, self.func(func), 0],
            Subject::Roles(func) => [6, self.func(func), 0],
            Subject::RouteText(func, index) => [7, self.func(func), index.into()],
            Subject::Patterns(name) => [8, self.name(name), 0],
        })
    }

    fn owner(&self, owner: Owner) -> u64 {
        self.mix(match owner {
            Owner::Instance(class) => [0, self.func(class)],
            Owner::Static(func) => [1, self.func(func)],
            Owner::Library(node) => [2, node.0.into()],
            Owner::Shared(made) => [3 + u64::from(made.key), self.func(made.function)],
        })
    }

    fn field(&self, key: Key) -> u64 {
        match key {
            Key::Name(name) => self.name(name),
            // These hold no address, so their ordinary digest is the same in every process.
            other => crate::domain::long_digest(other),
        }
    }
}

fn mix<const N: usize>(seed: u64, parts: [u64; N]) -> u64 {
    xxh3_64_with_seed(parts.map(u64::to_le_bytes).as_flattened(), seed)
}

/// The keys of a module's functions and variables.
fn definitions(module: &Module, own_key: u64) -> (Vec<u64>, Vec<u64>) {
    let mut ordinals = Ordinals::default();
    let named = |name: Name, within: u64| xxh3_64_with_seed(name.as_bytes(), within);
    let mut funcs: Vec<u64> = Vec::with_capacity(module.functions.len());
    for function in &module.functions {
        let within = function.class.or(function.parent).and_then(|outer| funcs.get(outer.index()));
        funcs.push(ordinals.key(own_key, named(function.name, *within.unwrap_or(&own_key))));
    }
    let cells = module.variables.iter().map(|variable| match variable.shared {
        true => ordinals.key(own_key, named(variable.name, !funcs[variable.owner.index()])),
        false => 0,
    });
    let cells = cells.collect();
    (funcs, cells)
}
