//! Routers: which lies inside which, and the middleware that each puts before its routes.

use std::cell::{OnceCell, RefCell};

use rustc_hash::FxHashMap;
use sluice_ir::{Callee, Name, Op, Use};

use super::chain::{Chain, Piece};
use super::code::{At, Call, Code, Expr};
use super::model::Role;
use super::resolve::{HOLE, Thing};
use super::spelling::plain;
use crate::link::Func;

/// Routers, variables and callers followed outwards from a route.
const MAX_DEPTH: u32 = 24;
/// Functions that are tried as another's caller, and routers that one is mounted in.
const MAX_CALLERS: usize = 64;
const MAX_MOUNTS: usize = 4;
/// Middleware kept for one router.
const MAX_USES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Router {
    Made(At),
    /// One whose making is out of sight, by the name that code gives it.
    Named(Name),
}

/// Middleware, or a router's place in another.
struct Added {
    router: Router,
    at: At,
    path: String,
    /// It covers only the routes that are added later.
    is_ordered: bool,
    pieces: Vec<Piece>,
}

/// What the routers around a route add to it.
#[derive(Default)]
pub struct Setting {
    pub path: String,
    pub pieces: Vec<Piece>,
}

pub struct Routers<'a> {
    code: &'a Code<'a>,
    uses: FxHashMap<Router, Vec<Added>>,
    mounts: FxHashMap<At, Vec<Added>>,
    /// The call that each function is given to as a group's body.
    groups: FxHashMap<Func, At>,
    /// The functions that have a call of a router's.
    hosts: Vec<Func>,
    /// The functions that call each name.
    callers: OnceCell<FxHashMap<Name, Vec<Func>>>,
    first_calls: RefCell<FxHashMap<Func, Option<At>>>,
}

pub fn join(prefix: &str, path: &str) -> String {
    let segments = prefix.split('/').chain(path.split('/')).filter(|it| !it.is_empty());
    segments.flat_map(|segment| ["/", segment]).collect()
}

/// Whether a path lies at or below a pattern, in which a parameter or wildcard fits any segment.
pub fn covers(pattern: &str, path: &str) -> bool {
    let mut segments = path.split('/').filter(|it| !it.is_empty());
    let mut wanted =
        pattern.split('/').filter(|it| !it.is_empty()).take_while(|it| !it.starts_with(['*', '(']));
    wanted.all(|wanted| {
        segments.next().is_some_and(|segment| {
            wanted.starts_with([':', '{', '<'])
                || wanted.split_once('*').map_or(segment == wanted, |it| segment.starts_with(it.0))
        })
    })
}

