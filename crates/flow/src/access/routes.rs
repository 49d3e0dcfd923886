//! The table of routes: each one's path, method, handler and what stands before it.

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::{Argument, FunctionKind, Name, Op, Span, Use};

use super::chain::{Chain, Piece};
use super::code::{At, Call, Code, Expr};
use super::model::{Meaning, Method, Role};
use super::resolve::{Funcs, HOLE, Thing};
use super::routers::{Router, Routers, Setting, covers, join};
use super::spelling::plain;
use super::survey::Survey;
use crate::Site;
use crate::link::Func;

pub struct Route {
    /// Where it is declared.
    pub site: Site,
    pub path: String,
    pub method: Method,
    /// A function, or a view class that inherits all its actions from a library.
    pub handler: Func,
    /// The class that it is an action of.
    pub class: Option<Func>,
    pub router: Router,
    pub pieces: Vec<Piece>,
    /// How many of the pieces, from the first, belong to its routers or its controller.
    pub shared: usize,
    /// The declaration says nothing of the method, so a check belongs on the handler.
    pub is_plain_entry: bool,
}

struct Finder<'a> {
    code: &'a Code<'a>,
    routers: Routers<'a>,
    /// The calls that amend each route.
    amendments: FxHashMap<At, Vec<Call<'a>>>,
    routes: Vec<Route>,
}

pub fn table<'a>(code: &'a Code<'a>, survey: &Survey) -> Vec<Route> {
    let is_decorator: FxHashSet<At> = survey.decorators.iter().filter_map(|it| it.0.at()).collect();
    let calls = survey.calls.iter().filter(|at| !is_decorator.contains(at));
    let mut calls: Vec<Call<'a>> = calls.filter_map(|at| code.call(at.expr())).collect();
    calls.retain(|call| code.may_route(call));
    let known = survey.decorators.iter().filter(|it| code.words.is_verb(code.name(it.0)));
    let decorated: Vec<(Func, Expr)> = known
        .filter_map(|&(decorator, target)| Some((*code.functions(target).first()?, decorator)))
        .collect();
    let routers = Routers::new(code, &calls, &decorated);
    let mut finder = Finder { code, routers, amendments: FxHashMap::default(), routes: Vec::new() };
    calls.iter().for_each(|call| finder.note_amendment(call));
    let entries: Vec<_> = calls.iter().filter_map(|call| finder.entry(call)).collect();
    entries.into_iter().for_each(|(call, path, chain)| finder.registered(&call, &path, chain));
    let registered: FxHashSet<Func> = finder.routes.iter().map(|route| route.handler).collect();
    for own in decorated
        .chunk_by(|one, other| one.0 == other.0)
        .filter(|it| !registered.contains(&it[0].0))
    {
        finder.mapped(own[0].0, own.iter().map(|it| it.1));
    }
    finder.add_application_rules(&calls);
    finder.routes
}

impl<'a> Code<'a> {
    /// Leaves out, at little cost, the many calls that only share a name with a router's.
    fn may_route(&self, call: &Call<'a>) -> bool {
        let does = |role| self.words.does(call.name, role);
        if [Role::Group, Role::Use, Role::UseFromHere, Role::Amend, Role::Match]
            .into_iter()
            .any(does)
        {
            return true;
        }
        let Some(verb) = self.words.verb(call.name, Role::Route) else { return false };
        let is_chained = call
            .receiver
            .and_then(|it| self.call(it))
            .is_some_and(|it| self.words.is_verb(it.name));
        let has_options = call.values().any(|it| matches!(self.op(it), Some(Op::Map(_))));
        let mut texts = call.values().take(2).filter_map(|it| it.operand.as_text()).peekable();
        match texts.peek() {
            Some(_) => {
                call.arguments.len() > 1 && texts.any(|text| verb.accepts(without_method(&text)))
            }
            None => call.arguments.len() > 1 || is_chained || has_options,
        }
    }

