//! What a function does that bears on access, through the functions that it calls and defines.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use sluice_ir::Name;

use super::code::{At, Code};
use super::model::Meaning;
use super::origins::{CALLER, Origins};
use super::walk::Walk;
use crate::link::Func;

/// What happens more calls away than this says little of a function.
pub const MAX_DISTANCE: u8 = 4;
/// Gates, tests and uses kept for one function.
const MAX_KEPT: usize = 64;
const MAX_NESTING: u32 = 96;

#[derive(Clone, Copy)]
pub enum Deed {
    KnowsCaller,
    /// It looks at roles or permissions.
    WeighsPrivilege,
    /// It verifies a password, token or signature, or signs the caller in.
    Proves,
    /// It answers "unauthorized" or "forbidden".
    Denies,
    /// It throws, or ends the request.
    Stops,
    Replies,
    Redirects,
    /// It hands the request to the next handler.
    Passes,
    Branches,
    Reads,
    Changes,
}

/// For each deed, one more than the number of calls to the nearest, or 0.
#[derive(Clone, Copy, Default)]
pub struct Deeds([u8; Deed::Changes as usize + 1]);

impl Deeds {
    pub fn add(&mut self, deed: Deed) {
        self.0[deed as usize] = 1;
    }

    pub fn within(self, deed: Deed, calls: u8) -> bool {
        (1..=calls + 1).contains(&self.0[deed as usize])
    }

    pub fn has(self, deed: Deed) -> bool {
        self.0[deed as usize] != 0
    }

    pub fn merge(&mut self, other: Self, calls: u8) {
        for (mine, theirs) in self.0.iter_mut().zip(other.0) {
            if theirs != 0
                && theirs + calls <= MAX_DISTANCE + 1
                && !(1..theirs + calls).contains(mine)
            {
                *mine = theirs + calls;
            }
        }
    }
}

/// How a branch turns a request away, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refusal {
    /// It returns early, which ends the request only in a handler.
    Returns,
    Stops,
    Denies,
}

/// A branch that can turn a request away.
#[derive(Clone, Copy, PartialEq)]
pub struct Gate {
    /// The function that was called to reach it; empty for a branch of the function's own.
    pub name: Name,
    pub condition: Origins,
    pub refusal: Refusal,
    pub is_about_privilege: bool,
    pub distance: u8,
}

impl Gate {
    pub fn is_check(&self) -> bool {
        self.condition.has_directly(CALLER)
            || (self.refusal == Refusal::Denies && self.condition.has(CALLER))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    Reads,
    Changes,
    Creates,
}

/// A query, or a change to a record.
#[derive(Clone, Copy, PartialEq)]
pub struct Use {
    /// The model or table, as a singular word; empty if it is not known.
    pub kind: Name,
    /// A function or class of the module that defines the model.
    pub model: Option<Func>,
    pub effect: Effect,
    /// Of everything that the query is given.
    pub origins: Origins,
    /// Of the object whose fields are all copied to the record.
    pub assigned: Origins,
    pub at: At,
    /// The call in the function itself that leads to it.
    pub through: At,
    pub distance: u8,
}

#[derive(Default)]
pub struct Conduct {
    pub result: Origins,
    pub deeds: Deeds,
    pub gates: Vec<Gate>,
    /// Of each condition, whatever follows from it.
    pub tests: Vec<Origins>,
    pub uses: Vec<Use>,
    /// Members of the request or its context that it sets to something of the caller's.
    pub identities: Vec<String>,
    /// Refusals after which the function goes on as if the check had passed.
    pub fall_throughs: Vec<At>,
}

pub fn keep<T: PartialEq>(all: &mut Vec<T>, item: T) {
    if all.len() < MAX_KEPT && !all.contains(&item) {
        all.push(item);
    }
}

impl Conduct {
    /// Whether it reads the caller's identity or credentials, and can turn the caller away.
    pub fn checks(&self) -> bool {
        self.gates.iter().any(Gate::is_check)
    }
}

/// The meanings of a spelling that matter inside a function.
#[derive(Clone, Copy, Default)]
pub struct Meanings(u64);

impl Meanings {
    const ALL: [Meaning; 19] = {
        use Meaning::*;
        [
            Identity, Input, Body, Binds, Id, Check, Verdict, Proof, Denial, Stop, Reply, Redirect,
            Pass, Reads, Changes, Creates, Assigns, Copies, Privilege,
        ]
    };

    pub fn has(self, meaning: Meaning) -> bool {
        self.0 & 1 << meaning as u32 != 0
    }
}

/// Works out each function's conduct once.
pub struct Study<'a> {
    pub code: &'a Code<'a>,
    conducts: RefCell<FxHashMap<Func, Rc<Conduct>>>,
    meanings: RefCell<FxHashMap<String, Meanings>>,
    /// What the project's middleware calls the caller, as the last two names of a spelling.
    identities: FxHashSet<String>,
    nesting: Cell<u32>,
}

impl<'a> Study<'a> {
    pub fn new(code: &'a Code<'a>) -> Self {
        let (conducts, meanings, identities, nesting) = Default::default();
        Self { code, conducts, meanings, identities, nesting }
    }

    /// Takes the places where these functions put the caller for the caller's identity.
    pub fn learn_identities(&mut self, middleware: impl Iterator<Item = Func>) {
        let learnt = middleware.flat_map(|func| self.conduct(func).identities.clone());
        let learnt: FxHashSet<String> =
            learnt.filter(|it| !self.code.words.means(Meaning::Identity, it)).collect();
        if !learnt.is_empty() {
            self.conducts.get_mut().clear();
            for (spelling, meanings) in self.meanings.get_mut() {
                meanings.0 |=
                    u64::from(learnt.contains(&identity_key(spelling))) << Meaning::Identity as u32;
            }
            self.identities = learnt;
        }
    }

    pub fn conduct(&self, func: Func) -> Rc<Conduct> {
        if let Some(known) = self.conducts.borrow().get(&func) {
            return known.clone();
        }
        if self.nesting.get() >= MAX_NESTING {
            return Rc::default();
        }
        // A recursive call adds nothing.
        self.conducts.borrow_mut().insert(func, Rc::default());
        self.nesting.set(self.nesting.get() + 1);
        let conduct = Rc::new(Walk::through(self, func));
        self.nesting.set(self.nesting.get() - 1);
        self.conducts.borrow_mut().insert(func, conduct.clone());
        conduct
    }

    pub fn meanings(&self, spelling: &str) -> Meanings {
        if let Some(&known) = self.meanings.borrow().get(spelling) {
            return known;
        }
        let has = |&meaning: &Meaning| {
            self.code.words.means(meaning, spelling)
                || (meaning == Meaning::Identity
                    && !self.identities.is_empty()
                    && self.identities.contains(&identity_key(spelling)))
        };
        let found =
            Meanings(Meanings::ALL.into_iter().filter(has).fold(0, |all, it| all | 1 << it as u32));
        self.meanings.borrow_mut().insert(spelling.to_owned(), found);
        found
    }
}

/// The last two names of a spelling.
fn ending(spelling: &str) -> &str {
    spelling.rmatch_indices('.').nth(1).map_or(spelling, |(at, _)| &spelling[at + 1..])
}

/// What the spellings of one place in a request have in common, whichever getter reads it.
pub fn identity_key(spelling: &str) -> String {
    let end = ending(spelling);
    match end.split_once('.').and_then(|(holder, last)| Some((holder, last.split_once('(')?))) {
        Some((holder, (method, key))) if method.contains("get") => format!("{holder}.get({key}"),
        _ => end.to_owned(),
    }
}
