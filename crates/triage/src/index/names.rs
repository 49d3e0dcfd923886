//! What the names in one program's code stand for, as far as its declarations and imports tell.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{
    Callee, Constant, Definition, Function, FunctionId, FunctionKind, ImportId, InstructionId,
    Module, ModuleId, Name, Namespace, Op, Operand, Program, VariableId,
};

use super::is_scattered;

/// How many fields and conversions are looked through.
const MAX_DEPTH: usize = 8;

/// An instruction of any function.
pub type Spot = (Definition, InstructionId);

/// Where a value is from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// A variable of the same module.
    Variable(VariableId),
    Function(FunctionId),
    /// What an import names, or a member of that.
    Import(ImportId, Option<Name>),
    /// A name that the module does not declare.
    Free(Name),
    /// A member of any other object.
    Member(Name),
}

pub struct Names {
    modules: Vec<Declarations>,
    /// Sorted, under the name by which they are called.
    functions: FxHashMap<Name, Vec<Definition>>,
    /// The variables of modules and classes that hold data; sorted.
    globals: FxHashMap<Name, Vec<(ModuleId, VariableId)>>,
    /// Where each field is assigned; sorted.
    fields: FxHashMap<Name, Vec<Spot>>,
}

#[derive(Default)]
struct Declarations {
    /// The variables that stand for a function or an import.
    aliases: FxHashMap<VariableId, Origin>,
    /// Where the others are assigned, if they are shared or at the top level.
    writes: FxHashMap<VariableId, Vec<(FunctionId, InstructionId)>>,
    fields: Vec<(Name, FunctionId, InstructionId)>,
    /// The functions that are values of fields.
    stored: FxHashSet<FunctionId>,
}

impl Names {
    pub fn new(program: &Program) -> Self {
        let mut names = Self {
            modules: program.modules.par_iter().map(Declarations::of).collect(),
            functions: FxHashMap::default(),
            globals: FxHashMap::default(),
            fields: FxHashMap::default(),
        };
        for (index, (module, own)) in program.modules.iter().zip(&mut names.modules).enumerate() {
            let id = ModuleId::new(index);
            for (at, function) in module.functions.iter().enumerate() {
                let name = called_as(module, function);
                if function.kind != FunctionKind::Class && !function.is_abstract && !name.is_empty()
                {
                    names.functions.entry(name).or_default().push((id, FunctionId::new(at)));
                }
            }
            for (at, variable) in module.variables.iter().enumerate() {
                let at = VariableId::new(at);
                if is_scattered(module.function(variable.owner)) && own.writes.contains_key(&at) {
                    names.globals.entry(variable.name).or_default().push((id, at));
                }
            }
            for (name, function, at) in std::mem::take(&mut own.fields) {
                names.fields.entry(name).or_default().push(((id, function), at));
            }
        }
        names
    }

    pub fn origin(
        &self,
        program: &Program,
        (module, function): Definition,
        of: Operand,
    ) -> Option<Origin> {
        self.modules[module.index()].origin(
            program.modules[module.index()].function(function),
            of,
            0,
        )
    }

    /// `None` for a call of a constructor that has no name.
    pub fn called(&self, program: &Program, at: Definition, callee: Callee) -> Option<Origin> {
        match callee {
            Callee::Value(value) | Callee::New(value) => self.origin(program, at, value),
            Callee::Method { receiver, name } => {
                Some(member(self.origin(program, at, receiver), name))
            }
            Callee::Implicit { name, .. } => Some(Origin::Free(name)),
            Callee::Super { name, .. } => name.map(Origin::Member),
            Callee::OwnConstructor { .. } => None,
        }
    }

    /// The function or import that a variable stands for.
    pub fn alias(&self, module: ModuleId, variable: VariableId) -> Option<Origin> {
        self.modules[module.index()].aliases.get(&variable).copied()
    }

    /// Whether code makes a plain function a field of some object.
    pub fn is_stored(&self, (module, function): Definition) -> bool {
        self.modules[module.index()].stored.contains(&function)
    }

    pub fn functions(&self, name: Name) -> &[Definition] {
        self.functions.get(&name).map_or(&[], Vec::as_slice)
    }

