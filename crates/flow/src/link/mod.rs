//! Tables that number the whole program's functions and variables and find them by name.

mod questions;
mod templates;

use std::borrow::Cow;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{
    Function, FunctionId, FunctionKind, Module, ModuleId, Name, NamespaceId, Outline, Program,
    Span, Use, Variable, VariableId, index_type,
};
use smallvec::SmallVec;

pub use questions::Question;
use templates::Templates;

use crate::Site;
use crate::model::{Convention, HandlerId, Models, Node};

/// Models name a project's own function as this, its file's path without extension, and its symbol.
const PROJECT_PREFIX: &str = "project:";

/// No source can spell a field that starts this way.
pub const LISTENER_PREFIX: &str = "on ";

index_type!(
    @without_serde
    /// A function or class of any module.
    pub Func
);
index_type!(
    @without_serde
    /// A variable of any module.
    pub Cell
);

#[derive(Clone, Copy)]
pub enum Member {
    Method(Func),
    Static(Cell),
}

pub struct Link<'a> {
    program: &'a Program,
    /// Runs are recorded, with the questions that they ask.
    is_tracked: bool,
    outlines: Vec<Cow<'a, Outline>>,
    templates: Templates<'a>,
    /// The number of each module's first function and first variable.
    starts: Vec<(u32, u32)>,
    function_modules: Vec<ModuleId>,
    cell_modules: Vec<ModuleId>,
    exports: FxHashMap<(NamespaceId, Name), SmallVec<[Cell; 2]>>,
    members: FxHashMap<(Func, Name), SmallVec<[Member; 1]>>,
    methods: FxHashMap<Name, Vec<Func>>,
    /// Each class's constructors and initializers, with those of its parts.
    setups: FxHashMap<Func, SmallVec<[Func; 2]>>,
    /// The class that each part of a class belongs to.
    wholes: FxHashMap<Func, Func>,
    parts: FxHashMap<Func, Vec<Func>>,
    /// Every name that is assigned as a field anywhere, and so perhaps from another module.
    assigned_fields: FxHashSet<Name>,
    setters: FxHashSet<Name>,
    /// Methods' names by their lower case, where the language ignores it.
    spellings: FxHashMap<String, Name>,
    function_names: FxHashSet<Name>,
    conventions: Vec<Option<HandlerId>>,
    modelled: FxHashMap<Func, Node>,
    /// For each module, the model of each import.
    libraries: Vec<Vec<Option<Node>>>,
}

impl<'a> Link<'a> {
    pub fn new(program: &'a Program, models: &Models, is_tracked: bool) -> Self {
        let library = |names: Name| {
            names.split('|').find_map(|name| models.names.find(name)).unwrap_or(Node::UNKNOWN)
        };
        let outlines: Vec<_> = program.modules.par_iter().map(Module::outline).collect();
        let with_paths = program.modules.par_iter().zip(&program.paths);
        let mut link = Self {
            program,
            is_tracked: false,
            templates: Templates::new(program),
            starts: Vec::new(),
            function_modules: Vec::new(),
            cell_modules: Vec::new(),
            exports: FxHashMap::default(),
            members: FxHashMap::default(),
            methods: FxHashMap::default(),
            setups: FxHashMap::default(),
            wholes: FxHashMap::default(),
            parts: FxHashMap::default(),
            assigned_fields: outlines.iter().flat_map(|it| it.assigned_fields()).collect(),
            outlines,
            conventions: with_paths
                .flat_map_iter(|(module, path)| conventions(module, path, models))
                .collect(),
            setters: FxHashSet::default(),
            spellings: FxHashMap::default(),
            function_names: FxHashSet::default(),
            modelled: FxHashMap::default(),
            libraries: program
                .links
                .imports
                .par_iter()
                .map(|targets| targets.iter().map(|target| target.library.map(library)).collect())
                .collect(),
        };
        for (index, module) in program.modules.iter().enumerate() {
            link.add_module(ModuleId::new(index), module);
            link.add_project_models(ModuleId::new(index), models);
        }
        link.add_class_links();
        for (index, namespace) in program.links.namespaces.iter().enumerate() {
            for &module in &namespace.modules {
                for &(name, variable) in &link.module(module).exports {
                    let cell = link.cell(module, variable);
                    link.exports.entry((NamespaceId::new(index), name)).or_default().push(cell);
                }
            }
        }
        Self { is_tracked, ..link }
    }