    /// From the start of a call to its first function, so that an edit of that leaves it the same.
    fn head(&self, call: &Call<'a>) -> Site {
        let span = self.span(call.at);
        let bodies = self.instructions(call.at.func).take(call.at.id.index());
        let bodies = bodies
            .skip(call.at.id.index().saturating_sub(64))
            .filter(|it| matches!(it.1, Op::Function(_)));
        // A link of a chain is known by its first argument, since the call spans the whole chain.
        let link = call
            .receiver
            .and_then(|it| self.call(it))
            .and(call.values().find(|it| it.at().is_some()));
        if let Some((first, at)) = link.and_then(|it| Some((it, it.at()?))) {
            let is_function = matches!(self.op(first), Some(Op::Function(_)));
            let own =
                self.functions(first).first().filter(|_| is_function).map(|&it| self.header(it));
            return own.unwrap_or_else(|| self.site(at));
        }
        let start = span.start;
        let starts = bodies
            .map(|(at, _)| self.span(at).start)
            .filter(|it| (start + 1..span.end).contains(it));
        self.link.site(call.at.func, Span::new(start, starts.min().unwrap_or(span.end)))
    }
}

/// Some routers take `"POST /path"`.
fn without_method(path: &str) -> &str {
    path.split_once(' ').filter(|it| Method::parse(it.0).is_some()).map_or(path, |it| it.1)
}

impl<'a> Finder<'a> {
    fn note_amendment(&mut self, call: &Call<'a>) {
        let code = self.code;
        let inner = std::iter::successors(Some(*call), |call| code.call(call.receiver?));
        let route = inner.skip(1).take(8).find(|it| code.words.does(it.name, Role::Route));
        if let Some(route) = route.filter(|_| code.words.does(call.name, Role::Amend)) {
            self.amendments.entry(route.at).or_default().push(*call);
        }
    }

    /// The path and arguments of a call that adds a route.
    fn entry(&mut self, call: &Call<'a>) -> Option<(Call<'a>, String, Chain)> {
        let code = self.code;
        let verb = code.words.verb(call.name, Role::Route)?;
        if call.receiver.is_some_and(|it| code.words.means(Meaning::Client, &code.spelling(it))) {
            return None;
        }
        let mut chain = code.chain_of_arguments(call);
        let texts = call.values().filter_map(|value| code.text(value));
        let mut given: Vec<Name> = texts.collect();
        if given.is_empty() && (call.arguments.len() == 1 || call.receiver.is_none()) {
            given.clone_from(&chain.texts);
        }
        let path =
            given.iter().find(|it| Method::parse(it).is_none() && verb.accepts(without_method(it)));
        let is_chained = matches!(self.routers.of_call(call), Router::Made(at) if code.call(at.expr()).is_some_and(|it| it.receiver.is_some() && self.routers.is_group(&it)));
        let path =
            path.map(|it| it.as_str()).or(Some("").filter(|_| is_chained && given.is_empty()))?;
        let inner = code
            .chain(call.values().skip(1))
            .calls
            .into_iter()
            .filter_map(|at| code.call(at.expr()));
        let is_table =
            |it: &Call<'a>| it.receiver.is_none() && code.words.does(it.name, Role::Route);
        if inner.into_iter().any(|it| self.routers.is_group(&it) || is_table(&it)) {
            self.routers.mount(call, chain);
            return None;
        }
        chain.texts.extend(path.split_once(' ').map(|it| Name::from(it.0)));
        for amendment in self.amendments.get(&call.at).into_iter().flatten() {
            let more = code.chain_of_arguments(amendment);
            chain.texts.extend(more.texts);
            let pieces = more
                .pieces
                .into_iter()
                .map(|it| Piece { is_called: true, ..it.given_to(amendment.name) });
            chain.pieces.splice(0..0, pieces);
        }
        Some((*call, without_method(path).to_owned(), chain))
    }