    pub fn field_writes(&self, name: Name) -> &[Spot] {
        self.fields.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The function or class that an import stands for as a whole.
    pub fn whole(&self, program: &Program, from: ModuleId, import: ImportId) -> Option<Definition> {
        let namespace = namespace(program, from, import)?;
        let main = namespace.sole_module().and_then(|module| {
            let code = &program.modules[module.index()];
            let default = code.exports.iter().find(|(name, _)| *name == "default");
            Some((module, code.export_value.or(default.map(|it| it.1))?))
        });
        let (module, variable) = namespace.values.first().copied().or(main)?;
        match self.alias(module, variable)? {
            Origin::Function(function) => Some((module, function)),
            _ => None,
        }
    }

    /// Where the data that a name stands for in `from` is assigned.
    pub fn definitions(&self, program: &Program, from: ModuleId, origin: Origin) -> Vec<Spot> {
        let variables = match origin {
            Origin::Variable(variable) => vec![(from, variable)],
            Origin::Function(_) => Vec::new(),
            Origin::Import(import, None) => {
                namespace(program, from, import).map(|it| it.values.clone()).unwrap_or_default()
            }
            Origin::Import(_, Some(name)) | Origin::Free(name) | Origin::Member(name) => {
                let all = self.globals.get(&name).map_or(&[][..], Vec::as_slice);
                let (near, is_sure) = nearest(program, from, origin, all);
                let is_static = |&(module, variable): &(ModuleId, VariableId)| {
                    program.modules[module.index()].variable(variable).owner
                        != FunctionId::TOP_LEVEL
                };
                let fits = |it: &_| !matches!(origin, Origin::Member(_)) || is_static(it);
                near.iter().copied().filter(|it| (is_sure || all.len() == 1) && fits(it)).collect()
            }
        };
        let writes = variables.into_iter().flat_map(|(module, variable)| {
            let own = self.modules[module.index()].writes.get(&variable).into_iter().flatten();
            own.map(move |&(function, at)| ((module, function), at))
        });
        writes.collect()
    }
}

/// Of all that have a name, sorted by module, those that `from` most likely means; and whether
/// an import or their being in `from` itself says so.
pub fn nearest<'a, T>(
    program: &Program,
    from: ModuleId,
    origin: Origin,
    all: &'a [(ModuleId, T)],
) -> (&'a [(ModuleId, T)], bool) {
    let within = |module: ModuleId| {
        let later = &all[all.partition_point(|it| it.0 < module)..];
        Some(&later[..later.partition_point(|it| it.0 == module)]).filter(|it| !it.is_empty())
    };
    let through = |import| {
        let Namespace { modules, values, .. } = namespace(program, from, import)?;
        modules.iter().copied().chain(values.iter().map(|it| it.0)).find_map(within)
    };
    let near = match origin {
        _ if all.is_empty() => None,
        Origin::Import(import, _) => {
            let target = program.links.imports[from.index()][import.index()];
            if target.namespace.is_none() && target.library.is_some() {
                return (&[], true);
            }
            through(import)
        }
        Origin::Free(_) => within(from).or_else(|| {
            program.modules[from.index()].open_imports.iter().find_map(|&import| through(import))
        }),
        _ => within(from),
    };
    near.map_or((all, false), |near| (near, true))
}

fn namespace(program: &Program, from: ModuleId, import: ImportId) -> Option<&Namespace> {
    let id = program.links.imports[from.index()][import.index()].namespace?;
    Some(&program.links.namespaces[id.index()])
}

pub fn called_as(module: &Module, function: &Function) -> Name {
    let class = function.class.filter(|_| function.kind == FunctionKind::Constructor);
    folded(module, class.map_or(function.name, |class| module.function(class).name))
}

/// A function's name in the one spelling that its language's calls are compared in.
pub fn folded(module: &Module, name: Name) -> Name {
    if module.semantics.caseless_methods { name.to_ascii_lowercase().into() } else { name }
}

fn member(object: Option<Origin>, name: Name) -> Origin {
    match object {
        Some(Origin::Import(import, _)) => Origin::Import(import, Some(name)),
        _ => Origin::Member(name),
    }
}

impl Declarations {
    fn of(module: &Module) -> Self {
        let mut own = Self::default();
        for (index, function) in module.functions.iter().enumerate() {
            for (at, instruction) in function.instructions.iter().enumerate() {
                let (id, at) = (FunctionId::new(index), InstructionId::new(at));
                match instruction.op {
                    Op::Write(variable, value) if value != Operand::NULL => {
                        let declared = module.variable(variable);
                        match own.origin(function, value, 0) {
                            Some(alias @ (Origin::Function(_) | Origin::Import(..))) => {
                                own.aliases.insert(variable, alias);
                            }
                            _ if declared.shared || declared.owner == FunctionId::TOP_LEVEL => {
                                own.writes.entry(variable).or_default().push((id, at));
                            }
                            _ => {}
                        }
                    }
                    Op::SetField {
                        key: Operand::Constant(Constant::Text(name)), value, ..
                    } => match own.origin(function, value, 0) {
                        Some(Origin::Function(stored)) => _ = own.stored.insert(stored),
                        _ => own.fields.push((name, id, at)),
                    },
                    Op::Map(_) => instruction.op.each_operand(|value| {
                        if let Some(Origin::Function(stored)) = own.origin(function, value, 0) {
                            own.stored.insert(stored);
                        }
                    }),
                    _ => {}
                }
            }
        }
        own
    }

    fn origin(&self, function: &Function, operand: Operand, depth: usize) -> Option<Origin> {
        let Operand::Result(id) = operand else { return None };
        let inner =
            |operand| (depth < MAX_DEPTH).then(|| self.origin(function, operand, depth + 1))?;
        match function.instructions.get(id.index())?.op {
            Op::Read(variable) => {
                Some(self.aliases.get(&variable).copied().unwrap_or(Origin::Variable(variable)))
            }
            Op::Function(id) => Some(Origin::Function(id)),
            Op::Import { import, .. } => Some(Origin::Import(import, None)),
            Op::Free(name) => Some(Origin::Free(name)),
            Op::Field { object, key: Operand::Constant(Constant::Text(name)) } => {
                Some(member(inner(object), name))
            }
            Op::Typed { value, .. } | Op::Decorate { target: value, .. } | Op::Reference(value) => {
                inner(value)
            }
            _ => None,
        }
    }
}
