//! Who calls whom, and where.
//!
//! The engine knows a function's callees but not the instructions that call them, which are found
//! here by name. Names alone also give what the engine has no use for: calls in tests and dead
//! branches, calls with too many targets, and functions that are handed to a framework.

use rayon::prelude::*;
use sluice_ir::{
    Callee, Definition, FunctionKind, InstructionId, Module, Name, Op, Operand, Program,
};
use sluice_scan::Linked;

use super::names::{Origin, called_as, folded, nearest};
use super::{Func, Functions, Names};

/// A name that more functions have says nothing.
const MAX_NAMESAKES: usize = 12;
/// How sure a link is that a declaration or an import gives, and one that only a name does.
const DECLARED: f32 = 0.9;
const GUESSED: f32 = 0.6;

#[derive(Clone, Copy)]
pub struct Link {
    pub from: Func,
    pub to: Func,
    /// Missing if the engine followed a value that has another name there.
    pub at: Option<InstructionId>,
    /// Otherwise the function is passed on or stored, as a handler or a callback is.
    pub is_call: bool,
    /// 1 if the engine resolved it, and less the more it is a guess.
    pub certainty: f32,
}

pub struct Links {
    /// Sorted by `from`.
    outgoing: Vec<Link>,
    /// Sorted by `to`.
    incoming: Vec<Link>,
}

impl Links {
    pub fn new(programs: &[Linked<'_>], names: &[Names], functions: &Functions) -> Self {
        let of = |index: usize| {
            let (func, home) = (Func::new(index), functions.home(Func::new(index)));
            let linked = &programs[home.program];
            let search = Search {
                program: linked.program,
                calls: linked.calls,
                names: &names[home.program],
                at: (home.module, home.function),
            };
            search.found().into_iter().map(move |Found { to, at, is_call, certainty }| Link {
                from: func,
                to: functions.at(home.program, to),
                at,
                is_call,
                certainty,
            })
        };
        let outgoing: Vec<Link> =
            (0..functions.all().len()).into_par_iter().flat_map_iter(of).collect();
        let mut incoming = outgoing.clone();
        incoming.par_sort_by_key(|link| link.to);
        Self { outgoing, incoming }
    }

    pub fn callees(&self, func: Func) -> &[Link] {
        equal_range(&self.outgoing, |link| link.from, func)
    }

    /// Those of one caller are together.
    pub fn callers(&self, func: Func) -> &[Link] {
        equal_range(&self.incoming, |link| link.to, func)
    }
}

fn equal_range<T, K: Ord>(sorted: &[T], key: impl Fn(&T) -> K, wanted: K) -> &[T] {
    let later = &sorted[sorted.partition_point(|it| key(it) < wanted)..];
    &later[..later.partition_point(|it| key(it) == wanted)]
}

struct Found {
    to: Definition,
    at: Option<InstructionId>,
    is_call: bool,
    certainty: f32,
}

/// For the links of one function.
struct Search<'a> {
    program: &'a Program,
    calls: &'a [(Definition, Definition)],
    names: &'a Names,
    at: Definition,
}

impl<'a> Search<'a> {
    fn found(&self) -> Vec<Found> {
        let mut resolved: Vec<(Name, Definition)> =
            self.resolved(self.at).map(|callee| (self.called_as(callee), callee)).collect();
        resolved.sort_unstable();
        let mut found = Vec::new();
        let instructions = &self.module().function(self.at.1).instructions;
        for (index, instruction) in instructions.iter().enumerate() {
            let mut add = |origin: Option<Origin>, is_call: bool| {
                let at = Some(InstructionId::new(index));
                let targets = origin.map(|it| self.targets(it, is_call, &resolved));
                let targets = targets.into_iter().flatten();
                found.extend(targets.map(|(to, certainty)| Found { to, at, is_call, certainty }));
            };
            let origin = |operand: Operand| self.names.origin(self.program, self.at, operand);
            match instruction.op {
                Op::Call(callee, ref arguments) => {
                    add(self.names.called(self.program, self.at, callee), true);
                    arguments.iter().for_each(|argument| add(origin(argument.operand()), false));
                    if let Callee::Method { receiver, .. } = callee {
                        // As in `handler.bind(this)`.
                        add(origin(receiver).filter(|&it| self.is_plain_function(it)), false);
                    }
                }
                Op::Decorate { decorator, target } => {
                    add(origin(decorator), true);
                    add(origin(target), false);
                }
                Op::List(_) | Op::Map(_) => {
                    instruction.op.each_operand(|it| add(origin(it), false))
                }
                _ => {}
            }
        }
        self.add_unnamed(&resolved, &mut found);
        found
    }