    fn add_module(&mut self, id: ModuleId, module: &Module) {
        self.starts.push((self.function_modules.len() as u32, self.cell_modules.len() as u32));
        self.function_modules.extend(module.functions.iter().map(|_| id));
        self.cell_modules.extend(module.variables.iter().map(|_| id));
        for (index, class) in module.functions.iter().enumerate() {
            let func = self.func(id, FunctionId::new(index));
            self.function_names.insert(class.name);
            // A function that initialises a field serves as a method.
            let is_field = class
                .parent
                .is_some_and(|parent| module.function(parent).kind == FunctionKind::Initializer);
            if is_field && !self.program.is_test[id.index()] {
                self.methods.entry(class.name).or_default().push(func);
            }
            for &method in &class.methods {
                let (Function { name, kind, .. }, method) =
                    (module.function(method), self.func(id, method));
                if matches!(kind, FunctionKind::Constructor | FunctionKind::Initializer) {
                    self.setups.entry(func).or_default().push(method);
                }
                if *kind == FunctionKind::Setter {
                    self.setters.insert(*name);
                }
                if module.semantics.caseless_methods {
                    self.spellings.entry(name.to_ascii_lowercase()).or_insert(*name);
                }
                if *kind != FunctionKind::Initializer {
                    self.members.entry((func, *name)).or_default().push(Member::Method(method));
                }
                if *kind == FunctionKind::Method && !self.program.is_test[id.index()] {
                    self.methods.entry(*name).or_default().push(method);
                }
            }
            for &variable in &class.statics {
                let member = Member::Static(self.cell(id, variable));
                self.members
                    .entry((func, module.variable(variable).name))
                    .or_default()
                    .push(member);
            }
        }
    }

    fn add_class_links(&mut self) {
        let links = &self.program.links;
        for &(part, whole) in &links.class_parts {
            let (part, whole) = (self.func(part.0, part.1), self.func(whole.0, whole.1));
            self.wholes.insert(part, whole);
            self.parts.entry(whole).or_default().push(part);
            if let Some(own) = self.setups.get(&part).cloned() {
                self.setups.entry(whole).or_default().extend(own);
            }
            for &method in &self.function(part).methods {
                self.add_method(whole, self.sibling(part, method));
            }
        }
        for &(interface, method) in &links.implementations {
            self.add_method(self.func(interface.0, interface.1), self.func(method.0, method.1));
        }
    }

    fn add_method(&mut self, class: Func, method: Func) {
        let name = self.function(method).name;
        self.members.entry((class, name)).or_default().push(Member::Method(method));
    }

    fn add_project_models(&mut self, id: ModuleId, models: &Models) {
        let path = &self.program.paths[id.index()];
        let file = format!(
            "{PROJECT_PREFIX}{}",
            path.rsplit_once('.').map_or(path.as_str(), |(stem, _)| stem)
        );
        if models.names.find(&file).is_none() {
            return;
        }
        let module = self.module(id);
        for function in (1..module.functions.len())
            .map(FunctionId::new)
            .filter(|&each| !module.function(each).name.is_empty())
        {
            let node = models.names.find(&format!("{file}.{}", module.symbol(function)));
            let node = node.filter(|&node| !models.names.entries(node).is_empty());
            let func = self.func(id, function);
            self.modelled.extend(node.map(|node| (func, node)));
        }
    }

