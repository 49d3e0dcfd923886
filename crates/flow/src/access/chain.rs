//! The decorators, middleware and settings that stand before a handler, and which are checks.

use serde::{Deserialize, Serialize};
use sluice_ir::{Argument, Callee, Entry, Item, Name, Op};

use super::code::{At, Call, Code, Expr};
use super::conduct::{Deed, Study};
use super::model::{Meaning, Method, Role};
use super::origins::CALLER;
use super::resolve::{Funcs, Thing};
use super::spelling::plain;
use crate::link::Func;

const MAX_NESTING: u32 = 6;
const MAX_PIECES: usize = 64;

/// One decorator, middleware or handler.
#[derive(Clone)]
pub struct Piece {
    pub name: Name,
    pub spelling: String,
    /// The project's functions or classes that it is.
    pub funcs: Funcs,
    /// It is called to make middleware, or to wrap a handler.
    pub is_called: bool,
}

/// What some arguments hold, whatever lists, options and wrappers they are in.
#[derive(Clone, Default)]
pub struct Chain {
    pub pieces: Vec<Piece>,
    pub texts: Vec<Name>,
    /// The calls met, any of which may make a router.
    pub calls: Vec<At>,
}

impl Chain {
    pub fn method(&self) -> Option<Method> {
        let names = self.pieces.iter().map(|piece| &piece.name).chain(&self.texts);
        names.filter_map(|name| Method::parse(name.trim_start_matches("Method"))).max()
    }
}