    /// The resolved calls that no instruction names. What a callee calls is not among them, though
    /// the engine lists it where it has run that callee again for this caller.
    fn add_unnamed(&self, resolved: &[(Name, Definition)], found: &mut Vec<Found>) {
        let mut named: Vec<Definition> = found.iter().map(|it| it.to).collect();
        named.sort_unstable();
        let unnamed = resolved.iter().map(|it| it.1).filter(|it| named.binary_search(it).is_err());
        let mut indirect = Vec::new();
        for (index, to) in unnamed.enumerate() {
            if index == 0 {
                indirect.extend(resolved.iter().flat_map(|it| self.resolved(it.1)));
                indirect.sort_unstable();
            }
            if indirect.binary_search(&to).is_err() && to != self.at {
                found.push(Found { to, at: None, is_call: true, certainty: 1.0 });
            }
        }
    }

    fn targets(
        &self,
        origin: Origin,
        is_call: bool,
        resolved: &[(Name, Definition)],
    ) -> Vec<(Definition, f32)> {
        let from = self.at.0;
        let graded = |to: Definition, certainty: f32| {
            let is_resolved = resolved.binary_search(&(self.called_as(to), to)).is_ok();
            (to, if is_resolved { 1.0 } else { certainty })
        };
        let name = match origin {
            Origin::Function(id) if self.module().function(id).kind != FunctionKind::Class => {
                return vec![graded((from, id), DECLARED)];
            }
            Origin::Function(class) => self.module().function(class).name,
            Origin::Import(import, None) => {
                let main = self.names.whole(self.program, from, import);
                match main.map(|it| (it, self.function_of(it))) {
                    Some((_, class)) if class.kind == FunctionKind::Class => class.name,
                    Some((main, _)) => return vec![graded(main, DECLARED)],
                    None => return Vec::new(),
                }
            }
            Origin::Variable(variable) => self.module().variable(variable).name,
            Origin::Import(_, Some(name)) | Origin::Free(name) | Origin::Member(name) => name,
        };
        if name.is_empty() {
            return Vec::new();
        }
        let name = folded(self.module(), name);
        let known = equal_range(resolved, |it| it.0, name);
        if is_call && !known.is_empty() {
            return known.iter().map(|it| (it.1, 1.0)).collect();
        }
        if matches!(origin, Origin::Variable(_)) {
            return Vec::new();
        }
        let (near, is_sure) = nearest(self.program, from, origin, self.names.functions(name));
        let is_member = matches!(origin, Origin::Member(_));
        let most = if is_call || is_sure { MAX_NAMESAKES } else { 2 };
        if near.len() > most {
            return Vec::new();
        }
        let certainty = if is_sure && !is_member { DECLARED } else { GUESSED };
        let is_test = |module: sluice_ir::ModuleId| self.program.is_test[module.index()];
        let fits = |&to: &Definition| {
            let kind = self.function_of(to).kind;
            let is_spelled_so = match origin {
                Origin::Member(_) => kind != FunctionKind::Plain || self.names.is_stored(to),
                Origin::Free(_) if !self.module().semantics.implicit_members => {
                    kind != FunctionKind::Method
                }
                _ => true,
            };
            is_spelled_so && (is_test(from) || !is_test(to.0))
        };
        let targets = near.iter().copied().filter(fits);
        targets.map(|to| graded(to, certainty / (near.len() as f32).sqrt())).collect()
    }

    fn is_plain_function(&self, origin: Origin) -> bool {
        matches!(origin, Origin::Function(id) if self.module().function(id).kind != FunctionKind::Class)
    }

    fn resolved(&self, caller: Definition) -> impl Iterator<Item = Definition> + use<'a> {
        equal_range(self.calls, |call| call.0, caller).iter().map(|call| call.1)
    }

    fn module(&self) -> &'a Module {
        &self.program.modules[self.at.0.index()]
    }

    fn function_of(&self, (module, function): Definition) -> &'a sluice_ir::Function {
        self.program.modules[module.index()].function(function)
    }

    fn called_as(&self, definition: Definition) -> Name {
        called_as(&self.program.modules[definition.0.index()], self.function_of(definition))
    }
}
