//! What functions tell one another outside of summaries, regardless of order or caller.

mod table;

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sluice_ir::{Constant, Name};

pub use table::Forecast;
use table::Table;

use crate::domain::location::Key;
use crate::domain::long_digest;
use crate::domain::marks::{self, Marks};
use crate::domain::trace::Trace;
use crate::domain::value::{Allocation, Kind};
use crate::link::{Cell, Func};
use crate::model::Node;

/// A digest that stands for a subject: a table of whole ones would not fit the processor's cache.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct SubjectKey(#[serde(with = "postcard::fixint::le")] pub u64);

/// Stands for the receiver in [`Subject::Parameter`].
pub const RECEIVER: u32 = u32::MAX;

/// A parameter or field that holds more classes than this says nothing about any one call.
const MAX_ALTERNATIVES: usize = 4;
/// After this many changes, facts are only added to, so that they settle.
const MAX_REPLACEMENTS: u32 = 4;
/// Facts of one sort beyond this are not recorded.
const MAX_FACTS: usize = 5;
/// Tables of handlers and lists of subclasses are longer.
const MAX_NAMES: usize = 24;
const MAX_PATTERNS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Cell(Cell),
    Parameter(Func, u32),
    Field(Owner, Key),
    /// What any of the owner's fields holds.
    Fields(Owner),
    Bases(Func),
    Subclasses(Func),
    Roles(Func),
    /// The routes that give that parameter text, not a number.
    RouteText(Func, u32),
    /// The regular expressions that anything of that name holds.
    Patterns(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// Every instance of a class.
    Instance(Func),
    /// A class or function itself.
    Static(Func),
    Shared(Allocation),
    /// A library object that is handed from function to function, such as a request.
    Library(Node),
}

/// An atom that means the same in every function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fact {
    pub kind: Kind,
    pub marks: Marks,
    pub trace: Option<Arc<Trace>>,
    /// A digest of its kind and trace; zero when runs are not recorded.
    #[serde(with = "postcard::fixint::le")]
    pub stamp: u64,
}

/// What one run knows of one subject.
#[derive(Serialize, Deserialize)]
pub struct Publication {
    key: SubjectKey,
    /// Any change to it may bring in a source or a sink.
    is_major: bool,
    /// With too many alternatives it says nothing.
    saturates: bool,
    pub facts: Vec<Fact>,
}

impl Publication {
    pub fn new(subject: Subject, key: SubjectKey, facts: Vec<Fact>) -> Self {
        let is_major = matches!(subject, Subject::Cell(_) | Subject::Bases(_));
        let saturates =
            matches!(subject, Subject::Parameter(..) | Subject::Field(Owner::Instance(_), _));
        Self { key, is_major, saturates, facts }
    }
}

impl Fact {
    pub fn new(kind: Kind) -> Self {
        Self { kind, marks: Marks::NONE, trace: None, stamp: 0 }
    }

    fn covers(&self, other: &Self) -> bool {
        matches!((self.kind, other.kind), (Kind::Source(mine), Kind::Source(theirs)) if mine.kind == theirs.kind)
            && self.marks.is_no_safer_than(other.marks)
    }

    fn is_alternative(&self) -> bool {
        match self.kind {
            Kind::Function(_) => !self.marks.has(marks::STATIC),
            kind => matches!(kind, Kind::Instance(_) | Kind::Shared(_) | Kind::Namespace(_)),
        }
    }
}

#[derive(Clone, Copy)]
pub enum News {
    /// The subject has gained a kind of source, or a role in a framework.
    Input,
    /// It may bring in a source or a sink.
    Major,
    /// Nothing was known of the subject before, or it has gained a function to call.
    First,
    Minor,
}

#[derive(Default)]
struct Record {
    /// Set while one function alone has written here: its next run then replaces the facts, so
    /// that what it guessed early on does not linger.
    sole_writer: Option<Func>,
    /// It has had too many alternatives to keep any.
    saturated: bool,
    changes: u32,
    /// A digest of the facts; zero while there are none.
    stamp: u64,
}

pub struct Facts(Table<(Record, Vec<Fact>)>);

impl Facts {
    pub fn new(forecast: Forecast) -> Self {
        Self(Table::new(forecast))
    }