impl Code<'_> {
    pub fn chain(&self, values: impl IntoIterator<Item = Expr>) -> Chain {
        let mut chain = Chain::default();
        values.into_iter().for_each(|value| self.gather(value, Name::default(), 0, &mut chain));
        chain
    }

    pub fn chain_of_arguments(&self, call: &Call<'_>) -> Chain {
        let mut chain = Chain::default();
        self.gather_arguments(call, 0, &mut chain);
        chain
    }

    fn gather_arguments(&self, call: &Call<'_>, depth: u32, chain: &mut Chain) {
        for (argument, value) in call.arguments.iter().zip(call.values()) {
            let key = if let Argument::Keyword(key, _) = *argument { key } else { Name::default() };
            self.gather(value, key, depth, chain);
        }
    }

    /// `key` is the option or field that the value is given as.
    pub fn gather(&self, value: Expr, key: Name, depth: u32, chain: &mut Chain) {
        if depth > MAX_NESTING || chain.pieces.len() >= MAX_PIECES {
            return;
        }
        let things = self.things(value);
        let piece = |name, spelling: String, funcs| {
            let spelling =
                if key.is_empty() { spelling } else { format!("{}={spelling}", plain(&key)) };
            Piece { name, spelling, funcs, is_called: false }
        };
        match things.first() {
            Some(&Thing::Text(text)) => {
                chain.texts.push(text);
                let name = text.split(':').next().unwrap_or_default();
                chain.pieces.push(piece(name.into(), format!("'{}", plain(name)), Funcs::new()));
            }
            Some(&Thing::Made(at)) => self.gather_made(at, value, key, depth + 1, chain),
            _ => {
                let mut funcs: Funcs = things.iter().filter_map(code_of).collect();
                if funcs.is_empty() && matches!(things.first(), Some(Thing::Namespace(_))) {
                    let default = self.member(value, "default".into());
                    funcs = default.iter().filter_map(code_of).collect();
                }
                let spelling = match (things.first(), value.operand) {
                    (Some(Thing::Foreign(at)), _) => self.spelling(at.expr()),
                    (_, sluice_ir::Operand::Constant(sluice_ir::Constant::Boolean(it))) => {
                        it.to_string()
                    }
                    _ => self.spelling(value),
                };
                chain.pieces.push(piece(self.name(self.bare(value)), spelling, funcs));
            }
        }
    }

    fn gather_made(&self, at: At, value: Expr, key: Name, depth: u32, chain: &mut Chain) {
        match self.op(at.expr()) {
            Some(Op::List(items)) => {
                if items.is_empty() {
                    let (spelling, funcs) = (format!("{}=", plain(&key)), Funcs::new());
                    chain.pieces.push(Piece { name: key, spelling, funcs, is_called: false });
                }
                for &(Item::One(item) | Item::Spread(item) | Item::Many(item)) in
                    items.iter().take(MAX_PIECES)
                {
                    self.gather(at.beside(item), key, depth, chain);
                }
            }
            Some(Op::Map(entries)) => {
                for &entry in entries.iter().take(MAX_PIECES) {
                    let (name, item) = match entry {
                        Entry::Pair(name, item) => (name.as_text(), item),
                        Entry::Spread(item) => (None, item),
                    };
                    self.gather(at.beside(item), name.unwrap_or(key), depth, chain);
                }
            }
            _ => {
                let Some(call) = self.call(at.expr()) else { return };
                let made = self.things(value).into_iter().filter_map(|thing| match thing {
                    Thing::Made(at) => Some(at),
                    _ => None,
                });
                chain.calls.extend(made);
                if !self.words.does(call.name, Role::Group)
                    && !self.words.does(call.name, Role::Use)
                {
                    self.gather_call(&call, self.name(value), depth, chain);
                }
            }
        }
    }

    fn gather_call(&self, call: &Call<'_>, alias: Name, depth: u32, chain: &mut Chain) {
        let funcs = self.targets(call);
        // `View.as_view()`, `handler.bind(this)` and `get(show).post(save)` stand for their receivers too.
        let is_wrapped = |&receiver: &Expr| {
            let things = self.things(receiver);
            matches!(call.callee, Callee::Method { .. })
                && funcs.is_empty()
                && things.iter().any(|thing| {
                    matches!(thing, Thing::Function(_))
                        || receiver.at().is_some_and(|at| *thing == Thing::Made(at))
                })
        };
        let wrapped = call.receiver.filter(is_wrapped);
        let called = match call.callee {
            Callee::Value(callee) if self.call(call.at.beside(callee)).is_some() => {
                Some(call.at.beside(callee))
            }
            _ => None,
        };
        // Configured middleware goes by the name that it is kept under, and a wrapper by its own.
        let wraps = call.values().any(|value| !self.functions(value).is_empty());
        let name = if wraps || alias.is_empty() { call.name } else { alias };
        let spelling = self.spelling(call.at.expr());
        chain.pieces.push(Piece { name, spelling, funcs, is_called: true });
        wrapped
            .or(called)
            .into_iter()
            .for_each(|it| self.gather(it, Name::default(), depth, chain));
        self.gather_arguments(call, depth, chain);
    }

    /// What a class puts before its actions: decorators, bases, settings and hooks, with its bases' own.
    pub fn class_chain(&self, class: Func) -> Chain {
        let (mut chain, mut seen) = (Chain::default(), Vec::new());
        for class in self.lineage(class) {
            let libraries =
                self.bases(class).iter().filter(|&&base| self.functions(base).is_empty());
            for &value in self.decorators(class).iter().chain(libraries) {
                self.gather(value, Name::default(), 0, &mut chain);
            }
            for (name, value) in self.statics(class) {
                if self.words.does(name, Role::Hook) && !seen.contains(&name) {
                    seen.push(name);
                    self.gather(value, name, 0, &mut chain);
                }
            }
            for method in self
                .methods(class)
                .filter(|&it| self.words.does(self.function(it).name, Role::Hook))
            {
                let (name, funcs) = (self.function(class).name, Funcs::from_slice(&[method]));
                chain.pieces.push(Piece {
                    name,
                    spelling: format!(":{}", plain(&name)),
                    funcs,
                    is_called: false,
                });
                self.decorators(method)
                    .iter()
                    .for_each(|&it| self.gather(it, Name::default(), 0, &mut chain));
                let calls = self.instructions(method).filter_map(|(at, _)| self.call(at.expr()));
                for call in calls.filter(|call| self.words.does(call.name, Role::Amend)) {
                    let given = self.chain_of_arguments(&call).pieces;
                    chain.pieces.extend(given.into_iter().map(|it| it.given_to(call.name)));
                }
            }
        }
        chain
    }

    /// A handler's own decorators, and the markers and classes of its parameters.
    pub fn own_chain(&self, handler: Func) -> Chain {
        let mut chain = self.chain(self.decorators(handler).iter().copied());
        for (at, op) in self.instructions(handler) {
            if let Op::Typed { value, class: mark } | Op::Annotated { value, annotation: mark } =
                *op
                && self.things(at.beside(value)).iter().any(|it| matches!(it, Thing::Parameter(..)))
            {
                let first = chain.pieces.len();
                self.gather(at.beside(mark), Name::default(), 0, &mut chain);
                chain.pieces[first..].iter_mut().take(1).for_each(|it| it.spelling.insert(0, ':'));
            }
        }
        chain
    }

    /// The functions that run for a piece: a class takes part through its hooks.
    pub fn bodies(&self, piece: &Piece) -> Funcs {
        let mut bodies = Funcs::new();
        for &func in &piece.funcs {
            if !self.is_class(func) {
                bodies.push(func);
                continue;
            }
            let methods = self.lineage(func).into_iter().flat_map(|class| self.methods(class));
            bodies
                .extend(methods.filter(|&it| self.words.does(self.function(it).name, Role::Hook)));
        }
        bodies
    }
}