    fn registered(&mut self, call: &Call<'a>, path: &str, mut chain: Chain) {
        let code = self.code;
        let Some(verb) = code.words.verb(call.name, Role::Route) else { return };
        let Some((index, handler)) = self.handler(call, &chain) else { return };
        chain.pieces.remove(index);
        let router = self.routers.of_call(call);
        let Setting { path, mut pieces } = self.routers.setting(router, call.at, path);
        let method = Some(verb.method).filter(|&it| it != Method::Any).or(chain.method());
        let shared = pieces.len();
        // A group that is made for this one route is its own choice.
        let group =
            call.receiver.and_then(|it| code.call(it)).filter(|it| self.routers.is_group(it));
        pieces.extend(group.into_iter().flat_map(|group| {
            code.chain_of_arguments(&group)
                .pieces
                .into_iter()
                .map(move |it| it.given_to(group.name))
        }));
        pieces.extend(chain.pieces);
        let (site, method) = (code.head(call), method.unwrap_or(Method::Any));
        let is_plain_entry = method == Method::Any && call.receiver.is_none();
        self.add(Route {
            site,
            path,
            method,
            handler,
            class: None,
            router,
            pieces,
            shared,
            is_plain_entry,
        });
    }

    /// The last function or view class, and its place. Some routers take middleware after it.
    fn handler(&self, call: &Call<'a>, chain: &Chain) -> Option<(usize, Func)> {
        let (code, module) = (self.code, self.code.module(call.at.func));
        let is_first = module.imports.iter().any(|it| code.words.means(Meaning::HandlerFirst, it));
        let count =
            if is_first { code.chain(call.values().take(2)).pieces.len() } else { usize::MAX };
        let function = |piece: &Piece| {
            let func = *piece.funcs.first()?;
            (!code.is_class(func) || (!piece.is_called && code.is_view(func))).then_some(func)
        };
        let pieces = chain.pieces.iter().enumerate().take(count);
        let all = pieces.filter_map(|(index, piece)| Some((index, piece, function(piece)?)));
        let best = all.max_by_key(|&(index, piece, func)| {
            let is_option = piece.spelling.contains('=') && !piece.spelling.starts_with("handler=");
            let makes_function = || code.link.uses(func).any(|it| matches!(it, Use::Defines(_)));
            let is_dependency = (module.semantics.static_types && code.is_class(func))
                || (piece.is_called && !makes_function());
            (!is_option, !is_dependency, index)
        });
        best.map(|(index, _, func)| (index, func))
    }

    /// A function or class whose decorators make it a route.
    fn mapped(&mut self, func: Func, decorators: impl Iterator<Item = Expr>) {
        let code = self.code;
        let mapping = |decorator: Expr| {
            Some((decorator, code.words.verb(code.name(decorator), Role::Mapping)?))
        };
        let mappings: Vec<_> = decorators.filter_map(mapping).collect();
        let Some((decorator, at)) = mappings.iter().find_map(|it| Some((it.0, it.0.at()?))) else {
            return;
        };
        let holder = code.holder(decorator).filter(|&it| {
            !matches!(code.things(it)[..], [Thing::Foreign(_) | Thing::Namespace(_)])
        });
        if (code.is_class(func) && holder.is_none())
            || code.words.means(Meaning::Client, &code.spelling(decorator))
        {
            return;
        }
        let given = mappings
            .iter()
            .filter_map(|it| code.call(it.0))
            .map(|call| code.chain_of_arguments(&call).method());
        let method = given
            .flatten()
            .chain(mappings.iter().map(|it| it.1.method))
            .max()
            .unwrap_or(Method::Any);
        let class = code.link.class_of(func).filter(|_| !code.is_class(func));
        let prefixes = class.into_iter().flat_map(|class| code.decorators(class));
        let prefix = prefixes
            .filter(|&&it| code.words.is_verb(code.name(it)))
            .find_map(|&it| code.path_in(it));
        let own = mappings.iter().find_map(|it| code.path_in(it.0));
        let path = join(prefix.map_or("", Name::as_str), own.map_or("", Name::as_str));
        let router = holder.map_or(Router::Named(Name::default()), |it| self.routers.of(it, 0));
        let Setting { path, pieces } = self.routers.setting(router, at, &path);
        let site = code.link.site(func, code.span(at));
        let site = Site { function: code.site(at).function, ..site };
        self.add(Route {
            site,
            path,
            method,
            handler: func,
            class,
            router,
            shared: pieces.len(),
            pieces,
            is_plain_entry: false,
        });
    }