    pub fn forecast(&self) -> Forecast {
        self.0.forecast()
    }

    pub fn get(&self, key: SubjectKey) -> &[Fact] {
        self.0.get(key).map_or(&[], |(_, facts)| facts)
    }

    /// A digest of all that is known of the subject, or zero if nothing is.
    pub fn stamp(&self, key: SubjectKey) -> u64 {
        self.0.get(key).map_or(0, |(record, _)| record.stamp)
    }

    pub fn add_reader(&mut self, key: SubjectKey, reader: Func) {
        self.0.add_reader(key, reader);
    }

    /// Records what `writer` knows. Gives the functions that read what has changed.
    pub fn publish(
        &mut self,
        writer: Func,
        publication: Publication,
    ) -> (impl Iterator<Item = Func>, News) {
        let Publication { key, is_major, saturates, facts } = publication;
        let ((record, known), readers) = self.0.entry(key);
        let (inputs_before, names_before) = (input_count(known), name_count(known));
        let functions =
            |facts: &[Fact]| facts.iter().filter(|it| matches!(it.kind, Kind::Function(_))).count();
        let functions_before = functions(known);
        let is_first = known.is_empty() && !record.saturated;
        let changed = if is_first
            || (record.sole_writer == Some(writer) && record.changes < MAX_REPLACEMENTS)
        {
            record.sole_writer = Some(writer);
            let before = std::mem::take(known);
            record.add(known, saturates, facts);
            let same =
                |old: &Fact| known.iter().any(|new| (new.kind, new.marks) == (old.kind, old.marks));
            before.len() != known.len() || !before.iter().all(same)
        } else {
            record.sole_writer = None;
            record.add(known, saturates, facts)
        };
        record.changes += u32::from(changed);
        let news = if input_count(known) > inputs_before {
            News::Input
        } else if name_count(known) > names_before || is_major {
            News::Major
        } else if (is_first && record.changes == 1) || functions(known) > functions_before {
            News::First
        } else {
            News::Minor
        };
        record.stamp =
            known.iter().fold(0, |before, fact| long_digest((before, fact.marks, fact.stamp)));
        (changed.then_some(readers).into_iter().flatten(), news)
    }
}

fn name_count(facts: &[Fact]) -> usize {
    facts.iter().filter(|fact| matches!(fact.kind, Kind::Library(_))).count()
}

fn input_count(facts: &[Fact]) -> usize {
    let sources = facts.iter().filter_map(|fact| {
        if let Kind::Source(origin) = fact.kind { Some(origin.kind) } else { None }
    });
    let source_kinds =
        sources.fold(0u32, |kinds, kind| kinds | 1 << kind as u32).count_ones() as usize;
    source_kinds + facts.iter().filter(|fact| matches!(fact.kind, Kind::Role(_))).count()
}

impl Record {
    fn add(&mut self, all: &mut Vec<Fact>, saturates: bool, facts: Vec<Fact>) -> bool {
        let mut changed = false;
        for fact in facts {
            if let Some(known) = all.iter_mut().find(|known| known.kind == fact.kind) {
                let marks = known.marks.merge(fact.marks);
                changed |= std::mem::replace(&mut known.marks, marks) != marks;
                continue;
            }
            let sort = std::mem::discriminant(&fact.kind);
            let count =
                all.iter().filter(|known| std::mem::discriminant(&known.kind) == sort).count();
            let is_full = match fact.kind {
                Kind::Constant(Constant::Pattern { .. }) => count >= MAX_PATTERNS,
                Kind::Function(_) | Kind::Library(_) => count >= MAX_NAMES,
                // A source that is less checked than all those known must not be crowded out.
                Kind::Source(_) => {
                    count >= MAX_FACTS && all.iter().any(|known| known.covers(&fact))
                }
                _ => count >= MAX_FACTS,
            };
            if is_full || (self.saturated && fact.is_alternative()) {
                continue;
            }
            changed = true;
            if saturates && fact.is_alternative() && count >= MAX_ALTERNATIVES {
                self.saturated = true;
                all.retain(|known| !known.is_alternative());
            } else {
                all.push(fact);
            }
        }
        changed
    }
}
