//! The program as expressions, and tables of what each module assigns, decorates and inherits.

use std::cell::{Cell as Counter, OnceCell, RefCell};

use rustc_hash::FxHashMap;
use sluice_ir::{
    Argument, Callee, Function, FunctionId, FunctionKind, InstructionId, Module, ModuleId, Name,
    Op, Operand, Span, VariableId,
};
use smallvec::SmallVec;

use super::model::Vocabulary;
use super::resolve::Things;
use crate::Site;
use crate::link::{Func, Link};

/// Classes visited up a hierarchy.
const MAX_LINEAGE: usize = 16;
/// Variables followed back to what was assigned to them.
const MAX_ALIASES: usize = 8;

/// An instruction of any function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct At {
    pub func: Func,
    pub id: InstructionId,
}

/// An operand of any function.
#[derive(Clone, Copy, Debug)]
pub struct Expr {
    pub func: Func,
    pub operand: Operand,
}

impl At {
    pub fn expr(self) -> Expr {
        self.beside(Operand::Result(self.id))
    }

    pub fn beside(self, operand: Operand) -> Expr {
        Expr { func: self.func, operand }
    }
}

impl Expr {
    pub fn at(self) -> Option<At> {
        let Operand::Result(id) = self.operand else { return None };
        Some(At { func: self.func, id })
    }

    pub fn beside(self, operand: Operand) -> Self {
        Self { operand, ..self }
    }
}

#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub at: At,
    pub callee: Callee,
    pub name: Name,
    /// What the call is a method of, however the language writes that.
    pub receiver: Option<Expr>,
    pub arguments: &'a [Argument],
}

impl<'a> Call<'a> {
    pub fn values(&self) -> impl Iterator<Item = Expr> + use<'a> {
        let at = self.at;
        self.arguments.iter().map(move |argument| at.beside(argument.operand()))
    }
}

#[derive(Default)]
pub struct Tables {
    writes: FxHashMap<VariableId, SmallVec<[Expr; 1]>>,
    /// By field, each object that it is set on, and the value.
    pub fields: FxHashMap<Name, Vec<(Expr, Expr)>>,
    /// Innermost first.
    decorators: FxHashMap<Func, Vec<Expr>>,
    bases: FxHashMap<Func, Vec<Expr>>,
}

pub struct Code<'a> {
    pub link: &'a Link<'a>,
    pub words: &'a Vocabulary,
    tables: Vec<OnceCell<Tables>>,
    pub resolved: RefCell<FxHashMap<At, Things>>,
    /// How many resolutions are under way inside one another.
    pub depth: Counter<u32>,
}

impl<'a> Code<'a> {
    pub fn new(link: &'a Link<'a>, words: &'a Vocabulary) -> Self {
        let tables = link.untracked_program().modules.iter().map(|_| OnceCell::new()).collect();
        Self { link, words, tables, resolved: RefCell::default(), depth: Counter::new(0) }
    }