    /// Adds a route, or one for each action of its view class.
    fn add(&mut self, mut route: Route) {
        let code = self.code;
        let is_view = code.is_class(route.handler);
        route.class = if is_view { Some(route.handler) } else { code.link.class_of(route.handler) };
        let of_class = route.class.map(|class| code.class_chain(class).pieces).unwrap_or_default();
        let place = route.shared;
        route.shared += if is_view { 0 } else { of_class.len() };
        route.pieces.splice(place..place, of_class);
        let actions = if is_view { code.actions(route.handler) } else { Vec::new() };
        for &(handler, method) in &actions {
            let mut pieces = route.pieces.clone();
            pieces.extend(code.own_chain(handler).pieces);
            let path = route.path.clone();
            self.routes.push(Route {
                handler,
                method,
                pieces,
                path,
                is_plain_entry: true,
                ..route
            });
        }
        if actions.is_empty() {
            if !is_view {
                let own = code.own_chain(route.handler);
                route.pieces.extend(own.pieces);
            }
            route.is_plain_entry |= is_view;
            self.routes.push(route);
        }
    }

    /// Filters cover every route, and the first rule whose paths fit a route decides for it.
    fn add_application_rules(&mut self, calls: &[Call<'a>]) {
        let code = self.code;
        let mut rules: Vec<(Chain, Piece)> = Vec::new();
        let mut hosts: Vec<Func> = calls
            .iter()
            .filter(|it| code.words.does(it.name, Role::Match))
            .map(|it| it.at.func)
            .collect();
        hosts.dedup();
        for call in hosts
            .into_iter()
            .flat_map(|it| code.instructions(it))
            .filter_map(|it| code.call(it.0.expr()))
        {
            let paths = call
                .receiver
                .and_then(|it| code.call(it))
                .filter(|it| code.words.does(it.name, Role::Match));
            let piece = Piece {
                name: call.name,
                spelling: plain(&call.name),
                funcs: Funcs::new(),
                is_called: true,
            };
            rules.extend(paths.map(|paths| (code.chain_of_arguments(&paths), piece)));
        }
        for route in &mut self.routes {
            let fits = |(paths, _): &&(Chain, Piece)| {
                paths.method().is_none_or(|it| it == route.method)
                    && (paths.pieces.is_empty()
                        || paths.texts.iter().any(|it| fits(it, &route.path)))
            };
            if let Some((_, rule)) = rules.iter().find(fits) {
                route.pieces.insert(0, rule.clone());
                route.shared += 1;
            }
        }
    }
}

/// Without a wildcard, a rule's pattern is for that path alone.
fn fits(pattern: &str, path: &str) -> bool {
    let length = |path: &str| path.split('/').filter(|it| !it.is_empty()).count();
    pattern != HOLE
        && covers(pattern, path)
        && (pattern.contains('*') || length(pattern) == length(path))
}

impl Code<'_> {
    /// The path that a decorator is given.
    fn path_in(&self, decorator: Expr) -> Option<Name> {
        let call = self.call(decorator)?;
        let is_path = |argument: &Argument| match *argument {
            Argument::Keyword(name, _) => {
                matches!(name.as_str(), "value" | "path" | "rule" | "url_path")
            }
            _ => true,
        };
        let values =
            call.arguments.iter().zip(call.values()).filter(|it| is_path(it.0)).map(|it| it.1);
        self.chain(values).texts.into_iter().find(|it| Method::parse(it).is_none())
    }

    fn is_view(&self, class: Func) -> bool {
        !self.bases(class).is_empty() || !self.actions(class).is_empty()
    }

    /// The methods of a view class that serve requests, its bases' included.
    fn actions(&self, class: Func) -> Vec<(Func, Method)> {
        let mut actions: Vec<(Func, Method)> = Vec::new();
        for func in self.lineage(class).into_iter().flat_map(|class| self.methods(class)) {
            let function = self.function(func);
            if let Some(verb) = self.words.verb(function.name, Role::Action)
                && function.kind == FunctionKind::Method
                && !function.is_abstract
                && actions.iter().all(|it| self.function(it.0).name != function.name)
            {
                actions.push((func, verb.method));
            }
        }
        actions
    }
}