    /// For work outside of any run.
    pub fn untracked_program(&self) -> &'a Program {
        self.program
    }

    /// Notes that what is read next depends on the module of `func`, and gives that module.
    fn ask_about(&self, func: Func) -> ModuleId {
        let module = self.function_modules[func.index()];
        self.ask(Question::Module(module));
        module
    }

    pub fn is_test(&self, func: Func) -> bool {
        self.program.is_test[self.ask_about(func).index()]
    }

    pub fn path(&self, func: Func) -> &'a str {
        &self.program.paths[self.ask_about(func).index()]
    }

    pub fn function_count(&self) -> usize {
        self.function_modules.len()
    }

    pub fn module(&self, id: ModuleId) -> &'a Module {
        self.ask(Question::Module(id));
        &self.program.modules[id.index()]
    }

    pub fn func(&self, module: ModuleId, function: FunctionId) -> Func {
        Func(self.starts[module.index()].0 + function.0)
    }

    pub fn cell(&self, module: ModuleId, variable: VariableId) -> Cell {
        Cell(self.starts[module.index()].1 + variable.0)
    }

    pub fn locate(&self, func: Func) -> (ModuleId, FunctionId) {
        let module = self.function_modules[func.index()];
        (module, FunctionId(func.0 - self.starts[module.index()].0))
    }

    pub fn site(&self, func: Func, span: Span) -> Site {
        let (module, function) = self.locate(func);
        Site { module, function, span }
    }

    pub fn function(&self, func: Func) -> &'a Function {
        let (module, function) = self.locate(func);
        self.module(module).function(function)
    }

    pub fn uses(&self, func: Func) -> impl Iterator<Item = Use> {
        self.outlines[self.ask_about(func).index()].uses(self.locate(func).1)
    }

    /// Another function of the module that holds `func`.
    pub fn sibling(&self, func: Func, other: FunctionId) -> Func {
        self.func(self.function_modules[func.index()], other)
    }

    pub fn class_of(&self, func: Func) -> Option<Func> {
        let class = self.sibling(func, self.function(func).class?);
        Some(self.wholes.get(&class).copied().unwrap_or(class))
    }

    /// `func`, then each function whose code defines it.
    pub fn enclosing(&self, func: Func) -> impl Iterator<Item = Func> {
        std::iter::successors(Some(func), |&func| {
            Some(self.sibling(func, self.function(func).parent?))
        })
    }

    /// Whether it is defined inside another function, whose variables it may capture.
    pub fn is_closure(&self, func: Func) -> bool {
        self.function(func).parent.is_some_and(|parent| parent != FunctionId::TOP_LEVEL)
    }

    pub fn module_of(&self, cell: Cell) -> ModuleId {
        self.cell_modules[cell.index()]
    }

    pub fn variable(&self, cell: Cell) -> &'a Variable {
        let module = self.module_of(cell);
        self.module(module).variable(VariableId(cell.0 - self.starts[module.index()].1))
    }

    pub fn owner(&self, cell: Cell) -> Func {
        self.func(self.module_of(cell), self.variable(cell).owner)
    }

    pub fn is_global(&self, cell: Cell) -> bool {
        self.variable(cell).owner == FunctionId::TOP_LEVEL
    }

    /// Whether it is assigned once, so that its owner knows all that it ever holds.
    pub fn is_stable(&self, cell: Cell) -> bool {
        let variable = self.variable(cell);
        variable.writes <= 1
            && (variable.sealed || !self.is_global(cell) || !self.is_assigned(variable.name))
    }

    /// The export of that name; of several, the one nearest to the asking module.
    pub fn export(&self, namespace: NamespaceId, name: Name, from: ModuleId) -> Option<Cell> {
        self.ask(Question::Member(namespace, name));
        let path = |module: ModuleId| self.program.paths[module.index()].bytes();
        let shared_prefix = |cell: &Cell| {
            path(self.module_of(*cell))
                .zip(path(from))
                .take_while(|(one, other)| one == other)
                .count()
        };
        match self.exports.get(&(namespace, name))?.as_slice() {
            [only] => Some(*only),
            several => several.iter().copied().max_by_key(shared_prefix),
        }
    }

    pub fn child(&self, namespace: NamespaceId, name: Name) -> Option<NamespaceId> {
        self.ask(Question::Member(namespace, name));
        self.program.links.namespaces[namespace.index()].children.get(&name).copied()
    }

    pub fn sole_module(&self, namespace: NamespaceId) -> Option<ModuleId> {
        self.ask(Question::Namespace(namespace));
        self.program.links.namespaces[namespace.index()].sole_module()
    }

    /// The variables that it stands for.
    pub fn values_of(&self, namespace: NamespaceId) -> &'a [(ModuleId, VariableId)] {
        self.ask(Question::Namespace(namespace));
        &self.program.links.namespaces[namespace.index()].values
    }

    pub fn setting(&self, key: Name) -> Option<&'a [Name]> {
        self.ask(Question::Name(key));
        self.program.settings.get(&key).map(Vec::as_slice)
    }

    pub fn templates_named(
        &self,
        name: &str,
        from: ModuleId,
    ) -> impl Iterator<Item = ModuleId> + use<'_, 'a> {
        let name = name.trim_start_matches(['.', '/']);
        self.ask(Question::Name(name.into()));
        self.templates.find(name, from)
    }

    pub fn members(&self, class: Func, name: Name) -> &[Member] {
        self.ask_about(class);
        self.members.get(&(class, name)).map_or(&[], |members| members)
    }

    /// Whether the class itself has a method or a listed field of that name.
    pub fn declares(&self, class: Func, name: Name) -> bool {
        self.function(class).fields.iter().any(|field| field.name == name)
            || !self.members(class, name).is_empty()
    }

    pub fn methods_of_kind(&self, class: Func, kind: FunctionKind) -> impl Iterator<Item = Func> {
        let parts = self.parts.get(&class).into_iter().flatten().copied();
        let methods = std::iter::once(class).chain(parts).flat_map(move |part| {
            self.function(part).methods.iter().map(move |&method| self.sibling(part, method))
        });
        methods.filter(move |&method| self.function(method).kind == kind)
    }

    /// The same for constructors or initializers, at no cost for the other methods.
    pub fn setups(&self, class: Func, kind: FunctionKind) -> impl Iterator<Item = Func> {
        self.ask_about(class);
        let all = self.setups.get(&class).into_iter().flatten().copied();
        all.filter(move |&method| self.function(method).kind == kind)
    }

    pub fn may_be_project_method(&self, name: Name) -> bool {
        self.ask(Question::Name(name));
        self.function_names.contains(&name)
    }

    /// How the project, or else a library, may have declared a method that is called as `name`.
    pub fn other_spellings(&self, name: Name) -> impl Iterator<Item = Name> + use<> {
        let lower = name.to_ascii_lowercase();
        if self.is_tracked {
            self.ask(Question::Name(lower.as_str().into()));
        }
        let declared = self.spellings.get(&lower).copied();
        let camel = name
            .starts_with(|first: char| first.is_ascii_uppercase())
            .then(|| [format!("{}{}", &lower[..1], &name[1..]), lower].map(Name::from));
        declared.into_iter().chain(camel.into_iter().flatten()).filter(move |&other| other != name)
    }

    pub fn methods_named(&self, name: Name) -> &[Func] {
        self.ask(Question::Methods(name));
        self.methods.get(&name).map_or(&[], |methods| methods)
    }

    pub fn is_assigned(&self, field: Name) -> bool {
        self.ask(Question::Name(field));
        self.assigned_fields.contains(&field) || field.starts_with(LISTENER_PREFIX)
    }

    pub fn has_setter(&self, name: Name) -> bool {
        self.ask(Question::Name(name));
        self.setters.contains(&name)
    }

    pub fn convention(&self, func: Func) -> Option<HandlerId> {
        self.ask_about(func);
        self.conventions[func.index()]
    }

    /// The model that the project's settings give to one of its own functions.
    pub fn model(&self, func: Func) -> Option<Node> {
        self.ask_about(func);
        self.modelled.get(&func).copied()
    }

    pub fn import(
        &self,
        module: ModuleId,
        import: sluice_ir::ImportId,
    ) -> (Option<NamespaceId>, Option<Node>) {
        self.ask(Question::Module(module));
        (
            self.program.links.imports[module.index()][import.index()].namespace,
            self.libraries[module.index()][import.index()],
        )
    }
}

/// For each function, the first convention that takes it for a handler.
fn conventions<'a>(
    module: &'a Module,
    path: &str,
    models: &'a Models,
) -> impl Iterator<Item = Option<HandlerId>> + use<'a> {
    let in_file: Vec<&Convention> = models
        .conventions
        .iter()
        .filter(|each| each.file.as_ref().is_none_or(|file| file.finds(path)))
        .collect();
    module.functions.iter().map(move |function| {
        let fits = |convention: &&&Convention| {
            let names = function
                .parameters
                .iter()
                .map(|parameter| module.variable(parameter.variable).name);
            !matches!(function.kind, FunctionKind::TopLevel | FunctionKind::Class)
                && convention.parameters.len() <= function.parameters.len()
                && convention
                    .parameters
                    .iter()
                    .zip(names)
                    .all(|(pattern, name)| pattern.finds(&name))
                && convention.function.as_ref().is_none_or(|pattern| pattern.finds(&function.name))
        };
        in_file.iter().find(fits).map(|convention| convention.handler)
    })
}