impl<'a> Routers<'a> {
    pub fn new(code: &'a Code<'a>, calls: &[Call<'a>], decorated: &[(Func, Expr)]) -> Self {
        let mut hosts: Vec<Func> = calls.iter().map(|call| call.at.func).collect();
        hosts.dedup();
        let (uses, mounts, groups, callers, first_calls) = Default::default();
        let mut routers = Self { code, uses, mounts, groups, hosts, callers, first_calls };
        for call in calls.iter().filter(|call| code.words.does(call.name, Role::Group)) {
            let bodies = call.values().flat_map(|value| code.functions(value));
            for body in bodies
                .filter(|&body| routers.hosts.binary_search(&body).is_ok())
                .collect::<Vec<_>>()
            {
                routers.groups.entry(body).or_insert(call.at);
            }
        }
        for call in calls {
            let is_ordered = code.words.does(call.name, Role::UseFromHere);
            if is_ordered || code.words.does(call.name, Role::Use) {
                routers.add(
                    routers.of_call(call),
                    call.at,
                    code.chain_of_arguments(call),
                    is_ordered,
                );
            }
        }
        for &(func, decorator) in
            decorated.iter().filter(|it| code.words.does(code.name(it.1), Role::Use))
        {
            let (Some(at), Some(receiver)) = (decorator.at(), code.holder(decorator)) else {
                continue;
            };
            let name = code.function(func).name;
            let own = Piece {
                name,
                spelling: String::new(),
                funcs: [func].into_iter().collect(),
                is_called: false,
            };
            let mut chain = code.chain(code.decorators(func).iter().copied());
            chain.pieces.push(own);
            routers.add(routers.of(receiver, 0), at, chain, false);
        }
        routers
    }

    fn add(&mut self, router: Router, at: At, chain: Chain, is_ordered: bool) {
        let path = chain
            .texts
            .iter()
            .find(|text| text.starts_with('/'))
            .map_or(String::new(), |it| join("", it));
        let is_router =
            |&at: &At| self.code.call(at.expr()).is_some_and(|call| self.is_group(&call));
        let mut mounted: Vec<At> = chain.calls.iter().copied().filter(is_router).collect();
        // `router.routes()` stands for the router.
        let receivers = chain.calls.iter().filter_map(|at| self.code.call(at.expr())?.receiver);
        mounted.extend(receivers.filter_map(|it| match self.of(it, 0) {
            Router::Made(at) if Router::Made(at) != router => Some(at).filter(is_router),
            _ => None,
        }));
        let hosts = &self.hosts;
        let mut pieces = chain.pieces;
        pieces.retain(|piece| {
            mounted.is_empty() || piece.funcs.iter().all(|it| hosts.binary_search(it).is_err())
        });
        let added = |pieces| Added { router, at, path: path.clone(), is_ordered, pieces };
        for &inner in &mounted {
            self.mounts.entry(inner).or_default().push(added(pieces.clone()));
        }
        // Middleware beside a mounted router also covers what is added under that path later.
        let uses = self.uses.entry(router).or_default();
        if (mounted.is_empty() || is_ordered) && uses.len() < MAX_USES {
            uses.push(added(pieces));
        }
    }

    /// Takes note of a route whose handler is another router.
    pub fn mount(&mut self, call: &Call<'a>, chain: Chain) {
        self.add(self.of_call(call), call.at, chain, false);
    }

    pub fn is_group(&self, call: &Call<'_>) -> bool {
        self.code.words.does(call.name, Role::Group)
    }

    /// The router that a call adds to.
    pub fn of_call(&self, call: &Call<'a>) -> Router {
        self.around(call, 0)
    }

    fn around(&self, call: &Call<'a>, depth: u32) -> Router {
        let mut enclosing = self.code.link.enclosing(call.at.func);
        let group = enclosing.find_map(|func| Some((func, *self.groups.get(&func)?)));
        // A plain function may be given its router first.
        let given = || call.values().next().map(|first| self.of(first, depth + 1));
        let is_router = |it: &Router| matches!(*it, Router::Made(at) if self.code.call(at.expr()).is_some_and(|it| self.is_group(&it)));
        let own = call
            .receiver
            .map(|receiver| self.of(receiver, depth + 1))
            .or_else(|| given().filter(is_router));
        match (own, group) {
            // A group's body may go on using the outer router, which is then in the group.
            (Some(Router::Made(at)), Some((body, group)))
                if at.func != body
                    && self.code.function(body).parameters.is_empty()
                    && at.func != call.at.func =>
            {
                Router::Made(group)
            }
            (Some(Router::Named(_)) | None, Some((_, group))) => Router::Made(group),
            (own, _) => own.unwrap_or(Router::Named(Name::default())),
        }
    }

    pub fn of(&self, value: Expr, depth: u32) -> Router {
        let named = Router::Named(self.code.name(value));
        if depth > MAX_DEPTH {
            return named;
        }
        let things = self.code.things(value);
        let calls = things.iter().filter_map(|thing| match *thing {
            Thing::Made(at) => self.code.call(at.expr()),
            _ => None,
        });
        let calls: Vec<Call<'a>> = calls.collect();
        if let Some(group) = calls.iter().find(|call| self.is_group(call)) {
            return Router::Made(group.at);
        }
        match (calls.last(), things.first()) {
            // Any other call of a router's gives that router back.
            (Some(call), _) if self.code.words.is_verb(call.name) && call.receiver.is_some() => {
                self.around(call, depth + 1)
            }
            (Some(call), _) => Router::Made(call.at),
            (None, Some(&Thing::Parameter(func, index))) => match self.groups.get(&func) {
                Some(&group) => Router::Made(group),
                None => self.argument(func, index).map_or(named, |it| self.of(it, depth + 1)),
            },
            _ => named,
        }
    }

    /// What the first call of a function gives for a parameter. An import can give a function any
    /// name, so calls of a value are tried in each function that has routers.
    fn argument(&self, func: Func, index: usize) -> Option<Expr> {
        let code = self.code;
        let find = || {
            let name = code.function(func).name;
            let named = self.callers.get_or_init(|| self.index_callers()).get(&name);
            let callers = named.into_iter().flatten().chain(&self.hosts).take(MAX_CALLERS);
            let calls = callers
                .flat_map(|&it| code.instructions(it))
                .filter_map(|it| code.call(it.0.expr()));
            let mut calls =
                calls.filter(|it| it.name == name || matches!(it.callee, Callee::Value(_)));
            calls
                .find(|call| !call.arguments.is_empty() && code.targets(call).contains(&func))
                .map(|call| call.at)
        };
        let known = self.first_calls.borrow().get(&func).copied();
        let first = known.unwrap_or_else(find);
        self.first_calls.borrow_mut().insert(func, first);
        code.call(first?.expr())?.values().nth(index)
    }

    fn index_callers(&self) -> FxHashMap<Name, Vec<Func>> {
        let mut callers = FxHashMap::<Name, Vec<Func>>::default();
        let link = self.code.link;
        for func in (0..link.function_count()).map(Func::new).filter(|&it| !link.is_test(it)) {
            for used in link.uses(func) {
                let Use::Calls(name) = used else { continue };
                let known = callers.entry(name).or_default();
                if known.last() != Some(&func) && !name.is_empty() {
                    known.push(func);
                }
            }
        }
        callers
    }

    /// What stands before a route with that path, which is added to the router at `at`.
    pub fn setting(&self, router: Router, at: At, path: &str) -> Setting {
        let mut setting = Setting::default();
        self.climb(router, at, join("", path), &mut Vec::new(), &mut setting);
        setting
    }

    fn climb(
        &self,
        router: Router,
        at: At,
        path: String,
        seen: &mut Vec<Router>,
        setting: &mut Setting,
    ) {
        if seen.contains(&router) || seen.len() > MAX_DEPTH as usize {
            return;
        }
        seen.push(router);
        for added in self.uses.get(&router).into_iter().flatten() {
            let is_late = added.is_ordered && added.at.func == at.func && added.at.id > at.id;
            if !is_late && covers(&added.path, &path) {
                setting.pieces.extend(added.pieces.iter().cloned());
            }
        }
        if path.len() > setting.path.len() {
            setting.path.clone_from(&path);
        }
        let Router::Made(made) = router else { return };
        let Some(call) = self.code.call(made.expr()) else { return };
        let own = if self.is_group(&call) {
            self.code.chain_of_arguments(&call)
        } else {
            Chain::default()
        };
        let verb = self.code.words.verb(call.name, Role::Group);
        let is_prefix = |piece: &Piece, text: &str| {
            piece.spelling.contains("prefix='")
                || (piece.spelling.starts_with('\'') && verb.is_some_and(|verb| verb.accepts(text)))
        };
        let texts = own.pieces.iter().filter(|it| it.spelling.contains('\'')).zip(&own.texts);
        let prefix = texts.filter(|(piece, text)| is_prefix(piece, text)).map(|it| *it.1).next();
        let path = join(prefix.map_or("", Name::as_str).trim_start_matches(HOLE), &path);
        if path.len() > setting.path.len() {
            setting.path.clone_from(&path);
        }
        let is_body = |piece: &Piece| piece.funcs.iter().any(|it| self.groups.contains_key(it));
        setting.pieces.extend(
            own.pieces.into_iter().filter(|piece| !is_body(piece)).map(|it| it.given_to(call.name)),
        );
        if self.is_group(&call) {
            self.climb(self.around(&call, 0), made, path.clone(), seen, setting);
        }
        for mount in self.mounts.get(&made).into_iter().flatten().take(MAX_MOUNTS) {
            setting.pieces.extend(mount.pieces.iter().cloned());
            self.climb(mount.router, mount.at, join(&mount.path, &path), seen, setting);
        }
    }
}

impl Piece {
    /// A text says what it is through the call that it is given to, as in `middleware('auth')`.
    pub fn given_to(mut self, call: Name) -> Self {
        if self.spelling.starts_with('\'') {
            self.spelling = format!("{}={}", plain(&call), self.spelling);
        }
        self
    }
}

impl Code<'_> {
    /// What a decorator is a member of, whether or not it is called.
    pub fn holder(&self, decorator: Expr) -> Option<Expr> {
        match self.op(decorator)? {
            &Op::Field { object, .. } => Some(decorator.beside(object)),
            _ => self.call(decorator)?.receiver,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn a_prefix_covers_whole_segments(prefix in "(/[a-c]{1,3}){1,3}", rest in "[a-c/]{0,8}") {
            prop_assert!(covers(&prefix, &join(&prefix, &rest)));
            let (wild, longer) = (format!("{prefix}/**"), format!("{prefix}x"));
            prop_assert!(covers(&wild, &join(&prefix, &rest)));
            prop_assert!(!covers(&prefix, &join(&longer, &rest)));
        }
    }
}
