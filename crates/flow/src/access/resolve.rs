//! What an expression may be, found on demand from its definitions and regardless of order.

use sluice_ir::{
    Callee, Constant, Entry, Exit, FunctionKind, ImportId, ModuleId, Name, NamespaceId, Op,
    Operand, VariableId,
};
use smallvec::SmallVec;

use super::code::{At, Call, Code, Expr};
use crate::link::{Func, Member};

const MAX_THINGS: usize = 6;
const MAX_DEPTH: u32 = 48;
/// Assignments looked at for one variable or field, and parts for one text.
const MAX_WRITES: usize = 16;
/// A method without a body stands for the project's methods of its name, if there are this few.
const MAX_IMPLEMENTATIONS: usize = 4;
/// Stands in a text for a part that is not constant.
pub const HOLE: &str = "{}";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Thing {
    /// Or a class.
    Function(Func),
    Instance(Func),
    Namespace(NamespaceId),
    Text(Name),
    /// The result of a call, or a list or map that is written out.
    Made(At),
    Parameter(Func, usize),
    /// Something from outside the project, as that instruction names it.
    Foreign(At),
}

pub type Things = SmallVec<[Thing; 2]>;
pub type Funcs = SmallVec<[Func; 2]>;

fn add(all: &mut Things, more: impl IntoIterator<Item = Thing>) {
    for thing in more {
        if all.len() < MAX_THINGS && !all.contains(&thing) {
            all.push(thing);
        }
    }
}

fn functions_among(things: Things) -> Funcs {
    let function = |thing| if let Thing::Function(func) = thing { Some(func) } else { None };
    things.into_iter().filter_map(function).collect()
}