fn code_of(thing: &Thing) -> Option<Func> {
    let (Thing::Function(func) | Thing::Instance(func)) = *thing else { return None };
    Some(func)
}

/// A check, by the name that a route gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// Empty for a branch in the handler itself.
    pub name: Name,
    pub is_about_privilege: bool,
    pub place: Place,
}

/// Where a check stands, from the least deliberate choice for one route to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Place {
    /// A branch that leaves the handler without saying that access is denied.
    Branch,
    /// On a router or a controller, for all its routes.
    Shared,
    /// In the handler's code.
    Inline,
    Declared,
}

impl Study<'_> {
    /// A piece is a check by a library's model or by what it does. Its name counts only where
    /// its code is out of sight, or can turn a request away for a reason that is not understood.
    pub fn check(&self, piece: &Piece) -> Option<Check> {
        let code = self.code;
        let says = |meaning| code.words.means(meaning, &piece.spelling);
        let name = plain(&piece.name);
        if says(Meaning::OtherCheck)
            || says(Meaning::Open)
            || code.words.means(Meaning::OtherCheck, &name)
        {
            return None;
        }
        let conducts: Vec<_> = code.bodies(piece).into_iter().map(|it| self.conduct(it)).collect();
        let does = |deed, calls| conducts.iter().any(|it| it.deeds.within(deed, calls));
        let bases =
            piece.funcs.iter().flat_map(|&it| code.lineage(it)).flat_map(|it| code.bases(it));
        let is_modelled = says(Meaning::Check)
            || bases
                .into_iter()
                .any(|&base| code.words.means(Meaning::Check, &code.spelling(base)));
        let decides = conducts.iter().any(|it| it.checks())
            || (piece.funcs.iter().any(|&it| code.is_class(it))
                && conducts.iter().any(|it| it.result.has_directly(CALLER)));
        let only_passes = does(Deed::Passes, 0)
            && ![Deed::Denies, Deed::Stops, Deed::Redirects, Deed::Replies]
                .into_iter()
                .any(|it| does(it, 2));
        let is_named = !piece.spelling.contains(['\'', ':'])
            && !only_passes
            && code.words.means(Meaning::CheckName, &name);
        let is_about_privilege = code.words.means(Meaning::Privilege, &name)
            || (is_modelled && says(Meaning::Privilege))
            || conducts.iter().any(|it| {
                it.result.has_directly(CALLER) && it.deeds.within(Deed::WeighsPrivilege, 0)
            })
            || conducts
                .iter()
                .flat_map(|it| &it.gates)
                .any(|it| it.is_check() && it.is_about_privilege);
        (is_modelled || decides || is_named).then_some(Check {
            name: piece.name,
            is_about_privilege,
            place: Place::Declared,
        })
    }
}
