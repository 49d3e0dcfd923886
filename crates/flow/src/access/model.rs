//! What libraries and common usage say about routes and checks. `docs/access.md` describes each key.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sluice_ir::Name;
use smallvec::SmallVec;

use super::Weakness;
use crate::model::{LazyPattern, ModelFile, RuleId, RuleSpec};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AccessSpec {
    pub means: Meaning,
    /// Patterns that are searched for in a [spelling](super::spelling).
    pub spellings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RouterSpec {
    /// Exact names of functions, methods, decorators or fields, without what holds them.
    pub names: Vec<String>,
    pub does: Role,
    /// The HTTP method, where the name does not spell it.
    pub method: Option<String>,
    /// What a route's path must look like. By default it starts with a slash, or is empty.
    pub path: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    Identity,
    Input,
    Body,
    Binds,
    Context,
    Id,
    Check,
    Verdict,
    Proof,
    Denial,
    Stop,
    Reply,
    Redirect,
    Pass,
    Reads,
    Changes,
    Creates,
    Assigns,
    Copies,
    Store,
    Plumbing,
    Client,
    HandlerFirst,
    Open,
    CheckName,
    VerdictName,
    OtherCheck,
    Privilege,
    PrivilegedField,
    Account,
    Owner,
    EveryField,
    SignInRoute,
    AdminRoute,
    PublicRoute,
    SensitiveRoute,
}

const MEANINGS: usize = Meaning::SensitiveRoute as usize + 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// A call that is given a path, middleware and a handler.
    Route,
    /// A decorator or annotation that makes its function a route, or gives its class a prefix.
    Mapping,
    /// A call that makes a router, inside its receiver if it has one.
    Group,
    /// A call or decorator that adds middleware or other routers to its receiver.
    Use,
    /// The same, where it covers only the routes that are added later.
    UseFromHere,
    /// A call on a route that adds middleware or methods to it.
    Amend,
    /// A call that names paths, on which the next call sets a rule.
    Match,
    /// A method of a view class that serves requests.
    Action,
    /// A method or field of a class that says what happens before its actions.
    Hook,
    /// A call by which code that is no route's may send a refusal.
    Refuse,
    /// A field of a form or serializer that names its model.
    Model,
    /// A field of a model, form or serializer that lists what a request may set.
    Fields,
    /// The same for what it may not.
    Omits,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Method {
    /// The route says nothing, or takes every method.
    Any,
    Read,
    Change,
}

impl Method {
    pub fn parse(text: &str) -> Option<Self> {
        let is = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(text));
        let read = is(&["get", "head", "options"]).then_some(Self::Read);
        read.or(is(&["post", "put", "patch", "delete"]).then_some(Self::Change))
    }
}

pub struct Verb {
    pub role: Role,
    pub method: Method,
    path: Option<LazyPattern>,
}

impl Verb {
    pub fn accepts(&self, path: &str) -> bool {
        match &self.path {
            Some(pattern) => pattern.finds(path),
            None => path.is_empty() || path.starts_with(['/', '*', '{']),
        }
    }
}

/// The rule of each weakness, if there is one.
pub type Rules = [Option<RuleId>; super::RULES.len()];

/// The compiled form of one language's entries.
#[derive(Default)]
pub struct Vocabulary {
    patterns: Vec<Option<LazyPattern>>,
    verbs: FxHashMap<Name, SmallVec<[Verb; 1]>>,
    pub rules: Rules,
}

impl Vocabulary {
    pub fn new(rules: &[RuleSpec], files: &[ModelFile]) -> Result<Self, String> {
        let mut sources = vec![Vec::new(); MEANINGS];
        for spec in files.iter().flat_map(|file| &file.access) {
            sources[spec.means as usize]
                .extend(spec.spellings.iter().map(|it| format!("(?:{it})")));
        }
        let join = |sources: Vec<String>| {
            (!sources.is_empty()).then(|| LazyPattern::new(sources.join("|")))
        };
        let mut verbs = FxHashMap::<Name, SmallVec<[Verb; 1]>>::default();
        for spec in files.iter().flat_map(|file| &file.routers) {
            let parse = |text| Method::parse(text).ok_or(format!("there is no method `{text}`"));
            let given = spec.method.as_deref().map(parse).transpose()?;
            for name in &spec.names {
                let method = given.or(Method::parse(name)).unwrap_or(Method::Any);
                let path = spec.path.as_ref().map(LazyPattern::new);
                verbs.entry(name.into()).or_default().push(Verb { role: spec.does, method, path });
            }
        }
        let rules = super::RULES.map(|id| rules.iter().position(|it| it.id == id).map(RuleId::new));
        Ok(Self { patterns: sources.into_iter().map(join).collect(), verbs, rules })
    }

    pub fn patterns(&self) -> impl Iterator<Item = &LazyPattern> {
        let paths = self.verbs.values().flatten().flat_map(|verb| &verb.path);
        self.patterns.iter().flatten().chain(paths)
    }

    pub fn is_empty(&self) -> bool {
        self.verbs.is_empty()
    }

    /// Whether it is one of these rules, and the entries have what its check rests on.
    pub fn can_report(&self, rule: RuleId) -> bool {
        let knows = |meaning: Meaning| self.patterns[meaning as usize].is_some();
        let is = |weakness: Weakness| self.rules[weakness as usize] == Some(rule);
        !self.is_empty()
            && self.rules.contains(&Some(rule))
            && (!is(Weakness::Ownership) || knows(Meaning::Reads))
            && (!is(Weakness::Assignment) || knows(Meaning::Assigns) || knows(Meaning::Copies))
    }

    pub fn means(&self, meaning: Meaning, spelling: &str) -> bool {
        let pattern = self.patterns.get(meaning as usize).and_then(Option::as_ref);
        pattern.is_some_and(|pattern| pattern.finds(spelling))
    }

    pub fn is_verb(&self, name: Name) -> bool {
        self.verbs.contains_key(&name)
    }

    pub fn verb(&self, name: Name, role: Role) -> Option<&Verb> {
        self.verbs.get(&name)?.iter().find(|verb| verb.role == role)
    }

    pub fn does(&self, name: Name, role: Role) -> bool {
        self.verb(name, role).is_some()
    }
}