impl Code<'_> {
    pub fn things(&self, expr: Expr) -> Things {
        let Some(at) = expr.at() else {
            return expr.operand.as_text().map(Thing::Text).into_iter().collect();
        };
        if let Some(known) = self.resolved.borrow().get(&at) {
            return known.clone();
        }
        if self.depth.get() >= MAX_DEPTH {
            return Things::new();
        }
        // A definition that leads back to itself adds nothing.
        self.resolved.borrow_mut().insert(at, Things::new());
        self.depth.set(self.depth.get() + 1);
        let things = self.resolve(at);
        self.depth.set(self.depth.get() - 1);
        self.resolved.borrow_mut().insert(at, things.clone());
        things
    }

    pub fn functions(&self, expr: Expr) -> Funcs {
        functions_among(self.things(expr))
    }

    pub fn text(&self, expr: Expr) -> Option<Name> {
        self.things(expr).into_iter().find_map(|thing| match thing {
            Thing::Text(text) => Some(text),
            _ => None,
        })
    }

    /// The project's functions and classes that a call may run.
    pub fn targets(&self, call: &Call<'_>) -> Funcs {
        let at = call.at;
        let inherited = |name, skipped| {
            let class = self.link.enclosing(at.func).find_map(|func| self.link.class_of(func));
            class.map(|class| self.class_member(class, name, skipped)).unwrap_or_default()
        };
        let things = match call.callee {
            Callee::Value(callee) | Callee::New(callee) => self.callable(at.beside(callee)),
            Callee::Method { receiver, name } => self.member(at.beside(receiver), name),
            Callee::Implicit { name, .. } => {
                Some(inherited(name, 0)).filter(|it| !it.is_empty()).unwrap_or(self.free(at, name))
            }
            Callee::Super { name: Some(name), .. } => inherited(name, 1),
            Callee::Super { .. } | Callee::OwnConstructor { .. } => Things::new(),
        };
        let mut targets = functions_among(things);
        if targets.iter().all(|&func| self.function(func).is_abstract) && !targets.is_empty() {
            let named = self.link.methods_named(call.name);
            targets.extend(named.iter().copied().filter(|_| named.len() <= MAX_IMPLEMENTATIONS));
        }
        targets.retain(|func| !self.function(*func).is_abstract && !self.link.is_test(*func));
        targets
    }

    fn callable(&self, expr: Expr) -> Things {
        let mut things = self.things(expr);
        if things.iter().all(|thing| matches!(thing, Thing::Namespace(_))) {
            add(&mut things, self.member(expr, "default".into()));
        }
        things
    }

    fn all(&self, exprs: impl IntoIterator<Item = Expr>) -> Things {
        let mut things = Things::new();
        exprs.into_iter().take(MAX_WRITES).for_each(|expr| add(&mut things, self.things(expr)));
        things
    }

    fn resolve(&self, at: At) -> Things {
        let one = |thing| Things::from_slice(&[thing]);
        let instances = |class| self.functions(at.beside(class)).into_iter().map(Thing::Instance);
        let Some(op) = self.op(at.expr()) else { return Things::new() };
        let found = match *op {
            Op::Read(variable) => return self.variable(self.module_id(at.func), variable),
            Op::Function(id) => return one(Thing::Function(self.link.sibling(at.func, id))),
            Op::List(_) | Op::Map(_) | Op::Results(_) => return one(Thing::Made(at)),
            Op::Prototype(class) => return instances(class).collect(),
            Op::Either(one, other) => return self.all([at.beside(one), at.beside(other)]),
            Op::Typed { value, class } => {
                let mut things = self.things(at.beside(value));
                add(&mut things, instances(class));
                return things;
            }
            Op::Nth(results, name) => {
                let own = self.member(at.beside(results), name);
                return if own.is_empty() { self.things(at.beside(results)) } else { own };
            }
            Op::Concat(ref parts) => return self.joined(at, parts),
            Op::Binary(sluice_ir::BinaryOp::Add, left, right) => {
                return self.joined(at, &[left, right]);
            }
            Op::Call(..) => return self.result(at),
            Op::Free(name) => self.free(at, name),
            Op::Import { import, default } => self.import(self.module_id(at.func), import, default),
            Op::Field { object, key } => {
                let Some(name) = key.as_text() else { return Things::new() };
                let (object, is_foreign) =
                    (at.beside(object), |thing: &Thing| matches!(thing, Thing::Foreign(_)));
                let member = self.member(object, name);
                if !self.things(object).iter().any(is_foreign) {
                    return member;
                }
                member
            }
            _ => {
                let bare = self.bare(at.expr());
                return if bare.at() == Some(at) { Things::new() } else { self.things(bare) };
            }
        };
        if found.is_empty() { one(Thing::Foreign(at)) } else { found }
    }

    fn joined(&self, at: At, parts: &[Operand]) -> Things {
        let part = |&part| self.text(at.beside(part)).filter(|text| text.len() < 400);
        let texts: Vec<Option<Name>> = parts.iter().take(MAX_WRITES).map(part).collect();
        let text: String = texts.iter().map(|text| text.map_or(HOLE, Name::as_str)).collect();
        texts.iter().any(Option::is_some).then(|| Thing::Text(text.into())).into_iter().collect()
    }

    fn result(&self, at: At) -> Things {
        let mut things = Things::new();
        for target in self.call(at.expr()).iter().flat_map(|call| self.targets(call)) {
            let function = self.function(target);
            let is_new = matches!(self.op(at.expr()), Some(Op::Call(Callee::New(_), _)));
            if is_new || function.kind == FunctionKind::Class {
                add(&mut things, [Thing::Instance(target)]);
            }
            let results = function.blocks.iter().filter_map(|block| match block.exit {
                Exit::Return(operand @ Operand::Result(_), _) => {
                    Some(Expr { func: target, operand })
                }
                _ => None,
            });
            let is_own = |thing: &Thing| !matches!(thing, Thing::Parameter(..) | Thing::Text(_));
            add(&mut things, self.all(results).into_iter().filter(is_own));
        }
        things.truncate(MAX_THINGS - 1);
        things.insert(0, Thing::Made(at));
        things
    }

    fn variable(&self, module: ModuleId, variable: VariableId) -> Things {
        let owner = self.link.func(module, self.link.module(module).variable(variable).owner);
        let function = self.function(owner);
        let mut things = Things::new();
        if function.receiver == Some(variable) {
            let class = self.link.class_of(owner).unwrap_or(owner);
            let is_static = function.kind == FunctionKind::StaticMethod;
            things.push(if is_static { Thing::Function(class) } else { Thing::Instance(class) });
        }
        let index = function.parameters.iter().position(|it| it.variable == variable);
        things.extend(index.map(|index| Thing::Parameter(owner, index)));
        for &value in self.writes(module, variable).iter().take(MAX_WRITES) {
            // A parameter is given its type by assigning it to itself.
            let is_itself =
                matches!(self.op(self.bare(value)), Some(&Op::Read(it)) if it == variable);
            match self.declared_class(value).filter(|_| is_itself) {
                Some(class) => {
                    add(&mut things, self.functions(class).into_iter().map(Thing::Instance))
                }
                None if is_itself => {}
                None => add(&mut things, self.things(value)),
            }
        }
        things
    }

    /// The class that a value is declared as, under any annotations.
    pub fn declared_class(&self, mut value: Expr) -> Option<Expr> {
        loop {
            match *self.op(value)? {
                Op::Typed { class, .. } => return Some(value.beside(class)),
                Op::Annotated { value: inner, .. } | Op::Either(inner, _) => {
                    value = value.beside(inner);
                }
                _ => return None,
            }
        }
    }

    fn import(&self, module: ModuleId, import: ImportId, default: bool) -> Things {
        let Some(namespace) = self.link.import(module, import).0 else { return Things::new() };
        let exported = if default {
            self.exported(namespace, "default".into(), module, 0)
        } else {
            Things::new()
        };
        if exported.is_empty() { self.namespace(namespace) } else { exported }
    }

    fn namespace(&self, id: NamespaceId) -> Things {
        let namespace = &self.link.untracked_program().links.namespaces[id.index()];
        let whole = match namespace.modules[..] {
            [module] => self.link.module(module).export_value.map(|variable| (module, variable)),
            _ => None,
        };
        let mut things = Things::new();
        for &(module, variable) in namespace.values.iter().take(MAX_WRITES).chain(&whole) {
            add(&mut things, self.variable(module, variable));
        }
        add(&mut things, namespace.values.is_empty().then_some(Thing::Namespace(id)));
        things
    }

    fn exported(&self, id: NamespaceId, name: Name, from: ModuleId, depth: u32) -> Things {
        let namespace = &self.link.untracked_program().links.namespaces[id.index()];
        let mut things = Things::new();
        if let Some(cell) = self.link.export(id, name, from) {
            let module = self.link.module_of(cell);
            let first = self.link.cell(module, VariableId(0));
            things = self.variable(module, VariableId(cell.0 - first.0));
        }
        if let Some(&child) = namespace.children.get(&name).filter(|_| things.is_empty()) {
            return self.namespace(child);
        }
        if let ([module], true) = (&namespace.modules[..], things.is_empty() && depth < 3) {
            let imports = self.link.module(*module).reexports.iter();
            let others = imports.filter_map(|&import| self.link.import(*module, import).0);
            let mut found = others.map(|other| self.exported(other, name, from, depth + 1));
            return found.find(|things| !things.is_empty()).unwrap_or_default();
        }
        things
    }

    fn free(&self, at: At, name: Name) -> Things {
        let (id, module) = (self.module_id(at.func), self.module(at.func));
        let classes = self.link.enclosing(at.func).filter_map(|func| self.link.class_of(func));
        let classes = classes.filter(|_| module.semantics.implicit_members);
        let inherited = classes.map(|class| self.class_member(class, name, 0));
        let open = module.open_imports.iter().filter_map(|&import| self.link.import(id, import).0);
        let imported = open.map(|namespace| self.exported(namespace, name, id, 0));
        inherited.chain(imported).find(|things| !things.is_empty()).unwrap_or_default()
    }

    pub fn member(&self, object: Expr, name: Name) -> Things {
        let (mut found, owners) = (Things::new(), self.things(object));
        for &owner in &owners {
            let more = match owner {
                Thing::Namespace(id) => self.exported(id, name, self.module_id(object.func), 0),
                Thing::Function(class) | Thing::Instance(class) => {
                    self.class_member(class, name, 0)
                }
                Thing::Made(at) => self.made_member(at, name),
                _ => continue,
            };
            add(&mut found, more);
        }
        // A method of an object that was handed in is the project's only one of that name.
        if let (true, &[only]) = (found.is_empty(), self.link.methods_named(name))
            && owners.iter().all(|owner| matches!(owner, Thing::Parameter(..)))
            && name.len() > "execute".len()
        {
            found.push(Thing::Function(only));
        }
        found
    }

    fn made_member(&self, at: At, name: Name) -> Things {
        let mut things = self.assigned(at.func, name, |thing| thing == Thing::Made(at));
        if let Some(Op::Map(entries) | Op::Results(entries)) = self.op(at.expr()) {
            let value = |entry: &Entry| match *entry {
                Entry::Pair(Operand::Constant(Constant::Text(key)), value) if key == name => {
                    Some(at.beside(value))
                }
                _ => None,
            };
            add(&mut things, self.all(entries.iter().filter_map(value)));
        }
        things
    }

    /// What the module of `near` sets that field to, on an object that is `wanted`.
    fn assigned(&self, near: Func, name: Name, wanted: impl Fn(Thing) -> bool) -> Things {
        let sets = self.tables(self.module_id(near)).fields.get(&name).into_iter().flatten();
        let own = sets
            .take(4 * MAX_WRITES)
            .filter(|&&(object, _)| self.things(object).into_iter().any(&wanted));
        self.all(own.map(|&(_, value)| value))
    }

    /// A member of the nearest class that has it, after the first `skipped` of the lineage.
    fn class_member(&self, class: Func, name: Name, skipped: usize) -> Things {
        let mut things = Things::new();
        for class in self.lineage(class).into_iter().skip(skipped) {
            for &member in self.link.members(class, name) {
                add(
                    &mut things,
                    match member {
                        Member::Method(method) => Things::from_slice(&[Thing::Function(method)]),
                        Member::Static(_) => {
                            self.all(self.statics(class).filter(|it| it.0 == name).map(|it| it.1))
                        }
                    },
                );
            }
            let is_own = |thing| thing == Thing::Instance(class) || thing == Thing::Function(class);
            add(&mut things, self.assigned(class, name, is_own));
            if !things.is_empty() {
                break;
            }
        }
        things
    }
}