    pub fn function(&self, func: Func) -> &'a Function {
        self.link.function(func)
    }

    pub fn module_id(&self, func: Func) -> ModuleId {
        self.link.locate(func).0
    }

    pub fn module(&self, func: Func) -> &'a Module {
        self.link.module(self.module_id(func))
    }

    pub fn is_class(&self, func: Func) -> bool {
        self.function(func).kind == FunctionKind::Class
    }

    pub fn op(&self, expr: Expr) -> Option<&'a Op> {
        Some(&self.function(expr.func).instructions.get(expr.at()?.id.index())?.op)
    }

    pub fn span(&self, at: At) -> Span {
        self.function(at.func).instructions[at.id.index()].span
    }

    pub fn site(&self, at: At) -> Site {
        self.link.site(at.func, self.span(at))
    }

    /// The first line or so of a function or class, which stays the same when its body is edited.
    pub fn header(&self, func: Func) -> Site {
        let function = self.function(func);
        let start = Span::new(function.span.start, function.span.start + 1);
        let statements = &self.module(func).statements;
        let later = &statements[statements.partition_point(|it| it.start < function.span.start)..];
        let inside = later.iter().copied().take(2).find(|&it| function.span.contains(it));
        let first = function.parameters.first().map(|parameter| parameter.span);
        self.link.site(func, first.or(inside).unwrap_or(start))
    }

    /// The name of the variable, field or called function that an expression is.
    pub fn name(&self, expr: Expr) -> Name {
        match self.op(expr) {
            Some(&Op::Function(id)) => self.module(expr.func).function(id).name,
            Some(&(Op::Call(Callee::New(inner), _) | Op::Reference(inner))) => {
                self.module(expr.func).name_of(self.function(expr.func), inner)
            }
            _ => self.module(expr.func).name_of(self.function(expr.func), expr.operand),
        }
    }

    pub fn call(&self, expr: Expr) -> Option<Call<'a>> {
        let Op::Call(callee, arguments) = self.op(expr)? else { return None };
        let receiver = match *callee {
            Callee::Method { receiver, .. } => Some(receiver),
            Callee::Value(function) => match self.op(expr.beside(function)) {
                Some(&Op::Field { object, .. }) => Some(object),
                _ => None,
            },
            _ => None,
        };
        let receiver = receiver.map(|receiver| expr.beside(receiver));
        Some(Call { at: expr.at()?, callee: *callee, name: self.name(expr), receiver, arguments })
    }

    pub fn instructions(&self, func: Func) -> impl Iterator<Item = (At, &'a Op)> + use<'a> {
        let instructions = self.function(func).instructions.iter().enumerate();
        instructions.map(move |(index, it)| (At { func, id: InstructionId::new(index) }, &it.op))
    }

    pub fn methods(&self, class: Func) -> impl Iterator<Item = Func> + use<'a> {
        let link = self.link;
        let kinds = [FunctionKind::Constructor, FunctionKind::Method, FunctionKind::StaticMethod];
        kinds.into_iter().flat_map(move |kind| link.methods_of_kind(class, kind))
    }

    /// The name of each of a class's static fields, with each value that it is given.
    pub fn statics(&self, class: Func) -> impl Iterator<Item = (Name, Expr)> {
        self.function(class).statics.iter().flat_map(move |&variable| {
            let name = self.module(class).variable(variable).name;
            self.writes(self.module_id(class), variable).iter().map(move |&value| (name, value))
        })
    }

    pub fn writes(&self, module: ModuleId, variable: VariableId) -> &[Expr] {
        self.tables(module).writes.get(&variable).map_or(&[], |writes| writes)
    }

    pub fn decorators(&self, func: Func) -> &[Expr] {
        self.tables(self.module_id(func)).decorators.get(&func).map_or(&[], |all| all)
    }

    pub fn bases(&self, class: Func) -> &[Expr] {
        self.tables(self.module_id(class)).bases.get(&class).map_or(&[], |all| all)
    }

    /// `class` and the project's classes that it inherits from, nearest first.
    pub fn lineage(&self, class: Func) -> SmallVec<[Func; 4]> {
        let (mut classes, mut next) = (SmallVec::from_slice(&[class]), 0);
        while let Some(&class) = classes.get(next).filter(|_| next < MAX_LINEAGE) {
            next += 1;
            for base in self.bases(class).iter().flat_map(|&base| self.functions(base)) {
                if !classes.contains(&base) {
                    classes.push(base);
                }
            }
        }
        classes
    }

    /// The expression without the conversions that leave its value as it is.
    pub fn bare(&self, mut expr: Expr) -> Expr {
        while let Some(
            &(Op::Typed { value, .. }
            | Op::Annotated { value, .. }
            | Op::Outcome { value, .. }
            | Op::Decorate { target: value, .. }
            | Op::Wrap(value)
            | Op::Unwrap(value)
            | Op::Reference(value)
            | Op::Dereference(value)),
        ) = self.op(expr)
        {
            expr = expr.beside(value);
        }
        expr
    }

    pub fn tables(&self, module: ModuleId) -> &Tables {
        self.tables[module.index()].get_or_init(|| self.tabulate(module))
    }

    fn tabulate(&self, module: ModuleId) -> Tables {
        let mut tables = Tables::default();
        let count = self.link.module(module).functions.len();
        let funcs = (0..count).map(|index| self.link.func(module, FunctionId::new(index)));
        let mut applied = Vec::new();
        for (at, op) in funcs.flat_map(|func| self.instructions(func)) {
            match *op {
                Op::Write(variable, value) if value != Operand::NULL => {
                    tables.writes.entry(variable).or_default().push(at.beside(value));
                }
                Op::SetField { object, key, value } if let Some(name) = key.as_text() => {
                    let set = (at.beside(object), at.beside(value));
                    tables.fields.entry(name).or_default().push(set);
                }
                Op::Decorate { decorator, target } => {
                    applied.push((true, at.beside(target), at.beside(decorator)));
                }
                Op::Inherit { class, base } => {
                    applied.push((false, at.beside(class), at.beside(base)));
                }
                _ => {}
            }
        }
        for (decorates, target, value) in applied {
            let Some(target) = self.defined(target, &tables) else { continue };
            let table = if decorates { &mut tables.decorators } else { &mut tables.bases };
            table.entry(target).or_default().push(value);
        }
        tables
    }

    /// The function or class of this module that an expression names.
    fn defined(&self, mut expr: Expr, tables: &Tables) -> Option<Func> {
        for _ in 0..MAX_ALIASES {
            match *self.op(self.bare(expr))? {
                Op::Function(id) => return Some(self.link.sibling(expr.func, id)),
                Op::Read(variable) => expr = *tables.writes.get(&variable)?.first()?,
                _ => return None,
            }
        }
        None
    }
}
